"""Logs that real GoogleTest and CTest wrote."""

import pytest

from tests.tuning.results.result_samples import outcomes
from tollint.tuning.results.read import read_results


@pytest.fixture
def runs_in(corpus):
    def read(*names):
        (runs,) = read_results([str(corpus / "run-logs" / name) for name in names]).runs
        return runs

    return read


def test_every_failure_is_measured_or_has_a_symptom(runs_in):
    runs = runs_in("current.json", "current.log", "current.xml")
    symptoms = [",".join(failure.symptoms) for failure in runs.failures.values()]
    assert symptoms == ["", "", "", "no-numbers", "rms", "nan", "engine-error"]
    assert (runs.count, runs.setup.layout, len(list(runs.passed)), len(list(runs.idle))) == (1, "text", 2, 2)
    assert list(runs.declined) == ["quick_Softmax_Default.declined_fp16"]


@pytest.mark.parametrize("name", ["ci-ctest-verbose.log", "current.json", "current.xml"])
def test_other_forms_of_the_run_agree(runs_in, name):
    assert outcomes(runs_in(name)) == outcomes(runs_in("current.log"))


@pytest.mark.parametrize("name", ["brief.log", "windows.log"])
def test_other_layouts_give_the_same_numbers(runs_in, name):
    found, expected = (
        {test: failure.comparisons for test, failure in runs_in(log).failures.items()}
        for log in (name, "current.log")
    )
    assert found == expected


@pytest.mark.parametrize(
    ("name", "platform", "count", "failures", "is_complete"),
    [
        ("brief.log", "linux", 1, 7, True),
        ("crash.log", None, 1, 5, False),
        ("non-finite.log", "linux", 1, 1, True),
        ("old-layout.log", None, 1, 7, True),
        ("repeat.log", "linux", 2, 1, True),
        ("windows.log", "windows", 1, 7, True),
    ],
)
def test_each_log_is_read(runs_in, name, platform, count, failures, is_complete):
    runs = runs_in(name)
    assert (runs.setup.platform, runs.setup.is_complete) == (platform, is_complete)
    assert (runs.count, len(runs.failures)) == (count, failures)


def test_awkward_names_and_printed_markers_agree_with_the_report(corpus):
    log, report = (read_results([str(corpus / "gtest-output" / name)]) for name in ("run.log", "run.json"))
    assert outcomes(log.runs[0])[:3] == outcomes(report.runs[0])[:3]
    assert "outside any test" in log.remarks[0]
