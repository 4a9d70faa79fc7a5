"""Makes up names that two lists of rules treat differently, or proves that there are none."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tollint.matching.pattern import Pattern
from tollint.matching.prove import Budget, UndecidedError, contains, find_name, may_overlap, suspects

_MOST_HYPOTHETICAL = 200
"""They are only counted, and a config of a thousand filters has a million pairs."""


class RankedPattern(NamedTuple):
    """A pattern, and what becomes of the names that it wins."""

    pattern: Pattern
    text: str
    """Empty for a ranked that no user wrote, such as what holds where no rule does."""
    effect: object
    """Never None, which stands for no ranked."""


class Witness(NamedTuple):
    word: str | None
    """As byte text. None if the search for one was undecided."""
    filters: tuple[str, ...]
    hypothetical: bool = False
    """Whether it had to match two patterns, neither inside the other."""


class _Side:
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
    """Each side's ranked_patterns go from the one that beats all others down.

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
            hypothetical += witness.hypothetical or witness.word is None
    return list(found.values())


def _open_pairs(old: _Side, new: _Side) -> Iterator[tuple[Pattern | None, Pattern | None]]:
    """Find the pairs of winners with different effects that the patterns' own words have not settled."""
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
    written = [pattern for pattern in inside if pattern in texts]
    try:
        word = find_name(inside, outside, budget).name
        if word is None:
            return None
        inner = [p for p in written if all(contains(other, p, budget) for other in written)][:1]
    except UndecidedError:
        return Witness(None, tuple(texts[pattern] for pattern in written))
    return Witness(word, tuple(texts[pattern] for pattern in inner or written), hypothetical=not inner)
