"""`tollint check` lints rule files, and with --fix mends them."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from tollint.commands import options
from tollint.output import console
from tollint.output.findings import show_report
from tollint.output.page import Page
from tollint.project.checking import Report, check, check_filter, check_standard_input
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.wording import count

if TYPE_CHECKING:
    from tollint.project.fixes import Fixed


@click.command("check")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.shared(options.NAMES, options.TARGET, options.SELECTION)
@click.option("--since", metavar="REV", help="Report only the findings that are new since this git revision.")
@click.option("--stdin-filename", metavar="PATH", help="Lint standard input as if it were the file PATH.")
@click.option(
    "--gtest-filter", metavar="FILTER", help="Lint one GoogleTest filter. `-` reads standard input."
)
@click.option("--fix", is_flag=True, help="Make the edits that cannot change how any test runs.")
@click.option(
    "--unsafe-fixes",
    is_flag=True,
    help="With --fix, also make edits that can, such as correcting a misspelt key.",
)
@click.option(
    "--diff", "preview", is_flag=True, help="With --fix, print the edits as a patch and write nothing."
)
@options.fail_on_severity
@options.formats("concise", "github", "sarif", "gitlab")
@options.verbose
def command(
    shared: Options,
    paths: Sequence[str],
    since: str | None,
    stdin_filename: str | None,
    gtest_filter: str | None,
    fix: bool,
    unsafe_fixes: bool,
    preview: bool,
    fail_on: str,
    form: str,
    verbose: bool,
) -> int:
    """Find mistakes in configs and tier files.

    A config is an engine's TOML file of tolerance overrides and skips. A tier file is the YAML file that
    says which tests CI runs. tollint also reads GoogleTest's *.filter files and ANGLE's *expectations.txt.

    A PATH is such a file, a folder to search, or an engine's name. Without a PATH, tollint checks the
    files that the settings name, or else searches the current folder. Under GitHub Actions, the default
    format is `github`.
    """
    _require_one_input(shared, paths, since, stdin_filename, gtest_filter, fix=fix)
    if stdin_filename:
        paths = [stdin_filename]
    if (unsafe_fixes or preview) and not fix:
        raise click.UsageError(f"{'--diff' if preview else '--unsafe-fixes'} goes with --fix")
    if preview and form != "text":
        raise click.UsageError("--diff prints a patch, so it takes no --format")
    is_default = click.get_current_context().get_parameter_source("form") == ParameterSource.DEFAULT
    if is_default and os.environ.get("GITHUB_ACTIONS") == "true":
        form = "github"
    with Workspace(shared, paths) as workspace:
        if gtest_filter is not None:
            report = check_filter(workspace, gtest_filter)
        elif stdin_filename:
            report = check_standard_input(workspace, stdin_filename)
        else:
            report = _check(workspace, paths, since)
        if fix:
            was_written = _fix(workspace, report, form, unsafe=unsafe_fixes, preview=preview)
            if was_written:
                report = _check(workspace, paths, since)
    if not preview:
        root = workspace.repo.root if workspace.repo else None
        show_report(report, form, verbose=verbose, with_notes=fail_on == "note", root=root)
    return int(report.fails(fail_on))


def _require_one_input(
    shared: Options,
    paths: Sequence[str],
    since: str | None,
    stdin_filename: str | None,
    gtest_filter: str | None,
    *,
    fix: bool,
) -> None:
    """Raise a usage error if the flags name more than one thing to lint, or read standard input twice."""
    if stdin_filename and (paths or since or fix or "-" in shared.tests):
        raise click.UsageError("--stdin-filename cannot be used with a PATH, --since, --fix or `--tests -`")
    if gtest_filter is not None and (paths or since or fix or stdin_filename):
        raise click.UsageError(
            "--gtest-filter cannot be used with a PATH, --since, --fix or --stdin-filename"
        )
    if gtest_filter == "-" and "-" in shared.tests:
        raise click.UsageError("--gtest-filter and --tests cannot both read standard input")


def _check(workspace: Workspace, paths: Sequence[str], since: str | None) -> Report:
    if since is None:
        return check(workspace, paths)
    from tollint.project.new_findings import check_since  # a plain check does without the comparison

    return check_since(workspace, paths, since)


def _fix(workspace: Workspace, report: Report, form: str, *, unsafe: bool, preview: bool) -> bool:
    """Write the report's fixes, or print them as a patch, and tell whether a file was written."""
    from tollint.output.patch import patch
    from tollint.project.fixes import plan_fixes, write_fixes

    planned = plan_fixes(workspace.now, report.findings, unsafe=unsafe)
    if preview:
        console.emit_bytes(patch((fixed.before, fixed.after) for fixed in planned))
    elif planned:
        write_fixes(planned)
    stream = sys.stdout if form == "text" and not preview else sys.stderr
    page = console.page(stream)
    if preview and not planned:
        page.line("Nothing to fix.")
    _add_fixes(page, planned, written=not preview)
    console.show(page, stream)
    return bool(planned) and not preview


def _add_fixes(page: Page, planned: "Sequence[Fixed]", *, written: bool) -> None:
    """Add each file's fixes, and what they do to its tests."""
    from tollint.output.edits.text import add_files

    verb = "Fixed" if written else "Would fix"
    for fixed in planned:
        findings = count(len(fixed.findings), "finding")
        page.line((f"{verb} {findings} in {fixed.before.shown}:", "bold"))
        for finding in fixed.findings:
            page.line(f"  line {finding.position.line}: {finding.check}: {finding.fix and finding.fix.title}")
        page.gap()
        if fixed.effect and fixed.effect.changes:
            page.line(("What that does to tests:", "bold"))
            add_files(page, [fixed.effect], verbose=False)
        elif fixed.effect:
            page.line(f"That changes no {'known test' if fixed.effect.file.has_names else 'test'}.")
        page.gap()
