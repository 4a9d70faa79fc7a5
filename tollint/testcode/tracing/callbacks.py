"""Finds the checks that a test hands to a function out of sight, which will call them."""

from collections.abc import Iterator, Sequence

from tollint.testcode import terms, vocabulary
from tollint.testcode.program import Found
from tollint.testcode.terms import Term
from tollint.testcode.tracing.calls import Call


def calls_made_by(call: Call) -> Iterator[Call]:
    """Yield the calls behind `map(partial(assert_close, ...), a, b)` and `spawn(worker, args=...)`."""
    given = call.keywords.get("args")
    for function in (*call.args, *call.keywords.values()):
        is_partial = function.op == "call" and function.args[0].last_name == "partial" and function.args[1:]
        if is_partial and vocabulary.is_check(function.args[1].last_name):
            yield _call_of(function, [arg for arg in call.args if arg is not function], call)
        elif given is not None and given.op == "list" and isinstance(function.meaning, Found):
            rank = [terms.unknown("rank")] if call.last_name == "spawn" else []
            yield _call_of(function, [*rank, *given.args], call)


def _call_of(function: Term, args: Sequence[Term], outer: Call) -> Call:
    return Call(function, function.name, None, args, {}, outer.written, outer.file, is_statement=True)
