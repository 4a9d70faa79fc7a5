"""Files as git stores them: in a commit or in the index. Nothing here needs them checked out."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.memo import memoized
from tollint.tree.base import MIB, EntryKind, MayHold, Tree, shown, too_large
from tollint.tree.disk import Disk
from tollint.tree.layered import Region
from tollint.tree.leads import WHOLE_TREE, Wanted, leads
from tollint.tree.repo import FOLDER, LINK, SUBMODULE, FileChange, GitEntry, Repo, checked_out

_MOST_LINKS = 16
_FEW_FOLDERS = 50
"""A walk reads so many folders one by one, before it asks git which of the rest are worth reading."""


class _Node(NamedTuple):
    """What a path leads to, after any links."""

    real: Path
    entry: GitEntry | None

    @property
    def is_folder(self) -> bool:
        return self.entry is not None and self.entry.mode in (FOLDER, SUBMODULE)


class CommitTree(Tree):
    """The files of a commit.

    It reads only the folders that it is asked about, because the repository may be huge. What lies outside
    the repository has no history, and is read from the disk.
    """

    def __init__(self, repo: Repo, commit: str | None, label: str) -> None:
        self.repo = repo
        self.label = label
        self.commit = commit
        """None stands for the time before the first commit."""
        self._disk = Disk()
        self._root_prefix = os.path.normcase(os.path.join(repo.root, ""))
        self._nodes = {repo.root: _Node(repo.root, GitEntry(FOLDER, commit or ""))}
        self._listed: dict[Path, Mapping[str, GitEntry]] = {}
        self._walks: dict[Hashable, list[Path]] = {}
        """What each search through its folders has found. That depends on no regular file's content."""

    def share_walks(self, other: "CommitTree") -> None:
        """Let one search serve two commits, if they differ only in the content of regular files."""
        if self.commit is None or other.commit is None:
            return
        try:
            changes = self.repo.changes(self.commit, other.commit)
        except TollintError:  # the search says better what this clone lacks
            return
        for path, status, entry in changes:
            if status != "M" or entry.mode in (LINK, SUBMODULE) or path.name == ".gitmodules":
                return
        self._walks = other._walks

    def project_files(self, folder: Path, suffixes: tuple[str, ...], word: str = "") -> list[Path]:
        search = folder, suffixes, word
        if search not in self._walks:
            self._walks[search] = super().project_files(*search)
        return self._walks[search]

    def _node(self, path: Path, links: int = 0) -> _Node:
        """Return what a path leads to. `links` counts the links that were followed on the way."""
        known = self._nodes.get(path)
        if known is not None:
            return known
        folder = path.parent
        if folder not in self._nodes and self._is_outside(path):
            real = self._disk.real(path)
            if not self._is_outside(real) and links < _MOST_LINKS:
                return self._node(real, links + 1)
            return _Node(real if real.exists() else path, None)
        parent = self._node(folder, links)
        real = path if parent.real == folder else parent.real / path.name
        node = _Node(real, self._entries(parent).get(path.name))
        if node.entry and node.entry.mode == LINK:
            target = os.path.normpath(parent.real / os.fsdecode(self._content(path, node.entry, 4096)))
            node = self._node(Path(target), links + 1) if links < _MOST_LINKS else _Node(path, None)
        self._nodes[path] = node
        return node

    def _is_outside(self, path: Path) -> bool:
        """Tell whether a path lies outside the repository, five times as fast as `is_relative_to` does."""
        return not (os.path.normcase(path) + os.sep).startswith(self._root_prefix)

    def _entries(self, node: _Node) -> Mapping[str, GitEntry]:
        if node.entry is None or not node.is_folder:
            return {}
        if node.real not in self._listed:
            self._listed[node.real] = self._list(node.real, node.entry)
        return self._listed[node.real]

    def _list(self, folder: Path, entry: GitEntry) -> Mapping[str, GitEntry]:
        """Read a folder's entries from git. A submodule that this clone does not hold has none."""
        if entry.mode == SUBMODULE and not self._holds(folder, entry):
            return {}
        return self.repo.folder(entry.id) if entry.id else {}

    def _holds(self, submodule: Path, entry: GitEntry) -> bool:
        """Tell whether this clone holds the commit of a submodule."""
        return self.repo.holds_submodule(submodule, self._submodules.get(submodule), entry.id)

    @cached_property
    def _submodules(self) -> dict[Path, str]:
        file = self.repo.root / ".gitmodules"
        return submodules(self.repo.root, self.read(file, MIB)) if self.is_file(file) else {}

    def _content(self, path: Path, entry: GitEntry, limit: int) -> bytes:
        def siblings() -> Iterator[str]:
            """Yield the known files with the same suffix.

            A partial clone fetches them along with this one.
            """
            if not path.suffix:
                return
            for entries in self._listed.values():
                for name, sibling in entries.items():
                    if name.endswith(path.suffix):
                        yield sibling.id

        try:
            content = self.repo.read(entry.id, limit, siblings())
        except UnavailableError:
            raise UnavailableError(
                f"{self.place(path)} is tracked, but this clone does not hold its content",
                "this is a partial clone: check the file out once, with access to the remote",
            ) from None
        if len(content) > limit:
            raise too_large(self.place(path), limit)
        return content

    def _may_hold(self, top: Path, suffixes: tuple[str, ...], word: str = "") -> MayHold:
        @cache
        def region() -> Region:
            paths = []
            for name in self._leads(self._node(top), Wanted(suffixes, word)):
                paths.append(top / name)
                self._entries(self._node(paths[-1].parent))  # the walk needs these, and git lists meanwhile
            return Region(paths)

        asked = count()
        return lambda folder, name: next(asked) < _FEW_FOLDERS or region().holds_child(folder, name)

    def _leads(self, folder: _Node, wanted: Wanted) -> Iterable[str]:
        """Return the paths in a folder at or below which all its links, submodules and wanted files lie."""
        if folder.entry is None or "" in wanted.suffixes:
            return [WHOLE_TREE]
        return leads(self.repo, folder.entry.id, wanted) if folder.entry.id else []

    def is_file(self, path: Path) -> bool:
        node = self._node(path)
        if node.entry:
            return not node.is_folder
        return self._is_outside(node.real) and self._disk.is_file(node.real)

    def is_folder(self, path: Path) -> bool:
        node = self._node(path)
        if node.entry:
            return node.is_folder
        return self._is_outside(node.real) and self._disk.is_folder(node.real)

    @memoized
    def children(self, folder: Path) -> Mapping[str, EntryKind]:
        node = self._node(folder)
        if node.entry is None and self._is_outside(node.real):
            return self._disk.children(node.real)
        kinds: dict[str, EntryKind] = {}
        for name, (mode, _) in self._entries(node).items():
            if mode != LINK:
                kinds[name] = "folder" if mode in (FOLDER, SUBMODULE) else "file"
            elif self.exists(folder / name):
                kinds[name] = "link" if self.is_folder(folder / name) else "file"
        return kinds

    def real(self, path: Path) -> Path:
        return self._node(path).real

    def read(self, path: Path, limit: int) -> bytes:
        real, entry = self._node(path)
        if entry is None and self._is_outside(real):
            return self._disk.read(real, limit)
        if entry is None:
            raise TollintError(f"{shown(path)} does not exist in {self.label}")
        return checked_out(real, entry.id, limit) or self._content(path, entry, limit)

    def content_id(self, path: Path) -> Hashable:
        real, entry = self._node(path)
        return entry.id if entry else real

    def folder_id(self, folder: Path) -> Hashable | None:
        real, entry = self._node(folder)
        is_whole = entry and entry.mode == FOLDER and real != self.repo.root and self.repo.is_plain(entry.id)
        return entry if is_whole else None

    def missing_submodules(self, path: Path) -> dict[Path, str]:
        real = self.real(path)
        top = self.repo.root if self.repo.root.is_relative_to(real) else real
        missing = {}
        for place in [*reversed(top.parents), *self._submodules_below(top)]:
            if self._is_outside(place):
                continue
            entry = self._node(place).entry
            if entry and entry.mode == SUBMODULE and not self._holds(place, entry):
                missing[place] = entry.id
        return missing

    def _submodules_below(self, top: Path) -> list[Path]:
        if top not in self._walks:
            self._walks[top] = self._find_submodules(top)
        return self._walks[top]

    def _find_submodules(self, top: Path) -> list[Path]:
        """List the submodules at or below a path, whether or not `.gitmodules` has an entry for them."""
        may_hold = self._may_hold(top, ())
        found = []
        pending = [top]
        while pending:
            folder = pending.pop()
            node = self._node(folder)
            if node.entry and node.entry.mode == SUBMODULE:
                found.append(folder)
            for name, entry in self._entries(node).items():
                if entry.mode in (FOLDER, SUBMODULE) and may_hold(folder, name):
                    pending.append(folder / name)
        return sorted(found)

    def place(self, path: Path) -> str:
        return shown(path) if self._is_outside(path) else f"{shown(path)} (in {self.label})"


class IndexTree(CommitTree):
    """HEAD with what is staged laid over it. Git obeys the `GIT_INDEX_FILE` that a hook gets."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo, None, "the index")

    @cached_property
    def _staged(self) -> dict[Path, dict[str, FileChange | None]]:
        """The staged changes, by folder and name. None stands for a folder with changes below it."""
        found: dict[Path, dict[str, FileChange | None]] = defaultdict(dict)
        for change in self.repo.changes("--cached"):
            found[change.path.parent][change.path.name] = change
        for changed in list(found):
            for folder in [changed, *changed.parents][: -len(self.repo.root.parts)]:
                found[folder.parent].setdefault(folder.name, None)
        return dict(found)

    @cached_property
    def _head(self) -> GitEntry:
        return GitEntry(FOLDER, self.repo.object_id("HEAD") or "")

    def _leads(self, folder: _Node, wanted: Wanted) -> Iterable[str]:
        if folder.real == self.repo.root:
            folder = folder._replace(entry=self._head)
        yield from super()._leads(folder, wanted)
        for path, _, entry in self.repo.changes("--cached"):
            if wanted.holds(entry.mode, path.name) and path.is_relative_to(folder.real):
                yield str(path.relative_to(folder.real))

    def _list(self, folder: Path, entry: GitEntry) -> Mapping[str, GitEntry]:
        entries = dict(super()._list(folder, self._head if folder == self.repo.root else entry))
        for name, change in self._staged.get(folder, {}).items():
            was = entries.pop(name, None)
            as_folder = was if was and was.mode == FOLDER else GitEntry(FOLDER, "")
            if change and change.status != "D":
                entries[name] = change.entry
            elif folder / name in self._staged and self._entries(_Node(folder / name, as_folder)):
                entries[name] = as_folder
        return entries

    def folder_id(self, folder: Path) -> Hashable | None:
        return None if self.real(folder) in self._staged else super().folder_id(folder)

    def read(self, path: Path, limit: int) -> bytes:
        real = self.real(path)
        change = self._staged.get(real.parent, {}).get(real.name)
        if change and change.status == "U":
            raise TollintError(
                f"{shown(path)} has an unresolved merge conflict", "resolve it and `git add` it"
            )
        return super().read(path, limit)


def commit_of(tree: Tree) -> str | None:
    """Return the id of the commit that a tree shows, or None for the disk and the index."""
    return tree.commit if isinstance(tree, CommitTree) else None


def submodules(root: Path, gitmodules: bytes) -> dict[Path, str]:
    """Return the name of each submodule that `.gitmodules` lists, by its folder."""
    sections = re.findall(
        r'\[submodule "(.*)"\][^\[]*?^\s*path\s*=\s*"?(.*?)"?\s*(?:[#;].*)?$',
        os.fsdecode(gitmodules),
        re.MULTILINE,
    )
    return {root / path: name for name, path in sections}
