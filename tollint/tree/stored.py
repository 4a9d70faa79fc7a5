"""Files as git stores them: in a commit or in the index. Nothing here needs them checked out."""

import os
from abc import abstractmethod
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.tree.base import Tree, shown, too_large
from tollint.tree.repo import Repo

_LINK = "120000"
_SUBMODULE = "160000"
_MOST_LINKS = 16


class Entry(NamedTuple):
    mode: str
    id: str


class StoredTree(Tree):
    """Lists only the folders that it is asked about, because the repository may be huge."""

    def __init__(self, repo: Repo, label: str) -> None:
        self.repo = repo
        self.label = label
        self._entries: dict[Path, Entry | None] = {}
        self._below: dict[Path, list[Path]] = {}

    @abstractmethod
    def _list(self, path: Path) -> Iterator[tuple[str, Entry]]:
        """The file at `path`, or every file below it, by path from the repository's root."""

    def _listed(self, path: Path) -> list[Path]:
        if path not in self._below:
            inside = self._list(path) if path.is_relative_to(self.repo.root) else iter(())
            entries = {self.repo.root / name: entry for name, entry in inside if entry.mode != _SUBMODULE}
            self._entries |= entries
            self._below[path] = list(entries)
        return self._below[path]

    def _entry(self, path: Path) -> Entry | None:
        """The file at a path, after any links."""
        for _ in range(_MOST_LINKS):
            if path not in self._entries:
                self._listed(path)
            entry = self._entries.setdefault(path, None)
            if entry is None or entry.mode != _LINK:
                return entry
            path = Path(os.path.normpath(path.parent / os.fsdecode(self._content(path, entry, 4096))))
        return None

    def _content(self, path: Path, entry: Entry, limit: int) -> bytes:
        size = self.repo.blob_size(entry.id)
        if size is None:
            raise UnavailableError(
                f"{self.place(path)} is tracked, but this clone does not hold its content",
                "this is a partial clone: check the file out once, with access to the remote",
            )
        if size > limit:
            raise too_large(self.place(path), limit)
        return self.repo.blob(entry.id)

    def is_file(self, path: Path) -> bool:
        return self._entry(path) is not None

    def is_folder(self, path: Path) -> bool:
        return any(found != path for found in self._listed(path))

    def children(self, folder: Path) -> list[str]:
        depth = len(folder.parts)
        return sorted({path.parts[depth] for path in self._listed(folder) if path != folder})

    def files(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        named = (path for path in self._listed(folder) if path.name.endswith(suffixes))
        return sorted(filter(self.is_file, named), key=str)

    def read(self, path: Path, limit: int) -> bytes:
        entry = self._entry(path)
        if entry is None:
            raise TollintError(f"{shown(path)} does not exist in {self.label}")
        return self._content(path, entry, limit)

    def content_id(self, path: Path) -> Hashable | None:
        entry = self._entry(path)
        return entry.id if entry else None

    def place(self, path: Path) -> str:
        return f"{shown(path)} (in {self.label})"


class CommitTree(StoredTree):
    def __init__(self, repo: Repo, commit: str | None, label: str) -> None:
        super().__init__(repo, label)
        self.commit = commit
        """None stands for the time before the first commit."""

    def _ls_tree(self, *arguments: str) -> Iterator[tuple[str, Entry]]:
        for record in self.repo.records("ls-tree", "-z", self.commit, *arguments) if self.commit else ():
            facts, _, name = record.partition("\t")
            mode, _, blob = facts.split()
            yield name, Entry(mode, blob)

    def _list(self, path: Path) -> Iterator[tuple[str, Entry]]:
        return self._ls_tree("-r", "--", self.repo.relative(path))

    def children(self, folder: Path) -> list[str]:
        if not folder.is_relative_to(self.repo.root):
            return []
        listed = self._ls_tree("--", self.repo.relative(folder) + "/")
        return sorted(name.rpartition("/")[2] for name, _ in listed)


class IndexTree(StoredTree):
    """Asks git, which obeys the `GIT_INDEX_FILE` that a hook gets under `git commit -a`."""

    def __init__(self, repo: Repo, *, only_left_out: bool = False) -> None:
        super().__init__(repo, "the index")
        self._only_left_out = only_left_out
        self._unmerged: set[str] = set()

    def _ls_files(self, path: Path) -> Iterator[tuple[str, str, Entry]]:
        for record in self.repo.records("ls-files", "-z", "--stage", "-v", "--", self.repo.relative(path)):
            facts, _, name = record.partition("\t")
            tag, mode, blob, stage = facts.split()
            if stage != "0":
                self._unmerged.add(name)
            yield tag, name, Entry(mode, blob)

    def _list(self, path: Path) -> Iterator[tuple[str, Entry]]:
        for tag, name, entry in self._ls_files(path):
            if tag in "Ss" or not self._only_left_out:
                yield name, entry

    def read(self, path: Path, limit: int) -> bytes:
        if self.is_file(path) and self.repo.relative(path) in self._unmerged:
            raise TollintError(
                f"{shown(path)} has an unresolved merge conflict", "resolve it and `git add` it"
            )
        return super().read(path, limit)

    def unchanged_on_disk(self, folder: Path) -> dict[Path, str]:
        """The blob ids of the files below a folder that git knows to be as they were staged."""
        where = self.repo.relative(folder)
        changed = set(
            self.repo.records("diff-files", "-z", "--name-only", "--ignore-submodules", "--", where)
        )
        return {
            self.repo.root / name: entry.id
            for tag, name, entry in self._ls_files(folder)
            if tag == "H" and entry.mode != _LINK and name not in changed
        }
