"""Random repositories and edits. Every way of asking must give the same answer for every test."""

import copy
import json
import random
import shutil

import pytest

from tests.support import config, override, skip, sweep
from tollint import api
from tollint.commands.explain.document import explanation_fields
from tollint.commands.explain.work import explain
from tollint.commands.log.one_file import log
from tollint.output.json_writer import dump
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace

GLOBS = ["*", "quick_*", "*.a", "*_Conv.*", "*.b*", "Scan.*", "*.Up", "full_*"]
TARGET = {"arch": "gfx942", "platform": "linux"}


def random_entry(rng):
    if rng.random() < 0.6:
        return override(rng.choice(GLOBS), atol=(value := rng.choice([1e-6, 0.03, 0.5])), rtol=value)
    return skip(rng.choice(GLOBS), **rng.choice([{}, {"archs": ["gfx94"]}, {"archs": ["gfx11"]}]))


def random_project(rng):
    return {
        "top": rng.choice([".", "library"]),
        "config": "config/E.toml",
        "bundles": "bundles",
        "sources": "src",
        "tiers": "tiers.yaml",
        "entries": [random_entry(rng) for _ in range(3)],
        "patterns": rng.sample(GLOBS, 3),
        "exclude": [],
        "cases": {folder: dict.fromkeys("ab", "float") for folder in ("quick/Conv", "full/Gemm")},
    }


def edit(rng, state):
    match rng.randrange(9):
        case 0 | 1:
            state["entries"].insert(rng.randint(0, len(state["entries"])), random_entry(rng))
        case 2:
            state["entries"][rng.randrange(3)] = random_entry(rng)
        case 3:
            state["exclude"].append(rng.choice(GLOBS[1:]))
        case 4:
            rng.choice(list(state["cases"].values()))[rng.choice("abc")] = "half"
        case 5:
            state["config"] = rng.choice(["engines/E.toml", "config/deep/E.toml"])
        case 6:
            state["top"] = "moved"
        case _:
            key = rng.choice(["bundles", "sources", "tiers"])
            state[key] = f"new/{state[key]}"


def write(repo, state):
    for path in repo.root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    top = state["top"]
    places = {"configs": state["config"].partition("/")[0]} | {
        key: state[key] for key in ("bundles", "sources", "tiers")
    }
    repo.write(f"{top}/tollint.toml", "".join(f'{key} = ["{path}"]\n' for key, path in places.items()))
    repo.write(f"{top}/{state['config']}", config(*state["entries"]))
    repo.write(f"{top}/{state['sources']}/scan.cpp", "TEST(Scan, Up) {}\nTEST(Scan, Down) {}\n")
    tier = {"test_patterns": state["patterns"], "exclude": state["exclude"], "labels": ["quick"]}
    repo.write(f"{top}/{state['tiers']}", json.dumps({"test_categories": {"quick": tier}}, indent=1))
    for folder, cases in state["cases"].items():
        written = ({"id": id, "dtype": dtype, "size": folder + id} for id, dtype in cases.items())
        sweep(repo, f"{top}/{state['bundles']}/{folder}", *written)


def fates(state):
    """By test: its tolerance, whether it is skipped and whether the tier runs it. `explain` must agree."""
    path, found = f"{state['top']}/{state['config']}", {}
    with Workspace(Options(archs=["gfx942"], platforms=["linux"]), [path]) as workspace:
        for name, (grading, skipped) in api.resolve(path, **TARGET).tests:
            tolerance = grading.grade(*grading.outputs).tolerance
            told = json.loads("".join(dump(explanation_fields(explain(workspace.now, path, name)))))
            assert bool(told["skipped_on"]) == bool(skipped)
            assert (told["outputs"] or [told["override"] or {}])[0].get("atol") == (
                tolerance and tolerance.atol
            )
            found[name] = tolerance and tolerance.atol, bool(skipped), told["tiers"][0]["runs"]
    return found


def expected_changes(before, after):
    for name, (tolerance, skipped, runs) in after.items():
        was, was_skipped, ran = before.get(name, (tolerance, skipped, False))
        if was != tolerance:
            known = was and tolerance
            yield (
                name,
                ("loosened" if tolerance > was else "tightened")
                if known
                else "restored"
                if was
                else "overridden",
            )
        if skipped != was_skipped:
            yield name, "skipped" if skipped else "unskipped"
        if runs != ran:
            yield name, "selected" if runs else "deselected"


def told_by(changes):
    return {(name, change.kind) for change in changes if change.kind != "added" for name in change.tests}


@pytest.mark.parametrize("seed", range(25))
def test_every_way_of_asking_gives_one_answer(repo, monkeypatch, seed):
    rng = random.Random(seed)
    write(repo, old := random_project(rng))
    start, before, new = repo.commit(), fates(old), copy.deepcopy(old)
    for _ in range(rng.randint(2, 4)):
        edit(rng, new)
    write(repo, new)
    expected = set(expected_changes(before, fates(new)))

    changes = api.diff(**TARGET).changes
    assert told_by(changes) == expected
    repo.git("add", "--all")
    assert api.diff(staged=True, **TARGET).changes == changes
    end = repo.commit()
    assert api.diff(start, **TARGET).changes == api.diff(f"{start}...{end}", **TARGET).changes == changes
    printed = repo.changes(f"{start}..{end}", "--arch=gfx942", "--platform=linux", cwd=new["top"])
    assert [(one["kind"], one["tests"]) for one in printed] == [(one.kind, one.tests) for one in changes]

    if new["cases"] == old["cases"]:  # `log` applies every version to today's tests
        logged = []
        for path in (f"{new['top']}/{new[key]}" for key in ("config", "tiers")):
            with Workspace(Options(archs=["gfx942"], platforms=["linux"]), [path]) as workspace:
                logged += [
                    one
                    for entry in log(workspace, path).entries
                    if entry.commit.id == end
                    for one in entry.diff.changes
                ]
        assert told_by(logged) == expected

    repo.git("checkout", "-q", start)
    assert api.diff(f"{start}..{end}", **TARGET).changes == changes
