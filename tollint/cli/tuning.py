"""What `suggest` and `tighten` share: their options, and how they read logs and deliver an edit."""

from collections.abc import Sequence

import click

from tollint.cli import console, options
from tollint.formats.hipdnn import CONFIGS
from tollint.harness import PLATFORMS, Platform
from tollint.output.text.fix import patch
from tollint.output.text.page import Page
from tollint.project.discovery import usable
from tollint.project.workspace import Workspace, require_device
from tollint.results.read import read_results
from tollint.tree.write import replace_file
from tollint.tuning.evidence import Evidence, Proposal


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
    click.option("--arch", "device", metavar="DEVICE", help="The GPU of the logs that do not say theirs."),
    click.option(
        "--platform", type=click.Choice(PLATFORMS), help="The platform of the logs that do not say theirs."
    ),
    *options.NAMES,
    options.formats(),
    options.verbose,
]


def read_evidence(
    workspace: Workspace, config: str, logs: Sequence[str], device: str | None, platform: Platform | None
) -> Evidence:
    if "-" in logs and "-" in workspace.options.tests:
        raise click.UsageError("a LOG and --tests cannot both read standard input")
    if device:
        require_device(device)
    file = workspace.now.file(config, CONFIGS)
    usable(file.rules)
    return Evidence.of(workspace.now, file, read_results(logs), device, platform)


def write(proposal: Proposal | None) -> None:
    if proposal:
        replace_file(proposal.before.path, proposal.after.content, expected=proposal.before.content)


def show(page: Page, proposal: Proposal | None, *, written: bool) -> None:
    console.show(page)
    if proposal and not written:
        console.emit_bytes(patch([(proposal.before, proposal.after)]))
