"""`--gtest_output=json`, of a listing or of a run, and `ctest --show-only=json-v1`."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from tollint.names.listing.collector import Collector
from tollint.names.listing.ctest import read_ctest
from tollint.names.listing.refusals import damaged, no_names, over_limit
from tollint.names.listing.report import GoogleTestReport

_NOT_SPACE = re.compile(r"\S")


def read_json(pieces: Iterable[str], collector: Collector) -> None:
    report = GoogleTestReport(collector)
    decoder = json.JSONDecoder(object_hook=partial(_take_suite, report), strict=False)
    for document in _documents("".join(pieces), decoder):
        match document:
            case {"testsuites": list(), **totals}:
                report.declare(totals.get("tests", 0))
            case {"kind": "ctestInfo", "tests": list(tests)}:
                read_ctest(tests, collector)
            case _:
                raise no_names("this JSON is neither GoogleTest's nor CTest's")
    report.finish()


def _documents(text: str, decoder: json.JSONDecoder) -> Iterator[object]:
    """Yield the JSON documents of a text. There are several where files were joined."""
    done = 0
    while more := _NOT_SPACE.search(text, done):
        try:
            document, done = decoder.raw_decode(text, more.start())
        except RecursionError:
            raise over_limit("the JSON is nested too deeply") from None
        except ValueError as error:
            raise damaged("JSON", error) from None
        yield document


def _take_suite(report: GoogleTestReport, item: dict[str, Any]) -> dict[str, Any] | None:
    """Takes a suite as soon as it is parsed, so that its objects are gone before the next one's come."""
    tests = item.get("testsuite")
    if not isinstance(tests, list):
        return item
    report.start_suite(_name(item))
    for test in tests:
        name, value = _name(test), test.get("value_param")
        report.add_test(name, restored(value) if isinstance(value, str) else None, "status" in test)
    report.end_suite()
    return None


def _name(item: object) -> str:
    if isinstance(item, dict) and isinstance(name := item.get("name"), str):
        return restored(name)
    raise damaged("JSON", "a suite or a test has no name")


def restored(text: str) -> str:
    """GoogleTest escapes each byte of a character on its own, where `char` is signed."""
    if text.isascii():
        return text
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text
