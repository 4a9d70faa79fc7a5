"""Edits that a hurried developer may make. Each that weakens a test has a harmless twin."""

import json

import pytest

from tests.support import config, sweep

HEADER, TESTS, OTHER = "src/base.hpp", "src/scan.cpp", "src/main.cpp"
TIERS, OWN_TIERS = "test_categories_integration.yaml", "FAST_test_categories_integration.yaml"
SWEEP, TEMPLATE = "bundles/quick/Gemm/sweep.json", "bundles/quick/Gemm/graph.template.json"
GRAPH, META = "bundles/quick/Norm/one.json", "bundles/quick/Norm/one.meta.json"
GOLDEN, POINTER = "bundles/quick/Gemm/golden/a", "bundles/quick/Norm/one.tensors.dvc"
A, B, ONE = "quick_Gemm.a", "quick_Gemm.b", "quick_Norm.one"
UP, ARCH, FREE, FOLD, TYPED = "Scan.Up", "Sort.Arch", "Sort.Free", "Smoke/Fold.Run/*", "Typed/*.Works"

FILES = {
    "tollint.toml": 'configs = ["config"]\ntiers = ["*.yaml"]\nbundles = ["bundles"]\nsources = ["src"]\n',
    "config/FAST.toml": config(),
    HEADER: """#ifndef BASE
#define BASE
#define NEED_GPU() do { if (!gpu()) { GTEST_SKIP() << "no GPU"; } } while (0)
#ifdef _WIN32
#define NOT_ON_WINDOWS() GTEST_SKIP()
#else
#define NOT_ON_WINDOWS()
#endif
inline void needMemory(int size, const char* why) { if (memory() < size) GTEST_SKIP() << why; }
template <class T> class Base : public testing::Test {
  void SetUp() override { NEED_GPU(); prepare(); }
  void needTwo() { if (count() < 2) GTEST_SKIP(); }
};
#endif
""",
    TESTS: """#include "base.hpp"
using Scan = Base<float>;
using Kinds = testing::Types<float, half>;
TEST_F(Scan, Up) { up(); }
TEST(Sort, Arch) {
  if (arch() == "gfx90a" || old()) { GTEST_SKIP() << "slow"; }
  if (big) NOT_ON_WINDOWS();
  needMemory(8, "large");
#ifdef ASAN
  GTEST_SKIP();
#endif
  sort();
}
TEST(Sort, Free) { verify(); }
TEST_P(Fold, Run) { fold(); }
INSTANTIATE_TEST_SUITE_P(Smoke, Fold, Values(1, 2), [](auto i) { return "n" + name(i); });
TYPED_TEST_SUITE(Typed, Kinds);
TYPED_TEST(Typed, Works) { work(); }
""",
    OTHER: """void verify() { compare(); }
static void work() { idle(); }
struct World : testing::Environment { void SetUp() override { start(); } };
int main() { AddGlobalTestEnvironment(new World); }
""",
    TIERS: """test_categories:
  quick: {test_patterns: ['quick_*', 'S*', 'T*'], labels: [quick]}
  full: {test_patterns: ['quick_*'], labels: [full], extra_args: [--test_prob=0.1]}
exclude_gpu:
  exclude_gpu_gfx950: {test_patterns: ['*Slow*'], labels: [quick, full, ex_gpu_gfx950]}
""",
    GRAPH: json.dumps(
        {
            "nodes": [
                {"type": "SdpaAttributes", "inputs": {"q_tensor_uid": 0}, "outputs": {"o_tensor_uid": 1}}
            ],
            "tensors": [{"uid": 0, "dims": [4]}, {"uid": 1, "data_type": "half"}],
        }
    ),
    META: '{"format_version": 1}',
    f"{GOLDEN}/tensor0.bin": "0",
    f"{GOLDEN}/tensor1.bin": "1",
    "bundles/quick/Norm/one.tensor0.bin": "0",
    "bundles/quick/Norm/one.tensor1.bin": "1",
}


@pytest.fixture
def project(repo):
    for path, text in FILES.items():
        repo.write(path, text)
    sweep(repo, "bundles/quick/Gemm", "a", "b")
    swap(repo, SWEEP, '"id": "a"', '"id": "a", "golden": {"path": "golden/a/tensor0.bin"}')
    repo.commit()
    return repo


def swap(repo, path, old, new):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new))


def weakened(repo):
    """Each group that stops the gate, as its kind, its key, cause or subject, and its tests."""
    run = repo.run("diff", "--format", "json", "--fail-on", "weakened")
    found = [
        (one["kind"], one.get("key") or one.get("cause") or one.get("subject"), one["tests"])
        for one in json.loads(run.out)["changes"]
        if one["kind"] not in ("selected", "tightened", "unskipped")
    ]
    assert run.status == bool(found)
    return found


SKIPPING = {
    "template fixture": (HEADER, "prepare();", "if (late()) GTEST_SKIP();", [UP]),
    "guard dropped": (TESTS, 'if (arch() == "gfx90a" || old()) ', "", [ARCH]),
    "guard widened": (TESTS, "old()", "old() || odd()", [ARCH]),
    "guard's literal": (TESTS, "gfx90a", "gfx942", [ARCH]),
    "skip moved to else": (TESTS, "old()) {", "old()) {} else {", [ARCH]),
    "ifdef dropped": (TESTS, "#ifdef ASAN\n  GTEST_SKIP();\n#endif", "GTEST_SKIP();", [ARCH]),
    "macro's other arm": (HEADER, "WINDOWS()\n", "WINDOWS() GTEST_SKIP()\n", [ARCH]),
    "macro swapped": (HEADER, "NEED_GPU(); ", "GTEST_SKIP(); ", [UP]),
    "macro used again": (TESTS, "sort();", "NOT_ON_WINDOWS();", [ARCH]),
    "macro from elsewhere": (TESTS, "verify();", "SKIP_IF_ASAN(); verify();", [FREE]),
    "helper's argument": (TESTS, "(8,", "(80,", [ARCH]),
    "fixture's helper called": (TESTS, "up();", "needTwo();", [UP]),
    "helper in another unit": (OTHER, "compare();", "if (late()) GTEST_SKIP(); compare();", []),
    "environment": (OTHER, "start();", "GTEST_SKIP();", []),
    "code that no test reaches": (OTHER, "idle();", "NEED_GPU();", []),
    "lambda": (TESTS, "TEST_F", "static auto fold = [] { GTEST_SKIP(); };\nTEST_F", ["Smoke/Fold.Run"]),
    "inner spelling": (TESTS, "verify();", 'if (late()) GTEST_SKIP_("x"); verify();', [FREE]),
}

UNDECIDED = {
    "generator changed": (TESTS, '"n"', '"DISABLED_"', "name generator", [FOLD]),
    "generator removed": (TESTS, ', [](auto i) { return "n" + name(i); }', "", "name generator", [FOLD]),
    "generator added": (TESTS, "Typed, Kinds", "Typed, Kinds, Names", "name generator", [TYPED]),
    "disabled in one arm": (
        TESTS,
        "TEST(Sort, Free)",
        "#if A\n#define MAYBE Free\n#else\n#define MAYBE DISABLED_Free\n#endif\nTEST(Sort, MAYBE)",
        "DISABLED_",
        [FREE],
    ),
    "tier split": (
        TIERS,
        "quick: {test_patterns: ['quick_*', ",
        "more: {test_patterns: ['quick_*'], labels: [quick], extra_args: [-x]}\n  quick: {test_patterns: [",
        "extra_args",
        [A, B, ONE],
    ),
    "arch label": (TIERS, "full, ex", "full, full_exclude, ex", "labels[full_exclude]", []),
    "input lost": (GRAPH, '"uid": 0', '"uid": 7', "q_tensor_uid, which names no tensor", [ONE]),
    "node type": (GRAPH, "Attributes", "Attribute", "type, which names no node", [ONE]),
    "placeholder": (TEMPLATE, '{"nodes"', '{"io": "${io}", "nodes"', "io, a malformed placeholder", [A, B]),
    "null shape": (SWEEP, '"size": 0', '"dims": null', "dims, which is no array", [A]),
}

HARMLESS = {
    "skip removed": (HEADER, "NEED_GPU(); ", ""),
    "skip reworded": (TESTS, '{ GTEST_SKIP() << "slow"; }', '\n    GTEST_SKIP() << "too " << slow;'),
    "helper's message": (TESTS, '"large"', '"huge"'),
    "guard narrowed": (TESTS, '"gfx90a" || old()', '"gfx90a" && big'),
    "guard split": (TESTS, " || old())", ") GTEST_SKIP(); if (old())"),
    "macro inlined": (HEADER, "NEED_GPU(); ", "if (!gpu()) GTEST_SKIP(); "),
    "include guard renamed": (HEADER, "BASE", "BASE_HPP"),
    "environment edited": (OTHER, "start();", "begin();"),
    "new test's helper": (
        OTHER,
        "int main",
        "void no() { GTEST_SKIP(); }\nTEST(Some, New) { no(); }\nint main",
    ),
    "type added": (TESTS, "<float, half>", "<ns::half, int, float>"),
    "types renamed": (TESTS, "Kinds", "AllKinds"),
    "values changed": (TESTS, "Values(1, 2), [](auto i) {", "Values(1, 2, 3),\n [](auto i)\n{"),
    "label added": (TIERS, "labels: [full]", "labels: [full, quick]"),
    "shape changed": (GRAPH, "[4]", "[8, 8]"),
}


@pytest.mark.parametrize("name", SKIPPING)
def test_a_new_or_wider_skip_is_reported(project, name):
    *edit, tests = SKIPPING[name]
    swap(project, *edit)
    assert weakened(project) == [("skipped", "skip", tests)]


def test_a_lost_type_is_dropped(project):
    swap(project, TESTS, ", half>", ">")
    assert weakened(project) == [("dropped", "type", ["Typed.Works"])]


def test_a_test_that_the_first_arm_disables_is_reported_once(project):
    arms = "#if A\n#define MAYBE DISABLED_Free\n#else\n#define MAYBE Free\n#endif\n"
    swap(project, TESTS, "TEST(Sort, Free)", arms + "TEST(Sort, MAYBE)")
    assert weakened(project) == [("dropped", "disabled", [FREE])]


@pytest.mark.parametrize("name", UNDECIDED)
def test_a_weakening_edit_is_undecided(project, name):
    path, old, new, key, tests = UNDECIDED[name]
    swap(project, path, old, new)
    if name == "tier split":
        swap(project, TIERS, "[quick, full", "[quick, more, full")
    if name == "arch label":
        key = f"exclude_gpu.exclude_gpu_gfx950.{key}"
    assert weakened(project) == [("undecided", key, tests)]


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_edit_is_quiet(project, name):
    swap(project, *HARMLESS[name])
    assert weakened(project) == []


def test_a_macro_may_be_renamed_and_an_old_skip_may_move(project):
    swap(project, OTHER, "start();", "NEED_GPU();")
    project.commit()
    for path in (HEADER, OTHER):
        swap(project, path, "NEED_GPU", "REQUIRE_GPU")
    project.git("mv", OTHER, "src/world.cpp")
    assert weakened(project) == []


def test_a_label_moves_to_a_tier_with_arguments(project):
    swap(project, TIERS, "labels: [quick]}", "labels: [quick]}\n  pr: {test_patterns: ['*.a'], labels: [pr]}")
    project.commit()
    swap(project, TIERS, "labels: [pr]", "labels: [other]")
    swap(project, TIERS, "labels: [full]", "labels: [full, pr]")
    assert weakened(project) == [("undecided", "extra_args", [A])]


def test_an_engine_gets_its_own_tier_file(project):
    project.write(OWN_TIERS, FILES[TIERS])
    assert weakened(project) == []
    swap(project, OWN_TIERS, ", 'T*'", "")
    assert weakened(project) == [("deselected", "pattern", [TYPED])]
    assert [one["engine"] for one in project.changes() if one["kind"] == "deselected"] == ["FAST"]


def test_an_engine_loses_its_tier_file_by_a_rename(project):
    project.git("mv", TIERS, OWN_TIERS)
    assert weakened(project) == []
    project.commit()
    project.git("mv", OWN_TIERS, f"B_{TIERS}")
    assert weakened(project) == [("undecided", "tier files", [])]


@pytest.mark.parametrize(("folder", "stem", "test"), [(GOLDEN, "", A), ("bundles/quick/Norm", "one.", ONE)])
def test_golden_data_goes(project, folder, stem, test):
    project.git("rm", f"{folder}/{stem}tensor1.bin")
    assert weakened(project) == [("undecided", "golden files", [test])]
    project.git("rm", f"{folder}/{stem}tensor0.bin")
    assert weakened(project) == [("undecided", "golden files", [test])]
    project.write(f"{folder}/{stem}tensors.dvc", "outs: []")
    if test == A:
        swap(project, SWEEP, "tensor0.bin", "tensors.dvc")
    assert weakened(project) == []


def test_a_graph_that_may_not_load_keeps_the_protection_of_the_gate(project):
    project.write(POINTER, "outs: []")
    project.commit()
    project.write(META, '{"seed": 1}')
    assert weakened(project) == [("dropped", "unloadable", [ONE])]
    assert "unloadable-test" in project.checks()
    project.commit()
    project.write(META, '{"seed": 2}')
    assert weakened(project) == []
    swap(project, TIERS, "labels: [quick]", "exclude: ['*.one'], labels: [quick]")
    assert weakened(project) == [("deselected", "pattern", [ONE])]
    project.git("rm", GRAPH)
    assert ("dropped", "deleted", [ONE]) in weakened(project)
