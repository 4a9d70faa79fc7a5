"""Tests that left or entered a tier."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tollint.diff.by_filter import readable
from tollint.diff.grades import EVERYTHING
from tollint.diff.model import Change, FileDiff, Kind, TierCell, worst_first
from tollint.diff.pairing import pair
from tollint.diff.witnesses import Claim, find_witnesses
from tollint.formats.tiers.model import Cell, TierFile
from tollint.harness import Platform
from tollint.matching.dialects import parse
from tollint.matching.prove import Budget
from tollint.names.inventory import Inventory, has_names
from tollint.resolve.catalog import Catalog
from tollint.resolve.selection import left_out_globs, selected, tier_globs
from tollint.settings.model import Settings


class TierSide(NamedTuple):
    file: TierFile
    inventory: Inventory | None = None


class _Moves(NamedTuple):
    """Between two versions of a cell: tests by name or, without names, filters with an example each."""

    left: dict[str, str]
    entered: dict[str, str]
    sizes: tuple[int | None, int | None] = (None, None)


_Compare = Callable[[Cell | None, Cell | None], _Moves]


def compare_tiers(old: TierSide, new: TierSide, settings: Settings) -> FileDiff:
    """An arch's variant is reported only for what it does not share with the plain tier."""
    globs = tier_globs(old.file, new.file)
    if old.inventory and has_names(new.inventory):
        by_name, moves = True, _by_test(old.inventory, new.inventory, globs)
    else:
        by_name, moves = False, _by_filter(globs)
    platforms = settings.platforms_in_use
    found: dict[object, list[Change]] = defaultdict(list)
    for name, arch, platform in _places(old.file, new.file, platforms, settings.devices):
        before, after = old.file.cell(name, arch, platform), new.file.cell(name, arch, platform)
        own = moves(before, after)
        plain = moves(old.file.cell(name, None, platform), new.file.cell(name, None, platform))
        shared = plain if arch and not settings.devices else _Moves({}, {})
        sides: list[tuple[Kind, dict[str, str], dict[str, str]]] = [
            ("deselected", own.left, shared.left),
            ("selected", own.entered, shared.entered),
        ]
        for kind, items, known in sides:
            if fresh := {item: items[item] for item in sorted(items.keys() - known.keys())}:
                change = _change(kind, fresh, by_name, TierCell(name, arch, platform, *own.sizes))
                change.old_lines, change.new_lines = _lines(old.file, before), _lines(new.file, after)
                found[kind, name, arch, own.sizes, tuple(fresh)].append(change)
    changes = [_merged(alike, len(platforms)) for alike in found.values()]
    return FileDiff(new.file.outline.source.path, worst_first(changes), has_names=by_name)


def _places(
    old: TierFile, new: TierFile, platforms: Sequence[Platform], devices: Sequence[str]
) -> Iterator[tuple[str, str | None, Platform]]:
    for name in dict.fromkeys(tier.name for tier in [*new.tiers, *old.tiers]):
        for platform in platforms:
            archs: Sequence[str | None] = devices or [
                None,
                *sorted({*old.arch_labels(platform), *new.arch_labels(platform)}),
            ]
            yield from ((name, arch, platform) for arch in archs)


def _change(kind: Kind, items: dict[str, str], by_name: bool, cell: TierCell) -> Change:
    if not by_name:
        return Change(kind, filters=list(items), example=next(iter(items.values())), tier=cell)
    return Change(
        kind, list(items), renamed={name: was for name, was in items.items() if was != name}, tier=cell
    )


def _merged(alike: list[Change], platforms: int) -> Change:
    first = alike[0]
    return (
        replace(first, tier=first.tier._replace(platform=None))
        if first.tier and len(alike) == platforms > 1
        else first
    )


def _lines(file: TierFile, cell: Cell | None) -> list[int]:
    spans = [block.key for block in cell.blocks] or [cell.tier.key] if cell else []
    return [file.outline.source.position(span.start).line for span in spans]


def _by_test(old: Inventory, new: Inventory, globs: list[str]) -> _Compare:
    new_tests = Catalog(new.names, globs, new.families)
    old_tests = new_tests if old is new else Catalog(old.names, globs, old.families)
    renamed: dict[str, str] = {}
    before, after = old_tests, new_tests
    old_rows, new_rows = old_tests.rows, new_tests.rows
    if old is not new:
        # Row by row the same test: those kept, those renamed, and those on one side only.
        kept, renamed, added, removed = pair(old, old_tests.names, new, new_tests.names)
        renamed, added = _without_ports(renamed, set(kept), added)
        before = old_tests.with_names([*kept, *renamed.values(), *removed, *added])
        after = new_tests.with_names([*kept, *renamed, *removed, *added])
        paired = len(kept) + len(renamed)
        old_rows, new_rows = before.rows.copy(), after.rows.copy()
        old_rows.remove_range(paired + len(removed), len(before.names))
        new_rows.remove_range(paired, paired + len(removed))

    def moves(old_cell: Cell | None, new_cell: Cell | None) -> _Moves:
        ran, runs = selected(before, old_cell) & old_rows, selected(after, new_cell) & new_rows
        left, entered = (
            {after.names[row]: before.names[row] for row in rows} for rows in (ran - runs, runs - ran)
        )
        return _Moves(left, entered, (len(selected(old_tests, old_cell)), len(runs)))

    return moves


def _without_ports(
    renamed: dict[str, str], kept: set[str], added: list[str]
) -> tuple[dict[str, str], list[str]]:
    """While a ported test's former self is still there, that still runs, and the port is simply new."""
    ports = [name for name, was in renamed.items() if was in kept]
    return {name: was for name, was in renamed.items() if was not in kept}, [*added, *ports]


def _by_filter(globs: list[str]) -> _Compare:
    budget = Budget()

    def claims(cell: Cell | None) -> list[Claim]:
        ranked = [(left_out_globs(cell), False), (cell.globs.selecting, True)] if cell else []
        written = [
            Claim(p, text, runs)
            for texts, runs in ranked
            for text in texts
            if text
            for p in parse(text).patterns
        ]
        return [*written, EVERYTHING._replace(effect=False)]

    def moves(old_cell: Cell | None, new_cell: Cell | None) -> _Moves:
        # An exclude is written to meet the tier's patterns, so a name that needs both is not hypothetical.
        witnesses = find_witnesses(claims(old_cell), claims(new_cell), budget, thorough=True)
        runs = selected(Catalog.of_words([witness.word or "" for witness in witnesses], globs), new_cell)
        found = _Moves({}, {})
        for row, (word, filters, _) in enumerate(witnesses):
            example = readable(word, globs) if word else "(undecided)"
            (found.entered if row in runs and word else found.left)[" and ".join(filters)] = example
        return found

    return moves
