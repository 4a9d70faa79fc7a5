"""Tells under which condition the two sides of a comparison are the same data, so that it cannot fail."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from tollint.testcode import terms, vocabulary
from tollint.testcode.terms import ABSENT, FALSE, NONE, TRUE, Term, all_of, any_of, negation

_Role = Literal["whole", "part", "input"]
"""Whether a value is an operand of a check, a part of one, or given to a call that makes one."""

TOO_LARGE = FALSE.noting(label="too large to tell")
"""The answer where two values were not gone through to their ends. As a condition, it never holds."""

_MOST_STEPS = 400
_BUFFERS = re.compile(r"(?i)empty|zeros|ones|full|alloc|rand")
_NO_DATA = ("name", "function", "method", "template", "this", "keyword", "close", "epsilon")


def when_same(operands: Sequence[Term], now: Term | None, *, surely: bool) -> Term:
    """Return the condition under which a check's operands hold the same data, at the moment `now`.

    Unless it must be so `surely`, that includes data which was made alike and may have changed since.
    """
    data = [operand for operand in operands if _is_data(operand)]
    if len(operands) > 2:
        data = [operand for operand in data if not _is_a_size(operand)]
    if surely and len(data) > 2:
        return FALSE
    walk = _Walk(now, surely)
    holds = any_of(walk.same(first, second) for first, second in pairwise(data))
    return TOO_LARGE if holds == FALSE and walk.steps > _MOST_STEPS else holds


def sides_of_error(error: Term) -> Sequence[Term]:
    """Return the values whose difference an error measures, as in `(a - b).abs().max()` or `rms(a, b)`."""
    while error.op != "-":
        given = [arg for arg in error.args[1:] if arg.op != "keyword"] if error.op == "call" else []
        if len(given) > 1:
            return given
        if given:
            error = given[0]
        elif error.args and error.op in ("call", "attribute", "abs", "/", "*", "**", "max"):
            error = next(filter(_is_data, error.args), NONE)
        else:
            return ()
    return error.args


def _is_data(value: Term) -> bool:
    if value.stamp is not None:
        return True
    if value.op in terms.ARITHMETIC or value.op == "list":
        return any(map(_is_data, value.args))
    return not terms.is_literal(value) and value.op not in _NO_DATA


def _is_a_size(value: Term) -> bool:
    name = value.label or value.name
    return vocabulary.is_size(name) or name.startswith(("ld", "inc", "stride"))


def _original(value: Term, role: _Role) -> Term | None:
    """Return the value of which another is a copy. A converted input is none, as its results differ."""
    if value.stamp is not None and value.stamp.op != "moment":
        return value.stamp.args[0] if value.stamp.op == "copy" else None
    match value.op, value.args:
        case "index", [Term(op="each", args=[Term(op="call", args=[function, *lists])]), position]:
            if function.name == "zip" and position in map(terms.number, range(len(lists))):
                return Term("each", "zip", [lists[int(float(position.name))]])
    name = value.args[0].last_name if value.op == "call" else ""
    if not (vocabulary.copies(name) or (vocabulary.converts(name) and role != "input")):
        return None
    function, *given = value.args
    return function.args[0] if function.op == "attribute" else next(iter(given), None)


def _arms(value: Term) -> tuple[Term, Term, Term] | None:
    """Return the condition on which a value's data depends, with the value if that holds and if not."""
    stamp = value.stamp
    if stamp is not None and stamp.op == "choice":
        then, otherwise = (value.noting(stamp=None if arm == NONE else arm) for arm in stamp.args[1:])
        return stamp.args[0], then, otherwise
    if value.op == "choice" and stamp is None:
        return value.args[0], value.args[1], value.args[2]
    return None


def _is_a_result(value: Term) -> bool:
    """Tell whether a value was worked out, and is no buffer that unseen code may fill."""
    if value.op == "call":
        return value.stamp is not None and not _BUFFERS.search(value.args[0].last_name)
    return value.op not in ("record", "unset", "list") and value.name != "grad"


class _Walk:
    """Goes through two values side by side."""

    def __init__(self, now: Term | None, surely: bool) -> None:
        self._now = now
        self._surely = surely
        self.steps = 0

    def same(self, first: Term, second: Term, role: _Role = "whole") -> Term:
        """Return the condition under which two values hold the same data."""
        self.steps += 1
        if self.steps > _MOST_STEPS or first == ABSENT or (role == "whole" and terms.is_literal(first)):
            return FALSE
        is_one_value = first == second and first.args is second.args and first.stamp == second.stamp
        if is_one_value:
            return TRUE
        for one, other in ((first, second), (second, first)):
            if arms := _arms(one):
                holds, then, otherwise = arms
                in_then, in_otherwise = self.same(then, other, role), self.same(otherwise, other, role)
                if in_then == in_otherwise:
                    return in_then
                return any_of([all_of([holds, in_then]), all_of([negation(holds), in_otherwise])])
        for one, other in ((first, second), (second, first)):
            original = _original(one if self._surely else _without_filling(one), role)
            if original and not (self._surely and role != "input" and self._is_a_snapshot(one)):
                return self.same(original, other, role)
        return self._made_alike(first, second, role)

    def _is_a_snapshot(self, copy: Term) -> bool:
        """Tell whether a copy was taken before a step that may have changed the original."""
        return copy.stamp is not None and copy.stamp.op == "moment" and copy.stamp != self._now

    def _made_alike(self, first: Term, second: Term, role: _Role) -> Term:
        if (first.op, first.name, len(first.args)) != (second.op, second.name, len(second.args)):
            return FALSE
        if self._surely and (
            _are_of_other_times(first, second) or not (role == "input" or _is_a_result(first))
        ):
            return FALSE
        conditions = []
        for position, (one, other) in enumerate(zip(first.args, second.args, strict=True)):
            is_an_input = role == "input" or (first.op == "call" and position > 0)
            conditions.append(self.same(one, other, "input" if is_an_input else "part"))
            if conditions[-1] == FALSE:
                return FALSE
        return all_of(conditions) if conditions or first == second else FALSE


def _are_of_other_times(first: Term, second: Term) -> bool:
    """Tell whether something may have changed between two like values. A part of a choice has no stamp."""
    stamps = {value.stamp.op if value.stamp else "" for value in (first, second)}
    is_undated = first.op in ("attribute", "index") and stamps == {"", "moment"}
    return first.stamp != second.stamp and not is_undated


def _without_filling(value: Term) -> Term:
    return value.noting(stamp=None) if value.stamp is not None and value.stamp.op == "filled" else value
