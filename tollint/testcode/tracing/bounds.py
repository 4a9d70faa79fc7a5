"""Finds the bounds in a condition such as `error < limit`, and among the arguments of an unknown check."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.terms import (
    ARITHMETIC,
    DEFAULT,
    NONE,
    ONE,
    ZERO,
    Term,
    amount,
    in_each_arm,
    keyword,
    number,
    operation,
)
from tollint.testcode.tracing.calls import Call

UNSURE = "argument"
"""The role of a small number that may be a bound or an input begins with this."""

_SMALL = 0.011
"""A bare number up to this size that is given to a check is taken for a bound."""


def closeness(operands: Sequence[Term], bounds: Mapping[str, Term], sort: str = "comparison") -> Term:
    """Return the condition that some operands differ by no more than some bounds."""
    return Term("close", sort, [*operands, *(keyword(role, bound) for role, bound in bounds.items())])


def or_default(value: Term | None, default: Term) -> Term:
    """Return the value of an optional argument, with a default wherever it is missing or None."""
    if value is None:
        return default
    return in_each_arm(value, lambda arm: default.through(arm.edits) if arm == NONE else arm)


def to_places(count: Term) -> Term:
    """Return the size of the last of so many decimal places."""
    return Term("**", "", [number(0.1), count])


# In an ordering


class Ordering(NamedTuple):
    """What `small < large` measures, and its bounds by their role. Without bounds it is a plain assertion."""

    operands: Sequence[Term]
    bounds: Mapping[str, Term]


def read_ordering(small: Term, large: Term) -> Ordering:
    """Tell which side of `small < large` is measured and which is the limit."""
    is_an_error = small.op == "abs" or vocabulary.names_an_error(small.label)
    if _evidence(large) == _evidence(small) == 0 and (not is_an_error or large.op == "abs"):
        if _is_a_multiple(large) or _has_a_margin(large, "+"):
            measured, limit = _without_factors(small, large)
            return Ordering([measured], {"tolerance": limit})
        if _is_a_multiple(small) or _has_a_margin(small, "-"):
            return Ordering([large], {"floor": small})
        return Ordering([small, large], {})
    if _evidence(large) >= _evidence(small):
        measured, limit = _without_factors(small, large)
        return Ordering(_operands(measured), _split(limit))
    measured, floor = _without_factors(large, small)
    if floor.op == "-" and (floor.args[0].op == "number" or not _evidence(floor.args[0])):
        return Ordering([measured, floor.args[0]], {"tolerance": floor.args[1]})
    if (amount(floor) or 0) < 0:
        return Ordering([measured], {"tolerance": operation("-", [ZERO, floor]).noting(label=floor.label)})
    return Ordering([measured], {"floor": floor})


def _is_a_multiple(limit: Term) -> bool:
    """Tell whether a limit is some times what was measured elsewhere, as in `2 * error_of_the_baseline`."""
    factors = limit.args if limit.op == "*" else limit.args[1:] if limit.op == "/" else ()
    return any(_is_constant(factor) and (amount(factor) or 1) > 0 for factor in factors)


def _has_a_margin(limit: Term, sign: str) -> bool:
    """Tell whether a limit is some way off what was measured elsewhere. 1 is mostly an index's offset."""
    margins = [part for part in limit.args[sign == "-" :] if part.op == "number"] if limit.op == sign else ()
    return any(margin != ONE for margin in margins)


def _is_constant(term: Term) -> bool:
    return _evidence(term) == 3


def _evidence(term: Term) -> int:
    """Rate how much a value looks like a limit, from 0 for measured data to 3 for a constant."""
    if term.op in ("number", "epsilon"):
        return 3
    if term.op == "choice":
        return max(map(_evidence, term.args[1:]))
    if term.op in ARITHMETIC:
        ratings = list(map(_evidence, term.args))
        if min(ratings) >= 2:
            return min(ratings)
        return int(_is_named_as_bound(term) or any(map(holds_a_bound, term.args)))
    if _is_named_as_bound(term):
        return 2
    while term.op in ("attribute", "index"):
        term = term.args[0]
    return int(term.op == "parameter")


def _is_named_as_bound(term: Term) -> bool:
    """Tell whether a value is called a tolerance. Data that is called `abs_error` was measured."""
    own = term.args[0] if term.op in ("call", "template") else term
    while own.op == "template":
        own = own.args[0]
    if own.op in ("name", "parameter", "attribute") and vocabulary.may_be_tolerance(own.last_name):
        return term.op != "call" or not vocabulary.names_an_error(own.last_name)
    return vocabulary.is_tolerance(term.label) and not vocabulary.names_an_error(term.label)


def holds_a_bound(term: Term) -> bool:
    """Tell whether some arithmetic has a tolerance, an epsilon or a small number among its operands."""
    if term.op == "epsilon" or _is_named_as_bound(term):
        return True
    if term.op == "number":
        return 0 < float(term.name) <= _SMALL or vocabulary.may_be_tolerance(term.label)
    operands = term.args[1:] if term.op == "choice" else term.args
    return (term.op in ARITHMETIC or term.op == "choice") and any(map(holds_a_bound, operands))


def _without_factors(measured: Term, limit: Term) -> tuple[Term, Term]:
    """Move constant factors from what is measured to its limit, so that `e / 2 < t` reads `e < t * 2`."""
    label = limit.label
    while measured.op in ("*", "/") and len(measured.args) == 2:
        left, right = measured.args
        if _evidence(right) >= 2:
            measured, limit = left, Term("*" if measured.op == "/" else "/", "", [limit, right])
        elif measured.op == "*" and _evidence(left) >= 2:
            measured, limit = right, Term("/", "", [limit, left])
        else:
            break
    return measured, limit.noting(label=label)


def _operands(measured: Term) -> list[Term]:
    """Return `a` and `b` for `abs(a - b)`, so that it is seen to compare what `a == b` does."""
    if measured.op == "abs" and measured.args[0].op == "-":
        return list(measured.args[0].args)
    return [measured]


def _split(limit: Term) -> dict[str, Term]:
    """Take the bounds out of `a + r * abs(reference)`, `reference + a` and `reference * (1 + r)`."""
    if limit.op == "+" and len(limit.args) == 2:
        for absolute, rest in (limit.args, limit.args[::-1]):
            if (
                _evidence(absolute) >= 2
                and _evidence(rest) == 0
                and holds_a_bound(absolute)
                and not _is_a_multiple(rest)
            ):
                return {"tolerance": absolute}
            if rest.op == "number" and 0 < (amount(absolute) or 0) < 1 <= float(rest.name):
                return {"tolerance": absolute}
            for relative, size in (rest.args, rest.args[::-1]) if rest.op == "*" else ():
                if _evidence(absolute) and _evidence(relative) and size.op == "abs":
                    return {"atol": absolute, "rtol": relative}
    if limit.op == "*" and len(limit.args) == 2:
        for reference, factor in (limit.args, limit.args[::-1]):
            if factor.op == "+" and len(factor.args) == 2 and ONE in factor.args and not _evidence(reference):
                return {"rtol": factor.args[factor.args[0] == ONE]}
    return {"tolerance": limit}


# In an ordering that is not seen to be asserted


def has_a_limit(condition: Term) -> bool:
    """Tell whether an ordering holds some data against a tolerance or a small number."""
    inner = ordering_in(condition)
    return inner is not None and (
        measured_and_limit(inner) is not None or sum(map(is_small, inner.args)) == 1
    )


def ordering_in(condition: Term) -> Term | None:
    """Return the `a < b` that a condition is or denies, unless one side is zero."""
    inner = condition.args[0] if condition.op == "not" else condition
    return inner if inner.op == "<" and ZERO not in inner.args else None


def is_small(value: Term) -> bool:
    return 0 < (amount(value) or 0) <= _SMALL


def is_a_comparison(condition: Term) -> bool:
    """Tell whether an ordering surely has a tolerance on one side, and so is a check even if not asserted."""
    inner = ordering_in(condition)
    return inner is not None and measured_and_limit(inner) is not None


def measured_and_limit(ordering: Term) -> tuple[Term, Term] | None:
    """Return an ordering's two sides, if one is named like a tolerance, or is made like one."""
    both_ways = [(ordering.args[0], ordering.args[1]), (ordering.args[1], ordering.args[0])]
    for measured, limit in both_ways:
        if is_named_tolerance(limit) and not is_named_tolerance(measured):
            return measured, limit
    for measured, limit in both_ways:
        if _is_an_error(measured) and _evidence(limit) and (holds_a_bound(limit) or is_a_fraction(limit)):
            return measured, limit
    for measured, limit in both_ways:
        if _is_a_multiple_of_epsilon(limit) and not holds_a_bound(measured):
            return measured, limit
    return None


def _is_a_multiple_of_epsilon(limit: Term) -> bool:
    factors = limit.args if limit.op == "*" else ()
    return any(factor.op == "epsilon" or _is_named_as_bound(factor) for factor in factors)


def is_named_tolerance(side: Term) -> bool:
    """Tell whether a limit, or one of its operands, came through a variable such as `tol`."""
    return holds_a_bound(side) and any(vocabulary.is_tolerance(part.label) for part in (side, *side.args))


def _is_an_error(value: Term) -> bool:
    """Tell whether a value is named like an error, or is `abs(a - b)`, perhaps divided by something."""
    if _evidence(value) < 2 and vocabulary.names_an_error(value.label):
        return True
    steps = []
    while value.op in ("/", "abs"):
        steps.append(value.op)
        value = value.args[0]
    return value.op == "-" and "abs" in steps


# In an equality


def rounding_of(operands: Sequence[Term]) -> dict[str, Term]:
    """Return the bound that an exact check has because an operand is rounded to some decimal places."""
    match list(filter(None, map(_rounded, operands))):
        case [(_, places)]:
            return {"tolerance": Term("*", "", [number(0.5), to_places(places)])}
        case [(first, places), (second, _)] if first != second:  # else the rounding is what is tested
            return {"tolerance": to_places(places)}
    return {}


def _rounded(value: Term) -> tuple[Term, Term] | None:
    """Return the data and the number of places in `round(data, 2)` or `data.round(2)`."""
    if value.op != "call" or value.args[0].last_name not in ("round", "around") or not value.args[1:]:
        return None
    function, *given, last = value.args
    data = next(iter([*given, *function.args]), last)
    places = last.args[0] if last.op == "keyword" else last
    return (data, places) if places.op == "number" and not _is_constant(data) else None


# Among arguments


def named_bounds(call: Call, parameters: Mapping[str, Term] | None) -> dict[str, Term]:
    """Return the arguments of a check that look like its bounds. `parameters` has them by name, if known."""
    bounds: dict[str, Term] = {}
    for name, value in (parameters or call.keywords).items():
        if vocabulary.may_be_tolerance(name):
            bounds[name] = or_default(value, DEFAULT).noting(label=name)
        elif _is_a_count_of_places(call, name, value):
            bounds["tolerance"] = to_places(value)
        elif parameters is None:
            bounds |= _by_keyword(call, name, value)
    if call.receiver is not None and parameters is None:
        bounds |= _carried_by(call.receiver)
        bounds |= _set_along(call.receiver)
    for position, value in enumerate(call.args, 1):
        bounds |= _carried_by(value)
        if parameters is None and _is_a_count_of_places(call, value.label, value):
            bounds["tolerance"] = to_places(value)
        elif parameters is None and value.op not in ("close", "record", "spread"):
            role = _role_by_position(call, position, value)
            if role and role in bounds:
                role = f"{role} {position}"
            if role:
                bounds[role] = value
    return bounds


def bounds_of_option(name: str, value: Term) -> dict[str, Term]:
    """Return the bound, if any, that an option such as `--atol` sets. A threshold may be of any kind."""
    own = value.noting(label=name)
    if vocabulary.is_floor(name):
        return {name: own}
    if "thresh" in name.lower():
        return {f"{UNSURE} {name}": own}
    return {name: own} if vocabulary.is_tolerance(name) else {}


def _is_a_count_of_places(call: Call, name: str, value: Term) -> bool:
    is_under_test = "round" in vocabulary.words(call.last_name)
    return vocabulary.counts_places(name) and not is_under_test and bool(_evidence(value))


def _by_keyword(call: Call, name: str, value: Term) -> dict[str, Term]:
    """Return the bound, if any, in a keyword argument that is not named like a tolerance."""
    if vocabulary.is_floor(name):
        return {name: value.noting(label=name)}
    return {f"{UNSURE} {name}": value} if _may_bound_a_comparison(call, value) else {}


def _may_bound_a_comparison(call: Call, value: Term) -> bool:
    """Tell whether a check is given a fraction besides the two things that it compares."""
    is_given_data = len(call.args) >= 2 and not any(map(_is_constant, call.args[:2]))
    return vocabulary.is_check(call.last_name) and is_given_data and is_a_fraction(value)


def is_a_fraction(value: Term) -> bool:
    return 0 < (amount(value) or 0) < 1


def _carried_by(value: Term) -> Iterator[tuple[str, Term]]:
    """Yield the bounds of a matcher, or of an object with fields that are named like tolerances."""
    if value.op == "close":
        yield from value.keywords.items()
    elif value.op in ("record", "list"):
        is_matcher = vocabulary.is_check(value.name)
        for name, field in value.keywords.items():
            is_a_bound = vocabulary.is_tolerance(name) or vocabulary.is_floor(name)
            if is_a_bound or (is_matcher and vocabulary.may_be_tolerance(name)):
                yield name, field.noting(label=name)


def _set_along(chain: Term) -> Iterator[tuple[str, Term]]:
    """Yield the bounds that a chain of calls sets, as in `Tester(atol=0.1).tolerance(0.1).rows(3)`."""
    while chain.op == "call" and chain.args[0].op == "attribute":
        method, *given = chain.args
        if vocabulary.is_tolerance(method.name) and len(given) == 1:
            yield method.name, given[0].noting(label=method.name)
        chain = method.args[0]
        yield from _carried_by(chain)
    for name, value in chain.keywords.items():
        if chain.op == "call" and vocabulary.is_atol_or_rtol(name):
            yield name, value.noting(label=name)


def _role_by_position(call: Call, position: int, value: Term) -> str | None:
    """Return the role of an argument whose parameter has no known name, if it looks like a bound."""
    if _evidence(value) and vocabulary.may_be_tolerance(value.label or value.last_name):
        return vocabulary.role_of(value.label or value.last_name)
    is_last = position == len(call.args) or all(later.op == "string" for later in call.args[position:])
    if vocabulary.is_approximate(call.last_name) and is_last and position != 2 and _evidence(value):
        is_whole = value.op == "number" and float(value.name) >= 1 and float(value.name).is_integer()
        return f"{UNSURE} {position}" if is_whole else "tolerance"
    if not holds_a_bound(value):
        return f"{UNSURE} {position}" if _may_bound_a_comparison(call, value) else None
    return "tolerance" if vocabulary.is_check(call.last_name) and is_last else f"{UNSURE} {position}"
