"""Text logs, as programs, CTest and CI services leave them."""

import gzip
import random

import pytest

from tests.tuning.results.result_samples import (
    BRIEF,
    MIXED,
    block,
    closing,
    ctest,
    failing,
    json_report,
    numbered,
    only,
    outcomes,
    passing,
    read,
    run,
    said,
    skipping,
    summary,
    xml_report,
)
from tollint.errors import TollintError
from tollint.googletest import decoding
from tollint.tuning.results.model import Failure, Setup

pytestmark = pytest.mark.usefixtures("project")


def rounds(*runs):
    return "".join(f"Repeating all tests (iteration {n}) . . .\n\n{text}" for n, text in enumerate(runs, 1))


def test_a_log_gives_its_setup_and_results():
    runs = only(MIXED + "[  FAILED  ] 1 test, listed below:\n[  FAILED  ] S.bad\n")
    assert runs.setup == Setup("0.log", "ONE", "gfx942:xnack-", "linux", reasons=frozenset({"too slow"}))
    assert (runs.count, list(runs.passed), runs.skipped) == (1, ["S.good"], {"S.left": "too slow"})
    assert {name: failure.times for name, failure in runs.failures.items()} == {"S.bad": 1}


@pytest.mark.parametrize(
    "saved",
    [
        MIXED.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(MIXED.encode(), mtime=0),
        MIXED.replace("\n", "\n\ufeff2026-01-02T03:04:05.678Z "),
        MIXED.replace("\n", "\njob\tstep\t2026-01-02T03:04:05.678Z "),
        MIXED.replace("\n[ ", "\n\x1b[0;32m[ ").replace(" ] ", " ] \x1b[m"),
        MIXED.replace(":12: Failure\n", "(12): error: ").replace(":12: S", "(12): S"),
        MIXED.replace("[       OK", "50%[       OK").replace("[  FAILED", "done[  FAILED"),
        MIXED.replace("S.bad (3", "S.bad, where TypeParam = int and GetParam() = a\nb (3"),
        MIXED.replace(" (3 ms)", ""),
        MIXED.replace("[       OK", "x" * 1_000_000 + "[       OK"),
        MIXED.replace("[ VERIFIER", passing("Only.printed") + "[ VERIFIER"),
        '{"level": "info"}\n' + MIXED,
        numbered(7, MIXED),
    ],
    ids=range(13),
)
def test_the_way_a_log_is_saved_changes_nothing(saved):
    runs, plain = only(saved), only(MIXED)
    assert (runs.setup, outcomes(runs)) == (plain.setup, outcomes(plain))


@pytest.mark.parametrize(
    "text", [ctest(MIXED, after=MIXED), BRIEF, json_report(), xml_report()], ids=list("cbjx")
)
def test_where_pieces_end_changes_nothing(text, monkeypatch):
    whole = only(text)
    monkeypatch.setattr(decoding, "_PIECE_SIZE", 61)
    assert (only(text).setup, outcomes(only(text))) == (whole.setup, outcomes(whole))


@pytest.mark.parametrize(
    "prefix",
    [
        "08:15:{:02}  ",
        "[08:15:{:02}] ",
        "\x1b[8mha:////4K{}xAAAA=\x1b[0m",
        "\x1b_bk;t=17000000{:02}\x07",
        "2026-10-01T08:15:{:02}.123456Z 01O ",
        "2026-10-01 08:15:{:02},7 INFO - ",
        "Oct 01 08:15:{:02} gpu-7 runner[812]: ",
        "#12 {}.456 ",
        "[{:5}.250] ",
        "tests-1  | ",
    ],
)
@pytest.mark.parametrize("text", [MIXED, ctest(MIXED, after=MIXED)], ids=["plain", "ctest"])
def test_the_prefix_of_any_ci_service_changes_nothing(prefix, text):
    lines = [(prefix.format(number) + line).rstrip() for number, line in enumerate(text.splitlines())]
    runs, plain = only("\n".join(lines)), only(text)
    assert (runs.setup, outcomes(runs)) == (plain.setup, outcomes(plain))


def test_joined_logs_may_each_have_a_prefix_of_their_own():
    def prefixed(prefix):
        return "".join(prefix + line for line in MIXED.splitlines(keepends=True))

    runs = only(prefixed("INFO ") + MIXED + prefixed("#3 1.5 "))
    assert (runs.count, runs.failures["S.bad"].symptoms, runs.setup.is_complete) == (3, {}, True)


def test_tests_that_compared_nothing_are_idle():
    runs = only(run(passing("S.a", "none"), passing("S.b", "rejected"), skipping("S.c", "no data")))
    assert outcomes(runs) == (1, {}, [], ["S.a", "S.b", "S.c"], {})
    assert runs.setup == Setup("0.log")


def test_a_brief_log_gives_failures_and_reasons_without_a_remark():
    (runs,), remarks = read(BRIEF)
    assert runs.setup == only(MIXED).setup._replace(layout="brief", selection=None)
    assert (outcomes(runs), remarks) == ((1, only(MIXED).failures, [], [], {}), [])


def test_a_summary_names_the_target_of_every_round_and_of_no_other_program():
    green = run(passing("S.a"))
    results = read(green + rounds(green, green, green) + summary() + green + summary("gfx90a", "TWO", "bsd"))
    assert [(*runs.setup[1:4], runs.count) for runs in results.runs] == [
        (None, None, None, 1),
        ("ONE", "gfx942", "linux", 3),
        ("TWO", "gfx90a", None, 1),
    ]


def test_brief_rounds_are_told_from_another_brief_program():
    other, own = (f"{closing(total)}[  PASSED  ] {total} tests.\n" for total in (5, 2))
    results = read(other + own + own + summary())
    assert [(runs.setup.engine, runs.count) for runs in results.runs] == [(None, 1), ("ONE", 2)]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ('"--test-engine" "E" "--test-config" "a b.toml" "--gtest_filter=S.*"', ("E", "a b.toml", "S.*")),
        (r'--test-engine=E --test-config="C:\a b.toml"', ("E", r"C:\a b.toml", "*")),
        ("--te E --tc c.toml", ("E", "c.toml", "*")),
        ("", (None, "", "*")),
    ],
)
def test_the_command_gives_engine_config_and_filter(flags, expected):
    setup = only(ctest(run(passing("S.a")), "   Passed", flags)).setup
    assert (setup.engine, setup.config, setup.selection, setup.is_complete) == (*expected, True)


def test_a_shard_has_no_known_selection():
    note = "Note: Google Test filter = S.*\n"
    assert only(note + MIXED).setup.selection == "S.*"
    assert only(f"{note}Note: This is test shard 1 of 2.\n{MIXED}").setup.selection is None


def test_programs_that_alternate_are_told_apart():
    one, two = (numbered(n, MIXED.replace("ONE", f"E{n}")).splitlines(keepends=True) for n in (1, 2))
    results = read("".join(line for pair in zip(one, two, strict=True) for line in pair))
    assert [runs.setup.engine for runs in results.runs] == ["E1", "E2"]
    assert [outcomes(runs) for runs in results.runs] == [outcomes(only(MIXED))] * 2


@pytest.mark.parametrize("repeat", [MIXED, MIXED[:300], MIXED[300:]], ids=["whole", "head", "tail"])
def test_the_repeat_of_a_failed_program_is_not_counted(repeat):
    (runs,), remarks = read(ctest(MIXED, after=repeat))
    assert (runs.setup.config, outcomes(runs), remarks) == ("", outcomes(only(MIXED)), [])


def test_without_verbose_ctest_only_failed_programs_show():
    results = read(
        "1/3 Test #1: unit ........   Passed    0.1 sec\n2/3 Test #2: a-integration ...   Passed    0.1 sec\n"
        f"3/3 Test #3: b-integration ...***Failed    0.1 sec\n{MIXED}"
    )
    assert [(runs.count, runs.setup.is_complete) for runs in results.runs] == [(0, False), (1, True)]
    assert results.remarks == [
        '0.log: CTest\'s test "a-integration" started, but the log shows none of its results'
    ]


def test_a_test_without_a_result_is_a_crash():
    results = read(run(passing("S.a")).partition("[---")[0] + "[ RUN      ] S.b\n" + MIXED)
    crashed, whole = results.runs
    assert crashed.failures == {"S.b": Failure(1, {"crash": ""})}
    assert (crashed.setup.is_complete, crashed.setup.engine, whole.setup.is_complete) == (False, None, True)
    assert results.remarks == ['0.log: "S.b" has no result, so it crashed, hung or the log is cut short']


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ctest(MIXED.partition("[  FAILED")[0], "***Timeout"), "Timeout"),
        (ctest(MIXED, "Subprocess aborted***Exception:"), "Subprocess aborted"),
        (ctest(run(passing("S.a"))), "CTest says: Failed"),
        (run(said("no device") + passing("S.a")), 'outside any test, as in a set-up: "no device"'),
        (run(passing("S.a") + said("leak")), "outside any test"),
        (f"{said('leak')}{closing(1)}[  PASSED  ] 1 test.\n", "outside any test"),
        (MIXED.partition("\n")[2], "start of a run"),
        (rounds(MIXED).replace("iteration 1", "iteration 4"), "start of a run"),
        (rounds(run(passing("S.a")), ""), "between two rounds"),
        (MIXED.replace(failing("S.bad"), ""), "3 tests shows 2 results"),
        (BRIEF.partition("(3 ms)")[2], "3 tests shows 2 results"),
    ],
    ids=range(11),
)
def test_a_run_that_is_not_whole_gets_a_remark(text, cause):
    (runs,), (remark,) = read(text)
    assert not runs.setup.is_complete
    assert remark.startswith("0.log: ")
    assert cause in remark


def test_a_failure_whose_first_lines_are_lost_gives_no_bound():
    text = run(failing("S.bad", block(tensor="W"), block()))
    assert "no-numbers" in only(text.partition("Tensor: W")[2]).failures["S.bad"].symptoms


@pytest.mark.parametrize("seed", range(6))
def test_no_cut_makes_a_run_complete_or_greener(seed):
    chance = random.Random(seed)
    kinds = [passing, failing, skipping, lambda name: passing(name, "none"), lambda name: failing(name, "x")]
    text = run(*(kind(f"S.t{10**n}") for n, kind in enumerate(chance.sample(kinds, 5))))
    text = numbered(3, text) if seed % 2 else text
    whole = only(text)
    first, last = text.index("[="), text.rindex(" ran.")
    heads = [text[:at] for at in chance.sample(range(last), 100)]
    tails = [text[at:] for at in chance.sample(range(first + 1, last), 100)]
    for part in heads + tails:
        try:
            results = read(part)
        except TollintError:
            continue
        assert results.remarks
        for runs in results.runs:
            assert not runs.setup.is_complete
            assert set(runs.passed) <= set(whole.passed)
            for name, failure in runs.failures.items():
                assert failure.symptoms or failure == whole.failures[name]
