import math
from collections.abc import Iterator
from functools import cache

from tollint.findings import Finding
from tollint.harness import FLOAT_FORMATS
from tollint.lint.context import Check, Context
from tollint.lint.won_dtypes import won_dtypes
from tollint.resolve.arithmetic import ranges_below_one_step
from tollint.rules.model import Override
from tollint.wording import number

_SHOWN = 3


def find(context: Context) -> Iterator[Finding]:
    coarsest_first = sorted(FLOAT_FORMATS, key=lambda dtype: FLOAT_FORMATS[dtype].fraction_bits)
    failing_ranges = cache(ranges_below_one_step)

    def is_suspect(rule: Override) -> bool:
        return rule.effect.rtol < 2.0 ** -FLOAT_FORMATS[coarsest_first[0]].fraction_bits

    for rule, won in won_dtypes(context, is_suspect).items():
        for dtype in coarsest_first:
            if dtype in won and (ranges := failing_ranges(rule.tolerance, dtype)):
                bits = FLOAT_FORMATS[dtype].fraction_bits
                spelled = ", ".join(
                    [_spelled(*bounds) for bounds in ranges[:_SHOWN]] + ["..."] * (len(ranges) > _SHOWN)
                )
                yield context.about_entry(
                    CHECK,
                    rule,
                    f"with {rule}, being one {dtype} rounding step off fails for |ref| in {spelled}",
                    f"rtol {number(2.0**-bits)} (2^-{bits}) always allows one step",
                )
                break


def _spelled(low: float, high: float) -> str:
    """With as few digits as tell the two ends apart."""
    if math.isinf(high):
        return f"[{low:g}, inf)"
    digits = next((n for n in range(2, 9) if float(f"{high:.{n}g}") > low), 9)
    return f"[{low:g}, {float(f'{high:.{digits}g}'):g})"


CHECK = Check(
    "below-ulp",
    "note",
    "One rounding step of the tests' dtype fails at some magnitudes.",
    """
A result that is rounded to the neighbouring value is off by up to `2^-7 * |ref|` in bfloat16, and
`2^-10 * |ref|` in half. Below that, a correct kernel can fail when an input or the order of a sum changes.
With atol 3e-3 and rtol 4e-3, bfloat16 fails for `|ref|` in [1, 1.2), [2, 3.2) and so on.
""",
    find,
    names="helpful",
    aspects=("tolerance",),
)
