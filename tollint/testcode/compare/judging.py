"""Tells which way some bounds moved, once no choice is left in them."""

import math
from collections.abc import Sequence

from tollint import wording
from tollint.testcode import terms
from tollint.testcode.compare.amounts import movement, plain_number
from tollint.testcode.compare.blame import lines_behind
from tollint.testcode.compare.side_by_side import Bounds
from tollint.testcode.findings import Finding, FindingKind, MovedBound
from tollint.testcode.model import Check
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import (
    ABSENT,
    DEFAULT,
    NONE,
    ZERO,
    Term,
)
from tollint.testcode.tracing.bounds import UNSURE
from tollint.testcode.vocabulary import is_floor


def judged(bounds: Bounds, old: Check, new: Check) -> Finding | None:
    """Compare bounds in which no choice is left."""
    if any(part == ABSENT for bound in bounds.old for part in (bound, *bound.args)):
        return None
    indexes = [index for index, bound in enumerate(bounds.old) if bound != bounds.new[index]]
    if old.sort == "range":
        kind, moved = _judged_range(bounds)
    else:
        kind, moved = _judged_bounds(bounds, indexes)
    if kind is None:
        return None
    before, after = [bounds.old[index] for index in indexes], [bounds.new[index] for index in indexes]
    old_places = lines_behind(before, after) or old.edits[:1]
    new_places = lines_behind(after, before) or new.edits[:1] or terms.edits_in(new.guard)[:1]
    if all(bound in (ZERO, DEFAULT) for bound in before) and new.edits:  # the check began to use a bound
        beside = [
            place for place in (*new_places, *new.edits) if place.path == (old.edits or new.edits)[0].path
        ]
        new_places = beside[:1] or new_places
    subject = "range" if old.sort == "range" else "bound"
    return Finding(kind, subject, tuple(old_places), tuple(new_places), bounds=tuple(moved))


def _judged_range(bounds: Bounds) -> tuple[FindingKind | None, list[MovedBound]]:
    """Report a range of random inputs that no longer reaches as far as it did."""
    (old_low, old_high), (new_low, new_high) = (map(plain_number, side) for side in (bounds.old, bounds.new))
    if old_low is None or old_high is None or new_low is None or new_high is None:
        return None, []
    if new_high - new_low >= old_high - old_low:
        return None, []
    return "rewritten", [_moved(*each) for each in zip(bounds.roles, bounds.old, bounds.new, strict=True)]


def _judged_bounds(bounds: Bounds, indexes: Sequence[int]) -> tuple[FindingKind | None, list[MovedBound]]:
    """Judge all the bounds of a check together: it is looser only if one rose and none fell."""
    moved, directions = [], set()
    for index in indexes:
        role, old, new = bounds.roles[index], bounds.old[index], bounds.new[index]
        direction, factor = _direction(role, old, new)
        if direction != "same":
            directions.add(direction)
            shown_direction = {"up": "down", "down": "up"}.get(direction, "") if is_floor(role) else direction
            moved.append(_moved(bounds.names[index], old, new, factor, shown_direction))
    if len(moved) > 1 and any(bound.name == "ulps" and 0 in (bound.old, bound.new) for bound in moved):
        return _beside_ulps(moved)
    if not directions:
        return None, []
    if "unknown" in directions:
        return "rewritten", moved
    if "both" in directions or {"up", "down"} <= directions:
        return "mixed", moved
    kinds: dict[str, FindingKind] = {
        "up": "loosened",
        "set": "overridden",
        "unset": "restored",
        "down": "tightened",
    }
    return next(kinds[direction] for direction in kinds if direction in directions), moved


def _direction(role: str, old: Term, new: Term) -> tuple[str, float | None]:
    """Tell whether a bound now lets more pass (`up`) or less, and by what factor."""
    if role.startswith(UNSURE) or new == ABSENT:
        return "same" if movement(old, new).direction == "same" else "unknown", None
    old_is_unknown, new_is_unknown = old in (DEFAULT, NONE), new in (DEFAULT, NONE)
    if old_is_unknown or new_is_unknown:
        if old == ZERO or new == ZERO:
            return "up" if old == ZERO else "down", None
        return "same" if old_is_unknown and new_is_unknown else "set" if old_is_unknown else "unset", None
    is_a_member = old.op == "name" and old.label == old.last_name and old.written is None
    if is_a_member and new.op != "name" and old not in terms.parts(new):
        return "set", None  # a member that is out of sight
    direction, factor = movement(new, old) if is_floor(role) else movement(old, new)
    if direction == "both" and spelled(old) == spelled(new):  # only the data behind it is made anew
        return "unknown", None
    return direction, factor


def _beside_ulps(moved: Sequence[MovedBound]) -> tuple[FindingKind, list[MovedBound]]:
    """Judge a check within a few units in the last place against one with a stated bound.

    The first is all but exact, unless the stated bound is as small as rounding is.
    """
    stated = [bound for bound in moved if bound.name != "ulps"]
    is_now_stated = stated[0].old == 0
    values = [bound.new if is_now_stated else bound.old for bound in stated]
    if is_now_stated:
        return "loosened", [bound._replace(old="4 ULPs", old_text="4 ULPs", factor=None) for bound in stated]
    is_clear = all(isinstance(value, float) and value >= 1e-6 for value in values)
    return "tightened" if is_clear else "rewritten", [
        bound._replace(new="4 ULPs", new_text="4 ULPs", factor=None) for bound in stated
    ]


def _factors(term: Term) -> list[Term]:
    return [factor for operand in term.args for factor in _factors(operand)] if term.op == "*" else [term]


def _without_shared_data(bound: Term, other: Term) -> Term:
    """Leave out of a product the factors that are worked out from data and that the other side has too."""
    own, others = _factors(bound), _factors(other)
    kept = [
        factor for factor in own if factor not in others or factor.op not in ("call", "abs", "max", "min")
    ]
    if len(kept) == len(own):
        return bound
    return Term("*", "", kept) if len(kept) > 1 else next(iter(kept), terms.ONE)


def _without_ones(bound: Term) -> Term:
    """Leave out of a product each factor of 1, so that the branches of one edit spell their bounds alike."""
    factors = _factors(bound)
    kept = [factor for factor in factors if factor != terms.ONE]
    if len(kept) in (0, len(factors)):
        return bound
    return Term("*", "", kept) if len(kept) > 1 else kept[0]


def _moved(name: str, old: Term, new: Term, factor: float | None = None, direction: str = "") -> MovedBound:
    if old.op == new.op == "*":
        old, new = _without_shared_data(old, new), _without_shared_data(new, old)
    if factor is not None:
        old, new = _without_ones(old), _without_ones(new)
    before, after = _shown(old), _shown(new)
    return MovedBound(name, before, after, factor, direction, _text(old, before), _text(new, after))


def _text(bound: Term, value: float | str | None) -> str:
    """Spell a bound: a literal as it is written, and any other number as people would write it."""
    if isinstance(value, float):
        is_literal = bound.op == "number" and bound.written is not None and spelled(bound)[-1:].isdigit()
        return spelled(bound) if is_literal else wording.number(float(f"{value:.6g}"))
    return value or ""


def _shown(bound: Term) -> float | str | None:
    if bound in (DEFAULT, NONE, ABSENT):
        return None
    value = plain_number(bound)
    has_epsilon = any(part.op == "epsilon" for part in terms.parts(bound))
    return spelled(bound) if value is None or has_epsilon or not math.isfinite(value) else value
