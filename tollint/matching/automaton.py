"""Patterns as automata, for questions that a yes or no on a whole name cannot answer."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tollint.matching.pattern import BYTES, STAR, Pattern, typical
from tollint.memo import memoized


class Track(NamedTuple):
    """A pattern as an automaton whose state is the number of characters that it has matched outside stars."""

    steps: list[frozenset[str]]
    loops: set[int]

    @classmethod
    def of(cls, pattern: Pattern) -> "Track":
        track = cls([], set())
        for token in pattern.tokens:
            if token == STAR:
                track.loops.add(len(track.steps))
            else:
                track.steps.append(frozenset(token))
        return track

    def moves(self, state: int) -> Iterator[tuple[int, frozenset[str]]]:
        """Yield each state that can follow one, with the characters that lead there."""
        if state in self.loops:
            yield state, BYTES
        if state < len(self.steps):
            yield state + 1, self.steps[state]


class Automaton:
    """Runs several patterns at once, with a bit for each state of each."""

    def __init__(self, patterns: list[Pattern]) -> None:
        self.start = self.loops = self.ends = first = 0
        states_by_chars: dict[frozenset[str], int] = defaultdict(int)
        for steps, loops in map(Track.of, patterns):
            self.start |= 1 << first
            self.loops |= sum(1 << first + state for state in loops)
            for state, chars in enumerate(steps):
                states_by_chars[chars] |= 1 << first + state
            self.ends |= 1 << first + len(steps)
            first += len(steps) + 1
        self.size = first
        self.advances: dict[str, int] = defaultdict(int)
        for chars, states in states_by_chars.items():
            for char in chars:
                self.advances[char] |= states

    def after(self, states: int, char: str) -> int:
        """Return the states that some states lead to on one character."""
        return (states & self.advances[char]) << 1 | states & self.loops

    @memoized
    def best_chars(self, chars: frozenset[str]) -> list[str]:
        """Return those of some characters that are most likely to escape the patterns.

        It leaves out each character that advances every state that some other one does.
        """
        by_states: dict[int, set[str]] = defaultdict(set)
        for char in chars:
            by_states[self.advances[char]].add(char)
        best = []
        for states, group in by_states.items():
            if not any(other != states and other & states == other for other in by_states):
                best.append(typical(frozenset(group)))
        return sorted(best)
