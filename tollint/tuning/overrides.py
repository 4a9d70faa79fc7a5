"""Removes and lowers the overrides that a trial shows to be too loose."""

from collections.abc import Iterator, Sequence

from pyroaring import BitMap

from tollint.formats.hipdnn.editor import Editor
from tollint.harness import Platform, device_names
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition, union
from tollint.rules.model import Override, Tolerance, Written
from tollint.rules.targets import Target, platforms_of
from tollint.tuning.bounds import Miss, bound, is_within, least_rtol, loosest, misses_of, rounded_up
from tollint.tuning.filters import filters_for_only
from tollint.tuning.outcomes import Outcomes, defaults_of
from tollint.tuning.verdicts import NO_LOG, Cutback, Hold, Left, keep_only
from tollint.wording import count, listed, number, quoted

ByPlatform = dict[Platform, BitMap]
"""Some tests on each platform, since a glob can match others on Windows."""


class OverrideTightener:
    """Goes from the first override to the last, so that it knows what lies beneath each one."""

    def __init__(self, outcomes: Outcomes, unskipped: Evaluation, editor: Editor, headroom: float) -> None:
        """`unskipped` has the skips that are left. How a test fares where it stays skipped does not count."""
        self._outcomes, self._editor, self._headroom = outcomes, editor, headroom
        self._platforms = platforms_of(outcomes.targets())
        self._running = {target: _running_on(target, unskipped) for target in outcomes.targets()}
        self._beneath: list[tuple[Override, ByPlatform, Tolerance]] = []
        """The overrides that stay, with their tests and values after the edit."""

    def tighten(self, rule: Override) -> Iterator[Cutback | Left]:
        outcomes, texts = self._outcomes, [text for text, _ in rule.filters]
        if outcomes.missing:
            yield Left(rule, texts, NO_LOG)
            return
        won = self._won(rule, rule.filters)
        if any(rows & outcomes.below_trial(platform) for platform, rows in won.items()):
            self._beneath.append((rule, self._matched(rule.filters), rule.tolerance))
            yield Left(
                rule,
                texts,
                Hold("no-evidence", "it is stricter than the trial, which says nothing below its values"),
            )
            return
        holds = {written: hold for written in rule.filters if (hold := self._hold(rule, written))}
        yield from keep_only(holds, rule, self._editor)
        if holds:
            yield from self._lower(rule, holds)

    # Whether a filter can go

    def _hold(self, rule: Override, written: Written) -> Hold | None:
        outcomes, won = self._outcomes, self._won(rule, [written])
        reach = won if any(won.values()) else self._matched([written])
        if gap := self._gap(written, reach):
            return gap
        for target, rows in self._counted(reach):
            if failed := rows & outcomes.failed(target):
                return Hold(
                    "needed", f"{outcomes.failure(failed, target)}, and leaves no room for lower values"
                )
        if not any(rows & outcomes.passed(target) for target, rows in self._counted(reach)):
            # Its tests stay skipped everywhere, so it can go only if they all passed all the same.
            every = [(target, reach[target.platform] & outcomes.runnable(target)) for target in self._running]
            if not any(rows for _, rows in every):
                return Hold("no-evidence", "it matches no test that can run")
            if not all(rows <= outcomes.passed(target) for target, rows in every):
                return Hold(
                    "no-evidence", "its tests stay skipped, so the trial does not tell what they need"
                )
        return self._obstacle(rule, won)

    def _gap(self, written: Written, reach: ByPlatform) -> Hold | None:
        gaps = (self._outcomes.gap(written.text, rows, target) for target, rows in self._counted(reach))
        return next(filter(None, gaps), None)

    def _obstacle(self, rule: Override, released: ByPlatform) -> Hold | None:
        """Tell why some tests that passed the trial cannot fall to the overrides beneath a rule."""
        for platform, rows in released.items():
            beneath = Partition(
                ((one, value), reach[platform]) for one, reach, value in reversed(self._beneath)
            )
            for (earlier, value), part in ((key, part) for key, part in beneath.split(rows) if key):
                fall = f"without it, {self._outcomes.some(part)} would fall to line {earlier.line}"
                if not is_within(value, rule.tolerance):
                    return Hold("needed", f"{fall}, which is looser")
                trial = self._defaults({platform: part})
                if not is_within(rule.tolerance, value) and not all(
                    one and is_within(one, value) for one in trial
                ):
                    return Hold("no-evidence", f"{fall}, which may be stricter than the trial")
        return None

    # How far the values can come down

    def _lower(self, rule: Override, holds: dict[Written, Hold]) -> Iterator[Cutback | Left]:
        outcomes, won, matched = self._outcomes, self._won(rule, list(holds)), self._matched(list(holds))
        failed = union(rows & outcomes.failed(target) for target, rows in self._counted(won))
        passed = union(rows & outcomes.passed(target) for target, rows in self._counted(won)) - failed
        unknown = BitMap(row for row in passed if None in self._defaults(dict.fromkeys(won, BitMap([row]))))
        misses, doubt = self._misses(rule, holds, won)
        if unknown and not doubt:
            stand_ins = outcomes.catalog.stand_in_rows
            doubt = self._obstacle(rule, {one: rows & (unknown | stand_ins) for one, rows in won.items()})
        known = self._defaults(
            {platform: rows & (failed | (passed - unknown)) for platform, rows in won.items()}
        )
        trial = [*filter(None, known), *(miss.at for miss in misses)]
        value = self._least(rule.tolerance, loosest(trial), misses) if trial and not doubt else rule.tolerance
        if value == rule.tolerance:
            self._beneath.append((rule, matched, value))
            for (text, _), hold in holds.items():
                yield Left(rule, [text], doubt if doubt and hold.kind == "needed" and failed else hold)
            return
        if unknown:
            texts, matched = self._without(unknown | outcomes.catalog.stand_in_rows, rule, list(holds))
            yield Cutback(rule, "narrowed", listed(map(quoted, texts)))
        self._beneath.append((rule, matched, value))
        self._editor.set_tolerance(rule, rule.tolerance, value)
        self._editor.comment(rule, f"Lowered from {rule}. {self._grounds(misses, value)}")
        yield Cutback(rule, "lowered", f"from {rule} to {value}")

    def _without(
        self, released: BitMap, rule: Override, filters: Sequence[Written]
    ) -> tuple[list[str], ByPlatform]:
        """Take tests out of a rule, whose new values may be below their unknown default.

        Give what is left.
        """
        catalog, named, whole = self._outcomes.catalog, BitMap(), []
        texts: list[str] = []
        for written in filters:
            if union(self._matched([written]).values()) & released:
                rows = union(self._won(rule, [written]).values()) - released - named
                [own] = filters_for_only([catalog.named(rows)], self._outcomes.evidence)
                self._editor.replace_item(written, own)
                texts, named = [*texts, *own], named | rows
            else:
                texts.append(written.text)
                whole.append(written)
        return texts, {platform: rows | named for platform, rows in self._matched(whole).items()}

    def _misses(
        self, rule: Override, holds: dict[Written, Hold], won: ByPlatform
    ) -> tuple[list[Miss], Hold | None]:
        """Give the errors of a rule's tests, or why they do not tell all that the rule must allow."""
        outcomes, failures = self._outcomes, []
        for written, hold in holds.items():
            own = self._won(rule, [written])
            is_unseen = outcomes.evidence.is_open(written.text) and not any(self._matched([written]).values())
            if doubt := hold if is_unseen else self._gap(written, own):
                return [], doubt
        for target, rows in self._counted(won):
            for test in outcomes.catalog.named(rows & outcomes.failed(target)):
                some = [runs.failures[test] for runs in outcomes.runs_on(target) if test in runs.failures]
                grading = outcomes.evidence.grading(test, target.platform)
                if any(failure.symptoms for failure in some) or (
                    grading.outputs and None in defaults_of(grading)
                ):
                    what = outcomes.failure(BitMap([outcomes.evidence.row_of[test]]), target)
                    return [], Hold("needed", f"{what}, and the log does not tell how much it needs")
                failures += some
        return misses_of(failures), None

    def _least(self, present: Tolerance, trial: Tolerance, misses: Sequence[Miss]) -> Tolerance:
        """Go back to the trial's rtol if the present atol leaves room for that. Neither value ever rises."""
        if not misses:
            return trial

        def atol_at(rtol: float) -> float:
            return max(rounded_up(bound(misses, rtol) * self._headroom), trial.atol)

        if atol_at(trial.rtol) <= present.atol and trial.rtol <= present.rtol:
            return Tolerance(atol_at(trial.rtol), trial.rtol)
        atol = min(present.atol, atol_at(present.rtol))
        if bound(misses, present.rtol) > atol:
            return present
        rtol = rounded_up(least_rtol(misses, atol / self._headroom) * self._headroom)
        return Tolerance(atol, min(present.rtol, max(rtol, trial.rtol)))

    def _grounds(self, misses: Sequence[Miss], value: Tolerance) -> str:
        runs = count(sum(runs.count for runs in self._outcomes.trials), "trial run")
        if not misses:
            return f"In {runs}, its tests passed at these values."
        least = number(rounded_up(bound(misses, value.rtol), 3))
        return f"In {runs}, atol {least} with rtol {number(value.rtol)} was enough."

    # Sets of tests

    def _matched(self, filters: Sequence[Written]) -> ByPlatform:
        return {
            one: union(self._outcomes.matching(text, one) for text, _ in filters) for one in self._platforms
        }

    def _won(self, rule: Override, filters: Sequence[Written]) -> ByPlatform:
        winners = self._outcomes.evaluation.overrides
        return {platform: rows & winners(platform)[rule] for platform, rows in self._matched(filters).items()}

    def _counted(self, reach: ByPlatform) -> Iterator[tuple[Target, BitMap]]:
        return ((target, reach[target.platform] & running) for target, running in self._running.items())

    def _defaults(self, reach: ByPlatform) -> list[Tolerance | None]:
        gradings = (
            grading
            for one, rows in reach.items()
            for grading, _ in self._outcomes.evaluation.gradings(one).split(rows)
        )
        return [value for grading in gradings if grading for value in defaults_of(grading)]


def _running_on(target: Target, evaluation: Evaluation) -> BitMap:
    """Give the tests that some device of a target's arch does not skip."""
    devices = [target.arch] if ":" in target.arch else device_names(target.arch)
    return union(evaluation.rows - evaluation.skips(target._replace(device=one)).taken for one in devices)
