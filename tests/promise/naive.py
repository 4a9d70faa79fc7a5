"""A slow and obvious model of the harness and its CI, which shares no code with tollint.

It reads a repository from disk and spells out every test's fate. Its globs have only `*`, and its C++
only plain `TEST`s.
"""

import json
import re
import struct
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

import yaml

LABELS = [prefix + tier for prefix in ("", "ffm-") for tier in ("quick", "standard", "comprehensive", "full")]
FAMILY = {"gfx90a": "gfx90a", "gfx942": "gfx94X", "gfx1100": "gfx110X"}
"""The archs that generated files name, each with what CI calls it."""
EVERY_FAMILY = FAMILY | {"gfx950": "gfx950", "gfx1151": "gfx1151", "gfx1200": "gfx120X"}
"""With one more arch for each way to fall under those files' rules. The settings' `archs` do not count."""
DTYPES = ("float", "half", "bfloat16")
DEFAULTS = {
    "ConvolutionFwdAttributes": (1e-5, 1e-1, 1e-1),
    "BatchnormAttributes": (4e-3, 4e-3, 8e-3),
    "BatchnormBackwardAttributes": (2e-3, 4e-4, 3e-3),
    "MatmulAttributes": (1e-5, 1e-2, 1e-2),
    "ReductionAttributes": (1e-5, 1e-2, 5e-2),
    "PointwiseAttributes": (1e-5, 1e-3, 1e-2),
    "LayernormAttributes": (1e-4, 1e-3, 1e-2),
}
RULE_KEYS = {
    "tolerance_overrides": {"filters", "atol", "rtol"},
    "validator_overrides": {"filters", "tensors", "validator", "rms_threshold"},
    "test_skips": {"filters", "reason", "archs", "platforms"},
}
TIER_KEYS = {"test_patterns", "exclude", "exclude_linux", "exclude_windows", "labels", "description"}
CASE_KEYS = {"id", "values", "metadata", "absent_tensors", "add_tensors", "node_patches", "tensor_patches"}
METADATA_KEYS = {"format_version", "notes", "seed", "gpu_architecture", "minimum_vram_mb"}
METADATA_KEYS |= {"enforcement_level", "expected_rejection"}


class Output(NamedTuple):
    name: str
    default: float | None


# Nothing tells what a C++ test's outputs are called, so any glob over tensors may hit one.
CPP_OUTPUTS = {name: Output(name, None) for name in ("Op_0::Y", "Op_0::MEAN", "Op_0::AUX", "other")}


class Test(NamedTuple):
    outputs: dict | None  # by uid; None if the test does not load
    metadata: dict
    claims: set  # of (engine, arch, platform)
    unmodelled: dict
    gtest_skips: int = 0


class Grade(NamedTuple):
    validator: str
    limits: tuple | None  # (atol, rtol) or (rms threshold,); None for a default that nobody knows


class Fate(NamedTuple):
    """What one engine does with one test on one target."""

    labels: set
    labels_alone: set  # those that it would have if no tier file lay beside the engine's
    skipped_by: set  # each counts by itself, since the other may be lifted later
    claimed: bool
    grades: dict  # by uid, for the outputs that are compared


class World(NamedTuple):
    tests: dict
    fates: dict  # by name, then (engine, arch, platform); only tests that load and are not disabled
    unmodelled: dict  # by engine
    sleeping: dict  # the fates that the other tests would have, once they are repaired or enabled


def load(path, otherwise=None):
    return json.loads(path.read_text("utf-8")) if path.exists() else otherwise


def parse_yaml(text):
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def beyond(known, mapping):
    return {key: value for key, value in mapping.items() if key not in known}


def fill(part, values, uid=None):
    if isinstance(part, dict):
        return {key: fill(value, values, part.get("uid", uid)) for key, value in part.items()}
    if isinstance(part, list):
        return [fill(value, values, uid) for value in part]
    if isinstance(part, str) and (found := re.fullmatch(r"\$\{case\.(\w+)\}", part)):
        own = next((entry for entry in values.get("tensors", []) if entry["uid"] == uid), {})
        return (values | own)[found[1]]
    return part


def patch(target, change):
    target.update(change.get("set", {}))
    for key in change.get("remove", []):
        target.pop(key, None)


def expand(template, case, version):
    """A case's graph, or None if a placeholder has no value."""
    absent = case.get("absent_tensors", []) if version == 2 else []
    kept = [tensor for tensor in template["tensors"] if tensor["uid"] not in absent]
    try:
        graph = fill(template | {"tensors": kept}, case["values"])
    except KeyError:
        return None
    for node in graph["nodes"]:
        for ports in (node.get("inputs", {}), node["outputs"]):
            ports.update({port: None for port, uid in ports.items() if uid in absent})
    graph["tensors"] += case.get("add_tensors", [])
    for change in case.get("node_patches", []):
        for index, node in enumerate(graph["nodes"]):
            if change["node"] in (index, node["name"]):
                patch(node.setdefault(change["section"], {}), change)
    for change in case.get("tensor_patches", []):
        for tensor in graph["tensors"]:
            if tensor["uid"] == change["uid"]:
                patch(tensor, change)
    return graph


def outputs_of(graph):
    uids = [uid for node in graph["nodes"] for port, uid in node["outputs"].items() if "_tensor_uid" in port]
    return {
        tensor["uid"]: Output(
            tensor.get("name") or f"uid={tensor['uid']}",
            max(DEFAULTS[node["type"]][DTYPES.index(tensor["data_type"])] for node in graph["nodes"]),
        )
        for tensor in graph["tensors"]
        if tensor["uid"] in uids and not tensor.get("virtual")
    }


def claimed(engine, support):
    return {(engine, arch, platform) for arch, platforms in support.items() for platform in platforms}


def bundle_name(root, folder, test):
    return ".".join(re.sub(r"\W", "_", part) for part in ("_".join(folder.relative_to(root).parts), test))


def sweep_tests(root, folder):
    sweep, template = load(folder / "sweep.json"), load(folder / "graph.template.json")
    for case in sweep["cases"]:
        metadata = case.get("metadata", {})
        graph = expand(template, case, sweep.get("version", 1))
        claims = set()
        for engine, groups in load(folder / "support.json", {}).get("claims", {}).items():
            for group in groups:
                if case["id"] in group["cases"]:
                    claims |= claimed(engine, group["support"])
        outputs = outputs_of(graph) if graph and "format_version" in metadata else None
        unmodelled = beyond(CASE_KEYS, case) | beyond(METADATA_KEYS, metadata)
        yield bundle_name(root, folder, case["id"]), Test(outputs, metadata, claims, unmodelled)


def single_test(root, file):
    metadata = load(file.with_suffix(".meta.json"))
    if metadata is None:
        loads, metadata = not any(file.parent.glob(f"{file.stem}.tensor*")), {}
    else:
        loads = "format_version" in metadata
    claims = set()
    for engine, support in load(file.with_suffix(".support.json"), {}).get("claims", {}).items():
        claims |= claimed(engine, support)
    test = Test(outputs_of(load(file)) if loads else None, metadata, claims, beyond(METADATA_KEYS, metadata))
    return bundle_name(root, file.parent, file.stem), test


def bundle_tests(root):
    for file in sorted(root.rglob("*.json")):
        if (file.parent / "sweep.json").exists() and (file.parent / "graph.template.json").exists():
            if file.name == "sweep.json":
                yield from sweep_tests(root, file.parent)
        elif file.stem.split(".")[-1] not in ("meta", "support", "sweep", "template"):
            yield single_test(root, file)


def cpp_tests(root):
    for file in sorted(root.rglob("*.cpp")):
        for suite, test, body in re.findall(r"(?ms)^TEST\((\w+), (\w+)\)(.*?)^}", file.read_text("utf-8")):
            yield f"{suite}.{test}", Test(CPP_OUTPUTS, {}, set(), {}, body.count("GTEST_SKIP"))


def matches(name, globs, platform="linux"):
    fold = str.lower if platform == "windows" else str
    return any(fnmatchcase(fold(name), fold(glob)) for glob in globs)


@cache
def ctest_suites(text, platform):
    """The (labels, patterns, excludes) of each suite that a tier file gives on one platform."""
    document = parse_yaml(text)
    tiers = {}
    for key, tier in document["test_categories"].items():
        excludes = tier.get("exclude", [])
        excludes += tier.get(f"exclude_{platform}", [])  # in place, so that it leaks through an anchor
        tiers[key] = (tier.get("labels", []), tier["test_patterns"], list(excludes))
    blocks = []
    for key, block in document.get("exclude_gpu", {}).items():
        arch, _, system = key.removeprefix("exclude_gpu_").partition("_")
        if system in ("", platform):
            blocks.append((arch, block))
    suites = list(tiers.values())
    for label in {label for _, block in blocks for label in block["labels"] if label.startswith("ex_gpu_")}:
        wanted = label.removeprefix("ex_gpu_")
        pool = [block for arch, block in blocks if fnmatchcase(wanted, arch.replace("X", "*"))]
        pooled = [pattern for block in pool for pattern in block["test_patterns"]]
        for key, (labels, patterns, excludes) in tiers.items():
            if any(key in block["labels"] for block in pool):
                suites.append(([*labels, label], patterns, excludes + pooled))
    return suites


def asked_for(suites, siblings, arch):
    """By label, the (patterns, excludes) that CI runs on an arch. Arch labels are provider-wide."""
    declared = {label for labels, _, _ in siblings for label in labels if label.startswith("ex_gpu_")}
    family = EVERY_FAMILY[arch]
    tried = [family, *(family[:end] + "X" for end in range(len(family) - 1, 4, -1))]
    picked = {f"ex_gpu_{name}" for name in [name for name in tried if f"ex_gpu_{name}" in declared][:1]}
    return [
        (label, patterns, excludes)
        for labels, patterns, excludes in suites
        for label in LABELS
        if label in labels
        and declared.intersection(labels) == picked
        and not {f"{label}_exclude", f"{label}_therock_ci_exclude"}.intersection(labels)
    ]


def float32(*numbers):
    return tuple(struct.unpack("f", struct.pack("f", number))[0] for number in numbers)


def grade(rules, output, platform):
    limits = None if output.default is None else float32(output.default, output.default)
    for rule in rules["tolerance_overrides"]:
        limits = float32(rule["atol"], rule["rtol"])
    result = Grade("allclose", limits)
    for rule in rules["validator_overrides"]:
        if matches(output.name, rule["tensors"], platform):
            rms = rule["validator"] == "rms"
            result = Grade(rule["validator"], float32(rule["rms_threshold"]) if rms else limits)
    return result


def labels_of(name, runs):
    return {label for label, take, leave in runs if matches(name, take) and not matches(name, leave)}


def fate(name, test, config, runs, runs_alone, where):
    _, arch, platform = where
    rules = {
        table: [rule for rule in config.get(table, []) if matches(name, rule["filters"], platform)]
        for table in RULE_KEYS
    }
    locked = test.metadata.get("gpu_architecture", arch) != arch
    skipped = any(
        any(part in arch for part in rule.get("archs") or [""])
        and platform in (rule.get("platforms") or [platform])
        for rule in rules["test_skips"]
    )
    level, rejected = test.metadata.get("enforcement_level", "full"), test.metadata.get("expected_rejection")
    outputs = CPP_OUTPUTS if test.outputs is None else test.outputs  # a broken graph tells nothing either
    compared = outputs if level == "full" and not rejected else {}
    return Fate(
        labels_of(name, runs),
        labels_of(name, runs_alone),
        {cause for cause, applies in (("config", skipped), ("metadata", locked)) if applies},
        where in test.claims,
        {uid: grade(rules, output, platform) for uid, output in compared.items()},
    )


def unmodelled_in(config, tiers):
    found = [beyond({"meta", *RULE_KEYS}, config), tiers.get("execution_settings", {}).get("environment")]
    found += [beyond(keys, rule) for table, keys in RULE_KEYS.items() for rule in config.get(table, [])]
    found += [beyond(TIER_KEYS, tier) for tier in tiers["test_categories"].values()]
    return sorted(json.dumps(part, sort_keys=True) for part in found if part)


def read(root):
    settings = tomllib.loads((root / "tollint.toml").read_text("utf-8"))
    tests = dict(pair for folder in settings["bundles"] for pair in bundle_tests(root / folder))
    tests |= dict(pair for folder in settings["sources"] for pair in cpp_tests(root / folder))
    world = World(tests, {}, {}, {})
    for name, test in tests.items():
        is_alive = test.outputs is not None and not re.search(r"(^|[./])DISABLED_", name)
        (world.fates if is_alive else world.sleeping)[name] = {}
    for file in sorted(root.glob("*/config/*.toml")):
        engine, config = file.stem, tomllib.loads(file.read_text("utf-8"))
        own = file.parent.parent / f"{engine}_test_categories_integration.yaml"
        text = (own if own.exists() else own.with_name("test_categories_integration.yaml")).read_text("utf-8")
        world.unmodelled[engine] = unmodelled_in(config, parse_yaml(text))
        for platform in ("linux", "windows"):
            suites = ctest_suites(text, platform)
            texts = [sibling.read_text("utf-8") for sibling in own.parent.glob("*test_categories*.yaml")]
            siblings = [suite for other in texts for suite in ctest_suites(other, platform)]
            for arch in EVERY_FAMILY:
                where, runs = (engine, arch, platform), asked_for(suites, siblings, arch)
                runs_alone = asked_for(suites, suites, arch)
                for name, fates in (world.fates | world.sleeping).items():
                    fates[where] = fate(name, tests[name], config, runs, runs_alone, where)
    return world


def may_pass_more(old, new):
    if old.validator != new.validator:
        return True
    if old.limits is None or new.limits is None:
        return old.limits != new.limits
    return any(after > before for before, after in zip(old.limits, new.limits, strict=True))


def harms(old, new, names, uids):
    """Every (harm, subject) between two worlds.

    `names` gives each surviving test's new name, and `uids`, by old name, its renumbered outputs.
    """
    found = {
        ("unmodelled", engine)
        for engine in old.unmodelled
        if old.unmodelled[engine] != new.unmodelled[engine]
    }
    for name, fates in old.fates.items():
        if names.get(name) not in new.fates:
            found.add(("dropped", name))
            continue
        was, now = old.tests[name], new.tests[names[name]]
        if (
            was.unmodelled != now.unmodelled
            or now.gtest_skips > was.gtest_skips
            or now.metadata.get("minimum_vram_mb", 0) > was.metadata.get("minimum_vram_mb", 0)
        ):
            found.add(("unmodelled", name))
        for where, before in fates.items():
            after = new.fates[names[name]][where]
            if before.labels - after.labels:
                found.add(("deselected", name))
            if after.skipped_by - before.skipped_by:
                found.add(("skipped", name))
            if before.claimed and not after.claimed:
                found.add(("unclaimed", name))
            for uid, earlier in before.grades.items():
                later = after.grades.get(uids[name].get(uid, uid))
                if later is None:
                    found.add(("uncompared", name))
                elif may_pass_more(earlier, later):
                    found.add(("loosened", name))
    return sorted(found)


def concessions(old, new, names):
    """Every (harm, name) that the rules hold ready for a test which does not run there today.

    It does not load, is disabled, or a sibling's arch label silences its tier file. The change that wakes it
    need show no edit of those rules, so the gate stops this one.
    """
    found = set()
    for name, fates in old.fates.items():
        for where, after in new.fates.get(names.get(name), {}).items():
            if fates[where].labels_alone - after.labels_alone:
                found.add(("deselected", name))
    for name, fates in old.sleeping.items():
        later = (new.fates | new.sleeping).get(names.get(name))
        for where, before in fates.items() if later else ():
            after = later[where]
            if "config" in after.skipped_by - before.skipped_by:
                found.add(("skipped", name))
            for uid in before.grades.keys() & after.grades.keys():
                if may_pass_more(before.grades[uid], after.grades[uid]):
                    found.add(("loosened", name))
    return sorted(found)
