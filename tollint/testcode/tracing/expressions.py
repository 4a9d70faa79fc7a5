"""Works out the value of an expression."""

from collections.abc import Iterator, Sequence
from functools import partial

from tollint.testcode import terms, vocabulary
from tollint.testcode.findings import Place
from tollint.testcode.model import BUILD
from tollint.testcode.program import (
    UNDEFINED,
    Definition,
    names_set_in,
)
from tollint.testcode.terms import FALSE, NONE, TRUE, Term, all_of, choice, unknown
from tollint.testcode.tracing.bounds import has_a_limit
from tollint.testcode.tracing.following import read_call, result_of_call
from tollint.testcode.tracing.objects import attribute_of, construct, instantiate
from tollint.testcode.tracing.scopes import Closure, Frame
from tollint.testcode.tracing.state import OutOfStepsError, Tracer
from tollint.testcode.tracing.variables import assign, forget, value_of_name

_MOST_UNROLLED = 60


def work_out(tracer: Tracer, written: Term) -> Term:
    """Work out an expression."""
    tracer.steps += 1
    if tracer.steps > tracer.most_steps:
        raise OutOfStepsError
    value = _value(tracer, written)
    if written.line in tracer.frame.file.edited:
        return value.through((Place(tracer.frame.file.path, written.line),))
    return value


def _value(tracer: Tracer, written: Term) -> Term:
    if written.op == "name":  # half of all steps
        return value_of_name(tracer, written)
    match written.op, written.args:
        case "number" | "string" | "constant", _:
            return written
        case "attribute", [owner]:
            value = attribute_of(tracer, tracer.value(owner), written.name)
            if value.op == "attribute":
                return value.noting(written=written.written, stamp=value.stamp or tracer.recorder.moment)
            return value.noting(written=written.written) if value.op == "name" else value
        case "call", _:
            value = result_of_call(tracer, read_call(tracer, written))
            is_new = value.op == "call" and value.stamp is None and value.written is written.written
            return value.noting(stamp=tracer.recorder.moment) if is_new else value
        case "choice", [condition, then, otherwise]:
            return tracer.either(
                tracer.condition(condition), partial(tracer.value, then), partial(tracer.value, otherwise)
            )
        case "assign", [target, given]:
            value = tracer.value(given)
            assign(tracer, target, value)
            return value
        case "lambda", _:
            closure = Closure(written.meaning, tracer.frame)
            if closure.definition.captures_by_reference:  # it may set them whenever it is called
                for name in names_set_in(closure.definition.code.body):
                    forget(tracer, name, terms.name(name))
            tracer.frame.uncalled.append(closure)
            return Term("function", written.name).noting(meaning=closure, written=written.written)
        case "comprehension", [element, *clauses]:
            entries = list(_comprehend(tracer, element, clauses))
            is_dict = element.op == "pair" and all(entry.op == "pair" for entry in entries)
            return Term("dict", "", entries) if is_dict else Term("list", "", entries)
        case "address", [operand]:
            forget(tracer, operand.name)
            return tracer.value(operand)
        case "defined", _:
            return _is_defined(tracer, written)
        case "build", [condition]:
            return tracer.condition(condition).noting(label=BUILD)
        case "only", [condition, entry]:
            return terms.only(tracer.condition(condition), tracer.value(entry))
    return _combine(tracer, written, [tracer.value(arg) for arg in written.args])


def _combine(tracer: Tracer, written: Term, args: list[Term]) -> Term:
    """Work out an expression whose operands are worked out."""
    match written.op, args:
        case "template", [template, *types]:
            return instantiate(tracer, template, list(map(terms.fixed, types))).noting(
                written=written.written
            )
        case "construct", [made, *given]:
            return construct(tracer, made, given, written)
        case "same", [left, right]:
            return terms.equality(terms.fixed(left), terms.fixed(right)).noting(written=written.written)
        case "or", [first, second] if _is_no_condition(first) or _is_no_condition(second):
            return choice(first, first, second)
        case "pair", [key, value]:
            return Term("pair", "", [terms.fixed(key), value])
        case "dict", entries:
            spread = [entry.args[0].args if _spreads_a_dict(entry) else [entry] for entry in entries]
            pairs = [pair for some in spread for pair in some]
            return Term("dict" if all(pair.op == "pair" for pair in pairs) else "other", "", pairs)
        case "yield", [value]:
            tracer.frame.yielded.append(
                terms.only(all_of(tracer.recorder.path[tracer.frame.path_start :]), value)
            )
            return NONE
        case "<<", [result, _] if result.op == "constant":  # a message after AssertionFailure()
            return result
    value = terms.operation(written.op, args, written.name)
    if value.op not in terms.ARITHMETIC and value.op != "choice" and written.written is not None:
        is_new = value.op in (written.op, "not", "or", "<")
        stamp = value.stamp or (tracer.recorder.moment if value.op == "index" else None)
        value = value.noting(written=written.written, stamp=stamp) if is_new else value
    if has_a_limit(value):
        tracer.recorder.ordered(value, tracer.site(written))
    return value


def _comprehend(tracer: Tracer, element: Term, clauses: Sequence[Term], width: int = 1) -> Iterator[Term]:
    """Yield the items of a comprehension. Over unknown values it has one, which stands for all."""
    if not clauses:
        yield tracer.value(element)
    elif clauses[0].op == "if_clause":
        condition = tracer.condition(clauses[0].args[0])
        if condition != FALSE:
            yield from (
                terms.only(condition, entry) for entry in _comprehend(tracer, element, clauses[1:], width)
            )
    elif clauses[0].op == "for_in_clause":
        target, source = clauses[0].args[:2]
        entries = terms.items_of(tracer.value(source))
        width *= len(entries)
        if width > _MOST_UNROLLED:
            entries = [Term("spread", "", [unknown("many", *entries)])]
            width = _MOST_UNROLLED
        for entry in entries:
            condition, value = terms.without_condition(entry)
            is_unknown = value.op == "spread"
            with tracer.inside(Frame(tracer.frame.file, this=tracer.frame.this, enclosing=tracer.frame)):
                assign(tracer, target, Term("each", "", value.args) if is_unknown else value, is_new=True)
                found = list(_comprehend(tracer, element, clauses[1:], width))
            for made in found:
                yield (
                    Term("spread", "", [Term("each", "", [made])])
                    if is_unknown
                    else terms.only(condition, made)
                )


def _is_defined(tracer: Tracer, written: Term) -> Term:
    found = tracer.frame.file.module.by_name.get(written.name, ())
    earlier = [definition for definition in found if definition.lines[0] < written.line]
    if earlier and earlier[-1].text == UNDEFINED:
        return FALSE.through(tuple(_edits_of(tracer, earlier[-1])))
    if any(definition.condition is TRUE and definition.text != UNDEFINED for definition in found):
        return TRUE.through(tuple(_edits_of(tracer, found[0])))
    return Term("defined", written.name).noting(written=written.written)


def _edits_of(tracer: Tracer, definition: Definition) -> list[Place]:
    line = definition.lines[0]
    return [Place(tracer.frame.file.path, line)] if line in tracer.frame.file.edited else []


def _is_no_condition(value: Term) -> bool:
    """Tell whether a value is a quantity, so that Python's `value or other` picks one of the two."""
    if value.op == "choice":
        return any(map(_is_no_condition, value.args[1:]))
    return value.op in ("number", "dict", "*", "max") or value == NONE or vocabulary.is_tolerance(value.label)


def _spreads_a_dict(entry: Term) -> bool:
    return entry.op == "spread" and entry.args[0].op == "dict"
