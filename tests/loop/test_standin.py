"""The stand-in judges the loops, so its own reading of a config is tested too."""

import re

import pytest

from tests.support import ROOT, config, override, skip, validator

WORLD = ROOT / "examples/runs/world.toml"
EXAMPLE = ROOT / "examples/project/config/ENGINE.toml"
NARROW, DRIFTING = "quick_Gemm_Default.64_fp32", "quick_Gemm_Default.4096_fp16"
NAN, WIDE = "Smoke/Scan.Exclusive/1", "quick_Softmax_Default.wide_fp32"


@pytest.fixture
def run(project, standin):
    return lambda *rules, device="gfx942:xnack-": standin.run(
        WORLD, project.write("ENGINE.toml", config(*rules)), device
    )


def unusual(results):
    return {name: result.outcome for name, result in results.items() if result.outcome != "passed"}


def test_the_example_world_has_the_example_projects_tests(project, run):
    names = project.run("names", cwd=ROOT / "examples/project").out.split()
    assert {re.sub(r"/\d$", "/*", name) for name in run()[1]} == set(names)


@pytest.mark.parametrize("device", ["gfx90a", "gfx942", "gfx1201"])
def test_the_example_needs_only_one_of_its_concessions(standin, run, device):
    skipped = {WIDE: "skipped"} if device == "gfx1201" else {}
    assert unusual(standin.run(WORLD, EXAMPLE, device)[1]) == {NARROW: "failed", NAN: "failed"} | skipped
    assert unusual(run(device=device)[1]) == dict.fromkeys([NARROW, DRIFTING, NAN], "failed")


def test_the_last_override_wins_and_the_true_need_is_where_a_test_turns(run):
    need = run()[1][NARROW].outputs[0]["need"]
    enough, short = (override("*.64_fp[^1]2", atol=need * factor, rtol=1e-5) for factor in (1.001, 0.999))
    assert run(short, enough)[1][NARROW].outcome == "passed"
    assert run(enough, short)[1][NARROW].outcome == "failed"


def test_the_first_skip_for_the_target_gives_the_reason(run):
    log, results = run(
        skip(WIDE, reason="platform", platforms=["windows"]),
        skip(WIDE, reason="arch", archs=["gfx12"]),
        skip(WIDE, reason="first", archs=["xnack-"]),
        skip(WIDE, reason="second"),
    )
    assert results[WIDE].outcome == "skipped"
    assert "\n[arch gfx942:xnack-] first\n" in log


def test_an_rms_validator_replaces_the_tolerance_of_its_tensors(run):
    assert run(validator(NARROW, tensors=["*::C"]))[1][NARROW].outcome == "passed"
    assert run(validator(NARROW, tensors=["*::D"]))[1][NARROW].outcome == "failed"
