"""Says which tiers tests leave or join, and which still run them."""

from collections.abc import Iterator, Sequence

from tollint.diff.model import TierCell
from tollint.grouping import group_by
from tollint.diff.edits import Effect, names_of
from tollint.output.edits.subjects import Subject
from tollint.output.markup import Markup
from tollint.wording import count, listed


def tiers(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield a sentence without its full stop, and then its details."""
    _, change, strand, _ = effects[0]
    total, leaves = len(names_of(effects)), change.kind == "deselected"
    cells = [
        _cell(cell, len(names_of(same)) if change.tests else total, total, markup, leaves=leaves)
        for same in group_by(effects, lambda effect: str(effect.change.tier))
        if (cell := same[0].change.tier)
    ]
    noun = "tiers" if cells[1:] else "tier"
    yield f"{who.do('leave' if leaves else 'join')} the {noun} {listed(cells, most=2 * markup.most)}"
    still_in = [effect.strand.still_in for effect in effects]
    if not leaves or strand.deed.action in ("deleted", "disabled", "unloadable"):
        return
    if set(still_in) == {()}:
        yield f"No other tier of this file runs {who.them}."
    elif kept := [tier for tier in still_in[0] or () if all(tier in (some or ()) for some in still_in)]:
        yield f"{markup.some(kept)} still {'run' if kept[1:] else 'runs'} {who.them}."


def _cell(cell: TierCell, moved: int, total: int, markup: Markup, *, leaves: bool) -> str:
    scope = [markup.code(cell.arch)] if cell.arch else []
    scope += [cell.platform.title()] if cell.platform else []
    facts = [f"{moved:,} of them"] if moved < total else []
    if leaves and cell.size_after is not None:
        facts.append(f"now {count(cell.size_after, 'test')}" if cell.size_after else "now empty")
    return " on ".join([markup.code(cell.name), *scope]) + (f" ({'; '.join(facts)})" if facts else "")
