"""Engines that share a config, have none, or have several tier files."""

import json
import tomllib

import pytest

from tests.support import config, override, skip, sweep

SETTINGS = 'configs = ["config"]\ntiers = ["*_integration.yaml"]\nbundles = ["bundles"]\narchs = ["gfx942"]\n'
GATE = ("diff", "--fail-on", "weakened", "--max-factor", "1")


def tiers(prefix):
    return f"{prefix}_test_categories_integration.yaml".removeprefix("_")


def tier(*patterns, label="quick", exclude=()):
    entry = {"test_patterns": patterns, "labels": [label], "exclude": exclude}
    return json.dumps({"test_categories": {label: entry}})


def claim(project, suite, *engines):
    claims = {name: [{"cases": ["a"], "support": {"gfx942": ["linux"]}}] for name in engines}
    project.write(f"bundles/quick/{suite}/support.json", json.dumps({"version": 1, "claims": claims}))


def entry(name, config=None, tiers=None):
    keys = {"name": name, "config": config and f"config/{config}.toml", "tiers": tiers}
    return "[[engines]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value)


PAIR = entry("hipkernel:mixLeft", "hipkernel_mix") + entry("hipkernel:mixRight", "hipkernel_mix")


@pytest.fixture
def lab(repo):
    """Two engines share a config, MAIN has two tier files, and two engines have no config."""
    for suite in ("Left", "Right", "Main", "Deep", "Spin", "SpinBack"):
        sweep(repo, f"bundles/quick/{suite}", "a", "b")
    claim(repo, "Left", "hipkernel:mixLeft")
    claim(repo, "Right", "hipkernel:mixRight")
    claim(repo, "Main", "MAIN")
    claim(repo, "Spin", "hipkernel:spin")
    claim(repo, "SpinBack", "hipkernel:spin_back")
    repo.write("config/MAIN.toml", config(override("*Main.b", atol=1e-9, rtol=1e-9)))
    repo.write("config/hipkernel_mix.toml", config(skip("*Left.b")))
    repo.write(tiers("MAIN"), tier("quick_Main.*"))
    repo.write(tiers("MAIN_slow_ref"), tier("quick_Deep.*", label="full"))
    repo.write(tiers("hipkernel_mix"), tier("quick_Left.*", "quick_Right.*"))
    repo.write(tiers("hipkernel_spin"), tier("quick_Spin.*"))
    repo.write(tiers("hipkernel_spin_back"), tier("quick_SpinBack.*"))
    repo.write("tollint.toml", SETTINGS + PAIR)
    repo.commit()
    return repo


def runs(project, *arguments):
    rows = project.json("coverage", "--platform", "linux", *arguments)["engines"]
    return {row["engine"]: row["runs"] for row in rows}


EVERY = {
    "MAIN": 4,
    "hipkernel:mixLeft": 3,
    "hipkernel:mixRight": 3,
    "hipkernel:spin": 2,
    "hipkernel:spin_back": 2,
}


@pytest.mark.parametrize(
    "command",
    [
        "coverage --arch gfx942 --platform linux",
        "explain quick_Spin.a",
        "explain hipkernel:spin quick_Spin.a",
        "resolve config/hipkernel_mix.toml --skipped",
        "tiers MAIN",
        "probe hipkernel:spin -o trial.toml",
        "check",
    ],
)
def test_commands(lab, snapshot, command):
    assert lab.run(*command.split()).whole == snapshot


def test_every_command_counts_every_engine(lab):
    assert runs(lab) == EVERY
    assert [one["engine"] for one in lab.json("explain", "quick_Main.a")["engines"]] == list(EVERY)
    for name, number in EVERY.items():
        told = lab.json("resolve", name)
        assert (told["engine"], sum(test["runs"] for test in told["tests"])) == (name, number)
        assert runs(lab, name) == {name: number}
    lab.run("report", "-o", "page.html")
    assert all(name in lab.read("page.html") for name in EVERY)


def test_a_file_stands_for_all_its_engines(lab):
    both = {"hipkernel:mixLeft": 3, "hipkernel:mixRight": 3}
    for word in ("hipkernel_mix", "config/hipkernel_mix.toml", tiers("hipkernel_mix")):
        assert runs(lab, word) == both
    assert runs(lab, tiers("MAIN_slow_ref")) == {"MAIN": 2}


def test_engines_of_one_config_may_have_their_own_tier_files(lab):
    lab.write(tiers("hipkernel_mixRight"), tier("quick_Right.a"))
    assert runs(lab) == EVERY | {"hipkernel:mixRight": 1}


def test_the_settings_can_list_an_engine_without_a_config(lab):
    lab.write("tollint.toml", SETTINGS + PAIR + entry("TWIN", tiers=[tiers("MAIN")]) + entry("IDLE"))
    assert runs(lab) == EVERY | {"TWIN": 2, "IDLE": 0}


def test_what_belongs_to_no_engine_is_named(lab):
    lab.write("tollint.toml", SETTINGS)
    lab.write(tiers(""), tier("*"))
    remarks = lab.run("coverage").err
    assert "named after hipkernel:mixLeft or hipkernel:mixRight" in remarks
    assert f"{tiers('')} serves no engine" in remarks


def test_init_finds_the_engines(lab, snapshot):
    lab.git("rm", "tollint.toml")
    claim(lab, "Deep", "GHOST")
    assert lab.run("init").whole == snapshot
    assert runs(lab, "--arch", "gfx942") == EVERY


@pytest.mark.parametrize(
    ("files", "claimants", "expected"),
    [
        ({"config/x_a.toml": config()}, ["x:a", "x:a_b"], []),
        ({"config/x_a.toml": "# Also x:a_b.\n" + config()}, ["x:a", "x:a_b"], ["x:a", "x:a_b"]),
        ({"config/both.toml": "# For x:a.\n" + config()}, ["x:a"], ["x:a"]),
        ({f"config/x_a_gfx9{end}.toml": config() for end in (42, 50)}, ["x:a"], ["x:a", "x:a"]),
        ({tiers("x_a"): tier("*")}, ["x:a1", "x:a2"], ["x:a1", "x:a2"]),
    ],
)
def test_init_lists_only_what_the_convention_misses(repo, files, claimants, expected):
    sweep(repo, "bundles/quick/S", "a")
    claim(repo, "S", *claimants)
    for path, text in files.items():
        repo.write(path, text)
    assert repo.run("init").status == 0
    assert [one["name"] for one in tomllib.loads(repo.read("tollint.toml")).get("engines", [])] == expected
    assert set(runs(repo)) >= set(expected)


@pytest.mark.parametrize("path", ["test_categories.yaml", tiers("")])
def test_coverage_counts_tier_files_alone(repo, snapshot, path):
    repo.names("A.x", "A.y", "B.x")
    repo.write(path, tier("A.*", exclude=["*.y"]))
    assert repo.run("coverage").whole == snapshot
    assert set(runs(repo, path).items()) == {(path, 1)}


def test_every_list_of_skips_has_the_tests_that_are_locked_to_another_arch(repo):
    sweep(repo, "bundles/quick/S", "free", {"id": "locked", "metadata": {"gpu_architecture": "gfx950"}})
    repo.write("config/E.toml", config())
    repo.write("tollint.toml", 'bundles = ["bundles"]')
    for form in ("text", "json", "csv", "gtest-filter"):
        asked = ("resolve", "--skipped", "--format", form, "--arch")
        assert "locked" in repo.run(*asked, "gfx942").out
        assert "free" not in repo.run(*asked, "gfx942").out
        assert "locked" not in repo.run(*asked, "gfx950").out
    assert "without --arch" in repo.run("resolve", "--skipped").err
    [lock] = repo.json("coverage", "--arch", "gfx942")["skips"]
    assert (lock["only_arch"], lock["tests"]) == ("gfx950", 1)


# Diffs


@pytest.mark.parametrize(
    "engines",
    [
        entry("hipkernel:mixLeft", "hipkernel_mix")
        + entry("hipkernel:mixRight", "hipkernel_mix", [tiers("MAIN")]),
        PAIR + entry("hipkernel:spin", tiers=[tiers("MAIN")]),
        PAIR + entry("MAIN", "MAIN", [tiers("MAIN")]),
        PAIR + entry("MAIN", "hipkernel_mix") + entry("OTHER", "MAIN"),
        PAIR + entry("hipkernel:spin", "hipkernel_mix", [tiers("hipkernel_spin")]),
    ],
)
def test_giving_any_engine_weaker_files_stops(lab, engines):
    lab.write("tollint.toml", SETTINGS + engines)
    assert lab.run(*GATE).status == 1


def test_what_init_writes_passes_the_gate(lab):
    lab.git("rm", "tollint.toml")
    lab.write("config/hipkernel_spin_gfx942.toml", config(skip("*", archs=["gfx950"])))
    lab.commit()
    lab.run("init")
    assert lab.changes() == []


def test_listing_the_engines_of_a_config_changes_nothing(lab):
    lab.write("tollint.toml", SETTINGS)
    assert lab.changes() == []
    lab.commit()
    lab.write("tollint.toml", SETTINGS + PAIR + entry("hipkernel:spin"))
    assert lab.changes() == []


# New engines

RULES = config(override("*Deep.a", atol=5, rtol=5), skip("*Deep.b"))


def add_engine(project, name="FRESH"):
    project.write(f"config/{name}.toml", RULES)
    project.write(tiers(name), tier("quick_Deep.*", "quick_Main.*", exclude=["*Main.b"]))
    claim(project, "Deep", name)


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_new_engine_weakens_nothing(lab, snapshot, form):
    add_engine(lab)
    lab.write("tollint.toml", SETTINGS + PAIR + entry("FRESH", "FRESH"))
    run = lab.run(*GATE, "--format", form)
    assert run.status == 0
    assert run.whole == snapshot


def test_a_new_engine_may_be_named_like_an_old_one(lab):
    add_engine(lab, "hipkernel_spin_fast")
    assert {change["cause"] for change in lab.changes()} == {"new-engine"}


def test_a_new_engine_excuses_no_other_edit(lab):
    add_engine(lab)
    lab.write("config/hipkernel_mix.toml", config(skip("*Left.*")))
    assert lab.run(*GATE).status == 1


def had_a_tier_file(lab):
    lab.write(tiers("FRESH"), tier("quick_Deep.*"))
    lab.commit()


def had_a_claim(lab):
    claim(lab, "Deep", "FRESH")
    lab.commit()


def had_unreadable_claims(lab):
    lab.write("bundles/quick/Main/support.json", "{")
    lab.commit()


def is_renamed(lab):
    lab.git("rm", "config/MAIN.toml")


def is_split_off(lab):
    lab.write("config/MAIN.toml", RULES)
    lab.commit()
    lab.write("config/MAIN.toml", config())


def serves_an_old_engine_too(lab):
    lab.write("tollint.toml", SETTINGS + PAIR + entry("FRESH", "FRESH") + entry("hipkernel:spin", "FRESH"))


@pytest.mark.parametrize(
    "history",
    [had_a_tier_file, had_a_claim, had_unreadable_claims, is_renamed, is_split_off, serves_an_old_engine_too],
)
def test_an_engine_that_ran_before_is_not_new(lab, history):
    history(lab)
    add_engine(lab)
    run = lab.run(*GATE)
    assert run.status == 1
    assert "config/FRESH.toml" in run.err


@pytest.mark.parametrize("stem", ["hipkernel_spin", "hipkernel_sp", "hipkernel_spin_gfx942", "MAIN_slow_ref"])
def test_a_first_config_stops(lab, stem):
    lab.write(f"config/{stem}.toml", RULES)
    assert lab.run(*GATE).status == 1


@pytest.mark.parametrize(
    "stem", ["MAIN_gfx942", "MAIN-gfx11X", "MAIN_gfx90a_windows", "hipkernel_mix_gfx942"]
)
@pytest.mark.parametrize("has_tier_file", [False, True])
def test_a_config_for_one_arch_of_an_old_engine_is_no_new_engine(lab, stem, has_tier_file):
    lab.write(f"config/{stem}.toml", RULES)
    if has_tier_file:
        lab.write(tiers(stem), tier("quick_Deep.*"))
    run = lab.run(*GATE)
    assert run.status == 1
    assert f"config/{stem}.toml" in run.err


def test_an_engine_named_after_an_arch_is_new_if_claims_name_it(lab):
    add_engine(lab, "MAIN_gfx942")
    assert {change["cause"] for change in lab.changes()} == {"new-engine"}
