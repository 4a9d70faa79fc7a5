"""Changes of where tests are skipped."""

from collections.abc import Iterator

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.groups import Part, Way, reasons_of
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.model import Skip
from tollint.rules.targets import Target, alike

SkipClass = tuple[tuple[Target, ...], list[Skip], BitMap]
"""Tests that are skipped on the same targets by the same skips."""


def skip_changes(sides: Alignment) -> Iterator[Part]:
    for targets, skips, rows in skipped_only_in(sides.new, sides.old, sides.both):
        yield Part(Way("skipped", targets=targets, reasons=reasons_of(skips)), rows, new_rules=skips)
    for targets, skips, rows in skipped_only_in(sides.old, sides.new, sides.both):
        yield Part(Way("unskipped", targets=targets, reasons=reasons_of(skips)), rows, old_rules=skips)


def skipped_only_in(one: Evaluation, other: Evaluation | None, among: BitMap) -> Iterator[SkipClass]:
    if not among:
        return
    groups = alike(one.targets, lambda t: (one.skips_on(t), other and other.skips_on(t), t.platform))
    partitions = []
    for target, *_ in groups:
        open_rows = among - other.skips(target).taken if other else among
        partitions.append(
            Partition((skip, rows & open_rows) for skip, rows in one.skips(target).parts.items())
        )
    for winners, rows in classes(union(partition.taken for partition in partitions), partitions):
        where = {target for group, skip in zip(groups, winners, strict=True) if skip for target in group}
        skips = sorted(set(filter(None, winners)), key=lambda skip: skip.header)
        yield tuple(target for target in one.targets if target in where), skips, rows
