from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, Example
from tollint.wording import number


def find(context: Context) -> Iterator[Finding]:
    for rule in context.rules.overrides:
        if rule.effect.rtol >= 1:
            yield context.about_entry(
                CHECK,
                rule,
                f"with rtol {number(rule.tolerance.rtol)} an output of all zeros always passes",
                "are atol and rtol swapped? If the tests cannot pass, skip them instead"
                if rule.effect.atol < 1
                else "keep rtol below 1, or skip the tests if they cannot pass",
            )
    for other in context.rules.validators:
        if (threshold := other.validator.rms_threshold or 0) >= 1:
            message = f"with rms_threshold {number(threshold)} an output of all zeros always passes"
            remedy = "keep it below 1, or skip the tests if they cannot pass"
            yield context.about_entry(CHECK, other, message, remedy)


CHECK = Check(
    "vacuous-tolerance",
    "warning",
    "rtol or rms_threshold is 1 or more, so an output of all zeros passes.",
    """
The harness allows an error of `atol + rtol * |ref|`, where `ref` is the expected value. A result of 0 is
off by `|ref|`, so with an rtol of 1 the test would pass even if the kernel never ran. The same holds for
the `rms` validator, which measures the error relative to the largest value.

tollint does not report a large atol, because the outputs may be far larger still.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["*Conv*"]
        atol = 0.01
        rtol = 1.0
        """,
        mend=("1.0", "0.01"),
    ),
    aspects=("tolerance",),
)
