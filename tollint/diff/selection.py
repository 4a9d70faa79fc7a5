"""Tests that left or entered a tier."""

from collections import defaultdict
from collections.abc import Iterator

from pyroaring import BitMap, FrozenBitMap

from tollint.diff.alignment import Alignment
from tollint.diff.groups import Part, Way
from tollint.diff.model import Kind, TierCell
from tollint.resolve.evaluation import Evaluation
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target


def selection_changes(sides: Alignment) -> Iterator[Part]:
    """Report an arch's variant only for what the plain tier does not share, and alike platforms once."""
    moves = {scope: _moves(sides, scope) for scope in sides.new.scopes}
    found: dict[object, list[Part]] = defaultdict(list)
    for scope, own in moves.items():
        arch, platform, _ = scope.target
        plain = moves.get(scope._replace(target=Target(ANY_ARCH, platform, ANY_ARCH))) if arch else None
        for kind, rows in own.items():
            if fresh := rows - plain[kind] if plain else rows:
                growth = len(own["selected"]) - len(own["deselected"])
                cell = TierCell(scope.tier or "", arch or None, platform, *_sizes(sides, scope, growth))
                lines = _lines(sides.old, scope), _lines(sides.new, scope)
                part = Part(Way(kind, tier=cell), fresh, lines=lines)
                found[kind, cell._replace(platform=None), FrozenBitMap(fresh)].append(part)
    for first, *others in found.values():
        on_both = first.way._replace(tier=first.way.tier and first.way.tier._replace(platform=None))
        yield first._replace(way=on_both) if others else first


def _moves(sides: Alignment, scope: Scope) -> dict[Kind, BitMap]:
    """While a ported test's former self is still there, that still runs, and the port is simply new."""
    ran, runs = sides.old.selected(scope) - sides.copied, sides.new.selected(scope)
    return {"deselected": ran - runs, "selected": runs - ran}


def _sizes(sides: Alignment, scope: Scope, growth: int) -> tuple[int | None, int | None]:
    if sides.whole is None:
        return None, None
    size = len(sides.whole.selected(scope))
    return size - growth, size


def _lines(side: Evaluation, scope: Scope) -> list[int]:
    suites = (ranking.suite for ranking in side.rankings("selection", scope))
    return [side.rules.line_of(span) for suite in suites if suite for span in suite.places]
