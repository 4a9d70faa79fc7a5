"""CMake files and YAML data switch tests off too."""

import pytest

from tests.testcode.scenarios import (
    CMAKE,
    Said,
    Scenarios,
    dropped,
    loosened,
    skipped,
)

case = Scenarios(alone=True)

KEPT = "add_test(NAME kept COMMAND kept_test)\n"
SORT = "add_test(NAME sort COMMAND sort_test --all)\n"
ONE = ("sort",)


def cmake(text):
    return {CMAKE: KEPT + text}


case("cmake_test_removed", cmake(f"⟦{SORT}→⟧"), dropped(tests=ONE))
case("cmake_test_commented_out", cmake(f"⟦→# ⟧{SORT}"), dropped(tests=ONE))
case("cmake_test_in_a_bracket_comment", cmake(f"⟦→#[[ ⟧{SORT}⟦→]]\n⟧"), dropped(tests=ONE))
case(
    "cmake_test_disabled",
    cmake(f"{SORT}⟦→set_tests_properties(sort PROPERTIES DISABLED TRUE)\n⟧"),
    dropped(tests=ONE),
)
case(
    "cmake_test_under_a_condition",
    cmake(f"⟦→if(NOT WIN32)\n⟧{SORT}⟦→endif()\n⟧"),
    skipped("WIN32", tests=ONE),
)
case(
    "cmake_condition_narrows",
    cmake(f"if(HAS_GPU⟦→ AND NOT WIN32⟧)\n{SORT}endif()\n"),
    skipped("WIN32", tests=ONE),
)
case(
    "cmake_condition_widens",
    cmake(f"if(HAS_GPU⟦→ OR HAS_CPU⟧)\n{SORT}endif()\n"),
    Said("unskipped", when=None, tests=ONE),
)
for name, option in {"apart": "--tolerance ⟦80→200⟧", "joined": "--atol=⟦80→200⟧ --all"}.items():
    case(f"cmake_tolerance_{name}", cmake(SORT.replace("--all", option)), loosened(80, 200, tests=ONE))
case("cmake_size", cmake(SORT.replace("--all", "--size ⟦80→200⟧")))
case(
    "cmake_defined_tolerance",
    cmake("target_compile_definitions(sort_test PRIVATE -DTOLERANCE=⟦1e-3→1e-2⟧f)\n"),
    loosened(1e-3, 1e-2, tests=None),
)
case(
    "cmake_filter_in_the_environment",
    cmake(f'{SORT}⟦→set_tests_properties(sort PROPERTIES ENVIRONMENT "A=1;GTEST_FILTER=-*Big*")\n⟧'),
    skipped("*Big*", tests=ONE),
)
case(
    "cmake_filter_of_discovery",
    cmake('gtest_discover_tests(sort⟦→ TEST_FILTER "-*Big*"⟧)\n'),
    skipped("*Big*", tests=ONE),
)
case("cmake_condition_reordered", cmake(f"if(⟦A AND B→B AND A⟧)\n{SORT}endif()\n"))
case("cmake_early_return", cmake(f"⟦→if(WIN32)\n  return()\nendif()\n⟧{SORT}"), skipped("WIN32", tests=ONE))
case("cmake_new_test_under_a_condition", cmake(f"⟦→if(NOT WIN32)\n{SORT}endif()\n⟧"))
case("cmake_test_renamed", cmake("add_test(NAME ⟦sort→radix_sort⟧ COMMAND sort_test --all)\n"))
case(
    "cmake_test_reformatted",
    cmake("⟦add_test(NAME sort COMMAND→ADD_TEST(\n  NAME sort\n  COMMAND⟧ sort_test)\n"),
)
case("cmake_test_moved", cmake(f"⟦{SORT}→add_subdirectory(sort)\n⟧") | {f"sort/{CMAKE}": f"⟦→{SORT}⟧"})
case(
    "cmake_own_function",
    cmake("add_gpu_test(scan scan.cpp)\n⟦→# ⟧add_gpu_test(sort sort.cpp)\n"),
    dropped(tests=None),
)
case(
    "cmake_folder_removed",
    cmake("⟦add_subdirectory(sort)\n→⟧") | {f"sort/{CMAKE}": SORT},
    dropped(tests=None),
)
SOURCE = "TEST(Suite, It) { EXPECT_TRUE(is_sorted(keys())); }\n"
case(
    "cmake_source_removed",
    cmake("add_executable(kept_test\n  main.cpp\n⟦  sort_test.cpp\n→⟧)\n") | {"sort_test.cpp": SOURCE},
    dropped("sort_test.cpp", tests=None),
)
case(
    "cmake_source_commented_out",
    cmake(
        "set(TEST_SOURCES\n  main.cpp\n  ⟦→# ⟧sort_test.cpp\n)\nadd_executable(kept_test ${TEST_SOURCES})\n"
    )
    | {"sort_test.cpp": SOURCE},
    dropped("sort_test.cpp", tests=None),
)
case(
    "cmake_source_renamed",
    cmake("add_executable(kept_test main.cpp ⟦sort→radix⟧_test.cpp)\n")
    | {"sort_test.cpp": f"⟦{SOURCE}→⟧", "radix_test.cpp": f"⟦→{SOURCE}⟧"},
)
for name, setting in [
    ("will_fail", "WILL_FAIL TRUE"),
    ("skip_return_code", "SKIP_RETURN_CODE 1"),
    ("skip_expression", 'SKIP_REGULAR_EXPRESSION "FAILED"'),
]:
    case(
        f"cmake_{name}",
        cmake(f"{SORT}⟦→set_tests_properties(sort PROPERTIES {setting})\n⟧"),
        skipped(None, tests=ONE),
    )
case("cmake_harmless_property", cmake(f"{SORT}⟦→set_tests_properties(sort PROPERTIES TIMEOUT 600)\n⟧"))

ENTRY = "- name: gemm_small\n  category: %s\n  function: gemm\n  M: [%s]\n%s"
BUG = "- { function: gemm, a_type: f16_r, M: 512, known_bug_platforms: gfx90a }\n"
BUGS = "Known bugs:\n- { function: trsv, N: 4 }\n"


def data(category="quick", sizes="16, 512", more=""):
    return {"blas_gtest.yaml": "---\nTests:\n" + ENTRY % (category, sizes, more)}


case("yaml_known_bug", {"known_bugs.yaml": f"{BUGS}⟦→{BUG}⟧"}, skipped(None, tests=None))
case("yaml_known_bug_goes", {"known_bugs.yaml": f"{BUGS}⟦{BUG}→⟧"}, Said("unskipped", when=None, tests=None))
case(
    "yaml_known_bug_widens",
    {"known_bugs.yaml": BUGS + "- { function: gemm⟦, M: 512→⟧ }\n"},
    skipped(None, tests=None),
)
case(
    "yaml_known_bug_narrows",
    {"known_bugs.yaml": BUGS + "- { function: gemm⟦→, M: 512⟧ }\n"},
    Said("unskipped", when=None, tests=None),
)
case(
    "yaml_known_bug_respelt",
    {"known_bugs.yaml": BUGS + "- ⟦{ function: gemm, M: 512 }→M: 512\n  function: gemm⟧\n"},
)
case("yaml_skip_hardware", data(more="⟦→  skip_hardware: [gfx90a]\n⟧"), skipped("gfx90a", tests=None))
case(
    "yaml_skip_hardware_grows",
    data(more="  skip_hardware: [gfx90a⟦→, gfx942⟧]\n"),
    skipped("gfx942", tests=None),
)
case(
    "yaml_skip_hardware_shrinks",
    data(more="  skip_hardware: [gfx90a⟦, gfx942→⟧]\n"),
    Said("unskipped", when=None, tests=None),
)
case("yaml_category_is_known_bug", data("⟦quick→known_bug⟧"), skipped(None, tests=None))
case("yaml_value_leaves", data(sizes="16⟦, 512→⟧"), dropped("512", tests=None))
case("yaml_values_reordered", data(sizes="⟦16, 512→512, 16, 64⟧"))
case(
    "yaml_value_leaves_an_anchor",
    {
        "blas_gtest.yaml": "Definitions:\n  - &sizes\n    - { M: 16 }\n    ⟦→# ⟧- { M: 512 }\nTests:\n"
        "- name: gemm_small\n  matrix_size: *sizes\n"
    },
    dropped("512", tests=None),
)
case(
    "yaml_test_removed",
    data(more="⟦- name: trsv_large\n  category: nightly\n  function: trsv\n→⟧"),
    dropped(tests=None),
)
case(
    "yaml_test_renamed",
    {"blas_gtest.yaml": "Tests:\n- name: gemm_⟦small→tiny⟧\n  function: gemm\n  M: [16, 512]\n"},
)
case(
    "yaml_new_test_is_skipped",
    data(more="⟦→- name: trsv_large\n  function: trsv\n  skip_hardware: [gfx90a]\n⟧"),
)
case("yaml_multiplier", data(more="  tolerance_multiplier: ⟦2→10⟧\n"), loosened(2, 10, when=None, tests=None))

# CMake's switches, definitions and properties

GATED = "if(SLOW)\n" + SORT + "endif()\n"
case("cmake_option_turned_off", cmake('option(SLOW "Slow tests" ⟦ON→OFF⟧)\n' + GATED), skipped(tests=ONE))
case("cmake_variable_turned_on", cmake("set(SLOW ⟦OFF→ON⟧)\n" + GATED), Said("unskipped", tests=ONE))
case("cmake_option_moves_elsewhere", cmake('⟦option(SLOW "Slow tests" ON)\n→⟧' + GATED))
DEFINED = 'if(GPU MATCHES "gfx10⟦→|gfx12⟧")\nadd_definitions(-D%s)\nendif()\n'
case("cmake_macro_that_skips", cmake(DEFINED % "SKIP_FLAKY_TEST"), skipped("gfx12", tests=None))
case("cmake_macro_that_does_not", cmake(DEFINED % "BOOST_DISABLE_THREADS"))
PROPERTY = "set_tests_properties(sort PROPERTIES %s)\n"
case(
    "cmake_output_is_no_longer_read",
    cmake(SORT + "⟦%s→⟧" % (PROPERTY % "FAIL_REGULAR_EXPRESSION FAILED")),
    Said("uncompared", tests=ONE),
)
case(
    "cmake_bound_in_the_environment",
    cmake(SORT + PROPERTY % 'ENVIRONMENT "A=1;ATOL=⟦.001→.1⟧"'),
    loosened(0.001, 0.1, tests=ONE),
)
case(
    "cmake_later_value_of_a_property",
    cmake(SORT + "⟦→set_property(TEST sort APPEND PROPERTY ENVIRONMENT A=1 GTEST_FILTER=-Big.*)\n⟧"),
    skipped("Big.*", tests=ONE),
)
RUN = "add_test(NAME sort COMMAND sort_test %s)\n"
case("cmake_new_bound", cmake(RUN % "⟦→--tolerance 200⟧"), Said("overridden", tests=ONE))
case("cmake_floor", cmake(RUN % "--min-recall ⟦0.99→0.5⟧"), Said("loosened", 0.99, 0.5, tests=ONE))
case(
    "cmake_threshold_of_any_kind",
    cmake(RUN % "--accuracy-threshold ⟦0.99→0.5⟧"),
    Said("rewritten", tests=ONE),
)
case(
    "cmake_bound_for_one_gpu",
    cmake("set(TOL 80)\n⟦→if(GFX90A)\nset(TOL 200)\nendif()\n⟧" + RUN % "--tolerance ${TOL}"),
    loosened(80, 200, when="GFX90A", tests=ONE),
)
HARMLESS = {
    "target_like_a_skip": "add_test(skip_norm a)\n⟦→target_compile_definitions(skip_norm PRIVATE FP16)⟧",
    "skip_definition_removed": "⟦→remove_definitions(-DSKIP_SLOW_TESTS)⟧",
    "skip_definition_is_off": "⟦→add_definitions(-DSKIP_SLOW_TESTS=OFF)⟧",
    "framework_s_own_definition": "⟦→add_definitions(-DBOOST_TEST_DISABLE_ALT_STACK)⟧",
    "label_named_like_a_skip": "⟦→set_tests_properties(kept PROPERTIES LABELS SKIP_CI TIMEOUT 10)⟧",
    "pattern_for_all_tests": "set_tests_properties(⟦kept→${all}⟧ PROPERTIES FAIL_REGULAR_EXPRESSION FAILED)",
    "patterns_merge": 'set_tests_properties(kept PROPERTIES FAIL_REGULAR_EXPRESSION "FAILED⟦;→|⟧ERROR")',
    "new_command_s_tolerance": "add_custom_test(a\nCOMMAND a --x 1\n⟦→COMMAND a --x 2 --tolerance 80\n⟧)",
}
for name, text in HARMLESS.items():
    case(f"cmake_{name}", cmake(f"{text}\n"))
case(
    "cmake_one_of_two_commands_gains_a_tolerance",
    cmake("add_custom_test(a\nCOMMAND a --x 1\nCOMMAND a --x 2⟦→ --tolerance 80⟧\n)\n"),
    Said("overridden", tests=("a",)),
)
case(
    "cmake_output_may_pass_in_another_way",
    cmake('set_tests_properties(kept PROPERTIES PASS_REGULAR_EXPRESSION "PASSED⟦→;SKIPPED⟧")\n'),
    Said("uncompared", when=None, tests=("kept",)),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
