"""Follows each rule of a config back through the file's history."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from tollint.matching.dialects import filter_patterns
from tollint.project.history import History
from tollint.rules.model import Rule, Skip, ValidatorOverride
from tollint.rules.ruleset import RuleSet
from tollint.tree.history import Commit


class Step(NamedTuple):
    """A rule as some commit left it."""

    commit: Commit | None
    """None for the work tree."""
    rule: Rule


class Lineage(NamedTuple):
    steps: Sequence[Step]
    """Its first appearance and each later edit, the oldest first."""
    is_whole: bool
    """If not, the rule may be older than its first step."""


def lineages(config: RuleSet, history: History) -> dict[Rule, Lineage]:
    """Broken versions are passed over, and a deletion of the file ends every line."""
    steps = {rule: [Step(None, rule)] for rule in config.rules}
    traced = {rule: rule for rule in config.rules}
    newer = config
    for version in history.versions:
        if version.fault or not traced:
            continue
        former = _former_selves(newer.rules, version.rules.rules)
        traced = {rule: former[then] for rule, then in traced.items() if then in former}
        for rule, then in traced.items():
            if _gist(steps[rule][-1].rule) == _gist(then):
                steps[rule].pop()
            steps[rule].append(Step(version.commit, then))
        newer = version.rules
    return {
        rule: Lineage(found[::-1], history.is_whole or rule not in traced) for rule, found in steps.items()
    }


def _former_selves(new: Sequence[Rule], old: Sequence[Rule]) -> dict[Rule, Rule]:
    """Rules have no names, so a rule is known by its filters."""
    former: dict[Rule, Rule] = {}
    keys: tuple[Callable[[Rule], Hashable], ...] = (_gist, _subject)
    for key in keys:
        waiting: dict[Hashable, list[Rule]] = defaultdict(list)
        for rule in reversed(old):
            waiting[key(rule)].append(rule)
        former |= {rule: waiting[key(rule)].pop() for rule in new if waiting[key(rule)]}
        taken = set(former.values())
        new, old = [rule for rule in new if rule not in former], [rule for rule in old if rule not in taken]
    return former | _reworded(new, old)


def _reworded(new: Sequence[Rule], old: Sequence[Rule]) -> dict[Rule, Rule]:
    """Where just one old rule of the kind has a filter that a new one repeats, widens or narrows."""
    patterns = {
        rule: [pattern for text, _ in rule.filters for pattern in filter_patterns(text)]
        for rule in (*new, *old)
    }

    def are_kin(one: Rule, other: Rule) -> bool:
        return type(one) is type(other) and any(
            a.matches(b.word) or b.matches(a.word) for a in patterns[one] for b in patterns[other]
        )

    kin = {rule: [other for other in old if are_kin(rule, other)] for rule in new}
    return {rule: found[0] for rule, found in kin.items() if len(found) == 1}


def _subject(rule: Rule) -> Hashable:
    return rule.noun, frozenset(text for text, _ in rule.filters)


def _gist(rule: Rule) -> Hashable:
    """All that bears on tests."""
    scopes = (
        (rule.archs, rule.platforms)
        if isinstance(rule, Skip)
        else (rule.tensors,)
        if isinstance(rule, ValidatorOverride)
        else ()
    )
    return _subject(rule), rule.effect, *(frozenset(text for text, _ in scope) for scope in scopes)
