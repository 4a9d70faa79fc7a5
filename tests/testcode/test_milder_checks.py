"""Checks that ask less though no tolerance is named, and harmless edits that only look like that."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    cpp,
    loosened,
    py,
    tightened,
    uncompared,
)

case = Scenarios()
REWRITTEN = Said("rewritten")

# The same bounds

for name, body in {
    "slice": "np.testing.assert_allclose(got⟦→[:10]⟧, want⟦→[:10]⟧)",
    "mask": "np.testing.assert_allclose(got⟦→[mask]⟧, want⟦→[mask]⟧)",
    "nan": "torch.testing.assert_close(got, want⟦→, equal_nan=True⟧)",
    "dtype": "torch.testing.assert_close(got, want⟦→, check_dtype=False⟧)",
    "mean": "error = (got - want).abs().⟦max→mean⟧().item()\nassert error < 1e-3",
    "any": "assert (got == want).⟦all→any⟧()",
    "message": "with pytest.raises(ValueError⟦, match='negative'→⟧):\n    run(-1)",
    "exceptions": "with pytest.raises(⟦ValueError→(ValueError, TypeError)⟧):\n    run(-1)",
    "loop": "for x in cases()⟦→[:2]⟧:\n    assert go(x) == want",
}.items():
    case(f"less_{name}", py(body), REWRITTEN)
case("less_precision", cpp("⟦EXPECT_DOUBLE_EQ→EXPECT_FLOAT_EQ⟧(got, want);"), REWRITTEN)
for name, body in {
    "first_result": "np.testing.assert_allclose(got⟦→[0]⟧, want⟦→[0]⟧)",
    "padding_cut_off": "np.testing.assert_allclose(got⟦→[:n]⟧, want)",
    "stricter_option": "torch.testing.assert_close(got, want⟦, check_dtype=False→⟧)",
    "max": "assert (got - want).abs().⟦mean→max⟧() < 1e-3",
    "message": "with pytest.raises(ValueError, match='⟦negative→below zero⟧'):\n    run(-1)",
}.items():
    case(f"no_less_{name}", py(body))
case("rounded", py("assert round(got, ⟦5→3⟧) == round(want, ⟦5→3⟧)"), loosened(1e-5, 1e-3))

for name, body in {
    "clamped": "torch.testing.assert_close(got⟦→.clamp(-1, 1)⟧, want⟦→.clamp(-1, 1)⟧)",
    "sorted": "assert ⟦got == want→sorted(got) == sorted(want)⟧",
    "sign": "np.testing.assert_allclose(⟦got, want→abs(got), abs(want)⟧)",
    "shape": "assert got⟦→.shape⟧ == want⟦→.shape⟧",
    "exactness": "xr.testing.assert_⟦identical→allclose⟧(got, want)",
    "switched_off": "run_test(want, got, check_grad=⟦True→False⟧)",
    "skipped": "run_test(want, got⟦→, skip_backward=True⟧)",
}.items():
    case(f"less_{name}", py(body), REWRITTEN)
case("less_order", cpp("EXPECT_THAT(got, ⟦ElementsAreArray→UnorderedElementsAreArray⟧(want));"), REWRITTEN)
case(
    "less_options",
    cpp("Options o;\no.verify = ⟦true→false⟧;\nrun_test(o);"),
    Said("rewritten", exact_line=False),
)
case(
    "no_less_in_another_function",
    py(
        "⟦assert torch.allclose(got, want)→torch.testing.assert_close(got, want, atol=1e-8, rtol=1e-5, "
        "check_stride=False)⟧"
    ),
)
case("no_less_on_the_host", py("torch.testing.assert_close(got⟦→.cpu()⟧, want⟦→.cpu()⟧)"))
case("no_less_with_another_option", py("run_test(want, got, causal=⟦True→False⟧)"))

# Bounds without a telling name

BASELINE = "assert (got - want).abs().max() <= %s"
case("multiple_of_a_baseline", py(BASELINE % "⟦2→5⟧ * (base() - want).abs().max()"), loosened(factor=2.5))
case("multiple_and_margin", py(BASELINE % "⟦2→5⟧ * (base() - want).abs().max() + 1e-5"), loosened())
case("margin_added", py(BASELINE % "2 * (base() - want).abs().max()⟦→ + 1e-3⟧"), loosened())
case("other_baseline", py("plain = base(⟦→fast=True⟧)\n" + BASELINE % "2 * (plain - want).abs().max()"))
case("decimal_places", py("check_result(want, got, decimal=⟦6→3⟧)"), loosened(1e-6, 1e-3))
case("floor", py("check_result(want, got, min_similarity=⟦0.999→0.9⟧)"), loosened())
case("fraction_by_position", py("verify(want, got, ⟦0.05→0.2⟧)"), REWRITTEN)
case("fraction_by_keyword", py("verify(want, got, ratio=⟦0.05→0.2⟧)"), REWRITTEN)
case("expected_fraction", py("check_mean(got, ⟦0.05→0.2⟧)"))
case("size_given_to_a_check", py("verify(want, got, ⟦16→32⟧)"))
case(
    "zipped",
    py("for a, b, t in zip(got, want, [1e-5, ⟦1e-3→1e-2⟧]):\n    assert abs(a - b) < t"),
    loosened(1e-3, 1e-2, when="position == 1"),
)
case("error_spec", cpp("RunAndCompare(text, ErrorSpec{⟦1e-3→1e-2⟧, 1e-5});"), REWRITTEN)
case("share_of_a_baseline", py("assert error(got) < error(want) / ⟦1.03→1.005⟧"), loosened())

case("share_on_the_left", cpp("EXPECT_GE(got, ⟦0.99→0.9⟧ * want);"), loosened())
case("new_share_of_a_baseline", py("assert got < ⟦→0.5 * ⟧want"), tightened())
case("share_taken_away", py("assert ⟦2 * →⟧got < want"), loosened())
case("share_respelt", cpp("ASSERT_LT(got.size(), ⟦want.size() + want.size()→2 * want.size()⟧);"))

# Less of the data

CLOSE = "torch.testing.assert_close(%s, %s)"
case("shorter_slice", py(CLOSE % ("got[:⟦900→9⟧]", "want[:⟦900→9⟧]")), REWRITTEN)
case("longer_slice", py(CLOSE % ("got[:⟦9→900⟧]", "want[:⟦9→900⟧]")))
case("slice_before_a_copy", py(CLOSE % ("got⟦→[:10]⟧.cpu()", "want⟦→[:10]⟧.cpu()")), REWRITTEN)
case("sorted_values", py(CLOSE % ("got⟦→.sort().values⟧", "want⟦→.sort().values⟧")), REWRITTEN)
case("norms", py(CLOSE % ("⟦got→got.norm()⟧", "⟦want→want.norm()⟧")), REWRITTEN)
case("zeroed_on_both_sides", py(f"⟦→got[bad] = 0\nwant[bad] = 0\n⟧{CLOSE % ('got', 'want')}"), REWRITTEN)
case("loop_over_fewer", py("for x in got[:⟦100→2⟧]:\n    assert x == want"), REWRITTEN)

# Options

case(
    "option_in_a_dict",
    py("options = dict(atol=1, rtol=0⟦→, check_dtype=False⟧)\n" + CLOSE % ("got", "want, **options")),
    Said("rewritten", exact_line=False),
)
case("option_that_is_the_default", py("np.testing.assert_allclose(got, want⟦→, equal_nan=True⟧)"))
case(
    "option_back_to_a_lax_default", py("np.testing.assert_allclose(got, want⟦, equal_nan=False→⟧)"), REWRITTEN
)

# Another kind of comparison

case("equality_becomes_a_floor", cpp("EXPECT_⟦EQ→GE⟧(got.size(), 1);"), uncompared("EXPECT_GE"))
case("length_becomes_a_floor", py("assert len(got) ⟦== 3→> 0⟧"), uncompared("> 0"))
case("floor_becomes_an_equality", cpp("EXPECT_⟦GE→EQ⟧(got.size(), 1);"))
case("floor_becomes_a_range", cpp("EXPECT_⟦GE(got, 0.9)→NEAR(got, 0.95, 0.01)⟧;"), REWRITTEN)
case("range_becomes_a_floor", cpp("EXPECT_⟦NEAR(got, 0.95, 0.01)→GE(got, 0.9)⟧;"), REWRITTEN)
case("a_second_value_passes", py("assert got ⟦== 3→in (3, 4)⟧"), uncompared(when="got == 4"))
case(
    "equality_becomes_near_items",
    cpp("⟦ASSERT_EQ(got, want);→for (int i = 0; i < n; ++i) {\nASSERT_NEAR(got[i], want[i], 1e-6);\n}⟧"),
    loosened(0, 1e-6),
)
case("margin_above_a_baseline", py("assert used() < ⟦350→700⟧ + baseline()"), Said("loosened"))
case("margin_below_one", py("assert score(got) > 1 - ⟦1e-5→1e-3⟧"), loosened(1e-5, 1e-3))
case("tolerance_below_one", py("tol = ⟦1e-5→1e-3⟧\nassert ratio(got) > 1 - tol"), loosened(1e-5, 1e-3))
case("tolerance_above_one", py("tol = ⟦1e-5→1e-3⟧\nassert ratio(got) < 1 + tol"), loosened(1e-5, 1e-3))
case(
    "share_above_a_reference",
    py("assert norm(got) <= radius() * (1 + ⟦1e-15→1e-13⟧)"),
    loosened(1e-15, 1e-13),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
