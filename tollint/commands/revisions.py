"""Reads `[REVS] [-- PATH...]` as `git diff` does."""

import os
from collections.abc import Sequence

import click

_AFTER_DASHES = "tollint.paths"


class RevisionsCommand(click.Command):
    """Sets aside what follows `--`, which click would not tell from the other arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            ctx.meta[_AFTER_DASHES] = args[args.index("--") + 1 :]
            args = args[: args.index("--")]
        return super().parse_args(ctx, args)


def all_arguments(arguments: Sequence[str]) -> list[str]:
    return [*arguments, *click.get_current_context().meta.get(_AFTER_DASHES, ())]


def split(arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    """Return the revisions as one word, and the paths.

    Without `--`, the paths start at the first that exists.
    """
    words, paths = list(arguments), click.get_current_context().meta.get(_AFTER_DASHES)
    if paths is None:
        first = next((index for index, word in enumerate(words) if os.path.exists(word)), len(words))
        if first < len(words) and _is_revision(words[first]):
            raise click.UsageError(
                f"{words[first]} is both a revision and a path; put `--` between the two kinds"
            )
        words, paths = words[:first], words[first:]
    if len(words) > 2 or (len(words) == 2 and any(".." in word for word in words)):
        raise click.UsageError(f"too many revisions: {' '.join(words)}; paths go after `--`")
    return "..".join(words) or None, paths


def _is_revision(word: str) -> bool:
    from tollint.tree.base import absolute
    from tollint.tree.repo import Repo
    from tollint.tree.revisions import find_commit

    repo = Repo.around(absolute("."))
    return (
        repo is not None
        and ".." not in word
        and not word.startswith("-")
        and find_commit(repo, word) is not None
    )
