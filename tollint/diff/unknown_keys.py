"""The net under the differ: whatever changed in a rule file and is not modelled is `undecided`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.model import Change
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import union
from tollint.rules.ruleset import RuleSet, Section
from tollint.settings.model import Settings
from tollint.unknown_keys import differences

_NOTHING = Section(frozenset(), 0, {})


def unknown_key_changes(
    old: RuleSet, new: RuleSet, settings: Settings, sides: Alignment | None
) -> Iterator[Change]:
    """Name the tests that each change bears on, if the `sides` are known.

    A change to new tests alone is none.
    """
    pairs = list(_paired(old.sections(), new.sections()))
    if sides:
        yield from _moved_tests(pairs, settings, sides)
    for before, after in pairs:
        if (before is _NOTHING and after.is_harmless_if_new) or (
            after is _NOTHING and before.is_modelled_if_gone
        ):
            continue
        for difference in differences(before.unread, after.unread, settings.descriptive_keys):
            rows = _matched(sides.old, before) | _matched(sides.new, after) if sides else BitMap()
            if sides and rows and rows <= sides.old.absent and not _may_reach_others(sides.new, after):
                continue
            yield Change(
                "undecided",
                sides.new.table.named(rows & sides.both) if sides else (),
                old_lines=[before.line] if before.line else [],
                new_lines=[after.line] if after.line else [],
                difference=difference,
            )


def _moved_tests(
    pairs: Sequence[tuple[Section, Section]], settings: Settings, sides: Alignment
) -> Iterator[Change]:
    """Find the tests that a label now runs only through another tier, whose unread keys differ."""
    olds, news = ({pair[side].tier: pair[side] for pair in pairs} for side in (0, 1))
    heirs = {before.tier: after.tier for before, after in pairs}
    moved: dict[tuple[str, str], BitMap] = defaultdict(BitMap)
    has_keys = any(section.tier and section.unread for pair in pairs for section in pair)
    for scope in sides.new.scopes if has_keys else ():
        ran, runs = (
            {one.tier_run.tier: side.run_by(one) for one in side.rankings("selection", scope) if one.tier_run}
            for side in (sides.old, sides.new)
        )
        for was in ran.keys() & olds.keys():
            others = [now for now in runs if now in news and now != heirs[was]]
            worse = [now for now in others if news[now].unread not in ({}, olds[was].unread)]
            left = ran[was] - union(rows for now, rows in runs.items() if now not in worse)
            for now in worse:
                moved[was, now] |= left & runs[now]
    for (was, now), rows in sorted(moved.items()):
        before, after = olds[was], news[now]
        for difference in differences(before.unread, after.unread, settings.descriptive_keys) if rows else ():
            tests = sides.new.table.named(rows)
            yield Change(
                "undecided", tests, old_lines=[before.line], new_lines=[after.line], difference=difference
            )


def _paired(old: Sequence[Section], new: Sequence[Section]) -> Iterator[tuple[Section, Section]]:
    """Pair the parts that share most marks, and among those the ones that agree.

    If no part has an unread key, none is paired, since nothing could differ.
    """
    olds, news = dict(enumerate(old)), dict(enumerate(new))
    has_keys = any(section.unread for section in [*old, *new])
    scores = {
        (was, now): (len(one.marks & other.marks) / len(one.marks | other.marks), one.unread == other.unread)
        for (was, one), (now, other) in (product(olds.items(), news.items()) if has_keys else ())
        if not one.marks.isdisjoint(other.marks)
    }
    for was, now in sorted(scores, key=scores.__getitem__, reverse=True):
        if was in olds and now in news:
            yield olds.pop(was), news.pop(now)
    yield from ((section, _NOTHING) for section in olds.values())
    yield from ((_NOTHING, section) for section in news.values())


def _matched(side: Evaluation, section: Section) -> BitMap:
    return union(side.matches(rule, side.dialects[0]) for rule in section.rules) - side.absent


def _may_reach_others(side: Evaluation, section: Section) -> bool:
    return any(side.liveness.may_match_others(text) for rule in section.rules for text, _ in rule.filters)
