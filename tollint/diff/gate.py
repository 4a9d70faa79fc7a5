"""Decides which edits fail a build."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from tollint.diff.model import KINDS, Change, Edit, Effect, Risk
from tollint.errors import TollintError
from tollint.wording import listed, nearest

_ROUNDING = 1 + 1e-9
"""A factor may be this much too large, since 0.3 / 0.1 is not quite 3 in floating point."""

Objection = Literal["kind", "factor", "unseen"]


class Stop(NamedTuple):
    """The effects of one edit that the gate does not let through, and its objection to the worst of them."""

    edit: Edit
    effects: Sequence[Effect]
    objection: Objection


class Gate(NamedTuple):
    """What `--fail-on` and `--max-factor` forbid."""

    kinds: Collection[str] = ()
    """The forbidden kinds of change, among which may be `weakened`."""
    max_factor: float | None = None

    @classmethod
    def of_flags(cls, fail_on: Collection[str], max_factor: str | None) -> "Gate":
        return cls(_kinds_named(fail_on), None if max_factor is None else _factor_named(max_factor))

    @property
    def is_set(self) -> bool:
        return bool(self.kinds) or self.max_factor is not None

    def stops(self, edits: Iterable[Edit]) -> list[Stop]:
        """Return a stop for each edit that fails the gate."""
        stops = []
        for edit in edits:
            objections = [(effect, self._objection(effect)) for effect in edit.effects]
            forbidden = [(effect, objection) for effect, objection in objections if objection]
            if forbidden:
                stops.append(Stop(edit, [effect for effect, _ in forbidden], forbidden[0][1]))
        return stops

    def _objection(self, effect: Effect) -> Objection | None:
        change = effect.change
        if effect.accepted:
            return None
        if effect.bears_on_present_tests:
            if change.cause in ("unreadable", "unwatched") and self.is_set:
                return "unseen"  # any kind of change could hide there
            if change.kind in self.kinds or ("weakened" in self.kinds and effect.risk == Risk.PRESENT_TESTS):
                return "kind"
        if (effect.bears_on_present_tests or effect.risk == Risk.FUTURE_TESTS) and self._rises_too_far(
            change
        ):
            return "factor"
        return None

    def _rises_too_far(self, change: Change) -> bool:
        """Tell whether a change exceeds the largest factor, as a rise from zero or from the unknown does."""
        if self.max_factor is None:
            return False
        if change.kind == "undecided":
            return change.difference is None  # a proof gave up, or a default was unknown
        is_new_override = change.kind == "added" and change.grades.before is not None
        if not is_new_override and change.kind not in ("loosened", "mixed", "overridden", "validator"):
            return False
        if change.factor is None:
            return change.kind != "validator"
        return change.factor / _ROUNDING > self.max_factor


def _kinds_named(names: Collection[str]) -> list[str]:
    """Read the values of `--fail-on`."""
    choices = ["weakened", *KINDS]
    for name in names:
        if name not in (*choices, "never"):
            meant = nearest(name, [*choices, "never"])
            hint = (
                f"did you mean `{meant}`?" if meant else f"choose from {listed(choices, most=20, last='or')}"
            )
            raise TollintError(f"`{name}` is not a kind of change", hint)
    return [name for name in names if name != "never"]


def _factor_named(text: str) -> float:
    """Read the value of `--max-factor`. NaN is refused, since no rise would exceed it."""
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
