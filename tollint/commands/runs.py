"""What `suggest` and `tighten` share: their options, their input, and how they show and deliver an edit."""

import os
from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.formats.hipdnn import CONFIGS
from tollint.harness import PLATFORMS
from tollint.output import console
from tollint.output.edits.fields import changes_in
from tollint.output.edits.text import add_files
from tollint.output.json_writer import Json, present
from tollint.output.page import Page
from tollint.output.patch import patch
from tollint.project.checkout import require_device
from tollint.project.workspace import Workspace
from tollint.settings.model import Default
from tollint.syntax.edits import toml_strings
from tollint.tree.write import replace_file
from tollint.tuning.config import Proposal, TunedConfig
from tollint.tuning.evidence import JudgedRuns, Stated
from tollint.tuning.other_defaults import OtherDefault
from tollint.tuning.results.model import Results
from tollint.tuning.results.read import read_results
from tollint.wording import count, number

_MOST_LINES = 20


def _headroom(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if not 1 <= value <= 1000:  # click's own range lets NaN through
        raise click.BadParameter("give a factor from 1 to 1000")
    return value


OPTIONS = [
    click.argument("config"),
    click.argument("logs", nargs=-1, required=True, metavar="LOG..."),
    click.option("--write", is_flag=True, help="Edit the config, and print no patch."),
    click.option(
        "--headroom",
        type=float,
        default=2,
        show_default=True,
        metavar="N",
        callback=_headroom,
        help="Allow N times the atol that the runs needed.",
    ),
    click.option("--engine", metavar="NAME", help="The engine of the logs that do not say theirs."),
    click.option("--arch", "device", metavar="DEVICE", help="The GPU of the logs that do not say theirs."),
    click.option(
        "--platform", type=click.Choice(PLATFORMS), help="The platform of the logs that do not say theirs."
    ),
    *options.NAMES,
    options.formats(),
    options.verbose,
]


def read_input(
    workspace: Workspace, config: str, logs: Sequence[str], stated: Stated
) -> tuple[TunedConfig, Results]:
    if "-" in logs and "-" in workspace.options.tests:
        raise click.UsageError("a LOG and --tests cannot both read standard input")
    if stated.device:
        require_device(stated.device)
    return TunedConfig.of(workspace.now, workspace.now.file(config, CONFIGS)), read_results(logs)


def write(proposal: Proposal | None) -> None:
    if proposal:
        replace_file(proposal.before.path, proposal.after.content, expected=proposal.before.content)


# Text


def show(page: Page, proposal: Proposal | None, *, written: bool) -> None:
    """Print the page, and then the patch, so that `git apply` takes the whole output."""
    console.show(page)
    if proposal and not written:
        console.emit_bytes(patch([(proposal.before, proposal.after)]))


def described(judged: JudgedRuns) -> str:
    """Say which runs are meant: `ci.log (2 runs of ENGINE on gfx942/linux)`."""
    setup = judged.setup
    engine = f" of {setup.engine}" if setup.engine else ""
    target = f" on {setup.target}" if setup.target else ""
    runs = count(judged.runs.count, "run" if setup.is_complete else "unfinished run")
    return f"{setup.log} ({runs}{engine}{target})"


def add_other_defaults(page: Page, others: Sequence[OtherDefault]) -> None:
    if not others:
        return
    page.gap()
    page.line(("A run used tolerances that neither the config nor the known defaults explain.", "warning"))
    page.line("It may come from another branch. Check the harness's source, and only if its defaults")
    page.line("have changed, add these to `defaults` in the settings:")
    for test, known, setting in others:
        page.line(f"  {_default_entry(setting)},", (f"  # not {known}, as {test} shows", "faint"))


def _default_entry(default: Default) -> str:
    """Spell an item of the setting `defaults`."""
    if default.filters:
        which = f"filters = [{toml_strings(default.filters)}]"
    else:
        which = f"node = {toml_strings([default.node or ''])}, dtype = {toml_strings([default.dtype or ''])}"
    return f"{{ {which}, atol = {number(default.atol)}, rtol = {number(default.rtol)} }}"


def add_section(page: Page, title: str, lines: Sequence[str], *, verbose: bool) -> None:
    """Add a list under its title, unless it is empty. Only `verbose` shows all of a long one."""
    if not lines:
        return
    page.gap()
    page.line((title, "bold"))
    most = len(lines) if verbose or len(lines) <= _MOST_LINES + 1 else _MOST_LINES
    for line in lines[:most]:
        page.line("  ", line)
    if lines[most:]:
        page.line(f"  --verbose shows {len(lines) - most:,} more.")


def add_effect(page: Page, proposal: Proposal, *, verbose: bool) -> None:
    page.gap()
    page.line(("What the edit does to tests:", "bold"))
    page.gap()
    add_files(page, [proposal.effect], verbose=verbose)
    if not proposal.effect.effects:
        page.line("It changes no known test.")
    page.gap()


def add_ending(page: Page, proposal: Proposal, *, written: bool) -> None:
    path = proposal.before.shown
    if written:
        page.line(f"Wrote {path}.")
        return
    is_below = not (path.startswith("../") or os.path.isabs(path))  # git applies no patch to a file elsewhere
    page.line(f"To make the edit, add --write{', or pipe this into `git apply`' if is_below else ''}.")
    page.gap()


# JSON


def runs_json(judged: JudgedRuns) -> Json:
    setup = judged.setup
    return {
        "log": setup.log,
        "engine": setup.engine,
        "device": setup.device,
        "platform": setup.platform,
        "count": judged.runs.count,
        "complete": setup.is_complete,
        "shortfall": judged.shortfall._asdict() if judged.shortfall else None,
    }


def defaults_json(others: Sequence[OtherDefault]) -> list[Json]:
    return [present(**other.setting._asdict()) for other in others]


def edit_json(proposal: Proposal | None, *, written: bool) -> Json:
    if proposal is None:
        return {"changes": [], "patch": "", "written": False}
    before, after, effect = proposal
    return {
        "changes": changes_in(effect),
        "patch": patch([(before, after)]).decode(errors="replace"),
        "written": written,
    }
