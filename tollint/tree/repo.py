"""Runs git, with commands that leave the work tree, the index and the refs as they are."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tollint.errors import TollintError, UnavailableError
from tollint.memo import memoized

if TYPE_CHECKING:
    from git import Git

FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"
"""Modes of entries."""

_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_TERMINAL_PROMPT": "0"}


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
        self._reader: Any = None
        self._may_fetch = True
        self._other_stores: list[str] = []
        """The object folders of submodules, which the reader searches too."""

    @classmethod
    def around(cls, path: Path) -> Self | None:
        """Looks for `.git`, since git itself names the wrong root when a hook has inherited `GIT_DIR`."""
        if work_tree := os.environ.get("GIT_WORK_TREE"):
            root = Path(os.path.realpath(work_tree))
            if path.is_relative_to(root) and os.path.isabs(work_tree):
                return cls(root)
        return next((cls(top) for top in [path, *path.parents] if os.path.exists(top / ".git")), None)

    def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            reader.kill()
            reader.communicate()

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

    def _new_git(self, **environment: str) -> "Git":
        try:
            from git import Git
        except ImportError:
            raise _no_git() from None
        git = Git(self.root)
        git.update_environment(**_ENVIRONMENT, **environment)
        return git

    @cached_property
    def _git(self) -> "Git":
        return self._new_git()

    def attempt(self, *arguments: str) -> tuple[int, bytes, str]:
        """Run git, and return its exit status, output and complaint."""
        result: tuple[int, bytes, str] = self._git.execute(
            ["git", *arguments],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
        return result

    def records(self, *arguments: str) -> list[str]:
        """Return the NUL-ended records that a command prints."""
        return _records(arguments, *self.attempt(*arguments))

    def answer(self, *arguments: str) -> str | None:
        """Return the line that a command prints, or None if it says no with status 1."""
        status, output, complaint = self.attempt(*arguments)
        return None if status == 1 else "".join(_records(arguments, status, output, complaint)).strip()

    # Content

    def read(self, name: str, limit: int = 1 << 30, likely_next: Iterable[str] = ()) -> bytes:
        """Give an object's content, cut soon after `limit` bytes. A partial clone fetches what it lacks."""
        found = self._cat_file(name, limit)
        if found is None and self._fetch([name.partition("^")[0], *likely_next]):
            found = self._cat_file(name, limit)
        if found is None:
            raise UnavailableError(f"this clone does not hold the object {name}")
        return found[1]

    def object_id(self, name: str) -> str | None:
        found = self._cat_file(name, 1 << 30)
        return found[0] if found else None

    @memoized
    def folder(self, object_id: str) -> dict[str, GitEntry]:
        """Give the entries of a tree, or of a commit's root. Revisions share the folders that are alike."""
        entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(object_id) // 2), re.DOTALL)
        return {
            os.fsdecode(name): GitEntry(mode.decode(), raw.hex())
            for mode, name, raw in entry.findall(self.read(f"{object_id}^{{tree}}"))
        }

    @memoized
    def leads(self, object_id: str, suffixes: tuple[str, ...]) -> list[str] | None:
        """List a tree's links, submodules and files with some suffixes, at any depth. None if git cannot."""
        status, output, _ = self._run(["ls-tree", "-r", "-z", object_id], is_quiet=True)
        marks = [*(f"{suffix}\0" for suffix in suffixes), f"\0{LINK} ", f"\0{SUBMODULE} "]
        records = _holding(b"\0" + output, map(os.fsencode, marks))
        return None if status else [os.fsdecode(record.partition(b"\t")[2]) for record in records]

    @memoized
    def holds_submodule(self, folder: Path, name: str | None, commit: str) -> bool:
        """Tell whether a submodule's commit is at hand. If so, its objects can be read from now on."""
        stores = [Repo(folder)._git_dir / "objects", self._git_dir / "modules" / (name or "") / "objects"]
        self._other_stores += (str(store) for store in stores if store.is_dir())
        self.close()
        return self.object_id(commit) is not None

    def _cat_file(self, name: str, limit: int) -> tuple[str, bytes] | None:
        """Ask a lasting `git cat-file`. GitPython's parser of its answers refuses SHA-256 ids."""
        if self._reader is None:
            from subprocess import PIPE

            stores = os.pathsep.join(
                [*self._other_stores, os.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")]
            )
            git = self._new_git(GIT_NO_LAZY_FETCH="1", GIT_ALTERNATE_OBJECT_DIRECTORIES=stores)
            self._reader = git.execute(["git", "cat-file", "--batch"], istream=PIPE, as_process=True)
        self._reader.stdin.write(f"{name}\n".encode())
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        if len(header) != 3:
            self.close()  # some versions of git exit on a missing object
            return None
        size = int(header[2])
        content = self._reader.stdout.read(min(size, limit + 1))
        if size > limit:
            self.close()
        else:
            self._reader.stdout.read(1)
        return header[0].decode(), content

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
        self._may_fetch = bool(command) and self._run(command, "\n".join(set(object_ids)))[0] == 0
        self.close()
        return self._may_fetch

    # Paths

    @memoized
    def ignored(self, folder: Path) -> list[Path]:
        """List the files and whole folders at or below a path that git ignores."""
        if not folder.is_relative_to(self.root) or not os.path.exists(folder):
            return []
        flags = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        status, output, _ = self.attempt("ls-files", *flags, "--", self.relative(folder))
        if status != 0:  # some versions of git give up on a path inside an ignored folder
            return self.ignored(folder.parent) if folder != self.root else []
        return [self.root / name for name in _records(flags, 0, output, "")]

    @memoized
    def untracked(self) -> list[Path]:
        return [self.root / name for name in self.records("ls-files", "-z", "--others", "--exclude-standard")]

    def links_below(self, places: Iterable[Path]) -> list[Path]:
        """List the links that are staged at or below some paths."""
        inside = [self.relative(place) for place in places if place.is_relative_to(self.root)]
        output = self._run(["ls-files", "-z", "--stage", "--", *inside])[1] if inside else b""
        return [
            self.root / os.fsdecode(name)
            for name in re.findall(rb"\x00120000 [^\t]*\t([^\0]*)", b"\0" + output)
        ]

    @memoized
    def changes(self, *sides: str) -> list[FileChange]:
        """List what differs between two sides, which are given as to `git diff`."""
        flags = "-z --raw --no-abbrev --no-renames --no-ext-diff --ita-invisible-in-index"
        arguments = ["diff", *flags.split(), "--ignore-submodules=none", *sides, "--"]
        records = _records(arguments, *self._run(arguments))
        return [
            FileChange(self.root / name, status, GitEntry(mode, object_id))
            for (_, mode, _, object_id, status), name in zip(
                map(str.split, records[::2]), records[1::2], strict=True
            )
        ]

    def _run(
        self, arguments: Sequence[str], given: str = "", *, is_quiet: bool = False
    ) -> tuple[int, bytes, str]:
        """Start git directly. Importing GitPython would double the time of the hook's quick exit.

        `is_quiet` drops the complaint. With a single pipe, a long output is read many times faster.
        """
        import subprocess

        program = _git_program()
        if program is None:
            raise _no_git()
        done = subprocess.run(
            [program, *arguments],
            cwd=self.root,
            env=os.environ | _ENVIRONMENT,
            input=given.encode() or None,
            stdin=None if given else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if is_quiet else subprocess.PIPE,
            check=False,
        )
        return done.returncode, done.stdout, (done.stderr or b"").decode(errors="replace")


def _records(arguments: Sequence[str], status: int, output: bytes, complaint: str) -> list[str]:
    if status != 0:
        raise TollintError(f"git {arguments[0]} failed: {complaint.strip() or f'status {status}'}")
    return [record for record in output.decode(errors="surrogateescape").split("\0") if record]


def _holding(output: bytes, marks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the records between NULs that hold a mark, which may start or end with one of those NULs."""
    for mark in marks:
        at = 0
        while (at := output.find(mark, at) + 1) > 0:
            yield output[output.rfind(b"\0", 0, at) + 1 : output.index(b"\0", at)]


def _git_program() -> str | None:
    """`shutil.which` would look in the current folder first on Windows, and that is the checkout."""
    name = "git.exe" if os.name == "nt" else "git"
    found = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def has_git() -> bool:
    return _git_program() is not None


def _no_git() -> TollintError:
    return TollintError("git is not on PATH", "install git; `check` and `diff --no-index` work without it")
