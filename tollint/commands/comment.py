"""All that a reviewer should know of a change: its diff, its new findings, and how it steers tollint."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from tollint.commands.diff import diff_pairs, diff_two_files, paired_files
from tollint.diff.model import Diff, FileDiff
from tollint.errors import TollintError
from tollint.findings import SEVERITIES, Finding
from tollint.lint.baseline import introduced
from tollint.project.comparison import without_old
from tollint.project.discovery import RuleFile, one_file, scope
from tollint.project.name_sources import STDIN
from tollint.project.setting_edits import IgnoreEdit, SettingEdit, ignore_edits, setting_edits
from tollint.project.snapshot import Checker
from tollint.project.workspace import Workspace
from tollint.settings.model import Settings
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.revisions import Sides, commit_tree
from tollint.tree.stored import CommitTree, IndexTree


class Review(NamedTuple):
    """In a repository, its paths start at the root."""

    diff: Diff
    findings: Sequence[Finding]
    """The errors and warnings that the change introduces, the worst first."""
    ignores: Sequence[IgnoreEdit]
    arguments: Sequence[str]
    """With which `tollint diff` compares the same two sides."""
    settings: Sequence[SettingEdit] = ()
    unchecked: str = ""
    """Why the new findings are unknown, if they are."""
    old_commit: str | None = None
    new_commits: Mapping[str, str] = {}
    """By path, a commit that holds the new version, where there is one."""

    @property
    def has_news(self) -> bool:
        has_edits = bool(self.findings or self.ignores or self.settings or self.unchecked)
        return has_edits or any(map(_has_news, self.diff.files))


def _has_news(file: FileDiff) -> bool:
    """For an untouched file, remarks and new tests in tiers would reach nearly every pull request."""
    if file.status == "unchanged":
        return any(change.kind != "selected" or change.renamed for change in file.changes)
    return bool(file.changes or file.dormant or file.remarks)


def review(
    workspace: Workspace, trees: Sides, paths: Sequence[str] = (), base_tests: Sequence[str] = ()
) -> Review:
    root = workspace.need_repo("diff").root
    pairs = paired_files(workspace, trees, paths)
    diff = diff_pairs(workspace, trees, pairs, base_tests)
    patterns = scope(paths, workspace.settings, root)
    files = {new.path: new for _, new in pairs if new}
    findings: dict[Path, list[Finding]] = {}
    unchecked = ""
    try:
        checker = Checker(workspace, [trees.new, workspace.tree], workspace.settings)
        found = {path: checker.check(file).findings for path, file in files.items()}
        if any(found.values()):
            findings = without_old(_with_tests(checker, base_tests), trees.old, files, found, patterns)
    except TollintError as error:  # a name source that only the old side has serves a diff, but no check
        unchecked = error.message
    return Review(
        diff,
        _worth_saying(finding for some in findings.values() for finding in some),
        [edit for old, new in pairs if new for edit in ignore_edits(old, new)],
        [
            *_flags(workspace, base_tests, root),
            *_arguments(trees, [shown(absolute(path), root) for path in paths]),
        ],
        list(_setting_edits(workspace, trees, files, root)),
        unchecked,
        _commit(trees.old),
        _commits_holding(workspace, trees.new, files.values()),
    )


def review_two_files(workspace: Workspace, old: str, new: str, base_tests: Sequence[str] = ()) -> Review:
    diff = diff_two_files(workspace, old, new, base_tests)
    before, after = one_file(workspace.tree, old), one_file(workspace.tree, new)
    checker = Checker(workspace, [workspace.tree], workspace.settings)
    earlier = _with_tests(checker, base_tests)
    try:
        had = earlier.check(before).findings
    except TollintError:  # as in the diff, the new side's tests then serve both
        had = checker.check(before._replace(path=after.path)).findings
    findings = introduced(had, checker.check(after).findings)
    return Review(
        diff,
        _worth_saying(findings),
        ignore_edits(before, after),
        [*_flags(workspace, base_tests, None), "--no-index", old, new],
    )


def _with_tests(checker: Checker, listings: Sequence[str]) -> Checker:
    if not listings:
        return checker
    workspace = copy(checker.workspace)
    workspace.options = workspace.options._replace(tests=listings)
    return checker._replace(workspace=workspace)


def _worth_saying(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        (finding for finding in findings if finding.severity != "note"),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )


def _setting_edits(
    workspace: Workspace, trees: Sides, files: Iterable[Path], root: Path
) -> Iterator[SettingEdit]:
    """In the workspace's settings, and in any that lie nearer to one of the files."""
    old, new = map(workspace.own_settings, trees)
    yield from setting_edits(_written(old, root), _written(new, root))
    seen = {settings.file for settings in (old, new) if settings}
    for folder in dict.fromkeys(path.parent for path in files):
        old, new = (workspace.own_settings(tree, near=folder) for tree in trees)
        if places := {settings.file for settings in (old, new) if settings} - seen:
            seen |= places
            prefix = f"{shown(max(filter(None, places)), root)}: "
            yield from setting_edits(_written(old, root), _written(new, root), prefix)


def _written(settings: Settings | None, root: Path) -> Mapping[str, Any]:
    """With the file's own path, since the paths in it start there."""
    return {"(file)": shown(settings.file, root), **settings.written} if settings and settings.file else {}


def _commit(tree: Tree) -> str | None:
    return tree.commit if isinstance(tree, CommitTree) else None


def _flags(workspace: Workspace, base_tests: Sequence[str], root: Path | None) -> Iterator[str]:
    options = workspace.options
    places = {
        "tests": options.tests,
        "base-tests": base_tests,
        "bundles": options.bundles,
        "sources": options.sources,
        "settings": [options.settings_file] if options.settings_file else [],
    }
    for flag, paths in places.items():
        yield from (f"--{flag}={path if path == STDIN else shown(absolute(path), root)}" for path in paths)
    yield from (f"--arch={device}" for device in options.archs)
    yield from (f"--platform={platform}" for platform in options.platforms)


def _arguments(trees: Sides, paths: Sequence[str]) -> list[str]:
    revisions = "..".join(commit[:12] for tree in trees if (commit := _commit(tree)))
    staged = ["--staged"] * isinstance(trees.new, IndexTree)
    return [*staged, *filter(None, [revisions]), *(["--", *paths] if paths else [])]


def _commits_holding(workspace: Workspace, tree: Tree, files: Iterable[RuleFile]) -> dict[str, str]:
    if commit := _commit(tree):
        return {file.shown: commit for file in files}
    head = commit_tree(workspace.need_repo("diff"), "HEAD")
    return {file.shown: head.commit for file in files if head.commit and _holds(head, file)}


def _holds(tree: Tree, file: RuleFile) -> bool:
    try:
        return file.says_the_same_as(file._replace(content=tree.read(file.path, len(file.content))))
    except TollintError:  # absent, or longer
        return False
