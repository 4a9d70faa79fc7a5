"""Finds the names that hold some literals in order, by where each literal occurs. It suits long lists.

A chunk of names is joined into one text, with `FRESH` before and after each name. Threads search the chunks,
since numpy lets them run side by side.
"""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np
from pyroaring import BitMap

from tollint import progress
from tollint.matching.finder import Finder, Numbers, Positions
from tollint.matching.pattern import FRESH, as_bytes, fold

_CHUNK = 1 << 23
"""Bytes of names that are searched at once."""
_THREADS = 2
_LONGEST = 56
"""Of a longer needle only the end is sought, so that one 64-bit word can tell where a hit has capitals."""


def scan(needles: Iterable[str], names: Sequence[str]) -> Iterator["Hits"]:
    """Search the names for some lower-case strings, and yield the hits in each chunk of names."""
    sought = list(dict.fromkeys(needle[-_LONGEST:] for needle in needles))
    finder = Finder(list(map(as_bytes, sought)))
    edges = np.append(0, np.cumsum(np.fromiter(map(len, names), np.int64, len(names)) + 1))
    cuts = sorted({*edges.searchsorted(range(0, edges[-1], _CHUNK)).tolist(), len(names)})
    with ThreadPoolExecutor(_THREADS) as pool:
        futures = (
            pool.submit(Hits, finder, sought, names[start:end], start, edges[start : end + 1] - edges[start])
            for start, end in pairwise(cuts)
        )
        ahead = deque(islice(futures, _THREADS))
        for _ in progress.track(cuts[1:], "matching"):
            hits = ahead.popleft().result()
            ahead.extend(islice(futures, 1))
            yield hits


class Hits:
    """The places where the searched strings, the needles, occur in one chunk of names."""

    def __init__(
        self, finder: Finder, sought: list[str], names: Sequence[str], first_row: int, edges: Numbers
    ) -> None:
        text = as_bytes(FRESH.join(["", *names, ""]))
        starts, bounds = finder.find(text)
        self._rows = range(first_row, first_row + len(names))
        self._edges = edges.astype(np.int32)
        self._has_other_edges = np.count_nonzero(np.frombuffer(text, np.uint8)) + len(edges) < len(text)
        self._starts = dict(zip(sought, (starts[a:b] for a, b in pairwise(bounds.tolist())), strict=True))
        self._capitals = dict(zip(sought, _capitals(text, starts, bounds), strict=True))

    def holders(self, needles: Sequence[str]) -> BitMap:
        """Return the rows whose names hold some strings one after another, in any letter case.

        From each hit of the rarest string, it goes to the nearest hits of the others, on both sides.
        """
        if not needles:
            return BitMap(self._rows)
        places = [self._starts[needle[-_LONGEST:]] for needle in needles]
        counts = list(map(len, places))
        rarest = counts.index(min(counts))
        left = places[rarest][1:-1]
        if not len(left):
            return BitMap()
        rows = self._edges[1:].searchsorted(left, "right")
        if len(needles) > 1:
            sizes = [min(len(needle), _LONGEST) for needle in needles]
            right = left + sizes[rarest]
            for at in reversed(range(rarest)):
                left = places[at].take(places[at].searchsorted(left - sizes[at], "right") - 1, mode="clip")
            for at in range(rarest + 1, len(needles)):
                right = places[at].take(places[at].searchsorted(right), mode="clip") + sizes[at]
            rows = rows[(self._edges.take(rows) <= left) & (right - 1 <= self._edges[1:].take(rows))]
        return BitMap(array("I", (rows + self._rows.start).astype(np.uint32).tobytes()))

    def is_certain(self, needles: Sequence[str], folds: bool) -> bool:
        """Tell whether the rows from `holders` surely hold these strings, so that no name need be tried.

        The strings must have been searched for whole, and unless `folds`, every hit must have their case.
        """
        return not self._has_other_edges and all(
            len(needle) <= _LONGEST and (folds or self._is_spelt_so(needle)) for needle in needles
        )

    def _is_spelt_so(self, needle: str) -> bool:
        """Tell whether every hit of a needle has its capitals just where the needle does."""
        (every, some), mask = self._capitals[fold(needle)], (1 << len(needle)) - 1
        return every & mask == some & mask == _capitals_of(needle)


def _capitals(text: bytes, starts: Positions, bounds: Numbers) -> Iterator[tuple[int, int]]:
    """Return two bit masks for each searched string: where all its hits have a capital, and where any has."""
    bits = np.packbits(np.frombuffer(text, np.uint8) - ord("A") < 26, bitorder="little").tobytes()
    words = np.ndarray(len(bits), "<i8", bits + bytes(8), strides=(1,)).copy().take(starts >> 3, mode="clip")
    words >>= starts & 7
    real = np.column_stack([bounds[:-1] + 1, bounds[1:] - 1]).ravel()
    every, some = (join.reduceat(words, real)[::2].tolist() for join in (np.bitwise_and, np.bitwise_or))
    return zip(every, some, strict=True)


@lru_cache(maxsize=1 << 14)
def _capitals_of(needle: str) -> int:
    """Return a number with a bit for each capital in a needle."""
    return sum(1 << at for at, char in enumerate(needle) if "A" <= char <= "Z")
