"""What the functions of Python's testing libraries do: their comparisons, defaults and skips."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tollint.testcode import terms
from tollint.testcode.model import TENSOR_DTYPE
from tollint.testcode.python import built_ins
from tollint.testcode.terms import NONE, TRUE, ZERO, Term, choice, number
from tollint.testcode.tracing.bounds import bounds_of_option, closeness, or_default, to_places
from tollint.testcode.tracing.calls import Call, compares_with_itself
from tollint.testcode.tracing.recorder import Recorder, site_of

_DTYPES = "float16 bfloat16 float32 float64 complex32 complex64 complex128 int8 int16 int32 int64 uint8 bool"
_DTYPE_NAMES = {name: name for name in _DTYPES.split()} | {"half": "float16", "double": "float64"}
_DTYPE_NAMES |= {
    "single": "float32",
    "bool_": "bool",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp32": "float32",
}


def dtype(name: str) -> Term:
    return terms.fixed(terms.name(name))


def as_dtype(name: Term) -> Term | None:
    """Return the one term for a dtype that libraries call `torch.half`, `np.float16` and so on."""
    if name.name == "torch.float":
        return dtype("float32")
    return dtype(_DTYPE_NAMES[name.last_name]) if name.last_name in _DTYPE_NAMES else None


def by_dtype(default: Term = ZERO, **values: float) -> Term:
    pairs = [Term("pair", "", [dtype(name), number(value)]) for name, value in values.items()]
    return for_dtype(Term("dict", "", pairs), default)


def dtype_of(operands: Sequence[Term]) -> Term:
    """Return the dtype that a tensor was last given on its way to a check, if the code tells."""
    for part in terms.parts(*operands):
        if part.op == "keyword" and part.name == "dtype":
            return part.args[0]
        if part.op == "call" and part.args[0].op == "attribute" and len(part.args) == 1:
            cast = as_dtype(terms.name(f"torch.{part.args[0].name}"))
            if cast is not None:
                return cast
        if (part.is_fixed and part.name in _DTYPE_NAMES) or part.label == "dtype":
            return part
    return TENSOR_DTYPE


def for_dtype(bound: Term | None, default: Term, key: Term = TENSOR_DTYPE) -> Term:
    """Return the value of a bound that may be missing, None or a dict by dtype."""
    given = or_default(bound, default)
    return terms.in_each_arm(given, lambda arm: terms.item(arm, key, default) if arm.op == "dict" else arm)


TORCH_DEFAULTS = {
    "atol": by_dtype(
        float16=1e-5, bfloat16=1e-5, float32=1e-5, float64=1e-7, complex64=1e-5, complex128=1e-7
    ),
    "rtol": by_dtype(
        float16=1e-3, bfloat16=1.6e-2, float32=1.3e-6, float64=1e-7, complex64=1.3e-6, complex128=1e-7
    ),
}
_OLD_TORCH = {
    "atol": by_dtype(float16=1e-3, float32=1e-5, float64=1e-8),
    "rtol": by_dtype(float16=1e-3, float32=1e-4, float64=1e-5),
}
_JAX = by_dtype(bfloat16=1e-2, float16=1e-3, float32=1e-6, float64=1e-15, complex64=1e-6, complex128=1e-15)
_ARRAY_API = {"atol": ZERO, "rtol": by_dtype(number(1e-7), float32=4 * 2**-11.5, float64=4 * 2**-26)}


class _Comparison(NamedTuple):
    """A function that compares two values, with an absolute and a relative bound."""

    defaults: Mapping[str, Term]
    positions: Mapping[str, int] = {}
    """Where each bound stands among the arguments, if it need not be a keyword."""
    keywords: Mapping[str, str] = {}
    """The keyword of each bound, if that is not `atol` or `rtol`."""

    def bounds(self, call: Call) -> dict[str, Term]:
        found = {}
        key = self._dtype(call)
        for role, usual in self.defaults.items():
            name = self.keywords.get(role, role)
            default = terms.with_parameters(usual, {TENSOR_DTYPE.name: key})
            if "**" in call.keywords:
                default = Term("index", "", [call.keywords["**"], terms.string(name), default])
            given = call.argument(self.positions.get(role), name)
            found[role] = for_dtype(given, default, key).noting(label=name)
        return found

    def _dtype(self, call: Call) -> Term:
        """Return the dtype for which a call's defaults, or its dicts of tolerances, are looked up."""
        has_a_dict = any(
            part.op == "dict" for given in call.keywords.values() for part in (given, *given.args)
        )
        if not has_a_dict and not any(default.has_parameter for default in self.defaults.values()):
            return TENSOR_DTYPE
        own = dtype_of(_operands(call))
        if self.defaults is _ARRAY_API and own is TENSOR_DTYPE:
            return dtype("float64")  # as NumPy's arrays are, unless the code says otherwise
        is_doubtful = has_a_dict and not own.has_parameter  # jax promotes dtypes freely
        return TENSOR_DTYPE if is_doubtful or own.size > 3 else own


_RTOL_FIRST = {"rtol": 2, "atol": 3}
_ALLCLOSE = _Comparison({"atol": number(1e-8), "rtol": number(1e-5)}, _RTOL_FIRST)
_PANDAS = _Comparison(_ALLCLOSE.defaults)
_NUMPY = _Comparison({"atol": ZERO, "rtol": number(1e-7)}, _RTOL_FIRST)
_TORCH = _Comparison(TORCH_DEFAULTS)
_JAX_CLOSE = _Comparison({"atol": _JAX, "rtol": _JAX})
_TENSORFLOW = _Comparison({"atol": number(1e-6), "rtol": number(1e-6)}, _RTOL_FIRST)
_GRADCHECK = _Comparison({"atol": number(1e-5), "rtol": number(1e-3)})
_MATH = _Comparison({"atol": ZERO, "rtol": number(1e-9)}, keywords={"atol": "abs_tol", "rtol": "rel_tol"})
_EXACT = _Comparison({})

_EXACT_ASSERTIONS = (
    *("assert_equal", "assert_array_equal", "xp_assert_equal", "assertArraysEqual", "assertAllEqual"),
    *("assertEquals", "assertListEqual", "assertTupleEqual", "assertDictEqual", "assertSequenceEqual"),
)
_OPERATORS = {"assertLess": "<", "assertLessEqual": "<=", "assertGreater": ">", "assertGreaterEqual": ">="}
_OPERATORS |= {"assert_array_less": "<", "xp_assert_less": "<", "assertNotEqual": "!=", "assertIn": "in"}
_OPERATORS |= {"assertIs": "==", "assertIsNot": "!="}
_JAX_MARKERS = ("sample_product", "skip_on_devices", "run_on_devices")


def known_call(call: Call, recorder: Recorder) -> Term | None:
    for read in _READERS:
        result = read(call, recorder)
        if result is not None:
            return result
    return None


def _library(call: Call) -> str:
    """Return the package that a function comes from. For a method of a test, it is that of a base class."""
    if not call.is_on_the_test:
        return call.name.partition(".")[0] if "." in call.name else ""
    lineage = call.receiver.meaning.lineage if call.receiver else ()
    homes = [*call.foreign_bases, *(f"{own.definition.name}." for own in lineage)]
    for package, mark in (("torch", "torch."), ("jax", "jax"), ("tensorflow", "tensorflow.")):
        if any(home.lower().startswith(mark) for home in homes):
            return package
    return "unittest"


# Comparisons


def _assertion(call: Call, recorder: Recorder) -> Term | None:
    """Record a call that asserts something."""
    condition = _asserted(call)
    if condition is not None and not compares_with_itself(call.written):
        is_numpy_s = call.last_name == "assert_allclose" and _library(call) == "numpy"
        defaults = {"equal_nan": TRUE} if is_numpy_s else {}
        recorder.asserts(condition, site_of(call), options={**defaults, **call.keywords})
    return condition and NONE


def _asserted(call: Call) -> Term | None:
    name, operands = call.last_name, _operands(call)
    if comparison := _asserting_comparison(call):
        return closeness(operands, comparison.bounds(call))
    if name in ("assertTrue", "assert_") and call.args:
        return call.args[0]
    if name == "assertFalse" and call.args:
        return terms.negation(call.args[0])
    if name in ("assertIsNone", "assertIsNotNone") and call.args:
        return (
            Term("==", "", [call.args[0], NONE])
            if name == "assertIsNone"
            else terms.unknown(name, call.args[0])
        )
    if name in _OPERATORS and len(operands) == 2:
        return terms.operation(_OPERATORS[name], operands)
    digits = _bound_by_digits(call)
    return closeness(operands, digits) if digits else None


def _operands(call: Call) -> list[Term]:
    named = [call.keywords[name] for name in ("actual", "desired", "expected") if name in call.keywords]
    return [*call.args, *named][:2]


def _asserting_comparison(call: Call) -> _Comparison | None:
    """Return the library's function that a call means, if that asserts that two values are close or equal."""
    library = _library(call)
    is_overridden = call.function.op == "method" and library != "jax"
    match call.last_name, library:
        case "assert_allclose", "numpy" | "cupy":
            return _NUMPY
        case "assert_allclose", "torch":
            return _Comparison(_OLD_TORCH, _RTOL_FIRST)
        case "assert_close", "torch":
            return _TORCH
        case "gradcheck" | "gradgradcheck", "torch" if call.is_statement:
            return _GRADCHECK
        case "assert_frame_equal" | "assert_series_equal", "pandas" if call.function.meaning is None:
            return _EXACT if call.keywords.get("check_exact") == TRUE else _PANDAS
        case "assertEqual", _ if not is_overridden:
            has_bounds = "atol" in call.keywords or "rtol" in call.keywords
            if library == "torch" or has_bounds:
                return _TORCH
            return None if any(arg.op == "close" for arg in call.args) else _EXACT
        case "assertAllClose" | "assertArraysAllClose" | "check_close", "jax":
            return _JAX_CLOSE
        case "assertAllClose", "tensorflow" if not is_overridden:
            return _TENSORFLOW
        case "xp_assert_close", _:
            return _Comparison(_ARRAY_API)
    is_foreign = call.function.meaning is None or library == "jax" or call.last_name.startswith("xp_")
    return _EXACT if call.last_name in _EXACT_ASSERTIONS and is_foreign else None


def _bound_by_digits(call: Call) -> dict[str, Term] | None:
    """Return the bound of an assertion that counts decimal places or units in the last place."""

    def power(scale: float, name: str, default: int) -> Term:
        digits = or_default(call.argument(2, name), number(default))
        return Term("*", "", [number(scale), to_places(digits)])

    match call.last_name:
        case "assertAlmostEqual" | "assertAlmostEquals" if call.function.op != "method":
            return {"tolerance": or_default(call.argument(4, "delta"), power(0.5, "places", 7))}
        case "assert_almost_equal" | "assert_array_almost_equal" if call.name != call.last_name:
            return {"tolerance": power(1.5, "decimal", 6 if "array" in call.last_name else 7)}
        case "assert_approx_equal":
            return {"rtol": power(10, "significant", 7)}
        case "assert_array_max_ulp" | "assert_array_almost_equal_nulp":
            return {"ulps": or_default(call.argument(2, "maxulp", "nulp"), terms.ONE)}
    return None


def _predicate(call: Call, recorder: Recorder) -> Term | None:
    """Return the result of a call that tells whether two values are close or equal."""
    name, library = call.last_name, _library(call)
    is_method = call.receiver is not None and not call.is_on_the_test and call.function.op == "attribute"
    if (
        is_method
        and call.receiver
        and call.receiver.label != "xp"
        and name in ("allclose", "isclose", "equal")
    ):
        call = call._replace(args=[call.receiver, *call.args])
    if not is_method and library not in (*built_ins.NUMERIC, "pytest"):
        return None
    if name in ("allclose", "isclose"):
        bounds = (_MATH if library in ("math", "cmath") else _ALLCLOSE).bounds(call)
        return recorder.compared(closeness(_operands(call), bounds), site_of(call))
    if name in ("equal", "array_equal") and len(call.args) == 2:
        return Term("==", "", call.args)
    if call.name == "pytest.approx":
        relative, absolute = call.argument(1, "rel"), call.argument(2, "abs")
        has_absolute = terms.negation(terms.equality(absolute or NONE, NONE))
        if absolute is not None and absolute.op not in ("choice", "constant"):
            has_absolute = TRUE
        bounds = {
            "atol": or_default(absolute, number(1e-12)).noting(label="abs"),
            "rtol": or_default(relative, choice(has_absolute, ZERO, number(1e-6))).noting(label="rel"),
        }
        return closeness(call.args[:1], bounds)
    return None


def _jax_tolerance(call: Call, recorder: Recorder) -> Term | None:
    """Return the result of jax's helpers that look up and join dicts of tolerances."""
    if _library(call) != "jax" or not call.args:
        return None
    if call.last_name == "tolerance":
        key = call.args[0]
        return for_dtype(call.argument(1, "tol"), terms.with_parameters(_JAX, {TENSOR_DTYPE.name: key}), key)
    if call.last_name == "join_tolerance":
        return Term("max", "", [for_dtype(arg, _JAX) for arg in call.args])
    return None


# Skips, failures and random inputs


def _verdict(call: Call, recorder: Recorder) -> Term | None:
    """Record a call that ends a test, as skipped or as failed."""
    name = call.last_name if call.is_on_the_test else call.name
    reason, site = call.argument(0, "reason", "msg"), site_of(call)
    if name in ("pytest.skip", "skipTest"):
        recorder.skip("skip", site, reason=reason)
    elif name == "pytest.xfail":
        recorder.skip("expected-failure", site, reason=reason)
    elif name == "pytest.importorskip" and reason is not None:
        recorder.skip(
            "skip", site, terms.unknown("is missing", reason).saying(f"{reason.name} cannot be imported")
        )
        return terms.name(reason.name)
    elif name == "hypothesis.assume" and call.args:
        recorder.skip("skip", site, terms.negation(call.args[0]))
    elif name in ("sys.exit", "exit", "quit", "os._exit") and call.args in ([], [ZERO]):
        recorder.skip("exit", site)
    elif call.last_name in ("add_marker", "applymarker") and reason is not None and _is_a_skip_marker(reason):
        recorder.skip("skip", site, reason=reason.keywords.get("reason"))
    elif call.last_name == "parametrize" and call.is_statement and reason is not None and call.args[1:]:
        recorder.parameter(reason.name, call.args[1], site)  # in `pytest_generate_tests`
    elif name in ("pytest.fail", "fail"):
        recorder.fails(site)
    elif name.endswith(("pytest.raises", "pytest.warns")) or name.startswith(("assertRaises", "assertWarns")):
        recorder.add("plain", [terms.unknown("raises", *call.args[:1])], {}, site)
    else:
        return None
    return NONE


def _is_a_skip_marker(marker: Term) -> bool:
    return (marker.args[0] if marker.op == "call" else marker).last_name in ("skip", "skipif", "xfail")


def _random(call: Call, recorder: Recorder) -> Term | None:
    """Record the range of random inputs. Their values stay unknown."""
    if call.last_name in (
        "uniform",
        "uniform_",
        "randint",
        "integers",
        "random_",
        "rand_uniform",
        "make_tensor",
    ):
        by_position = call.last_name != "make_tensor"
        low = call.argument(0 if by_position else None, "low", "minval", "a")
        high = call.argument(1 if by_position else None, "high", "maxval", "b")
        if low is not None and high is not None and "list" not in (low.op, high.op):
            recorder.add("range", [terms.name(call.last_name)], {"low": low, "high": high}, site_of(call))
    return None


def _option(call: Call, recorder: Recorder) -> Term | None:
    """Record the default of an option such as `--atol` or `--sizes`, whose use is out of sight."""
    if call.last_name in ("add_argument", "addoption", "DEFINE_float"):
        names = [arg.name.lstrip("-") for arg in call.args[:2] if arg.op == "string"]
        name = max(names, key=len, default="")
        default = call.argument(1 if call.last_name == "DEFINE_float" else None, "default")
        bounds = bounds_of_option(name, default) if default and default.op != "string" else {}
        if bounds:
            recorder.add("named", [terms.name(name)], bounds, site_of(call), is_incidental=True)
        elif default and not terms.is_literal(default) and "nargs" in call.keywords:
            recorder.parameter(name, terms.listing(terms.items_of(default)), site_of(call))
    return None


def _built_in(call: Call, recorder: Recorder) -> Term | None:
    return built_ins.result_of(call, _library(call))


_READERS: tuple[Callable[[Call, Recorder], Term | None], ...] = (
    _assertion,
    _predicate,
    _verdict,
    _built_in,
    _jax_tolerance,
    _random,
    _option,
)


def is_known(full_name: str) -> bool:
    """Tell whether a name is a library's, which is not looked up even in that library's repository."""
    package, last_name = full_name.partition(".")[0], full_name.rpartition(".")[2]
    if package == "jax":
        return last_name in ("tolerance", "join_tolerance", "check_close", *_JAX_MARKERS)
    is_comparison = last_name in ("assert_close", "assert_allclose", "toleranceOverride", "precisionOverride")
    is_from_library = package in (
        "numpy",
        "pytest",
        "unittest",
        "math",
        "os",
        "sys",
        "itertools",
        "functools",
    )
    return is_from_library or last_name.startswith("xp_assert_") or (package == "torch" and is_comparison)
