"""`coverage` for people: a few rows for each engine, and a column for each set of alike targets."""

from collections.abc import Mapping, Sequence

from tollint.commands.coverage.work import Coverage
from tollint.output.page import Page
from tollint.output.targets import briefly
from tollint.wording import count, listed, quoted

_MEASURES = {
    "runs": "run",
    "claimed": "  claimed",
    "loosened": "  loosened",
    "overridden": "  overridden",
    "skipped": "skipped",
    "deselected": "in no tier",
    "dropped": "disabled or unloadable",
}
_WIDEST_HEADINGS = 70
_MOST_EXAMPLES = 3


def add_coverage(page: Page, coverage: Coverage, *, asked: str, tier: str | None, with_skips: bool) -> None:
    """`asked` holds the arguments that narrowed the question, if any did."""
    if asked:
        page.line(f"These counts are only for {asked}.")
        page.gap()
    _add_table(page, coverage, _MEASURES | ({"deselected": f"not in {tier}"} if tier else {}))
    for engine in coverage.engines:
        if not engine.is_in_ci:
            page.gap()
            page.line(f"{engine.name} is not in CI, because it has no tier file.")
    if with_skips:
        _add_skips(page, coverage)
    page.gap()
    there = " there" if asked else ""
    if nowhere := coverage.nowhere:
        verb = "runs" if len(nowhere) == 1 else "run"
        _add_list(page, nowhere, f"{'never ' if asked else ''}{verb}{there or ' nowhere'}", "--nowhere")
    else:
        page.line((f"Every test runs{there or ' somewhere'}.", "good"))
    if unclaimed := coverage.unclaimed:
        verb, them = ("runs", "it") if len(unclaimed) == 1 else ("run", "them")
        what = f"{verb}{there} without a support claim, so an engine could skip {them} silently"
        _add_list(page, unclaimed, what, "--unclaimed")


def _add_table(page: Page, coverage: Coverage, measures: Mapping[str, str]) -> None:
    """Put the small columns first, so that a large one can be named as the rest of its family."""
    columns = sorted(coverage.columns, key=len)
    places = [
        briefly(column, coverage.targets, [target for earlier in columns[:at] for target in earlier])
        for at, column in enumerate(columns)
    ]
    is_lettered = len(columns) > 1 and len("  ".join(places)) > _WIDEST_HEADINGS
    letters = [chr(ord("A") + at) if at < 26 else str(at + 1) for at in range(len(columns))]
    rows = [["engine", "tests", *(letters if is_lettered else places)]]
    for engine in (engine for engine in coverage.engines if engine.is_in_ci):
        cells = [engine.counts.get(column[0]) for column in columns]
        for field, measure in measures.items():
            if field == "runs" or any(cell and getattr(cell, field) for cell in cells):
                numbers = (f"{getattr(cell, field):,}" if cell else "-" for cell in cells)
                rows.append([engine.name if field == "runs" else "", measure, *numbers])
    if len(rows) == 1:
        return
    page.table(rows, words=2)
    if is_lettered:
        page.gap()
        for letter, place in zip(letters, places, strict=True):
            page.field(letter, place, indent=0, width=3)


def _add_skips(page: Page, coverage: Coverage) -> None:
    page.gap()
    arch, uses = coverage.targets[0].arch, [(one, use) for one in coverage.engines for use in one.skips]
    page.line((f"These skips apply on {arch}:" if uses else f"No config has a skip for {arch}.", "bold"))
    for engine, (skip, platforms, tests) in uses:
        archs = listed((quoted(text) for text, _ in skip.archs), most=50) or "every arch"
        only = f" on {platforms[0].title()}" if len(skip.platforms) == 1 else ""
        page.line(
            "  ",
            (f"{engine.config}:{skip.line}", "frame"),
            f" ({archs}{only}) skips {count(tests, 'test') if tests else 'no further test'}: {skip.reason}",
        )


def _add_list(page: Page, names: Sequence[str], what: str, flag: str) -> None:
    more = f" Add {flag} to list them all." if len(names) > _MOST_EXAMPLES else ""
    page.line((f"{count(len(names), 'test')} {what}.", "bold"), more)
    for name in names[:_MOST_EXAMPLES]:
        page.line("  ", name)
