"""The differ: compares two versions of a rule file of any format, each with its own tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tollint.diff.alignment import Alignment, align
from tollint.diff.aspects import COMPARERS
from tollint.diff.by_filter import changes_by_filter
from tollint.diff.groups import Group, grouped
from tollint.diff.model import Change, Dormant, FileDiff, worst_first
from tollint.diff.presence import presence_changes
from tollint.names.inventory import Inventory
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import union
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings


def compare(
    new: Evaluation,
    old_rules: RuleSet,
    settings: Settings,
    tests: tuple[Inventory, Inventory] | None,
    *,
    with_dormant: bool = True,
) -> FileDiff:
    """Compare by test where the old and the new `tests` are known, and otherwise by filter.

    `new` must have been made with `old_rules` among its versions.
    """
    new = new.with_rules(new.rules, new.rules.scopes(settings, old_rules))
    old, path = new.with_rules(old_rules), new.rules.source.path
    targets = new.targets if new.rules.decides("skip") else ()
    if tests is None:
        return FileDiff(path, changes_by_filter(old, new, prove=True), targets, has_names=False)
    same_rules = old.rules.source.text == new.rules.source.text
    sides = align(old, new, *tests, same_rules=same_rules)
    groups = changed_groups(sides)
    changes = worst_first(_named(group, sides) for group in groups)
    return FileDiff(
        path,
        changes,
        targets,
        dormant=list(_dormant(sides, groups)) if with_dormant and not same_rules else [],
    )


def changed_groups(sides: Alignment) -> list[Group]:
    """Group the tests that change alike. Renamed tests get groups of their own, except in a tier's."""
    parts = [part for aspect in sides.new.rules.format.aspects for part in COMPARERS[aspect](sides)]
    parts += presence_changes(sides)
    kept = (part if part.way.tier else part._replace(rows=part.rows - sides.renamed) for part in parts)
    renamed = (part._replace(rows=part.rows & sides.renamed) for part in parts if not part.way.tier)
    return [*grouped(kept), *grouped(renamed)]


def _named(group: Group, sides: Alignment) -> Change:
    before, after = sides.old.catalog, sides.new.catalog
    renamed = {after.names[row]: before.names[row] for row in group.rows & sides.renamed}
    return replace(group.change(after.named(group.rows)), renamed=dict(sorted(renamed.items())))


def _dormant(sides: Alignment, groups: Sequence[Group]) -> Iterator[Dormant]:
    """Yield the edits whose filters match none of the tests that the diff has dealt with."""
    old, new = sides.old, sides.new
    reported = union([sides.renamed, old.absent, new.absent, *(group.rows for group in groups)])

    def is_idle(text: str) -> bool:
        catalogs = (old.catalog, new.catalog) if reported else ()
        return not any(reported.intersect(one.matching(text, d)) for one in catalogs for d in one.dialects)

    for edit in changes_by_filter(old, new, prove=False):
        if not edit.hypothetical and (idle := list(filter(is_idle, edit.filters))):
            unverified = any(map(new.liveness.may_match_others, idle))
            yield Dormant(replace(edit, filters=idle, example=None), unverified)
