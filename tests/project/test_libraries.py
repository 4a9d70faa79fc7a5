"""A monorepo of libraries, each with its own tier file and tests."""

import tomllib

import pytest

from tests.support import config, skip, sweep

PEAR = "projects/pear/clients/gtest/test_categories.yaml"
PLUM = "shared/plum/test_categories.yaml"
PLUM_TESTS = "shared/plum/test/plum.cpp"


def tier(*patterns, more=""):
    return f"test_categories:\n  quick:\n    test_patterns: {list(patterns)}\n{more}"


@pytest.fixture
def orchard(repo):
    repo.write(PEAR, tier("Pear.*"))
    repo.write(
        "projects/pear/clients/gtest/pear.cpp", '#include "fruit.hpp"\nTEST(Pear, Ripe) {}\nFRUIT(Soft) {}'
    )
    repo.write("projects/pear/clients/include/fruit.hpp", "#define FRUIT(name) TEST(Pear, name)")
    repo.write("projects/pear/library/pear.cpp", "int pear() { return 1; }")
    repo.write("projects/pear/third_party/zip/zip.cpp", "TEST(Zip, Packs) {}")
    repo.write(PLUM, tier("Plum.*"))
    repo.write(PLUM_TESTS, "TEST(Plum, Ripe) {}")
    return repo


def settings(project):
    return tomllib.loads(project.read("tollint.toml"))


def test_init_gives_each_tier_file_its_own_library_and_says_what_it_left_out(orchard):
    orchard.write("projects/fig/test_categories.yaml", tier("^fig_.*$"))
    orchard.write("projects/lime/test/test_categories.yaml", tier("Lime.*"))
    orchard.write("projects/pear/third_party/zip/test_categories.yaml", tier("Zip.*"))
    orchard.write("projects/sloe/test_categories.yaml", tier("*"))
    orchard.write("projects/sloe/test/sloe.cpp", "TEST(Sloe, Ripe")
    assert [line for line in orchard.run("init").out.splitlines() if "because" in line] == [
        "projects/fig/test_categories.yaml is left out, because it holds CTest regexes.",
        "projects/pear/third_party/zip/test_categories.yaml is left out, because it lies in another "
        "project's code.",
        "projects/lime/test/test_categories.yaml is checked without test names, because tollint can read no "
        "GoogleTest test in projects/lime.",
        "projects/sloe/test_categories.yaml is checked without test names, because tollint can read no "
        "GoogleTest test in projects/sloe.",
    ]
    assert settings(orchard) == {
        "per-config": [
            {"tiers": ["projects/lime/test/test_categories.yaml"]},
            {"tiers": [PEAR], "sources": ["projects/pear/clients"]},
            {"tiers": ["projects/sloe/test_categories.yaml"]},
            {"tiers": [PLUM], "sources": ["shared/plum/test"]},
        ]
    }
    orchard.write(PEAR, tier("Pear.Ripe", "Pear.Soft", "Plum.Ripe"))
    for paths in ([], ["."], ["projects/pear"]):
        assert [(one["check"], one["filter"]) for one in orchard.findings(*paths)] == [
            ("dead-filter", "Plum.Ripe")
        ]


@pytest.mark.parametrize(
    "path", ["test_categories.yaml", "tests/unit/test_categories.yaml", "ci/test_categories.yaml"]
)
def test_a_single_library_needs_no_config(repo, path):
    repo.write(path, tier("Pear.*"))
    repo.write("tests/unit/pear.cpp", "TEST(Pear, Ripe) {}")
    assert repo.json("check")["files"] == [path]
    assert repo.run("init").status == 0
    assert settings(repo) == {"tiers": [path], "sources": ["tests"]}


def test_a_library_without_code_does_not_get_its_neighbours_tests(repo):
    repo.write("lime/test_categories.yaml", tier("Lime.*"))
    repo.write("pear/test_categories.yaml", tier("Pear.*"))
    repo.write("pear/pear.cpp", "TEST(Pear, Ripe) {}")
    repo.run("init")
    assert [entry.get("sources") for entry in settings(repo)["per-config"]] == [None, ["pear"]]


def test_the_hook_needs_no_settings(orchard):
    orchard.commit()
    orchard.write(PLUM, tier("Plum.*", "Stone/Plum"))
    orchard.git("add", ".")
    run = orchard.run("hook")
    assert run.status == 1 and "Stone/Plum" in run.out


def test_libraries_beside_the_harness_do_not_share_its_tests(orchard):
    orchard.write("providers/one/config/ONE.toml", config(skip("quick_Conv.*")))
    orchard.write("providers/one/test_categories_integration.yaml", tier("*"))
    orchard.write("providers/tests/src/ripe.cpp", "TEST(Pear, Soft) {}")
    sweep(orchard, "providers/tests/bundles/quick/Conv", "a")
    orchard.run("init")
    assert orchard.run("check").out == "No problems in 4 files.\n"
    orchard.write(PEAR, tier("Pear.Ripe", "quick_*"))
    assert orchard.checks() == ["untiered-tests", "dead-filter"]


def test_two_tier_files_of_a_library_share_its_tests(orchard):
    orchard.write(PEAR, tier("Pear.Ripe"))
    orchard.write(PLUM, tier("*"))
    orchard.write(other := "projects/pear/clients/slow_test_categories.yaml", tier("Pear.Soft"))
    orchard.run("init")
    assert orchard.checks() == []
    orchard.write(other, tier("Pear.Ripe"))
    assert orchard.checks() == ["untiered-tests"] * 2


@pytest.fixture
def blighted(orchard):
    """Whatever reads the tests of plum stops with an error."""
    orchard.run("init")
    orchard.write(PLUM_TESTS, "int main() {}")
    orchard.commit()
    assert "shared/plum/test gives no test names" in orchard.run("check").err
    return orchard


def test_only_the_library_that_a_change_touches_is_read(blighted):
    blighted.write(PEAR, tier("Pear.Ripe", "Pear.Gone"))
    blighted.write(
        "tollint.toml",
        blighted.read("tollint.toml").replace('"projects/pear/clients"', '"projects/pear/clients/"'),
    )
    blighted.git("add", ".")
    for command, status, said in [
        ("hook", 1, "Pear.Gone"),
        ("hook --diff", 0, "Pear.Soft"),
        ("diff --staged", 0, "Pear.Soft"),
        ("comment --dry-run", 0, "Pear.Gone"),
    ]:
        run = blighted.run(*command.split())
        assert (run.status, run.err) == (status, "") and said in run.out, command
    blighted.write(PLUM, tier("*"))
    assert "shared/plum/test gives no test names" in blighted.run("diff").err


def test_the_all_clear_counts_only_what_was_compared(blighted):
    nothing = "The change touches no file that tollint checks, and none of their tests."
    assert blighted.run("diff").out == f"No effective change.\n{nothing}\n"
    assert nothing in blighted.run("diff", "--format", "markdown").out
    blighted.write(PEAR, tier("Pear.*", more="# The same.\n"))
    assert blighted.run("diff").out == (
        "No effective change.\nCompared 1 tier file on 2 tests. The change does not bear on 1 other file.\n"
    )
    assert blighted.json("diff")["untouched"] == 1


def test_a_change_to_the_tests_alone_touches_their_library(blighted):
    blighted.write("projects/pear/clients/gtest/pear.cpp", "TEST(Pear, Ripe) {}")
    assert {(one["kind"], *one["tests"]) for one in blighted.changes()} == {
        ("dropped", "Pear.Soft"),
        ("deselected", "Pear.Soft"),
    }
