"""`tiers` for people: a row for each tier and arch label, and a column for each platform."""

from collections import defaultdict

from tollint.commands.tiers import Tiers
from tollint.output.text.page import Page


def add_tiers(page: Page, tiers: Tiers) -> None:
    platforms = sorted({row.platform for row in tiers.rows})
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for suite, platform, size, _ in tiers.rows:
        rows[suite.tier, suite.arch or "(plain)"][platform] = (
            f"{size:,}" if suite.gtest_filter else "0 (left out)"
        )
    table = [
        ["tier", "arch", *platforms],
        *([*key, *(sizes.get(p, "-") for p in platforms)] for key, sizes in rows.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for index, row in enumerate(table):
        cells = (
            text.ljust(width) if i < 2 else text.rjust(width)
            for i, (text, width) in enumerate(zip(row, widths, strict=True))
        )
        page.line(("  ".join(cells), "" if index else "bold"))
    if any("-" in row[2:] for row in table):
        page.gap()
        page.line(
            "-: no variant for this label on this platform, so CI takes a broader one or the plain tier."
        )
