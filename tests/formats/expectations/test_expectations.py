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
    angle.write(FILE, "\ufeff// A comment.\r\n\r\n\t11\tWIN INTEL\t:\tBlit.Color/* = SKIP")
    assert angle.findings() == angle.changes("HEAD") == []
