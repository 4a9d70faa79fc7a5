"""Finds the checks that a test hands to a function out of sight, which will call them."""

from collections.abc import Iterator, Mapping, Sequence

from tollint.testcode import terms, vocabulary
from tollint.testcode.program import Found
from tollint.testcode.terms import Term
from tollint.testcode.tracing.calls import Call

_GIVE_A_RANK = ("spawn", "start_processes")
_TAKE_A_TUPLE = (*_GIVE_A_RANK, "Thread", "Process", "apply", "apply_async")


def calls_made_by(call: Call) -> Iterator[Call]:
    """Yield the calls behind `map(assert_close, a, b)`, `spawn(work, (a, b))` and `submit(work, a, b)`."""
    for function in (*call.args, *call.keywords.values()):
        is_partial = function.op == "call" and function.args[0].last_name == "partial" and function.args[1:]
        bare = function.args[1] if is_partial else function
        if bare.op != "name":
            continue
        others = [arg for arg in call.args if arg is not function]
        if vocabulary.is_check(bare.last_name) if is_partial else bare.last_name.startswith("assert"):
            yield _call_of(function, others, {}, call)
        elif isinstance(bare.meaning, Found) and call.last_name == "submit":
            yield _call_of(function, others, call.keywords, call)
        elif isinstance(bare.meaning, Found) and (call.last_name in _TAKE_A_TUPLE or "args" in call.keywords):
            yield _call_with_a_tuple(function, others, call)


def _call_with_a_tuple(function: Term, others: Sequence[Term], outer: Call) -> Call:
    given = outer.keywords.get("args") or next(iter(others), terms.listing([]))
    rank = [terms.unknown("rank")] if outer.last_name in _GIVE_A_RANK else []
    named = outer.keywords.get("kwargs")
    pairs = named.args if named is not None and named.op == "dict" else ()
    keywords = {pair.args[0].name: pair.args[1] for pair in pairs}
    return _call_of(function, [*rank, *terms.items_of(given)], keywords, outer)


def _call_of(function: Term, args: Sequence[Term], keywords: Mapping[str, Term], outer: Call) -> Call:
    return Call(function, function.name, None, args, keywords, outer.written, outer.file, is_statement=True)
