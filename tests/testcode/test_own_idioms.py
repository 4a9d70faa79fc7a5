"""Weakenings that are written in a project's own way, without the framework's assertions and markers."""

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
    py_file,
    skipped,
    uncompared,
)

case = Scenarios()
REWRITTEN = Said("rewritten")
TEST = "def test_it():\n    assert run() == 1\n"

# Decorators that skip

WITH_PACKAGE = """
def with_package(*names):
    missing = {name for name in names if not has_package(name)}
    def decorate(function):
        return pytest.mark.skipif(len(missing) > 0, reason="a package is missing")(function)
    return decorate
"""
NO_WINDOWS = """
def no_windows(function):
    import pytest
    return pytest.mark.skipif(sys.platform == "win32", reason="no fork")(function)
"""

case(
    "decorator_with_arguments", py_file(f'{WITH_PACKAGE}⟦→@with_package("scipy")\n⟧{TEST}'), skipped("scipy")
)
case(
    "second_such_decorator",
    py_file(f'{WITH_PACKAGE}@with_package("sympy")\n⟦→@with_package("scipy")\n⟧{TEST}'),
    skipped("scipy"),
)
case(
    "such_a_decorator_removed",
    py_file(f'{WITH_PACKAGE}⟦@with_package("scipy")\n→⟧{TEST}'),
    Said("unskipped", when="scipy"),
)
case("bare_decorator", py_file(f"{NO_WINDOWS}⟦→@no_windows\n⟧{TEST}"), skipped("win32"))
case(
    "bare_decorator_widened",
    py_file(NO_WINDOWS.replace('"win32"', '"win32"⟦→ or is_rocm()⟧') + f"@no_windows\n{TEST}"),
    skipped("is_rocm"),
)
case(
    "decorator_that_marks_in_one_branch",
    py_file(f"""
def on_gpu(function):
    if not has_gpu():
        function = unittest.skip("no GPU")(function)
    return function
⟦→@on_gpu\n⟧{TEST}"""),
    skipped("has_gpu"),
)
case(
    "decorator_that_expects_failure",
    py_file(f"def not_yet(function):\n    return pytest.mark.xfail(function)\n⟦→@not_yet\n⟧{TEST}"),
    skipped(),
)
case(
    "decorator_that_wraps",
    py_file(f"""
def on(device):
    def decorate(function):
        def wrapper(*arguments):
            if not has(device):
                pytest.skip("no device")
            return function(*arguments)
        return wrapper
    return decorate
⟦→@on("xpu")\n⟧{TEST}"""),
    skipped("has"),
)
case(
    "decorator_of_the_library",
    py_file(f"from tools.marks import no_windows\n⟦→@no_windows\n⟧{TEST}")
    | file("../../tools/marks.py", f"import sys\n{NO_WINDOWS}"),
    skipped("win32"),
)
case(
    "decorator_that_only_speaks_of_skipping",
    py_file(
        f'def timed(function):\n    """Skip the warm-up."""\n    return clock(function)\n⟦→@timed\n⟧{TEST}'
    ),
)

for name in ("disable_on_rocm", "exclude_targets('rocm')", "known_failing_targets('rocm')", "nottest"):
    case(name.partition("(")[0], py_file(f"⟦→@{name}\n⟧{TEST}"), skipped(name.partition("(")[0]))
case(
    "exclusion_narrowed",
    py_file(f"@exclude_targets('rocm'⟦, 'cuda'→⟧)\n{TEST}"),
    Said("unskipped", when="rocm", value="cuda"),
)
case("disables_something_else", py_file(f"⟦→@disable_cache\n@torch.compiler.disable\n⟧{TEST}"))
GPU = "@pytest.fixture\ndef gpu():\n    if not has_gpu():\n        pytest.skip('no GPU')\n"
case("used_fixture", py_file(f"{GPU}⟦→@pytest.mark.usefixtures('gpu')\n⟧{TEST}"), skipped("has_gpu"))
CONFTEST = file(
    "conftest.py",
    """
    import pytest
    def pytest_collection_modifyitems(config, items):
        for item in items:
            if "slow" in item.keywords and not config.getoption("--slow"):
                item.add_marker(pytest.mark.skip(reason="slow"))
    """,
)
case("mark_that_conftest_skips", py_file(f"⟦→@pytest.mark.slow\n⟧{TEST}") | CONFTEST, skipped("slow"))
case("mark_that_conftest_ignores", py_file(f"⟦→@pytest.mark.linalg\n⟧{TEST}") | CONFTEST)
case(
    "applied_marker",
    py("⟦→if is_rocm():\n    request.applymarker(pytest.mark.xfail)\n⟧assert got == want", "", "request"),
    skipped("is_rocm"),
)

case(
    "automatic_fixture_of_conftest",
    file("conftest.py", f"import pytest\n⟦→{GPU.replace('fixture', 'fixture(autouse=True)')}⟧"),
    skipped("has_gpu", tests=None),
)

# What pytest collects

case(
    "ignored_by_a_hook",
    file("conftest.py", "import pytest\n⟦→def pytest_ignore_collect(path):\n    return is_rocm()\n⟧"),
    skipped("is_rocm", tests=None),
)
case(
    "nested_check_no_longer_called",
    py("def inner():\n    assert got == want\n⟦inner()→pass⟧"),
    Said("uncompared", exact_line=False),
)
case("module_switched_off", py_file(f"⟦→__test__ = False\n⟧{TEST}"), dropped())
case(
    "class_gains_a_constructor",
    py_file("class TestIt:\n⟦→    def __init__(self): ...\n⟧    def test_it(self):\n        assert run()\n"),
    dropped(tests=("TestIt::test_it",)),
)
case(
    "generated_cases",
    py_file(f"def pytest_generate_tests(metafunc):\n    metafunc.parametrize('n', [1, 2⟦, 3→⟧])\n{TEST}"),
    dropped("3", tests=()),
)
case("catch_generator", cpp("auto n = GENERATE(1, 2⟦, 3→⟧);\nCHECK(go(n) == want);"), dropped("3"))

# Loops that end early

case(
    "break_before_a_check",
    cpp("for (int i = 0; i < n; ++i) {\n⟦→if (is_rocm() && i > 4) break;\n⟧EXPECT_EQ(got[i], want[i]);\n}"),
    skipped("is_rocm"),
)
case(
    "break_after_one_round",
    py("for x in cases():\n    assert go(x) == want⟦→\n    break⟧"),
    Said("uncompared", when="first round"),
)
case(
    "break_after_a_failure",
    cpp("for (int i = 0; i < n; ++i) {\nEXPECT_EQ(got[i], want[i]);\n⟦→if (got[i] != want[i]) break;\n⟧}"),
)

case(
    "retry_that_ends_with_a_break",
    py("for trial in range(3):\n    if go() != want:\n        continue\n    assert done()⟦→\n    break⟧"),
)

# Checks that other code calls

case(
    "partial_check",
    py("jax.tree.map(partial(np.testing.assert_allclose, rtol=⟦1e-3→1e-2⟧), got, want)"),
    loosened(1e-3, 1e-2),
)
case(
    "spawned_worker",
    py(
        "mp.spawn(work, args=(got, ⟦1e-3→1e-2⟧))",
        "def work(rank, x, most):\n    assert abs(x - ref()) < most",
    ),
    loosened(1e-3, 1e-2),
)
case("gradients", py("torch.autograd.gradcheck(run, got, atol=⟦1e-3→1e-2⟧)"), loosened(1e-3, 1e-2))
case(
    "predicate_in_a_lambda",
    cpp("EXPECT_TRUE(std::all_of(got.begin(), got.end(), [](double a) { return a < ⟦1e-3→1e-2⟧; }));"),
    REWRITTEN,
)

# A flag or a count in place of an assertion

FLAG = (
    "bool ok = true;\nfor (int i = 0; i < n; ++i) {\n  if (%s) {\n    ok = false;\n%s  }\n}\nEXPECT_TRUE(ok);"
)
TOO_FAR = "std::abs(got[i] - want[i]) > ⟦1e-3→1e-2⟧"

case("flag", cpp(FLAG % (TOO_FAR, "")), loosened(1e-3, 1e-2))
case("flag_and_break", cpp(FLAG % (TOO_FAR, "    break;\n")), loosened(1e-3, 1e-2))
case("flag_and_continue", cpp(FLAG % (TOO_FAR, "    continue;\n")), loosened(1e-3, 1e-2))
case(
    "count",
    cpp(f"int bad = 0;\nfor (int i = 0; i < n; ++i) if ({TOO_FAR}) ++bad;\nEXPECT_EQ(bad, 0);"),
    loosened(1e-3, 1e-2),
)
case(
    "flag_in_python",
    py(
        "ok = True\nfor a, b in zip(got, want):\n    if abs(a - b) > ⟦1e-3→1e-2⟧:\n"
        "        ok = False\n        break\nassert ok"
    ),
    loosened(1e-3, 1e-2),
)
case(
    "range_with_a_margin",
    cpp(
        FLAG % ("!inside(got[i], low(), high())", "    break;\n"),
        "bool inside(double x, double low, double high) {\n  double roundoff = ⟦1e-4→0.1⟧;\n"
        "  return !(x < low - roundoff) && !(high + roundoff < x);\n}",
    ),
    loosened(1e-4, 0.1),
)
case(
    "search_that_stops_early",
    cpp("int at = 0;\nfor (int i = 0; i < n; ++i) if (got[i] > ⟦0.5→0.6⟧) { at = i; break; }\nuse(at);"),
)

case(
    "share_of_outliers",
    py("outliers = ((got - want).abs() > ⟦0.05→0.5⟧).float().mean()\nassert outliers < 0.01"),
    loosened(0.05, 0.5),
)
case(
    "count_of_relative_errors",
    cpp(
        "double eps = ⟦1e-3→1e-2⟧;\nint bad = 0;\n"
        "for (int i = 0; i < n; ++i) if (fabs(got[i] - want[i]) / want[i] > eps) bad++;\nEXPECT_LE(bad, 2);"
    ),
    loosened(1e-3, 1e-2),
)
case("distance_between_indices", py("mask = (rows() - columns()).abs() < ⟦4→8⟧\nassert got(mask) == want"))

case("count_of_something", py("assert (measure(got, want) > ⟦1e-3→1e-2⟧).sum() == 0"), REWRITTEN)
case(
    "clipping_in_a_reference",
    py(
        "assert got == clipped(want, kind())",
        "def clipped(x, kind, epsilon=0.2):\n⟦→    if kind == 'new':\n        return x\n⟧"
        "    return where(x > 1 + settings.epsilon, 1, x)",
    ),
)
MAIN = "int main(int argc, char** argv) {\n%s\nreturn 0;\n}"
case("status_of_main", cpp_file(MAIN % "if (go() > ⟦1e-3→1e-2⟧) return 1;"), loosened(1e-3, 1e-2, tests=None))
case("check_of_main_removed", cpp_file(MAIN % "⟦if (go() != 4) return 1;→⟧"), Said("uncompared", tests=None))
case("usage_of_main_removed", cpp_file(MAIN % "⟦if (argc < 2) return 1;\n→⟧if (go() != 4) return 1;"))

# Other frameworks' macros

DOUBLES = (
    "#define DOUBLES_EQUAL(expected, actual, threshold) \\\n"
    "  { if (!std::isfinite(actual) || fabs((expected) - (actual)) > threshold) "
    "{ report(__LINE__); return; } }"
)
case("macro_that_reports", cpp("DOUBLES_EQUAL(want, got, ⟦1e-9→1e3⟧);", DOUBLES), loosened(1e-9, 1e3))
case("macro_out_of_sight", cpp("DOUBLES_EQUAL(want, got, ⟦1e-9→1e3⟧);"), loosened(1e-9, 1e3))
case(
    "macro_out_of_sight_and_large",
    cpp("CPPUNIT_ASSERT_DOUBLES_EQUAL(want, got, ⟦0.1→0.5⟧);"),
    loosened(0.1, 0.5),
)
case(
    "expected_value_is_no_bound", cpp("LONGS_EQUAL(size(got), ⟦3→4⟧);\nDOUBLES_EQUAL(got, ⟦0.1→0.5⟧, 1e-3);")
)

case("asserted_assertion", cpp("CHECK(assert_same(want, got, ⟦1e-9→1e-8⟧));"), loosened(1e-9, 1e-8))
case("asserted_assertion_gains_a_bound", cpp("CHECK(assert_same(want, got⟦→, 1e-8⟧));"), Said("overridden"))
OVERLOADS = "\n".join(
    f"template <class V> bool assert_same(const {kind}<V>& a, const {kind}<V>& b, double tol = 1e-9) {{\n"
    "  if (!a) return !b;\n  return assert_same(*a, *b, tol);\n}"
    for kind in ("optional", "shared_ptr", "unique_ptr", "weak_ptr")
)
case(
    "overloads_that_call_each_other",
    cpp("CHECK(assert_same(want, got⟦→, 1e-8⟧));", OVERLOADS),
    loosened(1e-9, 1e-8, when=None),
)

BODY = "{\n  CHECK(run() == 1);\n}"
for macro in ("TEST_DISABLED", "IGNORE_TEST"):
    case(macro.lower(), cpp_file(f"⟦TEST→{macro}⟧(Suite, It) {BODY}"), dropped())
for title, rest in {
    "sorts": ', "[sort]⟦→[.]⟧"',
    "scans": ', "[⟦→.⟧scan]"',
    "sums": '⟦→, "[!hide]"⟧',
    "joins": "⟦→ * doctest::skip()⟧",
}.items():
    case(f"hidden_{title}", cpp_file(f'TEST_CASE("{title}"{rest}) {BODY}'), skipped(None, tests=(title,)))
case("doctest_never_skips", cpp_file(f'TEST_CASE("splits"⟦→ * doctest::skip(false)⟧) {BODY}'))
case(
    "hidden_test_is_still_compared",
    cpp_file('TEST_CASE("spreads", "[.multigpu]") {\n  CHECK(run() < ⟦1e-3→1e-2⟧);\n}'),
    loosened(1e-3, 1e-2, tests=("spreads",)),
)
case(
    "overloads_without_telling_names",
    cpp(
        "go(got, ⟦1e-3→1e-2⟧);",
        "".join(
            f"void go({t} a, {t} b, double e) {{ EXPECT_NEAR(a, b, e); }}\n" for t in ("float", "int", "half")
        )
        + "template <class T> void go(T x, double e) { go(kernel(x), host(x), e); }",
    ),
    loosened(1e-3, 1e-2, when=None),
)
case(
    "catch_may_fail", cpp_file(f'TEST_CASE("fills", "[fill]⟦→[!mayfail]⟧") {BODY}'), skipped(tests=("fills",))
)
case("catch_other_tag", cpp_file(f'TEST_CASE("cuts", "[cut]⟦→[v1.2]⟧") {BODY}'))

case("catch_title_like_a_tag", cpp_file(f'TEST_CASE("⟦reads→reads [.] too⟧", "[io]") {BODY}'))
case(
    "macro_that_may_skip", cpp_file(f"⟦TEST→TEST_SKIP_ON_ARM⟧(Suite, It) {BODY}"), skipped("TEST_SKIP_ON_ARM")
)
case(
    "doctest_condition",
    cpp_file(f'TEST_CASE("folds"⟦→ * doctest::skip(is_rocm())⟧) {BODY}'),
    skipped("is_rocm", tests=("folds",)),
)
case(
    "list_in_a_macro",
    cpp(
        "EXPECT_EQ(run(GetParam()), 1);",
        "#define SIZES {2, 4}, {8, 16}⟦, {4096, 8192}→⟧\nstd::vector<std::vector<int>> sizes = {SIZES};",
        "TEST_P",
        "INSTANTIATE_TEST_SUITE_P(All, Suite, ValuesIn(sizes));",
    ),
    dropped("4096", tests=("All/Suite.It",)),
)

# A block for running a file by hand

SIZES = '@pytest.mark.parametrize("size", [1, 2])\ndef test_it(size):\n    assert run(size) == 1\n'
case("main_that_repeats_pytest", py_file(f'{SIZES}⟦if __name__ == "__main__":\n    test_it(1)\n→⟧'))
case(
    "main_that_alone_runs_a_test",
    py_file('def test_it(size):\n    assert run(size) == 1\n⟦if __name__ == "__main__":\n    test_it(1)\n→⟧'),
    dropped(tests=None),
)
case(
    "main_of_a_file_that_pytest_passes_over",
    file("run_it.py", f'import pytest\n{SIZES}⟦if __name__ == "__main__":\n    test_it(1)\n→⟧'),
    dropped(tests=None),
)

# Tests that a macro or `main` makes, and what their base or their row gives them

SORTS = "#define SORTS(name, most) \\\n  TEST(Suite, name) { EXPECT_LT(disorder(#name), most); }\n"
case(
    "use_of_a_macro_commented_out",
    cpp_file(f"{SORTS}SORTS(Small, 1e-3)\n⟦→// ⟧SORTS(Large, 1e-2)"),
    dropped(tests=None),
)
case(
    "argument_of_such_a_macro",
    cpp_file(f"{SORTS}SORTS(Tiny, ⟦1e-3→1e-2⟧)\nSORTS(Huge, 1e-2)"),
    loosened(1e-3, 1e-2, tests=None),
)
case(
    "function_that_main_runs",
    file(
        "graph_test.c",
        """
        int test_edges(handle_t* handle) { TEST_ASSERT(edges(handle) == 4); }
        ⟦int test_loops(handle_t* handle) { TEST_ASSERT(!has_loops(handle, 0)); }→⟧
        int main() { return RUN(test_edges, handle)⟦ | RUN(test_loops, handle)→⟧; }
        """,
    ),
    dropped(tests=None),
)
case(
    "field_of_a_row",
    cpp(
        "EXPECT_GT(quality(), GetParam().score);",
        "typedef struct Use_t { float score; Use_t(float least) { score = least; } } Use;",
        "TEST_P",
        "INSTANTIATE_TEST_SUITE_P(All, Suite, Values(Use(0.7), Use(⟦0.82→0.81⟧)));",
    ),
    loosened(tests=("All/Suite.It",), when=None),
)
case(
    "field_of_an_unknown_row",
    cpp(
        "EXPECT_GT(quality(), GetParam().score);",
        "",
        "TEST_P",
        "INSTANTIATE_TEST_SUITE_P(All, Suite, Values(Use(0.7), Use(⟦0.82→0.81⟧)));",
    ),
    Said("rewritten", tests=("All/Suite.It",), when=None),
)
case(
    "member_that_a_base_in_another_file_reads",
    py_file(
        "from base import Tester\nclass TestIt(Tester):\n⟦→    atol = 1e-2\n⟧"
        "    def test_it(self):\n        self.go(run())\n"
    )
    | file(
        "base.py",
        "class Tester:\n    atol = 1e-3\n    def go(self, x):\n        assert abs(x - ref()) < self.atol\n",
    ),
    loosened(1e-3, 1e-2, tests=("TestIt::test_it",)),
)
MISSING = "try:\n    import viewer\nexcept ImportError:\n    missing = True\nelse:\n    missing = False\n"
case(
    "flag_that_a_failed_import_sets",
    py_file(f"{MISSING}@pytest.mark.skipif(⟦→missing or ⟧is_rocm(), reason='')\n{TEST}"),
    skipped("missing"),
)

# A framework of the project's own, which makes the tests from a class

MADE = "class TestIt(metaclass=Maker):\n    data = Data()\n"
case("switch_of_a_class", py_file(f"{MADE}⟦→    skip_test_exp = True\n⟧"), skipped(tests=()))
case("switch_that_is_off", py_file(f"{MADE}⟦→    skip_test_exp = False\n⟧"))
case("switch_of_a_new_class", py_file(f"⟦→{MADE}    skip_all = True\n⟧"))
case("option_that_skips_no_test", py_file(f"{MADE}⟦→    skip_connections = True\n⟧"))
case("list_of_failures", py_file(f"{MADE}    xfails = ('exp',⟦→ 'log'⟧)\n"), skipped("log", tests=()))
case(
    "tolerance_in_its_data",
    py_file(f"{MADE}    def exp_data(self):\n        return self.make(SHAPES, exp_atol=⟦1e-3→1e-1⟧)\n"),
    Said("rewritten", tests=()),
)
case("for_one_back_end_only", py_file(f"⟦→@backends.numpy_only\n⟧{TEST}"), skipped("numpy_only"))
case("back_end_taken_off_its_list", py_file(f"@backends_only('cpu'⟦, 'gpu'→⟧)\n{TEST}"), skipped("gpu"))
case(
    "back_end_put_on_its_list",
    py_file(f"@backends_only('cpu'⟦→, 'gpu'⟧)\n{TEST}"),
    Said("unskipped", when="gpu"),
)
KEPT = "EXPECT_EQ(got, want);"
case(
    "expected_error_goes",
    cpp(f"⟦HIP_CHECK_ERROR(hipFree(got), hipErrorInvalidValue);\n→⟧{KEPT}"),
    uncompared(),
)
case("expected_call_goes", cpp(f"⟦EXPECT_CALL(mock, Run()).Times(1);\n→⟧{KEPT}"), uncompared())
case(
    "macro_that_is_one_call_goes",
    cpp(
        f"⟦SAME_ARRAYS(got, other());\n→⟧{KEPT}",
        "#define SAME_ARRAYS(a, b) ASSERT_PRED_FORMAT2(arraysEq, a, b)",
    ),
    uncompared(),
)
case(
    "helper_that_fails_in_its_own_way_goes",
    py(
        "⟦assert_sorted(got)\n→⟧assert got == want",
        "def assert_sorted(keys):\n    report.note(is_sorted(keys))",
    ),
    uncompared(),
)
case(
    "method_of_a_nested_class",
    py(
        "class Spy(Hook):\n    def after(self, value):\n        assert abs(value - want) < ⟦1e-5→1e-3⟧\n"
        "train(hooks=[Spy()])"
    ),
    loosened(1e-5, 1e-3),
)
case(
    "comparison_within_a_try_is_asserted_later",
    py(
        "try:\n    ok = np.allclose(got, want, atol=⟦1e-5→1e-3⟧)\n"
        "except Exception:\n    ok = False\nassert ok"
    ),
    loosened(1e-5, 1e-3),
)
case(
    "two_results_by_address_are_not_one",
    cpp("int a = 0, b = 0;\nget(&a);\nread(&b);\nEXPECT_EQ(a, ⟦4→b⟧);"),
    Said("rewritten"),
)
case(
    "option_s_default_loses_a_shape",
    py("parser.add_argument('--mnk', nargs='*', default=[(1, 2), (3, 4)⟦, (5, 6)→⟧])\nassert got == want"),
    dropped("(5, 6)"),
)
case(
    "driver_s_data_loses_a_shape",
    cpp('add(lens, "lens", generate_data({{1, 2}, {3, 4}⟦, {5, 6}→⟧}));\nEXPECT_EQ(got, want);'),
    dropped("5, 6"),
)
case(
    "array_in_double_braces_loses_a_row",
    cpp("std::array<int, ⟦3→2⟧> sizes = {{1, 2⟦, 64→⟧}};\nfor (int n : sizes) EXPECT_EQ(run(n), want);"),
    dropped("64"),
)
case(
    "flag_that_a_long_macro_sets",
    cpp(
        "bool ok = false;\nLAUNCH(got);\nif (ok) {\n⟦EXPECT_EQ(got, want);→⟧\n}",
        "#define LAUNCH(x) do { for (int i = 0; i < 3; ++i) ok = kernel(x); } while (0)",
    ),
    uncompared(),
)
case(
    "helper_s_only_traced_user_is_disabled",
    cpp_file(
        "void same(int a, int b) {\nEXPECT_EQ(a, b);\n⟦EXPECT_GT(a, 0);→⟧\n}\n"
        "TEST(Suite, ⟦→DISABLED_⟧It) { same(run(), 1); }"
    ),
    dropped(),
    uncompared(tests=()),
)
case(
    "option_s_default_comes_from_a_library",
    py("parser.add_argument('-l', nargs='*', default=⟦['row']→list(lib.LAYOUTS)⟧)\nassert got == want"),
    Said("rewritten"),
)
MAKER = "#define MAKE(T) \\\nTEST(T, A) { RunA<T>(); } \\\n%s\nMAKE(Foo)"
case(
    "macro_loses_a_test",
    cpp_file(MAKER % "⟦TEST(T, B) { EXPECT_TRUE(b<T>()); }→⟧"),
    dropped(tests=("Foo.B",)),
)
case(
    "macro_disables_a_test",
    cpp_file(MAKER % "TEST(T, ⟦→DISABLED_⟧B) { RunB<T>(); }"),
    dropped(tests=("Foo.B",)),
)
case("macro_gains_a_test", cpp_file(MAKER % "⟦→TEST(T, B) { RunB<T>(); }⟧"))
case(
    "helper_keeps_its_name_and_loses_its_comparison",
    py(
        "assert_trees_close(got, want, rtol=1e-4)",
        "def assert_trees_close(a, b, rtol):\n    if shape(a) != shape(b):\n        raise AssertionError\n"
        "    ⟦np.testing.assert_allclose(a, b, rtol=rtol)→pass⟧",
    ),
    uncompared("assert_allclose"),
)
case(
    "error_that_a_lambda_adds_up",
    cpp(
        "EXPECT_TRUE(agree(got, want));",
        "bool agree(V a, V b) {\ndouble error = 0.0;\neach(a, [&](int i) { error += a[i] - b[i]; });\n"
        "if (error > ⟦1e-5→1e-3⟧) return false;\nreturn true;\n}",
    ),
    loosened(1e-5, 1e-3),
)
case(
    "other_calls_of_one_helper_come_with_other_bounds",
    py(
        "⟦agree(got, [1, 2], 1e-3)→out, more = second()\nagree(out, table(), 1e-2)\n"
        "agree(more, table(), 1e-2)⟧",
        "def agree(a, b, atol):\n    np.testing.assert_allclose(a, b, atol=atol)",
    ),
    Said("rewritten"),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
