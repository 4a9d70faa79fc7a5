"""The tolerance that would have let a failure pass. An element passes if `diff <= atol + rtol * |ref|`."""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, Context
from functools import cache
from typing import NamedTuple

from tollint.harness import DEFAULT_COLUMNS, DEFAULTS
from tollint.rules.model import Tolerance
from tollint.tuning.results.model import Element, Errors, Failure

_PRINTING_SLACK = 1.01
"""The log rounds each difference, for a bfloat16 tensor even to that type."""


class Mismatch(NamedTuple):
    """The errors of one output, with the tolerance at which they were seen."""

    tensor: str
    at: Tolerance
    errors: Errors

    @property
    def worst(self) -> Element:
        """The printed element that is furthest past what was allowed."""
        return max(self.errors.elements, key=self.excess)

    def excess(self, element: Element) -> float:
        """Return an element's error as a multiple of the difference that was allowed."""
        allowed = self.at.atol + self.at.rtol * element.ref
        return element.diff / allowed if allowed else math.inf


def mismatches_of(failures: Iterable[Failure]) -> list[Mismatch]:
    return [
        Mismatch(comparison.tensor, Tolerance(*map(_at_least, comparison.tolerance)), errors)
        for failure in failures
        for comparison, errors in failure.comparisons.items()
        if comparison.tolerance and errors and errors.elements
    ]


def bound(mismatches: Sequence[Mismatch], rtol: float) -> float:
    """Return an atol at which every element of some failed comparisons would pass.

    `rtol` must be at least the one that they ran with.
    """
    return max(
        need
        for _, at, errors in mismatches
        for need in (
            at.atol,
            errors.unlisted * _PRINTING_SLACK,
            *(diff * _PRINTING_SLACK - rtol * ref for ref, diff in errors.elements),
        )
    )


def least_rtol(mismatches: Sequence[Mismatch], atol: float) -> float:
    """Return the least rtol at which the printed elements pass with this atol."""
    lacking = [
        (diff * _PRINTING_SLACK - atol, ref)
        for mismatch in mismatches
        for ref, diff in mismatch.errors.elements
    ]
    return max((more / ref if ref else math.inf for more, ref in lacking if more > 0), default=0)


def loosest(tolerances: Iterable[Tolerance]) -> Tolerance:
    return Tolerance(*map(max, zip(*tolerances, strict=True)))


def tightest(tolerances: Iterable[Tolerance]) -> Tolerance:
    return Tolerance(*map(min, zip(*tolerances, strict=True)))


@cache
def table_defaults(dtype: str | None) -> list[float]:
    """List the defaults of all kinds of node for a dtype, or for every dtype if it is not in the table."""
    rows = list(filter(None, DEFAULTS.values()))
    if dtype in DEFAULT_COLUMNS:
        return [row[DEFAULT_COLUMNS[dtype]] for row in rows]
    return [value for row in rows for value in row]


def is_within(inner: Tolerance, outer: Tolerance) -> bool:
    """Tell whether neither value of `inner` is above that of `outer`, as the harness holds them."""
    return all(one <= other for one, other in zip(inner.narrowed, outer.narrowed, strict=True))


def is_printed_as(actual: Sequence[float], printed: Sequence[float]) -> bool:
    return all(math.isclose(one, other, rel_tol=1e-5) for one, other in zip(actual, printed, strict=True))


def rounded_up(value: float, digits: int = 2) -> float:
    return float(Context(digits, ROUND_CEILING).create_decimal(f"{value:.12g}"))


def _at_least(printed: float) -> float:
    """Return a value that is surely not below the true one, which a log printed to six digits."""
    return printed if float(f"{printed:.5g}") == printed else rounded_up(printed * (1 + 1e-9), 6)
