"""The commits that changed a file."""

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
    """The author's, as `git log` shows it."""
    subject: str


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
