"""What names suggest. A name is trusted only where a value cannot be followed to a comparison."""

import re
from functools import cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TOLERANCE = re.compile(
    r"[a-z]?tols?|(abs|rel)tol|tolm|tolerances?|thresh(old)?s?|ulps?|slack|roundoff|leeway|fudge"
)
_CONVERSION = re.compile(r"cpu|cuda|numpy|tolist|to|astype|type_as|double|as_?(any)?array|array")
_ERRORS = {"err", "error", "errors", "diff", "difference", "deviation", "rms", "mismatch", "mismatches"}
_LIMITS = {
    "abs",
    "rel",
    "absolute",
    "relative",
    "allowed",
    "allowable",
    "acceptable",
    "bound",
    "limit",
    "spec",
    "max",
}
_QUALITIES = {"recall", "accuracy", "score", "similarity", "cos", "cosine", "correlation", "psnr", "snr"}
_MEASURES = {"abs", "rel", "absolute", "relative", "max"}
_CHECKS = {
    "assert",
    "asserts",
    "expect",
    "check",
    "gradcheck",
    "gradgradcheck",
    "verify",
    "validate",
    "compare",
    "require",
    "raises",
    "warns",
}
_CLOSENESS = {
    "close",
    "allclose",
    "isclose",
    "near",
    "approx",
    "almost",
    "match",
    "matches",
    "cmp",
    "equal",
    "identical",
    "similar",
    "equivalent",
}
_DATA_WORK = {
    "random",
    "rand",
    "generate",
    "init",
    "fill",
    "alloc",
    "memcpy",
    "print",
    "log",
    "show",
    "parse",
    "vector",
}
_CASES = {"types", "dtypes", "params", "cases", "configs", "sizes", "shapes", "inputs", "layouts"}
_STATUS = {"hip", "cuda", "cu", "rt", "error", "err", "status", "success", "try", "launch", "call", "nccl"}
_SIZES = {
    "m",
    "n",
    "k",
    "size",
    "sizes",
    "len",
    "length",
    "dim",
    "dims",
    "count",
    "num",
    "rows",
    "cols",
    "batch",
}


@cache
def words(name: str) -> tuple[str, ...]:
    """Split a name in any style into its words, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(name))


@cache
def is_tolerance(name: str) -> bool:
    """Tell whether a name, such as `rtol` or `kAbsError`, says that its value bounds an error."""
    own = words(name)
    if any(_TOLERANCE.fullmatch(word) for word in own):
        return True
    return not _ERRORS.isdisjoint(own) and not (_LIMITS - {"max"}).isdisjoint(own)


@cache
def may_be_tolerance(name: str) -> bool:
    """Tell whether a name bounds an error when it is given to a check. `epsilon` may also be an input."""
    own = words(name)
    is_limit = not _ERRORS.isdisjoint(own) and "max" in own
    return (
        is_tolerance(name)
        or is_limit
        or name == "delta"
        or not {"eps", "epsilon", "precision", "prec"}.isdisjoint(own)
    )


def is_atol_or_rtol(name: str) -> bool:
    """Tell whether a name ends in `atol` or `rtol`. A bare `tol` may be a solver's."""
    return words(name)[-1:] in (("atol",), ("rtol",))


def counts_places(name: str) -> bool:
    """Tell whether a name is that of the number of decimal places to which two values must agree."""
    return name in ("decimal", "decimals", "places")


@cache
def is_floor(name: str) -> bool:
    """Tell whether a name, such as `min_recall`, says that a measure of quality may not fall below it."""
    own = words(name)
    return name == "floor" or (own[:1] in (("min",), ("minimum",)) and not _QUALITIES.isdisjoint(own))


@cache
def role_of(name: str) -> str:
    """Return the role of a bound with some name: `floor`, `atol`, `rtol`, or else `tolerance`."""
    own = words(name)
    if is_floor(name):
        return "floor"
    if not {"rtol", "rel", "relative", "reltol"}.isdisjoint(own):
        return "rtol"
    return "tolerance" if {"atol", "abs", "absolute", "abstol"}.isdisjoint(own) else "atol"


@cache
def is_assertion(name: str) -> bool:
    """Tell whether a function's name says that it fails the test if something does not hold."""
    return not _CHECKS.isdisjoint(words(name))


@cache
def is_check(name: str) -> bool:
    """Tell whether a function's name says that it asserts or compares."""
    return is_assertion(name) or not _CLOSENESS.isdisjoint(words(name))


def is_approximate(name: str) -> bool:
    """Tell whether a function's name says that it allows an error."""
    return not {"close", "allclose", "isclose", "near", "approx", "almost", "norm"}.isdisjoint(words(name))


@cache
def is_status_check(name: str) -> bool:
    """Tell whether a macro such as `HIP_CHECK` only guards a call of an API, and tests no result."""
    own = words(name)
    is_guard = not {"check", "try", "assert"}.isdisjoint(own) and not _STATUS.isdisjoint(own)
    return name.isupper() and is_guard and _CLOSENESS.isdisjoint(own)


@cache
def is_size(name: str) -> bool:
    """Tell whether a name is that of a count, which is at least 1."""
    return not _SIZES.isdisjoint(words(name)[-2:])


@cache
def is_skip(name: str) -> bool:
    """Tell whether the name of a marker or a macro says that it skips a test."""
    own = words(name)
    return any(word in ("skip", "skipif", "skipped") for word in own) and "no" not in own[:1]


def lists_skips(name: str) -> bool:
    """Tell whether a variable, such as `skip_all` or `xfails`, is named like a switch or a list of skips."""
    own = words(name)
    return own[-1:] in (("skips",), ("xfails",)) or own[:2] in (
        ("skip", "all"),
        ("skip", "test"),
        ("skip", "tests"),
    )


def names_an_error(name: str) -> bool:
    """Tell whether a name such as `max_abs_error` may be a measured error's as well as a bound's."""
    own = words(name)
    is_bound = any(_TOLERANCE.fullmatch(word) for word in own) or not (_LIMITS - _MEASURES).isdisjoint(own)
    return not _ERRORS.isdisjoint(own) and not is_bound


@cache
def runs_a_test(name: str) -> bool:
    """Tell whether a function's name says that it runs a test, or a part of one."""
    return not {"test", "tests", "testing", "run"}.isdisjoint(words(name))


def names_a_test(name: str) -> bool:
    return not {"test", "tests", "gtest", "gtests", "unittest"}.isdisjoint(
        words(name)
    ) or name.lower().endswith("test")


@cache
def makes_data(name: str) -> bool:
    """Tell whether a function's name says that it makes, moves or prints data, and so decides nothing."""
    own = set(words(name))
    return bool(own & _DATA_WORK) and not own & _CASES and not is_check(name) and not is_tolerance(name)


def copies(name: str) -> bool:
    """Tell whether a function gives the same data again, of the same type and on the same device."""
    return name in ("clone", "copy", "deepcopy", "detach", "contiguous")


def converts(name: str) -> bool:
    """Tell whether a function gives the same data in another type or on another device."""
    return bool(_CONVERSION.fullmatch(name))


@cache
def lists_cases(name: str) -> bool:
    """Tell whether a name is that of a list of cases or types, or of a function that builds one."""
    return not _CASES.isdisjoint(words(name))


@cache
def lists_devices(name: str) -> bool:
    """Tell whether a name, such as `supported_gpus`, is that of the devices on which a test runs."""
    own = set(words(name))
    return bool(own & {"supported", "enabled", "allowed"}) and bool(
        own & {"gpus", "archs", "devs", "devices"}
    )


def dtype_in(name: str) -> str:
    """Return the part of a name such as `miopenHalf` that stands for a dtype, or nothing."""
    found = re.search(r"(?i)(bfloat|half|float|double|int|fp|bf)\d*$", name)
    return found[0].lower() if found else ""
