"""Finds the checks that a test hands to a function out of sight, which will call them."""

from collections.abc import Iterator

from tollint.testcode import terms, vocabulary
from tollint.testcode.program import Found
from tollint.testcode.tracing.calls import Call


def calls_made_by(call: Call) -> Iterator[Call]:
    """Yield the calls behind `map(partial(assert_close, ...), a, b)` and `spawn(worker, args=...)`."""
    later = call._replace(receiver=None, keywords={}, is_statement=True)
    given = call.keywords.get("args")
    for function in (*call.args, *call.keywords.values()):
        is_partial = function.op == "call" and function.args[0].last_name == "partial" and function.args[1:]
        if is_partial and vocabulary.is_check(function.args[1].last_name):
            yield later._replace(function=function, args=[arg for arg in call.args if arg is not function])
        elif given is not None and given.op == "list" and isinstance(function.meaning, Found):
            rank = [terms.unknown("rank")] if call.last_name == "spawn" else []
            yield later._replace(function=function, name=function.name, args=[*rank, *given.args])
