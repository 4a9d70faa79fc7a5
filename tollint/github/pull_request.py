"""Finds a job's pull request: its number on GitHub, and its two sides in the clone."""

from urllib.parse import urlencode

from tollint.errors import TollintError
from tollint.github.api import Api
from tollint.github.job import Event, PullRequest, WorkflowRun
from tollint.tree.history import recorded_parents
from tollint.tree.repo import Repo
from tollint.tree.revisions import Sides, find_commit, is_commit_id, is_shallow, sides
from tollint.wording import listed


def pull_number(api: Api, repository: str, event: Event, given: int | None) -> int | None:
    """Return the pull request's number. A `workflow_run` has none once a newer commit is pushed."""
    if event.workflow_run:
        return _of_run(api, repository, event.workflow_run, given)
    number = given or (event.pull_request and event.pull_request.number) or event.number
    if number:
        return number
    raise TollintError("this is no pull-request job, so the pull request is unknown", "give --pr NUMBER")


def _of_run(api: Api, repository: str, run: WorkflowRun, given: int | None) -> int | None:
    """Find the pull request that a run tested. A fork can forge `given`, so the event must confirm it."""
    if given:
        if not _was_tested(api.get(f"/repos/{repository}/pulls/{given}", PullRequest), run):
            raise TollintError(
                f"the head of pull request {given} is not {run.head_sha[:12]}, which the workflow ran on",
                "it has a newer push, or the number is wrong; without --pr, tollint finds the pull request",
            )
        return given
    if not (run.head_repository and run.head_branch):
        if len(run.pull_requests) != 1:
            raise TollintError("the event does not say which branch the workflow ran on", "give --pr NUMBER")
        number = run.pull_requests[0].number
        if not number:
            return None
        return _of_run(api, repository, run, number)
    owner = run.head_repository.full_name.partition("/")[0]
    query = urlencode({"state": "open", "head": f"{owner}:{run.head_branch}", "per_page": 100})
    pulls = api.items(f"/repos/{repository}/pulls?{query}", list[PullRequest])
    numbers = [pull.number for pull in pulls if _was_tested(pull, run)]
    if len(numbers) > 1:  # each has another base, and the body describes only one of them
        raise TollintError(
            f"pull requests {listed(numbers)} all have the head {run.head_sha[:12]}", "give --pr NUMBER"
        )
    return numbers[0] if numbers else None


def _was_tested(pull: PullRequest, run: WorkflowRun) -> bool:
    """Tell whether a run tested a pull request. Any fork can hold a commit, so the repository counts too."""
    if pull.head is None or pull.head.sha != run.head_sha:
        return False
    return not (pull.head.repo and run.head_repository) or pull.head.repo == run.head_repository


def pull_request_sides(repo: Repo, base: str, head: str) -> Sides:
    """Return the old and the new tree of a pull request. A checkout of its merge needs no history."""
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
    """Return the old and the new tree of a merge queue. No commit between the two is needed."""
    _require_ids(base, head)
    missing = [commit for commit in (base, head) if find_commit(repo, commit) is None]
    if missing and is_shallow(repo):
        raise _too_shallow(f"git fetch --depth=1 origin {' '.join(missing)}", depth=0)
    return sides(repo, f"{base}..{head}")


def _require_ids(base: str, head: str) -> None:
    """Raise an error unless both values from the event are commit ids."""
    if not (is_commit_id(base) and is_commit_id(head)):
        raise TollintError("the event's base and head are not commit ids", "give REVS")


def _too_shallow(command: str, depth: int) -> TollintError:
    """Return the error for a clone that lacks commits, with two ways to get them."""
    return TollintError(
        "this clone is too shallow to show what the pull request changes",
        f"run `{command}`, or give actions/checkout `fetch-depth: {depth}`",
    )
