"""What a tolerance means. An element passes when `|result - ref| <= atol + rtol * |ref|`."""

import math
from functools import cache
from typing import Literal

from tollint.harness import FLOAT_FORMATS
from tollint.rules.model import Tolerance

MAGNITUDES = (0.01, 1, 16, 256)
"""Where the allowed error is given in rounding steps."""


def direction(before: Tolerance, after: Tolerance) -> Literal["loosened", "tightened", "mixed"] | None:
    """Tell which way a tolerance has moved, or return None if it is the same in float32."""
    pairs = list(zip(before.narrowed, after.narrowed, strict=True))
    rose = any(new > old for old, new in pairs)
    fell = any(new < old for old, new in pairs)
    if rose:
        return "mixed" if fell else "loosened"
    return "tightened" if fell else None


def ratio(before: float, after: float) -> float:
    """Divide the new value by the old. A rise from zero is infinite."""
    if before:
        return after / before
    return math.inf if after else 1.0


def ratios(before: Tolerance, after: Tolerance) -> tuple[float, float]:
    """Return the ratios of atol and rtol as written, unless float32 makes them equal or 0."""
    atol, rtol = (
        ratio(old, new) if held_old and held_new and held_old != held_new else ratio(held_old, held_new)
        for old, new, held_old, held_new in zip(before, after, before.narrowed, after.narrowed, strict=True)
    )
    return atol, rtol


def crossover(before: Tolerance, after: Tolerance) -> float:
    """Find the `|ref|` at which both sides of a mixed change allow the same error."""
    return (before.atol - after.atol) / (after.rtol - before.rtol)


def looks_swapped(before: Tolerance, after: Tolerance) -> bool:
    """Tell whether a change only exchanges atol and rtol."""
    atol, rtol = before.narrowed
    return atol != rtol and after.narrowed == (rtol, atol)


def zero_passes_up_to(tolerance: Tolerance) -> float:
    """Return the largest `|ref|` at which a result of 0 passes."""
    return math.inf if tolerance.narrowed.rtol >= 1 else tolerance.atol / (1 - tolerance.rtol)


def step(dtype: str, magnitude: float) -> float:
    """Return the distance from a value of this size to the next that the dtype can hold."""
    form = FLOAT_FORMATS[dtype]
    return 2.0 ** (max(math.frexp(magnitude)[1] - 1, form.min_exponent) - form.fraction_bits)


def allowed_steps(tolerance: Tolerance, dtype: str) -> dict[float, float]:
    """Tell, for each magnitude, how many rounding steps an element may be off."""
    return {size: (tolerance.atol + tolerance.rtol * size) / step(dtype, size) for size in MAGNITUDES}


@cache
def ranges_below_one_step(tolerance: Tolerance, dtype: str) -> list[tuple[float, float]]:
    """List the half-open ranges of normal `|ref|` in which being one rounding step off fails."""
    form = FLOAT_FORMATS[dtype]
    atol, rtol = tolerance.narrowed
    ranges: list[tuple[float, float]] = []
    if rtol >= 2.0**-form.fraction_bits:
        return ranges
    for exponent in range(form.min_exponent, form.max_exponent + 1):
        low = 2.0**exponent
        lacking = math.ldexp(low, -form.fraction_bits) - atol
        if lacking > rtol * low:
            high = min(2 * low, lacking / rtol if rtol else math.inf)
            if ranges and ranges[-1][1] == low:  # it continues the range before
                low = ranges.pop()[0]
            ranges.append((low, high))
    if ranges and ranges[-1][1] == 2 * 2.0**form.max_exponent:
        ranges[-1] = (ranges[-1][0], math.inf)
    return ranges
