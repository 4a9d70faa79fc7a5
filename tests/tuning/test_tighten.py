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
    trial.ran(
        *map(passes, ["S.a", "S.b", "L.a", "L.b"]), fails("S.c", block(mismatched=0, **HALF)), arch="gfx90a"
    )
    assert project.run("tighten", CONFIG, *trial.logs).whole == snapshot
    assert project.run("tighten", CONFIG, trial.logs[0]).whole == snapshot


# The trial config


def test_the_filter_takes_the_tests_under_a_rule_and_the_canary(project):
    trial = Trial(project, override("S.[ab]"), skip("L.b"), skip("L.a", archs=["gfx1201"]))
    assert trial.probe["filter"] == "S.a:S.b:L.b:Free.one"
    assert trial.probe["skips"] == [{"line": 9, "filter": "L.b:Free.one"}]
    printed = project.run("probe", CONFIG, "-o", "trial.toml").out.splitlines()
    assert trial.probe["command"] in map(shlex.split, (line for line in printed if "hipdnn_" in line))


def test_if_every_test_is_under_a_rule_the_canary_holds_that_rule_back(project):
    trial = Trial(project, override("*"))
    others = {"S.a", "S.b", "S.c", "Free.one", "L.a", "L.b"} - {trial.probe["canary"]}
    assert trial.ran(*map(passes, sorted(others))).tightened() == [(["*"], 0.1, 0.1)]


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
    assert "give --platform" in project.run("tighten", CONFIG, "0.log").err
    assert project.json("tighten", CONFIG, "0.log", "--platform", "linux")["edits"] == []
    assert project.json("tighten", CONFIG, "0.log", "--platform", "windows")["edits"] != []


@pytest.mark.parametrize("rule", [skip, override])
@pytest.mark.parametrize(
    "result",
    [passes("S.b", "none"), skips("S.b", "Engine could not execute bundle"), passes("L.a")],
    ids=["compared-nothing", "declined", "absent"],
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


@pytest.mark.parametrize(("members", "goes"), [(["P/F.T/0", "P/F.T/1"], True), ([], False)])
def test_a_family_from_the_sources_needs_members_in_the_log(project, members, goes):
    project.write("src/t.cpp", "TEST_P(F, T) {}\nINSTANTIATE_TEST_SUITE_P(P, F, testing::Values(1, 2));\n")
    trial = Trial(project, override("*[FS].[Ta]*"), sources='sources = ["src"]\n')
    assert (trial.ran(passes("S.a"), *map(passes, members)).tightened() == []) == goes


# Skips


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [(["gfx90a"], ["S.a"])]),
        ({"archs": ["gfx9"]}, [(["S.a"], ["gfx90a"])]),
        ({"archs": ["gfx942", "gfx90a", "gfx11"]}, [(["S.a"], ["gfx90a", "gfx11"])]),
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


def test_without_archs_in_the_settings_a_skip_does_not_become_a_list_of_all_others(project):
    trial = Trial(project, skip("S.a"), settings="").ran(passes("S.a"))
    assert trial.tightened() == [(["S.a"],)]
    assert any("`archs`" in remark for remark in trial.document["remarks"])


def test_a_skip_stays_over_an_override_that_is_stricter_than_the_trial(project):
    trial = Trial(project, override("S.a", atol=0.001), skip("S.a")).ran(passes("S.a"))
    assert trial.tightened() == [(["S.a"], 0.001, 0.1), (["S.a"],)]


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


def test_a_test_with_an_unknown_default_goes_back_to_it_and_not_to_a_lower_value(project):
    trial = Trial(project, override("L.*")).ran(needs("L.a", 3e-5), passes("L.b"))
    assert trial.tightened() == [(["L.a"], 6.1e-5, 1e-5)]
    assert trial.document["restored"] == ["L.b"]


def test_a_failure_where_the_test_stays_skipped_does_not_hold_the_override_up(project):
    trial = Trial(project, override("S.a"), skip("S.a", archs=["gfx90a"]), settings=BOTH).ran(passes("S.a"))
    assert trial.ran(fails("S.a", block(mismatched=0)), arch="gfx90a").tightened() == [(["S.a"], ["gfx90a"])]


def test_a_looser_default_in_the_trial_keeps_a_rule_that_lies_below_it(project):
    trial = Trial(project, override("S.a", atol=0.05, rtol=0.05), override("S.b", atol=1, rtol=1))
    trial.ran(passes("S.a"), needs("S.b", 0.2, at=(0.1, 0.1), dtype="HALF"))
    assert trial.tightened() == [(["S.a"], 0.05, 0.05), (["S.b"], 0.41, 0.1)]


def test_where_runs_disagree_about_a_default_the_looser_one_counts(project):
    trial = Trial(project, override("S.*"))
    trial.ran(needs("S.a", 3e-5, dtype="HALF"), needs("S.b", 0.011, **HALF), passes("S.c"))
    assert trial.tightened() == [(["S.*"], 0.023, 0.01)]
    assert trial.document["defaults"] == []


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


def test_an_override_below_every_default_stays_where_the_default_is_unknown(project):
    trial = Trial(project, override("L.a", atol=1e-3, rtol=0)).ran(passes("L.a"))
    assert trial.tightened() == [(["L.a"], 1e-3, 0)]


def test_narrowing_leaves_the_other_filters_where_they_stand(project):
    filters = '[\n  "L.*", # l\n  "S.b", # b\n  "S.a", # a\n]'
    entry = f"[[tolerance_overrides]]\nfilters = {filters}\natol = 1\nrtol = 1\n"
    trial = Trial(project, entry).ran(
        needs("L.a", 3e-5), passes("L.b"), needs("S.a", 0.02, **HALF), passes("S.b")
    )
    trial.tightened()
    assert '  "L.a", # l\n  # On an item that was removed: # b\n  "S.a", # a\n' in project.read(CONFIG)


def test_a_bundle_is_the_canary_rather_than_a_cpp_test(project):
    project.names("Smoke/Conv.Run/0", "quick_Conv.a", "quick_Conv.b")
    project.write(CONFIG, config(skip("*.a")))
    assert project.json("probe", CONFIG, "-o", "trial.toml")["canary"] == "quick_Conv.b"
