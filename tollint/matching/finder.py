"""Finds every occurrence of many needles in a long text, in any letter case.

It is an Aho-Corasick automaton. The text is cut into thousands of lanes, and each call of numpy takes one
step in all of them.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

_LANE = 328
"""Bytes in a lane. With a power of two, the lanes would compete for the same lines of the cache."""


class Finder:
    def __init__(self, needles: Sequence[bytes]) -> None:
        """Take distinct needles in lower case, none of them empty or longer than a lane."""
        self.lengths = np.array([*map(len, needles)], np.int64)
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

    def find(self, text: bytes) -> tuple[Numbers, Numbers]:
        """Return the needle and the start of each hit, in no order."""
        states = self._states(text)
        lanes = states.shape[1]
        cells = np.flatnonzero(states >= self._first_final)
        needles = self._longest.take(states.take(cells) // self._width)
        steps = cells // lanes
        ends = (cells - steps * lanes) * _LANE + steps + 1
        found = [(needles, ends)]
        while len(needles):
            needles = self._shorter.take(needles)
            more = np.flatnonzero(needles >= 0)
            needles, ends = needles.take(more), ends.take(more)
            found.append((needles, ends))
        needles, ends = map(np.concatenate, zip(*found, strict=True))
        return needles, ends - self.lengths.take(needles)

    def _states(self, text: bytes) -> NDArray[np.int32]:
        """Give the state after each byte, by step and lane. A lane first runs through the end of the last."""
        lanes = len(text) // _LANE + 1
        letters = np.full((lanes + 1) * _LANE, self._width - 1, np.uint8)
        letters[_LANE : _LANE + len(text)] = np.frombuffer(text.translate(self._letters), np.uint8)
        columns = letters.reshape(-1, _LANE).T.copy()
        states = np.empty((_LANE, lanes), np.int32)
        state, move = np.zeros(lanes, np.int32), np.empty(lanes, np.intp)
        for step in range(-self._run_up, _LANE):
            column = columns[step, :-1] if step < 0 else columns[step, 1:]
            state = self._moves.take(np.add(state, column, out=move), out=states[step], mode="wrap")
        return states
