"""What GitHub Actions gives a job: its event, its token and its summary."""

import os
import re
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from tollint.errors import TollintError


class Repository(Struct):
    full_name: str = ""


class Branch(Struct):
    """The head or the base of a pull request: a commit, and the repository that holds it."""

    sha: str = ""
    ref: str = ""
    repo: Repository | None = None


class PullRequest(Struct):
    number: int = 0
    head: Branch | None = None
    base: Branch | None = None


class WorkflowRun(Struct):
    """The finished run of another workflow, which started this job."""

    head_sha: str
    head_branch: str | None = None
    head_repository: Repository | None = None
    pull_requests: list[PullRequest] = []
    """The pull requests that it ran for. GitHub leaves out those from forks."""


class MergeGroup(Struct):
    """What a merge queue is about to merge."""

    base_sha: str = ""
    head_sha: str = ""


class Event(Struct):
    """The fields that tollint reads from the event that started a job."""

    number: int = 0
    pull_request: PullRequest | None = None
    workflow_run: WorkflowRun | None = None
    merge_group: MergeGroup | None = None


_SHORTEST_TOKEN = 8
"""A shorter one is a placeholder, and masking it would garble ordinary words."""


class Token:
    """The job's token, which may be empty. It is hidden in any error that leaves its `with` block."""

    def __init__(self, value: str) -> None:
        self._value = value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, TollintError):
            error.message, error.hint = self.masked(error.message), self.masked(error.hint)

    def reveal(self) -> str:
        """Return the token itself, or raise if it is missing or malformed."""
        if not self._value:
            raise TollintError(
                "GITHUB_TOKEN is not set", "in a workflow, give the step `GITHUB_TOKEN: ${{ github.token }}`"
            )
        if not re.fullmatch("[!-~]+", self._value):
            raise TollintError("GITHUB_TOKEN holds a space, or another character that no token has")
        return self._value

    def masked(self, text: str) -> str:
        """Return text with the token hidden.

        A server may echo it, and a pull request may name a file that holds it.
        """
        return text.replace(self._value, "***") if len(self._value) >= _SHORTEST_TOKEN else text


def take_token() -> Token:
    """Remove GITHUB_TOKEN from the environment, and return it.

    Call this once, at the start of a command, so that git and whatever git starts do not inherit the token.
    A second call finds none.
    """
    return Token(os.environ.pop("GITHUB_TOKEN", "").strip())


def read_event() -> Event | None:
    """Read the event that started the job. Outside a job there is none."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=Event)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise TollintError(f"cannot read the event in {path}: {cause}", "check GITHUB_EVENT_PATH") from None


def add_to_summary(body: str) -> bool:
    """Append to the job's summary, and tell whether there is one."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if path:
        with open(path, "ab") as summary:
            summary.write(f"\n{body}".encode())
    return bool(path)
