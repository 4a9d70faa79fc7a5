"""Finds the findings that a change introduces, for `check --since`, the hook and the comment."""

from collections.abc import Mapping, Sequence
from functools import partial

from tollint.diff.pairing import pair_tests
from tollint.errors import TollintError
from tollint.lint.baseline import introduced
from tollint.lint.run import Checked
from tollint.lint.successors import Renames
from tollint.names.known_tests import KnownTests
from tollint.project.affected_files import files_without_new_findings
from tollint.project.checking import Report, distinct_findings, report_of
from tollint.project.compared_tests import find_sources, read_tests
from tollint.project.comparison import Comparison, compare_trees, source_set
from tollint.project.discovery import RuleFile, nothing_found, require_places
from tollint.project.linting import lint_with
from tollint.project.snapshot import expect_filters
from tollint.project.versions import Versions
from tollint.project.workspace import Workspace
from tollint.tree.revisions import sides


def check_since(workspace: Workspace, paths: Sequence[str], since: str) -> Report:
    """Lint the work tree, and report only the findings that a revision did not have."""
    if ".." in since and not since.endswith(("..", "..HEAD")):
        raise TollintError(f"--since takes one revision, not {since}", "`A...` is A's merge base with HEAD")
    trees = sides(workspace.need_repo("--since"), since)._replace(new=workspace.tree)
    comparison = compare_trees(workspace, trees, paths, from_root=False)
    require_places(comparison.places, [workspace.tree])
    pairs = [pair for pair in comparison.pairs if pair.new]
    if not pairs:
        raise nothing_found(comparison.places)
    return check_change([comparison], pairs, counts_old=True).asked_with(workspace, paths, since)


def check_change(
    comparisons: Sequence[Comparison],
    pairs: Sequence[Versions],
    *,
    with_names: bool = True,
    counts_old: bool = False,
) -> Report:
    """Return a report of the findings in `pairs` that no old side has.

    All the comparisons have the same new side. Files that can have no new finding are not linted, unless
    `counts_old` asks for the full number of old findings.
    """
    first = comparisons[0]
    tests = {pair.latest: first.new.known_tests(pair.latest.path) if with_names else None for pair in pairs}
    spared = files_without_new_findings(first) if with_names and not counts_old else set()
    expect_filters((file, names) for file, names in tests.items() if file not in spared)
    results = {}
    for pair in pairs:
        file = pair.latest
        if file in spared:
            results[file] = Checked([], [])
        else:
            results[file] = lint_with(first.new, file, tests[file], partial(_renames, first, pair))
    total = len(distinct_findings(results))
    for comparison in comparisons:
        results |= _without_old_findings(comparison, results)
    report = report_of(results, tests.values())
    return report._replace(old_findings=total - len(report.findings), is_partial=bool(spared))


def _renames(comparison: Comparison, pair: Versions) -> Renames | None:
    """Return the tests of a rule file that the change renames or adds, or None if it changes no test."""
    tests = read_tests(comparison, source_set(comparison, pair)).changed
    if tests is None:
        return None
    pairing = pair_tests(tests[1], tests[0])
    return Renames(pairing.renamed, pairing.added)


def _without_old_findings(
    comparison: Comparison, results: Mapping[RuleFile, Checked]
) -> dict[RuleFile, Checked]:
    """Return the results of the files that have an old version, less the findings that it had too."""
    baselines = {}
    for pair in comparison.pairs:
        if pair.old and pair.new and pair.new in results and results[pair.new].findings:
            baselines[pair.new] = pair.old, _old_tests(comparison, pair, results[pair.new])
    expect_filters(baselines.values())
    remaining = {}
    for file, (old_file, old_tests) in baselines.items():
        has_settings = comparison.old.settings.near(old_file.path.parent).file
        linter, findings = comparison.old if has_settings else comparison.new, results[file].findings
        old_findings = lint_with(linter, old_file, old_tests, as_baseline_for=findings).findings
        remaining[file] = results[file]._replace(findings=introduced(old_findings, findings))
    return remaining


def _old_tests(comparison: Comparison, pair: Versions, checked: Checked) -> KnownTests | None:
    """Read the tests that a rule file had. If a name source was broken then, the new ones must serve."""
    try:
        found = find_sources(comparison, source_set(comparison, pair))
        return comparison.workspace.names.known_tests(found.old, found.old_missing, may_be_empty=True)
    except TollintError:
        return None if checked.left_out else comparison.new.known_tests(pair.latest.path)
