"""`--gtest_output=xml`, of a listing or of a run."""

from collections.abc import Callable, Iterable
from itertools import dropwhile
from xml.parsers import expat

from tollint.names.listing import limits
from tollint.names.listing.collector import Collector
from tollint.names.listing.refusals import (
    HOW_TO_LIST,
    ListingError,
    ctest_names,
    damaged,
    no_names,
    over_limit,
)
from tollint.names.listing.report import GoogleTestReport
from tollint.wording import quoted


def read_xml(pieces: Iterable[str], collector: Collector) -> None:
    report = GoogleTestReport(collector)
    elements = _Elements(report)
    parse_xml(pieces, elements.start, elements.end)
    report.finish()


def parse_xml(
    pieces: Iterable[str], start: Callable[[str, dict[str, str]], None], end: Callable[[str], None]
) -> None:
    """Call `start` and `end` for each element."""
    parser = expat.ParserCreate("utf-8")  # the text is decoded already, whatever it declares
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    pieces = dropwhile(lambda piece: not piece.strip(), pieces)
    try:
        parser.Parse(next(pieces, "").lstrip())
        for piece in pieces:
            parser.Parse(piece)
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise damaged("XML", error) from None


def _refuse_declarations(name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
    """Entities can expand a few lines into gigabytes."""
    if has_declarations:
        raise ListingError("the XML declares entities or a DTD, which GoogleTest never does", HOW_TO_LIST)


class _Elements:
    def __init__(self, report: GoogleTestReport) -> None:
        self._report = report
        self._depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 3 and tag == "testcase":
            self._start_test(attributes)
        elif self._depth == 2 and tag == "testsuite":
            self._report.start_suite(attributes.get("name", ""))
        elif self._depth == 1:
            self._start_root(tag, attributes)
        elif self._depth > limits.MAX_XML_DEPTH:
            raise over_limit(f"the XML is nested more than {limits.MAX_XML_DEPTH} deep")

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._depth == 1:
            self._report.end_suite()

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testsuite":
            raise ctest_names("the report of `ctest --output-junit`")
        if tag != "testsuites":
            raise no_names(f"this XML is not GoogleTest's; its root element is {quoted(tag, 60)}")
        self._report.declare(attributes.get("tests", 0))

    def _start_test(self, attributes: dict[str, str]) -> None:
        name = attributes.get("name", "")
        if name and attributes.get("classname", self._report.suite) != self._report.suite:
            raise no_names("this JUnit report is not GoogleTest's")
        self._report.add_test(name, attributes.get("value_param"), "status" in attributes)
