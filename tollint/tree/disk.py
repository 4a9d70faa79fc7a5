"""Files as they are on disk now."""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path

from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.tree.base import EntryKind, Tree, read_stream, shown, too_large


class Disk(Tree):
    """The files on disk, read without git."""

    label = "the work tree"

    def is_file(self, path: Path) -> bool:
        return os.path.exists(path) and not os.path.isdir(path)  # a pipe counts: `--tests <(...)`

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)

    @memoized
    def children(self, folder: Path) -> Mapping[str, EntryKind]:
        try:
            with os.scandir(folder) as entries:
                return {entry.name: kind for entry in entries if (kind := _kind(entry))}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise TollintError(f"cannot read {shown(folder)}: {error.strerror}") from None

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def read(self, path: Path, limit: int) -> bytes:
        try:
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                if size > limit:
                    raise too_large(shown(path), limit)
                content = file.read() if size else read_stream(file, limit)  # a pipe has no size
        except OSError as error:
            raise TollintError(f"cannot read {shown(path)}: {error.strerror}") from None
        if len(content) > limit:
            raise too_large(shown(path), limit)
        return content

    def content_id(self, path: Path) -> Hashable:
        return path


def _kind(entry: os.DirEntry[str]) -> EntryKind | None:
    """Return the kind of a folder's entry, or None for a broken link, a pipe or a device."""
    if entry.is_dir(follow_symlinks=False):
        return "folder"
    if entry.is_file(follow_symlinks=False):
        return "file"
    if os.path.isdir(entry):
        return "link"
    return "file" if os.path.isfile(entry) else None
