from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context
from tollint.wording import number


def find(context: Context) -> Iterator[Finding]:
    for rule in context.rules.overrides:
        if rule.effect.rtol >= 1:
            yield context.about_entry(
                CHECK,
                rule,
                f"with rtol {number(rule.tolerance.rtol)} an output of all zeros always passes",
                "are atol and rtol swapped? If the tests cannot pass, a skip says so honestly"
                if rule.effect.atol < 1
                else "keep rtol below 1; if the tests cannot pass, a skip says so honestly",
            )
    for other in context.rules.validators:
        if (threshold := other.validator.rms_threshold or 0) >= 1:
            message = f"with rms_threshold {number(threshold)} an output of all zeros always passes"
            remedy = "keep it below 1; if the tests cannot pass, a skip says so honestly"
            yield context.about_entry(CHECK, other, message, remedy)


CHECK = Check(
    "vacuous-tolerance",
    "warning",
    "rtol or rms_threshold is 1 or more, so an output of all zeros passes.",
    """
A result of 0 is off by `|ref|`, and `atol + rtol * |ref|` is at least that. The test would pass if the
kernel never ran. The same holds for `rms`, whose error is relative to the largest value.

A large atol draws no finding, because it may be small beside the outputs. `tollint explain` gives it in
rounding steps.
""",
    find,
    aspects=("tolerance",),
)
