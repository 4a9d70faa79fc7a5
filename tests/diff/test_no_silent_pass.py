"""Changes that the settings, the age of a test or a gap in the checkout must not carry past the gate."""

import json

import pytest
import yaml

from tests.support import config, override, skip, sweep, validator

CONFIG, TIERS, GEMM = "config/ENGINE.toml", "test_categories_integration.yaml", "bundles/quick/Gemm"
SETTINGS = 'configs = ["config"]\nbundles = ["bundles"]\nsources = ["src"]\n'
IN_USE = 'archs = ["gfx90a", "gfx942"]\nplatforms = ["linux"]\n'
HALF = override("*_fp16", atol=0.02, rtol=0.02)
CASES = ["a_fp16", {"id": "b_fp32", "dtype": "float"}]
HARMLESS = "#### These changes are stricter, or harmless"
LATER = "#### These changes may hide failures of new or future tests"


@pytest.fixture
def gemm(repo):
    repo.write("tollint.toml", SETTINGS)
    repo.write("src/scan.cpp", "TEST(Scan, Inclusive) {}\n")
    repo.write(CONFIG, config(HALF))
    sweep(repo, GEMM, *CASES)
    repo.commit()
    return repo


def tiers(blocks=(), **keys):
    quick = {"test_patterns": ["*"], "labels": ["quick"], **keys}
    gpus = {
        f"exclude_gpu_{arch}": {"test_patterns": ["Scan.*"], "labels": ["quick", f"ex_gpu_{arch}"]}
        for arch in blocks
    }
    return yaml.safe_dump({"test_categories": {"quick": quick}} | ({"exclude_gpu": gpus} if gpus else {}))


def claims(**support):
    return json.dumps({"version": 1, "claims": {"ENGINE": [{"cases": ["a_fp16"], "support": support}]}})


# Targets that are not in use


@pytest.fixture
def narrowed(gemm):
    gemm.write("tollint.toml", f'{SETTINGS}{IN_USE}tiers = ["{TIERS}"]\n')
    gemm.write(TIERS, tiers())
    gemm.write(f"{GEMM}/support.json", claims(gfx942=["linux", "windows"], gfx950=["linux"]))
    gemm.commit()
    return gemm


ELSEWHERE = {
    "skip on an arch": (CONFIG, config(HALF, skip("Scan.*", archs=["gfx950"]))),
    "skip on an unknown arch": (CONFIG, config(HALF, skip("Scan.*", archs=["gfx1400"]))),
    "skip on one arch in use and one not": (CONFIG, config(HALF, skip("Scan.*", archs=["gfx942", "gfx950"]))),
    "skip on a platform": (CONFIG, config(HALF, skip("Scan.*", platforms=["windows"]))),
    "skip that only Windows matches": (CONFIG, config(HALF, skip("SCAN.*"))),
    "override that only Windows matches": (CONFIG, config(HALF, override("*_FP32"))),
    "exclude on a platform": (TIERS, tiers(exclude_windows=["Scan.*"])),
    "exclude on an arch": (TIERS, tiers(["gfx950"])),
    "claim on an arch": (f"{GEMM}/support.json", claims(gfx942=["linux", "windows"])),
    "claim on a platform": (f"{GEMM}/support.json", claims(gfx942=["linux"], gfx950=["linux"])),
}


@pytest.mark.parametrize("edit", ELSEWHERE)
def test_a_target_that_is_not_in_use_hides_nothing(narrowed, edit, snapshot):
    narrowed.write(*ELSEWHERE[edit])
    run = narrowed.run("diff", "--fail-on=weakened")
    assert run.status == 1
    assert run.whole == snapshot


@pytest.mark.parametrize(("old", "new"), [("", "gfx942"), ("gfx950", "gfx942"), ("gfx1400", "gfx1401")])
def test_a_lock_counts_on_archs_that_are_not_in_use(gemm, old, new):
    gemm.write("tollint.toml", f'{SETTINGS}archs = ["gfx942"]\n')
    sweep(gemm, GEMM, {"id": "a_fp16", "metadata": {"gpu_architecture": old}})
    gemm.commit()
    sweep(gemm, GEMM, {"id": "a_fp16", "metadata": {"gpu_architecture": new}})
    assert gemm.run("diff", "--fail-on=skipped").status == 1


def test_a_skip_on_every_target_names_only_those_in_use(narrowed):
    elsewhere = skip("Scan.*", archs=["gfx950"])
    narrowed.write(CONFIG, config(HALF, elsewhere))
    narrowed.commit()
    narrowed.write(CONFIG, config(HALF, elsewhere, skip("Scan.Inclusive")))
    assert "  1 test is skipped on every target.\n" in narrowed.run("diff").out
    assert [change["targets"] for change in narrowed.changes()] == [["gfx90a/linux", "gfx942/linux"]]


@pytest.mark.parametrize(
    ("edit", "flag"),
    [
        ("skip on an arch", "--arch=gfx942"),
        ("claim on an arch", "--arch=gfx942"),
        ("skip on a platform", "--platform=linux"),
        ("claim on a platform", "--platform=linux"),
    ],
)
def test_the_flags_narrow_a_diff(narrowed, edit, flag):
    narrowed.write(*ELSEWHERE[edit])
    assert narrowed.changes(flag) == []


# New and future tests

NEW_RULES = {
    "far above the default": (override("*.c_fp32", atol=50, rtol=1e-5), LATER, 1),
    "a little above the default": (override("*.c_fp32", atol=2e-5, rtol=1e-5), LATER, 0),
    "at the default": (override("*.c_fp32", atol=1e-5, rtol=1e-5), HARMLESS, 0),
    "three times an old override": (override("*.d_fp16", atol=0.06, rtol=0.02), LATER, 1),
    "below an old override": (override("*.d_fp16", atol=0.015, rtol=0.015), HARMLESS, 0),
    "on Windows alone": (override("*.C_FP32", atol=50, rtol=1e-5), LATER, 1),
    "an unknown default": (override("Scan.Exclusive"), LATER, 1),
    "a skip": (skip("*.c_fp32"), LATER, 0),
    "a validator": (validator("*.c_fp32"), LATER, 0),
    "an override for future tests": (override("Sort.*"), LATER, 1),
    "a skip for future tests": (skip("Sort.*"), LATER, 0),
    "no new rule": ("", HARMLESS, 0),
}


def add_tests(repo):
    sweep(repo, GEMM, *CASES, {"id": "c_fp32", "dtype": "float"}, "d_fp16")
    repo.write("src/scan.cpp", "TEST(Scan, Inclusive) {}\nTEST(Scan, Exclusive) { f(); }\n")


@pytest.mark.parametrize("name", NEW_RULES)
def test_a_rule_for_new_or_future_tests(gemm, name, snapshot):
    rule, heading, status = NEW_RULES[name]
    add_tests(gemm)
    gemm.write(CONFIG, config(HALF, rule))
    run = gemm.run("diff", "--max-factor=4")
    assert run.status == status
    assert run.whole == snapshot
    comment = gemm.run("diff", "--format=markdown", "--fail-on=weakened")
    assert comment.status == 0
    assert heading in comment.out and (LATER in comment.out) == (heading == LATER)
    document = gemm.json("diff")
    assert any("starts_weak" in one for one in document["changes"] + document["dormant"]) == (
        heading == LATER
    )


def test_a_new_filter_of_an_old_override_is_judged_against_the_default(gemm):
    add_tests(gemm)
    gemm.write(CONFIG, config(override("*_fp16", "*.c_fp32", atol=0.02, rtol=0.02)))
    assert "2,000 times, which exceeds --max-factor 4" in gemm.run("diff", "--max-factor=4").err


def test_an_exclude_for_new_tests_is_not_harmless(narrowed):
    add_tests(narrowed)
    narrowed.write(TIERS, tiers(exclude=["*.c_fp32"]))
    comment = narrowed.run("diff", "--format=markdown", "--fail-on=weakened")
    assert comment.status == 0 and f"{LATER}\n\n- **Exclude `*.c_fp32` added" in comment.out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([HALF], [HALF, override("*.b_fp32", atol=1e-5, rtol=1e-5)]),
        ([HALF, override("Gone.*_fp16", atol=1e-4)], [HALF]),
    ],
    ids=["an override at the default", "a dead override goes"],
)
def test_harmless_edits_that_change_no_test(gemm, old, new):
    gemm.write(CONFIG, config(*old))
    gemm.commit()
    gemm.write(CONFIG, config(*new))
    comment = gemm.run("diff", "--format=markdown", "--max-factor=1")
    assert comment.status == 0 and HARMLESS in comment.out and LATER not in comment.out


def test_the_settings_can_give_the_default_of_future_tests(gemm):
    gemm.write("tollint.toml", SETTINGS + 'defaults = [{filters = ["Sort.*"], atol = 0.05, rtol = 0.05}]\n')
    gemm.commit()
    gemm.write(CONFIG, config(HALF, override("Sort.*")))
    assert [gemm.run("diff", "--max-factor", factor).status for factor in (1.5, 2)] == [1, 0]


# A side that cannot be read


def point_at_a_missing_submodule(repo, path, digit="1"):
    repo.write(".gitmodules", f'[submodule "vendor"]\npath = {path}\nurl = ../vendor\n')
    (repo.root / path).mkdir(exist_ok=True)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},{path}")
    repo.commit()


def move_a_missing_submodule(repo):
    for digit in "12":
        point_at_a_missing_submodule(repo, "config/vendor", digit)


def mend(path, broken):
    def commit_both(repo):
        good = repo.read(path)
        for content in (broken, good):
            repo.write(path, content)
            repo.commit()

    return commit_both


UNREADABLE = {
    "submodule": move_a_missing_submodule,
    "settings": mend("tollint.toml", "configs = ["),
    "name source": mend(f"{GEMM}/sweep.json", "{"),
}


@pytest.mark.parametrize("what", UNREADABLE)
def test_no_gate_passes_what_it_cannot_read(gemm, what):
    UNREADABLE[what](gemm)
    assert [change["cause"] for change in gemm.changes("HEAD^..HEAD")] == ["unreadable"]
    for command in (["diff"], ["comment", "--dry-run"]):
        for flag in ("--max-factor=2", "--fail-on=skipped", "--fail-on=weakened"):
            run = gemm.run(*command, "HEAD^..HEAD", flag)
            assert run.status == 1 and "the gate cannot pass what it cannot read" in run.err
        assert gemm.run(*command, "HEAD^..HEAD", "--fail-on=never").status == 0


@pytest.mark.parametrize("sources", ['["src"]', "[]"])
def test_a_default_in_a_missing_submodule_is_unreadable(gemm, sources, snapshot):
    gemm.write("tollint.toml", f'configs = ["config"]\nbundles = ["vendor"]\nsources = {sources}\n')
    point_at_a_missing_submodule(gemm, "vendor")
    gemm.write(CONFIG, config(HALF, skip("Scan.*")))
    assert gemm.run("diff", "--max-factor=2").status == 0
    gemm.write(CONFIG, config())
    run = gemm.run("diff", "--max-factor=2")
    assert run.status == 1
    assert run.whole == snapshot


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        (SETTINGS, "config/vendor"),
        (SETTINGS, "bundles/quick/vendor"),
        (SETTINGS, "src/vendor"),
        (SETTINGS.replace('"config"', '"config", "vendor/config"'), "vendor"),
        (SETTINGS.replace('"bundles"]', '"bundles", "vendor"]'), "vendor"),
    ],
    ids=["among configs", "among bundles", "among sources", "around configs", "as bundles"],
)
@pytest.mark.parametrize("is_listed", [True, False], ids=["in .gitmodules", "not in .gitmodules"])
def test_a_submodule_needs_no_entry_in_gitmodules(gemm, settings, path, is_listed):
    gemm.write("tollint.toml", settings)
    point_at_a_missing_submodule(gemm, path)
    if not is_listed:
        gemm.git("rm", "--quiet", ".gitmodules")
        gemm.commit()
    assert gemm.run("diff", "--max-factor=2").status == 0

    def is_refused(*sides):
        run = gemm.run("diff", *sides, "--max-factor=2")
        return run.status == 1 and "the gate cannot pass what it cannot read" in run.err

    gemm.git("update-index", "--cacheinfo", f"160000,{'2' * 40},{path}")
    assert is_refused() and is_refused("--staged")
    gemm.commit()
    assert is_refused("HEAD^..HEAD")


def test_tests_cannot_change_unseen_under_a_config_in_a_missing_submodule(gemm, snapshot):
    gemm.write("tollint.toml", SETTINGS.replace('"config"', '"config", "vendor/config"'))
    point_at_a_missing_submodule(gemm, "vendor")
    assert gemm.run("diff", "--max-factor=2").status == 0
    sweep(gemm, GEMM, "a_fp16", {"id": "b_renamed", "dtype": "float"})
    run = gemm.run("diff", "--max-factor=2")
    assert run.status == 1
    assert run.whole == snapshot


# Inputs of bundles

GRAPH = {
    "nodes": [{"type": "MatmulAttributes", "outputs": {"c_tensor_uid": 1}, "alpha": 1}],
    "tensors": [{"uid": 1, "data_type": "float"}],
}
METADATA = {"format_version": 1, "seed": 1, "input_range": [0, 1], "notes": "again"}
CASE = {"id": "a", "values": {"size": 1}, "metadata": METADATA, "golden": {"path": "golden/first"}}
BUNDLES = {
    "Sweep/sweep.json": json.dumps({"cases": [CASE]}),
    "Sweep/graph.template.json": json.dumps(GRAPH),
    "Sweep/golden/first/out.tensor1.bin": "1",
    "Single/a.json": json.dumps(GRAPH),
    "Single/a.meta.json": json.dumps(METADATA),
    "Single/a.tensor1.bin": "1",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "is_named"),
    [
        *(
            (path, *edit)
            for path in ("Sweep/sweep.json", "Single/a.meta.json")
            for edit in [
                ('"seed": 1', '"seed": 2', True),
                ("[0, 1]", "[0, 0]", True),
                ("again", "anew", False),
            ]
        ),
        ("Sweep/sweep.json", '"size": 1', '"size": 2', True),
        ("Sweep/graph.template.json", '"alpha": 1', '"alpha": 0', True),
        ("Single/a.json", '"alpha": 1', '"alpha": 0', True),
        ("Sweep/golden/first/out.tensor1.bin", "1", "2", True),
        ("Single/a.tensor1.bin", "1", "2", True),
    ],
)
def test_the_file_of_a_changed_input_is_named(gemm, path, old, new, is_named):
    for name, content in BUNDLES.items():
        gemm.write(f"bundles/{name}", content)
    gemm.commit()
    gemm.write(f"bundles/{path}", BUNDLES[path].replace(old, new))
    document = gemm.json("diff")
    assert (document["changes"], document["unjudged"]) == ([], [f"bundles/{path}"] * is_named)


# Defaults of convolutions

TABLE = "\n[conv_dgrad_tolerance.float]\nsummation_order = 9.0\n"


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("", override("*Conv*", atol=0.09, rtol=0.09), ["tightened"]),
        (TABLE, TABLE + override("*Conv*", atol=0.09, rtol=0.09), ["overridden"]),
        (TABLE, TABLE + override("*Gemm*_fp16", atol=0.009, rtol=0.009), ["tightened"]),
        ("", TABLE, ["undecided"]),
    ],
)
def test_a_table_for_convolutions_makes_their_defaults_unknown(gemm, old, new, kinds):
    sweep(gemm, "bundles/quick/Conv", "a_fp16", node="ConvolutionFwd")
    gemm.write(CONFIG, config(old))
    gemm.commit()
    gemm.write(CONFIG, config(new))
    assert [change["kind"] for change in gemm.changes()] == kinds
    assert ("C: the default (unknown)" in gemm.run("resolve", "--rev=HEAD").out) == (old == TABLE)


# ANGLE's TIMEOUT


@pytest.mark.parametrize(
    ("name", "pattern", "causes"),
    [
        ("deqp_gles2_test_expectations.txt", "*.cube", ["expected-failure"]),
        ("openclcts_expectations.txt", "basic.*", ["expected-failure"]),
        ("gpu_expectations.txt", "dEQP-GLES2.*", ["expected-failure"]),
        ("angle_end2end_tests_expectations.txt", "Blit.*", []),
    ],
)
def test_timeout_lets_a_conformance_test_fail(repo, name, pattern, causes):
    repo.write(name, "")
    repo.commit()
    repo.write(name, f"12 : {pattern} = TIMEOUT\n")
    assert [change["cause"] for change in repo.changes("--", name)] == causes
