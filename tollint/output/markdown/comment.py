"""Writes a review as the body of a pull-request comment."""

import re
import shlex
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tollint.output.edits.headline import headline, what_was_compared, what_was_not_judged
from tollint.output.edits.subjects import test_lines
from tollint.output.markdown.escaping import block, code, folded
from tollint.output.markdown.sections import Links, Rank, Row, Section, sections
from tollint.output.markdown.standing import standing
from tollint.output.page import inert
from tollint.project.review import Review
from tollint.wording import count, listed

NO_NEWS = "<!-- tollint has nothing to report -->"
"""Ends a body that is worth posting only over an earlier one. It survives being saved to a file."""

_MOST_BYTES = 65_000
"""GitHub takes 65,536 characters. The rest is for the marker by which the comment is found again."""
_MOST_ROWS = _MOST_BYTES // 20
_NAMES_PER_ROW = (10, 3)
_FIRST_ROWS = 10
_SCREEN = 26
"""How many lines of a comment a laptop shows at once."""
_COLUMNS = 115
_HIDDEN_MARKUP = re.compile(r"\]\([^)]*\)|</?sub>|[`*\[]")


class _View(NamedTuple):
    """How much of the comment is unfolded."""

    rows: int
    """How many rows each section shows."""
    details: int
    """For how many of those rows it shows the details too."""


_VIEWS = [_View(*pair) for pair in ((8, 8), (8, 3), (8, 1), (8, 0), (5, 0), (3, 0), (2, 0), (1, 0))]


def comment_body(review: Review, blobs: str | None = None, editor: str | None = None) -> str:
    """Write the comment so that it fits. `Links` says what the two addresses are."""
    every = sections(review, Links(review, blobs, editor))
    ranked = _by_importance(every)
    first_line = f"**{_headline(review)}.**"
    if review.gate.is_set and review.has_news:
        first_line += f"\n\n{standing(review)}"
    view = next((view for view in _VIEWS if _height(first_line, every, view) <= _SCREEN), _VIEWS[-1])

    def body(rows: int, names: int = _NAMES_PER_ROW[-1]) -> str:
        chosen = set(map(id, ranked[:rows]))
        kept = [
            section._replace(rows=[row for row in section.rows if id(row) in chosen]) for section in every
        ]
        parts = [first_line, *(part for section in kept for part in _section(section, view))]
        parts += [*_names(kept, view, names), *_footer(review, left_out=len(ranked) - rows)]
        # A dry run ends up in a CI log, where a test's name must not pass for a command.
        return "".join(f"{inert(line)}\n" for line in "\n\n".join(parts).split("\n"))

    def is_too_long(content: str) -> bool:
        return len(content.encode()) > _MOST_BYTES

    most = min(len(ranked), _MOST_ROWS)
    for names in _NAMES_PER_ROW:
        if not is_too_long(content := body(most, names)):
            return content
    return body(bisect_left(range(1, most), True, key=lambda rows: is_too_long(body(rows))))


def _by_importance(every: Sequence[Section]) -> list[Row]:
    """Order the rows by rank, but with a few of each grave rank first, so that no flood hides another."""
    seen: Counter[Rank] = Counter()
    first: list[Row] = []
    rest: list[Row] = []
    for row in sorted((row for section in every for row in section.rows), key=lambda row: row.rank):
        seen[row.rank] += 1
        if row.rank <= Rank.FINDING and seen[row.rank] <= _FIRST_ROWS:
            first.append(row)
        else:
            rest.append(row)
    return first + rest


def _headline(review: Review) -> str:
    """Sum up the diff, the new findings and the edits of settings in one sentence."""
    totals = Counter(finding.severity for finding in review.findings)
    clauses = [
        headline(review.diff),
        *(count(number, f"new {severity}") for severity, number in totals.items()),
    ]
    if review.unchecked:
        clauses.append("new findings unknown")
    if review.settings:
        clauses.append("tollint's settings changed")
    if review.ignores:
        clauses.append(f"{count(len(review.ignores), 'ignore comment')} changed")
    return "; ".join(clauses)


def _height(first_line: str, every: Sequence[Section], view: _View) -> int:
    """Estimate how many lines show before the reader unfolds anything."""
    lines = first_line.split("\n")
    for _, rows, ending in every:
        lines += [""] * len(ending)
        if rows:
            lines += ["", "", *_items(rows[: view.rows], view.details)]
        if len(rows) > view.rows:
            lines.append("")
    return sum(1 + len(_HIDDEN_MARKUP.sub("", line)) // _COLUMNS for line in lines)


def _items(rows: Sequence[Row], with_details: int) -> Iterator[str]:
    for index, row in enumerate(rows):
        yield f"- {row.title} {row.lead}".rstrip()
        if index < with_details:
            yield from (f"  {line}" for line in row.details)


def _section(section: Section, view: _View) -> Iterator[str]:
    if section.rows:
        yield f"#### {section.heading}"
        yield "\n".join(_items(section.rows[: view.rows], view.details))
    if more := section.rows[view.rows :]:
        yield folded(f"{len(more):,} more", "\n".join(_items(more, len(more))))
    yield from section.ending


def _names(every: Sequence[Section], view: _View, most: int) -> Iterator[str]:
    """Fold away the names of the tests, and the details for which there was no room."""
    listed_names: set[str] = set()
    parts, has_details = [], False
    for _, rows, _ in every:
        for index, row in enumerate(rows):
            details = row.details if view.details <= index < view.rows else ()
            names = test_lines(row.edit, listed_names, most) if row.edit else ()
            if details or names:
                has_details = has_details or bool(details)
                parts += [row.title, "\n".join(details), block(names) if names else ""]
    if parts:
        summary = "Details, and the names of the tests" if has_details else "The names of the tests"
        yield folded(summary, "\n\n".join(filter(None, parts)))


def _footer(review: Review, left_out: int) -> Iterator[str]:
    command = code(shlex.join(["tollint", "diff", "--verbose", *review.arguments]), most=1000)
    if left_out:
        check = code(shlex.join(["tollint", "check", *review.check_arguments]), most=1000)
        findings = f", and {check} every finding" if review.findings else ""
        yield (
            f"**{count(left_out, 'less important item')} did not fit.** "
            f"{command} lists every change{findings}."
        )
    notes = []
    if not all(compared.file.has_names for compared in review.diff.files):
        notes.append("Without test names, tollint compared by filter, with Linux globs.")
    elif not review.diff.changes and (review.diff.compared or review.diff.untouched or review.diff.test_code):
        notes.append(what_was_compared(review.diff))
    if review.diff.unjudged:
        notes.append(what_was_not_judged(listed(map(code, review.diff.unjudged), most=3)))
    if review.diff.changes and not left_out:
        notes.append(f"In full: {command}")
    if notes:
        yield f"<sub>{' '.join(notes)}</sub>"
    if not review.has_news:
        yield NO_NEWS
