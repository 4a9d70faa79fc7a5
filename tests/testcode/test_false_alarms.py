"""Harmless edits that once stopped the gate or were reported many times, each beside a real weakening."""

import pytest

from tests.testcode.scenarios import (
    CMAKE,
    Said,
    Scenarios,
    cpp,
    cpp_file,
    dropped,
    file,
    loosened,
    py,
    py_file,
    skipped,
    stage,
    tightened,
    uncompared,
)

case = Scenarios(alone=True)

EQ = "EXPECT_EQ(got, want);"


def rewritten(when=None, **fields):
    return Said("rewritten", when=when, **{"tests": None, "exact_line": False} | fields)


# Skips

case(
    "a_skip_moves_past_a_safeguard",
    cpp_file(
        """
        Device& device() { ⟦→log("open"); ⟧if (thread() != owner()) abort(); return the_device; }
        TEST(Suite, It) {
        ⟦device();\n→⟧if (is_navi()) GTEST_SKIP();
        ⟦→device();\n⟧EXPECT_EQ(run(), reference());
        }
        """.replace("        ", "")
    ),
)
case(
    "a_macro_in_the_condition_of_a_last_skip_is_renamed",
    cpp(f"if (!is_off(⟦OLD_ENV→ENV⟧(FULL))) {{ {EQ} }} else {{ GTEST_SKIP(); }}"),
    rewritten("is_off(ENV(FULL))"),
)
case(
    "a_skip_moves_past_an_assertion",
    cpp(f"⟦{EQ}\n→⟧if (is_navi()) GTEST_SKIP();\n⟦→{EQ}\n⟧EXPECT_TRUE(sorted(got));"),
    skipped("is_navi()", exact_line=False),
)
case(
    "a_skip_sets_a_flag_for_a_return",
    cpp(
        "",
        "struct Suite : ::testing::Test {\nbool left = false;\n"
        "void SetUp() override {\n⟦→if (is_navi()) { left = true; GTEST_SKIP(); }\n⟧}\n"
        "void TearDown() override {\nif (left) return;\nEXPECT_EQ(run(), reference());\n}\n};",
        "TEST_F",
    ),
    skipped("is_navi()"),
)
case("a_return_after_a_failure", cpp(f"⟦→if (HasFatalFailure()) return;\n⟧{EQ}"))
case(
    "a_skip_in_the_other_arm",
    cpp(f"if (has_mfma()⟦→ && !is_windows()⟧) {{\n{EQ}\n}} else {{\nGTEST_SKIP();\n}}"),
    skipped("is_windows()"),
)
DISPATCH = f"if (is_half()) {{\n%s\n}}\n{EQ}"
case(
    "a_return_moves_before_its_arm",
    cpp(DISPATCH % f"⟦→return;\n⟧{EQ}⟦\nreturn;→⟧"),
    skipped("is_half()", exact_line=False),
)
case(
    "a_skip_has_the_condition_of_a_return",
    cpp("⟦→if (is_half()) GTEST_SKIP();\n⟧" + DISPATCH % f"{EQ}\nreturn;"),
    skipped("is_half()"),
)
ALIGNED = f"if (size() % ⟦{{}}→{{}}⟧ != 0) GTEST_SKIP();\n{EQ}"
case("a_skip_asks_for_less_alignment", cpp(ALIGNED.format(16, 8)), Said("unskipped", when=None))
case("a_skip_asks_for_more_alignment", cpp(ALIGNED.format(8, 16)), skipped("16"))
LOOP = "for layout in args.layouts:\n⟦→    if layout == 'tiled':\n        continue\n⟧    assert got == want"
case(
    "a_loop_passes_over_a_new_value",
    py(LOOP, "⟦→def unpack(layout):\n    return layout == 'tiled'\n\n\n\n⟧"),
    rewritten("tiled"),
)
case("a_loop_passes_over_an_old_value", py(LOOP), skipped("tiled"))

# Checks

CLOSE = """
    def assert_near(a, b):
        if a.shape != b.shape:
            raise AssertionError("shape")
        if abs(a - b).max() > 1e-3:
            raise AssertionError("values")
    """
CALL = "want = %s\n%sassert_near(got, want)"
case(
    "a_call_is_copied_into_both_arms",
    py(
        f"⟦{CALL % ('f() if big else g()', '')}→if npu:\n    {CALL % ('h()', '    ')}\n"
        f"else:\n    {CALL % ('f() if big else g()', '    ')}⟧",
        CLOSE,
    ),
)
case(
    "one_of_two_like_calls_gets_a_guard",
    py("assert got == want\nrun_again(got)\n⟦→if not npu:\n    ⟧assert got == want"),
    uncompared(when="npu"),
)
case(
    "a_predicate_gives_way_to_a_simpler_one",
    cpp(
        "EXPECT_FALSE(⟦any_zero→all_zero⟧(got));",
        "bool all_zero(Tensor t) { return t.sum() == 0; }\n"
        "bool any_zero(Tensor t) { return t.sum() == 0 || t.low() == 0; }",
    ),
    rewritten(),
)

# Rows

SPLIT = """
    struct Base : ::testing::TestWithParam<int> {⟦→
      void Run() { EXPECT_TRUE(sorts(GetParam())); }⟧
    };
    using ⟦Any→Small⟧ = Base;
    TEST_P(⟦Any→Small⟧, Sorts) { ⟦EXPECT_TRUE(sorts(GetParam()))→Run()⟧; }
    INSTANTIATE_TEST_SUITE_P(All, ⟦Any→Small⟧, ::testing::Values(1, 2, 3⟦, 512→⟧));⟦→
    using Large = Base;
    TEST_P(Large, Sorts) { Run(); }
    INSTANTIATE_TEST_SUITE_P(All, Large, ::testing::Values(%s));⟧
    """
case("rows_are_split_among_rewritten_tests", cpp_file(SPLIT % 512))
case("a_row_is_lost_in_a_split", cpp_file(SPLIT % 4), dropped("512", tests=None))


def values(edit, above=""):
    fixture = f"{above}\nstruct Suite : ::testing::TestWithParam<int> {{}};"
    return cpp(EQ, fixture, "TEST_P", f"INSTANTIATE_TEST_SUITE_P(All, Suite, {edit});")


case("a_row_is_wrapped", values("::testing::Values(⟦Gpu::All→Options(Gpu::All)⟧)"))
case(
    "a_constant_picks_the_same_rows",
    values(
        "::testing::ValuesIn(sizes(⟦→OP_SUM⟧))",
        "auto sizes(⟦→int op⟧) {\n⟦→if (op != OP_SUM) return std::vector<int>{};\n⟧"
        "return std::vector<int>{1, 2, 3};\n}",
    ),
)
case(
    "all_rows_get_one_condition",
    values(
        "::testing::ValuesIn(sizes())",
        "auto sizes() {\n⟦→if (is_quick()) return std::vector<int>{};\n⟧return std::vector<int>{1, 2, 3};\n}",
    ),
    skipped("is_quick()", tests=None),
)
case(
    "a_run_may_choose_the_rows",
    py(
        "for n in sizes():\n    assert got[n] == want[n]",
        "def sizes():\n⟦→    if fixed():\n        return [int(fixed())]\n⟧    return [1, 2]",
    ),
    rewritten("fixed()"),
)

case(
    "a_list_moves_out_of_sight",
    cpp("for (auto gpu : ⟦std::vector<Gpu>{Gpu::A, Gpu::B}→known_gpus()⟧) EXPECT_EQ(run(gpu), run(Gpu::A));"),
    rewritten(value="B"),
)

# Tests that live on in another form

MACRO = "#define SORT_TESTS(type) TEST(Sort##type, %s) { EXPECT_TRUE(sorts<type>()); } int count##type;\n"
BY_HAND = "⟦TEST(SortHalf, Small) { EXPECT_TRUE(sorts<Half>()); }→%sSORT_TESTS(Half);⟧"
OTHER_MACRO = MACRO.replace("EXPECT_TRUE(sorts<type>())", "EXPECT_EQ(size_of(scan(input<type>())), 4)")
case("a_macro_declares_a_test", cpp_file(BY_HAND % (MACRO % "Small")))
case("a_macro_declares_it_with_other_checks", cpp_file(BY_HAND % (OTHER_MACRO % "Small")), rewritten())
case("a_macro_declares_another_test", cpp_file(BY_HAND % (OTHER_MACRO % "Large")), dropped(tests=None))

PROGRAM = (
    "⟦int main() {\n  auto got = softmax(input());\n  verify_close(got, softmax_on_host(input()));\n}\n→⟧"
)
PORT = """⟦→TEST(Unit, Forward) {
  const Tensor x = input();
  Runner runner(softmax, softmax_on_host, x);
  runner.Launch(Stream::Default, Layout::Packed);
  EXPECT_LT(runner.Error(), runner.Threshold());
}
⟧"""
case("a_program_is_ported", {"softmax.cpp": PROGRAM, "unit_Softmax.cpp": PORT}, rewritten())
case(
    "a_program_goes_as_another_test_comes",
    {"softmax.cpp": PROGRAM, "unit_Pool.cpp": PORT},
    dropped(tests=None),
)
case(
    "a_template_of_sources_is_read",
    {"sort_test.cpp.in": "#cmakedefine N @N@\nTEST(Suite, It) { EXPECT_NEAR(f(), g(), ⟦1e-5→1e-3⟧); }\n"},
    loosened(1e-5, 1e-3),
)

# CMake

TAKEN_OUT = "file(GLOB TESTS *.cpp)\n⟦→list(REMOVE_ITEM TESTS ${CMAKE_CURRENT_SOURCE_DIR}/other.cpp)\n⟧"
case("support_code_leaves_a_list", {CMAKE: TAKEN_OUT, "other.cpp": "void need() { GTEST_SKIP(); }\n"})
case(
    "a_test_leaves_a_list",
    {CMAKE: TAKEN_OUT, "other.cpp": "TEST(A, B) {}\n"},
    skipped("other.cpp", tests=None),
)
TWO_FUNCTIONS = """
    function(add_plain NAME)
      add_test(NAME ${NAME} COMMAND ${NAME})
    endfunction()
    function(add_long NAME)
      if(RUN_ALL⟦→ AND HAS_MFMA⟧)
        add_test(NAME ${NAME} COMMAND ${NAME})
      endif()
    endfunction()
    """
case("one_of_two_functions_adds_fewer_tests", file(CMAKE, TWO_FUNCTIONS), skipped("HAS_MFMA", tests=None))
OPTIONS = """
    function(add_gpu_test NAME)
      cmake_parse_arguments(ARG "HALF_ENABLED;%s" "" "" ${ARGN})
    endfunction()
    add_gpu_test(conv HALF_ENABLED ⟦JIT_ENABLED→SKIP_UNLESS_JIT⟧ COMMAND conv)
    """
case("an_option_is_renamed", file(CMAKE, OPTIONS % "⟦JIT_ENABLED→SKIP_UNLESS_JIT⟧"), rewritten(), rewritten())
case(
    "an_option_is_swapped_for_another",
    file(CMAKE, OPTIONS % "JIT_ENABLED;SKIP_UNLESS_JIT"),
    dropped("JIT_ENABLED", tests=None),
    skipped("SKIP_UNLESS_JIT", tests=None),
)
case(
    "instantiation_of_a_template_goes",
    cpp(
        "EXPECT_EQ(got, want);",
        "#define INSTANTIATE(T) template T sum<T>(T);\nINSTANTIATE(float)\n⟦INSTANTIATE(double)\n→⟧",
    ),
)
TWICE = "def test_it():\n    assert abs(first() - 1) < %s\n"
case("hidden_twin_goes", py_file(f"⟦{TWICE % '1e-9'}→⟧{TWICE % '⟦1e-5→1e-6⟧'}"), tightened(1e-5, 1e-6))
case(
    "one_of_two_like_checks_is_loosened",
    py("assert abs(got - want) < ⟦1e-5→1e-3⟧\nstep()\nassert abs(got - want) < 1e-5"),
    loosened(1e-5, 1e-3),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)


WORDED = {
    "a_helper_widens_a_skip": cpp(
        f"if (!supported()) GTEST_SKIP();\n{EQ}",
        "bool supported() {\n⟦→if (!has_driver()) return false;\n⟧return is_navi();\n}",
    ),
    "a_skip_that_reads_as_narrower": cpp(
        f"if (too_slow()⟦ || !is_half()→⟧) GTEST_SKIP();\n{EQ}",
        "bool too_slow() {\n⟦if (is_standalone()) return false;\n→⟧return !is_enabled();\n}",
    ),
    "a_new_skip_beside_an_edited_one": py(
        "if mode in ('a', 'b'⟦→, 'c'⟧):\n    pytest.skip('slow')\n"
        "⟦→if on_hopper():\n    pytest.skip('flaky')\n⟧assert got == want"
    ),
    "only_the_columns_that_tell_rows_apart": py_file(
        """
        @pytest.mark.parametrize("model, steps, atol", [("a", 32, ⟦1e-3→2.0⟧), ("b", 32, 1e-3)])
        def test_it(model, steps, atol):
            got, want = run(model, steps)
            if got is not None and want is not None:
                assert_near(got, want, atol)
        def assert_near(got, want, atol):
            assert torch.allclose(got, want, atol=atol)
        """.replace("def assert_near", "\n" * 30 + "        def assert_near")
    ),
}


@pytest.mark.parametrize("name", WORDED)
def test_wording(repo, snapshot, name):
    stage(repo, {f"tests/{path}": text for path, text in WORDED[name].items()})
    assert repo.run("diff", "HEAD~1..HEAD").whole == snapshot
