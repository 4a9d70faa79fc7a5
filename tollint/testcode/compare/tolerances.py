"""Compares the bounds of paired checks, in each case and under each condition in which both are made."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from tollint import wording
from tollint.testcode import terms, vocabulary
from tollint.testcode.compare.allowance import Allowance
from tollint.testcode.compare.amounts import movement, plain_number
from tollint.testcode.compare.blame import lines_behind
from tollint.testcode.compare.checks import Group, PairedChecks, runs
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.respelling import respelled, with_atoms
from tollint.testcode.compare.rows import Tables
from tollint.testcode.findings import Finding, FindingKind, MovedBound
from tollint.testcode.logic import can_hold
from tollint.testcode.model import PASSED, Check
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import (
    ABSENT,
    ARITHMETIC,
    DEFAULT,
    NONE,
    TRUE,
    ZERO,
    Term,
    all_of,
    negation,
)
from tollint.testcode.tracing.bounds import UNSURE

_MOST_BRANCHES = 300
_OPERANDS_IN_A_STEP = 5
"""Making one choice in a bound takes less work than putting a row into it."""
_OTHER_DTYPES = ("float16", "bfloat16", "float64")
_MILDEST_FIRST: list[FindingKind] = ["tightened", "rewritten", "restored", "overridden", "mixed", "loosened"]


class _Bounds(NamedTuple):
    """The bounds of two checks, side by side."""

    roles: Sequence[str]
    names: Sequence[str]
    old: Sequence[Term]
    new: Sequence[Term]


def moved_bounds(paired: PairedChecks, tables: Tables) -> Iterator[Finding]:
    for group in paired.groups:
        for old, new in _rivals(group) if not _is_for_another_dtype(group.new[0], tables) else ():
            yield from _compare(old, new, tables)
    for check in paired.come:
        if check.sort == "setting" and not _is_for_another_dtype(check, tables):
            yield from _compare(_without(check), check, tables)
    for check in paired.gone:
        if check.sort == "setting":
            yield from _compare(check, _without(check), tables)


def _is_for_another_dtype(check: Check, tables: Tables) -> bool:
    """Tell whether a check is a setting that names a dtype, and the test's rows name only others."""
    if check.sort != "setting":
        return False
    own = {vocabulary.dtype_in(scope.name) for scope in check.operands[1:] if scope.op == "name"} - {""}
    if not own:
        return False
    prefix = check.operands[-1].name[:4]
    rows = [row.value for table in tables.paired for row in table.new.rows]
    names = [part.name for part in terms.parts(*rows) if part.op == "name" and part.name[:4] == prefix]
    used = set(map(vocabulary.dtype_in, names)) - {""}
    return bool(used) and own.isdisjoint(used)


def _without(setting: Check) -> Check:
    """Return what holds where a setting is not made."""
    bounds = setting.defaults or dict.fromkeys(setting.bounds, DEFAULT)
    return setting._replace(bounds=bounds, guard=TRUE, edits=(), skips=())


def _rivals(group: Group) -> Iterator[tuple[Check, Check]]:
    """Yield each old check with each new one that may be made in its place."""
    guards = [[check.guard for check in side] for side in group]
    if guards[0] == guards[1]:
        return zip(group.old, group.new, strict=True)
    return product(group.old, group.new)


def _compare(old: Check, new: Check, tables: Tables) -> Iterator[Finding]:
    if old.bounds == new.bounds and not tables.have_changed_for(list(old.bounds.values())):
        return
    bounds = _side_by_side(old, new)
    by_finding: dict[Finding, list[str]] = {}
    judged: dict[Hashable, list[Finding]] = {}
    count = 0
    for case in tables.cases([runs(old), *bounds.old], [new.guard, *bounds.new]):
        variants = []
        for variant in case.new:
            aliases = respelled(case.old, variant)
            guard, *values = (with_atoms(value, aliases) for value in variant)
            premise = all_of([case.old[0], guard])
            key = (
                (premise, *case.old[1:], *values, *terms.edits_in(*values)) if case.old[1:] != values else ()
            )
            if can_hold(premise):
                if key not in judged:
                    judged[key] = _for_any_dtype(
                        bounds._replace(old=case.old[1:], new=values), premise, old, new, tables.allowance
                    )
                variants.append(judged[key])
        count += bool(variants)
        for finding in min(variants, key=_severity, default=[]):
            by_finding.setdefault(finding, []).append(both(case.rows))
    for finding, rows in by_finding.items():
        is_in_every_row = len(rows) == count == sum(len(own) for own in by_finding.values()) and count > 1
        conditions = [
            "" if is_in_every_row else either(rows),
            *_branch_of(old, new, finding),
            finding.condition,
        ]
        yield finding._replace(condition=both(conditions), function=new.function)


def _severity(findings: Sequence[Finding]) -> tuple[int, float]:
    kinds = [_MILDEST_FIRST.index(finding.kind) for finding in findings]
    factors = [bound.factor or 0 for finding in findings for bound in finding.bounds]
    return max(kinds, default=0), max(factors, default=0)


def _branch_of(old: Check, new: Check, finding: Finding) -> list[str]:
    """Spell the conditions around a check that are new, or that stand near the edit of its bound."""
    former = [old.guard, *old.guard.args] if old.guard.op == "and" else [old.guard]
    is_near = len(new.calls) <= 1 or any(
        abs(place.line - new.place.line) < 30 and place.path == new.place.path for place in finding.new_places
    )
    around = terms.conjuncts(new.guard)
    shown = [
        each
        for each in around
        if each.op != "constant" and each.label != PASSED and (is_near or each not in former)
    ]
    return list(map(spelled, shown))


# Setting bounds side by side


def _side_by_side(old: Check, new: Check) -> _Bounds:
    before, after = dict(old.bounds), dict(new.bounds)
    if not _is_same_function(old, new):
        before, after = _by_role(before), _by_role(after)
        for one, other in ((before, after), (after, before)):
            if "tolerance" in one and "tolerance" not in other and other and "atol" not in one:
                one["rtol" if other.keys() == {"rtol"} else "atol"] = one.pop("tolerance")
    roles = list(before | after)
    names = [_name_of(role, after.get(role) or before[role]) for role in roles]
    old_missing, new_missing = _missing_bound(old, new), _missing_bound(new, old)
    return _Bounds(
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


# Splitting by conditions


def _for_any_dtype(
    bounds: _Bounds, premise: Term, old: Check, new: Check, allowance: Allowance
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


def _dtype_of_defaults(bounds: _Bounds) -> Term | None:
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

    def findings(self, bounds: _Bounds, premise: Term) -> list[Finding]:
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
            finding = _judged(bounds, self._old, self._new)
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


# Judging


def _judged(bounds: _Bounds, old: Check, new: Check) -> Finding | None:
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


def _judged_range(bounds: _Bounds) -> tuple[FindingKind | None, list[MovedBound]]:
    """Report a range of random inputs that no longer reaches as far as it did."""
    (old_low, old_high), (new_low, new_high) = (map(plain_number, side) for side in (bounds.old, bounds.new))
    if old_low is None or old_high is None or new_low is None or new_high is None:
        return None, []
    if new_high - new_low >= old_high - old_low:
        return None, []
    return "rewritten", [_moved(*each) for each in zip(bounds.roles, bounds.old, bounds.new, strict=True)]


def _judged_bounds(bounds: _Bounds, indexes: Sequence[int]) -> tuple[FindingKind | None, list[MovedBound]]:
    """Judge all the bounds of a check together: it is looser only if one rose and none fell."""
    moved, directions = [], set()
    for index in indexes:
        role, old, new = bounds.roles[index], bounds.old[index], bounds.new[index]
        direction, factor = _direction(role, old, new)
        if direction != "same":
            directions.add(direction)
            shown_direction = (
                {"up": "down", "down": "up"}.get(direction, "") if role == "floor" else direction
            )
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
    direction, factor = movement(new, old) if role == "floor" else movement(old, new)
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


def _moved(name: str, old: Term, new: Term, factor: float | None = None, direction: str = "") -> MovedBound:
    if old.op == new.op == "*":
        old, new = _without_shared_data(old, new), _without_shared_data(new, old)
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
