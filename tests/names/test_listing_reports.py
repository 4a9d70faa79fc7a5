import gzip
import json
from xml.sax.saxutils import quoteattr

import pytest

from tollint.errors import TollintError
from tollint.names.listing import read_listing

SUITES = {
    "Norm": [{"name": "Forward"}, {"name": "Übergröße"}],
    "Smoke/Conv": [{"name": "Check/0", "value_param": '("a", <1>)'}],
}
NAMES = ["Norm.Forward", "Norm.Übergröße", "Smoke/Conv.Check/0"]


def as_json(suites, total):
    document = {
        "tests": total,
        "name": "AllTests",
        "testsuites": [{"name": name, "testsuite": tests} for name, tests in suites.items()],
    }
    return json.dumps(document, indent=2)


def as_xml(suites, total):
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<testsuites tests="{total}" name="AllTests">']
    for name, tests in suites.items():
        cases = [" ".join(f"{key}={quoteattr(value)}" for key, value in test.items()) for test in tests]
        lines += [f'<testsuite name="{name}">', *(f"<testcase {case} />" for case in cases), "</testsuite>"]
    return "\n".join([*lines, "</testsuites>\n"])


def as_ctest(*filters, name="pretty"):
    tests = [{"name": name, "command": ["./tests", f"--gtest_filter={text}"]} for text in filters]
    return json.dumps({"kind": "ctestInfo", "tests": tests})


def read(content):
    return read_listing(content if isinstance(content, bytes) else content.encode(), "report")


@pytest.fixture(params=[as_json, as_xml])
def write(request):
    return request.param


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: f"\n  {text}".replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["as written", "Notepad", "PowerShell", "gzip"],
)
def test_a_listing_is_complete(write, save):
    source = read(save(write(SUITES, 3)))
    assert (source.kind, sorted(source.names), source.remarks) == ("listing", NAMES, [])
    assert source.parameters() == {"Smoke/Conv.Check/0": '("a", <1>)'}


def test_a_listing_with_fewer_tests_than_it_declares_is_partial(write):
    source = read(write(SUITES | {"Other": []}, 40))
    assert (source.kind, sorted(source.names)) == ("log", NAMES)
    assert source.remarks == [
        "report: the listing was filtered to 3 of 40 tests, so tests may be missing from it"
    ]


@pytest.mark.parametrize(("total", "kind"), [(3.0, "listing"), (4.0, "log"), (None, "log")])
def test_a_count_that_another_tool_rewrote(write, total, kind):
    assert read(write(SUITES, total)).kind == kind


def test_the_report_of_a_run_is_partial_and_holds_only_real_tests(write):
    suites = {
        "A": [{"name": "b", "status": "run", "classname": "A"}, {"name": "", "classname": ""}],
        "NonTestSuiteFailure": [{"name": ""}],
    }
    source = read(write(suites, 1))
    assert (source.kind, source.names, source.remarks) == ("log", ["A.b"], [])


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        ("one\ntwo", b"one\\ntwo"),
        ("x" * 250, b"x" * 250),
        ("x" + "é" * 200, b"x" + b"\xc3\xa9" * 124 + b"\xc3..."),
    ],
    ids=["line end", "longest", "cut"],
)
def test_values_equal_those_of_the_text_listing(write, value, printed):
    report = read(write({"A": [{"name": "b/0", "value_param": value}]}, 1))
    assert report.parameters() == read(b"A.\n  b/0  # GetParam() = " + printed).parameters() != {}


def test_json_with_each_byte_escaped_gives_the_true_name():
    assert read(as_json({"A": [{"name": "Größe".encode().decode("latin-1")}]}, 1)).names == ["A.Größe"]


def test_json_files_may_be_joined():
    source = read(as_json(SUITES, 3) + "\n" + as_json({"A": [{"name": "b"}]}, 1))
    assert (source.kind, sorted(source.names)) == ("listing", ["A.b", *NAMES])


def test_ctest_gives_the_names_in_its_commands():
    source = read(as_ctest(*NAMES))
    assert (source.kind, sorted(source.names), source.remarks) == ("listing", NAMES, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_ctest("A.b", "Smoke/*"), "1 command that may run more than one test"),
        (as_ctest("A.b", name="A.b/x;  c  # GetParam() = y"), 'misread the listing after "A.b"'),
    ],
    ids=["tier", "swallowed line"],
)
def test_ctest_is_partial_where_it_shows_a_gap(content, cause):
    source = read(content)
    assert (source.kind, source.names) == ("log", ["A.b"])
    assert cause in source.remarks[0]


REFUSED = {
    "holds no test": as_json({"A": []}, 5),
    "the report holds no test": as_xml({}, 0),
    "JSON is damaged or cut short": as_json(SUITES, 3)[:-20],
    "XML is damaged or cut short": as_xml(SUITES, 3)[:-20],
    "has no name": as_json({"A": [{"name": 7}]}, 1),
    "neither GoogleTest's nor CTest's": '{"cases": [{"id": "a.b"}]}',
    "runs a single GoogleTest test": as_ctest("Smoke/*:quick_*", "A.b:A.c", "-A.b"),
    "CTest's names": '<testsuite name="x"><testcase name="A.b" classname="A.b"/></testsuite>',
    "JUnit report is not GoogleTest's": as_xml({"pytest": [{"name": "test_a", "classname": "tests.b"}]}, 1),
    'root element is "html"': "<!DOCTYPE html><html>Not found</html>",
    "declares entities": '<!DOCTYPE a [<!ENTITY b "c">]><testsuites>&b;</testsuites>',
    "JSON is nested too deeply": '{"a":' * 100_000,
    "XML is nested more than": "<testsuites>" * 100_000,
    '"b\\nc" holds a control character': as_xml({"A": [{"name": "b\nc"}]}, 1),
    '"b\\x00" holds a control character': as_json({"A": [{"name": "b\0"}]}, 1),
    '"A.\\ud800" holds a control character': as_ctest("A.\ud800"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_give_the_place_the_cause_and_a_way_out(cause):
    with pytest.raises(TollintError) as refusal:
        read(REFUSED[cause])
    assert refusal.value.message.startswith("report: ")
    assert cause in refusal.value.message
    assert refusal.value.hint


@pytest.mark.parametrize("indent", [None, 2])
def test_a_long_json_report_loses_no_test(indent):
    tests = [
        {"name": f"t{index}", "value_param": "{ 1 }, " * (index % 3), "failures": [{}, {}] * (index % 7 == 0)}
        for index in range(5000)
    ]
    suites = [{"testsuite": tests, "name": "A"}, {"name": "B", "testsuite": tests[:2]}]
    source = read(json.dumps({"tests": 5002, "testsuites": suites}, indent=indent))
    assert source.names == [*(f"A.t{index}" for index in range(5000)), "B.t0", "B.t1"]
    assert source.parameters()["A.t4999"] == "{ 1 },"
