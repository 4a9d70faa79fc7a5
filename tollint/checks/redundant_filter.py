from collections.abc import Iterator, Sequence

from tollint.findings import MOST_RELATED, Finding, Fix, Related
from tollint.harness import PLATFORMS, Platform
from tollint.lint.context import Check, Context, Undecided
from tollint.lint.ignores import DIRECTIVE
from tollint.matching.prove import Budget, UndecidedError, find_name, suspects
from tollint.rules.model import Rule, Written
from tollint.rules.patterns import filter_patterns
from tollint.syntax.edits import remove_item, remove_yaml_item
from tollint.wording import listed, quoted


def find(context: Context) -> Iterator[Finding]:
    for entry in context.config.entries:
        # In a tier file a `-` changes the meaning of what follows it, which `unmatchable` reports.
        if len(entry.filters) > 1 and not (context.tiers and any("-" in text for text, _ in entry.filters)):
            yield from _in_entry(context, entry)


def _in_entry(context: Context, entry: Rule) -> Iterator[Finding]:
    kept: dict[str, Written] = {}
    for written in entry.filters:
        if (first := kept.setdefault(written.text, written)) is not written:
            yield _finding(context, entry, written, "is already in this entry", [first])
    # The fix claims to change nothing anywhere, so the settings' platforms do not narrow the proof.
    platforms = [platform for platform in PLATFORMS if entry.applies_on(platform)] or PLATFORMS
    for written in _candidates(list(kept.values()), platforms[0]):
        others = [other for other in kept.values() if other is not written]
        try:
            covering = _covering(written, others, platforms, context.budget)
        except UndecidedError:
            context.undecided.append(Undecided(CHECK.name, written.span, written.text))
            continue
        if covering:
            del kept[written.text]  # two filters that cover each other must not both go
            named = listed((quoted(other.text) for other in covering), most=2)
            yield _finding(
                context, entry, written, f"adds nothing to {named}, whatever the tests are called", covering
            )


def _candidates(filters: list[Written], platform: Platform) -> list[Written]:
    """Those of which another filter matches at least one name, the last first."""
    patterns = {written: filter_patterns(written.text, platform) for written in filters}
    every = [pattern for some in patterns.values() for pattern in some]
    suspected, has_twins = suspects(every), len(set(every)) < len(every)
    return [
        written
        for written in reversed(filters)
        if has_twins or all(len(suspected[pattern]) > 1 for pattern in patterns[written])
    ]


def _covering(
    written: Written, others: Sequence[Written], platforms: Sequence[Platform], budget: Budget
) -> list[Written]:
    """Some of `others` that together match every name that `written` does. Empty if there are none."""
    covering: set[Written] = set()
    for platform in platforms:
        owners = {p: other for other in reversed(others) for p in filter_patterns(other.text, platform)}
        for pattern in filter_patterns(written.text, platform):
            name, blockers = find_name([pattern], list(owners), budget)
            if name is not None:
                return []
            covering.update(owners[blocker] for blocker in blockers)
    return sorted(covering, key=lambda other: other.span)


def _finding(context: Context, entry: Rule, written: Written, why: str, covering: list[Written]) -> Finding:
    return context.about_filter(
        CHECK,
        written,
        f"{quoted(written.text)} {why} (proved)",
        "remove it",
        related=tuple(Related(other.span, "covers it") for other in covering[:MOST_RELATED]),
        fix=_removal(context, entry, written),
        proved=True,
    )


def _removal(context: Context, entry: Rule, written: Written) -> Fix | None:
    source, span = context.config.source, written.span
    if DIRECTIVE.search(source.line_text(source.position(span.end).line)):
        return None  # an ignore comment for this filter would stay behind, and then hold for the whole entry
    if context.tiers and (source[span].startswith("&") or not entry.header.holds(span)):
        return None  # it has aliases, or is one
    is_block_list = context.tiers and not source[entry.header].endswith("]")
    edits = remove_yaml_item(source, span) if is_block_list else remove_item(source, span)
    return Fix(f"remove {quoted(written.text)}", edits, safe=True) if edits else None


CHECK = Check(
    "redundant-filter",
    "warning",
    "A filter is repeated, or provably adds nothing to its entry.",
    """
In `filters = ["*Conv*", "*ConvFwd*"]` the second matches no name that the first does not. The proof holds
for every possible name on both platforms, so `--fix` removes the filter.
""",
    find,
    files="both",
)
