"""Which files `tollint diff` takes for test code, how its gate judges them, and what it prints."""

import pytest

from tests.testcode.scenarios import file, stage

LAST = "HEAD~1..HEAD"


def bound(edit="⟦1e-5→1e-3⟧", name="sum"):
    return f"def test_{name}():\n    assert abs({name}() - 1) < {edit}\n"


def near(name):
    return f"TEST(Sum, {name}) {{ EXPECT_NEAR({name}(), 1, ⟦1e-5→1e-3⟧); }}\n"


def paths(repo, *arguments):
    return sorted(change["config"] for change in repo.changes(LAST, *arguments))


def test_the_convention_chooses_the_files(repo):
    read = [
        "catch/unit/j.cc",
        "clients/a.cpp",
        "gtest/b.cpp",
        "op_tests/c.cpp",
        "src/fold_test.cc",
        "test/d.hip",
        "testing/e.cu",
        "unittest/f.hpp",
    ]
    ignored = [
        "src/g.cpp",
        "src/latest.cpp",
        "contest/h.cpp",
        "third_party/lib/tests/i.cpp",
        "tests/notes.md",
    ]
    files = {path: near(f"Case{index}") for index, path in enumerate(read + ignored)}
    stage(repo, files | {"conftest.py": "def agree(a, b):\n    assert abs(a - b) < ⟦1e-5→1e-3⟧\n"})
    assert paths(repo) == sorted([*read, "conftest.py"])


@pytest.fixture
def two_folders(repo):
    stage(repo, {"tests/a.cpp": near("A"), "tests/b.cpp": near("B"), "checks/c.cpp": near("C")})
    return repo


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), ["tests/a.cpp", "tests/b.cpp"]),
        (("--test-code", "checks"), ["checks/c.cpp"]),
        (("--test-code", "checks", "--test-code", "tests/b.cpp"), ["checks/c.cpp", "tests/b.cpp"]),
        (("--", "tests/a.cpp"), ["tests/a.cpp"]),
        (("--", "tests"), ["tests/a.cpp", "tests/b.cpp"]),
    ],
)
def test_arguments_choose_the_files(two_folders, arguments, expected):
    assert paths(two_folders, *arguments) == expected


@pytest.mark.parametrize(("setting", "expected"), [('["checks"]', ["checks/c.cpp"]), ("[]", [])])
def test_the_setting_replaces_the_convention(repo, setting, expected):
    stage(
        repo,
        {"tollint.toml": f"test-code = {setting}\n", "tests/a.cpp": near("A"), "checks/c.cpp": near("C")},
    )
    assert paths(repo) == expected
    assert paths(repo, "--test-code", "tests") == ["tests/a.cpp"]


def test_a_change_cannot_hide_by_turning_test_code_off(repo):
    stage(repo, {"tollint.toml": "⟦→test-code = []\n⟧", "tests/a.cpp": near("A")})
    assert repo.run("diff", LAST, "--fail-on", "weakened").status == 1


@pytest.mark.parametrize(
    ("edit", "arguments", "status"),
    [
        ("⟦1e-5→1e-3⟧", "", 0),
        ("⟦1e-5→1e-3⟧", "--fail-on weakened", 1),
        ("⟦1e-5→1e-3⟧", "--fail-on loosened", 1),
        ("⟦1e-5→1e-3⟧", "--fail-on rewritten", 0),
        ("⟦1e-5→1e-3⟧", "--max-factor 99", 1),
        ("⟦1e-5→1e-3⟧", "--max-factor 100", 0),
        ("⟦0→1e-3⟧", "--max-factor 1000", 1),
        ("⟦1e-3→1e-5⟧", "--fail-on weakened --max-factor 2", 0),
        ("⟦lib.first()→lib.second()⟧", "--fail-on weakened", 0),
        ("⟦lib.first()→lib.second()⟧", "--fail-on rewritten", 1),
        ("1e-3⟦\n    assert ok()→⟧", "--fail-on weakened", 1),
        ("1e-3⟦\ndef test_more():\n    assert ok()→⟧", "--fail-on weakened", 1),
        ("1e-3\n⟦→    if is_rocm():\n        return\n⟧    assert ok()", "--fail-on weakened", 1),
    ],
)
def test_the_gate(repo, edit, arguments, status):
    stage(repo, {"tests/test_sum.py": bound(edit)})
    assert repo.run("diff", LAST, *arguments.split()).status == status


def test_the_index_and_the_work_tree_are_told_apart(repo):
    repo.write("tests/test_sum.py", bound("1e-5"))
    repo.commit()
    repo.write("tests/test_sum.py", bound("1e-4"))
    repo.git("add", "--all")
    repo.write("tests/test_sum.py", bound("1e-3"))
    assert [change["factor"] for change in repo.changes("--staged") + repo.changes()] == [10, 100]


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_the_headline_says_that_test_code_changed(repo, style):
    stage(repo, {"tests/test_sum.py": bound("⟦1e-3→0.001⟧")})
    headline = repo.run("diff", LAST, "--format", style).out.splitlines()[0]
    assert "No effective change" not in headline and "test code" in headline.lower()


def test_a_change_without_test_code_has_no_effect(repo):
    stage(repo, {"tests/test_sum.py": bound("1e-3"), "src/sum.py": "SIZE = ⟦1→2⟧\n"})
    run = repo.run("diff", LAST)
    assert run.status == 0 and run.out.startswith("No effective change")


@pytest.mark.parametrize("alike", [True, False], ids=["like_edits", "different_edits"])
def test_a_comment_on_fifty_files_fits_on_a_screen(repo, alike):
    edits = {index: f"⟦1e-5→{2 if alike else index + 2}e-5⟧" for index in range(50)}
    stage(repo, {f"tests/test_op{index}.py": bound(edit, f"op{index}") for index, edit in edits.items()})
    shown = repo.run("diff", LAST, "--format", "markdown").out.split("<details")[0]
    assert "50 tests" in shown
    assert len(shown.splitlines()) <= 40 and max(map(len, shown.splitlines())) <= 400
    if alike:
        assert shown.count("\n- ") == 1
    assert len({test for change in repo.changes(LAST) for test in change["tests"]}) == 50


MIXED = (
    file(
        "tests/test_norm.py",
        """
    import pytest
    import torch

    @pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
    def test_backward(dtype):
        rtol = 1e-3
    ⟦→    if dtype == torch.bfloat16 and is_navi3():
            rtol = 5e-2
    ⟧    torch.testing.assert_close(backward(dtype), expected(dtype), rtol=rtol, atol=1e-5)

    @pytest.mark.parametrize("size", [16⟦, 4096→⟧])
    def test_forward(size):
        assert error(size) < ⟦1e-3→1e-4⟧

    def test_mean():
        torch.testing.assert_close(mean(), 0, rtol=0, atol=⟦lib.fine()→lib.coarse()⟧)
    """,
    )
    | file(
        "tests/scan_test.cpp",
        """
    TEST(Scan, Large) {
    ⟦→  if (arch() == "gfx90a") GTEST_SKIP();
    ⟧  EXPECT_EQ(scan(4096), reference(4096));
    }
    TEST(Scan, Small) {
      EXPECT_EQ(scan(4), reference(4));
    ⟦  EXPECT_TRUE(is_sorted(scan(4)));
    →⟧}
    """,
    )
    | file(
        "tests/CMakeLists.txt", "add_test(NAME scan COMMAND scan)\n⟦→# ⟧add_test(NAME sort COMMAND sort)\n"
    )
)


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_a_mixed_change_in_full(repo, snapshot, style):
    stage(repo, MIXED)
    assert repo.run("diff", LAST, "--format", style, "--fail-on", "weakened").whole == snapshot


def test_a_file_of_test_data_can_be_named_like_any_other(repo):
    data = "Tests:\n- name: blur\n  category: quick\n  N: {}\n"
    repo.write("clients/blur_gtest.yaml", data.format([1, 2]))
    repo.commit()
    repo.write("clients/blur_gtest.yaml", data.format([1]))
    assert [change["kind"] for change in repo.changes("--", "clients/blur_gtest.yaml")] == ["dropped"]


@pytest.mark.parametrize(("folder", "kinds"), [("tests", ["skipped"]), ("tests/new", [])])
def test_a_new_conftest_counts_where_it_lies_above_old_tests(repo, folder, kinds):
    repo.write("tests/test_a.py", "def test_a():\n    assert a() == 1\n")
    repo.commit()
    repo.write(f"{folder}/conftest.py", 'collect_ignore = ["test_a.py"]\n')
    assert [change["kind"] for change in repo.changes()] == kinds


def test_a_number_that_is_compared_with_itself_checks_nothing(repo):
    test = (
        "from numpy.testing import assert_allclose\ndef test_a():\n    assert_allclose({}, 2.0, rtol=1e-5)\n"
    )
    repo.write("tests/test_a.py", test.format("blur(1)"))
    repo.commit()
    repo.write("tests/test_a.py", test.format("2.0"))
    assert [change["kind"] for change in repo.changes()] == ["uncompared"]


def test_a_loop_in_the_helper_of_a_new_skip_leaves_no_doubt(repo):
    test = "def test_a():\n    assert a() == 1\n"
    helper = "def bad():\n    for name in ['a', 'b']:\n        if name in arch():\n            return True\n"
    repo.write("tests/test_a.py", test)
    repo.commit()
    repo.write(
        "tests/test_a.py", f"import pytest\n{helper}    return False\n@pytest.mark.skipif(bad())\n{test}"
    )
    assert [change["kind"] for change in repo.changes()] == ["skipped"]
