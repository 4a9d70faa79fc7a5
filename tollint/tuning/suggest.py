"""Works out from the failures of runs the least overrides that cure them."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.tuning.config import Proposal, TunedConfig
from tollint.tuning.evidence import JudgedRuns, Stated, judge
from tollint.tuning.needs import Need, Withheld, has_enough, need_of
from tollint.tuning.new_overrides import ProposedOverride, overrides_for, text_with
from tollint.tuning.other_defaults import OtherDefault, other_defaults
from tollint.tuning.results.model import Results, Runs
from tollint.tuning.triage import FailedTest, triage
from tollint.tuning.trial import defaults_of
from tollint.wording import count, listed


class Tally(NamedTuple):
    """How many tests did not fail, by what became of them."""

    passed: int
    declined: int
    idle: int
    """Those that were skipped for another reason than the config, or that passed without a comparison."""


class Suggestion(NamedTuple):
    config: str
    runs: Sequence[JudgedRuns]
    other_defaults: Sequence[OtherDefault]
    failures: Sequence[FailedTest]
    overrides: Sequence[ProposedOverride]
    proposal: Proposal | None
    withheld: Sequence[Withheld]
    already_allowed: Sequence[str]
    """The tests that failed with errors which the config now allows."""
    unknown_outputs: Sequence[str]
    """The tests that get a rule, and that may have other outputs with looser defaults."""
    remarks: Sequence[str]


def suggest(
    config: TunedConfig, results: Results, stated: Stated, headroom: float, *, force: bool
) -> Suggestion:
    """Sort the failures by cause, and propose overrides for those that a looser tolerance would cure.

    Only sound runs count. With `force`, any run of the engine does, and so do widespread and large errors.
    """
    config = config.for_runs(test for runs in results.runs for test in (*runs.failures, *runs.skipped))
    judged, left_out = _without_other_engines(judge(config, results.runs, stated))
    failures = triage([runs.runs for runs in judged])
    supported = {test.name: test for test in triage(_supporting(judged))}

    needs: list[Need] = []
    withheld, already_allowed = [], []
    for test in filter(lambda test: test.is_measured, failures):
        if has_enough(test, config):
            already_allowed.append(test.name)
        elif not force and (why := _why_withheld(test, judged, is_supported=test.name in supported)):
            withheld.append(Withheld(test.name, why))
        else:
            need = need_of(test if force else supported[test.name], config, headroom, force=force)
            if isinstance(need, Withheld):
                withheld.append(need)
            else:
                needs.append(need)

    overrides = overrides_for(needs, config, [runs.runs for runs in judged])
    proposal = config.proposal(text_with(config, overrides, headroom)) if overrides else None
    cured = sorted(need.test.name for need in needs)
    return Suggestion(
        config.file.shown,
        judged,
        other_defaults(config, [runs.runs for runs in judged if runs.usage.used != "no"]),
        failures,
        overrides,
        proposal,
        withheld,
        already_allowed,
        [test for test in cured if _has_unknown_defaults(test, config)],
        [*config.known_tests.remarks, *results.remarks, *left_out, *_side_effects(proposal, cured)],
    )


def tally_of(runs: Runs) -> Tally:
    return Tally(*(sum(map(len, names.batches())) for names in (runs.passed, runs.declined, runs.idle)))


def _without_other_engines(judged: Sequence[JudgedRuns]) -> tuple[list[JudgedRuns], list[str]]:
    """Leave out the runs of other engines, and of the other programs in a log of this engine, and say so."""
    own_logs = {runs.setup.log for runs in judged if runs.engine}
    ours, others = [], []
    for runs in judged:
        is_other_program = not runs.engine and runs.setup.config is not None and runs.setup.log in own_logs
        if runs.is_of_another_engine or is_other_program:
            others.append(runs)
        else:
            ours.append(runs)
    whose = listed(sorted({runs.setup.engine or "other programs" for runs in others}))
    total = count(sum(runs.runs.count for runs in others), "run")
    return ours, [f"tollint left out {total} of {whose}"] if others else []


def _supporting(judged: Sequence[JudgedRuns]) -> list[Runs]:
    """Return the sound runs, each with only the failures against the same reference that CI uses."""
    supporting = []
    for runs in judged:
        if not runs.shortfall:
            failures = runs.runs.failures
            shown = {test: failures[test] for test in failures if runs.used_the_reference_of_ci(test)}
            supporting.append(Runs(runs.setup, runs.runs.count, shown, runs.runs.passed))
    return supporting


def _why_withheld(test: FailedTest, judged: Sequence[JudgedRuns], *, is_supported: bool) -> str | None:
    if test.sort == "defect":
        return "a looser tolerance would hide bulk or large errors; if they are harmless, add --force"
    if is_supported:
        return None
    if any(test.name in runs.runs.failures and not runs.shortfall for runs in judged):
        return "the run did not use the golden data that CI compares with; run `dvc pull`, and then the test"
    return "only a run that supports no edit shows the failure; see above what to run, or add --force"


def _has_unknown_defaults(test: str, config: TunedConfig) -> bool:
    grading = config.grading(test, config.settings.platforms_in_use[0])
    return not grading.override and None in defaults_of(grading)


def _side_effects(proposal: Proposal | None, cured: Sequence[str]) -> list[str]:
    changed = {test for change in proposal.effect.changes for test in change.tests} if proposal else set()
    others = sorted(changed.difference(cured))
    if not others:
        return []
    return [f"no filter can tell {listed(others, 2)} from a test that failed, so the patch changes that too"]
