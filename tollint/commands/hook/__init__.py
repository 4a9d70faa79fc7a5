"""`tollint hook`: what the pre-commit hooks run. It imports little until a commit concerns it."""

import os
from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.commands.hook.quick_exit import concerns_us
from tollint.errors import TollintError
from tollint.output import console
from tollint.project.checkout import Checkout, Options


@click.command("hook")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.shared(options.NAMES, options.TEST_CODE, options.TARGET, options.SELECTION)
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
        return _run(shared, paths, show_change, fail_on, verbose)
    except TollintError as error:
        if not show_change:
            raise
        console.error(error)
        return 0


def _run(shared: Options, paths: Sequence[str], show_change: bool, fail_on: str, verbose: bool) -> int:
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    ends = (start, end) if start and end else None
    with Checkout(shared, paths) as checkout:
        repo = checkout.need_repo("the hook", "`tollint check` works without one")
        staged = [] if ends else [change.path for change in repo.changes("--cached")]
        # Git sets this variable for its hooks. Nothing is staged there when only the message is amended.
        wants_everything = not (ends or staged or show_change or "GIT_INDEX_FILE" in os.environ)
        if not (
            ends
            or wants_everything
            or (staged and concerns_us(checkout, staged, paths, with_code=show_change))
        ):
            return 0

    from tollint.commands.hook import commit
    from tollint.project.workspace import Workspace

    with Workspace(shared, paths) as workspace:
        if show_change:
            commit.show_changes(commit.comparison_for(workspace, ends, paths), verbose=verbose)
            return 0
        if wants_everything:
            return commit.show_findings(commit.check_everything(workspace, paths), fail_on, verbose=verbose)
        report = commit.check_commit(commit.comparison_for(workspace, ends, paths))
        return commit.show_findings(report, fail_on, verbose=verbose) if report else 0
