"""The checks that compare filters with test names."""

import pytest

from tests.support import config, override, skip, sweep, validator

NAMES = [
    "Smoke/GPU_Fft_FP32.Run/0",
    "Smoke/Conv.Check/0",
    "Smoke/Conv.Check/1",
    "Full/IntegrationConvFwdBiasActiv2d.Check/0",
    "Plain.Works",
    "quick_Norm_Default.big_fp16_nchw",
]


def check(project, *entries, names=NAMES, flags=()):
    project.write("E.toml", config(*entries))
    project.names(*names)
    return project.findings("E.toml", *flags)


def brief(findings):
    return [(finding["check"], finding["line"]) for finding in findings]


@pytest.mark.parametrize(
    ("text", "suggestions"),
    [
        ("GPU_Fft_FP32", ["*/GPU_Fft_FP32.*"]),
        ("Plain", ["Plain.*"]),
        (".*Conv.*", ["*Conv*"]),
        ("^Plain\\.Works$", ["Plain.Works"]),
        ("Smoke/Conv.Chek/*", ["Smoke/Conv.Check/*"]),
        ("Smoke/Conv.Check", ["Smoke/Conv.Check/*"]),
        ("Conv.Check/*", ["*/Conv.Check/*"]),
        ("*ConvFwdBaisActiv*", ["*ConvFwdBiasActiv*"]),
        ("quick_Norm_Defualt.*_fp16_*", ["quick_Norm_Default.*_fp16_*"]),
        ("*Resample*", []),
        ("*ConvBwdBiasActiv*", []),  # another test, not a typo
    ],
)
def test_a_dead_filter_gets_a_repair(project, text, suggestions):
    [finding] = check(project, skip("Plain.W*s", text))[:1]
    assert (finding["check"], finding["filter"], finding["suggestions"]) == ("dead-filter", text, suggestions)
    assert (finding["line"], finding["column"]) == (5, 25)


def test_an_unmatchable_filter_is_not_also_dead(project):
    assert brief(check(project, skip("Plain.*:Smoke/*"))) == [("unmatchable", 5)]


def test_a_listing_made_without_a_gpu_is_an_error(project):
    project.write("E.toml", config(skip("A.*")))
    project.write("gpu.txt", "No HIP devices available; skipping\n")
    run = project.run("check", "E.toml", "--tests", "gpu.txt")
    assert (run.status, run.out) == (2, "")
    assert "gpu.txt" in run.err and "GPU" in run.err


def test_a_run_log_cannot_prove_a_filter_dead(project):
    project.write("E.toml", config(skip("B.*")))
    log = b"[ RUN      ] A.x\n[       OK ] A.x (0 ms)\n"
    assert project.checks("E.toml", "--tests", "-", stdin=log) == ["unverified-filter"]


def test_a_filter_inside_the_external_tests_is_never_dead(project):
    project.write("tollint.toml", 'external-tests = ["Nightly/*"]')
    assert [
        finding["filter"] for finding in check(project, skip("Nightly/Fft.*"), override("*Nightly*"))
    ] == ["*Nightly*"]


def test_rules_that_share_the_work_shadow_one_today(project):
    [finding] = check(project, override("Smoke/Conv.*"), override("*/0", atol=1), override("*/1", atol=2))
    assert (finding["check"], finding["line"], finding["proved"]) == ("shadowed-rule", 4, False)
    assert [related["line"] for related in finding["related"]] == [9, 14]


def test_a_skip_that_wins_on_one_target_is_not_shadowed(project):
    findings = check(project, skip("Smoke/*", archs=["gfx11"]), skip("*Conv.Check*", archs=["gfx1"]))
    assert brief(findings) == [("overlapping-skips", 9)]


def test_skips_on_different_archs_do_not_overlap(project):
    assert check(project, skip("Smoke/*", archs=["gfx11"]), skip("*Conv*", archs=["gfx90a"])) == []


def test_crossing_overrides(project, snapshot):
    assert brief(check(project, override("Smoke/*"), override("*Conv*", atol=1))) == [
        ("overlapping-rules", 9)
    ]
    assert project.run("check", "E.toml").whole == snapshot


def test_crossing_is_fine_with_equal_values_or_a_later_entry(project):
    assert check(project, override("Smoke/*"), override("*Conv*", atol=0.10000000001)) == []
    findings = check(
        project, override("Smoke/*"), override("*Conv*", atol=1), override("Smoke/Conv*", atol=2)
    )
    assert brief(findings) == [("refined-rule", 14)]


def test_an_entry_that_overlaps_fifty_is_one_finding(project):
    names = [f"S{n}.{test}" for n in range(50) for test in "ab"]
    [finding] = check(
        project, *(override(f"S{n}.*") for n in range(50)), override("*.a", atol=1), names=names
    )
    assert (finding["check"], len(finding["related"])) == ("overlapping-rules", 5)


def test_notes_are_counted_and_do_not_fail(project, snapshot):
    check(project, override("Smoke/*"), override("Smoke/Conv*", atol=1))
    assert project.run("check", "E.toml").whole == snapshot
    assert "note[refined-rule]" in project.run("check", "E.toml", "--verbose").out
    assert project.run("check", "E.toml", "--fail-on", "note").status == 1


GEMM = ["Gemm.a_fp16_nn", "Gemm.a_bfp16_nn"]


def test_fp16_bleeds_into_bfp16(project):
    [finding] = check(project, override("*Gemm*fp16*"), names=GEMM)
    assert (finding["check"], finding["suggestions"]) == ("dtype-bleed", ["*Gemm*_fp16_*"])


@pytest.mark.parametrize(
    "entries",
    [
        [override("*Gemm*_fp16*")],
        [override("*Gemm*fp16_*"), override("*Gemm*bfp16_*", atol=1)],
        [validator("*Gemm*fp16_*"), validator("*Gemm*bfp16_*", rms_threshold=0.5)],
        [override("*Gemm*fp16_*", "*_bfp16*")],
    ],
)
def test_a_bleed_that_is_meant_or_corrected_is_fine(project, entries):
    assert {finding["severity"] for finding in check(project, *entries, names=GEMM)} <= {"note"}


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("*Fp16*", "1 test on Linux and 2 on Windows"),
        ("convfp16.*", "0 tests on Linux and 1 on Windows"),
        ("Conv[BF]*", "2 tests on Linux and 0 on Windows"),
        ("ConvF*;ConvB*", "0 tests on Linux and 2 on Windows"),
    ],
)
def test_windows_reads_a_filter_otherwise(project, text, counts):
    [finding] = check(project, override(text), names=["ConvFp16.Run", "ConvBfp16.Run"])
    assert finding["check"] == "platform-mismatch" and counts in finding["message"]


def test_a_platform_difference_that_changes_no_treatment_is_fine(project):
    names = ["ConvFp16.Run", "ConvBfp16.Run"]
    assert check(project, override("*Fp16*"), override("*Bfp16*", atol=1), names=names) == []
    assert check(project, skip("*Fp16*", platforms=["linux"]), names=names) == []
    assert check(project, override("*Fp16*"), names=names, flags=["--platform", "linux"]) == []


# Bundles and C++ sources


@pytest.fixture
def ported(project):
    sweep(project, "bundles/quick/NormBwd/Default", {"id": "a", "former": "Smoke/NormBwd.Check/0"})
    return project


def test_a_skip_that_stayed_behind(ported, snapshot):
    ported.write("E.toml", config(skip("Smoke/NormBwd.Check/*")))
    assert ported.run("check", "E.toml", "--bundles", "bundles").whole == snapshot
    ported.run("check", "E.toml", "--bundles", "bundles", "--fix", "--unsafe-fixes")
    assert ported.json("resolve", "E.toml", "--bundles", "bundles")["tests"][0]["skip"]
    assert ported.checks("E.toml", "--bundles", "bundles") == []


@pytest.mark.parametrize("other", [override("quick_*"), skip("quick_*", archs=["gfx950"])])
def test_a_rule_of_another_kind_or_arch_is_no_port(ported, other):
    ported.write("E.toml", config(skip("Smoke/NormBwd.Check/*", archs=["gfx90a"]), other))
    assert ported.checks("E.toml", "--bundles", "bundles") == ["unported-rule"]


def test_the_offer_for_some_cases_of_a_suite_takes_no_others(project):
    cases = [{"id": f"{n}_{n}_fp16_nchw", "former": f"Smoke/Half.Check/{n}"} for n in range(1, 6)]
    sweep(project, "bundles/quick/Norm/Default", *cases, "1_1_fp32_nchw")
    project.write("E.toml", config(skip("*Half*")))
    [finding] = project.findings("E.toml", "--bundles", "bundles")
    assert "matches 5 tests" in finding["message"]


def test_what_bundles_alone_can_tell(ported):
    ported.write("E.toml", config(skip("Full/Other.*", "dnn_benchmarking_x.*", "quick_Gone_*")))
    assert ported.checks("E.toml", "--bundles", "bundles") == [
        "unverified-filter",
        "unverified-filter",
        "dead-filter",
    ]


SOURCE = """
TEST(Plain, Works) {}
TEST_P(Conv, Check) {}
INSTANTIATE_TEST_SUITE_P(Smoke, Conv, testing::Values(1, 2));
TYPED_TEST_SUITE(Typed, Types);
TYPED_TEST(Typed, Zero) {}
void add() { testing::RegisterTest(suite, name, nullptr, nullptr, "", 0, make); }
"""
NAMED = "TEST_P(Sdpa, Check) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Sdpa, Values(1), NameOf);\n"


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("Smoke/Conv.Check/14", SOURCE, []),
        ("*Conv*/1?", SOURCE, []),
        ("Typed/3.Zero", SOURCE, []),
        ("Typed/*", SOURCE, []),
        ("Smoke/Conv.Check/mha", SOURCE, ["dead-filter"]),
        ("Smoke/Conv.Check/", SOURCE, ["dead-filter"]),
        ("*ConvBais*", SOURCE, ["dead-filter"]),
        ("Smoke/Sdpa.Check/mha", NAMED, []),
        ("*Sdpa*mha*", NAMED, []),
        ("*mha*", NAMED, ["unverified-filter"]),
        ("*/Removed*", NAMED, ["unverified-filter"]),
        ("Full/Sdpa.*", NAMED, ["dead-filter"]),
    ],
    ids=range(12),
)
def test_a_parameter_that_source_does_not_tell_stays_open(project, text, source, expected):
    project.write("src/tests.cpp", source)
    project.write("E.toml", config(skip(text)))
    assert project.checks("E.toml", "--sources", "src") == expected


def test_a_typo_that_only_a_parameter_name_could_match_gets_its_repair(project):
    project.write("src/tests.cpp", NAMED + "TEST(Layernorm, Works) {}")
    project.write("E.toml", config(skip("*Layrenorm*")))
    [finding] = project.findings("E.toml", "--sources", "src")
    assert (finding["check"], finding["suggestions"]) == ("unverified-filter", ["*Layernorm*"])


def test_rules_for_different_indices_do_not_shadow_each_other(project):
    project.write("src/tests.cpp", SOURCE)
    entries = [
        override("*Conv.Check/*"),
        override("*Conv.Check/1*", atol=1),
        override("*Conv.Check/1?", atol=2),
    ]
    project.write("E.toml", config(*entries, override("*Conv.Check/5", atol=3)))
    assert set(project.checks("E.toml", "--sources", "src")) == {"refined-rule"}


def test_no_overlap_is_made_up_from_parameter_names(project):
    project.write("src/tests.cpp", NAMED)
    project.write("E.toml", config(override("*Sdpa*mha*"), override("*Sdpa*causal*", atol=1)))
    assert project.checks("E.toml", "--sources", "src") == []


def test_tests_that_cannot_be_named_are_mentioned_once(project):
    project.write("src/tests.cpp", SOURCE)
    project.write("configs/A.toml", config())
    project.write("configs/B.toml", config())
    run = project.run("check", "configs", "--sources", "src")
    assert (run.status, run.err.count("src/tests.cpp:7")) == (0, 1)


def test_a_tensor_that_only_windows_matches(project):
    sweep(project, "bundles/quick/Gemm", "a")
    project.write("E.toml", config(validator("*", tensors=["c"])))
    assert brief(project.findings("--bundles", "bundles")) == [("platform-mismatch", 6)]


def test_a_filter_that_is_dead_where_its_entry_applies(project):
    [finding] = check(project, skip("[P]lain.*", platforms=["windows"]))
    assert (finding["check"], finding["suggestions"]) == ("dead-filter", []) and "on Linux" in finding[
        "message"
    ]
