"""Reads the reports of `--gtest_output=json` and `--gtest_output=xml`."""

import re
from collections.abc import Iterable, Iterator

from tollint.names.listing.json_report import restored
from tollint.names.listing.limits import MAX_XML_DEPTH
from tollint.names.listing.refusals import damaged
from tollint.names.listing.xml_report import parse_xml
from tollint.tuning.results.json_stream import JsonStream
from tollint.tuning.results.messages import add_message
from tollint.tuning.results.model import Setup
from tollint.tuning.results.tally import (
    MAX_VALUE,
    Contents,
    Run,
    Test,
    check_size,
    no_results,
    outside_tests,
    over_limit,
    size_of,
)
from tollint.wording import quoted

_PLACE = re.compile(r"\A(?:.*(?::\d+|\(\d+\))|unknown file)(?:\n|\Z)")
_LINE_END = re.compile("[\n\r]")


class _Report(Run):
    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self._contents = contents
        self.test = Test()
        self._is_complete = True

    def add_message(self, kind: str, message: str) -> None:
        message = _PLACE.sub("", message.replace("\r\n", "\n"))
        if kind == "skipped":
            self.note_skip(self.test, message)
        else:
            add_message(self.test.failure, message)
        check_size(self.size + size_of(self.test.failure))

    def end_test(self, suite: str, name: str, status: str, result: str) -> None:
        test, self.test = self.test, Test()
        test.name = _LINE_END.sub(" ", f"{suite}.{name}")
        if not name or not suite or suite == "NonTestSuiteFailure":
            if test.has_failed:
                self._is_complete = False
                self._contents.remark(outside_tests(test))
        elif test.has_failed:
            self.add_failure(test)
        else:
            self._add_unfailed(test, status, result)
        check_size(self.size)

    def _add_unfailed(self, test: Test, status: str, result: str) -> None:
        match status.lower(), result.lower():
            case "run", "completed" | "":
                self.add_passes([test.name])
            case "run", "skipped":
                self.add_skip(test)
            case "", _:
                raise no_results("the file lists tests without their results, as `--gtest_list_tests` does")
            case other, _ if other != "notrun":
                outcome = f"the status {quoted(status, 40)} and the result {quoted(result, 40)}"
                raise damaged("report", f"{quoted(test.name)} has {outcome}")

    def finish(self) -> None:
        if not self.results:
            raise no_results(next(iter(self._contents.remarks), "the report holds no test that ran"))
        self.tally.runs.count = 1
        setup = Setup(
            self._contents.log,
            engine=self.engine,
            device=self.device,
            selection=None,
            layout="report",
            is_complete=self._is_complete,
            reasons=frozenset(self.reasons),
        )
        self._contents.ledger.add(setup, self.tally)
        self._contents.fingerprints[self.device].extend([self.fingerprint(), self.fingerprint(is_brief=True)])


def read_json(pieces: Iterable[str], contents: Contents) -> None:
    report, stream = _Report(contents), JsonStream(pieces)
    is_googletest = False
    for _ in stream.elements_of("testsuites", {}):
        is_googletest = True
        suite: dict[str, object] = {}
        for _ in stream.elements_of("testsuite", suite):
            _add_json_test(report, suite, stream.value())
    if not is_googletest:
        raise no_results("this JSON holds no suite of a GoogleTest report")
    if stream.peek():
        raise no_results("more text follows the JSON report", "give each report as a file of its own")
    report.finish()


def _add_json_test(report: _Report, suite: dict[str, object], test: object) -> None:
    if not isinstance(test, dict):
        raise damaged("JSON", "a test is not an object")
    for kind, key in (("failures", "failure"), ("skipped", "message")):
        # RecordProperty can give a test a string under either name.
        for entry in test[kind] if isinstance(test.get(kind), list) else ():
            report.add_message(kind, _text(entry, key))
    suite_name = _text(suite, "name") or _text(test, "classname")
    report.end_test(suite_name, _text(test, "name"), _text(test, "status"), _text(test, "result"))


def _text(item: object, key: str) -> str:
    return restored(text) if isinstance(item, dict) and isinstance(text := item.get(key), str) else ""


def read_xml(pieces: Iterable[str], contents: Contents) -> None:
    report = _Report(contents)
    around: list[dict[str, str]] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if not around and tag == "testsuite":
            raise no_results("the report of `ctest --output-junit` gives CTest's tests, not GoogleTest's")
        if not around and tag != "testsuites":
            raise no_results(f"this XML is not GoogleTest's; its root element is {quoted(tag, 60)}")
        if len(around) >= MAX_XML_DEPTH:
            raise over_limit(f"the XML is nested more than {MAX_XML_DEPTH} deep")
        around.append(attributes)
        if tag in ("failure", "error", "skipped"):
            report.add_message(tag, attributes.get("message", ""))

    def end(tag: str) -> None:
        test = around.pop()
        if tag == "testcase":
            name, status, result = (test.get(key, "") for key in ("name", "status", "result"))
            report.end_test(around[-1].get("name", ""), name, status, result)
        elif tag in ("testsuite", "testsuites"):
            report.end_test("", "", "", "")

    parse_xml(_with_short_tags(pieces), start, end)
    report.finish()


def _with_short_tags(pieces: Iterable[str]) -> Iterator[str]:
    """The parser holds a whole tag in memory."""
    length = 0
    for piece in pieces:
        length = 0 if "<" in piece else length + len(piece)
        if length > MAX_VALUE:
            raise over_limit(f"an XML element has more than {MAX_VALUE:,} characters")
        yield piece
