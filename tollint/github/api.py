"""GitHub's REST API with typed answers, pages, and retries within bounds."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import msgspec

from tollint.errors import TollintError
from tollint.github.transport import Reply, TransientError, Transport

T = TypeVar("T")

_ATTEMPTS = 4
_MOST_PAGES = 100
_NEXT_PAGE = re.compile(r'<([^>]*)>\s*;\s*rel="next"')


class Api:
    def __init__(self, transport: Transport, max_wait: float, tell: Callable[[str], None]) -> None:
        """`max_wait` bounds the sum of all pauses, and `tell` hears of each."""
        self._transport = transport
        self._wait_left = max_wait
        self.tell = tell

    def get(self, path: str, shape: type[T]) -> T:
        return _decoded(self._request("GET", self._transport.url + path), shape)

    def items(self, path: str, shape: type[list[T]]) -> Iterator[T]:
        """Fetch the items on every page of a list."""
        url = self._transport.url + path
        for _ in range(_MOST_PAGES):
            reply = self._request("GET", url)
            yield from _decoded(reply, shape)
            if not (link := _NEXT_PAGE.search(", ".join(reply.headers.get_all("link", [])))):
                return
            url = self._transport.followed(reply, link[1])
        raise TollintError(f"GitHub's list goes on for more than {_MOST_PAGES} pages")

    def change(self, method: str, path: str, fields: object = None) -> None:
        """Send a request that does no harm when it is repeated."""
        self._request(method, self._transport.url + path, fields)

    def create(self, path: str, fields: object, shape: type[T], look_for_it: Callable[[], T | None]) -> T:
        """Send a POST. One that got no clear answer may have worked, so it is repeated only after a look."""
        is_in_doubt = False

        def attempt() -> T:
            nonlocal is_in_doubt
            if is_in_doubt and (found := look_for_it()):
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
        failures = 0
        while True:
            try:
                return attempt()
            except TransientError as error:
                failures += 1
                self._pause(error, failures)

    def _pause(self, error: TransientError, failures: int) -> None:
        if failures == _ATTEMPTS:
            raise TollintError(f"{error}; gave up after {_ATTEMPTS} attempts", "run the job again")
        usual = (60 if error.is_rate_limit else 1) * 2 ** (failures - 1)
        seconds = usual if error.asked_wait is None else error.asked_wait
        if seconds > self._wait_left:
            raise TollintError(
                f"{error}; a wait of {seconds:,} s is more than --max-wait leaves", "run the job again later"
            )
        self._wait_left -= seconds
        self.tell(f"{error}; trying again in {seconds:,} s")
        time.sleep(seconds)


def _decoded(reply: Reply, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(reply.content, type=shape)
    except ValueError as error:
        raise TollintError(
            f"the answer from {reply.url} is not what GitHub's API gives: {error}", "check GITHUB_API_URL"
        ) from None
