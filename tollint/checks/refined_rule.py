from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, on_lines, pointing_at
from tollint.lint.overlaps import takings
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
                f"this {rule.noun} refines {on_lines(broader)} for {tests}",
                related=pointing_at(broader, lambda other: f"gives the rest {other}"),
            )


CHECK = Check(
    "refined-rule",
    "note",
    "An override takes tests from an earlier, broader one.",
    """
A broad entry with narrower ones below it is the usual style, and needs no change.
""",
    find,
    names="needed",
    aspects=("tolerance", "validator"),
)
