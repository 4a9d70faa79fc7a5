"""What trial runs show of each test, on each target."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pyroaring import BitMap

from tollint.harness import DEFAULTS, Platform, arch_of
from tollint.matching.dialects import GOOGLETEST, filter_patterns
from tollint.matching.prove import Budget, UndecidedError, find_name, may_overlap
from tollint.memo import memoized
from tollint.resolve.grading import Grading
from tollint.resolve.partition import union
from tollint.results.model import Runs, Setup
from tollint.rules.model import Skip, Tolerance
from tollint.rules.targets import Target, targets_for
from tollint.tuning.bounds import is_within
from tollint.tuning.evidence import Evidence
from tollint.tuning.verdicts import NO_LOG, Hold
from tollint.wording import count

_STRICTEST = Tolerance(*[min(min(row) for row in DEFAULTS.values() if row)] * 2)
"""The strictest default that tollint knows. An override below it is taken to be below an unknown one too."""


class Outcomes:
    def __init__(self, evidence: Evidence, trials: Sequence[Runs]) -> None:
        """Only `trials` show the canary. The evidence's other runs count against a test, and never for it."""
        self.evidence, self.trials = evidence, trials
        self.evaluation, self.catalog = evidence.evaluation, evidence.evaluation.catalog
        self.in_use = targets_for([], evidence.settings)
        self.missing = [target for target in self.in_use if not self.has_log(target)]

    def targets(self, *skips: Skip) -> list[Target]:
        """List the targets in use, and any other of a trial.

        Only these skips tell an arch's devices apart.
        """
        in_use = targets_for(skips, self.evidence.settings)
        others = (
            Target(arch_of(setup.device), setup.platform, setup.device)
            for setup in (runs.setup for runs in self.trials)
            if setup.device and setup.platform and not any(_was_on(setup, target) for target in in_use)
        )
        return [*in_use, *dict.fromkeys(others)]

    def has_log(self, target: Target) -> bool:
        return bool(self._trials_on(target))

    @memoized
    def _trials_on(self, target: Target) -> list[Runs]:
        return [runs for runs in self.trials if _was_on(runs.setup, target)]

    @memoized
    def runs_on(self, target: Target) -> list[Runs]:
        return [runs for runs in self.evidence.runs if _was_on(runs.setup, target)]

    @memoized
    def failed(self, target: Target) -> BitMap:
        return self._rows(test for runs in self.runs_on(target) for test in runs.failures)

    @memoized
    def passed(self, target: Target) -> BitMap:
        """Give the tests that were compared and never failed."""
        passed = self._rows(test for runs in self._trials_on(target) for test in runs.passed)
        return passed - self.failed(target) - self._uncompared

    @cached_property
    def _uncompared(self) -> BitMap:
        parts = self.catalog.roster.by_facts.parts.items()
        return union(rows for facts, rows in parts if not facts.is_compared)

    def _rows(self, tests: Iterator[str]) -> BitMap:
        return BitMap(row for row in map(self.evidence.row_of.get, tests) if row is not None)

    @memoized
    def runnable(self, target: Target) -> BitMap:
        """Give the tests that a trial could run there."""
        catalog = self.catalog
        locked = catalog.roster.locked_out_of(target.device)
        return catalog.rows - catalog.stand_in_rows - catalog.roster.unloadable - catalog.disabled - locked

    def matching(self, text: str, platform: Platform) -> BitMap:
        return self.catalog.matching(text, self.evaluation.rules.dialects[platform])

    @memoized
    def below_trial(self, platform: Platform) -> BitMap:
        """Give the tests whose override is, in either value, stricter than what the trial ran at."""
        parts = self.evaluation.gradings(platform).parts.items()
        known = union(
            rows
            for grading, rows in parts
            if grading.override
            and not all(
                is_within(one or _STRICTEST, grading.override.tolerance) for one in defaults_of(grading)
            )
        )
        return known | self._rows(
            test
            for runs in self.trials
            for test, failure in runs.failures.items()
            if (rule := self.evidence.grading(test, platform).override)
            and not all(
                is_within(one.tolerance, rule.tolerance) for one in failure.comparisons if one.tolerance
            )
        )

    def gap(self, text: str, rows: BitMap, target: Target) -> Hold | None:
        """Tell why the trial does not show all of `rows`, or all that their filter may match, on a target."""
        trials = self._trials_on(target)
        if not trials:
            return NO_LOG
        if unseen := (rows & self.runnable(target)) - self.passed(target) - self.failed(target):
            idle = unseen & (self._uncompared | self._rows(test for runs in trials for test in runs.idle))
            what = "compared nothing" if idle else "showed no result"
            return Hold("no-evidence", f"{self.some(idle or unseen)} {what} on {target}")
        if not self.evidence.is_open(text):
            return None
        if not any(_runs_all(runs.setup, text) for runs in trials):
            return Hold("no-evidence", f"the trial on {target} may not have run every test that it can match")
        seen = self.catalog.named(
            (self.passed(target) | self.failed(target)) & self.matching(text, target.platform)
        )
        for row in (rows & self.catalog.stand_in_rows) - self.catalog.guessed_rows:
            if not self.catalog.family_of[row].holds_any(seen):
                return Hold("no-evidence", f"no test of {self.catalog.names[row]} was compared on {target}")
        return None

    def failure(self, rows: BitMap, target: Target) -> str:
        """Say that some tests failed, and where. A run that does not tell its device counts for each."""
        test = self.catalog.example(rows)
        setups = [runs.setup for runs in self.runs_on(target) if test in runs.failures]
        where = f"on {target}" if any(setup.device for setup in setups) else f"in {setups[0].log}"
        return f"{self.some(rows)} failed {where}"

    def some(self, rows: BitMap) -> str:
        """Name one test and count the others."""
        return self.catalog.example(rows) + (
            f" and {count(len(rows) - 1, 'other test')}" if len(rows) > 1 else ""
        )


def defaults_of(grading: Grading) -> list[Tolerance | None]:
    """List the values at which a trial compares a test's outputs. None stands for an unknown one."""
    return [grading.default(one) for one in grading.outputs or [None] if grading.grade(one).takes_tolerance]


def _was_on(setup: Setup, target: Target) -> bool:
    """A run that does not tell its device or platform may have been on any."""
    devices = (setup.device, arch_of(setup.device)) if setup.device else (target.arch,)
    return target.arch in devices and setup.platform in (None, target.platform)


def _runs_all(setup: Setup, text: str) -> bool:
    """Tell whether a run reached every test that a filter can match."""
    if setup.selection is None or not setup.is_complete or setup.layout == "brief":
        return False
    wanted, _, unwanted = setup.selection.partition("-")
    taken, dropped = (
        [
            pattern
            for glob in part.split(":")
            if "DISABLED" not in glob
            for pattern in filter_patterns(glob, GOOGLETEST)
        ]
        for part in (wanted or "*", unwanted)
    )
    budget = Budget()
    try:
        return all(
            find_name([pattern], taken, budget).name is None
            and not any(
                may_overlap(pattern, one) and find_name([pattern, one], [], budget).name for one in dropped
            )
            for pattern in filter_patterns(text)
        )
    except UndecidedError:
        return False
