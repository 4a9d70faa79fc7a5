import click

from tollint.cli import console, options
from tollint.commands.probe import probe
from tollint.output.documents import dump
from tollint.output.documents import tuning as documents
from tollint.output.text.tighten import add_probe
from tollint.project.workspace import Options, Workspace


@click.command("probe")
@click.argument("config")
@options.shared(options.NAMES, options.TARGET)
@click.option("-o", "--output", required=True, metavar="FILE", help="The trial config to write.")
@options.formats()
def command(shared: Options, config: str, output: str, form: str) -> None:
    """Write a config without skips and overrides, for a trial run.

    CONFIG is a config or an engine's name. The command prints how to run the trial. Give its logs to
    `tollint tighten`.
    """
    if output == "-":
        raise click.UsageError("-o takes the name of a file, since the harness must read it")
    with Workspace(shared, [config]) as workspace:
        result = probe(workspace.now, config, output)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(documents.probe(result)))
    else:
        add_probe(page := console.page(), result)
        console.show(page)
