"""Tells which rule of an older version each rule of a newer one is."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from tollint.matching.dialects import filter_patterns
from tollint.rules.model import Rule, Selector

_MOST_PAIRS = 10_000
"""A file in which more rules than this were reworded has been rewritten, and no rule is its former self."""


def former_selves(new: Sequence[Rule], old: Sequence[Rule]) -> dict[Rule, Rule]:
    """Rules have no names, so a rule is known by its filters."""
    former: dict[Rule, Rule] = {}
    keys: tuple[Callable[[Rule], Hashable], ...] = (gist, _subject)
    for key in keys:
        waiting: dict[Hashable, list[Rule]] = defaultdict(list)
        for rule in reversed(old):
            waiting[key(rule)].append(rule)
        former |= {rule: waiting[key(rule)].pop() for rule in new if waiting[key(rule)]}
        taken = set(former.values())
        new, old = [rule for rule in new if rule not in former], [rule for rule in old if rule not in taken]
    return former | _reworded(new, old)


def _reworded(new: Sequence[Rule], old: Sequence[Rule]) -> dict[Rule, Rule]:
    """Pair a new rule with an old one if it repeats, widens or narrows a filter of that one alone."""
    if len(new) * len(old) > _MOST_PAIRS:
        return {}
    patterns = {
        rule: [pattern for text, _ in rule.filters for pattern in filter_patterns(text)]
        for rule in (*new, *old)
    }

    def are_kin(one: Rule, other: Rule) -> bool:
        return noun_of(one) == noun_of(other) and any(
            a.matches(b.word) or b.matches(a.word) for a in patterns[one] for b in patterns[other]
        )

    kin = {rule: [other for other in old if are_kin(rule, other)] for rule in new}
    return {rule: found[0] for rule, found in kin.items() if len(found) == 1}


def noun_of(rule: Rule) -> str:
    return "exclude" if isinstance(rule, Selector) and not rule.runs else rule.noun


def _subject(rule: Rule) -> Hashable:
    return noun_of(rule), frozenset(text for text, _ in rule.filters)


def gist(rule: Rule) -> Hashable:
    """Return all of a rule that bears on tests."""
    return _subject(rule), rule.effect, frozenset(rule.conditions)
