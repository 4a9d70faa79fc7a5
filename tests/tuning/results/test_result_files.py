"""Reports, files that repeat a run, and files that hold no run."""

import gzip
import os
import sys

import pytest

from tests.tuning.results.result_samples import (
    BRIEF,
    MIXED,
    block,
    failing,
    json_report,
    only,
    outcomes,
    passing,
    read,
    run,
    xml_report,
)
from tollint.errors import TollintError
from tollint.tuning.results import tally
from tollint.tuning.results.model import Setup
from tollint.tuning.results.read import read_results

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize("report", [json_report(), xml_report()], ids=["json", "xml"])
def test_a_report_says_what_the_log_says(report):
    runs = only(report)
    reasons = frozenset({"too slow"})
    assert runs.setup == Setup("0.log", None, "gfx942:xnack-", None, None, None, "report", True, reasons)
    assert outcomes(runs) == outcomes(only(MIXED))


def test_a_report_tells_of_a_failure_outside_any_test():
    (runs,), remarks = read(xml_report('<testcase name=""><failure message="a.cpp:1&#10;leak"/></testcase>'))
    assert not runs.setup.is_complete
    assert remarks == ['0.log: something failed outside any test, as in a set-up: "leak"']


def test_no_name_holds_a_line_end():
    assert list(only(json_report().replace("good", r"go\nod")).passed) == ["S.go od"]


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ([json_report(), xml_report(), MIXED], ["2.log"]),
        ([json_report(), BRIEF], ["1.log"]),
        ([json_report(), xml_report()], ["1.log"]),
        ([MIXED, MIXED], ["0.log"]),
        ([MIXED, MIXED.replace("9 ms", "8 ms")], ["0.log", "1.log"]),
        ([json_report(), json_report(time="2s")], ["0.log", "1.log"]),
        ([MIXED, json_report(), json_report(time="2s")], ["0.log", "2.log"]),
        ([MIXED, json_report(block(mismatched=9))], ["0.log", "1.log"]),
        ([MIXED, json_report().replace("gfx942", "gfx90a")], ["0.log", "1.log"]),
    ],
)
def test_a_run_in_several_files_counts_once(files, kept):
    assert [(runs.setup.log, runs.count) for runs in read(*files).runs] == [(log, 1) for log in kept]


def test_standard_input_is_read_once_from_a_pipe(monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(MIXED.encode("utf-16")))
    os.close(writing)
    with open(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        (runs,) = read_results(["-", "-"]).runs
    assert (runs.setup.log, outcomes(runs)) == ("standard input", outcomes(only(MIXED)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "empty"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0", "binary"),
        (b"PK\x03\x04 and so on", "archive"),
        (gzip.compress(MIXED.encode(), mtime=0)[:-20], "gzip data is damaged"),
        ("S.\n  good\n", "no test that ran"),
        (run(), "no test that ran"),
        ("No HIP devices available\n", "no GPU"),
        ("1/1 Test #1: a-integration ...   Passed    0.1 sec\n", "CTest shows no run"),
        ('{"testsuites": [{"name": "S", "testsuite": [{"name": "a"}]}]}', "lists tests"),
        ('<testsuites><testsuite name="S"><testcase name="a"/></testsuite></testsuites>', "lists tests"),
        ('{"kind": "ctestInfo"}', "no suite"),
        ('<testsuite name="x"/>', "--output-junit"),
        (json_report()[:-9], "JSON is damaged"),
        (json_report().replace('"RUN"', '"DONE"'), 'the status "DONE"'),
        (json_report() * 2, "more text follows"),
        (xml_report()[:-9], "XML is damaged"),
        ("<testsuites>" * 60, "nested"),
    ],
    ids=range(17),
)
def test_a_file_without_results_is_refused(content, cause):
    with pytest.raises(TollintError, match=f"^1.log: .*{cause}") as refusal:
        read(MIXED, content)
    assert refusal.value.hint
    assert "--gtest_list_tests" not in refusal.value.hint


@pytest.mark.parametrize("path", ["absent.log", "."])
def test_a_path_that_is_no_file_is_refused(path):
    with pytest.raises(TollintError, match=f"^{path}: the file cannot be read"):
        read_results([path])


def test_only_what_differs_counts_towards_the_limit(monkeypatch):
    monkeypatch.setattr(tally, "MAX_KEPT", 100_000)
    assert only(run(failing("S.bad")) * 2000).failures["S.bad"].times == 2000
    with pytest.raises(TollintError, match="over the limit"):
        read(run(*(failing(f"S.t{number}") for number in range(3000))))


def test_many_passes_keep_their_names():
    names = [f"S.t{number}" for number in range(20_000)]
    assert sorted(only(run(*map(passing, names)) * 2).passed) == sorted(names * 2)
