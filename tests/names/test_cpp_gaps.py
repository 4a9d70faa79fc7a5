"""What the commands say of C++ tests whose names the sources tell only in part."""

import json

import pytest

TIERS = "test_categories.yaml"
SOURCES = ("--sources", "src")
STAMPED = """
#cmakedefine PART @PART@
#define GLUE_(a, b) a##b
#define GLUE(a, b) GLUE_(a, b)
#if PART == 1
TYPED_TEST_P(Sort, Keys) {}
#endif
INSTANTIATE_TYPED_TEST_SUITE_P(GLUE(At, __LINE__), Sort, Types);
TEST(Copy, GLUE(Case, __COUNTER__)) {}
"""
GENERATED = "TEST_P(Gemm, Run) {} INSTANTIATE_TEST_SUITE_P(All, Gemm, Rows(), NameOfRow());"


def write_tier(project, *patterns, exclude=()):
    tier = {"test_patterns": patterns, "exclude": exclude, "labels": ["quick"]}
    lines = "".join(f"    {key}: {json.dumps(value)}\n" for key, value in tier.items() if value)
    project.write(TIERS, f"test_categories:\n  quick:\n{lines}")


def findings(project, check):
    return project.json("check", TIERS, *SOURCES, "--select", check)["findings"]


def filters(project, check):
    return [finding["filter"] for finding in findings(project, check)]


def gate(repo):
    return repo.run("diff", *SOURCES, "--fail-on", "weakened", "--", TIERS)[0]


def test_a_template_gives_names_that_can_be_picked_and_read_back(project):
    project.write("src/sort.cpp.in", STAMPED)
    project.write("src/names.hpp.in", "#cmakedefine SUITE Fill\n#cmakedefine01 WIDE\n")
    project.write("src/fill.cpp", '#include "names.hpp"\nTEST(SUITE, Zero) {}')
    assert project.run("names", *SOURCES)[:3] == (0, "At*/Sort/*.Keys\nCopy.Case*\nFill.Zero\n", "")
    assert project.run("names", *SOURCES, "At7/*", "*Case3")[1] == "At*/Sort/*.Keys\nCopy.Case*\n"
    project.names("At*/Sort/*.Keys")
    assert project.run("names", "--tests", "tests.txt")[1] == "At*/Sort/*.Keys\n"


def test_a_line_number_stands_for_any_digits(project):
    project.write("src/sort.cpp.in", STAMPED)
    alive = ["At99/Sort/0.Keys", "At1?/Sort/*", "*t5/Sort/2.*", "At*", "Copy.Case12", "*Case7"]
    dead = ["AtX/Sort/0.Keys", "At99/Sort/0.Values", "Copy.CaseX"]
    write_tier(project, *alive, *dead)
    assert filters(project, "dead-filter") == dead
    assert filters(project, "unverified-filter") == []


def test_the_only_line_number_may_be_the_one_in_the_tier(project):
    project.write("src/sort.cpp.in", STAMPED)
    write_tier(project, "At8/Sort/*", "Copy.*")
    assert findings(project, "untiered-tests") == []


def test_a_listing_settles_line_numbers(project):
    project.write("src/sort.cpp.in", STAMPED)
    project.names("At8/Sort/0.Keys", "Copy.Case0")
    listed = project.run("names", *SOURCES, "--tests", "tests.txt")
    assert listed[:3] == (0, "At8/Sort/0.Keys\nCopy.Case0\n", "")


@pytest.mark.parametrize(
    ("code", "fitting", "others"),
    [
        ("TEST(Scan, KIND Run) {}", ["Scan.*", "*can.Run", "Sc*"], ["Scanner.*"]),
        ("TEST(Scan_@TYPE@, Run) {}", ["Scan_half.Run", "*_half.Run"], ["Scan_half.Walk"]),
        ('auto t = RegisterTest(/* suite */ "Scan", name);', ["Scan.Big/x", "*Scan*"], ["Other.Big"]),
        ("#define ADD(suite) RegisterTest(#suite, name)\nADD(Scan);", ["Scan.Big"], ["Other.Big"]),
        ('auto t = RegisterTest("Scan" + kind, name);', ["Scan.Big", "ScanHalf.*"], ["Other.Big"]),
        ("auto t = RegisterTest(suite, name);", ["Scan.Big", "Scan.*"], ["Fill.One", "Filll.*"]),
        ("TEST_P(Scan, Run) {}", ["Scan.Run/x", "*/Scan.*", "Big/*"], ["*/Scan.Walk/0", "Smoke/Gone.*"]),
        ("INSTANTIATE_TEST_SUITE_P(Smoke, Scan, V);", ["Smoke/Scan.Run/0"], ["Full/Scan.Run/0"]),
        ("GPU_TEST(Scan, Run) {}", ["Scan.Run", "*/GpuScan.*"], ["Other.*"]),
    ],
)
def test_only_a_filter_that_points_at_a_gap_is_unverified(project, code, fitting, others):
    project.write("src/a.cpp.in", f"TEST(Fill, Zero) {{}}\n{code}\n")
    write_tier(project, "Fill.*", *fitting, *others, "*NoSuchSuite*")
    assert filters(project, "unverified-filter") == fitting
    assert filters(project, "dead-filter") == [*others, "*NoSuchSuite*"]


@pytest.mark.parametrize(("excluded", "status"), [("Scan.Big", 1), ("*Big*", 1), ("Other.Big", 0)])
def test_the_gate_counts_an_edit_that_may_reach_a_gap(repo, excluded, status):
    repo.write("src/a.cpp", 'TEST(Fill, Zero) {}\nauto t = RegisterTest("Scan", name);')
    write_tier(repo, "*")
    repo.commit()
    write_tier(repo, "*", exclude=[excluded])
    assert gate(repo) == status


def test_a_copy_of_googletest_draws_no_note(project):
    project.write("src/a.cpp", "TEST(Fill, Zero) {}")
    for path in ("gtest-all.cpp", "googletest/include/gtest/gtest.h", "googletest/test/own.cc"):
        project.write(f"src/{path}", "auto t = MakeAndRegisterTestInfo(a, b);")
    assert project.run("names", *SOURCES)[:3] == (0, "Fill.Zero\n", "")


def test_each_file_has_its_own_budget_for_macros(project, monkeypatch):
    monkeypatch.setattr("tollint.names.cpp.preprocessor._MOST_TOKENS", 1000)
    project.write("src/make.h", "#define MAKE(name) TEST(name, Run) {" + " step();" * 200 + "}")
    for number in range(10):
        project.write(f"src/{number}.cpp", f'#include "make.h"\nMAKE(S{number})')
    assert project.run("names", *SOURCES)[1].split() == [f"S{number}.Run" for number in range(10)]


def test_files_that_begin_alike_keep_their_own_macros(project):
    project.write("src/first.h", "#pragma once\n#define N first")
    for number in range(4):
        code = f'#include "first.h"\nTEST(A{number}, N) {{}}\n#undef N\n#define N own\n#include "first.h"\n'
        project.write(f"src/{number}.cpp", code + "TEST(B, N) {}")
    expected = [*(f"A{number}.first" for number in range(4)), "B.own"]
    assert project.run("names", *SOURCES)[1].split() == expected


def test_a_tier_that_selects_by_generated_names_has_an_unknown_count(project):
    project.write("src/a.cpp", GENERATED)
    write_tier(project, "*small*")
    assert {row["count"] for row in project.json("tiers", TIERS, *SOURCES)["tiers"]} == {None}
    assert project.run("tiers", TIERS, *SOURCES)[1].split()[-2:] == ["unknown", "unknown"]
    assert findings(project, "untiered-tests") == []


def test_a_test_without_generated_names_is_still_untiered(project):
    project.write("src/a.cpp", GENERATED + "TEST(Fill, Zero) {}")
    write_tier(project, "*small*")
    [finding] = findings(project, "untiered-tests")
    assert finding["message"].startswith("no tier's patterns match 1 test, such as Fill.Zero;")


def test_dropping_a_pattern_for_generated_names_stops_the_gate(repo):
    repo.write("src/a.cpp", GENERATED)
    write_tier(repo, "*small*", "*large*")
    repo.commit()
    write_tier(repo, "*small*")
    assert gate(repo) == 1


def test_a_diff_does_not_call_a_tier_of_unknown_size_empty(repo):
    repo.write("src/a.cpp", GENERATED + "TEST(Fill, Zero) {}")
    write_tier(repo, "*small*", "Fill.*")
    repo.commit()
    write_tier(repo, "*small*")
    [change] = repo.changes(*SOURCES, "--", TIERS)
    assert (change["count_before"], change["count_after"]) == (None, None)


def test_renamed_suites_that_differ_only_in_a_literal_keep_their_order(repo):
    code = 'TEST({}, Run) {{ if (is("{}")) GTEST_SKIP(); }}\n'
    repo.write("src/a.cpp", code.format("Float", "float") + code.format("Half", "half"))
    write_tier(repo, "*")
    repo.commit()
    repo.write("src/a.cpp", code.format("FP32", "float") + code.format("FP16", "half"))
    assert repo.changes(*SOURCES, "--", TIERS) == []


def test_a_tier_with_a_data_file_has_an_unknown_size_and_vouches_for_no_test(repo):
    tiers = "test_categories:\n  quick: {test_yaml: few.yaml}\n  full: {test_patterns: [%s]}\n"
    repo.write("tollint.toml", 'tiers = ["tiers.yaml"]\nsources = ["src"]\n')
    repo.write("src/a.cpp", "TEST(Fold, Small) {}\nTEST(Scan, Small) {}\n")
    repo.write("tiers.yaml", tiers % '"Fold.*", "Scan.*"')
    repo.commit()
    repo.write("tiers.yaml", tiers % '"Fold.*"')
    assert [line.split()[:3] for line in repo.run("tiers").out.splitlines()[1:3]] == [
        ["quick", "(any)", "unknown"],
        ["full", "(any)", "1"],
    ]
    told = repo.run("diff").out
    assert 'leaves the tier "full"' in told and "still run" not in told
