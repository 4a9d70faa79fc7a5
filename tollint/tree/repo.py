"""Runs git, with commands that leave the work tree, the index and the refs as they are.

Git is started directly, since importing GitPython would add a third to the time of a hook, and its parser of
`git cat-file` refuses SHA-256.
"""

import os
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tollint.errors import TollintError, UnavailableError
from tollint.memo import memoized
from tollint.tree.base import repository_root

if TYPE_CHECKING:
    from subprocess import Popen

ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitReply(NamedTuple):
    """What a git command returned and printed."""

    status: int
    output: bytes
    complaint: str

    def records(self, command: str) -> list[str]:
        """Return the NUL-ended records of the output. A failure is an error."""
        if self.status != 0:
            raise TollintError(f"git {command} failed: {self.complaint.strip() or f'status {self.status}'}")
        return [record for record in self.output.decode(errors="surrogateescape").split("\0") if record]


def start(root: Path, arguments: Sequence[str], *, is_quiet: bool, **environment: str) -> "Popen[bytes]":
    """Start git in a folder, and return its process.

    `is_quiet` drops git's complaints. With a single pipe, a long output is read many times faster.
    """
    from subprocess import DEVNULL, PIPE, Popen

    program = _git_program()
    if program is None:
        raise TollintError("git is not on PATH", "install git; `check` and `diff --no-index` work without it")
    return Popen(
        [program, *arguments],
        cwd=root,
        env=os.environ | ENVIRONMENT | environment,
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL if is_quiet else PIPE,
    )


def run(root: Path, arguments: Sequence[str], given: str = "", *, is_quiet: bool = False) -> GitReply:
    """Run git to its end, with `given` as its input, and return its reply."""
    with start(root, arguments, is_quiet=is_quiet) as process:
        if not given and process.stdin:  # or `communicate` would count it as a second pipe
            process.stdin.close()
            process.stdin = None
        output, complaint = process.communicate(given.encode())
    return GitReply(process.returncode, output, (complaint or b"").decode(errors="replace"))


def has_git() -> bool:
    return _git_program() is not None


def _git_program() -> str | None:
    """Return the path of git, or None if it is not on PATH.

    `shutil.which` would look in the current folder first on Windows, and that is the checkout.
    """
    name = "git.exe" if os.name == "nt" else "git"
    for folder in os.get_exec_path():
        path = os.path.join(folder, name)
        if os.path.isabs(folder) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


class GitObject(NamedTuple):
    id: str
    content: bytes


class ObjectReader:
    """Reads git's objects from one lasting `git cat-file`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.other_stores: list[str] = []
        """The object folders of submodules, which git searches too once it is started anew."""
        self._process: Any = None

    def read(self, name: str, limit: int) -> GitObject | None:
        """Return an object, or None if it is not there. The content is cut soon after `limit` bytes."""
        if self._process is None:
            stores = os.pathsep.join(
                [*self.other_stores, os.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")]
            )
            self._process = start(
                self._root,
                ["cat-file", "--batch"],
                is_quiet=True,
                GIT_NO_LAZY_FETCH="1",
                GIT_ALTERNATE_OBJECT_DIRECTORIES=stores,
            )
        self._process.stdin.write(f"{name}\n".encode())
        self._process.stdin.flush()
        header = self._process.stdout.readline().split()
        if len(header) != 3:
            self.close()  # some versions of git exit on a missing object
            return None
        size = int(header[2])
        content = self._process.stdout.read(min(size, limit + 1))
        if size > limit:
            self.close()
        else:
            self._process.stdout.read(1)
        return GitObject(header[0].decode(), content)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.communicate()


def checked_out(path: Path, blob_id: str, limit: int) -> bytes | None:
    """Return the content of a file on disk if it is that blob, and else None.

    To hash it takes a third of the time that git needs to unpack it.
    """
    import hashlib

    with suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
            with open(path, "rb", buffering=0) as file:
                content = file.readall()
            digest = hashlib.new("sha1" if len(blob_id) == 40 else "sha256", usedforsecurity=False)
            digest.update(b"blob %d\0" % len(content))
            digest.update(content)
            return content if digest.hexdigest() == blob_id else None
    return None


FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"
"""Modes of entries."""


class GitEntry(NamedTuple):
    """The mode and the object of one name in a git tree."""

    mode: str
    id: str


class FileChange(NamedTuple):
    """One path that differs between two sides."""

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
        """Return the repository that holds a path, if any does.

        It looks for `.git`, since git itself names the wrong root when a hook has inherited `GIT_DIR`.
        """
        work_tree = os.environ.get("GIT_WORK_TREE")
        if work_tree and os.path.isabs(work_tree):
            named_root = Path(os.path.realpath(work_tree))
            if path.is_relative_to(named_root):
                return cls(named_root)
        root = repository_root(path)
        return cls(root) if root else None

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

    @cached_property
    def is_usable(self) -> bool:
        """Whether git is installed and accepts this repository."""
        return has_git() and run(self.root, ["rev-parse", "--git-dir"]).status == 0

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
        """Return an object's content, cut soon after `limit` bytes. A partial clone fetches what it lacks."""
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
        """Return the id of the object that a name such as `HEAD` stands for, if this clone holds it."""
        found = self.objects.read(name, 1 << 30)
        return found.id if found else None

    @memoized
    def folder(self, object_id: str) -> dict[str, GitEntry]:
        """Return the entries of a tree, or of a commit's root. Revisions share the folders that are alike."""
        content = self.read(object_id)
        if content.startswith(b"tree "):  # a commit; a partial clone can fetch its root only by that id
            return self.folder(content.split(maxsplit=2)[1].decode())
        entry = re.compile(rb"0?(\d+) ([^\0]+)\0(.{%d})" % (len(object_id) // 2), re.DOTALL)
        return {
            os.fsdecode(name): GitEntry(mode.decode(), raw.hex())
            for mode, name, raw in entry.findall(content)
        }

    @memoized
    def is_plain(self, tree_id: str) -> bool:
        """Tell whether a tree holds no link and no submodule, at any depth."""
        for entry in self.folder(tree_id).values():
            if entry.mode in (LINK, SUBMODULE):
                return False
            if entry.mode == FOLDER and not self.is_plain(entry.id):
                return False
        return True

    @memoized
    def holds_submodule(self, folder: Path, name: str | None, commit: str) -> bool:
        """Tell whether a submodule's commit is at hand. If so, its objects can be read from now on."""
        stores = [Repo(folder)._git_dir / "objects", self._git_dir / "modules" / (name or "") / "objects"]
        self.objects.other_stores += (str(store) for store in stores if store.is_dir())
        self.close()
        return self.object_id(commit) is not None

    def _fetch(self, object_ids: Iterable[str]) -> bool:
        """Fetch objects in one round trip, as a partial clone does, and tell whether that worked.

        After one failure no later fetch is tried, so every object that is still missing counts as
        unavailable. This dependence on order is deliberate: a remote that is out of reach would cost a
        timeout for each file. An unavailable file is reported, and never taken for an unchanged one.
        """
        if not self._may_fetch:
            return False
        promisors = self.answer("config", "--get-regexp", r"^remote\..*\.promisor$") or ""
        remote = re.match(r"remote\.(.*)\.promisor", promisors)
        self._may_fetch = False
        if remote:
            flags = "--no-tags --no-write-fetch-head --no-auto-gc --recurse-submodules=no --filter=blob:none"
            command = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", *flags.split(), "--stdin"]
            reply = run(self.root, [*command, "--", remote[1]], "\n".join(set(object_ids)))
            self._may_fetch = reply.status == 0
        self.close()
        return self._may_fetch

    # Paths

    def ignored(self, folder: Path) -> list[Path]:
        """List the files and whole folders at or below a path that git ignores."""
        return self._ignored(folder, "--exclude-standard")

    def ignored_by_project(self, folder: Path) -> list[Path]:
        """List the paths that a `.gitignore` names, and not those that only this clone or user ignores."""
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

    def files_with(self, commit: str, words: Iterable[str], folder: Path) -> list[Path]:
        """List the files below a commit's folder that have one of some words, as far as they are here."""
        patterns = [argument for word in sorted(words) for argument in ("-e", word)]
        command = [
            "grep",
            "-z",
            "-l",
            "-I",
            "-w",
            "-F",
            "--no-color",
            *patterns,
            commit,
            "--",
            self.relative(folder),
        ]
        names = run(self.root, command, is_quiet=True).output.split(b"\0")
        return [self.root / os.fsdecode(name.partition(b":")[2]) for name in names if name]

    def staged_modes(self, suffixes: Iterable[str]) -> dict[Path, str]:
        """Return the mode of each file in the index whose name ends in one of some suffixes."""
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
        if not inside:
            return []
        output = run(self.root, ["ls-files", "-z", "--stage", "--", *inside]).output
        names = re.findall(rb"\x00120000 [^\t]*\t([^\0]*)", b"\0" + output)
        return [self.root / os.fsdecode(name) for name in names]

    @memoized
    def changes(self, *sides: str) -> list[FileChange]:
        """List what differs between two sides, which are given as to `git diff`."""
        flags = "-z --raw --no-abbrev --no-renames --no-ext-diff --ita-invisible-in-index"
        records = self.records("diff", *flags.split(), "--ignore-submodules=none", *sides, "--")
        changes = []
        for header, name in zip(records[::2], records[1::2], strict=True):
            _, mode, _, object_id, status = header.split()
            changes.append(FileChange(self.root / name, status, GitEntry(mode, object_id)))
        return changes
