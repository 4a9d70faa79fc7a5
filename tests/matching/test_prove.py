import itertools
import random

import pytest

from tollint.matching.dialects import parse
from tollint.matching.prove import Budget, UndecidedError, find_name

PIECES = ["a", "b", "a", "b", "*", "*", "?", "[ab]", "[!a]"]
NAMES = ["".join(name) for size in range(1, 7) for name in itertools.product("abc", repeat=size)]


def pattern(text):
    [found] = parse(text).patterns
    return found


@pytest.mark.parametrize("seed", range(3))
def test_the_search_equals_brute_force(seed):
    rng = random.Random(seed)
    outcomes = {"found": 0, "proved": 0, "proved by a union": 0}
    for _ in range(2400):
        inside, outside = (
            [pattern("".join(rng.choices(PIECES, k=rng.randint(1, 3)))) for _ in range(rng.randint(1, most))]
            for most in (2, 5)
        )

        def fits(name, inside=inside, outside=outside):
            return all(p.matches(name) for p in inside) and not any(p.matches(name) for p in outside)

        name, blockers = find_name(inside, outside, Budget())
        if name is None:
            assert not any(fits(name, outside=blockers) for name in NAMES), (inside, outside)
            assert set(blockers) <= set(outside)
            outcomes["proved by a union" if len(blockers) > 1 else "proved"] += 1
        else:
            assert name and fits(name), (inside, outside)
            outcomes["found"] += 1
    assert min(outcomes.values()) > 20, outcomes


def test_a_search_past_its_budget_is_undecided():
    outside = [pattern("*a" + "?" * 18), pattern("*[!a]" + "?" * 18)]
    with pytest.raises(UndecidedError):
        find_name([pattern("*" + "?" * 19)], outside, Budget(per_search=5000))
