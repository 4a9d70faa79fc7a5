"""`tollint diff`: what a change does to each test."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

import click

from tollint.commands import options, revisions
from tollint.diff.gate import Gate, Stop
from tollint.diff.model import Diff
from tollint.output import console
from tollint.output.edits.annotations import edit_annotations
from tollint.output.edits.fields import diff_fields
from tollint.output.edits.headline import headline
from tollint.output.edits.text import add_diff, add_stops
from tollint.output.json_writer import dump
from tollint.project.arguments import accept_arguments
from tollint.project.changes import diff_of
from tollint.project.checkout import Options
from tollint.project.comparison import Comparison, compare_files, compare_revisions
from tollint.project.moved_lines import line_after_change
from tollint.project.workspace import Workspace

base_tests_option = click.option(
    "--base-tests", multiple=True, metavar="FILE", help="A listing for the old side."
)
staged_option = click.option("--staged", "--cached", is_flag=True, help="Take the new side from the index.")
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
@options.shared(options.NAMES, options.TEST_CODE, options.TARGET)
@base_tests_option
@staged_option
@click.option("--no-index", is_flag=True, help="Compare two rule files, OLD and NEW.")
@fail_on_option
@max_factor_option
@options.formats("markdown", "github")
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
    gate = Gate.of_flags(fail_on, max_factor)
    if no_index:
        revs, paths = None, revisions.all_arguments(arguments)
        if len(paths) != 2 or staged:
            raise click.UsageError("--no-index takes two files, OLD and NEW, and no --staged")
    else:
        revs, paths = revisions.split(arguments)

    with Workspace(shared, paths[1:] if no_index else paths) as workspace:
        if no_index:
            comparison = compare_files(workspace, paths[0], paths[1], base_tests)
        else:
            comparison = compare_revisions(workspace, revs, paths, base_tests, staged=staged)
        diff = diff_of(comparison)
        stops = gate.stops(diff.edits)
        if form == "markdown":
            _show_comment(comparison, diff, gate)
        elif form == "github":
            console.remark(diff.remarks)
            console.emit(annotations(comparison, diff, stops))
            console.emit_lines([f"{headline(diff)}."])
        else:
            show_diff(diff, form, verbose=verbose)
        return enforce(gate, stops, accept_arguments(comparison, stops))


def show_diff(diff: Diff, form: str, *, verbose: bool) -> None:
    """Print a diff as text or as JSON."""
    console.remark(diff.remarks)
    if form == "json":
        console.emit(dump(diff_fields(diff)))
        return
    page = console.page()
    add_diff(page, diff, verbose=verbose)
    console.show(page)


def annotations(comparison: Comparison, diff: Diff, stops: Sequence[Stop]) -> Iterator[str]:
    return edit_annotations(diff, stops, partial(line_after_change, comparison))


def _show_comment(comparison: Comparison, diff: Diff, gate: Gate) -> None:
    """Print the pull-request comment. It lints too, and only this format pays for importing the checks."""
    from tollint.github.site import blobs_url
    from tollint.output.markdown.comment import comment_body
    from tollint.project.review import review_of

    console.emit([comment_body(review_of(comparison, diff, gate), blobs_url())])


def enforce(gate: Gate, stops: Sequence[Stop], to_accept: Sequence[str] | None) -> int:
    """Return the exit status for the gate's stops. The reasons for a 1, and the way through, go to stderr."""
    page = console.page(sys.stderr)
    add_stops(page, gate, stops, to_accept)
    sys.stdout.flush()  # so that in a log the reasons come last
    console.show(page, sys.stderr)
    return 1 if stops else 0
