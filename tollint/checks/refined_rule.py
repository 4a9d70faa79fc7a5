from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example, on_lines, pointing_at
from tollint.lint.wins import takings
from tollint.resolve.partition import union
from tollint.wording import count


def find(context: Context) -> Iterator[Finding]:
    for rule, taken in takings(context).items():
        if all(taking.is_inside for taking in taken):
            broader = {taking.earlier for taking in taken}
            tests = count(len(union(taking.rows for taking in taken)), "test")
            yield context.about_entry(
                CHECK,
                rule,
                f"this {rule.noun} replaces {on_lines(broader)} for {tests}",
                related=pointing_at(broader, lambda other: f"this gives its other tests {other}"),
            )


CHECK = Check(
    "refined-rule",
    "note",
    "An override gives other values to some tests of an earlier, broader override.",
    """
A broad entry with narrower ones below it is the usual style, and needs no change. This note only shows
where it happens. If you prefer entries that do not overlap, narrow the first one.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["Conv.*"]
        atol = 0.01
        rtol = 0.01

        [[tolerance_overrides]]
        filters = ["Conv.fp16"]
        atol = 0.05
        rtol = 0.01
        """,
        mend=("Conv.*", "Conv.fp32"),
        tests=["Conv.fp16", "Conv.fp32"],
    ),
    names="needed",
    reads=(traits.facts,),
    aspects=("tolerance", "validator"),
)
