"""Pairs the things that went with the things that came, by how alike they are, as git pairs files."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from rapidfuzz.distance import Indel

T = TypeVar("T")

_TOKEN = re.compile(r"\d[\w.]*(?:[-+]\d+)?|\w+|[^\w\s,()\[\]{};]")
_MOST_TRIALS = 200_000
_FOR_ONE_HOME = 0.15


def tokens(text: str) -> list[str]:
    """Split code into words, numbers and operators. Brackets and commas say too little to count."""
    return _TOKEN.findall(text)


def likeness(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """Return the share of two sequences that they have in common, from 0 to 1."""
    return Indel.normalized_similarity(first, second)


class Pairing(Generic[T]):
    """Pairs old things with new ones, in rounds. `old` and `new` hold those that no round has paired yet."""

    def __init__(self, old: Sequence[T], new: Sequence[T]) -> None:
        self.old, self.new = list(old), list(new)
        self.pairs: list[tuple[T, T]] = []

    def by_key(self, key: Callable[[T], Hashable]) -> None:
        """Pair those with equal keys, in their order."""
        if not self.old or not self.new:
            return
        waiting = defaultdict(list)
        for position, thing in reversed(list(enumerate(self.new))):
            waiting[key(thing)].append(position)
        found = {}
        for position, thing in enumerate(self.old):
            if same := waiting.get(key(thing)):
                found[position] = same.pop()
        self._take(found)

    def by_likeness(
        self, words: Callable[[T], Sequence[Hashable]], least: float, home: Callable[[T], Hashable] = type
    ) -> None:
        """Pair those whose words are at least so alike, the most alike first. It helps to share a `home`."""
        if not self.old or not self.new:
            return
        reach = _MOST_TRIALS // len(self.old)
        letters: dict[Hashable, str] = defaultdict(lambda: chr(len(letters)))
        old, new = (
            ["".join(map(letters.__getitem__, words(thing))) for thing in side]
            for side in (self.old, self.new)
        )  # with one letter for each word, the library compares many times faster
        old_homes, new_homes = ([hash(home(thing)) for thing in side] for side in (self.old, self.new))
        scored = []
        for position, own in enumerate(old):
            for other in range(max(0, position - reach), min(len(new), position + reach + 1)):
                score = Indel.normalized_similarity(own, new[other], score_cutoff=least)
                if score >= least:
                    score += _FOR_ONE_HOME * (old_homes[position] == new_homes[other])
                    scored.append((-score, abs(other - position), position, other))
        found: dict[int, int] = {}
        taken = set()
        for _, _, position, other in sorted(scored):
            if position not in found and other not in taken:
                found[position] = other
                taken.add(other)
        self._take(found)

    def _take(self, found: dict[int, int]) -> None:
        self.pairs += ((self.old[position], self.new[other]) for position, other in sorted(found.items()))
        taken = set(found.values())
        self.old = [thing for position, thing in enumerate(self.old) if position not in found]
        self.new = [thing for position, thing in enumerate(self.new) if position not in taken]
