"""Reads the results in the reports of `--gtest_output=json` and `--gtest_output=xml`."""

import re
from collections.abc import Iterable
from typing import Any

from tollint.googletest import reports
from tollint.googletest.errors import damaged
from tollint.googletest.reports import text_field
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
    size_of,
)
from tollint.wording import quoted

_PLACE = re.compile(r"\A(?:.*(?::\d+|\(\d+\))|unknown file)(?:\n|\Z)")
_LINE_END = re.compile("[\n\r]")


class _Report(Run, reports.ReportHandler):
    """The one run that a report tells of."""

    longest_value = MAX_VALUE

    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self._contents = contents
        self.test = Test()
        self._is_complete = True

    def add_message(self, message: str, *, is_skip: bool) -> None:
        message = _PLACE.sub("", message.replace("\r\n", "\n"))
        if is_skip:
            self.note_skip(self.test, message)
        else:
            add_message(self.test.failure, message)
        check_size(self.size + size_of(self.test.failure))

    def end_suite(self, suite: str | None) -> None:
        self.add_test("", {})  # it takes any messages that belong to no test

    def add_test(self, suite: str | None, fields: dict[str, Any]) -> None:
        suite = suite or text_field(fields, "classname")
        name = text_field(fields, "name")
        test = self.test
        self.test = Test()
        test.name = _LINE_END.sub(" ", f"{suite}.{name}")
        if not name or not suite or suite == reports.NOT_A_SUITE:
            if test.has_failed:
                self._is_complete = False
                self._contents.remark(outside_tests(test))
        elif test.has_failed:
            self.add_failure(test)
        else:
            self._add_unfailed(test, text_field(fields, "status"), text_field(fields, "result"))
        check_size(self.size)

    def _add_unfailed(self, test: Test, status: str, result: str) -> None:
        """Count a test without failures as passed or skipped, by its `status` and `result`."""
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
        """Add the run to the contents of its file, or refuse a report in which nothing ran."""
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
    """Add the results in a JSON report to the contents of its file."""
    report = _Report(contents)
    document = next(reports.read_json(pieces, report))
    if not document.suites:
        raise no_results("this JSON holds no suite of a GoogleTest report")
    if not document.is_last:
        raise no_results("more text follows the JSON report", "give each report as a file of its own")
    report.finish()


def read_xml(pieces: Iterable[str], contents: Contents) -> None:
    """Add the results in an XML report to the contents of its file."""
    report = _Report(contents)
    reports.read_xml(pieces, report)
    report.finish()
