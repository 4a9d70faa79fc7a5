from collections.abc import Sequence

import click

from tollint.cli import console, options
from tollint.errors import TollintError
from tollint.project.quick_exit import concerns_us, hook_change
from tollint.project.workspace import Options, Workspace


@click.command("hook")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.shared(options.NAMES, options.TARGET, options.SELECTION)
@click.option(
    "--diff", "show_change", is_flag=True, help="Show what the change does to tests, and never fail."
)
@options.fail_on_severity
@options.verbose
def command(shared: Options, paths: Sequence[str], show_change: bool, fail_on: str, verbose: bool) -> int:
    """Check a commit, as the pre-commit hooks do.

    It passes at once unless the change touches a config, a name source or the settings, and then fails
    only on findings that the change introduces. The change is what is staged, or PRE_COMMIT_FROM_REF to
    PRE_COMMIT_TO_REF. With no change at all, everything is checked.
    """
    if show_change:
        try:
            _show_change(shared, paths, verbose=verbose)
        except TollintError as error:
            console.error(error)
        return 0
    change = hook_change()
    with Workspace(shared, paths) as workspace:
        if not concerns_us(workspace, change, paths):
            return 0
        from tollint.cli.check import show_report
        from tollint.commands.hook import check_change

        report = check_change(workspace, change, paths)
    if report is None:
        return 0
    show_report(report, "text", verbose=verbose, with_notes=fail_on == "note")
    return int(report.fails(fail_on))


def _show_change(shared: Options, paths: Sequence[str], *, verbose: bool) -> None:
    change = hook_change()
    with Workspace(shared, paths) as workspace:
        if not change.paths or not concerns_us(workspace, change, paths):
            return
        from tollint.cli.diff import show_diff
        from tollint.commands.hook import diff_change

        result = diff_change(workspace, change, paths)
    if result and result.files:
        show_diff(result, "text", verbose=verbose)
