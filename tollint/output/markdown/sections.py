"""Cuts a review into the comment's sections and rows, and ranks the rows for when not all of them fit."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from tollint.commands.comment import Review
from tollint.diff.model import WEAKENING, FileDiff
from tollint.findings import Finding
from tollint.output import phrases
from tollint.output.markdown import changes as markdown_changes
from tollint.output.markdown.escaping import code, sentence
from tollint.output.markdown.links import Links
from tollint.project.setting_edits import IgnoreEdit, SettingEdit
from tollint.wording import count, listed


class Rank(IntEnum):
    """The most important first."""

    WEAKENING = 0
    OVERSIGHT = 1
    FINDING = 2
    HARMLESS = 3
    ASIDE = 4


class Row(NamedTuple):
    rank: Rank
    cells: Sequence[str]
    """A single one makes an item of a list below the table."""
    order: tuple[object, ...] = ()
    """Among the rows of its rank, in all sections."""
    names: Callable[[int], str] | None = None
    """Gives at most so many of its tests."""


class Chapter(NamedTuple):
    heading: str
    rows: Sequence[Row]
    columns: Sequence[str] = ()


def sections(review: Review, links: Links) -> list[Chapter]:
    unchecked = [Row(Rank.OVERSIGHT, [f"Cannot tell: {sentence(review.unchecked)}"])] * bool(review.unchecked)
    findings = [Row(Rank.FINDING, [_finding(finding, links)]) for finding in review.findings]
    settings = [Row(Rank.OVERSIGHT, _setting(edit)) for edit in review.settings]
    ignores = [Row(Rank.OVERSIGHT, [_ignore(edit, links)]) for edit in review.ignores]
    remarks = [Row(Rank.ASIDE, [f"Note: {sentence(remark)}"]) for remark in review.diff.remarks]
    return [
        *(
            Chapter(_heading(file), list(_file_rows(file, links)), markdown_changes.COLUMNS)
            for file in review.diff.files
        ),
        Chapter("New findings", [*unchecked, *findings]),
        Chapter("Changes to tollint's settings", settings, ("Setting", "Removed", "Added")),
        Chapter("Changes to ignore comments", ignores),
        Chapter("About the test names", remarks),
    ]


def _heading(file: FileDiff) -> str:
    return code(file.path) + phrases.file_status(file, code(file.old_path or ""))


def _file_rows(file: FileDiff, links: Links) -> Iterator[Row]:
    for change in file.changes:
        if not change.hypothetical:
            yield Row(
                Rank.WEAKENING if change.kind in WEAKENING else Rank.HARMLESS,
                markdown_changes.cells(file, change, links),
                change.badness,
                partial(markdown_changes.names, file, change),
            )
    for remark in file.remarks:
        yield Row(Rank.ASIDE, [f"Note: {sentence(remark)}"])
    if file.status == "renamed" and not file.changes:
        yield Row(Rank.ASIDE, ["The move changes no known test."])
    if hypothetical := sum(change.hypothetical for change in file.changes):
        changes = count(hypothetical, "hypothetical change")
        yield Row(Rank.ASIDE, [f"Not listed: {changes}, for names that match two unrelated filters."])
    for edit in file.dormant:
        rank = Rank.WEAKENING if edit.unverified and edit.change.kind in WEAKENING else Rank.HARMLESS
        yield Row(rank, [markdown_changes.dormant(file, edit, links)], (True, *edit.change.badness[1:]))


def _finding(finding: Finding, links: Links) -> str:
    place = _place(finding.path, finding.position.line, links)
    return f"**{finding.severity}** `{finding.check}` at {place}: {sentence(finding.sentence)}"


def _setting(edit: SettingEdit) -> list[str]:
    removed, added = ([code(value) for value in values] for values in (edit.removed, edit.added))
    return [code(edit.key), listed(removed, most=8), listed(added, most=8)]


def _ignore(edit: IgnoreEdit, links: Links) -> str:
    is_gone = edit.action == "removed"
    place = _place(edit.path, edit.line, links, old=is_gone)
    lead = {"added": "**added** at", "moved": "**covers other filters** at", "removed": "removed from"}
    scope = f", for {listed(map(code, edit.filters), most=2)}" if edit.filters else ""
    return f"{lead[edit.action]} {place}: {code(edit.comment)}{scope}"


def _place(path: str, line: int, links: Links, *, old: bool = False) -> str:
    return links.to(code(f"{path}:{line}"), path, line, old=old)
