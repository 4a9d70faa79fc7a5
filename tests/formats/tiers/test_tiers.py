import random
import shutil
import subprocess

import pytest

from tests.support import config, sweep
from tollint.errors import TollintError
from tollint.formats.tiers.load import load_tier_file
from tollint.settings.model import Settings

FILE = "test_categories_integration.yaml"
NAMES = [
    "Smoke/Conv.Run/0",
    "Smoke/Sdpa.Run/0",
    "Full/Conv.Run/0",
    "Atomic.A",
    "Slow.A",
    "Slow.DISABLED_B",
    "DISABLED_Old.A",
]

TIERS = """\
_never: &never ["*DISABLED*"]
_base: &base
  exclude: *never
  notes: shared by both
test_categories:
  quick:
    <<: *base
    test_patterns: ["Smoke/*", "Atomic.*"]
    labels: [quick]
  full:
    test_patterns:
      - "*"  # everything
    exclude: ["Slow.*"]
    exclude_windows: ["Atomic.*"]
exclude_gpu:
  exclude_gpu_gfx11X:
    test_patterns: [["*Sdpa*"]]
    labels: [quick, full, ex_gpu_gfx11X]
  exclude_gpu_gfx1151_windows:
    test_patterns: ["Full/*"]
    labels: [ex_gpu_gfx1151]
"""


def tiers(*lines, all_tests=True):
    rest = ["all: {test_patterns: ['*']}"] * all_tests
    return "test_categories:\n" + "".join(f"  {line}\n" for line in [*lines, *rest])


def block(patterns, labels, key="exclude_gpu_gfx90a"):
    return f"exclude_gpu:\n  {key}:\n    test_patterns: {patterns}\n    labels: {labels}\n"


@pytest.fixture
def tiered(repo):
    repo.names(*NAMES)
    repo.write(FILE, TIERS)
    return repo


def findings(project, text):
    project.write(FILE, text)
    return project.findings()


def test_the_table(tiered, snapshot):
    assert tiered.run("tiers", FILE).whole == snapshot
    assert tiered.json("tiers", FILE, "--tier", "full") == snapshot


def test_one_cell(tiered):
    cell = ["tiers", FILE, "--tier", "full", "--arch", "gfx1151", "--platform", "windows"]
    assert tiered.run(*cell, "--gtest-filter").out == "*-Slow.*:Atomic.*:*Sdpa*:Full/*\n"
    assert tiered.run(*cell, "--list").out == "Smoke/Conv.Run/0\n"
    assert (
        tiered.run("tiers", FILE, "--tier", "quick", "--gtest-filter").out == "Smoke/*:Atomic.*-*DISABLED*\n"
    )
    assert "did you mean quick?" in tiered.run("tiers", FILE, "--tier", "quik").err


@pytest.mark.parametrize("saved", [TIERS, "\ufeff" + TIERS.replace("\n", "\r\n")])
def test_a_sound_file_draws_nothing(tiered, saved):
    assert findings(tiered, saved) == []


@pytest.mark.parametrize(
    ("text", "check", "line", "message"),
    [
        (tiers("q: {test_patterns: ['Smoke/*', 'Conv?d*']}"), "invalid-config", 2, "tiers vanish"),
        (tiers("q: {test_patterns: ['Smoke/*', 'A.*:B.*']}"), "invalid-config", 2, "tiers vanish"),
        (tiers("q: {test_patterns: [*Conv*]}"), "invalid-config", 2, "quote a pattern"),
        (tiers("q: {test_patterns: ['*'], exclude: 'Slow.*'}"), "invalid-config", 2, "not a list"),
        (tiers("q: {test_patterns: [12]}"), "invalid-config", 2, "not a string"),
        (tiers("q:"), "invalid-config", 2, "not a mapping"),
        (tiers("my tier: {test_patterns: ['*']}"), "invalid-config", 2, "not allowed"),
        (
            tiers().replace("test_categories", "test_category"),
            "invalid-config",
            1,
            "did you mean `test_categories`",
        ),
        (tiers().encode("utf-16"), "invalid-config", 1, "UTF-16"),
        ("", "invalid-config", 1, "no `test_categories`"),
        (
            tiers("q:", "  test_patterns: ['*']", "  exclude: [Slow.A]", "  exclude: [Atomic.A]"),
            "ignored-setting",
            5,
            "line 4",
        ),
        (
            tiers("q: {test_patterns: ['*'], excludes: [Slow.A]}"),
            "ignored-setting",
            2,
            "did you mean `exclude`?",
        ),
        (tiers("q: {test_pattern: ['*']}"), "ignored-setting", 2, "did you mean `test_patterns`?"),
        (tiers("q: {test_patterns: 'Smoke/*'}"), "ignored-setting", 2, "each of its characters"),
        (
            tiers(
                "q: {test_patterns: ['*'], exclude: &e [Slow.A], exclude_linux: [Atomic.A]}",
                "r: {test_patterns: ['*'], exclude: *e}",
            ),
            "ignored-setting",
            2,
            "leaks into r",
        ),
        (tiers() + block("[Slow.A]", "[all]"), "ignored-setting", 4, "add the label ex_gpu_gfx90a"),
        (
            tiers() + block("[Slow.A]", "[all, ex_gpu_gfx90a]", key="exclude_gfx90a"),
            "ignored-setting",
            4,
            "still run",
        ),
        (tiers() + "exclude_gpu:\n", "dialect-key", 3, "some versions"),
        (tiers("q: {test_patterns: ['*'], exclude: ['Slow.*', '-Atomic.*']}"), "unmatchable", 2, "still run"),
        (tiers("q: {test_patterns: ['Smoke/*', '-*Sdpa*']}"), "unmatchable", 2, "after a `-` as excludes"),
        (
            tiers("q: {test_patterns: ['Smoke/*', 'Quick/*', 'Atomc.*']}"),
            "dead-filter",
            2,
            'did you mean "Atomic.*"',
        ),
        (tiers("q: {test_patterns: ['Smoke/*', 'atomic.*']}"), "dead-filter", 2, "matches no test"),
        (
            "_p: &p [Gone.*]\n" + tiers(*(f"{n}: {{test_patterns: ['*'], exclude: *p}}" for n in "qr")),
            "dead-filter",
            1,
            "Gone",
        ),
        (tiers("q: {test_patterns: ['Smoke/*', 'Smoke/Conv*']}"), "redundant-filter", 2, "adds nothing"),
        (
            tiers("q: {test_patterns: ['Smoke/*', 'Full/*', 'Slow.*']}", all_tests=False),
            "untiered-tests",
            1,
            "1 test, such as Atomic.A",
        ),
        (tiers("q: {labels: [q]}"), "empty-tier", 2, "no `test_patterns`"),
        (tiers("q: {test_patterns: ['DISABLED_*']}"), "empty-tier", 2, "excluded or disabled"),
        (
            tiers("quick: {test_patterns: ['*']}") + block("[Slow.A]", "[all, ex_gpu_gfx90a]"),
            "empty-tier",
            5,
            "quick runs nothing on gfx90a",
        ),
        (tiers() + block("['*.*']", "[all, ex_gpu_gfx90a]"), "empty-tier", 4, "all runs nothing on gfx90a"),
    ],
    ids=range(29),
)
def test_one_mistake_gives_one_finding(tiered, text, check, line, message):
    [finding] = findings(tiered, text)
    assert (finding["check"], finding["line"]) == (check, line) and message in finding["message"]


def test_a_star_switches_a_tier_off_on_purpose(tiered):
    assert findings(tiered, tiers() + block("['*']", "[all, ex_gpu_gfx90a]")) == []


def test_a_second_minus_leaves_the_test_running(tiered):
    tiered.write(FILE, tiers("q: {test_patterns: ['*.A'], exclude: ['Slow.*', '-Atomic.*']}"))
    assert tiered.run("tiers", FILE, "--tier", "q", "--list").out == "Atomic.A\n"


def test_bundles_that_no_tier_takes(repo):
    repo.names("Smoke/A.B/0", path="all.txt")
    sweep(repo, "bundles/quick/N/D", "a")
    repo.write(FILE, tiers("quick: {test_patterns: ['Smoke/*']}", all_tests=False))
    [finding] = repo.findings("--tests", "all.txt", "--bundles", "bundles")
    assert (finding["check"], finding["suggestions"]) == ("untiered-tests", ["quick_*"])
    assert repo.checks("--bundles", "bundles") == [
        "untiered-tests"
    ]  # bundles cannot tell that Smoke/* is empty


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        ("test_tags: ['[smoke]']", "Catch2"),
        ("test_patterns: ['^unit_.*$']", "CTest"),
        ("test_patterns: [lib-unit-tests]", "CTest"),
    ],
)
def test_files_for_other_test_programs_are_passed_over(tiered, entry, kind):
    tiered.write("test_categories.yaml", tiers(f"q: {{{entry}}}", all_tests=False))
    assert tiered.json("check")["files"] == [FILE]
    run = tiered.run("check", "test_categories.yaml")
    assert run.status == 0 and f"note: test_categories.yaml holds {kind}" in run.err


def test_the_setting_takes_any_tier_file(tiered):
    tiered.write("lib/test_categories.yaml", tiers("q: {test_patterns: ['Smoke/*', 'Gone.*']}"))
    tiered.write("tollint.toml", 'tiers = ["*/test_categories.yaml"]\ntests = ["tests.txt"]')
    assert [finding["path"] for finding in tiered.findings()] == ["lib/test_categories.yaml"]


LISTED = ["q:", "  test_patterns:", "    - Smoke/*", "    - Gone.*", "    - 'Lost.*'"]


@pytest.mark.parametrize(("at", "end", "left"), [(3, "", ["Lost.*"]), (0, "\n  ", [])])
def test_ignore_comments(tiered, at, end, left):
    lines, comment = LISTED.copy(), "# tollint: ignore[dead-filter] soon"
    lines[at] = f"{comment}{end}{lines[at]}" if end else f"{lines[at]}  {comment}"
    text = tiers("first: {test_patterns: ['*']}", *lines)
    assert [finding["filter"] for finding in findings(tiered, text)] == left


def test_since_and_the_hook(tiered):
    tiered.write(FILE, tiers(*LISTED[:4]))
    tiered.commit()
    tiered.write(FILE, "# moved\n" + tiers(*LISTED))
    assert [finding["filter"] for finding in tiered.findings("--since", "HEAD")] == ["Lost.*"]
    tiered.git("add", ".")
    assert tiered.run("hook").status == 1


def test_fix_removes_a_redundant_pattern(tiered):
    tiered.write(
        FILE, tiers(*LISTED[:3], "    - Smoke/Conv*  # why", "    - Smoke/*", "  exclude: [Slow.A, 'Slow.*']")
    )
    assert tiered.run("check", "--fix").status == 0
    assert tiered.read(FILE) == tiers(*LISTED[:3], "    # why", "  exclude: ['Slow.*']")


def moves(project, *arguments):
    return [
        (c["kind"], c["tier"], c["arch"], c["platforms"], c["tests"] or c["filters"])
        for c in project.changes(*arguments)
        if "tier" in c
    ]


BOTH = ["linux", "windows"]


def test_a_renamed_suite_empties_a_tier(tiered, snapshot):
    tiered.write(
        FILE,
        tiers(
            "quick: {test_patterns: ['Smoke/GPU_Old*']}", "rest: {test_patterns: ['A.*']}", all_tests=False
        ),
    )
    tiered.names("Smoke/GPU_Old.Run/0", "A.x")
    tiered.commit()
    tiered.names("Smoke/GPU_New.Run/0", "A.x")
    [dead] = (one["message"] for one in tiered.findings() if one["check"] in ("dead-filter", "empty-tier"))
    assert "matches no test, and the tier " in dead and " runs nothing" in dead
    assert tiered.run("diff", "--fail-on", "weakened").whole == snapshot


def test_an_edit_is_reported_once_and_not_again_for_each_arch(tiered):
    tiered.commit()
    tiered.write(FILE, TIERS.replace('"Smoke/*", "Atomic.*"', '"Smoke/*", "Slow.*"'))
    assert moves(tiered) == [
        ("deselected", "quick", None, BOTH, ["Atomic.A"]),
        ("selected", "quick", None, BOTH, ["Slow.A"]),
    ]
    assert "quick" in tiered.run("diff", "--format", "markdown").out


def test_a_new_arch_block_takes_tests_from_the_plain_tier(tiered):
    tiered.write(FILE, tiers("quick: {test_patterns: ['Atomic.*']}"))
    tiered.commit()
    tiered.write(
        FILE, tiered.read(FILE) + block("[Slow.A]", "[all, ex_gpu_gfx90a]", key="exclude_gpu_gfx90a_linux")
    )
    assert moves(tiered) == [
        ("deselected", "quick", "gfx90a", ["linux"], ["Atomic.A"]),
        ("deselected", "all", "gfx90a", ["linux"], ["Slow.A"]),
    ]
    tiered.git("rm", "-q", "tests.txt")
    tiered.git("commit", "-qm", "no names")
    assert [move[4] for move in moves(tiered)] == [["Atomic.*"], ["Slow.A"]]


def test_a_test_that_moves_to_another_tiers_folder(repo):
    repo.write(FILE, tiers("quick: {test_patterns: ['quick_*']}"))
    sweep(repo, "bundles/quick/Conv", "a")
    repo.commit()
    shutil.move("bundles/quick", "bundles/full")
    [change] = repo.changes("--bundles", "bundles")
    assert (change["tier"], change["renamed"]) == ("quick", {"full_Conv.a": "quick_Conv.a"})


def test_explain_says_which_tiers_run_a_test(tiered, snapshot):
    tiered.write("config/E.toml", config())
    assert tiered.run("explain", "config/E.toml", "Smoke/Sdpa.Run/0").whole == snapshot
    assert tiered.run("explain", FILE, "Atomic.A").whole == snapshot
    cells = tiered.json("explain", "config/E.toml", "Full/Conv.Run/0", "--arch", "gfx1151")["tiers"]
    assert [(cell["tier"], cell["platform"]) for cell in cells if cell["runs"]] == [("full", "linux")]


def test_explain_leaves_out_the_tier_files_of_other_engines(repo):
    repo.write("tollint.toml", 'configs = ["*/config"]\ntiers = ["*/*.yaml"]')
    for path in (f"a/ONE_{FILE}", f"b/{FILE}"):
        repo.write(path, tiers())
    expected = {
        "a/config/ONE.toml": {f"a/ONE_{FILE}"},
        "a/config/TWO.toml": set(),
        "b/config/E.toml": {f"b/{FILE}"},
    }
    for path in expected:
        repo.write(path, config())
    assert {
        path: {cell["path"] for cell in repo.json("explain", path, "A.x")["tiers"]} for path in expected
    } == expected


def test_mutated_files_load_or_are_refused():
    rng = random.Random(0)
    pieces = [
        *"\"'[]{}:,#&*!-\n\t <?|>é\0",
        "*never",
        "<<: ",
        "!!set ",
        "!!binary ",
        "null",
        "1",
        "2026-13-45",
        "? [a]\n",
    ]
    sound = 0
    for _ in range(1200):
        text = TIERS
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 8]) :]
        try:
            file = load_tier_file(FILE, text.encode())
        except TollintError:
            continue
        suites = [
            one.tier_run for scope in file.scopes(Settings()) for one in file.rankings("selection", scope)
        ]
        sound += all(suite.gtest_filter != "" for suite in suites) and not file.fatal_faults
    assert sound > 100


PROGRAM = """
#include <gtest/gtest.h>
struct Conv : testing::TestWithParam<int> {};
struct Sdpa : testing::TestWithParam<int> {};
TEST_P(Conv, Run) {}
TEST_P(Sdpa, Run) {}
TEST_P(Sdpa, DISABLED_Later) {}
INSTANTIATE_TEST_SUITE_P(Smoke, Conv, testing::Values(1, 2));
INSTANTIATE_TEST_SUITE_P(Full, Conv, testing::Values(1));
INSTANTIATE_TEST_SUITE_P(DISABLED_Nightly, Conv, testing::Values(1));
INSTANTIATE_TEST_SUITE_P(Smoke, Sdpa, testing::Values(1));
TEST(Atomic, A) {}
TEST(Slow, A) {}
TEST(Slow, Not_DISABLED_Here) {}
"""


def test_googletest_selects_the_same_tests(project, googletest):
    program = googletest(PROGRAM, "-lgtest_main")
    project.write("tests.txt", project.run("names", "--from-binary", program).out)
    rng = random.Random(0)
    patterns = ["*", "Smoke/*", "*Conv*", "*.A", "-Atomic.*", "smoke/*", "*/1", "Slow.*-*Here", "*DISABLED*"]
    lines = [
        f"t{n}: {{test_patterns: {rng.sample(patterns, 2)}, exclude: {rng.sample(patterns[1:], n % 3)}}}"
        for n in range(40)
    ]
    project.write(FILE, TIERS.replace("test_categories:\n", tiers(*lines)))
    cells = [cell for cell in project.json("tiers", FILE, "--list")["tiers"] if cell["filter"]]
    for cell in cells:
        log = subprocess.run(
            [program, f"--gtest_filter={cell['filter']}"], capture_output=True, text=True
        ).stdout
        assert sorted(line[13:] for line in log.splitlines() if line.startswith("[ RUN ")) == cell["tests"], (
            cell
        )
    assert len({tuple(cell["tests"]) for cell in cells}) > 10


@pytest.mark.parametrize(
    "entry", ["test_patterns: [Atomic_.*]", "test_patterns: ['Gone*'], exclude_tests: [x]"]
)
def test_one_regex_like_slip_does_not_switch_the_file_off(tiered, entry):
    tiered.write(FILE, tiers("q: {test_patterns: [Atomic.*]}", all_tests=False))
    tiered.commit()
    assert "dead-filter" in [
        finding["check"] for finding in findings(tiered, tiers(f"q: {{{entry}}}", all_tests=False))
    ]
    assert moves(tiered) == [("deselected", "q", None, BOTH, ["Atomic.A"])]


def test_a_tier_may_be_empty_on_an_arch_that_is_not_in_use(tiered):
    tiered.write(FILE, tiers() + block("[Slow.A]", "[ex_gpu_gfx11X]", key="exclude_gpu_gfx11X"))
    assert [tiered.checks("--arch", arch) for arch in ("gfx942", "gfx1100")] == [[], ["empty-tier"]]


def test_only_a_new_kind_of_untiered_test_is_a_new_finding(repo):
    repo.write(FILE, tiers("q: {test_patterns: [Smoke/*]}", all_tests=False))
    repo.names("Smoke/A.x/0", "Full/A.x/0")
    repo.commit()
    repo.names("Smoke/A.x/0", "Full/A.x/0", "Full/B.x/0")
    assert repo.checks("--since", "HEAD") == []
    repo.names("Smoke/A.x/0", "Full/A.x/0", "quick_N.a")
    assert repo.checks("--since", "HEAD") == ["untiered-tests"]
