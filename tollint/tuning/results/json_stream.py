"""Walks the outer levels of a JSON document without holding all of it."""

import json
import re
from collections.abc import Iterable, Iterator

from tollint.names.listing.refusals import damaged
from tollint.tuning.results.tally import MAX_VALUE, over_limit

_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)
_LONGEST_NUMBER = 100


class JsonStream:
    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = iter(pieces)
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """Return the next character that is not a space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> object:
        self.peek()
        if len(self._text) - self._at < _LONGEST_NUMBER:
            self._read_more()  # half of a number would look whole
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except RecursionError:
                raise over_limit("the JSON is nested too deeply") from None
            except ValueError as error:
                if len(self._text) - self._at > MAX_VALUE:
                    raise damaged("JSON", f"a value does not end within {MAX_VALUE:,} characters") from None
                if not self._read_more():
                    raise damaged("JSON", getattr(error, "msg", error)) from None

    def elements_of(self, key: str, head: dict[str, object]) -> Iterator[None]:
        """Read an object, and stop before each element of its array `key`. Its name goes into `head`."""
        for _ in self._members("{", "}"):
            found = self.value()
            self._expect(":")
            if found == key:
                yield from self._members("[", "]")
            elif found == "name":
                head["name"] = self.value()
            else:
                self.value()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise damaged("JSON", f"`{character}` is missing")
        self._at += 1

    def _read_more(self) -> bool:
        if (piece := next(self._pieces, None)) is None:
            return False
        self._text, self._at = self._text[self._at :] + piece, 0
        return True
