"""Finds the edited lines behind a difference between two values."""

from collections.abc import Sequence

from tollint.testcode.findings import Place
from tollint.testcode.terms import Term, edits_in, parts


def lines_behind(values: Sequence[Term], others: Sequence[Term]) -> list[Place]:
    """List the edited lines that make some values differ from the other side's, the surest first.

    Those are the lines of the literals and names that the other side lacks, or else any that went into them.
    """
    shared = {part.key for part in parts(*others)}
    own = [part for part in parts(*values) if part.key not in shared and part.edits]
    leaves = [part.edits[0] for part in own if not part.args]
    return list(dict.fromkeys(leaves or [part.edits[0] for part in own] or edits_in(*values)))


def in_one_file(old: Sequence[Place], new: Sequence[Place]) -> tuple[list[Place], list[Place]]:
    """Keep the places that lie in the file of the first new one, or else of the first old one."""
    path = next((place.path for place in (*new, *old)), None)
    return sorted({place for place in old if place.path == path}), sorted(
        {place for place in new if place.path == path}
    )
