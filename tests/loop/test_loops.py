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
    """The logs' paths and further arguments for tollint, and the results by test and arch."""
    arguments, results = [], {}
    for arch, device in DEVICES.items():
        log, by_name = standin.run("world.toml", config, device, *flags, seed=seed)
        arguments.append(project.write(f"{arch}.log", log))
        if any(result.outcome == "crashed" for result in by_name.values()):
            arguments += ["--arch", arch, "--platform", "linux"]  # the log ends before it says so
        for name, result in by_name.items():
            results.setdefault(name, {})[arch] = result
    return arguments, results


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
    return passed and not entangled and not below_default(rule, world)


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
        # Only a failure shows a C++ test's default, and a pass says no more than that the default is enough.
        if all("bundle" in world.tests[name] or causes(trial[name]) for name in won):
            results = [result for name in won for result in trial[name].values()]
            floor = max(max(defaults(world.tests[name])) for name in won)
            yield rule, entry, max(floor, bound(results, entry["rtol"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_tighten_takes_back_what_the_trial_shows_to_be_spare(project, standin, seed):
    world = generate(project, seed, skip_the_crash=True)
    _, before = run_everywhere(project, standin, CONFIG, seed=seed)
    probe = tollint(project, "probe", CONFIG, "-o", "trial.toml")
    logs, trial = run_everywhere(
        project, standin, "trial.toml", f"--gtest_filter={probe['filter']}", seed=seed
    )
    assert {result.outcome for result in trial[probe["canary"]].values()} == {"skipped"}

    tollint(project, "tighten", CONFIG, *logs, "--write")
    _, after = run_everywhere(project, standin, CONFIG, seed=seed)
    text = project.read(CONFIG)
    config = tomllib.loads(text)

    for name, arch, old, new in pairs(before, after):
        test = world.tests[name]
        if old.outcome == "passed":
            assert new.outcome == "passed", (name, arch)
        elif old.outcome == "skipped" and new.outcome != "skipped":
            assert new.outcome == "passed" and not new.fate, (name, arch)
        for was, now, default in zip(old.tolerances, new.tolerances, defaults(test), strict=True):
            restored = "bundle" not in test and now == pytest.approx((default, default, 0))
            assert restored or all(b <= a for a, b in zip(was, now, strict=True)), name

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
