"""Recovers what a program printed from what a terminal, CTest or a CI service made of it.

A *passage* is a run of whole lines, each with its line end in front. Patterns can then start with a plain
`\\n`, which the regex engine finds many times faster than it tries `^`.
"""

import re
from collections.abc import Iterable, Iterator

from tollint.names.listing import limits
from tollint.names.listing.refusals import over_limit

_TIME = r"\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[\d.,:+-]*Z?\]?(?: |$)"
_STAMP = re.compile(rf"\n{_TIME}", re.MULTILINE)
_JOB_STEP_AND_STAMP = re.compile(rf"\n[^\t\n]*+\t[^\t\n]*+\t{_TIME}", re.MULTILINE)
"""As `gh run view --log` prints it."""

_NUMBERED_LINES = re.compile(r"\n(\d{1,9}):(?: .*|$)(?:\n\1:(?: .*|$))*", re.MULTILINE)
_COLOUR = re.compile(r"\x1b(?:\[8m[^\x1b\n]*+|\[[0-9;?]*+[A-Za-z]|_[^\x07\n]*+\x07)")
"""This also takes the hidden notes that Jenkins and Buildkite put into a line."""
_ODD_SPACE = re.compile(r"[^\S\n\t ]|[\u200b\u2060]")
_STARTS_WITH_STAMP_OR_NUMBER = re.compile(r"\n[\d\[]")


def passages(pieces: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each passage, after the number of the CTest test that printed it, or "".

    Under `ctest -j` the lines of several programs alternate, and only that number tells whose they are.
    """
    for passage in map(_plain, _whole_lines(pieces)):
        if "\t" in passage:
            passage = _JOB_STEP_AND_STAMP.sub("\n", passage)
        if ":" in passage and _STARTS_WITH_STAMP_OR_NUMBER.search(passage):
            yield from _by_writer(_STAMP.sub("\n", passage))
        else:
            yield "", passage


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    unfinished = "\n"
    for piece in pieces:
        end = piece.rfind("\n")
        if end >= 0:
            yield unfinished + piece[:end]
            unfinished = piece[end:]
        elif len(unfinished := unfinished + piece) > limits.MAX_LINE_LENGTH:
            raise over_limit(f"a line of more than {limits.MAX_LINE_LENGTH:,} characters")
    yield unfinished


def _plain(passage: str) -> str:
    if "\x1b" in passage:
        passage = _COLOUR.sub("", passage)
    return passage if passage.isascii() else _ODD_SPACE.sub(" ", passage)


def _by_writer(passage: str) -> Iterator[tuple[str, str]]:
    done = 0
    for lines in _NUMBERED_LINES.finditer(passage):
        if lines.start() > done:
            yield "", passage[done : lines.start()]
        number, done = lines[1], lines.end()
        yield number, lines[0].replace(f"\n{number}: ", "\n").replace(f"\n{number}:", "\n")
    yield "", passage[done:]
