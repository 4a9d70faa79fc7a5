"""Finds the names that hold some literals in order, by where each literal occurs. It suits long lists.

A chunk of names is joined into one text, with `FRESH` before and after each name. Threads search the chunks,
since numpy lets them run side by side.
"""

import os
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, pairwise

import numpy as np
from pyroaring import BitMap

from tollint import progress
from tollint.matching.finder import Finder, Numbers
from tollint.matching.pattern import FRESH, fold

_CHUNK = 1 << 22
"""Bytes of names that are searched at once."""
_THREADS = min(2, os.cpu_count() or 1)
_LONGEST = 56
"""Of a longer needle only the end is sought, so that one 64-bit word can tell where a hit has capitals."""
_NOWHERE = (1 << 31) - 1
_BITS = bytes(b"01"[bytes([byte]).isupper()] for byte in range(256))


def scan(needles: Iterable[str], names: Sequence[str]) -> Iterator["Hits"]:
    """Search the names for folded needles, chunk by chunk."""
    sought = list(dict.fromkeys(needle[-_LONGEST:] for needle in needles))
    finder = Finder([_encoded(needle) for needle in sought])
    edges = np.append(0, np.cumsum(np.fromiter(map(len, names), np.int64, len(names)) + 1))
    cuts = sorted({*np.searchsorted(edges, range(0, edges[-1], _CHUNK)).tolist(), len(names)})
    with ThreadPoolExecutor(_THREADS) as pool:
        futures = (
            pool.submit(Hits, finder, sought, names[start:end], start, edges[start : end + 1] - edges[start])
            for start, end in pairwise(cuts)
        )
        ahead: deque[Future[Hits]] = deque(islice(futures, _THREADS))
        for _ in progress.track(cuts[1:], "matching"):
            hits = ahead.popleft().result()
            ahead.extend(islice(futures, 1))
            yield hits


class Hits:
    """Where the needles occur in one chunk."""

    def __init__(
        self, finder: Finder, sought: list[str], names: Sequence[str], offset: int, edges: Numbers
    ) -> None:
        self.names = names
        self.offset = offset
        """The row of its first name in the whole list."""
        self._edges = edges
        text = _encoded(FRESH.join(["", *names, ""]))
        codes = np.frombuffer(text, np.uint8)
        self._has_true_edges = len(text) - np.count_nonzero(codes) == len(edges)
        self._row_at = np.repeat(np.arange(len(names), dtype=np.uint32), np.diff(edges))
        needles, starts = finder.find(text)
        keys = np.append(needles << 32 | starts, np.arange(len(sought)) << 32 | _NOWHERE)
        keys.sort()
        bounds = np.searchsorted(keys, np.arange(len(sought) + 1) << 32).tolist()
        keys &= _NOWHERE
        self._starts = {n: keys[a:b] for n, (a, b) in zip(sought, pairwise(bounds), strict=True) if b - a > 1}
        """For each needle that occurs, in rising order. `_NOWHERE` comes last."""

        capitals = _capitals_from(codes, starts) & (1 << finder.lengths.take(needles)) - 1
        least, most = np.full(len(sought), 1 << _LONGEST), np.full(len(sought), -1)
        np.minimum.at(least, needles, capitals)
        np.maximum.at(most, needles, capitals)
        self._capitals = dict(zip(sought, np.where(least == most, most, -1).tolist(), strict=True))
        """For each needle, the bits of the letters that are capitals, or -1 if its hits differ in that."""

    def holders(self, needles: Sequence[str]) -> BitMap:
        """Give the rows that hold the folded needles one after another, in any letter case."""
        try:
            places = [self._starts[needle[-_LONGEST:]] for needle in needles]
        except KeyError:
            return BitMap()
        if not places:
            return BitMap(range(len(self.names)))
        rows = self._row_at.take(min(places, key=len)[:-1], mode="clip")
        if len(places) > 1:
            at = self._edges.take(rows)
            for needle, starts in zip(needles, places, strict=True):
                at = starts.take(starts.searchsorted(at), mode="clip") + min(len(needle), _LONGEST)
            rows = rows[at <= self._edges[1:].take(rows) + 1]
        return BitMap(array("I", rows.tobytes()))

    def is_certain(self, needles: Sequence[str], folds: bool) -> bool:
        """Tell whether every holder has just these needles: whole, and unless it `folds`, in this case."""
        return self._has_true_edges and all(
            len(needle) <= _LONGEST and (folds or self._capitals[fold(needle)] == _capitals_of(needle))
            for needle in needles
        )


def _capitals_from(codes: np.ndarray[tuple[int], np.dtype[np.uint8]], starts: Numbers) -> Numbers:
    """Give a word for each start, whose bits tell which of the bytes from there on are capitals."""
    bits = np.packbits(codes - ord("A") < 26, bitorder="little").tobytes()
    words: Numbers = np.ndarray(len(bits), "<i8", bits + bytes(8), strides=(1,)).copy()
    return words.take(starts >> 3) >> (starts & 7)


def _capitals_of(needle: str) -> int:
    return int(_encoded(needle).translate(_BITS)[::-1], 2)


def _encoded(text: str) -> bytes:
    return text.encode("latin-1", "replace")
