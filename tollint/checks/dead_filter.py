from collections.abc import Iterator

from tollint.findings import Finding
from tollint.harness import PLATFORMS
from tollint.lint.context import Check, Context
from tollint.wording import count, quoted


def find(context: Context) -> Iterator[Finding]:
    dead = [written for written, verdict in context.verdicts() if verdict.state == "dead"]
    repairs = context.repairs([written.text for written in dead])
    catalog, dialects = context.evaluation.catalog, context.rules.dialects
    for written in dead:
        message = f"{quoted(written.text)} matches no test"
        if platforms := [p for p in PLATFORMS if catalog.matching(written.text, dialects[p])]:
            remedy = (
                f"it would on {platforms[0].title()}, which reads letter case, brackets and `;` otherwise"
            )
            yield context.about_filter(CHECK, written, f"{message} where its entry applies", remedy)
        elif repair := repairs.get(written.text):
            remedy = f"did you mean {quoted(repair.text)}? It matches {count(repair.tests, 'test')}"
            yield context.about_filter(CHECK, written, message, remedy, suggestions=(repair.text,))
        else:
            remedy = "remove it, or list its tests under `external-tests` in the settings"
            yield context.about_filter(CHECK, written, message, remedy)


CHECK = Check(
    "dead-filter",
    "warning",
    "A filter matches no test, on either platform.",
    """
The tests were renamed or removed, or the filter has a typo. A filter must match the whole name,
`Prefix/Suite.Test/Param`, so a bare suite name is dead, and so is a regular expression.

A suggested repair always matches at least one test.

A filter is only as dead as the name sources are complete. For tests that no source holds, set
`external-tests`: a filter that lies inside those globs is never dead.

In a tier file, `*DISABLED*`, `Smoke/*` and `Quick/*` are kept on purpose and never reported.
""",
    find,
    names="needed",
)
