from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, on_lines, pointing_at
from tollint.lint.overlaps import takings
from tollint.resolve.partition import union
from tollint.wording import count, quoted


def find(context: Context) -> Iterator[Finding]:
    for rule, taken in takings(context).items():
        if crossing := [taking for taking in taken if not taking.is_inside]:
            losers = {taking.earlier for taking in crossing}
            shared = len(union(taking.rows for taking in crossing))
            example = context.evaluation.catalog.example(crossing[0].rows)
            yield context.about_entry(
                CHECK,
                rule,
                f"this {rule.noun} takes {count(shared, 'test')} from {on_lines(losers)} "
                f"only because it comes later, such as {example}",
                f"narrow {quoted(crossing[0].by.text)}, or give the shared tests an entry of their own below",
                related=pointing_at(losers, lambda loser: f"would give {loser}"),
            )


CHECK = Check(
    "overlapping-rules",
    "warning",
    "Two overrides share some tests, and only their order decides which values those get.",
    """
`*Conv*` followed by `*Fp16*` gives the fp16 convolutions the second entry's values, and the reverse order
gives them the first's. Neither filter lies inside the other, so nothing in the file says which was meant.

There is no finding where both entries have the same values, or where a later entry settles the shared
tests.
""",
    find,
    names="needed",
    aspects=("tolerance", "validator"),
)
