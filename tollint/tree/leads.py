"""Finds, in one pass over all the paths of a git tree, the few that a search for files must look at."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from tollint.memo import memoized
from tollint.tree.repo import Repo, start

_SPECIAL_MODES = "0000 "
"""This ends the mode of a link, 120000, and that of a submodule, 160000, and of no file."""
_PIPE_SIZE = 1 << 16


def leads(repo: Repo, object_id: str, suffixes: Iterable[str], word: str) -> list[str] | None:
    """List at least a tree's links, submodules and paths with a suffix or a word. None if git cannot."""
    texts = [_SPECIAL_MODES, *(f"{suffix}\0" for suffix in suffixes), word]
    return _listing(repo, object_id).paths_with({os.fsencode(text).lower() for text in texts if text})


@memoized
def _listing(repo: Repo, object_id: str) -> "_Listing":
    return _Listing(repo.root, object_id)


class _Listing:
    """What has been found in the listing of one tree, about which several searches ask in turn."""

    def __init__(self, root: Path, object_id: str) -> None:
        self._root, self._object_id = root, object_id
        self._found: dict[bytes, list[str]] = {}
        """The paths whose records hold each mark. Those for `.toml` also serve for `tollint.toml`."""

    def paths_with(self, marks: set[bytes]) -> list[str] | None:
        missing = [mark for mark in marks if not _parts_of(mark, {*self._found, *marks - {mark}})]
        if missing and not self._search(missing):
            return None
        serving = {part for mark in marks for part in _parts_of(mark, self._found)}
        return [path for mark in serving for path in self._found[mark]]

    def _search(self, marks: Iterable[bytes]) -> bool:
        """Find some marks in any letter case, while git still lists. Tell whether git succeeded."""
        found: dict[bytes, list[str]] = {mark: [] for mark in marks}
        with start(self._root, ["ls-tree", "-r", "-z", self._object_id], is_quiet=True) as process:
            for records in _whole_records(process.stdout):
                lowered = records.lower()
                for mark, paths in found.items():
                    at = lowered.find(mark)
                    while at >= 0:
                        paths.append(_path_at(records, at))
                        at = lowered.find(mark, at + 1)
        if process.returncode == 0:
            self._found |= found
        return process.returncode == 0


def _parts_of(mark: bytes, others: Iterable[bytes]) -> list[bytes]:
    return [other for other in others if other in mark]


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
