"""Which tests each tier runs."""

from collections.abc import Iterable

from pyroaring import BitMap

from tollint.formats.tiers.model import Cell, TierFile
from tollint.resolve.catalog import Catalog
from tollint.resolve.partition import union

DISABLED = ("DISABLED_*", "*/DISABLED_*", "*.DISABLED_*")
"""The tests that GoogleTest leaves out whatever the filter says."""


def tier_globs(*files: TierFile) -> list[str]:
    """All that a catalog needs, to resolve these files."""
    as_run = (text for file in files for cell in file.cells() for texts in cell.globs for text in texts)
    return [*DISABLED, *(text for file in files for text in file.outline.filter_texts), *as_run]


def matching(catalog: Catalog, texts: Iterable[str]) -> BitMap:
    return union(catalog.matching(text, "linux") for text in texts)


def left_out_globs(cell: Cell) -> list[str]:
    return [*cell.globs.excluding, *(() if cell.tier.runs_disabled else DISABLED)]


def selected(catalog: Catalog, cell: Cell | None) -> BitMap:
    return (
        matching(catalog, cell.globs.selecting) - matching(catalog, left_out_globs(cell))
        if cell
        else BitMap()
    )
