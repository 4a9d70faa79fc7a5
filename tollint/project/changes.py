"""What a change does to tests: the rule files' changes, the tests' own, and what could not be read."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tollint.diff.test_files import FactChanges, compare_tests
from tollint.diff.model import Change, Diff, FileDiff, Status, file_badness, worst_first
from tollint.grouping import group_by
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import first_fault
from tollint.project.engines import engines_served
from tollint.project.rule_changes import compare_versions
from tollint.project.reassignment import reassigned_tiers
from tollint.project.renames import Versions
from tollint.project.snapshot import expect_filters
from tollint.rules.targets import targets_for
from tollint.settings.model import Settings
from tollint.tree.base import shown
from tollint.wording import listed

if TYPE_CHECKING:
    from tollint.project.comparison import Comparison

_Tested = tuple[tuple[KnownTests, KnownTests], Settings]


def diff_of(comparison: "Comparison") -> Diff:
    pairs = _touched(comparison)
    tested = [(tests, comparison.settings(pair)) for pair in pairs if (tests := comparison.tests(pair))]
    files = [*_rule_files(comparison, pairs), *reassigned_tiers(comparison)]
    other_files, edited = _other_files(comparison, tested)
    test_sets = list({new: None for (_, new), _ in tested})
    joined = (comparison.workspace.names.joined(new.sources, new.unavailable) for new in test_sets)
    return Diff(
        *_labels(comparison),
        sorted([*files, *other_files], key=file_badness),
        list({text: None for new in joined for text in new.remarks}),
        _counts(pairs, test_sets),
        sorted(shown(path, comparison.start) for path in edited),
        untouched=len(comparison.pairs) - len(pairs),
    )


def _rule_files(comparison: "Comparison", pairs: Sequence[Versions]) -> list[FileDiff]:
    near = comparison.reach.neighbourhoods
    pairs = [
        pair
        for pair in pairs
        if pair not in near or near[pair].can_change(pair.latest, comparison.settings(pair))
    ]
    expect_filters(  # a tier's size takes all the tests, and not only those that changed
        (pair.latest, tests[1])
        for pair in pairs
        if (tests := comparison.tests(pair)) and tests[0] is not tests[1] and pair.latest.has_tiers
    )
    return [_with_engines(comparison, pair, file) for pair in pairs if (file := _compare(comparison, pair))]


def _other_files(comparison: "Comparison", tested: Sequence[_Tested]) -> tuple[list[FileDiff], set[Path]]:
    """Give the changes in the tests' own files and in what could not be read, and the files of edited code.

    Call it last, since reading the tests is what shows that some cannot be read.
    """
    by_file: dict[Path, dict[str, Change]] = defaultdict(dict)
    edited: set[Path] = set()
    for ((old, new), settings), *_ in group_by(tested, _what_judges):
        found = compare_tests(old, new, settings) if old is not new else FactChanges({}, ())
        edited.update(found.unjudged)
        for path, changes in found.by_file.items():
            by_file[path] |= {repr(change): change for change in changes}
    have_tests_changed = any(old is not new for (old, new), _ in tested)
    unreadable = _missing_rule_files(comparison) if have_tests_changed else {}
    for path, why in (unreadable | comparison.unreadable).items():
        by_file[path][why] = Change("undecided", cause="unreadable", reasons=[why])
    targets = list(
        {target: None for _, settings in tested for target in targets_for([], settings.on_all_targets)}
    )
    files = [
        FileDiff(
            shown(path, comparison.start),
            worst_first(changes.values()),
            targets,
            status=_status_of(comparison, path),
        )
        for path, changes in by_file.items()
    ]
    return files, edited


def _labels(comparison: "Comparison") -> tuple[str, str]:
    if comparison.old is not comparison.new:
        return comparison.old.tree.label, comparison.new.tree.label
    pair = comparison.pairs[0]
    return (pair.old or pair.latest).shown, pair.latest.shown


def _counts(pairs: Sequence[Versions], test_sets: Sequence[KnownTests]) -> dict[str, int]:
    compared = dict(Counter(pair.latest.format.noun for pair in pairs))
    if test_sets:
        sources = list({one: None for new in test_sets for one in new.sources})
        every = KnownTests(sources) if test_sets[1:] else test_sets[0]
        compared["test"] = len(every.names) + len(every.families)
    return compared


def _touched(comparison: "Comparison") -> list[Versions]:
    """Where a project has several sets of name sources, leave out the files of each untouched one."""
    groups = list(
        group_by(comparison.pairs, lambda pair: tuple(comparison.new.wanted_sources(pair.latest.path)))
    )
    kept = {
        pair
        for some in groups
        if len(groups) == 1 or any(map(comparison.reach.is_affected, some))
        for pair in some
    }
    return [pair for pair in comparison.pairs if pair in kept]


def _with_engines(comparison: "Comparison", pair: Versions, file: FileDiff) -> FileDiff:
    if not (file.changes or file.dormant):
        return file
    side, files = comparison.new if pair.new else comparison.old, [one.latest for one in comparison.pairs]
    return file._replace(engines=engines_served(side, pair.latest, files))


def _status_of(comparison: "Comparison", path: Path) -> Status:
    return (
        "modified" if comparison.new.tree.exists(path) or not comparison.old.tree.is_file(path) else "deleted"
    )


def _compare(comparison: "Comparison", pair: Versions) -> FileDiff | None:
    """Give None for a file that is as it was, with tests that are as they were."""
    tests, status = comparison.tests(pair), "modified" if comparison.old is comparison.new else pair.status
    if status == "unchanged" and (tests is None or tests[0] is tests[1]):
        return None
    if status == "unchanged" and pair.latest.rules.fatal_faults:
        remark = f"not compared, since it is broken on both sides: {first_fault(pair.latest.rules)}"
        return FileDiff(pair.latest.shown, [], status=status, remarks=[remark])
    result = compare_versions(pair, comparison.settings(pair), tests)
    if status == "renamed" and pair.latest.path in comparison.unlisted:
        result = result._replace(
            remarks=[*result.remarks, "it has moved to where `tollint check` does not look"]
        )
    if status == "unchanged" and not result.changes:
        return None
    if missing := _missing_sources(comparison, pair):
        result = _with_unreadable_defaults(result, missing)
    return result._replace(
        status=status, old_path=pair.old.shown if pair.old and status == "renamed" else None
    )


def _missing_sources(comparison: "Comparison", pair: Versions) -> Sequence[str]:
    """List the name sources of a rule file that this clone does not hold."""
    if tests := comparison.tests(pair):
        return tests[1].unavailable
    return [shown(submodule, comparison.start) for submodule in comparison.sources(pair).new_holes]


def _with_unreadable_defaults(file: FileDiff, missing: Sequence[str]) -> FileDiff:
    """Mark the changes to or from an unknown default, which a whole clone might show to be a large rise."""
    why = f"this clone does not hold {listed(missing)}, so the tests' defaults are unknown"

    def marked(change: Change) -> Change:
        if change.kind not in ("overridden", "restored"):
            return change
        return replace(change, cause="unreadable", reasons=[why])

    return file._replace(
        changes=list(map(marked, file.changes)),
        dormant=[edit._replace(change=marked(edit.change)) for edit in file.dormant],
    )


def _missing_rule_files(comparison: "Comparison") -> dict[Path, str]:
    """Find the submodules in which the settings name rule files, and which this clone does not hold."""
    found = {}
    for pattern, _, named_by, _ in comparison.places:
        for submodule in comparison.new.tree.missing_submodules(pattern.base):
            if named_by and pattern.base.is_relative_to(submodule):
                found[submodule] = (
                    "tests changed, and this clone does not hold the rule files in this submodule"
                )
    return found


def _what_judges(tested: _Tested) -> Hashable:
    tests, settings = tested
    return tests, tuple(settings.descriptive_keys)
