from collections.abc import Iterator

from tollint.findings import Finding
from tollint.harness import PLATFORMS
from tollint.lint.context import Check, Context, Example
from tollint.lint.successors import Offer, after_renames
from tollint.rules.model import Written
from tollint.wording import count, listed, phrase, quoted

_PLURAL = "match no test"


def find(context: Context) -> Iterator[Finding]:
    dead = [written for written, status in context.filter_statuses() if status.state == "dead"]
    if not (dead and context.known_tests):
        return
    texts = [written.text for written in dead]
    renames = context.renames()
    offers = after_renames(texts, renames, context.known_tests) if renames and renames.old_names else {}
    repairs = context.repairs([text for text in texts if text not in offers])
    table = context.evaluation.table
    dialects = context.rules.dialects
    useless: set[Written] = set()
    for written in dead:
        message = phrase("{} matches no test", quoted(written.text))
        if platforms := [p for p in PLATFORMS if table.matching(written.text, dialects[p])]:
            remedy = phrase(
                "it would on {}, which reads letter case, brackets and `;` differently", platforms[0].title()
            )
            yield context.about_filter(CHECK, written, phrase("{} where its entry applies", message), remedy)
        elif offer := offers.get(written.text):
            yield _renamed(context, written, offer)
        elif repair := repairs.get(written.text):
            # To mend only the spelling of a stray include would leave a file that runs next to nothing.
            meant = f"-{repair.text}" if written in context.rules.stray_includes else repair.text
            remedy = phrase("did you mean {}? It matches {}", quoted(meant), count(repair.tests, "test"))
            yield context.about_filter(CHECK, written, message, remedy, suggestions=(meant,), plural=_PLURAL)
        else:
            useless.add(written)
    yield from _removals(context, useless)


def _renamed(context: Context, written: Written, offer: Offer) -> Finding:
    """Report a filter that is dead because the change renames its tests, with filters for the new names."""
    tests = "its test" if len(offer.tests) == 1 else f"its {len(offer.tests):,} tests"
    return context.about_filter(
        CHECK,
        written,
        phrase("{} matches no test, because this change renames {}", quoted(written.text), tests),
        phrase("write {} instead, to match {}", listed(map(quoted, offer.filters), most=3), min(offer.tests))
        + (f" and {len(offer.tests) - 1:,} more" if offer.tests[1:] else ""),
        suggestions=tuple(offer.filters),
        plural="match no test, because this change renames their tests",
    )


def _removals(context: Context, useless: set[Written]) -> Iterator[Finding]:
    """Advise removing the filters, or their whole entry if it would be left without any."""
    others = (context.findings_of(context.checks[name]) for name in ("unmatchable", "unported-rule"))
    mendable = {finding.span for findings in others for finding in findings if finding.suggestions}
    for entry in context.rules.entries:
        findings = [
            context.about_filter(
                CHECK, written, phrase("{} matches no test", quoted(written.text)), plural=_PLURAL
            )
            for written in entry.distinct_filters
            if written in useless
        ]
        going = sum(
            finding.span not in mendable and not any(ignore.silences(finding) for ignore in context.ignores)
            for finding in findings
        )
        removal = "remove the filter" if going == 1 else "remove each dead filter"
        if going == len(entry.distinct_filters):
            removal = entry.how_to_remove
        remedy = phrase(
            "{}, or if the tests do exist, list them under `external-tests` in the settings", removal
        )
        yield from (finding._replace(remedy=remedy) for finding in findings)


CHECK = Check(
    "dead-filter",
    "warning",
    "A filter matches no test, on Linux or on Windows.",
    """
The tests were renamed or removed, or the filter has a typo. A filter is a glob that must match the whole
name, such as `Prefix/Suite.Test/Param`. So a bare suite name matches nothing, and neither does a regular
expression.

tollint suggests another filter only if that matches a test. With `--since`, in the hook and in the
pull-request comment, it also knows which tests the change renames, and gives the filter for their new
names.

tollint calls a filter dead when it matches none of the tests that it can see. If you have tests that it
cannot see, list globs for them under `external-tests` in the settings. A filter that matches only names
within those globs is never reported.

Tier files keep `*DISABLED*`, `Smoke/*` and `Quick/*` on purpose, so these are never reported there.
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["Conv"]
        reason = "The kernel hangs"
        """,
        mend=('"Conv"', '"Conv.*"'),
        tests=["Conv.Forward"],
    ),
    names="needed",
)
