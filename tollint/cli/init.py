import click

from tollint.cli import console
from tollint.commands.init import init
from tollint.project.workspace import Options, Workspace
from tollint.settings.model import SOURCE_FIELDS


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
    page = console.page()
    page.line((f"{'Would write' if dry_run else 'Wrote'} to {written.path}:", "bold"))
    page.gap()
    for line in written.text.splitlines():
        page.line(line)
    page.gap()
    for remark in written.remarks:
        page.line(remark)
    if written.remarks:
        page.gap()
    if not any(map(written.names, SOURCE_FIELDS)):
        page.line("No test names were found. Add `tests`, `bundles` or `sources` to find dead filters.")
    if written.names("sources"):
        page.line(
            "tollint counts every C++ test under `sources`, even one that CI does not build, and a filter"
        )
        page.line(
            "for such a test never looks dead. To leave those tests out, list only the files and folders"
        )
        page.line("that CI builds under `sources`.")
        page.gap()
    page.line("Next: `tollint check`.")
    console.show(page)
