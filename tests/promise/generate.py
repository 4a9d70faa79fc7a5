"""Small random repositories, and random edits to them that remember which test is which."""

import copy
import json
import re
from dataclasses import dataclass, field
from random import Random

import yaml

from tests.promise.naive import DEFAULTS, DTYPES, FAMILY, expand

ENGINES = ("ALPHA_ENGINE", "BETA_ENGINE")
ARCHS = list(FAMILY)
PLATFORMS = ["linux", "windows"]
SPELLING = {"float": "fp32", "half": "fp16", "bfloat16": "bfp16"}
TOLERANCES = [1e-6, 1e-4, 2e-3, 0.01, 0.05, 0.3]


@dataclass
class Case:
    """One bundle test. A single graph uses only the id, the metadata and the claims."""

    key: int
    body: dict
    claims: set = field(default_factory=set)


@dataclass
class Bundle:
    folder: str
    graph: dict
    cases: list
    sweep: bool = True
    golden: bool = False
    uids: dict = field(default_factory=dict)

    def name(self, case):
        return f"{self.folder.replace('/', '_')}.{case.body['id'].replace('-', '_')}"


@dataclass
class Cpp:
    key: int
    file: str
    suite: str
    test: str
    body: str


def tensor(uid, name, dtype, dims):
    return {"uid": uid, "name": name, "data_type": dtype, "dims": dims, "virtual": False}


def toml(table):
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())


def support(claims, engine):
    found = {arch: [os for os in PLATFORMS if (engine, arch, os) in claims] for arch in ARCHS}
    return {arch: platforms for arch, platforms in found.items() if platforms}


class Repo:
    def __init__(self, seed):
        self.random, self.count, self.tree = Random(f"repo {seed}"), 0, "bundles"
        self.bundles, self.cpp = [], []
        for folder in ("quick/Conv/Default", "quick/Norm/Default", "standard/Gemm/Large", "full/Norm/Wide"):
            self.bundles.append(self.new_sweep(folder))
        for folder, golden in (("quick/Relu", True), ("quick/Relu", False), ("standard/Pool", True)):
            self.bundles.append(self.new_single(folder, golden))
        for suite in ("GpuScanFp16", "GpuScanBfp16", "GpuSort"):
            self.cpp += [self.new_cpp(suite), self.new_cpp(suite)]
        self.configs = {engine: self.new_config() for engine in ENGINES}
        self.tiers = {engine: self.new_tiers() for engine in ENGINES}
        self.providers = dict(zip(ENGINES, self.pick([("alpha", "beta"), ("both", "both")]), strict=True))
        for edit in self.random.sample(HISTORY, 4):
            edit(self)

    def pick(self, choices):
        return self.random.choice(list(choices))

    def some(self, choices):
        return self.random.sample(choices, self.random.randint(1, len(choices)))

    def chance(self, odds=0.5):
        return self.random.random() < odds

    def fresh(self):
        self.count += 1
        return self.count

    def new_graph(self, dtype, dims):
        ports = {"y_tensor_uid": 2, "mean_tensor_uid": 3}
        node = {"name": "Op_0", "type": self.pick(DEFAULTS), "inputs": {"x_tensor_uid": 1}, "outputs": ports}
        names = {1: "X", 2: "Op_0::Y", 3: "Op_0::MEAN"}
        return {"nodes": [node], "tensors": [tensor(uid, name, dtype, dims) for uid, name in names.items()]}

    def new_claims(self):
        every = [(engine, arch, platform) for engine in ENGINES for arch in ARCHS for platform in PLATFORMS]
        return set(self.some(every)) if self.chance(0.7) else set()

    def new_case(self):
        key, dtype = self.fresh(), self.pick(DTYPES)
        values = {"dtype": dtype, "dims": [key, 64]}
        if self.chance(0.3):
            values["tensors"] = [{"uid": 3, "dtype": "float"}]
        metadata = {"format_version": 1, "notes": "hand-written", "seed": 42}
        body = {"id": f"n{key}-{SPELLING[dtype]}", "values": values, "metadata": metadata}
        return Case(key, body, self.new_claims())

    def new_sweep(self, folder):
        cases = [self.new_case() for _ in range(4)]
        return Bundle(folder, self.new_graph("${case.dtype}", "${case.dims}"), cases)

    def new_single(self, folder, golden):
        case = self.new_case()
        values = case.body.pop("values")
        return Bundle(folder, self.new_graph(values["dtype"], values["dims"]), [case], False, golden)

    def new_cpp(self, suite):
        key = self.fresh()
        return Cpp(key, f"{suite.lower()}.cpp", suite, f"Size{key}", f"    EXPECT_TRUE(run({key}));\n")

    def new_rule(self, table):
        rule = {"filters": [self.glob() for _ in range(self.pick([1, 1, 2]))]}
        if table == "tolerance_overrides":
            return rule | {"atol": self.pick(TOLERANCES), "rtol": self.pick(TOLERANCES)}
        if table == "validator_overrides":
            kind = self.pick(["rms", "rms", "allclose", "allclose_matching_infinities"])
            rule |= {"tensors": [self.pick(["*", "*::Y", "*::MEAN"])], "validator": kind}
            return rule | ({"rms_threshold": self.pick(TOLERANCES)} if kind == "rms" else {})
        rule |= {"archs": self.some(["gfx9", "gfx942", "gfx11"])} if self.chance() else {}
        return (
            rule | {"reason": "flaky"} | ({"platforms": [self.pick(PLATFORMS)]} if self.chance(0.3) else {})
        )

    def new_config(self):
        sizes = {"tolerance_overrides": 3, "validator_overrides": 1, "test_skips": 2}
        return {table: [self.new_rule(table) for _ in range(size)] for table, size in sizes.items()}

    def new_tiers(self):
        never = ["*DISABLED*"]  # one list in several places becomes an anchor

        def tier(patterns, *labels):
            exclude = never if self.chance() else [self.glob()]
            return {
                "description": "a tier",
                "test_patterns": patterns,
                "exclude": exclude,
                "labels": [*labels],
            }

        tiers = {
            "quick": tier(["quick_*", "GpuScan*"], "quick", *self.pick([[], ["ffm-quick"], ["standard"]])),
            "standard": tier(["quick_*", "standard_*", "Gpu*"], "standard", "comprehensive"),
            "full": tier(self.pick([["*"], ["full_*", "standard_*"]]), "full"),
        }
        return {"test_categories": tiers, "execution_settings": {"category_timeouts": {"quick": 300}}}

    def names(self):
        """Each test's name, by the key that it keeps for life."""
        names = {case.key: bundle.name(case) for bundle, case in self.cases()}
        return names | {test.key: f"{test.suite}.{test.test}" for test in self.cpp}

    def cases(self, sweeps_only=False):
        return [(b, case) for b in self.bundles if b.sweep or not sweeps_only for case in b.cases]

    def glob(self):
        name = self.pick(self.names().values())
        suite, test = name.split(".")
        broad = self.pick(["*fp16*", "*Fp16*", "*_bfp16", "*Norm*", "*_fp3*", "quick_Gone*"])
        return self.pick([name, name, f"{suite}.*", f"*.{test}", broad])

    def case(self, sweeps_only=False):
        return self.pick(self.cases(sweeps_only))[1]

    def metadata(self):
        return self.case().body.get("metadata", {})

    def a_sweep(self):
        return self.pick(bundle for bundle in self.bundles if bundle.sweep)

    def rules(self, table):
        return self.configs[self.pick(ENGINES)][table]

    def rule(self, table):
        return self.pick(self.rules(table) or [self.new_rule(table)])

    def tier_file(self):
        return self.tiers[self.pick(ENGINES)]

    def tier(self):
        return self.pick(self.tier_file()["test_categories"].values())

    def discard(self, items, keep=0):
        if len(items) > keep:
            items.pop(self.random.randrange(len(items)))

    def bundle_files(self, bundle):
        if bundle.sweep:
            claims = {
                engine: [
                    {"cases": [case.body["id"]], "support": support(case.claims, engine)}
                    for case in bundle.cases
                    if support(case.claims, engine)
                ]
                for engine in ENGINES
            }
            yield "graph.template.json", bundle.graph
            yield "sweep.json", {"version": 2, "cases": [case.body for case in bundle.cases]}
            if any(claims.values()):
                yield "support.json", {"version": 1, "claims": claims}
            return
        for case in bundle.cases:
            stem = case.body["id"]
            yield f"{stem}.json", bundle.graph
            if "metadata" in case.body:
                yield f"{stem}.meta.json", case.body["metadata"]
            if bundle.golden:
                yield f"{stem}.tensor2.bin", case.key
            if case.claims:
                claims = {engine: support(case.claims, engine) for engine in ENGINES}
                yield f"{stem}.support.json", {"version": 1, "claims": claims}

    def files(self):
        files = {
            f"{self.tree}/{bundle.folder}/{name}": json.dumps(content, indent=1)
            for bundle in self.bundles
            for name, content in self.bundle_files(bundle)
        }
        for test in self.cpp:
            text = files.get(f"src/{test.file}", "#include <gtest/gtest.h>\n")
            files[f"src/{test.file}"] = f"{text}\nTEST({test.suite}, {test.test})\n{{\n{test.body}}}\n"
        settings = {"configs": [], "tiers": [], "bundles": [self.tree], "sources": ["src"]}
        settings |= {"archs": ARCHS[:2], "platforms": ["linux"]}  # these must hide nothing
        for engine, prefix in zip(ENGINES, ("", f"{ENGINES[1]}_"), strict=True):
            config = f"{self.providers[engine]}/config/{engine}.toml"
            tiers = f"{self.providers[engine]}/{prefix}test_categories_integration.yaml"
            files[config] = "[meta]\nversion = 1\n" + "".join(
                f"\n[[{table}]]\n{toml(rule)}"
                for table, rules in self.configs[engine].items()
                for rule in rules
            )
            files[tiers] = yaml.safe_dump(self.tiers[engine], sort_keys=False)
            settings["configs"].append(config)
            settings["tiers"].append(tiers)
        return files | {"tollint.toml": toml(settings)}


# An edit's name says what it tries. Only the model says what came of it: a new skip may hit no test, and a
# rename may take a test out of its tier.
EDITS = {}


def edit(function):
    EDITS[function.__name__] = function
    return function


@edit
def delete_case(repo):
    bundle, case = repo.pick(repo.cases())
    bundle.cases.remove(case)


@edit
def delete_sweep(repo):
    repo.bundles.remove(repo.a_sweep())


@edit
def delete_cpp(repo):
    repo.discard(repo.cpp)


@edit
def disable(repo):
    if repo.chance():
        body = repo.case().body
        body["id"] = f"DISABLED_{body['id']}"
    else:
        test, part = repo.pick(repo.cpp), repo.pick(["suite", "test"])
        setattr(test, part, f"DISABLED_{getattr(test, part)}")


@edit
def break_placeholder(repo):
    if repo.chance():
        repo.case(sweeps_only=True).body["values"].pop(repo.pick(["dtype", "dims"]), None)
    else:
        repo.pick(repo.a_sweep().graph["tensors"])["strides"] = "${case.strides}"


@edit
def drop_metadata(repo):
    if repo.chance(0.7):
        repo.case().body.pop("metadata", None)
    else:
        repo.metadata().pop("format_version", None)


@edit
def enforcement_level(repo):
    repo.metadata()["enforcement_level"] = repo.pick(["buildable", "applicability", "full"])


@edit
def expected_rejection(repo):
    repo.metadata()["expected_rejection"] = repo.chance(0.7)


@edit
def gpu_architecture(repo):
    repo.metadata()["gpu_architecture"] = repo.pick(ARCHS)


@edit
def withdraw_claim(repo):
    case = repo.case()
    case.claims -= set(repo.some(sorted(case.claims) or [None]))


@edit
def virtual_output(repo):
    repo.pick(repo.pick(repo.bundles).graph["tensors"])["virtual"] = True


@edit
def absent_tensor(repo):
    bundle, case = repo.pick(repo.cases(sweeps_only=True))
    case.body["absent_tensors"] = [bundle.uids.get(3, 3)]


@edit
def tensor_patch(repo):
    change = repo.pick([{"virtual": True}, {"data_type": repo.pick(DTYPES)}])
    repo.case(sweeps_only=True).body["tensor_patches"] = [{"uid": 2, "set": change}]


@edit
def remove_port(repo):
    change = {"node": repo.pick([0, "Op_0"]), "section": "outputs", "remove": ["mean_tensor_uid"]}
    repo.case(sweeps_only=True).body.setdefault("node_patches", []).append(change)


@edit
def change_dtype(repo):
    repo.case(sweeps_only=True).body["values"]["dtype"] = repo.pick(DTYPES)


@edit
def change_node(repo):
    repo.pick(repo.bundles).graph["nodes"][0]["type"] = repo.pick(DEFAULTS)


@edit
def loosen(repo):
    repo.rule("tolerance_overrides")[repo.pick(["atol", "rtol"])] *= 2


@edit
def add_override(repo):
    rules = repo.rules("tolerance_overrides")
    rules.insert(repo.random.randint(0, len(rules)), repo.new_rule("tolerance_overrides"))


@edit
def remove_rule(repo):
    repo.discard(repo.rules(repo.pick(["tolerance_overrides", "validator_overrides"])))


@edit
def reorder_rules(repo):
    repo.rules(repo.pick(["tolerance_overrides", "test_skips"])).reverse()


@edit
def widen(repo):
    repo.rule(repo.pick(repo.configs[ENGINES[0]]))["filters"].append(repo.glob())


@edit
def widen_targets(repo):
    repo.rule("test_skips").pop(repo.pick(["archs", "platforms"]), None)


@edit
def skip(repo):
    repo.rules("test_skips").append(repo.new_rule("test_skips"))


@edit
def add_validator(repo):
    repo.rules("validator_overrides").append(repo.new_rule("validator_overrides"))


@edit
def rms_threshold(repo):
    rule = repo.rule("validator_overrides")
    rule.update(validator="rms", rms_threshold=rule.get("rms_threshold", 0.01) * repo.pick([0.5, 2]))


@edit
def exclude(repo):
    repo.tier()["exclude"].append(repo.glob())


@edit
def os_exclude(repo):
    repo.tier().setdefault(f"exclude_{repo.pick(PLATFORMS)}", []).append(repo.glob())


@edit
def narrow_tier(repo):
    repo.discard(repo.tier()["test_patterns"], keep=1)


@edit
def lose_label(repo):
    repo.discard(repo.tier()["labels"])


@edit
def exclude_label(repo):
    labels = repo.tier()["labels"]
    labels.append(repo.pick(labels or ["quick"]) + repo.pick(["_exclude", "_therock_ci_exclude"]))


@edit
def arch_block(repo):
    file, arch = repo.tier_file(), repo.pick([*FAMILY.values(), "gfx11X"])
    keys = list(file["test_categories"])
    block = {
        "test_patterns": [repo.glob()],
        "labels": [*repo.pick([keys, repo.some(keys)]), f"ex_gpu_{arch}"],
    }
    file.setdefault("exclude_gpu", {})[f"exclude_gpu_{arch}{repo.pick(['', '_windows', '_linux'])}"] = block


@edit
def unknown_rule_key(repo):
    repo.rule(repo.pick(repo.configs[ENGINES[0]]))["retries"] = repo.fresh()


@edit
def unknown_tier_key(repo):
    repo.tier()["sample_rate"] = repo.fresh()


@edit
def unknown_case_key(repo):
    repo.pick([repo.metadata(), repo.case(sweeps_only=True).body])["quarantine"] = repo.fresh()


@edit
def extra_args(repo):
    repo.tier()["extra_args"] = [f"--test_prob=0.{repo.fresh()}"]


@edit
def environment(repo):
    repo.tier_file()["execution_settings"]["environment"] = {"SAMPLE": str(repo.fresh())}


@edit
def minimum_vram(repo):
    repo.metadata()["minimum_vram_mb"] = repo.pick([4096, 16384, 65536])


@edit
def gtest_skip(repo):
    test = repo.pick(repo.cpp)
    test.body = f"    if(busy({repo.fresh()})) GTEST_SKIP();\n{test.body}"


# The edits from here on mean no harm.


@edit
def add_test(repo):
    repo.pick(
        [
            lambda: repo.a_sweep().cases.append(repo.new_case()),
            lambda: repo.bundles.append(repo.new_sweep(f"quick/Extra{repo.fresh()}/Default")),
            lambda: repo.bundles.append(repo.new_single("quick/Relu", repo.chance())),
            lambda: repo.cpp.append(repo.new_cpp(repo.pick(repo.cpp).suite)),
        ]
    )()


@edit
def add_output(repo):
    body = repo.case(sweeps_only=True).body
    body["add_tensors"] = [tensor(9, "Op_0::AUX", "float", [1])]
    body.setdefault("node_patches", []).append(
        {"node": 0, "section": "outputs", "set": {"aux_tensor_uid": 9}}
    )


@edit
def add_claim(repo):
    repo.case().claims |= repo.new_claims()


@edit
def add_label(repo):
    repo.tier()["labels"].append(repo.pick(["ffm-full", "comprehensive", "standard"]))


@edit
def widen_tier(repo):
    if repo.chance():
        repo.tier()["test_patterns"].append(repo.glob())
    else:
        repo.discard(repo.tier()["exclude"])


@edit
def reorder_cases(repo):
    repo.random.shuffle(repo.a_sweep().cases)
    repo.random.shuffle(repo.cpp)


@edit
def move_cpp(repo):
    repo.pick(repo.cpp).file = f"moved/part{repo.fresh()}.cpp"


@edit
def move_bundles(repo):
    repo.tree = "data/bundles"


@edit
def move_provider(repo):
    old = repo.providers[repo.pick(ENGINES)]
    repo.providers = {engine: f"{at}-provider" if at == old else at for engine, at in repo.providers.items()}


@edit
def edit_notes(repo):
    repo.metadata().update(notes=f"checked {repo.fresh()} times", seed=repo.fresh())
    repo.tier()["description"] = "the same tier"
    repo.rule("test_skips")["reason"] = "still flaky"


@edit
def edit_shape(repo):
    repo.case(sweeps_only=True).body["values"]["dims"] = [repo.fresh(), 128]


@edit
def edit_timeout(repo):
    timeouts = repo.tier_file()["execution_settings"]["category_timeouts"]
    timeouts[repo.pick(timeouts)] = repo.pick([60, 1200])


def follow(repo, old, new):
    """Often, whoever renames a suite also mends the patterns that name it."""
    if repo.chance(0.7):
        lists = [rule["filters"] for config in repo.configs.values() for rs in config.values() for rule in rs]
        for file in repo.tiers.values():
            for part in [*file["test_categories"].values(), *file.get("exclude_gpu", {}).values()]:
                lists += [part[key] for key in part if key.startswith(("exclude", "test_patterns"))]
        for globs in lists:
            globs[:] = [re.sub(rf"^{old}\.", f"{new}.", glob) for glob in globs]


@edit
def rename_sweep(repo):
    bundle = repo.a_sweep()
    tier, operation, _ = bundle.folder.split("/")
    old, bundle.folder = (
        bundle.folder,
        f"{repo.pick([tier, tier, 'quick', 'full'])}/{operation}/V{repo.fresh()}",
    )
    follow(repo, old.replace("/", "_"), bundle.folder.replace("/", "_"))


@edit
def rename_case(repo):
    repo.case().body["id"] = f"r{repo.fresh()}-{repo.pick(SPELLING.values())}"


@edit
def rename_output(repo):
    repo.pick(repo.pick(repo.bundles).graph["tensors"][1:])["name"] = f"Op_0::OUT{repo.fresh()}"


@edit
def renumber_output(repo):
    bundle = repo.pick(repo.bundles)
    old, new = bundle.uids.get(3, 3), 100 + repo.fresh()
    bundle.uids[3] = bundle.graph["tensors"][2]["uid"] = new
    bundle.graph["nodes"][0]["outputs"]["mean_tensor_uid"] = new
    for case in bundle.cases:
        for entry in case.body.get("values", {}).get("tensors", []):
            entry["uid"] = new
        if old in case.body.get("absent_tensors", []):
            case.body["absent_tensors"] = [new]


@edit
def rename_tier(repo):
    file = repo.tier_file()
    old, new = repo.pick(file["test_categories"]), f"tier{repo.fresh()}"
    for holder, key in ((file, "test_categories"), (file["execution_settings"], "category_timeouts")):
        holder[key] = {new if name == old else name: value for name, value in holder[key].items()}
    if repo.chance(0.8):
        for block in file.get("exclude_gpu", {}).values():
            block["labels"] = [new if label == old else label for label in block["labels"]]


@edit
def rename_suite(repo):
    old = repo.pick(repo.cpp).suite
    new = repo.pick([f"{old}V{repo.fresh()}", f"Device{repo.fresh()}"])
    for test in repo.cpp:
        test.suite = new if test.suite == old else test.suite
    follow(repo, old, new)


@edit
def fold_single(repo):
    """Makes a single graph without golden data the one case of a sweep."""
    for bundle in repo.bundles:
        if not (bundle.sweep or bundle.golden) and bundle.cases:
            bundle.sweep, bundle.folder = True, f"{bundle.folder}/Folded{repo.fresh()}"
            bundle.cases[0].body["values"] = {"dims": bundle.graph["tensors"][0]["dims"]}
            for entry in bundle.graph["tensors"]:
                entry["dims"] = "${case.dims}"
            return


@edit
def tighten(repo):
    repo.rule("tolerance_overrides")[repo.pick(["atol", "rtol"])] /= 2


@edit
def unskip(repo):
    repo.discard(repo.rules("test_skips"))


@edit
def lift_metadata(repo):
    key = repo.pick(["gpu_architecture", "enforcement_level", "minimum_vram_mb", "quarantine"])
    for _, case in repo.cases():
        case.body.get("metadata", {}).pop(key, None)


# What a repository may have been through before the change under review.
HISTORY = [arch_block, arch_block, arch_block, os_exclude, disable, gpu_architecture, enforcement_level]
HISTORY += [minimum_vram, extra_args, unknown_case_key, gtest_skip, absent_tensor, add_output, drop_metadata]


def edited(repo, seed):
    """A copy after one to three edits, and their names. Seeds take turns at which edit comes first."""
    repo = copy.deepcopy(repo)
    repo.random = Random(f"edits {seed}")
    every = list(EDITS)
    kinds = [every[seed % len(every)]]
    for _ in range(repo.pick([0, 1, 1, 2])):
        # One harm hides another from a yes-or-no gate, so most further edits mean none.
        kinds.append(repo.pick(every[every.index("add_test") :] if repo.chance(0.75) else every))
    for kind in kinds:
        EDITS[kind](repo)
    return repo, kinds


def identities(old, new):
    """By each test's old name: its new name if it survives, and its renumbered outputs."""
    before, after = old.names(), new.names()
    uids = {case.key: bundle.uids for bundle, case in new.cases()}
    names = {name: after[key] for key, name in before.items() if key in after}
    return names, {name: uids.get(key, {}) for key, name in before.items()}


def disguised(old, new):
    """Whether a test was renamed and changed at once, beyond what docs/gate.md says is known again."""
    cases = {case.key: (bundle, case) for bundle, case in old.cases()}
    for bundle, case in new.cases():
        home, was = cases.get(case.key, (bundle, case))
        if home.sweep != bundle.sweep:
            if expand(bundle.graph, case.body, 2) != home.graph:
                return True
        elif home.name(was) != bundle.name(case):
            same = [home.graph == bundle.graph, was.body.get("values") == case.body.get("values")]
            patches = [
                {key: c.body.get(key) for key in c.body.keys() - {"id", "metadata"}} for c in (was, case)
            ]
            whole_folder = was.body["id"] == case.body["id"]
            if not (any(same) if whole_folder else all(same) and patches[0] == patches[1]):
                return True
    tests = {test.key: test for test in old.cpp}
    pairs = [(tests.get(test.key, test), test) for test in new.cpp]
    return any(a.suite != b.suite and (a.file, a.test, a.body) != (b.file, b.test, b.body) for a, b in pairs)
