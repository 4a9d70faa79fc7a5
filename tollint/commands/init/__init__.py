import click

from tollint.commands.init.text import add_settings
from tollint.commands.init.work import init
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace


@click.command("init")
@click.option("--dry-run", is_flag=True, help="Print the settings and write nothing.")
def command(dry_run: bool) -> None:
    """Find this repository's test files, and write tollint's settings.

    It looks for configs, tier files, lists of test names, bundles and C++ tests. In a repository of several
    libraries, each tier file gets the tests of its own library.

    If the repository's root has a pyproject.toml, the settings are added to its end. Otherwise they go into
    a new tollint.toml.
    """
    with Workspace(Options()) as workspace:
        written = init(workspace, dry_run=dry_run)
    add_settings(page := console.page(), written, dry_run=dry_run)
    console.show(page)
