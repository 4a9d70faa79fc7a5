"""What the commands make of a test's own files, and of what tollint does not model."""

import json
import os
import shutil

import pytest

from tests.support import config, override, skip, summary, sweep, validator
from tollint import api

GEMM = "bundles/quick/Gemm"
SWEEP, TEMPLATE = f"{GEMM}/sweep.json", f"{GEMM}/graph.template.json"
CONFIG, TIERS = "config/hipkernel_Gemm.toml", "test_categories_integration.yaml"
A, B = "quick_Gemm.a", "quick_Gemm.b"
SCAN = """
class Scan : public testing::Test {
  void SetUp() override { prepare(); }
};
TEST_F(Scan, Up) { up(); }
TEST(Sort, Down) { down(); }
TEST_P(Fold, Run) { fold(GetParam()); }
INSTANTIATE_TEST_SUITE_P(Smoke, Fold, Values(1, 2));
"""


@pytest.fixture
def engine(repo):
    repo.write(
        "tollint.toml",
        f'configs = ["config"]\ntiers = ["{TIERS}"]\nbundles = ["bundles"]\nsources = ["src"]\n',
    )
    repo.write(CONFIG, config())
    repo.write(TIERS, "test_categories:\n  quick:\n    test_patterns: ['*']\n    labels: [quick, smoke]\n")
    repo.write("src/scan.cpp", SCAN)
    sweep(repo, GEMM, "a", {"id": "b", "dtype": "float"}, outputs=("C", "D"))
    claims = {"hipkernel:Gemm": [{"cases": ["a", "b"], "support": {"gfx942": ["linux", "windows"]}}]}
    repo.write(f"{GEMM}/support.json", json.dumps({"version": 1, "claims": claims}))
    repo.commit()
    return repo


def swap(repo, path, old, new):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new, 1))


def edit_case(repo, index, version=None, **keys):
    document = json.loads(repo.read(SWEEP))
    document["cases"][index] |= keys
    repo.write(SWEEP, json.dumps(document | {"version": version}))


def told(repo):
    """Each group as its kind, its cause or key, and its tests."""
    return [(one["kind"], one.get("cause") or one.get("key"), one["tests"]) for one in repo.changes()]


def gate(repo, *flags):
    return repo.run("diff", *(flags or ["--fail-on", "weakened"])).status


def lost(cause, *tests):
    return [("dropped", cause, list(tests)), ("deselected", cause, list(tests))]


EVERY_TEST = ["Scan.Up", "Smoke/Fold.Run/*", "Sort.Down", A, B]
VERSION = '"format_version": 1'


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("src/scan.cpp", "TEST(Sort, Down) { down(); }", "", lost("deleted", "Sort.Down")),
        ("src/scan.cpp", "Down", "DISABLED_Down", lost("disabled", "Sort.DISABLED_Down")),
        (
            "src/scan.cpp",
            "(Smoke",
            "(DISABLED_Smoke",
            lost("disabled", "DISABLED_Smoke/Fold.Run/*"),
        ),
        ("src/scan.cpp", "down();", "GTEST_SKIP(); down();", [("skipped", None, ["Sort.Down"])]),
        ("src/scan.cpp", "prepare();", "GTEST_SKIP();", [("skipped", None, ["Scan.Up"])]),
        (
            "src/scan.cpp",
            "class",
            "#define down() GTEST_SKIP()\nclass",
            [("skipped", None, ["Sort.Down"])],
        ),
        (SWEEP, '"dtype"', '"dtpye"', lost("unloadable", A)),
        (SWEEP, VERSION, '"seed": 1', lost("unloadable", A)),
        (TEMPLATE, '"uid": 0', '"uid": 0, "dims": "${case.shape.dims}"', lost("unloadable", A, B)),
        (
            SWEEP,
            VERSION,
            VERSION + ', "enforcement_level": "buildable"',
            [("uncompared", "enforcement-level", [A])],
        ),
        (
            SWEEP,
            VERSION,
            VERSION + ', "expected_rejection": true',
            [("uncompared", "enforcement-level", [A])],
        ),
        (TEMPLATE, '"uid": 1', '"uid": 1, "virtual": true', [("uncompared", "output", [A, B])]),
        (SWEEP, VERSION, VERSION + ', "gpu_architecture": "gfx942"', [("skipped", "metadata", [A])]),
        (
            SWEEP,
            VERSION,
            VERSION + ', "minimum_vram_mb": 9',
            [("undecided", "metadata.minimum_vram_mb", [A])],
        ),
        (SWEEP, VERSION, VERSION + ', "flaky": {"tries": 3}', [("undecided", "metadata.flaky.tries", [A])]),
        (SWEEP, '"id": "b"', '"id": "b", "xfail": true', [("undecided", "xfail", [B])]),
        (SWEEP, '"cases"', '"sample": 0.1, "cases"', [("undecided", "sample", [A, B])]),
        (f"{GEMM}/support.json", '"a", ', "", [("unclaimed", None, [A])]),
        (TEMPLATE, "Matmul", "RMSNormBackward", [("restored", None, [A]), ("restored", None, [B])]),
        (TIERS, "[quick, ", "[", [("deselected", "label", EVERY_TEST)]),
        (TIERS, "[quick, ", "[quick, quick_exclude, ", [("deselected", "label", EVERY_TEST)]),
        (
            TIERS,
            "    labels",
            "    extra_args: [--no-bundles]\n    labels",
            [("undecided", "extra_args", EVERY_TEST)],
        ),
        (
            TIERS,
            "  quick:",
            "  later: {labels: [full]}\n  quick:",
            [("undecided", "test_categories.later", [])],
        ),
        (
            TIERS,
            "test_c",
            "execution_settings: {environment: {A: b}}\ntest_c",
            [("undecided", "execution_settings.environment.A", [])],
        ),
        (CONFIG, "version = 1", "version = 1\nretries = 5", [("undecided", "meta.retries", [])]),
    ],
    ids=range(25),
)
def test_each_way_to_lose_a_test_stops_the_gate(engine, path, old, new, expected):
    swap(engine, path, old, new)
    assert told(engine) == expected
    assert gate(engine) == 1


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("src/scan.cpp", "TEST(Sort, ", "TEST(GPU_Sort, "),
        ("src/scan.cpp", "Down", "Descending"),
        ("src/scan.cpp", "(Smoke", "(Quick"),
        (
            "src/scan.cpp",
            "class",
            "struct New { void SetUp() { GTEST_SKIP(); } };\nTEST_F(New, A) { GTEST_SKIP(); }\nclass",
        ),
        (SWEEP, '"size": 0', '"size": 64'),
        (SWEEP, VERSION, VERSION + ', "notes": "larger", "seed": 7, "generator_version": "2"'),
        (
            SWEEP,
            '"id": "a"',
            '"id": "c", "xfail": true, "values": {"dtype": "half"}}, {"id": "a"',
        ),
        (TEMPLATE, '"C"', '"Product"'),
        (f"{GEMM}/support.json", '"gfx942"', '"gfx950": ["linux"], "gfx942"'),
        (TIERS, "  quick:", "  fast:"),
        (TIERS, "smoke", "smoke, pr"),
        (TIERS, "test_c", "execution_settings: {category_timeouts: {quick: 9}, default_timeout: 9}\ntest_c"),
        (TIERS, "  quick:", "  more: {test_patterns: ['*'], labels: [full], extra_args: [-v]}\n  quick:"),
    ],
    ids=range(13),
)
def test_harmless_work_passes(engine, path, old, new):
    swap(engine, path, old, new)
    assert gate(engine) == 0


def test_a_sweep_that_moves_and_changes_is_known_again(engine):
    shutil.move(GEMM, "bundles/quick/Matmul")
    swap(engine, "bundles/quick/Matmul/sweep.json", '"size": 0', '"size": 64')
    assert engine.changes() == []


def test_the_all_clear_says_what_it_covers(engine, snapshot):
    swap(engine, "src/scan.cpp", "up();", "up(0.5);")
    swap(engine, SWEEP, '"size": 0', '"size": 64')
    assert engine.run("diff", "--fail-on", "weakened").whole == snapshot
    assert (
        engine.run("diff", "--format", "markdown")
        .out.rstrip()
        .endswith("<!-- tollint has nothing to report -->")
    )


def test_json_names_the_file_and_both_values(engine, snapshot):
    edit_case(engine, 0, metadata={"format_version": 1, "minimum_vram_mb": 9000})
    swap(engine, f"{GEMM}/support.json", ', "windows"', "")
    swap(engine, TIERS, "['*']", "['quick_*', 'S*.Up', 'Smoke/*']")
    assert engine.changes() == snapshot


def test_only_the_old_settings_can_call_a_key_descriptive(engine):
    engine.write("tollint.toml", engine.read("tollint.toml") + 'descriptive-keys = ["owner"]')
    edit_case(engine, 0, owner="kernels")
    assert gate(engine) == 1
    engine.commit()
    edit_case(engine, 0, owner="solvers", metadata={"format_version": 1, "owner": {"team": "solvers"}})
    assert engine.changes() == []


def test_an_unknown_key_of_a_rule_names_its_tests_and_counts_only_when_it_changes(engine):
    engine.write(CONFIG, config(override("*.a", outliers=0.1)))
    engine.commit()
    engine.write(CONFIG, config(override("*.a", outliers=0.5)))
    assert told(engine) == [("undecided", "tolerance_overrides.outliers", [A])]
    engine.write(CONFIG, config(override("*.b", atol=1e-6, rtol=1e-6), override("*.a", outliers=0.1)))
    assert gate(engine) == 0


def test_a_tier_file_for_another_program(engine):
    text = "test_categories:\n  quick:\n    test_patterns: ['^unit_.*$', '^io$']\n"
    engine.write(TIERS, text)
    engine.commit()
    engine.write(TIERS, "# more\n" + text.replace("'^io$'", "'^io$', '^net$'") + "    description: fast\n")
    assert gate(engine) == 0
    for edited in (text.replace(", '^io$'", ""), text + "    exclude: ['^unit_slow$']\n"):
        engine.write(TIERS, edited)
        assert [change["kind"] for change in engine.changes()] == ["undecided"]


def test_a_stale_listing_hides_neither_a_deletion_nor_a_rename(engine):
    engine.names("Scan.Up", "Sort.Down", "Smoke/Fold.Run/0", "Smoke/Fold.Run/1", A, B)
    engine.write("tollint.toml", engine.read("tollint.toml") + 'tests = ["tests.txt"]')
    engine.commit()
    swap(engine, "src/scan.cpp", "(Smoke", "(Quick")
    assert engine.changes() == []
    sweep(engine, GEMM, "a", outputs=("C", "D"))
    assert told(engine) == lost("deleted", B)


def test_without_any_metadata_its_absence_changes_nothing(engine):
    engine.write(SWEEP, engine.read(SWEEP).replace("metadata", "notes"))
    assert gate(engine) == 1 and engine.checks() == []
    engine.commit()
    edit_case(engine, 0, metadata={"format_version": 1})
    assert engine.changes() == [] and engine.checks() == ["unloadable-test"]


# Outputs and tolerances


def test_an_output_that_a_case_adds_is_graded(engine):
    added = [{"uid": 7, "name": "Stats", "data_type": "float"}]
    patch = {"node": 0, "section": "outputs", "set": {"stats_tensor_uid": 7}}
    edit_case(engine, 0, add_tensors=added, node_patches=[patch])
    engine.commit()
    engine.write(CONFIG, config(override("*.a", atol=0.01, rtol=0.01)))
    assert [(change["tensors"], change["factor"]) for change in engine.changes()] == [(["Stats"], 1000)]
    assert gate(engine, "--max-factor", "4") == 1 and engine.checks() == []


def test_an_absent_output_is_not_graded(engine):
    swap(
        engine,
        TEMPLATE,
        '"D", "data_type": "${case.dtype}"',
        '"D", "data_type": "float", "dims": "${case.d}"',
    )
    edit_case(engine, 0, version=2, absent_tensors=[1], values={"dtype": "bfloat16"})
    engine.commit()
    engine.write(CONFIG, config(override("*.a", atol=0.02, rtol=0.02)))
    assert [(change["tensors"], change["factor"]) for change in engine.changes()] == [(["C"], 2)]


def test_a_renamed_output_is_compared_with_its_former_self(engine):
    engine.write(CONFIG, config(validator("*.a", tensors=["W"], rms_threshold=0.5)))
    engine.commit()
    swap(engine, TEMPLATE, '"C"', '"W"')
    assert summary(engine.changes()) == [("validator", [A])]


def test_rms_on_an_integer_output_always_fails(engine):
    sweep(engine, GEMM, {"id": "a", "dtype": "int32"})
    engine.write(CONFIG, config(validator("*.a")))
    assert engine.json("explain", CONFIG, A)["outputs"][0]["always_fails"]
    assert "always fails" in engine.run("explain", CONFIG, A).out


@pytest.mark.parametrize(("threshold", "factor", "status"), [(10, 100_000, 1), (0.00001, 0.1, 0)])
def test_an_rms_threshold_has_a_factor(engine, threshold, factor, status):
    engine.write(CONFIG, config(validator("*.a", rms_threshold=0.0001)))
    engine.commit()
    engine.write(CONFIG, config(validator("*.a", rms_threshold=threshold)))
    assert [change["factor"] for change in engine.changes()] == [factor]
    assert gate(engine) == gate(engine, "--max-factor", "4") == status
    assert engine.checks() == ["vacuous-tolerance"] * status


def test_a_rule_whose_tests_are_all_new_cannot_rise_unseen(engine):
    engine.write(CONFIG, config(override("*.c")))
    engine.commit()
    sweep(engine, "bundles/quick/Conv", "c", node="ConvolutionFwd")
    engine.write(CONFIG, config(override("*.c", atol=2.5)))
    assert (gate(engine), gate(engine, "--max-factor", "4")) == (0, 1)


@pytest.mark.parametrize(
    ("sources", "text", "status"),
    [
        ("", "*Integration*", 1),
        ("", "quick_Later.*", 0),
        ('sources = ["src"]', "*Integration*", 0),
        ('sources = ["src"]\nexternal-tests = ["Nightly/*"]', "*Integration*", 1),
        ('sources = ["src", "gap"]', "*/Lonely.*", 1),
        ('sources = ["src", "gap"]', "Other.*", 0),
    ],
)
def test_a_skip_of_tests_that_the_sources_may_lack(engine, sources, text, status):
    engine.write("gap/lonely.cpp", "TEST_P(Lonely, Run) {}")
    swap(engine, "tollint.toml", 'sources = ["src"]', sources)
    engine.commit()
    engine.write(CONFIG, config(skip(text.replace("Other.*", "Other.Test"))))
    assert gate(engine) == status


# Checks


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_linked_folder_holds_tests(engine):
    os.mkdir("bundles/full")
    os.symlink("../quick/Gemm", "bundles/full/Gemm")
    engine.write(CONFIG, config(skip("full_Gemm.*")))
    assert engine.checks() == []


def test_unloadable_tests_are_reported_once_for_each_file(engine, snapshot):
    engine.write("config/Other.toml", config())
    swap(engine, TEMPLATE, '"uid": 0', '"uid": 0, "dims": "${case.dims}"')
    assert engine.run("check").whole == snapshot
    assert engine.run("check", "--since", "HEAD").status == 1
    engine.commit()
    assert engine.run("check", "--since", "HEAD").status == 0


def test_a_single_graph_needs_metadata_only_for_golden_files(engine):
    graph = {"nodes": [{"type": "Op", "y_tensor_uid": 1}], "tensors": [{"uid": 1, "data_type": "half"}]}
    engine.write("bundles/quick/One/tiny.json", json.dumps(graph))
    assert engine.checks() == []
    engine.write("bundles/quick/One/tiny.tensors.dvc", "outs: []")
    assert engine.checks() == ["unloadable-test"]


@pytest.mark.parametrize(
    ("tier", "meant"),
    [
        ("full: {test_patterns: ['*'], labels: [nightly]}", [["full"]]),
        ("model: {test_patterns: ['*'], labels: [ffm_quick, ffm_full]}", [["ffm-quick", "ffm-full"]]),
        ("model: {test_patterns: ['*'], labels: [Quick, nightly]}", []),
    ],
)
def test_unreachable_tier(engine, tier, meant):
    engine.write(TIERS, engine.read(TIERS) + f"  {tier}\n")
    assert [(one["check"], one["suggestions"]) for one in engine.findings()] == [
        ("unreachable-tier", one) for one in meant
    ]


def test_runner_mismatch(engine):
    plain = engine.read(TIERS)
    block = "exclude_gpu:\n  exclude_gpu_{0}: {{test_patterns: [Scan.*], labels: [quick, ex_gpu_{0}]}}\n"
    engine.write(TIERS, plain + block.format("gfx942"))
    assert [(one["check"], one["suggestions"]) for one in engine.findings()] == [
        ("runner-mismatch", ["gfx94X"])
    ]
    engine.write(TIERS, plain + block.format("gfx11X"))
    assert engine.checks() == []
    engine.write("test_categories.yaml", plain + block.format("gfx115X"))
    [finding] = engine.findings()
    assert finding["severity"] == "note" and "ex_gpu_gfx115X" in finding["message"]


# Showing a fate


def test_resolve_shows_each_fate(engine, snapshot):
    cases = [
        {"id": "a"},
        {"id": "locked", "metadata": {"gpu_architecture": "gfx950"}},
        {"id": "built", "metadata": {"enforcement_level": "buildable"}},
        {"id": "broken", "metadata": {"format_version": None}},
        {"id": "slow"},
    ]
    sweep(engine, GEMM, *cases)
    swap(engine, "src/scan.cpp", "Down", "DISABLED_Down")
    swap(engine, TIERS, "    labels", "    exclude: ['*.slow']\n    labels")
    assert engine.run("resolve", "hipkernel:Gemm", "--arch", "gfx942").whole == snapshot
    fates = api.resolve("hipkernel:Gemm", arch="gfx942").fates
    assert (fates[A].tiers, fates[A].is_claimed, fates["quick_Gemm.built"].is_claimed) == (
        ("quick", "smoke"),
        True,
        False,
    )
    assert not engine.json("explain", "hipkernel:Gemm", "quick_Gemm.slow")["runs"]


def test_fates_at_another_revision(engine):
    engine.write(CONFIG, config(skip("*.a")))
    assert [engine.json("explain", CONFIG, A, *flags)["runs"] for flags in ([], ["--rev", "HEAD"])] == [
        False,
        True,
    ]
    assert api.resolve(CONFIG, revision="HEAD").fates[A].runs
    assert engine.run("resolve", "--skipped", "--rev", "HEAD").out == ""


def test_the_settings_can_tie_an_engine_to_its_files(engine):
    engine.write("ci/few.yaml", "test_categories: {quick: {test_patterns: ['*.b'], labels: [quick]}}")
    table = f'[[engines]]\nname = "Mine"\nconfig = "{CONFIG}"\ntiers = ["ci/few.yaml"]\n'
    engine.write("tollint.toml", engine.read("tollint.toml") + table)
    assert [test["name"] for test in engine.json("resolve", "Mine")["tests"] if test["runs"]] == [B]
    assert "did you mean Mine?" in engine.run("resolve", "Mina").err
