"""The fields that tollint reads from GitHub's API and from the event of a job."""

from msgspec import Struct


class User(Struct):
    login: str


class Comment(Struct):
    id: int
    body: str | None = None
    user: User | None = None
    """None once the account is deleted."""


class Repository(Struct):
    full_name: str = ""


class Branch(Struct):
    sha: str = ""
    repo: Repository | None = None


class PullRequest(Struct):
    number: int = 0
    head: Branch | None = None
    base: Branch | None = None


class WorkflowRun(Struct):
    head_sha: str
    head_branch: str | None = None
    head_repository: Repository | None = None
    pull_requests: list[PullRequest] = []
    """Empty for a fork."""


class MergeGroup(Struct):
    """What a merge queue is about to merge."""

    base_sha: str = ""
    head_sha: str = ""


class Event(Struct):
    number: int = 0
    pull_request: PullRequest | None = None
    workflow_run: WorkflowRun | None = None
    merge_group: MergeGroup | None = None
