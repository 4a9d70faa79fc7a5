"""GitHub's REST API, with typed answers, pages and bounded retries. The token goes to no other host."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.message import Message
from functools import partial
from http.client import HTTPException
from typing import NamedTuple, TypeVar
from urllib.error import URLError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

import msgspec

from tollint import __version__
from tollint.errors import TollintError

_MOST_REDIRECTS = 5
_HINTS = {
    401: "check that GITHUB_TOKEN holds a token for this server, and has not expired",
    403: "the token needs the permission `pull-requests: write`",
    404: "check the repository and the number, and that the token may read that pull request",
}


class RefusedError(TollintError):
    """The server refused a request, and asking again is of no use."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, _HINTS.get(status, ""))
        self.status = status


class TransientError(Exception):
    """A request failed, and asking again may help.

    It may have been carried out, unless it met a rate limit.
    """

    def __init__(self, cause: str, asked_wait: int | None = None, *, is_rate_limit: bool = False) -> None:
        super().__init__(cause)
        self.asked_wait = asked_wait
        self.is_rate_limit = is_rate_limit


class Reply(NamedTuple):
    """The server's answer to one request."""

    url: str
    status: int
    headers: Message
    content: bytes


class Transport:
    """Sends single requests with the token, to the API's own host only."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        if _origin(url) is None:
            raise TollintError(
                "GITHUB_API_URL is not a usable address", "give one such as https://HOST/api/v3, with no user"
            )
        self.url = url
        self._timeout = timeout
        self._headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"tollint/{__version__}",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        # Without the usual redirect handler, which would take the token along to any host.
        self._opener = OpenerDirector()
        for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler()):
            self._opener.add_handler(handler)

    def send(self, method: str, url: str, fields: object = None) -> Reply:
        """Send a request, follow redirects within the host, and return the reply if it is a success."""
        for _ in range(_MOST_REDIRECTS):
            reply = self._exchange(method, url, fields)
            if reply.status not in (301, 302, 307, 308) or "location" not in reply.headers:
                return _accepted(method, reply)
            url = self.followed(reply, reply.headers["location"])
        raise TollintError(f"GitHub redirected {_MOST_REDIRECTS} times in a row", "check GITHUB_API_URL")

    def followed(self, reply: Reply, reference: str) -> str:
        """Return the address that a reply refers to, which must have the API's scheme, host and port."""
        with suppress(ValueError):
            url = urljoin(reply.url, reference)
            if _origin(url) == _origin(self.url):
                return url
        raise TollintError(
            f"the API points at {reference}, but the token goes only to {self.url}",
            "if that is your server's real address, set GITHUB_API_URL to it",
        )

    def _exchange(self, method: str, url: str, fields: object) -> Reply:
        """Send one request, and return the reply whatever its status."""
        content = None if fields is None else json.dumps(fields).encode()
        request = Request(url, content, self._headers, method=method)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return Reply(url, response.status, response.headers, response.read())
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise TransientError(f"no answer from {urlsplit(url).netloc}: {cause}") from None


def _origin(url: str) -> tuple[str, str, int] | None:
    """Return the scheme, host and port of an address, or None if it is unfit for a token."""
    with suppress(ValueError, KeyError):
        parts = urlsplit(url)
        usual_port = {"http": 80, "https": 443}[parts.scheme]
        if parts.hostname and "@" not in parts.netloc and re.fullmatch("[!-~]+", url):
            return parts.scheme, parts.hostname.encode("idna").decode(), parts.port or usual_port
    return None


def _accepted(method: str, reply: Reply) -> Reply:
    """Return a reply that is a success, or raise the error that says whether to try again."""
    if 200 <= reply.status < 300:
        return reply
    said = _complaint(reply)
    wait = _asked_wait(reply.headers)
    cause = f"GitHub answered {method} {urlsplit(reply.url).path} with {reply.status}"
    if said:
        cause += f" ({said})"
    if reply.status == 429 or (reply.status == 403 and (wait is not None or "rate limit" in said.lower())):
        raise TransientError(cause, wait, is_rate_limit=True)
    if reply.status >= 500 or reply.status == 408:
        raise TransientError(cause, wait)
    raise RefusedError(cause, reply.status)


def _asked_wait(headers: Message) -> int | None:
    """Return how many seconds the server asks us to wait, or None if it does not say."""

    def whole(name: str) -> int | None:
        value = headers.get(name, "").strip()
        return int(value) if re.fullmatch("[0-9]{1,12}", value) else None

    delay = whole("retry-after")
    if delay is not None:
        return delay
    reset = whole("x-ratelimit-reset")
    if whole("x-ratelimit-remaining") == 0 and reset is not None:
        return max(0, math.ceil(reset - time.time()))
    return None


def _complaint(reply: Reply) -> str:
    """Return the message in the body of an error, on one line, or an empty string."""
    try:
        return " ".join(json.loads(reply.content)["message"].split())
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""


T = TypeVar("T")

_ATTEMPTS = 4
_MOST_PAGES = 100
_NEXT_PAGE = re.compile(r'<([^>]*)>\s*;\s*rel="next"')


class Api:
    """Calls the API, and tries again after a failure that may pass.

    `max_wait` bounds the sum of all pauses, and `tell` hears of each.
    """

    def __init__(self, transport: Transport, max_wait: float, tell: Callable[[str], None]) -> None:
        self._transport = transport
        self._wait_left = max_wait
        self.tell = tell

    def get(self, path: str, shape: type[T]) -> T:
        """Fetch one object, and return it as the type `shape`."""
        return _decoded(self._request("GET", self._transport.url + path), shape)

    def items(self, path: str, shape: type[list[T]]) -> Iterator[T]:
        """Fetch the items on every page of a list."""
        url = self._transport.url + path
        for _ in range(_MOST_PAGES):
            reply = self._request("GET", url)
            yield from _decoded(reply, shape)
            link = _NEXT_PAGE.search(", ".join(reply.headers.get_all("link", [])))
            if not link:
                return
            url = self._transport.followed(reply, link[1])
        raise TollintError(f"GitHub's list goes on for more than {_MOST_PAGES} pages")

    def change(self, method: str, path: str, fields: object = None) -> None:
        """Send a request that does no harm when it is repeated."""
        self._request(method, self._transport.url + path, fields)

    def create(self, path: str, fields: object, shape: type[T], look_for_it: Callable[[], T | None]) -> T:
        """Send a POST, and return what it made.

        One that got no clear answer may have worked, so it is repeated only if `look_for_it` finds
        nothing.
        """
        is_in_doubt = False

        def attempt() -> T:
            nonlocal is_in_doubt
            if is_in_doubt:
                found = look_for_it()
                if found:
                    return found
            try:
                return _decoded(self._transport.send("POST", self._transport.url + path, fields), shape)
            except TransientError as error:
                is_in_doubt |= not error.is_rate_limit
                raise

        return self._retried(attempt)

    def _request(self, method: str, url: str, fields: object = None) -> Reply:
        return self._retried(partial(self._transport.send, method, url, fields))

    def _retried(self, attempt: Callable[[], T]) -> T:
        """Return the result of `attempt`, which is called again after each transient failure."""
        failures = 0
        while True:
            try:
                return attempt()
            except TransientError as error:
                failures += 1
                self._pause(error, failures)

    def _pause(self, error: TransientError, failures: int) -> None:
        """Sleep before the next attempt, or raise if the attempts or the time to wait are used up."""
        if failures == _ATTEMPTS:
            raise TollintError(f"{error}; gave up after {_ATTEMPTS} attempts", "run the job again")
        seconds = error.asked_wait
        if seconds is None:
            first_pause = 60 if error.is_rate_limit else 1
            seconds = first_pause * 2 ** (failures - 1)
        if seconds > self._wait_left:
            raise TollintError(
                f"{error}; a wait of {seconds:,} s is more than --max-wait leaves", "run the job again later"
            )
        self._wait_left -= seconds
        self.tell(f"{error}; trying again in {seconds:,} s")
        time.sleep(seconds)


def _decoded(reply: Reply, shape: type[T]) -> T:
    """Return a reply's JSON as the type `shape`, or raise if it does not fit."""
    try:
        return msgspec.json.decode(reply.content, type=shape)
    except ValueError as error:
        raise TollintError(
            f"the answer from {reply.url} is not what GitHub's API gives: {error}", "check GITHUB_API_URL"
        ) from None
