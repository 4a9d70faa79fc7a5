from collections import Counter
from collections.abc import Iterator

from tollint.findings import Finding
from tollint.harness import DISABLED_GLOBS
from tollint.lint.context import Check, Context
from tollint.matching.dialects import GOOGLETEST
from tollint.resolve.partition import union
from tollint.settings.model import Settings
from tollint.wording import count, listed, quoted


def find(context: Context) -> Iterator[Finding]:
    evaluation, rules = context.evaluation, context.rules
    if rules.fatal_faults:
        return
    catalog = evaluation.catalog
    rankings = {one for scope in rules.scopes(Settings()) for one in evaluation.rankings("selection", scope)}
    disabled = (catalog.matching(text, GOOGLETEST) for text in DISABLED_GLOBS)
    rows = catalog.rows - union([*disabled, *map(evaluation.offered, rankings)])
    if rows:
        starts = Counter(_start(catalog.names[row]) for row in rows)
        patterns = [f"{start}*" for start, _ in starts.most_common()]
        example = next(name for row in rows if f"{_start(name := catalog.names[row])}*" == patterns[0])
        yield Finding(
            CHECK.name,
            context.rules.source,
            rules.headline,
            f"no tier's patterns match {count(len(rows), 'test')}, such as {example}",
            f"add {listed(map(quoted, patterns[:3]), last='or')} to a tier, or an ignore comment",
            suggestions=tuple(patterns[:3]),
            extent=dict.fromkeys(patterns, 0),  # one more test of an old kind is no new mistake
        )


def _start(name: str) -> str:
    """Up to the end of the instantiation prefix, the bundle's tier folder, or the suite."""
    suite = name.partition(".")[0]
    mark = next((mark for mark in "/_" if mark in suite), ".")
    return suite.partition(mark)[0] + mark


CHECK = Check(
    "untiered-tests",
    "warning",
    "Some tests are in no tier.",
    """
No tier's `test_patterns` match them, so CI never runs them. This happens when tests gain a new kind of
name: `Smoke/*` takes no bundle, since those are called `quick_...`.

`DISABLED_` tests do not count, and neither do tests that a tier matches and then excludes.
""",
    find,
    names="needed",
    aspects=("selection",),
)
