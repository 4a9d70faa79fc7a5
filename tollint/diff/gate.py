"""Decides which changes fail a build."""

import math
from collections.abc import Collection
from typing import Literal, NamedTuple

from tollint.diff.model import KINDS, Change, Diff, FileDiff
from tollint.errors import TollintError
from tollint.wording import listed, nearest

_ROUNDING = 1 + 1e-9
"""0.3 / 0.1 is not quite 3 in floating point, in either direction."""


class Stop(NamedTuple):
    """A change that the gate does not let through."""

    file: FileDiff
    change: Change
    cause: Literal["kind", "factor", "unreadable"]


class Gate(NamedTuple):
    kinds: Collection[str] = ()
    """Kinds of change, or `weakened`."""
    max_factor: float | None = None

    def stopped(self, diff: Diff) -> list[Stop]:
        """List what fails the gate. That includes an edit whose tests the name sources may lack."""
        stops = []
        for file in diff.files:
            for change in [*file.changes, *(edit.change for edit in file.dormant if edit.unverified)]:
                if change.cause == "unreadable" and (self.kinds or self.max_factor):
                    stops.append(Stop(file, change, "unreadable"))
                elif change.kind in self.kinds or ("weakened" in self.kinds and change.weakens):
                    stops.append(Stop(file, change, "kind"))
                elif self._rises_too_far(change):
                    stops.append(Stop(file, change, "factor"))
            later = (edit.change for edit in file.dormant if edit.weakens_later and not edit.unverified)
            stops += (Stop(file, change, "factor") for change in later if self._rises_too_far(change))
        return [stop for stop in stops if not stop.change.hypothetical]

    def _rises_too_far(self, change: Change) -> bool:
        """A rise from zero has an infinite factor, and one from an unknown default has none."""
        is_new_override = change.kind == "added" and change.before is not None
        may_rise = is_new_override or change.kind in ("loosened", "mixed", "overridden", "validator")
        if self.max_factor is None or not may_rise:
            return False
        if change.factor is None:
            return change.kind != "validator"
        return change.factor / _ROUNDING > self.max_factor


def kinds_named(names: Collection[str]) -> list[str]:
    """Read `--fail-on`."""
    choices = ["weakened", *KINDS, "never", "none"]
    if unknown := next((name for name in names if name not in choices), None):
        meant = nearest(unknown, choices)
        hint = (
            f"did you mean `{meant}`?" if meant else f"choose from {listed(choices[:-2], most=20, last='or')}"
        )
        raise TollintError(f"`{unknown}` is not a kind of change", hint)
    return [name for name in names if name not in ("never", "none")]


def factor_named(text: str | None) -> float | None:
    """Read `--max-factor`. NaN would compare as no rise at all, and so open the gate."""
    if text is None:
        return None
    try:
        factor = float(text)
    except ValueError:
        factor = math.nan
    if not 1 <= factor < math.inf:
        raise TollintError(
            f"--max-factor takes a finite number of at least 1, not `{text}`",
            "2 lets a tolerance double, and 1 lets none rise",
        )
    return factor
