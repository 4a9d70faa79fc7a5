"""Finds, in one pass over all the paths of a git tree, the few that a search for files must look at."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from tollint.memo import memoized
from tollint.tree.base import MIB
from tollint.tree.repo import LINK, SUBMODULE, Repo, start

WHOLE_TREE = ""
"""The lead below which everything lies."""
_PIECE = 1 << 16


class Wanted(NamedTuple):
    """What a search looks at: links, submodules, and files whose names have a suffix or a word."""

    suffixes: tuple[str, ...]
    word: str = ""

    def holds(self, mode: str, path: str) -> bool:
        has_word = bool(self.word) and self.word in path
        return mode in (LINK, SUBMODULE) or path.endswith(self.suffixes) or has_word

    def includes(self, other: "Wanted") -> bool:
        has_suffixes = all(suffix.endswith(self.suffixes) for suffix in other.suffixes)
        return has_suffixes and other.word in ("", self.word)


class _Record(NamedTuple):
    """One line of git's listing."""

    mode: str
    path: str


def leads(repo: Repo, object_id: str, wanted: Wanted) -> Iterator[str]:
    """Yield the paths of what is wanted in a tree, while git still lists it."""
    earlier = _searches(repo, object_id)
    for search, records in earlier.items():
        if search.includes(wanted):
            yield from (path for mode, path in records if wanted.holds(mode, path))
            return
    records = []
    with start(repo.root, ["ls-tree", "-r", "-z", object_id], is_quiet=True) as process:
        for record in _wanted_records(process.stdout, wanted) if process.stdout else ():
            records.append(record)
            if wanted.holds(*record):
                yield record.path
    if process.returncode == 0:
        earlier[wanted] = records
    else:
        yield WHOLE_TREE


@memoized
def _searches(repo: Repo, object_id: str) -> dict[Wanted, list[_Record]]:
    """Return what each earlier search has found in a tree."""
    return {}


def _wanted_records(listing: IO[bytes], wanted: Wanted) -> Iterator[_Record]:
    """Yield the wanted records of a listing, and a few of their neighbours.

    A pattern that goes from NUL to NUL takes a third of the time of a search for each suffix.
    """
    around = [f"(?<={re.escape(suffix)}\0)" for suffix in wanted.suffixes]
    boundary = re.compile(os.fsencode(f"\0(?:{'|'.join([*around, LINK, SUBMODULE])})"))
    word = os.fsencode(wanted.word)
    for piece in _pieces(listing):
        for found in boundary.finditer(piece):
            yield from _record_at(piece, found.start())
            yield from _record_at(piece, found.start() + 1)
        at = piece.find(word) if word else -1
        while at >= 0:
            yield from _record_at(piece, at)
            at = piece.find(word, at + 1)


def _pieces(listing: IO[bytes]) -> Iterator[bytes]:
    """Yield a listing in pieces of whole records, with a NUL before and after each record."""
    if sys.platform == "linux":  # with a larger pipe, git goes on while the leads are followed
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(listing, fcntl.F_SETPIPE_SZ, MIB)
    rest = b"\0"
    while more := listing.read(_PIECE):
        piece = rest + more
        end = piece.rindex(b"\0")
        rest = piece[end:]
        yield piece[: end + 1]


def _record_at(piece: bytes, at: int) -> Iterator[_Record]:
    """Yield the record that holds a position or ends there, unless that is an end of the piece."""
    if 0 < at < len(piece):
        text = os.fsdecode(piece[piece.rindex(b"\0", 0, at) + 1 : piece.index(b"\0", at)])
        yield _Record(text.partition(" ")[0], text.partition("\t")[2])
