"""Sets the bounds of two checks side by side, each with the one that has the same role."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tollint.testcode import terms, vocabulary
from tollint.testcode.model import Check
from tollint.testcode.terms import ARITHMETIC, DEFAULT, ZERO, Term
from tollint.testcode.tracing.bounds import UNSURE

_POSITION = terms.unknown("position")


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
    if is_named_on_one_side and _is_same_function(old, new) and len(old.operands) == len(new.operands):
        before, after = _as_tolerance(before), _as_tolerance(after)
    if is_named_on_one_side or not _is_same_function(old, new):
        before, after = _by_role(before), _by_role(after)
        for one, other in ((before, after), (after, before)):
            if "tolerance" in one and "tolerance" not in other and other and "atol" not in one:
                one["rtol" if other.keys() == {"rtol"} else "atol"] = one.pop("tolerance")
    roles = list(before | after)
    names = [_name_of(role, after.get(role) or before[role]) for role in roles]
    old_missing, new_missing = _missing_bound(old, new), _missing_bound(new, old)
    pairs = [_item_by_item(before.get(role, old_missing), after.get(role, new_missing)) for role in roles]
    return Bounds(roles, names, [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def _as_tolerance(bounds: Mapping[str, Term]) -> dict[str, Term]:
    """Take an argument for a tolerance, since the other side has a small number in its place."""
    return {
        "tolerance" if role.removeprefix(f"{UNSURE} ").isdigit() else role: bounds[role] for role in bounds
    }


def _item_by_item(old: Term, new: Term) -> tuple[Term, Term]:
    """Where two bounds take some item from lists of one length, make each a choice by the position."""
    if old == new or old.op != new.op or len(old.args) != len(new.args):
        return old, new
    if old.op in ARITHMETIC:
        before, after = zip(*map(_item_by_item, old.args, new.args), strict=True)
        return _with_operands(old, before), _with_operands(new, after)
    former, current = _list_behind(old), _list_behind(new)
    if former is None or current is None or len(former.args) != len(current.args):
        return old, new
    position = _POSITION if old.args[1].op == "number" else old.args[1]
    return _as_choice(former, position), _as_choice(current, position)


def _list_behind(bound: Term) -> Term | None:
    """Return the `values` of `values[i]`, or of a loop's variable in `for a, b in zip(data, values)`."""
    if bound.op != "index":
        return None
    values, key = bound.args[:2]
    match values.op, values.args:
        case "each", [Term(op="call", args=[Term(name="zip"), *lists])]:
            values = terms.item(Term("list", "", lists), key)
    return values if values.op == "list" and values.args and not key.has_parameter else None


def _with_operands(bound: Term, operands: Sequence[Term]) -> Term:
    changed = Term(bound.op, "", operands)
    return bound if changed == bound else changed.through(bound.edits).noting(label=bound.label)


def _as_choice(values: Term, key: Term) -> Term:
    bound = terms.ABSENT
    for position, value in enumerate(values.args):
        bound = terms.choice(Term("==", "", [key, terms.number(position)]), value, bound)
    return bound.through(values.edits).noting(label=values.label)


def _is_same_function(old: Check, new: Check) -> bool:
    return old.sort == new.sort and _callee(old) == _callee(new) and old.sort != "comparison"


def _callee(check: Check) -> str:
    function = check.written.args[0] if check.written.op == "call" else check.written
    return terms.without_types(function).last_name


def _by_role(bounds: Mapping[str, Term]) -> dict[str, Term]:
    """Key bounds by their roles in place of a helper's own names, unless two would have the same role."""
    own = ("ulps", "low", "high")
    found = {
        name if name in own or name.startswith(UNSURE) else vocabulary.role_of(name): bounds[name]
        for name in bounds
    }
    return found if len(found) == len(bounds) else dict(bounds)


def _missing_bound(check: Check, other: Check) -> Term:
    """Return the value of a bound that a check does not state, and that the other side's does."""
    if check.sort == "comparison":
        return ZERO
    if check.sort == "plain" and other.sort == "comparison" and len(check.operands) == 2:
        measured, limit = reversed(check.operands) if other.has_a_floor else check.operands
        if list(other.operands) == [measured]:
            return limit  # `a < b` beside `a < 2 * b`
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
