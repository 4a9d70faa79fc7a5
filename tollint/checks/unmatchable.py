from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, Example


def find(context: Context) -> Iterator[Finding]:
    evaluation = context.evaluation
    for finding in context.rules.unmatchable(context.settings.platforms_in_use):
        # RegisterTest takes any name, so a real test outranks what names are usually like.
        is_refuted = (
            finding.filter is not None
            and context.known_tests
            and evaluation.table.matching(finding.filter, evaluation.dialects[0])
        )
        if not is_refuted:
            yield finding


CHECK = Check(
    "unmatchable",
    "error",
    "A filter, arch or platform is written so that it can never match.",
    """
The rule then silently does nothing for the tests or GPUs that it was meant for. These are the usual causes:

| Written | Why it fails | Write |
|---|---|---|
| `filters = ["A.*:B.*"]` | `:` does not separate filters | `["A.*", "B.*"]` |
| `filters = ["-Slow*"]` | a leading `-` does not exclude | filters for the tests that you do mean |
| `archs = ["gfx110X"]`, `["gfx11*"]` | archs are substrings, not globs | `["gfx110"]`, `["gfx11"]` |
| `archs = ["MI300"]` | devices report their gfx name | `["gfx942"]` |
| `archs = ["gfx90a:xnack+"]` | `:sramecc+` stands between the two | `["gfx90a:sramecc+:xnack+"]` |
| `platforms = ["Windows"]` | case matters | `["windows"]` |
| `exclude: ["-Atomic.*"]` in a tier file | the parser adds the `-` itself | `["Atomic.*"]` |
| `exclude: ["Full/Conv"]` in a tier file | every GoogleTest name has a `.` | `["Full/Conv.*"]` |
| `exclude: ["*shared"]`, beside an anchor `&shared` | a quoted alias is plain text | `exclude: *shared` |
| `=Conv.Slow` in a filter file | only `-` excludes | `-Conv.Slow` |
| `WIN MAC` in an expectation | no machine has both tags | a line for each |
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["Conv.*:Gemm.*"]
        reason = "The kernel hangs"
        """,
        mend=(":", '", "'),
    ),
)
