from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example, on_lines, pointing_at
from tollint.lint.wins import takings
from tollint.resolve.partition import union
from tollint.wording import count, phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    for rule, taken in takings(context).items():
        if crossing := [taking for taking in taken if not taking.is_inside]:
            losers = {taking.earlier for taking in crossing}
            shared = len(union(taking.rows for taking in crossing))
            example = context.evaluation.table.example(crossing[0].rows)
            yield context.about_entry(
                CHECK,
                rule,
                f"this {rule.noun} takes {count(shared, 'test')} from {on_lines(losers)} "
                f"only because it comes later, such as {example}",
                phrase(
                    "narrow {}, or give the shared tests an entry of their own below",
                    quoted(crossing[0].by.text),
                ),
                related=pointing_at(losers, lambda loser: f"this would give them {loser}"),
            )


CHECK = Check(
    "overlapping-rules",
    "warning",
    "Two overrides share some tests, and only their order decides which values those get.",
    """
With `Conv.*` above `*.fp16`, the fp16 convolutions get the second entry's values. In the other order they
would get the first entry's. Neither filter is a special case of the other, so a reader cannot tell which
was meant.

tollint reports nothing if both entries have the same values, or if a later entry is there for the shared
tests.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["Conv.*"]
        atol = 0.01
        rtol = 0.01

        [[tolerance_overrides]]
        filters = ["*.fp16"]
        atol = 0.05
        rtol = 0.01
        """,
        mend=("*.fp16", "Gemm.fp16"),
        tests=["Conv.fp16", "Conv.fp32", "Gemm.fp16"],
    ),
    names="needed",
    reads=(traits.facts,),
    aspects=("tolerance", "validator"),
)
