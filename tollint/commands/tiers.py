"""`tiers`: the tests that each tier runs, by arch and platform."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.commands.resolve import no_names
from tollint.errors import TollintError
from tollint.formats.tiers.model import Cell, TierFile
from tollint.harness import TIER_FILE_SUFFIX, Platform
from tollint.names.inventory import has_names
from tollint.project.discovery import find_files, one_file, usable
from tollint.project.workspace import Workspace
from tollint.resolve.catalog import Catalog
from tollint.resolve.selection import DISABLED, matching, selected, tier_globs
from tollint.settings.model import Settings
from tollint.tree.patterns import PathPattern
from tollint.wording import listed, nearest, quoted


class Selection(NamedTuple):
    cell: Cell
    size: int
    tests: Sequence[str] | None
    """Sorted, if they were asked for."""


class Tiers(NamedTuple):
    path: str
    selections: Sequence[Selection]
    remarks: Sequence[str]


class Membership(NamedTuple):
    """Whether one cell runs one test."""

    path: str
    cell: Cell
    runs: bool
    why: str


def open_tier_file(workspace: Workspace, path: str) -> tuple[Path, TierFile]:
    found = one_file(workspace.tree, path)
    if not found.is_tier_file:
        raise TollintError(f"{path} is not a tier file", "name a test_categories*.yaml file")
    file = found.load_tiers()
    if file.foreign:
        raise TollintError(f"{path} holds {file.foreign}, and tollint reads only GoogleTest filters")
    usable(file.outline)
    return found.path, file


def chosen_cells(
    file: TierFile, name: str | None, arch: str | None, platforms: Sequence[Platform]
) -> list[Cell]:
    """With an arch, the variants that CI would pick for it."""
    names = [tier.name for tier in file.tiers]
    if name is not None and name not in names:
        meant = nearest(name, names)
        hint = f"did you mean {meant}?" if meant else f"it has {listed(names, most=20) or 'none'}"
        raise TollintError(f"{file.outline.source.path} has no tier {name}", hint)
    cells = (
        [file.cell(each, arch, platform) for each in names for platform in platforms]
        if arch
        else file.cells(platforms)
    )
    return [cell for cell in cells if cell and name in (None, cell.tier.name)]


def tiers(
    workspace: Workspace, path: Path, file: TierFile, cells: Sequence[Cell], *, with_tests: bool
) -> Tiers:
    inventory = workspace.names.inventory(workspace.settings_for(path), path, [workspace.tree])
    if not has_names(inventory):
        raise no_names(inventory)
    catalog = Catalog(inventory.names, tier_globs(file), inventory.families)
    rows = [selected(catalog, cell) for cell in cells]
    selections = [
        Selection(cell, len(some), catalog.named(some) if with_tests else None)
        for cell, some in zip(cells, rows, strict=True)
    ]
    return Tiers(file.outline.source.path, selections, inventory.remarks)


def tier_files_for(
    workspace: Workspace, config: Path, settings: Settings, given: Sequence[str]
) -> list[TierFile]:
    """Those given. Else those in the settings or near the config, but for any that is closer to another."""
    if given:
        return [open_tier_file(workspace, path)[1] for path in given]
    nearby = [PathPattern(folder, f"*{TIER_FILE_SUFFIX}") for folder in list(config.parents)[:2]]
    found = [
        file for file in find_files(workspace.tree, settings.tiers or nearby).values() if file.is_tier_file
    ]
    places = [*workspace.settings.patterns("configs"), PathPattern.literal(config.parent)] if found else []
    configs = [
        config,
        *(path for path, file in find_files(workspace.tree, places).items() if not file.is_tier_file),
    ]
    own = (
        file.load_tiers()
        for file in found
        if _closeness(file.path, config) == max(_closeness(file.path, other) for other in configs)
    )
    return [file for file in own if not file.outline.fatal_faults]


def _closeness(tier_file: Path, config: Path) -> tuple[int, bool]:
    shared_folders = sum(folder in config.parents for folder in tier_file.parents)
    return shared_folders, tier_file.name.startswith(f"{config.stem}_")


def memberships(file: TierFile, test: str, settings: Settings) -> Iterator[Membership]:
    catalog = Catalog([test], tier_globs(file))
    for cell in chosen_cells(file, None, next(iter(settings.devices), None), settings.platforms_in_use):
        selecting, excluding = ([text for text in texts if matching(catalog, [text])] for texts in cell.globs)
        runs = bool(selected(catalog, cell))
        if cell.is_left_out:
            why = "the arch's blocks leave the tier out"
        elif not selecting:
            why = "no pattern matches"
        elif excluding:
            why = f"excluded by {quoted(excluding[0])}"
        else:
            why = (
                f"by {quoted(selecting[0])}" if runs or not matching(catalog, DISABLED) else "it is disabled"
            )
        yield Membership(file.outline.source.path, cell, runs, why)
