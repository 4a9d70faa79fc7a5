"""Reads the reports of `--gtest_output=json` and `--gtest_output=xml`, of a listing or of a run.

A report is never held whole. Each test goes to a `ReportHandler` as soon as it is read.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any
from xml.parsers import expat

from tollint.googletest import limits
from tollint.googletest.errors import (
    CTestReportError,
    ForeignXmlError,
    OverLimitError,
    WrongFileError,
    damaged,
)
from tollint.wording import quoted

NOT_A_SUITE = "NonTestSuiteFailure"
"""Failures outside any test are reported in a suite of this name, or as a test without a name."""

_JSON_MESSAGES = (("failures", "failure"), ("skipped", "message"))
"""The arrays of messages in a test, each with the key of a message's text."""
_FREE_TEXT_FIELDS = ("name", "value_param")
_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)
_LONGEST_NUMBER = 100
_BATCH_SIZE = 1 << 14
"""So many characters of a JSON array are decoded in one call."""


class ReportHandler(ABC):
    """Receives the suites, tests and messages of a report, in the order of the file."""

    longest_value: int
    """The most characters that one JSON value or one XML tag may have. Each is held whole."""

    @abstractmethod
    def add_message(self, message: str, *, is_skip: bool) -> None:
        """Take the text of a failure or a skip. It belongs to the next test, or else to the suite."""

    @abstractmethod
    def add_test(self, suite: str | None, fields: dict[str, Any]) -> None:
        """Take a test's fields, such as `name` and `status`. Both formats call them the same."""

    @abstractmethod
    def end_suite(self, suite: str | None) -> None:
        """Take note that a suite has no more tests. Its name is None if the report gives none."""


@dataclass
class JsonDocument:
    """What one JSON document holds besides its suites."""

    suites: int | None = None
    """How many suites it has. None if it lacks GoogleTest's array of them."""
    kind: object = None
    """CTest's JSON names itself here."""
    tests: object = 0
    """GoogleTest's count of its tests, or CTest's array of its own."""
    is_last: bool = True


def read_json(pieces: Iterable[str], handler: ReportHandler) -> Iterator[JsonDocument]:
    """Pass the tests of each JSON document in a file to a handler, and yield the document's other keys."""
    stream = _JsonStream(pieces, handler.longest_value)
    while stream.peek():
        document = JsonDocument()
        for key in stream.object_keys():
            if key == "testsuites" and stream.peek() == "[":
                document.suites = 0
                for _ in stream.members("[", "]"):
                    _read_json_suite(stream, handler)
                    document.suites += 1
            elif key == "kind":
                document.kind = stream.value()
            elif key == "tests":
                document.tests = stream.value()
            else:
                stream.value()
        document.is_last = not stream.peek()
        yield document


def _read_json_suite(stream: "_JsonStream", handler: ReportHandler) -> None:
    suite = None
    for key in stream.object_keys():
        if key == "testsuite":
            for tests in stream.batches():
                _hand_over_json_tests(suite, tests, handler)
            continue
        value = stream.value()
        if key == "name" and isinstance(value, str):
            suite = _restored(value)
    handler.end_suite(suite)


def _hand_over_json_tests(suite: str | None, tests: list[object], handler: ReportHandler) -> None:
    for test in tests:
        if not isinstance(test, dict):
            raise damaged("JSON", "a test is not an object")
        for key in _FREE_TEXT_FIELDS:
            text = test.get(key)
            if type(text) is str and not text.isascii():
                test[key] = _restored(text)
        if "failures" in test or "skipped" in test:
            _hand_over_json_messages(test, handler)
        handler.add_test(suite, test)


def _hand_over_json_messages(test: dict[str, Any], handler: ReportHandler) -> None:
    for array, key in _JSON_MESSAGES:
        entries = test.get(array)
        if isinstance(entries, list):  # RecordProperty can give a test a string under either name
            for entry in entries:
                message = text_field(entry, key) if isinstance(entry, dict) else ""
                handler.add_message(_restored(message), is_skip=array == "skipped")


def text_field(fields: dict[str, Any], key: str) -> str:
    """Return the string under a key, or "" if there is none."""
    text = fields.get(key)
    return text if isinstance(text, str) else ""


def _restored(text: str) -> str:
    """Return a text with its non-ASCII characters mended, where GoogleTest escaped them byte by byte."""
    if text.isascii():
        return text
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


class _JsonStream:
    """Walks the outer levels of JSON text without holding all of it."""

    def __init__(self, pieces: Iterable[str], longest_value: int) -> None:
        self._pieces = iter(pieces)
        self._longest_value = longest_value
        self._text = ""
        self._at = 0
        self._no_batch_before = 0
        """Up to this offset, an attempt to decode many elements at once has failed."""

    def peek(self) -> str:
        """Return the next character that is not a space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> object:
        """Read the next value whole, and return it."""
        self.peek()
        if len(self._text) - self._at < _LONGEST_NUMBER:
            self._read_more(_LONGEST_NUMBER)  # half of a number would look whole
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except RecursionError:
                raise OverLimitError("the JSON is nested too deeply") from None
            except ValueError as error:
                held = len(self._text) - self._at
                if held > self._longest_value:
                    detail = f"a value does not end within {self._longest_value:,} characters"
                    raise damaged("JSON", detail) from None
                # Doubling the text keeps the work on a long value linear.
                if not self._read_more(min(held, self._longest_value - held)):
                    raise damaged("JSON", getattr(error, "msg", error)) from None

    def object_keys(self) -> Iterator[object]:
        """Read an object, and yield each key. The caller must read the key's value."""
        for _ in self.members("{", "}"):
            key = self.value()
            self._expect(":")
            yield key

    def batches(self) -> Iterator[list[object]]:
        """Read an array, and yield its elements, many at a time where that can be done."""
        for _ in self.members("[", "]"):
            yield self._several_objects() or [self.value()]

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Read an array or an object, and stop before each member. The caller must read the member."""
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._expect(",")
                yield
        self._at += 1

    def _several_objects(self) -> list[object]:
        """Read the next elements of an array in one call, or return none.

        It guesses where an object ends, and closes the array there. A wrong guess gives invalid JSON.
        """
        if self._at < self._no_batch_before:
            return []
        end = self._at + _BATCH_SIZE
        brace = self._text.rfind("},\n", self._at, end)
        if brace < 0:
            brace = self._text.rfind("},", self._at, end)
        if brace >= 0:
            with suppress(ValueError, RecursionError):
                elements, length = _DECODER.raw_decode(f"[{self._text[self._at : brace + 1]}]")
                self._at += length - len("[]")
                return list(elements)
        self._no_batch_before = end
        return []

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise damaged("JSON", f"`{character}` is missing")
        self._at += 1

    def _read_more(self, wanted: int = 1) -> bool:
        """Add pieces until there are `wanted` more characters, and tell whether there was any piece."""
        more = []
        for piece in self._pieces:
            more.append(piece)
            wanted -= len(piece)
            if wanted <= 0:
                break
        if more:
            self._text = "".join([self._text[self._at :], *more])
            self._at = self._no_batch_before = 0
        return bool(more)


def read_xml(pieces: Iterable[str], handler: ReportHandler) -> object:
    """Hand over the tests of an XML report, and return the count of tests that it declares."""
    elements = _XmlElements(handler)
    parser = expat.ParserCreate("utf-8")  # the text is decoded already, whatever it declares
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler = elements.start
    parser.EndElementHandler = elements.end
    pieces = dropwhile(lambda piece: not piece.strip(), _with_short_tags(pieces, handler.longest_value))
    try:
        parser.Parse(next(pieces, "").lstrip())
        for piece in pieces:
            parser.Parse(piece)
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise damaged("XML", error) from None
    return elements.declared_tests


def _with_short_tags(pieces: Iterable[str], longest: int) -> Iterator[str]:
    """Pass the pieces on, and refuse too long a tag, since the parser holds a whole one in memory."""
    length = 0
    for piece in pieces:
        length = 0 if "<" in piece else length + len(piece)
        if length > longest:
            raise OverLimitError(f"an XML element has more than {longest:,} characters")
        yield piece


def _refuse_declarations(name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
    """Refuse XML that declares entities, since they can expand a few lines into gigabytes."""
    if has_declarations:
        raise WrongFileError("the XML declares entities or a DTD, which GoogleTest never does")


class _XmlElements:
    """Turns the XML parser's events into calls of a handler."""

    def __init__(self, handler: ReportHandler) -> None:
        self.declared_tests: object = 0
        self._handler = handler
        self._open: list[dict[str, str]] = []
        """The attributes of each element that has not ended yet."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        depth = len(self._open)
        self._open.append(attributes)
        if depth == 2 and tag == "testcase":
            return
        if depth == 0:
            self._start_root(tag, attributes)
        elif depth >= limits.MAX_XML_DEPTH:
            raise OverLimitError(f"the XML is nested more than {limits.MAX_XML_DEPTH} deep")
        elif tag in ("failure", "error", "skipped"):
            self._handler.add_message(attributes.get("message", ""), is_skip=tag == "skipped")

    def end(self, tag: str) -> None:
        attributes = self._open.pop()
        if tag == "testcase":
            self._handler.add_test(self._open[-1].get("name", ""), attributes)
        elif tag == "testsuite":
            self._handler.end_suite(attributes.get("name", ""))
        elif tag == "testsuites":
            self._handler.end_suite("")

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testsuite":
            raise CTestReportError("the report of `ctest --output-junit`")
        if tag != "testsuites":
            raise ForeignXmlError(f"this XML is not GoogleTest's; its root element is {quoted(tag, 60)}")
        self.declared_tests = attributes.get("tests", 0)
