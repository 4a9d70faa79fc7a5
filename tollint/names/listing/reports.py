"""Reads the names in GoogleTest's JSON and XML reports, and in CTest's JSON."""

import re
from collections.abc import Iterable
from typing import Any

from tollint.errors import TollintError
from tollint.googletest import limits, reports
from tollint.googletest.errors import damaged
from tollint.names.listing.collector import HOW_TO_LIST, Collector, no_names
from tollint.wording import count, quoted

_UNPRINTABLE = re.compile(r"[\0-\x1f\x85\u2028\u2029\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,12})(?:\.0)?")
_PRINTED_VALUE_BYTES = 250


def read_xml(pieces: Iterable[str], collector: Collector) -> None:
    """Collect the names in GoogleTest's XML report."""
    report = _Names(collector, may_be_junit=True)
    report.declare(reports.read_xml(pieces, report))
    report.finish()


def read_json(pieces: Iterable[str], collector: Collector) -> None:
    """Collect the names in GoogleTest's JSON report, or in what `ctest --show-only=json-v1` prints."""
    report = _Names(collector, may_be_junit=False)
    for document in reports.read_json(pieces, report):
        if document.suites is not None:
            report.declare(document.tests)
        elif document.kind == "ctestInfo" and isinstance(document.tests, list):
            _read_ctest(document.tests, collector)
        else:
            raise no_names("this JSON is neither GoogleTest's nor CTest's")
    report.finish()


class _Names(reports.ReportHandler):
    """Takes the names and parameters from a report, and passes over its results."""

    longest_value = limits.MAX_LISTING_BYTES

    def __init__(self, collector: Collector, *, may_be_junit: bool) -> None:
        self._collector = collector
        self._may_be_junit = may_be_junit
        self._tests: list[str] = []
        self._parameters: dict[str, str] = {}
        """By test of the current suite."""
        self._declared = 0
        self._held = 0
        self._is_of_a_run = False

    def declare(self, total: object) -> None:
        """Note the number of tests that the report says the program has."""
        digits = _WHOLE_NUMBER.fullmatch(str(total))
        if digits:
            self._declared += int(digits[1])
        else:
            self._collector.doubt("the report's count of its tests is not a number")

    def add_message(self, message: str, *, is_skip: bool) -> None:
        pass

    def add_test(self, suite: str | None, fields: dict[str, Any]) -> None:
        name = fields.get("name")
        self._held += 1
        if "status" in fields:
            self._is_of_a_run = True
        if not isinstance(name, str):
            if self._may_be_junit:
                return
            raise damaged("JSON", "a suite or a test has no name")
        if not name:
            return
        if self._may_be_junit and fields.get("classname", suite) != suite:
            raise no_names("this JUnit report is not GoogleTest's")
        self._tests.append(name)
        value = fields.get("value_param")
        if isinstance(value, str):
            self._collector.has_parameters = True
            if self._collector.wants_parameters:
                self._parameters[name] = _as_printed(value)

    def end_suite(self, suite: str | None) -> None:
        if suite is None:
            raise damaged("JSON", "a suite or a test has no name")
        if suite not in ("", reports.NOT_A_SUITE):
            _refuse_unprintable([suite, *self._tests])
            self._collector.add(self._tests, f"{suite}.")
            for test, value in self._parameters.items():
                self._collector.parameters[f"{suite}.{test}"] = value
        self._tests = []
        self._parameters = {}

    def finish(self) -> None:
        """Refuse a report without tests, and note if the program may have more tests than it holds."""
        if not self._collector.size:
            raise no_names("the report holds no test")
        if self._is_of_a_run:
            # A run's report counts only the tests that its filter and shard chose, and records neither.
            self._collector.partial = True
        elif self._held < self._declared:
            self._collector.doubt(
                f"the listing was filtered to {self._held:,} of {count(self._declared, 'test')}"
            )


def _refuse_unprintable(names: list[str]) -> None:
    """Raise an error if a name holds a control character."""
    if _UNPRINTABLE.search("".join(names)):
        name = ascii(next(filter(_UNPRINTABLE.search, names)))[1:-1]
        raise TollintError(f"the name {quoted(name, 60)} holds a control character", HOW_TO_LIST)


def _as_printed(value: str) -> str:
    """Spell a parameter as the text listing gives it, so that listings in two formats can be compared."""
    raw = value.replace("\n", "\\n").encode(errors="replace")
    if len(raw) > _PRINTED_VALUE_BYTES:
        raw = raw[:_PRINTED_VALUE_BYTES] + b"..."
    return raw.decode(errors="replace").strip()


_FLAG = "--gtest_filter="
_ONE_TEST = re.compile(r"[^*?:.-][^*?:.]*+\.[^*?:]++")
_SWALLOWED_LINE = ";  "
"""CMake joins a line of the listing to the one before it, if that has a final `\\` or an open `[`."""


def _read_ctest(tests: list[object], collector: Collector) -> None:
    """Collect the names in CTest's JSON.

    CTest's own names for the tests can mean other tests, but each command holds the true name.
    """
    names = [name for name in map(_true_name, tests) if name]
    if not names:
        raise no_names("no command in CTest's JSON runs a single GoogleTest test")
    _refuse_unprintable(names)
    collector.add(names)
    others = len(tests) - len(names)
    if others:
        collector.doubt(f"CTest has {count(others, 'command')} that may run more than one test")
    for test in tests:
        if isinstance(test, dict) and _SWALLOWED_LINE in str(test.get("name")):
            collector.doubt(f"CMake misread the listing after {quoted(_true_name(test), 60)}")
            break


def _true_name(test: object) -> str:
    """Return the one GoogleTest test that a CTest test runs, or "" if it may run more."""
    match test:
        case {"command": list(command)}:
            filters = [word for word in command if isinstance(word, str) and word.startswith(_FLAG)]
            if filters and _ONE_TEST.fullmatch(name := filters[-1].removeprefix(_FLAG)):
                return name
    return ""
