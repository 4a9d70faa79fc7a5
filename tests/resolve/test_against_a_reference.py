"""`resolve`, `diff`, the proofs and the safe fixes, against the rules applied one test at a time."""

import itertools
import json
import random
import struct
from fnmatch import fnmatchcase

import pytest

from tests.support import config, override, skip, validator
from tollint import harness
from tollint.commands.resolve import resolve, resolved_fields
from tollint.output.edits import fields
from tollint.output.json_writer import dump
from tollint.project.changes import diff_of
from tollint.project.checking import check
from tollint.project.checkout import Options
from tollint.project.comparison import compare_files
from tollint.project.fixes import plan_fixes, write_fixes
from tollint.project.workspace import Workspace

NAMES = [
    f"{''.join(suite)}.{test}" for suite in itertools.product("aAb", repeat=2) for test in ("a", "b", "ab")
]
WORDS = ["".join(word) for size in range(1, 6) for word in itertools.product("abx.", repeat=size)]
ARCHS = ["gfx90a", "gfx1100", "gfx1151", "gfx1201", "gfx942"]
ARCH_VALUES = ["gfx90a", "gfx11", "gfx1100", "gfx1"]
ALIKE = {
    arch: [other for other in harness.ARCHS if all((part in arch) == (part in other) for part in ARCH_VALUES)]
    for arch in ARCHS
}
"""All the known archs, each under the one from which no skip can tell it."""
TARGETS = [(arch, platform) for arch in ARCHS for platform in ("linux", "windows")]
VALUES = [0, 0.1, 0.10000000001, 0.2, 0.5]


def random_rule(rng, pieces="aAb.****?"):
    filters = ["".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(rng.randint(1, 3))]
    filters = [text for text in filters if text != "*.*"] or ["*"]
    kind = rng.choice(["override", "override", "skip", "validator"])
    if kind == "override":
        return {"kind": kind, "filters": filters, "atol": rng.choice(VALUES), "rtol": rng.choice(VALUES)}
    if kind == "validator":
        tensors = rng.sample(["*", "a", "a*", "*b"], rng.randint(1, 2))
        return {"kind": kind, "filters": filters, "tensors": tensors, "rms_threshold": rng.choice([0.1, 0.2])}
    archs = rng.sample(ARCH_VALUES, rng.randint(0, 2))
    platforms = rng.sample(["linux", "windows"], rng.randint(0, 1))
    return {
        "kind": kind,
        "filters": filters,
        "archs": archs,
        "platforms": platforms,
        "reason": str(rng.random()),
    }


def edited(rng, rules, **options):
    rules = [rule for rule in rules if rng.random() < 0.85]
    if rng.random() < 0.4:
        rng.shuffle(rules)
    for _ in range(rng.randint(0, 2)):
        rules.insert(rng.randint(0, len(rules)), random_rule(rng, **options))
    return rules


def text_of(rules):
    writers = {"override": override, "skip": skip, "validator": validator}
    entries = (
        {key: value for key, value in rule.items() if key not in ("kind", "filters")} for rule in rules
    )
    return config(
        *(writers[rule["kind"]](*rule["filters"], **keys) for rule, keys in zip(rules, entries, strict=True))
    )


def takes(globs, name, platform):
    fold = str.lower if platform == "windows" else str
    return any(fnmatchcase(fold(name), fold(glob)) for glob in globs)


def matching(rules, kind, name, platform):
    return [rule for rule in rules if rule["kind"] == kind and takes(rule["filters"], name, platform)]


def override_of(rules, name, platform):
    return next(reversed(matching(rules, "override", name, platform)), None)


def validator_of(rules, name, tensor, platform):
    found = [
        rule
        for rule in matching(rules, "validator", name, platform)
        if takes(rule["tensors"], tensor, platform)
    ]
    return found[-1] if found else None


def skip_of(rules, name, arch, platform, dialect=None):
    for rule in matching(rules, "skip", name, dialect or platform):
        if (not rule["archs"] or any(part in arch for part in rule["archs"])) and platform in (
            rule["platforms"] or [platform]
        ):
            return rule
    return None


def held(values):
    return values and tuple(struct.unpack("f", struct.pack("f", values[key]))[0] for key in ("atol", "rtol"))


def tolerance_change(old, new, name, platform):
    before, after = held(override_of(old, name, platform)), held(override_of(new, name, platform))
    if before == after:
        return None
    if not (before and after):
        return "restored" if before else "overridden", before, after
    rose, fell = (
        any(a > b for a, b in zip(x, y, strict=True)) for x, y in ((after, before), (before, after))
    )
    return "mixed" if rose and fell else "loosened" if rose else "tightened", before, after


def validator_changes(old, new, name):
    pairs = (
        [validator_of(side, name, tensor, "linux") for side in (old, new)]
        for tensor in ("a", "ab", "ax", "b", "x")
    )
    thresholds = {tuple(rule and rule["rms_threshold"] for rule in pair) for pair in pairs}
    return {pair for pair in thresholds if pair[0] != pair[1]}


def skip_changes(old, new, name, dialect=None):
    for arch, platform in TARGETS:
        before, after = (bool(skip_of(side, name, arch, platform, dialect)) for side in (old, new))
        if before != after:
            yield from ((f"{other}/{platform}", "skipped" if after else "unskipped") for other in ALIKE[arch])


def as_json(fields):
    return json.loads("".join(dump(fields)))


def changes_between(project, old, new, settings=""):
    project.write("old.toml", text_of(old))
    project.write("new.toml", text_of(new))
    project.write("tollint.toml", settings)
    with Workspace(Options()) as workspace:
        return as_json(fields.diff_fields(diff_of(compare_files(workspace, "old.toml", "new.toml"))))[
            "changes"
        ]


def resolved(arch, platform):
    with Workspace(Options(archs=[arch], platforms=[platform])) as workspace:
        return as_json(resolved_fields(resolve(workspace.now, "E.toml")))["tests"]


@pytest.mark.parametrize("seed", range(30))
def test_resolve(project, seed):
    rng = random.Random(seed)
    rules = [random_rule(rng) for _ in range(8)]
    project.write("E.toml", text_of(rules))
    project.names(*NAMES)
    for arch, platform in TARGETS:
        found = {
            test["name"]: (held(test["override"]), test["skip"] and test["skip"]["reason"])
            for test in resolved(arch, platform)
        }
        assert found == {
            name: (
                held(override_of(rules, name, platform)),
                (skip_of(rules, name, arch, platform) or {}).get("reason"),
            )
            for name in NAMES
        }


@pytest.mark.parametrize("seed", range(120))
def test_diff(project, seed):
    rng = random.Random(seed)
    old = [random_rule(rng) for _ in range(6)]
    new = edited(rng, old)
    project.names(*NAMES)
    expected = set()
    for name in NAMES:
        linux, windows = (tolerance_change(old, new, name, platform) for platform in ("linux", "windows"))
        expected |= {(name, None, linux)} if linux else set()
        expected |= {(name, "windows", windows)} if windows and windows != linux else set()
        expected |= {(name, "validator", pair) for pair in validator_changes(old, new, name)}
        expected |= {(name, *change) for change in skip_changes(old, new, name)}
    found = set()
    for change in changes_between(project, old, new):
        for name in change["tests"]:
            if "targets" in change:
                found |= {(name, target, change["kind"]) for target in change["targets"]}
            elif change["kind"] != "validator":
                found.add(
                    (
                        name,
                        change.get("platform"),
                        (change["kind"], held(change["before"]), held(change["after"])),
                    )
                )
            elif "platform" not in change:
                found.add(
                    (
                        name,
                        "validator",
                        tuple(change[side].get("rms_threshold") for side in ("before", "after")),
                    )
                )
    assert found == expected


@pytest.mark.parametrize("seed", range(60))
def test_the_targets_in_use_only_shorten_the_lists_of_targets(project, seed):
    rng = random.Random(seed)
    old = [random_rule(rng) for _ in range(6)]
    new = edited(rng, old)
    project.names(*NAMES)
    settings = 'archs = ["gfx90a", "gfx1100"]\nplatforms = ["linux"]'
    whole, short = changes_between(project, old, new), changes_between(project, old, new, settings)
    for change, shortened in zip(whole, short, strict=True):
        targets, named = set(change.pop("targets", ())), set(shortened.pop("targets", ()))
        assert shortened == change
        assert targets & {"gfx90a/linux", "gfx1100/linux"} <= named <= targets
        assert bool(named) == bool(targets)


def ways(old, new, name):
    """How one name changes under Linux globs."""
    found = {tolerance_change(old, new, name, "linux"), *validator_changes(old, new, name)} - {None}
    return found | set(skip_changes(old, new, name, "linux"))


@pytest.mark.parametrize("seed", range(60))
def test_diff_without_names_misses_no_change_and_invents_none(project, seed):
    rng = random.Random(seed)
    pieces = "ab***" if seed % 2 else "ab***?"
    old = [random_rule(rng, pieces) for _ in range(4)]
    new = edited(rng, old, pieces=pieces)
    reported = set()
    for change in changes_between(project, old, new):
        if "targets" in change:
            claimed = {(target, change["kind"]) for target in change["targets"]}
        elif change["kind"] == "validator":
            claimed = {tuple(change[side].get("rms_threshold") for side in ("before", "after"))}
        else:
            claimed = {(change["kind"], held(change["before"]), held(change["after"]))}
        assert claimed <= ways(old, new, change["example"]), change
        reported |= claimed
    assert {way for word in WORDS if "." not in word for way in ways(old, new, word)} <= reported


def winners(rules, names):
    won = []
    for name, (arch, platform) in itertools.product(
        names, [*TARGETS, ("gfx1x", "linux"), ("x", "linux"), ("x", "windows"), ("gfx1x", "windows")]
    ):
        won.append(skip_of(rules, name, arch, platform))
        if arch == "x":
            won += [
                override_of(rules, name, platform),
                *(validator_of(rules, name, t, platform) for t in ("a", "ax", "xb", "x")),
            ]
    return won


@pytest.mark.parametrize("seed", range(60))
def test_a_rule_is_proved_shadowed_exactly_when_it_never_wins(project, seed):
    rng = random.Random(seed)
    rules = [random_rule(rng, "ab***?") for _ in range(7)]
    text = text_of(rules)
    project.write("E.toml", text)
    lines = [number for number, line in enumerate(text.splitlines(), 1) if line.startswith("[[")]
    won = {id(rule) for rule in winners(rules, [word for word in WORDS if "." not in word])}
    with Workspace(Options(select=["shadowed-rule"])) as workspace:
        reported = [finding.position.line for finding in check(workspace, ["E.toml"]).findings]
    assert reported == [line for line, rule in zip(lines, rules, strict=True) if id(rule) not in won]


def test_safe_fixes_leave_every_test_as_it_was(project):
    project.names(*NAMES)
    fixed = 0
    for seed in range(40):
        rng = random.Random(seed)
        project.write("E.toml", text_of([random_rule(rng, [*"aAb.****?", "[ab]"]) for _ in range(6)]))
        before = [resolved(*target) for target in TARGETS]
        for expect_more in (True, False):
            with Workspace(Options()) as workspace:
                planned = plan_fixes(workspace.now, check(workspace, ["E.toml"]).findings, unsafe=False)
            assert expect_more or not planned
            write_fixes(planned)
            fixed += len(planned)
        assert [resolved(*target) for target in TARGETS] == before
    assert fixed > 20
