"""Recovers what a program printed from what a terminal, CTest or a CI service made of it.

A *passage* is a run of whole lines, each with its line end in front. Patterns can then start with a plain
`\\n`, which the regex engine finds many times faster than it tries `^`.

Timestamps and CTest's numbers are known by their look. Any other prefix is learnt from the log: GoogleTest
starts some lines with a known banner, and the text before one is a prefix if the next line has one of the
same shape.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from tollint.googletest import limits
from tollint.googletest.errors import OverLimitError

_TIME = r"\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[\d.,:+-]*Z?\]?(?: |$)"
_STAMP = re.compile(rf"\n{_TIME}", re.MULTILINE)
_JOB_STEP_AND_STAMP = re.compile(rf"\n[^\t\n]*+\t[^\t\n]*+\t{_TIME}", re.MULTILINE)
"""As `gh run view --log` prints it."""

_NUMBERED_LINES = re.compile(r"\n(\d{1,9}):(?: .*|$)(?:\n\1:(?: .*|$))*", re.MULTILINE)
_COLOUR = re.compile(r"\x1b(?:\[8m[^\x1b\n]*+|\[[0-9;?]*+[A-Za-z]|_[^\x07\n]*+\x07)")
"""This also takes the hidden notes that Jenkins and Buildkite put into a line."""
_ODD_SPACE = re.compile(r"[^\S\n\t ]|[\u200b\u2060]")
_STARTS_WITH_STAMP_OR_NUMBER = re.compile(r"\n[\d\[]")


_START_OF_RUN = re.compile(r"\[==========\] Running ")
_FIRST_SIGN = re.compile(r"\[==========\] |\[ RUN      \] |Test project |Test command: ")
_CTEST_NUMBER = re.compile(r"(?<!\S)\d{1,9}: $")
_PART = re.compile(r"(?P<digits>\d+)|(?P<letters>[A-Za-z]+)|(?P<spaces>\s+)|.")
_SHAPES = {"digits": r" *+\d++", "letters": r"[A-Za-z]++", "spaces": r"[ \t]*+"}
_LONGEST_PREFIX = 200


_COMMENT = re.compile(r"(?<!\S)# ")


def passages(
    pieces: Iterable[str], *, has_comments: bool = False, inspect: Callable[[str], None] | None = None
) -> Iterator[tuple[str, str]]:
    """Yield a log in blocks of whole lines, without the prefixes that CTest or a CI service added.

    Each block follows the number of the CTest test that printed it, or "". Under `ctest -j` the lines of
    several programs alternate, and only that number tells whose they are. With `has_comments`, text after `#
    ` is never used to guess a prefix, since a listing may have anything there. `inspect` is shown each block
    as it was saved.
    """
    shape: str | None = None
    for number, passage in _without_usual_prefixes(pieces, inspect):
        if number:
            yield number, passage
            continue
        done = 0
        may_hold_sign = "[" in passage or (" " in passage and "Test " in passage)
        if may_hold_sign:
            if shape is None and (sign := _FIRST_SIGN.search(passage)):
                shape = _shape_before(sign, has_comments)
            for banner in _START_OF_RUN.finditer(passage):  # joined logs may each have their own prefix
                new_shape = _shape_before(banner, has_comments)
                if new_shape != shape:
                    line_start = passage.rfind("\n", 0, banner.start())
                    yield from _stripped(passage[done:line_start], shape)
                    shape = new_shape
                    done = line_start
        yield from _stripped(passage[done:], shape)


def _without_usual_prefixes(
    pieces: Iterable[str], inspect: Callable[[str], None] | None = None
) -> Iterator[tuple[str, str]]:
    """Yield blocks of whole lines without colours, timestamps and CTest's numbers, each after its number."""
    for saved in _whole_lines(pieces):
        if inspect:
            inspect(saved)
        passage = _plain(saved)
        if "\t" in passage:
            passage = _JOB_STEP_AND_STAMP.sub("\n", passage)
        if ":" in passage and _STARTS_WITH_STAMP_OR_NUMBER.search(passage):
            yield from _by_writer(_STAMP.sub("\n", passage))
        else:
            yield "", passage


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup pieces of text into blocks of whole lines, in which each line has its line end in front."""
    unfinished = "\n"
    for piece in pieces:
        end = piece.rfind("\n")
        if end >= 0:
            yield unfinished + piece[:end]
            unfinished = piece[end:]
            continue
        unfinished += piece
        if len(unfinished) > limits.MAX_LINE_LENGTH:
            raise OverLimitError(f"a line of more than {limits.MAX_LINE_LENGTH:,} characters")
    yield unfinished


def _plain(passage: str) -> str:
    """Return some lines without colours, and with plain spaces in place of odd ones."""
    if "\x1b" in passage:
        passage = _COLOUR.sub("", passage)
    return passage if passage.isascii() else _ODD_SPACE.sub(" ", passage)


def _by_writer(passage: str) -> Iterator[tuple[str, str]]:
    """Yield each run of lines that one CTest test printed, as that test's number and the bare lines."""
    done = 0
    for lines in _NUMBERED_LINES.finditer(passage):
        if lines.start() > done:
            yield "", passage[done : lines.start()]
        number, done = lines[1], lines.end()
        yield number, lines[0].replace(f"\n{number}: ", "\n").replace(f"\n{number}:", "\n")
    yield "", passage[done:]


def _shape_before(sign: re.Match[str], has_comments: bool) -> str:
    """Return a regex for whatever precedes one of GoogleTest's banners on its line, or "" if nothing does."""
    passage = sign.string
    prefix = passage[passage.rfind("\n", 0, sign.start()) + 1 : sign.start()]
    prefix = _CTEST_NUMBER.sub("", prefix)
    if has_comments and _COMMENT.search(prefix):
        return ""
    if not prefix.strip() or len(prefix) > _LONGEST_PREFIX:
        return ""
    parts = [_SHAPES.get(part.lastgroup or "") or re.escape(part[0]) for part in _PART.finditer(prefix)]
    shape = "\n" + "".join(parts)
    next_line = passage.find("\n", sign.end())
    return shape if next_line < 0 or re.compile(shape).match(passage, next_line) else ""


def _stripped(passage: str, shape: str | None) -> Iterator[tuple[str, str]]:
    """Yield some lines without the prefixes that the regex `shape` matches, after their CTest number."""
    if shape:
        yield from _without_usual_prefixes([re.sub(shape, "\n", passage).removeprefix("\n")])
    elif passage:
        yield "", passage
