import random

import pytest

from tollint.harness import float32
from tollint.rules.model import Tolerance
from tollint.tuning.bounds import Mismatch, bound, rounded_up
from tollint.tuning.results.model import Element, Errors


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.011, 0.011), (0.01101, 0.012), (2 * 0.035, 0.07), (9.91e-6, 1e-5), (3 * 0.1, 0.3)],
)
def test_a_value_is_rounded_up_to_two_digits(value, expected):
    assert rounded_up(value) == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_bound_passes_every_element_even_those_that_were_not_printed(seed):
    chance, unlisted_mattered = random.Random(seed), 0
    for _ in range(100):
        at = Tolerance(10 ** chance.uniform(-5, -2), 10 ** chance.uniform(-5, -2))
        refs = [10 ** chance.uniform(-2, 1) for _ in range(40)]
        tensor = [(ref, (at.atol + at.rtol * ref) * chance.uniform(0, 3)) for ref in refs]
        wrong = sorted(
            (one for one in tensor if one[1] > at.atol + at.rtol * one[0]), key=lambda one: -one[1]
        )
        if not wrong:
            continue
        printed = [Element(ref, diff * chance.uniform(0.996, 1.004)) for ref, diff in wrong[:5]]
        errors = Errors(tuple(printed), printed[-1].diff if wrong[5:] else 0, 0)
        rtol = at.rtol * chance.choice([1, 3])
        atol = bound([Mismatch("C", at, errors)], rtol)
        assert all(diff <= float32(atol) * 1.000001 + rtol * ref for ref, diff in tensor)
        unlisted_mattered += atol > bound([Mismatch("C", at, errors._replace(unlisted=0))], rtol)
    assert unlisted_mattered
