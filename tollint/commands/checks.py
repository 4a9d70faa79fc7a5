import click

from tollint.checks import CHECKS, check_named
from tollint.commands import options
from tollint.output import console, documents
from tollint.output.text import checks as checks_text


@click.command("checks")
@click.argument("name", required=False)
@options.formats("markdown")
def command(name: str | None, form: str) -> None:
    """List the checks, or explain the check NAME with a bad and a good example."""
    checks = [check_named(name)] if name else list(CHECKS.values())
    if form == "json":
        console.emit(documents.dump(documents.checks(checks)))
    elif name:
        console.emit([checks_text.section(checks[0])])
    else:
        console.emit([checks_text.manual(checks) if form == "markdown" else checks_text.table(checks)])
