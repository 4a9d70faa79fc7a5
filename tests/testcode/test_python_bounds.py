"""Each way in which Python tests raise a tolerance, and the harmless edits that look like one."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    file,
    loosened,
    py,
    py_file,
    tightened,
)

case = Scenarios()


def close(arguments):
    return f"np.testing.assert_allclose(got, want, {arguments})"


def method(body, base="unittest.TestCase", above="", decorator=""):
    start = f"{above}\nclass TestIt({base}):\n    {decorator}\n    def test_it(self, dtype=None):\n"
    return py_file(f"{start}        got, want = run()\n        {body}\n")


METHOD = ("TestIt::test_it",)
RTOL = close("rtol=tol")
DTYPES = '@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])'

case("keyword", py(close("rtol=⟦1e-3→5e-2⟧")), loosened(1e-3, 5e-2, name="rtol"))
case("keyword_falls", py(close("atol=⟦1e-3→1e-4⟧")), tightened(1e-3, 1e-4, name="atol"))
case("keywords_reordered", py(close("⟦rtol=1e-3, atol=1e-5→atol=0.00001, rtol=0.001⟧")))
case(
    "both_rise", py(close("rtol=⟦1e-3→2e-3⟧, atol=⟦1e-5→1e-4⟧")), loosened(1e-3, 2e-3, name="rtol", factor=10)
)
case("one_rises_and_one_falls", py(close("rtol=⟦1e-3→1e-2⟧, atol=⟦1e-4→1e-5⟧")), Said("mixed", 1e-3, 1e-2))
case(
    "row",
    py(RTOL, '@pytest.mark.parametrize("size, tol", [\n(16, 1e-5),\n(512, ⟦1e-4→1e-2⟧),\n])', "size, tol"),
    loosened(1e-4, 1e-2, when="512"),
)
case(
    "row_of_a_table",
    py(
        RTOL,
        "ROWS = [\n(16, 1e-5),\npytest.param(512, ⟦1e-4→1e-2⟧),\n]\n"
        '@pytest.mark.parametrize(("size", "tol"), ROWS)',
        "size, tol",
    ),
    loosened(1e-4, 1e-2, when="512"),
)
case(
    "row_of_a_loop",
    py(f"for size, tol in [(16, 1e-5), (512, ⟦1e-4→1e-2⟧)]:\n    {RTOL}"),
    loosened(1e-4, 1e-2, when="512"),
)
case(
    "new_loose_row",
    py(RTOL, '@pytest.mark.parametrize("size, tol", [(16, 1e-5)⟦→, (512, 0.5)⟧])', "size, tol"),
)
case(
    "rows_reordered",
    py(
        RTOL,
        '@pytest.mark.parametrize("size, tol", [⟦(1, 1e-5), (2, 0.5)→(2, 0.5), (1, 1e-5)⟧])',
        "size, tol",
    ),
)
case(
    "dict_by_dtype",
    py(
        close("rtol=TOLS[dtype]"),
        f"TOLS = {{\ntorch.float32: 1e-5,\ntorch.bfloat16: ⟦1e-2→4e-2⟧,\n}}\n{DTYPES}",
        "dtype",
    ),
    loosened(1e-2, 4e-2, when="bfloat16"),
)
case(
    "dict_gains_a_new_dtype",
    py(
        close("rtol=TOLS[dtype]"),
        'TOLS = {"f32": 1e-5⟦→, "f8": 0.5⟧}\n@pytest.mark.parametrize("dtype", ["f32"⟦→, "f8"⟧])',
        "dtype",
    ),
)
case(
    "dict_of_keywords",
    py(close("**TOLS"), "TOLS = dict(rtol=⟦1e-4→1e-3⟧, atol=1e-6)"),
    loosened(1e-4, 1e-3, name="rtol"),
)
case("local", py(f"tol = ⟦1e-4→1e-3⟧\n{RTOL}"), loosened(1e-4, 1e-3))
case("module_constant", py(close("atol=SLACK"), "SLACK = ⟦1e-4→1e-3⟧"), loosened(1e-4, 1e-3))
case(
    "member",
    method(close("atol=self.slack"), decorator="slack = ⟦1e-4→1e-3⟧"),
    loosened(1e-4, 1e-3, tests=METHOD),
)
case("fixture", py(RTOL, "@pytest.fixture\ndef tol():\n    return ⟦1e-4→1e-3⟧", "tol"), loosened(1e-4, 1e-3))
case(
    "branch_for_one_gpu",
    py(f"tol = 1e-4\n⟦→if is_navi3():\n    tol = 1e-2\n⟧{RTOL}"),
    loosened(1e-4, 1e-2, when="is_navi3()"),
)
case(
    "ternary_for_one_dtype",
    py(close("rtol=⟦→5e-2 if dtype == torch.bfloat16 and is_navi3() else ⟧1e-3"), DTYPES, "dtype"),
    loosened(1e-3, 5e-2, when="is_navi3()"),
)
case(
    "branch_for_one_shape",
    py(f"tol = 1e-4\n⟦→if got.shape[0] > 1024:\n    tol *= 4\n⟧{RTOL}"),
    loosened(1e-4, 4e-4, when="> 1024"),
)
case(
    "branch_for_a_new_parameter",
    py(
        close('rtol=⟦→0.5 if kind == "f8" else ⟧1e-3'),
        '@pytest.mark.parametrize("kind", ["f32"⟦→, "f8"⟧])',
        "kind",
    ),
)
case("branches_swapped", py(close("rtol=⟦1e-2 if is_navi3() else 1e-4→1e-4 if not is_navi3() else 1e-2⟧")))

HELPER = "def agree(a, b, slack=%s):\n    np.testing.assert_allclose(a, b, atol=slack)\n"
case("helper_argument", py("agree(got, want, ⟦1e-4→1e-3⟧)", HELPER % "1e-6"), loosened(1e-4, 1e-3))
case("helper_keyword_added", py("agree(got, want⟦→, slack=1e-3⟧)", HELPER % "1e-6"), loosened(1e-6, 1e-3))
case("helper_default", py("agree(got, want)", HELPER % "⟦1e-6→1e-5⟧"), loosened(1e-6, 1e-5))
case(
    "helper_imported",
    py("agree(got, want⟦→, slack=1e-3⟧)", "from .agreeing import agree")
    | file("agreeing.py", "import numpy as np\n" + HELPER % "1e-6"),
    loosened(1e-6, 1e-3),
)
case(
    "imported_helper_changes",
    py("agree(got, want)", "from .shared import agree")
    | file("shared.py", "import numpy as np\n" + HELPER % "⟦1e-6→1e-4⟧"),
    loosened(1e-6, 1e-4, path="shared.py", tests=None),
)
case(
    "constant_imported",
    py(close("rtol=⟦FINE→COARSE⟧"), "from limits import COARSE, FINE")
    | file("limits.py", "FINE = 1e-6\nCOARSE = 1e-2\n"),
    loosened(1e-6, 1e-2),
)
case(
    "unknown_default_replaced",
    py("check_close(got, want⟦→, atol=1e-2⟧)", "from elsewhere import check_close"),
    Said("overridden"),
)
case(
    "unknown_default_restored",
    py("check_close(got, want⟦, atol=1e-2→⟧)", "from elsewhere import check_close"),
    Said("restored"),
)

TORCH = """from torch.testing._internal.common_utils import TestCase
from torch.testing._internal.common_device_type import precisionOverride, tol, toleranceOverride"""
for name, decorator, said in [
    (
        "tolerance_override",
        "@toleranceOverride({torch.float16: tol(atol=⟦1e-3→1e-2⟧, rtol=1e-3)})",
        loosened(1e-3, 1e-2, when="float16", tests=METHOD),
    ),
    (
        "tolerance_override_added",
        "⟦→@toleranceOverride({torch.float16: tol(atol=1e-2, rtol=1e-3)})⟧",
        loosened(1e-5, 1e-2, when="float16", tests=METHOD),
    ),
    (
        "precision_override",
        "@precisionOverride({torch.bfloat16: ⟦1e-2→5e-2⟧})",
        loosened(1e-2, 5e-2, when="bfloat16", tests=METHOD),
    ),
]:
    case(name, method("self.assertEqual(got, want)", "TestCase", TORCH, decorator), said)
case(
    "override_below_the_default",
    method("self.assertEqual(got, want)", "TestCase", TORCH, "⟦→@precisionOverride({torch.float32: 1e-9})⟧"),
)
case("another_function", py("np.testing.⟦assert_array_equal→assert_allclose⟧(got, want)"), loosened())
case("equality_becomes_approx", py("assert got == ⟦want→pytest.approx(want)⟧"), loosened())
case("error_below_a_bound", py("err = abs(got - want)\nassert err < ⟦1e-4→1e-3⟧"), loosened(1e-4, 1e-3))
case(
    "assert_less", method("self.assertLess(abs(got - want), ⟦1e-4→1e-3⟧)"), loosened(1e-4, 1e-3, tests=METHOD)
)
case(
    "fewer_places",
    method("self.assertAlmostEqual(got, want, places=⟦5→3⟧)"),
    loosened(factor=100, tests=METHOD),
)
case("more_places", method("self.assertAlmostEqual(got, want, ⟦3→5⟧)"), tightened(tests=METHOD))

# Each default is replaced by a looser value, and is spelt out, which changes nothing.
for name, call, defaults in [
    ("np_allclose", "assert np.allclose(got, want%s)", {"rtol": 1e-5, "atol": 1e-8}),
    ("np_isclose", "assert np.isclose(got, want%s).all()", {"rtol": 1e-5, "atol": 1e-8}),
    ("torch_allclose", "assert torch.allclose(got, want%s)", {"rtol": 1e-5, "atol": 1e-8}),
    ("torch_isclose", "assert torch.isclose(got, want%s).all()", {"rtol": 1e-5, "atol": 1e-8}),
    ("np_assert_allclose", "np.testing.assert_allclose(got, want%s)", {"rtol": 1e-7, "atol": 0}),
    ("approx", "assert got == pytest.approx(want%s)", {"rel": 1e-6}),
    ("math_isclose", "assert math.isclose(got, want%s)", {"rel_tol": 1e-9, "abs_tol": 0}),
]:
    for key, default in defaults.items():
        case(f"{name}_{key}", py(call % f"⟦→, {key}=1e-2⟧"), loosened(default, 1e-2))
        case(f"{name}_{key}_spelt_out", py(call % f"⟦→, {key}={default}⟧"))
    if name != "math_isclose":
        case(f"{name}_by_position", py(call % "⟦→, 1e-2⟧"), loosened(next(iter(defaults.values())), 1e-2))
case("approx_abs", py("assert got == pytest.approx(want, rel=1e-6⟦→, abs=1e-3⟧)"), loosened(1e-12, 1e-3))
case(
    "approx_abs_alone_turns_rel_off",
    py("assert got == pytest.approx(want⟦→, abs=1e-12⟧)"),
    tightened(1e-6, 0),
)
case("approx_gains_rel", py("assert got == pytest.approx(want, abs=1e-3⟦→, rel=1e-6⟧)"), loosened(0, 1e-6))
for function, decimal in [("assert_almost_equal", 7), ("assert_array_almost_equal", 6)]:
    case(
        function, py(f"np.testing.{function}(got, want⟦→, decimal=3⟧)"), loosened(1.5 * 10**-decimal, 1.5e-3)
    )
    case(f"{function}_spelt_out", py(f"np.testing.{function}(got, want⟦→, {decimal}⟧)"))
case(
    "almost_equal_delta",
    method("self.assertAlmostEqual(got, want⟦→, delta=1e-3⟧)"),
    loosened(5e-8, 1e-3, tests=METHOD),
)
case("almost_equal_spelt_out", method("self.assertAlmostEqual(got, want⟦→, places=7⟧)"))

for function, by_dtype in {
    "assert_close": {
        "float16": (1e-3, 1e-5),
        "bfloat16": (1.6e-2, 1e-5),
        "float32": (1.3e-6, 1e-5),
        "float64": (1e-7, 1e-7),
        "int32": (0, 0),
    },
    "assert_allclose": {"float16": (1e-3, 1e-3), "float32": (1e-4, 1e-5), "float64": (1e-5, 1e-8)},
}.items():
    for dtype, (rtol, atol) in by_dtype.items():
        call = (
            f"got = torch.ones(4, dtype=torch.{dtype})\n"
            f"torch.testing.{function}(got, want⟦→, rtol=%s, atol=%s⟧)"
        )
        case(
            f"torch_{function}_{dtype}_rtol",
            py(call % (0.1, atol)),
            loosened(rtol, 0.1, name="rtol", when=None),
        )
        case(
            f"torch_{function}_{dtype}_atol",
            py(call % (rtol, 0.1)),
            loosened(atol, 0.1, name="atol", when=None),
        )
        case(f"torch_{function}_{dtype}_spelt_out", py(call % (rtol, atol)))
case(
    "assert_close_of_unknown_dtype",
    py("torch.testing.assert_close(got, want⟦→, rtol=0.1, atol=0.1⟧)"),
    loosened(when=None),
)
case(
    "torch_assert_equal_is_not_exact",
    method(
        "self.assertEqual(torch.ones(4, dtype=torch.float32), want⟦→, rtol=0, atol=0⟧)", "TestCase", TORCH
    ),
    tightened(1e-5, 0, when=None, tests=METHOD),
)
JAX = "import jax.numpy as jnp\nfrom jax._src import test_util as jtu"
for dtype, default in {"bfloat16": 1e-2, "float16": 1e-3, "float32": 1e-6, "float64": 1e-15}.items():
    call = f"self.assertAllClose(jnp.ones(4, dtype=jnp.{dtype}), want⟦→, atol=0.1⟧)"
    case(
        f"jax_{dtype}", method(call, "jtu.JaxTestCase", JAX), loosened(default, 0.1, when=None, tests=METHOD)
    )
case(
    "jax_dict_by_dtype",
    method(
        "self.assertAllClose(got, want, rtol={np.float32: ⟦1e-5→1e-3⟧, np.float64: 1e-12})",
        "jtu.JaxTestCase",
        JAX,
    ),
    loosened(1e-5, 1e-3, when="float32", tests=METHOD),
)

# These fool a reader that goes by names.
case("eps_is_an_input", py("np.testing.assert_allclose(batch_norm(got, eps=⟦1e-5→1e-3⟧), want)"))
case("solver_tol_is_an_input", py(f"got = solve(got, tol=⟦1e-8→1e-4⟧)\n{close('rtol=1e-3')}"))
case("solver_rtol_is_an_input", py(f"got = solve_ivp(got, rtol=⟦1e-8→1e-4⟧)\n{close('rtol=1e-3')}"))
case(
    "max_err_is_measured",
    py("max_err = ⟦0.0→-1.0⟧\nfor e in got:\n    max_err = max(max_err, e)\nassert max_err < 1e-3"),
)
case("floor_falls", py("assert recall(got) >= ⟦0.9→0.8⟧"), Said("loosened", 0.9, 0.8))
case("floor_rises", py("assert recall(got) >= ⟦0.8→0.9⟧"), tightened(0.8, 0.9))
case("factor_divides_the_error", py("assert abs(got - want) / ⟦2→10⟧ < 1e-3"), loosened(factor=5))
case("comparison_turned_round", py("assert ⟦error(got) < 1e-3→1e-3 > error(got)⟧"))
case(
    "constant_falls_while_its_product_rises",
    py(close("atol=⟦K→K * N⟧ * 1e-6"), "N = 64\nK = ⟦20→2⟧"),
    loosened(2e-5, 1.28e-4),
)
case("unit_changes", py(close("rtol=⟦TOL→TOL / 100⟧"), "TOL = ⟦0.01→1⟧"))
case("literal_becomes_a_name", py(close("rtol=⟦1e-4→TOL⟧"), "⟦→TOL = 1e-4⟧"))
BARE = "assert_allclose(torch.ones(4, dtype=torch.float32), want⟦→, rtol=1e-5, atol=1e-6⟧)"
case(
    "bare_name_from_numpy",
    py(BARE, "from numpy.testing import assert_allclose"),
    loosened(1e-7, 1e-5, factor=None),
)
case(
    "bare_name_from_torch",
    py(BARE, "from torch.testing import assert_allclose"),
    tightened(1e-4, 1e-5, when=None),
)
case(
    "import_under_another_name",
    py("agree(got, want⟦→, 1e-5⟧)", "from numpy.testing import assert_allclose as agree"),
    loosened(1e-7, 1e-5),
)
case("unknown_for_unknown", py(close("rtol=⟦lib.first()→lib.second()⟧")), Said("rewritten"))
case("unknown_is_scaled", py(close("rtol=⟦→3 * ⟧lib.first()")), loosened(factor=3))
case(
    "inputs_narrowed",
    py(f"got = np.random.uniform(⟦-100, 100→-1, 1⟧, 8)\n{close('rtol=1e-3')}"),
    Said("rewritten"),
)
case("newest_syntax", py(close("rtol=⟦1e-4→1e-3⟧"), "type Pair[T] = tuple[T, T]"), loosened(1e-4, 1e-3))
DATA = "class Data:\n    def __init__(self, n, bound):\n        self.n = n\n        self.bound = bound\n"
case(
    "field_of_an_object_in_a_row",
    py("assert abs(got - 1) < d.bound", f"{DATA}@pytest.mark.parametrize('d', [Data(1, ⟦1e-3→5e-2⟧)])", "d"),
    loosened(1e-3, 5e-2),
)
case(
    "last_item_after_a_star",
    py("*sizes, t = (1, 2, ⟦1e-3→5e-2⟧)\nassert abs(got - 1) < t"),
    loosened(1e-3, 5e-2),
)
case(
    "bound_is_looked_up_in_an_unknown_way",
    py("table = {'t': ⟦1e-3→5e-2⟧}\nassert abs(got - 1) < table.pop('t')"),
    Said("rewritten"),
)
case(
    "second_approx_in_a_dict",
    py("assert got == {'a': pytest.approx(1, abs=1e-3), 'b': pytest.approx(2, abs=⟦1e-3→5e-2⟧)}"),
    loosened(1e-3, 5e-2),
)
case(
    "default_is_set_in_a_dict",
    py("tols = {}\ntols.setdefault('atol', ⟦1e-3→5e-2⟧)\nnp.testing.assert_allclose(got, want, **tols)"),
    loosened(1e-3, 5e-2),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
