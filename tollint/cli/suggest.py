from collections.abc import Sequence

import click

from tollint.cli import console, options, tuning
from tollint.commands.suggest import suggest
from tollint.harness import Platform
from tollint.output.documents import dump
from tollint.output.documents import tuning as documents
from tollint.output.text.suggest import add_suggestion
from tollint.project.workspace import Options, Workspace


@click.command("suggest")
@options.shared(tuning.OPTIONS)
@click.option(
    "--force",
    is_flag=True,
    help="Give a number for bulk and large errors too, and for runs without the config.",
)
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
    force: bool,
) -> None:
    """Sort the failures of a run, and print the least rules that cure them as a patch.

    CONFIG is a config or an engine's name. A LOG is the output of the harness, as CI saves it, or a report
    from --gtest_output. - is standard input. The more runs you give, the safer the numbers are.

    Failures that point to a defect get no rule: NaN, crashes, engine errors, and bulk or large errors.
    """
    with Workspace(shared, [config]) as workspace:
        result = suggest(
            tuning.read_evidence(workspace, config, logs, device, platform), headroom, force=force
        )
    if write:
        tuning.write(result.proposal)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(documents.suggest(result, written=write)))
    else:
        add_suggestion(page := console.page(), result, written=write, verbose=verbose)
        tuning.show(page, result.proposal, written=write)
