"""The pre-commit hooks. The first fails only on findings that the change introduces."""

from collections.abc import Sequence

from tollint.errors import TollintError
from tollint.project.checking import Report, check_all, check_change
from tollint.project.comparison import Comparison
from tollint.project.discovery import nothing_found, require_places
from tollint.project.workspace import Workspace
from tollint.tree.revisions import Sides, commit_tree, find_commit, sides
from tollint.tree.stored import CommitTree, IndexTree


def check_everything(workspace: Workspace, paths: Sequence[str]) -> Report:
    """Check all the rule files that git tracks."""
    repo, snapshot = workspace.need_repo("the hook"), workspace.now
    places, tracked = snapshot.places(paths, repo.root), IndexTree(repo)
    require_places(places, [snapshot.tree])
    if files := [file for path, file in snapshot.search(places).files.items() if tracked.is_file(path)]:
        return check_all(workspace, files).asked_with(workspace, paths)
    raise nothing_found(places)


def hook_comparison(workspace: Workspace, revisions: str | None, paths: Sequence[str]) -> Comparison:
    """Compare a range of commits, or without one HEAD and the index."""
    return Comparison(
        workspace, sides(workspace.need_repo("the hook"), revisions, staged=not revisions), paths
    )


def check_commit(comparison: Comparison) -> Report | None:
    """Give None if the change turns out to concern no rule file."""
    workspace, old, new = comparison.workspace, comparison.old, comparison.new
    repo, comparisons = workspace.need_repo("the hook"), [comparison]
    # A merge brings in others' findings.
    if isinstance(new.tree, IndexTree) and find_commit(repo, "MERGE_HEAD"):
        comparisons.append(
            Comparison(workspace, Sides(commit_tree(repo, "MERGE_HEAD"), new.tree), comparison.paths)
        )
    pairs = [pair for pair in comparison.pairs if pair.new]
    if new.settings.main.written != old.settings.main.written:
        require_places(comparison.places, [new.tree, workspace.tree])
    remarks = [
        f"the settings name {pattern.text}, which this change removes; `tollint check` will stop on that"
        for pattern, _, named_by, _ in comparison.places
        if named_by and not pattern.expand(new.tree) and pattern.expand(old.tree)
    ]
    try:
        pairs = list(filter(comparison.reach.is_affected, pairs))
        report = check_change(comparisons, pairs)
    except TollintError as error:
        if not any(map(comparison.old_sources_were_broken, pairs)):
            raise
        report = check_change(comparisons, pairs, with_names=False)
        remarks.append(f"checked without test names, since a source was broken already: {error.message}")
    since = old.tree.label if isinstance(old.tree, CommitTree) and old.tree.commit else None
    report = report.asked_with(workspace, comparison.paths, since)
    return report._replace(remarks=[*report.remarks, *remarks]) if pairs or remarks else None
