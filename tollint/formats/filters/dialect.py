"""How Chromium's test launcher matches a pattern of a filter file (`test_launcher.cc`, `pattern.h`)."""

import math
import re
from collections.abc import Iterator
from itertools import chain, product

from tollint.errors import TollintError
from tollint.matching.dialects import Dialect, as_it_is
from tollint.matching.pattern import BYTES, STAR, Pattern, Token

_MOST_READINGS = 256
_PIECE = re.compile(r"(?P<wildcards>[*?]+)|\\?(?P<char>.)", re.DOTALL)


def _patterns(text: str) -> Iterator[Pattern]:
    """Yield ordinary globs for a pattern. Without a `*` it is a name, and beside one a `?` may be nothing."""
    if "*" not in text or not re.search(r"[?\\]", text):
        if text:
            yield Pattern(text.split("*"))
        return
    choices = [_readings(piece) for piece in _PIECE.finditer(text)]
    if math.prod(map(len, choices)) > _MOST_READINGS:
        raise TollintError(
            f"the `?` in a pattern can be read in more than {_MOST_READINGS} ways: {text[:60]}"
        )
    yield from dict.fromkeys(Pattern.of(chain(*pieces)) for pieces in product(*choices))


def _readings(piece: re.Match[str]) -> list[list[Token]]:
    """List the tokens that a character, or a run of wildcards, can stand for."""
    if piece["char"]:
        return [[piece["char"]]]
    if "*" in piece["wildcards"]:
        return [[STAR]]
    return [[BYTES] * size for size in range(len(piece["wildcards"]) + 1)]


def _without_prefixes(name: str) -> str:
    return name.replace("DISABLED_", "").replace("PRE_", "")


CHROMIUM = Dialect(_patterns, lookups=(as_it_is, _without_prefixes))
