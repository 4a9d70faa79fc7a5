"""Counts the tests that each engine runs on each target, and finds those that nobody runs or claims."""

from collections import Counter, defaultdict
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

_Outcome = Literal["stopped", "unclaimed", "covered"]
"""A test does not run, runs without the support claim that it could have, or runs and lacks no claim."""


class Counts(NamedTuple):
    """How many of an engine's tests fare in each way on one target.

    The first four numbers add up to all the tests. The others count among the tests that run.
    """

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
    """What one skip does on the targets that were asked about."""

    skip: Skip
    platforms: Sequence[Platform]
    tests: int
    """How many it keeps from running, of those that a tier selects."""


class EngineCoverage(NamedTuple):
    """One engine's counts on each target, and its skips."""

    name: str
    config: str | None
    """None for an engine without a config, and for a tier file that stands alone."""
    is_in_ci: bool
    counts: Mapping[Target, Counts]
    skips: Sequence[SkipUse]
    """Those that apply on any of the targets."""
    locks: Mapping[str, int] = {}
    """By an arch, how many further tests do not run on some target because their metadata allows only it."""
    stands_alone: bool = False
    """Whether this is no engine, but a rule file by itself."""


class Coverage(NamedTuple):
    """Which tests the engines run, on every target in use."""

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
        """Return the targets in groups, within each of which every engine has the same counts."""
        return group_by(
            self.targets, lambda target: tuple(engine.counts.get(target) for engine in self.engines)
        )


class _Outcomes:
    """The names of the tests, by what some engine does with them on some target."""

    def __init__(self) -> None:
        self._rows: dict[tuple[MatchTable, _Outcome], BitMap] = defaultdict(BitMap)

    def add(self, outcome: _Outcome, table: MatchTable, rows: BitMap) -> None:
        self._rows[table, outcome] |= rows

    def names(self, wanted: _Outcome) -> set[str]:
        """Return the names of the tests that have this outcome anywhere."""
        found: set[str] = set()
        for (table, outcome), rows in self._rows.items():
            if outcome == wanted:
                found.update(table.names[row] for row in rows)
        return found


def coverage_of(evaluations: Sequence[Evaluation], tier: str | None = None) -> Coverage:
    """Count what each engine runs, in all tiers or in the one with a label or key."""
    test_sets = [need_names(evaluation.liveness.known_tests) for evaluation in evaluations]
    remarks = {text: None for known_tests in test_sets for text in known_tests.remarks_on_fates}
    goes_by = "key" if tier is None else _label_or_key(evaluations, tier)
    outcomes = _Outcomes()
    engines = []
    for evaluation in evaluations:
        tier_scope = Scope(evaluation.targets[0], tier, goes_by)
        engines.append(_engine_coverage(evaluation, tier_scope, outcomes))
    covered = outcomes.names("covered")
    unclaimed = outcomes.names("unclaimed") - covered
    nowhere = outcomes.names("stopped") - unclaimed - covered
    return Coverage(engines, sorted(nowhere), sorted(unclaimed), list(remarks))


def _engine_coverage(engine: Evaluation, tier: Scope, outcomes: _Outcomes) -> EngineCoverage:
    """Count an engine's tests on each target, and add to `outcomes` which of them run and are claimed."""
    counts: dict[Target, Counts] = {}
    stopped: dict[Skip, dict[Platform, BitMap]] = defaultdict(lambda: defaultdict(BitMap))
    locked = BitMap()
    for targets in alike_targets(engine):
        target = targets[0]
        not_run = reasons_not_to_run(engine, tier._replace(target=target))
        claimed = claims(engine, target)
        running = engine.rows - not_run.taken
        skipped = not_run["skipped"]
        relaxed = _relaxed_tests(engine, target.platform) if running else Partition([])
        own = Counts(
            runs=len(running),
            skipped=len(skipped) + len(not_run["metadata"]),
            deselected=len(not_run["deselected"]),
            dropped=len(not_run["unloadable"]) + len(not_run["disabled"]),
            claimed=running.intersection_cardinality(claimed[True]),
            loosened=running.intersection_cardinality(relaxed["loosened"]),
            overridden=running.intersection_cardinality(relaxed["overridden"]),
        )
        locked |= not_run["metadata"]
        counts |= dict.fromkeys(targets, own)
        for skip in engine.skips_on(target):
            stopped[skip][target.platform] |= skipped and skipped & engine.skips(target)[skip]
        outcomes.add("stopped", engine.table, not_run.taken)
        outcomes.add("unclaimed", engine.table, running & claimed[False])
        outcomes.add("covered", engine.table, running - claimed[False])
    uses = [
        SkipUse(skip, sorted(stopped[skip]), len(union(stopped[skip].values())))
        for skip in engine.rules.skips
        if skip in stopped
    ]
    ordered = {target: counts[target] for target in engine.targets}
    return EngineCoverage(
        name=engine.title,
        config=engine.config_path,
        is_in_ci=engine.is_in_ci,
        counts=ordered,
        skips=uses,
        locks=_by_lock(engine, locked),
        stands_alone=engine.stands_alone,
    )


def _by_lock(engine: Evaluation, rows: BitMap) -> dict[str, int]:
    """Count some tests by the only arch that their metadata allows."""
    counts: Counter[str] = Counter()
    for facts, some in engine.table.name_index.by_facts.split(rows):
        if facts and facts.only_arch:
            counts[facts.only_arch] += len(some)
    return dict(sorted(counts.items()))


@memoized
def _relaxed_tests(engine: Evaluation, platform: Platform) -> Partition[str]:
    """Divide the tests whose rules may let more pass than their defaults would.

    The key is `loosened` if a rule raises the tolerance, and `overridden` if it cannot be compared.
    """
    parts: list[tuple[str, BitMap]] = []
    for grading, rows in engine.gradings(platform).parts.items():
        if (grading.override or grading.validators) and grading.concession:
            parts.append((grading.concession, rows))
    return Partition(parts)


def _label_or_key(evaluations: Sequence[Evaluation], tier: str) -> Literal["label", "key"]:
    """Return whether `tier` is a label that CI asks for or a key in a tier file. Raise if it is neither.

    If it is a label in one engine and a key in another, it counts as a label.
    """
    files = [file for evaluation in evaluations for file in evaluation.tier_evaluations]
    labels = dict.fromkeys(scope.tier or "" for file in files for scope in file.tier_scopes)
    keys = dict.fromkeys(scope.tier or "" for file in files for scope in file.rules.scopes(Settings()))
    if tier not in labels | keys:
        raise no_such_tier("the project", tier, labels | keys)
    return "label" if tier in labels else "key"
