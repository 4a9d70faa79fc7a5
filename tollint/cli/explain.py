from collections.abc import Sequence

import click

from tollint.cli import console, options
from tollint.commands.explain import explain
from tollint.output import documents
from tollint.output.text.explain import add_explanation
from tollint.project.workspace import Options, Workspace


@click.command("explain")
@click.argument("config")
@click.argument("test")
@options.shared(options.NAMES, options.TARGET)
@click.option("--tiers", multiple=True, metavar="FILE", help="A tier file, in place of the config's own.")
@options.revision
@options.formats()
def command(
    shared: Options, config: str, test: str, tiers: Sequence[str], rev: str | None, form: str
) -> None:
    """Show why one test is graded as it is, and whether it runs.

    TEST is a full name, such as Smoke/Conv.Check/0. Where there are tier files, it also tells which tiers
    run the test. CONFIG may be a tier file.
    """
    with Workspace(shared, [config]) as workspace:
        explanation = explain(workspace.at(rev), config, test, tiers)
    if form == "json":
        console.emit(documents.dump(documents.explain(explanation)))
    else:
        add_explanation(page := console.page(), explanation)
        console.show(page)
