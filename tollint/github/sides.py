"""Finds the two sides of a pull request in the clone that a CI job has made."""

from tollint.errors import TollintError
from tollint.tree.history import recorded_parents
from tollint.tree.repo import Repo
from tollint.tree.revisions import Sides, find_commit, is_commit_id, is_shallow, sides


def pull_request_sides(repo: Repo, base: str, head: str) -> Sides:
    """Give the two sides. If the job checked out the head merged into the base, two commits suffice."""
    checked_out = find_commit(repo, "HEAD")
    head = head or checked_out or ""
    _require_ids(base, head)
    parents = recorded_parents(repo, checked_out) if checked_out else []
    if parents[1:] == [head]:  # the base may have moved since the event, so the first parent is the truth
        if find_commit(repo, parents[0]) is None:
            raise _too_shallow(f"git fetch --depth=1 origin {parents[0]}", depth=2)
        return sides(repo, f"{parents[0]}..{checked_out}")
    try:
        return sides(repo, f"{base}...{head}")
    except TollintError:
        if is_shallow(repo):
            raise _too_shallow(f"git fetch --unshallow origin {base} {head}", depth=0) from None
        raise


def merge_group_sides(repo: Repo, base: str, head: str) -> Sides:
    """Give the two sides of a merge queue. Its head lies on its base, so no commit between is needed."""
    _require_ids(base, head)
    missing = [commit for commit in (base, head) if find_commit(repo, commit) is None]
    if missing and is_shallow(repo):
        raise _too_shallow(f"git fetch --depth=1 origin {' '.join(missing)}", depth=0)
    return sides(repo, f"{base}..{head}")


def _require_ids(base: str, head: str) -> None:
    if not (is_commit_id(base) and is_commit_id(head)):
        raise TollintError("the event's base and head are not commit ids", "give REVS")


def _too_shallow(command: str, depth: int) -> TollintError:
    return TollintError(
        "this clone is too shallow to show what the pull request changes",
        f"run `{command}`, or give actions/checkout `fetch-depth: {depth}`",
    )
