import math
from collections.abc import Iterator

from tollint.findings import Finding
from tollint.harness import FLOAT_FORMATS
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.lint.wins import won_dtypes
from tollint.resolve.arithmetic import ranges_below_one_step
from tollint.rules.model import Override
from tollint.wording import number

_SHOWN = 3


def find(context: Context) -> Iterator[Finding]:
    coarsest_first = sorted(FLOAT_FORMATS, key=lambda dtype: FLOAT_FORMATS[dtype].fraction_bits)

    def is_suspect(rule: Override, dtype: str = coarsest_first[0]) -> bool:
        return rule.effect.rtol < 2.0 ** -FLOAT_FORMATS[dtype].fraction_bits

    for rule, won in won_dtypes(context, is_suspect).items():
        for dtype in coarsest_first:
            if (
                is_suspect(rule, dtype)
                and dtype in won
                and (ranges := ranges_below_one_step(rule.tolerance, dtype))
            ):
                bits = FLOAT_FORMATS[dtype].fraction_bits
                spelled = ", ".join(_spelled(*bounds) for bounds in ranges[:_SHOWN])
                spelled += ", ..." if ranges[_SHOWN:] else ""
                yield context.about_entry(
                    CHECK,
                    rule,
                    f"with {rule}, a {dtype} result that is one rounding step off fails "
                    f"if the size of the expected value is in {spelled}",
                    f"an rtol of {number(2.0**-bits)} (2^-{bits}) always allows one step",
                )
                break


def _spelled(low: float, high: float) -> str:
    """Spell a range with just enough digits to tell its two ends apart."""
    if math.isinf(high):
        return f"[{low:g}, inf)"
    digits = next((n for n in range(2, 9) if float(f"{high:.{n}g}") > low), 9)
    return f"[{low:g}, {float(f'{high:.{digits}g}'):g})"


CHECK = Check(
    "below-ulp",
    "note",
    "A tolerance is so tight that a result fails if it is rounded the other way.",
    """
A rounding step, or ULP, is the distance between two neighbouring values of a type. It is up to `2^-7 *
|ref|` in bfloat16 and `2^-10 * |ref|` in half, where `ref` is the expected value. If the tolerance allows
less, a correct kernel can start to fail when an input or the order of a sum changes.

With atol 3e-3 and rtol 4e-3, for example, a bfloat16 result that is one step off fails if `|ref|` is
between 1 and 1.2, between 2 and 3.2, and so on.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["*_bf16_*"]
        atol = 3e-3
        rtol = 4e-3
        """,
        mend=("4e-3", "8e-3"),
    ),
    names="helpful",
    reads=(traits.facts, traits.dtype),
    aspects=("tolerance",),
)
