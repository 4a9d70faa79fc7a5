"""Lines up the two sides of a diff, so that a row holds the same test in both."""

from collections.abc import Collection
from dataclasses import replace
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
    old: Evaluation
    new: Evaluation
    whole: Evaluation | None = None
    """The new side with all its tests, if they have names. The other two may leave some out."""
    renamed: BitMap = BitMap()
    """The rows whose tests have another name on the new side."""
    copied: BitMap = BitMap()
    """Those of the renamed tests whose former selves are still there, as after a port."""

    @property
    def both(self) -> BitMap:
        return self.old.rows & self.new.rows


def align(
    old: Evaluation, new: Evaluation, old_tests: KnownTests, new_tests: KnownTests, *, same_rules: bool
) -> Alignment:
    """Put the kept tests first, then the renamed, the removed and the added ones.

    Under the same rules, a kept test can change only with its facts. The others are then left out.
    """
    if old_tests is new_tests:
        return Alignment(old, new, new)
    plan = _plan(new_tests, old_tests, same_rules)
    before, after = (
        replace(new.table, name_index=name_index, families=own, counterparts=twins)
        for name_index, own, twins in zip(plan.name_indexes, plan.families, plan.families[::-1], strict=True)
    )

    def rows(segment: int) -> BitMap:
        start, first = (sum(sizes[:segment]) for sizes in (plan.name_counts, plan.family_counts))
        known = BitMap(range(start, start + plan.name_counts[segment]))
        return known | after.family_rows(first, first + plan.family_counts[segment])

    return Alignment(
        replace(old, table=before, absent=rows(3)),
        replace(new, table=after, absent=rows(2)),
        replace(new, table=replace(new.table, name_index=plan.whole)),
        rows(1),
        BitMap(row for row in rows(1) if before.names[row] in plan.copies),
    )


class _Plan(NamedTuple):
    """The order of the tests, which all the rule files that have these tests share."""

    name_indexes: list[NameIndex]
    families: list[list[Family]]
    """Like the name_indexes, first the old side's."""
    whole: NameIndex
    name_counts: list[int]
    family_counts: list[int]
    """How many were kept, renamed, removed and added."""
    copies: Collection[str]


@memoized
def _plan(new: KnownTests, old: KnownTests, same_rules: bool) -> _Plan:
    kept, renamed, added, removed = pair_tests(new, old)
    copies = set(renamed.values()).intersection(kept) if renamed else set()
    segments = [
        [(name, name) for name in (with_other_facts(new, old) if same_rules else kept)],
        [(was, now) for now, was in renamed.items()],
        *([(name, name) for name in names] for names in (removed, added)),
    ]
    families = {family.label: family for family in [*old.families, *new.families]}
    names = [[pair for pair in segment if pair[1] not in families] for segment in segments]
    labels = [[pair for pair in segment if pair[1] in families] for segment in segments]
    whole = index_of(new)
    return _Plan(
        [
            NameIndex([pair[at] for some in names for pair in some], side.facts, old.has_metadata)
            for at, side in enumerate((old, new))
        ],
        [[families[pair[at]] for some in labels for pair in some] for at in (0, 1)],
        whole
        if whole.needs_metadata == old.has_metadata
        else replace(whole, needs_metadata=old.has_metadata),
        list(map(len, names)),
        list(map(len, labels)),
        copies,
    )
