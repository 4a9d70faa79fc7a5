"""Cuts a review into the comment's sections and rows, and ranks the rows for when not all of them fit."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from tollint.diff.model import FileDiff
from tollint.findings import Finding
from tollint.output import phrases
from tollint.diff.edits import Block
from tollint.output.markdown.changes import told
from tollint.output.markdown.escaping import code, sentence
from tollint.output.markdown.links import Links
from tollint.project.review import Review
from tollint.project.setting_edits import IgnoreEdit, SettingEdit
from tollint.wording import listed


class Rank(IntEnum):
    """The most important first."""

    WEAKENING = 0
    OVERSIGHT = 1
    FINDING = 2
    WEAKENING_LATER = 3
    HARMLESS = 4
    ASIDE = 5


class Row(NamedTuple):
    """An item of a list."""

    rank: Rank
    title: str
    lead: str = ""
    """Follows the title on its line."""
    details: Sequence[str] = ()
    """The lines of a list below it."""
    block: Block | None = None
    """For the names of its tests."""


class Chapter(NamedTuple):
    heading: str
    rows: Sequence[Row]


def sections(review: Review, blocks: Sequence[Block], links: Links) -> list[Chapter]:
    changes = [Row(_rank(block), *told(block, links), block) for block in blocks]
    findings = [Row(Rank.FINDING, _finding(finding, links)) for finding in review.findings]
    if review.unchecked:
        findings.insert(0, Row(Rank.OVERSIGHT, f"Cannot tell: {sentence(review.unchecked)}"))
    notes = [note for file in review.diff.files for note in _notes(file)]
    notes += (f"Note: {sentence(remark)}" for remark in review.diff.remarks)
    return [
        Chapter("These changes may hide failures", [row for row in changes if row.rank == Rank.WEAKENING]),
        Chapter(
            "These changes may hide failures of new or future tests",
            [row for row in changes if row.rank == Rank.WEAKENING_LATER],
        ),
        Chapter(
            "Changes to tollint's settings", [Row(Rank.OVERSIGHT, _setting(one)) for one in review.settings]
        ),
        Chapter(
            "Changes to ignore comments", [Row(Rank.OVERSIGHT, _ignore(one, links)) for one in review.ignores]
        ),
        Chapter("New findings", findings),
        Chapter(
            "These changes are stricter, or harmless", [row for row in changes if row.rank == Rank.HARMLESS]
        ),
        Chapter("Notes", [Row(Rank.ASIDE, note) for note in notes]),
    ]


def _rank(block: Block) -> Rank:
    if block.weakens:
        return Rank.WEAKENING
    return Rank.HARMLESS if block.is_harmless else Rank.WEAKENING_LATER


def _notes(file: FileDiff) -> Iterator[str]:
    if file.status == "renamed":
        harmless = "" if file.changes else " That changes no known test."
        yield f"{code(file.old_path or '')} was moved to {code(file.path)}.{harmless}"
    yield from (f"{code(file.path)}: {sentence(note)}." for note in phrases.file_notes(file))


def _finding(finding: Finding, links: Links) -> str:
    place = _place(finding.path, finding.position.line, links)
    return f"**{finding.severity}** `{finding.check}` at {place}: {sentence(finding.sentence)}"


def _setting(edit: SettingEdit) -> str:
    moves = (("lost", edit.removed), ("gained", edit.added))
    said = (f"{verb} {listed(map(code, values), most=8)}" for verb, values in moves if values)
    return f"{code(edit.key)} {', and '.join(said)}."


def _ignore(edit: IgnoreEdit, links: Links) -> str:
    is_gone = edit.action == "removed"
    place = _place(edit.path, edit.line, links, old=is_gone)
    lead = {"added": "**added** at", "moved": "**covers other filters** at", "removed": "removed from"}
    scope = f", for {listed(map(code, edit.filters), most=2)}" if edit.filters else ""
    return f"{lead[edit.action]} {place}: {code(edit.comment)}{scope}"


def _place(path: str, line: int, links: Links, *, old: bool = False) -> str:
    return links.to(code(f"{path}:{line}"), path, line, old=old)
