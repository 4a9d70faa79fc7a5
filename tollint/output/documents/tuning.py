"""The JSON of `suggest`, `probe` and `tighten`."""

from collections.abc import Sequence

from tollint.commands.probe import Probe
from tollint.commands.suggest import Suggestion
from tollint.commands.tighten import Tightening
from tollint.output.documents.changes import change
from tollint.output.documents.writing import Json, present
from tollint.output.text.fix import patch
from tollint.output.text.suggest import why_failed
from tollint.results.model import Runs
from tollint.tuning.bounds import rounded_up
from tollint.tuning.evidence import Proposal
from tollint.tuning.stale_defaults import StaleDefault


def suggest(result: Suggestion, *, written: bool) -> Json:
    bounds = {need.test.name: rounded_up(need.bound, 6) for cure in result.cures for need in cure.needs}
    return {
        "config": result.config,
        "runs": [_runs(runs) | {"used_config": used, "why": why} for runs, (used, why) in result.runs],
        "defaults": _defaults(result.stale_defaults),
        "failures": [
            {"test": test.name, "sort": test.sort, "cause": test.cause, "message": why_failed(test)}
            | {"failures": test.failures, "runs": test.runs}
            | present(bound=bounds.get(test.name))
            for test in result.failures
        ],
        "rules": [
            {"filters": cure.filters, **cure.tolerance._asdict(), "tests": cure.tests}
            for cure in result.cures
        ],
        **_edit(result.proposal, written=written),
        "remarks": list(result.remarks),
    }


def probe(result: Probe) -> Json:
    return {
        "config": result.config,
        "output": result.output,
        "canary": result.canary,
        "reason": result.reason,
        "filter": result.gtest_filter,
        "command": tuple(result.command),
        "skips": [{"line": skip.line, "filter": text} for skip, text in result.skip_filters],
        "targets": tuple(map(str, result.targets)),
        "remarks": list(result.remarks),
    }


def tighten(result: Tightening, *, written: bool) -> Json:
    return {
        "config": result.config,
        "runs": list(map(_runs, result.trials)),
        "missing_targets": tuple(map(str, result.missing)),
        "defaults": _defaults(result.stale_defaults),
        "edits": [
            {"rule": rule.noun, "line": rule.line, "action": action} | present(detail=detail)
            for rule, action, detail in result.steps
        ],
        "left": [
            {"rule": rule.noun, "line": rule.line, "filters": filters, "kind": kind, "why": why}
            for rule, filters, (kind, why) in result.left
        ],
        "restored": result.restored,
        **_edit(result.proposal, written=written),
        "remarks": list(result.remarks),
    }


def _runs(runs: Runs) -> Json:
    log, engine, device, platform, *_ = setup = runs.setup
    fields = {"log": log, "engine": engine, "device": device, "platform": platform}
    return fields | {"count": runs.count, "complete": setup.is_complete}


def _defaults(stale: Sequence[StaleDefault]) -> list[Json]:
    return [present(**mend._asdict()) for _, _, mend in stale]


def _edit(proposal: Proposal | None, *, written: bool) -> Json:
    if proposal is None:
        return {"changes": [], "patch": "", "written": False}
    before, after, effect = proposal
    return {
        "changes": [change(effect.path, one) for one in effect.changes],
        "patch": patch([(before, after)]).decode(errors="replace"),
        "written": written,
    }
