"""Follows each rule of a config back through the file's history."""

from collections.abc import Sequence
from datetime import datetime
from math import inf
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
    selves: Sequence[Rule] = ()
    """Every version of it, and of the rules that were merged into it."""

    @property
    def born(self) -> datetime | None:
        """The date of the commit that added it. None if no commit has it."""
        return self.steps[0].commit.date if self.steps[0].commit else None


def lineages(config: RuleSet, history: History) -> dict[Rule, Lineage]:
    """Broken versions are passed over, and a deletion of the file ends every line."""
    versions = [(one.commit, one.rules.rules) for one in reversed(history.versions) if not one.fault]
    lines: dict[Rule, Lineage] = {}
    for index, (commit, rules) in enumerate([*versions, (None, config.rules)]):
        lines = _continued(lines, commit, rules, is_whole=history.is_whole or index > 0)
    return lines


def _continued(
    lines: dict[Rule, Lineage], commit: Commit | None, rules: Sequence[Rule], *, is_whole: bool
) -> dict[Rule, Lineage]:
    """A rule that took over from several others continues the oldest of them."""
    former = former_selves(rules, list(lines))
    kept = set(former.values())
    gone = [old for old in lines if old not in kept]
    found = {}
    for rule in rules:
        parents = [lines[former[rule]]] if rule in former else []
        if parents and gist(former[rule]) == gist(rule):
            found[rule] = parents[0]
            continue
        parents += [lines[old] for old in gone if former_selves([rule], [old])]
        oldest = min(
            parents,
            key=lambda line: line.born.timestamp() if line.born else inf,
            default=Lineage([], is_whole),
        )
        selves = dict.fromkeys([rule, *(one for parent in parents for one in parent.selves)])
        found[rule] = Lineage([*oldest.steps, Step(commit, rule)], oldest.is_whole, list(selves))
    return found
