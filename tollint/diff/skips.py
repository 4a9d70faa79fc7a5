"""Changes of where tests are skipped, or need not pass."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import Part, Way, reasons_of
from tollint.diff.model import Cause, Kind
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


class SkipClass(NamedTuple):
    """Tests that the same skips let off on the same targets, and further than the other side does."""

    targets: tuple[Target, ...]
    skips: list[Skip]
    rivals: list[Skip]
    """The stricter rules that win on the other side."""
    rows: BitMap

    def way(self, kind: Kind) -> Way:
        cause = _CAUSES[self.skips[0].action]
        return Way(kind, targets=self.targets, reasons=reasons_of(self.skips), cause=cause)


def skip_changes(sides: Alignment) -> Iterator[Part]:
    for action in _CAUSES:
        for one in skipped_only_in(sides.new, sides.old, sides.both, action):
            yield Part(one.way("skipped"), one.rows, one.rivals, one.skips)
        for one in skipped_only_in(sides.old, sides.new, sides.both, action):
            yield Part(one.way("unskipped"), one.rows, one.skips, one.rivals)


def skipped_only_in(
    one: Evaluation, other: Evaluation | None, among: BitMap, action: SkipAction = SkipAction.SKIP
) -> Iterator[SkipClass]:
    if not among or not one.rules.skips:
        return
    groups = group_by(one.targets, lambda t: (one.skips_on(t), other and other.skips_on(t), t.platform))
    partitions = []
    for target, *_ in groups:
        open_rows = among - other.skips(target, action).taken if other else among
        rivals = other.skips(target, SkipAction.NONE) if other else Partition([])
        partitions.append(
            Partition(
                ((skip, rival), some)
                for skip, rows in one.skips(target, action).parts.items()
                if skip.action == action and rows.intersect(open_rows)
                for rival, some in rivals.split(rows & open_rows)
            )
        )
    for winners, rows in classes(union(partition.taken for partition in partitions), partitions):
        where = {target for group, pair in zip(groups, winners, strict=True) if pair for target in group}
        skips, stricter = (
            sorted(set(filter(None, side)), key=lambda skip: skip.header)
            for side in zip(*filter(None, winners), strict=True)
        )
        yield SkipClass(tuple(target for target in one.targets if target in where), skips, stricter, rows)
