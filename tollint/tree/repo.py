"""Runs git, with commands that leave the work tree, the index and the refs as they are."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tollint.errors import TollintError, UnavailableError

if TYPE_CHECKING:
    from git import Git

_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_TERMINAL_PROMPT": "0"}
_MOST_FETCHES = 20
"""A partial clone fetches a missing blob with a round trip of its own. That is fine for a few."""


class Repo:
    """A work tree's repository. `close` ends git's processes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._fetches = 0
        self._readers: dict[str, Any] = {}

    @classmethod
    def around(cls, path: Path) -> Self | None:
        """Looks for `.git`, since git itself names the wrong root when a hook has inherited `GIT_DIR`."""
        if work_tree := os.environ.get("GIT_WORK_TREE"):
            root = Path(os.path.realpath(work_tree))
            if path.is_relative_to(root) and os.path.isabs(work_tree):
                return cls(root)
        return next((cls(top) for top in [path, *path.parents] if os.path.exists(top / ".git")), None)

    def close(self) -> None:
        while self._readers:
            reader = self._readers.popitem()[1]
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
        return (self._git_dir / "info" / "sparse-checkout").exists() and _git_program() is not None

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
        """Git's exit status, output and complaint."""
        result: tuple[int, bytes, str] = self._git.execute(
            ["git", *arguments],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
        return result

    def records(self, *arguments: str) -> list[str]:
        """The NUL-ended records that a command prints."""
        return _records(arguments, *self.attempt(*arguments))

    def answer(self, *arguments: str) -> str | None:
        """The line that a command prints, or None if it says no with status 1."""
        status, output, complaint = self.attempt(*arguments)
        return None if status == 1 else "".join(_records(arguments, status, output, complaint)).strip()

    # Content

    def blob_size(self, blob: str) -> int | None:
        """None if this clone lacks the blob and cannot fetch it."""
        size = self._cat_file("--batch-check", blob)
        if size is None and self._fetches < _MOST_FETCHES:
            fetched = self.attempt("cat-file", "-e", blob)[0] == 0
            self._fetches = self._fetches + 1 if fetched else _MOST_FETCHES
            return self._cat_file("--batch-check", blob) if fetched else None
        return size

    def blob(self, blob: str) -> bytes:
        size = self._cat_file("--batch", blob)
        if size is None:
            raise UnavailableError(f"this clone does not hold the object {blob}")
        output = self._readers["--batch"].stdout
        content: bytes = output.read(size)
        output.read(1)
        return content

    def _cat_file(self, mode: str, blob: str) -> int | None:
        """Asks a lasting `git cat-file` for a size. GitPython's parser of the answer refuses SHA-256 ids."""
        if mode not in self._readers:
            from subprocess import PIPE

            git = self._new_git(GIT_NO_LAZY_FETCH="1")
            self._readers[mode] = git.execute(["git", "cat-file", mode], istream=PIPE, as_process=True)
        reader = self._readers[mode]
        reader.stdin.write(f"{blob}\n".encode())
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) == 3:
            return int(header[2])
        self.close()  # some versions of git exit on a missing object
        return None

    # Paths

    def unignored(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        """The files below a folder that git tracks or would offer to add."""
        names = self.records("ls-files", "-z", "-c", "-o", "--exclude-standard", "--", self.relative(folder))
        return [self.root / name for name in sorted({name for name in names if name.endswith(suffixes)})]

    def changed_paths(self, commits: Sequence[str] = ()) -> list[Path]:
        """What differs between two commits, or else what is staged.

        The hook asks this on every commit and mostly nothing else. Importing GitPython would double
        its time, so this one command is started directly.
        """
        import subprocess

        program = _git_program()
        if program is None:
            raise _no_git()
        arguments = [
            "diff",
            "-z",
            "--name-only",
            "--no-renames",
            "--no-ext-diff",
            *(commits or ["--cached"]),
            "--",
        ]
        done = subprocess.run(
            [program, *arguments],
            cwd=self.root,
            env=os.environ | _ENVIRONMENT,
            capture_output=True,
            check=False,
        )
        names = _records(arguments, done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        return [self.root / name for name in names]


def _records(arguments: Sequence[str], status: int, output: bytes, complaint: str) -> list[str]:
    if status != 0:
        raise TollintError(f"git {arguments[0]} failed: {complaint.strip() or f'status {status}'}")
    return [record for record in output.decode(errors="surrogateescape").split("\0") if record]


def _git_program() -> str | None:
    """`shutil.which` would look in the current folder first on Windows, and that is the checkout."""
    name = "git.exe" if os.name == "nt" else "git"
    found = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _no_git() -> TollintError:
    return TollintError("git is not on PATH", "install git; `check` and `diff --no-index` work without it")
