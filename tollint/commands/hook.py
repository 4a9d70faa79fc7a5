"""The pre-commit hook: fails only on findings that the change introduces."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tollint.commands.check import Report, check_files
from tollint.commands.diff import diff_pairs, paired_files
from tollint.diff.model import Diff
from tollint.errors import TollintError
from tollint.project.discovery import (
    RuleFile,
    find_files,
    nothing_found,
    require_paths,
    scope,
    with_former_configs,
)
from tollint.project.name_sources import listings_beside
from tollint.project.quick_exit import HookChange
from tollint.project.workspace import Workspace
from tollint.settings.model import SOURCE_FIELDS, Settings
from tollint.tree.base import Tree
from tollint.tree.revisions import commit_tree, find_commit, sides
from tollint.tree.stored import IndexTree


def check_change(workspace: Workspace, change: HookChange, paths: Sequence[str]) -> Report | None:
    """None if the change turns out to concern no config. With no change at all, everything is checked."""
    repo = workspace.need_repo("the hook")
    patterns = scope(paths, workspace.settings, repo.root)
    if not change.paths:
        require_paths(patterns, [workspace.tree], workspace.settings)
        tracked = IndexTree(repo)
        files = find_files(workspace.tree, patterns)
        files = {path: file for path, file in files.items() if tracked.is_file(path)}
        if not files:
            raise nothing_found(patterns)
        return check_files(workspace, [], workspace.tree, files, patterns)

    old, new = sides(repo, change.revisions, staged=change.revisions is None)
    baselines: list[Tree] = [old]
    if change.revisions is None and find_commit(repo, "MERGE_HEAD"):  # a merge brings in others' findings
        baselines.append(commit_tree(repo, "MERGE_HEAD"))
    if workspace.settings.file in change.paths:
        require_paths(patterns, [new, workspace.tree], workspace.settings)
    found = with_former_configs(find_files(new, patterns), new, find_files(old, patterns))
    files = {path: file for path, file in found.items() if _is_affected(workspace, file, change.paths)}
    remarks = [
        f"the settings name {pattern.text}, which this change removes; `tollint check` will stop on that"
        for pattern in workspace.settings.patterns("configs", "tiers")
        if any(map(pattern.covers, change.paths)) and not pattern.expand(new)
    ]
    if not files and not remarks:
        return None
    try:
        report = check_files(workspace, baselines, new, files, patterns)
    except TollintError as error:
        if not _had_broken_names(workspace, old, files):
            raise
        report = check_files(workspace, baselines, new, files, patterns, with_names=False)
        remarks.append(f"checked without test names, since a source was broken already: {error.message}")
    return report._replace(remarks=[*report.remarks, *remarks])


def _had_broken_names(workspace: Workspace, old: Tree, files: Iterable[Path]) -> bool:
    """Whether the name sources were beyond reading before the change, which is then not to blame."""
    settings = workspace.own_settings(old) or Settings()
    try:
        for path in files:
            workspace.names.inventory(workspace.settings_for(path, settings), path, [old])
    except TollintError:
        return True
    return False


def diff_change(workspace: Workspace, change: HookChange, paths: Sequence[str]) -> Diff | None:
    """None if the repository has no config."""
    repo = workspace.need_repo("the hook")
    trees = sides(repo, change.revisions, staged=change.revisions is None)
    if not any(find_files(tree, scope(paths, workspace.settings, repo.root)) for tree in reversed(trees)):
        return None
    return diff_pairs(workspace, trees, paired_files(workspace, trees, paths))


def _is_affected(workspace: Workspace, file: RuleFile, changed: list[Path]) -> bool:
    settings = workspace.settings_for(file.path)
    sources = [pattern for field in SOURCE_FIELDS for pattern in getattr(settings, field)]
    own = {file.path, file.path.resolve(), settings.file, *(() if sources else listings_beside(file.path))}
    return any(
        path in own or path.name == "tollint.toml" or any(s.covers(path) for s in sources) for path in changed
    )
