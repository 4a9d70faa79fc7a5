"""Puts a rendered comment where the job is allowed to: on the pull request, or else in its summary."""

from tollint.errors import TollintError
from tollint.github import site
from tollint.github.api import Api
from tollint.github.comments import MOST_CHARACTERS, Thread
from tollint.github.job import add_to_summary
from tollint.github.payloads import Event
from tollint.github.pulls import pull_number
from tollint.github.transport import RefusedError
from tollint.tree.base import read_stream

_OUTCOMES = {
    "created": "posted the comment on {}",
    "updated": "updated the comment on {}",
    "unchanged": "the comment on {} is up to date",
    "not needed": "nothing to report, so {} gets no comment",
}


def post(
    api: Api, repo: str | None, pr: int | None, event: Event, author: str | None, body: str, *, has_news: bool
) -> None:
    repository = site.repository(repo)
    if repository is None:
        raise TollintError("the repository is unknown", "give --repo OWNER/NAME, or set GITHUB_REPOSITORY")
    try:
        number = pull_number(api, repository, event, pr)
        if number is None:
            api.tell("no open pull request has the commit that the workflow ran on as its head")
            return
        outcome = Thread(api, repository, number, author).publish(body, has_news=has_news)
        api.tell(_OUTCOMES[outcome].format(f"{repository}#{number}"))
    except RefusedError as error:
        if error.status != 403 or not add_to_summary(body):
            raise
        api.tell(f"{error.message}, so the comment is in the job's summary")
        api.tell("a fork's token is read-only; any other needs the permission `pull-requests: write`")


def saved_body(path: str) -> str:
    limit = 4 * MOST_CHARACTERS
    with open(path, "rb") as file:
        content = read_stream(file, limit)
    if len(content) > limit:
        raise too_long(path)
    try:
        body = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise TollintError(f"{path} is not UTF-8") from None
    if not body.strip():
        raise TollintError(f"{path} is empty", "the step that was to write it has probably failed")
    return body


def too_long(what: str) -> TollintError:
    return TollintError(
        f"{what} is longer than the {MOST_CHARACTERS:,} characters that GitHub takes",
        "`tollint comment --dry-run` writes one that fits",
    )
