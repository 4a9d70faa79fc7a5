"""Reports as `undecided` each change to a key of a rule file that tollint does not model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.model import Change
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import union
from tollint.rules.ruleset import RuleSet, Scope, Section
from tollint.settings.model import Settings
from tollint.unknown_keys import differences

_NOTHING = Section(frozenset(), 0, {})
"""Stands for the other version of a part that only one side has."""


def unknown_key_changes(
    old: RuleSet, new: RuleSet, settings: Settings, sides: Alignment | None
) -> Iterator[Change]:
    """Yield a change for each unknown key that differs, with its tests if the `sides` are known.

    A key that bears only on new tests gives no change.
    """
    pairs = list(_paired(old.sections(), new.sections()))
    if sides:
        yield from _tests_moved_between_tiers(pairs, settings, sides)
    for before, after in pairs:
        if before is _NOTHING and after.is_harmless_if_new:
            continue
        if after is _NOTHING and before.is_modelled_if_gone:
            continue
        for difference in differences(before.unread, after.unread, settings.descriptive_keys):
            tests: Sequence[str] = ()
            if sides:
                rows = _matched(sides.old, before) | _matched(sides.new, after)
                if rows and rows <= sides.old.absent and not _may_match_unknown_tests(sides.new, after):
                    continue
                tests = sides.new.table.named(rows & sides.both)
            yield Change(
                "undecided", tests, old_lines=_lines(before), new_lines=_lines(after), difference=difference
            )


def _lines(section: Section) -> list[int]:
    return [section.line] if section.line else []


def _tests_moved_between_tiers(
    pairs: Sequence[tuple[Section, Section]], settings: Settings, sides: Alignment
) -> Iterator[Change]:
    """Find the tests that a label now runs only through another tier, whose unknown keys differ."""
    if not any(section.tier and section.unread for pair in pairs for section in pair):
        return
    old_tiers = {before.tier: before for before, _ in pairs}
    new_tiers = {after.tier: after for _, after in pairs}
    successors = {before.tier: after.tier for before, after in pairs}
    moved: dict[tuple[str, str], BitMap] = defaultdict(BitMap)
    for scope in sides.new.scopes:
        ran, runs = _run_by_tier(sides.old, scope), _run_by_tier(sides.new, scope)
        for was in ran.keys() & old_tiers.keys():
            others = [now for now in runs if now in new_tiers and now != successors[was]]
            differing = [now for now in others if new_tiers[now].unread not in ({}, old_tiers[was].unread)]
            left = ran[was] - union(rows for now, rows in runs.items() if now not in differing)
            for now in differing:
                moved[was, now] |= left & runs[now]
    for (was, now), rows in sorted(moved.items()):
        if not rows:
            continue
        before, after, tests = old_tiers[was], new_tiers[now], sides.new.table.named(rows)
        for difference in differences(before.unread, after.unread, settings.descriptive_keys):
            yield Change(
                "undecided", tests, old_lines=[before.line], new_lines=[after.line], difference=difference
            )


def _run_by_tier(side: Evaluation, scope: Scope) -> dict[str, BitMap]:
    """Map the key of each tier that carries a label to the tests that it runs."""
    rankings = side.rankings("selection", scope)
    return {ranking.tier_run.tier: side.run_by(ranking) for ranking in rankings if ranking.tier_run}


def _paired(old: Sequence[Section], new: Sequence[Section]) -> Iterator[tuple[Section, Section]]:
    """Yield each section of the old file with the section of the new one that is most like it.

    If no section has an unknown key, none is paired, since nothing could differ.
    """
    olds, news = dict(enumerate(old)), dict(enumerate(new))
    scores = {}
    if any(section.unread for section in [*old, *new]):
        for (was, before), (now, after) in product(olds.items(), news.items()):
            if shared := before.marks & after.marks:
                scores[was, now] = (
                    len(shared) / len(before.marks | after.marks),
                    before.unread == after.unread,
                )
    for was, now in sorted(scores, key=scores.__getitem__, reverse=True):
        if was in olds and now in news:
            yield olds.pop(was), news.pop(now)
    for section in olds.values():
        yield section, _NOTHING
    for section in news.values():
        yield _NOTHING, section


def _matched(side: Evaluation, section: Section) -> BitMap:
    return union(side.matches(rule, side.dialects[0]) for rule in section.rules) - side.absent


def _may_match_unknown_tests(side: Evaluation, section: Section) -> bool:
    return any(side.liveness.may_match_others(text) for rule in section.rules for text, _ in rule.filters)
