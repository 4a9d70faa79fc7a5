"""Works out which rules can be taken back, from the logs of the config that `probe` writes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tollint.diff.edits import edits_in
from tollint.diff.gate import Gate
from tollint.errors import TollintError
from tollint.formats.hipdnn.editor import Editor
from tollint.grouping import group_by
from tollint.lint.baseline import introduced
from tollint.names.known_tests import has_names
from tollint.project.linting import lint
from tollint.project.version_diff import compare_versions
from tollint.project.versions import Versions
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import union
from tollint.rules.model import Rule
from tollint.rules.targets import Target
from tollint.tuning.config import Proposal, TunedConfig
from tollint.tuning.decisions import KeepReason, KeptRule, Plan, RuleEdit
from tollint.tuning.evidence import JudgedRuns, Stated, engines_of, judge
from tollint.tuning.other_defaults import OtherDefault, other_defaults
from tollint.tuning.outcomes import Outcomes
from tollint.tuning.overrides import OverrideTightener
from tollint.tuning.results.model import Results, Runs, Setup
from tollint.tuning.skips import tighten_skip
from tollint.tuning.trial import NO_ARCHS, canary_reason, is_canary, trial_overrides, trial_text
from tollint.wording import command_line

_UNDECIDED = KeepReason("no-evidence", "its edit has not been checked yet")


class Tightening(NamedTuple):
    config: str
    engines: Sequence[str]
    runs: Sequence[JudgedRuns]
    targets: Sequence[Target]
    missing: Sequence[Target]
    """The targets in use on which some engine lacks a sound run of the config from `probe`."""
    other_defaults: Sequence[OtherDefault]
    edits: Sequence[RuleEdit]
    kept: Sequence[KeptRule]
    proposal: Proposal | None
    remarks: Sequence[str]

    @property
    def trials(self) -> list[JudgedRuns]:
        """The runs that support the edits."""
        return [runs for runs in self.runs if not runs.shortfall]


def tighten(config: TunedConfig, results: Results, stated: Stated, headroom: float) -> Tightening:
    overrides = trial_overrides(config)
    canary = canary_reason(config, overrides)
    trial = config.file.with_text(trial_text(config, overrides, canary_filter="tollint.canary"))
    config = config.for_runs(_tests_concerned(config, results.runs), trial.rules)
    engines = engines_of(config, stated)
    judged = judge(config, results.runs, stated, canary)
    _refuse_ordinary_logs(judged, config.file.shown)

    outcomes = Outcomes(config, engines, judged)
    plan, proposal = _accepted_plan(outcomes, headroom)
    remarks = [*config.known_tests.remarks, *results.remarks]
    if outcomes.missing and not config.settings.archs:
        remarks.append(NO_ARCHS)
    return Tightening(
        config.file.shown,
        engines,
        judged,
        outcomes.in_use,
        outcomes.missing,
        other_defaults(config, [runs.runs for runs in judged if runs.shows_canary and runs.engine]),
        sorted(plan.edits, key=lambda edit: edit.rule.line),
        sorted(_joined(plan.kept), key=lambda kept: kept.rule.line),
        proposal,
        list(dict.fromkeys(remarks)),
    )


def _tests_concerned(config: TunedConfig, every: Sequence[Runs]) -> Iterator[str]:
    """Yield the logs' tests that failed, or that a rule matches."""
    rules = config.file.rules
    texts, dialects = tuple(rules.filter_texts), tuple(rules.dialects.values())
    for runs in every:
        yield from (*runs.failures, *runs.skipped)
        for names in chain(runs.passed.batches(), runs.idle.batches(), runs.declined.batches()):
            batch = MatchTable(texts, dialects, NameIndex(list(set(names))))
            yield from batch.named(
                union(batch.matching(text, dialect) for text in texts for dialect in dialects)
            )


def _refuse_ordinary_logs(judged: Sequence[JudgedRuns], config: str) -> None:
    """Raise an error for a log that does not come from the config that `probe` writes.

    Such a log is accepted beside one that does, if it has failures, is incomplete or is of another engine.
    """
    probe = command_line("tollint", "probe", "-o", "trial.toml", paths=[config])
    accepted = {runs.setup.log for runs in judged if runs.shows_canary}
    for runs in judged if accepted else ():
        if runs.runs.failures or runs.is_of_another_engine or not runs.setup.is_complete:
            accepted.add(runs.setup.log)
    for setup in (runs.setup for runs in judged):
        if setup.log in accepted:
            continue
        if any(map(is_canary, setup.reasons)):
            raise TollintError(
                f"{setup.log} is from a trial of other rules or tests than {config} has now",
                f"run {probe}, and then the trial again",
            )
        raise TollintError(
            f"{setup.log} does not show the canary of {config}, so it may be from an ordinary run",
            _how_to_show_the_canary(setup) or f"run the trial as {probe} says",
        )


def _how_to_show_the_canary(setup: Setup) -> str | None:
    if not setup.is_complete:
        return "it may have ended before the canary, so give the log of a whole trial"
    if setup.layout == "report":
        return "give the text log, since a report is no evidence for a pass"
    if setup.selection is None and setup.layout == "text":
        return "only one shard runs the canary, so run the trial without shards"
    return None


def _accepted_plan(outcomes: Outcomes, headroom: float) -> tuple[Plan, Proposal | None]:
    """Return the edits that the logs justify, without any that the gate or the hook would refuse.

    Refusals are rare. Where there is one, halving the edited rules finds those that cause it.
    """
    config = outcomes.config
    best = _plan(outcomes, headroom, frozen={})
    if not _objection(config, best):
        return best, config.proposal(best.editor.text())

    frozen = dict.fromkeys((edit.rule for edit in best.edits), _UNDECIDED)
    batches = [list(frozen)]
    while batches:
        batch = batches.pop()
        rest = {rule: reason for rule, reason in frozen.items() if rule not in batch}
        objection = _objection(config, _plan(outcomes, headroom, rest))
        if not objection:
            frozen = rest
        elif len(batch) == 1:
            frozen[batch[0]] = KeepReason("needed", objection)
        else:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    plan = _plan(outcomes, headroom, frozen)
    if objection := _objection(config, plan):  # a rule that needed no edit at first may need one now
        plan = _plan(
            outcomes, headroom, dict.fromkeys(config.file.rules.rules, KeepReason("needed", objection))
        )
    return plan, config.proposal(plan.editor.text())


def _plan(outcomes: Outcomes, headroom: float, frozen: Mapping[Rule, KeepReason]) -> Plan:
    """Decide how to edit each rule that is not in `frozen`, and return the plan.

    The skips come first, since they decide which tests run.
    """
    config, rules = outcomes.config, outcomes.config.file.rules
    plan = Plan(Editor(rules.source))
    for skip in rules.skips:
        if skip in frozen:
            plan.keep(skip, frozen[skip])
        else:
            tighten_skip(skip, outcomes, plan)
    unskipped = config.evaluation.with_rules(config.file.with_text(plan.editor.text()).rules)
    overrides = OverrideTightener(outcomes, unskipped, plan, headroom)
    for rule in rules.overrides:
        if rule in frozen:
            overrides.keep(rule, frozen[rule])
        else:
            overrides.tighten(rule)
    return plan


def _objection(config: TunedConfig, plan: Plan) -> str | None:
    """Say why `diff --fail-on weakened` or the hook would refuse a plan, or return None if neither would."""
    if not plan.edits:
        return None
    before, after = config.file, config.file.with_text(plan.editor.text())
    tests = (config.known_tests, config.known_tests) if has_names(config.known_tests) else None
    effect = compare_versions(Versions(before, after), config.settings, tests)
    for stop in Gate(["weakened"]).stops(edits_in([effect])):
        return f"the gate would stop its edit as `{stop.effects[0].change.kind}`"
    findings = [finding for finding in lint(config.snapshot, after).findings if finding.severity != "note"]
    for finding in introduced(lint(config.snapshot, before).findings, findings) if findings else ():
        return f"its edit would draw the finding `{finding.check}`: {finding.message}"
    return None


def _joined(every: Sequence[KeptRule]) -> list[KeptRule]:
    """Put together the filters of a rule that stay for one reason."""
    joined = []
    for group in group_by(every, lambda kept: (kept.rule, kept.reason)):
        joined.append(group[0]._replace(filters=[text for kept in group for text in kept.filters]))
    return joined
