"""Takes statements. Both branches of an `if` are taken, and a loop's body is taken once."""

import re
from collections.abc import Sequence

from tollint.testcode import terms, vocabulary
from tollint.testcode.findings import LEAVES_A_ROUND
from tollint.testcode.model import PASSED
from tollint.testcode.program import (
    UNDEFINED,
    Assert,
    Assign,
    Block,
    Evaluate,
    Found,
    If,
    Leave,
    Loop,
    Scope,
    Statement,
    Try,
    assigned_names,
    names_set_in,
    statements_in,
)
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import FALSE, NONE, TRUE, Term, all_of, choice, negation, unknown
from tollint.testcode.tracing.calls import compares_with_itself
from tollint.testcode.tracing.contents import may_have_changed, only_prints
from tollint.testcode.tracing.dead_code import condition_of, note_what_it_hides
from tollint.testcode.tracing.exits import record_exit_status
from tollint.testcode.tracing.following import read_call, result_of_call
from tollint.testcode.tracing.objects import (
    as_declared,
    member_of,
    unknown_member,
)
from tollint.testcode.tracing.recorder import Site
from tollint.testcode.tracing.scopes import Frame, Instance, merged
from tollint.testcode.tracing.state import FAILED, Tracer
from tollint.testcode.tracing.variables import assign, forget

_CATCHES_FAILURES = ("AssertionError", "Exception", "BaseException")
_SUCCESS = re.compile(r"(?i)success|\bok\b|_ok$|pass")
_FAILURE = re.compile(r"(?:\w+\.)?(?:fail|(?:GTEST_)?FAIL|ADD_FAILURE|abort) ?\(")
_IS_A_LATER_ROUND = unknown("later round").saying("the loop is past its first round")
_MUTABLE_FLAG = re.compile(rb"(?:static\s+)?(?:bool\s|(?:int|unsigned|size_t)\s.*=\s*0;)")


def take_block(tracer: Tracer, block: Block) -> Term:
    """Take some statements, and return the condition under which their end is reached."""
    path = tracer.recorder.path
    depth = len(path)
    for statement in block:
        goes_on = _step(tracer, statement)
        if goes_on is TRUE:
            continue
        if goes_on is FAILED:
            del path[depth:]
            return FAILED
        if goes_on != TRUE:
            path.append(goes_on.noting(label=PASSED))
        if goes_on == FALSE and not goes_on.edits:  # what an edit cuts off is still wanted, as skipped
            break
    if len(path) == depth:
        return TRUE
    reaches_end = all_of(path[depth:])
    del path[depth:]
    return reaches_end


def _step(tracer: Tracer, statement: Statement) -> Term:
    match statement:
        case Assign(target, value, declared):
            assign(
                tracer,
                target,
                as_declared(tracer, tracer.value(value), declared),
                is_new=declared is not None,
            )
        case Evaluate(value):
            return _evaluate(tracer, value)
        case Assert(condition):
            return _assert(tracer, condition)
        case If():
            return _if(tracer, statement)
        case Loop():
            _loop(tracer, statement)
        case Leave():
            return _leave(tracer, statement)
        case Try():
            return _try(tracer, statement)
        case Scope(body):
            return _scope(tracer, body)
    return TRUE


def _evaluate(tracer: Tracer, written: Term) -> Term:
    """Take an expression that is a statement. A macro among those may leave the function that uses it."""
    streamed: list[Term] = []
    while written.op == "<<":
        written, message = written.args
        streamed.insert(0, message)
    if written.op == "name" and tracer.language.has_implicit_this:
        written = Term("call", "", [written]).noting(line=written.line, written=written.written)
    if written.op != "call":
        tracer.value(written)
        return TRUE
    call = read_call(tracer, written, is_statement=True)
    if streamed:
        call = call._replace(keywords={**call.keywords, "message": tracer.value(streamed[0])})
    result = result_of_call(tracer, call)
    return result.args[0] if result.op == "goes on" else TRUE


def _assert(tracer: Tracer, written: Term) -> Term:
    if written == FALSE or written == terms.ZERO:
        tracer.recorder.fails(tracer.site(written))
        return FAILED
    is_tuple = written.op == "list" and bool(written.args)
    if not is_tuple and not compares_with_itself(written):
        tracer.recorder.asserts(tracer.value(written), tracer.site(written))
    return TRUE


def _if(tracer: Tracer, statement: If) -> Term:
    holds, behaviour = condition_of(tracer, statement), tracer.recorder.behaviour
    if leave := _bare_break(statement.then):
        tracer.recorder.skip("break", tracer.site(leave.written), holds)
    skips = len(behaviour.skips)
    goes_on = _branch(tracer, holds, statement.then, statement.otherwise)
    if holds.op == "constant":
        note_what_it_hides(tracer, statement, holds, behaviour.skips[skips:])
    return goes_on


def _branch(tracer: Tracer, condition: Term, then: Block, otherwise: Block) -> Term:
    if condition.op == "constant" and not condition.edits:
        return tracer.run(otherwise if condition == FALSE else then)
    holders = [tracer.frame.variables, *([tracer.frame.this.members] if tracer.frame.this else [])]
    before = [dict(holder) for holder in holders]
    with tracer.recorder.under(TRUE if _always_fails(otherwise) and not _always_fails(then) else condition):
        first = tracer.run(then)
    after_first = [dict(holder) for holder in holders]
    for holder, saved in zip(holders, before, strict=True):
        _refill(holder, saved)
    with tracer.recorder.under(
        TRUE if _always_fails(then) and not _always_fails(otherwise) else negation(condition)
    ):
        second = tracer.run(otherwise)

    for holder, saved in zip(holders, after_first, strict=True):
        if _is_a_dead_end(second, otherwise):
            _refill(holder, saved)
        elif not _is_a_dead_end(first, then):
            _fill_in_members(tracer, saved, holder)
            _fill_in_imports(tracer, saved, holder)
            holder.update(merged(condition, saved, holder))
    if FAILED in (first, second):
        return second if first is FAILED else first
    return terms.truth(choice(condition, first, second))


def _is_a_dead_end(goes_on: Term, branch: Block) -> bool:
    """Tell whether no later step sees what a branch sets. After `break`, those behind the loop do."""
    return goes_on in (FALSE, FAILED) and not _ends_with(branch, *LEAVES_A_ROUND)


def _ends_with(block: Block, *ways: str) -> bool:
    steps = _unwrapped(block)
    return bool(steps) and isinstance(steps[-1], Leave) and steps[-1].how in ways


def _unwrapped(block: Block) -> Block:
    """Return some statements without the braces around them."""
    while len(block) == 1 and isinstance(block[0], Scope):
        block = block[0].body
    return block


def _bare_break(block: Block) -> Leave | None:
    """Return a `break` that has at most messages before it. After other steps, it ends a search."""
    match [
        step for step in _unwrapped(block) if not (isinstance(step, Evaluate) and only_prints(step.value))
    ]:
        case [Leave("break") as leave]:
            return leave
    return None


def _fill_in_members(tracer: Tracer, first: dict[str, Term], second: dict[str, Term]) -> None:
    """Give a member that only one branch sets its earlier value in the other branch."""
    this = tracer.frame.this
    if this is not None and second is this.members:
        for name in [name for name in first | second if name not in first or name not in second]:
            earlier = member_of(tracer, this.with_members({}), name) or unknown_member(tracer, name)
            first.setdefault(name, earlier)
            second.setdefault(name, earlier)


def _fill_in_imports(tracer: Tracer, first: dict[str, Term], second: dict[str, Term]) -> None:
    """Keep the condition of a branch that alone sets a module's marks, or a name that is also imported."""
    imports = tracer.frame.file.module.imports
    for name in first.keys() ^ second.keys():
        if name in imports or name == "pytestmark":
            earlier = terms.name(imports.get(name, name))
            first.setdefault(name, earlier)
            second.setdefault(name, earlier)


def _scope(tracer: Tracer, body: Block) -> Term:
    declared = [step.target for step in body if isinstance(step, Assign) and step.declared is not None]
    hidden = {
        name: tracer.frame.variables.get(name) for target in declared for name in assigned_names(target)
    }
    holds_a_setting = not tracer.language.has_implicit_this or _starts_with_an_object(body)
    if holds_a_setting:
        tracer.recorder.next_moment()
    goes_on = tracer.run(body)
    if holds_a_setting:
        tracer.recorder.next_moment()
    for name, value in hidden.items():
        tracer.frame.variables.pop(name, None)
        if value is not None:
            tracer.frame.variables[name] = value
    return goes_on


def _starts_with_an_object(body: Block) -> bool:
    """Tell whether a C++ block begins by making an object, which may act as Python's `with` does."""
    return bool(body) and isinstance(body[0], Assign) and body[0].value.op in ("construct", "unset")


def _loop(tracer: Tracer, loop: Loop) -> None:
    """Take a loop's body once. If it checks something, its listed values are cases of the test."""
    behaviour, skips = tracer.recorder.behaviour, tracer.recorder.skips
    values = tracer.value(loop.values) if loop.values else unknown("count")
    checks, tables = len(behaviour.checks), len(behaviour.tables)
    assigned = names_set_in(loop.body)
    for name in assigned:  # an earlier round may have set a flag or a counter
        forget(tracer, name)
    is_listed = loop.target is not None and values.op in ("list", "dict", "choice", "product")
    names = [part.name for part in terms.parts(loop.target) if part.op == "name"] if loop.target else []
    if loop.target and is_listed:
        site = tracer.site(loop.values or loop.target)
        row = tracer.recorder.parameter(",".join(names), values, site, "loop")
        assign(tracer, loop.target, row, is_new=True)
    elif loop.target:
        behaviour.unlisted_loops.add(",".join(names))
        assign(tracer, loop.target, Term("each", str(len(tracer.recorder.path)), [values]), is_new=True)
    own_tables = range(tables, len(behaviour.tables))
    may_go_on = any(_ends_with([step], "continue") for step in statements_in(loop.body))
    is_cut_short = loop.target is not None and _ends_with(loop.body, "break") and not may_go_on
    with tracer.recorder.under(negation(_IS_A_LATER_ROUND) if is_cut_short else TRUE):
        tracer.run(
            _without_own_condition(loop.body) if loop.is_endless else _with_cap_first(loop.body, names)
        )
    tracer.recorder.end_skips(skips, *LEAVES_A_ROUND)
    if loop.values and not assigned.isdisjoint(names):
        may_have_changed(tracer, loop.values)
    if len(behaviour.checks) > checks or tracer.recorder.is_making_cases:
        if loop.values:
            tracer.recorder.counts(",".join(names), values, tracer.site(loop.values))
        for index in own_tables:
            behaviour.tables[index] = behaviour.tables[index]._replace(noun="case")
    elif tracer.recorder.is_in_the_test and values.op == "list" and all(map(terms.is_literal, values.args)):
        tracer.recorder.bare_loops += own_tables


def _with_cap_first(body: Block, variables: Sequence[str]) -> Block:
    """Move a last step such as `if i > 3: break` to the start, since it cuts off the later rounds."""
    match _unwrapped(body):
        case [*steps, If(Term(op=">" | ">=" | "==", args=[counter, Term(op="number")]) as cap, then, [])] if (
            counter.name in variables and _bare_break(then)
        ):
            if cap.op == "==":
                cap = Term(">=", "", cap.args).noting(line=cap.line, written=cap.written)
            return [If(cap, then), *steps]
    return body


def _without_own_condition(body: Block) -> Block:
    """Leave out the `if done: break` with which an endless loop starts, since that is its condition."""
    match _unwrapped(body):
        case [If(_, then, []), *steps] if _bare_break(then):
            return steps
    return body


def _leave(tracer: Tracer, leave: Leave) -> Term:
    site = tracer.site(leave.written)
    value = tracer.value(leave.value) if leave.value else NONE
    if leave.written.op == "value":  # a macro that is an expression
        tracer.frame.results.append((TRUE, value))
        return TRUE
    if leave.how == "raise":
        return _raise(tracer, value, leave.value or NONE, site)
    if leave.how == "return" and _is_in_main(tracer) and record_exit_status(tracer.recorder, value, site):
        return FAILED
    if leave.how == "return":
        is_taken = all_of(tracer.recorder.path[tracer.frame.path_start :])
        tracer.frame.results.append((is_taken, value))
        if leave.value is None and is_taken.op != "constant":
            tracer.frame.early_exits.append((is_taken, tracer.frame.in_sight()))
    says_all_is_well = value in (NONE, TRUE, terms.ZERO) or bool(_SUCCESS.search(value.name))
    if leave.how != "break" and says_all_is_well:
        tracer.recorder.skip(leave.how, site)
    return FALSE.through(site.edits)


def _is_in_main(tracer: Tracer) -> bool:
    function = tracer.frame.definition
    return tracer.language.has_implicit_this and function is not None and function.full_name == "main"


def _raise(tracer: Tracer, exception: Term, written: Term, site: Site) -> Term:
    name = _class_of(exception) or _class_of(written)
    if vocabulary.is_skip(name):
        tracer.recorder.skip("skip", site, reason=exception.args[-1] if exception.args else None)
        return TRUE
    if name == "SystemExit" and exception.args[1:] in ((), (terms.ZERO,)):
        tracer.recorder.skip("exit", site)
        return TRUE
    tracer.recorder.fails(site, is_incidental="assert" not in name.lower())
    return FAILED


def _class_of(exception: Term) -> str:
    """Name an exception's class. A value that is too deep to keep its parts has no name."""
    return (exception.args[0] if exception.op == "call" else exception).last_name


def _try(tracer: Tracer, statement: Try) -> Term:
    """Take a `try` like an `if`, with its handlers under the condition that their exception is raised."""
    was_swallowing = tracer.recorder.is_swallowing
    swallows = any(_swallows_failures(*handler) for handler in statement.handlers)
    tracer.recorder.is_swallowing |= swallows
    # No handler covers the `else`, so it must wait until failures count again.
    steps, rest = (
        (statement.body, statement.otherwise) if swallows else ([*statement.body, *statement.otherwise], ())
    )
    exceptions = []
    for caught, handler in reversed(statement.handlers):
        may_excuse_it = any(isinstance(step, If) for step in statements_in(handler))
        if may_excuse_it or not _always_fails(handler):
            written = re.sub(r":\s.*|:$", "", source_text(caught.written))  # a bare `except:` has its body
            name = "an exception" if caught.name == "exception" else written
            is_raised = unknown(f"{name} is raised").noting(line=caught.line).saying(f"{name} is raised")
            steps = [If(is_raised, _unless_raised_again(handler), steps)]
            exceptions.append(is_raised)
    goes_on = tracer.run(steps)
    tracer.recorder.is_swallowing = was_swallowing
    if rest:
        tracer.run([If(Term("or", "", exceptions), (), rest)])
    return TRUE if goes_on is FAILED else goes_on


def _unless_raised_again(handler: Block) -> Block:
    """Take apart the branches of a handler that raises in one of them, so that a skip keeps its condition."""
    match _unwrapped(handler):
        case [If(condition, then, []), *rest] if rest and _always_fails(then):
            return [If(condition, (), _unless_raised_again(rest)), If(condition, then, ())]
        case [*steps, If(condition, then, otherwise)] if otherwise:
            if _always_fails(otherwise):
                return [*steps, If(condition, then), If(condition, (), otherwise)]
            return [*steps, If(condition, then, _unless_raised_again(otherwise))]
    return handler


def work_out_variable(tracer: Tracer, found: Found, this: Instance | None = None) -> Term:
    """Work out a variable of a file or a class, by taking the statements that set it."""
    first = found.definitions[0]
    if first in tracer.active:
        return terms.name(first.name)

    def take() -> Term:
        tracer.recorder.behaviour.followed.update(found.definitions)
        tracer.active.append(first)
        with tracer.inside(Frame(found.file, this=this)) as frame:
            for definition in found.definitions:
                if definition.kind == "variable" and definition.text != UNDEFINED:
                    _branch(tracer, tracer.condition(definition.condition), definition.code.body, ())
        tracer.active.pop()
        value = frame.variables.get(first.name) or terms.name(first.name)
        is_a_flag = _may_be_set_elsewhere(tracer, found, value) and not vocabulary.is_tolerance(first.name)
        return unknown(first.name, value) if is_a_flag else value

    return tracer.once((found.file, first), take) if this is None else take()


def _may_be_set_elsewhere(tracer: Tracer, variable: Found, value: Term) -> bool:
    """Tell whether a variable outside functions is a flag that a function or an import may change."""
    first = variable.definitions[0]
    if tracer.language.has_implicit_this:
        return bool(_MUTABLE_FLAG.match(first.text))
    if value not in (TRUE, FALSE, NONE, terms.ZERO):
        return False
    is_global = re.search(rb"global [\w ,]*\b%s\b" % first.name.encode(), variable.file.text)
    return bool(is_global) or first.name in variable.file.module.imports


def _always_fails(block: Block) -> bool:
    """Tell whether some statements end by failing the test."""
    match block[-1] if block else None:
        case Scope(body):
            return _always_fails(body)
        case Leave("raise", _, written):
            return "skip" not in source_text(written.written).partition("(")[0].lower()
        case Evaluate(value):
            return bool(_FAILURE.match(source_text(value.written)))
        case Assert(condition):
            return condition == FALSE
    return False


def _refill(holder: dict[str, Term], values: dict[str, Term]) -> None:
    holder.clear()
    holder.update(values)


def _swallows_failures(caught: Term, steps: Block) -> bool:
    """Tell whether a handler catches a failed assertion and goes on as if nothing had happened."""
    if not any(part.last_name in _CATCHES_FAILURES for part in terms.parts(caught)):
        return False
    for step in statements_in(steps):
        called = step.value.args[0].name if isinstance(step, Evaluate) and step.value.op == "call" else ""
        passes_it_on = isinstance(step, Leave) and (step.how == "raise" or step.value is not None)
        if passes_it_on or isinstance(step, Assert | Assign) or re.search("fail|exit|append|assert", called):
            return False
    return True
