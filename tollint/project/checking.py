"""`check`: lints rule files, or finds what a change has added to their findings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tollint.errors import TollintError
from tollint.findings import SEVERITIES, Finding
from tollint.formats.filters import FILTER_STRINGS
from tollint.lint.run import Checked
from tollint.lint.successors import Renames
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile, Search, SearchPlace, format_for, nothing_found, require_places
from tollint.project.name_sources import STDIN, standard_input
from tollint.project.snapshot import expect_filters
from tollint.project.workspace import Workspace
from tollint.syntax import toml
from tollint.tree.patterns import PathPattern

if TYPE_CHECKING:
    from tollint.project.comparison import Comparison
    from tollint.project.renames import Versions


class Report(NamedTuple):
    findings: Sequence[Finding]
    files: Sequence[str]
    """All that were checked."""
    without_names: Sequence[str] = ()
    """Those for which there was no source of test names."""
    left_out: Sequence[str] = ()
    """The checks that could not run on those."""
    old_findings: int = 0
    """How many are not reported because the baseline had them."""
    is_partial: bool = False
    """Whether some files were spared, since they can have no new finding."""
    remarks: Sequence[str] = ()
    flags: Sequence[str] = ()
    paths: Sequence[str] = ()
    """With these flags and paths, `tollint check` looks at the same files in the same way."""

    def asked_with(self, workspace: Workspace, paths: Sequence[str], since: str | None = None) -> "Report":
        """Record how the report was asked for, so that a command which it suggests can do the same."""
        return self._replace(
            flags=[*workspace.options.flags(), *(["--since", since] if since else [])], paths=paths
        )

    def fails(self, level: str) -> bool:
        """Tell whether there is a finding at or above a severity, which may also be `never`."""
        if level == "never":
            return False
        if level not in SEVERITIES:
            raise TollintError(f"`{level}` is not a severity", "choose from error, warning, note or never")
        failing = SEVERITIES[: SEVERITIES.index(level) + 1]
        return any(finding.severity in failing for finding in self.findings)


def check(workspace: Workspace, paths: Sequence[str] = (), since: str | None = None) -> Report:
    if since is None:
        return check_all(workspace, workspace.now.files(paths)).asked_with(workspace, paths)

    from tollint.project.comparison import Comparison
    from tollint.tree.revisions import sides

    if ".." in since and not since.endswith(("..", "..HEAD")):
        raise TollintError(f"--since takes one revision, not {since}", "`A...` is A's merge base with HEAD")
    trees = sides(workspace.need_repo("--since"), since)._replace(new=workspace.tree)
    comparison = Comparison(workspace, trees, paths, from_root=False)
    require_places(comparison.places, [workspace.tree])
    if pairs := [pair for pair in comparison.pairs if pair.new]:
        return check_change([comparison], pairs, counts_old=True).asked_with(workspace, paths, since)
    raise nothing_found(comparison.places)


def check_standard_input(workspace: Workspace, path: str) -> Report:
    """Lint standard input with the settings and test names of `path`, which need not exist."""
    search, pattern = Search(workspace.tree), PathPattern.literal(path)
    form = format_for(pattern.base, workspace.settings.main)
    search.take(pattern.base, form, pattern, is_named=True, content=standard_input(toml.MAX_BYTES))
    if not search.files:
        raise nothing_found([SearchPlace(pattern)])
    return check_all(workspace, list(search.files.values())).asked_with(workspace, [path])


def check_filter(workspace: Workspace, text: str) -> Report:
    """Lint one `--gtest_filter` string, or for `-` the one on standard input."""
    name, content = (
        ("<stdin>", standard_input(toml.MAX_BYTES)) if text == STDIN else ("<filter>", os.fsencode(text))
    )
    if not content.strip():
        raise TollintError(
            "the filter is empty", "if a shell variable holds it, check that the variable is set"
        )
    report = check_all(workspace, [RuleFile(workspace.here / name, name, content, FILTER_STRINGS)])
    return report._replace(flags=[*workspace.options.flags(), f"--gtest-filter={text}"])


def check_all(workspace: Workspace, files: Sequence[RuleFile]) -> Report:
    snapshot = workspace.now
    tests = {file: snapshot.known_tests(file.path) for file in files}
    expect_filters(tests.items())
    return _report({file: snapshot.lint(file) for file in files}, tests.values())


def check_change(
    comparisons: "Sequence[Comparison]",
    pairs: "Sequence[Versions]",
    *,
    with_names: bool = True,
    counts_old: bool = False,
) -> Report:
    """Report the findings in `pairs` that no old side has. All the comparisons have the same new side.

    Unless it `counts_old` findings in full, it does not look for those that cannot be new.
    """
    first, snapshot = comparisons[0], comparisons[0].new
    tests = {pair.latest: snapshot.known_tests(pair.latest.path) if with_names else None for pair in pairs}
    spared = first.reach.without_new_findings() if with_names and not counts_old else set()
    expect_filters((file, names) for file, names in tests.items() if file not in spared)
    results = {
        pair.latest: Checked([], [])
        if pair.latest in spared
        else snapshot.lint_with(pair.latest, tests[pair.latest], partial(_renames, first, pair))
        for pair in pairs
    }
    found = len(_distinct(results))
    for comparison in comparisons:
        checked = {pair: results[pair.new] for pair in comparison.pairs if pair.new in results}
        for pair, findings in comparison.new_findings(checked).items():
            results[pair.latest] = checked[pair]._replace(findings=findings)
    report = _report(results, tests.values())
    return report._replace(old_findings=found - len(report.findings), is_partial=bool(spared))


def _renames(comparison: "Comparison", pair: "Versions") -> Renames | None:
    from tollint.diff.pairing import pair_tests

    tests = comparison.tests(pair)
    if tests is None or tests[0] is tests[1]:
        return None
    pairing = pair_tests(tests[1], tests[0])
    return Renames(pairing.renamed, pairing.added)


def _distinct(results: Mapping[RuleFile, Checked]) -> list[Finding]:
    """Keep once what is found in a name source, however many rule files share that source."""
    found = ((file.path, finding) for file, checked in results.items() for finding in checked.findings)
    return list({id(one) if one.file == path else (one.file, one.check): one for path, one in found}.values())


def _report(results: Mapping[RuleFile, Checked], tests: Iterable[KnownTests | None]) -> Report:
    remarks = [remark for known_tests in tests if known_tests for remark in known_tests.remarks_on_fates]
    return Report(
        _distinct(results),
        files=[file.shown for file, checked in results.items() if not checked.passed_over],
        without_names=[file.shown for file, checked in results.items() if checked.left_out],
        left_out=list({name: None for checked in results.values() for name in checked.left_out}),
        remarks=[
            *dict.fromkeys(remarks),
            *filter(None, (checked.passed_over for checked in results.values())),
        ],
    )
