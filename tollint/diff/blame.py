"""Traces each group of changed tests back to what the author did."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import Group, Part
from tollint.diff.model import Deed, Strand
from tollint.diff.rule_pairs import former_selves, noun_of
from tollint.harness import is_disabled
from tollint.matching.dialects import Dialect
from tollint.memo import memoized
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.model import Rule
from tollint.rules.ruleset import Scope
from tollint.settings.model import Settings


class _Blame(NamedTuple):
    deed: Deed
    old: Rule | None = None
    new: Rule | None = None


_Claims = Iterator[tuple[_Blame, BitMap]]
"""Explanations for some rows, the surest first. A row goes to the first that has it."""
_Selves = tuple[dict[Rule, Rule], dict[Rule, Rule]]
"""The old rules by the new ones, and the new by the old."""


class Deeds:
    def __init__(self, sides: Alignment) -> None:
        self.sides = sides

    def strands(
        self,
        group: Group,
        named: Callable[[BitMap], Sequence[str]],
        example: Callable[[BitMap], str | None] = lambda rows: None,
    ) -> list[Strand]:
        found: dict[_Blame, BitMap] = {}
        for part in group.parts:
            for blame, rows in self._blames(part):
                found[blame] = found[blame] | rows if blame in found else rows
        scope = group.parts[0].scope if group.way.kind == "deselected" else None
        return [
            Strand(deed, named(rows), old, new, self._still_in(scope, rows) if scope else None, example(rows))
            for (deed, old, new), rows in found.items()
        ]

    def _blames(self, part: Part) -> _Claims:
        if part.scope:
            yield from Partition(self._selection_claims(part.scope, part.rows)).parts.items()
            return
        dialect = self.sides.new.rules.dialects[part.way.platform or "linux"]
        for before in part.old_rules or [None]:
            for after in part.new_rules or [None]:
                claims = [
                    *self._test_claims(part.rows, before, after),
                    *self._rule_claims(part.rows, before, after, self._all_selves, dialect),
                ]
                yield from Partition(claims).parts.items()

    def _test_claims(self, rows: BitMap, before: Rule | None = None, after: Rule | None = None) -> _Claims:
        """No rule matters to a test that comes, goes or cannot run."""
        for deed, affected in self._fates_of_tests.items():
            yield _Blame(deed, before, after), rows & affected

    @cached_property
    def _fates_of_tests(self) -> dict[Deed, BitMap]:
        old, new = self.sides.old, self.sides.new
        was, now = old.table.names, new.table.names
        disabled = (row for row in self.sides.renamed if is_disabled(now[row]) and not is_disabled(was[row]))
        return {
            Deed("deleted"): new.absent,
            Deed("created"): old.absent,
            Deed("unloadable"): new.table.name_index.unloadable - old.table.name_index.unloadable,
            Deed("disabled"): BitMap(disabled),
        }

    def _rule_claims(
        self, rows: BitMap, before: Rule | None, after: Rule | None, selves: _Selves, dialect: Dialect
    ) -> _Claims:
        """Explain why `after` decides for some tests where `before` did."""
        formers, laters = selves
        former, later = after and formers.get(after), before and laters.get(before)
        pairs = [(old, new) for old, new in ((former, after), (before, later)) if old and new]
        changes = [_changed(old, new) for old, new in pairs if _terms(old) != _terms(new)]
        if changes and former is before:
            yield changes[0], rows
        if after and not former:
            yield _Blame(Deed("added", noun_of(after), _texts(after)), new=after), rows
        if after and former and _texts(after) != _texts(former):
            yield _refiltered(former, after), rows - self.sides.new.matches(former, dialect)
        if before and not later:
            yield _Blame(Deed("removed", noun_of(before), _texts(before)), before), rows
        if before and later and _texts(before) != _texts(later):
            yield _refiltered(before, later), rows - self.sides.old.matches(later, dialect)
        yield _Blame(Deed("renamed"), before, after), rows & self.sides.renamed
        yield from ((change, rows) for change in changes)
        yield from ((_refiltered(old, new), rows) for old, new in pairs if {*_texts(old)} != {*_texts(new)})
        if before and after and former is not before and before.noun == after.noun:
            yield (
                _Blame(Deed("reordered", noun_of(after), _texts(after), _texts(before)), before, after),
                rows,
            )
        yield _Blame(Deed("edited"), before, after), rows

    @cached_property
    def _all_selves(self) -> _Selves:
        return self._selves(tuple(self.sides.old.rules.rules), tuple(self.sides.new.rules.rules))

    @memoized
    def _selves(self, old: tuple[Rule, ...], new: tuple[Rule, ...]) -> _Selves:
        formers = former_selves(new, old)
        return formers, {former: rule for rule, former in reversed(formers.items())}

    def _selection_claims(self, scope: Scope, rows: BitMap) -> _Claims:
        yield from self._test_claims(rows)
        sides = self.sides.old, self.sides.new
        rankings = [side.rankings("selection", scope) for side in sides]
        suites = [{one.tier_run.tier: one.tier_run for one in some if one.tier_run} for some in rankings]
        for side, own, other in zip(sides, suites, reversed(suites), strict=True):
            for ranking in side.rankings("selection", scope):
                if not ranking.tier_run:
                    continue
                key, ran = ranking.tier_run.tier, rows & side.run_by(ranking)
                if key not in other and (not other or all(key in self._labels(one) for one in sides)):
                    yield _Blame(self._relabelled(key)), ran
                elif key in other and not other[key].gtest_filter:
                    archs = tuple(filter(None, [other[key].arch]))
                    has = (archs, ()) if own is suites[0] else ((), archs)
                    yield _Blame(Deed("unlisted", "tier", (key,), *has)), ran
        old, new = (
            Partition(
                pair for one in side.rankings("selection", scope) for pair in side.winners(one).parts.items()
            )
            for side in sides
        )
        selves = self._selves(*(tuple(rule for one in some for rule in one.rules) for some in rankings))
        for (before, after), some in classes(rows, [old, new]):
            yield from self._rule_claims(some, before, after, selves, self.sides.new.dialects[0])

    def _relabelled(self, key: str) -> Deed:
        old, new = (self._labels(side).get(key) for side in (self.sides.old, self.sides.new))
        if old is None or new is None:
            return Deed("added" if old is None else "removed", "tier", (key,))
        return Deed("relabelled", "tier", (key,), _without(old, new), _without(new, old))

    @memoized
    def _labels(self, side: Evaluation) -> dict[str, tuple[str, ...]]:
        """Give the labels under which CI runs each tier, by its key."""
        scopes = side.rules.scopes(Settings())
        suites = (ranking.tier_run for scope in scopes for ranking in side.rankings("selection", scope))
        return {suite.tier: suite.labels for suite in suites if suite}

    def _still_in(self, left: Scope, rows: BitMap) -> tuple[str, ...] | None:
        old, new = self.sides.old, self.sides.new
        # Nobody knows whether CI asks for a label that this change brings in.
        scopes = [
            scope
            for scope in new.scopes
            if scope.target == left.target and not scope.is_alias and old.rankings("selection", scope)
        ]
        sure = (one for one in scopes if new.liveness.is_countable(new.rankings("selection", one)))
        if tiers := tuple(scope.tier or "" for scope in sure if rows <= new.selected(scope)):
            return tiers
        every = (new.selected(scope) for scope in new.scopes if scope.target == left.target)
        return None if rows.intersect(union(every)) else ()


def _texts(rule: Rule) -> tuple[str, ...]:
    return tuple(written.text for written in rule.distinct_filters)


def _terms(rule: Rule) -> object:
    return rule.effect, set(rule.conditions)


def _without(some: Iterable[str], others: Sequence[str]) -> tuple[str, ...]:
    return tuple(text for text in some if text not in others)


def _changed(old: Rule, new: Rule) -> _Blame:
    was, now = old.conditions, new.conditions
    moved = (was, now) if set(was) != set(now) else ((), ())
    return _Blame(Deed("changed", noun_of(new), _texts(new), *moved, new.effect), old, new)


def _refiltered(old: Rule, new: Rule) -> _Blame:
    was, now = _texts(old), _texts(new)
    return _Blame(Deed("refiltered", noun_of(new), (), _without(was, now), _without(now, was)), old, new)
