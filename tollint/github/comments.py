"""Keeps one comment on a pull request up to date, or puts it in the job's summary if that is refused."""

import re
from typing import Literal

from msgspec import Struct

from tollint.errors import TollintError
from tollint.github import site
from tollint.github.api import Api, RefusedError
from tollint.github.job import Event, add_to_summary
from tollint.github.pull_request import pull_number
from tollint.tree.base import read_stream


class User(Struct):
    """An account, as GitHub's API gives it."""

    login: str


class Comment(Struct):
    """A comment on a pull request, as GitHub's API gives it."""

    id: int
    body: str | None = None
    user: User | None = None
    """Its author, or None once that account is deleted."""


MOST_CHARACTERS = 65_536
_ACTIONS_BOT = "github-actions[bot]"
_MARKER = re.compile(r"<!-- tollint:(\S+) -->\r?\n")

Outcome = Literal["created", "updated", "unchanged", "not needed"]


def marked(body: str, name: str) -> str:
    """Return a body that starts with the hidden marker by which later runs find the comment `name`."""
    if not re.fullmatch(r"[\w./-]{1,100}", name, re.ASCII):
        raise TollintError(f"`{name}` cannot be an --id", "use up to 100 letters, digits and `_ . / -`")
    earlier = _MARKER.match(body)
    if earlier:
        body = body[earlier.end() :]
    return f"<!-- tollint:{name} -->\n{body}"


class Thread:
    """The comments of one pull request."""

    def __init__(self, api: Api, repository: str, number: int, author: str | None) -> None:
        self._api = api
        self._issues = f"/repos/{repository}/issues"
        self._path = f"{self._issues}/{number}/comments"
        self._author = author or _login(api)

    def publish(self, body: str, *, has_news: bool) -> Outcome:
        """Post a comment, or update the earlier one that has the same marker and the same author."""
        known = self._marked_as(body)
        own = list(filter(self._is_ours, known))
        for copy in own[1:]:  # a POST that an earlier run gave up on has landed after all
            self._delete(copy)
        if not own:
            return self._create(body, known) if has_news else "not needed"
        ours = own[0]
        if _is_equal(ours, body):
            return "unchanged"
        try:
            self._api.change("PATCH", f"{self._issues}/comments/{ours.id}", {"body": body})
        except RefusedError as error:
            if error.status != 404:
                raise
            return self._create(body, known) if has_news else "not needed"  # it was deleted meanwhile
        return "updated"

    def _create(self, body: str, known: list[Comment]) -> Outcome:
        """Post a new comment, and delete the copies that a repeated request may have made."""
        was_in_doubt = False

        def landed() -> list[Comment]:
            """Return the comment if an unanswered request did post it, going by its text alone."""
            return [found for found in self._marked_as(body) if found not in known and _is_equal(found, body)]

        def look_for_it() -> Comment | None:
            nonlocal was_in_doubt
            was_in_doubt = True
            return next(iter(landed()), None)

        created = self._api.create(self._path, {"body": body}, Comment, look_for_it)
        if was_in_doubt:  # a request that seemed lost may have landed after the look
            copies = [found for found in landed() if found.user == created.user]
            for copy in copies[1:]:
                self._delete(copy)
        if created.user and not self._is_ours(created):
            login = created.user.login
            self._api.tell(f"the token writes as {login}; give `--author '{login}'`, or each run posts anew")
        return "created"

    def _delete(self, comment: Comment) -> None:
        """Delete a comment, unless it is gone already."""
        try:
            self._api.change("DELETE", f"{self._issues}/comments/{comment.id}")
        except RefusedError as error:
            if error.status != 404:
                raise

    def _marked_as(self, body: str) -> list[Comment]:
        """Return the comments, by any author, that start with the same marker as `body`."""
        comments = self._api.items(f"{self._path}?per_page=100", list[Comment])
        return [comment for comment in comments if _first_line(comment.body or "") == _first_line(body)]

    def _is_ours(self, comment: Comment) -> bool:
        return comment.user is not None and comment.user.login.lower() == self._author.lower()


def _login(api: Api) -> str:
    """Return the name of the account that the token writes as."""
    try:
        return api.get("/user", User).login
    except RefusedError as error:
        if error.status not in (403, 404):
            raise
        return _ACTIONS_BOT  # a job's token belongs to an app, and has no user to ask about


def _first_line(body: str) -> str:
    return body.partition("\n")[0].strip()


def _is_equal(comment: Comment, body: str) -> bool:
    """Tell whether a comment has this body. The server may store other line ends, or none at the end."""
    return (comment.body or "").replace("\r\n", "\n").strip() == body.replace("\r\n", "\n").strip()


_OUTCOMES = {
    "created": "posted the comment on {}",
    "updated": "updated the comment on {}",
    "unchanged": "the comment on {} is up to date",
    "not needed": "nothing to report, so {} gets no comment",
}


def post(
    api: Api, repo: str | None, pr: int | None, event: Event, author: str | None, body: str, *, has_news: bool
) -> None:
    """Post or update the comment on the job's pull request.

    If the token may not write, put it in the job's summary.
    """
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
    """Read a comment that an earlier step wrote to a file, and raise if it is empty or too long."""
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
    """Return the error for a comment that is longer than GitHub takes."""
    return TollintError(
        f"{what} is longer than the {MOST_CHARACTERS:,} characters that GitHub takes",
        "`tollint comment --dry-run` writes one that fits",
    )
