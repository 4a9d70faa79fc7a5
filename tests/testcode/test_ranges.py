"""Lists of cases that become ranges, and ranges that become lists."""

import pytest

from tests.testcode.scenarios import Said, Scenarios, cpp, dropped, py

case = Scenarios()

CHECK = "assert blur(n) == slow_blur(n)"


def loop(values):
    return py(f"for n in {values}:\n    {CHECK}")


def rows(values):
    return py(CHECK, f"@pytest.mark.parametrize('n', {values})", "n")


for shape in (loop, rows):
    name = shape.__name__
    case(f"{name}_cut", shape("⟦[1, 64]→range(1, 2)⟧"), dropped("64"))
    case(f"{name}_cut_to_a_count", shape("⟦[0, 1, 64]→range(2)⟧"), dropped("64"))
    case(f"{name}_cut_to_a_list", shape("⟦range(3)→[0, 1]⟧"), dropped("2"))
    case(f"{name}_emptied", shape("⟦[64]→range(0)⟧"), dropped("64"))
    case(f"{name}_respelled", shape("⟦[2, 4, 6]→list(range(2, 8, 2))⟧"))
    case(f"{name}_spelled_out", shape("⟦range(3)→[0, 1, 2]⟧"))
    case(f"{name}_grown", shape("⟦[1, 3]→range(5)⟧"))
    case(f"{name}_unknown", shape("⟦[64]→range(most())⟧"), Said("rewritten"))
    case(f"{name}_huge", shape("⟦[64]→range(10**30)⟧"), Said("rewritten"))

case("shorter_range_of_rows", rows("range(⟦3→2⟧)"), dropped("2"))
case("range_among_rows", rows("[*range(⟦3→2⟧), 64]"), dropped("2"))
case("fewer_rounds", loop("range(⟦10→5⟧)"))
case(
    "the_variable_is_renamed_too",
    py("for ⟦n in [0, 64]→i in range(1)⟧:\n    assert blur(⟦n→i⟧) == 1"),
    dropped("64"),
)
case(
    "googletest",
    cpp(
        "EXPECT_EQ(blur(GetParam()), want);",
        macro="TEST_P",
        below="INSTANTIATE_TEST_SUITE_P(All, Suite, testing::⟦Values(1, 2, 64)→Range(1, 3)⟧);",
    ),
    dropped("64", tests=None),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
