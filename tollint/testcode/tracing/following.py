"""Follows a call into a function, a method or a macro of the test code."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from tollint.testcode import terms, vocabulary
from tollint.testcode.findings import LEAVES_A_ROUND
from tollint.testcode.program import (
    Assign,
    CodeFile,
    Definition,
    Evaluate,
    Found,
    Leave,
    Parameter,
    assigned_names,
    statements_in,
)
from tollint.testcode.terms import ABSENT, FALSE, NONE, TRUE, Term, all_of, choice
from tollint.testcode.tracing.bounds import is_a_comparison
from tollint.testcode.tracing.callbacks import calls_made_by
from tollint.testcode.tracing.calls import Call, bare_call, given_values
from tollint.testcode.tracing.contents import after_unseen_call, hand_back, join_early_exits
from tollint.testcode.tracing.objects import (
    as_declared,
    attribute_of,
    find_member,
    new_record,
)
from tollint.testcode.tracing.overloads import among, overloads_for
from tollint.testcode.tracing.recorder import Site
from tollint.testcode.tracing.relevance import is_worth_a_look, may_check, may_pass_on_a_bound
from tollint.testcode.tracing.scopes import Closure, Frame, Instance
from tollint.testcode.tracing.state import FAILED, Tracer
from tollint.testcode.tracing.variables import assign, forget

_DEEPEST_CALL = 10
_DEEPEST_CHEAP_CALL = 3
_SEEMS_TO_CHECK = re.compile(rb"(?i)assert|expect_|check|close|skip|\de-\d|\.00\d")


def read_call(tracer: Tracer, written: Term, *, is_statement: bool = False) -> Call:
    callee, *given = written.args
    type_args = []
    if callee.op == "template":
        type_args = [terms.fixed(tracer.value(arg)) for arg in callee.args[1:]]
        callee = callee.args[0]
    receiver = tracer.value(callee.args[0]) if callee.op == "attribute" else None
    function = tracer.value(callee) if receiver is None else attribute_of(tracer, receiver, callee.name)
    name = function.name if function.op == "name" else callee.name
    if function.op == "name" and receiver is not None and receiver.op != "this":
        receiver = None  # a module
    if type_args and function.meaning is None:
        function = Term("template", "", [function, *type_args])

    args: list[Term] = []
    keywords: dict[str, Term] = {}
    for position, arg in enumerate(given):
        if arg.op == "address":
            forget(tracer, arg.args[0].name, terms.name(name), terms.number(position))
    for arg in map(tracer.value, given):
        if arg.op == "keyword":
            keywords[arg.name] = arg.args[0].through(arg.edits)
        elif arg.op == "spread" and arg.name == "**":
            keywords |= _as_keywords(arg.args[0])
        else:
            args += terms.items_of(arg.args[0]) if arg.op == "spread" else [arg]
    made = terms.without_types(function.args[0]).last_name if function.op == "call" else ""
    if made and vocabulary.is_approximate(made):  # an object such as `Approx<float>(0.1)` is called
        args += (arg for arg in function.args[1:] if arg.op != "keyword")
        name, function = made, terms.name(made)
    bases = receiver.meaning.foreign_bases if receiver is not None and receiver.op == "this" else ()
    return Call(
        function, name, receiver, args, keywords, written, tracer.frame.file, type_args, is_statement, bases
    )


def result_of_call(tracer: Tracer, call: Call) -> Term:
    if call.function.op == "choice":
        condition, then, otherwise = call.function.args
        first, second = (call._replace(function=arm, name=arm.name) for arm in (then, otherwise))
        return tracer.either(
            condition, partial(result_of_call, tracer, first), partial(result_of_call, tracer, second)
        )
    if call.function.op == "call" and call.function.args[0].last_name == "partial":
        return result_of_call(tracer, _with_earlier_arguments(call))
    known = tracer.language.known_call(call, tracer.recorder)
    if known is not None and known.op == "changes":
        tracer.steps += len(known.args[0].args) // 10
        assign(tracer, call.written.args[0].args[0], known.args[0])
        return NONE
    if known is NONE and vocabulary.is_status_check(call.name):
        after_unseen_call(tracer, call)
    result = known or _own_call(tracer, call) or tracer.recorder.unfollowed(call)
    if result is not None:
        return result
    if len(call.args) > 1:
        tracer.recorder.may_be_masks(call.args)
    for later in calls_made_by(call):
        result_of_call(tracer, later)
    after_unseen_call(tracer, call)
    if tracer.language.has_implicit_this and not vocabulary.is_check(call.last_name):
        _forget_flags_given_to(tracer, call)
    return call.as_value()


def _forget_flags_given_to(tracer: Tracer, call: Call) -> None:
    """Take for unknown the flags and counters that an unknown C++ function could set through a reference."""
    for position, argument in enumerate(call.written.args[1:]):
        if argument.op == "name" and tracer.frame.variables.get(argument.name) in (TRUE, FALSE, terms.ZERO):
            forget(tracer, argument.name, terms.name(call.name), terms.number(position))


def _own_call(tracer: Tracer, call: Call) -> Term | None:
    """Follow a call of test code, or return None if the function is out of sight."""
    function, meaning = call.function, call.function.meaning
    if isinstance(meaning, Closure):
        if meaning.definition.kind == "class":
            return None
        frame = meaning.frame
        frame.uncalled = [other for other in frame.uncalled if other is not meaning]
        return tracer.follow(Found(frame.file, [meaning.definition]), call, frame.this, frame)
    if isinstance(meaning, Found) and meaning.kind != "variable":
        call = call._replace(type_args=call.type_args or function.args[1:])
        return new_record(tracer, meaning, call) if meaning.kind == "class" else tracer.follow(meaning, call)
    if function.op == "method":
        return _follow_method(tracer, function.args[0].meaning, call, meaning)
    if function.op == "record" and meaning:
        this = meaning.with_members(function.keywords)
        operator = find_member(tracer, this, "operator()") or find_member(tracer, this, "__call__")
        return operator and tracer.follow(operator, call, this)
    this = tracer.frame.this
    if this and call.receiver is not None and call.receiver.args[:1] == (terms.name("super"),):
        owners = [own.definition.name for own in this.lineage]
        owner = tracer.frame.definition.owner if tracer.frame.definition else ""
        inherited = find_member(
            tracer, this, call.name, this.lineage[owners.index(owner) + 1 :] if owner in owners else []
        )
        return inherited and tracer.follow(inherited, call, this)
    return None


def _follow_method(tracer: Tracer, found: Found, call: Call, this: Instance) -> Term:
    result = tracer.follow(found, call, this)
    if call.receiver is not None and call.receiver.op == "record" and this.members != call.receiver.keywords:
        assign(tracer, call.written.args[0].args[0], this.as_record())
    return this.as_record() if result.op == "this" and call.receiver != result else result


def follow_call(
    tracer: Tracer, found: Found, call: Call, this: Instance | None = None, enclosing: Frame | None = None
) -> Term:
    """Take the body of the function that a call means, and return its result."""
    functions = [each for each in found.definitions if each.kind in ("function", "macro")]
    if not tracer.language.has_implicit_this:
        functions = functions[-1:]
    elif len(functions) > 1:
        functions = overloads_for(functions, call, tracer.frame.definition)
    functions = [function for function in functions if function not in tracer.active]
    if not functions or len(tracer.active) >= _DEEPEST_CALL or _is_a_tangle(tracer, functions, call):
        after_unseen_call(tracer, call)
        return tracer.recorder.unfollowed(call) or call.as_value()
    is_needed = enclosing or tracer.relevance.needs(functions, call)
    is_cheap = tracer.cheap_calls < _DEEPEST_CHEAP_CALL and is_worth_a_look(
        functions, call, makes_cases=tracer.recorder.is_making_cases
    )
    if not is_needed and not is_cheap:
        if may_check(functions) or may_pass_on_a_bound(call):
            note = tracer.relevance.note_on(call, this, all_of(tracer.recorder.path), tracer.recorder.moment)
            tracer.recorder.put_off(functions[0].name, call, note)
        if functions[0].kind == "macro":  # it shares the variables of its user
            for name in functions[0].words:
                forget(tracer, name, terms.name(name))
        after_unseen_call(tracer, call)
        return call.as_value()

    def take(definition: Definition, types: dict[str, Term]) -> Term:
        if definition.kind == "macro":
            return _expand(tracer, found.file, definition, call)
        return _take_function(tracer, Frame(found.file, types, this, enclosing, definition), call)

    outer_cheap_calls, tracer.cheap_calls = tracer.cheap_calls, 0 if is_needed else tracer.cheap_calls + 1
    is_an_assertion = call.is_statement and vocabulary.is_assertion(call.last_name)
    must_check = is_an_assertion and functions[0].name not in tracer.relevance.affected
    recorded = tracer.recorder.count if must_check else 0
    result = among(tracer, functions, call.type_args, take)
    tracer.cheap_calls = outer_cheap_calls
    if must_check and tracer.recorder.count == recorded:
        tracer.recorder.unfollowed(call)  # it fails the test in some way of its own
    return (
        call.as_value()
        if result.op == "constant" and result in (NONE, ABSENT) and call.is_statement
        else result
    )


def _is_a_tangle(tracer: Tracer, overloads: Sequence[Definition], call: Call) -> bool:
    """Tell whether an unchanged check hands its tolerance on to one of several overloads of itself.

    Each of those may do the same again, and the names already say all that following them would.
    """
    if len(overloads) <= 2 or all(caller.name != overloads[0].name for caller in tracer.active):
        return False
    has_a_tolerance = any(vocabulary.is_tolerance(arg.label) for arg in call.args)
    return (
        has_a_tolerance and vocabulary.is_check(call.last_name) and not tracer.relevance.bears_on(overloads)
    )


@contextmanager
def _entering(tracer: Tracer, definition: Definition, call: Call) -> Iterator[None]:
    recorder = tracer.recorder
    recorder.behaviour.followed.add(definition)
    outer_function = recorder.function
    if definition.name != "lambda" and definition.kind != "macro" and call.written.line:
        recorder.function = definition.full_name
    recorder.calls.append(Site(call.written, call.file))
    tracer.active.append(definition)
    yield
    tracer.active.pop()
    recorder.calls.pop()
    recorder.function = outer_function


def _take_function(tracer: Tracer, frame: Frame, call: Call) -> Term:
    definition, recorder = frame.definition, tracer.recorder
    assert definition is not None
    parameters, skips = definition.code.parameters, recorder.skips
    is_bound = frame.this and definition.owner and not tracer.language.has_implicit_this
    if frame.this and is_bound and all(mark.name != "staticmethod" for mark in definition.code.decorators):
        has_own_self = bool(call.args) and call.args[0].op == "this" and call.receiver is None
        call = call if has_own_self else call._replace(args=[frame.this.term, *call.args])
    frame.path_start, checks = len(recorder.path), len(recorder.behaviour.checks)
    with _entering(tracer, definition, call), tracer.inside(frame):
        captured = _captured_by(frame)
        frame.variables.update(captured)
        arguments = _bind(tracer, parameters, call)
        at_the_start = frame.in_sight()
        tracer.run(definition.code.body)
        join_early_exits(tracer, at_the_start)
        take_uncalled(tracer)
    recorder.end_skips(skips, "return", *LEAVES_A_ROUND)

    if frame.enclosing:
        frame.enclosing.variables.update({name: frame.variables[name] for name in captured})
    for parameter, argument in zip(parameters, call.written.args[1:], strict=False):
        if parameter.is_output and frame.variables[parameter.name] != arguments[parameter.name]:
            assign(
                tracer,
                argument.args[0] if argument.op == "address" else argument,
                frame.variables[parameter.name],
            )
    for parameter, argument in zip(parameters[bool(is_bound) :], call.written.args[1:], strict=False):
        hand_back(tracer, argument, arguments[parameter.name], frame.variables[parameter.name])
    result = result_of(frame)
    if (
        vocabulary.is_check(call.last_name)
        and not recorder.has_bounds_after(checks)
        and not _compares(result)
    ):
        return recorder.unfollowed(call, arguments) or result
    return result


def _captured_by(frame: Frame) -> dict[str, Term]:
    """Return the tolerances of the function around a C++ lambda that the lambda sets through references."""
    function = frame.definition
    if frame.enclosing is None or function is None or not function.captures_by_reference:
        return {}
    own = {parameter.name for parameter in function.code.parameters}
    for step in statements_in(function.code.body):
        if isinstance(step, Assign):  # a declaration
            own.update(assigned_names(step.target))
    outer = frame.enclosing.variables
    return {name: outer[name] for name in outer if vocabulary.may_be_tolerance(name) and name not in own}


def _bind(tracer: Tracer, parameters: Sequence[Parameter], call: Call) -> dict[str, Term]:
    """Give the parameters of the current frame their values, and return those."""
    given = given_values(parameters, call)
    for parameter in parameters:
        value = given.get(parameter.name)
        if value is None:
            value = (
                tracer.value(parameter.default) if parameter.default else Term("parameter", parameter.name)
            )
        if value.op == "list" and parameter.takes == "one":
            value = as_declared(tracer, value, parameter.type)
        keeps_label = vocabulary.is_tolerance(value.label) and not vocabulary.is_tolerance(parameter.name)
        given[parameter.name] = value if keeps_label else value.noting(label=parameter.name)
        tracer.frame.variables[parameter.name] = given[parameter.name]
    return given


def take_uncalled(tracer: Tracer) -> None:
    """Take the nested functions and methods that seem to check, and that only unknown code calls."""
    while tracer.frame.uncalled:
        definition, frame = tracer.frame.uncalled.pop(0)
        for function in definition.members or [definition]:
            seems_to_check = function.kind == "function" and _SEEMS_TO_CHECK.search(function.text)
            if seems_to_check and _is_used(definition, frame):
                found = Found(frame.file, [function])
                tracer.follow(found, bare_call(found), None if definition.members else frame.this, frame)


def _is_used(nested: Definition, frame: Frame) -> bool:
    """Tell whether a nested function has a decorator, or is mentioned again by the one around it."""
    if nested.name == "lambda" or frame.definition is None or nested.text.startswith(b"@"):
        return True
    name = re.compile(rb"\b%s\b" % nested.name.encode())
    return len(name.findall(frame.definition.text)) > len(name.findall(nested.text))


def _expand(tracer: Tracer, file: CodeFile, macro: Definition, call: Call) -> Term:
    """Take the body of a macro, which shares the variables of the function that uses it."""
    frame, parameters = tracer.frame, macro.code.parameters
    outer_file, results, body = frame.file, len(frame.results), macro.code.body
    match body:
        case [Leave(value=Term(op="call") as inner, written=Term(op="value"))] if call.is_statement:
            body = [Evaluate(inner)]
    hidden = {parameter.name: frame.variables.get(parameter.name) for parameter in parameters}
    with _entering(tracer, macro, call):
        frame.file = file
        _bind(tracer, parameters, call)
        if "__VA_ARGS__" in hidden:
            frame.variables["__VA_ARGS__"] = Term("spread", "", [frame.variables["__VA_ARGS__"]])
        goes_on = tracer.run(body)
        frame.file = outer_file
    for name, value in hidden.items():
        frame.variables.pop(name, None)
        if value is not None:
            frame.variables[name] = value
    match body:
        case [Leave(written=Term(op="value"))] if len(frame.results) > results:
            return frame.results.pop()[1]
    return Term("goes on", "", [TRUE if goes_on is FAILED else goes_on])


def result_of(frame: Frame) -> Term:
    """Return a finished call's result: what it yielded, or a choice among what it returned."""
    if frame.yielded:
        return terms.listing(frame.yielded)
    results = [(condition, value) for condition, value in frame.results if condition != FALSE]
    result = results[-1][1] if results else NONE
    for condition, value in reversed(results[:-1]):
        result = choice(condition, value, result)
    return result


def _compares(result: Term) -> bool:
    """Tell whether a helper's result is a comparison with a bound."""
    if result.op in ("and", "or", "not", "choice"):
        return any(map(_compares, result.args))
    return result.op == "close" or is_a_comparison(result)


def _as_keywords(mapping: Term) -> dict[str, Term]:
    """Return the keywords that `**mapping` gives. One that only some arms have is None in the others."""
    keys = [part.args[0].name for part in _dicts_in(mapping) for part in part.args]
    keywords = {key: terms.item(mapping, terms.string(key), NONE) for key in keys}
    return keywords if keys or mapping.op == "dict" else {"**": mapping}


def _dicts_in(value: Term) -> Iterator[Term]:
    if value.op == "dict":
        yield value
    elif value.op == "choice":
        for arm in value.args[1:]:
            yield from _dicts_in(arm)


def _with_earlier_arguments(call: Call) -> Call:
    """Return the call that a call of `partial(function, ...)` comes to."""
    _, function, *earlier = (*call.function.args, NONE) if len(call.function.args) < 2 else call.function.args
    args = [arg for arg in earlier if arg.op != "keyword"]
    keywords = call.function.keywords | dict(call.keywords)
    return call._replace(function=function, name=function.name, args=[*args, *call.args], keywords=keywords)
