"""Keeps track of what variables hold, where their values do not tell.

Two buffers that were made alike are equal terms, though a call may have filled each with other data. So are
two calls of one function, though a setting may have changed between them. A value's `stamp` tells them apart.
"""

import re

from tollint.testcode import terms, vocabulary
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import Term
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.state import Tracer

_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_CHANGES_NOTHING = re.compile(r"(?i)print|^log|warn|synchronize|^info$|^debug$|scoped_trace")


def only_prints(written: Term) -> bool:
    """Tell whether an expression writes a message, as `print(...)` and `std::cout << ...` do."""
    while written.op == "<<":
        written = written.args[0]
    name = (written.args[0] if written.op == "call" else written).last_name
    return name in ("cout", "cerr", "puts") or bool(_CHANGES_NOTHING.search(name))


def after_unseen_call(tracer: Tracer, call: Call) -> None:
    """Note what a call that is not followed may have changed."""
    if _CHANGES_NOTHING.search(call.last_name):
        return
    if not call.is_statement:
        _after_call_for_a_value(tracer, call)
    elif copied := _target_and_source(tracer, call):
        _copy(tracer, *copied)
    elif vocabulary.is_status_check(call.name) or not vocabulary.is_check(call.last_name):
        may_have_changed(tracer, call.written)
        if tracer.frame.this and (call.function.op == "method" or call.is_on_the_test):
            for name in list(tracer.frame.this.members):
                _fill(tracer, name)


def _after_call_for_a_value(tracer: Tracer, call: Call) -> None:
    """Take such a call to change nothing, unless the test has kept a copy of what it is given."""
    given = [*filter(None, [call.receiver]), *call.args]
    if vocabulary.copies(call.last_name):
        tracer.recorder.copied.update(given[:1])
    elif not vocabulary.converts(call.last_name) and not tracer.recorder.copied.isdisjoint(call.args):
        tracer.recorder.next_moment()


def may_have_changed(tracer: Tracer, written: Term) -> None:
    """Note that some code may have changed a setting, or the data in any variable that it names."""
    tracer.recorder.next_moment()
    for name in _NAME.findall(source_text(written.written).replace("self.", "")):
        _fill(tracer, name)


def hand_back(tracer: Tracer, argument: Term, given: Term, left: Term) -> None:
    """Note in the caller what a helper did to an argument, which it was `given` and has `left`."""
    if left.stamp is given.stamp and left == given:
        return
    holder = _holder_of(tracer, argument.name) if argument.op == "name" else None
    if holder is not None and left == given:
        holder[argument.name] = holder[argument.name].noting(stamp=left.stamp)
    elif left.op == "other":  # an item was set
        may_have_changed(tracer, argument)


def join_early_exits(tracer: Tracer, at_the_start: dict[str, Term]) -> None:
    """Note what a function put into its parameters and members in the branches that returned early."""
    for is_taken, values in reversed(tracer.frame.early_exits):
        for name, value in values.items():
            holder = _holder_of(tracer, name)
            if holder is not None and value is not at_the_start.get(name) and value is not holder[name]:
                stamps = Term("copy", "", [value]), holder[name].stamp or terms.NONE
                holder[name] = holder[name].noting(stamp=Term("choice", "", [is_taken, *stamps]))


def copied_by_items(key: Term, value: Term) -> Term | None:
    """Return the `b` that `a[:] = b` copies, or that `a[i] = b[i]` does in a loop."""
    if (key.op, key.name) == ("other", "slice") and all(limit == terms.NONE for limit in key.args):
        return value
    is_in_step = value.op == "index" and key.op == "each" and value.args[1] == key
    return value.args[0] if is_in_step else None


def _holder_of(tracer: Tracer, name: str) -> dict[str, Term] | None:
    for frame in tracer.frame.outwards():
        if name in frame.variables:
            return frame.variables
    this = tracer.frame.this
    return this.members if this and name in this.members else None


def _fill(tracer: Tracer, name: str) -> None:
    """Give a variable contents that no other has."""
    holder = _holder_of(tracer, name)
    if holder is not None and not terms.is_literal(holder[name]) and holder[name].op not in ("this", "name"):
        holder[name] = holder[name].noting(stamp=Term("filled", f"{name} {tracer.recorder.moment.name}"))


def _target_and_source(tracer: Tracer, call: Call) -> tuple[str, str] | None:
    """Name the variable that a call fills with a copy of another, and that other."""
    match call.last_name, call.written.args:
        case "copy_" | "assign", [Term(op="attribute", args=[target]), source, *_]:
            pass
        case "copyto" | "memcpy", [_, target, source, *_]:
            pass
        case "copy" | "copy_n", [_, source, _, target]:
            pass
        case _:
            return None
    names = _whole_variable(target), _whole_variable(source)
    return names if all(_holder_of(tracer, name) for name in names) else None


def _whole_variable(written: Term) -> str:
    """Name the variable in `x`, `x.data()` or `x.begin()`, or return nothing for any other expression."""
    if (
        written.op == "call"
        and written.args[0].op == "attribute"
        and written.args[0].name in ("data", "begin")
    ):
        written = written.args[0].args[0]
    return written.name if written.op == "name" else ""


def _copy(tracer: Tracer, target: str, source: str) -> None:
    targets, sources = _holder_of(tracer, target), _holder_of(tracer, source)
    assert targets is not None and sources is not None
    targets[target] = targets[target].noting(stamp=Term("copy", "", [sources[source]]))
