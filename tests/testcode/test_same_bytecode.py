"""A Python test that was only renamed or reformatted is not traced, and no weakening passes for that."""

import pytest

from tests.testcode.scenarios import Said, Scenarios, loosened, py_file, skipped, stage

case = Scenarios()

RENAMED = ("test_new",)
TEST = "def test_⟦old→new⟧():\n    ⟦got→result⟧, want = run(), reference()\n"
CLOSE = "np.testing.assert_allclose(a, b, rtol=0, atol=%s)"


def renamed(call, above=""):
    """A file whose test and one variable are renamed, which must not distract from any other edit."""
    return py_file(f"{above}\n{TEST}    {call.replace('GOT', '⟦got→result⟧')}\n")


TENFOLD = loosened(1e-3, 1e-2, tests=RENAMED)
TWO_HELPERS = f"def strict(a, b):\n    {CLOSE % 1e-3}\ndef loose(a, b):\n    {CLOSE % 1e-2}\n"

case("nothing_else", renamed("⟦check→verify⟧(GOT, want)", f"def ⟦check→verify⟧(a, b):\n    {CLOSE % 1e-3}"))
case("own_bound", renamed("assert abs(GOT - want) < ⟦1e-3→1e-2⟧"), TENFOLD)
case("constant", renamed("assert abs(GOT - want) < LIMIT", "LIMIT = ⟦1e-3→1e-2⟧"), TENFOLD)
case("other_constant", renamed("assert abs(GOT - want) < ⟦A→B⟧", "A = 1e-3\nB = 1e-2"), TENFOLD)
case(
    "renamed_helper",
    renamed("⟦check→verify⟧(GOT, want)", f"def ⟦check→verify⟧(a, b):\n    {CLOSE % '⟦1e-3→1e-2⟧'}"),
    TENFOLD,
)
case(
    "helper_of_a_helper",
    renamed(
        "outer(GOT, want)",
        f"def inner(a, b):\n    {CLOSE % '⟦1e-3→1e-2⟧'}\ndef outer(a, b):\n    inner(a, b)",
    ),
    TENFOLD,
)
case(
    "helpers_that_call_each_other",
    renamed(
        "even(GOT, want)",
        f"def odd(a, b):\n    {CLOSE % '⟦1e-3→1e-2⟧'}\n    even(a.next, b.next)\n"
        "def even(a, b):\n    odd(a, b)",
    ),
    TENFOLD,
)
case(
    "other_helper",
    renamed("⟦strict→loose⟧(GOT, want)", TWO_HELPERS),
    loosened(1e-3, 1e-2, tests=RENAMED, exact_line=False),
)
case(
    "default",
    renamed("check(GOT, want)", f"def check(a, b, limit=⟦1e-3→1e-2⟧):\n    {CLOSE % 'limit'}"),
    TENFOLD,
)
case(
    "parameters_swapped_under_keywords",
    renamed(
        "check(GOT, want, fine=1e-3, rough=1e-2)",
        f"def check(a, b, ⟦fine, rough→rough, fine⟧):\n    {CLOSE % '⟦fine→rough⟧'}",
    ),
    TENFOLD,
)
case(
    "keyword_no_longer_taken",
    renamed(
        "check(GOT, want, limit=1e-3)",
        f"def check(a, b, ⟦limit→bound⟧=1e-2, **others):\n    {CLOSE % '⟦limit→bound⟧'}",
    ),
    TENFOLD,
)
case(
    "variables_swapped",
    renamed("⟦fine, rough→rough, fine⟧ = 1e-3, 1e-2\n    assert abs(GOT - want) < fine"),
    TENFOLD,
)
case(
    "other_fixture",
    py_file(
        "@pytest.fixture\ndef fine():\n    return 1e-3\n@pytest.fixture\ndef rough():\n    return 1e-2\n"
        "def test_⟦old→new⟧(⟦fine→rough⟧):\n    assert abs(run() - reference()) < ⟦fine→rough⟧\n"
    ),
    TENFOLD,
)
case(
    "method_named_like_a_helper",
    py_file(
        f"def check(a, b):\n    {CLOSE % 1e-3}\nclass TestIt:\n"
        f"    def check(self, a, b):\n        {CLOSE % '⟦1e-3→1e-2⟧'}\n"
        "    def test_⟦old→new⟧(self):\n        self.check(run(), reference())\n"
    ),
    loosened(1e-3, 1e-2, tests=("TestIt::test_new",)),
)
case(
    "helper_named_like_another_module_s",
    renamed("check(GOT, want)", "import shared\ndef check(a, b):\n    shared.check(a, b)")
    | {"shared.py": f"import numpy as np\ndef check(a, b):\n    {CLOSE % '⟦1e-3→1e-2⟧'}\n"},
    TENFOLD,
)
case(
    "other_import",
    renamed("check(GOT, want)", "from shared import ⟦strict→loose⟧ as check")
    | {"shared.py": f"import numpy as np\n{TWO_HELPERS}"},
    loosened(1e-3, 1e-2, tests=RENAMED, exact_line=False),
)
case("decorator", renamed("assert GOT == want", "⟦→@pytest.mark.skip⟧"), skipped(tests=RENAMED))
case(
    "mark_of_the_module",
    renamed("assert GOT == want", "pytestmark = pytest.mark.⟦slow→skip⟧"),
    skipped(tests=RENAMED),
)
case(
    "exception_swallowed",
    renamed("try:\n        assert GOT == want\n    except ⟦KeyError→AssertionError⟧:\n        pass"),
    Said("uncompared", tests=RENAMED, when=None, exact_line=False),
)
case(
    "syntax_of_a_later_python",
    py_file("def test_⟦old→new⟧[T]():\n    assert abs(run() - reference()) < ⟦1e-3→1e-2⟧\n"),
    TENFOLD,
)
case(
    "table_reformatted",
    renamed("assert abs(GOT - want) < LIMITS['a']", """LIMITS = {⟦'a':1e-3→\n    "a": 0.001,\n⟧}"""),
)
case(
    "table_reformatted_and_raised",
    renamed("assert abs(GOT - want) < LIMITS['a']", """LIMITS = {⟦'a':1e-3→\n    "a": 0.01,\n⟧}"""),
    TENFOLD,
)
case(
    "only_the_indentation",
    py_file("def test_it():\n    if is_fast():\n        prepare()\n⟦→    ⟧    assert run() == 1\n"),
    Said("uncompared", when="is_fast", exact_line=False),
)
case(
    "constant_under_another_name",
    renamed("assert abs(GOT - want) < LIMIT", "from shared import SMALL as LIMIT")
    | {"shared.py": "SMALL = ⟦1e-3→1e-2⟧\n"},
    TENFOLD,
)
case(
    "other_star_import",
    renamed("assert abs(GOT - want) < LIMIT", "from ⟦fine→rough⟧ import *")
    | {"fine.py": "LIMIT = 1e-3\n", "rough.py": "LIMIT = 1e-2\n"},
    loosened(1e-3, 1e-2, tests=RENAMED, exact_line=False),
)
case(
    "assignments_swapped",
    renamed("assert abs(GOT - want) < LIMIT", "LIMIT = ⟦1e-2→1e-3⟧\nLIMIT = ⟦1e-3→1e-2⟧"),
    loosened(1e-3, 1e-2, tests=RENAMED, exact_line=False),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)


def test_more_rewritten_tests_than_could_be_traced_hide_no_weakening(repo):
    steps = "".join(f"    ⟦x→value⟧ = step(⟦x→value⟧,⟦→ ⟧{number})\n" for number in range(60))
    tests = [
        f"def test_⟦op→kernel⟧{number}():\n    ⟦x→value⟧ = op{number}(⟦'a'→\"a\"⟧)\n"
        f"{steps}    ⟦check→verify⟧(⟦x→value⟧, 1)\n"
        for number in range(600)
    ]
    last = "def test_last():\n    assert abs(run() - reference()) < ⟦1e-3→1e-2⟧\n"
    stage(repo, py_file("\n".join([f"def ⟦check→verify⟧(⟦a→a ⟧, b):\n    {CLOSE % 1e-3}\n", *tests, last])))
    changes = repo.changes("HEAD~..HEAD")
    assert [(change["kind"], change["tests"]) for change in changes] == [
        ("loosened", ["test_it.py::test_last"])
    ]


def test_code_that_python_warns_about_prints_no_warning(repo):
    stage(repo, renamed(r'assert re.match("\d", GOT) is 1'))
    assert repo.run("diff", "HEAD~..HEAD").err == ""
