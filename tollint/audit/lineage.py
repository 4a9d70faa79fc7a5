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
    """One version of a rule, as a commit left it."""

    commit: Commit | None
    """None for the work tree."""
    rule: Rule


class Lineage(NamedTuple):
    """The history of one rule."""

    steps: Sequence[Step]
    """Its first appearance and each later edit, the oldest first."""
    is_whole: bool
    """Whether the history goes back far enough. If not, the rule may be older than its first step."""
    versions: Sequence[Rule] = ()
    """Every version of it, and of the rules that were merged into it."""

    @property
    def born(self) -> datetime | None:
        """The date of the commit that added it. None if no commit has it."""
        return self.steps[0].commit.date if self.steps[0].commit else None


def lineages(config: RuleSet, history: History) -> dict[Rule, Lineage]:
    """Return the history of each of a config's rules.

    Broken versions are passed over, and a deletion of the file ends every history.
    """
    versions = [
        (version.commit, version.rules.rules) for version in reversed(history.versions) if not version.fault
    ]
    lines: dict[Rule, Lineage] = {}
    for index, (commit, rules) in enumerate([*versions, (None, config.rules)]):
        lines = _continued(lines, commit, rules, is_whole=history.is_whole or index > 0)
    return lines


def _birth(lineage: Lineage) -> float:
    """Return when a rule was first committed, as a key that sorts uncommitted rules last."""
    return lineage.born.timestamp() if lineage.born else inf


def _continued(
    lines: dict[Rule, Lineage], commit: Commit | None, rules: Sequence[Rule], *, is_whole: bool
) -> dict[Rule, Lineage]:
    """Extend the history of each rule by one commit, and return the histories of that commit's rules.

    A rule that took over from several others continues the oldest of them.
    """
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
        oldest = min(parents, key=_birth, default=Lineage([], is_whole))
        versions = [rule]
        for parent in parents:
            versions += parent.versions
        steps = [*oldest.steps, Step(commit, rule)]
        found[rule] = Lineage(steps, oldest.is_whole, list(dict.fromkeys(versions)))
    return found
