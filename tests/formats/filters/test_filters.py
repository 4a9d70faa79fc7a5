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
        ("Conv.*\r\n\tGemm.*\t\r\n-Gemm.Large", []),
        ("\ufeffConv.*\nGemm.*\n-Gemm.Large", [("skipped", ["Conv.Backward", "Conv.Forward"])]),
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


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("Tab.Pin", ["Tab.PRE_PRE_Pin", "Tab.PRE_Pin", "Tab.Pin"]),
        ("Tab.PRE_Pin", ["Tab.PRE_Pin"]),
        ("Tab.Pin?", []),
        ("*.Pin?", ["Tab.PRE_PRE_Pin", "Tab.PRE_Pin", "Tab.Pin", "Tab.Pins"]),
        ("*\\.Pins", ["Tab.Pins"]),
    ],
)
def test_a_file_is_matched_as_the_launcher_does(filtered, pattern, excluded):
    filtered.names("Tab.PRE_PRE_Pin", "Tab.PRE_Pin", "Tab.Pin", "Tab.Pins", "Tab.Pinned")
    filtered.write("ci/gpu.filter", "")
    filtered.commit()
    filtered.write("ci/gpu.filter", f"-{pattern}\n")
    assert sorted(test for change in filtered.changes("HEAD") for test in change["tests"]) == excluded


def test_only_the_launcher_takes_a_name_without_its_prefix(project):
    project.names("Tab.DISABLED_Pin", "Tab.Pins")
    project.write("a.filter", "-Tab.Pin\n")
    assert project.checks("a.filter", "--tests", "tests.txt") == []
    assert project.checks("--gtest-filter=-Tab.Pin:Tab.Pin?", "--tests", "tests.txt") == ["dead-filter"]


def test_a_diff_without_names_sees_an_exclude_reach_a_prefixed_name(project):
    project.write("old.filter", "Tab.PRE_Pin\n")
    project.write("new.filter", "Tab.PRE_Pin\n-Tab.Pin\n")
    assert project.run("diff", "--no-index", "old.filter", "new.filter", "--fail-on", "weakened").status == 1


@pytest.mark.parametrize("text", [":", ":-Conv.*", "::-", "--gtest_filter="])
def test_a_positive_part_without_a_pattern_runs_nothing(project, text):
    [finding] = project.findings(f"--gtest-filter={text}")
    assert "the positive part of the filter holds no pattern, so no test runs at all" in finding["message"]


def test_patterns_that_no_name_can_match_are_found_without_names(project, snapshot):
    lines = ["\ufeff# Slow tests.", "=A.b", "\u2013A.c", "-A.", "-A.d,", "-A.e\xa0", "-A.f?", '-"A.g"', "/*"]
    project.write("a.filter", "\n".join([*lines, "-org.a.B$C.run[size=2]", "-A/pair<a,b>.h", "-dEQP-EGL.*"]))
    assert project.run("check", "--format", "concise", "a.filter").whole == snapshot


@pytest.mark.parametrize(
    "line", ["=Scan.Sum", "!Scan.Sum", "_Scan.Sum", "Scan.Sum", "Scan.Smu", "Scan.", "Scan"]
)
@pytest.mark.parametrize("only", [[], ["--select", "dead-filter,stray-include"]])
def test_advice_never_leaves_a_lone_positive_pattern_among_excludes(filtered, line, only):
    filtered.write("ci/gpu.filter", f"-Conv.Forward\n-Gemm.Large\n{line}\n")
    findings = filtered.findings(*only)
    assert findings
    assert all(meant.startswith("-") for finding in findings for meant in finding["suggestions"])


def test_a_suite_with_exceptions_is_no_mistake(filtered):
    filtered.write("ci/gpu.filter", "Conv.*\n-*Backward\n")
    assert filtered.findings() == []


@pytest.mark.parametrize(("path", "line"), [("a.filter", "-{}"), ("a_expectations.txt", "1 : {} = SKIP")])
def test_a_pattern_has_a_limit_on_its_length(project, path, line):
    project.write(path, "\n" + line.format("A." + "b" * 5000))
    run = project.run("check", path)
    assert run.status == 2
    assert f"{path}:2: a pattern is longer than the limit of 4,096 characters" in run.err


@pytest.mark.parametrize("path", ["a.filter", "a_expectations.txt"])
def test_a_file_in_utf_16_is_refused_as_its_program_cannot_read_it(project, path):
    project.write(path, "-A.b\n".encode("utf-16"))
    [finding] = project.findings(path)
    assert "UTF-16" in finding["message"]
