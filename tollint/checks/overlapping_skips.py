from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, on_lines, pointing_at
from tollint.rules.model import Rule, Skip


def find(context: Context) -> Iterator[Finding]:
    resolution = context.resolution
    reported: set[Rule] = set()
    for ranked, platform in resolution.contests:
        winners = resolution.winners(ranked, platform)
        for skip in ranked if isinstance(ranked[0], Skip) else ():
            if skip in reported or not (lost := resolution.matches(skip, platform) - winners[skip]):
                continue
            reported.add(skip)
            if resolution.won_by(skip):  # otherwise it is shadowed
                earlier = [winner for winner, _ in winners.split(lost) if winner]
                yield context.about_entry(
                    CHECK,
                    skip,
                    f"this skip shares tests and a target with {on_lines(earlier)}, "
                    f"such as {resolution.catalog.example(lost)}",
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
)
