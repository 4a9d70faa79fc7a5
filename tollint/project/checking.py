"""Lints rule files, and sums up their findings in a report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.findings import SEVERITIES, Finding
from tollint.formats.filters import FILTER_STRINGS
from tollint.lint.run import Checked
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile, Search, SearchPlace, format_for, nothing_found
from tollint.project.linting import lint
from tollint.project.name_sources import STDIN, standard_input
from tollint.project.snapshot import expect_filters
from tollint.project.workspace import Workspace
from tollint.syntax import toml
from tollint.tree.patterns import PathPattern


class Report(NamedTuple):
    """The findings in some rule files, and what could not be checked."""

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
        """Return the report with the flags and paths that asked for it, for the commands that it suggests."""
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


def check(workspace: Workspace, paths: Sequence[str] = ()) -> Report:
    """Lint the rule files that some paths or the settings name."""
    return check_all(workspace, workspace.now.files(paths)).asked_with(workspace, paths)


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
    return report_of({file: lint(snapshot, file) for file in files}, tests.values())


def distinct_findings(results: Mapping[RuleFile, Checked]) -> list[Finding]:
    """List the findings of all files. One in a name source is kept once, however many files share that."""
    distinct: dict[object, Finding] = {}
    for file, checked in results.items():
        for finding in checked.findings:
            is_in_own_file = finding.file == file.path
            distinct[id(finding) if is_in_own_file else (finding.file, finding.check)] = finding
    return list(distinct.values())


def report_of(results: Mapping[RuleFile, Checked], tests: Iterable[KnownTests | None]) -> Report:
    """Sum up the results of some files, with the remarks on the tests that they were checked against."""
    remarks: list[str] = []
    for known_tests in filter(None, tests):
        remarks += known_tests.remarks_on_fates
    passed_over = [checked.passed_over for checked in results.values() if checked.passed_over]
    return Report(
        distinct_findings(results),
        files=[file.shown for file, checked in results.items() if not checked.passed_over],
        without_names=[file.shown for file, checked in results.items() if checked.left_out],
        left_out=list(dict.fromkeys(name for checked in results.values() for name in checked.left_out)),
        remarks=[*dict.fromkeys(remarks), *passed_over],
    )
