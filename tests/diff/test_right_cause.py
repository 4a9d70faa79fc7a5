"""A diff blames the edit that did the harm, and stops nothing that did none."""

import json
import shutil

import pytest
import yaml

from tests.support import config, skip, summary, sweep

TIERS, SIBLING = "test_categories_integration.yaml", "B_test_categories_integration.yaml"
SETTINGS = 'configs = ["config"]\ntiers = ["*.yaml"]\nbundles = ["bundles"]\n'
GEMM = "bundles/quick/Gemm"


def tier_file(*, block=None, **tiers):
    """Each tier is its patterns, its excludes and its labels."""
    keys = ("test_patterns", "exclude", "labels")
    document = {"test_categories": {key: dict(zip(keys, tier, strict=True)) for key, tier in tiers.items()}}
    if block:
        labels = [*tiers, f"ex_gpu_{block.partition('_')[0]}"]
        document["exclude_gpu"] = {
            f"exclude_gpu_{block}": {"test_patterns": ["quick_Gone.*"], "labels": labels}
        }
    return yaml.safe_dump(document, sort_keys=False)


def plain(block=None):
    return tier_file(quick=(["quick_*"], [], ["quick"]), block=block)


def gate(project, *arguments):
    return project.run("diff", "--fail-on", "weakened", *arguments)


def edit(project, path, old, new):
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new))


@pytest.fixture
def gemm(repo):
    repo.write("tollint.toml", SETTINGS)
    repo.write("config/A.toml", config())
    repo.write(TIERS, plain())
    sweep(repo, GEMM, "small", "large", "huge")
    repo.commit()
    return repo


# Labels that several tiers carry

FIRST = (["*"], ["*.large", "*.huge"], ["quick", "standard"])
SECOND = (["*.large", "*.huge"], [], ["standard"])
CUMULATIVE = {
    "exclude in the second": {"quick": FIRST, "standard": (SECOND[0], ["*.huge"], SECOND[2])},
    "pattern gone from the second": {"quick": FIRST, "standard": (["*.large"], [], SECOND[2])},
    "label gone from the first": {"quick": (*FIRST[:2], ["quick"]), "standard": SECOND},
    "second removed": {"quick": FIRST},
    "second renamed and narrowed": {"quick": FIRST, "slow": (SECOND[0], ["*.huge"], SECOND[2])},
    "test moved to the first": {
        "quick": (["*"], ["*.huge"], FIRST[2]),
        "standard": (["*.huge"], [], SECOND[2]),
    },
}


@pytest.mark.parametrize("has_names", [True, False], ids=["by test", "by filter"])
@pytest.mark.parametrize("name", CUMULATIVE)
def test_the_tier_that_lost_a_test_is_blamed(gemm, name, has_names, snapshot):
    if not has_names:
        edit(gemm, "tollint.toml", 'bundles = ["bundles"]\n', "")
    gemm.write(TIERS, tier_file(quick=FIRST, standard=SECOND))
    gemm.commit()
    gemm.write(TIERS, tier_file(**CUMULATIVE[name]))
    assert gate(gemm).whole == snapshot


def test_a_lost_label_is_the_cause_though_another_tier_keeps_it(gemm):
    gemm.write(TIERS, tier_file(quick=FIRST, standard=SECOND))
    gemm.commit()
    gemm.write(TIERS, tier_file(**CUMULATIVE["label gone from the first"]))
    [change] = gemm.changes()
    assert (change["cause"], change["tests"], change["old_lines"]) == ("label", ["quick_Gemm.small"], [2])


def test_a_proof_heeds_all_the_tiers_of_a_label(repo):
    first = (["*"], ["Big*"], ["standard"])
    repo.write(TIERS, tier_file(small=first, every=(["*"], [], ["standard"])))
    repo.commit()
    repo.write(TIERS, tier_file(small=first, every=(["*"], ["*Bf16*"], ["standard"])))
    [change] = repo.changes()
    assert (change["kind"], change["filters"]) == ("deselected", ["*Bf16*"])
    assert change["example"].startswith("Big")
    repo.write(TIERS, tier_file(small=first, every=(["*"], ["Small*"], ["standard"])))
    assert repo.changes() == []


# Arch labels in sibling files


@pytest.fixture
def siblings(gemm):
    gemm.write("config/B.toml", config())
    gemm.write(SIBLING, plain())
    gemm.commit()
    return gemm


def moves(project, *arguments):
    return [
        (one["config"], one["kind"], one["arch"], one["platforms"]) for one in project.changes(*arguments)
    ]


def test_an_arch_label_silences_the_siblings_that_lack_it(siblings, snapshot):
    siblings.write(TIERS, plain("gfx90a"))
    assert gate(siblings).whole == snapshot
    assert gate(siblings, "--", TIERS).status == 1
    assert gate(siblings, "--arch", "gfx942").status == 0
    siblings.write(SIBLING, plain("gfx90a"))
    assert gate(siblings).status == 0


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ((None, None), ("gfx110X_windows", None), [(SIBLING, "deselected", "gfx110X", ["windows"])]),
        (("gfx90a", "gfx90a"), ("gfx90a", None), [(SIBLING, "deselected", "gfx90a", ["linux", "windows"])]),
        (("gfx90a", None), (None, None), [(SIBLING, "selected", "gfx90a", ["linux", "windows"])]),
        ((None, None), ("gfx942", None), []),
    ],
    ids=["one platform", "own label removed", "label removed", "label that the runner never picks"],
)
def test_the_runner_picks_one_label_for_a_folder(siblings, old, new, expected):
    for blocks in (old, new):
        siblings.commit()
        siblings.write(TIERS, plain(blocks[0]))
        siblings.write(SIBLING, plain(blocks[1]))
    assert moves(siblings) == expected


def test_the_block_that_brings_a_file_back_still_answers_for_its_excludes(siblings):
    siblings.write(TIERS, plain("gfx90a"))
    siblings.commit()
    siblings.write(SIBLING, plain("gfx90a").replace("quick_Gone.*", "quick_Gemm.huge"))
    assert summary(siblings.changes()) == [
        ("deselected", ["quick_Gemm.huge"]),
        ("selected", ["quick_Gemm.large", "quick_Gemm.small"]),
    ]


def test_a_new_sibling_that_the_settings_do_not_name_counts_too(gemm):
    gemm.write("tollint.toml", f'tiers = ["{TIERS}"]\n')
    gemm.commit()
    gemm.write("test_categories.yaml", plain("gfx94X"))
    assert moves(gemm) == [(TIERS, "deselected", "gfx94X", ["linux", "windows"])]
    assert gate(gemm).status == 1


# Tiers of CTest's own filters

CTEST = """\
_broken: &broken ["fork.*"]
test_categories:
  quick:
    regex_includes: ["copy.*", "scan.*"]
    regex_excludes: [*broken, "sort-big"]
    label_excludes: [mpi]
    added_supplementary_labels: [quick, smoke]
  full:
    label_excludes: [network]
"""


def test_tiers_of_ctest_filters_are_another_dialect(repo):
    repo.write("test_categories.yaml", CTEST)
    assert "empty-tier" not in repo.checks("test_categories.yaml")
    assert repo.run("check", "test_categories.yaml").status == 0


@pytest.mark.parametrize(
    ("old", "new", "keys"),
    [
        ('"scan.*"', '"scan.*", "fill.*"', []),
        (', "sort-big"', "", []),
        ("[mpi]", "[]", []),
        (', "scan.*"', "", ["regex_includes[scan.*]"]),
        ('["fork.*"]', '["fork.*", "join.*"]', ["regex_excludes[join.*]"]),
        ("[mpi]", "[mpi, gpu]", ["label_excludes[gpu]"]),
        ("[quick, smoke]", "[quick]", ["added_supplementary_labels[smoke]"]),
        ("  full:\n", "  full:\n    label_includes: [gpu]\n", ["label_includes"]),
    ],
)
def test_only_a_ctest_filter_that_narrows_is_undecided(repo, old, new, keys):
    repo.write("test_categories.yaml", CTEST)
    repo.commit()
    edit(repo, "test_categories.yaml", old, new)
    assert [change["key"] for change in repo.changes()] == keys


# Unknown keys and regenerated sweeps


def test_an_unknown_key_is_told_with_its_remedy(gemm, snapshot):
    edit(gemm, TIERS, "    labels:", "    owner: kim\n    extra_args: [--fast]\n    labels:")
    assert gate(gemm).whole == snapshot


def generated(project, stamp, **metadata):
    stamps = {"generated_from_sha256": stamp, "case_key": stamp, "csv_case_id": stamp, "plan_hash": stamp}
    sweep(project, GEMM, {"id": f"case_{stamp}", "metadata": stamps | metadata})
    edit(project, f"{GEMM}/sweep.json", '{"cases"', f'{{"import_mode": {{"format": "{stamp}"}}, "cases"')


@pytest.mark.parametrize(
    ("metadata", "keys"),
    [
        ({}, []),
        ({"inputs": {"0": {"seed": 7}}}, []),
        ({"plan_hash": None}, ["metadata.plan_hash"]),
        ({"quarantined": True}, ["metadata.quarantined"]),
    ],
)
def test_new_stamps_on_a_regenerated_sweep_pass(gemm, metadata, keys):
    generated(gemm, "aaaa")
    gemm.commit()
    generated(gemm, "bbbb", **metadata)
    document = gemm.json("diff")
    assert [change["key"] for change in document["changes"]] == keys
    assert bool(document["unjudged"]) == ("inputs" in metadata)


# Single graphs and sweeps

METADATA = {"format_version": 1, "seed": 3}
RELU = "bundles/quick/Relu"


def graph(dims, alpha=1, name="one"):
    node = {"type": "PointwiseAttributes", "inputs": {"x_tensor_uid": 1}, "outputs": {"y_tensor_uid": 2}}
    tensors = [{"uid": uid, "data_type": "half", "dims": dims} for uid in (1, 2)]
    return {"name": name, "nodes": [node | {"attributes": {"alpha": alpha}}], "tensors": tensors}


def single(project, stem, document, metadata=METADATA):
    project.write(f"{RELU}/{stem}.json", json.dumps(document))
    project.write(f"{RELU}/{stem}.meta.json", json.dumps(metadata))


def as_singles(project):
    shutil.rmtree(project.root / RELU, ignore_errors=True)
    single(project, "a", graph([8], name="a"))
    single(project, "b", graph([16], alpha=2, name="b"))
    project.write(f"{RELU}/a.tensor2.bin", "1")


def as_sweep(project):
    """The same graphs, from a template with a tensor that neither uses, whose uid is a value of `alpha`."""
    shutil.rmtree(project.root / RELU, ignore_errors=True)
    template = graph("${case.dims}")
    template["nodes"][0]["inputs"]["mask_tensor_uid"] = 0
    template["nodes"][0]["attributes"]["alpha"] = 0
    template["tensors"] = [*reversed(template["tensors"]), {"uid": 0, "dims": "${case.mask}"}]
    cases = []
    for case, dims, alpha in (("n8", [8], 1), ("n16", [16], 2)):
        patches = [{"node": 0, "section": "attributes", "set": {"alpha": alpha}}]
        shared = {"absent_tensors": [0], "node_patches": patches, "metadata": METADATA}
        cases.append({"id": case, "values": {"dims": dims}, **shared})
    cases[0]["golden"] = {"path": "golden/n8"}
    project.write(f"{RELU}/All/golden/n8/tensor2.bin", "1")
    project.write(f"{RELU}/All/graph.template.json", json.dumps(template))
    project.write(f"{RELU}/All/sweep.json", json.dumps({"version": 2, "cases": cases}))


@pytest.mark.parametrize(("old", "new"), [(as_singles, as_sweep), (as_sweep, as_singles)])
def test_a_graph_that_moves_into_or_out_of_a_sweep_is_renamed(gemm, old, new):
    old(gemm)
    gemm.commit()
    new(gemm)
    gemm.commit()
    document = gemm.json("diff", "HEAD^..HEAD")
    assert (document["changes"], document["unjudged"]) == ([], [])


def test_a_folded_graph_is_compared_with_its_former_self(gemm):
    as_singles(gemm)
    gemm.write("config/A.toml", config(skip("*_All.n8")))
    gemm.commit()
    as_sweep(gemm)
    [change] = gemm.changes()
    assert (change["kind"], change["renamed"]) == ("skipped", {"quick_Relu_All.n8": "quick_Relu.a"})


@pytest.mark.parametrize(("old", "new"), [("[16]", "[32]"), ('"alpha": 2', '"alpha": 3')])
def test_another_graph_in_the_sweep_is_no_rename(gemm, old, new):
    as_singles(gemm)
    gemm.commit()
    as_sweep(gemm)
    edit(gemm, f"{RELU}/All/sweep.json", old, new)
    assert ("dropped", ["quick_Relu.b"]) in summary(gemm.changes())


# Exact duplicates

COPY = {"id": "copy", "size": 0}


def test_removing_an_exact_duplicate_passes(gemm, snapshot):
    gemm.write("config/A.toml", config(skip("quick_*", archs=["gfx90a"])))
    sweep(gemm, GEMM, "small", "large", COPY)
    gemm.commit()
    sweep(gemm, GEMM, "small", "large")
    assert gate(gemm).whole == snapshot
    assert gemm.run("diff", "--format", "markdown").out == snapshot
    [change] = gemm.changes()
    assert (change["kind"], change["cause"]) == ("removed", "duplicate")
    assert change["duplicate_of"] == {"quick_Gemm.copy": "quick_Gemm.small"}


def test_a_twin_in_another_suite_is_no_duplicate(gemm):
    as_sweep(gemm)
    single(gemm, "b", graph([16], alpha=2))
    gemm.commit()
    gemm.git("rm", f"{RELU}/b.json", f"{RELU}/b.meta.json")
    assert summary(gemm.changes()) == [("dropped", ["quick_Relu.b"]), ("deselected", ["quick_Relu.b"])]


def test_twins_are_found_among_the_look_alikes_of_a_suite(gemm):
    """Two single graphs can differ in their files, and still be one graph."""
    sweep(gemm, GEMM, "small", "large", "huge", COPY)
    for stem, dims in (("a", [8]), ("like_a", [8.0]), ("alone", [16])):
        single(gemm, stem, graph(dims))
    gemm.commit()
    sweep(gemm, GEMM, "small", "large")
    gemm.git("rm", f"{RELU}/like_a.*", f"{RELU}/alone.*")
    fates = {(kind, name) for kind, names in summary(gemm.changes()) for name in names}
    assert sorted(fate for fate in fates if fate[0] != "deselected") == [
        ("dropped", "quick_Gemm.huge"),
        ("dropped", "quick_Relu.alone"),
        ("removed", "quick_Gemm.copy"),
        ("removed", "quick_Relu.like_a"),
    ]


def test_sweeps_with_copies_of_one_template_keep_their_own_version(gemm):
    as_sweep(gemm)
    shutil.copytree(gemm.root / RELU / "All", gemm.root / RELU / "Copy")
    gemm.commit()
    edit(gemm, f"{RELU}/Copy/sweep.json", '"version": 2', '"version": 1')  # which has no absent tensors
    assert ("dropped", ["quick_Relu_Copy.n16", "quick_Relu_Copy.n8"]) in summary(gemm.changes())


CLAIM = {"version": 1, "claims": {"A": [{"cases": ["copy"], "support": {"gfx90a": ["linux"]}}]}}


@pytest.mark.parametrize(
    ("copy", "files"),
    [
        pytest.param({"size": 9}, {}, id="values"),
        pytest.param({"metadata": {"seed": 2}}, {}, id="seed"),
        pytest.param({"metadata": {"notes": "for a bug"}}, {}, id="notes"),
        pytest.param({}, {f"{GEMM}/support.json": json.dumps(CLAIM)}, id="claims"),
        pytest.param({}, {f"{GEMM}/support.json": "{"}, id="unreadable claims"),
        pytest.param({}, {f"{GEMM}/golden/copy/tensor0.bin": "1"}, id="golden data"),
        pytest.param({}, {"config/B.toml": config(skip("*.small", archs=["gfx1201"]))}, id="skip"),
        pytest.param({}, {"config/B.toml": config(skip("*.SMALL"))}, id="skip on Windows"),
        pytest.param({}, {SIBLING: tier_file(quick=(["*.copy"], [], ["quick"]))}, id="tier"),
    ],
)
def test_anything_less_than_an_exact_duplicate_stops(gemm, copy, files):
    sweep(gemm, GEMM, "small", "large", COPY | copy)
    for path, content in files.items():
        gemm.write(path, content)
    gemm.commit()
    sweep(gemm, GEMM, "small", "large")
    for paths in ([], ["--", "config/A.toml"]):
        assert ("dropped", ["quick_Gemm.copy"]) in summary(gemm.changes(*paths))


@pytest.mark.parametrize("rest", [[], [{"id": "small", "size": 7}], [{"id": "DISABLED_small"}]])
def test_the_twin_must_stay_as_it_was(gemm, rest):
    sweep(gemm, GEMM, "small", COPY)
    gemm.commit()
    sweep(gemm, GEMM, *rest, {"id": "other", "size": 5})
    assert gate(gemm).status == 1


# Submodules that the clone lacks


@pytest.mark.parametrize(
    ("settings", "path", "may_matter"),
    [
        (None, "libs/solver", False),
        (None, "third_party/googletest", False),
        (None, "tests/googletest", False),
        (None, "engine/config/shared", True),
        (None, "libs/configs", True),
        (None, "libs/solver/tests/cases", True),
        (None, "solver-tests", True),
        ('configs = ["engine/config"]', "libs/solver", False),
        ('configs = ["engine/config"]', "tests/cases", True),
        ('configs = ["*/config"]', "libs/solver", False),
        ('configs = ["*/config"]', "solver", True),
        ('configs = ["**/config"]', "libs/solver", True),
        ('test-code = ["engine", "libs/solver"]', "libs/solver", True),
    ],
)
def test_a_submodule_is_undecided_only_if_it_may_hold_rules_or_tests(repo, settings, path, may_matter):
    repo.write("engine/config/A.toml", config(skip("A.*")))
    if settings:
        repo.write("tollint.toml", settings)
    repo.commit()
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},{path}")
        repo.git("commit", "--quiet", "--message", "bump")
    run = gate(repo, "HEAD^..HEAD")
    assert run.status == may_matter
    if not settings:
        assert ("changed and was not compared" in run.err) != may_matter
        assert gate(repo, "HEAD^..HEAD", "--", path).status == 1


def test_a_submodule_of_tests_is_undecided_without_any_rule_file(repo):
    repo.write("tests/test_blur.py", "def test_blur():\n    assert blur()\n")
    repo.commit()
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},tests/cases")
        repo.git("commit", "--quiet", "--message", "bump")
    assert summary(repo.changes("HEAD^..HEAD")) == [("undecided", [])]
