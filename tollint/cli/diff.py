from collections.abc import Sequence

import click

from tollint.app.diff import diff, diff_two_files
from tollint.app.workspace import Options, Workspace
from tollint.cli import console, options, revisions
from tollint.diff.gate import Gate, kinds_named
from tollint.diff.model import Diff
from tollint.output import documents
from tollint.output.diff_text import add_diff


@click.command("diff", cls=revisions.RevisionsCommand)
@click.argument("arguments", nargs=-1, metavar="[REVS] [-- PATH...]")
@options.shared(options.NAMES, options.TARGET)
@click.option("--base-tests", multiple=True, metavar="FILE", help="A listing for the old side.")
@click.option("--staged", "--cached", is_flag=True, help="Take the new side from the index.")
@click.option("--no-index", is_flag=True, help="Compare two files, OLD and NEW.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="KIND,...",
    callback=options.comma_separated,
    help="Kinds of change that give status 1. `weakened` stands for all that may let more pass.",
)
@options.formats()
@options.verbose
def command(
    shared: Options,
    arguments: Sequence[str],
    base_tests: Sequence[str],
    staged: bool,
    no_index: bool,
    fail_on: Sequence[str],
    form: str,
    verbose: bool,
) -> int:
    """Show what a change does to each test.

    \b
    REVS reads as in `git diff`:
      (none)  HEAD against the work tree
      A       A against the work tree
      A..B    A against B
      A...B   the merge base of A and B against B
    """
    gate = Gate(kinds_named(fail_on))
    if no_index:
        files = revisions.all_arguments(arguments)
        if len(files) != 2 or staged:
            raise click.UsageError("--no-index takes two files, OLD and NEW, and no --staged")
        with Workspace(shared, files[1:]) as workspace:
            result = diff_two_files(workspace, files[0], files[1], base_tests)
    else:
        revs, paths = revisions.split(arguments)
        with Workspace(shared, paths) as workspace:
            result = diff(workspace, revs, paths, staged=staged, base_tests=base_tests)
    show_diff(result, form, verbose=verbose)
    return int(bool(gate.stopped(result)))


def show_diff(result: Diff, form: str, *, verbose: bool) -> None:
    console.remark(result.remarks)
    if form == "json":
        console.emit(documents.dump(documents.diff(result)))
    else:
        add_diff(page := console.page(), result, verbose=verbose)
        console.show(page)
