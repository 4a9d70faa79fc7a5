"""Finds, in one pass over all the paths of a git tree, the few that a search for files must look at."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import IO

from tollint.memo import memoized
from tollint.tree.repo import Repo, start

_END_OF_SPECIAL_MODES = "0000 "
"""This ends the modes of links and of submodules, and of no file."""
_PIPE_SIZE = 1 << 16


def leads(repo: Repo, object_id: str, suffixes: Iterable[str], word: str) -> list[str] | None:
    """List at least a tree's links, submodules and paths with a suffix or a word. None if git cannot."""
    texts = [_END_OF_SPECIAL_MODES, *(f"{suffix}\0" for suffix in suffixes), word]
    marks = {os.fsencode(text).lower() for text in texts if text}
    known = _paths_by_mark(repo, object_id)
    if missing := [mark for mark in marks if not _holds_one(mark, {*known, *marks - {mark}})]:
        found = _search(repo, object_id, missing)
        if found is None:
            return None
        known |= found
    return [path for own, paths in known.items() if any(own in mark for mark in marks) for path in paths]


@memoized
def _paths_by_mark(repo: Repo, object_id: str) -> dict[bytes, list[str]]:
    """Return the place that keeps what was found in a tree, since several searches ask about one."""
    return {}


def _holds_one(mark: bytes, others: Iterable[bytes]) -> bool:
    return any(other in mark for other in others)


def _search(repo: Repo, object_id: str, marks: Collection[bytes]) -> dict[bytes, list[str]] | None:
    """Map each mark to the paths whose records hold it in any letter case. It reads while git still lists."""
    found: dict[bytes, list[str]] = {mark: [] for mark in marks}
    with start(repo.root, ["ls-tree", "-r", "-z", object_id], is_quiet=True) as process:
        for records in _whole_records(process.stdout):
            lowered = records.lower()
            for mark, paths in found.items():
                at = -1
                while (at := lowered.find(mark, at + 1)) >= 0:
                    paths.append(_path_at(records, at))
    return None if process.returncode else found


def _whole_records(output: IO[bytes] | None) -> Iterator[bytes]:
    """Yield git's output in pieces that each end with a record's NUL."""
    rest = b""
    while output and (more := output.read(_PIPE_SIZE)):
        records, end, rest = (rest + more).rpartition(b"\0")
        yield records + end


def _path_at(records: bytes, at: int) -> str:
    """Return the path of the record that holds a position, or that ends there."""
    record = records[records.rfind(b"\0", 0, at) + 1 : records.index(b"\0", at)]
    return os.fsdecode(record.partition(b"\t")[2])
