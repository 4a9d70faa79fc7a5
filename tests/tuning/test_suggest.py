import json
import subprocess
import tomllib

import pytest

from tests.support import config, override, skip, sweep, validator
from tests.tuning.logs import block, fails, log, needs, passes, skips

CONFIG = "E_ENGINE.toml"


def suggest(project, entries, *logs, flags=()):
    project.write(CONFIG, config(*entries))
    paths = [project.write(f"{index}.log", text).name for index, text in enumerate(logs)]
    return project.json("suggest", CONFIG, *paths, *flags)


def rules(document):
    return [(rule["filters"], rule["atol"], rule["rtol"]) for rule in document["rules"]]


EVERY_SORT = log(
    needs("S.narrow", 3e-5),
    needs("S.bulk", 3e-5, total=20),
    needs("S.large", 2e-4),
    fails("S.nan", block(mismatched=0)),
    fails("S.engine", 'h.cpp:1: Failure\nFailed\nEngine failed on bundle "b": launch failed\n\n'),
    fails("S.plain", "h.cpp:1: Failure\nExpected equality\n\n"),
    passes("S.fine"),
)


def test_the_whole_output_is_a_patch_that_git_applies(repo, snapshot):
    repo.write(CONFIG, config())
    repo.write("run.log", EVERY_SORT)
    run = repo.run("suggest", CONFIG, "run.log")
    assert run.whole == snapshot
    subprocess.run(["git", "apply"], input=run.out.encode(), check=True)
    applied = repo.read(CONFIG)
    repo.write(CONFIG, config())
    assert "Wrote E_ENGINE.toml." in repo.run("suggest", CONFIG, "run.log", "--write").out
    assert repo.read(CONFIG) == applied != config()
    repo.run("suggest", CONFIG, "run.log", "--write", "--headroom", "2")
    assert repo.read(CONFIG) == applied


def test_force_gives_numbers_for_bulk_and_large_errors_only(project):
    document = suggest(project, [], EVERY_SORT, flags=["--force"])
    assert rules(document) == [(["S.bulk", "S.narrow"], 6.1e-5, 1e-5), (["S.large"], 4.1e-4, 1e-5)]
    assert "this rule was forced" in document["patch"].replace("\n+#", "")


def test_the_worst_of_all_runs_counts_and_one_defect_spoils_a_test(project):
    first = log(needs("S.a", 3e-5), needs("S.b", 3e-5))
    second = log(needs("S.a", 5e-5), fails("S.b", block(mismatched=0)), arch="gfx90a")
    document = suggest(project, [], first, second, log(passes("S.a")), flags=["--headroom", "3"])
    assert rules(document) == [(["S.a"], 1.6e-4, 1e-5)]
    assert [(one["failures"], one["runs"], one["cause"]) for one in document["failures"]] == [
        (2, 3, "narrow"),
        (2, 2, "nan"),
    ]


def test_mismatches_that_were_not_printed_count(project):
    rows = [(10, 1.5e-4 - index * 1e-6) for index in range(5)]
    document = suggest(
        project, [], log(fails("S.all", block(*rows)), fails("T.more", block(*rows, mismatched=6)))
    )
    assert rules(document) == [(["S.all"], 1.1e-4, 1e-5), (["T.more"], 3e-4, 1e-5)]


def test_no_test_gets_more_than_twice_its_own_value(project):
    diffs = [2e-5, 3e-5, 3.9e-5, 4.2e-5, 8e-5, 1.7e-4]
    document = suggest(project, [], log(*(needs(f"S.t{index}", diff) for index, diff in enumerate(diffs))))
    assert [rule["tests"] for rule in document["rules"]] == [
        ["S.t0", "S.t1", "S.t2"],
        ["S.t3", "S.t4"],
        ["S.t5"],
    ]


@pytest.mark.parametrize(
    ("listed", "passed", "expected"),
    [
        (["S.fp32_a"], [], ["S.fp16_*"]),
        (["S.fp16_c"], [], ["S.fp16_a", "S.fp16_b"]),
        (["S.FP16_c"], [], ["S.fp16_a", "S.fp16_b"]),
        (["S.fp32_a"], ["S.fp16_new"], ["S.fp16_a", "S.fp16_b"]),
        ([], [], ["S.fp16_a", "S.fp16_b"]),
    ],
    ids=["safe", "listed-test", "on-windows", "logged-test", "no-names"],
)
def test_a_glob_is_used_only_if_it_is_known_to_match_just_the_failures(project, listed, passed, expected):
    if listed:
        project.names("S.fp16_a", "S.fp16_b", *listed)
    run = log(*(needs(test, 3e-5, dtype="HALF") for test in ("S.fp16_a", "S.fp16_b")), *map(passes, passed))
    assert rules(suggest(project, [], run))[0][0] == expected


def test_no_other_output_gets_tighter(project):
    tensors = [{"uid": 1, "name": "C", "data_type": "float"}, {"uid": 2, "name": "H", "data_type": "half"}]
    graph = {"nodes": [{"type": "MatmulAttributes", "outputs": {"c_tensor_uid": 1, "h_tensor_uid": 2}}]}
    project.write("b/S/two.json", json.dumps(graph | {"tensors": tensors}))
    document = suggest(project, [], log(needs("S.two", 3e-5)), flags=["--bundles", "b"])
    assert rules(document) == [(["S.two"], 0.01, 0.01)]
    assert [change["kind"] for change in document["changes"]] == ["loosened"]


def test_a_rule_for_just_that_test_is_raised_and_keeps_its_comment(project):
    before = config("\n# Split-k.", override("S.a", atol=0.001, rtol=0.001))
    project.write(CONFIG, b"\xef\xbb\xbf" + before.replace("\n", "\r\n").encode())
    project.write("run.log", log(needs("S.a", 0.002, at=(0.001, 0.001))))
    project.run("suggest", CONFIG, "run.log", "--write")
    after = project.read(CONFIG)
    assert after.startswith("\ufeff[meta]\r\nversion = 1\r\n\r\n# Split-k.\r\n# Raised from atol 0.001")
    assert after.endswith('filters = ["S.a"]\r\natol = 0.0041\r\nrtol = 0.001\r\n')
    assert after.count("[[") == 1 and "\n" not in after.replace("\r\n", "")


def test_a_name_that_moves_to_a_new_rule_leaves_no_shadowed_filter(project):
    project.names("S.a", "S.b")
    run = log(needs("S.a", 0.2, at=(0.1, 0.1)))
    suggest(project, [override("S.a", "S.b")], run, flags=["--write"])
    assert project.checks() == []
    assert [one["filters"] for one in tomllib.loads(project.read(CONFIG))["tolerance_overrides"]] == [
        ["S.b"],
        ["S.a"],
    ]


COMMAND = 'Test command: /bin/hipdnn_integration_tests "--test-engine" "E_ENGINE"\n'


@pytest.mark.parametrize(
    ("entries", "run", "used"),
    [
        ([], log(needs("S.a", 3e-5), head=COMMAND), "no"),
        ([skip("S.b", archs=["gfx94"])], log(needs("S.a", 3e-5), passes("S.b")), "no"),
        ([override("S.*")], log(needs("S.a", 3e-5)), "no"),
        ([validator("S.a")], log(needs("S.a", 3e-5)), "no"),
        ([skip("S.b", archs=["gfx90a"])], log(needs("S.a", 3e-5), passes("S.b")), "unknown"),
        ([skip("S.b", archs=["gfx94"])], log(needs("S.a", 3e-5), passes("S.b"), arch=None), "unknown"),
        ([skip("S.b")], log(needs("S.a", 3e-5), skips("S.b", "[arch gfx942] flaky")), "yes"),
        ([override("S.*")], log(needs("S.a", 0.2, at=(0.1, 0.1))), "yes"),
        ([], log(needs("S.a", 3e-5), skips("S.b", "[arch gfx942] flaky")), "doubtful"),
    ],
)
def test_a_run_that_did_not_use_the_config_gives_no_rule(project, entries, run, used):
    document = suggest(project, entries, run)
    assert [one["used_config"] for one in document["runs"]] == [used]
    assert bool(document["rules"]) == (used in ("yes", "unknown") and "SUMMARY" in run)


def test_the_flags_tell_the_target_of_a_log_that_does_not(project):
    run = log(passes("S.b"), arch=None)
    entries = [skip("S.b", archs=["gfx94"], platforms=["windows"])]
    document = suggest(project, entries, run, flags=["--arch", "gfx942", "--platform", "windows"])
    assert document["runs"][0]["used_config"] == "no"


def test_another_default_gives_the_setting_that_mends_the_table(project):
    sweep(project, "b/S", "a")
    run = log(needs("S.a", 0.003, at=(0.002, 0.002), dtype="HALF"))
    document = suggest(project, [], run, flags=["--bundles", "b"])
    assert document["defaults"] == [{"atol": 0.002, "rtol": 0.002, "node": "Matmul", "dtype": "half"}]
    assert document["rules"] == []
    entry = next(
        line
        for line in project.run("suggest", CONFIG, "0.log", "--bundles", "b").out.splitlines()
        if "node" in line
    )
    project.write("tollint.toml", f'bundles = ["b"]\ndefaults = [\n{entry}\n]\n')
    mended = project.json("suggest", CONFIG, "0.log")
    assert (mended["defaults"], [change["kind"] for change in mended["changes"]]) == ([], ["loosened"])


def test_the_runs_of_other_engines_are_left_out(project):
    other = log(needs("S.b", 3e-5), engine="OTHER_ENGINE")
    document = suggest(project, [], log(needs("S.a", 3e-5)) + other)
    assert rules(document) == [(["S.a"], 6.1e-5, 1e-5)]
    assert "tollint left out 1 run of OTHER_ENGINE" in document["remarks"]
    project.write("other.log", other)
    run = project.run("suggest", CONFIG, "other.log")
    assert run.status == 2 and "the runs are of OTHER_ENGINE" in run.err


def test_a_cut_log_is_not_called_green(project, snapshot):
    project.write(CONFIG, config())
    project.write("cut.log", log(passes("S.a"), passes("S.b")).partition("[ RUN      ] S.b")[0])
    assert project.run("suggest", CONFIG, "cut.log").whole == snapshot


def test_text_from_a_log_stays_text(project):
    name, tensor = 'S.a"b*[c]\x07', 'x\x07\u202e"""#tollint: ignore[no-effect] ##[error] \\'
    project.names("S.other")
    project.write(CONFIG, config())
    project.write("run.log", log(needs(name, 3e-5, tensor=tensor)))
    shown = project.run("suggest", CONFIG, "run.log")
    assert not {"\x07", "\u202e"} & set(shown.out + shown.err) and "##[" not in shown.out
    document = project.json("suggest", CONFIG, "run.log", "--write")
    assert [change["tests"] for change in document["changes"]] == [[name]]
    assert "unused-ignore" not in project.checks(CONFIG)


@pytest.mark.parametrize(
    "flags", [["--headroom", "0.5"], ["--headroom", "nan"], ["--arch", "mi300"], ["absent.log"]]
)
def test_bad_arguments_change_nothing(project, flags):
    project.write(CONFIG, config())
    project.write("run.log", EVERY_SORT)
    assert project.run("suggest", CONFIG, "run.log", "--write", *flags).status == 2
    assert project.read(CONFIG) == config()


def test_a_failure_in_the_lost_head_of_a_log_is_still_listed(project):
    closing = "[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] S.a\n"
    tail = (
        "[ RUN      ] S.b"
        + log(needs("S.a", 3e-5), passes("S.b"), arch=None).partition("[ RUN      ] S.b")[2]
    )
    document = suggest(project, [], tail + closing)
    assert [(one["test"], one["sort"]) for one in document["failures"]] == [("S.a", "unmeasured")]
    assert not document["runs"][0]["complete"]


def test_a_second_write_says_that_the_config_allows_enough(project):
    suggest(project, [], log(needs("S.a", 3e-5)), flags=["--write"])
    shown = project.run("suggest", CONFIG, "0.log", "--write").out
    assert "already allows enough for 1 failure" in shown and "--force" not in shown


# Evidence


def test_a_tolerance_from_another_branch_gives_no_rule_and_force_tells_the_true_factor(project, snapshot):
    sweep(project, "b/S", {"id": "a", "dtype": "float"})
    run = log(needs("S.a", 0.15, at=(0.05, 0.05)))
    assert suggest(project, [], run, flags=["--bundles", "b"])["rules"] == []
    assert project.run("suggest", CONFIG, "0.log", "--bundles", "b").whole == snapshot
    [change] = suggest(project, [], run, flags=["--bundles", "b", "--force"])["changes"]
    assert change["factor"] == pytest.approx(31_000)


@pytest.mark.parametrize(("printed", "is_trusted"), [(3e-4, True), (0.05, False)])
def test_an_unknown_default_is_believed_only_if_some_node_has_one_as_loose(project, printed, is_trusted):
    document = suggest(project, [], log(needs("S.a", 2 * printed, at=(printed, printed))))
    assert bool(document["rules"]) == is_trusted


def test_defaults_that_differ_among_like_tests_give_no_setting(project):
    sweep(project, "b/S", "a", "b", node="ConvolutionFwd")
    run = log(
        needs("S.a", 4e-5, at=(2e-5, 2e-3), dtype="HALF"), needs("S.b", 2e-3, at=(1e-3, 2e-3), dtype="HALF")
    )
    document = suggest(project, [], run, flags=["--bundles", "b"])
    assert (document["rules"], document["defaults"]) == ([], [])


@pytest.mark.parametrize(
    ("head", "flags", "gives_a_rule"),
    [
        ("", [], False),
        ("", ["--engine", "E_ENGINE"], True),
        ("+ ./tests --test-engine E_ENGINE --test-config c.toml\n", [], True),
        ("./tests \\\n  --te=E_ENGINE \\\n  --tc c.toml\n", [], True),
        ('Command: "/b/tests" "--test-engine" "E_ENGINE" "--test-config" "c.toml"\n', [], True),
        ("+ ./tests --test-config config/E_ENGINE.toml\n", [], True),
        ("./tests --test-engine $ENGINE --tc c.toml\n", [], False),
        ("./tests --te OTHER_ENGINE --tc c.toml\n./tests --te E_ENGINE --tc c.toml\n", [], False),
    ],
)
def test_a_run_gives_a_rule_only_if_it_is_known_to_be_of_this_engine(project, head, flags, gives_a_rule):
    document = suggest(project, [], log(needs("S.a", 3e-5), arch=None, head=head), flags=flags)
    assert (bool(document["rules"]), len(document["failures"])) == (gives_a_rule, 1)


@pytest.mark.parametrize(
    "run",
    [
        log(
            needs("S.a", 3e-5),
            arch=None,
            head='Command: "t" "--test-engine" "OTHER_ENGINE" "--tc" "o.toml"\n',
        ),
        log(needs("S.a", 3e-5), arch=None, head=f"t --test-engine OTHER_ENGINE --test-config {CONFIG}\n"),
        log(needs("S.a", 3e-5), skips("S.b", "Engine OTHER_ENGINE does not support this graph"), arch=None),
    ],
)
def test_any_way_to_name_another_engine_is_understood(project, run):
    project.write(CONFIG, config())
    project.write("run.log", run)
    refused = project.run("suggest", CONFIG, "run.log", "--engine", "E_ENGINE")
    assert refused.status == 2 and "the runs are of OTHER_ENGINE" in refused.err


def test_a_config_whose_name_tells_no_engine_takes_the_one_that_is_given(project):
    project.write("rules.toml", config())
    project.write("run.log", log(needs("S.a", 3e-5)))
    assert project.run("suggest", "rules.toml", "run.log").status == 2
    assert project.json("suggest", "rules.toml", "run.log", "--engine", "E_ENGINE")["rules"]


def test_a_failure_against_another_reference_than_that_of_ci_gives_no_rule(project):
    project.write("b/S/a.json", json.dumps({"nodes": [], "tensors": []}))
    project.write("b/S/a.tensor1.bin", "")
    for verifier, gives_a_rule in (("cpu_ref", False), ("golden", True)):
        run = log(fails("S.a", block((0, 3e-5)), f"[ VERIFIER ] {verifier}: a.json\n"))
        assert bool(suggest(project, [], run, flags=["--bundles", "b"])["rules"]) == gives_a_rule


def test_a_cpp_test_gets_no_rule_that_would_tighten_the_outputs_that_its_name_tells(project):
    document = suggest(project, [], log(needs("NormFp16.Run", 3e-5)))
    assert document["rules"] == [] and "its half outputs" in document["failures"][0]["withheld"]
    at_default = log(needs("NormFp16.Run", 3e-3, at=(1e-3, 1e-3)))
    assert rules(suggest(project, [override("NormFp16.Run", atol=1e-3, rtol=1e-3)], at_default))


def test_a_rule_keeps_to_the_ceiling(project):
    project.write("tollint.toml", "ceiling = { float = { atol = 5e-5, rtol = 5e-5 } }")
    run = log(needs("S.a_fp32", 4e-5), needs("S.b_fp32", 6e-5), needs("S.c", 4.5e-5))
    document = suggest(project, [], run, flags=["--write", "--force"])
    assert rules(document) == [(["S.a_fp32"], 5e-5, 1e-5), (["S.c"], 9.1e-5, 1e-5)]
    assert "over the `ceiling`" in document["failures"][1]["withheld"]
    assert "over-ceiling" not in project.checks(CONFIG)


def test_a_run_that_two_files_hold_counts_once(project):
    run = log(needs("S.a", 3e-5))
    document = suggest(project, [], run.partition("==== SUPPORT")[0], f"Building...\n{run}Uploading...\n")
    assert [(one["failures"], one["runs"]) for one in document["failures"]] == [(1, 1)]
    assert [one["log"] for one in document["runs"]] == ["1.log"]


# How a run ended

RUNNING = log(passes("S.a"), passes("S.b")).partition("[ RUN      ] S.b")[0] + "[ RUN      ] S.b\n"


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("", "crash"),
        ("Segmentation fault\nThe operation was canceled.\n", "crash"),
        ("##[error]The action 'Test' has timed out after 30 minutes.\n", "out-of-time"),
        ("ERROR: Job failed: execution took longer than 1h0m0s seconds\n", "out-of-time"),
        ("slurmstepd: error: *** JOB 7 CANCELLED DUE TO TIME LIMIT ***\n", "out-of-time"),
    ],
)
def test_a_crash_is_told_from_a_job_that_ran_out_of_time(project, ending, cause):
    numbered = "".join(f"3: {line}\n" for line in RUNNING.splitlines())
    for text in [RUNNING + ending] + [numbered + ending] * (cause != "crash"):
        [failure] = suggest(project, [], text)["failures"]
        assert (failure["cause"], failure["sort"] == "defect") == (cause, cause == "crash")


@pytest.mark.parametrize(
    "message",
    [
        'unknown file: Failure\nC++ exception with description "bad_alloc" thrown in the test body.\n',
        "unknown file: error: SEH exception with code 0xc0000005 thrown in the test body.\n",
    ],
)
def test_a_crash_that_googletest_caught_is_a_defect(project, message):
    [failure] = suggest(project, [], log(fails("S.a", message)))["failures"]
    assert (failure["sort"], failure["cause"]) == ("defect", "crash")


@pytest.mark.parametrize("marker", ["[  FAILED  ]", "> [ FAILED ]"])
def test_a_pasted_list_of_failures_is_listed(project, marker):
    lines = ["2 tests, listed below:", "P/S.a/0, where GetParam() = (1, 2)", "S.b"]
    document = suggest(project, [], "".join(f"{marker} {line}\n" for line in lines))
    assert [(one["test"], one["sort"]) for one in document["failures"]] == [
        ("P/S.a/0", "unmeasured"),
        ("S.b", "unmeasured"),
    ]


def test_a_green_run_says_how_much_it_compared(project, snapshot):
    project.write(CONFIG, config())
    declined = skips("S.b", "Engine E_ENGINE does not support this graph")
    endings = []
    for results in ([passes("S.a")], [passes("S.a"), declined], [passes("S.a", "none"), declined]):
        project.write("run.log", log(*results))
        endings.append(project.run("suggest", CONFIG, "run.log").out.splitlines()[-1])
    assert endings == snapshot
