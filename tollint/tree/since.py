"""Reads the value of `--since`, and finds the commits that came after it."""

import re
import time
from datetime import UTC, datetime

from tollint.errors import TollintError
from tollint.tree.repo import Repo
from tollint.tree.revisions import find_commit, is_shallow

_AGE = re.compile(
    r"(?:(?:\d{1,4}|last)[ .](?:minute|hour|day|week)|(?:\d{1,3}|last)[ .]month|(?:\d\d?|100|last)[ .]year)"
    r"s?(?:[ .]ago)?|yesterday"
)
"""The ages that git reads rightly. It takes one of many centuries for today."""
_DAY = 24 * 60 * 60
_EPOCH = datetime.fromtimestamp(0, UTC)


def start_of(repo: Repo, since: str) -> str | datetime:
    """Return the id of the commit that a text names, or else the local time.

    Git takes any text for a date, and a mistyped one for today. So it is asked only about plain ages.
    """
    if find_commit(repo, "HEAD") is None:
        raise TollintError("this repository has no commit yet")
    if not since.startswith("-") and (commit := find_commit(repo, since)):
        return commit
    try:
        return max(_time_at(repo, since), _EPOCH).astimezone()
    except (ValueError, OverflowError, OSError):
        hint = "give a commit, a tag, a date such as 2026-01-31, or an age such as '3 months ago'"
        if is_shallow(repo):
            hint += "; this clone is shallow, and `git fetch --unshallow` fetches older commits"
        raise TollintError(
            f"{since or 'an empty text'} is neither a revision here nor a date", hint
        ) from None


def _time_at(repo: Repo, text: str) -> datetime:
    if _AGE.fullmatch(text):
        seconds = int((repo.answer("rev-parse", f"--since={text}") or "0").partition("=")[2])
        return datetime.fromtimestamp(
            seconds if seconds < 2**63 else 0, UTC
        )  # before 1970, git's number wraps
    return datetime.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text).astimezone()


def range_since(repo: Repo, start: str | datetime) -> str:
    """Return the range of commits after a start, as `git rev-list` takes it.

    A time stands for the oldest first-parent commit that is no older. Git itself would stop at the first
    commit whose clock was slow. One from the future is passed over.
    """
    if isinstance(start, str):
        return f"{start}..HEAD"
    before, tomorrow = "HEAD", time.time() + _DAY
    for line in (
        repo.answer("rev-list", "--first-parent", "--timestamp", "--parents", "HEAD", "--") or ""
    ).split("\n"):
        seconds, _, *parents = line.split()
        if start.timestamp() <= int(seconds) <= tomorrow:
            before = parents[0] if parents else ""
    return f"{before}..HEAD" if before else "HEAD"
