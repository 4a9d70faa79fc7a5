"""Keeps one comment on a pull request up to date."""

import re
from typing import Literal

from tollint.errors import TollintError
from tollint.github.api import Api
from tollint.github.payloads import Comment, User
from tollint.github.transport import RefusedError

MOST_CHARACTERS = 65_536
_ACTIONS_BOT = "github-actions[bot]"
_MARKER = re.compile(r"<!-- tollint:(\S+) -->\r?\n")

Outcome = Literal["created", "updated", "unchanged", "not needed"]


def marked(body: str, name: str) -> str:
    """Put the body below the marker for `name`, in place of any marker that it had."""
    if not re.fullmatch(r"[\w./-]{1,100}", name, re.ASCII):
        raise TollintError(f"`{name}` cannot be an --id", "use up to 100 letters, digits and `_ . / -`")
    earlier = _MARKER.match(body)
    return f"<!-- tollint:{name} -->\n{body[earlier.end() if earlier else 0 :]}"


class Thread:
    """The comments of one pull request."""

    def __init__(self, api: Api, repository: str, number: int, author: str | None) -> None:
        self._api = api
        self._issues = f"/repos/{repository}/issues"
        self._path = f"{self._issues}/{number}/comments"
        self._author = author or _login(api)

    def publish(self, body: str, *, has_news: bool) -> Outcome:
        """Post or update a marked body. Anyone can copy a marker, so our comment also has our author."""
        known = self._marked_as(body)
        own = list(filter(self._is_ours, known))
        for copy in own[1:]:  # a POST that an earlier run gave up on has landed after all
            self._delete(copy)
        ours = next(iter(own), None)
        if ours is None:
            return self._create(body, known) if has_news else "not needed"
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
        was_in_doubt = False

        def landed() -> list[Comment]:
            """Look for the comment by its text, since the author may be a wrong guess."""
            return [found for found in self._marked_as(body) if found not in known and _is_equal(found, body)]

        def look_for_it() -> Comment | None:
            nonlocal was_in_doubt
            was_in_doubt = True
            return next(iter(landed()), None)

        created = self._api.create(self._path, {"body": body}, Comment, look_for_it)
        if was_in_doubt:  # a request that seemed lost may have landed after the look
            for copy in [found for found in landed() if found.user == created.user][1:]:
                self._delete(copy)
        if created.user and not self._is_ours(created):
            login = created.user.login
            self._api.tell(f"the token writes as {login}; give `--author '{login}'`, or each run posts anew")
        return "created"

    def _delete(self, comment: Comment) -> None:
        try:
            self._api.change("DELETE", f"{self._issues}/comments/{comment.id}")
        except RefusedError as error:
            if error.status != 404:
                raise

    def _marked_as(self, body: str) -> list[Comment]:
        comments = self._api.items(f"{self._path}?per_page=100", list[Comment])
        return [comment for comment in comments if _first_line(comment.body or "") == _first_line(body)]

    def _is_ours(self, comment: Comment) -> bool:
        return comment.user is not None and comment.user.login.lower() == self._author.lower()


def _login(api: Api) -> str:
    try:
        return api.get("/user", User).login
    except RefusedError as error:
        if error.status not in (403, 404):
            raise
        return _ACTIONS_BOT  # a job's token belongs to an app, and has no user to ask about


def _first_line(body: str) -> str:
    return body.partition("\n")[0].strip()


def _is_equal(comment: Comment, body: str) -> bool:
    """Compare a comment with a body. The server may store other line ends, or none at the end."""
    return (comment.body or "").replace("\r\n", "\n").strip() == body.replace("\r\n", "\n").strip()
