import click

from tollint.commands import options
from tollint.commands.log.text import add_log
from tollint.commands.log.work import log
from tollint.output import console
from tollint.output.edits import fields
from tollint.output.json_writer import dump
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace


@click.command("log")
@click.argument("config", required=False)
@click.argument("test", required=False)
@options.shared(options.NAMES, options.TARGET)
@options.formats()
@options.verbose
def command(shared: Options, config: str | None, test: str | None, form: str, verbose: bool) -> None:
    """List the commits that changed effective settings.

    CONFIG is a config or a tier file. Every version of it is applied to today's tests, or to TEST alone.
    Renames are followed.
    """
    with Workspace(shared, [config] if config else []) as workspace:
        result = log(workspace, config, test)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(fields.log(result)))
    else:
        add_log(page := console.page(), result, verbose=verbose)
        console.show(page)
