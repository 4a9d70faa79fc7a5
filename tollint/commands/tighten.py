"""`tighten`: from the logs of trial runs to the rules that can be taken back."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.hipdnn.editor import Editor
from tollint.resolve.catalog import Catalog
from tollint.resolve.partition import union
from tollint.resolve.roster import Roster
from tollint.results.model import Runs, Setup
from tollint.rules.targets import Target, alike
from tollint.tuning.evidence import Evidence, Proposal
from tollint.tuning.outcomes import Outcomes
from tollint.tuning.overrides import OverrideTightener
from tollint.tuning.skips import tighten_skip
from tollint.tuning.stale_defaults import StaleDefault, stale_defaults
from tollint.tuning.trial import NO_ARCHS, canary_reason, is_canary
from tollint.tuning.verdicts import Cutback, Left
from tollint.wording import command_line, count, listed


class Tightening(NamedTuple):
    config: str
    trials: Sequence[Runs]
    targets: Sequence[Target]
    missing: Sequence[Target]
    """The targets in use that have no log."""
    stale_defaults: Sequence[StaleDefault]
    steps: Sequence[Cutback]
    left: Sequence[Left]
    proposal: Proposal | None
    remarks: Sequence[str]

    @property
    def restored(self) -> list[str]:
        """The tests that go back to a default that tollint does not know."""
        changes = self.proposal.effect.changes if self.proposal else ()
        return sorted({test for change in changes if change.kind == "restored" for test in change.tests})


def tighten(evidence: Evidence, headroom: float) -> Tightening:
    trials, rules = _trials(evidence), evidence.file.rules
    evidence = evidence.with_tests(_tests_concerned(evidence))
    stale = stale_defaults(evidence, trials, is_trial=True)
    evidence = evidence.with_defaults([one.mend for one in stale])
    outcomes, editor = Outcomes(evidence, trials), Editor(rules.source)
    found = [one for skip in rules.skips for one in tighten_skip(skip, outcomes, editor)]
    unskipped = evidence.evaluation.with_rules(evidence.file.with_text(editor.text()).rules)
    overrides = OverrideTightener(outcomes, unskipped, editor, headroom)
    found += (one for rule in rules.overrides for one in overrides.tighten(rule))
    found.sort(key=lambda one: one.rule.line)
    proposal = evidence.proposal(editor.text())
    _refuse_weakening(proposal)
    return Tightening(
        evidence.file.shown,
        trials,
        outcomes.in_use,
        outcomes.missing,
        stale,
        [one for one in found if isinstance(one, Cutback)],
        _joined([one for one in found if isinstance(one, Left)]),
        proposal,
        list(dict.fromkeys([*evidence.remarks, *_doubts(outcomes)])),
    )


def _trials(evidence: Evidence) -> list[Runs]:
    """Pick the runs that show this config's canary. A log without one is an error, unless it died first."""
    reason, config = canary_reason(evidence.file.rules), evidence.file.shown
    trials = [runs for runs in evidence.runs if reason in map(str.strip, runs.setup.reasons)]
    probe = command_line("tollint", "probe", "-o", "trial.toml", paths=[config])
    accepted = {runs.setup.log for runs in trials}
    crashed = {
        runs.setup.log
        for runs in evidence.runs
        if any("crash" in one.symptoms for one in runs.failures.values())
    }
    for setup in (runs.setup for runs in evidence.runs if runs.setup.log not in accepted):
        if any(map(is_canary, setup.reasons)):
            raise TollintError(
                f"{setup.log} is from a trial of other rules than {config} has now",
                f"run {probe}, and then the trial again",
            )
        if not (trials and setup.log in crashed):
            raise TollintError(
                f"{setup.log} does not show the canary of {config}, so it may be from an ordinary run",
                _how_to_show_the_canary(setup) or f"run the trial as {probe} says",
            )
    for setup in (runs.setup for runs in trials if not runs.setup.platform):
        raise TollintError(f"{setup.log} does not say on which platform it ran", "give --platform")
    return trials


def _how_to_show_the_canary(setup: Setup) -> str | None:
    if not setup.is_complete:
        return "it may have ended before the canary, so give the log of a whole trial"
    if setup.layout == "report":
        return "older versions of GoogleTest leave a skip's reason out of a report, so give the text log"
    if setup.selection is None and setup.layout == "text":
        return "only one shard runs the canary, so run the trial without shards"
    return None


def _tests_concerned(evidence: Evidence) -> Iterator[str]:
    """Yield the logs' tests that failed, or that a rule matches."""
    rules = evidence.file.rules
    texts, dialects = tuple(rules.filter_texts), tuple(rules.dialects.values())
    for runs in evidence.runs:
        yield from (*runs.failures, *runs.skipped)
        for names in chain(runs.passed.batches(), runs.idle.batches()):
            batch = Catalog(texts, dialects, Roster(list(set(names))))
            yield from batch.named(union(batch.matching(text, one) for text in texts for one in dialects))


def _refuse_weakening(proposal: Proposal | None) -> None:
    """The differ has the last word. A key that tollint does not model may go with its rule."""
    for change in proposal.effect.changes if proposal else ():
        if change.weakens and change.kind != "restored" and not change.difference:
            raise TollintError(
                f"the edit would leave {listed(change.tests, 1)} {change.kind}, so tollint made none",
                "this is a bug in tollint",
            )


def _joined(every: Sequence[Left]) -> list[Left]:
    """Put together the filters of a rule that stay for one reason."""
    groups = alike(every, lambda left: (left.rule, left.hold))
    return [some[0]._replace(filters=[text for left in some for text in left.filters]) for some in groups]


def _doubts(outcomes: Outcomes) -> Iterator[str]:
    for runs in outcomes.evidence.runs:
        log, layout = runs.setup.log, runs.setup.layout
        if not any(runs is trial for trial in outcomes.trials):
            yield f"{log} holds {count(runs.count, 'run')} without the canary. Only their failures count"
        elif layout == "brief":
            yield f"{log} names no test that passed. Run the trial without --gtest_brief"
        elif layout == "report":
            yield f"{log} does not say whether a pass compared anything. The text log does"
    if outcomes.missing and not outcomes.evidence.settings.archs:
        yield NO_ARCHS
