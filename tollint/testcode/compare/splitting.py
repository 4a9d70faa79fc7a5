"""Goes through the choices in two checks' bounds, and has the bounds judged under each condition."""

from collections.abc import Iterator, Sequence

from tollint.testcode import terms
from tollint.testcode.compare.allowance import Allowance
from tollint.testcode.compare.conditions import both
from tollint.testcode.compare.judging import judged
from tollint.testcode.compare.side_by_side import Bounds
from tollint.testcode.findings import Finding
from tollint.testcode.logic import can_hold
from tollint.testcode.model import Check
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import (
    ARITHMETIC,
    Term,
    all_of,
    negation,
)

_MOST_BRANCHES = 300
_OPERANDS_IN_A_STEP = 5
"""Making one choice in a bound takes less work than putting a row into it."""
_OTHER_DTYPES = ("float16", "bfloat16", "float64")


def for_any_dtype(
    bounds: Bounds, premise: Term, old: Check, new: Check, allowance: Allowance
) -> list[Finding]:
    """Compare bounds that may depend on an unknown dtype: for float32, unless another fares worse."""
    key = _dtype_of_defaults(bounds)
    if key is None:
        return _Splitter(old, new, allowance).findings(bounds, premise)

    def for_dtype(name: str) -> list[Finding]:
        is_named = Term("==", "", [key, terms.name(name)])
        if not can_hold(premise, is_named):
            return []
        found = _Splitter(old, new, allowance).findings(bounds, all_of([premise, is_named]))
        return [
            finding._replace(condition=both([finding.condition, f"the result is {name}"]))
            for finding in found
        ]

    usual = for_dtype("float32")
    if all(finding.kind == "tightened" for finding in usual):
        for findings in map(for_dtype, _OTHER_DTYPES):
            if any(finding.kind != "tightened" for finding in findings):
                return [finding._replace(kind="rewritten") for finding in findings]
    return usual


def _dtype_of_defaults(bounds: Bounds) -> Term | None:
    """Return the unknown dtype on which bounds depend, unless the code itself tells its values apart."""
    conditions = [
        condition for bound in (*bounds.old, *bounds.new) for condition in _conditions_in(bound, deep=True)
    ]
    by_dtype = [
        each for each in conditions if each.op == "==" and each.args[1].name in ("float32", *_OTHER_DTYPES)
    ]
    if not by_dtype or any(condition.args[1].written for condition in by_dtype):
        return None
    return by_dtype[0].args[0]


class _Splitter:
    """Goes through the choices in two checks' bounds, one condition at a time."""

    def __init__(self, old: Check, new: Check, allowance: Allowance) -> None:
        self._old, self._new = old, new
        self._allowance = allowance
        self._branches = 0

    def findings(self, bounds: Bounds, premise: Term) -> list[Finding]:
        if list(bounds.old) == list(bounds.new):
            return []
        size = sum(value.size for value in (premise, *bounds.old, *bounds.new))
        if not self._allowance.grants(1 + size // _OPERANDS_IN_A_STEP):
            return []
        differing = [
            side[index]
            for side in (bounds.new, bounds.old)
            for index in range(len(side))
            if bounds.old[index] != bounds.new[index]
        ]
        condition = next((found for bound in differing for found in _conditions_in(bound)), None)
        self._branches += 1
        if condition is None or self._branches > _MOST_BRANCHES:
            finding = judged(bounds, self._old, self._new)
            return [finding] if finding else []

        arms = []
        for holds in (condition, negation(condition)):
            if can_hold(premise, holds):
                old, new = (
                    [_decided(bound, condition, holds is condition) for bound in side]
                    for side in (bounds.old, bounds.new)
                )
                arms.append(
                    (holds, self.findings(bounds._replace(old=old, new=new), all_of([premise, holds])))
                )
        if len(arms) < 2 or arms[0][1] == arms[1][1]:
            return arms[0][1] if arms else []
        return _joined(arms)


def _joined(arms: Sequence[tuple[Term, list[Finding]]]) -> list[Finding]:
    """Put the findings of two arms under their conditions. One that both have needs neither."""
    (first, in_first), (second, in_second) = arms
    joined = [finding for finding in in_first if finding in in_second]
    for condition, findings in ((first, in_first), (second, in_second)):
        for finding in findings:
            if finding not in joined:
                is_implied = condition.op == "not" and _names_another_value(
                    condition.args[0], finding.condition
                )
                own = "" if is_implied else spelled(condition)
                joined.append(finding._replace(condition=both([own, finding.condition])))
    return joined


def _names_another_value(excluded: Term, condition: str) -> bool:
    """Tell whether a condition says `value == x`, after which `value != other` goes without saying."""
    alternatives = excluded.args if excluded.op == "or" else [excluded]
    return all(
        each.op == "=="
        and (f"{spelled(each.args[0])} == " in condition or f"{spelled(each.args[0])} is " in condition)
        for each in alternatives
    )


def _conditions_in(bound: Term, *, deep: bool = False) -> Iterator[Term]:
    """Yield the conditions of the outermost choices in a bound, or with `deep` of some within those too."""
    pending = [bound]
    for _ in range(_MOST_BRANCHES):
        if not pending:
            return
        part = pending.pop()
        if part.op == "choice":
            yield part.args[0]
            pending += part.args[1:] if deep else ()
        elif part.op in ARITHMETIC:
            pending += reversed(part.args)


def _decided(bound: Term, condition: Term, holds: bool) -> Term:
    """Return a bound in which each choice by some condition is made."""
    if bound.op == "choice" and bound.args[0] == condition:
        arm = _decided(bound.args[1 if holds else 2], condition, holds)
        causes = bound.edits + tuple(terms.edits_in(bound.args[0]))
        return arm.through(causes).noting(label=arm.label or bound.label)
    if bound.op not in ARITHMETIC:
        return bound
    operands = [_decided(operand, condition, holds) for operand in bound.args]
    if all(new is old and old.op != "choice" for old, new in zip(bound.args, operands, strict=True)):
        return bound
    if bound.op == "*" and operands[1:] == [terms.ONE]:
        return operands[0].through(bound.edits + operands[1].edits).noting(label=bound.label)
    decided = Term(bound.op, "", operands)
    return decided.through(bound.edits).noting(label=bound.label)
