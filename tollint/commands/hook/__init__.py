import os
from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.errors import TollintError
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.quick_exit import concerns_us
from tollint.project.workspace import Workspace


@click.command("hook")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.shared(options.NAMES, options.TARGET, options.SELECTION)
@click.option(
    "--diff", "show_change", is_flag=True, help="Show what the change does to tests, and never fail."
)
@options.fail_on_severity
@options.verbose
def command(shared: Options, paths: Sequence[str], show_change: bool, fail_on: str, verbose: bool) -> int:
    """Check a commit. This is the command that the pre-commit hooks run.

    It fails only on findings that the commit introduces. If the commit touches no config, tier file,
    source of test names or settings, it passes at once.

    It looks at the staged changes, or at the range from PRE_COMMIT_FROM_REF to PRE_COMMIT_TO_REF if those
    are set. If you run it by hand with nothing staged, it checks every file that git tracks.
    """
    try:
        with Workspace(shared, paths) as workspace:
            return _run(workspace, paths, show_change, fail_on, verbose)
    except TollintError as error:
        if not show_change:
            raise
        console.error(error)
        return 0


def _run(workspace: Workspace, paths: Sequence[str], show_change: bool, fail_on: str, verbose: bool) -> int:
    repo = workspace.need_repo("the hook", "`tollint check` works without one")
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    is_range = bool(start and end)
    staged = [] if is_range else [change.path for change in repo.changes("--cached")]
    # Git sets this variable for its hooks. Nothing is staged there when only the message is amended.
    wants_everything = not (is_range or staged or show_change or "GIT_INDEX_FILE" in os.environ)
    if not (is_range or wants_everything or (staged and concerns_us(workspace, staged, paths))):
        return 0

    from tollint.commands.hook import commit as hook
    from tollint.output.findings import show_report
    from tollint.tree.revisions import hook_range

    comparison = hook.hook_comparison(
        workspace, hook_range(repo, start, end) if start and end else None, paths
    )
    if show_change:
        from tollint.commands.diff import show_diff

        if (result := comparison.changes()).files:
            show_diff(result, "text", verbose=verbose)
        return 0
    report = hook.check_everything(workspace, paths) if wants_everything else hook.check_commit(comparison)
    if report:
        show_report(report, "text", verbose=verbose, with_notes=fail_on == "note")
    return int(bool(report and report.fails(fail_on)))
