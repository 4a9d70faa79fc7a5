"""`tollint log`: the commits that changed tests, in a whole repository or through one rule file."""

import os
from collections.abc import Sequence

import click

from tollint.commands import options, revisions
from tollint.commands.log import one_file, repository
from tollint.project.checkout import Options
from tollint.project.discovery import is_code, refuse_source_code
from tollint.project.workspace import Workspace
from tollint.tree.base import absolute
from tollint.tree.disk import Disk


@click.command("log", cls=revisions.RevisionsCommand)
@click.argument("arguments", nargs=-1, metavar="[CONFIG [TEST]] [-- PATH...]")
@options.since
@options.shared(options.NAMES, options.TEST_CODE, options.TARGET)
@options.formats()
@options.verbose
def command(shared: Options, arguments: Sequence[str], since: str | None, form: str, verbose: bool) -> None:
    """List the commits that made tests weaker, or stricter again.

    With --since, it compares each first-parent commit with the one before, as `tollint diff` would, and ends
    with the totals. That needs no settings. PATH limits it to some files or folders.

    With CONFIG, which is a rule file, it applies every version of that file to today's tests, or to TEST
    alone. Renames are followed, and --since only cuts the history short.
    """
    words = revisions.all_arguments(arguments)
    if since is not None and (not arguments or _is_folder_or_code(arguments[0])):
        with Workspace(shared, words) as workspace:
            repository.show(workspace, since, words, form, verbose=verbose)
        return
    if len(words) > 2:
        raise click.UsageError(f"Got unexpected extra argument ({words[2]})")
    refuse_source_code(words[:1], "log", "to see its history, run `tollint log --since REV_OR_DATE -- PATH`")
    with Workspace(shared, words[:1]) as workspace:
        result = one_file.log(workspace, *words, since=since)
    one_file.show(result, form, verbose=verbose)


def _is_folder_or_code(word: str) -> bool:
    return os.path.isdir(word) or is_code(absolute(word), [Disk()])
