from collections.abc import Sequence

import click

from tollint.cli import console, options
from tollint.commands.coverage import coverage
from tollint.output import documents
from tollint.output.text.coverage import add_coverage
from tollint.project.workspace import Options, Workspace


@click.command("coverage")
@click.argument("paths", nargs=-1, metavar="[CONFIG]...")
@options.shared(options.NAMES, options.TARGET)
@click.option("--tier", metavar="LABEL", help="Count only what CI runs when it asks for this label.")
@click.option("--nowhere", is_flag=True, help="Print the tests that no engine runs on any target.")
@click.option(
    "--unclaimed", is_flag=True, help="Print the bundle tests that run, but that no engine claims there."
)
@options.revision
@options.formats()
def command(
    shared: Options,
    paths: Sequence[str],
    tier: str | None,
    nowhere: bool,
    unclaimed: bool,
    rev: str | None,
    form: str,
) -> None:
    """Count the tests that each engine runs on each target.

    Without CONFIG it covers every engine. With --arch it also lists each skip that applies on that GPU.
    """
    with Workspace(shared, paths) as workspace:
        result = coverage(workspace.at(rev), paths, tier)
    console.remark(result.remarks)
    if form == "json":
        console.emit(documents.dump(documents.coverage(result)))
    elif nowhere or unclaimed:
        console.emit_lines([*(result.nowhere if nowhere else ()), *(result.unclaimed if unclaimed else ())])
    else:
        add_coverage(page := console.page(), result, with_skips=bool(shared.archs))
        console.show(page)
