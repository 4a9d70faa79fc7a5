"""ANGLE's expectations files."""

from itertools import product

import pytest

from tollint.formats.expectations.dialect import ANGLE
from tollint.matching.dialects import parse

FILE = "gpu_expectations.txt"
SOURCE = """
TEST_P(Blit, Color) {}
TEST_P(Blit, Depth) {}
TEST_P(Draw, Lines) {}
INSTANTIATE_TEST_SUITE_P(, Blit, Backends(), Name);
INSTANTIATE_TEST_SUITE_P(, Draw, Backends(), Name);
"""


def write(project, *lines):
    project.write(FILE, "".join(f"{line}\n" for line in lines))


@pytest.fixture
def angle(repo):
    repo.write("src/tests.cpp", SOURCE)
    repo.write("tollint.toml", f'expectations = ["{FILE}"]\nsources = ["src"]\n')
    write(repo, "11 WIN INTEL : Blit.Color/* = SKIP")
    repo.commit("Skip a test")
    return repo


def test_the_dialect_agrees_with_a_plain_recursive_matcher():
    def matches(glob, name):
        head, star, rest = glob.partition("*")
        if not star:
            return glob == name
        return name.startswith(head) and (
            not rest or any(matches(rest, name[at:]) for at in range(len(name)))
        )

    def words(letters):
        return ["".join(word) for size in range(1, 6) for word in product(letters, repeat=size)]

    pairs = product(words("ab*"), words("ab"))
    assert [pair for pair in pairs if parse(pair[0], ANGLE).matches(pair[1]) != matches(*pair)] == []


def test_lines_that_angle_refuses_or_ignores(angle, snapshot):
    write(
        angle,
        "1 WIN : Blit.Color/* = SKIP",
        "2 win INTEL : Blit.Color/* = SKIP",
        "WIN : Draw.Lines/* = SKIP",
        "3 MAC: Draw.Lines/* = SKIP",
        "4 : Draw.Lines/* = SKIPPED",
        "5 : Draw.Lines/* = SKIP FAIL",
        "6 : Draw.Lines/* Blit.* = SKIP",
        "# a comment",
        "7 : Blit.Depth/* = SKIP // hangs",
        "8 : Blit.Dept?/* = SKIP",
    )
    assert angle.run("check", "--format", "concise").whole == snapshot


def test_dead_and_shadowed_lines(angle, snapshot):
    write(
        angle,
        "1 WIN : Blit.* = SKIP",
        "2 INTEL win : Blit.Color/* = PASS",
        "3 INTEL : Blit.Depth/* = SKIP",
        "4 MAC : Draw.Line/* = SKIP",
        "// tollint: ignore[dead-filter] it comes back soon",
        "5 MAC : Draw.Points/* = SKIP",
        "// tollint: ignore[dead-filter]",
        "6 MAC : Draw.Lines/* = SKIP",
    )
    assert angle.run("check").whole == snapshot


@pytest.mark.parametrize(
    ("old", "new", "weakens"),
    [
        ([], ["WIN : Blit.* = SKIP"], True),
        ([], ["WIN : Blit.* = FAIL"], True),
        ([], ["WIN : Blit.* = FLAKY"], True),
        ([], ["WIN : Blit.* = TIMEOUT"], False),
        (["WIN AMD : Blit.* = SKIP"], ["WIN : Blit.* = SKIP"], True),
        (["WIN : Blit.* = SKIP"], ["WIN AMD : Blit.* = SKIP"], False),
        (["WIN AMD : Blit.* = SKIP"], ["amd win : Blit.* = skip"], False),
        (["WIN : Blit.* = FLAKY"], ["WIN : Blit.* = FAIL"], True),
        (["WIN : Blit.* = SKIP"], ["WIN : Blit.* = FAIL"], False),
        (["WIN : Blit.* = SKIP"], ["AMD : Blit.Color/* = PASS", "WIN : Blit.* = SKIP"], False),
        (["AMD : Blit.Color/* = PASS", "WIN : Blit.* = SKIP"], ["WIN : Blit.* = SKIP"], True),
        (["AMD : Blit.Color/* = TIMEOUT", "WIN : Blit.* = SKIP"], ["WIN : Blit.* = SKIP"], True),
    ],
)
@pytest.mark.parametrize("names", [[], ["--sources", "src"]], ids=["by filter", "by test"])
def test_the_gate(project, old, new, weakens, names):
    project.write("src/tests.cpp", SOURCE)
    for side, lines in (("old", old), ("new", new)):
        project.write(f"{side}_expectations.txt", "".join(f"1 {line}\n" for line in lines))
    run = project.run(
        "diff", "--no-index", "old_expectations.txt", "new_expectations.txt", "--fail-on", "weakened", *names
    )
    assert run.status == weakens, run.whole


def test_diff_explain_and_log_show_tags_and_bugs(angle, snapshot):
    write(
        angle,
        "11 WIN : Blit.Color/* = SKIP",
        "12 AMD : Draw.Lines/*_Vulkan = PASS",
        "// The driver rounds wrongly.",
        "13 MAC : Draw.* = FAIL",
        "14 : Blit.Depth/* = FLAKY",
        "15 LINUX : Draw.Lines/* = SKIP",
    )
    for form in ("text", "markdown"):
        assert angle.run("diff", "HEAD", "--format", form).whole == snapshot(name=form)
    assert {(one["kind"], one.get("cause")) for one in angle.changes("HEAD")} == {
        ("skipped", cause) for cause in (None, "expected-failure", "flaky")
    }
    assert angle.run("explain", FILE, "Draw.Lines/ES3_Vulkan").whole == snapshot(name="explain")
    assert angle.json("explain", FILE, "Blit.Depth/ES3_Vulkan")["runs"]
    angle.commit("Expect more")
    assert angle.run("log", FILE).whole == snapshot(name="log")


def test_the_hook_stops_a_commit_that_renames_a_skipped_test(angle, snapshot):
    angle.write("src/tests.cpp", SOURCE.replace("Color", "Colour"))
    angle.git("add", "--all")
    assert angle.run("hook").whole == snapshot
    assert angle.checks("--since", "HEAD") == ["dead-filter"]


def test_the_way_a_file_is_saved_changes_nothing(angle):
    angle.write(FILE, "// A comment.\r\n\r\n\t11\tWIN INTEL\t:\tBlit.Color/* = SKIP")
    assert angle.findings() == angle.changes("HEAD") == []


END2END, DEQP, OPENCL, TRACE = (f"{name}_expectations.txt" for name in ("end2end", "deqp", "opencl", "trace"))


@pytest.mark.parametrize(
    ("path", "text", "checks"),
    [
        (FILE, "1 WIN // : A.b = SKIP", ["ignored-setting"]),
        (FILE, "1 WIN : A.b = //SKIP", ["ignored-setting"]),
        (FILE, "1 WIN : A.b A.c // = SKIP", ["invalid-config"]),
        (FILE, "\ufeff// A comment.", ["invalid-config"]),
        (FILE, "\ufeff\n1 : A.b = SKIP", ["invalid-config"]),
        (FILE, "\ufeff1 : A.b = SKIP", []),
        (FILE, "1 2 WIN : A.b = SKIP", ["invalid-config"]),
        (FILE, "1 WIN,AMD : A.b = SKIP", ["invalid-config"]),
        (FILE, "1 WIN\xa0: A.b = SKIP", ["invalid-config"]),
        (FILE, "MAC : A.b = SKIP", ["invalid-config"]),
        (FILE, "1 VULCAN : A.b = SKIP", ["invalid-config"]),
        (FILE, "// tollint: ignore[invalid-config] it is new\n1 PIXEL99 : A.b = SKIP", []),
        (FILE, "1 WIN MAC : A.b = SKIP", ["unmatchable"]),
        (FILE, "1 LINUX PIXEL6 : A.b = SKIP", ["unmatchable"]),
        (FILE, "1 VULKAN SWIFTSHADER : A.b = SKIP", []),
        (FILE, "1 CHROMEOS : A.b = SKIP", ["unmatchable"]),
        (DEQP, "1 CHROMEOS : A.b = SKIP", ["invalid-config"]),
        (FILE, "1 : Blit = SKIP\n1 : Blit. = SKIP\n1 : -A.b = SKIP", ["unmatchable"] * 3),
        (FILE, "1 WIN : A.* = SKIP\n2 WIN10 : A.b = SKIP", ["shadowed-rule"]),
        (END2END, "1 : A.b = FAIL\n2 : A.c = flaky\n3 : A.d = TIMEOUT", ["invalid-config"] * 2),
        (END2END, "1 WIN : A.b = SKIP\n2 AMD : A.b = SKIP", []),
        (DEQP, "1 WIN : A.b = SKIP\n2 AMD : A.b = SKIP", ["conflicting-lines"]),
        (DEQP, "1 WIN : A.b = SKIP\n2 WIN10 : A.b = SKIP", ["invalid-config"]),
        (DEQP, "1 WIN : A.b = SKIP\n2 MAC : A.b = SKIP", []),
        (OPENCL, "1 WIN : A.b = SKIP\n2 WIN AMD : A.b = SKIP", ["invalid-config"]),
        (OPENCL, "1 WIN : A.b = SKIP\n2 LINUX : A.b = SKIP", ["shadowed-rule"]),
        (TRACE, "1 GALAXYS22 : maze = SKIP\n2 NVIDIA : maze = SKIP", []),
        (TRACE, "1 PIXEL6 : maze = SKIP\n2 ARM : maze = SKIP", ["conflicting-lines"]),
        (TRACE, "1 : TraceTest.maze = SKIP", ["unmatchable"]),
        (TRACE, "1 : maze = FAIL", ["ignored-setting"]),
        ("capture_replay_expectations.txt", "# Other rules.\n1 : A.b = SKIP_FOR_CAPTURE", []),
    ],
)
def test_each_runner_reads_a_file_in_its_own_way(project, path, text, checks):
    project.write(path, text)
    assert project.checks(path) == checks


@pytest.mark.parametrize(
    ("path", "old", "new", "weakens"),
    [
        (DEQP, ["METAL : A.* = FAIL", "GLES : A.* = SKIP"], ["GLES : A.* = SKIP"], False),
        (DEQP, ["METAL : A.b = FAIL", "AMD : A.* = SKIP"], ["AMD : A.* = SKIP"], True),
        (DEQP, ["SWIFTSHADER : A.b = PASS", "VULKAN : A.* = SKIP"], ["VULKAN : A.* = SKIP"], True),
        (DEQP, ["MAC : A.b = FAIL", "UBSAN : A.* = SKIP"], ["UBSAN : A.* = SKIP"], False),
        (DEQP, ["MAC : A.b = PASS", "UBSAN : A.* = SKIP"], ["UBSAN : A.* = SKIP"], True),
        (DEQP, ["ANDROID PIXEL6 : A.b = SKIP"], ["PIXEL6 : A.b = SKIP"], False),
        (DEQP, ["PIXEL6 : A.b = SKIP"], ["ANDROID : A.b = SKIP"], True),
        (DEQP, ["WIN MAC : A.b = SKIP"], ["WIN : A.b = SKIP"], True),
        (DEQP, [], ["PIXEL99 : A.b = SKIP"], True),
        (OPENCL, [], [": A.b = TIMEOUT"], True),
        (OPENCL, ["WIN : A.b = PASS", "LINUX : A.* = SKIP"], ["LINUX : A.* = SKIP"], True),
        (OPENCL, ["WIN : A.b = SKIP"], ["LINUX : A.b = SKIP"], False),
        (OPENCL, ["WIN : A.b = SKIP"], [": A.b = SKIP"], False),
        (OPENCL, ["WIN : A.b = SKIP"], ["WIN : A.* = SKIP"], True),
        (OPENCL, [], ["WIN MAC : A.b = SKIP"], True),
        (TRACE, [], ["WIN : maze = SKIP"], True),
        (TRACE, [], ["WIN : maze = FAIL"], False),
        ("capture_replay_expectations.txt", [], [": A.b = SKIP_FOR_CAPTURE"], True),
        ("capture_replay_expectations.txt", [": A.b = SKIP_FOR_CAPTURE"], [], False),
    ],
)
def test_the_gate_knows_which_machines_can_exist(project, path, old, new, weakens):
    for side, lines in (("old", old), ("new", new)):
        project.write(f"{side}/{path}", "".join(f"1 {line}\n" for line in lines))
    run = project.run("diff", "--no-index", f"old/{path}", f"new/{path}", "--fail-on", "weakened")
    assert run.status == weakens, run.whole


def test_an_opencl_line_holds_everywhere_whatever_its_tags(project):
    project.write(OPENCL, "1 WIN : A.b = SKIP\n")
    explained = project.json("explain", OPENCL, "A.b")
    assert not explained["runs"]
    assert [fate["targets"] for fate in explained["fates"]] == [["any"]]


def test_trace_tests_are_looked_up_without_their_suite(repo):
    repo.names("TraceTest.maze", "TraceTest.boat_race", "TraceTest.chess")
    repo.write("tollint.toml", f'expectations = ["{TRACE}"]\ntests = ["tests.txt"]\n')
    repo.write(TRACE, "")
    repo.commit()
    repo.write(TRACE, "1 : maze = SKIP\n2 : *race* = SKIP\n3 : chses = SKIP\n")
    assert [(one["line"], one["suggestions"]) for one in repo.findings()] == [(3, ["chess"])]
    skipped = {test for change in repo.changes("HEAD") for test in change["tests"]}
    assert skipped == {"TraceTest.maze", "TraceTest.boat_race"}
    assert not repo.json("explain", TRACE, "TraceTest.maze")["runs"]


@pytest.mark.parametrize(("path", "pattern"), [(TRACE, "maze"), (DEQP, "dEQP-EGL.a.*"), (OPENCL, "api.min")])
def test_sources_cannot_show_that_a_test_from_a_list_is_gone(angle, path, pattern):
    angle.write(path, f"1 : {pattern} = SKIP\n")
    assert angle.checks(path) == ["unverified-filter"]
