"""ANGLE's `NamesMatchWithWildcard`, in which only `*` is special.

It looks for the text after a star from where the text before the star began, so the two may overlap.
`Blit.*Blit*` therefore matches every test of the suite `Blit`.
"""

from collections.abc import Iterator

from tollint.errors import TollintError
from tollint.matching.dialects import Dialect
from tollint.matching.pattern import Pattern

_MOST_READINGS = 256

_Reading = tuple[tuple[str, ...], int]
"""The segments of an ordinary glob, and where in the last of them the latest piece begins."""


def _patterns(text: str) -> Iterator[Pattern]:
    """Yield an ordinary glob for each way in which the pieces between the stars can overlap."""
    first, *pieces = text.split("*")
    readings: list[_Reading] = [((first,), 0)]
    for number, piece in enumerate(pieces, 1):
        if piece or number == len(pieces):
            found = (new for old in readings for new in _placed(old, piece, is_last=number == len(pieces)))
            readings = list(dict.fromkeys(found))
        if len(readings) > _MOST_READINGS:
            raise TollintError(f"a pattern overlaps itself in more than {_MOST_READINGS} ways: {text[:60]}")
    yield from dict.fromkeys(Pattern(segments) for segments, _ in readings)


def _placed(reading: _Reading, piece: str, *, is_last: bool) -> Iterator[_Reading]:
    """Yield each way to add the next piece of text to a glob: after its last piece, or overlapping that."""
    (*done, current), start = reading
    if not is_last and (inside := current.find(piece, start)) >= 0:
        yield (*done, current), inside  # no later place lets more names match
        return
    yield (*done, current, piece), 0
    for at in range(max(start, len(current) - len(piece)), len(current)):
        if piece.startswith(current[at:]):
            yield (*done, current[:at] + piece), at


def _without_suite(name: str) -> str:
    return name.split(".", 1)[-1]


ANGLE = Dialect(_patterns)
ANGLE_TRACES = Dialect(_patterns, lookups=(_without_suite,))
"""The trace tests look a test up by the name of its trace alone."""
