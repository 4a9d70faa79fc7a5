"""`diff` for people."""

import sys
from collections.abc import Sequence

from tollint.diff.model import Diff, FileDiff
from tollint.output import phrases
from tollint.output.edits.blocks import Block, Effect, blocks_of
from tollint.output.edits.statements import Citation, Statement, statements
from tollint.output.edits.titles import title
from tollint.output.edits.verdict import verdict
from tollint.output.grades import add_steps
from tollint.output.markup import PLAIN
from tollint.output.page import Page
from tollint.resolve.dtypes import name_dtype
from tollint.wording import count, listed

_MOST_BLOCKS = 30
_MOST_LINES = 6
_MOST_NAMES = 3


def add_diff(page: Page, diff: Diff, *, verbose: bool) -> None:
    blocks = add_files(page, diff.files, verbose=verbose)
    page.line((f"{verdict(diff, blocks)}.", "bold" if blocks else "good"))
    if any(not file.has_names for file in diff.files):
        how = "Compared by filter" if diff.changes else "Proved for every name"
        page.line(f"{how}, with Linux globs. For test names, give --tests, --bundles or --sources.")
    elif not diff.changes:
        page.line(phrases.scope_of(diff))
    if diff.unjudged:
        page.line(phrases.unjudged(listed(diff.unjudged, most=len(diff.unjudged) if verbose else 3)))


def add_files(page: Page, files: Sequence[FileDiff], *, verbose: bool) -> list[Block]:
    """Add a block for each thing that the author did, and the notes on whole files. Return the blocks."""
    blocks = blocks_of(files)
    listed_names: set[str] = set()
    for block in blocks if verbose else blocks[:_MOST_BLOCKS]:
        _add_block(page, block, listed_names, verbose=verbose)
        page.gap()
    if not verbose and (hidden := blocks[_MOST_BLOCKS:]):
        weakening = sum(not block.is_harmless for block in hidden)
        page.line(
            f"--verbose shows {count(len(hidden), 'more edit')}, of which {weakening:,} may hide failures."
        )
        page.gap()
    for file in files:
        if (notes := list(phrases.file_notes(file))) or file.status == "renamed":
            page.line((file.path, "bold"), _status(file))
            for note in notes:
                page.line("  ", ("note: ", "note"), note)
            page.gap()
    return blocks


def _status(file: FileDiff) -> str:
    if file.status == "renamed":
        return f" (was {file.old_path})"
    return f" ({file.status})" if file.status in ("added", "deleted") else ""


def _add_block(page: Page, block: Block, listed_names: set[str], *, verbose: bool) -> None:
    markup, most = (PLAIN._replace(most=sys.maxsize), None) if verbose else (PLAIN, _MOST_LINES)
    worst = block.effects[0]
    kind = "no effect today" if _has_no_effect_today(worst) else worst.change.kind
    page.line((f"{kind}:", "good" if block.is_harmless else "warning"), " ", (title(block, markup), "bold"))
    said = list(statements(block, markup))
    for statement in said[:most]:
        page.line("  ", statement.sentence)
        for detail in _some(statement.details, most):
            page.line("    ", detail)
        if verbose:
            _add_meaning(page, statement)
        for place in _some(list(map(_shown_place, statement.places)), most):
            page.line("    ", (f"at {place}", "faint"))
    if most and said[most:]:
        page.line(f"  --verbose shows {count(len(said) - most, 'more effect')}.")
    page.field("Tests:", *block.listing(listed_names, None if verbose else _MOST_NAMES), indent=2, width=7)
    alike = (one for one in block.effects if one.change.example and one.change.kind == worst.change.kind)
    if example := min(filter(None, (one.strand.example for one in alike)), key=len, default=None):
        page.field("Example:", example, indent=2, width=9)


def _has_no_effect_today(effect: Effect) -> bool:
    return effect.dormant is not None and not (effect.weakens or effect.dormant.has_new_tests)


def _add_meaning(page: Page, statement: Statement) -> None:
    """Show how much error the new tolerance lets through."""
    change = statement.effects[0].change
    if change.kind in ("validator", "added", "removed") or not (change.after and change.after.tolerance):
        return
    zero = phrases.zero_output(change.after.tolerance, change.before.tolerance if change.before else None)
    page.line("    ", f"{zero[0].upper()}{zero[1:]}.")
    changes = [effect.change for effect in statement.effects if effect.change.after == change.after]
    dtypes = [
        dtype for one in changes for dtype in (one.dtypes if one.tests else map(name_dtype, one.filters))
    ]
    add_steps(page, change.after.tolerance, dtypes, indent=4)


def _shown_place(place: Citation) -> str:
    if place.is_old and place.line:
        return f"{place.file.old_path or place.file.path}:{place.line} (old version)"
    return f"{place.file.path}:{place.line}" if place.line else place.file.path


def _some(lines: Sequence[str], most: int | None) -> Sequence[str]:
    if most is None or len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more"]
