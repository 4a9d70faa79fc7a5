"""Makes from a seed a project, its config, and the truth about its tests that only the stand-in knows.

Each `quick` sweep and `Smoke` suite has a part to play, so that every seed meets every kind of rule and
failure. The `full` and `Full` ones get rules and errors at random.
"""

import json
import random
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import tomlkit

DEVICES = {"gfx942": "gfx942:sramecc+:xnack-", "gfx1201": "gfx1201"}
CONFIG = "config/ENGINE.toml"
DTYPES = {"fp32": "float", "fp16": "half", "bfp16": "bfloat16"}
DEFAULTS = {  # in the order of DTYPES
    "Matmul": (1e-5, 1e-2, 1e-2),
    "Reduction": (1e-5, 1e-2, 5e-2),
    "Pointwise": (1e-5, 1e-3, 1e-2),
    "Layernorm": (1e-4, 1e-3, 1e-2),
    "BatchnormBackward": (2e-3, 4e-4, 3e-3),
}
AILMENTS = ("narrow", "bulk", "large", "nan", "engine-error", "declined", "uncompared")


@dataclass
class Rule:
    table: str
    filters: list[str]
    keys: dict
    comments: list[str]

    def matches(self, name):
        return any(fnmatchcase(name, glob) for glob in self.filters)

    def __str__(self):
        above, beside = self.comments
        keys = "".join(f"\n{key} = {json.dumps(value)}" for key, value in self.keys.items())
        return f"\n{above}\n[[{self.table}]]\nfilters = {json.dumps(self.filters)}{keys}  {beside}\n"


def defaults(test):
    return [output["default"] for output in test["outputs"]]


@dataclass
class World:
    random: random.Random
    tests: dict[str, dict] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def sweep(self, tier, name, statistics=False):
        """Six cases. With `statistics`, each has a second output, which is always float."""
        node, folder = self.random.choice(list(DEFAULTS)), f"bundles/{tier}/{name}/Default"
        default = dict(zip(DTYPES.values(), DEFAULTS[node], strict=True))
        types = {"Y": "${case.dtype}"} | ({"MEAN": "float"} if statistics else {})
        tensors = [{"uid": u, "name": t, "data_type": d} for u, (t, d) in enumerate(types.items(), 1)]
        ports = {f"{tensor['name'].lower()}_tensor_uid": tensor["uid"] for tensor in tensors}
        cases, tests = [], []
        for size in (512, 2048):
            for suffix, dtype in DTYPES.items():
                case = f"{size}_{suffix}"
                values = {"dtype": dtype, "size": size}
                cases.append({"id": case, "values": values, "metadata": {"format_version": 1}})
                outputs = [
                    {"tensor": tensor, "dtype": kind, "default": default[kind], "size": size}
                    for tensor, kind in zip(types, (dtype, "float"), strict=False)
                ]
                bundle = f"{folder}/sweep.json#{case}"
                tests.append(self.test(f"{tier}_{name}_Default.{case}", outputs, bundle=bundle))
        template = {"nodes": [{"type": f"{node}Attributes", "outputs": ports}], "tensors": tensors}
        self.files[f"{folder}/graph.template.json"] = json.dumps(template)
        self.files[f"{folder}/sweep.json"] = json.dumps({"version": 1, "cases": cases})
        return tests

    def suite(self, name, count=3, mixed=False):
        """C++ tests, each with a default of its own. If `mixed`, each has a second output, in half."""
        output = {"tensor": "Y", "dtype": "float", "size": 1024}
        second = [{"tensor": "H", "dtype": "half", "size": 1024, "default": 1e-2}] if mixed else []
        return [
            self.test(
                f"{name}/{i}", [output | {"default": self.random.choice((1e-5, 3e-4))}, *second], param=str(i)
            )
            for i in range(count)
        ]

    def test(self, name, outputs, **keys):
        self.tests[name] = {"name": name, **keys, "outputs": outputs}
        return self.tests[name]

    def rule(self, table, filters, **keys):
        """No two rules of a table share a filter, so a filter tells which rule survived an edit."""
        taken = {glob for rule in self.rules if rule.table == table for glob in rule.filters}
        if filters := [glob for glob in dict.fromkeys(filters) if glob not in taken]:
            number = len(self.rules)
            comments = [f"# Why rule {number} is here.", f"# An aside on rule {number}."]
            self.rules.append(Rule(table, filters, keys, comments))

    def override(self, filters, factor):
        """Its atol is `factor` times the largest default of its tests."""
        tests = [t for name, t in self.tests.items() if any(fnmatchcase(name, glob) for glob in filters)]
        largest = max(max(defaults(test)) for test in tests)
        atol = float(f"{largest * factor:.2g}")
        self.rule("tolerance_overrides", filters, atol=atol, rtol=min(atol, self.random.choice((largest, 1))))

    def skip(self, filters, **keys):
        self.rule("test_skips", filters, **keys, reason=f"Reason {len(self.rules)}.")

    def ail(self, test, ailment, archs=tuple(DEVICES), hidden=False):
        """Errors are sized by the tolerance in force or, if `hidden`, so that a loose one covers them."""
        if ailment in ("crash", "engine-error", "declined", "uncompared"):
            if "bundle" in test or ailment == "crash":
                test["fate"] = dict.fromkeys(archs, ailment)
            return
        output = self.random.choice(test["outputs"])
        if ailment == "nan":
            output["nan"] = dict.fromkeys(archs, True)
            return
        allowance = 2 * output["default"]
        in_force = [r.keys for r in self.rules if "atol" in r.keys and r.matches(test["name"])]
        if in_force:
            given = in_force[-1]["atol"] + in_force[-1]["rtol"]
            allowance = min(allowance, given) if hidden and ailment != "large" else given
        low, high = (100, 200) if ailment == "large" else (2, 4)
        output["error"] = {arch: allowance * self.random.uniform(low, high) for arch in archs}
        output["share"] = 0.3 if ailment == "bulk" else self.random.choice((0.002, 0.03))

    def some_archs(self):
        return self.random.sample(list(DEVICES), self.random.randint(1, 2))

    def plant_overrides(self):
        loose = self.sweep("quick", "Loose", statistics=self.random.random() < 0.5)
        self.override(["quick_Loose_*_fp16", loose[0]["name"]], 100)
        self.override(["quick_Loose_*_bfp16"], 50)
        for test in loose[:3]:
            self.ail(test, "narrow", self.some_archs(), hidden=True)

        self.sweep("quick", "Unneeded")
        self.suite("Smoke/Unneeded.Correctness")
        self.override(["quick_Unneeded_*"], 5)
        self.override(["Smoke/Unneeded.*"], 10)

        tight = self.sweep("quick", "Tight")
        self.override([tight[0]["name"]], 0.5)
        self.override([tight[3]["name"]], 1.5)
        self.ail(tight[3], "narrow")

        # Under its override each of these is green. At its defaults only the float output would fail.
        for test in self.suite("Smoke/Mixed.Correctness", mixed=True):
            test["outputs"][0]["error"] = dict.fromkeys(DEVICES, self.random.uniform(7e-4, 9e-4))
            test["outputs"][1] |= {
                "error": dict.fromkeys(DEVICES, self.random.uniform(3e-3, 9e-3)),
                "share": 0.03,
            }
        self.override(["Smoke/Mixed.*"], self.random.choice((4, 10)))

        # This override is stricter than the default of its half output, which it makes fail.
        [strict] = self.suite("Smoke/Strict.Correctness", 1, mixed=True)
        strict["outputs"][1] |= {"error": dict.fromkeys(DEVICES, 4e-3), "share": 0.03}
        self.rule("tolerance_overrides", [strict["name"]], atol=1e-3, rtol=1e-3)

        declined = self.sweep("quick", "Declined")
        self.override(["quick_Declined_*"], 5)
        for test in self.random.sample(declined, 2):
            self.ail(test, "declined", self.some_archs())

    def plant_skips(self):
        tests = self.random.sample(self.sweep("quick", "Skipped"), 6)
        self.skip([tests[0]["name"]])
        self.skip([tests[1]["name"]], archs=["gfx12"])
        self.skip([tests[2]["name"], tests[3]["name"]])
        self.ail(tests[2], "engine-error", ["gfx1201"])
        self.skip([tests[4]["name"]], archs=["xnack-"])
        self.ail(tests[4], "nan", ["gfx942"])
        self.skip([tests[5]["name"]])
        self.ail(tests[5], "uncompared")

    def plant_failures(self):
        for test in self.sweep("quick", "Narrow", statistics=True)[:5]:
            self.ail(test, "narrow", self.some_archs())
        self.ail(self.suite("Smoke/Narrow.Correctness")[1], "narrow", self.some_archs())
        tests = self.random.sample(self.sweep("quick", "Broken"), 6)
        for test, ailment in zip(tests, ("bulk", "large", "nan", "engine-error", "narrow"), strict=False):
            self.ail(test, ailment, self.some_archs())
        self.rule(
            "validator_overrides", [tests[4]["name"]], tensors=["Y"], validator="rms", rms_threshold=1e-9
        )

    def scatter(self):
        tests = self.sweep("full", "Gemm") + self.sweep("full", "Norm", statistics=True)
        tests += self.suite("Full/Sort.Keys") + self.suite("Full/Sort.Pairs")
        globs = [
            "full_Gemm_*",
            "full_Norm_*",
            "full_*fp16",
            "full_*_fp32",
            "full_*.512_*",
            "full_Norm_*_bfp16",
        ]
        globs += ["Full/*", "Full/Sort.Keys/?", "Full/Sort.*/[01]"]

        def filters():
            pools = (globs, [test["name"] for test in tests])
            return [self.random.choice(self.random.choice(pools)) for _ in range(self.random.randint(1, 2))]

        for _ in range(self.random.randint(3, 6)):
            self.override(filters(), self.random.choice((0.5, 2, 10, 40, 40)))
        for _ in range(self.random.randint(1, 3)):
            scope = self.random.choice(({}, {"archs": ["gfx9"]}, {"archs": ["gfx120"]}))
            self.skip(filters(), **scope, **self.random.choice(({}, {}, {"platforms": ["linux"]})))
        for test in self.random.sample(tests, 8):
            ailment = self.random.choice(("narrow",) * 7 + AILMENTS)
            self.ail(test, ailment, self.some_archs(), hidden=self.random.random() < 0.7)


def healed(test):
    """The same test, as another engine or another branch runs it without any error."""
    outputs = [{key: one[key] for key in ("tensor", "dtype", "default", "size")} for one in test["outputs"]]
    return {key: value for key, value in test.items() if key != "fate"} | {"outputs": outputs}


def generate(project, seed, skip_the_crash):
    """Writes the project and its two worlds. With an odd seed, the last test crashes on gfx1201."""
    world = World(random.Random(seed))
    for step in world.random.sample(
        [world.plant_overrides, world.plant_skips, world.plant_failures, world.scatter], 4
    ):
        step()
    if seed % 2:
        world.ail(world.suite("Smoke/Fault.Launch", 1)[0], "crash", ["gfx1201"])
        if skip_the_crash:
            world.skip(["Smoke/Fault.*"], archs=["gfx1201"])

    for path, text in world.files.items():
        project.write(path, text)
    project.names(*(name for name, test in world.tests.items() if "bundle" not in test))
    settings = {"configs": ["config"], "bundles": ["bundles"], "tests": ["tests.txt"]}
    project.write("tollint.toml", tomlkit.dumps(settings | {"archs": list(DEVICES), "platforms": ["linux"]}))
    project.write(CONFIG, "[meta]\nversion = 1\n" + "".join(map(str, world.rules)))
    project.write("world.toml", tomlkit.dumps({"tests": list(world.tests.values())}))
    project.write("healthy.toml", tomlkit.dumps({"tests": list(map(healed, world.tests.values()))}))
    return world
