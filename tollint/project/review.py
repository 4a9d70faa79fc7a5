"""All that a reviewer should know of a change: its diff, its new findings, and its edits of settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tollint.diff.gate import Gate, Stop
from tollint.diff.model import Diff, FileDiff
from tollint.errors import TollintError
from tollint.findings import SEVERITIES, Finding
from tollint.project.affected_files import is_affected
from tollint.project.arguments import accept_arguments, check_arguments, diff_arguments
from tollint.project.comparison import Comparison
from tollint.project.discovery import RuleFile
from tollint.project.new_findings import check_change
from tollint.project.records import folder_for_records
from tollint.project.setting_edits import IgnoreEdit, SettingEdit, ignore_edits, setting_edits
from tollint.project.versions import Versions
from tollint.settings.model import Settings
from tollint.tree.base import Tree, shown
from tollint.tree.revisions import commit_tree
from tollint.tree.stored import commit_of


class Review(NamedTuple):
    """The content of a pull-request comment. In a repository, its paths start at the root."""

    diff: Diff
    findings: Sequence[Finding]
    """The errors and warnings that the change introduces, the worst first."""
    ignores: Sequence[IgnoreEdit]
    arguments: Sequence[str]
    """The arguments with which `tollint diff` compares the same two sides."""
    settings: Sequence[SettingEdit] = ()
    check_arguments: Sequence[str] = ()
    """The arguments with which `tollint check` lists the same findings."""
    unchecked: str = ""
    """Why the new findings are unknown, if they are."""
    old_commit: str | None = None
    new_commits: Mapping[str, str] = {}
    """For each path that has one, a commit that holds its new version."""
    gate: Gate = Gate()
    stops: Sequence[Stop] = ()
    accept_arguments: Sequence[str] = ()
    """The arguments with which `tollint accept` clears the stops."""
    records_folder: str = ""
    """Where a record that clears them belongs. Two files outside git have no such place."""

    @property
    def has_news(self) -> bool:
        """Whether there is anything to post a comment for."""
        has_edits = bool(self.findings or self.ignores or self.settings or self.unchecked)
        return has_edits or any(map(_has_news, self.diff.files))


def _has_news(compared: FileDiff) -> bool:
    """Tell whether a file merits a comment. New tests in the tiers of an untouched file do not."""
    if compared.file.status == "unchanged":
        return any(change.kind != "selected" or change.renamed for change in compared.changes)
    return bool(compared.effects or compared.file.remarks)


def review_of(comparison: Comparison, diff: Diff, gate: Gate) -> Review:
    """Return a diff along with the new findings, the edits of settings and the commands that show more."""
    pairs = [pair for pair in comparison.pairs if pair.new]
    findings, unchecked = _new_findings(comparison, pairs)
    ignores = [edit for pair in pairs for edit in ignore_edits(pair.old, pair.latest)]
    for_diff, for_check = diff_arguments(comparison), check_arguments(comparison)
    stops = gate.stops(diff.edits)
    if comparison.is_of_two_files:
        return Review(diff, findings, ignores, for_diff, (), for_check, unchecked, gate=gate, stops=stops)

    root = comparison.workspace.need_repo("diff").root
    files = [pair.latest for pair in pairs]
    return Review(
        diff,
        findings,
        ignores,
        arguments=for_diff,
        settings=list(_setting_edits(comparison, files, root)),
        check_arguments=for_check,
        unchecked=unchecked,
        old_commit=commit_of(comparison.old.tree),
        new_commits=_commits_holding(comparison, files, diff),
        gate=gate,
        stops=stops,
        accept_arguments=accept_arguments(comparison, stops) or (),
        records_folder=shown(folder_for_records(comparison.new), root),
    )


def _new_findings(comparison: Comparison, pairs: Sequence[Versions]) -> tuple[list[Finding], str]:
    """Return the new errors and warnings, the worst first, or else why they cannot be known."""
    try:
        affected = [pair for pair in pairs if is_affected(comparison, pair)]
        findings = check_change([comparison], affected).findings
    except TollintError as error:  # a name source that only the old side has serves a diff, but no check
        return [], error.message
    grave = [finding for finding in findings if finding.severity != "note"]
    return sorted(grave, key=lambda finding: SEVERITIES.index(finding.severity)), ""


def _setting_edits(comparison: Comparison, files: Iterable[RuleFile], root: Path) -> Iterator[SettingEdit]:
    """Yield the edits to the main settings, and to any that lie nearer to one of the files."""
    seen: set[Path] = set()
    for index, folder in enumerate([comparison.workspace.start, *(file.path.parent for file in files)]):
        old, new = comparison.old.settings.near(folder), comparison.new.settings.near(folder)
        unseen = {file for file in (old.file, new.file) if file and file not in seen}
        if unseen:
            seen |= unseen
            prefix = f"{shown(max(unseen), root)}: " if index else ""
            yield from setting_edits(_written(old, root), _written(new, root), prefix)


def _written(settings: Settings, root: Path) -> Mapping[str, Any]:
    """Return the settings' keys and values, with their file's own path, since their paths start there."""
    return {"(file)": shown(settings.file, root), **settings.written} if settings.file else {}


def _commits_holding(comparison: Comparison, files: Iterable[RuleFile], diff: Diff) -> dict[str, str]:
    """Map the path of each file whose new version is committed to that commit, for links to it."""
    if commit := commit_of(comparison.new.tree):
        return dict.fromkeys([*(file.shown for file in files), *(file.path for file in diff.files)], commit)
    head = commit_tree(comparison.workspace.need_repo("diff"), "HEAD")
    return {file.shown: head.commit for file in files if head.commit and _holds(head, file)}


def _holds(tree: Tree, file: RuleFile) -> bool:
    try:
        return file.says_the_same_as(file.as_in(tree))
    except TollintError:  # it is absent
        return False
