"""Finds the changes in where tests are skipped, or need not pass."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import ChangedRows
from tollint.diff.model import Cause, Change, Kind
from tollint.grouping import group_by
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.model import Skip, SkipAction
from tollint.rules.targets import Target

_CAUSES: Mapping[SkipAction, Cause | None] = {
    SkipAction.SKIP: None,
    SkipAction.FAIL: "expected-failure",
    SkipAction.RETRY: "flaky",
}


class SkippedRows(NamedTuple):
    """Tests that the same skips excuse on the same targets, and more leniently than the other side does."""

    targets: tuple[Target, ...]
    skips: list[Skip]
    rivals: list[Skip]
    """The stricter rules that win on the other side."""
    rows: BitMap

    def change(self, kind: Kind) -> Change:
        cause = _CAUSES[self.skips[0].action]
        return Change(kind, targets=self.targets, reasons=reasons_of(self.skips), cause=cause)


def reasons_of(skips: Iterable[Skip]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(skip.reason for skip in skips))


def skip_changes(sides: Alignment) -> Iterator[ChangedRows]:
    for action in _CAUSES:
        for skipped in skipped_only_in(sides.new, sides.old, sides.both, action):
            yield ChangedRows(skipped.change("skipped"), skipped.rows, skipped.rivals, skipped.skips)
        for skipped in skipped_only_in(sides.old, sides.new, sides.both, action):
            yield ChangedRows(skipped.change("unskipped"), skipped.rows, skipped.skips, skipped.rivals)


def skipped_only_in(
    side: Evaluation, other: Evaluation | None, among: BitMap, action: SkipAction = SkipAction.SKIP
) -> Iterator[SkippedRows]:
    """Yield the tests that one side treats with `action`, such as a skip, and the other more strictly."""
    if not among or not side.rules.skips:
        return

    def deciding_rules(target: Target) -> object:
        return side.skips_on(target), other and other.skips_on(target), target.platform

    groups = group_by(side.targets, deciding_rules)
    partitions = [Partition(_winners(side, other, among, action, group[0])) for group in groups]
    for winners, rows in classes(union(partition.taken for partition in partitions), partitions):
        where: set[Target] = set()
        skips, rivals = set(), set()
        for group, pair in zip(groups, winners, strict=True):
            if pair:
                where.update(group)
                skips.add(pair[0])
                rivals.add(pair[1])
        targets = tuple(target for target in side.targets if target in where)
        yield SkippedRows(targets, _in_file_order(skips), _in_file_order(rivals), rows)


def _winners(
    side: Evaluation, other: Evaluation | None, among: BitMap, action: SkipAction, target: Target
) -> Iterator[tuple[tuple[Skip, Skip | None], BitMap]]:
    """Yield each skip that newly excuses tests on a target, with the other side's rule and the tests."""
    open_rows = among - other.skips(target, action).taken if other else among
    rivals = other.skips(target, SkipAction.NONE) if other else Partition([])
    for skip, rows in side.skips(target, action).parts.items():
        if skip.action == action and rows.intersect(open_rows):
            for rival, some in rivals.split(rows & open_rows):
                yield (skip, rival), some


def _in_file_order(skips: Iterable[Skip | None]) -> list[Skip]:
    return sorted(filter(None, skips), key=lambda skip: skip.header)
