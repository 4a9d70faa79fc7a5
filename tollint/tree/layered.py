"""Trees that are made from others, by adding or hiding some files."""

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from pathlib import Path

from tollint.memo import memoized
from tollint.tree.base import EntryKind, Tree

_Branch = dict[str, "_Branch"]
"""The names below a folder that a region holds."""
_ALL = "/"
"""In a branch, this stands for every name."""


class Layered(Tree):
    """A tree that takes from a second one some of the files that it lacks."""

    def __init__(self, top: Tree, under: Tree, admits: Callable[[Path], bool]) -> None:
        """Lay `top` over `under`.

        `admits` must be true of the paths that may come from `under`, and of the folders above them.
        """
        self.label = top.label
        self._top = top
        self._under = under
        self._admits = admits

    def _holder(self, path: Path) -> Tree:
        """Return the one of the two trees from which a path is read."""
        is_lent = not self._top.exists(path) and self._admits(path) and self._under.exists(path)
        return self._under if is_lent else self._top

    def is_file(self, path: Path) -> bool:
        return self._holder(path).is_file(path)

    def is_folder(self, path: Path) -> bool:
        return self._holder(path).is_folder(path)

    def children(self, folder: Path) -> Mapping[str, EntryKind]:
        own = self._top.children(folder)
        lent = {}
        if self._admits(folder):
            for name, kind in self._under.children(folder).items():
                if name not in own and self._admits(folder / name):
                    lent[name] = kind
        return {**lent, **own}

    def real(self, path: Path) -> Path:
        return self._holder(path).real(path)

    def read(self, path: Path, limit: int) -> bytes:
        return self._holder(path).read(path, limit)

    def content_id(self, path: Path) -> Hashable:
        return self._holder(path).content_id(path)

    def place(self, path: Path) -> str:
        return self._holder(path).place(path)

    def missing_submodules(self, path: Path) -> dict[Path, str]:
        return self._top.missing_submodules(path)


class Without(Layered):
    """A tree less some files and folders."""

    def __init__(self, tree: Tree, hidden: Collection[Path]) -> None:
        super().__init__(tree, tree, lambda path: False)
        self._hidden = set(hidden)

    def _shows(self, path: Path) -> bool:
        return self._hidden.isdisjoint([path, *path.parents])

    def is_file(self, path: Path) -> bool:
        return self._shows(path) and self._top.is_file(path)

    def is_folder(self, path: Path) -> bool:
        return self._shows(path) and self._top.is_folder(path)

    def children(self, folder: Path) -> Mapping[str, EntryKind]:
        return {name: kind for name, kind in self._top.children(folder).items() if self._shows(folder / name)}


class Region:
    """Some paths, along with all that lies below them and the folders above them."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._top: _Branch = {}
        for path in paths:
            branch = self._top
            for part in _parts(path):
                branch = branch.setdefault(part, {})
            branch[_ALL] = {}

    def holds(self, path: Path) -> bool:
        return bool(self._branch(path))

    def holds_child(self, folder: Path, name: str) -> bool:
        """Tell whether it holds `folder / name`. That is quick, since no path is made."""
        branch = self._branch(folder)
        return _ALL in branch or os.path.normcase(name) in branch

    @memoized
    def _branch(self, path: Path) -> _Branch:
        branch = self._top
        for part in _parts(path):
            if _ALL in branch:
                break
            branch = branch.get(part, {})
        return branch


def _parts(path: Path) -> list[str]:
    return os.path.normcase(path).rstrip(os.sep).split(os.sep)
