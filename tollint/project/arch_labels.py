"""The producer of the changes that an arch label in one tier file makes in the tier files beside it.

TheRock's runner gathers the arch labels of a whole folder, picks the one that fits the GPU best, and asks
every tier file for it. A file that lacks that label runs nothing on that GPU.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tollint.diff.model import Action, Change, ComparedFile, Effect, FileDiff, FilterChange, Kind, TierChange
from tollint.formats.tiers import TIERS
from tollint.formats.tiers.model import ARCH_LABEL
from tollint.grouping import group_by
from tollint.harness import RUNNER_ARCHS, Platform, arch_of, label_covers, runner_labels
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.compared_tests import read_tests
from tollint.project.comparison import Comparison, judging_settings, source_set
from tollint.project.discovery import RuleFile, SearchPlace
from tollint.project.producer import Contribution
from tollint.project.snapshot import Snapshot
from tollint.project.versions import Versions
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import union
from tollint.rules.targets import Target
from tollint.settings.model import Settings
from tollint.tree.patterns import PathPattern


class _Gap(NamedTuple):
    """An arch label that the runner asks a tier file for, and that only a sibling has."""

    label: str
    sibling: str


def changes_in_arch_labels(comparison: Comparison) -> Contribution:
    """Find the tier files that now lack an arch label which a sibling has, and those that no longer do."""
    files = []
    for pair in [] if comparison.is_of_two_files else _tier_files_to_compare(comparison):
        if effects := list(_effects(comparison, pair)):
            files.append(FileDiff(effects[0].file, effects))
    return Contribution(files, {})


def _tier_files_to_compare(comparison: Comparison) -> list[Versions]:
    """List the tier files on both sides in whose folders some tier file changed."""
    pairs = [pair for pair in comparison.pairs if pair.latest.has_tiers]
    if comparison.paths:  # an edit in those paths reaches the files beside them
        named = {path for pair in pairs for path in pair.paths}
        for folder in {pair.latest.path.parent for pair in pairs if pair.status != "unchanged"}:
            olds, news = (
                _files_in(comparison.old, folder, comparison.start),
                _files_in(comparison.new, folder, comparison.start),
            )
            pairs += (Versions(olds[path], news[path]) for path in sorted(olds.keys() & news.keys() - named))
    return [pair for pair in pairs if pair.old and pair.new and _has_other_siblings(comparison, pair)]


def _has_other_siblings(comparison: Comparison, pair: Versions) -> bool:
    olds = _files_in(comparison.old, pair.earliest.path.parent, comparison.start)
    news = _files_in(comparison.new, pair.latest.path.parent, comparison.start)
    if not (olds.keys() | news.keys()) - pair.paths:
        return False
    return olds.keys() != news.keys() or not all(olds[path].says_the_same_as(news[path]) for path in olds)


@memoized
def _files_in(side: Snapshot, folder: Path, start: Path | None) -> Mapping[Path, RuleFile]:
    """Return the tier files in a folder, whether or not the settings name them."""
    return side.search([SearchPlace(PathPattern(folder, TIERS.siblings), TIERS)], start).files


def _effects(comparison: Comparison, pair: Versions) -> Iterator[Effect]:
    """Yield the tests of one file that stop running on some GPUs for lack of a label, or run again."""
    if pair.earliest.rules.fatal_faults or pair.latest.rules.fatal_faults:
        return
    settings = judging_settings(comparison, pair).on_all_targets
    before = _gaps(comparison.old, pair.earliest, settings, comparison.start)
    after = _gaps(comparison.new, pair.latest, settings, comparison.start)
    if before.keys() == after.keys():
        return
    old_tests, new_tests = read_tests(comparison, source_set(comparison, pair)).sides or (None, None)
    file = ComparedFile(pair.latest.shown, has_names=new_tests is not None)
    line = pair.latest.rules.line_of(pair.latest.rules.headline)
    for gap, targets in _by_gap(after, before):
        action = Action("unshared", "tier", (ARCH_LABEL + gap.label,), new=(gap.sibling,))
        for change in _tier_changes("deselected", pair.earliest, old_tests, settings, gap.label, targets):
            change = change._replace(cause="label", new_lines=[line])
            yield Effect(file, change, action, change.tests or change.by_filter.filters)
    for gap, targets in _by_gap(before, after):
        action = Action("unshared", "tier", (ARCH_LABEL + gap.label,))
        for change in _tier_changes("selected", pair.latest, new_tests, settings, gap.label, targets):
            yield Effect(
                file, change._replace(new_lines=[line]), action, change.tests or change.by_filter.filters
            )


def _gaps(side: Snapshot, file: RuleFile, settings: Settings, start: Path | None) -> dict[Target, _Gap]:
    """Map each of the runner's targets on which a tier file runs nothing to the label that it lacks."""
    own = _labels(file)
    holders = {
        label: other.shown
        for other in _files_in(side, file.path.parent, start).values()
        for label in _labels(other)
    }
    gaps = {}
    for arch, platform in product(RUNNER_ARCHS, settings.platforms_in_use):
        if settings.devices and not any(label_covers(arch, arch_of(device)) for device in settings.devices):
            continue
        for label in runner_labels(arch):
            if (label, platform) in own:
                break
            if (label, platform) in holders:
                gaps[Target(arch, platform, arch)] = _Gap(label, holders[label, platform])
                break
    return gaps


@memoized
def _labels(file: RuleFile) -> set[tuple[str, Platform]]:
    """Return the arch labels that a tier file gives to some suite, each with its platform."""
    labels = set()
    for scope in () if file.rules.fatal_faults else file.rules.scopes(Settings()):
        for ranking in file.rules.rankings("selection", scope):
            if ranking.tier_run and ranking.tier_run.arch and ranking.tier_run.gtest_filter:
                labels.add((ranking.tier_run.arch, scope.target.platform))
    return labels


def _by_gap(
    gaps: Mapping[Target, _Gap], others: Mapping[Target, _Gap]
) -> Iterator[tuple[_Gap, list[Target]]]:
    """Yield each gap with those of its targets on which the other side has none."""
    for targets in group_by((target for target in gaps if target not in others), gaps.__getitem__):
        yield gaps[targets[0]], targets


def _tier_changes(
    kind: Kind,
    file: RuleFile,
    tests: KnownTests | None,
    settings: Settings,
    arch: str,
    targets: Sequence[Target],
) -> Iterator[Change]:
    """Yield, for each tier of a file, all that it would run on some targets."""
    evaluation = Evaluation.of(file.rules, settings, tests)
    platforms = {target.platform for target in targets}
    platform = min(platforms) if len(platforms) == 1 else None
    for asked in evaluation.tier_scopes:
        scopes = [] if asked.is_alias else [asked._replace(target=target) for target in targets]
        names = evaluation.table.named(union(map(evaluation.selected, scopes)))
        runs = [run for scope in scopes for run in evaluation.rankings("selection", scope)]
        patterns = [text for run in runs for rule in run.rules if rule.effect for text, _ in rule.filters]
        size = len(names) if names and evaluation.liveness.is_countable(runs) else None
        sizes = (size, 0) if kind == "deselected" else (0, size)
        tier = TierChange(asked.tier or "", arch, platform, *sizes)
        if names:
            yield Change(kind, names, tier=tier)
        elif patterns and (not tests or any(map(evaluation.liveness.may_reach_others, patterns))):
            yield Change(kind, tier=tier, by_filter=FilterChange(list(dict.fromkeys(patterns))))
