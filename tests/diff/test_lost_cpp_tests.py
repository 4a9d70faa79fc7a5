"""The name source and the reader of test code both see C++ tests. Each lost test is reported exactly once."""

import pytest

from tests.support import config, override, skip

HEADER, TESTS, VALUES = "src/macros.hpp", "src/scan.cpp", "src/values.cpp"
SETTINGS = 'configs = ["E.toml"]\nsources = ["src"]\n'
UP = "TEST(Scan, Up) { auto sums = up(3); EXPECT_EQ(sums.back(), 6); }\n"
FOLD = "INSTANTIATE_TEST_SUITE_P(Smoke, Fold, Values(1, 2));\n"
SORT = "INSTANTIATE_TEST_SUITE_P(Full, Sort, Values(3, 4));\n"

FILES = {
    "E.toml": config(),
    HEADER: """#define MAKE_TEST(name) TEST(Made, name) { EXPECT_TRUE(made()); }
#define CASES(name) TEST(Cases, name) { EXPECT_TRUE(fits()); }
#define SLOW(suite, name) TEST(suite, name)
#define MAYBE Maybe
""",
    TESTS: f"""#include "macros.hpp"
{UP}MAKE_TEST(One)
CASES(Two)
SLOW(Scan, Large) {{ EXPECT_LT(large(), 9); }}
TEST(Scan, MAYBE) {{ EXPECT_FALSE(maybe()); }}
TEST_P(Fold, Run) {{ EXPECT_GT(fold(GetParam()), 0); }}
{FOLD}TEST_P(Sort, Run) {{ ASSERT_TRUE(sorted(GetParam())); }}
""",
    VALUES: SORT,
}

LOSSES = {
    "deleted": (TESTS, UP, "", "deleted"),
    "commented out": (TESTS, UP, f"// {UP}", "deleted"),
    "disabled": (TESTS, "Up)", "DISABLED_Up)", "disabled"),
    "no longer a test": (TESTS, "TEST(Scan, Up)", "void scanUp()", "deleted"),
    "never instantiated": (TESTS, "TEST(Scan, Up)", "TEST_P(Scan, Up)", "deleted"),
    "use of a test macro deleted": (TESTS, "MAKE_TEST(One)\n", "", "deleted"),
    "use of another macro deleted": (TESTS, "CASES(Two)\n", "", "deleted"),
    "macro makes no test": (HEADER, "TEST(Made, name)", "void made##name()", "deleted"),
    "macro disables": (HEADER, "(Made, name)", "(Made, DISABLED_##name)", "disabled"),
    "wrapper disables": (HEADER, "TEST(suite, name)", "TEST(suite, DISABLED_##name)", "disabled"),
    "name disables": (HEADER, "Maybe", "DISABLED_Maybe", "disabled"),
    "last instantiation": (TESTS, FOLD, "", "deleted"),
    "last instantiation, in another file": (VALUES, SORT, "", "deleted"),
    "instantiation disabled in another file": (VALUES, "Full", "DISABLED_Full", "disabled"),
}


def edit(repo, path, old, new, settings=SETTINGS, files=FILES):
    for name, text in {"tollint.toml": settings, **files}.items():
        repo.write(name, text)
    repo.commit()
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new))


@pytest.mark.parametrize("setting", ["", "test-code = []"], ids=["test code", "no test code"])
@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_reported_once(repo, name, setting):
    path, old, new, cause = LOSSES[name]
    edit(repo, path, old, new, SETTINGS + setting)
    assert [(one["kind"], one.get("cause"), len(one["tests"])) for one in repo.changes()] == [
        ("dropped", cause, 1)
    ]


def test_a_test_that_is_never_built_is_reported_once(repo):
    edit(repo, TESTS, UP, f"#if 0\n{UP}#endif\n")
    assert [one["tests"] for one in repo.changes()] == [["Scan.Up"]]
    assert repo.run("diff", "--fail-on", "weakened").status == 1


def test_a_listed_family_is_reported_once(repo):
    files = FILES | {"tests.txt": "Smoke/Fold.Run/0\nSmoke/Fold.Run/1\n"}
    edit(repo, TESTS, "TEST_P(Fold, Run)", "void fold()", SETTINGS + 'tests = ["tests.txt"]', files)
    assert [one["kind"] for one in repo.changes()] == ["dropped"]


RENAME = (TESTS, "TEST(Scan, Up) {", "TEST(Prefix, Up) { warm();")


@pytest.mark.parametrize(
    ("rules", "kinds"),
    [([], []), ([skip("Prefix.*")], ["skipped"]), ([override("Scan.Up")], ["restored"])],
    ids=["no rule", "falls under a skip", "loses its override"],
)
def test_rules_follow_a_test_that_is_renamed_and_edited(repo, rules, kinds):
    edit(repo, *RENAME, files=FILES | {"E.toml": config(*rules)})
    assert [(one["kind"], one["renamed"]) for one in repo.changes()] == [
        (kind, {"Prefix.Up": "Scan.Up"}) for kind in kinds
    ]


def test_without_test_code_only_a_certain_rename_passes(repo):
    edit(repo, *RENAME, SETTINGS + "test-code = []")
    assert [(one["kind"], one["tests"]) for one in repo.changes()] == [("dropped", ["Scan.Up"])]


def test_sources_that_never_had_a_test_are_an_error_even_if_they_change(repo):
    edit(repo, TESTS, "check()", "0", files={"E.toml": config(), TESTS: "int main() { return check(); }"})
    run = repo.run("diff")
    assert run.status == 2 and "gives no test names" in run.err


def test_new_settings_serve_commits_that_lack_the_files_they_name(repo):
    repo.write(TESTS, UP)
    repo.commit()
    repo.write(TESTS, UP.replace("Up", "DISABLED_Up"))
    repo.commit()
    repo.write("E.toml", config())
    repo.write("tollint.toml", SETTINGS)
    assert [one["kind"] for one in repo.changes("HEAD^", "HEAD")] == ["dropped"]
