"""Cuts a review into the comment's sections and rows, and ranks the rows for when not all of them fit."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import quote

from tollint.diff.model import Edit, FileDiff, Risk
from tollint.findings import Finding
from tollint.output.edits import code as code_edits
from tollint.output.edits.headline import notes_on
from tollint.output.edits.sentences import Citation, Statement, citation_of, statements
from tollint.output.edits.titles import title
from tollint.output.markdown.escaping import code, sentence, text
from tollint.output.markdown.standing import way_through
from tollint.output.markup import Markup
from tollint.project.review import Review
from tollint.project.setting_edits import IgnoreEdit, SettingEdit
from tollint.wording import count, listed

MARKDOWN = Markup(lambda value: code(value, 120), text, sentence, most=2)
_MOST_LINES = 6


class Rank(IntEnum):
    """How important a row of the comment is. The most important comes first."""

    BLOCKING = 0
    WEAKENING = 1
    OVERSIGHT = 2
    FINDING = 3
    WEAKENING_LATER = 4
    HARMLESS = 5
    ASIDE = 6


_RANKS = {
    Risk.PRESENT_TESTS: Rank.WEAKENING,
    Risk.FUTURE_TESTS: Rank.WEAKENING_LATER,
    Risk.UNKNOWN: Rank.WEAKENING_LATER,
    Risk.NONE: Rank.HARMLESS,
}


class Row(NamedTuple):
    """An item of one of the comment's lists."""

    rank: Rank
    title: str
    lead: str = ""
    """The text that follows the title on its line."""
    details: Sequence[str] = ()
    """The lines of a list below it."""
    edit: Edit | None = None
    """The edit that it tells of, whose tests are named further down."""


class Section(NamedTuple):
    heading: str
    rows: Sequence[Row]
    ending: Sequence[str] = ()
    """The paragraphs below the rows."""


class Links(NamedTuple):
    """Makes links from the comment to lines of the files under review."""

    review: Review
    blobs: str | None
    """The address below which `COMMIT/PATH` shows a file."""
    editor: str | None = None
    """The address at which a file can be added to the pull request's branch."""

    def to(self, label: str, path: str, line: int | None, *, old: bool = False) -> str:
        """Return a link, or just its label if no commit holds the line or the address is unknown."""
        commit = self.review.old_commit if old else self.review.new_commits.get(path)
        if not (self.blobs and commit):
            return label
        anchor = f"#L{line}" if line else ""
        return f"[{label}]({self.blobs}/{commit}/{quote(path, errors='surrogateescape')}{anchor})"


def sections(review: Review, links: Links) -> list[Section]:
    """Return the comment's sections in their order, the empty ones included."""
    edits: dict[Risk, list[Row]] = {risk: [] for risk in Risk}
    stopped = {id(stop.edit) for stop in review.stops}
    blocking, accepted = [], []
    for edit in review.diff.edits:
        row = _edit_row(edit, links)
        if id(edit) in stopped:
            blocking.append(row._replace(rank=Rank.BLOCKING))
        elif edit.accepted:
            accepted.append(row._replace(lead=f"{row.lead} **Accepted:** {text(edit.accepted)}".lstrip()))
        else:
            edits[edit.risk].append(row)
    findings = [Row(Rank.FINDING, _finding(finding, links)) for finding in review.findings]
    if review.unchecked:
        findings.insert(0, Row(Rank.OVERSIGHT, f"Cannot tell: {sentence(review.unchecked)}"))
    settings = [Row(Rank.OVERSIGHT, _setting(edit)) for edit in review.settings]
    ignores = [Row(Rank.OVERSIGHT, _ignore(edit, links)) for edit in review.ignores]
    notes = [note for file in review.diff.files for note in _notes(file)]
    notes += (f"Note: {sentence(remark)}" for remark in review.diff.remarks)
    return [
        Section("These changes block the pull request", blocking, list(way_through(review, links.editor))),
        Section("These changes may hide failures", edits[Risk.PRESENT_TESTS]),
        Section("These changes may hide failures, and were accepted", accepted),
        Section("These changes may hide failures of new or future tests", edits[Risk.FUTURE_TESTS]),
        Section("tollint cannot tell whether these changes hide failures", edits[Risk.UNKNOWN]),
        Section("Changes to tollint's settings", settings),
        Section("Changes to ignore comments", ignores),
        Section("New findings", findings),
        Section("These changes are stricter, or harmless", edits[Risk.NONE]),
        Section("Notes", [Row(Rank.ASIDE, note) for note in notes]),
    ]


def _edit_row(edit: Edit, links: Links) -> Row:
    """Word an edit as its title, its worst effect, and a list of the details and its other effects."""
    if edit.action.verb == "coded":
        return _code_row(edit, links)
    lead, *others = statements(edit, MARKDOWN)
    lines = list(_details(lead))
    for statement in others[:_MOST_LINES]:
        lines.append(f"- {_cited_sentence(statement, links)}")
        lines += (f"  {line}" for line in _details(statement))
    if more := others[_MOST_LINES:]:
        lines.append(f"- And {count(len(more), 'more effect')}.")
    return Row(_RANKS[edit.risk], f"**{title(edit, MARKDOWN)}.**", _cited_sentence(lead, links), lines, edit)


def _code_row(edit: Edit, links: Links) -> Row:
    """Word an edit of test code. One place stands on the title's line, and several in a list below it."""
    places = []
    for effect in edit.effects:
        link = _citation(citation_of(effect), links)
        places.append(f"{_as_sentence(code_edits.details(effect, MARKDOWN))} <sub>{link}</sub>".lstrip())
    places = list(dict.fromkeys(places))
    lead = _as_sentence(", ".join(code_edits.lead(edit, MARKDOWN)))
    lines = [f"- {place}" for place in places[:_MOST_LINES]]
    if more := places[_MOST_LINES:]:
        lines.append(f"- And {count(len(more), 'more place')}.")
    if len(places) == 1:
        lead, lines = f"{lead} {places[0]}".lstrip(), []
    return Row(_RANKS[edit.risk], f"**{title(edit, MARKDOWN)}.**", lead, lines, edit)


def _as_sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}." if words else ""


def _cited_sentence(statement: Statement, links: Links) -> str:
    places = listed((_citation(citation, links) for citation in statement.citations), most=3)
    return f"{statement.sentence} <sub>{places}</sub>"


def _details(statement: Statement) -> Iterator[str]:
    yield from (f"- {detail}" for detail in statement.details[:_MOST_LINES])
    if more := statement.details[_MOST_LINES:]:
        yield f"- And {len(more):,} more."


def _citation(citation: Citation, links: Links) -> str:
    """Link to a line. A file goes by its engine where it has one, since the paths of a monorepo are long."""
    file, line, is_old = citation
    path = (file.old_path or file.path) if is_old else file.path
    name = MARKDOWN.some(file.engines) or code(path if line else path.rpartition("/")[2])
    label = f"{name} {'old line' if is_old else 'line'} {line}" if line else name
    return links.to(label, path, line, old=is_old)


def _notes(compared: FileDiff) -> Iterator[str]:
    file = compared.file
    if file.status == "renamed":
        harmless = "" if compared.changes else " That changes no known test."
        yield f"{code(file.old_path or '')} was moved to {code(file.path)}.{harmless}"
    for note in notes_on(compared):
        yield f"{code(file.path)}: {sentence(note)}."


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
