"""Finds the tests of a Python file, and traces each as pytest or unittest would run it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from tollint.memo import memoized
from tollint.testcode import terms
from tollint.testcode.codebase import Codebase
from tollint.testcode.model import Behaviour, Entry, Request
from tollint.testcode.program import Block, Code, CodeFile, Definition, Evaluate, Found, If, Statement
from tollint.testcode.python import library
from tollint.testcode.python.conftest import is_autouse, is_fixture, marks_in_hooks, trace_conftest
from tollint.testcode.python.markers import (
    mark_of,
    read_marker,
    record_parameters,
    record_skips,
    record_tolerances,
    rows_of,
)
from tollint.testcode.terms import Term
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.entries import (
    Session,
    call_of,
    record_unread_members,
    site_at,
    skip_unless_built,
)
from tollint.testcode.tracing.objects import attribute_of, find_member, instance_of
from tollint.testcode.tracing.recorder import Recorder, Site
from tollint.testcode.tracing.relevance import is_short
from tollint.testcode.tracing.scopes import Class, Frame, Instance
from tollint.testcode.tracing.state import Tracer

_SET_UP = ("__init__", "setUpClass", "setup_class", "setUp", "setup_method", "setup")
_MAY_END_THE_MODULE = re.compile(rb"[sS]kip|\bexit\(")
_COLLECTED_FILE = re.compile(r"test.*\.py|.*_tests?\.py")
_FRAMEWORKS = ("unittest.", "absl.", "torch.", "jax.", "object")
_DEEPEST_FIXTURE = 4
_SWITCHED_OFF = "switched off by `__test__ = False`"


class Python:
    """Tells the tracer about Python."""

    has_implicit_this = False

    def look_up(self, codebase: Codebase, file: CodeFile, name: str) -> Found | Term:
        if name in file.module.by_name and (name not in file.module.imports or _is_redefined(file, name)):
            return Found(file, file.module.by_name[name])
        if name in file.module.imports:
            return self.qualified(codebase, file, terms.name(file.module.imports[name]))
        for source in codebase.sources_of(file, name):
            if found := codebase.imported(file, source):
                return found
        is_numpy_s = name.startswith("assert_") and "numpy.testing." in file.module.star_imports
        return terms.name(f"numpy.testing.{name}" if is_numpy_s else name)

    def qualified(self, codebase: Codebase, file: CodeFile, name: Term) -> Found | Term:
        if dtype := library.as_dtype(name):
            return dtype
        if library.is_known(name.name):
            return name
        return codebase.imported(file, name.name) or name

    def known_call(self, call: Call, recorder: Recorder) -> Term | None:
        return library.known_call(call, recorder)


def _is_redefined(file: CodeFile, name: str) -> bool:
    """Tell whether an imported name is also defined, other than as the fallback for a failed import."""
    return not file.module.by_name[name][-1].text.startswith(b"try")


def tests_in(session: Session, file: CodeFile, shown_path: str) -> Iterator[Entry]:
    """Yield a file's tests, and an entry for its code outside functions, where a script has its checks."""
    module = file.module
    shared = _shared_by_all_tests(file)
    file_why = "" if _COLLECTED_FILE.fullmatch(file.path.name) else "in a file that pytest does not collect"
    file_why = _SWITCHED_OFF if any(map(_switches_off, module.definitions)) else file_why
    for definition in module.definitions:
        why = _why_hidden(definition, module.by_name) or file_why
        if _is_test(definition):
            trace = partial(_trace_test, session, file, None, Found(file, [definition]))
            yield Entry(
                f"{shown_path}::{definition.name}", file, [definition, *shared], trace, why_not_run=why
            )
        elif definition.kind == "class":
            for entry in _tests_of_class(session, Class(file, definition)):
                name, parts = f"{shown_path}::{entry.name}", [*entry.parts, *shared]
                yield entry._replace(name=name, parts=parts, why_not_run=entry.why_not_run or why)

    loose = list(
        {
            found.read: found for found in module.definitions if found.kind in ("statement", "variable")
        }.values()
    )
    if file.path.name == "conftest.py":
        yield Entry(shown_path, file, [_whole(file)], partial(trace_conftest, session, file), "script")
    elif any(found.kind == "statement" for found in loose):
        text = b"\n".join(found.text for found in loose if found.kind == "statement" or b"(" in found.text)
        whole = Definition("statement", "<module>", text, range(1, loose[-1].lines.stop), Code)
        yield Entry(shown_path, file, [whole], partial(_trace_script, session, file, loose), "script")


def _why_hidden(definition: Definition, by_name: Mapping[str, Sequence[Definition]]) -> str:
    """Say what later statement takes a definition's name away, if any does."""
    last = by_name[definition.name][-1]
    if last is definition or definition.condition is not terms.TRUE:
        return ""
    how = "`del`" if last.text.startswith(b"del ") else "a later definition of the same name"
    return f"hidden by {how}"


def _switches_off(definition: Definition) -> bool:
    return bool(re.fullmatch(rb"__test__\s*=\s*False", definition.text))


def _is_test(definition: Definition) -> bool:
    return definition.kind == "function" and definition.name.startswith("test") and not is_fixture(definition)


@memoized
def _shared_by_all_tests(file: CodeFile) -> list[Definition]:
    return list(filter(_bears_on_every_test, file.module.definitions))


def _bears_on_every_test(definition: Definition) -> bool:
    if definition.kind == "statement":
        return bool(_MAY_END_THE_MODULE.search(definition.text)) and b"__main__" not in definition.text
    is_import = definition.kind == "variable" and b"importorskip" in definition.text
    return (
        is_import
        or definition.name in ("pytestmark", "setUpModule", "setup_module")
        or is_autouse(definition)
    )


def _tests_of_class(session: Session, own: Class) -> Iterator[Entry]:
    """Yield the tests that a class defines or inherits, if pytest or unittest collects the class."""
    name = own.definition.name
    if not name.startswith("Test") and not own.definition.code.bases:
        return
    this = instance_of(session.tracer(own.file), own)
    is_unittest_s = any("Test" in base for base in this.foreign_bases)
    is_unittest_s |= any(base.definition.name.endswith("TestCase") for base in this.lineage)
    if not name.startswith("Test") and not is_unittest_s:
        return
    members = [member for base in this.lineage for member in base.definition.members]
    shared = [member for member in members if member.name in (*_SET_UP, "pytestmark") or is_autouse(member)]
    class_why = _SWITCHED_OFF if any(map(_switches_off, own.definition.members)) else ""
    if "__init__" in own.definition.by_name and not is_unittest_s and not this.foreign_bases:
        class_why = "in a class with `__init__`, which pytest does not collect"
    seen: set[str] = set()
    for file, base in this.lineage:
        for member in filter(_is_test, base.members):
            why = _why_hidden(member, base.by_name) or class_why
            if member.name not in seen:
                trace = partial(_trace_test, session, own.file, own, Found(file, [member]))
                parts = [member, *(each.definition for each in this.lineage), *shared]
                yield Entry(f"{name}::{member.name}", own.file, parts, trace, why_not_run=why)
        seen.update(base.by_name)


def _whole(file: CodeFile) -> Definition:
    return Definition("statement", "<module>", file.text, range(1, file.text.count(b"\n") + 2), Code)


def _trace_script(
    session: Session, file: CodeFile, loose: Sequence[Definition], request: Request
) -> Behaviour:
    def steps(tracer: Tracer) -> None:
        tracer.run([step for definition in loose for step in _without_collected_tests(file, definition)])

    return session.behaviour(file, request, steps)


def _without_collected_tests(file: CodeFile, definition: Definition) -> Block:
    """Return some loose code. Under `if __name__ ...`, calls of tests that pytest runs are left out."""
    is_collected = _COLLECTED_FILE.fullmatch(file.path.name)
    match definition.code.body:
        case [If(condition, then, otherwise)] if is_collected and definition.text.startswith(b"if __name__"):
            return [If(condition, [step for step in then if not _repeats_a_test(file, step)], otherwise)]
    return definition.code.body


def _repeats_a_test(file: CodeFile, step: Statement) -> bool:
    match step:
        case Evaluate(Term(op="call", args=[Term(op="name", name=name), *_])) if name.startswith("test"):
            return any(
                b"pytest.mark.parametrize" in found.text for found in file.module.by_name.get(name, ())
            )
    return False


def _trace_test(
    session: Session, file: CodeFile, own: Class | None, test: Found, request: Request
) -> Behaviour:
    return session.behaviour(file, request, lambda tracer: _Run(tracer, own, test).take())


class _Run:
    """One run of a test: the module's marks, the set-up, the decorators, the fixtures and the body."""

    def __init__(self, tracer: Tracer, own: Class | None, test: Found) -> None:
        self._tracer = tracer
        self._file = tracer.frame.file
        self._test = test
        self._this: Instance | None = instance_of(tracer, own) if own else None
        self._arguments: dict[str, Term] = {}

    def take(self) -> None:
        tracer, definition, this = self._tracer, self._test.definitions[0], self._this
        tracer.recorder.function = definition.full_name
        self._take_module()
        for name in _SET_UP if this else ():
            if this and (found := find_member(tracer, this, name)) and found.kind == "function":
                tracer.follow(found, call_of(found.file, found.definitions[0], {}), this)
        if this:
            this.unread.clear()
        self._take_markers()
        set_by_markers = set(this.unread if this else ())
        members = [
            (own.file, member) for own in (this.lineage if this else ()) for member in own.definition.members
        ]
        for file, fixture in [*((self._file, found) for found in _shared_by_all_tests(self._file)), *members]:
            if is_autouse(fixture):
                self._take_fixture(Found(file, [fixture]), 0)
        tracer.follow(self._test, self._call(self._test, 0), this)
        if this:
            if all(base.startswith(_FRAMEWORKS) for base in this.foreign_bases):  # no base reads a member
                this.unread = {name: this.unread[name] for name in this.unread if name in set_by_markers}
            record_unread_members(tracer, this)

    def _take_module(self) -> None:
        """Take the statements that may skip the whole module."""
        tracer = self._tracer
        for definition in _shared_by_all_tests(self._file):
            if definition.name in ("setUpModule", "setup_module"):
                tracer.follow(Found(self._file, [definition]), call_of(self._file, definition, {}))
            elif definition.kind != "function" and definition.name != "pytestmark":
                with tracer.inside(Frame(self._file)):
                    tracer.run(definition.code.body)

    def _markers(self) -> Iterator[tuple[Term, Site]]:
        tracer = self._tracer
        classes = list(self._this.lineage) if self._this else []
        scopes = [(self._file, self._file.module.by_name), *((file, own.by_name) for file, own in classes)]
        for file, by_name in scopes:
            if marks := by_name.get("pytestmark"):
                site = Site(terms.name("pytestmark").noting(line=marks[-1].lines[0]), file)
                yield from ((mark, site) for mark in _each_mark(tracer.variable(Found(file, marks))))
        for file, definition in [*classes, (self._test.file, self._test.definitions[0])]:
            with tracer.inside(Frame(file, self._class_variables(definition))):
                skip_unless_built(tracer, definition)
                for written in definition.code.decorators:
                    yield read_marker(tracer, written), Site(written, file)

    def _class_variables(self, definition: Definition) -> dict[str, Term]:
        """Return the variables of the class that a method's decorators mention."""
        if not self._this or not definition.owner or not definition.code.decorators:
            return {}
        names = {part.name for part in terms.parts(*definition.code.decorators) if part.op == "name"}
        own = [
            name
            for name in sorted(names)
            if (found := find_member(self._tracer, self._this, name)) and found.kind == "variable"
        ]
        return {name: attribute_of(self._tracer, self._this.term, name) for name in own}

    def _take_markers(self) -> None:
        tracer = self._tracer
        parameters = self._test.definitions[0].code.parameters
        names = [parameter.name for parameter in parameters if parameter.name != "self"]
        tracer.recorder.is_making_cases = True
        markers = list(self._markers())
        tracer.recorder.is_making_cases = False
        for marker, site in markers:
            record_skips(tracer, marker, site)
            self._arguments |= record_parameters(tracer, marker, site, names)
        for marker, site in markers:
            record_tolerances(tracer, marker, site, self._this, self._arguments.get("dtype"))
            if mark_of(marker) == "usefixtures":
                self._take_fixtures_of(marker, site)
        self._skip_unless_marked(markers)

    def _take_fixtures_of(self, marker: Term, site: Site) -> None:
        for fixture in filter(None, (self._fixture(given.name) for given in marker.args[1:])):
            self._tracer.recorder.calls.append(site)
            self._take_fixture(fixture, 1)
            self._tracer.recorder.calls.pop()

    def _skip_unless_marked(self, markers: Sequence[tuple[Term, Site]]) -> None:
        """Record the skips that a `conftest.py` gives to each test which lacks some mark."""
        own = {mark_of(marker) for marker, _ in markers}
        for mark in sorted(marks_in_hooks(self._tracer).needed - own):
            is_skipped = Term("marker", f"no {mark}").saying(f"conftest.py skips tests without {mark}")
            self._tracer.recorder.skip(
                "skip", site_at(self._test.file, self._test.definitions[0]), is_skipped
            )

    def _call(self, function: Found, depth: int) -> Call:
        """Return the call of a test or a fixture, with the values of its parameters and of its fixtures."""
        definition = function.definitions[-1]
        keywords = {}
        for parameter in definition.code.parameters:
            name = parameter.name
            if name not in self._arguments and depth < _DEEPEST_FIXTURE and (fixture := self._fixture(name)):
                self._arguments[name] = self._take_fixture(fixture, depth + 1)
            if name in self._arguments:
                keywords[name] = self._arguments[name]
        return call_of(function.file, definition, keywords)

    def _fixture(self, name: str) -> Found | None:
        found = find_member(self._tracer, self._this, name) if self._this else None
        for file in [self._file, *self._tracer.codebase.conftests(self._file)]:
            if found is None and f"def {name}(".encode() in file.text and name in file.module.by_name:
                found = Found(file, file.module.by_name[name])
        return found if found and is_fixture(found.definitions[-1]) else None

    def _take_fixture(self, fixture: Found, depth: int) -> Term:
        tracer, definition = self._tracer, fixture.definitions[-1]
        call = self._call(fixture, depth)
        for written in definition.code.decorators:
            if "params" in written.keywords:
                with tracer.inside(Frame(fixture.file)):
                    rows = rows_of(tracer, tracer.value(written.keywords["params"]))
                row = tracer.recorder.parameter(definition.name, rows, Site(written, fixture.file))
                request = Term("record", "request", [terms.keyword("param", row)])
                call = call._replace(keywords={**call.keywords, "request": request})
        if not is_short(definition.text) and not tracer.relevance.bears_on([definition]):
            return terms.unknown(definition.name, *call.keywords.values())
        value = tracer.follow(fixture, call, self._this if definition.owner else None)
        if re.search(rb"\byield\b", definition.text) and value.op == "list" and value.args:
            return value.args[0].args[1] if value.args[0].op == "only" else value.args[0]
        return value


def _each_mark(marks: Term) -> list[Term]:
    return list(marks.args) if marks.op == "list" else [marks]
