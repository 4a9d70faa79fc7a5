"""Decides which pull request a comment is for."""

from urllib.parse import urlencode

from tollint.errors import TollintError
from tollint.github.api import Api
from tollint.github.payloads import Event, PullRequest, WorkflowRun
from tollint.wording import listed


def pull_number(api: Api, repository: str, event: Event, given: int | None) -> int | None:
    """Find the pull request. A `workflow_run` has none if its commit is no longer the head of an open one."""
    if event.workflow_run:
        return _of_run(api, repository, event.workflow_run, given)
    if number := given or (event.pull_request and event.pull_request.number) or event.number:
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
        return (
            _of_run(api, repository, run, run.pull_requests[0].number)
            if run.pull_requests[0].number
            else None
        )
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
