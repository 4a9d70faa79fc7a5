"""Marks, markers and statements by which a Python test runs less."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    dropped,
    file,
    py,
    py_file,
    skipped,
    uncompared,
)

case = Scenarios()
TEST = "def test_it():\n    assert run() == 1\n"
UNSKIPPED = Said("unskipped", when=None)

# Marks that a conftest.py asks for

CONFTEST = file(
    "conftest.py",
    """
    import pytest
    def pytest_collection_modifyitems(config, items):
        for item in items:
            if "slow" in item.keywords:
                item.add_marker(pytest.mark.skip())
            if not item.get_closest_marker("timeout"):
                item.add_marker(pytest.mark.timeout(60))
            if is_rocm() and item.get_closest_marker("rocm") is None:
                item.add_marker(pytest.mark.skip())
    """,
)
case("mark_that_skips_nothing", py_file(f"⟦→@pytest.mark.timeout(300)\n⟧{TEST}") | CONFTEST)
case(
    "needed_mark_goes",
    py_file(f"⟦@pytest.mark.rocm\n→⟧{TEST}") | CONFTEST,
    skipped("without rocm", exact_line=False),
)
case(
    "needed_mark_comes",
    py_file(f"⟦→@pytest.mark.rocm\n⟧{TEST}") | CONFTEST,
    Said("unskipped", when="without rocm"),
)
ROWS = "@pytest.mark.parametrize('n', [1, ⟦2→pytest.param(2, marks=pytest.mark.slow)⟧])"
case("mark_of_a_row", py("assert run(n) == 1", ROWS, "n") | CONFTEST, skipped("slow"))

# Markers that list something

case("fewer_exceptions_to_a_skip", py_file(f"@skip_unless_backend('a'⟦, 'b'→⟧)\n{TEST}"), skipped(None))
case("more_exceptions_to_a_skip", py_file(f"@skip_unless_backend('a'⟦→, 'b'⟧)\n{TEST}"), UNSKIPPED)
case("runs_on_fewer", py_file(f"@run_only_on('a'⟦, 'b'→⟧)\n{TEST}"), skipped(None))
case("needs_all_or_any", py_file(f"@requires('scipy'⟦→, 'triton'⟧)\n{TEST}"), Said("rewritten", when=None))
case("dtype_left_out", py_file(f"@for_all_dtypes(⟦→no_float16=True⟧)\n{TEST}"), skipped("no_float16"))
ALL_DTYPES = (
    "def everywhere(f):\n    return pytest.mark.parametrize('dtype', ['f32'⟦, 'f16'→⟧])(f)\n@everywhere"
)
case("rows_of_an_own_decorator", py("assert run(dtype) == 1", ALL_DTYPES, "dtype"), dropped("f16"))
ON_GPUS = """
def on_gpus(n):
    def decorate(f):
        def wrapper():
            if gpu_count() < n:
                pytest.skip()
            f()
        return wrapper
    return decorate
@on_gpus(⟦2→8⟧)
"""
case("argument_of_an_own_decorator", py_file(ON_GPUS + TEST), skipped("gpu_count()"))

# Members of a class

MADE = "class TestIt(metaclass=Maker):\n    data = Data()\n"
case("skips_by_device", py_file(MADE + "    skips = {'cuda': ['exp'⟦→, 'log'⟧]}\n"), skipped("log", tests=()))
case("no_skips_yet", py_file(MADE + "⟦→    skips = set()\n⟧"))
case("layers_named_skips", py_file(MADE + "    skips = [4⟦→, 6⟧]\n"))
case("count_named_skips", py_file(MADE + "⟦→    num_skips = 2\n⟧"))
INHERITS = (
    "class Shared:\n    def test_it(self):\n        assert run() == 1\nclass TestIt(Shared):\n    size = 1\n"
)
case(
    "inherited_test_is_replaced_by_a_skip",
    py_file(INHERITS + "⟦→    @unittest.skip('no')\n    def test_it(self):\n        pass\n⟧"),
    skipped(tests=("TestIt::test_it",)),
)
case("deleted_by_name", py_file(TEST + "⟦→del test_it\n⟧"), dropped())

# Statements

case(
    "assumption",
    py("⟦→assume(got > 1)\n⟧assert got == want", "from hypothesis import assume"),
    skipped("got > 1"),
)
EXCUSED = """⟦prepare()→try:
    prepare()
except Exception as error:
    if "licence" in str(error):
        %s
    raise⟧
"""
case(
    "skip_in_a_handler_that_raises", py(EXCUSED % "pytest.skip()" + "assert got == want"), skipped("licence")
)
case("message_in_a_handler_that_raises", py(EXCUSED % "print(error)" + "assert got == want"))
case(
    "assertion_moves_into_an_else",
    py("⟦f()\nassert got→try:\n    f()\nexcept Exception:\n    pass\nelse:\n    assert got⟧"),
    uncompared(when="is raised"),
)
LOOP = "for i, x in enumerate(got):\n%s    assert x == want[i]\n%s"
case(
    "break_after_a_message",
    py(LOOP % ("⟦→    if i > 3:\n        print('enough')\n        break\n⟧", "")),
    skipped("i > 3"),
)
case("cap_after_the_check", py(LOOP % ("", "⟦→    if i > 3:\n        break\n⟧")), skipped("i > 3"))
case("lower_cap", py(LOOP % ("", "    if i > ⟦100→3⟧:\n        break\n")), skipped("i > 3"))
case("end_of_a_search", py(LOOP % ("", "⟦→    if x.is_last:\n        break\n⟧")))
case(
    "condition_of_a_while_moves",
    py("⟦while more():→while True:\n    if not more():\n        break⟧\n    assert take() == want"),
)
case(
    "nested_check_with_a_short_name",
    py("def f(x):\n    assert x == want\n⟦run_with(f)\n→⟧if want:\n    assert got"),
    Said("uncompared", exact_line=False),
)
NEW_SKIP = "⟦→@pytest.mark.skipif(is_rocm(), reason='x')\n⟧def test_it():\n    assert run() == 1\n"
MARK = "    pytestmark = pytest.mark.skip(reason='a')\n"
TRY_IMPORT = "try:\n    import funsor\nexcept ImportError:\n"
case("module_s_mark_has_a_condition", py_file(f"if not has_gpu():\n{MARK}{NEW_SKIP}"), skipped("is_rocm"))
case("module_s_mark_in_a_handler", py_file(TRY_IMPORT + MARK + NEW_SKIP), skipped("is_rocm"))
case(
    "new_mark_of_a_module_names_its_condition",
    py_file(f"⟦→if not has_gpu():\n{MARK}⟧def test_it():\n    assert run() == 1\n"),
    skipped("not has_gpu()"),
)
case(
    "import_is_none_only_sometimes",
    py_file(f"import funsor\nif old():\n    funsor = None\n@pytest.mark.skipif(funsor is None)\n{NEW_SKIP}"),
    skipped("is_rocm"),
)
case(
    "import_within_the_test",
    py(f"{TRY_IMPORT}    funsor = None\nif funsor is None:\n    pytest.skip()\n⟦assert got == want→pass⟧"),
    uncompared(),
)
case(
    "flag_that_a_function_sets",
    py(
        "if not READY:\n    pytest.skip()\n⟦→if is_rocm():\n    pytest.skip()\n⟧assert got == want",
        "READY = False\ndef prepare():\n    global READY\n    READY = probe()",
    ),
    skipped("is_rocm"),
)
case(
    "smoke_test_loses_a_round",
    py_file("def test_it():\n    for level in ['O0', 'O1'⟦, 'O2'→⟧]:\n        build(level).step()\n"),
    dropped("O2"),
)
EACH_ITEM = "def pytest_collection_modifyitems(config, items):\n    for item in %s:\n"
BY_TURNS = (
    f"{EACH_ITEM % 'items'}        if 'slow' in item.keywords:\n"
    "            item.add_marker(pytest.mark.%s())\n"
    "        elif 'gpu' in item.keywords:\n            item.add_marker(pytest.mark.skip())\n"
)
HOOKS = {
    "first_of_two_branches": BY_TURNS % "skip",
    "items_picked_beforehand": EACH_ITEM % "[i for i in items if 'slow' in i.keywords]"
    + "        item.add_marker(pytest.mark.skip())\n",
    "early_return": "def pytest_runtest_setup(item):\n    if item.get_closest_marker('slow', None) is None:\n"
    "        return\n    pytest.skip()\n",
}
for name, hook in HOOKS.items():
    case(
        f"mark_and_hook_with_{name}",
        file("conftest.py", f"import pytest\n{hook}") | py("assert got == want", "⟦→@pytest.mark.slow⟧"),
        skipped("slow"),
    )
case(
    "mark_of_a_branch_that_skips_nothing_goes",
    file("conftest.py", f"import pytest\n{BY_TURNS % 'timeout'}") | py("assert got", "⟦@pytest.mark.slow→⟧"),
)
case(
    "break_at_the_top_of_a_while",
    py("while got.more():\n⟦→    if is_rocm():\n        break\n⟧    assert got.next() == 1"),
    skipped("is_rocm"),
)
case(
    "cap_of_a_loop_rises",
    py("for i, batch in enumerate(got):\n    assert step(batch)\n    if i == ⟦3→5⟧:\n        break"),
)
case(
    "loop_that_only_sets_up_loses_an_item",
    py(
        "for name in ['A', 'B'⟦, 'C'→⟧]:\n    unset(name)\n_run_model(got)",
        "def _run_model(x):\n    assert step(x) == 1",
    ),
)
case(
    "handler_skips_where_it_raised",
    py(
        "try:\n    got = step(got)\nexcept ValueError:\n    if is_old():\n        pytest.skip()\n"
        "⟦→    elif is_rocm():\n        pytest.skip()\n⟧    else:\n        raise\nassert got == want"
    ),
    skipped("is_rocm"),
)
case("skip_on_a_test_that_only_passes", py_file("⟦→@unittest.skip('no')\n⟧def test_it():\n    pass\n"))
case(
    "test_ends_with_an_empty_function",
    py("assert got == want\ndef hook():\n    pass", "⟦→@pytest.mark.skip⟧"),
    skipped(),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
