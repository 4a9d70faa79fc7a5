"""`coverage` for people: a few rows for each engine, and a column for each set of alike targets."""

from collections.abc import Sequence

from tollint.commands.coverage import Coverage
from tollint.output.text.page import Page
from tollint.rules.targets import describe
from tollint.wording import count, listed, quoted

_MEASURES = {
    "runs": "run",
    "claimed": "  claimed",
    "loosened": "  loosened",
    "overridden": "  overridden",
    "skipped": "skipped",
    "deselected": "in no tier",
    "dropped": "cannot run",
}
_WIDEST_HEADING = 16
_MOST_EXAMPLES = 3


def add_coverage(page: Page, coverage: Coverage, *, with_skips: bool) -> None:
    _add_table(page, coverage)
    if idle := [engine.name for engine in coverage.engines if not engine.is_in_ci]:
        page.gap()
        page.line(f"Not in CI, for want of a tier file: {listed(idle, most=len(idle))}.")
    if with_skips:
        _add_skips(page, coverage)
    page.gap()
    _add_list(page, coverage.nowhere, "run nowhere", "--nowhere", "Every test runs somewhere.")
    _add_list(
        page,
        coverage.unclaimed,
        "run without a claim, so an engine could skip them silently",
        "--unclaimed",
        "",
    )


def _add_table(page: Page, coverage: Coverage) -> None:
    columns = coverage.columns
    every = [target for column in columns for target in column]
    every.sort(key=list({target: None for engine in coverage.engines for target in engine.counts}).index)
    places = [describe(column, every) for column in columns]
    is_lettered = len(columns) > 1 and max(map(len, places)) > _WIDEST_HEADING
    headings = (
        [chr(ord("A") + at) if at < 26 else str(at + 1) for at in range(len(columns))]
        if is_lettered
        else places
    )
    rows = [["engine", "tests", *headings]]
    for engine in coverage.engines:
        cells = [engine.counts.get(column[0]) for column in columns] if engine.is_in_ci else []
        for field, measure in _MEASURES.items() if cells else ():
            if field == "runs" or any(cell and getattr(cell, field) for cell in cells):
                numbers = (f"{getattr(cell, field):,}" if cell else "-" for cell in cells)
                rows.append([engine.name if field == "runs" else "", measure, *numbers])
    page.table(rows, words=2)
    if is_lettered:
        page.gap()
        for heading, place in zip(headings, places, strict=True):
            page.field(heading, place, indent=0, width=3)


def _add_skips(page: Page, coverage: Coverage) -> None:
    page.gap()
    uses = [(engine, use) for engine in coverage.engines for use in engine.skips]
    page.line(("Skips that apply on this GPU:" if uses else "No skip applies on this GPU.", "bold"))
    for engine, (skip, platforms, tests) in uses:
        archs = listed(quoted(text) for text, _ in skip.archs) or "every arch"
        only = f" on {platforms[0].title()}" if skip.platforms and len(platforms) == 1 else ""
        page.line(
            "  ",
            (f"{engine.config}:{skip.line}", "frame"),
            f": {count(tests, 'test')}, for {archs}{only}: {skip.reason}",
        )


def _add_list(page: Page, names: Sequence[str], what: str, flag: str, otherwise: str) -> None:
    if names:
        verb = what.replace("run ", "runs ", 1).replace("them", "it") if len(names) == 1 else what
        more = f" {flag} lists them all." if len(names) > _MOST_EXAMPLES else ""
        page.line((f"{count(len(names), 'test')} {verb}.", "bold"), more)
        for name in names[:_MOST_EXAMPLES]:
            page.line("  ", name)
    elif otherwise:
        page.line((otherwise, "good"))
