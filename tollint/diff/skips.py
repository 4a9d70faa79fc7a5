"""Changes of where tests are skipped. Row by row, the two resolutions hold the same test."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from pyroaring import BitMap

from tollint.diff.groups import Part, Way, reasons_of
from tollint.resolve.evaluation import Resolution
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.model import Skip
from tollint.rules.targets import Target

SkipClass = tuple[tuple[Target, ...], list[Skip], BitMap]
"""Tests that are skipped on the same targets by the same skips."""


def skip_changes(old: Resolution, new: Resolution) -> Iterator[Part]:
    for targets, skips, rows in skipped_only_in(new, old):
        yield Part(Way("skipped", targets=targets, reasons=reasons_of(skips)), rows, new_rules=skips)
    for targets, skips, rows in skipped_only_in(old, new):
        yield Part(Way("unskipped", targets=targets, reasons=reasons_of(skips)), rows, old_rules=skips)


def skipped_only_in(one: Resolution, other: Resolution | None = None) -> Iterator[SkipClass]:
    if not one.catalog.rows:
        return
    groups = alike_targets(one.targets, lambda t: (one.skips_on(t), other and other.skips_on(t), t.platform))
    partitions = []
    for target, *_ in groups:
        excused = other.skips(target).taken if other else BitMap()
        partitions.append(Partition((skip, rows - excused) for skip, rows in one.skips(target).parts.items()))
    for winners, rows in classes(union(partition.taken for partition in partitions), partitions):
        where = {target for group, skip in zip(groups, winners, strict=True) if skip for target in group}
        skips = sorted(set(filter(None, winners)), key=lambda skip: skip.header)
        yield tuple(target for target in one.targets if target in where), skips, rows


def alike_targets(targets: Sequence[Target], key: Callable[[Target], object]) -> list[list[Target]]:
    """There are some eighty targets, but a config tells few of them apart."""
    groups: dict[object, list[Target]] = defaultdict(list)
    for target in targets:
        groups[key(target)].append(target)
    return list(groups.values())
