"""Compares two versions of a rule file of any format, each with its own tests."""

from collections.abc import Sequence
from dataclasses import replace

from pyroaring import BitMap

from tollint.diff.alignment import Alignment, align
from tollint.diff.aspects import changes_in_all_aspects
from tollint.diff.blame import Blame
from tollint.diff.by_filter import diff_by_filter
from tollint.diff.changed_rows import ChangedRows, grouped, joined_change, rows_of
from tollint.diff.dormant import dormant_effects
from tollint.diff.edits import sole_effect
from tollint.diff.model import ComparedFile, Effect, FileDiff
from tollint.diff.new_tests import added_and_removed, weakened_new_tests
from tollint.diff.scopes import compared_scopes, without_implied_targets
from tollint.diff.unknown_keys import unknown_key_changes
from tollint.names.known_tests import KnownTests
from tollint.resolve.evaluation import Evaluation
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings


def compare_rules(
    new: Evaluation,
    old_rules: RuleSet,
    settings: Settings,
    tests: tuple[KnownTests, KnownTests] | None,
    *,
    with_dormant: bool = True,
) -> FileDiff:
    """Return the diff of two versions of a rule file: by test if `tests` are known, else by filter.

    `new` must have been made with `old_rules` among its versions.
    """
    # A default that one version leaves unknown is unknown for both. The key that does so is reported itself.
    new = replace(new, defaults=new.defaults.without(old_rules.unknown_defaults | new.rules.unknown_defaults))
    new = new.with_rules(new.rules, compared_scopes(old_rules, new.rules, settings))
    old = new.with_rules(old_rules)
    targets = new.targets if new.rules.decides("skip") else ()
    file = ComparedFile(new.rules.source.path, targets=targets, has_names=tests is not None)
    is_edited = old_rules.source.text != new.rules.source.text

    if tests:
        sides = align(old, new, *tests, same_rules=not is_edited)
        effects = _effects_by_test(file, sides, with_dormant=with_dormant and is_edited)
    else:
        sides = None
        effects = list(diff_by_filter(file, old, new, prove=True).effects)
    if is_edited:
        unknown = unknown_key_changes(old_rules, new.rules, settings, sides)
        effects += (sole_effect(file, change) for change in unknown)
    return without_implied_targets(FileDiff(file, effects), old_rules, new.rules, settings)


def _effects_by_test(file: ComparedFile, sides: Alignment, *, with_dormant: bool) -> list[Effect]:
    weakened = weakened_new_tests(sides)
    parts = [*changes_in_all_aspects(sides), *added_and_removed(sides, weakened)]
    # Renamed tests get changes of their own, except where they leave or enter a tier.
    kept = [part if part.change.tier else part.without(sides.renamed) for part in parts]
    renamed = [part.among(sides.renamed) for part in parts if not part.change.tier]
    blame = Blame(file, sides)
    effects: list[Effect] = []
    for group in [*grouped(kept), *grouped(renamed)]:
        effects += _named_effects(group, sides, blame)
    if with_dormant:
        effects += dormant_effects(file, sides, rows_of(parts), weakened)
    return effects


def _named_effects(group: Sequence[ChangedRows], sides: Alignment, blame: Blame) -> list[Effect]:
    """Name the tests of one change, and return its effects."""
    before, after = sides.old.table, sides.new.table
    all_rows = rows_of(group)
    tests = after.named(all_rows)
    renamed = {after.names[row]: before.names[row] for row in all_rows & sides.renamed}
    change = joined_change(group)._replace(tests=tests, renamed=dict(sorted(renamed.items())))

    def names_of(rows: BitMap) -> list[str]:
        return tests if rows == all_rows else after.named(rows)  # a million names are not sorted twice

    return blame.effects(change, group, names_of)
