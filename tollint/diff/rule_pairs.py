"""Tells which rule of an older version each rule of a newer one is."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import product

from tollint.matching.dialects import filter_patterns
from tollint.matching.pattern import Pattern
from tollint.rules.model import Rule, Selector

_MOST_PAIRS = 10_000
"""A file in which more rules than this were reworded has been rewritten, and no rule is its former self."""


def former_selves(new: Sequence[Rule], old: Sequence[Rule]) -> dict[Rule, Rule]:
    """Map each new rule to its old version, if it has one. Rules have no names, so their filters tell."""
    former: dict[Rule, Rule] = {}
    for key in (gist, _subject):
        former |= _with_equal_key(new, old, key)
        taken = set(former.values())
        new = [rule for rule in new if rule not in former]
        old = [rule for rule in old if rule not in taken]
    return former | _reworded(new, old)


def _with_equal_key(
    new: Sequence[Rule], old: Sequence[Rule], key: Callable[[Rule], Hashable]
) -> dict[Rule, Rule]:
    """Map each new rule to the first old one that has the same key and is not taken yet."""
    waiting: dict[Hashable, list[Rule]] = defaultdict(list)
    for rule in reversed(old):
        waiting[key(rule)].append(rule)
    former = {}
    for rule in new:
        candidates = waiting[key(rule)]
        if candidates:
            former[rule] = candidates.pop()
    return former


def _reworded(new: Sequence[Rule], old: Sequence[Rule]) -> dict[Rule, Rule]:
    """Map each new rule to the only old one whose filter it repeats, widens or narrows, if there is one."""
    if len(new) * len(old) > _MOST_PAIRS:
        return {}
    patterns = {rule: _patterns(rule) for rule in (*new, *old)}
    former = {}
    for rule in new:
        related = []
        for other in old:
            if noun_of(rule) == noun_of(other) and _any_contains(patterns[rule], patterns[other]):
                related.append(other)
        if len(related) == 1:
            former[rule] = related[0]
    return former


def _patterns(rule: Rule) -> list[Pattern]:
    return [pattern for text, _ in rule.filters for pattern in filter_patterns(text)]


def _any_contains(ours: Sequence[Pattern], theirs: Sequence[Pattern]) -> bool:
    """Tell whether a pattern in one list seems to contain a pattern in the other, either way round."""
    return any(one.matches(other.word) or other.matches(one.word) for one, other in product(ours, theirs))


def noun_of(rule: Rule) -> str:
    return "exclude" if isinstance(rule, Selector) and not rule.runs else rule.noun


def _subject(rule: Rule) -> Hashable:
    return noun_of(rule), frozenset(text for text, _ in rule.filters)


def gist(rule: Rule) -> Hashable:
    """Return a value that is equal for two rules if they treat all tests alike."""
    return _subject(rule), rule.effect, frozenset(rule.conditions)
