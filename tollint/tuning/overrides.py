"""Removes and lowers the overrides that a run of the config from `probe` shows to be too loose."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.harness import Platform, device_names
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.name_index import ported
from tollint.resolve.partition import union
from tollint.rules.model import Override, Tolerance, Written
from tollint.rules.targets import Target, platforms_of
from tollint.tuning.bounds import (
    Mismatch,
    bound,
    is_within,
    least_rtol,
    loosest,
    mismatches_of,
    rounded_up,
    tightest,
)
from tollint.tuning.config import gradings_by_row
from tollint.tuning.decisions import NO_LOG, KeepReason, Plan, RuleEdit
from tollint.tuning.outcomes import Outcomes
from tollint.tuning.results.model import Failure
from tollint.tuning.trial import defaults_of
from tollint.wording import count, number

ByPlatform = dict[Platform, BitMap]
"""Some tests on each platform, since a glob can match others on Windows."""


class _Survivor(NamedTuple):
    """An override that stays, with its values after the edit."""

    line: int
    tolerance: Tolerance


class OverrideTightener:
    """Lowers or removes a config's overrides, in order, so that it knows what each test would fall to."""

    def __init__(self, outcomes: Outcomes, unskipped: Evaluation, plan: Plan, headroom: float) -> None:
        """Take the logs' results. `unskipped` has the skips that remain, under which results do not count."""
        self._outcomes, self._plan, self._headroom = outcomes, plan, headroom
        self._evaluation = outcomes.config.evaluation
        self._platforms = platforms_of(outcomes.targets())
        self._running = {target: _running_on(target, unskipped) for target in outcomes.targets()}
        self._beneath: dict[Platform, dict[int, _Survivor]] = {platform: {} for platform in self._platforms}
        """By row, the last of the overrides so far that still matches a test."""

    def keep(self, rule: Override, reason: KeepReason) -> None:
        """Leave an override as it is."""
        self._plan.keep(rule, reason)
        self._survives(rule, rule.filters, rule.tolerance)

    def tighten(self, rule: Override) -> None:
        """Remove the filters that an override does not need, and lower its values for the others."""
        if self._outcomes.missing:
            self.keep(rule, NO_LOG)
            return
        reasons = self._reasons_to_keep(rule)
        self._plan.remove_all_but(reasons, rule)
        if reasons:
            self._lower(rule, reasons)

    def _survives(self, rule: Override, filters: Iterable[Written], tolerance: Tolerance) -> None:
        for platform, rows in self._matched(filters).items():
            self._beneath[platform].update(dict.fromkeys(rows, _Survivor(rule.line, tolerance)))

    # Whether a filter can go

    def _reasons_to_keep(self, rule: Override) -> dict[Written, KeepReason]:
        """Return the filters of an override that must stay, each with the reason.

        A filter for a C++ test that a bundle replaces stays or goes with that bundle.
        """
        reasons = {}
        for written in rule.filters:
            if reason := self._reason_to_keep(rule, written):
                reasons[written] = reason
        for written in list(reasons):
            successors = self._successors(written)
            heirs = [other for other in rule.filters if successors and self._rows(other) & successors]
            if heirs and self._is_dead(written) and reasons.keys().isdisjoint(heirs):
                del reasons[written]
                continue
            for heir in heirs:
                reasons.setdefault(heir, KeepReason("no-evidence", "the test's old name must keep the rule"))
        return {written: reasons[written] for written in rule.filters if written in reasons}

    def _reason_to_keep(self, rule: Override, written: Written) -> KeepReason | None:
        outcomes, won = self._outcomes, self._won(rule, [written])
        tests = won if any(won.values()) else self._matched([written])
        if lack := self._lack_of_evidence(written, tests):
            return lack
        for target, rows in self._where_running(tests):
            if failed := rows & outcomes.on(target).failed:
                why = f"{outcomes.failure(failed, target)}, and leaves no room for lower values"
                return KeepReason("needed", why)
        if not self._runs_anywhere(tests) and (reason := self._reason_to_keep_unused(tests)):
            return reason
        if self._evaluation.liveness.may_match_others(written.text):
            return KeepReason("no-evidence", "it may match tests that tollint does not know")
        return self._obstacle(rule, won)

    def _lack_of_evidence(self, written: Written, tests: ByPlatform) -> KeepReason | None:
        """Return why the logs do not cover all tests of a filter, or None if they do.

        A test that the engine declines, or that compares nothing, has no tolerance and needs no result.
        """
        outcomes = self._outcomes
        for target, rows in self._where_running(tests):
            excused = (rows & outcomes.on(target).declined) | (rows & outcomes.never_compared)
            if lack := outcomes.lack_of_evidence(written.text, rows, target, excused):
                return lack
        return None

    def _reason_to_keep_unused(self, tests: ByPlatform) -> KeepReason | None:
        """Return why an override on tests that stay skipped must stay, or None if they all passed."""
        outcomes = self._outcomes
        runnable = {target: tests[target.platform] & outcomes.runnable(target) for target in self._running}
        if not any(runnable.values()):
            return KeepReason("no-evidence", "it matches no test that ran")
        for target, rows in runnable.items():
            results = outcomes.on(target)
            if (rows - results.compared - results.declined) or (rows & results.failed):
                return KeepReason("no-evidence", "its tests stay skipped, and did not all pass the trial")
        return None

    def _obstacle(self, rule: Override, released: ByPlatform) -> KeepReason | None:
        """Return why some tests that passed cannot fall to an earlier override or their defaults, or None."""
        for platform, rows in released.items():
            for row in rows:
                earlier = self._beneath[platform].get(row)
                test, tried = self._outcomes.table.names[row], self._outcomes.tried_at(row, platform)
                defaults = defaults_of(gradings_by_row(self._evaluation, platform)[row])
                fallbacks = [earlier.tolerance] * len(defaults) if earlier else defaults
                fall = (
                    f"without it, {test} would fall to {f'line {earlier.line}' if earlier else 'its default'}"
                )
                if None in fallbacks:
                    return KeepReason("no-evidence", f"{fall}, which tollint does not know")
                if not all(value and is_within(value, rule.tolerance) for value in fallbacks):
                    return KeepReason("needed", f"{fall}, which is looser")
                is_unchanged = all(value == rule.tolerance for value in fallbacks)
                if not is_unchanged and tried != fallbacks and not _all_within(tried, fallbacks):
                    return KeepReason("no-evidence", f"{fall}, which is stricter than the trial")
        return None

    def _is_dead(self, written: Written) -> bool:
        return not self._rows(written) and not self._outcomes.config.is_open(written.text)

    def _successors(self, written: Written) -> BitMap:
        """Return the bundles that replace the C++ tests which a filter matches."""
        liveness = self._evaluation.liveness
        if not liveness.known_tests.former_names:
            return BitMap()
        rows_now = ported(liveness.known_tests)[1]
        former = liveness.former.matching(written.text, self._evaluation.dialects[0])
        return BitMap(rows_now[row] for row in former)

    # How far the values can come down

    def _lower(self, rule: Override, reasons: dict[Written, KeepReason]) -> None:
        won = self._won(rule, reasons)
        doubt = self._reason_not_to_lower(rule, reasons, won)
        mismatches = [] if doubt else mismatches_of(self._failures(won))
        tolerance = rule.tolerance if doubt else self._least(rule.tolerance, won, mismatches)
        self._survives(rule, reasons, tolerance)
        if tolerance == rule.tolerance:
            for written, reason in reasons.items():
                self._plan.keep(rule, doubt or reason, [written])
            return
        self._plan.editor.set_tolerance(rule, rule.tolerance, tolerance)
        self._plan.editor.comment(rule, f"Lowered from {rule}. {self._grounds(mismatches, tolerance)}")
        self._plan.edits.append(RuleEdit(rule, "lowered", f"from {rule} to {tolerance}"))

    def _reason_not_to_lower(
        self, rule: Override, reasons: dict[Written, KeepReason], won: ByPlatform
    ) -> KeepReason | None:
        """Return why the logs do not show all the errors that an override must allow, or None if they do."""
        outcomes = self._outcomes
        for written, reason in reasons.items():
            if not self._rows(written) and not self._is_dead(written):
                return reason
            if lack := self._lack_of_evidence(written, self._won(rule, [written])):
                return lack
        if not self._runs_anywhere(won):
            return next(iter(reasons.values()))
        for target, rows in self._where_running(won):
            results = outcomes.on(target)
            for row in rows & results.failed:
                is_measured = not any(failure.symptoms for failure in outcomes.failures(row, target))
                if not is_measured or row not in results.compared:
                    what = outcomes.failure(BitMap([row]), target)
                    return KeepReason("needed", f"{what}, and no sound trial tells how much it needs")
            for row in rows & outcomes.runnable(target):
                if None in outcomes.tried_at(row, target.platform):
                    why = f"{outcomes.table.names[row]} ran at a default that tollint does not know"
                    return KeepReason("no-evidence", f"{why}; add a name source that has it, and probe again")
        return None

    def _failures(self, won: ByPlatform) -> Iterator[Failure]:
        for target, rows in self._where_running(won):
            for row in rows & self._outcomes.on(target).failed:
                yield from self._outcomes.failures(row, target)

    def _least(self, present: Tolerance, won: ByPlatform, mismatches: Sequence[Mismatch]) -> Tolerance:
        """Return the lowest atol and rtol that the logs show to be enough. Neither ever rises."""
        tried, floors = [mismatch.at for mismatch in mismatches], []
        for platform, rows in won.items():
            for row in rows:
                tried += filter(None, self._outcomes.tried_at(row, platform))
                floors += self._floors(row, platform)
        if not tried or not is_within(loosest(tried), present):
            return present
        floor = tightest([loosest([*tried, *floors]), present])
        if not mismatches:
            return floor

        def atol_at(rtol: float) -> float:
            return max(rounded_up(bound(mismatches, rtol) * self._headroom), floor.atol)

        if atol_at(floor.rtol) <= present.atol:
            return Tolerance(atol_at(floor.rtol), floor.rtol)
        atol = min(present.atol, atol_at(present.rtol))
        if bound(mismatches, present.rtol) > atol:
            return present
        rtol = rounded_up(least_rtol(mismatches, atol / self._headroom) * self._headroom)
        return Tolerance(atol, min(present.rtol, max(rtol, floor.rtol)))

    def _floors(self, row: int, platform: Platform) -> list[Tolerance]:
        """List the least tolerances that a test must keep: its defaults, or what it ran at plus headroom."""
        grading = gradings_by_row(self._outcomes.config.as_run, platform)[row]
        floors = list(filter(None, defaults_of(grading)))
        if grading.override:
            floors.append(
                Tolerance(*(rounded_up(value * self._headroom) for value in grading.override.tolerance))
            )
        return floors

    def _grounds(self, mismatches: Sequence[Mismatch], tolerance: Tolerance) -> str:
        runs = count(sum(runs.runs.count for runs in self._outcomes.trials), "trial run")
        if not mismatches:
            return f"In {runs}, none of its tests needed more than these values."
        least = number(rounded_up(bound(mismatches, tolerance.rtol), 3))
        return f"In {runs}, atol {least} with rtol {number(tolerance.rtol)} was enough."

    # Sets of tests

    def _rows(self, written: Written) -> BitMap:
        return union(self._matched([written]).values())

    def _matched(self, filters: Iterable[Written]) -> ByPlatform:
        texts = [text for text, _ in filters]
        return {
            platform: union(self._outcomes.matching(text, platform) for text in texts)
            for platform in self._platforms
        }

    def _won(self, rule: Override, filters: Iterable[Written]) -> ByPlatform:
        return {
            platform: rows & self._evaluation.overrides(platform)[rule]
            for platform, rows in self._matched(filters).items()
        }

    def _runs_anywhere(self, tests: ByPlatform) -> bool:
        return any(rows & self._outcomes.runnable(target) for target, rows in self._where_running(tests))

    def _where_running(self, tests: ByPlatform) -> Iterator[tuple[Target, BitMap]]:
        for target, running in self._running.items():
            yield target, tests[target.platform] & running


def _all_within(inner: Sequence[Tolerance | None], outer: Sequence[Tolerance | None]) -> bool:
    return all(low and high and is_within(low, high) for low in inner for high in outer)


def _running_on(target: Target, evaluation: Evaluation) -> BitMap:
    """Return the tests that some device of a target's arch does not skip."""
    devices = [target.arch] if ":" in target.arch else device_names(target.arch)
    return union(
        evaluation.rows - evaluation.skips(target._replace(device=device)).taken for device in devices
    )
