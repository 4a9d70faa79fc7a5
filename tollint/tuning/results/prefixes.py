"""Takes off whatever a CI service or a container puts in front of each line of a log.

GoogleTest starts some of its lines with a known banner. Any text before such a banner is a prefix, if the
next line has one of the same shape.
"""

import re
from collections.abc import Iterable, Iterator

from tollint.names.listing.console import passages

_START_OF_RUN = re.compile(r"\[==========\] Running ")
_FIRST_SIGN = re.compile(r"\[==========\] |\[ RUN      \] |Test project |Test command: ")
_CTEST_NUMBER = re.compile(r"(?<!\S)\d{1,9}: $")
_PART = re.compile(r"(?P<digits>\d+)|(?P<letters>[A-Za-z]+)|(?P<spaces>\s+)|.")
_SHAPES = {"digits": r" *+\d++", "letters": r"[A-Za-z]++", "spaces": r"[ \t]*+"}
_LONGEST = 200


def unprefixed(numbered: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the passages of a log without their prefixes, each after the number of its CTest test."""
    shape: str | None = None
    for number, passage in numbered:
        if number:
            yield number, passage
            continue
        if shape is None and (sign := _FIRST_SIGN.search(passage)):
            shape = _shape_before(sign)
        done = 0
        for banner in _START_OF_RUN.finditer(passage):  # joined logs may each have their own prefix
            if (own := _shape_before(banner)) != shape:
                line_start = passage.rfind("\n", 0, banner.start())
                yield from _stripped(passage[done:line_start], shape)
                shape, done = own, line_start
        yield from _stripped(passage[done:], shape)


def _shape_before(sign: re.Match[str]) -> str:
    """Return a regex for the prefix of the line that holds a sign, or "" if the line has none."""
    passage = sign.string
    prefix = passage[passage.rfind("\n", 0, sign.start()) + 1 : sign.start()]
    prefix = _CTEST_NUMBER.sub("", prefix)
    if not prefix.strip() or len(prefix) > _LONGEST:
        return ""
    parts = [_SHAPES.get(part.lastgroup or "") or re.escape(part[0]) for part in _PART.finditer(prefix)]
    shape = "\n" + "".join(parts)
    next_line = passage.find("\n", sign.end())
    return shape if next_line < 0 or re.compile(shape).match(passage, next_line) else ""


def _stripped(passage: str, shape: str | None) -> Iterator[tuple[str, str]]:
    if shape:
        yield from passages([re.sub(shape, "\n", passage).removeprefix("\n")])
    elif passage:
        yield "", passage
