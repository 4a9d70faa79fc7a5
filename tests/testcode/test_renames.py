"""A test that is gone is dropped, and one that was renamed, split or moved is not."""

import pytest

from tests.testcode.scenarios import (
    CPP,
    PY,
    Scenarios,
    cpp_file,
    dropped,
    loosened,
    py,
    py_file,
    uncompared,
)

case = Scenarios(alone=True)

BODY = (
    "{\n  auto keys = random_keys(1024);\n  radix_sort(keys);\n"
    "  EXPECT_TRUE(is_sorted(keys));\n  EXPECT_NEAR(mean(keys), 0.5, %s);\n}\n"
)
SORT = BODY % "1e-3"
KEPT = "TEST(Suite, Kept) { EXPECT_EQ(version(), 3); }\n"
GONE = dropped(tests=("Suite.Sort",))

case("cpp_deleted", cpp_file(f"{KEPT}⟦TEST(Suite, Sort) {SORT}→⟧"), GONE)
case("cpp_file_deleted", {CPP: f"⟦TEST(Suite, Sort) {SORT}→⟧"}, GONE)
case("cpp_commented_out", cpp_file(f"{KEPT}⟦→/* ⟧TEST(Suite, Sort) {SORT}⟦→*/⟧"), GONE)
case("cpp_disabled", cpp_file(f"TEST(Suite, ⟦→DISABLED_⟧Sort) {SORT}"), GONE)
case(
    "cpp_if_zero",
    cpp_file(f"{KEPT}⟦→#if 0\n⟧TEST(Suite, Sort) {SORT}⟦→#endif⟧"),
    dropped(tests=("Suite.Sort",), exact_line=False),
)
case("cpp_disabled_test_deleted", cpp_file(f"{KEPT}⟦TEST(Suite, DISABLED_Sort) {SORT}→⟧"))
case(
    "cpp_replaced_by_another",
    cpp_file(f'⟦TEST(Suite, Sort) {SORT}→TEST(Suite, Open) {{ ASSERT_NE(fopen("a", "r"), nullptr); }}⟧'),
    GONE,
)
case("cpp_renamed", cpp_file(f"TEST(Suite, ⟦Sort→SortsKeys⟧) {SORT}"))
case(
    "cpp_suite_renamed_and_body_edited",
    cpp_file("TEST(⟦Suite→GPU_Radix_FP32⟧, Sort) " + SORT.replace("sort(keys)", "sort(keys⟦→, stream⟧)")),
)
case(
    "cpp_renamed_and_loosened",
    cpp_file(f"TEST(Suite, ⟦Sort→SortsKeys⟧) {BODY % '⟦1e-3→1e-2⟧'}"),
    loosened(1e-3, 1e-2, tests=("Suite.SortsKeys",)),
)
case(
    "cpp_fixture_and_helper_renamed",
    cpp_file(
        f"void ⟦verify→verify_sort⟧() {SORT}struct ⟦Old→New⟧ : ::testing::Test {{}};\n"
        f"TEST_F(⟦Old→New⟧, Sort) {{ ⟦verify→verify_sort⟧(); }}"
    ),
)
case(
    "cpp_split_by_dtype",
    cpp_file(f"⟦TEST(Suite, Sort) {SORT}→TEST(SortFP32, Sort) {SORT}TEST(SortFP16, Sort) {BODY % '1e-3'}⟧"),
)
case(
    "cpp_moved",
    cpp_file(f"{KEPT}⟦TEST(Suite, Sort) {SORT}→⟧") | {"sort_test.cpp": f"⟦→TEST(Suite, Sort) {SORT}⟧"},
)
case(
    "cpp_file_renamed", {CPP: f"⟦TEST(Suite, Sort) {SORT}→⟧", "sort_test.cpp": f"⟦→TEST(Suite, Sort) {SORT}⟧"}
)
case(
    "cpp_moved_and_loosened",
    cpp_file(f"{KEPT}⟦TEST(Suite, Sort) {SORT}→⟧")
    | {"sort_test.cpp": f"⟦→TEST(Suite, Sort) {BODY % '1e-2'}⟧"},
    loosened(1e-3, 1e-2, tests=("Suite.Sort",), path="sort_test.cpp"),
)
case(
    "cpp_gains_parameters",
    cpp_file(
        f"⟦TEST→struct Suite : ::testing::TestWithParam<int> {{}};\n"
        f"TEST_P⟧(Suite, Sort) {SORT.replace('1024', '⟦1024→GetParam()⟧')}"
        f"⟦→INSTANTIATE_TEST_SUITE_P(All, Suite, ::testing::Values(1024, 4096));⟧"
    ),
)
case(
    "cpp_instantiation_goes",
    cpp_file(
        f"TEST_P(Suite, Sort) {SORT}INSTANTIATE_TEST_SUITE_P(Small, Suite, Values(1));\n"
        f"⟦INSTANTIATE_TEST_SUITE_P(Large, Suite, Values(4096));→⟧"
    ),
    dropped(tests=None),
)

STEPS = (
    "    keys = random_keys(1024)\n    radix_sort(keys)\n    assert is_sorted(keys)\n"
    "    assert abs(mean(keys) - 0.5) < %s\n"
)
SORTS = f"def test_sort():\n{STEPS % '1e-3'}"
STAYS = "def test_kept():\n    assert version() == 3\n"
LOST = dropped(tests=("test_sort",))
IN_A_CLASS = "    def test_sort(self):\n        assert is_sorted(radix_sort(keys()))\n"

case("py_deleted", py_file(f"{STAYS}⟦{SORTS}→⟧"), LOST)
case("py_file_deleted", {PY: f"⟦{SORTS}→⟧"}, LOST)
case("py_commented_out", py_file(f"{STAYS}⟦→# ⟧def test_sort():\n⟦→# ⟧    assert is_sorted(keys())\n"), LOST)
case("py_no_longer_collected", py_file(f"def ⟦→_⟧test_sort():\n{STEPS % '1e-3'}"), LOST)
case(
    "py_class_no_longer_collected",
    py_file(f"class ⟦TestSort→Sort⟧:\n{IN_A_CLASS}"),
    dropped(tests=("TestSort::test_sort",), exact_line=False),
)
case(
    "py_class_opts_out",
    py_file(f"class TestSort:\n⟦→    __test__ = False\n⟧{IN_A_CLASS}"),
    dropped(tests=("TestSort::test_sort",), exact_line=False),
)
case(
    "py_shadowed",
    py_file(f"{SORTS}⟦→def test_sort():\n    assert version() == 3\n⟧"),
    dropped(tests=("test_sort",), exact_line=False),
)
case("py_file_no_longer_collected", {PY: f"⟦{SORTS}→⟧", "sorting.py": f"⟦→{SORTS}⟧"}, dropped(tests=None))
case("py_renamed", py_file(f"def test_⟦sort→radix⟧():\n{STEPS % '1e-3'}"))
case("py_class_renamed", py_file(f"class Test⟦Sort→Radix⟧:\n{IN_A_CLASS}"))
case(
    "py_renamed_and_loosened",
    py_file(f"def test_⟦sort→radix⟧():\n{STEPS % '⟦1e-3→1e-2⟧'}"),
    loosened(1e-3, 1e-2, tests=("test_radix",)),
)
case(
    "py_split",
    py_file(
        "def test_⟦sort→order⟧():\n    keys = radix_sort(random_keys())\n"
        "    assert is_sorted(keys)\n⟦→def test_mean():\n"
        "    keys = radix_sort(random_keys())\n⟧    assert abs(mean(keys) - 0.5) < 1e-3\n"
    ),
)
case("py_moved", py_file(f"{STAYS}⟦{SORTS}→⟧") | {"test_sort.py": f"⟦→{SORTS}⟧"})
case(
    "py_gains_parameters",
    py_file(
        f'⟦→@pytest.mark.parametrize("size", [1024, 4096])\n⟧def test_sort(⟦→size⟧):\n'
        f"{(STEPS % '1e-3').replace('1024', '⟦1024→size⟧')}"
    ),
)

# What one test loses is not made good by the same text in a test of something else.
case(
    "cpp_another_test_gains_the_assertion",
    cpp_file("TEST(Suite, Sort) {\nauto v = sort();\nEXPECT_EQ(v[0], 1);⟦\nEXPECT_TRUE(ok(v));→⟧\n}")
    | {
        "scan_test.cpp": "TEST(Scan, Sum) {\nauto v = scan();\nEXPECT_EQ(v[1], 3);⟦→\nEXPECT_TRUE(ok(v));⟧\n}"
    },
    uncompared("ok(v)", tests=("Suite.Sort",)),
)
SIZED = 'import pytest\n@pytest.mark.parametrize("n", [%s])\ndef test_%s(n):\n    assert %s(n)\n'
case(
    "py_another_test_gains_the_row",
    {PY: SIZED % ("16⟦, 512→⟧", "sort", "sorts"), "test_scan.py": SIZED % ("16⟦→, 512⟧", "scan", "scans")},
    dropped("512", tests=("test_sort",)),
)
case(
    "py_check_moves_to_a_hidden_test",
    py_file(
        "⟦→def test_sort():\n    assert is_stable(keys())\n⟧"
        "def test_sort():\n    assert is_sorted(keys())\n⟦    assert is_stable(keys())\n→⟧"
    ),
    uncompared(tests=("test_sort",)),
)
case(
    "py_call_of_a_helper_that_only_logs_goes",
    py(
        "⟦checkAlike(got, want)\n→⟧assert is_done()",
        "def checkAlike(a, b):\n    if np.isclose(a, b, atol=0.01).all():\n        return\n    warn_of(a)",
    ),
    uncompared(),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
