"""What the decorators of a Python test say: its skips, its parameters and its tolerances."""

import re
from collections.abc import Iterator, Sequence

from tollint.testcode import terms, vocabulary
from tollint.testcode.findings import SkipWay
from tollint.testcode.model import TENSOR_DTYPE
from tollint.testcode.program import Found
from tollint.testcode.python.conftest import marks_in_hooks
from tollint.testcode.python.library import TORCH_DEFAULTS, for_dtype
from tollint.testcode.spelling import source_text, spelled
from tollint.testcode.terms import FALSE, TRUE, ZERO, Term, all_of, any_of, negation
from tollint.testcode.tracing.bounds import to_places
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.entries import record_setting
from tollint.testcode.tracing.following import read_call, result_of_call
from tollint.testcode.tracing.recorder import Site
from tollint.testcode.tracing.scopes import Instance
from tollint.testcode.tracing.state import Tracer

_REASONS = ("reason", "msg", "message", "strict", "raises", "run")
_CONDITIONAL = ("skipif", "xfail", "skipIf", "skipUnless")
_DEMANDS = {"requires", "require", "needs"}
_LEAVES_OUT = re.compile(
    r"(only|run (only|on)|(disabled?|excluded?|unsupported|broken) (on|if|for|targets?))\b"
    r"|(disabled|unsupported|broken|nottest|slow test|(?!(keyword|read) ).+ only)$"
)
_ROWS = ("parameters", "named_parameters", "expand", "data")
_PRODUCTS = ("product", "sample_product")
_MARKS = re.compile(rb"pytest\.mark|[sS]kip|expectedFailure")
_TEST = terms.name("test")
_OWN = "a decorator with arguments"
"""The label of markers whose conditions are best told as that decorator is written."""


def read_marker(tracer: Tracer, written: Term) -> Term:
    """Work out a decorator. One whose name says what it does is not followed, and stands for itself."""
    if written.op != "call":
        value = tracer.value(written)
        return _applied(tracer, value, written) if _may_hold_a_marker(value) else value
    call = read_call(tracer, written)
    if _may_hold_a_marker(call.function):
        value = tracer.value(written)
        return _applied(tracer, value, written) if value.op == "function" else value
    if call.last_name in _CONDITIONAL and call.args and written.args[1].op not in ("spread", "keyword"):
        call = call._replace(args=[call.args[0].noting(written=written.args[1].written), *call.args[1:]])
    return call.as_value().through(tracer.site(written).edits)


def _may_hold_a_marker(function: Term) -> bool:
    """Tell whether a function is the project's own, and its text says more about skips than its name."""
    found, name = function.meaning, function.last_name
    if not isinstance(found, Found) or found.kind != "function":
        return False
    is_telling = _way_of(name) or name in (*_ROWS, *_PRODUCTS, "parametrize")
    return not is_telling and bool(_MARKS.search(found.definitions[-1].text))


def _applied(tracer: Tracer, decorator: Term, written: Term) -> Term:
    """Call a project's own decorator on a test, and return the markers that it puts on that."""
    call = Call(decorator, decorator.name, None, [_TEST], {}, written, tracer.frame.file)
    markers = _markers_on(result_of_call(tracer, call))
    return markers.noting(written=written.written, label=_OWN if written.op == "call" else "")


def _markers_on(function: Term) -> Term:
    """List the markers in a value such as `skipif(condition)(test)`."""
    if function.op == "choice":
        return terms.listing(terms.items_of(terms.in_each_arm(function, _markers_on)))
    if function.op != "call" or len(function.args) != 2 or _TEST not in terms.parts(function.args[1]):
        return terms.listing([])
    marker, inner = function.args
    return terms.listing([marker.through(function.edits), *_markers_on(inner).args])


def _name_of(marker: Term) -> str:
    while marker.op == "call":
        marker = marker.args[0]
    return marker.last_name


def mark_of(marker: Term) -> str:
    """Return the `slow` of `pytest.mark.slow`, or nothing for any other decorator."""
    function = marker.args[0] if marker.op == "call" else marker
    return function.last_name if function.name.startswith("pytest.mark.") else ""


def _positional(marker: Term) -> list[Term]:
    return [arg for arg in marker.args[1:] if arg.op != "keyword"] if marker.op == "call" else []


# Skips


def _way_of(name: str) -> SkipWay | None:
    words = vocabulary.words(name)
    if "xfail" in words or re.search("(expected|known) fail", " ".join(words)):
        return "expected-failure"
    if vocabulary.is_skip(name) or not _DEMANDS.isdisjoint(words[:1]) or _LEAVES_OUT.match(" ".join(words)):
        return "skip"
    return "flaky" if not {"flaky", "retry", "rerun", "retries"}.isdisjoint(words) else None


def skips_in(tracer: Tracer, marker: Term) -> Iterator[tuple[SkipWay, Term, Term | None]]:
    """Yield the way, the condition and the reason of each skip in a marker or a list of markers."""
    if marker.op in ("list", "choice", "only"):
        for entry in terms.items_of(marker) if marker.op != "only" else [marker]:
            outer, inner = terms.without_condition(entry)
            for how, condition, reason in skips_in(tracer, inner.args[0] if inner.op == "spread" else inner):
                yield how, all_of([outer, condition]), reason
    elif way := _way_of(_name_of(marker)):
        sentences = [arg for arg in _positional(marker) if arg.op in ("string", "other") and " " in arg.name]
        stated = [marker.keywords[name] for name in _REASONS[:3] if name in marker.keywords]
        if _name_of(marker) == "skip":
            sentences = _positional(marker)
        yield way, _condition_of(marker), next(iter([*stated, *sentences[-1:]]), None)
    elif (mark := mark_of(marker)) and mark in marks_in_hooks(tracer).skipped:
        is_skipped = Term("marker", mark, marker.args[1:])
        yield "skip", is_skipped.saying(f"conftest.py skips {mark} tests"), None
    elif marker.op == "call" and vocabulary.lists_cases(_name_of(marker)):  # `all_dtypes(no_float16=True)`
        for option, value in marker.keywords.items():
            if value == TRUE and vocabulary.words(option)[:1] in (("no",), ("skip",), ("exclude",)):
                yield "skip", Term("marker", option).saying(f"{option} leaves the case out"), None


def _condition_of(marker: Term) -> Term:
    """Return the condition under which a marker skips. pytest's `skipif` without one always does."""
    name, given = _name_of(marker), _positional(marker)
    words = vocabulary.words(name)
    if name in _CONDITIONAL:
        stated = [marker.keywords["condition"]] if "condition" in marker.keywords else given
        stated = stated if name in ("skipif", "xfail") else stated[:1]
        conditions = [terms.unknown(each.name) if each.op == "string" else each for each in stated]
        if name == "skipUnless":
            return negation(all_of(conditions))
        return any_of(conditions) if conditions else TRUE
    if name in ("skip", "expectedFailure"):
        return TRUE
    if _way_of(name) == "flaky":
        counts = [value for key, value in marker.keywords.items() if "delay" not in key and "min" not in key]
        count = next((value for value in (*given, *counts) if value.op == "number"), terms.ONE)
        return negation(terms.less(count, terms.unknown("failures"))).saying(
            f"it fails up to {spelled(count)} times" if count != terms.ONE else "it fails"
        )

    # The project's own marker is a condition of its own, and one more for each name that it lists.
    listed = [
        entry for arg in given for entry in (arg.args if arg.op == "list" else [arg]) if " " not in entry.name
    ]
    options = [arg for arg in marker.args if arg.op == "keyword" and arg.name not in _REASONS]
    text = source_text(marker.written)
    may_need_all = words[0] in _DEMANDS  # or any one, so two such lists cannot be ordered
    if listed and all(entry.op == "string" for entry in listed) and not may_need_all:
        each = [Term("marker", name, [entry, *options]).saying(f'{name}("{entry.name}")') for entry in listed]
        return negation(any_of(each)).saying(text) if _lists_where_it_runs(words) else any_of(each)
    if listed and words[-1] in ("if", "unless"):
        holds = listed[0] if words[-1] == "if" else negation(listed[0])
        return all_of([Term("marker", name), holds]).saying(text)
    return Term("marker", name, [*listed, *options]).saying(text if listed or options else name)


def _lists_where_it_runs(words: Sequence[str]) -> bool:
    """Tell whether a marker's name says so, as `run_on`, `backends_only` and `skip_unless_backend` do."""
    if "skip" in words:
        return not {"unless", "not", "except"}.isdisjoint(words)
    return words[0] == "run" or "only" in words


def record_skips(tracer: Tracer, marker: Term, site: Site) -> None:
    for how, condition, reason in skips_in(tracer, marker):
        if marker.label == _OWN and condition.op != "constant":
            condition = condition.noting(written=marker.written)
        tracer.recorder.skip(how, site, condition.through(marker.edits), reason)


# Parameters


def record_parameters(tracer: Tracer, marker: Term, site: Site, names: Sequence[str]) -> dict[str, Term]:
    """Record the rows that a marker gives, and return what stands for each argument of the test.

    `names` are the test's own parameters, which rows without names fill in order.
    """
    kind, given, recorder = _name_of(marker), _positional(marker), tracer.recorder
    if marker.op == "list":  # what a project's own decorator applies
        each = [record_parameters(tracer, applied, site, names) for applied in marker.args]
        return {name: value for own in each for name, value in own.items()}
    if kind == "parametrize":
        stated = [
            *given,
            *(marker.keywords[name] for name in ("argnames", "argvalues") if name in marker.keywords),
        ]
        if len(stated) < 2:
            return {}
        spelt = ",".join(part.name for part in terms.parts(stated[0]) if part.op == "string")
        columns = spelt.replace(",", " ").split()
        return _columns(columns, recorder.parameter(",".join(columns), rows_of(tracer, stated[1]), site))
    if kind == "dtypes":
        return {"dtype": recorder.parameter("dtype", terms.listing(given), site, "type")}
    arguments: dict[str, Term] = {}
    if kind in _ROWS:
        given = [given[0] if len(given) == 1 else terms.listing(given)]
    if kind in _PRODUCTS:
        arguments = {name: recorder.parameter(name, rows, site) for name, rows in marker.keywords.items()}
    for rows in given if kind in (*_ROWS, *_PRODUCTS) else ():
        keys = _keys_in(rows)
        if keys:
            row = recorder.parameter(",".join(keys), rows, site)
            arguments |= {key: terms.item(row, terms.string(key)) for key in keys}
        else:
            columns = ["name", *names] if kind == "named_parameters" else list(names)
            arguments |= _columns(columns, recorder.parameter(",".join(columns), rows, site))
    return arguments


def _columns(names: Sequence[str], row: Term) -> dict[str, Term]:
    if len(names) == 1:
        return {names[0]: row}
    return {name: terms.item(row, terms.number(position)) for position, name in enumerate(names)}


def _keys_in(rows: Term) -> list[str]:
    """List the keys of rows that are dicts."""
    first = next((part for part in terms.parts(rows) if part.op == "dict"), None)
    if first is None or any(entry.op == "list" for entry in terms.items_of(rows)):
        return []
    return [pair.args[0].name for pair in first.args]


def rows_of(tracer: Tracer, values: Term) -> Term:
    """Return a parameter's rows without `pytest.param`, each under the condition that no mark skips it."""
    if values.op == "product":
        return values
    rows = []
    for entry in terms.items_of(values):
        condition, row = terms.without_condition(entry)
        if row.op == "call" and _name_of(row) in ("param", "subtest"):
            marks = row.keywords.get("marks") or row.keywords.get("decorators") or FALSE
            skipped = any_of(skips for _, skips, _ in skips_in(tracer, marks))
            runs = negation(skipped).through(tuple(terms.edits_in(marks)))
            condition = all_of([condition, runs]).noting(label="marks")
            given = _positional(row)
            row = (given[0] if len(given) == 1 else terms.listing(given)).through(row.edits)
        rows.append(row if condition == TRUE else Term("only", "", [condition, row]))
    return Term("list", "", rows).through(values.edits)


# Tolerances


def record_tolerances(
    tracer: Tracer, marker: Term, site: Site, this: Instance | None, dtype: Term | None
) -> None:
    """Apply a decorator that sets tolerances: PyTorch's overrides, or one that is given a test's members."""
    name, given = _name_of(marker), _positional(marker)
    if marker.op != "call" or _way_of(name) or name in ("parametrize", *_ROWS, *_PRODUCTS):
        return
    if name in ("toleranceOverride", "precisionOverride") and given:
        _record_override(tracer, name, given[0], site, dtype or TENSOR_DTYPE)
        return
    members = dict(marker.keywords)
    for arg in given:
        members |= {pair.args[0].name: pair.args[1] for pair in arg.args if arg.op == "dict"}
    if name == "object" and len(given) == 3:  # `patch.object(TheClass, "atol", 1e-3)`
        members = {given[1].name: given[2]}
    for member, value in members.items():
        if vocabulary.is_tolerance(member) and this is not None:
            this.members[member] = value.through(site.edits).noting(label=member)
            this.unread[member] = site.written
        elif vocabulary.is_tolerance(member):
            record_setting(tracer, member, value, site)
        elif vocabulary.counts_places(member) and value.op == "number":
            record_setting(tracer, "tolerance", to_places(value), site)


def _record_override(tracer: Tracer, name: str, by_dtype: Term, site: Site, dtype: Term) -> None:
    """Record one of PyTorch's overrides, which can only raise the defaults."""
    key = terms.Term("parameter", "overridden dtype").saying("dtype") if dtype is TENSOR_DTYPE else dtype
    defaults = {
        role: terms.with_parameters(bound, {TENSOR_DTYPE.name: key}) for role, bound in TORCH_DEFAULTS.items()
    }
    bounds = dict(defaults)
    for position, role in enumerate(("atol", "rtol") if name == "toleranceOverride" else ("atol",)):

        def part(value: Term, position: int = position, role: str = role) -> Term:
            if value.op not in ("call", "record"):
                return value
            return value.keywords.get(role) or terms.item(
                terms.listing(_positional(value)), terms.number(position)
            )

        given = terms.in_each_arm(for_dtype(by_dtype, ZERO, key), part)
        bounds[role] = Term("max", "", [given, defaults[role]]).noting(label=role)
    tracer.recorder.add("setting", [terms.name("override")], bounds, site, defaults=defaults)
