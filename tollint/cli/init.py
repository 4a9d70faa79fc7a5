import click

from tollint.cli import console
from tollint.commands.init import init
from tollint.project.workspace import Options, Workspace


@click.command("init")
@click.option("--dry-run", is_flag=True, help="Print the settings and write nothing.")
def command(dry_run: bool) -> None:
    """Write settings for this repository.

    It looks for configs, tier files, listings, bundles and C++ sources. The settings go to the end of
    pyproject.toml if the repository's root has one, and otherwise to tollint.toml.
    """
    with Workspace(Options()) as workspace:
        written = init(workspace, dry_run=dry_run)
    page = console.page()
    page.line((f"{'Would write' if dry_run else 'Wrote'} to {written.path}:", "bold"))
    page.gap()
    for line in written.text.splitlines():
        page.line(line)
    page.gap()
    if written.table.keys() <= {"configs", "tiers"}:
        page.line("No test names were found. Add `tests`, `bundles` or `sources` to find dead filters.")
    page.line("Next: `tollint check`.")
    console.show(page)
