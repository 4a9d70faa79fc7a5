"""Traces tests that change back to what the author did to the rules or to the tests."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, cast

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import ChangedRows
from tollint.diff.model import ON_TESTS, Action, Change, ComparedFile, Effect
from tollint.diff.rule_pairs import former_selves, noun_of
from tollint.diff.tier_runs import RunPair, labels_by_key, paired_runs
from tollint.harness import is_disabled
from tollint.matching.dialects import Dialect
from tollint.memo import memoized
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.model import Override, Rule, ValidatorOverride
from tollint.rules.ruleset import Ranking, Scope, TierRun


class _Explanation(NamedTuple):
    """What the author did to a rule, with the old and the new version of that rule."""

    action: Action
    old: Rule | None = None
    new: Rule | None = None


_Candidates = Iterator[tuple[_Explanation, BitMap]]
"""Explanations, each with the rows that it fits, the surest first. A row gets the first that fits it."""


class _RulePairs(NamedTuple):
    """Which old rule each new rule is, in both directions."""

    former: dict[Rule, Rule]
    later: dict[Rule, Rule]


class Blame:
    """Finds which edit of a rule file caused each change to its tests."""

    def __init__(self, file: ComparedFile, sides: Alignment) -> None:
        self._file, self._sides = file, sides

    def effects(
        self,
        change: Change,
        group: Sequence[ChangedRows],
        names_of: Callable[[BitMap], Sequence[str]],
        example_of: Callable[[BitMap], str | None] = lambda rows: None,
    ) -> list[Effect]:
        """Divide the tests of one change by the edit that caused it, and return an effect for each edit."""
        explained: dict[_Explanation, BitMap] = {}
        for part in group:
            for explanation, rows in self._explain(part):
                explained[explanation] = explained[explanation] | rows if explanation in explained else rows
        left_tier = group[0].scope if change.kind == "deselected" else None
        effects = []
        for (action, old, new), rows in explained.items():
            still_in = self._still_in(left_tier, rows) if left_tier else None
            effect = Effect(self._file, change, action, names_of(rows), old, new, still_in, example_of(rows))
            former = [rule for part in group if part.rows.intersect(rows) for rule in part.old_rules]
            effect = effect._replace(
                displaced=[rule for rule in dict.fromkeys(former) if rule and rule is not old]
            )
            if isinstance(new, Override | ValidatorOverride) and action.verb not in ON_TESTS:
                effect = effect._replace(comment=self._sides.new.rules.comment_on(new))
            effects.append(effect)
        return effects

    def _explain(self, part: ChangedRows) -> _Candidates:
        if part.scope:
            yield from self._explain_tier_moves(part.scope, part.rows)
            return
        dialect = self._sides.new.rules.dialects[part.change.grades.platform or "linux"]
        for before in part.old_rules or [None]:
            for after in part.new_rules or [None]:
                candidates = [
                    *self._test_candidates(part.rows, before, after),
                    *self._rule_candidates(part.rows, before, after, self._all_rule_pairs, dialect),
                ]
                yield from Partition(candidates).parts.items()

    # What was done to the tests

    def _test_candidates(
        self, rows: BitMap, before: Rule | None = None, after: Rule | None = None
    ) -> _Candidates:
        """Yield the tests that were deleted, created, broken or disabled, for which no rule is to blame."""
        for action, affected in self._tests_by_action.items():
            yield _Explanation(action, before, after), rows & affected

    @cached_property
    def _tests_by_action(self) -> dict[Action, BitMap]:
        old, new = self._sides.old, self._sides.new
        disabled = BitMap()
        for row in self._sides.renamed:
            if is_disabled(new.table.names[row]) and not is_disabled(old.table.names[row]):
                disabled.add(row)
        return {
            Action("deleted"): new.absent,
            Action("created"): old.absent,
            Action("unloadable"): new.table.name_index.unloadable - old.table.name_index.unloadable,
            Action("disabled"): disabled,
        }

    # What was done to the rules

    def _rule_candidates(
        self, rows: BitMap, before: Rule | None, after: Rule | None, pairs: _RulePairs, dialect: Dialect
    ) -> _Candidates:
        """Yield the edits that may explain why the rule `after` now wins tests that `before` won."""
        former = pairs.former.get(after) if after else None
        later = pairs.later.get(before) if before else None
        versions = [(old, new) for old, new in ((former, after), (before, later)) if old and new]
        changed = [_changed(old, new) for old, new in versions if _terms(old) != _terms(new)]
        if changed and former is before:
            yield changed[0], rows
        if after and not former:
            yield _Explanation(Action("added", noun_of(after), _texts(after)), new=after), rows
        if after and former and _texts(after) != _texts(former):
            yield _refiltered(former, after), rows - self._sides.new.matches(former, dialect)
        if before and not later:
            yield _Explanation(Action("removed", noun_of(before), _texts(before)), before), rows
        if before and later and _texts(before) != _texts(later):
            yield _refiltered(before, later), rows - self._sides.old.matches(later, dialect)
        yield _Explanation(Action("renamed"), before, after), rows & self._sides.renamed
        for explanation in changed:
            yield explanation, rows
        for old, new in versions:
            if set(_texts(old)) != set(_texts(new)):
                yield _refiltered(old, new), rows
        if before and after and former is not before and before.noun == after.noun:
            reordered = Action("reordered", noun_of(after), _texts(after), _texts(before))
            yield _Explanation(reordered, before, after), rows
        yield _Explanation(Action("edited"), before, after), rows

    @cached_property
    def _all_rule_pairs(self) -> _RulePairs:
        return self._rule_pairs(tuple(self._sides.old.rules.rules), tuple(self._sides.new.rules.rules))

    @memoized
    def _rule_pairs(self, old: tuple[Rule, ...], new: tuple[Rule, ...]) -> _RulePairs:
        former = former_selves(new, old)
        return _RulePairs(former, {old_rule: rule for rule, old_rule in reversed(former.items())})

    # What was done to the tiers

    def _explain_tier_moves(self, scope: Scope, rows: BitMap) -> _Candidates:
        """Yield why tests left or entered a label. Each tier that carries it answers for its own tests."""
        by_test = Partition(self._test_candidates(rows))
        yield from by_test.parts.items()
        for runs in paired_runs(self._sides, scope):
            if moved := (rows - by_test.taken) & runs.moved(self._sides):
                yield from Partition(self._run_candidates(runs, moved)).parts.items()

    def _run_candidates(self, runs: RunPair, rows: BitMap) -> _Candidates:
        """Yield the reasons why some tests may have left or entered the run of one tier."""
        if runs.old is None or runs.new is None:
            yield _Explanation(self._relabelled(_tier_run(runs.old or runs.new).tier)), rows
            return
        was, now = _tier_run(runs.old), _tier_run(runs.new)
        if not now.gtest_filter:
            yield _Explanation(Action("unlisted", "tier", (now.tier,), old=_arch(now))), rows
        if not was.gtest_filter:
            yield _Explanation(Action("unlisted", "tier", (now.tier,), new=_arch(was))), rows
        pairs = self._rule_pairs(runs.old.rules, runs.new.rules)
        winners = [self._sides.old.winners(runs.old), self._sides.new.winners(runs.new)]
        for (before, after), some in classes(rows, winners):
            yield from self._rule_candidates(some, before, after, pairs, runs.new.dialect)

    def _relabelled(self, key: str) -> Action:
        old, new = labels_by_key(self._sides.old).get(key), labels_by_key(self._sides.new).get(key)
        if old is None or new is None:
            return Action("added" if old is None else "removed", "tier", (key,))
        return Action("relabelled", "tier", (key,), _without(old, new), _without(new, old))

    def _still_in(self, left: Scope, rows: BitMap) -> tuple[str, ...] | None:
        """Return the tiers that still run all of some tests that have left one tier.

        Return None if no single tier runs them all, though some of them still run.
        """
        old, new = self._sides.old, self._sides.new
        on_target = [scope for scope in new.scopes if scope.target == left.target]
        tiers = []
        for scope in on_target:
            # Nobody knows whether CI asks for a label that this change brings in.
            is_asked_for = not scope.is_alias and old.rankings("selection", scope)
            is_known = is_asked_for and new.liveness.is_countable(new.rankings("selection", scope))
            if is_known and rows <= new.selected(scope):
                tiers.append(scope.tier or "")
        if not tiers and rows.intersect(union(map(new.selected, on_target))):
            return None
        return tuple(tiers)


def _tier_run(ranking: Ranking | None) -> TierRun:
    return cast(TierRun, ranking and ranking.tier_run)


def _arch(tier_run: TierRun) -> tuple[str, ...]:
    return (tier_run.arch,) if tier_run.arch else ()


def _texts(rule: Rule) -> tuple[str, ...]:
    return tuple(written.text for written in rule.distinct_filters)


def _terms(rule: Rule) -> object:
    """Return all that a rule says, apart from its filters."""
    return rule.effect, set(rule.conditions)


def _without(texts: Iterable[str], others: Sequence[str]) -> tuple[str, ...]:
    return tuple(text for text in texts if text not in others)


def _changed(old: Rule, new: Rule) -> _Explanation:
    action = Action("changed", noun_of(new), _texts(new), outcome=new.effect)
    if set(old.conditions) != set(new.conditions):
        action = action._replace(old=old.conditions, new=new.conditions)
    return _Explanation(action, old, new)


def _refiltered(old: Rule, new: Rule) -> _Explanation:
    was, now = _texts(old), _texts(new)
    return _Explanation(
        Action("refiltered", noun_of(new), (), _without(was, now), _without(now, was)), old, new
    )
