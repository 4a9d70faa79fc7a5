"""Finds the dormant changes of a rule file.

A change is *dormant* if it alters no test that both sides are known to have, and would alter a test with
some other name: one that the name sources miss, that the same change adds, or that is yet to be written.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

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


class _Case(Enum):
    """How one filter of a change bears on the tests. The first case that fits is the filter's."""

    ALREADY_REPORTED = auto()
    """It matches a test that is changed, renamed or removed, so the diff by test shows the edit."""
    CHANGES_NO_TEST = auto()
    """It matches no added test either."""
    WEAKENS_ADDED_TESTS = auto()
    """It weakens added tests in a way that the change `added` does not show."""
    MAY_WEAKEN_UNKNOWN_TESTS = auto()
    """The change `added` shows what it does to known tests, but it may weaken others too."""
    SHOWN_BY_ADDED = auto()
    """The change `added` shows all that it does."""


def dormant_effects(
    file: ComparedFile, sides: Alignment, changed: BitMap, weakened: WeakenedTests
) -> Iterator[Effect]:
    """Yield the effects of the edited filters that match none of the `changed` tests."""
    accounted_for = union([sides.renamed, sides.new.absent, changed - sides.old.absent])
    by_filter = diff_by_filter(file, sides.old, sides.new, prove=False)
    groups = group_by(by_filter.effects, lambda effect: id(effect.change))
    effects_of = {id(group[0].change): group for group in groups}
    for change in by_filter.changes:
        dormant = _dormant_part(change, sides, accounted_for, weakened)
        if dormant:
            yield from _with_change(effects_of[id(change)], dormant)


def _dormant_part(
    change: Change, sides: Alignment, accounted_for: BitMap, weakened: WeakenedTests
) -> Change | None:
    """Return a change with only those filters that the diff does not show yet, or None if none is left."""
    if change.by_filter.is_hypothetical:
        return None
    cases = {
        text: _case_of(text, change, sides, accounted_for, weakened) for text in change.by_filter.filters
    }
    has_new_tests = _Case.WEAKENS_ADDED_TESTS in cases.values()
    left_out = {_Case.ALREADY_REPORTED}
    if not has_new_tests:
        left_out.add(_Case.SHOWN_BY_ADDED)
    filters = [text for text in change.by_filter.filters if cases[text] not in left_out]
    if not filters:
        return None

    dormancy = Dormancy(
        is_unverified=any(_may_have_unknown_tests(text, change, sides) for text in filters),
        has_new_tests=has_new_tests,
        is_unmatched=not any(_meets(sides, text, sides.new.rows) for text in filters),
    )
    dormant = change._replace(by_filter=FilterChange(filters), dormancy=dormancy)
    if dormancy.is_unverified:
        return dormant
    return _with_known_default(dormant, sides.new)


def _case_of(
    text: str, change: Change, sides: Alignment, accounted_for: BitMap, weakened: WeakenedTests
) -> _Case:
    """Return the case that one filter of a change falls under."""
    if _meets(sides, text, accounted_for):
        return _Case.ALREADY_REPORTED
    if not _meets(sides, text, sides.old.absent):
        return _Case.CHANGES_NO_TEST
    if _raises_an_override(change) and not _meets(sides, text, weakened.newly_overridden):
        return _Case.WEAKENS_ADDED_TESTS
    if not _may_weaken(change):
        return _Case.SHOWN_BY_ADDED
    if _meets(sides, text, weakened.others):
        return _Case.WEAKENS_ADDED_TESTS
    if _may_have_unknown_tests(text, change, sides):
        return _Case.MAY_WEAKEN_UNKNOWN_TESTS
    return _Case.SHOWN_BY_ADDED


def _may_weaken(change: Change) -> bool:
    """Tell whether a change may let more tests pass, other than by going back to the default tolerance."""
    return change.may_let_more_pass and change.kind != "restored"


def _may_have_unknown_tests(text: str, change: Change, sides: Alignment) -> bool:
    """Tell whether a filter may match tests that the name sources miss.

    If the change may weaken them, it is enough that such tests could exist. Otherwise the filter's text
    must point at some.
    """
    if _may_weaken(change):
        return sides.new.liveness.may_reach_others(text)
    return sides.new.liveness.may_match_others(text)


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
    """Return a change whose old tolerance is the strictest default of its tests, if that is known.

    This applies only to a new override. Any other change is returned as it is.
    """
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
    """Return some effects cut down to the filters of a dormant change, and pointing at that change.

    The change is marked `starts_weak` if added or future tests get less checking from their first day.
    """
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
