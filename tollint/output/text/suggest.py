"""`suggest` for people."""

from tollint.commands.suggest import Suggestion
from tollint.output.text.page import Page
from tollint.output.text.tuning import add_effect, add_ending, add_section, add_stale_defaults, described
from tollint.tuning.triage import Cause, FailedTest, Sort
from tollint.wording import count, rounded

_FEW_RUNS = 10
_USED = {
    "yes": ("used", "good"),
    "no": ("did not use", "error"),
    "doubtful": ("used another version of", "warning"),
    "unknown": ("may or may not have used", "warning"),
}
_TITLES: dict[Sort, str] = {
    "curable": "A tolerance can cure {}:",
    "defect": "A defect is the likely cause of {}:",
    "unmeasured": "The logs give no numbers for {}:",
}
_SYMPTOMS: dict[Cause, str] = {
    "crash": "crash: it started, and the log has no result",
    "nan": "NaN: an output holds NaN or infinity, or has the wrong shape",
    "engine-error": "engine error",
    "broken-claim": "broken claim: the engine declined a test that it claims to support",
    "unverifiable": "the harness had no reference to compare with",
    "other": "it failed outside a comparison",
    "rms": "it is judged by its RMS, which the harness does not print",
    "no-numbers": "the log has no differences, as for fp8, for integers, in an older layout or after a cut",
}


def add_suggestion(page: Page, result: Suggestion, *, written: bool, verbose: bool) -> None:
    for runs, (used, why) in result.runs:
        page.line(f"{described(runs)} ", _USED[used], f" {result.config}:")
        page.line(f"  {why}.")
    add_stale_defaults(page, result.stale_defaults)
    for sort, title in _TITLES.items():
        tests = [test for test in result.failures if test.sort == sort]
        lines = [
            f"{test.name} ({test.failures:,} of {count(test.runs, 'run')}): {why_failed(test)}"
            for test in tests
        ]
        add_section(page, title.format(count(len(tests), "failure")), lines, verbose=verbose)
    page.gap()
    cured = {test for cure in result.cures for test in cure.tests}
    measured = {test.name for test in result.failures if test.is_measured}
    if allowed := measured - cured - {test.name for test in result.withheld}:
        page.line(f"The config already allows enough for {count(len(allowed), 'failure')}.")
    if any(test.sort == "curable" for test in result.withheld):
        page.line("A run that did not use the config gives no rule. Run it again with that, or add --force.")
    if any(test.sort == "defect" for test in result.withheld):
        page.line("A looser tolerance would hide bulk or large errors. If they are harmless, add --force.")
    if result.proposal:
        add_effect(page, result.proposal, verbose=verbose)
        fewest = min(need.test.runs for cure in result.cures for need in cure.needs)
        basis = f"{'only ' if fewest < _FEW_RUNS else ''}{count(fewest, 'run')}"
        page.line(f"A value here rests on {basis}. Errors vary between runs, so a later one may need more.")
        add_ending(page, result.proposal, written=written)
    elif result.failures:
        page.line("tollint suggests no rule.")
    elif all(runs.setup.is_complete for runs, _ in result.runs):
        page.line("No test failed, so no rule is needed.")
    else:
        page.line("The logs name no failed test, but they do not show that all passed.")


def why_failed(test: FailedTest) -> str:
    if not test.is_measured:
        return _SYMPTOMS[test.cause] + (
            f": {test.quote}" if test.quote and test.cause in ("engine-error", "other") else ""
        )
    miss = test.worst
    if test.cause == "bulk":
        return f"bulk errors: {rounded(100 * miss.errors.share)}% of {miss.tensor} is wrong"
    excess = f"{miss.tensor} is off by {rounded(miss.excess(miss.worst))} times what is allowed"
    return f"large errors: {excess}" if test.cause == "large" else excess
