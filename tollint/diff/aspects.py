"""Compares each aspect of the tests' fates. Real names and made-up ones go through the same functions."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import ChangedRows
from tollint.diff.grades import tolerance_changes, validator_changes
from tollint.diff.selection import selection_changes
from tollint.diff.skips import skip_changes
from tollint.rules.format import Aspect

COMPARERS: Mapping[Aspect, Callable[[Alignment], Iterable[ChangedRows]]] = {
    "tolerance": tolerance_changes,
    "validator": validator_changes,
    "skip": skip_changes,
    "selection": selection_changes,
}


def changes_in_all_aspects(sides: Alignment) -> Iterator[ChangedRows]:
    """Yield the changes in every aspect that the rule file's format decides."""
    for aspect in sides.new.rules.format.aspects:
        yield from COMPARERS[aspect](sides)
