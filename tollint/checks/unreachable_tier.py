from tollint.harness import TIER_FILE_SUFFIX
from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "unreachable-tier",
    "warning",
    "A tier is named like a label that CI asks for, but no tier has that label.",
    """
CI picks tiers by their `labels`, never by their names. The test runner of TheRock, which is ROCm's build
system, asks for `quick`, `standard`, `comprehensive` or `full`, or for one of those with `ffm-` in front.
If no tier has the label, CTest runs nothing and passes.

tollint does not report a tier that has no `labels` at all.
""",
    loader_faults("unreachable-tier"),
    Example(
        """
        test_categories:
          quick:
            test_patterns: ["Smoke/*"]
            labels: [smoke]
        """,
        mend=("[smoke]", "[quick, smoke]"),
        path=TIER_FILE_SUFFIX,
    ),
    aspects=("selection",),
)
