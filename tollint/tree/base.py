"""What every tree offers. Its paths are absolute, as `absolute` makes them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from pathlib import Path
from typing import BinaryIO, Literal

from tollint.errors import TollintError
from tollint.memo import memoized

MIB = 1 << 20


EntryKind = Literal["file", "folder", "link"]
"""A `link` leads to a folder. A link to a file is a `file`."""

MayHold = Callable[[Path, str], bool]
"""Tells whether a folder's subfolder of some name may hold what a search looks for."""

_MARKS_OF_GENERATED_FOLDERS = {"CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG"}
_MOST_FOLDER_LINKS = 10_000


class Tree(ABC):
    """The files at one place in time. Every method reads through links and submodules."""

    label: str
    """The place in time, for messages: `the work tree`, `the index`, `HEAD~2`."""

    @abstractmethod
    def is_file(self, path: Path) -> bool: ...

    @abstractmethod
    def is_folder(self, path: Path) -> bool: ...

    @abstractmethod
    def children(self, folder: Path) -> Mapping[str, EntryKind]:
        """Return what lies directly in a folder, by name. A missing folder holds nothing."""

    @abstractmethod
    def real(self, path: Path) -> Path:
        """Return the path with all its links resolved."""

    @abstractmethod
    def read(self, path: Path, limit: int) -> bytes:
        """Return a file's content. Raises `TollintError` if it is unreadable or longer than `limit` bytes."""

    @abstractmethod
    def content_id(self, path: Path) -> Hashable:
        """Return a value that is equal in two trees only if the file's content is."""

    def folder_id(self, folder: Path) -> Hashable | None:
        """Return a value that is equal in two trees only if all below a folder is, or None if that takes a
        walk.
        """
        return None

    def missing_submodules(self, path: Path) -> dict[Path, str]:
        """Return the submodules in or around a path that this clone does not hold, each with its commit."""
        return {}

    def strangers(self, folder: Path) -> Callable[[Path], bool]:
        """Return a function that tells which paths below a folder can never be part of a commit."""
        return lambda path: False

    def exists(self, path: Path) -> bool:
        return self.is_file(path) or self.is_folder(path)

    def place(self, path: Path) -> str:
        """Name a file of this tree for a message."""
        return shown(path)

    @memoized
    def files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        """List the files at any depth whose names end in one of `suffixes`, as the harness finds them."""
        return self._walk(folder, suffixes, lambda folder, name: True)

    @memoized
    def project_files(self, folder: Path, suffixes: tuple[str, ...], word: str = "") -> list[Path]:
        """List the files with some suffixes below a folder, each once, without those that a tool made.

        If a word is given, the files that have it in their names are listed too.
        """
        top, may_hold = self.real(folder), self._may_hold(folder, suffixes, word)

        def enters(parent: Path, name: str) -> bool:
            if name.startswith(".") or name == "node_modules" or not may_hold(parent, name):
                return False
            path = parent / name
            if self.children(parent)[name] == "link" and self.real(path).is_relative_to(top):
                return False
            return _MARKS_OF_GENERATED_FOLDERS.isdisjoint(self.children(path))

        return self._walk(folder, suffixes, enters, word)

    def _may_hold(self, top: Path, suffixes: tuple[str, ...], word: str = "") -> MayHold:
        """Return a function that tells whether a folder below `top` may hold a file of such a name."""
        return lambda folder, name: True

    def _walk(self, top: Path, suffixes: tuple[str, ...], enters: MayHold, word: str = "") -> list[Path]:
        """List the files below `top` that have a suffix or the word, in the folders that `enters` accepts.

        A link is not followed to a folder around a link that led there, so a loop ends.
        """
        found: list[Path] = []
        pending: list[tuple[Path, tuple[Path, ...]]] = [(top, ())]
        links = 0
        while pending:
            folder, came_through = pending.pop()
            for name, kind in self.children(folder).items():
                if kind == "file":
                    if name.endswith(suffixes) or (word and word in name):
                        found.append(folder / name)
                elif kind == "folder":
                    if enters(folder, name):
                        pending.append((folder / name, came_through))
                else:
                    through = (*came_through, self.real(folder))
                    target = self.real(folder / name)
                    is_loop = any(place.is_relative_to(target) for place in through)
                    if not is_loop and enters(folder, name):
                        pending.append((folder / name, through))
                        links += 1
            if links > _MOST_FOLDER_LINKS:
                raise TollintError(
                    f"{self.place(top)} holds more than the limit of {_MOST_FOLDER_LINKS:,} links to folders"
                )
        return sorted(found, key=str)


def absolute(path: str | Path) -> Path:
    """Make a path absolute. Links within a repository are kept, since each revision has its own."""
    full = Path(os.getcwd(), path)
    root = repository_root(full)
    if root:
        rest = full.relative_to(root)
        if ".." not in rest.parts:
            return Path(os.path.realpath(root), rest)
    if os.path.isdir(full):
        return Path(os.path.realpath(full))
    return Path(os.path.realpath(full.parent), full.name)


def repository_root(path: Path) -> Path | None:
    """Return the nearest folder at or above a path that holds a `.git`, if there is one."""
    for folder in [path, *path.parents]:
        if os.path.exists(folder / ".git"):
            return folder
    return None


def shown(path: Path, start: Path | None = None) -> str:
    """Spell the path from `start` (by default the current folder), or in full where the two are far apart."""
    start = start or _real(os.getcwd())
    if path.parts[: len(start.parts)] == start.parts and ".." not in path.parts:
        return "/".join(path.parts[len(start.parts) :]) or "."
    if path.anchor != start.anchor or (path.parts[:2] != start.parts[:2] and len(start.parts) > 1):
        return path.as_posix()
    return Path(os.path.relpath(path, start)).as_posix()


@cache
def _real(folder: str) -> Path:
    return Path(os.path.realpath(folder))


def too_large(place: str, limit: int) -> TollintError:
    """Return the error for a file that has more than `limit` bytes."""
    return TollintError(
        f"{place}: the file is larger than the limit of {limit // MIB:,} MiB for its kind",
        "check that this is the file you meant",
    )


def read_stream(stream: BinaryIO, limit: int) -> bytes:
    """Return a stream's content, cut soon after `limit` bytes.

    It goes by pieces, since `read(limit)` would reserve all of them.
    """
    content = bytearray()
    while len(content) <= limit and (piece := stream.read(MIB)):
        content += piece
    return bytes(content)
