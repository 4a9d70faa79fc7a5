"""Lines up the two sides of a diff, so that a row holds the same test in both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.pairing import pair_tests
from tollint.memo import memoized
from tollint.names.inventory import Inventory
from tollint.names.model import Facts
from tollint.resolve.catalog import Catalog
from tollint.resolve.evaluation import Evaluation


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
    old: Evaluation, new: Evaluation, old_tests: Inventory, new_tests: Inventory, *, same_rules: bool
) -> Alignment:
    """Put the kept tests first, then the renamed, the removed and the added ones.

    Under the same rules, a kept test can change only with its facts. The others are then left out.
    """
    if old_tests is new_tests:
        return Alignment(old, new, new)
    new = replace(new, catalog=replace(new.catalog, needs_metadata=old_tests.has_metadata))
    kept, renamed, added, removed = pair_tests(new_tests, old_tests)
    copies = set(renamed.values()).intersection(kept) if renamed else set()
    if same_rules:
        kept = with_other_facts(new_tests, old_tests)
    segments = [
        [(name, name) for name in names]
        if isinstance(names, Sequence)
        else [(was, now) for now, was in names.items()]
        for names in (kept, renamed, removed, added)
    ]
    families = {family.label: family for family in [*old_tests.families, *new_tests.families]}
    names = [[pair for pair in segment if pair[1] not in families] for segment in segments]
    labels = [[pair for pair in segment if pair[1] in families] for segment in segments]

    def catalog(side: int, facts: Mapping[str, Facts]) -> Catalog:
        own, twins = ([families[pair[at]] for some in labels for pair in some] for at in (side, 1 - side))
        known = [pair[side] for some in names for pair in some]
        return replace(new.catalog, known=known, families=own, twins=twins, facts=facts)

    before, after = catalog(0, old_tests.facts), catalog(1, new_tests.facts)

    def rows(segment: int) -> BitMap:
        start, first = (sum(map(len, some[:segment])) for some in (names, labels))
        known = BitMap(range(start, start + len(names[segment])))
        return known | after.family_rows(first, first + len(labels[segment]))

    return Alignment(
        replace(old, catalog=before, absent=rows(3)),
        replace(new, catalog=after, absent=rows(2)),
        new,
        rows(1),
        BitMap(row for row in rows(1) if before.names[row] in copies),
    )


@memoized
def with_other_facts(new: Inventory, old: Inventory) -> list[str]:
    """List the kept tests whose facts differ between the sides."""
    before, after = old.facts, new.facts
    return [name for name in pair_tests(new, old).kept if before.get(name) != after.get(name)]
