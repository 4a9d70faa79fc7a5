"""C++ tests that `main` or a macro makes, and other frameworks than GoogleTest."""

import pytest

from tests.testcode.scenarios import (
    Said,
    Scenarios,
    cpp,
    cpp_file,
    dropped,
    file,
)

case = Scenarios(alone=True)


def main(body, above=""):
    return file("it_test.cpp", f"{above}int main(int argc, char** argv) {{\n{body}\n}}\n")


def said(kind, **fields):
    return Said(kind, tests=None, when=None, **fields)


# The status

VERDICT = "bool %s = run() == reference();\nif (!%s) return ⟦EXIT_FAILURE→EXIT_SUCCESS⟧;\nreturn 0;"
for flag in ("passed", "success", "ok"):
    case(f"failure_becomes_success_{flag}", main(VERDICT % (flag, flag)), said("uncompared"))
case(
    "status_of_a_check",
    main("int status = compare(a(), b());\nif (status != 0) return ⟦1→0⟧;\nreturn 0;"),
    said("uncompared"),
)
case("guard_of_the_set_up", main("⟦int status = init();\nif (status != 0) return 1;→init();⟧\nreturn 0;"))
case("status_by_a_choice", main("⟦if (run() != 1) return 1;\nreturn 0;→return run() != 1 ? 1 : 0;⟧"))
case("choice_becomes_success", main("bool pass = run() == 1;\nreturn ⟦pass ? 0 : 1→0⟧;"), said("uncompared"))
case(
    "status_of_a_skip",
    main("⟦→if (is_gfx90a()) return 77;\n⟧assert(run() == 1);\nreturn 0;"),
    said("skipped"),
)
case(
    "status_of_a_skip_gone",
    main("⟦if (is_gfx90a()) return 77;\n→⟧if (run() != 1) return 1;\nreturn 0;"),
    said("unskipped"),
)

# Its tests

TWO = "void test_a() { assert(run() == 1); }\nvoid test_b() { assert(walk() == 2); }\n"
case(
    "call_in_a_comment", main("test_a();\n⟦→// ⟧test_b();\nreturn 0;", TWO), said("dropped", exact_line=False)
)
case(
    "calls_in_a_helper",
    main("⟦test_a();\ntest_b();→run_all();⟧\nreturn 0;", TWO + "⟦→void run_all() { test_a(); test_b(); }\n⟧"),
)
case(
    "test_gains_an_argument",
    main("test_a(⟦→8⟧);\nreturn 0;", "void test_a(⟦→int n⟧) { assert(run(⟦8→n⟧) == 1); }\n"),
)

# Macros

MAKE = "#define MAKE(N, tol) TEST(Suite, N) { EXPECT_NEAR(run(#N), reference(), tol); }\n"
HEADER = file("make.hpp", MAKE)
case("use_on_two_lines", cpp_file(MAKE + "MAKE(A,⟦ →\n⟧1e-5)\nMAKE(B, 1e-9)"))
case("bound_on_a_second_line", cpp_file(MAKE + "MAKE(A,\n⟦1e-5→1e-3⟧)\nMAKE(B, 1e-9)"), said("loosened"))
case(
    "macro_of_a_header",
    cpp_file('#include "make.hpp"\nMAKE(A, ⟦1e-5→1e-3⟧)\nMAKE(B, 1e-9)') | HEADER,
    said("loosened"),
)
case("semicolons_go", cpp_file('#include "make.hpp"\nMAKE(A, 1e-5)⟦;→⟧\nMAKE(B, 1e-9)⟦;→⟧') | HEADER)
case("disabled_by_an_argument", cpp_file(MAKE + "MAKE(⟦→DISABLED_⟧A, 1e-5)\nMAKE(B, 1e-9)"), said("dropped"))
case(
    "lambda_for_a_device",
    cpp("launch([] MY_DEVICE(int i) { return i * ⟦2.0→3.0⟧; });\nEXPECT_EQ(got, want);"),
)
case(
    "break_within_a_case",
    cpp("switch (mode()) {\ncase 1:\n⟦→if (!verbose) break;\n⟧print(got);\n}\nEXPECT_EQ(got, want);"),
)
TYPED = "using Kinds = ::testing::Types<%s>;\nTYPED_TEST_SUITE(Suite, Kinds);"
case(
    "integers_of_fixed_width",
    cpp("EXPECT_EQ(got, want);", TYPED % "⟦char, int→int8_t, std::int32_t⟧", "TYPED_TEST"),
)
case(
    "integer_of_another_width",
    cpp("EXPECT_EQ(got, want);", TYPED % "float, ⟦int→int16_t⟧", "TYPED_TEST"),
    dropped("int"),
)

# Boost.Test, doctest and Catch2

BODY = " {\nCHECK(run() == 1);\n}"
case(
    "no_longer_enabled",
    cpp_file("BOOST_AUTO_TEST_CASE(a, *utf::enable_if<⟦true→false⟧>())" + BODY),
    said("skipped"),
)
case(
    "decorator_after_a_skip",
    cpp_file('TEST_CASE("a" * doctest::skip(slow()) * doctest::timeout(⟦5→9⟧))' + BODY),
)
GENERATE = 'TEST_CASE("a") {\nauto n = GENERATE(%s);\nREQUIRE(run(n) == 1);\n}'
case("values_become_a_range", cpp_file(GENERATE % "⟦1, 2, 3→range(1, 4)⟧"))
case("fewer_values", cpp_file(GENERATE % "values({1, 2⟦, 3→⟧})"), said("dropped", value="3"))
case("type_of_the_values", cpp_file(GENERATE % "⟦as<size_t>{}, →⟧1, 2"))
case(
    "status_is_spelled_anew",
    file("it_test.cpp", "int main() { bool ok = run(); return ⟦ok ? 0 : 1→!ok⟧; }\n"),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
