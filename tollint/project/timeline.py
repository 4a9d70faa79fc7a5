"""Compares each commit of a stretch of history with its first parent, on every core."""

import gc
import os
from collections.abc import Generator, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from tollint.diff.model import FileDiff
from tollint.errors import TollintError
from tollint.parallel import ordered_map
from tollint.progress import track
from tollint.project.changes import diff_of
from tollint.project.checkout import Options
from tollint.project.comparison import compare_trees
from tollint.project.name_sources import STDIN
from tollint.project.workspace import Workspace
from tollint.tree import history
from tollint.tree.base import absolute
from tollint.tree.history import Commit
from tollint.tree.revisions import Sides
from tollint.tree.since import range_since, start_of
from tollint.tree.stored import CommitTree

_COMMITS_PER_TASK = 8
_COMMITS_PER_WORKSPACE = 100
"""A workspace keeps all that it has read. It is then dropped, so that memory does not grow with history."""


class Timeline(NamedTuple):
    """The commits to compare, the newest first, and how."""

    since: str
    commits: Sequence[Commit]
    options: Options
    paths: Sequence[str]
    is_shallow: bool = False
    """Whether the clone's history ends before the stretch does."""
    start: datetime | None = None
    """The time that `since` stands for, unless it names a revision."""

    @property
    def remarks(self) -> list[str]:
        if self.is_shallow:
            return ["this clone is shallow, so older commits are missing: run `git fetch --unshallow`"]
        return []


class Step(NamedTuple):
    """What one commit did to tests, or why that is unknown."""

    commit: Commit
    files: Sequence[FileDiff] = ()
    fault: str | None = None


def timeline_since(workspace: Workspace, since: str, paths: Sequence[str] = ()) -> Timeline:
    """List the first-parent commits since a revision or a date. A mistake in the arguments is an error."""
    repo, options = workspace.need_repo("--since"), workspace.options
    if STDIN in options.tests:
        raise TollintError("--since cannot read test names from standard input", "save them in a file")
    given = [*options.tests, *options.bundles, *options.sources, *options.test_code, *paths]
    for text in filter(None, [*given, options.settings_file]):
        if not (os.path.lexists(text) or history.has_ever_held(repo, absolute(text))):
            raise TollintError(f"{text} does not exist, and no commit here has it")
    start = start_of(repo, since)
    commits = history.first_parent_line(repo, range_since(repo, start))
    is_shallow = bool(commits) and history.is_cut_off(repo, commits[-1].id)
    return Timeline(
        since,
        commits[:-1] if is_shallow else commits,
        options,
        paths,
        is_shallow,
        start if isinstance(start, datetime) else None,
    )


def steps_of(timeline: Timeline) -> Generator[Step, None, None]:
    """Yield what each commit did, in order. Close the generator to stop the work."""
    commits = timeline.commits
    tasks = [
        commits[start : start + _COMMITS_PER_TASK] for start in range(0, len(commits), _COMMITS_PER_TASK)
    ]
    with ordered_map(_Walker(timeline.options, timeline.paths).steps, tasks) as results:
        for _ in track(tasks, "comparing commits"):
            yield from next(results)


class _Walker:
    """Compares commits in one process, and lets neighbours share the files that they have alike."""

    def __init__(self, options: Options, paths: Sequence[str]) -> None:
        self._options, self._paths = options, paths
        self._workspace: Workspace | None = None
        self._uses = 0

    def steps(self, commits: Sequence[Commit]) -> list[Step]:
        if self._workspace is None or self._uses >= _COMMITS_PER_WORKSPACE:
            self._workspace, self._uses = Workspace(self._options, self._paths), 0
            gc.collect()
        self._uses += len(commits)
        with self._workspace as workspace:
            return list(self._compared(workspace, commits))

    def _compared(self, workspace: Workspace, commits: Sequence[Commit]) -> Iterator[Step]:
        repo = workspace.need_repo("--since")
        new = CommitTree(repo, commits[0].id, commits[0].id[:12])
        for commit in commits:
            if commit.parent is None:  # the first commit takes nothing away
                yield Step(commit)
                continue
            old = CommitTree(repo, commit.parent, commit.parent[:12])
            yield _step(workspace, commit, Sides(old, new), self._paths)
            new = old
            gc.collect(0)  # the command line runs without the collector, and tracing leaves cycles


def _step(workspace: Workspace, commit: Commit, trees: Sides, paths: Sequence[str]) -> Step:
    try:
        return Step(commit, diff_of(compare_trees(workspace, trees, paths)).files)
    except TollintError as error:
        return Step(commit, fault=error.message)
    except Exception as error:  # one commit must not cost the answer for all the others
        if os.environ.get("TOLLINT_TRACEBACK"):
            raise
        return Step(commit, fault=f"internal error: {error!r}")
