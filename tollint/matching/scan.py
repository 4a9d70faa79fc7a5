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
from tollint.matching.finder import Finder, Numbers
from tollint.matching.pattern import FRESH, as_bytes, fold

_CHUNK = 1 << 22
"""Bytes of names that are searched at once."""
_THREADS = 2
_LONGEST = 56
"""Of a longer needle only the end is sought, so that one 64-bit word can tell where a hit has capitals."""
_FAR = 1 << 30
"""A position beyond any chunk."""


def scan(needles: Iterable[str], names: Sequence[str]) -> Iterator["Hits"]:
    """Search the names for folded needles, chunk by chunk."""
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
    """Where the needles occur in one chunk, whose `edges` are the positions of the `FRESH` around names."""

    def __init__(
        self, finder: Finder, sought: list[str], names: Sequence[str], first_row: int, edges: Numbers
    ) -> None:
        text = as_bytes(FRESH.join(["", *names, ""]))
        needles, starts = finder.find(text)
        self._rows = range(first_row, first_row + len(names))
        self._row_at = np.repeat(np.arange(len(names), dtype=np.uint32), np.diff(edges))
        self._edges = edges
        self._has_other_edges = np.count_nonzero(np.frombuffer(text, np.uint8)) + len(edges) < len(text)
        self._starts = dict(zip(sought, _by_needle(needles, starts, len(sought)), strict=True))
        self._capitals = dict(zip(sought, _capitals(text, needles, starts, finder.lengths), strict=True))

    def holders(self, needles: Sequence[str]) -> BitMap:
        """Give the rows that hold the folded needles one after another, in any letter case.

        From each hit of the rarest needle, it goes to the nearest hits of the others, on both sides.
        """
        if not needles:
            return BitMap(self._rows)
        places = [self._starts[needle[-_LONGEST:]] for needle in needles]
        counts = list(map(len, places))
        rarest = counts.index(min(counts))
        if not len(left := places[rarest][1:-1]):
            return BitMap()
        rows = self._row_at.take(left)
        if len(needles) > 1:
            sizes = [min(len(needle), _LONGEST) for needle in needles]
            right = left + sizes[rarest]
            for at in reversed(range(rarest)):
                left = places[at].take(places[at].searchsorted(left - sizes[at], "right") - 1, mode="clip")
            for at in range(rarest + 1, len(needles)):
                right = places[at].take(places[at].searchsorted(right), mode="clip") + sizes[at]
            rows = rows[(self._edges.take(rows) <= left) & (right - 1 <= self._edges[1:].take(rows))]
        return BitMap(array("I", (rows + self._rows.start).tobytes()))

    def is_certain(self, needles: Sequence[str], folds: bool) -> bool:
        """Tell whether every holder has just these needles: whole, and unless it `folds`, in this case."""
        return not self._has_other_edges and all(
            len(needle) <= _LONGEST and (folds or self._capitals[fold(needle)] == _capitals_of(needle))
            for needle in needles
        )


def _by_needle(needles: Numbers, starts: Numbers, count: int) -> list["np.ndarray"]:
    """Give the starts of each needle in rising order, between one far before the text and one far after."""
    bases = np.arange(count + 1) << 32
    keys = np.concatenate([bases[:-1] - _FAR, needles << 32 | starts, bases[:-1] + _FAR])
    keys.sort()
    positions = keys.astype(np.int32)
    return [positions[start:end] for start, end in pairwise(keys.searchsorted(bases - _FAR).tolist())]


def _capitals(text: bytes, needles: Numbers, starts: Numbers, lengths: Numbers) -> list[int]:
    """Give for each needle a bit for each capital that its hits have, or -1 if they differ in that."""
    bits = np.packbits(np.frombuffer(text, np.uint8) - ord("A") < 26, bitorder="little").tobytes()
    words: Numbers = np.ndarray(len(bits), "<i8", bits + bytes(8), strides=(1,)).copy()
    found = words.take(starts >> 3) >> (starts & 7) & ((1 << lengths) - 1).take(needles)
    usual = np.full(len(lengths), -1)
    usual[needles] = found
    usual[needles[found != usual.take(needles)]] = -1
    return list(usual.tolist())


@lru_cache(maxsize=1 << 14)
def _capitals_of(needle: str) -> int:
    return sum(1 << at for at, char in enumerate(needle) if "A" <= char <= "Z")
