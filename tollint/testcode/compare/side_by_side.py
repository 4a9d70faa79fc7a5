"""Sets the bounds of two checks side by side, each with the one that has the same role."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.model import Check
from tollint.testcode.terms import (
    DEFAULT,
    ZERO,
    Term,
)
from tollint.testcode.tracing.bounds import UNSURE


class Bounds(NamedTuple):
    """The bounds of two checks, side by side."""

    roles: Sequence[str]
    names: Sequence[str]
    old: Sequence[Term]
    new: Sequence[Term]


def side_by_side(old: Check, new: Check) -> Bounds:
    before, after = dict(old.bounds), dict(new.bounds)
    has_one_bound_each = len(before) == len(after) == 1
    is_named_on_one_side = has_one_bound_each and ("tolerance" in before) != ("tolerance" in after)
    if is_named_on_one_side or not _is_same_function(old, new):
        before, after = _by_role(before), _by_role(after)
        for one, other in ((before, after), (after, before)):
            if "tolerance" in one and "tolerance" not in other and other and "atol" not in one:
                one["rtol" if other.keys() == {"rtol"} else "atol"] = one.pop("tolerance")
    roles = list(before | after)
    names = [_name_of(role, after.get(role) or before[role]) for role in roles]
    old_missing, new_missing = _missing_bound(old, new), _missing_bound(new, old)
    return Bounds(
        roles,
        names,
        [before.get(role, old_missing) for role in roles],
        [after.get(role, new_missing) for role in roles],
    )


def _is_same_function(old: Check, new: Check) -> bool:
    return old.sort == new.sort and _callee(old) == _callee(new) and old.sort != "comparison"


def _callee(check: Check) -> str:
    function = check.written.args[0] if check.written.op == "call" else check.written
    return (function.args[0] if function.op == "template" else function).last_name


def _by_role(bounds: Mapping[str, Term]) -> dict[str, Term]:
    """Key bounds by their roles in place of a helper's own names, unless two would have the same role."""
    own = ("floor", "ulps", "low", "high")
    found = {
        name if name in own or name.startswith(UNSURE) else vocabulary.role_of(name): bounds[name]
        for name in bounds
    }
    return found if len(found) == len(bounds) else dict(bounds)


def _missing_bound(check: Check, other: Check) -> Term:
    """Return the value of a bound that a check does not state, and that the other side's does."""
    if check.sort == "comparison":
        return ZERO
    is_another_function = _callee(check) != _callee(other)
    return (
        ZERO
        if check.sort in ("plain", "step")
        and is_another_function
        and check.written.op == "call"
        and _is_exact(_callee(check))
        else DEFAULT
    )


def _is_exact(name: str) -> bool:
    return not {"unit", "equal", "equals", "eq", "exact", "same", "identical"}.isdisjoint(
        vocabulary.words(name)
    )


def _name_of(role: str, bound: Term) -> str:
    if vocabulary.may_be_tolerance(bound.label) or bound.label in ("abs", "rel"):
        return bound.label
    return role.removeprefix(f"{UNSURE} ") if not role[-1].isdigit() else role
