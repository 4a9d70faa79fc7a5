from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context


def find(context: Context) -> Iterator[Finding]:
    evaluation = context.evaluation
    for finding in context.rules.unmatchable(context.settings.platforms_in_use):
        # RegisterTest takes any name, so a real test outranks what names are usually like.
        is_refuted = (
            finding.filter is not None
            and context.inventory
            and evaluation.catalog.matching(finding.filter, evaluation.dialects[0])
        )
        if not is_refuted:
            yield finding


CHECK = Check(
    "unmatchable",
    "error",
    "A filter, arch or platform can never match.",
    """
| Written | Why it fails | Write |
|---|---|---|
| `filters = ["A.*:B.*"]` | `:` is an ordinary character | `["A.*", "B.*"]` |
| `filters = ["-Slow*"]` | so is a leading `-` | the tests that are meant |
| `archs = ["gfx110X"]`, `["gfx11*"]` | archs are substrings, not globs | `["gfx110"]`, `["gfx11"]` |
| `archs = ["MI300"]` | devices report their gfx name | `["gfx942"]` |
| `archs = ["gfx90a:xnack+"]` | `:sramecc+` stands between the two | `["gfx90a:sramecc+:xnack+"]` |
| `platforms = ["Windows"]` | case matters | `["windows"]` |
| `exclude: ["-Atomic.*"]` in a tier file | the parser adds the one `-` that counts | `["Atomic.*"]` |
""",
    find,
)
