from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, Example
from tollint.wording import phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    """Report the first positive pattern that seems to lack its `-`, unless it cannot match in any case."""
    strays = context.rules.stray_includes
    if not strays:
        return
    unmatchable = {finding.span for finding in context.findings_of(context.checks["unmatchable"])}
    strays = [written for written in strays if written.span not in unmatchable]
    if not strays:
        return
    text = strays[0].text
    which = "it matches" if len(strays) == 1 else f"the {len(strays):,} such lines match"
    yield context.about_filter(
        CHECK,
        strays[0],
        phrase("{} has no `-` in a file of excludes, so only the tests that {} run", quoted(text), which),
        phrase("did you mean {}?", quoted(f"-{text}")),
        suggestions=(f"-{text}",),
    )


CHECK = Check(
    "stray-include",
    "warning",
    "A line in a filter file of excludes lacks its `-`, and so stops nearly every test.",
    """
Once a [filter file](formats.md) has a positive pattern, only the tests that such patterns match run.

Chromium's presubmit warns of every file that has both kinds of pattern. tollint warns only if most of the
excludes lie outside the positive patterns, and so do nothing. A suite with a few exceptions is fine.
""",
    find,
    Example(
        """
        -Conv.Backward
        Gemm.Large
        """,
        mend=("Gemm", "-Gemm"),
        path="gpu.filter",
        beside={"tollint.toml": 'filters = ["gpu.filter"]\n'},
    ),
    aspects=("skip",),
)
