"""Ties each comment to the part of the file that it is about."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from tollint.source import Source, Span

_DIVIDER = re.compile(r"[\s#=*-]*|\s*[-=]{2,} .* [-=]{2,}")
"""A comment line that is empty, a ruler, or a heading such as `-- Skips --`."""


class Comment(NamedTuple):
    """The comment that describes an entry. Its text is empty if there is none."""

    text: str = ""
    shared_with: int | None = None
    """The line of the earlier entry above which it stands, if it is not this entry's own."""

    def __str__(self) -> str:
        if self.shared_with is None:
            return self.text
        return f"{self.text}\n(shared with the entry on line {self.shared_with})"


def stands_alone(source: Source, comment: Span) -> bool:
    """Tell whether nothing comes before the comment on its line."""
    return not source.text[source.text.rfind("\n", 0, comment.start) + 1 : comment.start].strip()


def is_preface(lines: Iterable[str]) -> bool:
    """Tell whether some comment lines introduce a part of the file, with a heading or a list of its keys."""
    texts = [line.strip().removeprefix("#") for line in lines]
    return any(
        text.strip() and (_DIVIDER.fullmatch(text) or text.lstrip().startswith("filters:")) for text in texts
    )


def described_block(source: Source, blocks: Sequence[Span], comment: Span) -> Span | None:
    """Find the block that a comment lies in or leads up to.

    Between two blocks it belongs to the lower one, unless it touches only the upper one.
    """
    index = bisect_right(blocks, comment)
    above = blocks[index - 1] if index else None
    below = blocks[index] if index < len(blocks) else None
    if above is None or below is None:
        return above or below
    if above.holds(below) and stands_alone(source, comment):  # in an array, above its first table
        return below
    if above.holds(comment) or not stands_alone(source, comment):
        return above
    touches_above = not _has_blank_line(source[Span(above.end, comment.start)])
    touches_below = not _has_blank_line(source[Span(comment.end, below.start)])
    return above if touches_above and not touches_below else below


def comment_above(source: Source, line: int, mark: str = "#") -> Comment:
    """Return the comment above an entry, or the one that it shares with the entry before."""
    return _comments_above(source, mark).get(line, Comment())


def own_comment(source: Source, comments: Sequence[Span], block: Span) -> str:
    """Return on one line what stands right above an entry and inside it, apart from ignore comments."""
    above = comment_above(source, source.position(block.start).line)
    lines = [] if above.shared_with else above.text.split("\n")
    last_line_end = source.line_span(source.position(block.end).line).end
    inside = comments[bisect_right(comments, block) : bisect_right(comments, Span(last_line_end, 0))]
    lines += (source[span].lstrip("#") for span in inside)
    return " ".join(word for line in lines if "tollint:" not in line for word in line.split())


@lru_cache(maxsize=2)
def _comments_above(source: Source, mark: str) -> dict[int, Comment]:
    """Map each line to the comment that describes it.

    Entries of one table share a comment until the next comment line.
    """
    found = {}
    comments: list[str] = []
    table = ""
    shared = None
    for line, text in enumerate(map(str.strip, source.text.split("\n")), 1):
        if text.startswith(mark):
            comments.append(text[len(mark) :])
            shared = None
            continue
        own = _reason(comments) if comments else ""
        if own:
            found[line] = Comment(own)
        comments.clear()
        if text.startswith("["):
            before, table = table, text.partition("]")[0]
            if table == before and shared:
                found[line] = shared
            else:  # an ignore comment holds for its own entry only
                is_shared = own and "tollint:" not in own
                shared = Comment(own, shared_with=line) if is_shared else None
    return found


def _reason(comments: Sequence[str]) -> str:
    """Return the paragraphs of some comment lines that follow the last heading, ruler or list of keys."""
    kept: list[str] = []
    is_divided = False
    for is_divider, group in groupby(comments, lambda comment: bool(_DIVIDER.fullmatch(comment))):
        lines = [line.removeprefix(" ") for line in group]
        if is_divider:
            is_divided = any(lines)
            continue
        lists_keys = any(line.lstrip().startswith("filters:") for line in lines)
        if is_divided or lists_keys:
            kept.clear()
        if not lists_keys:
            kept.append("\n".join(lines))
    return "\n\n".join(kept)


def _has_blank_line(gap: str) -> bool:
    return any(not line.strip() for line in gap.split("\n")[1:-1])
