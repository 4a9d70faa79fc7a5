import click

from tollint import schema
from tollint.output import console


@click.command("schema")
@click.argument("name", type=click.Choice(schema.names()), default="config")
def command(name: str) -> None:
    """Print a JSON Schema.

    By default that of configs. The others describe the settings and each command's JSON output.
    """
    console.emit([schema.text(name)])
