from collections.abc import Sequence

import click

from tollint.cli import console, options, tuning
from tollint.commands.tighten import tighten
from tollint.harness import Platform
from tollint.output.documents import dump
from tollint.output.documents import tuning as documents
from tollint.output.text.tighten import add_tightening
from tollint.project.workspace import Options, Workspace


@click.command("tighten")
@options.shared(tuning.OPTIONS)
def command(
    shared: Options,
    config: str,
    logs: Sequence[str],
    write: bool,
    headroom: float,
    device: str | None,
    platform: Platform | None,
    form: str,
    verbose: bool,
) -> None:
    """Print as a patch the skips and overrides that trial runs show to be needless or too loose.

    CONFIG is a config or an engine's name. A LOG is the output of a run with the trial config that
    `tollint probe` writes. Give logs from every arch and platform that the settings name.
    """
    with Workspace(shared, [config]) as workspace:
        result = tighten(tuning.read_evidence(workspace, config, logs, device, platform), headroom)
    if write:
        tuning.write(result.proposal)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(documents.tighten(result, written=write)))
    else:
        add_tightening(page := console.page(), result, written=write, verbose=verbose)
        tuning.show(page, result.proposal, written=write)
