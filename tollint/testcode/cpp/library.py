"""What the macros of GoogleTest, gMock and Catch2 and the functions of the standard library do."""

import re
from collections.abc import Callable
from functools import cache

from tollint.testcode import terms, vocabulary
from tollint.testcode.program import Found
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import FALSE, NONE, TRUE, Term, number
from tollint.testcode.tracing.bounds import closeness
from tollint.testcode.tracing.calls import Call, compares_with_itself
from tollint.testcode.tracing.recorder import Recorder, site_of

_ASSERTION = re.compile(r"(?:EXPECT|ASSERT|GTEST_ASSERT|CHECK|REQUIRE|BOOST_CHECK|BOOST_REQUIRE)(?:_(\w+))?")
_CPPUNIT = re.compile(r"(?:\w+_)?(DOUBLES_EQUAL)")
_OPERATORS = {"NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_FOUR_ULPS = {"ulps": number(4)}
_SKIPS = ("GTEST_SKIP", "GTEST_SKIP_", "SKIP")
_HAS_ENDED = ("HasFailure", "HasFatalFailure", "HasNonfatalFailure", "IsSkipped")
_DEMAND = re.compile(r"NEEDS?_|REQUIRES_|REQUIRE_(?!THROW|NOTHROW|THAT|FALSE|TRUE|EQ|NE|[LG][ET])")
_FAILURES = ("FAIL", "ADD_FAILURE", "GTEST_FAIL", "ADD_FAILURE_AT", "abort")
_NUMBER_TYPE = re.compile(r"float|double|int|long|half|size_t|\w+_t|\w*(?:cast|convert)\w*|move|forward|move")
_KNOWN = re.compile(
    r"(?:EXPECT|ASSERT)_(?:TRUE|FALSE|EQ|NE|LT|LE|GT|GE|NEAR|THAT|FLOAT_EQ|DOUBLE_EQ)|GTEST_\w+|(?:TYPED_)?TEST(?:_[FP])?"
    r"|INSTANTIATE_(?:TYPED_)?TEST_(?:SUITE|CASE)_P|TYPED_TEST_(?:SUITE|CASE)|float|double|int|bool|void|char|std"
    r"|u?int\d+_t|size_t|testing|GetParam|Concat\w*"
)

_TYPE_ALIAS = re.compile(r"[A-Z]\w?|\w*(?:Type|_type|Scalar|Real)\w{0,5}")
_EPSILONS = {"FLT_EPSILON": "float", "DBL_EPSILON": "double"}


@cache
def is_known(name: str) -> bool:
    """Tell whether a name is the language's or GoogleTest's, so that no header need be searched for it."""
    return bool(_KNOWN.fullmatch(name))


def known_name(name: str) -> Term:
    """Return the term for a name that no test code defines."""
    if name in _EPSILONS:
        return Term("epsilon", "", [terms.fixed(terms.name(_EPSILONS[name]))])
    return terms.name(name)


def known_call(call: Call, recorder: Recorder) -> Term | None:
    for read in _READERS:
        result = read(call, recorder)
        if result is not None:
            return result
    return None


# Comparisons


def _assertion(call: Call, recorder: Recorder) -> Term | None:
    """Record a macro that asserts something."""
    if vocabulary.is_status_check(call.name):
        match call.args:
            case [status, Term(op="name") as error] if re.search(
                r"[a-z]Error[A-Z]|ERROR_|(?i:invalid|status_(?!success))", error.name
            ):
                recorder.asserts(Term("==", "", [status, error]), site_of(call))  # it must fail in this way
        return NONE
    if call.name == "EXPECT_CALL":  # it may not be a statement, since `.Times(1)` follows it
        recorder.add("plain", call.args, {}, site_of(call))
        return NONE
    if call.name == "assert" and call.args:
        is_incidental = call.args[0].op != "<"  # C's own assertion mostly guards the test's own code
        recorder.asserts(call.args[0], site_of(call), is_incidental=is_incidental)
        return NONE
    found = _ASSERTION.fullmatch(call.name) or _CPPUNIT.fullmatch(call.name)
    condition = _asserted(found[1] or "TRUE", call) if found else None
    if condition == FALSE and call.written.args[1:2] == (FALSE,):
        recorder.fails(site_of(call))
    elif condition is not None and not compares_with_itself(call.written):
        recorder.asserts(condition, site_of(call))
    return condition and NONE


def _asserted(suffix: str, call: Call) -> Term | None:
    match suffix, call.args:
        case "TRUE", [condition, *_]:
            return condition
        case "FALSE", [condition, *_]:
            return terms.negation(condition)
        case "EQ", [Term(op="constant") as truth, Term(op="<" | "not" | "close") as holds] | [
            Term(op="<" | "not" | "close") as holds,
            Term(op="constant") as truth,
        ]:
            return terms.equality(holds, truth)
        case "EQ" | "EQUAL" | "STREQ", [left, right]:
            return Term("==", "", [left, right])
        case "FLOAT_EQ" | "DOUBLE_EQ", [left, right]:
            return closeness([left, right], _FOUR_ULPS)
        case "NEAR" | "DOUBLES_EQUAL", [left, right, bound]:
            return closeness([left, right], {"tolerance": bound})
        case "CLOSE" | "CLOSE_FRACTION", [left, right, bound]:
            return closeness([left, right], {"rtol": bound})
        case "SMALL", [error, bound]:
            return closeness([error], {"tolerance": bound})
        case "THAT", [value, matcher]:
            return _matched(value, matcher)
        case _, [left, right] if suffix in _OPERATORS:
            return terms.operation(_OPERATORS[suffix], [left, right])
    return None


def _matched(value: Term, matcher: Term) -> Term:
    """Return the condition that a value matches a matcher of gMock or Catch2."""
    for part in terms.parts(matcher):
        if part.op == "close":
            return closeness([value], part.keywords, part.name)
    name = matcher.args[0].last_name.upper() if matcher.op == "call" else ""
    if name in _OPERATORS and len(matcher.args) == 2:
        return terms.operation(_OPERATORS[name], [value, matcher.args[1]])
    return closeness([value], {})


def _matcher(call: Call, recorder: Recorder) -> Term | None:
    """Return a matcher that allows an error."""
    name = call.last_name.removeprefix("NanSensitive")
    if name in ("FloatNear", "DoubleNear", "WithinAbs", "WithinRel", "WithinULP") and call.args:
        role = {"WithinRel": "rtol", "WithinULP": "ulps"}.get(name, "tolerance")
        return closeness(call.args[:-1], {role: call.args[-1]})
    if name in ("FloatEq", "DoubleEq"):
        return closeness(call.args, _FOUR_ULPS)
    if name == "Approx" and call.function.meaning is None:
        return closeness(call.args, {"rtol": number(100 * 2**-23), "atol": terms.ZERO})
    if name in ("epsilon", "margin") and call.receiver and call.receiver.op == "close" and call.args:
        bounds = call.receiver.keywords | {"rtol" if name == "epsilon" else "atol": call.args[0]}
        return closeness(call.receiver.args[:1], bounds)
    return {"AssertionSuccess": TRUE, "AssertionFailure": FALSE}.get(name)


def _setter(call: Call, recorder: Recorder) -> Term | None:
    """Record a call such as `SetTolerance(gpu, dtype, 30)` on a test or on its parameters."""
    words = vocabulary.words(call.last_name)
    if words[:1] not in (("set",), ("with",)) or not vocabulary.is_tolerance(call.last_name) or not call.args:
        return None
    if call.function.op == "method" and not recorder.is_making_cases:
        return None
    owner = call.receiver or Term("this")
    kind = vocabulary.words(owner.name or (owner.args[0].name if owner.args else ""))
    if owner.op != "this" and not recorder.is_making_cases and "test" not in kind:
        changed = terms.with_attribute(owner, "_".join(words[1:]), call.args[-1])  # it may be a solver's
        return Term("changes", "", [changed]) if call.is_statement else changed
    *scope, bound = call.args
    written = ", ".join(source_text(arg.written) for arg in call.written.args[1:-1])
    with recorder.under(Term("scope", "", scope).saying(written) if scope else TRUE):
        bounds = {vocabulary.role_of(call.last_name): bound}
        recorder.add("setting", [terms.name(call.last_name), *scope], bounds, site_of(call))
    return owner


# Skips, failures and random inputs


def _asks_the_test_itself(call: Call) -> bool:
    """Tell whether a call has no arguments, and goes to GoogleTest's own class and not to some object."""
    *receivers, _ = re.findall(r"\w+", source_text(call.written.written)) or [""]
    return not call.args and set(receivers) <= {"this", "testing", "Test", "TestFixture"}


def _verdict(call: Call, recorder: Recorder) -> Term | None:
    """Record a call that ends a test, as skipped or as failed."""
    name, site = call.last_name, site_of(call)
    if name in _HAS_ENDED and call.function.meaning is None and _asks_the_test_itself(call):
        return FALSE  # what a test leaves out once it has failed or been skipped is no loss
    is_a_known_macro = isinstance(call.function.meaning, Found) and call.function.meaning.kind == "macro"
    is_foreign_macro = name.isupper() and not is_a_known_macro and call.is_statement
    if name in _SKIPS:
        recorder.skip("skip", site, reason=call.argument(0, "message"))
    elif is_foreign_macro and (vocabulary.is_skip(name) or _DEMAND.match(name)):
        reasons = [arg for arg in call.args if arg.op == "string"]
        condition = Term("call", "", [call.function, *(arg for arg in call.args if arg.op != "string")])
        recorder.skip("skip", site, condition.noting(written=call.written.written), next(iter(reasons), None))
    elif name == "exit" and call.args and call.args[0] in (terms.ZERO, terms.name("EXIT_SUCCESS")):
        recorder.skip("exit", site)
    elif name in _FAILURES or (name == "exit" and call.args):
        recorder.fails(site, is_incidental=name.islower())
    else:
        return None
    return NONE


def _random(call: Call, recorder: Recorder) -> Term | None:
    """Record the range of random inputs. Their values stay unknown."""
    words = set(vocabulary.words(call.last_name))
    if words & {"uniform", "random", "rand"} and call.function.meaning is None:
        numbers = [arg for arg in call.args if terms.amount(arg) is not None or arg.op == "choice"]
        if len(numbers) >= 2 and "normal" not in words:
            bounds = {"low": numbers[-2], "high": numbers[-1]}
            recorder.add("range", [terms.name(call.last_name)], bounds, site_of(call))
    return None


# Values


def _arithmetic(call: Call, recorder: Recorder) -> Term | None:
    """Return the result of a function on numbers."""
    if call.last_name == "epsilon" and not call.args and call.receiver and call.receiver.op == "template":
        return Term("epsilon", "", call.receiver.args[1:2]).saying("epsilon")
    if call.function.meaning is not None or call.receiver is not None:
        return None
    match call.last_name, call.args:
        case "max" | "min" | "fmax" | "fmin" | "fmaxf" | "fminf", [_, _] | [Term(op="list")]:
            operands = call.args if len(call.args) == 2 else call.args[0].args
            return Term("max" if "max" in call.last_name else "min", "", operands) if operands else None
        case "abs" | "fabs" | "fabsf", [_]:
            return Term("abs", "", call.args)
        case "sqrt" | "sqrtf", [operand]:
            return Term("**", "", [operand, number(0.5)]).noting(written=call.written.written)
        case "pow" | "powf", [_, _]:
            return Term("**", "", call.args)
        case "ldexp", [mantissa, exponent]:
            return Term("*", "", [mantissa, Term("**", "", [number(2), exponent])])
        case name, [operand] if _NUMBER_TYPE.fullmatch(name) or call.function.op == "parameter":
            return operand
        case _, [operand] if call.function.is_fixed or _TYPE_ALIAS.fullmatch(call.function.label):
            return operand
    return None


def _collection(call: Call, recorder: Recorder) -> Term | None:
    """Return the result of a function that makes or reads a tuple, a list or GoogleTest's parameters."""
    if call.written.args and call.written.args[0].last_name == "GetParam":
        return recorder.case
    if call.last_name == "generate_data" and call.args and call.args[0].op == "list":  # in MIOpen's drivers
        return recorder.parameter(call.last_name, call.args[0], site_of(call))
    if call.function.meaning is not None:
        return None
    match call.last_name, call.args:
        case "GENERATE", _:
            values = terms.listing(map(_generated, filter(_is_no_type_hint, call.args)))
            return recorder.parameter("GENERATE", values, site_of(call))
        case "Values" | "make_tuple" | "make_pair" | "tie" | "forward_as_tuple", _:
            return terms.listing(call.args).noting(written=call.written.written)
        case "ValuesIn" | "ConvertGenerator", [values, *_]:
            return terms.listing(terms.items_of(values)) if values.op != "product" else values
        case "Bool", []:
            return terms.listing([FALSE, TRUE])
        case "Combine", _:
            return Term("product", "", call.args)
        case "get", [value] if call.type_args:
            return terms.item(value, call.type_args[0])
        case "at", [key] if call.receiver:
            return terms.item(call.receiver, key)
    return _change_of_list(call)


def _is_no_type_hint(argument: Term) -> bool:
    return not source_text(argument.written).startswith("as<")


def _generated(argument: Term) -> Term:
    """Return an argument of `GENERATE`, which stands for several values if it is a generator of Catch2."""
    name = argument.args[0].last_name if argument.op == "call" else ""
    if name == "values" and len(argument.args) == 2:
        return Term("spread", "", argument.args[1:])
    return Term("spread", "", [argument]) if name == "range" else argument


def _change_of_list(call: Call) -> Term | None:
    """Return, as `changes`, what a method makes of a list whose items are known."""
    owner = call.receiver
    if owner is None or owner.op not in ("list", "choice") or call.written.args[0].op != "attribute":
        return None
    if call.name in ("push_back", "emplace_back", "emplace", "insert") and len(call.args) == 1:
        changed = terms.listing([*terms.items_of(owner), call.args[0]])
    elif call.name in ("emplace_back", "emplace"):
        changed = terms.listing([*terms.items_of(owner), terms.listing(call.args)])
    elif call.is_statement and call.name != "reserve":
        changed = terms.unknown("changed", owner, *call.args)
    else:
        return None
    return Term("changes", "", [changed])


_READERS: tuple[Callable[[Call, Recorder], Term | None], ...] = (
    _assertion,
    _verdict,
    _setter,
    _matcher,
    _arithmetic,
    _collection,
    _random,
)
