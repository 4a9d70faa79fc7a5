from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.commands.names.work import list_names
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace


@click.command("names")
@click.argument("globs", nargs=-1, metavar="[GLOB]...")
@options.shared(options.NAMES)
@click.option(
    "--from-binary",
    "programs",
    multiple=True,
    metavar="EXE",
    help="Ask a test program for its names, with --gtest_list_tests.",
)
@options.seconds("--timeout", 60, 0.1, "How long EXE may take.")
@options.formats()
def command(
    shared: Options, globs: Sequence[str], programs: Sequence[str], timeout: float, form: str
) -> None:
    """Print the names of all tests, or of those that a glob matches.

    A GLOB matches whole names, as a config's filter does on Linux. Put it in quotes: '*Conv*_fp16'.

    The names are sorted, one to a line, and --tests can read them back. A * in a name stands for a
    parameter that only a build can tell.
    """
    with Workspace(shared) as workspace:
        found = list_names(workspace, programs, timeout, globs)
    console.remark(found.remarks)
    if form == "json":
        from tollint.output.documents import dump

        console.emit(dump({"names": found.names, "remarks": found.remarks, "unmatched": found.unmatched}))
    else:
        console.emit_lines(found.names)
