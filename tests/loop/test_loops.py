"""Both loops, closed on the stand-in harness. Its runs judge the edits; tollint's own claims do not."""

import json
import os
import tomllib
from fnmatch import fnmatchcase

import pytest

from tests.loop.world import CONFIG, DEVICES, defaults, generate

SEEDS = range(int(os.environ.get("TOLLINT_LOOP_SEEDS", "6")))
ROUNDING = 1.0001  # float32, printed with few digits


def run_everywhere(project, standin, config, *flags, seed):
    """The logs' paths, and the results by test and arch. A run that crashes is repeated without the test."""
    logs, results = [], {}
    for arch, device in DEVICES.items():
        log, by_name = standin.run("world.toml", config, device, *flags, seed=seed)
        logs.append(project.write(f"{arch}.log", log))
        for name, result in by_name.items():
            results.setdefault(name, {})[arch] = result
            if result.outcome == "crashed":
                others = f"{flags[0] if flags else '--gtest_filter=*'}-{name}"
                again = standin.log("world.toml", config, device, others, seed=seed)
                logs.append(project.write(f"{arch}-again.log", again))
    return logs, results


def tollint(project, *arguments):
    run = project.run(*arguments, "--format", "json")
    assert run.status == 0, run.whole
    return json.loads(run.out)


def pairs(before, after):
    return [(name, arch, before[name][arch], after[name][arch]) for name in before for arch in DEVICES]


def bound(results, rtol):
    """The atol that the five printed rows of each output prove to be enough, at this rtol."""
    values = [0]
    for output in (output for result in results for output in result.outputs if output["rows"]):
        values += [output["atol"], *(1.01 * diff - rtol * abs(ref) for ref, diff in output["rows"])]
        if output["mismatches"] > 5:
            values.append(1.01 * output["rows"][-1][1])
    return max(values)


def causes(results):
    """Why a test failed, on any arch."""
    found = set()
    for result in (result for result in results.values() if result.outcome in ("failed", "crashed")):
        if result.fate:
            found.add(result.fate)
            continue
        for output in result.outputs:
            excess = [diff / (output["atol"] + output["rtol"] * abs(ref)) for ref, diff in output["rows"]]
            if output["nans"]:
                found.add("nan")
            elif excess and output["rms"]:
                found.add("rms")
            elif excess:
                bulk = output["mismatches"] >= 0.05 * output["size"]
                found.add("bulk" if bulk else "large" if max(excess) >= 20 else "narrow")
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_suggest_cures_the_narrow_failures_and_touches_nothing_else(project, standin, seed):
    world = generate(project, seed, skip_the_crash=False)
    logs, before = run_everywhere(project, standin, CONFIG, seed=seed)
    failed = {name: found for name, results in before.items() if (found := causes(results))}
    curable = {name for name, found in failed.items() if found == {"narrow"}}
    assert set().union(*failed.values()) >= {"narrow", "bulk", "large", "nan", "engine-error", "rms"}
    assert ({"crash"} in failed.values()) == bool(seed % 2)
    assert any(len(set(defaults(world.tests[name]))) == 2 for name in curable)
    assert any("bundle" not in world.tests[name] for name in curable)
    assert any("atol" in rule.keys and rule.matches(name) for rule in world.rules for name in curable)

    report = tollint(project, "suggest", CONFIG, *logs, "--write")
    _, after = run_everywhere(project, standin, CONFIG, seed=seed)

    assert {failure["test"]: failure["sort"] for failure in report["failures"]} == {
        name: "curable" if name in curable else "unmeasured" if found == {"rms"} else "defect"
        for name, found in failed.items()
    }
    for name, arch, old, new in pairs(before, after):
        if name not in curable:
            assert (new.outcome, new.tolerances) == (old.outcome, old.tolerances), (name, arch)
            continue
        assert new.outcome == ("passed" if old.outcome == "failed" else old.outcome), (name, arch)
        atol, rtol = (max(output[key] for output in old.outputs) for key in ("atol", "rtol"))
        needed = max(atol, bound(before[name].values(), rtol))
        for output in new.outputs:
            assert output["rtol"] >= rtol, name
            assert atol <= output["atol"] <= 2 * 2 * 1.1 * needed, name  # headroom, sharing, two digits
    text = project.read(CONFIG)
    assert all(comment in text for rule in world.rules for comment in rule.comments)


def survivor(rule, config):
    """What is left of a rule in the edited config, or None."""
    for entry in config.get(rule.table, []):
        if "reason" in entry and entry["reason"] != rule.keys["reason"]:
            continue
        if "reason" in entry or set(entry["filters"]) & set(rule.filters):
            return entry
    return None


def matched(filters, world):
    return [name for name in world.tests if any(fnmatchcase(name, glob) for glob in filters)]


def measured(result):
    """It was compared element by element, and passed or printed numbers."""
    plain = not any(output["nans"] or output["rms"] for output in result.outputs)
    return result.outcome in ("passed", "failed") and not result.fate and plain


def below_default(rule, world):
    largest = max(max(defaults(world.tests[name])) for name in matched(rule.filters, world))
    return "atol" in rule.keys and min(rule.keys["atol"], rule.keys["rtol"]) < largest


def is_unneeded(rule, world, trial, config):
    """Its tests all passed the trial, and would run at the trial's values without it."""
    names = matched(rule.filters, world)
    scope = rule.keys.get("archs", [""])
    archs = [arch for arch, device in DEVICES.items() if any(part in device for part in scope)]
    results = [trial[name][arch] for name in names for arch in archs]
    others = [other for other in world.rules if "atol" in other.keys and other is not rule]
    entangled = any(survivor(other, config) and any(map(other.matches, names)) for other in others)
    passed = all(measured(result) and result.outcome == "passed" for result in results)
    is_removable = "reason" in rule.keys or all("bundle" in world.tests[name] for name in names)
    return passed and is_removable and not entangled and not below_default(rule, world)


def limits(world, trial, config):
    """For each override that survived with full evidence, its entry and its bound."""
    entries = config.get("tolerance_overrides", [])
    winners = {name: entry for entry in entries for name in matched(entry["filters"], world)}
    for rule in (rule for rule in world.rules if "atol" in rule.keys):
        entry = survivor(rule, config)
        won = [name for name, winner in winners.items() if winner is entry]
        evidence = [result for name in matched(rule.filters, world) for result in trial[name].values()]
        if not won or below_default(rule, world) or not all(map(measured, evidence)):
            continue
        # A pass says no more than that the values of the trial are enough.
        results = [result for name in won for result in trial[name].values()]
        tried = [output["atol"] for result in results for output in result.outputs]
        floor = max(*tried, *(max(defaults(world.tests[name])) for name in won))
        yield rule, entry, max(floor, bound(results, entry["rtol"]))


def assert_accepted(repo):
    """The gate and the hook let the edit in the work tree pass."""
    gate = repo.run("diff", "--fail-on", "weakened")
    assert gate.status == 0, gate.whole
    repo.git("add", CONFIG)
    hook = repo.run("hook")
    assert hook.status == 0, hook.whole


def assert_no_harm(before, after):
    """No test is weaker, none that passed fails, and each that runs again passes."""
    for name, arch, old, new in pairs(before, after):
        if old.outcome == "passed":
            assert new.outcome == "passed", (name, arch)
        elif old.outcome == "skipped" and new.outcome != "skipped":
            assert new.outcome == "passed" and not new.fate, (name, arch)
        for was, now in zip(old.tolerances, new.tolerances, strict=True):
            assert all(b <= a for a, b in zip(was, now, strict=True)), name


@pytest.mark.parametrize("seed", SEEDS)
def test_tighten_takes_back_what_the_trial_shows_to_be_spare(repo, standin, seed):
    project, world = repo, generate(repo, seed, skip_the_crash=True)
    project.commit()
    _, before = run_everywhere(project, standin, CONFIG, seed=seed)
    probe = tollint(project, "probe", CONFIG, "-o", "trial.toml")
    logs, trial = run_everywhere(
        project, standin, "trial.toml", f"--gtest_filter={probe['filter']}", seed=seed
    )
    assert {result.outcome for result in trial[probe["canary"]].values()} == {"skipped"}

    tollint(project, "tighten", CONFIG, *logs, "--write")
    assert_accepted(project)
    _, after = run_everywhere(project, standin, CONFIG, seed=seed)
    text = project.read(CONFIG)
    config = tomllib.loads(text)

    assert_no_harm(before, after)

    for suite in ("Unneeded", "Mixed"):
        name = f"Smoke/{suite}.Correctness/0"
        assert after[name]["gfx942"].outputs[0]["atol"] < before[name]["gfx942"].outputs[0]["atol"]
    assert "quick_Declined_*" not in text

    for rule in world.rules:
        assert not survivor(rule, config) or all(comment in text for comment in rule.comments), rule

    concessions = [rule for rule in world.rules if rule.table != "validator_overrides"]
    unneeded = [rule for rule in concessions if is_unneeded(rule, world, trial, config)]
    assert {rule.table for rule in unneeded} == {"tolerance_overrides", "test_skips"}
    assert [rule for rule in unneeded if survivor(rule, config)] == []

    [one_sided] = [n for n in matched(["quick_Skipped_*"], world) if causes(trial[n]) == {"engine-error"}]
    assert [result.outcome for result in after[one_sided].values()] == ["passed", "skipped"]

    lowered = list(limits(world, trial, config))
    assert any(rule.keys["atol"] > 2.5 * limit for rule, _, limit in lowered)
    assert [(entry, limit) for _, entry, limit in lowered if entry["atol"] > 2.5 * limit * ROUNDING] == []


# Bad evidence


def spoiled_logs(project, standin, world, config, *flags, seed):
    """By the way in which they fall short, the logs of `world` from each device."""

    def logs(kind, *more, spoil=lambda log: log, config=config):
        return [
            project.write(
                f"{kind}-{arch}.log", spoil(standin.log(world, config, device, *flags, *more, seed=seed))
            )
            for arch, device in DEVICES.items()
        ]

    def cut(log):
        return log[: log.rindex("[----------] Global test environment tear-down")]

    def crashed(log):
        return cut(log) + "[ RUN      ] Smoke/Last.Launch/0\nMemory access fault by GPU node-1\n"

    def under_ctest(log):
        lines = "".join(f"1: {line}\n" for line in log.splitlines())
        return f"    Start 1: run\n{lines}1/1 Test #1: run ....***Exception: SegFault  0.04 sec\n"

    yield "other engine", logs("engine", "--test-engine", "OTHER_ENGINE")
    yield "cut", logs("cut", spoil=cut)
    yield "crash", logs("crash", spoil=crashed)
    yield "died at exit", logs("exit", spoil=lambda log: f"{log}Segmentation fault (core dumped)\n")
    yield "died under CTest", logs("ctest", spoil=under_ctest)
    for arch, device in DEVICES.items():
        standin.log(world, config, device, *flags, f"--gtest_output=xml:{arch}.xml", seed=seed)
    yield "report", [f"{arch}.xml" for arch in DEVICES]


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_bad_evidence_gives_tighten_nothing_and_spoils_no_good_trial(repo, standin, seed):
    generate(repo, seed, skip_the_crash=True)
    repo.commit()
    original = repo.read(CONFIG)
    _, before = run_everywhere(repo, standin, CONFIG, seed=seed)
    selection = "--gtest_filter=" + tollint(repo, "probe", CONFIG, "-o", "trial.toml")["filter"]
    spoiled = dict(spoiled_logs(repo, standin, "healthy.toml", "trial.toml", selection, seed=seed))

    repo.write(CONFIG, original + '[[tolerance_overrides]]\nfilters = ["*"]\natol = 900\nrtol = 900\n')
    tollint(repo, "probe", CONFIG, "-o", "branch.toml")
    branch, _ = run_everywhere(repo, standin, "branch.toml", selection, seed=seed)
    spoiled["other branch"] = [log.rename(f"branch-{log.name}") for log in branch]
    repo.write(CONFIG, original)

    for kind, logs in spoiled.items():
        assert repo.run("tighten", CONFIG, *logs, "--write").status in (0, 2)
        assert repo.read(CONFIG) == original, kind

    good, _ = run_everywhere(repo, standin, "trial.toml", selection, seed=seed)
    del spoiled["other branch"]  # a green trial of other rules is refused
    tollint(repo, "tighten", CONFIG, *good, *(log for logs in spoiled.values() for log in logs), "--write")
    assert repo.read(CONFIG) != original
    assert_accepted(repo)
    assert_no_harm(before, run_everywhere(repo, standin, CONFIG, seed=seed)[1])


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_bad_evidence_gives_suggest_nothing(project, standin, seed):
    generate(project, 2 * seed, skip_the_crash=False)
    original = project.read(CONFIG)
    spoiled = dict(spoiled_logs(project, standin, "world.toml", CONFIG, seed=seed))
    project.write(
        "branch.toml",
        original + '[[tolerance_overrides]]\nfilters = ["quick_Narrow_*"]\natol = 2e-6\nrtol = 0\n',
    )
    spoiled["other branch"], _ = run_everywhere(project, standin, "branch.toml", seed=seed)

    for kind, logs in spoiled.items():
        assert project.run("suggest", CONFIG, *logs, "--write").status in (0, 2)
        assert project.read(CONFIG) == original, kind
