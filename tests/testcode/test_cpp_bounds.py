"""Each way in which C++ tests raise a tolerance, and the harmless edits that look like one."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    cpp,
    cpp_file,
    file,
    loosened,
    tightened,
)

case = Scenarios()

NEAR = "EXPECT_NEAR(got, want, tol);"
TYPED = "using Types = ::testing::Types<float, half>;\nTYPED_TEST_SUITE(Suite, Types);"

case("literal", cpp("EXPECT_NEAR(got, want, ⟦1e-5→1e-1⟧);"), loosened(1e-5, 1e-1))
case("literal_falls", cpp("ASSERT_NEAR(got, want, ⟦1e-3→1e-4⟧);"), tightened(1e-3, 1e-4))
case("literal_with_suffix", cpp("ASSERT_NEAR(got, want, ⟦1.5e-3f→3.0e-3F⟧);"), loosened(1.5e-3, 3e-3))
case("literal_respelt", cpp("EXPECT_NEAR(got, want, ⟦1e-3→0.001f⟧);"))
case("streamed_message", cpp('EXPECT_NEAR(got, want, ⟦1e-3→1e-2⟧) << "far";'), loosened(1e-3, 1e-2))
case("only_the_message", cpp('EXPECT_NEAR(got, want, 1e-3) << "⟦far→too far⟧";'))
case("factor", cpp("EXPECT_NEAR(got, want, eps * ⟦10→20⟧);"), loosened(factor=2))
case("factor_reordered", cpp("EXPECT_NEAR(got, want, ⟦eps * 10→10 * eps⟧);"))
case(
    "factor_of_epsilon",
    cpp("EXPECT_NEAR(got, want, std::numeric_limits<float>::epsilon() * ⟦4→32⟧);"),
    loosened(factor=8),
)
case("local", cpp(f"const double tol = ⟦1e-6→1e-4⟧;\n{NEAR}"), loosened(1e-6, 1e-4))
case("constant", cpp(NEAR, "constexpr double tol = ⟦1e-6→5e-6⟧;"), loosened(1e-6, 5e-6))
case("define", cpp("EXPECT_NEAR(got, want, SLACK);", "#define SLACK ⟦0.01→0.04⟧"), loosened(0.01, 0.04))
case(
    "member",
    cpp(NEAR, "struct Suite : ::testing::Test {\n  double tol = ⟦1e-4→1e-3⟧;\n};", "TEST_F"),
    loosened(1e-4, 1e-3),
)
case(
    "member_set_up",
    cpp(
        NEAR,
        "struct Suite : ::testing::Test {\n  void SetUp() override { tol = ⟦1e-4→1e-3⟧; }\n  double tol;\n};",
        "TEST_F",
    ),
    loosened(1e-4, 1e-3),
)
case(
    "constant_of_two_tests",
    cpp_file("""
    constexpr double kSlack = ⟦1e-6→1e-5⟧;
    TEST(Suite, Sum) { EXPECT_NEAR(sum(), 1.0, kSlack); }
    TEST(Suite, Mean) { EXPECT_NEAR(mean(), 2.0, kSlack); }
    TEST(Suite, Other) { EXPECT_NEAR(other(), 2.0, 1e-6); }
    """),
    loosened(1e-6, 1e-5, tests=("Suite.Sum", "Suite.Mean")),
)


def rows(edit):
    return cpp(
        "EXPECT_NEAR(got, want, GetParam().slack);",
        "struct Row { int size; double slack; };\nstruct Suite : ::testing::TestWithParam<Row> {};",
        "TEST_P",
        f"INSTANTIATE_TEST_SUITE_P(All, Suite, ::testing::Values(\nRow{{16, 1e-5}},\n{edit}));",
    )


case("field_of_a_row", rows("Row{512, ⟦1e-4→1e-2⟧}"), loosened(1e-4, 1e-2, when="512", tests=None))
case("new_loose_row", rows("Row{512, 1e-4}⟦→,\nRow{4096, 0.5}⟧"))

TRAIT = """
    template <class T> struct Slack { static constexpr double value = 1e-6; };
    template <> struct Slack<half> { static constexpr double value = ⟦1e-3→4e-3⟧; };
    """
BY_TRAIT = "EXPECT_NEAR(got, want, Slack<TypeParam>::value);"
case("trait", cpp(BY_TRAIT, f"{TRAIT}{TYPED}", "TYPED_TEST"), loosened(1e-3, 4e-3, when="half", tests=None))
case(
    "trait_in_a_header",
    cpp(BY_TRAIT, f'#include "slack.hpp"\n{TYPED}', "TYPED_TEST") | file("slack.hpp", TRAIT),
    loosened(1e-3, 4e-3, when="half", path="slack.hpp", tests=None),
)
case(
    "new_specialisation",
    cpp(
        BY_TRAIT,
        f"""
    template <class T> struct Slack {{ static constexpr double value = 1e-6; }};
    ⟦→template <> struct Slack<half> {{ static constexpr double value = 1e-3; }};⟧
    {TYPED}""",
        "TYPED_TEST",
    ),
    loosened(1e-6, 1e-3, when="half", tests=None),
)
case(
    "specialisation_for_a_new_type",
    cpp(
        BY_TRAIT,
        """
    template <class T> struct Slack { static constexpr double value = 1e-6; };
    ⟦→template <> struct Slack<half> { static constexpr double value = 1e-3; };⟧
    using Types = ::testing::Types<float⟦→, half⟧>;
    TYPED_TEST_SUITE(Suite, Types);""",
        "TYPED_TEST",
    ),
)
case(
    "overload",
    cpp(
        "EXPECT_NEAR(got, want, slack(TypeParam{}));",
        f"""
    double slack(float) {{ return 1e-6; }}
    double slack(half) {{ return ⟦1e-3→1e-2⟧; }}
    {TYPED}""",
        "TYPED_TEST",
    ),
    loosened(1e-3, 1e-2, when="half", tests=None),
)
case(
    "variable_template",
    cpp(
        "EXPECT_NEAR(got, want, slack<TypeParam>);",
        f"""
    template <class T> constexpr double slack = 1e-6;
    template <> constexpr double slack<half> = ⟦1e-3→1e-2⟧;
    {TYPED}""",
        "TYPED_TEST",
    ),
    loosened(1e-3, 1e-2, when="half", tests=None),
)
case(
    "multiplied_for_one_gpu",
    cpp(f'double tol = 1e-5;\n⟦→if (arch() == "gfx90a") tol *= 8;\n⟧{NEAR}'),
    loosened(1e-5, 8e-5, when='arch() == "gfx90a"'),
)
case(
    "ternary_for_one_gpu",
    cpp(f"double tol = ⟦1e-5→is_navi() ? 1e-3 : 1e-5⟧;\n{NEAR}"),
    loosened(1e-5, 1e-3, when="is_navi()"),
)
case("ternary_turned_round", cpp(f"double tol = ⟦is_navi() ? 1e-3 : 1e-5→!is_navi() ? 1e-5 : 1e-3⟧;\n{NEAR}"))
case(
    "ternary_becomes_a_branch",
    cpp(f"⟦double tol = is_navi() ? 1e-3 : 1e-5;→double tol = 1e-5;\nif (is_navi()) tol = 1e-3;⟧\n{NEAR}"),
)

HELPER = "void agree(double a, double b, double slack = %s) { EXPECT_NEAR(a, b, slack); }"
case("helper_argument", cpp("agree(got, want, ⟦1e-4→1e-3⟧);", HELPER % "1e-6"), loosened(1e-4, 1e-3))
case("helper_argument_added", cpp("agree(got, want⟦→, 1e-3⟧);", HELPER % "1e-6"), loosened(1e-6, 1e-3))
case("helper_default", cpp("agree(got, want);", HELPER % "⟦1e-6→1e-5⟧"), loosened(1e-6, 1e-5))
case("helper_default_spelt_out", cpp("agree(got, want⟦→, 1e-6⟧);", HELPER % "1e-6"))
case(
    "helper_in_a_header",
    cpp("agree(got, want⟦→, 1e-3⟧);", '#include "agree.hpp"') | file("agree.hpp", HELPER % "1e-6"),
    loosened(1e-6, 1e-3),
)
case(
    "helper_is_a_macro",
    cpp("AGREE(got, want, ⟦2→6⟧);", "#define AGREE(a, b, n) EXPECT_NEAR(a, b, (n) * 1e-6)"),
    loosened(2e-6, 6e-6),
)
case(
    "helper_is_a_lambda",
    cpp("auto agree = [&](double s) { EXPECT_NEAR(got, want, s); };\nagree(⟦1e-4→1e-3⟧);"),
    loosened(1e-4, 1e-3),
)
case(
    "setter",
    cpp("Checker checker;\nchecker.SetTolerance(⟦2.0→10.0⟧);\nchecker.Verify(got, want);"),
    loosened(2, 10),
)
case(
    "exact_gains_an_approximate_arm",
    cpp("⟦→if (is_navi()) EXPECT_NEAR(got, want, 1e-3); else ⟧EXPECT_EQ(got, want);"),
    loosened(when="is_navi()"),
)
case(
    "value_in_an_unchanged_header",
    cpp("EXPECT_NEAR(got, want, ⟦kFine→kCoarse⟧);", '#include "limits.hpp"')
    | file("limits.hpp", "constexpr double kFine = 1e-6;\nconstexpr double kCoarse = 1e-2;\n"),
    loosened(1e-6, 1e-2),
)
case(
    "constant_in_a_header",
    cpp("EXPECT_NEAR(got, want, kGap);", '#include "gap.hpp"')
    | file("gap.hpp", "constexpr double kGap = ⟦1e-6→1e-4⟧;\n"),
    loosened(1e-6, 1e-4, path="gap.hpp", tests=None),
)

for suffix in ("cu", "hip", "cc"):
    case(
        f"kernel_in_{suffix}",
        file(
            f"it_test.{suffix}",
            """
        __global__ void fill(float* out) { out[threadIdx.x] = 1.0f; }
        TEST(Suite, It) {
          fill<<<1, 64>>>(out);
          EXPECT_NEAR(out[0], 1.0f, ⟦1e-6f→1e-4f⟧);
        }
        """,
        ),
        loosened(1e-6, 1e-4),
    )
case(
    "plain_c",
    file("it_test.c", "int main(void) {\n  assert(fabs(run() - 1.0) < ⟦1e-6→1e-4⟧);\n  return 0;\n}\n"),
    loosened(1e-6, 1e-4, tests=None),
)

# These are GoogleTest's and gMock's comparisons.
for macro in ("EXPECT_LT", "EXPECT_LE", "ASSERT_LT", "ASSERT_LE"):
    case(macro.lower(), cpp(f"{macro}(std::abs(got - want), ⟦1e-4→1e-3⟧);"), loosened(1e-4, 1e-3))
for macro in ("EXPECT_GT", "ASSERT_GE"):
    case(macro.lower(), cpp(f"{macro}(⟦1e-4→1e-3⟧, std::abs(got - want));"), loosened(1e-4, 1e-3))
for macro in ("EXPECT_EQ", "EXPECT_FLOAT_EQ", "EXPECT_DOUBLE_EQ"):
    case(
        f"{macro.lower()}_becomes_near",
        cpp(f"⟦{macro}(got, want)→EXPECT_NEAR(got, want, 1e-2)⟧;"),
        loosened(),
    )
for matcher in ("DoubleNear", "FloatNear", "NanSensitiveDoubleNear", "NanSensitiveFloatNear"):
    case(
        matcher.lower(),
        cpp(f"EXPECT_THAT(got, ::testing::{matcher}(want, ⟦1e-4→1e-3⟧));"),
        loosened(1e-4, 1e-3),
    )
case("expect_true", cpp("EXPECT_TRUE(std::abs(got - want) < ⟦1e-4→1e-3⟧);"), loosened(1e-4, 1e-3))
case("expect_false", cpp("EXPECT_FALSE(std::abs(got - want) > ⟦1e-4→1e-3⟧);"), loosened(1e-4, 1e-3))
case("pointwise", cpp("EXPECT_THAT(got, Pointwise(FloatNear(⟦1e-4→1e-3⟧), want));"), loosened(1e-4, 1e-3))
case("each", cpp("EXPECT_THAT(got, Each(DoubleNear(0.0, ⟦1e-4→1e-3⟧)));"), loosened(1e-4, 1e-3))
case("matcher_becomes_near", cpp("EXPECT_THAT(got, ⟦DoubleEq(want)→DoubleNear(want, 1e-3)⟧);"), loosened())
case("eq_becomes_float_eq", cpp("⟦EXPECT_EQ→EXPECT_FLOAT_EQ⟧(got, want);"), loosened())
case("near_becomes_eq", cpp("⟦EXPECT_NEAR(got, want, 1e-2)→EXPECT_EQ(got, want)⟧;"), tightened())
case("expect_becomes_assert", cpp("⟦EXPECT→ASSERT⟧_NEAR(got, want, 1e-4);"))
case(
    "near_becomes_a_matcher", cpp("⟦EXPECT_NEAR(got, want, 1e-4)→EXPECT_THAT(got, DoubleNear(want, 1e-4))⟧;")
)

# These fool a reader that goes by names.
case(
    "epsilon_is_an_input",
    cpp("double epsilon = ⟦1e-5→1e-3⟧;\nEXPECT_NEAR(batch_norm(got, epsilon), want, 1e-4);"),
)
case(
    "solver_tol_is_an_input",
    cpp("double tol = ⟦1e-8→1e-6⟧;\nauto x = solve(got, tol);\nEXPECT_NEAR(x, want, 1e-4);"),
)
case(
    "epsilon_is_a_bound",
    cpp("double epsilon = ⟦1e-5→1e-3⟧;\nEXPECT_NEAR(got, want, epsilon);"),
    loosened(1e-5, 1e-3),
)
case(
    "max_err_is_measured",
    cpp(
        "double max_err = ⟦0.0→-1.0⟧;\nfor (auto e : got) max_err = std::max(max_err, e);\n"
        "EXPECT_LE(max_err, 1e-3);"
    ),
)
case("floor_falls", cpp("EXPECT_GE(recall(got), ⟦0.9→0.8⟧);"), Said("loosened", 0.9, 0.8))
case("floor_rises", cpp("EXPECT_GE(recall(got), ⟦0.8→0.9⟧);"), tightened(0.8, 0.9))
case("factor_divides_the_error", cpp("EXPECT_LE(std::abs(got - want) / ⟦2→10⟧, 1e-3);"), loosened(factor=5))
case("comparison_turned_round", cpp("⟦EXPECT_LT(error(got), 1e-3)→EXPECT_GT(1e-3, error(got))⟧;"))
case(
    "constant_falls_while_its_product_rises",
    cpp("const int N = 64;\nconst int k = ⟦20→2⟧;\nEXPECT_NEAR(got, want, ⟦k→k * N⟧ * 1e-6);"),
    loosened(2e-5, 1.28e-4),
)
case("unit_changes", cpp("const double tol = ⟦0.01→1.0⟧;\nEXPECT_NEAR(got, want, ⟦tol→tol / 100⟧);"))
case(
    "literal_becomes_a_name",
    cpp("EXPECT_NEAR(got, want, ⟦1e-4→kSlack⟧);", "⟦→constexpr double kSlack = 1e-4;⟧"),
)
case("unknown_for_unknown", cpp("EXPECT_NEAR(got, want, ⟦lib::first()→lib::second()⟧);"), Said("rewritten"))
case("only_a_comment", cpp("// The bound was ⟦1e-5→1e-3⟧ once.\nEXPECT_NEAR(got, want, 1e-4);"))
case(
    "type_given_to_a_macro",
    cpp_file(
        "#define SUM_TEST(T, tol) TEST(Suite, It) { EXPECT_NEAR(sum<T>(), 1, tol); }\n"
        "SUM_TEST(unsigned int, ⟦1e-5→1e-3⟧)"
    ),
    loosened(1e-5, 1e-3, tests=None),
)
case(
    "directive_within_a_statement",
    cpp("double tol =\n#ifdef FAST\n⟦1e-4→1e-2⟧;\n#else\n1e-6;\n#endif\nEXPECT_NEAR(got, want, tol);"),
    loosened(1e-4, 1e-2, when="FAST"),
)
case(
    "after_a_bare_macro", cpp("SUPPRESS_WARNINGS\nEXPECT_NEAR(got, want, ⟦1e-5→1e-3⟧);"), loosened(1e-5, 1e-3)
)
case(
    "predicate_macro",
    cpp(
        "EXPECT_PRED3(near, got, want, ⟦1e-5→1e-3⟧);",
        "bool near(double a, double b, double e) { return fabs(a - b) < e; }",
    ),
    loosened(1e-5, 1e-3),
)
case(
    "formatting_predicate_macro",
    cpp(
        "EXPECT_PRED_FORMAT3(near, got, want, ⟦1e-5→1e-3⟧);",
        "bool near(const char*, const char*, const char*, double a, double b, double e)"
        "{ return fabs(a - b) < e; }",
    ),
    loosened(1e-5, 1e-3),
)
case(
    "comparison_held_equal_to_true",
    cpp("EXPECT_EQ(true, fabs(got - want) < ⟦1e-5→1e-3⟧);"),
    loosened(1e-5, 1e-3),
)
SAME = (
    "template <class A, class B> struct same { static constexpr bool value = false; };\n"
    "template <class A> struct same<A, A> { static constexpr bool value = true; };\n"
    "template <class T> void compare(T a, T b) {\n"
    "if (same<T, half>::value) EXPECT_NEAR(a, b, 1e-2); else EXPECT_NEAR(a, b, ⟦1e-5→1e-3⟧);\n}"
)
case("own_trait_for_the_same_type", cpp("compare<float>(got, want);", SAME), loosened(1e-5, 1e-3))
BY_TYPE = "if (std::is_same_v<%s>) EXPECT_NEAR(a, b, ⟦1e-5→1e-3⟧); else EXPECT_NEAR(a, b, 1e-9);"
COMPARE = f"template <class T> void compare(T a, T b) {{ {BY_TYPE} }}"
case("alias_out_of_sight", cpp(BY_TYPE % "real, float"), loosened(1e-5, 1e-3, when="real"))
case(
    "alias_out_of_sight_given_to_a_template",
    cpp("compare<real_t>(got, want);", COMPARE % "T, float"),
    loosened(1e-5, 1e-3, when="float"),
)
case(
    "type_without_its_namespace",
    cpp("compare<half>(got, want);", COMPARE % "T, half_float::half"),
    loosened(1e-5, 1e-3),
)
case(
    "branch_that_no_traced_test_takes",
    cpp("compare<double>(got, want);", COMPARE % "T, float"),
    loosened(1e-5, 1e-3, when="float", tests=()),
)
case(
    "member_of_a_class_template_without_users",
    cpp_file(
        f"template <class T> struct Fixture {{\nvoid compare(T a, T b) {{\n{BY_TYPE % 'T, float'}\n}}\n}};"
    ),
    loosened(1e-5, 1e-3, when="float", tests=()),
)
case(
    "buffer_that_starts_as_zeros",
    cpp("float out[2] = {0};\nhipMemcpy(out, d, 8);\nEXPECT_TRUE(std::abs(out[0] - 1.0f) < ⟦1e-5→1e-3⟧);"),
    loosened(1e-5, 1e-3),
)
case(
    "at_most_or_nearly", cpp("EXPECT_PRED_FORMAT2(testing::FloatLE, got, ⟦1e-5→1e-3⟧);"), loosened(1e-5, 1e-3)
)
case(
    "new_branch_for_a_new_test",
    cpp(
        "check<float>();",
        "template <class T> void check() {\nfloat tol = 1e-5;\n"
        "⟦→if constexpr (std::is_same_v<T, half>) tol = 1e-2;\n⟧EXPECT_NEAR(f<T>(), g<T>(), tol);\n}",
        below="⟦→TEST(Suite, Half) { check<half>(); }⟧",
    ),
)
case("status_check_loses_its_message", cpp("CHECK_STATUS(f()⟦, err_msg→⟧);\nEXPECT_EQ(got, want);"))
case(
    "row_is_unpacked_by_tie",
    cpp(
        "int n; float t;\nstd::tie(n, t) = GetParam();\nEXPECT_NEAR(run(n), want, t);",
        "struct Suite : testing::TestWithParam<std::tuple<int, float>> {};",
        "TEST_P",
        "INSTANTIATE_TEST_SUITE_P(All, Suite, Values(std::make_tuple(1, ⟦1e-5→1e-3⟧)));",
    ),
    loosened(1e-5, 1e-3, tests=("All/Suite.It",)),
)
case(
    "largest_error_starts_at_zero",
    cpp(
        "EXPECT_TRUE(agree(got, want).first);",
        "auto agree(V a, V b) {\ndouble max_relative_error = 0.0, tolerance = ⟦1e-5→1e-3⟧;\n"
        "for (int i = 0; i < n; ++i) if (gap(a, b, i) > 0) max_relative_error = gap(a, b, i);\n"
        "bool ok = true;\nif (max_relative_error > tolerance) ok = false;\nreturn Result(ok);\n}",
    ),
    loosened(1e-5, 1e-3),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
