"""Decides which changes fail a build."""

from collections.abc import Collection
from typing import NamedTuple

from tollint.diff.model import KINDS, WEAKENING, Change, Diff, Kind
from tollint.errors import TollintError
from tollint.wording import listed, nearest

_ROUNDING = 1 + 1e-9
"""0.3 / 0.1 is not quite 3 in floating point, in either direction."""


class Gate(NamedTuple):
    kinds: Collection[Kind] = ()
    max_factor: float | None = None

    def stops(self, change: Change) -> bool:
        if change.hypothetical:
            return False
        if change.kind in self.kinds:
            return True
        if self.max_factor is None or change.kind not in ("loosened", "mixed", "overridden"):
            return False
        return change.factor is None or change.factor > self.max_factor * _ROUNDING

    def stopped(self, diff: Diff) -> list[Change]:
        """An edit whose tests the name sources may lack counts, or a partial source would open the gate."""
        unverified = [edit.change for file in diff.files for edit in file.dormant if edit.unverified]
        return [change for change in [*diff.changes, *unverified] if self.stops(change)]


def kinds_named(names: Collection[str]) -> list[Kind]:
    """Reads `--fail-on`."""
    choices = ["weakened", *KINDS, "never", "none"]
    if unknown := next((name for name in names if name not in choices), None):
        meant = nearest(unknown, choices)
        hint = (
            f"did you mean `{meant}`?" if meant else f"choose from {listed(choices[:-2], most=20, last='or')}"
        )
        raise TollintError(f"`{unknown}` is not a kind of change", hint)
    return [kind for kind in KINDS if kind in names or ("weakened" in names and kind in WEAKENING)]
