"""Plain GoogleTest filters, in files and as a string."""

import pytest

from tests.support import summary

NAMES = ("Conv.Forward", "Conv.Backward", "Gemm.Small", "Gemm.Large", "Scan.Sum")


@pytest.fixture
def filtered(repo):
    repo.names(*NAMES)
    repo.write("tollint.toml", 'filters = ["ci"]\ntests = ["tests.txt"]\n')
    repo.write("ci/gpu.filter", "Conv.*\nGemm.*\n-Gemm.Large  # too slow\n")
    repo.commit("Add the filter")
    return repo


def test_check_finds_each_kind_of_mistake(filtered, snapshot):
    lines = ["Conv.*", "Gemm.Small", "-Gemm.*", "-Gemm.Large", "-Conv", "-Conv.Forwrd", "-Conv.A:Conv.B"]
    lines += ["-Old.Test  # tollint: ignore[dead-filter] it is built elsewhere", "// a comment"]
    filtered.write("ci/gpu.filter", "\n".join(lines))
    assert filtered.run("check", "--verbose").whole == snapshot


def test_a_string_is_divided_at_its_first_minus(filtered, snapshot):
    text = "Conv.*:Gemm-Conv.Gone:-Conv.Backward"
    given = filtered.run("check", "--gtest-filter", text)
    piped = filtered.run("check", "--gtest-filter", "-", stdin=f"{text}\r\n".encode())
    assert given.whole == snapshot
    assert piped.out == given.out.replace("<filter>", "<stdin>")


@pytest.mark.parametrize("text", ["-Gemm.Large", "--gtest_filter=Conv.*:-Conv.Forward:", "*"])
def test_a_sound_string_passes(filtered, text):
    assert filtered.findings("--gtest-filter", text) == []


@pytest.mark.parametrize("more", [[""], ["A.B", "ci/gpu.filter"], ["-", "--tests", "-"]])
def test_a_string_that_cannot_be_checked_is_refused(filtered, more, snapshot):
    assert filtered.run("check", "--gtest-filter", *more).whole == snapshot


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("-Gemm.Large\nGemm.*\nConv.*\n", []),
        ("\ufeffConv.*\r\n\tGemm.*\t\r\n-Gemm.Large", []),
        ("Conv.*\n-Gemm.Large\n", [("skipped", ["Gemm.Small"])]),
        ("-Gemm.Large\n", [("unskipped", ["Scan.Sum"])]),
        ("Conv.*\nGemm.*\n-Gemm.*\n", [("skipped", ["Gemm.Small"])]),
    ],
)
def test_a_diff_follows_the_tests_that_run(filtered, text, changes):
    filtered.write("ci/gpu.filter", text)
    assert summary(filtered.changes("HEAD")) == changes


def test_diff_explain_and_log_read_well(filtered, snapshot):
    filtered.write("ci/gpu.filter", "Conv.*\nScan.*\n# It hangs.\n-Conv.Backward\n")
    assert filtered.run("diff", "HEAD", "--fail-on", "weakened").whole == snapshot(name="diff")
    for test in ("Conv.Backward", "Gemm.Small"):
        assert filtered.run("explain", "ci/gpu.filter", test).whole == snapshot(name=test)
    filtered.commit("Swap two suites")
    assert filtered.run("log", "ci/gpu.filter").whole == snapshot(name="log")


def test_the_hook_reports_only_what_the_commit_breaks(filtered, snapshot):
    filtered.write("ci/gpu.filter", "-Old.Test\n")
    filtered.commit()
    filtered.write("ci/gpu.filter", "-Old.Test\n-Newer.Test\n")
    filtered.git("add", "--all")
    assert filtered.run("hook").whole == snapshot


def test_a_setting_tells_the_format_of_a_file_with_another_name(filtered):
    filtered.write("tollint.toml", 'filters = ["skips.list"]\n')
    filtered.write("skips.list", "-Conv\n")
    assert filtered.checks() == filtered.checks("skips.list") == ["unmatchable"]


def test_the_only_rule_file_need_not_be_named(filtered):
    assert filtered.run("explain", "Gemm.Large") == filtered.run("explain", "ci/gpu.filter", "Gemm.Large")
    assert filtered.json("explain", "Gemm.Small")["runs"]
    assert filtered.run("log") == filtered.run("log", "ci/gpu.filter")


@pytest.mark.parametrize("path", ["a.filter", "a_expectations.txt"])
def test_carriage_returns_alone_are_named_as_the_cause(filtered, path):
    filtered.write(path, "# one\r# two\r")
    [finding] = filtered.findings(path)
    assert "carriage return" in finding["message"]
