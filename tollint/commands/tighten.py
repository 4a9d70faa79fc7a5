"""`tollint tighten`: the rules that trial runs show to be needless or too loose."""

from collections import Counter
from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.commands import runs as tuning
from tollint.harness import Platform
from tollint.output import console
from tollint.output.json_writer import Json, dump, present
from tollint.output.page import Page
from tollint.output.targets import describe
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.tuning.config import Proposal
from tollint.tuning.decisions import KeptRule
from tollint.tuning.evidence import Stated
from tollint.tuning.tighten import Tightening, tighten
from tollint.wording import count, listed, quoted

_MOST_TARGETS = 6
_ACTIONS = {
    "removed": "is removed",
    "filters-removed": "loses",
    "narrowed": "is narrowed to",
    "lowered": "is lowered",
}


@click.command("tighten")
@options.shared(tuning.OPTIONS)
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
) -> None:
    """Print as a patch the skips and overrides that trial runs show to be needless or too loose.

    CONFIG is a config or an engine's name. A LOG is the output of a run with the trial config that
    `tollint probe` writes. Give logs from every arch and platform that the settings name.
    """
    stated = Stated(engine, device, platform)
    with Workspace(shared, [config]) as workspace:
        tuned, results = tuning.read_input(workspace, config, logs, stated)
        result = tighten(tuned, results, stated, headroom)
    if write:
        tuning.write(result.proposal)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_json(result, written=write)))
        return
    page = console.page()
    _add_evidence(page, result, verbose=verbose)
    _add_decisions(page, result, verbose=verbose)
    _add_conclusion(page, result, written=write, verbose=verbose)
    tuning.show(page, result.proposal, written=write)


def _add_evidence(page: Page, result: Tightening, *, verbose: bool) -> None:
    """Add the runs that count, those that fall short, and the targets that lack one."""
    trials = list(map(tuning.described, result.trials))
    tuning.add_section(page, f"These are sound trials of {result.config}:", trials, verbose=verbose)
    others = [
        f"{tuning.described(runs)}: {runs.shortfall.why}; {runs.shortfall.remedy}."
        for runs in result.runs
        if runs.shortfall
    ]
    tuning.add_section(page, "These support no edit, and only their failures count:", others, verbose=verbose)
    tuning.add_other_defaults(page, result.other_defaults)
    if result.missing:
        page.gap()
        page.line((_missing_targets(result), "warning"))
        page.line("Until then, the skips stay there. No override changes, since an override has no arch.")


def _missing_targets(result: Tightening) -> str:
    missing = result.missing
    where = listed(missing) if len(missing) <= _MOST_TARGETS else describe(missing, result.targets, most=8)
    engines = f" with each of {listed(result.engines)}" if len(result.engines) > 1 else ""
    return (
        f"Run the trial{engines} on {where}, which has no sound one yet."
        if len(missing) == 1
        else f"Run the trial{engines} on the targets that have no sound one yet: {where}."
    )


def _add_decisions(page: Page, result: Tightening, *, verbose: bool) -> None:
    edits = [
        f"The {rule.noun} on line {rule.line} {_ACTIONS[action]} {detail}".rstrip() + "."
        for rule, action, detail in result.edits
    ]
    tuning.add_section(page, "Taken back:", edits, verbose=verbose)
    for kind, title in (("needed", "Still needed:"), ("no-evidence", "Left for lack of evidence:")):
        kept = [_why_kept(kept) for kept in result.kept if kept.reason.kind == kind]
        tuning.add_section(page, title, kept, verbose=verbose)
    lines = sorted({kept.rule.line for kept in result.kept if kept.reason.kind == "no-log"})
    if lines:
        page.gap()
        noun = "lines" if len(lines) > 1 else "line"
        page.line(("Left for lack of a log:", "bold"), f" {noun} {listed(lines, len(lines))}.")


def _why_kept(kept: KeptRule) -> str:
    rule, filters, reason = kept
    part = "" if len(filters) == len(rule.filters) else f", for {listed(map(quoted, filters), 3)}"
    return f"The {rule.noun} on line {rule.line}{part}: {reason.why}."


def _add_conclusion(page: Page, result: Tightening, *, written: bool, verbose: bool) -> None:
    if result.proposal is None:
        page.gap()
        page.line("Nothing can be taken back on this evidence.")
        return
    if written:  # otherwise the patch shows them
        title = "These comments went with their rules:"
        tuning.add_section(page, title, _lost_comments(result.proposal), verbose=verbose)
    tuning.add_effect(page, result.proposal, verbose=verbose)
    page.line("No test is weaker.")
    runs = count(sum(trial.runs.count for trial in result.trials), "run")
    page.line(f"This rests on {runs}. A test that fails only now and then may have passed by luck.")
    tuning.add_ending(page, result.proposal, written=written)


def _lost_comments(proposal: Proposal) -> list[str]:
    before, after = (
        Counter(line.strip() for line in file.rules.source.text.split("\n") if line.lstrip().startswith("#"))
        for file in (proposal.before, proposal.after)
    )
    return list(before - after)


def _json(result: Tightening, *, written: bool) -> Json:
    return {
        "config": result.config,
        "runs": [tuning.runs_json(runs) for runs in result.runs if runs.shows_canary],
        "other_runs": [tuning.runs_json(runs) for runs in result.runs if not runs.shows_canary],
        "missing_targets": tuple(map(str, result.missing)),
        "defaults": tuning.defaults_json(result.other_defaults),
        "edits": [
            {"rule": rule.noun, "line": rule.line, "action": action, **present(detail=detail)}
            for rule, action, detail in result.edits
        ],
        "left": [
            {"rule": rule.noun, "line": rule.line, "filters": filters, **reason._asdict()}
            for rule, filters, reason in result.kept
        ],
        "restored": [],
        **tuning.edit_json(result.proposal, written=written),
        "remarks": list(result.remarks),
    }
