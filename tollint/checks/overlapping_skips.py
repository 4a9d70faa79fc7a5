from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, on_lines, pointing_at
from tollint.rules.model import Rule


def find(context: Context) -> Iterator[Finding]:
    evaluation = context.evaluation
    reported: set[Rule] = set()
    for ranking in evaluation.contests:
        winners = evaluation.winners(ranking)
        for skip in ranking.rules if ranking.aspect == "skip" else ():
            if skip in reported or not (lost := evaluation.matches(skip, ranking.dialect) - winners[skip]):
                continue
            reported.add(skip)
            if evaluation.won_by(skip):  # otherwise it is shadowed
                earlier = [winner for winner, _ in winners.split(lost) if winner]
                yield context.about_entry(
                    CHECK,
                    skip,
                    f"this skip shares tests and a target with {on_lines(earlier)}, "
                    f"such as {evaluation.catalog.example(lost)}",
                    related=pointing_at(earlier, lambda _: "comes first, so its reason is shown"),
                )


CHECK = Check(
    "overlapping-skips",
    "note",
    "Two skips share a test and a target.",
    """
The first gives the reason. It matters when one of the two bugs is fixed: removing that skip alone does
not bring the shared tests back.
""",
    find,
    names="needed",
    aspects=("skip",),
)
