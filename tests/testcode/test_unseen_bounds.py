"""Bounds whose comparison is out of sight, and numbers that only look like them."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    cpp,
    cpp_file,
    file,
    loosened,
    py,
    py_file,
    skipped,
    uncompared,
)

case = Scenarios()
REWRITTEN = Said("rewritten")
METHOD = ("TestIt::test_it",)

# Decorators, options and chains of calls

COMPARED = (
    "class TestIt:\n    @testing.numpy_allclose(%s)\n    def test_it(self, xp):\n%s        return run(xp)\n"
)
case(
    "decorator_of_a_method", py_file(COMPARED % ("rtol=⟦1e-6→1e-4⟧", "")), loosened(1e-6, 1e-4, tests=METHOD)
)
case(
    "decorator_with_a_dict",
    py_file(COMPARED % ("rtol={np.float16: ⟦1e-3→1e-2⟧, 'default': 1e-6}", "")),
    loosened(1e-3, 1e-2, tests=METHOD),
)
case("decorator_with_places", py_file(COMPARED % ("decimal=⟦5→3⟧", "")), loosened(1e-5, 1e-3, tests=METHOD))
case(
    "skip_before_only_a_setting",
    py_file(
        COMPARED
        % ("rtol=1e-6", "        assert ready()\n⟦→        if is_half():\n            pytest.xfail()\n⟧")
    ),
    skipped("is_half()", tests=METHOD),
)
OPTION = "def pytest_addoption(parser):\n    parser.addoption('--%s', type=float, default=⟦1e-5→1e-3⟧)\n"
case("default_of_an_option", file("conftest.py", OPTION % "atol"), loosened(1e-5, 1e-3, tests=()))
case("default_of_another_option", file("conftest.py", OPTION % "learning-rate"))
case("chain_of_calls", cpp("GemmTester().tolerance(⟦1e-5→1e-3⟧).rows(3).Test(got);"), loosened(1e-5, 1e-3))
case("chain_that_makes_an_input", cpp("EXPECT_EQ(Solver().tolerance(⟦1e-5→1e-3⟧).solve(), want);"))
case(
    "places_handed_on",
    py("standard(⟦→places=3⟧)", "def standard(places=4):\n    problem().verify_objective(places)\n"),
    loosened(1e-4, 1e-3),
)
case("places_under_test", py("check_round(got, decimals=⟦3→1⟧)"))
FLOORS = "check_neighbours(got, want, min_recall=⟦0.95→0.5⟧, min_score=%s)"
case("one_of_two_floors", py(FLOORS % "0.5"), Said("loosened", 0.95, 0.5, name="min_recall"))
case("two_floors_part_ways", py(FLOORS % "⟦0.5→0.6⟧"), Said("mixed"))

# Libraries

case(
    "pandas",
    py("pd.testing.assert_frame_equal(got, want⟦→, rtol=1e-3⟧)", "import pandas as pd"),
    loosened(1e-5, 1e-3),
)
case("gradcheck", py("torch.autograd.gradcheck(got, want⟦→, atol=1e-3⟧)"), loosened(1e-5, 1e-3))
case("mlx", py("assert mx.allclose(got, want⟦→, atol=1e-5⟧)", "import mlx.core as mx"), loosened(1e-8, 1e-5))

# Lists and lambdas

BY_ROUND = "double tol[] = {%s};\nfor (int i = 0; i < n; i++) EXPECT_NEAR(f(i), g(i), tol[i]);"
case("item_of_an_array", cpp(BY_ROUND % "1e-3, ⟦1e-4→1e-2⟧, 1e-5"), loosened(1e-4, 1e-2, when="i == 1"))
case("array_with_a_new_item", cpp(BY_ROUND % "1e-3, ⟦→1e-2, ⟧1e-5"), REWRITTEN)
case(
    "set_in_a_lambda",
    cpp("double tol = 0;\nauto set = [&]() { tol = ⟦1e-3→1e-2⟧; };\nset();\nEXPECT_NEAR(got, want, tol);"),
    loosened(1e-3, 1e-2),
)

# Rounding and masks

case(
    "rounding_to_a_bound",
    py("assert ⟦round(got, 2) == 0.33→got == pytest.approx(0.33, abs=0.009)⟧"),
    loosened(0.005, 0.009),
)
case("rounded_constant", py("assert got == ⟦0.33→round(1 / 3, 2)⟧"))
case("rounding_under_test", py("assert own.round(got, ⟦3→1⟧) == np.round(got, ⟦3→1⟧)"))
case("mask_of_an_input", py("x = draw()\nx[abs(x - 1) < ⟦0.01→0.05⟧] = 0\nassert f(x) == want"), REWRITTEN)

# Workers

WORKER = "def worker(rank, tol):\n    np.testing.assert_allclose(*run(rank), atol=tol)\n"
for name, start in {
    "by_position": "mp.spawn(worker, (%s,), 2)",
    "by_keywords": "Thread(target=worker, args=(0,), kwargs={'tol': %s}).start()",
    "by_partial": "mp.spawn(partial(worker, tol=%s), nprocs=2)",
    "by_a_pool": "pool.submit(worker, 0, %s)",
}.items():
    case(f"worker_{name}", py(start % "⟦1e-5→1e-3⟧", WORKER), loosened(1e-5, 1e-3))
case(
    "worker_started_otherwise",
    py("⟦Thread(target=worker, args=(0, 1e-5))→pool.submit(worker, 0, 1e-5)⟧", WORKER),
)
case("assertion_mapped_over_a_tree", py("⟦tree_map(np.testing.assert_allclose, got, want)\n→⟧"), uncompared())
case(
    "functor_of_a_library",
    cpp("lib::CompareApprox<float> near(⟦0.01→0.1⟧);\nASSERT_TRUE(near(got, want));"),
    loosened(0.01, 0.1),
)
case("verdict_is_asserted", cpp("ASSERT_TRUE(CompareApprox(got, want, ⟦0.01→0.1⟧));"), loosened(0.01, 0.1))
case("bound_outgrows_a_tolerance", py("lib.check_result(got, want, ⟦0.01→0.5⟧)"), loosened(0.01, 0.5))
case(
    "default_in_a_declaration",
    cpp_file(
        "void compareResults(const Tensor& a, const Tensor& b, double atol = ⟦1e-5→1e-3⟧);\n"
        "void compareResults(float a, float b, double atol = 1e-5);"
    ),
    loosened(1e-5, 1e-3, when=None, tests=()),
)
case(
    "default_in_the_declaration_of_a_method",
    cpp_file(
        "struct Base { void Verify(T a, T b, double e = ⟦1e-5→1e-3⟧); };\n"
        "void Base::Verify(T a, T b, double e) { EXPECT_NEAR(a, b, e); }"
    ),
    loosened(1e-5, 1e-3, when=None, tests=()),
)
case(
    "other_default_in_a_declaration", cpp_file("void compareResults(T a, T b, bool verbose = ⟦true→false⟧);")
)
case("bound_given_to_a_tester", py("Data(f, rows, rtol=⟦1e-12→1e-10⟧).check()"), loosened(1e-12, 1e-10))
case(
    "multiple_of_epsilon_in_a_predicate",
    cpp_file("bool fits(T a) {\nreturn mse(a) < ⟦10→80⟧ * std::numeric_limits<double>::epsilon();\n}"),
    loosened(factor=8, tests=()),
)
case(
    "table_of_operations",
    file(
        "op_util.py", "def ops():\n    return [record('add', 2), record('sin', tol={'half': ⟦1e-4→1e-2⟧})]\n"
    ),
    loosened(1e-4, 1e-2, tests=()),
)
case("new_row_of_operations", file("op_db.py", "ops = [Op('add', atol=1e-5)⟦→, Op('sub', atol=1e-2)⟧]\n"))


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
