"""The commits that changed a file."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tollint.errors import UnavailableError
from tollint.tree.base import shown, too_large
from tollint.tree.repo import Repo

_FOLDER_MODE = b"40000"
_FILE_MODES = (b"100644", b"100755")


class Commit(NamedTuple):
    id: str
    date: datetime
    """The author's, as `git log` shows it."""
    subject: str


class Touch(NamedTuple):
    """A file as a commit left it."""

    commit: Commit
    path: Path
    blob: str | None
    """None if the commit deleted it."""


def touches(repo: Repo, start: str, path: Path) -> Iterator[Touch]:
    """One line of descent from `start` down, so that each version was made from the next.

    At a merge it follows the parent whose version was kept, and the first parent if none was.
    """
    flags = ("--parents", "--topo-order", "--encoding=UTF-8", "--format=%aI %s%x00")
    wanted = None
    for record in repo.records("rev-list", *flags, start, "--", repo.relative(path)):
        header, _, facts = record.lstrip().partition("\n")
        if not header:
            continue
        _, commit, *earlier = header.split()
        if wanted in (None, commit):
            date, _, subject = facts.partition(" ")
            yield Touch(Commit(commit, _date(date), subject), path, _blob_at(repo, commit, path))
            if not earlier:
                return
            wanted = earlier[0]


def content(repo: Repo, touch: Touch, limit: int) -> bytes:
    size = repo.blob_size(touch.blob) if touch.blob else None
    if touch.blob is None or size is None:
        raise UnavailableError(f"this partial clone lacks {shown(touch.path)} as of {touch.commit.id[:12]}")
    if size > limit:
        raise too_large(shown(touch.path), limit)
    return repo.blob(touch.blob)


def parents(repo: Repo, commit: str) -> list[str]:
    """Those that this clone holds."""
    return (repo.answer("rev-parse", f"{commit}^@") or "").split()


def recorded_parents(repo: Repo, commit: str) -> list[str]:
    """Also those beyond the edge of a shallow clone."""
    header = repo.blob(commit).partition(b"\n\n")[0].decode(errors="replace")
    return re.findall(r"^parent (\w+)$", header, re.MULTILINE)


def is_cut_off(repo: Repo, commit: str) -> bool:
    """Whether a commit has parents that a shallow clone left out."""
    return bool(recorded_parents(repo, commit)) and not parents(repo, commit)


def gone_and_come(repo: Repo, old: str, new: str) -> tuple[list[Path], list[Path]]:
    """The files that only the old commit has, and those that only the new one has."""
    records = repo.records("diff-tree", "-r", "-z", "--no-renames", "--name-status", old, new)
    changed = list(zip(records[::2], records[1::2], strict=True))
    gone, come = ([repo.root / name for status, name in changed if status == kind] for kind in "DA")
    return gone, come


def _date(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:  # git passes on whatever an importer wrote
        return datetime.fromtimestamp(0, UTC)


def _blob_at(repo: Repo, commit: str, path: Path) -> str | None:
    """Reads the tree objects themselves: an `ls-tree` for each commit would take most of the time."""
    entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
    mode, found = _FOLDER_MODE, f"{commit}^{{tree}}"
    for part in map(os.fsencode, path.relative_to(repo.root).parts):
        entries = entry.finditer(repo.blob(found)) if mode == _FOLDER_MODE else ()
        match = next((match for match in entries if match[2] == part), None)
        if match is None:
            return None
        mode, found = match[1], match[3].hex()
    return found if mode in _FILE_MODES else None
