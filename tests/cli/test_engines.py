"""`coverage`, `explain` and `names` in a project with several engines."""

import json
import shlex
from collections import Counter

import pytest

from tests.support import config, override, skip, sweep
from tollint.commands.explain.work import explain, explain_engines
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace

FAST_TIERS, SAFE_TIERS = (f"{name}/test_categories_integration.yaml" for name in ("fast", "safe"))
ENGINES = ["FAST", "IDLE", "SAFE"]


def tier_file(**tiers):
    listed = {key: {"test_patterns": patterns, "labels": labels} for key, (patterns, labels) in tiers.items()}
    return json.dumps({"test_categories": listed})


@pytest.fixture
def engines(repo):
    """Holds a test for each way not to run. IDLE has no tier file."""
    cases = [
        "plain",
        "loose",
        "hangs",
        "never",
        {"id": "locked", "metadata": {"gpu_architecture": "gfx950", "minimum_vram_mb": 16000}},
        {"id": "built", "metadata": {"enforcement_level": "buildable"}},
        {"id": "broken", "metadata": {"format_version": None}},
    ]
    sweep(repo, "bundles/quick/Gemm", *cases)
    sweep(repo, "bundles/full/Gemm", "big")
    sweep(repo, "bundles/full/Norm", "orphan")
    claims = {
        "FAST": [{"cases": ["plain", "loose", "hangs"], "support": {"gfx942": ["linux"]}}],
        "IDLE": [{"cases": ["built"], "support": {"gfx942": ["linux"]}}],
    }
    repo.write("bundles/quick/Gemm/support.json", json.dumps({"version": 1, "claims": claims}))
    repo.write("src/scan.cpp", "TEST(Scan, Up) {}\nTEST(Scan, DISABLED_Down) {}\n")
    repo.write("tollint.toml", 'configs = ["*/config"]\nbundles = ["bundles"]\nsources = ["src"]\n')
    entries = [
        override("*.loose", "Scan.Up"),
        skip("*.hangs", "*.never", archs=["gfx9"], reason="hangs"),
        skip("*.never", reason="wrong results"),
        skip("*.big", archs=["gfx12"], platforms=["windows"], reason="too slow"),
    ]
    repo.write("fast/config/FAST.toml", config(*entries))
    repo.write("safe/config/SAFE.toml", config())
    repo.write("idle/config/IDLE.toml", config())
    repo.write(FAST_TIERS, tier_file(short=(["quick_*"], ["quick"]), full=(["*_Gemm.*", "Scan.*"], ["full"])))
    repo.write(SAFE_TIERS, tier_file(quick=(["*.plain", "*.loose"], ["full"])))
    repo.commit()
    return repo


def pasted(project, text):
    """Run the command with which some text ends."""
    program, *arguments = shlex.split(text.rpartition("run: ")[2])
    assert program == "tollint"
    return project.run(*arguments)


# coverage


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--arch gfx1250",
        "--tier quick --arch gfx942 --platform linux",
        "SAFE",
        "IDLE",
        "--nowhere",
        "--unclaimed",
        "--nowhere --unclaimed",
        "--arch gfx942 --platform linux --format json",
    ],
)
def test_coverage(engines, snapshot, flags):
    assert engines.run("coverage", *flags.split()).whole == snapshot


def test_long_headings_move_to_a_legend(engines, snapshot):
    skips = [skip("*.plain", archs=["gfx103", "gfx115"]), skip("*.plain", "*.loose", archs=["gfx90a"])]
    engines.write("safe/config/SAFE.toml", config(*skips))
    assert engines.run("coverage").whole == snapshot


@pytest.mark.parametrize(
    ("arch", "platform"), [("gfx942", "linux"), ("gfx950", "linux"), ("gfx1250", "windows")]
)
def test_coverage_resolve_and_explain_agree(engines, arch, platform):
    flags = ["--arch", arch, "--platform", platform]
    resolved = {name: engines.json("resolve", name, *flags)["tests"] for name in ENGINES}
    narrow, wide = engines.json("coverage", *flags), engines.json("coverage")
    assert narrow["engines"] == [row for row in wide["engines"] if row["target"] == f"{arch}/{platform}"]
    assert [row["engine"] for row in narrow["engines"]] == ENGINES
    for row in narrow["engines"]:
        tests = resolved[row["engine"]]
        causes, running = Counter(test.get("cause") for test in tests), [one for one in tests if one["runs"]]
        assert row["runs"] == len(running)
        assert row["skipped"] == causes["skipped"] + causes["metadata"]
        assert row["deselected"] == causes["deselected"]
        assert row["dropped"] == causes["unloadable"] + causes["disabled"]
        assert row["claimed"] == sum(bool(test["claimed"]) for test in running)
        assert row["loosened"] + row["overridden"] == sum(bool(test["override"]) for test in running)

    assert len(resolved["FAST"]) == 11
    with Workspace(Options(archs=[arch], platforms=[platform])) as workspace:
        for tests in zip(*resolved.values(), strict=True):
            name, runs = tests[0]["name"], [test["runs"] for test in tests]
            assert [one.runs for one in explain_engines(workspace.now, name)] == runs
            assert [explain(workspace.now, engine, name).runs for engine in ENGINES] == runs
            assert (name in narrow["nowhere"]) == (not any(runs))
            assert (name in narrow["unclaimed"]) == (
                {one["claimed"] for one in tests if one["runs"]} == {False}
            )


def runs_by_engine(project, *flags):
    rows = project.json("coverage", "--arch", "gfx1100", "--platform", "linux", *flags)["engines"]
    return [row["runs"] for row in rows]


def test_a_label_does_not_run_another_engines_key_of_that_name(engines):
    assert runs_by_engine(engines, "--tier", "quick") == [4, 0, 0]
    assert runs_by_engine(engines, "--tier", "short") == [4, 0, 0]
    assert runs_by_engine(engines, "--tier", "full") == [6, 0, 2]


def test_without_any_tier_file_every_engine_runs(engines):
    engines.git("rm", FAST_TIERS, SAFE_TIERS)
    assert runs_by_engine(engines) == [7, 8, 8]
    assert runs_by_engine(engines, "--rev", "HEAD") == [6, 0, 2]


# explain


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ("FAST quick_Gemm.plain", "Runs on every target."),
        ("FAST quick_Gemm.plain --platform windows", "Runs on every arch on Windows."),
        ("FAST quick_Gemm.hangs --arch gfx942", "Does not run on gfx942: skipped by line 9."),
        ("FAST quick_Gemm.hangs --arch gfx1100", "Runs on gfx1100."),
        (
            "FAST quick_Gemm.hangs",
            'Does not run on "gfx9" (including gfx942 and gfx950): skipped by line 9.',
        ),
        ("FAST quick_Gemm.never", "Does not run on any target."),
        ("FAST quick_Gemm.locked", "Does not run on any arch but gfx950: its metadata allows only gfx950."),
        ("FAST Scan.DISABLED_Down", "Does not run on any target: its name disables it."),
        ("FAST full_Norm.orphan", "Does not run on any target: it is in no tier."),
        ("FAST quick_Gemm.xxxxxxxxxxxxxx", "Does not run: the name sources hold no such test."),
        ("IDLE quick_Gemm.plain", "Does not run in CI: the engine has no tier file."),
        ("full_Norm.orphan", "Does not run under any engine."),
        ("quick_Gemm.plain", "Runs under 2 of 3 engines: FAST and SAFE."),
    ],
)
def test_explain_starts_with_the_verdict(engines, arguments, verdict):
    assert engines.run("explain", *arguments.split()).out.splitlines()[0] == verdict


@pytest.mark.parametrize(
    "arguments",
    [
        "quick_Gemm.loose",
        "FAST quick_Gemm.never",
        "FAST quick_Gemm.locked",
        "FAST quick_Gemm.built",
        "FAST quick_Gemm.broken",
        "FAST full_Gemm.big",
        "FAST Scan.Up",
    ],
)
def test_explain(engines, snapshot, arguments):
    assert engines.run("explain", *arguments.split()).whole == snapshot


def test_without_a_config_json_holds_each_engines_explanation(engines):
    told = engines.json("explain", "full_Gemm.big")
    assert [(one["engine"], one["runs"]) for one in told["engines"]] == [
        ("FAST", True),
        ("IDLE", False),
        ("SAFE", False),
    ]
    assert {"version": 1, **told["engines"][0]} == engines.json("explain", "FAST", "full_Gemm.big")


def test_a_test_that_the_sources_may_lack_goes_by_its_name(engines):
    assert not engines.json("explain", "Scan.Sideways")["runs"]
    engines.write("tollint.toml", engines.read("tollint.toml") + 'external-tests = ["Scan.S*"]')
    assert engines.json("explain", "Scan.Sideways")["runs"]


def test_the_next_command_keeps_the_flags(engines):
    out = engines.run("explain", "quick_Gemm.hangs", "--arch", "gfx942").out
    assert pasted(engines, out).out.startswith("Does not run on gfx942: skipped by line 9.")


def test_a_pasted_line_may_be_longer_than_a_file_name(engines):
    assert engines.json("explain", f"[  FAILED  ] Scan.Up, where GetParam() = {'x' * 5000}")["runs"]


@pytest.mark.parametrize("given", [[], ["FAST"]])
def test_a_glob_points_to_names(engines, given):
    run = engines.run("explain", *given, "*_Gemm.lo*")
    assert (run.status, run.out) == (2, "")
    assert pasted(engines, run.err).out == "quick_Gemm.locked\nquick_Gemm.loose\n"


@pytest.mark.parametrize("flags", [[], ["--tests", "my engine/tests.txt"]])
def test_the_names_command_finds_the_same_sources(project, flags):
    project.write("my engine/E.toml", config())
    project.names("A.x", "B.x", path="my engine/tests.txt")
    assert pasted(project, project.run("explain", "my engine/E.toml", "A.?", *flags).err).out == "A.x\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("explain", "give TEST, or CONFIG and TEST"),
        ("explain FAST A.x B.x", "give TEST, or CONFIG and TEST"),
        ("explain FAST", "FAST is a file or an engine, not a test"),
        ("explain fast/config/FAST.toml", "is a file or an engine, not a test"),
        ("explain FSAT Scan.Up", "did you mean FAST?"),
        (f"explain Scan.Up --tiers {FAST_TIERS}", "--tiers needs CONFIG"),
        ("coverage --tier quik", "did you mean quick?"),
        (f"resolve {FAST_TIERS}", "is a tier file, not a config"),
    ],
)
def test_bad_input(engines, arguments, message):
    run = engines.run(*arguments.split())
    assert run.status == 2
    assert message in run.err


# names


def test_names_prints_what_any_glob_matches(engines, snapshot):
    globs = ["full_*", "*.b??", "Gemm", "*.none", "src", "x" * 300]
    assert engines.run("names", *globs).whole == snapshot
    told = engines.json("names", *globs)
    assert (told["names"], told["unmatched"]) == (["full_Gemm.big", "full_Norm.orphan"], globs[2:])


@pytest.mark.parametrize(
    ("glob", "out"), [("A/B.c/3", "A/B.c/*\n"), ("A/B.c/*", "A/B.c/*\n"), ("*/B.d/*", ""), ("*fp16", "")]
)
def test_a_glob_may_pick_a_parameter(project, glob, out):
    project.write("src/a.cpp", "TEST_P(B, c) {}\nINSTANTIATE_TEST_SUITE_P(A, B, V);")
    assert project.run("names", glob, "--sources", "src").out == out
