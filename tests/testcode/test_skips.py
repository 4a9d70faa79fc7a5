"""Each way in which C++ and Python code skips a test or checks less, and its harmless twin."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    cpp,
    dropped,
    py,
    py_file,
    skipped,
    uncompared,
)

case = Scenarios()

EQ = "EXPECT_EQ(got, want);"
SKIP = "if (%s) GTEST_SKIP();\n" + EQ
SIZES = "struct Suite : ::testing::TestWithParam<int> {};"


def values(edit, body=EQ):
    return cpp(body, SIZES, "TEST_P", f"INSTANTIATE_TEST_SUITE_P(All, Suite, ::testing::Values({edit}));")


def types(edit):
    return cpp(EQ, f"using Types = ::testing::Types<{edit}>;\nTYPED_TEST_SUITE(Suite, Types);", "TYPED_TEST")


case("cpp_skip", cpp(f'⟦→GTEST_SKIP() << "broken";\n⟧{EQ}'), skipped())
case(
    "cpp_guarded_skip", cpp(f'⟦→if (arch() == "gfx90a") GTEST_SKIP();\n⟧{EQ}'), skipped('arch() == "gfx90a"')
)
case("cpp_skip_goes", cpp(f"⟦if (is_navi()) GTEST_SKIP();\n→⟧{EQ}"), Said("unskipped", when="is_navi()"))
case("cpp_wider_skip", cpp(SKIP % "is_navi()⟦→ || is_vega()⟧"), skipped("is_vega()"))
case("cpp_narrower_skip", cpp(SKIP % "is_navi()⟦→ && is_windows()⟧"), Said("unskipped", when=None))
case("cpp_skip_respelt", cpp(SKIP % "⟦!(a() && b())→!b() || !a()⟧"))
case("cpp_skip_threshold_widens", cpp(SKIP % "memory() < ⟦8→16⟧"), skipped("16"))
case("cpp_skip_threshold_narrows", cpp(SKIP % "memory() < ⟦16→8⟧"), Said("unskipped", when=None))
case("cpp_skip_cannot_be_ordered", cpp(SKIP % "⟦is_navi()→is_small()⟧"), Said("rewritten", when=None))
case("cpp_skip_message", cpp(f'if (is_navi()) GTEST_SKIP() << "⟦slow→too slow⟧";\n{EQ}'))
case("cpp_guarded_return", cpp(f"⟦→if (is_navi()) return;\n⟧{EQ}"), skipped("is_navi()"))
case("cpp_guarded_exit", cpp(f"⟦→if (is_navi()) exit(0);\n⟧{EQ}"), skipped("is_navi()"))
case(
    "cpp_guarded_continue",
    cpp("for (int i = 0; i < n; ++i) {\n⟦→if (i > 64) continue;\n⟧EXPECT_EQ(got[i], want[i]);\n}"),
    skipped("i > 64"),
)
case("cpp_return_becomes_a_skip", cpp(f"if (is_navi()) ⟦return→GTEST_SKIP()⟧;\n{EQ}"))
case("cpp_return_in_a_lambda", cpp(f"auto clip = [](int x) {{ ⟦→if (x < 0) return 0; ⟧return x; }};\n{EQ}"))
case(
    "cpp_skip_in_set_up",
    cpp(
        EQ,
        "struct Suite : ::testing::Test {\nvoid SetUp() override {\n⟦→if (is_navi()) GTEST_SKIP();\n⟧}\n};",
        "TEST_F",
    ),
    skipped("is_navi()"),
)
case(
    "cpp_skip_in_a_macro",
    cpp(f"⟦→SKIP_ON_NAVI();\n⟧{EQ}", "#define SKIP_ON_NAVI() if (is_navi()) GTEST_SKIP()"),
    skipped(None),
)
case("cpp_preprocessor", cpp(EQ, "⟦→#ifndef _WIN32⟧", below="⟦→#endif⟧"), skipped("_WIN32"))
case(
    "cpp_preprocessor_goes", cpp(EQ, "⟦#ifndef _WIN32→⟧", below="⟦#endif→⟧"), Said("unskipped", when="_WIN32")
)
case("cpp_preprocessor_respelt", cpp(EQ, "⟦#ifndef _WIN32→#if !defined(_WIN32)⟧", below="#endif"))
case(
    "cpp_mask_narrows",
    cpp(SKIP % "!(current_gpu() & mask)", "const Gpu mask = Gpu::gfx908⟦ | Gpu::gfx90A→⟧;"),
    skipped("gfx90A"),
)
case(
    "cpp_mask_reordered",
    cpp(SKIP % "!(current_gpu() & mask)", "const Gpu mask = ⟦Gpu::a | Gpu::b→Gpu::b | Gpu::a⟧;"),
)
case("cpp_skip_for_a_new_value", values("1, 2⟦→, 3⟧", f"⟦→if (GetParam() == 3) GTEST_SKIP();\n⟧{EQ}"))
case(
    "cpp_skip_for_an_old_value",
    values("1, 2", f"⟦→if (GetParam() == 2) GTEST_SKIP();\n⟧{EQ}"),
    skipped("2", tests=None),
)
case("cpp_new_test_is_skipped", cpp(EQ, below="⟦→TEST(Suite, Fresh) { GTEST_SKIP(); }⟧"))
case("cpp_value_goes", values("16, ⟦512, →⟧64"), dropped("512", tests=None))
case("cpp_value_commented_out", values("16, ⟦512,→/* 512, */⟧ 64"), dropped("512", tests=None))
case("cpp_values_reordered", values("⟦16, 64→64, 16, 128⟧"))
case("cpp_type_goes", types("float⟦, half→⟧"), dropped("half", tests=None))
case("cpp_types_gain_an_argument", types("Pair<float⟦→, 1⟧>, Pair<half⟦→, 1⟧>"))
case("cpp_assertion_goes", cpp(f"{EQ}⟦\nEXPECT_TRUE(sorted(got));→⟧"), uncompared("sorted"))
case("cpp_assertion_commented_out", cpp(f"{EQ}\n⟦→// ⟧EXPECT_TRUE(sorted(got));"), uncompared("sorted"))
case("cpp_assertion_cannot_fail", cpp("EXPECT_EQ(got, ⟦want→got⟧);"), uncompared())
case("cpp_assertion_or_true", cpp("EXPECT_TRUE(sorted(got)⟦→ || true⟧);"), uncompared())
case("cpp_assertion_comes", cpp(f"{EQ}⟦→\nEXPECT_TRUE(sorted(got));⟧"))
case(
    "cpp_assertion_moves_to_a_helper",
    cpp(f"⟦{EQ}→same(got, want);⟧", "⟦→void same(int a, int b) { EXPECT_EQ(a, b); }⟧"),
)

SAME = "assert got == want"


def marked(marker, above=""):
    return py(SAME, f"{above}\n{marker}")


def sizes(edit, body=SAME):
    return py(body, f'@pytest.mark.parametrize("size", [{edit}])', "size")


for name, marker, when in [
    ("skip", 'pytest.mark.skip(reason="broken")', ""),
    ("skipif", 'pytest.mark.skipif(sys.platform == "win32", reason="broken")', 'sys.platform == "win32"'),
    ("xfail", "pytest.mark.xfail", ""),
    ("xfail_if", 'pytest.mark.xfail(is_rocm(), reason="broken")', "is_rocm()"),
    ("retry", "pytest.mark.flaky(reruns=3)", None),
    ("unittest_skip", 'unittest.skip("broken")', ""),
    ("unittest_skip_if", 'unittest.skipIf(is_rocm(), "broken")', "is_rocm()"),
    ("unittest_skip_unless", 'unittest.skipUnless(has_gpu(), "broken")', "has_gpu()"),
    ("unittest_expected_failure", "unittest.expectedFailure", ""),
]:
    case(f"py_{name}", marked(f"⟦→@{marker}⟧"), skipped(when))
    case(f"py_{name}_goes", marked(f"⟦@{marker}→⟧"), Said("unskipped", when=when))
for name, call in [
    ("skip", 'pytest.skip("no")'),
    ("xfail", 'pytest.xfail("no")'),
    ("raise", 'raise unittest.SkipTest("no")'),
    ("return", "return"),
]:
    case(f"py_guarded_{name}", py(f"⟦→if is_rocm():\n    {call}\n⟧{SAME}"), skipped("is_rocm()"))
SKIPIF = '@pytest.mark.skipif(%s, reason="broken")'
case(
    "py_skip_test",
    py_file(
        "class TestIt(unittest.TestCase):\n    def test_it(self):\n"
        '⟦→        self.skipTest("no")\n⟧        self.assertTrue(run())\n'
    ),
    skipped(tests=("TestIt::test_it",)),
)
case(
    "py_class_marker",
    py_file(
        "⟦→@pytest.mark.skip\n⟧class TestIt:\n    def test_a(self):\n        assert a()\n"
        "    def test_b(self):\n        assert b()\n"
    ),
    skipped(tests=("TestIt::test_a", "TestIt::test_b")),
)
case(
    "py_guarded_continue",
    py(f"for size in sizes():\n⟦→    if size > 64:\n        continue\n⟧    {SAME}"),
    skipped("size > 64"),
)
case("py_importorskip", py(f'⟦→pytest.importorskip("triton")\n⟧{SAME}'), skipped("triton"))
case(
    "py_module_mark",
    py(SAME, '⟦→pytestmark = pytest.mark.skipif(is_rocm(), reason="no")⟧'),
    skipped("is_rocm()"),
)
case(
    "py_module_skip",
    py(SAME, '⟦→if is_rocm():\n    pytest.skip("no", allow_module_level=True)⟧'),
    skipped("is_rocm()"),
)
case(
    "py_own_marker",
    marked("⟦→@needs_cuda⟧", 'needs_cuda = pytest.mark.skipif(is_rocm(), reason="no")'),
    skipped(None),
)
case("py_own_marker_imported", marked("⟦→@skipIfRocm⟧", "from elsewhere import skipIfRocm"), skipped(None))
case("py_marker_that_skips_everywhere", marked('⟦→@pytest.mark.skipif(device="xpu")⟧'), skipped())
case("py_marker_that_skips_nothing", marked("⟦→@pytest.mark.timeout(60)⟧"))
case("py_more_retries", marked("@pytest.mark.flaky(reruns=⟦2→5⟧)"), skipped(None))
case("py_wider_skip", marked(SKIPIF % "is_rocm()⟦→ or is_xpu()⟧"), skipped("is_xpu()"))
case("py_narrower_skip", marked(SKIPIF % "is_rocm()⟦→ and is_navi()⟧"), Said("unskipped", when=None))
case("py_skip_list_grows", marked(SKIPIF % 'arch() in ("gfx90a", ⟦→"gfx942"⟧)'), skipped("gfx942"))
case("py_skip_respelt", marked(SKIPIF % "⟦not (a() and b())→not b() or not a()⟧"))
case("py_skip_cannot_be_ordered", marked(SKIPIF % "⟦is_rocm()→is_small()⟧"), Said("rewritten", when=None))
case("py_skip_reason", marked('@pytest.mark.skip(reason="⟦slow→too slow⟧")'))
case(
    "py_unittest_skip_becomes_pytest",
    marked(f'⟦@unittest.skipUnless(has_gpu(), "no")→{SKIPIF % "not has_gpu()"}⟧'),
)
case("py_row_is_marked", sizes("16, ⟦512→pytest.param(512, marks=pytest.mark.xfail)⟧"), skipped("512"))
case("py_new_row_is_marked", sizes("16⟦→, pytest.param(512, marks=pytest.mark.xfail)⟧"))
case("py_skip_for_a_new_row", sizes("16⟦→, 512⟧", f"⟦→if size == 512:\n    pytest.skip()\n⟧{SAME}"))
case("py_row_goes", sizes("16, ⟦512, →⟧64"), dropped("512"))
case("py_row_commented_out", sizes("\n16,\n⟦→# ⟧512,\n"), dropped("512"))
case(
    "py_rows_move_to_a_table",
    py(SAME, '⟦→SIZES = [16, 64]⟧\n@pytest.mark.parametrize("size", ⟦[16, 64]→SIZES⟧)', "size"),
)
case("py_assertion_goes", py(f"{SAME}⟦\nassert is_sorted(got)→⟧"), uncompared("is_sorted"))
case("py_assertion_commented_out", py(f"{SAME}\n⟦→# ⟧assert is_sorted(got)"), uncompared("is_sorted"))
case("py_assert_keyword_goes", py("⟦assert →⟧np.allclose(got, want)"), uncompared())
case("py_assertion_or_true", py(f"{SAME}⟦→ or True⟧"), uncompared())
case("py_assertion_of_a_tuple", py('assert ⟦got == want, "differs"→(got == want, "differs")⟧'), uncompared())
case(
    "py_assertion_swallowed", py(f"⟦{SAME}→try:\n    {SAME}\nexcept AssertionError:\n    pass⟧"), uncompared()
)
case("py_assertion_gains_a_message", py(f'{SAME}⟦→, "differs"⟧'))
case(
    "py_assertion_moves_to_a_helper", py(f"⟦{SAME}→same(got, want)⟧", "⟦→def same(a, b):\n    assert a == b⟧")
)
case(
    "cpp_if_1_becomes_if_0",
    cpp("#if ⟦1→0⟧\nEXPECT_NEAR(got, want, 1e-5);\n#endif\nEXPECT_TRUE(ok());"),
    skipped(),
)
case(
    "cpp_directive_around_a_return_changes",
    cpp("#if ⟦HAS_AAA→HAS_AAA || HAS_BBB⟧\nreturn;\n#endif\nEXPECT_NEAR(got, want, 1e-5);"),
    skipped("HAS_BBB"),
)
case(
    "cpp_skip_function_in_capitals",
    cpp(
        '⟦→if (!has_gpu()) { HIP_SKIP_TEST("no gpu"); }\n⟧EXPECT_EQ(got, want);',
        "void HIP_SKIP_TEST(const char* why) { puts(why); }",
    ),
    skipped("has_gpu"),
)
case(
    "cpp_catch_of_another_type_skips",
    cpp(
        "try { EXPECT_EQ(step(got), want); }\ncatch (const NoDevice& e) { GTEST_SKIP(); }\n"
        "⟦→catch (const BadValue& e) { GTEST_SKIP(); }\n⟧"
    ),
    skipped("BadValue"),
)
case(
    "py_handler_raises_again_in_fewer_cases",
    py(
        "try:\n    assert step(got) == want\nexcept RuntimeError as error:\n"
        "    if not is_oom(error)⟦→ and not is_rocm()⟧:\n        raise\n    pytest.skip('no memory')"
    ),
    skipped("is_rocm"),
)
case(
    "py_return_in_a_smoke_test_with_a_safeguard",
    py_file(
        "def load(name):\n    if name not in known():\n        raise ValueError(name)\n"
        "    return read(name)\n"
        "def test_it():\n    model = load(pick())\n⟦→    if is_rocm():\n        return\n⟧    model.run()\n"
    ),
    skipped("is_rocm"),
)
case(
    "cpp_skip_in_an_else_goes_with_its_if",
    cpp("⟦if (is_enabled()) {\n→⟧EXPECT_EQ(got, want);\n⟦} else { GTEST_SKIP(); }→⟧"),
    Said("unskipped", when="is_enabled"),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
