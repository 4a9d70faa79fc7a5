from collections.abc import Sequence

import click

from tollint.cli import console, options
from tollint.commands.names import list_names
from tollint.project.workspace import Options, Workspace


@click.command("names")
@options.shared(options.NAMES)
@click.option("--from-binary", "programs", multiple=True, metavar="EXE", help="Run EXE --gtest_list_tests.")
@options.seconds("--timeout", 60, 0.1, "How long EXE may take.")
@options.formats()
def command(shared: Options, programs: Sequence[str], timeout: float, form: str) -> None:
    """Print the test names that the sources give.

    They are sorted, one to a line, and can be read back with --tests. A * stands for a parameter that
    C++ source does not tell. Where sources disagree, a note on stderr says so.
    """
    with Workspace(shared) as workspace:
        found = list_names(workspace, programs, timeout)
    console.remark(found.remarks)
    if form == "json":
        from tollint.output.documents import dump

        console.emit(dump({"names": found.names, "remarks": found.remarks}))
    else:
        console.emit_lines(found.names)
