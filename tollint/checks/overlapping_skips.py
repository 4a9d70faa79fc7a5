from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, Example, on_lines, pointing_at
from tollint.rules.model import Rule


def find(context: Context) -> Iterator[Finding]:
    evaluation = context.evaluation
    reported: set[Rule] = set()
    for ranking in evaluation.contests:
        if ranking.aspect != "skip":
            continue
        winners = evaluation.winners(ranking)
        for skip in ranking.rules:
            if skip in reported:
                continue
            lost = evaluation.matches(skip, ranking.dialect) - winners[skip]
            if not lost:
                continue
            reported.add(skip)
            if evaluation.won_by(skip):  # otherwise it is shadowed
                earlier = [winner for winner, _ in winners.split(lost) if winner]
                yield context.about_entry(
                    CHECK,
                    skip,
                    f"some tests of this skip, such as {evaluation.table.example(lost)}, "
                    f"are already skipped by {on_lines(earlier)}",
                    related=pointing_at(
                        earlier, lambda _: "this comes first, so the harness prints its reason"
                    ),
                )


CHECK = Check(
    "overlapping-skips",
    "note",
    "Two skips apply to the same test on the same GPU and platform.",
    """
The harness prints only the first skip's reason. When one of the two bugs is fixed and its skip is removed,
the shared tests are still skipped by the other.
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["Conv.*"]
        reason = "The kernel hangs"

        [[test_skips]]
        filters = ["*.fp16"]
        reason = "The result overflows"
        """,
        mend=("*.fp16", "Gemm.fp16"),
        tests=["Conv.fp16", "Conv.fp32", "Gemm.fp16"],
    ),
    names="needed",
    aspects=("tolerance", "validator"),
)
