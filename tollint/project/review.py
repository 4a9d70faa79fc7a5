"""All that a reviewer should know of a change: its diff, its new findings, and how it steers tollint."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tollint.diff.model import Diff, FileDiff
from tollint.errors import TollintError
from tollint.findings import SEVERITIES, Finding
from tollint.project.checking import check_change
from tollint.project.comparison import Comparison
from tollint.project.discovery import RuleFile
from tollint.project.name_sources import STDIN
from tollint.project.setting_edits import IgnoreEdit, SettingEdit, ignore_edits, setting_edits
from tollint.settings.model import Settings
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.revisions import commit_tree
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
    check_arguments: Sequence[str] = ()
    """With which `tollint check` lists the same findings."""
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
    """Tell whether a file merits a comment. New tests in the tiers of an untouched file do not."""
    if file.status == "unchanged":
        return any(change.kind != "selected" or change.renamed for change in file.changes)
    return bool(file.changes or file.dormant or file.remarks)


def review(comparison: Comparison) -> Review:
    diff, pairs = comparison.changes(), [pair for pair in comparison.pairs if pair.new]
    findings: Sequence[Finding] = []
    unchecked = ""
    try:
        findings = check_change([comparison], list(filter(comparison.reach.is_affected, pairs))).findings
    except TollintError as error:  # a name source that only the old side has serves a diff, but no check
        unchecked = error.message
    result = Review(
        diff,
        _worth_saying(findings),
        [edit for pair in pairs for edit in ignore_edits(pair.old, pair.latest)],
        [],
        unchecked=unchecked,
    )
    if comparison.old is comparison.new:
        flags = list(_flags(comparison, None))
        return result._replace(
            arguments=[*flags, "--no-index", *comparison.paths],
            check_arguments=[*_for_check(flags), "--", comparison.paths[-1]],
        )
    root, files = comparison.workspace.need_repo("diff").root, [pair.latest for pair in pairs]
    flags, old_commit = list(_flags(comparison, root)), _commit(comparison.old.tree)
    paths = ["--", *(shown(absolute(path), root) for path in comparison.paths)] if comparison.paths else []
    since = [f"--since={old_commit[:12]}"] if old_commit else []
    return result._replace(
        arguments=[*flags, *_revisions(comparison), *paths],
        check_arguments=[*_for_check(flags), *since, *paths],
        settings=list(_setting_edits(comparison, files, root)),
        old_commit=old_commit,
        new_commits=_commits_holding(comparison, files, diff),
    )


def _worth_saying(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        (finding for finding in findings if finding.severity != "note"),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )


def _setting_edits(comparison: Comparison, files: Iterable[RuleFile], root: Path) -> Iterator[SettingEdit]:
    """Yield the edits to the main settings, and to any that lie nearer to one of the files."""
    seen: set[Path | None] = {None}
    for index, folder in enumerate([comparison.workspace.start, *(file.path.parent for file in files)]):
        old, new = (snapshot.settings.near(folder) for snapshot in (comparison.old, comparison.new))
        if places := {old.file, new.file} - seen:
            seen |= places
            prefix = f"{shown(max(filter(None, places)), root)}: " if index else ""
            yield from setting_edits(_written(old, root), _written(new, root), prefix)


def _written(settings: Settings, root: Path) -> Mapping[str, Any]:
    """Return the settings with their file's own path, since the paths in them start there."""
    return {"(file)": shown(settings.file, root), **settings.written} if settings.file else {}


def _commit(tree: Tree) -> str | None:
    return tree.commit if isinstance(tree, CommitTree) else None


def _flags(comparison: Comparison, root: Path | None) -> Iterator[str]:
    options = comparison.workspace.options
    places = {
        "tests": options.tests,
        "base-tests": comparison.base_tests,
        "bundles": options.bundles,
        "sources": options.sources,
        "settings": [options.settings_file] if options.settings_file else [],
    }
    for flag, paths in places.items():
        yield from (f"--{flag}={path if path == STDIN else shown(absolute(path), root)}" for path in paths)
    yield from (f"--arch={device}" for device in options.archs)
    yield from (f"--platform={platform}" for platform in options.platforms)


def _for_check(flags: Iterable[str]) -> list[str]:
    return [flag for flag in flags if not flag.startswith("--base-tests")]


def _revisions(comparison: Comparison) -> list[str]:
    trees = comparison.old.tree, comparison.new.tree
    revisions = "..".join(commit[:12] for tree in trees if (commit := _commit(tree)))
    staged = ["--staged"] if isinstance(comparison.new.tree, IndexTree) else []
    return [*staged, *filter(None, [revisions])]


def _commits_holding(comparison: Comparison, files: Iterable[RuleFile], diff: Diff) -> dict[str, str]:
    if commit := _commit(comparison.new.tree):
        return dict.fromkeys([*(file.shown for file in files), *(file.path for file in diff.files)], commit)
    head = commit_tree(comparison.workspace.need_repo("diff"), "HEAD")
    return {file.shown: head.commit for file in files if head.commit and _holds(head, file)}


def _holds(tree: Tree, file: RuleFile) -> bool:
    try:
        return file.says_the_same_as(file.as_in(tree))
    except TollintError:  # it is absent
        return False
