"""Finds every occurrence of many strings, the needles, in a long text, in any letter case.

It is an Aho-Corasick automaton. The text is cut into thousands of lanes, and each call of numpy takes one
step in all of them.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Positions = NDArray[np.int32]

_FAR = 1 << 30
"""A position beyond any text."""
_LANE = 328
"""Bytes in a lane. With a power of two, the lanes would compete for the same lines of the cache."""
_BLOCK = 256
"""So many lanes fit into the processor's cache at once."""


class Finder:
    """An automaton that finds every occurrence of some strings, the needles, in any number of texts."""

    def __init__(self, needles: Sequence[bytes]) -> None:
        """Build the automaton from distinct, lower-case strings, which must be neither empty nor too long."""
        self._lengths = np.array([*map(len, needles)], np.int64)
        self._run_up = max(map(len, needles), default=0)
        alphabet = sorted(set(b"".join(needles)))
        letters = {byte: letter for letter, byte in enumerate(alphabet)}
        self._letters = bytes(letters.get(byte, len(alphabet)) for byte in bytes(range(256)).lower())
        self._width = len(alphabet) + 1

        # A state is a prefix of a needle.
        prefixes = sorted({b"", *(n[: end + 1] for n in needles for end in range(len(n)))}, key=len)
        states = {prefix: state for state, prefix in enumerate(prefixes)}
        parent = np.array([states[prefix[:-1]] for prefix in prefixes])
        letter = np.array([0, *(letters[prefix[-1]] for prefix in prefixes[1:])])
        finals = [states[needle] for needle in needles]
        longest = np.full(len(states), -1)
        longest[finals] = range(len(needles))
        moves = np.zeros((len(states), self._width), np.int32)
        fallback = np.zeros(len(states), np.int32)
        depths = np.searchsorted([*map(len, prefixes)], range(1, self._run_up + 2))
        for level in (np.arange(*bounds) for bounds in pairwise(depths)):
            fallback[level] = moves[parent[level], letter[level]]
            moves[parent[level], letter[level]] = level
            moves[level] = moves[fallback[level]]
            longest[level] = np.where(longest[level] < 0, longest[fallback[level]], longest[level])
        self._shorter = longest[fallback[finals]]
        """For each needle, the longest other one that it ends with, or -1."""

        # The states in which a needle ends go last, and each is known by where its moves begin.
        order = np.argsort(longest >= 0, kind="stable")
        self._moves = (np.argsort(order) * self._width).astype(np.int32)[moves[order]].ravel()
        self._longest = longest[order]
        self._first_final = int(np.count_nonzero(longest < 0)) * self._width

    def find(self, text: bytes) -> tuple[Positions, Numbers]:
        """Return where the needles start in a text, as one array, and the index at which each needle begins.

        The starts of each needle rise, and lie between `-_FAR` and `_FAR`, so that a search among them always
        finds one.
        """
        needles, ends = self._longest_hits(text)
        bases = np.arange(len(self._shorter) + 1) << 32
        offsets = bases[:-1] - self._lengths
        found = [bases[:-1] - _FAR, bases[:-1] + _FAR]
        while len(needles):
            found.append(offsets.take(needles) + ends)
            needles = self._shorter.take(needles)
            more = np.flatnonzero(needles >= 0)
            needles, ends = needles.take(more), ends.take(more)
        keys = np.concatenate(found)
        keys.sort()
        return keys.astype(np.int32), keys.searchsorted(bases - _FAR)

    def _longest_hits(self, text: bytes) -> tuple[Numbers, Numbers]:
        """Return the longest needle that ends at each position that has one, and those positions."""
        letters = np.full((len(text) // _LANE + 2, _LANE), self._width - 1, np.uint8)
        letters[1:].ravel()[: len(text)] = np.frombuffer(text.translate(self._letters), np.uint8)
        columns = _transposed(letters)
        state = np.zeros(len(letters) - 1, np.int32)
        for column in columns[_LANE - self._run_up :, :-1]:  # a lane starts with the end of the one before
            state = self._moves.take(state + column, mode="wrap")
        finals, lanes = [], []
        for column in columns[:, 1:]:
            state = self._moves.take(state + column, mode="wrap")
            lanes.append((state >= self._first_final).nonzero()[0])
            finals.append(state.take(lanes[-1]))
        ends = np.concatenate(lanes) * _LANE + np.arange(1, _LANE + 1).repeat([*map(len, lanes)])
        return self._longest.take(np.concatenate(finals) // self._width), ends


def _transposed(lanes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return a copy of a table with rows and columns swapped, made in blocks that stay in the cache."""
    columns = np.empty(lanes.shape[::-1], np.uint8)
    for start in range(0, len(lanes), _BLOCK):
        columns[:, start : start + _BLOCK] = lanes[start : start + _BLOCK].T
    return columns
