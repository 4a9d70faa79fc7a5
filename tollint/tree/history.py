"""The commits that changed a file, and those on the first-parent line."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tollint.tree.repo import ENVIRONMENT, GitReply, Repo
from tollint.tree.stored import CommitTree


class Commit(NamedTuple):
    id: str
    date: datetime
    """In a file's history this is the author's date, and on the first-parent line the committer's."""
    subject: str
    parent: str | None = None
    """On the first-parent line, the commit before it."""


class Touch(NamedTuple):
    """One version of a file, with the commit that made it."""

    commit: Commit
    path: Path
    tree: CommitTree


def touches(repo: Repo, start: str, path: Path) -> Iterator[Touch]:
    """Yield each version of a file from the commit `start` back, along one line of descent.

    So each version was made from the next. At a merge it follows the parent whose version was kept, and the
    first parent if none was.
    """
    flags = ("--parents", "--topo-order", "--encoding=UTF-8", "--format=%aI %s%x00")
    wanted = None
    for record in _revision_list(repo, *flags, start, "--", repo.relative(path)):
        header, _, facts = record.lstrip().partition("\n")
        if not header:
            continue
        _, commit, *earlier = header.split()
        if wanted in (None, commit):
            date, _, subject = facts.partition(" ")
            yield Touch(Commit(commit, _date(date), subject), path, CommitTree(repo, commit, commit[:12]))
            if not earlier:
                return
            wanted = earlier[0]


def first_parent_line(repo: Repo, revisions: str) -> list[Commit]:
    """List the commits of a range along first parents, the newest first."""
    flags = ("--first-parent", "--encoding=UTF-8", "--format=%P%n%cI %s%x00")
    commits = []
    for record in repo.records("rev-list", *flags, revisions, "--"):
        if record.strip():
            header, parents_line, facts = record.lstrip().split("\n", 2)
            date, _, subject = facts.partition(" ")
            commits.append(
                Commit(header.split()[1], _date(date), subject, parents_line.partition(" ")[0] or None)
            )
    return commits


def has_ever_held(repo: Repo, path: Path) -> bool:
    """Tell whether HEAD or one of its ancestors has something at a path."""
    return path.is_relative_to(repo.root) and bool(
        repo.answer("rev-list", "-1", "HEAD", "--", repo.relative(path))
    )


def _revision_list(repo: Repo, *arguments: str) -> list[str]:
    """Return the records that `git rev-list` prints."""
    from git import Git

    reply = Git(repo.root).rev_list(
        *arguments, env=ENVIRONMENT, with_extended_output=True, with_exceptions=False, stdout_as_string=False
    )
    return GitReply(*reply).records("rev-list")


def parents(repo: Repo, commit: str) -> list[str]:
    """List those parents of a commit that this clone holds."""
    return (repo.answer("rev-parse", f"{commit}^@") or "").split()


def recorded_parents(repo: Repo, commit: str) -> list[str]:
    """List all the parents that a commit names, also those beyond the edge of a shallow clone."""
    header = repo.read(commit).partition(b"\n\n")[0].decode(errors="replace")
    return re.findall(r"^parent (\w+)$", header, re.MULTILINE)


def is_cut_off(repo: Repo, commit: str) -> bool:
    """Tell whether a commit has parents that a shallow clone left out."""
    return bool(recorded_parents(repo, commit)) and not parents(repo, commit)


def _date(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:  # git passes on whatever an importer wrote
        return datetime.fromtimestamp(0, UTC)
