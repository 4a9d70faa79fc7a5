"""How each aspect of a fate is compared. Real names and made-up ones go through the same functions."""

from collections.abc import Callable, Iterable, Mapping

from tollint.diff.alignment import Alignment
from tollint.diff.grades import tolerance_changes, validator_changes
from tollint.diff.changed_rows import Part
from tollint.diff.selection import selection_changes
from tollint.diff.skips import skip_changes
from tollint.rules.format import Aspect

COMPARERS: Mapping[Aspect, Callable[[Alignment], Iterable[Part]]] = {
    "tolerance": tolerance_changes,
    "validator": validator_changes,
    "skip": skip_changes,
    "selection": selection_changes,
}
