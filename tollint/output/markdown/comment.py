"""A review as the body of a pull-request comment."""

import shlex
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from tollint.commands.comment import Review
from tollint.output import phrases
from tollint.output.markdown.escaping import code, folded, table, text
from tollint.output.markdown.links import Links
from tollint.output.markdown.sections import Chapter, Rank, Row, sections
from tollint.output.text.page import inert
from tollint.wording import count, listed

NO_NEWS = "<!-- tollint has nothing to report -->"
"""Ends a body that is worth posting only over an earlier one. It survives being saved to a file."""

_MOST_BYTES = 65_000
"""GitHub takes 65,536 characters. The rest is for the marker by which the comment is found again."""
_MOST_ROWS = _MOST_BYTES // 20
_NAMES_PER_ROW = (25, 3)
_ROWS_IN_VIEW = 10


def comment_body(review: Review, blobs: str | None = None) -> str:
    """`blobs` is the address below which `COMMIT/PATH` shows a file."""
    every = sections(review, Links(review, blobs))
    ranked = _by_importance(every)
    verdict = f"**{_verdict(review)}.**"

    def body(rows: int, names: int = _NAMES_PER_ROW[-1]) -> str:
        kept = set(map(id, ranked[:rows]))
        parts = [verdict]
        for section in every:
            parts += _section(section, [row for row in section.rows if id(row) in kept], names)
        parts += _footer(review, left_out=len(ranked) - rows)
        # A dry run ends up in a CI log, where a test's name must not pass for a command.
        return "".join(f"{inert(line)}\n" for line in "\n\n".join(parts).split("\n"))

    def is_too_long(content: str) -> bool:
        return len(content.encode()) > _MOST_BYTES

    most = min(len(ranked), _MOST_ROWS)
    for names in _NAMES_PER_ROW:
        if not is_too_long(content := body(most, names)):
            return content
    return body(bisect_left(range(1, most), True, key=lambda rows: is_too_long(body(rows))))


def _by_importance(every: Sequence[Chapter]) -> list[Row]:
    """The first few rows of each grave rank go before the rest, so that no flood can hide another rank."""
    rows = sorted((row for section in every for row in section.rows), key=lambda row: (row.rank, row.order))
    seen: Counter[Rank] = Counter()
    first: list[Row] = []
    rest: list[Row] = []
    for row in rows:
        seen[row.rank] += 1
        (first if row.rank <= Rank.FINDING and seen[row.rank] <= _ROWS_IN_VIEW else rest).append(row)
    return first + rest


def _verdict(review: Review) -> str:
    totals = Counter(finding.severity for finding in review.findings)
    clauses = [
        text(phrases.verdict(review.diff), most=1000),
        *(count(number, f"new {severity}") for severity, number in totals.items()),
    ]
    if review.unchecked:
        clauses.append("new findings unknown")
    if review.settings:
        clauses.append("tollint's settings changed")
    if review.ignores:
        clauses.append(f"{count(len(review.ignores), 'ignore comment')} changed")
    return "; ".join(clauses)


def _section(section: Chapter, rows: Sequence[Row], most_names: int) -> Iterator[str]:
    if not rows:
        return
    yield f"#### {section.heading}"
    tabled = [row.cells for row in rows if len(row.cells) > 1]
    items = [f"- {row.cells[0]}" for row in rows if len(row.cells) == 1]
    if tabled:
        yield table(section.columns, tabled[:_ROWS_IN_VIEW])
    if more_rows := tabled[_ROWS_IN_VIEW:]:
        yield folded(count(len(more_rows), "more row"), table(section.columns, more_rows))
    if names := [found for row in rows if row.names and (found := row.names(most_names))]:
        yield folded("Names", "\n\n".join(names))
    if items:
        yield "\n".join(items[:_ROWS_IN_VIEW])
    if more_items := items[_ROWS_IN_VIEW:]:
        yield folded(f"{len(more_items):,} more", "\n".join(more_items))


def _footer(review: Review, left_out: int) -> Iterator[str]:
    command = code(shlex.join(["tollint", "diff", "--verbose", *review.arguments]), most=1000)
    if left_out:
        check = f"tollint check --since {review.old_commit[:12]}" if review.old_commit else "tollint check"
        findings = f", and `{check}` every finding" * bool(review.findings)
        yield (
            f"**{count(left_out, 'less important row')} did not fit.** "
            f"{command} lists every change{findings}."
        )
    notes = []
    if any(not file.has_names for file in review.diff.files):
        notes.append("Without test names, tollint compared by filter, with Linux globs.")
    elif not review.diff.changes and review.diff.compared:
        notes.append(phrases.scope_of(review.diff))
    if review.diff.unjudged:
        notes.append(f"{phrases.UNJUDGED} {listed(map(code, review.diff.unjudged), most=3)}.")
    if review.diff.changes and not left_out:
        notes.append(f"In full: {command}")
    if notes:
        yield f"<sub>{' '.join(notes)}</sub>"
    if not review.has_news:
        yield NO_NEWS
