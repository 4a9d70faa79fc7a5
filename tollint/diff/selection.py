"""Tests that left or entered a tier."""

from collections import defaultdict
from collections.abc import Iterator

from pyroaring import BitMap, FrozenBitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import Part, Way
from tollint.diff.model import Cause, Kind, TierCell
from tollint.grouping import group_by
from tollint.harness import is_disabled
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target


def selection_changes(sides: Alignment) -> Iterator[Part]:
    """Report an arch's variant only for what the plain tier does not share, and alike platforms once."""
    moves = {scope: _moves(sides, scope) for scope in sides.new.scopes}
    found: dict[tuple[Kind, TierCell, FrozenBitMap], list[Scope]] = defaultdict(list)
    for scope, own in moves.items():
        arch, platform, _ = scope.target
        plain = moves.get(scope._replace(target=Target(ANY_ARCH, platform, ANY_ARCH))) if arch else None
        for kind, rows in own.items():
            if fresh := rows - plain[kind] if plain else rows:
                growth = len(own["selected"]) - len(own["deselected"])
                cell = TierCell(scope.tier or "", arch or None, platform, *_sizes(sides, scope, growth))
                found[kind, cell._replace(name="", platform=None), FrozenBitMap(fresh)].append(scope)
    for (kind, cell, moved), scopes in found.items():
        named = group_by(scopes, lambda scope: scope.tier)
        main = [some for some in named if not some[0].is_alias] or named[:1]
        aliases = tuple(some[0].tier or "" for some in named if some not in main)
        for scope, *others in main:
            tier = cell._replace(
                name=scope.tier or "", platform=None if others else scope.target.platform, aliases=aliases
            )
            lines = _lines(sides.old, scope), _lines(sides.new, scope)
            causes = _causes(sides, scope) if kind == "deselected" else Partition([])
            for cause, some in causes.split(BitMap(moved)):
                yield Part(Way(kind, tier=tier, cause=cause), some, lines=lines, scope=scope)


def _causes(sides: Alignment, scope: Scope) -> Partition[Cause]:
    """Divide the tests by why they would have left a tier."""
    table = sides.new.table
    has_label = bool(sides.new.rankings("selection", scope))
    return Partition[Cause](
        [
            ("deleted", sides.new.absent),
            ("unloadable", table.name_index.unloadable),
            ("disabled", BitMap(row for row in sides.renamed if is_disabled(table.names[row]))),
            ("label", BitMap() if has_label else table.rows),
            ("renamed", sides.renamed),
            ("pattern", table.rows),
        ]
    )


def _moves(sides: Alignment, scope: Scope) -> dict[Kind, BitMap]:
    """While a ported test's former self is still there, that still runs, and the port is simply new."""
    ran, runs = sides.old.selected(scope) - sides.copied, sides.new.selected(scope)
    return {"deselected": ran - runs, "selected": runs - ran}


def _sizes(sides: Alignment, scope: Scope, growth: int) -> tuple[int | None, int | None]:
    if sides.whole is None:
        return None, None
    size = len(sides.whole.selected(scope))
    before, after = (
        sides.whole.liveness.is_countable(side.rankings("selection", scope))
        for side in (sides.old, sides.new)
    )
    return size - growth if before else None, size if after else None


def _lines(side: Evaluation, scope: Scope) -> list[int]:
    suites = (ranking.tier_run for ranking in side.rankings("selection", scope))
    return [side.rules.line_of(span) for suite in suites if suite for span in suite.places]
