"""Files as they are on disk now."""

import os
from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import Path

from tollint.errors import TollintError
from tollint.tree.base import Tree, is_hidden, not_hidden, read_stream, shown, too_large
from tollint.tree.repo import Repo
from tollint.tree.stored import IndexTree

_MARKS_OF_GENERATED_FOLDERS = {"CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG"}


class Disk(Tree):
    """Needs no git."""

    label = "the work tree"

    def is_file(self, path: Path) -> bool:
        return os.path.exists(path) and not os.path.isdir(path)  # a pipe counts: `--tests <(...)`

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)

    def children(self, folder: Path) -> list[str]:
        return sorted(os.listdir(folder)) if os.access(folder, os.R_OK) and os.path.isdir(folder) else []

    def files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        return _sorted(_walk(folder, suffixes, everywhere=True))

    def project_files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        return _sorted(_walk(folder, suffixes, everywhere=False))

    def read(self, path: Path, limit: int) -> bytes:
        try:
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                content = b"" if size > limit else file.read() if size else read_stream(file, limit)
        except OSError as error:
            raise TollintError(f"cannot read {shown(path)}: {error.strerror}") from None
        if max(size, len(content)) > limit:
            raise too_large(shown(path), limit)
        return content


class WorkTree(Disk):
    """The disk inside a repository. Files that a sparse checkout leaves out are read from the index."""

    def __init__(self, repo: Repo, *, ask_git: bool) -> None:
        self.repo = repo
        self._ask_git = ask_git
        """Whether to start git where it only helps. A plain `check` is quicker without it."""
        self._left_out = IndexTree(repo, only_left_out=True) if repo.may_be_sparse else None
        self._unchanged: dict[Path, str] = {}

    def is_file(self, path: Path) -> bool:
        return super().is_file(path) or bool(self._left_out and self._left_out.is_file(path))

    def is_folder(self, path: Path) -> bool:
        return super().is_folder(path) or bool(self._left_out and self._left_out.is_folder(path))

    def children(self, folder: Path) -> list[str]:
        return sorted(
            {*super().children(folder), *(self._left_out.children(folder) if self._left_out else ())}
        )

    def files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        found = super().files(folder, suffixes)
        if self._ask_git and folder.is_relative_to(self.repo.root):
            self._unchanged |= self._index.unchanged_on_disk(folder)
        return self._with_left_out(found, folder, suffixes)

    def project_files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        if self._ask_git and folder.is_relative_to(self.repo.root):
            found = [path for path in self.repo.unignored(folder, suffixes) if os.path.isfile(path)]
        else:
            found = super().project_files(folder, suffixes)
        return not_hidden(self._with_left_out(found, folder, suffixes), folder)

    def read(self, path: Path, limit: int) -> bytes:
        if self._left_out and not os.path.lexists(path) and self._left_out.is_file(path):
            return self._left_out.read(path, limit)
        return super().read(path, limit)

    def content_id(self, path: Path) -> Hashable | None:
        if self._left_out and not os.path.lexists(path):
            return self._left_out.content_id(path)
        return self._unchanged.get(path)

    @cached_property
    def _index(self) -> IndexTree:
        return IndexTree(self.repo)

    def _with_left_out(self, found: list[Path], folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        return sorted({*found, *self._left_out.files(folder, suffixes)}, key=str) if self._left_out else found


def _sorted(paths: Iterator[str]) -> list[Path]:
    return [Path(path) for path in sorted(paths)]


def _walk(top: Path, suffixes: tuple[str, ...], *, everywhere: bool) -> Iterator[str]:
    """Links to folders are not followed, as in the harness, so a loop of links ends."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise TollintError(f"cannot read {shown(Path(error.filename))}: {error.strerror}")

    for folder, folders, names in os.walk(top, onerror=refuse):
        if not everywhere:
            folders[:] = [name for name in folders if not is_hidden(name)]
            if folder != str(top) and _MARKS_OF_GENERATED_FOLDERS.intersection(names):
                folders.clear()
                continue
        paths = (os.path.join(folder, name) for name in names if name.endswith(suffixes))
        yield from filter(os.path.isfile, paths)
