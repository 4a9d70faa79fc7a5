"""Lines up the two sides of a diff, so that a row holds the same test in both."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.pairing import pair_tests
from tollint.diff.touched import with_other_facts
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Family
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.name_index import NameIndex, index_of


class Alignment(NamedTuple):
    """The old and the new rules, each applied to its tests. A test has the same row on both sides."""

    old: Evaluation
    new: Evaluation
    whole: Evaluation | None = None
    """The new side with all its tests, if they have names. The other two may leave some out."""
    renamed: BitMap = BitMap()
    """The rows whose tests have another name on the new side."""
    copied: BitMap = BitMap()
    """The renamed tests whose old names still exist too, as when a bundle copies a C++ test."""

    @property
    def both(self) -> BitMap:
        """The tests that both sides have."""
        return self.old.rows & self.new.rows


class _Segment(IntEnum):
    """The kinds of rows in an aligned table, in the order in which they come."""

    KEPT = 0
    RENAMED = 1
    REMOVED = 2
    ADDED = 3


class _Order(NamedTuple):
    """The order of the tests on both sides, which all the rule files that have these tests share."""

    old_index: NameIndex
    new_index: NameIndex
    old_families: list[Family]
    new_families: list[Family]
    whole: NameIndex
    name_counts: list[int]
    """How many named tests each segment has."""
    family_counts: list[int]
    copies: Collection[str]
    """The C++ tests that a bundle now copies, and that still exist."""


def align(
    old: Evaluation, new: Evaluation, old_tests: KnownTests, new_tests: KnownTests, *, same_rules: bool
) -> Alignment:
    """Return both sides with their tests numbered alike: kept, then renamed, removed and added ones.

    Under the same rules, a kept test can change only if its own files do. The others are then left out.
    """
    if old_tests is new_tests:
        return Alignment(old, new, new)
    order = _order(new_tests, old_tests, same_rules)
    before = replace(
        new.table, name_index=order.old_index, families=order.old_families, counterparts=order.new_families
    )
    after = replace(
        new.table, name_index=order.new_index, families=order.new_families, counterparts=order.old_families
    )

    def rows(segment: _Segment) -> BitMap:
        first_name, first_family = sum(order.name_counts[:segment]), sum(order.family_counts[:segment])
        named = BitMap(range(first_name, first_name + order.name_counts[segment]))
        return named | after.family_rows(first_family, first_family + order.family_counts[segment])

    renamed = rows(_Segment.RENAMED)
    return Alignment(
        replace(old, table=before, absent=rows(_Segment.ADDED)),
        replace(new, table=after, absent=rows(_Segment.REMOVED)),
        replace(new, table=replace(new.table, name_index=order.whole)),
        renamed,
        BitMap(row for row in renamed if before.names[row] in order.copies),
    )


@memoized
def _order(new: KnownTests, old: KnownTests, same_rules: bool) -> _Order:
    kept, renamed, added, removed, _ = pair_tests(new, old)
    compared = with_other_facts(new, old) if same_rules else kept
    old_segments: list[Sequence[str]] = [compared, list(renamed.values()), removed, added]
    new_segments: list[Sequence[str]] = [compared, list(renamed), removed, added]

    families = {family.label: family for family in [*old.families, *new.families]}
    old_names, new_names = [], []
    old_families: list[Family] = []
    new_families: list[Family] = []
    name_counts, family_counts = [], []
    for olds, news in zip(old_segments, new_segments, strict=True):
        families_before = len(new_families)
        for was, now in zip(olds, news, strict=True):
            if now in families:
                old_families.append(families[was])
                new_families.append(families[now])
            else:
                old_names.append(was)
                new_names.append(now)
        family_counts.append(len(new_families) - families_before)
        name_counts.append(len(news) - family_counts[-1])

    whole = index_of(new)
    if whole.needs_metadata != old.has_metadata:
        whole = replace(whole, needs_metadata=old.has_metadata)
    return _Order(
        NameIndex(old_names, old.facts, old.has_metadata),
        NameIndex(new_names, new.facts, old.has_metadata),
        old_families,
        new_families,
        whole,
        name_counts,
        family_counts,
        set(renamed.values()).intersection(kept) if renamed else set(),
    )
