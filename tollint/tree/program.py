"""Starts git. Importing GitPython for that would add a third to the time of a hook."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tollint.errors import TollintError

if TYPE_CHECKING:
    from subprocess import Popen

ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitReply(NamedTuple):
    status: int
    output: bytes
    complaint: str

    def records(self, command: str) -> list[str]:
        """Give the NUL-ended records of the output. A failure is an error."""
        if self.status != 0:
            raise TollintError(f"git {command} failed: {self.complaint.strip() or f'status {self.status}'}")
        return [record for record in self.output.decode(errors="surrogateescape").split("\0") if record]


def start(root: Path, arguments: Sequence[str], *, is_quiet: bool, **environment: str) -> "Popen[bytes]":
    """`is_quiet` drops git's complaints. With a single pipe, a long output is read many times faster."""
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
    with start(root, arguments, is_quiet=is_quiet) as process:
        if not given and process.stdin:  # or `communicate` would count it as a second pipe
            process.stdin.close()
            process.stdin = None
        output, complaint = process.communicate(given.encode())
    return GitReply(process.returncode, output, (complaint or b"").decode(errors="replace"))


def has_git() -> bool:
    return _git_program() is not None


def _git_program() -> str | None:
    """`shutil.which` would look in the current folder first on Windows, and that is the checkout."""
    name = "git.exe" if os.name == "nt" else "git"
    found = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), None)
