import json
import shlex
import tomllib

import pytest

from tests.support import config, override, skip, sweep, validator
from tests.tuning.logs import block, fails, log, needs, passes, skips

CONFIG = "E_ENGINE.toml"
HALF = {"at": (0.01, 0.01), "dtype": "HALF"}
BOTH = 'archs = ["gfx90a", "gfx942"]\nplatforms = ["linux"]\n'
ONE = 'archs = ["gfx942"]\nplatforms = ["linux"]\n'


class Trial:
    """The bundles S.a, S.b and S.c have the default 0.01.

    The listed tests L.a and L.b have an unknown one.
    """

    def __init__(self, project, *entries, settings=ONE, sources='tests = ["tests.txt"]\n'):
        self.project = project
        sweep(project, "b/S", "a", "b", "c")
        sweep(project, "b/Free", "one")
        project.names("L.a", "L.b")
        project.write("tollint.toml", f'configs = ["{CONFIG}"]\nbundles = ["b"]\n{sources}{settings}')
        project.write(CONFIG, config(*entries))
        self.probe = project.json("probe", CONFIG, "-o", "trial.toml")
        self.logs = []

    def ran(self, *results, arch="gfx942", **keys):
        canary = skips(self.probe["canary"], f"[arch {arch}] {self.probe['reason']}")
        text = log(canary, *results, arch=arch.partition(":")[0], **keys)
        self.logs.append(self.project.write(f"{len(self.logs)}.log", text).name)
        return self

    def tightened(self):
        """The rules afterwards, each as a tuple of its values."""
        self.document = self.project.json("tighten", CONFIG, *self.logs, "--write")
        data = tomllib.loads(self.project.read(CONFIG))
        entries = [*data.get("tolerance_overrides", []), *data.get("test_skips", [])]
        return [tuple(value for key, value in entry.items() if key != "reason") for entry in entries]


def test_both_commands_in_full(project, snapshot):
    trial = Trial(
        project,
        "\n# Goes.",
        override("S.a"),
        "\n# Comes down.",
        override("S.b", "L.a"),
        "\n# Stays.",
        override("L.b"),
        validator("S.c"),
        skip("S.c", archs=["gfx90a", "gfx942"]),
        settings=BOTH,
    )
    probe = project.run("probe", CONFIG, "-o", "trial.toml").whole + "\n" + project.read("trial.toml")
    assert probe == snapshot
    trial.ran(passes("S.a"), needs("S.b", 0.02, **HALF), passes("L.a"), passes("L.b", "none"), passes("S.c"))
    engine_error = 'h.cpp:1: Failure\nEngine failed on bundle "c"\n'
    trial.ran(*map(passes, ["S.a", "S.b", "L.a", "L.b"]), fails("S.c", engine_error), arch="gfx90a")
    assert project.run("tighten", CONFIG, *trial.logs).whole == snapshot
    assert project.run("tighten", CONFIG, trial.logs[0]).whole == snapshot


# The trial config


def test_the_filter_takes_the_tests_under_a_rule_and_the_canary(project):
    trial = Trial(project, override("S.[ab]"), skip("L.b"), skip("L.a", archs=["gfx1201"]))
    assert trial.probe["filter"] == "S.a:S.b:L.b:Free.one"
    assert trial.probe["skips"] == [{"line": 9, "filter": "L.b:Free.one"}]
    printed = project.run("probe", CONFIG, "-o", "trial.toml").out.splitlines()
    [command] = (shlex.split(line) for line in printed if "hipdnn_" in line)
    assert command[:-7] == trial.probe["command"]
    assert "--gtest_repeat=100" in command


def test_if_every_test_is_under_a_rule_the_canary_holds_that_rule_back(project):
    trial = Trial(project, override("*"))
    others = {"S.a", "S.b", "S.c", "Free.one", "L.a", "L.b"} - {trial.probe["canary"]}
    assert trial.ran(*map(passes, sorted(others))).tightened() == [(["*"], 0.1, 0.1)]
    assert "--canary" in trial.document["left"][0]["why"]
    first = trial.probe["canary"]
    trial.probe = project.json("probe", CONFIG, "-o", "trial.toml", "--canary", "L.a")
    assert trial.ran(passes(first)).tightened() == [(["*"], 0.01, 0.01)]


@pytest.mark.parametrize("output", [CONFIG, "tests.txt", "b", "absent/trial.toml"])
def test_probe_writes_over_nothing_but_a_trial_config(project, output):
    Trial(project, skip("S.a"))
    before = project.read(CONFIG), project.read("tests.txt")
    assert project.run("probe", CONFIG, "-o", output).status == 2
    assert (project.read(CONFIG), project.read("tests.txt")) == before


# Which logs count


def test_a_log_needs_the_canary_of_these_rules(project):
    trial = Trial(project, skip("S.a")).ran(passes("S.a"))
    project.write("plain.log", log(passes("S.a")))
    refused = project.run("tighten", CONFIG, "0.log", "plain.log", "--write")
    assert refused.status == 2 and "plain.log does not show the canary" in refused.err
    project.write(CONFIG, config(skip("S.a", archs=["gfx942"])))
    refused = project.run("tighten", CONFIG, "0.log", "--write")
    assert refused.status == 2 and "trial of other rules" in refused.err
    project.write(CONFIG, config("\n# A comment changes no rule.", skip("S.a")))
    assert trial.tightened() == []


def test_a_run_without_the_canary_counts_only_against_a_test(project):
    trial = Trial(project, skip("S.a"), skip("S.b"), skip("S.c")).ran(passes("S.a"), passes("S.c"))
    project.write("0.log", project.read("0.log") + log(needs("S.a", 1, **HALF), passes("S.b")))
    assert trial.tightened() == [(["S.a"],), (["S.b"],)]


def test_the_platform_must_be_known(project):
    trial = Trial(project, skip("S.a", platforms=["windows"]), settings='archs = ["gfx942"]\n')
    project.write("0.log", trial.ran(passes("S.a")).project.read("0.log").partition("==== SUPPORT")[0])
    assert "give --platform" in project.run("tighten", CONFIG, "0.log").out
    assert project.json("tighten", CONFIG, "0.log")["edits"] == []
    assert project.json("tighten", CONFIG, "0.log", "--platform", "linux")["edits"] == []
    assert project.json("tighten", CONFIG, "0.log", "--platform", "windows")["edits"] != []


@pytest.mark.parametrize("rule", [skip, override])
@pytest.mark.parametrize(
    "result",
    [passes("S.b", "none"), skips("S.b", "Not enough memory"), passes("L.a")],
    ids=["compared-nothing", "skipped-by-the-machine", "absent"],
)
def test_a_filter_stays_unless_each_of_its_tests_was_compared(project, rule, result):
    trial = Trial(project, rule("S.[ab]")).ran(passes("S.a"), result)
    trial.tightened()
    assert trial.document["edits"] == [] and trial.document["left"][0]["kind"] == "no-evidence"


def test_a_pass_does_not_count_if_the_metadata_says_that_nothing_is_compared(project):
    trial = Trial(project, skip("S.a")).ran(passes("S.a"))
    sweep(project, "b/S", {"id": "a", "metadata": {"enforcement_level": "buildable"}})
    assert trial.tightened() == [(["S.a"],)]


@pytest.mark.parametrize(
    ("selection", "goes"), [("*.a:Free.one", True), ("S.*:Free.one", False), ("*-X/*", False)]
)
def test_tests_that_no_source_names_must_have_been_selected(project, selection, goes):
    trial = Trial(project, override("*.a"), sources="")
    trial.ran(passes("S.a"), head=f"Note: Google Test filter = {selection}\n")
    assert (trial.tightened() == []) == goes


@pytest.mark.parametrize(("members", "lowered_to"), [(["P/F.T/0", "P/F.T/1"], 0.01), ([], 0.1)])
def test_a_family_from_the_sources_needs_members_in_the_log(project, members, lowered_to):
    project.write("src/t.cpp", "TEST_P(F, T) {}\nINSTANTIATE_TEST_SUITE_P(P, F, testing::Values(1, 2));\n")
    trial = Trial(project, override("*[FS].[Ta]*"), sources='sources = ["src"]\n')
    [(_, atol, _)] = trial.ran(passes("S.a"), *map(passes, members)).tightened()
    assert atol == lowered_to


# Skips


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [(["gfx90a"], ["S.a"])]),
        ({"archs": ["gfx9"]}, [(["S.a"], ["gfx90a"])]),
        ({"archs": ["gfx942", "gfx90a", "gfx11"]}, [(["S.a", "S.b"], ["gfx90a", "gfx11"])]),
        ({"archs": ["gfx942", "gfx11"]}, [(["S.a", "S.b"], ["gfx11"])]),
        (
            {"archs": ["gfx942"], "platforms": ["linux", "windows"]},
            [(["S.a", "S.b"], ["gfx942"], ["windows"])],
        ),
        ({"archs": ["gfx942"]}, []),
        ({"archs": ["gfx11"]}, [(["S.a", "S.b"], ["gfx11"])]),
    ],
)
def test_a_skip_keeps_the_filters_and_archs_that_need_it(project, keys, expected):
    trial = Trial(project, skip("S.a", "S.b", **keys), settings=BOTH).ran(passes("S.a"), passes("S.b"))
    assert trial.ran(needs("S.a", 1, **HALF), passes("S.b"), arch="gfx90a").tightened() == expected


def test_a_skip_is_narrowed_to_a_platform_only_on_a_log_from_each(project):
    trial = Trial(project, skip("S.a"), settings='archs = ["gfx942"]\n').ran(passes("S.a"))
    assert trial.tightened() == [(["S.a"],)]
    assert trial.document["missing_targets"] == ["gfx942/windows"]
    assert trial.ran(needs("S.a", 1, **HALF), platform="windows").tightened() == [(["windows"], ["S.a"])]


def test_devices_of_one_arch_differ_only_for_a_skip_that_names_a_feature(project):
    trial = Trial(project, skip("S.a", archs=["xnack+"]), skip("S.b"), override("S.c"))
    trial.ran(*map(passes, ["S.a", "S.b", "S.c"]), arch="gfx942:sramecc+:xnack-")
    assert trial.tightened() == [(["S.a"], ["xnack+"])]
    assert "xnack+/linux; run one there" in trial.document["left"][0]["why"]


def test_without_archs_in_the_settings_a_skip_does_not_become_a_list_of_all_others(project):
    trial = Trial(project, skip("S.a"), settings="").ran(passes("S.a"))
    assert trial.tightened() == [(["S.a"],)]
    assert any("`archs`" in remark for remark in trial.document["remarks"])


def test_a_skipped_test_is_tried_at_an_override_that_is_stricter_than_its_default(project):
    trial = Trial(project, override("S.a", atol=0.001, rtol=0.001), skip("S.a"))
    assert tomllib.loads(project.read("trial.toml"))["tolerance_overrides"][0]["atol"] == 0.001
    assert trial.ran(passes("S.a")).tightened() == [(["S.a"], 0.001, 0.001)]


# Overrides


def test_no_override_changes_without_a_log_from_every_target(project):
    trial = Trial(project, override("S.a"), settings=BOTH).ran(passes("S.a"))
    assert trial.tightened() == [(["S.a"], 0.1, 0.1)]


@pytest.mark.parametrize(
    ("present", "result", "expected"),
    [
        ((0.5, 0.5), needs("S.a", 0.02, **HALF), (0.041, 0.01)),
        ((0.5, 0.5), needs("S.a", 0.02, total=2, **HALF), (0.041, 0.01)),
        ((0.03, 0.5), needs("S.a", 0.02, **HALF), (0.03, 0.5)),
        ((0.1, 0.5), fails("S.a", block((10, 0.5), **HALF)), (0.02, 0.099)),
        ((0.5, 0.5), needs("S.a", 0.6, **HALF), (0.5, 0.5)),
        ((0.5, 0.001), needs("S.a", 0.02, **HALF), (0.5, 0.001)),
        ((0.5, 0.5), fails("S.a", block(mismatched=0, **HALF)), (0.5, 0.5)),
    ],
    ids=["both", "bulk", "no-room", "rtol-carries-it", "too-strict-already", "below-the-trial", "nan"],
)
def test_a_value_comes_down_to_the_bound_times_the_headroom(project, present, result, expected):
    trial = Trial(project, override("S.*", atol=present[0], rtol=present[1]))
    assert trial.ran(result, passes("S.b"), passes("S.c")).tightened() == [(["S.*"], *expected)]


def test_a_rule_that_shields_its_tests_from_a_looser_one_is_lowered_and_not_removed(project):
    trial = Trial(project, override("S.*", atol=0.5, rtol=0.01), override("S.b"))
    trial.ran(needs("S.a", 0.3, **HALF), passes("S.b"), passes("S.c"))
    assert trial.tightened() == [(["S.*"], 0.5, 0.01), (["S.b"], 0.01, 0.01)]


def test_both_of_two_needless_rules_go_even_if_one_hides_the_other(project):
    trial = Trial(project, override("S.a", atol=0.5), override("S.*"))
    assert trial.ran(*map(passes, ["S.a", "S.b", "S.c"])).tightened() == []


def test_tests_with_unknown_defaults_are_tried_at_known_values_and_never_lose_their_override(project):
    trial = Trial(project, override("L.a"), override("L.b"))
    tried = tomllib.loads(project.read("trial.toml"))["tolerance_overrides"]
    assert tried == [{"filters": [test], "atol": 0.005, "rtol": 0.005} for test in ("L.a", "L.b")]
    trial.ran(needs("L.a", 0.02, at=(0.005, 0.005)), passes("L.b"))
    assert trial.tightened() == [(["L.a"], 0.041, 0.01), (["L.b"], 0.01, 0.01)]


def test_a_run_at_other_values_than_those_of_the_trial_supports_nothing(project):
    trial = Trial(project, override("L.a"), skip("S.a")).ran(needs("L.a", 3e-5), passes("S.a"))
    assert trial.tightened() == [(["L.a"], 0.1, 0.1), (["S.a"],)]


def test_a_failure_where_the_test_stays_skipped_does_not_hold_the_override_up(project):
    trial = Trial(project, override("S.a"), skip("S.a", archs=["gfx90a"]), settings=BOTH).ran(passes("S.a"))
    trial.ran(fails("S.a", block(mismatched=0, **HALF)), arch="gfx90a")
    assert trial.tightened() == [(["S.a"], ["gfx90a"])]


def test_another_default_in_the_trial_keeps_every_rule_until_the_settings_have_it(project):
    trial = Trial(project, override("S.a", atol=0.5, rtol=0.5), override("S.b", atol=1, rtol=1))
    trial.ran(passes("S.a"), needs("S.b", 0.2, at=(0.1, 0.1), dtype="HALF"))
    assert trial.tightened() == [(["S.a"], 0.5, 0.5), (["S.b"], 1, 1)]
    assert trial.document["defaults"] == [{"atol": 0.1, "rtol": 0.1, "node": "Matmul", "dtype": "half"}]
    setting = 'defaults = [{ node = "Matmul", dtype = "half", atol = 0.1, rtol = 0.1 }]'
    project.write("tollint.toml", project.read("tollint.toml") + setting)
    assert trial.tightened() == [(["S.b"], 0.41, 0.1)]


@pytest.mark.parametrize(("result", "goes"), [(passes("S.a"), True), (needs("S.a", 1, **HALF), False)])
def test_the_override_of_a_test_that_stays_skipped_goes_only_if_that_passed(project, result, goes):
    trial = Trial(project, override("S.a"), skip("S.[ab]")).ran(result, needs("S.b", 1, **HALF))
    assert (trial.tightened() == [(["S.[ab]"],)]) == goes


def test_a_crash_before_the_canary_counts_against_its_test(project):
    trial = Trial(project, override("S.a"), override("S.b")).ran(passes("S.a"), passes("S.b"))
    trial.logs.append(project.write("crash.log", log(passes("S.a")).partition("[ VERIFIER ]")[0]).name)
    assert project.run("tighten", CONFIG, "crash.log").status == 2
    assert trial.tightened() == [(["S.a"], 0.1, 0.1)]
    assert trial.document["left"][0]["why"].startswith("S.a failed in crash.log")


def test_an_override_at_the_strictest_default_stays_where_the_default_is_unknown(project):
    trial = Trial(project, override("L.a", atol=5e-6, rtol=0)).ran(passes("L.a"))
    assert trial.tightened() == [(["L.a"], 5e-6, 0)]


def test_removing_a_filter_leaves_the_others_where_they_stand(project):
    filters = '[\n  "S.c", # c\n  "S.b", # b\n  "S.a", # a\n]'
    entry = f"[[tolerance_overrides]]\nfilters = {filters}\natol = 1\nrtol = 1\n"
    Trial(project, entry).ran(
        needs("S.c", 0.02, **HALF), needs("S.a", 0.02, **HALF), passes("S.b")
    ).tightened()
    assert '  "S.c", # c\n  # On an item that was removed: # b\n  "S.a", # a\n' in project.read(CONFIG)


def test_a_bundle_is_the_canary_rather_than_a_cpp_test(project):
    project.names("Smoke/Conv.Run/0", "quick_Conv.a", "quick_Conv.b")
    project.write(CONFIG, config(skip("*.a")))
    assert project.json("probe", CONFIG, "-o", "trial.toml")["canary"] == "quick_Conv.b"


# Evidence

DECLINED = 'Engine could not execute bundle "b": Engine E_ENGINE does not support this graph'


@pytest.mark.parametrize("others", [passes("S.a"), skips("S.a", DECLINED)])
def test_a_declined_test_holds_a_skip_but_no_override(project, others):
    trial = Trial(project, override("S.[ab]"), skip("S.c"))
    assert trial.ran(others, skips("S.b", DECLINED), skips("S.c", DECLINED)).tightened() == [(["S.c"],)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: f"{text}Segmentation fault (core dumped)\n",
        lambda text: f"{text}free(): invalid pointer\n",
        lambda text: f"{text}exit status 3\n",
        lambda text: f"{text}##[error]Process completed with exit code 139.\n",
        lambda text: f"{text}<end of output>\nTest Failed.\n",
        lambda text: text.partition("[==========] 2 tests")[0] + "[ RUN      ] L.a\n",
        lambda text: f"    Start 1: t\n{numbered(text)}1/1 Test #1: t ...***Exception: SegFault  1 sec\n",
    ],
    ids=["shell", "glibc", "status", "github", "last-test-log", "next-test", "ctest"],
)
def test_a_program_that_dies_after_a_test_counts_against_its_skip(project, spoil):
    trial = Trial(project, skip("S.a")).ran(passes("S.a"))
    whole = project.read("0.log")
    project.write("0.log", spoil(whole))
    assert trial.tightened() == [(["S.a"],)]
    trial.logs.append(project.write("whole.log", whole).name)
    assert trial.tightened() == [(["S.a"],)]
    assert "the program died after S.a had passed" in trial.document["left"][0]["why"]


def numbered(text):
    return "".join(f"1: {line}\n" for line in text.splitlines())


@pytest.mark.parametrize(("status", "other"), [(0, passes("S.b")), (1, needs("S.b", 1, **HALF))])
def test_an_exit_status_that_the_results_explain_does_no_harm(project, status, other):
    trial = Trial(project, skip("S.a")).ran(passes("S.a"), other)
    project.write("0.log", f"{project.read('0.log')}exit status {status}\n")
    assert trial.tightened() == []


def test_no_round_counts_if_a_later_one_is_cut(project):
    trial = Trial(project, override("S.a")).ran(passes("S.a"))
    run = project.read("0.log").partition("==== SUPPORT")[0]
    rounds = [f"Repeating all tests (iteration {number}) . . .\n\n{run}" for number in (1, 2)]
    project.write("0.log", rounds[0] + rounds[1].partition("[ RUN ")[0])
    assert trial.tightened() == [(["S.a"], 0.1, 0.1)]
    project.write("0.log", "".join(rounds))
    assert trial.tightened() == []


def test_a_report_takes_nothing_back(project):
    trial = Trial(project, skip("S.a"))
    report = f"""<testsuites><testsuite name="Free"><testcase name="one" status="run" result="skipped">
        <skipped message="[arch gfx942] {trial.probe["reason"]}"/></testcase></testsuite>
        <testsuite name="S"><testcase name="a" status="run" result="completed"/></testsuite></testsuites>"""
    trial.logs.append(project.write("trial.xml", report).name)
    assert trial.tightened() == [(["S.a"],)]
    assert trial.document["runs"][0]["shortfall"]["remedy"] == "give the text log"


def test_two_configs_with_equal_rules_have_different_canaries(project):
    trial = Trial(project, skip("S.a"))
    project.write("F_ENGINE.toml", project.read(CONFIG))
    assert project.json("probe", "F_ENGINE.toml", "-o", "other.toml")["reason"] != trial.probe["reason"]


@pytest.mark.parametrize(
    ("second", "goes"),
    [
        (None, False),
        (needs("S.a", 1, **HALF), False),
        (skips("S.a", "Engine could not execute bundle"), True),
        (passes("S.a"), True),
    ],
    ids=["untried", "fails", "declines", "passes"],
)
def test_a_config_of_two_engines_needs_a_trial_of_each(project, second, goes):
    engines = "".join(f'[[engines]]\nname = "{name}"\nconfig = "{CONFIG}"\n' for name in ("FAST", "SLOW"))
    trial = Trial(project, skip("S.a"), settings=ONE + engines).ran(passes("S.a"), engine="FAST")
    assert trial.probe["engines"] == ["FAST", "SLOW"]
    if second:
        trial.ran(second, engine="SLOW")
    assert (trial.tightened() == []) == goes


@pytest.mark.parametrize("setup", [{}, {"engine": "OTHER_ENGINE"}, {"arch": "gfx950"}])
def test_a_failure_in_any_given_log_counts(project, setup):
    trial = Trial(project, skip("S.a"), override("S.b")).ran(passes("S.a"), passes("S.b"))
    failures = log(*(fails(test, block(mismatched=0, **HALF)) for test in ("S.a", "S.b")), **setup)
    trial.logs.append(project.write("ci.log", failures).name)
    assert trial.tightened() == [(["S.b"], 0.1, 0.1), (["S.a"],)]


@pytest.mark.parametrize(("verifier", "goes"), [("gpu_ref", False), ("golden", True)])
def test_a_test_with_golden_data_must_have_been_compared_with_it(project, verifier, goes):
    trial = Trial(project, override("S.a"))
    cases = json.loads(project.read("b/S/sweep.json"))
    cases["cases"][0]["golden"] = {"path": "golden/a/tensors.dvc"}
    project.write("b/S/sweep.json", json.dumps(cases))
    project.write("b/S/golden/a/tensors.dvc", "outs: []")
    assert (trial.ran(passes("S.a", verifier)).tightened() == []) == goes
    assert goes or "run `dvc pull`" in trial.document["left"][0]["why"]


# The gate and the hook


@pytest.mark.parametrize(("old_name", "left"), [("Old.Run", []), ("L.a", [(["L.a", "S.a"], 0.01, 0.01)])])
def test_the_two_names_of_a_ported_test_stay_or_go_together(repo, old_name, left):
    trial = Trial(repo, override(old_name, "S.a"))
    sweep(repo, "b/S", {"id": "a", "former": old_name}, "b", "c")
    repo.commit()
    assert trial.ran(passes("S.a"), passes("L.a")).tightened() == left
    repo.git("add", CONFIG)
    assert repo.run("hook").status == 0


def test_only_the_rules_whose_edit_the_gate_or_the_hook_would_refuse_stay(repo):
    trial = Trial(repo, skip("L.a"), skip("S.a"), override("S.b"), override("S.c"))
    sweep(repo, "b/S", {"id": "a", "former": "L.a"}, "b", "c")
    trial.ran(needs("L.a", 1), *map(passes, ["S.a", "S.b", "S.c"]))
    assert trial.tightened() == [(["L.a"],), (["S.a"],)]
    assert "`unported-rule`" in trial.document["left"][1]["why"]


def test_a_write_names_the_comments_that_went(project):
    trial = Trial(project, "\n# Hangs now and then.", skip("S.a")).ran(passes("S.a"))
    shown = project.run("tighten", CONFIG, *trial.logs, "--write").out
    assert "These comments went with their rules:\n  # Hangs now and then.\n" in shown


@pytest.mark.parametrize(
    ("second", "left"),
    [
        (None, [(["gfx1151"], ["S.a"])]),
        (needs("S.a", 1, **HALF), [(["gfx1151"], ["S.a"])]),
        (passes("S.a"), []),
    ],
    ids=["untried", "fails", "passes"],
)
def test_only_the_pairs_in_use_need_a_trial(project, second, left):
    pairs = ["gfx942/linux", "gfx1151/windows"]
    trial = Trial(project, skip("S.a"), settings=f"targets = {json.dumps(pairs)}\n").ran(passes("S.a"))
    assert trial.probe["targets"] == pairs
    if second:
        trial.ran(second, arch="gfx1151", platform="windows")
    assert trial.tightened() == left
