"""Tells what the runs of the config from `probe` show of each test, on each target."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from pyroaring import BitMap

from tollint.harness import Platform, arch_of
from tollint.matching.dialects import GOOGLETEST, filter_patterns
from tollint.matching.pattern import Pattern
from tollint.matching.prove import Budget, UndecidedError, find_name, may_overlap
from tollint.memo import memoized
from tollint.resolve.partition import union
from tollint.rules.model import Skip, Tolerance
from tollint.rules.targets import Target, targets_for
from tollint.tuning.config import TunedConfig, gradings_by_row
from tollint.tuning.decisions import NO_LOG, KeepReason
from tollint.tuning.evidence import JudgedRuns
from tollint.tuning.results.model import Failure, Setup
from tollint.tuning.trial import defaults_of
from tollint.wording import count


class TargetResults(NamedTuple):
    """The tests, grouped by their result on one target."""

    compared: BitMap
    """The tests that every engine compared or declined in a sound run, and at least one compared."""
    declined: BitMap
    """Those that each engine declined."""
    failed: BitMap
    """Those that failed in any run at all."""
    suspects: BitMap
    """Those that passed just before the program died, in any run at all."""

    @property
    def passed(self) -> BitMap:
        return self.compared - self.failed


class Outcomes:
    def __init__(self, config: TunedConfig, engines: Sequence[str], every: Sequence[JudgedRuns]) -> None:
        self.config, self.table = config, config.evaluation.table
        self._engines, self._every = engines, every
        self.trials = [runs for runs in every if not runs.shortfall]
        self.in_use = targets_for([], config.settings)
        self.missing = [target for target in self.in_use if not self.has_log(target)]

    def targets(self, *skips: Skip) -> list[Target]:
        """List the targets in use and those of the logs. Only `skips` tell an arch's devices apart."""
        in_use = targets_for(skips, self.config.settings)
        others: dict[Target, None] = {}
        for setup in (runs.setup for runs in self.trials):
            if setup.device and setup.platform and not any(_was_on(setup, target) for target in in_use):
                others[Target(arch_of(setup.device), setup.platform, setup.device)] = None
        return [*in_use, *others]

    def has_log(self, target: Target) -> bool:
        """Tell whether each engine has a sound log of the config from `probe` on a target."""
        return all(self._trials_by_engine(target))

    @memoized
    def _trials_by_engine(self, target: Target) -> list[list[JudgedRuns]]:
        trials = [runs for runs in self.trials if _was_on(runs.setup, target)]
        return [[runs for runs in trials if runs.engine == engine] for engine in self._engines]

    @memoized
    def _runs_against(self, target: Target) -> list[JudgedRuns]:
        """List the runs whose failures count on a target. A run on no known target counts on each."""
        return [
            runs
            for runs in self._every
            if _was_on(runs.setup, target) or not any(_was_on(runs.setup, other) for other in self.targets())
        ]

    @memoized
    def on(self, target: Target) -> TargetResults:
        answered, compared = self.table.rows, BitMap()
        for trials in self._trials_by_engine(target):
            own = union(map(self._compared_in, trials))
            answered = answered & (own | union(self._rows(runs.runs.declined) for runs in trials))
            compared |= own
        against = [runs.runs for runs in self._runs_against(target)]
        return TargetResults(
            compared=answered & compared,
            declined=answered - compared,
            failed=union(self._rows(runs.failures) for runs in against),
            suspects=union(self._rows(runs.suspects) for runs in against),
        )

    @memoized
    def _compared_in(self, trial: JudgedRuns) -> BitMap:
        tests = {*trial.runs.passed, *trial.runs.failures} & self.config.row_of.keys()
        return self._rows(filter(trial.used_the_reference_of_ci, tests)) - self.never_compared

    @cached_property
    def never_compared(self) -> BitMap:
        """The tests whose metadata says that they compare nothing."""
        parts = self.table.name_index.by_facts.parts.items()
        return union(rows for facts, rows in parts if not facts.is_compared)

    def _rows(self, tests: Iterable[str]) -> BitMap:
        return BitMap(row for row in map(self.config.row_of.get, tests) if row is not None)

    @memoized
    def runnable(self, target: Target) -> BitMap:
        """Return the tests that could run on a target if the config skipped none."""
        table = self.table
        locked = table.name_index.locked_out_of(target.device)
        return table.rows - table.sample_rows - table.name_index.unloadable - table.disabled - locked

    def matching(self, text: str, platform: Platform) -> BitMap:
        return self.table.matching(text, self.config.file.rules.dialects[platform])

    def failures(self, row: int, target: Target) -> list[Failure]:
        """List the failures of a test that count on a target."""
        test = self.table.names[row]
        return [runs.runs.failures[test] for runs in self._runs_against(target) if test in runs.runs.failures]

    def tried_at(self, row: int, platform: Platform) -> list[Tolerance | None]:
        """List the tolerances that the config from `probe` gives a test's outputs. None is an unknown one."""
        grading = gradings_by_row(self.config.as_run, platform)[row]
        defaults = defaults_of(grading)
        return [grading.override.tolerance] if grading.override and defaults else defaults

    def lack_of_evidence(self, text: str, rows: BitMap, target: Target, excused: BitMap) -> KeepReason | None:
        """Return why the logs lack results on a target for some tests that a filter may match, or None.

        The `excused` tests need not have been compared.
        """
        if not self.has_log(target):
            is_special_device = target not in self.missing and ":" in target.arch
            why = f"no trial ran on {target}; run one there"
            return KeepReason("no-evidence", why) if is_special_device else NO_LOG
        results = self.on(target)
        unseen = (rows & self.runnable(target)) - results.compared - results.failed - excused
        if unseen:
            return KeepReason("no-evidence", self._why_unseen(unseen, target))
        if not self.config.is_open(text):
            return None
        for trials in self._trials_by_engine(target):
            if not any(_selects_all(runs.setup, text) for runs in trials):
                why = f"the trial on {target} may not have run every test that it can match"
                return KeepReason("no-evidence", f"{why}; run it with the filter that `tollint probe` prints")
        matched = self.matching(text, target.platform)
        seen = self.table.named(matched & results.compared | matched & results.failed | matched & excused)
        for row in (rows & self.table.sample_rows) - self.table.guessed_rows:
            if not self.table.family_of[row].holds_any(seen):
                why = f"no test of {self.table.names[row]} was compared on {target}"
                return KeepReason("no-evidence", f"{why}; run the trial with a build that has them")
        return None

    def _why_unseen(self, unseen: BitMap, target: Target) -> str:
        """Say why some tests have no result that counts, and what to run."""
        if declined := unseen & self.on(target).declined:
            return f"the engine declined {self.some(declined)} on {target}"
        if canaries := unseen & union(self._rows(trial.runs.skipped) for trial in self.trials):
            why = f"{self.some(canaries)} is the canary, which the trial skips"
            return f"{why}; add the logs of a second trial, from `tollint probe --canary OTHER_TEST`"
        ran, idle = self._ran_and_idle(target)
        if uncompared := unseen & idle:
            return f"{self.some(uncompared)} compared nothing on {target}"
        golden = BitMap(row for row in unseen & ran if self.config.has_golden_data(self.table.names[row]))
        if golden:
            why = f"on {target}, {self.some(golden)} did not use the golden data that CI compares with"
            return f"{why}; run `dvc pull`, and then the trial again"
        return f"{self.some(unseen)} showed no result on {target}; run the trial with that in its filter"

    @memoized
    def _ran_and_idle(self, target: Target) -> tuple[BitMap, BitMap]:
        trials = [runs.runs for some in self._trials_by_engine(target) for runs in some]
        ran = union(self._rows(runs.passed) for runs in trials)
        return ran, union(self._rows(runs.idle) for runs in trials) | (ran & self.never_compared)

    def failure(self, rows: BitMap, target: Target) -> str:
        """Say that some tests failed, and where."""
        test = self.table.example(rows)
        failing = [runs for runs in self._runs_against(target) if test in runs.runs.failures]
        is_in_trial = any(not runs.shortfall for runs in failing)
        return f"{self.some(rows)} failed " + (
            f"on {target}" if is_in_trial else f"in {failing[0].setup.log}"
        )

    def some(self, rows: BitMap) -> str:
        """Name one test and count the others."""
        test = self.table.example(rows)
        return f"{test} and {count(len(rows) - 1, 'other test')}" if len(rows) > 1 else test


def _was_on(setup: Setup, target: Target) -> bool:
    """Tell whether a run may have been on a target. One that names no device or platform may be on any."""
    devices = (setup.device, arch_of(setup.device)) if setup.device else (target.arch,)
    return target.arch in devices and setup.platform in (None, target.platform)


def _selects_all(setup: Setup, text: str) -> bool:
    """Tell whether a run's GoogleTest filter takes every test that a config's filter can match."""
    if setup.selection is None:
        return False
    wanted, _, unwanted = setup.selection.partition("-")
    if not unwanted and text in wanted.split(":"):
        return True
    taken, dropped = _patterns_in(wanted or "*"), _patterns_in(unwanted)
    budget = Budget()
    try:
        for pattern in filter_patterns(text):
            if find_name([pattern], taken, budget).name is not None:
                return False
            for exclude in dropped:
                if may_overlap(pattern, exclude) and find_name([pattern, exclude], [], budget).name:
                    return False
    except UndecidedError:
        return False
    return True


def _patterns_in(globs: str) -> list[Pattern]:
    enabled = [glob for glob in globs.split(":") if "DISABLED" not in glob]
    return [pattern for glob in enabled for pattern in filter_patterns(glob, GOOGLETEST)]
