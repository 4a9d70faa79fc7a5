"""`tollint suggest`: the failures of runs, sorted, and the least overrides that cure them."""

from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.commands import runs as tuning
from tollint.grouping import group_by
from tollint.harness import Platform
from tollint.output import console
from tollint.output.edits.text import ACCEPT
from tollint.output.json_writer import Json, dump, present
from tollint.output.page import Page
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.tuning.bounds import rounded_up
from tollint.tuning.evidence import JudgedRuns, Stated
from tollint.tuning.suggest import Suggestion, suggest, tally_of
from tollint.tuning.triage import Cause, FailedTest, Sort
from tollint.wording import command_line, count, listed, rounded

_FEW_RUNS = 10
_USED = {
    "yes": ("used", "good"),
    "no": ("did not use", "error"),
    "doubtful": ("may have used another version of", "warning"),
    "unknown": ("may or may not have used", "warning"),
}
_TITLES: dict[Sort, str] = {
    "curable": "A tolerance can cure {}:",
    "defect": "A defect is the likely cause of {}:",
    "unmeasured": "The logs give no numbers for {}:",
}
_SYMPTOMS: dict[Cause, str] = {
    "out-of-time": "it was running when the job ran out of time; run it alone to see whether it hangs",
    "nan": "NaN: an output holds NaN or infinity, or has the wrong shape",
    "engine-error": "engine error",
    "broken-claim": "broken claim: the engine declined a test that it claims to support",
    "unverifiable": "the harness had no reference to compare with",
    "other": "it failed outside a comparison",
    "rms": "it is judged by its RMS, which the harness does not print",
    "no-numbers": "the log has no differences, as for fp8, for integers, in an older layout or after a cut",
}


@click.command("suggest")
@options.shared(tuning.OPTIONS)
@click.option(
    "--force",
    is_flag=True,
    help="Give a number for bulk and large errors too, and for runs that support no edit.",
)
def command(
    shared: Options,
    config: str,
    logs: Sequence[str],
    write: bool,
    headroom: float,
    engine: str | None,
    device: str | None,
    platform: Platform | None,
    form: str,
    verbose: bool,
    force: bool,
) -> None:
    """Sort the failures of a run, and print the least rules that cure them as a patch.

    CONFIG is a config or an engine's name. A LOG is the output of the harness, as CI saves it, or a report
    from --gtest_output. - is standard input. The more runs you give, the safer the numbers are.

    Failures that point to a defect get no rule: NaN, crashes, engine errors, and bulk or large errors.
    """
    stated = Stated(engine, device, platform)
    with Workspace(shared, [config]) as workspace:
        tuned, results = tuning.read_input(workspace, config, logs, stated)
        result = suggest(tuned, results, stated, headroom, force=force)
    if write:
        tuning.write(result.proposal)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_json(result, written=write)))
        return
    page = console.page()
    _add_findings(page, result, verbose=verbose)
    _add_conclusion(page, result, written=write, verbose=verbose)
    tuning.show(page, result.proposal, written=write)


def _add_findings(page: Page, result: Suggestion, *, verbose: bool) -> None:
    """Add the runs, their failures, and why some of those get no rule."""
    for judged in result.runs:
        _add_runs(page, judged, result.config)
    tuning.add_other_defaults(page, result.other_defaults)
    for sort, title in _TITLES.items():
        lines = [
            f"{test.name} ({test.failures:,} of {count(test.runs, 'run')}): {_why_failed(test)}"
            for test in result.failures
            if test.sort == sort
        ]
        tuning.add_section(page, title.format(count(len(lines), "failure")), lines, verbose=verbose)
    withheld = [
        f"{listed((test for test, _ in group), 2)}: {group[0].why}."
        for group in group_by(result.withheld, lambda withheld: withheld.why)
    ]
    tuning.add_section(page, "These get no rule:", withheld, verbose=verbose)
    page.gap()
    if result.already_allowed:
        page.line(f"The config already allows enough for {count(len(result.already_allowed), 'failure')}.")


def _add_runs(page: Page, judged: JudgedRuns, config: str) -> None:
    used, why = judged.usage
    page.line(f"{tuning.described(judged)} ", _USED[used], f" {config}:")
    page.line(f"  {why}.")
    if judged.shortfall and judged.runs.failures:
        cause = "" if judged.shortfall.why == why else f", since {judged.shortfall.why}"
        page.line("  ", (f"It supports no edit{cause}", "warning"), f": {judged.shortfall.remedy}.")


def _add_conclusion(page: Page, result: Suggestion, *, written: bool, verbose: bool) -> None:
    if not result.proposal:
        page.line("tollint suggests no rule." if result.failures else _without_failures(result.runs))
        return
    tuning.add_effect(page, result.proposal, verbose=verbose)
    fewest = min(need.test.runs for override in result.overrides for need in override.needs)
    basis = f"{'only ' if fewest < _FEW_RUNS else ''}{count(fewest, 'run')}"
    page.line(f"A value here rests on {basis}. Errors vary between runs, so a later one may need more.")
    if result.unknown_outputs:
        tests = listed(result.unknown_outputs, 2)
        page.line(f"Run {tests} again after the edit: a log shows only the outputs that failed.")
    tuning.add_ending(page, result.proposal, written=written)
    if written:
        page.line(f"A gate stops a looser tolerance until it is accepted: run {command_line(*ACCEPT)}.")


def _without_failures(every: Sequence[JudgedRuns]) -> str:
    """Say what runs without a failure show, which is nothing if they compared nothing."""
    if not all(judged.setup.is_complete for judged in every):
        return "The logs name no failed test, but they do not show that all passed."
    passed, declined, idle = map(sum, zip(*(tally_of(judged.runs) for judged in every), strict=True))
    uncompared = [f"the engine declined {count(declined, 'test')}"] if declined else []
    uncompared += [f"{count(idle, 'test')} compared nothing"] if idle else []
    if any(judged.setup.layout != "text" for judged in every):
        return "No test failed. Only a full text log would show whether the tests compared anything."
    if not passed:
        return (
            f"No test failed, but none was compared: {listed(uncompared) or 'the config skipped them all'}."
        )
    aside = f" But {listed(uncompared)}." if uncompared else ""
    return f"{count(passed, 'test')} passed and none failed, so no rule is needed.{aside}"


def _why_failed(test: FailedTest) -> str:
    if test.cause == "crash":
        return f"crash: {test.quote or 'it started, and the log has no result'}"
    if not test.is_measured:
        has_quote = test.quote and test.cause in ("engine-error", "other")
        return f"{_SYMPTOMS[test.cause]}: {test.quote}" if has_quote else _SYMPTOMS[test.cause]
    mismatch = test.worst
    if test.cause == "bulk":
        return f"bulk errors: {rounded(100 * mismatch.errors.share)}% of {mismatch.tensor} is wrong"
    excess = f"{mismatch.tensor} is off by {rounded(mismatch.excess(mismatch.worst))} times what is allowed"
    return f"large errors: {excess}" if test.cause == "large" else excess


def _json(result: Suggestion, *, written: bool) -> Json:
    bounds = {need.test.name: need.bound for override in result.overrides for need in override.needs}
    withheld = dict(result.withheld)
    failures = []
    for test in result.failures:
        bound = rounded_up(bounds[test.name], 6) if test.name in bounds else None
        failures.append(
            {
                "test": test.name,
                "sort": test.sort,
                "cause": test.cause,
                "message": _why_failed(test),
                "failures": test.failures,
                "runs": test.runs,
                **present(bound=bound, withheld=withheld.get(test.name)),
            }
        )
    return {
        "config": result.config,
        "runs": list(map(_runs_json, result.runs)),
        "defaults": tuning.defaults_json(result.other_defaults),
        "failures": failures,
        "rules": [
            {"filters": override.filters, **override.tolerance._asdict(), "tests": override.tests}
            for override in result.overrides
        ],
        **tuning.edit_json(result.proposal, written=written),
        "remarks": list(result.remarks),
    }


def _runs_json(judged: JudgedRuns) -> Json:
    used, why = judged.usage
    return {**tuning.runs_json(judged), "used_config": used, "why": why, **tally_of(judged.runs)._asdict()}
