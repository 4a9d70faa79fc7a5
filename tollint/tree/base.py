"""What every tree offers. Its paths are absolute, as `absolute` makes them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import BinaryIO

from tollint.errors import TollintError

MIB = 1 << 20


class Tree(ABC):
    label: str
    """The place in time, for messages: `the work tree`, `the index`, `HEAD~2`."""

    @abstractmethod
    def is_file(self, path: Path) -> bool: ...

    @abstractmethod
    def is_folder(self, path: Path) -> bool: ...

    @abstractmethod
    def children(self, folder: Path) -> list[str]:
        """The sorted names of the files and folders directly in a folder; none if it is missing."""

    @abstractmethod
    def files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        """The files at any depth below a folder whose names end in one of `suffixes`, sorted."""

    def project_files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        """As `files`, without what a build or a tool has put there."""
        return not_hidden(self.files(folder, suffixes), folder)

    @abstractmethod
    def read(self, path: Path, limit: int) -> bytes:
        """A file's content. Raises `TollintError` if it is unreadable or holds more than `limit` bytes."""

    def content_id(self, path: Path) -> Hashable | None:
        """Equal in two trees only for equal content. None where that cannot be had cheaply."""
        return None

    def exists(self, path: Path) -> bool:
        return self.is_file(path) or self.is_folder(path)

    def place(self, path: Path) -> str:
        """How a message names a file of this tree."""
        return shown(path)


def is_hidden(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name == "node_modules"


def not_hidden(files: Iterable[Path], top: Path) -> list[Path]:
    return [path for path in files if not any(map(is_hidden, path.parts[len(top.parts) : -1]))]


def absolute(path: str | Path) -> Path:
    """The path with links among its folders resolved. A link to a file keeps its own name and folder."""
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    folder, name = os.path.split(path)
    return Path(os.path.normpath(os.path.join(os.path.realpath(folder), name)))


def shown(path: Path, start: Path | None = None) -> str:
    """The path from `start` (by default the current folder), or in full where the two are far apart."""
    start = start or Path(os.path.realpath("."))
    if path.anchor != start.anchor or (path.parts[:2] != start.parts[:2] and len(start.parts) > 1):
        return path.as_posix()
    return Path(os.path.relpath(path, start)).as_posix()


def too_large(place: str, limit: int) -> TollintError:
    return TollintError(
        f"{place}: the file is larger than the limit of {limit // MIB:,} MiB for its kind",
        "check that this is the file you meant",
    )


def read_stream(stream: BinaryIO, limit: int) -> bytes:
    """Stops soon after `limit` bytes. It goes by pieces, since `read(limit)` would reserve all of them."""
    content = bytearray()
    while len(content) <= limit and (piece := stream.read(MIB)):
        content += piece
    return bytes(content)
