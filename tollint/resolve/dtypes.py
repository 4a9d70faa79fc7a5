"""Reads a dtype from the tokens of a test's name, for tests whose graph is unknown."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache
from itertools import islice

from tollint.harness import DTYPE_TOKENS

_BATCH = 1_000
_ANY_STEM = re.compile(r"[fF][pP]?(?:16|32|64)")
_STEM = re.compile(_ANY_STEM.pattern + "(?![0-9])")
_TOKEN = re.compile(
    r"(?:(?<![A-Za-z])b?fp?|(?<![A-Z])(?:B[fF]|F)[pP]?|(?<=[A-Z])(?:Bf|F(?=p))p?)(?:16|32|64)$"
)


def name_dtype(name: str) -> str | None:
    """Return the dtype that a test's name spells, such as `fp16`, or None if it spells none or several."""
    found = {_dtype_ending(name[: stem.end()][-6:]) for stem in _STEM.finditer(name)} - {None}
    return found.pop() if len(found) == 1 else None


@cache
def _dtype_ending(text: str) -> str | None:
    """Return the dtype whose token ends a text, or None.

    A token starts after a character that is no letter, or with a capital: `cdtfp32` holds none.
    """
    token = _TOKEN.search(text)
    return DTYPE_TOKENS.get(token[0].lower()) if token else None


def any_has_dtype(names: Iterable[str], dtype: str) -> bool:
    """Tell whether any name tells a dtype. This passes quickly over names that lack its tokens."""
    tokens = [token for token, meant in DTYPE_TOKENS.items() if meant == dtype]
    remaining = iter(names)
    while batch := list(islice(remaining, _BATCH)):
        text = " ".join(batch).lower()
        if any(token in text for token in tokens) and dtype in map(name_dtype, batch):
            return True
    return False


def count_dtypes(names: Iterable[str]) -> dict[str | None, int]:
    """Count the names by the dtype that they tell, the commonest first."""
    return dict(Counter(map(name_dtype, names)).most_common())


def dtype_words(name: str) -> Hashable:
    """Return a key that two names share only if they spell a dtype alike. A name with several has its own."""
    stems = [name[max(0, stem.start() - 1) : stem.end()] for stem in _ANY_STEM.finditer(name)]
    return name if stems[1:] else (*stems, name_dtype(name))
