"""Finds the edits of rules that change none of the known tests, and may yet change unknown or future ones."""

from collections.abc import Iterator, Sequence

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.by_filter import diff_by_filter
from tollint.diff.model import Change, ComparedFile, Dormancy, Effect, FilterChange
from tollint.diff.new_tests import WeakenedTests, strictest_default
from tollint.grouping import group_by
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grade
from tollint.resolve.partition import union
from tollint.rules.model import Validator


def dormant_effects(
    file: ComparedFile, sides: Alignment, changed: BitMap, weakened: WeakenedTests
) -> Iterator[Effect]:
    """Yield the effects by filter whose filters match none of the `changed` tests."""
    accounted_for = union([sides.renamed, sides.new.absent, changed - sides.old.absent])
    by_filter = diff_by_filter(file, sides.old, sides.new, prove=False)
    effects_of = {id(group[0].change): group for group in group_by(by_filter.effects, lambda e: id(e.change))}
    for change in by_filter.changes:
        dormant = _dormant_part(change, sides, accounted_for, weakened)
        if dormant:
            yield from _with_change(effects_of[id(change)], dormant)


def _dormant_part(
    change: Change, sides: Alignment, accounted_for: BitMap, weakened: WeakenedTests
) -> Change | None:
    """Cut a change by filter down to the filters that the diff has not dealt with, if any are left."""
    if change.by_filter.is_hypothetical:
        return None
    liveness = sides.new.liveness
    widens = change.may_let_more_pass and change.kind != "restored"
    may_have_unknown_tests = liveness.may_reach_others if widens else liveness.may_match_others

    filters = [text for text in change.by_filter.filters if not _meets(sides, text, accounted_for)]
    for_new_tests = [text for text in filters if _meets(sides, text, sides.old.absent)]
    is_raised = _raises_an_override(change) and not all(
        _meets(sides, text, weakened.newly_overridden) for text in for_new_tests
    )
    has_new_tests = is_raised or (
        widens and any(_meets(sides, text, weakened.others) for text in for_new_tests)
    )
    if not has_new_tests:
        # The change `added` already tells what these filters do, unless they may match unknown tests too.
        told = {text for text in for_new_tests if not (widens and may_have_unknown_tests(text))}
        filters = [text for text in filters if text not in told]
    if not filters:
        return None

    dormancy = Dormancy(
        is_unverified=any(map(may_have_unknown_tests, filters)),
        has_new_tests=has_new_tests,
        is_unmatched=not any(_meets(sides, text, sides.new.rows) for text in filters),
    )
    dormant = change._replace(by_filter=FilterChange(filters), dormancy=dormancy)
    return dormant if dormancy.is_unverified else _with_known_default(dormant, sides.new)


def _meets(sides: Alignment, text: str, rows: BitMap) -> bool:
    """Tell whether a filter matches any of some tests, under their old or their new names."""
    if not rows:
        return False
    for table in (sides.old.table, sides.new.table):
        if any(rows.intersect(table.matching(text, dialect)) for dialect in table.dialects):
            return True
    return False


def _raises_an_override(change: Change) -> bool:
    before = change.grades.before
    return bool(change.factor and change.factor > 1 and before and before.source == "override")


def _with_known_default(change: Change, side: Evaluation) -> Change:
    """Compare a new override with the strictest default of the tests that it matches, if that is known."""
    if change.kind != "overridden":
        return change
    matched = BitMap()
    for text in change.by_filter.filters:
        rows = union(side.table.matching(text, dialect) for dialect in side.dialects) & side.rows
        if not rows:
            return change
        matched |= rows
    gradings = side.gradings(side.platforms[0]).split(matched)
    default = strictest_default(grading for grading, _ in gradings if grading)
    if default is None:
        return change
    return change._replace(grades=change.grades._replace(before=Grade(Validator(), default, "default")))


def _with_change(effects: Sequence[Effect], dormant: Change) -> list[Effect]:
    """Cut some effects down to the filters of a dormant change, and tell whether future tests start weak."""
    kept = []
    for effect in effects:
        if names := [text for text in effect.names if text in dormant.by_filter.filters]:
            kept.append(effect._replace(names=names))
    has_new_tests = dormant.dormancy is not None and dormant.dormancy.has_new_tests
    if dormant.may_ease_future_tests and (has_new_tests or any(map(_is_by_own_filter, kept))):
        dormant = dormant._replace(starts_weak=True)
    return [effect._replace(change=dormant) for effect in kept]


def _is_by_own_filter(effect: Effect) -> bool:
    """Tell whether an effect's filters are among those that its rule has now, unlike a removed filter."""
    return effect.new_rule is not None and any(text in effect.names for text, _ in effect.new_rule.filters)
