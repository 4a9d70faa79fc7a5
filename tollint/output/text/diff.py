"""`diff` for people."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tollint.diff.model import WEAKENING, Change, Diff, FileDiff
from tollint.output import phrases
from tollint.output.text.page import Page
from tollint.resolve.dtypes import name_dtype
from tollint.rules.targets import describe
from tollint.wording import count, listed, quoted

_MOST_GROUPS = 30
_MOST_EXAMPLES = 3
_STYLES = dict.fromkeys(WEAKENING, "warning") | {"tightened": "good", "unskipped": "good", "selected": "good"}


def add_diff(page: Page, diff: Diff, *, verbose: bool) -> None:
    for file in diff.files:
        if file.changes or file.dormant or file.remarks or file.status == "renamed":
            add_file(page, file, verbose=verbose)
            page.gap()
    page.line((f"{phrases.verdict(diff)}.", "bold" if diff.changes else "good"))
    if any(not file.has_names for file in diff.files):
        how = "Compared by filter" if diff.changes else "Proved for every name"
        page.line(f"{how}, with Linux globs. For test names, give --tests, --bundles or --sources.")
    elif not diff.changes:
        page.line(phrases.scope_of(diff))
    if diff.unjudged:
        page.line(f"{phrases.UNJUDGED} {listed(diff.unjudged, most=len(diff.unjudged) if verbose else 3)}.")


def add_file(page: Page, file: FileDiff, *, verbose: bool) -> None:
    page.line((file.path, "bold"), phrases.file_status(file, file.old_path or ""))
    for remark in file.remarks:
        page.line("  ", ("note: ", "note"), remark)
    real = [change for change in file.changes if not change.hypothetical]
    for change in real if verbose else real[:_MOST_GROUPS]:
        page.gap()
        _add_change(page, file, change, verbose=verbose)
    remarks = list(_remarks(file, [] if verbose else real[_MOST_GROUPS:], verbose=verbose))
    if remarks and real:
        page.gap()
    for remark in remarks:
        page.line("  ", remark)


def _remarks(file: FileDiff, hidden: list[Change], *, verbose: bool) -> Iterator[str]:
    if hidden:
        kinds = listed(
            f"{number:,} {kind}" for kind, number in Counter(change.kind for change in hidden).items()
        )
        yield f"{count(len(hidden), 'more group')} ({kinds}); --verbose lists them."
    if hypothetical := sum(change.hypothetical for change in file.changes):
        changes = count(hypothetical, "hypothetical change")
        yield f"{changes}, for names that match two unrelated filters; see --format json."
    for edit in file.dormant if verbose else file.dormant[:_MOST_GROUPS]:
        change = edit.change
        filters = listed(map(quoted, change.filters), most=len(change.filters) if verbose else 2)
        yield f"{change.kind} {phrases.dormancy(edit)}: {filters} ({_lines(change)})"
    if not verbose and (more := len(file.dormant[_MOST_GROUPS:])):
        yield f"{count(more, 'more edit')} without a known test; --verbose lists them."


def _add_change(page: Page, file: FileDiff, change: Change, *, verbose: bool) -> None:
    heading = (change.kind, _STYLES.get(change.kind, "note")), (f": {phrases.size(change)}", "bold")
    page.line("  ", *heading, " on Windows" if change.platform == "windows" else "")
    for label, values in _fields(file, change, most=None if verbose else _MOST_EXAMPLES):
        page.field(label, *values)


def _fields(file: FileDiff, change: Change, most: int | None) -> Iterator[tuple[str, Sequence[str]]]:
    yield from ((key, [text]) for key, text in phrases.value_changes(change))
    if cell := change.tier:
        sizes = (
            "" if cell.size_before is None else f": {count(cell.size_before, 'test')} to {cell.size_after:,}"
        )
        yield "tier", [f"{cell}{sizes}"]
    elif change.kind == "validator":
        yield "from", [phrases.validator(change.before)]
        yield "to", [phrases.validator(change.after)]
        yield "dtypes", [counts] if (counts := phrases.dtype_counts(change)) and not change.dtype else []
    elif change.kind in ("overridden", "restored"):
        yield "from", [phrases.grade(change.before)]
        yield "to", [phrases.grade(change.after)]
    elif change.kind in ("added", "removed") and (change.before or change.after):
        yield "override", [phrases.grade(change.before or change.after)]
    elif change.difference:
        yield "key", [phrases.difference(*change.difference)]
    elif change.kind == "undecided" and not change.reasons:
        yield "note", ["a proof ran out of budget, so names that these filters match may or may not change"]
    yield "cause", [change.cause] if change.cause else []
    yield "engine", [change.engine] if change.engine else []
    yield "note", list(phrases.warnings(change))
    yield "meaning", list(_meaning(change))
    if change.tensors:
        yield (
            "tensors",
            [
                listed(change.tensors, most=most or len(change.tensors))
                + (f" ({change.dtype})" if change.dtype else "")
            ],
        )
    if change.targets:
        yield (
            "skipped" if change.kind in ("added", "removed") else "on",
            [describe(change.targets, file.targets)],
        )
    yield "reason", change.reasons
    yield "rule", [lines] if (lines := _lines(change)) else []
    yield "filters", _some(change.filters, most)
    yield "example", [change.example] if change.example else []
    yield (
        "tests",
        [
            f"{name} (was {change.renamed[name]})" if name in change.renamed else name
            for name in _some(change.tests, most)
        ],
    )


def _meaning(change: Change) -> Iterator[str]:
    if change.kind in ("validator", "added", "removed") or not (change.after and change.after.tolerance):
        return
    yield phrases.zero_output(change.after.tolerance, change.before.tolerance if change.before else None)
    names = change.tests or change.filters
    dtypes = (
        [change.dtype] if change.dtype else dict.fromkeys(map(name_dtype, names[:: len(names) // 200 + 1]))
    )
    yield from filter(None, (phrases.steps(change.after.tolerance, dtype) for dtype in dtypes))


def _lines(change: Change) -> str:
    def lines(numbers: Sequence[int]) -> str:
        return f"line{'s' * (len(numbers) > 1)} {listed(numbers)}"

    new = [lines(change.new_lines)] if change.new_lines else []
    old = (
        [f"old {lines(change.old_lines)}"]
        if change.old_lines and change.old_lines != change.new_lines
        else []
    )
    return ", in place of ".join([*new, *old])


def _some(items: Sequence[str], most: int | None) -> Sequence[str]:
    return (
        items
        if most is None or len(items) <= most + 1
        else [*items[:most], f"and {len(items) - most:,} more"]
    )
