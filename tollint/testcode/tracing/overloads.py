"""Chooses among the specialisations and overloads of a C++ name. Where that is unknown, each is taken."""

from collections.abc import Callable, Sequence
from functools import partial

from tollint.memo import memoized
from tollint.testcode import terms
from tollint.testcode.model import OVERLOAD
from tollint.testcode.program import (
    Definition,
)
from tollint.testcode.spelling import source_text, spelled
from tollint.testcode.terms import ABSENT, Term, all_of, unknown
from tollint.testcode.tracing.calls import Call, accepts, needs
from tollint.testcode.tracing.state import Tracer

_MOST_OVERLOADS = 12


def among(
    tracer: Tracer,
    definitions: Sequence[Definition],
    types: Sequence[Term],
    take: Callable[[Definition, dict[str, Term]], Term],
) -> Term:
    """Return a choice among the results of some specialisations or overloads. The general one comes last."""
    if len(definitions) == 1 and not _is_a_template(definitions[0]):
        return take(definitions[0], {})
    candidates = sorted(definitions[:_MOST_OVERLOADS], key=_generality)

    def from_position(position: int) -> Term:
        if position == len(candidates):
            return ABSENT
        definition = candidates[position]
        condition, bound = _fit(tracer, definition, types, candidates)
        return tracer.either(
            condition, partial(take, definition, bound), partial(from_position, position + 1)
        )

    return from_position(0)


def _fit(
    tracer: Tracer, definition: Definition, types: Sequence[Term], rivals: Sequence[Definition]
) -> tuple[Term, dict[str, Term]]:
    """Return the condition under which a definition is the one that is meant, and its type arguments."""
    code = definition.code
    names = [parameter.name for parameter in code.type_parameters]
    conditions = [tracer.condition(definition.condition)] if len(rivals) > 1 else []
    if not code.specialised_for:
        bound = {name: Term("parameter", name) for name in names} | dict(zip(names, types, strict=False))
        is_overloaded = len({_signature(rival) for rival in rivals}) > 1
        if is_overloaded and not (names and definition is rivals[-1]):
            conditions.append(_overload_is(definition))
        return all_of(conditions), bound
    bound = {}
    for position, pattern in enumerate(code.specialised_for):
        given = types[position] if position < len(types) else Term("parameter", "T")
        if pattern.name in bound:  # as in `struct same<T, T>`
            conditions.append(terms.equality(terms.fixed(given), terms.fixed(bound[pattern.name])))
        elif pattern.name in names:
            bound[pattern.name] = given
        else:
            equal = terms.equality(given, terms.fixed(tracer.value(pattern.noting(line=0))))
            conditions.append(equal.saying(f"{spelled(given)} is {source_text(pattern.written)}"))
    return all_of(conditions), bound


def overloads_for(functions: Sequence[Definition], call: Call, caller: Definition | None) -> list[Definition]:
    """Keep the overloads that take so many arguments, and of those any in the caller's namespace."""
    count = len(call.args)
    possible = [function for function in functions if accepts(function.code.parameters, count)]
    possible = [function for function in possible if needs(function.code.parameters) <= count] or possible
    near = [function for function in possible if caller and function.namespace == caller.namespace]
    return near or possible


def _is_a_template(definition: Definition) -> bool:
    return bool(definition.code.type_parameters or definition.code.specialised_for)


def _generality(definition: Definition) -> tuple[bool, int]:
    code = definition.code
    return not code.specialised_for, len(code.type_parameters)


@memoized
def _signature(definition: Definition) -> str:
    if definition.code.specialised_for:
        return ""
    types = [
        source_text(parameter.type.written) for parameter in definition.code.parameters if parameter.type
    ]
    return ", ".join(dict.fromkeys(types))


@memoized
def _overload_is(definition: Definition) -> Term:
    """Return the condition that the compiler picks one overload. Which one it picks is unknown."""
    signature = _signature(definition)
    picked = Term("==", "", [unknown(OVERLOAD, terms.name(definition.name)), terms.string(signature)])
    return picked.saying(f"{definition.name} is given {signature}")
