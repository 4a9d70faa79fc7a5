"""`suggest`: from the failures of runs to the least overrides that cure them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tollint.results.model import Runs
from tollint.tuning.cures import Cure, cures_for, need_of, with_cures
from tollint.tuning.evidence import Evidence, Proposal
from tollint.tuning.stale_defaults import StaleDefault, stale_defaults
from tollint.tuning.triage import FailedTest, triage
from tollint.tuning.usage import Usage, usage_of
from tollint.wording import listed


class Suggestion(NamedTuple):
    config: str
    runs: Sequence[tuple[Runs, Usage]]
    stale_defaults: Sequence[StaleDefault]
    failures: Sequence[FailedTest]
    cures: Sequence[Cure]
    proposal: Proposal | None
    withheld: Sequence[FailedTest]
    """Those that would get a rule with `--force`."""
    remarks: Sequence[str]


def suggest(evidence: Evidence, headroom: float, *, force: bool) -> Suggestion:
    """A run that did not use the config gives no rule unless forced, since the rule would not reach it."""
    evidence = evidence.with_tests(test for runs in evidence.runs for test in (*runs.failures, *runs.skipped))
    judged = [(runs, usage_of(evidence, runs)) for runs in evidence.runs]
    trusted = [runs for runs, usage in judged if usage.used in ("yes", "unknown")]
    stale = stale_defaults(evidence, trusted, is_trial=False)
    evidence = evidence.with_defaults([one.mend for one in stale])
    failures = triage(evidence.runs)
    relevant = [runs for runs, usage in judged if force or usage.used != "no"]
    wanted = {test.name for test in failures if test.sort == "curable" or (force and test.is_measured)}
    tests = [
        test
        for test in (failures if len(relevant) == len(judged) else triage(relevant))
        if test.name in wanted
    ]
    cures = cures_for(tests, evidence, headroom)
    cured = {test for cure in cures for test in cure.tests}
    others = [test for test in failures if test.is_measured and test.name not in cured and not force]
    withheld = [test for test in others if need_of(test, evidence, headroom=1)]
    proposal = evidence.proposal(with_cures(evidence, cures, headroom)) if cures else None
    remarks = [*evidence.remarks, *_doubts(evidence, cures, proposal)]
    return Suggestion(evidence.file.shown, judged, stale, failures, cures, proposal, withheld, remarks)


def _doubts(evidence: Evidence, cures: Sequence[Cure], proposal: Proposal | None) -> Iterator[str]:
    tests = {test for cure in cures for test in cure.tests}
    gradings = {test: evidence.grading(test, evidence.settings.platforms_in_use[0]) for test in sorted(tests)}
    if blind := [
        test
        for test, one in gradings.items()
        if not one.override and None in map(one.default, one.outputs or [None])
    ]:
        yield (
            f"tollint does not know every default of {listed(blind, 2)}. "
            "An override covers all outputs of a test, so it may tighten one that passed"
        )
    changed = {test for change in proposal.effect.changes for test in change.tests} if proposal else set()
    if others := sorted(changed - tests):
        yield f"no filter can tell {listed(others, 2)} from a test that failed, so the patch changes that too"
