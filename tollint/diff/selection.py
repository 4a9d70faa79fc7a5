"""Finds the tests that left or entered a tier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyroaring import BitMap, FrozenBitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import ChangedRows
from tollint.diff.model import Cause, Change, Kind, TierChange
from tollint.grouping import group_by
from tollint.harness import is_disabled
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target


def selection_changes(sides: Alignment) -> Iterator[ChangedRows]:
    """Yield the tests that enter or leave each tier. For one arch, only what differs from the rest."""
    moves = {scope: _moves(sides, scope) for scope in sides.new.scopes}
    scopes_by_move: dict[tuple[Kind, TierChange, FrozenBitMap], list[Scope]] = defaultdict(list)
    for scope, own in moves.items():
        arch, platform, _ = scope.target
        plain = moves.get(scope._replace(target=Target(ANY_ARCH, platform, ANY_ARCH))) if arch else None
        growth = len(own["selected"]) - len(own["deselected"])
        for kind, rows in own.items():
            moved = rows - plain[kind] if plain else rows
            if moved:
                nameless = TierChange("", arch or None, None, *_sizes(sides, scope, growth))
                scopes_by_move[kind, nameless, FrozenBitMap(moved)].append(scope)
    for (kind, nameless, frozen_rows), scopes in scopes_by_move.items():
        for scope, tier in _named_tiers(nameless, scopes):
            change = Change(
                kind, tier=tier, old_lines=_lines(sides.old, scope), new_lines=_lines(sides.new, scope)
            )
            causes = _causes(sides, scope) if kind == "deselected" else Partition([])
            for cause, rows in causes.split(BitMap(frozen_rows)):
                yield ChangedRows(change._replace(cause=cause), rows, scope=scope)


def _named_tiers(nameless: TierChange, scopes: Sequence[Scope]) -> Iterator[tuple[Scope, TierChange]]:
    """Yield each tier's change once, joining those that differ only in their platform or their label."""
    by_tier = group_by(scopes, lambda scope: scope.tier)
    main = [group for group in by_tier if not group[0].is_alias] or by_tier[:1]
    aliases = tuple(group[0].tier or "" for group in by_tier if group not in main)
    for scope, *on_other_platforms in main:
        platform = None if on_other_platforms else scope.target.platform
        yield scope, nameless._replace(name=scope.tier or "", platform=platform, aliases=aliases)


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
    """Return the tests that leave a tier and those that enter it.

    A bundle that copies a C++ test which still exists counts as a new test, so it can only enter.
    """
    ran = sides.old.selected(scope) - sides.copied
    runs = sides.new.selected(scope)
    return {"deselected": ran - runs, "selected": runs - ran}


def _sizes(sides: Alignment, scope: Scope, growth: int) -> tuple[int | None, int | None]:
    """Count the tests of a tier before and after the change. None stands for an unknown number."""
    if sides.whole is None:
        return None, None
    size, liveness = len(sides.whole.selected(scope)), sides.whole.liveness
    before = size - growth if liveness.is_countable(sides.old.rankings("selection", scope)) else None
    after = size if liveness.is_countable(sides.new.rankings("selection", scope)) else None
    return before, after


def _lines(side: Evaluation, scope: Scope) -> list[int]:
    """List the lines that define a tier on a target."""
    lines: list[int] = []
    for ranking in side.rankings("selection", scope):
        if ranking.tier_run:
            lines += map(side.rules.line_of, ranking.tier_run.places)
    return lines
