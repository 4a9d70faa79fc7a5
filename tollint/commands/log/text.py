"""`log` for people."""

from collections.abc import Iterator

from tollint.commands.log.work import Log, LogEntry
from tollint.diff.model import WEAKENING, Change, FileDiff
from tollint.output import phrases
from tollint.output.page import Page
from tollint.output.targets import describe
from tollint.wording import count, listed, quoted

_MOST_GROUPS = 8
_INDENT = " " * 4


def add_log(page: Page, log: Log, *, verbose: bool) -> None:
    for entry in log.entries:
        _add_entry(page, entry, verbose=verbose, with_tests=log.test is None)
        page.gap()
    changed = sum(not entry.fault for entry in log.entries)
    broken = len(log.entries) - changed
    page.line(
        (f"{changed:,} of {count(log.commits_read, 'commit')} to {log.path} changed ", "bold"),
        (log.test or "effective settings", "bold"),
        f", and {broken:,} left the file broken." if broken else ".",
    )
    if not log.has_names:
        page.line(
            "Compared by filter, with Linux globs. For test names, give --tests, --bundles or --sources."
        )


def _add_entry(page: Page, entry: LogEntry, *, verbose: bool, with_tests: bool) -> None:
    commit, diff = entry.commit, entry.diff
    page.line((commit.id[:12], "frame"), f" {commit.date.date()} ", (commit.subject, "bold"))
    if diff.status != "modified":
        paths = f"{diff.old_path} to {diff.path}" if diff.old_path else diff.path
        page.line("  ", (f"{diff.status} {paths}", "faint"))
    if entry.fault:
        until = f" until {entry.mended_in.id[:12]}" if entry.mended_in else ""
        page.line("  ", (f"broken{until}", "error"), f": {entry.fault}")
    real = [change for change in diff.changes if not change.hypothetical]
    groups = [*real, *(edit.change for edit in diff.dormant)]
    for index, change in enumerate(groups if verbose else groups[:_MOST_GROUPS]):
        style = "warning" if change.kind in WEAKENING else "note"
        page.line("  ", (change.kind, style), f": {'; '.join(_what(diff, change))}")
        if with_tests:
            caveat = " (may affect tests that the sources lack)" if index >= len(real) else ""
            for text in _whom(change, verbose=verbose):
                page.line(_INDENT, (text + caveat, "faint"))
    if not verbose and (hidden := groups[_MOST_GROUPS:]):
        page.line(f"  {count(len(hidden), 'more group')}; --verbose lists them.")
    if hypothetical := len(diff.changes) - len(real):
        page.line(
            f"  {count(hypothetical, 'hypothetical change')}, for names that match two unrelated filters"
        )


def _what(diff: FileDiff, change: Change) -> Iterator[str]:
    if change.tier:
        yield f"{'from' if change.kind == 'deselected' else 'for'} {change.tier}"
    elif change.tolerances:
        yield from (f"{key} {text}" for key, text in phrases.value_changes(change))
    elif change.kind == "validator":
        yield f"{phrases.validator(change.before)} to {phrases.validator(change.after)}"
    elif change.before or change.after:
        yield f"from {phrases.grade(change.before)} to {phrases.grade(change.after)}"
    elif change.difference:
        yield phrases.difference(*change.difference)
    elif change.kind == "undecided":
        yield "a proof ran out of budget"
    if change.tensors:
        yield listed(change.tensors, most=2) + (f" ({change.dtype})" if change.dtype else "")
    if change.targets:
        yield f"on {describe(change.targets, diff.targets, most=4)}"
    if change.platform:
        yield "on Windows"
    yield from map(quoted, change.reasons)
    yield from phrases.warnings(change)


def _whom(change: Change, *, verbose: bool) -> list[str]:
    names = change.tests or [f"names that match {quoted(text)}" for text in change.filters]
    if verbose or len(names) < 3:
        return list(names)
    return [f"{names[0]} and {count(len(names) - 1, 'more test' if change.tests else 'more filter')}"]
