"""The disk inside a repository."""

import os
from collections.abc import Callable, Collection, Hashable
from functools import cache, cached_property
from pathlib import Path

from tollint.tree.base import MayHold, Tree
from tollint.tree.disk import Disk
from tollint.tree.layered import Layered, Region
from tollint.tree.repo import Repo, has_git
from tollint.tree.stored import IndexTree, submodules


class WorkTree(Layered):
    """The files on disk in a repository.

    What is not checked out comes from the index: the rest of a sparse checkout, and submodules.
    """

    def __init__(self, repo: Repo, *, ask_git: bool) -> None:
        """Open a work tree. Without `ask_git`, git is started only where it must be, which is quicker."""
        self.repo = repo
        self.index = IndexTree(repo)
        self._ask_git = ask_git
        self._is_sparse = repo.may_be_sparse
        self._unfilled = [path for path in self._submodules if not os.path.exists(path / ".git")]
        super().__init__(Disk(), self.index, self._is_left_out)

    @cached_property
    def _submodules(self) -> Collection[Path]:
        file = self.repo.root / ".gitmodules"
        return submodules(self.repo.root, file.read_bytes()) if file.is_file() and has_git() else ()

    @cached_property
    def _edited(self) -> set[Path]:
        """The files and submodules that may differ from what is staged."""
        names = self.repo.records("diff-files", "-z", "--name-only", "--ignore-submodules=none")
        return {self.repo.root / name for name in names}

    def _is_left_out(self, path: Path) -> bool:
        """Tell whether git may track a path without having checked it out."""
        if self._is_sparse:
            return path.is_relative_to(self.repo.root) and path not in self._edited
        return any(map(path.is_relative_to, self._unfilled))

    def _holder(self, path: Path) -> Tree:
        return super()._holder(path) if self._is_sparse or self._unfilled else self._top

    def _may_hold(self, top: Path, suffixes: tuple[str, ...], word: str = "") -> MayHold:
        """Go by the index, and by all that differs from it on disk, if git is being asked anyway."""
        if not (self._ask_git and top.is_relative_to(self.repo.root)) or self.real(top) != top:
            return super()._may_hold(top, suffixes, word)
        is_staged = self.index._may_hold(top, suffixes, word)

        @cache
        def unstaged() -> Region:
            return Region([*self._edited, *self.repo.untracked(), *self.repo.ignored(top)])

        return lambda folder, name: is_staged(folder, name) or unstaged().holds_child(folder, name)

    def content_id(self, path: Path) -> Hashable:
        if not self._ask_git:
            return super().content_id(path)
        real = self.real(path)
        is_as_staged = self._edited.isdisjoint([real, *real.parents]) and self.index.is_file(real)
        return self.index.content_id(real) if is_as_staged else super().content_id(path)

    def missing_submodules(self, path: Path) -> dict[Path, str]:
        if not self._ask_git and not self._may_meet_submodule(path):
            return {}
        missing = self.index.missing_submodules(path)
        return {folder: commit for folder, commit in missing.items() if not os.path.exists(folder / ".git")}

    def _may_meet_submodule(self, path: Path) -> bool:
        """Tell without git whether a submodule that is not checked out may lie in or around a path.

        Where `.gitmodules` does not list one, its only sign on disk is an empty folder.
        """
        if any(folder.is_relative_to(path) or path.is_relative_to(folder) for folder in self._unfilled):
            return True
        for folder in [path, *path.parents]:
            if os.path.exists(folder):
                return os.path.isdir(folder) and not self._top.children(folder) and self.repo.is_usable
        return False

    def strangers(self, folder: Path) -> Callable[[Path], bool]:
        """Return a function that tells whether git ignores a path, or it lies in an unrelated repository."""
        if not self._ask_git:
            return super().strangers(folder)
        ignored = set(self.repo.ignored(folder))

        def is_foreign(place: Path) -> bool:
            return place in ignored or (os.path.exists(place / ".git") and not self.index.is_folder(place))

        return lambda path: any(
            is_foreign(place) for place in [path, *path.parents] if self.repo.root in place.parents
        )
