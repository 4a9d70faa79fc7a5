"""`targets` in the settings: pairs of an arch and a platform, in place of every arch on every platform."""

import json

import pytest

from tests.support import config, skip

PAIRS = ["gfx942/linux", "gfx1151/linux", "gfx1151/windows", "gfx1201/windows"]
TIERS = {
    "test_categories": {"quick": {"test_patterns": ["A.*"], "labels": ["quick"]}},
    "exclude_gpu": {
        "exclude_gpu_gfx94X_windows": {"test_patterns": ["A.*"], "labels": ["quick", "ex_gpu_gfx94X"]},
        "exclude_gpu_gfx120X": {"test_patterns": ["A.y"], "labels": ["quick", "ex_gpu_gfx120X"]},
    },
}


def settings(project, pairs=PAIRS, more=""):
    project.write("tollint.toml", f'tests = ["tests.txt"]\ntargets = {json.dumps(pairs)}\n{more}')


@pytest.fixture
def team(repo):
    repo.names("A.x", "A.y", "A.z")
    repo.write("config/E.toml", config(skip("A.x", archs=["gfx1151"])))
    repo.write("test_categories_integration.yaml", json.dumps(TIERS))
    settings(repo)
    repo.commit()
    return repo


def counted(project, *flags):
    return [row["target"] for row in project.json("coverage", *flags)["engines"]]


@pytest.mark.parametrize(
    "command",
    [
        "coverage",
        "check",
        "explain A.z",
        "explain A.y",
        "tiers",
        "tiers --arch gfx1201",
        "resolve --arch gfx1201",
        "probe E -o trial.toml",
    ],
)
def test_commands(team, snapshot, command):
    assert team.run(*command.split()).whole == snapshot


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", PAIRS),
        ("--platform windows", PAIRS[2:]),
        ("--arch gfx942", ["gfx942/linux"]),
        ("--arch gfx942 --platform windows", ["gfx942/windows"]),
        ("--arch gfx950", ["gfx950/linux", "gfx950/windows"]),
    ],
)
def test_flags_choose_among_the_pairs_or_go_beyond_them(team, flags, expected):
    assert counted(team, *flags.split()) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('platforms = ["linux"]', PAIRS[:2]),
        ('archs = ["gfx942", "gfx12"]', ["gfx942/linux", "gfx1201/windows"]),
        ('targets = ["gfx120/linux"]', ["gfx1200/linux", "gfx1201/linux"]),
        ('targets = []\narchs = ["gfx942"]', ["gfx942/linux", "gfx942/windows"]),
    ],
)
def test_per_config(team, keys, expected):
    settings(team, more=f'[[per-config]]\nconfigs = ["config"]\n{keys}\n')
    assert counted(team) == expected


def test_a_bad_pair_is_an_error(team):
    settings(team, ["gfx942"])
    run = team.run("check")
    assert run.status == 2
    assert "write a name such as gfx942/linux" in run.err


def test_a_skip_for_an_unused_pair_is_no_mistake(team):
    team.write("config/E.toml", config(skip("A.x", archs=["gfx942"], platforms=["windows"])))
    assert team.checks("config") == []


@pytest.mark.parametrize("pairs", [PAIRS, ["gfx942/linux"], ["gfx1151/linux", "gfx942/windows"]])
@pytest.mark.parametrize("target", ["gfx942/windows", "gfx1201/windows", "gfx1201/linux", "gfx950/linux"])
def test_no_choice_of_targets_hides_a_new_skip(team, pairs, target):
    arch, platform = target.split("/")
    team.write("config/E.toml", team.read("config/E.toml") + skip("A.z", archs=[arch], platforms=[platform]))
    settings(team, pairs)
    [change] = [change for change in team.changes() if change["kind"] == "skipped"]
    assert change["targets"] == [target]
    assert team.run("diff", "--fail-on", "skipped").status == 1


def test_a_diff_lists_the_pairs_of_both_sides(team):
    team.write("config/E.toml", team.read("config/E.toml") + skip("A.z"))
    settings(team, ["gfx942/linux"])
    [change] = [change for change in team.changes() if change["kind"] == "skipped"]
    assert change["targets"] == PAIRS
