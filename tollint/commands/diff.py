import sys
from collections.abc import Sequence

import click

from tollint.commands import options, revisions
from tollint.diff.gate import Gate, factor_named, kinds_named
from tollint.diff.model import Diff
from tollint.output import console
from tollint.output.edits import fields
from tollint.output.edits.stops import add_stops
from tollint.output.edits.text import add_diff
from tollint.output.json_writer import dump
from tollint.project.checkout import Options
from tollint.project.comparison import Comparison
from tollint.project.revisions import compare_revisions
from tollint.project.workspace import Workspace

base_tests_option = click.option(
    "--base-tests", multiple=True, metavar="FILE", help="A listing for the old side."
)
fail_on_option = click.option(
    "--fail-on",
    multiple=True,
    metavar="KIND,...",
    callback=options.comma_separated,
    help="Kinds of change that give status 1. `weakened` stands for all that may let more pass.",
)
max_factor_option = click.option(
    "--max-factor",
    metavar="N",
    help="Give status 1 if a tolerance rises more than N times, or from zero or an unknown default.",
)


@click.command("diff", cls=revisions.RevisionsCommand)
@click.argument("arguments", nargs=-1, metavar="[REVS] [-- PATH...]")
@options.shared(options.NAMES, options.TARGET)
@base_tests_option
@click.option("--staged", "--cached", is_flag=True, help="Take the new side from the index.")
@click.option("--no-index", is_flag=True, help="Compare two files, OLD and NEW.")
@fail_on_option
@max_factor_option
@options.formats("markdown")
@options.verbose
def command(
    shared: Options,
    arguments: Sequence[str],
    base_tests: Sequence[str],
    staged: bool,
    no_index: bool,
    fail_on: Sequence[str],
    max_factor: str | None,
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
    gate = Gate(kinds_named(fail_on), factor_named(max_factor))
    if no_index:
        revs, paths = None, revisions.all_arguments(arguments)
        if len(paths) != 2 or staged:
            raise click.UsageError("--no-index takes two files, OLD and NEW, and no --staged")
    else:
        revs, paths = revisions.split(arguments)
    with Workspace(shared, paths[1:] if no_index else paths) as workspace:
        if no_index:
            comparison = Comparison.of_files(workspace, paths[0], paths[1], base_tests)
        else:
            comparison = compare_revisions(workspace, revs, paths, staged=staged, base_tests=base_tests)
        if form == "markdown":
            return enforce(gate, _show_review(comparison))
        result = comparison.changes()
    show_diff(result, form, verbose=verbose)
    return enforce(gate, result)


def show_diff(result: Diff, form: str, *, verbose: bool) -> None:
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(fields.diff(result)))
    else:
        add_diff(page := console.page(), result, verbose=verbose)
        console.show(page)


def _show_review(comparison: Comparison) -> Diff:
    from tollint.github.site import blobs_url
    from tollint.output.markdown.comment import comment_body
    from tollint.project.review import review

    result = review(comparison)
    console.emit([comment_body(result, blobs_url())])
    return result.diff


def enforce(gate: Gate, result: Diff) -> int:
    """Give the exit status. The reasons for a 1 go to stderr."""
    stops = gate.stopped(result)
    add_stops(page := console.page(sys.stderr), gate, stops)
    sys.stdout.flush()  # so that in a log the reasons come last
    console.show(page, sys.stderr)
    return int(bool(stops))
