"""Tells which rule files a change bears on, so that the others can be spared."""

from contextlib import suppress

from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.project.changed_tests import ChangedTests, changed_tests
from tollint.project.compared_tests import find_sources, read_tests
from tollint.project.comparison import Comparison, judging_settings, source_set
from tollint.project.discovery import RuleFile
from tollint.project.name_sources import SourceSpec
from tollint.project.snapshot import Snapshot
from tollint.project.versions import Versions
from tollint.settings.model import Settings


def is_affected(comparison: Comparison, pair: Versions) -> bool:
    """Tell whether a change touches a rule file, its settings, its tests or a tier file for those tests."""
    return _has_other_rules(comparison, pair) or find_sources(comparison, source_set(comparison, pair)).differ


@memoized
def _has_other_rules(comparison: Comparison, pair: Versions) -> bool:
    """Tell whether a change edits the rules that a file is judged by.

    That is so if the file or its settings changed. For a tier file it is also so if another tier file for the
    same tests changed.
    """
    if pair.status != "unchanged" or _own_settings(comparison.old, pair) != _own_settings(
        comparison.new, pair
    ):
        return True
    return pair.latest.has_tiers and source_set(comparison, pair).new in _sources_of_edited_tiers(comparison)


def _own_settings(side: Snapshot, pair: Versions) -> Settings:
    """Return just those settings that apply to one rule file."""
    path = pair.latest.path
    return side.settings.near(path.parent).for_file(path)._replace(written={}, per_config=())


@memoized
def _sources_of_edited_tiers(comparison: Comparison) -> set[tuple[SourceSpec, ...]]:
    """Return the name sources of each edited tier file, and of each rule file that came, went or moved."""
    sources = set()
    for pair in comparison.pairs:
        if pair.status != "unchanged" and (pair.status != "modified" or pair.latest.has_tiers):
            sources.add(source_set(comparison, pair).new)
    return sources


@memoized
def changed_tests_by_file(comparison: Comparison) -> dict[Versions, ChangedTests]:
    """Map each unchanged rule file to its changed tests, where those are few enough to judge alone."""
    found: dict[Versions, ChangedTests] = {}
    if comparison.is_of_two_files:
        return found
    for pair in comparison.pairs:
        with suppress(TollintError):  # whoever needs these tests will say so
            wanted = source_set(comparison, pair)
            if _has_other_rules(comparison, pair) or not find_sources(comparison, wanted).differ:
                continue
            sides = read_tests(comparison, wanted).changed
            if sides and (changed := changed_tests(sides[1], sides[0])):
                changed.expect(pair.latest)
                found[pair] = changed
    return found


def files_without_new_findings(comparison: Comparison) -> set[RuleFile]:
    """Return the rule files to which a change of their tests cannot add a finding."""
    by_file = changed_tests_by_file(comparison)
    tier_files = [pair.latest for pair in comparison.pairs if pair.latest.has_tiers]
    # A tier file also answers for the tests that no tier runs.
    may_be_untiered = {
        changed
        for changed in set(by_file.values())
        if comparison.paths or changed.can_leave_untiered(tier_files)
    }
    spared = set()
    for pair, changed in by_file.items():
        if pair.latest.has_tiers and changed in may_be_untiered:
            continue
        if not changed.can_give_findings_to(pair.latest, judging_settings(comparison, pair)):
            spared.add(pair.latest)
    return spared
