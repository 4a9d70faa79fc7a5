"""Compares two versions of a config, each with its own tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.by_filter import changes_by_filter
from tollint.diff.grades import grade_changes
from tollint.diff.groups import Group, grouped
from tollint.diff.model import Change, Dormant, FileDiff, worst_first
from tollint.diff.pairing import Pairing, pair
from tollint.diff.presence import presence_changes
from tollint.diff.skips import skip_changes
from tollint.harness import PLATFORMS
from tollint.names.inventory import Inventory, has_names
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.evaluation import Resolution
from tollint.resolve.liveness import Liveness
from tollint.resolve.partition import union
from tollint.rules.model import Config
from tollint.rules.targets import targets_for
from tollint.settings.model import Settings


class Side(NamedTuple):
    config: Config
    inventory: Inventory | None = None


def compare(old: Side, new: Side, settings: Settings) -> FileDiff:
    """By test if both sides have names, and otherwise by filter."""
    targets = targets_for([*old.config.skips, *new.config.skips], settings)
    defaults = Defaults(settings.defaults)
    path = new.config.source.path
    if old.inventory is None or not has_names(new.inventory):
        return FileDiff(
            path, changes_by_filter(old.config, new.config, targets, defaults), targets, has_names=False
        )

    filters = [*old.config.filter_texts, *new.config.filter_texts, *defaults.filter_texts]
    new_tests = Catalog(new.inventory.names, filters, new.inventory.families)
    if old.inventory is new.inventory:
        old_tests, pairing = new_tests, Pairing(new_tests.names, {}, [], [])
    else:
        old_tests = Catalog(old.inventory.names, filters, old.inventory.families)
        pairing = pair(old.inventory, old_tests.names, new.inventory, new_tests.names)
    old_graphs, new_graphs = old.inventory.graphs, new.inventory.graphs

    def before(catalog: Catalog) -> Resolution:
        return Resolution(old.config, catalog, targets, defaults, old_graphs)

    def after(catalog: Catalog) -> Resolution:
        return Resolution(new.config, catalog, targets, defaults, new_graphs)

    if old.config.source.text == new.config.source.text:  # then only a new graph changes a kept test
        kept = new_tests.with_names([n for n in pairing.kept if old_graphs.get(n) != new_graphs.get(n)])
    else:
        kept = new_tests if old_tests is new_tests else new_tests.with_names(pairing.kept)
    kept_groups = changed_groups(before(kept), after(kept))
    formerly, renamed = (
        old_tests.with_names([*pairing.renamed.values()]),
        new_tests.with_names([*pairing.renamed]),
    )
    added, removed = new_tests.with_names(pairing.added), old_tests.with_names(pairing.removed)
    changes = [
        *_named(kept_groups, kept),
        *(
            replace(change, renamed={name: pairing.renamed[name] for name in change.tests})
            for change in _named(changed_groups(before(formerly), after(renamed)), renamed)
        ),
        *_named(list(grouped(presence_changes("added", after(added)))), added),
        *_named(list(grouped(presence_changes("removed", before(removed)))), removed),
    ]
    reported = [(kept, union(group.rows for group in kept_groups))]
    reported += [(catalog, catalog.rows) for catalog in (formerly, renamed, added, removed)]
    edits = changes_by_filter(old.config, new.config, targets, defaults, thorough=False)
    liveness = Liveness(new_tests, new.inventory, settings.external_tests)
    return FileDiff(
        path, worst_first(changes), targets, dormant=list(dormant_edits(edits, reported, liveness))
    )


def changed_groups(old: Resolution, new: Resolution) -> list[Group]:
    """Row by row, the two hold the same test."""
    return list(grouped([*grade_changes(old, new), *skip_changes(old, new)]))


def _named(groups: list[Group], catalog: Catalog) -> Iterator[Change]:
    return (group.change(catalog.named(group.rows)) for group in groups)


def dormant_edits(
    edits: list[Change], reported: Sequence[tuple[Catalog, BitMap]], liveness: Liveness
) -> Iterator[Dormant]:
    """The edits whose filters match none of the tests that the diff has dealt with."""
    for edit in edits:
        idle = [
            text
            for text in edit.filters
            if not any(
                rows.intersect(catalog.matching(text, platform))
                for catalog, rows in reported
                if rows
                for platform in PLATFORMS
            )
        ]
        if idle and not edit.hypothetical:
            unverified = any(map(liveness.may_match_others, idle))
            yield Dormant(replace(edit, filters=idle, example=None), unverified)
