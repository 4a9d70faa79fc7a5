"""Makes up names that two lists of rules treat differently, or proves that there are none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tollint.matching.dialects import parse
from tollint.matching.pattern import FRESH, Pattern, from_byte_text
from tollint.matching.prove import Budget, UndecidedError, contains, find_name, may_overlap, suspects

_MOST_HYPOTHETICAL = 200
"""The search stops at so many hypothetical names, since a thousand filters make a million pairs."""

_TEST_NAME = re.compile(r"[^./]+(/[^./]+){0,2}\.[^./]+(/[^./]+)?")
"""The form of a test's name, which at its longest is `Prefix/Suite/Type.Test` or `Prefix/Suite.Test/3`."""


class RankedPattern(NamedTuple):
    """A pattern of a rule, and what that rule does to the names that the pattern wins."""

    pattern: Pattern
    text: str
    """The filter as it is written. It is empty for what holds where no rule does."""
    effect: object
    """Any value but None, which stands for a name that no pattern matches."""


EVERYTHING = RankedPattern(Pattern(["", ""]), "", False)
"""A pattern that matches every name, to rank below all rules."""


class Witness(NamedTuple):
    """A made-up name that two lists of rules treat differently, and the filters that it stands for."""

    word: str | None
    """The name as byte text, or None if the search for one gave up."""
    filters: tuple[str, ...]
    is_hypothetical: bool = False
    """Whether it had to match two patterns, neither inside the other."""


class _Side:
    """The patterns of one version, from the one that beats all others down."""

    def __init__(self, ranked_patterns: Iterable[RankedPattern]) -> None:
        self.ranked_patterns: dict[Pattern, RankedPattern] = {}
        for ranked in ranked_patterns:
            self.ranked_patterns.setdefault(ranked.pattern, ranked)
        self.patterns = list(self.ranked_patterns)
        self.ranks = {pattern: rank for rank, pattern in enumerate(self.patterns)}

    def rank(self, pattern: Pattern | None) -> int:
        return self.ranks.get(pattern, len(self.patterns)) if pattern else len(self.patterns)

    def winner(self, matching: Iterable[Pattern]) -> Pattern | None:
        return min((pattern for pattern in matching if pattern in self.ranks), key=self.rank, default=None)

    def effect(self, pattern: Pattern | None) -> object:
        return self.ranked_patterns[pattern].effect if pattern else None


def find_witnesses(
    before: Sequence[RankedPattern], after: Sequence[RankedPattern], budget: Budget, *, thorough: bool
) -> list[Witness]:
    """Return names that two lists of patterns, each with the strongest first, treat differently.

    A name's treatment is fixed by its winning pattern on each side, so one name for each pair of
    winners is enough. Unless `thorough`, only each pattern's own word is tried, which proves nothing.
    """
    if before == after:
        return []
    old, new = _Side(before), _Side(after)
    texts = {ranked.pattern: ranked.text for ranked in [*reversed(before), *reversed(after)] if ranked.text}
    found: dict[tuple[Pattern | None, Pattern | None], Witness] = {}
    for pattern, matching in suspects([*new.patterns, *old.patterns]).items():
        pair = old.winner(matching), new.winner(matching)
        differs = old.effect(pair[0]) != new.effect(pair[1])
        if differs and pattern in texts and (pattern in pair or pair not in found):
            found[pair] = Witness(pattern.word, (texts[pattern],))
    hypothetical = 0
    for pair in _open_pairs(old, new) if thorough else ():
        inside = list(dict.fromkeys(filter(None, pair)))
        if pair in found or (hypothetical >= _MOST_HYPOTHETICAL and all(p.is_plain for p in inside)):
            continue
        outside = [*old.patterns[: old.rank(pair[0])], *new.patterns[: new.rank(pair[1])]]
        if witness := _witness(inside, outside, texts, budget):
            found[pair] = witness
            hypothetical += witness.is_hypothetical or witness.word is None
    return list(found.values())


def _open_pairs(old: _Side, new: _Side) -> Iterator[tuple[Pattern | None, Pattern | None]]:
    """Yield the old and new patterns that may both win some name, and would treat it differently."""
    olds, news = ([pattern for pattern in side.patterns if not pattern.is_exact] for side in (old, new))
    if not all(pattern.is_plain for pattern in [*olds, *news]):
        yield from ((pattern, None) for pattern in olds if pattern not in new.ranks)
        yield from ((None, pattern) for pattern in news if pattern not in old.ranks)
    if len({*map(old.effect, olds), *map(new.effect, news)}) < 2:
        return
    candidates = [(pattern, old.rank(pattern), new.rank(pattern), new.effect(pattern)) for pattern in news]
    for first in olds:
        old_rank, new_rank, effect = old.rank(first), new.rank(first), old.effect(first)
        for second, its_old_rank, its_new_rank, its_effect in candidates:
            can_both_win = old_rank <= its_old_rank and its_new_rank <= new_rank
            if can_both_win and effect != its_effect and may_overlap(first, second):
                yield first, second


def _witness(
    inside: list[Pattern], outside: list[Pattern], texts: dict[Pattern, str], budget: Budget
) -> Witness | None:
    """Search for a name that all patterns `inside` match, and none of those `outside`."""
    written = [pattern for pattern in inside if pattern in texts]
    try:
        word = find_name(inside, outside, budget).name
        if word is None:
            return None
        inner = [own for own in written if all(contains(other, own, budget) for other in written)][:1]
    except UndecidedError:
        return Witness(None, tuple(texts[pattern] for pattern in written))
    return Witness(word, tuple(texts[pattern] for pattern in inner or written), is_hypothetical=not inner)


class Examples:
    """Turns a witness into a name that a reader can take for a test's, and that the same filters match."""

    def __init__(self, filters: Iterable[str]) -> None:
        self._by_longest_literal: dict[str, list[Pattern]] = defaultdict(list)
        for text in filters:
            for pattern in parse(text).patterns:
                self._by_longest_literal[max(pattern.literals, key=len)].append(pattern)
        self._lengths = set(map(len, self._by_longest_literal))

    def as_test_name(self, word: str) -> str | None:
        """Return a made-up name with a `.` put in, as in a real name, or None if other filters then match."""
        gaps, matching = [at for at, char in enumerate(word) if char == FRESH], self._matching(word)
        for name in [word, *(f"{word[:at]}{FRESH}.{word[at:]}" for at in reversed(gaps))]:
            if _TEST_NAME.fullmatch(name) and self._matching(name) == matching:
                return self.readable(name)
        return None

    def readable(self, word: str) -> str:
        """Return a made-up name with a usual character for each filler, so that the same filters match."""
        names, matching = [word.replace(FRESH, filler) for filler in "xzqj0_~"], self._matching(word)
        return from_byte_text(next((name for name in names if self._matching(name) == matching), names[-1]))

    def _matching(self, name: str) -> set[Pattern]:
        """Return the patterns that match a name. Only those whose longest literal it holds are tried."""
        parts = {name[at : at + length] for length in self._lengths for at in range(len(name) - length + 1)}
        literals = parts & self._by_longest_literal.keys()
        candidates = (pattern for literal in literals for pattern in self._by_longest_literal[literal])
        return {pattern for pattern in candidates if pattern.matches(name)}
