from collections.abc import Iterator, Sequence

from tollint.findings import MOST_RELATED, Finding, Fix, Related
from tollint.harness import PLATFORMS
from tollint.lint.context import Check, Context, Example
from tollint.lint.ignores import DIRECTIVE
from tollint.matching.dialects import Dialect, filter_patterns
from tollint.matching.prove import Budget, UndecidedError, find_name, suspects
from tollint.rules.model import Rule, Written
from tollint.wording import listed, phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    """Report each filter that adds nothing to the others of its entry.

    The proofs share one budget, which lives in this call and is spent in the file's own order.
    """
    budget = Budget()
    for entry in context.rules.entries:
        if len(entry.filters) > 1 and entry.has_independent_filters:
            yield from _in_entry(context, entry, budget)


def _in_entry(context: Context, entry: Rule, budget: Budget) -> Iterator[Finding]:
    """Report each filter of an entry that repeats another, or that the others cover."""
    kept: dict[str, Written] = {}
    for written in entry.filters:
        if (first := kept.setdefault(written.text, written)) is not written:
            yield _finding(context, entry, written, "is already in this entry", [first])
    # The fix claims to change nothing anywhere, so the settings' platforms do not narrow the proof.
    dialects = context.dialects_on(list(filter(entry.applies_on, PLATFORMS)) or PLATFORMS)
    for written in _candidates(list(kept.values()), dialects[0]):
        others = [other for other in kept.values() if other is not written]
        try:
            covering = _covering(written, others, dialects, budget)
        except UndecidedError:
            yield context.undecided(CHECK, written.span, written.text)
            continue
        if covering:
            del kept[written.text]  # two filters that cover each other must not both go
            named = listed((quoted(other.text) for other in covering), most=2)
            yield _finding(
                context,
                entry,
                written,
                phrase("adds nothing to {}, whatever the tests are called", named),
                covering,
            )


def _candidates(filters: list[Written], dialect: Dialect) -> list[Written]:
    """List the filters that share a name with another filter, the last first."""
    patterns = {written: filter_patterns(written.text, dialect) for written in filters}
    every = [pattern for some in patterns.values() for pattern in some]
    suspected = suspects(every)
    has_repeats = len(set(every)) < len(every)
    return [
        written
        for written in reversed(filters)
        if has_repeats or all(len(suspected[pattern]) > 1 for pattern in patterns[written])
    ]


def _covering(
    written: Written, others: Sequence[Written], dialects: Sequence[Dialect], budget: Budget
) -> list[Written]:
    """Return some of `others` that together match every name that `written` does, or else none."""
    covering: set[Written] = set()
    for dialect in dialects:
        owners = {p: other for other in reversed(others) for p in filter_patterns(other.text, dialect)}
        for pattern in filter_patterns(written.text, dialect):
            name, blockers = find_name([pattern], list(owners), budget)
            if name is not None:
                return []
            covering.update(owners[blocker] for blocker in blockers)
    return sorted(covering, key=lambda other: other.span)


def _finding(context: Context, entry: Rule, written: Written, why: str, covering: list[Written]) -> Finding:
    return context.about_filter(
        CHECK,
        written,
        phrase("{} {} (proved)", quoted(written.text), why),
        "remove the filter",
        related=tuple(
            Related(other.span, "this already matches its tests") for other in covering[:MOST_RELATED]
        ),
        fix=_removal(context, entry, written),
        proved=True,
    )


def _removal(context: Context, entry: Rule, written: Written) -> Fix | None:
    """Return the fix that takes a filter out, or None if that is not safe."""
    source, span = context.rules.source, written.span
    if DIRECTIVE.search(source.line_text(source.position(span.end).line)):
        return None  # an ignore comment for this filter would stay behind, and then hold for the whole entry
    edits = context.rules.removal(entry, written)
    return Fix(phrase("remove {}", quoted(written.text)), edits, safe=True) if edits else None


CHECK = Check(
    "redundant-filter",
    "warning",
    "A filter is repeated, or the entry's other filters already match all that it can.",
    """
tollint proves this for every possible test name, on Linux and on Windows. Removing the filter therefore
changes nothing, and `--fix` removes it.

In a tier file this is a note, since those lists often name a suite on purpose beside a wider pattern.
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["*Conv*", "*ConvFwd*"]
        reason = "The kernel hangs"
        """,
        mend=(', "*ConvFwd*"', ""),
    ),
)
