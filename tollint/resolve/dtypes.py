"""Reads a dtype from the tokens of a test's name, for tests whose graph is unknown."""

import re
from collections.abc import Iterable
from functools import cache

from tollint.harness import DTYPE_TOKENS

_STEMS = re.compile(r"(?:16|32|64)(?![0-9])(?:(?<=[fF]..)|(?<=[fF][pP]..))")
_TOKEN = re.compile(
    r"(?:(?<![A-Za-z])b?fp?|(?<![A-Z])(?:B[fF]|F)[pP]?|(?<=[A-Z])(?:Bf|F(?=p))p?)(?:16|32|64)$"
)


def name_dtype(name: str) -> str | None:
    """None where the name tells no dtype, or several."""
    found = {_dtype_ending(name[max(0, stem.end() - 6) : stem.end()]) for stem in _STEMS.finditer(name)} - {
        None
    }
    return found.pop() if len(found) == 1 else None


@cache
def _dtype_ending(text: str) -> str | None:
    """A token starts after a character that is no letter, or with a capital: `cdtfp32` holds none."""
    token = _TOKEN.search(text)
    return DTYPE_TOKENS.get(token[0].lower()) if token else None


def count_dtypes(names: Iterable[str]) -> dict[str | None, int]:
    from collections import Counter

    return dict(Counter(map(name_dtype, names)).most_common())
