"""The checks that judge a tolerance's values."""

import pytest

from tests.support import config, override, skip, sweep, validator
from tollint.resolve.dtypes import name_dtype


def findings(project, *entries, flags=()):
    project.write("E.toml", config(*entries))
    return project.findings("E.toml", *flags)


def checks(project, *entries, flags=()):
    return [finding["check"] for finding in findings(project, *entries, flags=flags)]


@pytest.mark.parametrize(
    ("rtol", "expected"), [(1, ["vacuous-tolerance"]), (0.99999999999, ["vacuous-tolerance"]), (0.99, [])]
)
def test_an_rtol_that_lets_zeros_pass(project, rtol, expected):
    assert checks(project, override("A.*", rtol=rtol)) == expected


def test_a_tolerance_under_one_rounding_step(project):
    project.names("Sum.bf16_large")
    [finding] = findings(project, override("Sum.*", atol=3e-3, rtol=4e-3))
    assert (finding["check"], finding["severity"]) == ("below-ulp", "note")
    assert "[1, 1.2), [2, 3.2)" in finding["message"] and "2^-7" in finding["message"]
    assert checks(project, override("Sum.*", atol=0, rtol=2**-7)) == []


def test_a_large_atol_alone_proves_nothing(project, snapshot):
    project.names("Sum.bf16_large")
    assert checks(project, override("Sum.*", atol=1.19, rtol=0.01)) == []
    assert project.run("explain", "E.toml", "Sum.bf16_large").whole == snapshot


def test_the_graph_outranks_the_name(project):
    sweep(project, "bundles/quick/Sum", {"id": "bf16_in", "dtype": "float"})
    assert checks(project, override("*", atol=3e-3, rtol=4e-3), flags=["--bundles", "bundles"]) == []


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("Smoke/Conv3dBfp16.Run/0", "bfloat16"),
        ("Smoke/GPU_Conv_BFP16.Run/0", "bfloat16"),
        ("GemmBf16.Run", "bfloat16"),
        ("quick_A.1_16_bfp16_nchw_cdtfp32", "bfloat16"),
        ("quick_A.16_fp16_nchw", "half"),
        ("ConvFp16.Run", "half"),
        ("Smoke/Conv2dFp32.Run/16", "float"),
        ("Conv.fp16_to_fp32", None),
        ("Conv.half_of_16_ref32", None),
    ],
)
def test_the_dtype_in_a_name(name, dtype):
    assert name_dtype(name) == dtype


CEILING = "ceiling = { float = { atol = 0.05, rtol = 0.01 } }"


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([override("*fp32", atol=0.06, rtol=0.01)], ["over-ceiling"]),
        ([override("*fp32", atol=0.05, rtol=0.01)], []),
        ([override("*fp16", "*other", atol=0.5)], []),
        ([override("*", atol=0.5), override("*fp32", atol=0.01, rtol=0.01)], ["refined-rule"]),
    ],
)
def test_a_ceiling_holds_for_its_dtype(project, entries, expected):
    project.write("tollint.toml", CEILING)
    project.names("A.fp32", "A.fp16", "A.other")
    assert checks(project, *entries) == expected


def test_a_ceiling_without_names_goes_by_the_filter(project):
    project.write("tollint.toml", "ceiling = { float = { atol = 0.05 }, any = { rtol = 0.5 } }")
    found = findings(project, override("*_fp32_*"), override("A.*"), override("B.*", rtol=0.6))
    assert [(finding["check"], finding["line"]) for finding in found] == [
        ("over-ceiling", 4),
        ("over-ceiling", 14),
    ]


@pytest.mark.parametrize(
    ("entries", "why"),
    [
        ([override("*", atol=0.01, rtol=0.01)], "is the default"),
        ([override("*"), validator("*")], "compared by rms"),
        ([override("*"), skip("*")], "skipped on every GPU and platform"),
        ([validator("*", tensors=["D"])], "matches no output"),
    ],
)
def test_an_override_without_effect(project, entries, why):
    sweep(project, "bundles/quick/Gemm", "a", "b")
    [finding] = findings(project, *entries, flags=["--bundles", "bundles"])
    assert finding["check"] == "no-effect" and why in finding["message"]


@pytest.mark.parametrize(
    "entries",
    [
        [override("*"), override("*.a", atol=0.01, rtol=0.01)],
        [override("*"), skip("*", archs=["gfx90a"])],
        [override("*"), validator("*", tensors=["C"])],
    ],
)
def test_an_override_with_some_effect(project, entries):
    sweep(project, "bundles/quick/Gemm", "a", "b", outputs=("C", "D"))
    assert "no-effect" not in checks(project, *entries, flags=["--bundles", "bundles"])
