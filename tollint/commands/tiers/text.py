"""`tiers` for people: a row for each tier and arch label, and a column for each platform."""

from collections import defaultdict

from tollint.commands.tiers.work import Tiers
from tollint.output.page import Page


def add_tiers(page: Page, tiers: Tiers) -> None:
    platforms = sorted({row.platform for row in tiers.rows})
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for suite, platform, size, _ in tiers.rows:
        shown = "unknown" if size is None else f"{size:,}"
        rows[suite.tier, suite.arch or "(any)"][platform] = shown if suite.gtest_filter else "0 (left out)"
    table = [
        ["tier", "arch", *platforms],
        *([*key, *(sizes.get(p, "-") for p in platforms)] for key, sizes in rows.items()),
    ]
    page.table(table, words=2)
    if any("-" in row[2:] for row in table):
        page.gap()
        page.line("A dash means that the arch has no block for that platform, so CI uses a broader row.")
