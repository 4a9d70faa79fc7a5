"""The producer of the changes that come from rule files: edited rules, and tests that meet other rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tollint.diff.model import ComparedFile, FileDiff
from tollint.grouping import group_by
from tollint.names.known_tests import KnownTests
from tollint.project.affected_files import changed_tests_by_file, is_affected
from tollint.project.compared_tests import find_sources, read_tests
from tollint.project.comparison import Comparison, judging_settings, source_set
from tollint.project.discovery import first_fault
from tollint.project.engine_changes import reassigned_files
from tollint.project.engines import engines_served
from tollint.project.new_engines import as_new_engines, new_engines_of
from tollint.project.producer import Contribution
from tollint.project.snapshot import expect_filters
from tollint.project.version_diff import compare_versions
from tollint.project.versions import Versions
from tollint.tree.base import shown
from tollint.wording import listed


def changes_in_rule_files(comparison: Comparison) -> Contribution:
    """Compare the two versions of each rule file that the change bears on."""
    pairs = _pairs_to_compare(comparison)
    tests = [_tests_of(comparison, pair) for pair in pairs]
    files = [*_compared_files(comparison, pairs), *reassigned_files(comparison)]
    return Contribution(
        files,
        {**_missing_rule_files(comparison), **comparison.unreadable},
        [new for _, new in filter(None, tests)],
        Counter(pair.latest.format.noun for pair in pairs),
        untouched=len(comparison.pairs) - len(pairs),
    )


def _tests_of(comparison: Comparison, pair: Versions) -> tuple[KnownTests, KnownTests] | None:
    return read_tests(comparison, source_set(comparison, pair)).sides


def _pairs_to_compare(comparison: Comparison) -> list[Versions]:
    """List the rule files to compare. If there are several sets of tests, untouched sets are left out."""
    groups = group_by(comparison.pairs, lambda pair: source_set(comparison, pair).new)
    wanted = set()
    for group in groups:
        if len(groups) == 1 or any(is_affected(comparison, pair) for pair in group):
            wanted.update(group)
    return [pair for pair in comparison.pairs if pair in wanted]


def _compared_files(comparison: Comparison, pairs: Sequence[Versions]) -> Iterator[FileDiff]:
    """Yield the diff of each file that changed or whose tests did, with the engines that it serves."""
    changed_tests = changed_tests_by_file(comparison)
    pairs = [
        pair
        for pair in pairs
        if pair not in changed_tests
        or changed_tests[pair].can_change(pair.latest, judging_settings(comparison, pair))
    ]
    for pair in pairs:  # a tier's size takes all the tests, and not only those that changed
        tests = read_tests(comparison, source_set(comparison, pair)).changed
        if tests and pair.latest.has_tiers:
            expect_filters([(pair.latest, tests[1])])
    every_file = [pair.latest for pair in comparison.pairs]
    for pair in pairs:
        diff = _compare(comparison, pair)
        if diff and (engines := new_engines_of(comparison, pair)):
            yield as_new_engines(diff, pair.latest, engines)
        elif diff and diff.effects:
            side = comparison.new if pair.new else comparison.old
            yield diff.with_file(engines=engines_served(side, pair.latest, every_file))
        elif diff:
            yield diff


def _compare(comparison: Comparison, pair: Versions) -> FileDiff | None:
    """Return the diff of one rule file, or None if it is unchanged and does to its tests what it did."""
    tests = read_tests(comparison, source_set(comparison, pair))
    status = "modified" if comparison.is_of_two_files else pair.status
    if status == "unchanged" and not tests.changed:
        return None
    if status == "unchanged" and pair.latest.rules.fatal_faults:
        remark = "not compared, since it is broken on both sides: " + first_fault(pair.latest.rules)
        return FileDiff(ComparedFile(pair.latest.shown, status, remarks=[remark]))

    diff = compare_versions(pair, judging_settings(comparison, pair), tests.sides)
    if status == "unchanged" and not diff.effects:
        return None
    if missing := _missing_sources(comparison, pair):
        diff = _with_unreadable_defaults(diff, missing)
    if status != "renamed":
        return diff.with_file(status=status)
    remarks = list(diff.file.remarks)
    if pair.latest.path in comparison.unlisted:
        remarks.append("it has moved to where `tollint check` does not look")
    return diff.with_file(status=status, old_path=pair.earliest.shown, remarks=remarks)


# What this clone does not hold


def _missing_sources(comparison: Comparison, pair: Versions) -> Sequence[str]:
    """List the name sources of a rule file that this clone does not hold."""
    if tests := _tests_of(comparison, pair):
        return tests[1].unavailable
    submodules = find_sources(comparison, source_set(comparison, pair)).new_missing
    return [shown(submodule, comparison.start) for submodule in submodules]


def _with_unreadable_defaults(diff: FileDiff, missing: Sequence[str]) -> FileDiff:
    """Return a diff with a mark on each change whose default is unknown because this clone lacks files."""
    why = f"this clone does not hold {listed(missing)}, so the tests' defaults are unknown"
    return diff.with_changes(
        (change, change._replace(cause="unreadable", reasons=[why]))
        for change in [*diff.changes, *diff.dormant_changes]
        if change.kind in ("overridden", "restored")
    )


def _missing_rule_files(comparison: Comparison) -> dict[Path, str]:
    """If tests changed, find the missing submodules in which the settings name rule files."""
    missing = []
    for pattern, _, named_by, _ in comparison.places:
        for submodule in comparison.new.tree.missing_submodules(pattern.base) if named_by else ():
            if pattern.base.is_relative_to(submodule):
                missing.append(submodule)
    owners = [None, *comparison.pairs]
    if missing and any(read_tests(comparison, source_set(comparison, owner)).changed for owner in owners):
        return dict.fromkeys(
            missing, "tests changed, and this clone does not hold the rule files in this submodule"
        )
    return {}
