"""Edits in code that only seems never to run, and in code that is switched off on purpose."""

import pytest

from tests.testcode.scenarios import Scenarios, cpp, loosened, py, py_file, skipped, uncompared

case = Scenarios()

PY_GOES = "⟦assert got == want→pass⟧\nassert is_done()"
CPP_GOES = "⟦EXPECT_EQ(got, want);→⟧\nEXPECT_TRUE(is_done());"
MIXIN = "class Mixin:\n    supports = False\n    def test_it(self):\n        if %s"

case(
    "flag_that_a_callback_sets",
    py(f"seen = False\ndef hook():\n    nonlocal seen\n    seen = True\nrun(hook)\nif seen:\n    {PY_GOES}"),
    uncompared(),
)
case(
    "list_that_a_call_fills",
    py("seen = []\ncollect(seen)\nif seen:\n    assert abs(seen[0] - want) < ⟦1e-5→1e-3⟧"),
    loosened(1e-5, 1e-3, when="seen"),
)
case(
    "none_until_it_is_imported",
    py(f"if scipy is None:\n    pytest.skip()\n{PY_GOES}", "scipy = None\nif has_it():\n    import scipy"),
    uncompared(),
)
case(
    "switch_of_a_mixin_before_a_bound",
    py_file(MIXIN % "self.supports:\n            assert abs(run() - 1) < ⟦1e-5→1e-3⟧\n"),
    loosened(1e-5, 1e-3, when="supports", tests=()),
)
case(
    "switch_of_a_mixin_before_a_skip",
    py_file(
        MIXIN % "not self.supports:\n            return\n"
        + "⟦→        if is_rocm():\n            self.skipTest('x')\n⟧        assert run() == 1\n"
    ),
    skipped("is_rocm", tests=()),
)
case("count_by_reference", cpp(f"int n = -1;\ncount(n);\nif (n < 2) GTEST_SKIP();\n{CPP_GOES}"), uncompared())
case(
    "pointer_that_is_set_elsewhere",
    cpp(f"if (!device) GTEST_SKIP();\n{CPP_GOES}", "static Device* device = nullptr;"),
    uncompared(),
)
case(
    "macro_that_the_build_may_set",
    cpp(f"#if !HAS_GPU\nGTEST_SKIP();\n#endif\n{CPP_GOES}", "#ifndef HAS_GPU\n#define HAS_GPU 0\n#endif"),
    uncompared(),
)
case("if_false", py(f"if False:\n    {PY_GOES}"))
case("if_0", cpp("#if 0\n⟦EXPECT_EQ(got, want);→⟧\n#endif\nEXPECT_TRUE(is_done());"))
case("always_skipped", py(f"pytest.skip('broken')\n{PY_GOES}"))
case(
    "flag_is_switched_off",
    py("if not IS_ON:\n    pytest.skip()\nassert got == want", "IS_ON = ⟦True→False⟧"),
    skipped(),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
