"""A test with very many cases is compared in all of them, or else it is called rewritten."""

from itertools import product
from random import Random

from tests.testcode.scenarios import py, stage
from tollint.testcode import terms
from tollint.testcode.logic import can_hold

TOO_MANY = "it has too many cases to compare them all"


def crossed(names, values):
    return "\n".join(f'@pytest.mark.parametrize("{name}", {list(range(values))})' for name in names)


def said(repo):
    return sorted((change["kind"], change.get("reasons", [])) for change in repo.changes("HEAD~1..HEAD"))


def test_a_bound_that_rises_only_in_the_last_of_3000_cases(repo):
    body = "assert error() < (⟦1e-5→1e-2⟧ if a == 54 and b == 54 else 1e-6)"
    stage(repo, py(body, crossed("ab", 55), "a, b"))
    assert said(repo) == [("loosened", [])]


def test_a_skip_that_takes_only_the_last_of_3000_cases(repo):
    body = "⟦→if a == 54 and b == 54:\n    pytest.skip()\n⟧assert error() < 1e-6"
    stage(repo, py(body, crossed("ab", 55), "a, b"))
    assert said(repo) == [("skipped", [])]


def test_cases_past_the_allowance_are_named_and_hide_no_other_test(repo):
    is_last = " and ".join(f"{name} == 29" for name in "abcde")
    body = f"assert error() < (⟦1e-5→1e-2⟧ if {is_last} else 1e-6)\nassert mean() < ⟦0.1→0.2⟧"
    ((path, text),) = py(body, crossed("abcde", 30), "a, b, c, d, e").items()
    stage(repo, {path: text + "def test_next():\n    assert rest() < ⟦1e-5→1e-2⟧\n"})
    changes = repo.changes("HEAD~1..HEAD")
    assert sorted((change["kind"], *change["tests"], *change.get("reasons", ())) for change in changes) == [
        ("loosened", f"{path}::test_it"),
        ("loosened", f"{path}::test_next"),
        ("rewritten", f"{path}::test_it", TOO_MANY),
    ]


def test_the_logic_agrees_with_trying_every_value():
    rng = Random(1)
    subjects = [terms.unknown(name) for name in "xy"]
    values = [number / 2 for number in range(-1, 6)]

    def condition(depth):
        """Return a random condition, and a function that tells whether it holds for some values."""
        if depth == 0:
            at, limit = rng.randrange(2), rng.randrange(3)
            if rng.random() < 0.5:
                return terms.less(subjects[at], terms.number(limit)), lambda given: given[at] < limit
            return terms.equality(subjects[at], terms.number(limit)), lambda given: given[at] == limit
        parts, tests = zip(*(condition(rng.randrange(depth)) for _ in range(3)), strict=True)
        return rng.choice(
            [
                (terms.all_of(parts), lambda given: all(test(given) for test in tests)),
                (terms.any_of(parts), lambda given: any(test(given) for test in tests)),
                (terms.negation(parts[0]), lambda given: not tests[0](given)),
            ]
        )

    for _ in range(500):
        (first, first_holds), (second, second_holds) = condition(3), condition(2)
        is_possible = any(first_holds(given) and second_holds(given) for given in product(values, repeat=2))
        assert can_hold(first, second) == is_possible, (first, second)
