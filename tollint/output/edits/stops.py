"""Why the gate failed: one line for each thing that the author did."""

from collections.abc import Sequence

from tollint.diff.gate import Gate, Stop
from tollint.output import phrases
from tollint.diff.edits import Block, blocks_of, names_of
from tollint.output.page import Page
from tollint.wording import count, number

_MOST_STOPS = 10


def add_stops(page: Page, gate: Gate, stops: Sequence[Stop]) -> None:
    blocks = blocks_of(file._replace(changes=[change], dormant=()) for file, change, _ in stops)
    by_factor = {id(change) for _, change, cause in stops if cause == "factor"}
    for block in blocks[:_MOST_STOPS]:
        limit = gate.max_factor if id(block.effects[0].change) in by_factor else None
        page.line(("failed: ", "error"), _reason(block, limit))
    if more := len(blocks[_MOST_STOPS:]):
        page.line(("failed: ", "error"), f"and {count(more, 'more change')}")


def _reason(block: Block, max_factor: float | None) -> str:
    file, change, strand, _ = block.effects[0]
    lines = [strand.new.line] if strand.new and strand.new.line else change.new_lines
    place = f"{file.path}:{lines[0]}" if lines else file.path
    if change.cause == "unreadable":
        return f"{place}: the gate cannot pass what it cannot read: {change.reasons[0]}"
    names = names_of(effect for effect in block.effects if effect.change.kind == change.kind)
    what = (
        f"{count(len(names), 'test' if change.tests else 'filter') if names else 'the file is'} {change.kind}"
    )
    if max_factor is None:
        return f"{place}: {what}, which --fail-on forbids"
    rise = "from an unknown default" if change.factor is None else phrases.times(change.factor)
    if change.kind == "added":
        what += " and loosened"
    return f"{place}: {what} {rise}, which exceeds --max-factor {number(max_factor)}"
