"""Starts the tracer on a test, and on a helper or a variable that no known test uses."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from tollint.testcode import terms, vocabulary
from tollint.testcode.codebase import Codebase
from tollint.testcode.findings import SkipWay
from tollint.testcode.model import Behaviour, Entry, Request
from tollint.testcode.program import CodeFile, Definition, Found
from tollint.testcode.spelling import source_text, spelled
from tollint.testcode.terms import TRUE, Term
from tollint.testcode.tracing.bounds import UNSURE, holds_a_bound
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.expressions import work_out
from tollint.testcode.tracing.following import follow_call, result_of, take_uncalled
from tollint.testcode.tracing.objects import instance_of
from tollint.testcode.tracing.recorder import Site
from tollint.testcode.tracing.relevance import Relevance
from tollint.testcode.tracing.scopes import Class, Frame, Instance
from tollint.testcode.tracing.state import Global, Language, OutOfStepsError, Tracer
from tollint.testcode.tracing.statements import take_block, work_out_variable

_FRACTION = re.compile(rb"\d[eE]-\d|\.0\d")
_RANGE_ENDS = (("min", "max"), ("low", "high"), ("lo", "hi"))


class _Tracer(Tracer):
    """A tracer that is joined with the functions which take its steps."""

    run = take_block
    value = work_out
    follow = follow_call
    variable = work_out_variable


class Session:
    """The tracing of one side's files in one language."""

    def __init__(self, codebase: Codebase, language: Language, affected: Collection[str]) -> None:
        self.codebase = codebase
        self._language = language
        self._affected = affected
        self.steps = 0
        """How many steps all its traces have taken."""
        self._known: dict[object, Global] = {}

    def tracer(self, file: CodeFile, wanted: Collection[str] = (), doubts: Collection[str] = ()) -> Tracer:
        relevance = Relevance(self._affected, wanted, doubts)
        return _Tracer(self.codebase, self._language, file, self._known, relevance)

    def behaviour(self, file: CodeFile, request: Request, steps: Callable[[Tracer], None]) -> Behaviour:
        """Take some steps with a new tracer, and return what it recorded."""
        tracer = self.tracer(file, request.wanted, request.doubts)
        tracer.most_steps = request.most_steps
        behaviour = tracer.recorder.behaviour
        try:
            steps(tracer)
        except (OutOfStepsError, RecursionError):
            behaviour.is_cut_short = True
        self.steps += tracer.steps
        return tracer.recorder.finish()

    def helpers(self, file: CodeFile) -> Iterator[Entry]:
        """Yield an entry for each function and variable of a file, to be traced on its own."""
        seen = set()
        for definition, owner in _with_owners(file):
            name = definition.full_name + _specialisation(definition) + _specialisation(owner)
            if definition.kind in ("function", "macro") or (
                definition.kind == "variable" and name not in seen
            ):
                seen.add(name)
                trace = partial(self._trace_helper, file, definition, owner)
                yield Entry(name, file, [definition], trace, "helper")

    def _trace_helper(
        self, file: CodeFile, definition: Definition, owner: Definition | None, request: Request
    ) -> Behaviour:
        def steps(tracer: Tracer) -> None:
            tracer.recorder.function = definition.full_name
            this = _instance_for(tracer, file, definition, owner)
            if definition.kind == "variable":
                _trace_variable(tracer, definition, owner, this)
            else:
                _trace_function(tracer, definition, this, request)

        return self.behaviour(file, request, steps)


def site_at(file: CodeFile, definition: Definition) -> Site:
    return Site(terms.name(definition.name).noting(line=definition.lines[0]).saying(definition.name), file)


def skip_unless_built(tracer: Tracer, definition: Definition) -> None:
    """Record the condition around a definition as a skip."""
    if definition.condition is not TRUE:
        lines = [part.line for part in terms.parts(definition.condition) if part.line]
        site = tracer.site(definition.condition.noting(line=lines[0] if lines else definition.lines[0]))
        tracer.recorder.skip("build", site, terms.negation(tracer.condition(definition.condition)))


def record_unread_members(tracer: Tracer, this: Instance) -> None:
    """Record the tolerances that were set on an object and never read, for code that is out of sight."""
    for name, target in this.unread.items():
        if vocabulary.is_tolerance(name) and name in this.members:
            record_setting(tracer, name, this.members[name], tracer.site(target))


def record_setting(tracer: Tracer, name: str, value: Term, site: Site) -> None:
    """Record a value that is named like a tolerance: each of its items, if it has some."""
    if value.op == "choice" and any(arm.op in ("list", "dict", "record") for arm in value.args[1:]):
        for condition, arm in (
            (value.args[0], value.args[1]),
            (terms.negation(value.args[0]), value.args[2]),
        ):
            with tracer.recorder.under(condition):
                record_setting(tracer, name, arm, site)
    elif value.op in ("list", "dict", "record"):
        for position, entry in enumerate(value.args):
            own = entry.name or (source_text(entry.args[0].written) if entry.op == "pair" else str(position))
            item = entry.args[-1] if entry.op in ("pair", "keyword") else entry
            record_setting(tracer, name if own.strip("'\"") == "default" else f"{name}[{own}]", item, site)
    elif value.op not in ("string", "constant", "function"):
        bounds = {vocabulary.role_of(name): value.noting(label=name)}
        tracer.recorder.add("setting", [terms.name(name)], bounds, site)


def _record_small_number(tracer: Tracer, name: str, value: Term, site: Site) -> None:
    """Record a value that is as small as a tolerance, and whose use is out of sight."""
    if holds_a_bound(value):
        tracer.recorder.add("setting", [terms.name(name)], {f"{UNSURE} {name}": value}, site)


def _record_tolerances_in_rows(tracer: Tracer, table: Term, site: Site) -> None:
    """Record the tolerances in a list such as `[Op("add", tol=1e-3)]`, each under the name of its row."""
    if table.op != "list":
        return
    checks = tracer.recorder.behaviour.checks
    count = len(checks)
    for row in table.args:
        title = next((part.name for part in terms.parts(row) if part.op == "string"), "")
        for name in filter(vocabulary.is_tolerance, row.keywords):
            record_setting(tracer, f"{name} of {title}", row.keywords[name], site)
    # A new row is a new test, so only one that both sides have is compared.
    checks[count:] = (check._replace(sort="named", is_incidental=True) for check in checks[count:])


def _with_owners(file: CodeFile) -> Iterator[tuple[Definition, Definition | None]]:
    owners = {member: own for own in file.module.every_definition() for member in own.members}
    for definition in file.module.every_definition():
        yield definition, owners.get(definition)


def _specialisation(definition: Definition | None) -> str:
    if definition is None or not definition.text.startswith(b"template"):
        return ""
    types = [source_text(written.written) for written in definition.code.specialised_for]
    return f"<{', '.join(types)}>" if types else ""


def _instance_for(
    tracer: Tracer, file: CodeFile, definition: Definition, owner: Definition | None
) -> Instance | None:
    """Return the object that a helper belongs to, if any. The types of a class template stay open."""
    if owner is None:
        if not definition.owner:
            return None
        found = tracer.value(terms.name(definition.owner)).meaning
        if not isinstance(found, Found) or found.kind != "class":
            return Instance()
        file, owner = found.file, found.definitions[0]
    types = {parameter.name: Term("parameter", parameter.name) for parameter in owner.code.type_parameters}
    return instance_of(tracer, Class(file, owner), types)


def _trace_variable(
    tracer: Tracer, definition: Definition, owner: Definition | None, this: Instance | None
) -> None:
    """Trace a variable that seems to be a tolerance, or a list of cases."""
    file, name = tracer.frame.file, definition.name
    is_bound = vocabulary.is_tolerance(name) or vocabulary.is_tolerance(definition.owner)
    is_case_list = vocabulary.lists_cases(name)
    is_a_skip = vocabulary.lists_skips(name)
    if not (is_bound or is_case_list or is_a_skip or _FRACTION.search(definition.text)):
        return
    same_name = (owner.by_name if owner else file.module.by_name).get(name, ())
    definitions = [definition] if definition.text.startswith(b"template") or not same_name else same_name
    value = tracer.variable(Found(file, definitions), this or Instance())
    if is_bound:
        record_setting(
            tracer,
            definition.full_name + _specialisation(owner or definition),
            value,
            site_at(file, definition),
        )
    elif is_a_skip:
        _record_skips(tracer, name, value, site_at(file, definition))
    elif is_case_list:
        _record_cases(tracer, name, value, site_at(file, definition))
    else:
        _record_small_number(tracer, name, value, site_at(file, definition))
        _record_tolerances_in_rows(tracer, value, site_at(file, definition))


def _record_skips(tracer: Tracer, name: str, value: Term, site: Site) -> None:
    """Record a switch or a list by which a project's own framework skips tests."""
    how: SkipWay = "expected-failure" if "xfail" in name.lower() else "skip"
    if value.op in ("list", "dict"):
        record_listed_skips(tracer, how, name, value, site)
    elif value.op != "number" and not (value.op == "call" and value.args[0].name in ("set", "list", "tuple")):
        tracer.recorder.skip(how, site, terms.truth(value))


def record_listed_skips(tracer: Tracer, how: SkipWay, name: str, listed: Term, site: Site) -> None:
    """Record a skip for each test or file in a list, or in the lists of a dict. A number names none."""
    if listed.op == "dict" and all(pair.args[1].op == "list" for pair in listed.args):
        for key, inner in (pair.args for pair in listed.args):
            record_listed_skips(tracer, how, f"{name}[{spelled(key)}]", inner, site)
        return
    for entry in terms.items_of(listed):
        condition, test = terms.without_condition(entry)
        if test.op != "number":
            is_listed = Term("marker", name, [test]).saying(f"{name} has {spelled(test)}")
            holds = terms.all_of([condition, is_listed])
            tracer.recorder.skip(how, site, holds.through(tuple(terms.edits_in(entry))))


def _record_cases(tracer: Tracer, name: str, value: Term, site: Site) -> None:
    types = listed_types(value)
    if types is not None:
        tracer.recorder.parameter(name, types, site, "type")
    elif value.op in ("list", "product"):
        tracer.recorder.parameter(name, value, site)


def listed_types(value: Term) -> Term | None:
    """Return the types in a C++ list of types, such as `Types<A, B>` or a concatenation of two."""
    if value.op == "attribute" and value.args[0].op == "template" and _joins_lists(value.args[0]):
        value = value.args[0]  # as in `Concat<A, B>::type`
    if value.op == "choice":
        return terms.in_each_arm(value, lambda arm: listed_types(arm) or arm)
    if value.op != "template":
        return None
    if _joins_lists(value):
        lists = [listed_types(part) or terms.listing([part]) for part in value.args[1:]]
        return terms.listing(Term("spread", "", [part]) for part in lists).through(value.edits)
    return terms.listing(value.args[1:]).through(value.edits)


def _joins_lists(template: Term) -> bool:
    return not {"concat", "cat", "merge", "join", "append"}.isdisjoint(
        vocabulary.words(template.args[0].name)
    )


def _trace_function(tracer: Tracer, definition: Definition, this: Instance | None, other: Request) -> None:
    """Trace a helper with unknown arguments. A parameter that only this side has takes its default."""
    file, recorder = tracer.frame.file, tracer.recorder
    recorder.is_making_cases = vocabulary.lists_cases(definition.name)
    frame = Frame(file, this=this, definition=definition)
    site = site_at(file, definition)
    with tracer.inside(frame):
        for parameter in (*definition.code.type_parameters, *definition.code.parameters):
            value = Term("parameter", parameter.name)
            if parameter.name in ("self", "cls") and this:
                value = this.term
            elif parameter.default is not None and parameter.name not in other.required:
                is_left_out = Term("left out", parameter.name).saying(f"{parameter.name} is not given")
                value = terms.choice(
                    is_left_out if parameter.name in other.parameters else TRUE,
                    tracer.value(parameter.default),
                    value,
                )
            frame.variables[parameter.name] = value.noting(label=parameter.name)
        tracer.run(definition.code.body)
        take_uncalled(tracer)
        _record_results(tracer, frame, definition, site)
        if this:
            record_unread_members(tracer, this)


def _record_results(tracer: Tracer, frame: Frame, definition: Definition, site: Site) -> None:
    """Record what the names of a helper and of its outputs say about the values that it hands back."""
    name, result, recorder = definition.name, result_of(frame), tracer.recorder
    is_condition = result.op in ("and", "or", "not", "<", "==", "close") or TRUE in terms.parts(result)
    if vocabulary.is_check(name) and is_condition:
        recorder.asserts(result, site, is_incidental=True)
    elif vocabulary.is_tolerance(name) or vocabulary.is_tolerance(definition.owner):
        record_setting(tracer, name + _specialisation(definition), result, site)
    elif vocabulary.is_skip(name) and is_condition:
        recorder.skip("skip", site, result)
    elif recorder.is_making_cases:
        _record_cases(tracer, name, result, site)
    else:
        _record_small_number(tracer, name + _specialisation(definition), result, site)
        for option, value in result.keywords.items():
            if vocabulary.is_atol_or_rtol(option):
                _record_small_number(tracer, option, value.noting(label=option), site)
        _record_tolerances_in_rows(tracer, result, site)

    outputs = [parameter.name for parameter in definition.code.parameters if parameter.is_output]
    for output in filter(vocabulary.is_tolerance, outputs):
        record_setting(tracer, output, frame.variables[output], site)
    for ends in _RANGE_ENDS:
        low, high = ([own for own in outputs if end in vocabulary.words(own)] for end in ends)
        if low and high:
            bounds = {"low": frame.variables[low[0]], "high": frame.variables[high[0]]}
            recorder.add("range", [terms.name(name)], bounds, site)


def call_of(file: CodeFile, definition: Definition, keywords: dict[str, Term]) -> Call:
    """Return the framework's call of a test or a fixture."""
    function = terms.name(definition.name)
    return Call(function, "", None, [], keywords, function, file)
