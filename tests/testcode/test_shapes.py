"""Shapes of real test code that are easy to misread."""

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
    tightened,
    uncompared,
)

case = Scenarios()


def rewritten(**fields):
    return Said("rewritten", when=None, **fields)


# Following values

case(
    "chain_of_plain_names",
    py(
        "a(got, ⟦1e-3→1e-2⟧)",
        "def a(x, t):\n    b(x, t)\ndef b(x, t):\n    c(x, t)\ndef c(x, t):\n    assert abs(x - 1) < t",
    ),
    loosened(1e-3, 1e-2),
)
case(
    "or_picks_a_value",
    py(
        "close(got, want, ⟦1e-3→1e-2⟧)",
        "def close(a, b, t=None):\n    assert np.allclose(a, b, atol=t or 1e-9)",
    ),
    loosened(1e-3, 1e-2),
)
case(
    "counted_mismatches",
    py("atol = ⟦1e-4→1e-3⟧\nbad = abs(got - want) > atol + 1e-2 * abs(want)\nassert bad.sum() == 0"),
    loosened(1e-4, 1e-3),
)
case("negative_floor", py("tol = ⟦1e-6→1e-5⟧\nassert got.min() > -tol"), loosened(1e-6, 1e-5))
case(
    "named_tuple_rows",
    py(
        "np.testing.assert_allclose(got, want, rtol=row.rtol)",
        'from collections import namedtuple\nRow = namedtuple("Row", "n rtol")\n'
        '@pytest.mark.parametrize("row", [Row(1, 1e-5), Row(2, ⟦1e-5→1e-4⟧)])',
        "row",
    ),
    loosened(1e-5, 1e-4, when="Row(2"),
)
case(
    "keywords_from_a_dict",
    py("torch.testing.assert_close(got, want, **TOLS)", "TOLS = dict(atol=⟦1e-3→4e-3⟧, rtol=0)"),
    loosened(1e-3, 4e-3),
)
case(
    "partial",
    py(
        "close(got, want)",
        "import functools\nclose = functools.partial(np.testing.assert_allclose, rtol=⟦1e-6→1e-4⟧)",
    ),
    loosened(1e-6, 1e-4),
)
case(
    "fixture_gives_the_bound",
    py("assert abs(got - want) <= slack", "@pytest.fixture\ndef slack():\n    return ⟦1e-3→1e-2⟧\n", "slack"),
    loosened(1e-3, 1e-2),
)
case(
    "subclass_sets_the_bound",
    py_file(
        """
        class Base:
            rtol = 1e-6
            def test_it(self):
                np.testing.assert_allclose(run(), 1, rtol=self.rtol)
        class TestFloat(Base):
            pass
        class TestHalf(Base):
            rtol = ⟦1e-3→1e-2⟧
        """
    ),
    loosened(1e-3, 1e-2, tests=("TestHalf::test_it",)),
)
case("unknown_predicate", cpp("EXPECT_TRUE(lib::agree(got, want, ⟦1e-4→1e-3⟧));"), rewritten())
case(
    "cast_to_an_alias",
    cpp("using T = typename Traits::type;\nEXPECT_NEAR(got, want, T(⟦1e-4→1e-3⟧));"),
    loosened(1e-4, 1e-3),
)
case(
    "one_of_many_overloads",
    cpp(
        "near(got, want);",
        "".join(f"void near(T{n} a, T{n} b) {{ EXPECT_NEAR(a, b, 1e-5); }}\n" for n in range(14))
        + "void near(Last a, Last b) { EXPECT_NEAR(a, b, ⟦1e-5→1e-3⟧); }",
    ),
    loosened(1e-5, 1e-3, tests=None, when=None),
)
case(
    "after_code_that_does_not_parse",
    cpp(
        "EXPECT_NEAR(got, want, ⟦1e-5→1e-4⟧);",
        'TEST(Other, Dies) { EXPECT_DEATH(T t(1), ""); }',
    ),
    loosened(1e-5, 1e-4),
)
case(
    "two_swapped_bounds",
    py(
        "np.testing.assert_allclose(got, 1, rtol=⟦1e-6→1e-3⟧)\n"
        "np.testing.assert_allclose(want, 2, rtol=⟦1e-3→1e-6⟧)"
    ),
    loosened(1e-6, 1e-3),
    tightened(1e-3, 1e-6),
)
case(
    "inputs_change_under_a_branch",
    py("x = make(⟦64→128⟧)\ntol = 1e-2 if x.dtype == torch.half else 1e-5\nassert abs(x - 1) < tol"),
)
case(
    "small_number_whose_use_is_out_of_sight",
    file("units.hpp", "template <> inline double unit<float>() { return ⟦1e-7→5e-7⟧; }\n"),
    rewritten(tests=()),
)

# Checks that go

case(
    "one_arm_loses_its_check",
    py(
        "if on_gpu():\n    ⟦assert np.allclose(got, want, atol=1e-3)→pass⟧\n"
        "else:\n    assert np.allclose(got, want)"
    ),
    uncompared("atol=1e-3"),
)
case(
    "commented_out_while_its_twin_returns",
    cpp_file(
        "⟦→/*\n⟧TEST(Suite, It) { EXPECT_TRUE(fft<float>(4, 4)); }\n⟦/*→*/⟧\n"
        "TEST(Suite, Twin) { EXPECT_TRUE(fft<double>(4, 4)); }\n⟦*/→⟧"
    ),
    dropped(exact_line=False),
)

case(
    "one_of_two_equal_checks",
    cpp("EXPECT_EQ(got.size(), 3);\ngot.compact();\n⟦EXPECT_EQ(got.size(), 3);→⟧"),
    uncompared("got.size()"),
)
case(
    "check_inside_a_block_comment",
    cpp("EXPECT_EQ(got, want);\nstep(got);\n⟦→/*\n⟧EXPECT_EQ(got, want);⟦→\n*/⟧"),
    uncompared("EXPECT_EQ", exact_line=False),
)
case("compared_with_itself", py("assert np.allclose(f(got), ⟦g→f⟧(got))"), uncompared())
case("becomes_static", cpp("⟦EXPECT_TRUE→static_assert⟧(is_dense(got));"))
case(
    "expected_value_gains_an_arm",
    py("assert got.name == ⟦'a'→('b' if on_gpu() else 'a')⟧"),
)
case(
    "guard_raises",
    py("⟦→if got is None:\n    raise ValueError('no result')\n⟧assert np.allclose(got, want)"),
)

# Skips

case(
    "helper_with_a_try",
    py(
        "assert got == want",
        "def has_lib():\n    try:\n        import lib\n        return True\n"
        "    except ImportError:\n        return False\n"
        '⟦→@pytest.mark.skipif(not has_lib(), reason="no lib")⟧',
    ),
    skipped("has_lib()"),
)
case(
    "skip_that_only_a_new_row_meets",
    py(
        "⟦→if axis >= len(shape):\n    pytest.skip('no such axis')\n⟧assert got == want",
        '@pytest.mark.parametrize("shape,axis", [((4, 4), 1)⟦→, ((4,), 1)⟧])',
        "shape, axis",
    ),
)
case(
    "undefined_macro",
    cpp_file("⟦→#undef HAVE_FFT\n⟧#ifdef HAVE_FFT\nTEST(Suite, It) { EXPECT_EQ(fft(), 1); }\n#endif"),
    skipped(),
)
case(
    "ignored_by_conftest",
    file("conftest.py", 'collect_ignore = ["setup.py"⟦→, "test_slow.py"⟧]\n'),
    skipped("test_slow.py", tests=None),
)
case(
    "marked_by_conftest",
    file(
        "conftest.py",
        "import pytest\ndef pytest_collection_modifyitems(items):\n    for item in items:\n"
        "        prepare(item)\n"
        "⟦→        if 'grad' in item.name:\n            item.add_marker(pytest.mark.skip(reason='slow'))\n⟧",
    ),
    skipped("grad", tests=None),
)
case(
    "rows_become_known_bugs",
    cpp(
        "EXPECT_EQ(got, GetParam());",
        macro="TEST_P",
        below="INSTANTIATE_TEST_SUITE_P(daily, Suite, Values(1⟦, 300→⟧));\n"
        "⟦→INSTANTIATE_TEST_SUITE_P(known_bug, Suite, Values(300));⟧",
    ),
    dropped("300", tests=("daily/Suite.It",)),
)
case(
    "test_that_never_ran_goes",
    py_file(
        '⟦@pytest.mark.skip(reason="to do")\ndef test_stub():\n    assert frobnicate()\n'
        "→⟧def test_it():\n    assert run()\n"
    ),
)

DEEPER = "got = step(got)\nkept = {}\nkept['key'] = got\nkept.get('key')\n" * 100
case("dict_of_a_very_deep_value", py(DEEPER + "assert abs(got - want) < ⟦1e-5→1e-3⟧"), loosened(1e-5, 1e-3))


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
