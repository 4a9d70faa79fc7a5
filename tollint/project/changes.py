"""What a change does to tests: the rule files' changes, the tests' own, and what could not be read."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from tollint.diff.compare import compare
from tollint.diff.facts import FactChanges, compare_tests
from tollint.diff.model import Change, Diff, FileDiff, Status, file_badness, worst_first
from tollint.diff.net import unread_changes
from tollint.formats.hipdnn import CONFIGS
from tollint.names.inventory import Inventory
from tollint.project.discovery import first_fault, usable
from tollint.project.engines import engines_served
from tollint.project.reassignment import reassigned_tiers
from tollint.project.renames import Versions
from tollint.project.snapshot import expect_filters
from tollint.resolve.evaluation import Evaluation
from tollint.rules.targets import alike, targets_for
from tollint.settings.model import Settings
from tollint.tree.base import shown

if TYPE_CHECKING:
    from tollint.project.comparison import Comparison


def diff_of(comparison: "Comparison") -> Diff:
    pairs = _touched(comparison)
    spared = {
        pair
        for pair, near in comparison.neighbourhoods.items()
        if not (near.touched.has_other_facts or near.is_matched_by(pair.latest))
    }
    compared_pairs = [pair for pair in pairs if pair not in spared]
    expect_filters(
        (pair.latest, tests[1])
        for pair in compared_pairs
        if (tests := comparison.tests(pair))
        and tests[0] is not tests[1]
        and pair.latest.format is not CONFIGS
    )
    files = [
        _with_engines(comparison, pair, file)
        for pair in compared_pairs
        if (file := _compare(comparison, pair))
    ]
    files += reassigned_tiers(comparison, compare_versions)
    tested = [(tests, comparison.settings(pair)) for pair in pairs if (tests := comparison.tests(pair))]
    by_file: dict[Path, dict[str, Change]] = defaultdict(dict)
    edited: set[Path] = set()
    for ((old, new), settings), *_ in alike(tested, _what_judges):
        found = compare_tests(old, new, settings) if old is not new else FactChanges({}, ())
        edited.update(found.unjudged)
        for path, changes in found.by_file.items():
            by_file[path] |= {repr(change): change for change in changes}
    for path, why in comparison.unreadable.items():
        by_file[path][why] = Change("undecided", reasons=[why])
    targets = (
        list({target: None for _, settings in tested for target in targets_for([], settings)})
        if by_file
        else []
    )
    files += (
        FileDiff(
            shown(path, comparison.start),
            worst_first(changes.values()),
            targets,
            status=_status_of(comparison, path),
        )
        for path, changes in by_file.items()
    )
    labels = comparison.old.tree.label, comparison.new.tree.label
    if comparison.old is comparison.new:
        labels = (
            (comparison.pairs[0].old or comparison.pairs[0].latest).shown,
            comparison.pairs[0].latest.shown,
        )
    inventories = list({new: None for (_, new), _ in tested})
    compared = Counter(pair.latest.format.noun for pair in pairs)
    if inventories:
        every = (
            Inventory(list({one: None for new in inventories for one in new.sources}))
            if inventories[1:]
            else inventories[0]
        )
        compared["test"] = len(every.names) + len(every.families)
    joined = (comparison.workspace.names.joined(new.sources, new.unavailable) for new in inventories)
    return Diff(
        *labels,
        sorted(files, key=file_badness),
        list({text: None for new in joined for text in new.remarks}),
        dict(compared),
        sorted(shown(path, comparison.start) for path in edited),
        untouched=len(comparison.pairs) - len(pairs),
    )


def _touched(comparison: "Comparison") -> list[Versions]:
    """Where a project has several sets of name sources, leave out the files of each untouched one."""
    groups = list(
        alike(comparison.pairs, lambda pair: tuple(comparison.new.wanted_sources(pair.latest.path)))
    )
    kept = {
        pair for some in groups if len(groups) == 1 or any(map(comparison.is_affected, some)) for pair in some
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
    return result._replace(
        status=status, old_path=pair.old.shown if pair.old and status == "renamed" else None
    )


def _what_judges(tested: tuple[tuple[Inventory, Inventory], Settings]) -> Hashable:
    tests, settings = tested
    return tests, *map(tuple, (settings.archs, settings.platforms_in_use, settings.descriptive_keys))


def compare_versions(
    pair: Versions, settings: Settings, tests: tuple[Inventory, Inventory] | None
) -> FileDiff:
    """A version that is absent has no rules. So has an old one that is broken, or no repair could merge."""
    absent = pair.latest.rules.emptied()
    old, new = (file.rules if file else absent for file in pair)
    remarks = []
    if foreign := new.foreign or old.foreign:
        if not (old.entries or new.entries):
            changes = list(unread_changes(old, new, settings, None))
            return FileDiff(
                pair.latest.shown, changes, remarks=[f"it holds {foreign}, whose tests tollint cannot tell"]
            )
        remarks.append(f"one version holds {foreign}, and counts as having no rules")
    if old.fatal_faults:
        remarks.append(f"the old version is broken, and counts as having no rules: {first_fault(old)}")
        old = absent
    evaluation = Evaluation.of(usable(new, pair.latest.path), settings, tests[1] if tests else None, [old])
    return compare(evaluation, old, settings, tests)._replace(remarks=remarks)
