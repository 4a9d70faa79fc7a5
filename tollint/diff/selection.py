"""Finds the tests that left or entered a tier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyroaring import BitMap, FrozenBitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import ChangedRows
from tollint.diff.model import Cause, Change, Kind, TierChange
from tollint.diff.tier_runs import RunPair, paired_runs
from tollint.grouping import group_by
from tollint.harness import is_disabled
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition, union
from tollint.rules.ruleset import Ranking, Scope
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
            yield from _by_cause(sides, scope, Change(kind, tier=tier), BitMap(frozen_rows))


def _by_cause(sides: Alignment, scope: Scope, change: Change, moved: BitMap) -> Iterator[ChangedRows]:
    """Divide the tests that leave or enter a label by cause, with the lines of the tiers that move them."""
    pairs = paired_runs(sides, scope)
    causes = _causes(sides, pairs) if change.kind == "deselected" else Partition([])
    for cause, rows in causes.split(moved):
        movers = [runs for runs in pairs if rows.intersect(runs.moved(sides))]
        old_lines = _lines(sides.old, [runs.old for runs in movers])
        new_lines = _lines(sides.new, [runs.new for runs in movers])
        yield ChangedRows(
            change._replace(cause=cause, old_lines=old_lines, new_lines=new_lines), rows, scope=scope
        )


def _named_tiers(nameless: TierChange, scopes: Sequence[Scope]) -> Iterator[tuple[Scope, TierChange]]:
    """Yield each tier's change once, joining those that differ only in their platform or their label."""
    by_tier = group_by(scopes, lambda scope: scope.tier)
    main = [group for group in by_tier if not group[0].is_alias] or by_tier[:1]
    aliases = tuple(group[0].tier or "" for group in by_tier if group not in main)
    for scope, *on_other_platforms in main:
        platform = None if on_other_platforms else scope.target.platform
        yield scope, nameless._replace(name=scope.tier or "", platform=platform, aliases=aliases)


def _causes(sides: Alignment, pairs: Sequence[RunPair]) -> Partition[Cause]:
    """Divide the tests by why they would have left a tier."""
    table = sides.new.table
    lost_with_label = union(runs.moved(sides) for runs in pairs if runs.new is None)
    return Partition[Cause](
        [
            ("deleted", sides.new.absent),
            ("unloadable", table.name_index.unloadable),
            ("disabled", BitMap(row for row in sides.renamed if is_disabled(table.names[row]))),
            ("label", lost_with_label),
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


def _lines(side: Evaluation, runs: Sequence[Ranking | None]) -> list[int]:
    """List the lines that set up some runs of tiers."""
    lines: list[int] = []
    for ranking in runs:
        if ranking and ranking.tier_run:
            lines += map(side.rules.line_of, ranking.tier_run.places)
    return lines
