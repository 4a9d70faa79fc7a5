"""Rearranged tests that check what they did, each beside a weakening that hides in the same rearrangement."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    cpp,
    cpp_file,
    dropped,
    file,
    loosened,
    py,
    skipped,
    stage,
    uncompared,
)

case = Scenarios(alone=True)

LOOSELY = {"tests": None, "exact_line": False}
REWRITTEN = Said("rewritten", when=None, **LOOSELY)

# An argument on a later line

LONG = "np.testing.assert_equal(\n    total(got),\n    {},\n)"
SUM = "sum(leaves(apply(lambda x: x**2 + offset * scale, want, axis, mask)))"
case("a_later_line_is_rewritten", py(LONG.format(f"⟦{SUM}→lib.tree.norm(inputs)⟧")), REWRITTEN)
case(
    "another_assertion_goes_too",
    py("⟦assert got.shape == (2, 2)\n→⟧" + LONG.format("norm(want⟦→, 2⟧)")),
    uncompared("shape"),
)
case(
    "an_assertion_goes_beside_a_rewritten_one",
    py("⟦assert got.shape == (2, 2)\n→⟧" + LONG.format(f"⟦{SUM}→lib.tree.norm(inputs)⟧")),
    REWRITTEN,
    uncompared("shape"),
)
case("a_later_line_repeats_the_first", py(LONG.format(f"⟦{SUM}→total(got)⟧")), uncompared(**LOOSELY))

# A body that becomes a helper


def extracted(before="", bound="1e-5", check="EXPECT_EQ(out.size(), size);"):
    body = "const auto size = block_size<{0}>();\nauto out = rank_keys(make_keys(size), size, {0});\n"
    body += "sort_by_rank(out, size, first_bit, last_bit, descending);\n"
    body += "{1}\nEXPECT_NEAR(spread(out, size), expected_spread(out), {2});\n"
    old = body.format("true", "EXPECT_EQ(out.size(), size);", "1e-5")
    helper = f"template <auto Mode> void ranks() {{\n{body.format('Mode', check, bound)}}}"
    new = f'#include "rank.hpp"\nTEST(Ranks, RankFast) {{ {before} ranks<mode::fast>(); }}\n'
    return {"rank.hpp": f"⟦TEST(Old, RankBasicFast) {{\n{old}}}→{helper}⟧\n", "rank_test.cpp": f"⟦→{new}⟧"}


case("extracted", extracted(), REWRITTEN)
case("extracted_and_loosened", extracted(bound="1e-2"), dropped(**LOOSELY))
case("extracted_without_a_check", extracted(check=""), dropped(**LOOSELY))
case(
    "extracted_and_idle",
    extracted(check="size = out.size(); EXPECT_EQ(out.size(), size);"),
    dropped(**LOOSELY),
)
case("extracted_and_skipped", extracted("if (is_navi()) GTEST_SKIP();"), dropped(**LOOSELY))
case("extracted_and_guarded", extracted("if (!is_navi())"), dropped(**LOOSELY))
case(
    "a_macro_for_constexpr",
    cpp("⟦→if LIB_IF_CONSTEXPR(is_navi) { return; }\n⟧EXPECT_EQ(got, want);"),
    skipped("is_navi"),
)

# Many arms


def dispatch(extra=""):
    asks = " && ".join(f"option{number}(args)" for number in range(9))
    arms = "".join(
        f'if (arg == "--{kind}") {{ {extra if kind == "c" else ""} drive<{kind}>(args); ⟦break→return⟧; }}\n'
        for kind in "abcdefgh"
    )
    helper = f"template <class T> void drive(Args args) {{ ⟦→log(); ⟧if ({asks}) EXPECT_TRUE(works()); }}"
    return cpp(f"auto args = read(⟦→1⟧);\nfor (auto arg : args) {{\n{arms}}}", helper)


case("break_becomes_return", dispatch())
case("one_of_many_arms_returns_first", dispatch("⟦→if (is_navi()) return;⟧"), skipped("is_navi()"))

# Checks that move a level down


def moved_down(bound="1e-3"):
    return cpp_file(
        f"""
        ⟦→void verify(Data data, Data gold) {{
        ASSERT_FALSE(all_zero(gold));
        ASSERT_TRUE(is_finite(data));
        ASSERT_LT(first_nan(gold), 0);
        ASSERT_LT(rms(gold, data), {bound});
        }}
        ⟧void forward(Solver solver) {{
        auto out = solver.run(⟦→1⟧), ref = slow(⟦→1⟧);
        ⟦ASSERT_LT(rms(ref, out), 1e-3);
        ASSERT_FALSE(all_zero(ref));
        ASSERT_LT(first_nan(ref), 0);→verify(out.data, ref.data);⟧
        }}
        TEST(Suite, It) {{ forward(make()); }}
        """
    )


case("checks_move_down", moved_down(), REWRITTEN)
case("checks_move_down_and_loosen", moved_down("1e-1"), loosened(1e-3, 1e-1, **LOOSELY), REWRITTEN)

# A default that goes

HELPER = "void solve(Data got, bool on_cpu⟦ = false→⟧) {{ if (!on_cpu{}) EXPECT_EQ(got, gpu_ref()); }}"
case("a_default_goes", {"util.hpp": HELPER.format("")})
case(
    "a_default_goes_and_a_guard_comes",
    {"util.hpp": HELPER.format("⟦→ && !is_navi()⟧")},
    uncompared(when="is_navi()", tests=None),
)
case(
    "a_default_goes_and_the_caller_gives_more",
    cpp("near(got, want⟦→, 1e-2⟧);", "void near(T a, T b, double tol⟦ = 1e-5→⟧) { EXPECT_NEAR(a, b, tol); }"),
    loosened(1e-5, 1e-2),
)

# A helper that moves to another source


def out_of_line(check):
    helper = "Devices known_devices() {{\n{}\nreturn list_all();\n}}\n"
    old = helper.format("static_assert(Gpu::newest == Gpu::last);")
    return {
        **cpp("EXPECT_EQ(got, known_devices());", f'#include "common.hpp"\n⟦{old}→⟧'),
        **file("common.hpp", "int other();\n⟦→Devices known_devices();\n⟧"),
        **file("common.cpp", f"int other() {{ return 1; }}\n⟦→{helper.format(check)}⟧"),
    }


case("a_helper_moves_out_of_line", out_of_line("static_assert(Gpu::newest == Gpu::last);"))
case("it_loses_its_check_on_the_way", out_of_line(""), uncompared("Gpu::last", **LOOSELY))

# A constructor whose list of members differs by an `#if`

case(
    "two_lists_of_members",
    cpp(
        "EXPECT_NEAR(got, want, ⟦1e-5→1e-3⟧);",
        "struct Suite : testing::Test {\nSuite()\n#ifdef FAST\n: size(1, 2),\n#else\n: size(8, 9),\n#endif\n"
        "engine(7)\n{ fill(); }\n};",
        macro="TEST_F",
    ),
    loosened(1e-5, 1e-3),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)


def test_one_edit_of_a_factor_is_one_item(repo):
    test = """
        double limit(int way) {
        double factor = ⟦2.0→1.0⟧;
        ⟦→if (way != 0) { if (is_half()) factor *= 2.0; }⟧
        return std::numeric_limits<float>::epsilon() * factor;
        }
        TEST(Suite, Forward) { EXPECT_LT(error(forward()), limit(0)); }
        TEST(Suite, Backward) { EXPECT_LT(error(backward()), limit(1)); }
        """
    stage(repo, {f"tests/{path}": text for path, text in cpp_file(test).items()})
    assert repo.run("diff", "HEAD~..HEAD").whole.count("tightened: ") == 1
