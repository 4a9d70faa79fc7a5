"""`probe` and `tighten` for people."""

import shlex

from tollint.commands.probe import Probe
from tollint.commands.tighten import Tightening
from tollint.output.text.page import Page
from tollint.output.text.tuning import add_effect, add_ending, add_section, add_stale_defaults, described
from tollint.rules.targets import describe
from tollint.tuning.verdicts import Left
from tollint.wording import command_line, count, listed, quoted

_MOST_TARGETS = 6
_ACTIONS = {
    "removed": "is removed",
    "filters-removed": "loses",
    "narrowed": "is narrowed to",
    "lowered": "is lowered",
}


def add_probe(page: Page, result: Probe) -> None:
    page.line(f"Wrote {result.output}, which is {result.config} without its skips and tolerance overrides.")
    page.line(f"It skips only {result.canary}, as a canary by which tollint knows the trial's logs.")
    page.gap()
    targets = result.targets
    where = listed(targets) if len(targets) <= _MOST_TARGETS else f"each of the {len(targets)} targets in use"
    page.line((f"Run the trial on {where}.", "bold"))
    page.line("Put the engine's library in the place of PLUGIN, and keep the output:")
    page.line("  ", shlex.join(result.command))
    if result.skip_filters:
        page.gap()
        page.line(
            "A skip may hide a device fault, which spoils later tests. So also give each its own process:"
        )
    for skip, text in result.skip_filters:
        page.line(f"  for line {skip.line}: {shlex.quote(f'--gtest_filter={text}')}")
    page.gap()
    page.line(f"Then give the logs to {command_line('tollint', 'tighten', paths=[result.config])}.")


def add_tightening(page: Page, result: Tightening, *, written: bool, verbose: bool) -> None:
    add_section(
        page,
        f"These runs show the canary of {result.config}:",
        list(map(described, result.trials)),
        verbose=verbose,
    )
    if result.missing:
        page.gap()
        page.line((f"There is no log for {_missing(result)}.", "warning"))
        page.line(
            "Skips stay there. An override has no arch, so none changes without a log from every target."
        )
    add_stale_defaults(page, result.stale_defaults)
    steps = [
        f"The {rule.noun} on line {rule.line} {_ACTIONS[action]} {detail}".rstrip() + "."
        for rule, action, detail in result.steps
    ]
    add_section(page, "Taken back:", steps, verbose=verbose)
    for kind, title in (("needed", "Still needed:"), ("no-evidence", "Left for lack of evidence:")):
        add_section(
            page, title, [_left(one) for one in result.left if one.hold.kind == kind], verbose=verbose
        )
    if lines := sorted({one.rule.line for one in result.left if one.hold.kind == "no-log"}):
        page.gap()
        page.line(
            ("Left for lack of a log:", "bold"),
            f" line{'s' if lines[1:] else ''} {listed(lines, len(lines))}.",
        )
    if result.proposal is None:
        page.gap()
        page.line("Nothing can be taken back on this evidence.")
        return
    add_effect(page, result.proposal, verbose=verbose)
    if restored := result.restored:
        page.line(f"No test is weaker, except that {listed(restored, 2)} may be.")
        page.line("Such a test passed the trial, and goes back to a default that tollint does not know.")
    else:
        page.line("No test is weaker.")
    runs = count(sum(runs.count for runs in result.trials), "run")
    page.line(f"This rests on {runs}. A test that fails only now and then may have passed by luck.")
    add_ending(page, result.proposal, written=written)


def _missing(result: Tightening) -> str:
    missing = result.missing
    return listed(missing) if len(missing) <= _MOST_TARGETS else describe(missing, result.targets, most=8)


def _left(left: Left) -> str:
    rule, filters, hold = left
    whole = f"{rule.noun} on line {rule.line}"
    what = whole if len(filters) == len(rule.filters) else f"{whole}, for {listed(map(quoted, filters), 3)}"
    return f"The {what}: {hold.why}."
