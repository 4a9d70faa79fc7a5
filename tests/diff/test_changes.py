"""What `diff` makes of a change to the rules."""

import pytest

from tests.support import config, override, skip, summary, sweep, validator

FILES = ("--no-index", "old.toml", "new.toml")


def changes(project, old, new, *flags):
    project.write("old.toml", config(*old))
    project.write("new.toml", config(*new))
    return project.changes(*FILES, *flags)


def between(project, before, after):
    project.names("A.bf16")
    [change] = changes(project, *([override("A.*", atol=atol, rtol=rtol)] for atol, rtol in (before, after)))
    return change


def test_a_tolerance_that_grew_until_zero_passed(project, snapshot):
    change = between(project, (0.2, 0.2), (1.2, 0.2))
    assert (change["kind"], change["factor"]) == ("loosened", 6)
    assert project.run("diff", *FILES).whole == snapshot


def test_a_loosening_that_is_tighter_for_small_values(project):
    change = between(project, (1.6, 0.2), (1.2, 0.3))
    assert (change["kind"], change["crossover"]) == ("mixed", 4)
    assert "tighter below |ref| 4, looser above" in project.run("diff", *FILES).out


@pytest.mark.parametrize(
    ("before", "after", "kind", "factor"),
    [
        ((0.1, 0), (0.2, 0), "loosened", 2),
        ((0, 0), (0.2, 0), "loosened", None),
        ((0.2, 0.1), (0, 0.1), "tightened", 0),
        ((0, 0.1), (0.1, 0), "mixed", None),
        ((1e-46, 0.1), (0, 0.2), "loosened", 2),
        ((0.1, 0.1), (0.1, 1), "loosened", 10),
    ],
)
def test_zero_divides_nothing(project, before, after, kind, factor):
    change = between(project, before, after)
    assert (change["kind"], change["factor"]) == (kind, factor)
    assert [project.run("diff", *FILES, "--format", form).status for form in ("text", "markdown")] == [0, 0]
    assert project.run("explain", "new.toml", "A.bf16").status == 0


def test_swapped_values_are_pointed_out(project):
    assert between(project, (0.001, 0.1), (0.1, 0.001))["swapped"]
    assert "look swapped" in project.run("diff", *FILES).out


@pytest.mark.parametrize("names", [["A.x", "B.x"], []])
@pytest.mark.parametrize(
    "new",
    [
        [override("A.*").replace("atol = 0.1", "atol = 1e-1 # why"), override("B.*", atol=1)],
        [override("A.*", atol=0.10000000001), override("B.*", atol=1.0)],
        [override("B.*", atol=1), override("A.*")],
        [override("A.*"), override("B.*", "B.x*", atol=1), validator("*", validator="allclose")],
    ],
    ids=["spelling", "float32", "order", "redundant"],
)
def test_what_is_no_change(project, new, names):
    if names:
        project.names(*names)
    assert changes(project, [override("A.*"), override("B.*", atol=1)], new) == []
    assert project.run("diff", *FILES, "--fail-on", "weakened").out.startswith("No effective change.")


def test_reordering_that_changes_a_winner(project):
    project.names("A.x", "A.y", "B.x")
    first, second = override("A.*"), override("*.x", atol=1)
    assert summary(changes(project, [first, second], [second, first])) == [("tightened", ["A.x"])]


def test_groups_come_worst_first(project, snapshot):
    project.names(*(f"{suite}.t{n}" for suite in "ABCDEFG" for n in range(6)))
    old = [
        override("A.*"),
        override("B.*"),
        override("C.*"),
        override("D.*"),
        skip("G.*", platforms=["windows"]),
    ]
    new = [
        override("A.*", atol=0.01),
        override("B.*", atol=0.2),
        override("C.t1", rtol=0.9),
        override("E.t0", "H.*"),
    ]
    changes(
        project,
        old,
        [*new, skip("F.*", archs=["gfx12"], reason="no solver"), validator("A.t0", tensors=["*::O"])],
    )
    assert project.run("diff", *FILES).whole == snapshot
    assert project.run("diff", *FILES, "--format", "json").whole == snapshot


def test_a_family_of_archs_is_spelt_out(project):
    project.names("A.x")
    [change] = changes(project, [], [skip("A.*", archs=["gfx12"], platforms=["linux"])])
    assert change["targets"] == ["gfx1200/linux", "gfx1201/linux", "gfx1250/linux", "gfx1251/linux"]
    assert project.run("explain", "new.toml", "A.x").out.startswith(
        'Does not run on "gfx12" (including gfx1200 and gfx1201) on Linux: skipped by line 4.\n'
    )


@pytest.mark.parametrize(
    ("archs", "flags", "targets"),
    [
        (["gfx90a", "gfx1400"], [], ["gfx1400/linux"]),
        (["gfx90a", "gfx900:xnack+"], [], ["gfx900:xnack+/linux"]),
        (["gfx9"], ["--arch", "gfx942:sramecc+:xnack-"], ["gfx942:sramecc+:xnack-/linux"]),
    ],
)
def test_only_new_targets_are_reported(project, archs, flags, targets):
    project.names("A.x")
    [change] = changes(
        project, [skip("A.*", archs=["gfx90a"])], [skip("A.*", archs=archs)], "--platform", "linux", *flags
    )
    assert (change["kind"], change["targets"]) == ("skipped", targets)


def test_windows_gets_further_groups(project):
    project.names("ConvFp16.x", "ConvBfp16.x")
    found = changes(project, [], [override("*Fp16*")])
    assert {(change.get("platform"), *change["tests"]) for change in found} == {
        (None, "ConvFp16.x"),
        ("windows", "ConvBfp16.x"),
    }


def test_with_a_graph_the_default_is_known(project, snapshot):
    sweep(
        project,
        "bundles/quick/Wrw",
        {"id": "a", "dtype": "bfloat16"},
        {"id": "b", "dtype": "int32"},
        node="ConvolutionWrw",
    )
    [change] = changes(project, [], [override("*", atol=1.19, rtol=0.2)], "--bundles", "bundles")
    assert change["before"] == {"atol": 0.2, "rtol": 0.2, "source": "default"}
    assert project.run("diff", *FILES, "--bundles", "bundles").whole == snapshot


def test_a_tensor_graded_by_rms_has_no_tolerance_to_change(project):
    sweep(project, "bundles/quick/Norm", "a", outputs=("DX", "DSCALE"))
    rms = validator("*", tensors=["DSCALE"])
    [change] = changes(project, [rms], [rms, override("*")], "--bundles", "bundles")
    assert (change["tensors"], change["dtype"]) == (["DX"], "half")


def test_one_threshold_across_three_dtypes(project):
    dtypes = {"a_fp32": "float", "b_fp16": "half", "c_bf16": "bfloat16", "d_bf16": "bfloat16"}
    sweep(project, "bundles/quick/Norm", *({"id": case, "dtype": dtype} for case, dtype in dtypes.items()))
    counts = {"bfloat16": 2, "float": 1, "half": 1}
    found = changes(project, [], [validator("*")], "--bundles", "bundles")
    assert {change["dtype"]: len(change["tests"]) for change in found} == counts
    project.names(*(f"Norm.{case}" for case in dtypes))
    assert [change["dtypes"] for change in project.changes(*FILES)] == [counts]


def test_settings_give_defaults_by_name(project):
    project.names("ConvFp32.x", "ConvFp16.x")
    project.write("tollint.toml", 'defaults = [{ filters = ["*Fp32*"], atol = 1e-5, rtol = 1e-5 }]')
    assert summary(changes(project, [], [override("Conv*")])) == [
        ("loosened", ["ConvFp32.x"]),
        ("overridden", ["ConvFp16.x"]),
    ]


def test_without_names_the_diff_is_by_filter(project, snapshot):
    found = changes(
        project, [override("*Conv*")], [override("*Conv*", atol=0.2), override("*Fp16*", atol=0.01)]
    )
    assert [(change["kind"], change["filters"], change.get("hypothetical")) for change in found] == [
        ("loosened", ["*Conv*"], None),
        ("overridden", ["*Fp16*"], None),
        ("tightened", ["*Conv*", "*Fp16*"], True),
    ]
    assert project.run("diff", *FILES).whole == snapshot
    assert [project.run("diff", *FILES, "--fail-on", kind).status for kind in ("tightened", "loosened")] == [
        0,
        1,
    ]


def test_a_proof_past_its_budget_is_never_no_change(project):
    tail = "?" * 40
    halves = [*(f"*{char}{tail}{char}" for char in "cdefg"), f"*[ab]{tail}", f"*[!ab]{tail}"]
    assert [change["kind"] for change in changes(project, [skip(*halves)], [skip(*halves, f"*?{tail}")])] == [
        "undecided"
    ]


def test_an_edit_that_affects_no_test_today_is_mentioned(project):
    project.names("quick_A.x")
    assert changes(project, [skip("quick_A.*")], [skip("*_A.*")]) == []
    run = project.run("diff", *FILES, "--fail-on", "weakened")
    assert run.status == 0 and '"*_A.*" changes no test today.' in run.out


def test_an_edit_whose_tests_the_sources_lack_still_trips_the_gate(project):
    sweep(project, "bundles/quick/Gemm", "a")
    assert changes(project, [], [skip("Smoke/*")], "--bundles", "bundles") == []
    assert project.run("diff", *FILES, "--bundles", "bundles", "--fail-on", "skipped").status == 1


def test_a_broken_side(project):
    project.names("A.x")
    project.write("old.toml", config(override("A.*", atol=-1)))
    project.write("new.toml", config(override("A.*")))
    assert summary(project.changes(*FILES)) == [("overridden", ["A.x"])]
    assert "the old version is broken" in project.run("diff", *FILES).out
    run = project.run("diff", "--no-index", "new.toml", "old.toml")
    assert run.status == 2 and "old.toml:6:8: `atol` is negative" in run.err


@pytest.mark.parametrize("text", ["?*", "[!a]*", "*"])
def test_a_validator_for_every_name(project, text):
    assert [(change["filters"], change["tensors"]) for change in changes(project, [], [validator(text)])] == [
        ([text], ["*"])
    ]
    project.names("A.x")
    assert summary(project.changes(*FILES)) == [("validator", ["A.x"])]


@pytest.mark.parametrize(
    ("generator", "old", "new", "expected"),
    [
        ("", [skip("S/A.B/??*")], [skip("S/A.B/*")], [("skipped", ["S/A.B/{0,1,2,...}"])]),
        ("", [skip("S/A.B/*")], [skip("S/A.B/[0-9]*")], []),
        (
            "",
            [override("*B/1*", atol=1), override("*B/*4")],
            [override("*B/*4"), override("*B/1*", atol=1)],
            [("loosened", ["S/A.B/{14,104,114,...}"])],
        ),
        (
            ", Name",
            [override("*B/*x*", atol=1), override("*B/*y*")],
            [override("*B/*y*"), override("*B/*x*", atol=1)],
            [("loosened", ["S/A.B/*x*y*"])],
        ),
    ],
    ids=range(4),
)
def test_parameters_that_source_does_not_tell(project, generator, old, new, expected):
    project.write("a.cpp", f"TEST_P(A, B) {{}}\nINSTANTIATE_TEST_SUITE_P(S, A, Values(){generator});")
    assert summary(changes(project, old, new, "--sources", "a.cpp", "--platform", "linux")) == expected
