"""The work of the hooks, once a commit is known to concern them."""

from collections.abc import Sequence

from tollint.errors import TollintError
from tollint.output.findings import show_report
from tollint.project.affected_files import is_affected
from tollint.project.checking import Report, check_all
from tollint.project.comparison import Comparison, compare_trees
from tollint.project.discovery import nothing_found, require_places
from tollint.project.new_findings import check_change
from tollint.project.versions import Versions
from tollint.project.workspace import Workspace
from tollint.tree.revisions import Sides, commit_tree, find_commit, hook_range, sides
from tollint.tree.stored import CommitTree, IndexTree


def comparison_for(workspace: Workspace, ends: tuple[str, str] | None, paths: Sequence[str]) -> Comparison:
    """Compare the two ends of a range of commits, or without those HEAD and the index."""
    repo = workspace.need_repo("the hook")
    trees = sides(repo, hook_range(repo, *ends)) if ends else sides(repo, staged=True)
    return compare_trees(workspace, trees, paths)


def show_changes(comparison: Comparison, *, verbose: bool) -> None:
    """Print what a commit does to tests, or nothing if it touches none."""
    from tollint.commands.diff import show_diff  # the hook that lints does without the differ
    from tollint.project.changes import diff_of

    diff = diff_of(comparison)
    if diff.files:
        show_diff(diff, "text", verbose=verbose)


def show_findings(report: Report, fail_on: str, *, verbose: bool) -> int:
    """Print a report, and return the exit status."""
    show_report(report, "text", verbose=verbose, with_notes=fail_on == "note")
    return int(report.fails(fail_on))


def check_everything(workspace: Workspace, paths: Sequence[str]) -> Report:
    """Lint all the rule files that git tracks."""
    repo, snapshot = workspace.need_repo("the hook"), workspace.now
    places, index = snapshot.places(paths, repo.root), IndexTree(repo)
    require_places(places, [snapshot.tree])
    files = [file for path, file in snapshot.search(places).files.items() if index.is_file(path)]
    if not files:
        raise nothing_found(places)
    return check_all(workspace, files).asked_with(workspace, paths)


def check_commit(comparison: Comparison) -> Report | None:
    """Report the findings that a commit introduces. Return None if it turns out to concern no rule file."""
    workspace, old, new = comparison.workspace, comparison.old, comparison.new
    comparisons = [comparison, *_merged_side(comparison)]
    if new.settings.main.written != old.settings.main.written:
        require_places(comparison.places, [new.tree, workspace.tree])
    remarks = _remarks_on_removed_places(comparison)
    pairs = [pair for pair in comparison.pairs if pair.new]
    try:
        pairs = [pair for pair in pairs if is_affected(comparison, pair)]
        report = check_change(comparisons, pairs)
    except TollintError as error:
        if not any(_had_broken_sources(comparison, pair) for pair in pairs):
            raise
        report = check_change(comparisons, pairs, with_names=False)
        remarks.append(f"checked without test names, since a source was broken already: {error.message}")
    if not (pairs or remarks):
        return None
    since = old.tree.label if isinstance(old.tree, CommitTree) and old.tree.commit else None
    report = report.asked_with(workspace, comparison.paths, since)
    return report._replace(remarks=[*report.remarks, *remarks])


def _merged_side(comparison: Comparison) -> list[Comparison]:
    """Compare the index with the branch that is being merged, if any, whose findings are not new either."""
    workspace, index = comparison.workspace, comparison.new.tree
    repo = workspace.need_repo("the hook")
    if isinstance(index, IndexTree) and find_commit(repo, "MERGE_HEAD"):
        return [compare_trees(workspace, Sides(commit_tree(repo, "MERGE_HEAD"), index), comparison.paths)]
    return []


def _remarks_on_removed_places(comparison: Comparison) -> list[str]:
    return [
        f"the settings name {pattern.text}, which this change removes; `tollint check` will stop on that"
        for pattern, _, named_by, _ in comparison.places
        if named_by and not pattern.expand(comparison.new.tree) and pattern.expand(comparison.old.tree)
    ]


def _had_broken_sources(comparison: Comparison, pair: Versions) -> bool:
    try:
        comparison.old.known_tests(pair.earliest.path)
    except TollintError:
        return True
    return False
