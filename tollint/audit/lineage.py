"""Follows each rule of a config back through the file's history."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.diff.rule_pairs import former_selves, gist
from tollint.project.history import History
from tollint.rules.model import Rule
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
        former = former_selves(newer.rules, version.rules.rules)
        traced = {rule: former[then] for rule, then in traced.items() if then in former}
        for rule, then in traced.items():
            if gist(steps[rule][-1].rule) == gist(then):
                steps[rule].pop()
            steps[rule].append(Step(version.commit, then))
        newer = version.rules
    return {
        rule: Lineage(found[::-1], history.is_whole or rule not in traced) for rule, found in steps.items()
    }
