"""Ties each comment to the part of the file that it is about."""

from bisect import bisect_right
from collections.abc import Sequence

from tollint.source import Source, Span


def stands_alone(source: Source, comment: Span) -> bool:
    """Whether nothing comes before the comment on its line."""
    return not source.text[source.text.rfind("\n", 0, comment.start) + 1 : comment.start].strip()


def described_block(source: Source, blocks: Sequence[Span], comment: Span) -> Span | None:
    """The block that a comment lies in or leads up to.

    Between two blocks it belongs to the lower one, unless it touches only the upper one.
    """
    index = bisect_right(blocks, comment)
    above, below = blocks[index - 1] if index else None, blocks[index] if index < len(blocks) else None
    if above is None or below is None:
        return above or below
    if above.holds(below) and stands_alone(source, comment):  # in an array, above its first table
        return below
    if above.holds(comment) or not stands_alone(source, comment):
        return above
    touches_above = not _has_blank_line(source[Span(above.end, comment.start)])
    return above if touches_above and _has_blank_line(source[Span(comment.end, below.start)]) else below


def comment_above(source: Source, line: int) -> str:
    """The text of the comment lines directly above a line."""
    lines: list[str] = []
    while (line := line - 1) > 0 and (text := source.line_text(line).strip()).startswith("#"):
        lines.append(text[1:].removeprefix(" "))
    return "\n".join(reversed(lines))


def _has_blank_line(gap: str) -> bool:
    return any(not line.strip() for line in gap.split("\n")[1:-1])
