"""Counts the tests that each engine runs on each target, and finds those that nobody runs or claims."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pyroaring import BitMap

from tollint.grouping import group_by
from tollint.harness import Platform
from tollint.memo import memoized
from tollint.names.known_tests import need_names
from tollint.project.tier_files import no_such_tier
from tollint.resolve.engine_fates import alike_targets, claims, reasons_not_to_run
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.match_table import MatchTable
from tollint.resolve.partition import Partition, union
from tollint.rules.model import Skip
from tollint.rules.ruleset import Scope
from tollint.rules.targets import Target
from tollint.settings.model import Settings


class Counts(NamedTuple):
    """The first four add up to all the tests. The others count among those that run."""

    runs: int
    skipped: int
    deselected: int
    dropped: int
    """Those that do not load, or are disabled."""
    claimed: int
    loosened: int
    overridden: int
    """Those under a rule that cannot be compared with their default: it is unknown, or the rule is rms."""


class SkipUse(NamedTuple):
    skip: Skip
    platforms: Sequence[Platform]
    tests: int
    """How many it keeps from running, of those that a tier selects."""


class EngineCoverage(NamedTuple):
    name: str
    config: str
    is_in_ci: bool
    counts: Mapping[Target, Counts]
    skips: Sequence[SkipUse]
    """Those that apply on any of the targets."""


class Coverage(NamedTuple):
    engines: Sequence[EngineCoverage]
    nowhere: Sequence[str]
    """The tests that no engine runs on any target."""
    unclaimed: Sequence[str]
    """The bundle tests that run, but never under an engine that claims them there."""
    remarks: Sequence[str]

    @property
    def targets(self) -> list[Target]:
        return list({target: None for engine in self.engines for target in engine.counts})

    @property
    def columns(self) -> list[list[Target]]:
        """The targets, with those together on which every engine has the same counts."""
        return group_by(
            self.targets, lambda target: tuple(engine.counts.get(target) for engine in self.engines)
        )


def coverage_of(evaluations: Sequence[Evaluation], tier: str | None = None) -> Coverage:
    test_sets = [need_names(evaluation.liveness.known_tests) for evaluation in evaluations]
    remarks = {text: None for known_tests in test_sets for text in known_tests.remarks_on_fates}
    goes_by = "key" if tier is None else _label_or_key(evaluations, tier)
    standings: dict[tuple[MatchTable, str], BitMap] = defaultdict(BitMap)
    engines = [_engine_coverage(one, Scope(one.targets[0], tier, goes_by), standings) for one in evaluations]
    idle, exposed, safe = (
        {table.names[row] for (table, its), some in standings.items() if its == standing for row in some}
        for standing in ("idle", "exposed", "safe")
    )
    return Coverage(engines, sorted(idle - exposed - safe), sorted(exposed - safe), list(remarks))


def _engine_coverage(
    engine: Evaluation, tier: Scope, standings: dict[tuple[MatchTable, str], BitMap]
) -> EngineCoverage:
    """Count an engine's tests on each target, and add to `standings` which of them run and are claimed."""
    counts: dict[Target, Counts] = {}
    stopped: dict[Skip, dict[Platform, BitMap]] = defaultdict(lambda: defaultdict(BitMap))
    for targets in alike_targets(engine):
        target = targets[0]
        hindered, claimed = reasons_not_to_run(engine, tier._replace(target=target)), claims(engine, target)
        running, skipped = engine.rows - hindered.taken, hindered["skipped"]
        conceded = _concessions(engine, target.platform) if running else Partition([])
        own = Counts(
            len(running),
            len(skipped) + len(hindered["metadata"]),
            len(hindered["deselected"]),
            len(hindered["unloadable"]) + len(hindered["disabled"]),
            *map(
                running.intersection_cardinality,
                (claimed[True], conceded["loosened"], conceded["overridden"]),
            ),
        )
        counts |= dict.fromkeys(targets, own)
        for skip in engine.skips_on(target):
            stopped[skip][target.platform] |= skipped and skipped & engine.skips(target)[skip]
        standings[engine.table, "idle"] |= hindered.taken
        standings[engine.table, "exposed"] |= running & claimed[False]
        standings[engine.table, "safe"] |= running - claimed[False]
    uses = [
        SkipUse(skip, sorted(stopped[skip]), len(union(stopped[skip].values())))
        for skip in engine.rules.skips
        if skip in stopped
    ]
    ordered = {target: counts[target] for target in engine.targets}
    return EngineCoverage(engine.engine or "", engine.rules.source.path, engine.is_in_ci, ordered, uses)


@memoized
def _concessions(engine: Evaluation, platform: Platform) -> Partition[str]:
    gradings = engine.gradings(platform).parts.items()
    ruled = ((grading, rows) for grading, rows in gradings if grading.override or grading.validators)
    return Partition((kind, rows) for grading, rows in ruled if (kind := grading.concession))


def _label_or_key(evaluations: Sequence[Evaluation], tier: str) -> Literal["label", "key"]:
    """CI asks for labels. So where one engine has the label, another's key of that name does not count."""
    files = [file for evaluation in evaluations for file in evaluation.tier_evaluations]
    labels = dict.fromkeys(scope.tier or "" for file in files for scope in file.tier_scopes)
    keys = dict.fromkeys(scope.tier or "" for file in files for scope in file.rules.scopes(Settings()))
    if tier not in labels | keys:
        raise no_such_tier("the project", tier, labels | keys)
    return "label" if tier in labels else "key"
