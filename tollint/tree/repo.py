"""Runs git, with commands that leave the work tree, the index and the refs as they are."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from tollint.errors import UnavailableError
from tollint.memo import memoized
from tollint.tree.objects import ObjectReader
from tollint.tree.program import has_git, run

FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"
"""Modes of entries."""


class GitEntry(NamedTuple):
    mode: str
    id: str


class FileChange(NamedTuple):
    path: Path
    status: str
    """Git's letter, such as `D` for deleted and `U` for unmerged."""
    entry: GitEntry
    """The new version."""


class Repo:
    """A work tree's repository. `close` ends git's processes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.objects = ObjectReader(root)
        self._may_fetch = True

    @classmethod
    def around(cls, path: Path) -> Self | None:
        """Looks for `.git`, since git itself names the wrong root when a hook has inherited `GIT_DIR`."""
        if work_tree := os.environ.get("GIT_WORK_TREE"):
            root = Path(os.path.realpath(work_tree))
            if path.is_relative_to(root) and os.path.isabs(work_tree):
                return cls(root)
        return next((cls(top) for top in [path, *path.parents] if os.path.exists(top / ".git")), None)

    def close(self) -> None:
        self.objects.close()

    @cached_property
    def _git_dir(self) -> Path:
        marker = self.root / ".git"
        if not marker.is_file():
            return marker
        return self.root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()

    @property
    def may_be_sparse(self) -> bool:
        return (self._git_dir / "info" / "sparse-checkout").exists() and has_git()

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    # Running commands

    def records(self, *arguments: str) -> list[str]:
        """Return the NUL-ended records that a command prints."""
        return run(self.root, arguments).records(arguments[0])

    def answer(self, *arguments: str) -> str | None:
        """Return the line that a command prints, or None if it says no with status 1."""
        reply = run(self.root, arguments)
        return None if reply.status == 1 else "".join(reply.records(arguments[0])).strip()

    # Content

    def read(self, name: str, limit: int = 1 << 30, likely_next: Iterable[str] = ()) -> bytes:
        """Give an object's content, cut soon after `limit` bytes. A partial clone fetches what it lacks."""
        found = self.objects.read(name, limit)
        if found is None and self._fetch([name, *likely_next]):
            found = self.objects.read(name, limit)
        if found is None:
            raise UnavailableError(
                f"this clone does not hold the object {name}",
                "if it is a partial clone, run the command again with access to its remote",
            )
        return found.content

    def object_id(self, name: str) -> str | None:
        found = self.objects.read(name, 1 << 30)
        return found.id if found else None

    @memoized
    def folder(self, object_id: str) -> dict[str, GitEntry]:
        """Give the entries of a tree, or of a commit's root. Revisions share the folders that are alike."""
        content = self.read(object_id)
        if content.startswith(b"tree "):  # a commit; a partial clone can fetch its root only by that id
            return self.folder(content.split(maxsplit=2)[1].decode())
        entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(object_id) // 2), re.DOTALL)
        return {
            os.fsdecode(name): GitEntry(mode.decode(), raw.hex())
            for mode, name, raw in entry.findall(content)
        }

    @memoized
    def is_plain(self, tree_id: str) -> bool:
        """Tell whether a tree holds no link and no submodule, at any depth."""
        entries = self.folder(tree_id).values()
        return all(
            self.is_plain(one.id) if one.mode == FOLDER else one.mode not in (LINK, SUBMODULE)
            for one in entries
        )

    @memoized
    def leads(self, object_id: str, suffixes: tuple[str, ...]) -> list[str] | None:
        """List a tree's links, submodules and files with some suffixes, at any depth. None if git cannot."""
        status, output, _ = run(self.root, ["ls-tree", "-r", "-z", object_id], is_quiet=True)
        marks = [*(f"{suffix}\0" for suffix in suffixes), f"\0{LINK} ", f"\0{SUBMODULE} "]
        records = _holding(b"\0" + output, map(os.fsencode, marks))
        return None if status else [os.fsdecode(record.partition(b"\t")[2]) for record in records]

    @memoized
    def holds_submodule(self, folder: Path, name: str | None, commit: str) -> bool:
        """Tell whether a submodule's commit is at hand. If so, its objects can be read from now on."""
        stores = [Repo(folder)._git_dir / "objects", self._git_dir / "modules" / (name or "") / "objects"]
        self.objects.other_stores += (str(store) for store in stores if store.is_dir())
        self.close()
        return self.object_id(commit) is not None

    def _fetch(self, object_ids: Iterable[str]) -> bool:
        """Fetch objects in one round trip, as git does in a partial clone. A failure is final."""
        if not self._may_fetch:
            return False
        remote = re.match(
            r"remote\.(.*)\.promisor", self.answer("config", "--get-regexp", r"^remote\..*\.promisor$") or ""
        )
        flags = (
            "--no-tags --no-write-fetch-head --no-auto-gc --recurse-submodules=no --filter=blob:none --stdin"
        )
        command = (
            ["-c", "fetch.negotiationAlgorithm=noop", "fetch", *flags.split(), "--", remote[1]]
            if remote
            else []
        )
        self._may_fetch = bool(command) and run(self.root, command, "\n".join(set(object_ids)))[0] == 0
        self.close()
        return self._may_fetch

    # Paths

    def ignored(self, folder: Path) -> list[Path]:
        """List the files and whole folders at or below a path that git ignores."""
        return self._ignored(folder, "--exclude-standard")

    def ignored_by_project(self, folder: Path) -> list[Path]:
        """List those that a `.gitignore` names, and not those that only this clone or this user ignores."""
        return self._ignored(folder, "--exclude-per-directory=.gitignore")

    @memoized
    def _ignored(self, folder: Path, rules: str) -> list[Path]:
        if not folder.is_relative_to(self.root) or not os.path.exists(folder):
            return []
        flags = ("-z", "--others", "--ignored", rules, "--directory")
        reply = run(self.root, ["ls-files", *flags, "--", self.relative(folder)])
        if reply.status != 0:  # some versions of git give up on a path inside an ignored folder
            return self._ignored(folder.parent, rules) if folder != self.root else []
        return [self.root / name for name in reply.records("ls-files")]

    @memoized
    def untracked(self) -> list[Path]:
        return [self.root / name for name in self.records("ls-files", "-z", "--others", "--exclude-standard")]

    def staged_modes(self, suffixes: Iterable[str]) -> dict[Path, str]:
        """Give the mode of each file in the index whose name ends in one of some suffixes."""
        command = ["--no-literal-pathspecs", "ls-files", "-z", "--stage", "--recurse-submodules", "--"]
        reply = run(self.root, [*command, *(f"*{suffix}" for suffix in suffixes)])
        modes = {}
        for record in reply.records("ls-files"):
            entry, _, name = record.partition("\t")
            modes[self.root / name] = entry.split()[0]
        return modes

    def links_below(self, places: Iterable[Path]) -> list[Path]:
        """List the links that are staged at or below some paths."""
        inside = [self.relative(place) for place in places if place.is_relative_to(self.root)]
        output = run(self.root, ["ls-files", "-z", "--stage", "--", *inside]).output if inside else b""
        return [
            self.root / os.fsdecode(name)
            for name in re.findall(rb"\x00120000 [^\t]*\t([^\0]*)", b"\0" + output)
        ]

    @memoized
    def changes(self, *sides: str) -> list[FileChange]:
        """List what differs between two sides, which are given as to `git diff`."""
        flags = "-z --raw --no-abbrev --no-renames --no-ext-diff --ita-invisible-in-index"
        records = self.records("diff", *flags.split(), "--ignore-submodules=none", *sides, "--")
        return [
            FileChange(self.root / name, status, GitEntry(mode, object_id))
            for (_, mode, _, object_id, status), name in zip(
                map(str.split, records[::2]), records[1::2], strict=True
            )
        ]


def _holding(output: bytes, marks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the records between NULs that hold a mark, which may start or end with one of those NULs."""
    for mark in marks:
        at = 0
        while (at := output.find(mark, at) + 1) > 0:
            yield output[output.rfind(b"\0", 0, at) + 1 : output.index(b"\0", at)]
