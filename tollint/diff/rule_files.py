"""The differ: compares two versions of a rule file of any format, each with its own tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyroaring import BitMap

from tollint.diff.alignment import Alignment, align
from tollint.diff.aspects import COMPARERS
from tollint.diff.by_filter import changes_by_filter
from tollint.diff.blame import Deeds
from tollint.diff.changed_rows import Group, grouped
from tollint.diff.model import Change, Dormant, FileDiff, worst_first
from tollint.diff.new_tests import WeakenedTests, strictest_default, weakened_new_tests
from tollint.diff.presence import presence_changes
from tollint.diff.scopes import compared_scopes, without_implied_targets
from tollint.diff.unknown_keys import unknown_key_changes
from tollint.names.known_tests import KnownTests
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grade
from tollint.resolve.partition import union
from tollint.rules.model import Validator
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings


def compare(
    new: Evaluation,
    old_rules: RuleSet,
    settings: Settings,
    tests: tuple[KnownTests, KnownTests] | None,
    *,
    with_dormant: bool = True,
) -> FileDiff:
    """Compare by test where the old and the new `tests` are known, and otherwise by filter.

    `new` must have been made with `old_rules` among its versions.
    """
    # A default that one version leaves unknown is unknown for both. The key that does so is reported itself.
    new = replace(new, defaults=new.defaults.without(old_rules.unknown_defaults | new.rules.unknown_defaults))
    new = new.with_rules(new.rules, compared_scopes(old_rules, new.rules, settings))
    old, path = new.with_rules(old_rules), new.rules.source.path
    targets = new.targets if new.rules.decides("skip") else ()
    same_rules = old_rules.source.text == new.rules.source.text
    sides = align(old, new, *tests, same_rules=same_rules) if tests else None
    unread = [] if same_rules else list(unknown_key_changes(old_rules, new.rules, settings, sides))
    if sides is None:
        changes = worst_first([*changes_by_filter(old, new, prove=True), *unread])
        diff = FileDiff(path, changes, targets, has_names=False)
    else:
        weakened = weakened_new_tests(sides)
        groups, deeds = changed_groups(sides, weakened), Deeds(sides)
        changes = worst_first([*(_named(group, deeds) for group in groups), *unread])
        dormant = list(_dormant(sides, groups, weakened)) if with_dormant and not same_rules else []
        diff = FileDiff(path, changes, targets, dormant=dormant)
    return without_implied_targets(diff, old_rules, new.rules, settings)


def changed_groups(sides: Alignment, weakened: WeakenedTests) -> list[Group]:
    """Group the tests that change alike. Renamed tests get groups of their own, except in a tier's."""
    parts = [part for aspect in sides.new.rules.format.aspects for part in COMPARERS[aspect](sides)]
    parts += presence_changes(sides, weakened)
    kept = (part if part.way.tier else part._replace(rows=part.rows - sides.renamed) for part in parts)
    renamed = (part._replace(rows=part.rows & sides.renamed) for part in parts if not part.way.tier)
    return [*grouped(kept), *grouped(renamed)]


def _named(group: Group, deeds: Deeds) -> Change:
    before, after = deeds.sides.old.table, deeds.sides.new.table
    renamed = {after.names[row]: before.names[row] for row in group.rows & deeds.sides.renamed}
    tests = after.named(group.rows)
    strands = deeds.strands(group, lambda rows: tests if rows == group.rows else after.named(rows))
    return replace(group.change(tests), renamed=dict(sorted(renamed.items())), strands=strands)


def _dormant(sides: Alignment, groups: Sequence[Group], weakened: WeakenedTests) -> Iterator[Dormant]:
    """Yield the edits whose filters match none of the tests that the diff has dealt with."""
    old, new = sides.old, sides.new
    changed = union([sides.renamed, new.absent, *(group.rows - old.absent for group in groups)])

    def meets(rows: BitMap, text: str) -> bool:
        tables = (old.table, new.table) if rows else ()
        return any(rows.intersect(one.matching(text, dialect)) for one in tables for dialect in one.dialects)

    for edit in changes_by_filter(old, new, prove=False):
        widens = edit.weakens and edit.kind != "restored"
        may_reach = new.liveness.may_reach_others if widens else new.liveness.may_match_others
        idle = [text for text in edit.filters if not meets(changed, text)]
        only_new = [text for text in idle if meets(old.absent, text)]
        is_raised = _raises_an_override(edit) and not all(
            meets(weakened.newly_overridden, text) for text in only_new
        )
        has_new_tests = is_raised or (widens and any(meets(weakened.others, text) for text in only_new))
        idle = [
            text for text in idle if text not in only_new or has_new_tests or (widens and may_reach(text))
        ]
        if idle and not edit.hypothetical:
            strands = (
                one._replace(names=[text for text in one.names if text in idle]) for one in edit.strands
            )
            change = replace(edit, filters=idle, example=None, strands=[one for one in strands if one.names])
            is_unverified = any(map(may_reach, idle))
            if not is_unverified:
                change = _with_known_default(change, new)
            yield Dormant(
                change, is_unverified, has_new_tests, not any(meets(new.rows, text) for text in idle)
            )


def _raises_an_override(edit: Change) -> bool:
    return bool(edit.factor and edit.factor > 1 and edit.before and edit.before.source == "override")


def _with_known_default(edit: Change, side: Evaluation) -> Change:
    """Compare a new override with the strictest default of the tests that it matches, if that is known."""
    if edit.kind != "overridden":
        return edit
    matched = BitMap()
    for text in edit.filters:
        rows = union(side.table.matching(text, dialect) for dialect in side.dialects) & side.rows
        if not rows:
            return edit
        matched |= rows
    gradings = side.gradings(side.platforms[0]).split(matched)
    default = strictest_default(grading for grading, _ in gradings if grading)
    return replace(edit, before=Grade(Validator(), default, "default")) if default else edit
