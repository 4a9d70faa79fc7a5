"""Finds the tests of a C++ file, and traces each as GoogleTest would run it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tollint.testcode import terms, vocabulary
from tollint.testcode.codebase import Codebase
from tollint.testcode.cpp import heads, library
from tollint.testcode.cpp.reader import macro_arguments
from tollint.testcode.model import Behaviour, Entry, Request
from tollint.testcode.program import CodeFile, Definition, Evaluate, Found
from tollint.testcode.terms import Term
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.entries import (
    Session,
    call_of,
    listed_types,
    record_unread_members,
    skip_unless_built,
)
from tollint.testcode.tracing.objects import find_member, instance_of
from tollint.testcode.tracing.recorder import Recorder
from tollint.testcode.tracing.scopes import Class, Instance
from tollint.testcode.tracing.state import Tracer

_GOOGLETEST = re.compile(r"(?:GTEST_|TYPED_)?TEST(?:_[FP])?")
_HEAD_OF_A_TEST = re.compile(rf"\b{_GOOGLETEST.pattern}\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)")
_HAS_A_TEST = re.compile(rb"\b(?:TYPED_)?TEST(?:_[FP]|_CASE)?\s*\(|\bINSTANTIATE_\w*TEST_")
_RUNS_A_TEST = re.compile(rb"\b(test(?:_\w+|[A-Z]\w*))(?=\(\)|[,)])")
_VALUES = re.compile(r"INSTANTIATE_TEST_(?:SUITE|CASE)_P")
_TYPES = re.compile(r"TYPED_TEST_(?:SUITE|CASE)")
_TYPES_WITH_PREFIX = re.compile(r"INSTANTIATE_TYPED_TEST_(?:SUITE|CASE)_P")
_DECLARES_TESTS = re.compile(
    r"(?!REGISTER_TYPED|TYPED_TEST_(SUITE|CASE)_P|GTEST_ALLOW).*(INSTANTIATE|TEST).*"
)
_MOST_EXPANSIONS = 8


class Cpp:
    """Tells the tracer about C++."""

    has_implicit_this = True

    def look_up(self, codebase: Codebase, file: CodeFile, name: str) -> Found | Term:
        return (None if library.is_known(name) else codebase.declared(file, name)) or library.known_name(name)

    def qualified(self, codebase: Codebase, file: CodeFile, name: Term) -> Found | Term:
        return name

    def known_call(self, call: Call, recorder: Recorder) -> Term | None:
        return library.known_call(call, recorder)


class _Use(NamedTuple):
    """The use of a macro outside functions, after the project's own macros around it are expanded."""

    macro: str
    arguments: Sequence[str]
    definition: Definition


class _Instantiation(NamedTuple):
    prefix: str
    suite: str
    definition: Definition
    position: int
    """Which of the macro's arguments has the values or the types."""
    is_typed: bool


def tests_in(session: Session, file: CodeFile, shown_path: str) -> Iterator[Entry]:
    """Yield the tests of a file. One with parameters counts once for each instantiation."""
    definitions = file.module.definitions
    callers = [found for found in definitions if found.arguments and found.kind in ("function", "statement")]
    uses = [_expanded(session.codebase, file, caller) for caller in callers]
    instantiations = [found for found in map(_instantiation, uses) if found]
    tested = set()
    for macro, arguments, definition in uses:
        if definition.kind == "function" and _GOOGLETEST.fullmatch(macro) and len(arguments) == 2:
            tested.add(arguments[0])
            own = [found for found in instantiations if found.suite == arguments[0]]
            near = [found for found in own if found.definition.namespace == definition.namespace]
            for instantiation in near or own or [None]:  # type: ignore[list-item]
                yield _entry(session, file, ".".join(arguments), definition, instantiation, macro != "TEST")
        elif definition.kind == "function" or _declares_tests(
            session.codebase, file, _Use(macro, arguments, definition)
        ):
            name = (
                heads.name_of(arguments)
                if definition.kind == "function"
                else f"{macro}({', '.join(arguments)})"
            )
            entry = _entry(session, file, name, definition, None, has_fixture=False)
            yield entry._replace(declares=_declared_by(session.codebase, file, definition))
    for instantiation in instantiations:
        if instantiation.suite not in tested:  # its tests are in another file
            yield _entry(session, file, instantiation.suite, instantiation.definition, instantiation, True)
    for definition in file.module.by_name.get("main", ()):
        if definition.kind == "function" and b"RUN_ALL_TESTS" not in definition.text:
            yield _entry(session, file, shown_path, definition, None, has_fixture=False)._replace(
                noun="script"
            )
            for test in _tests_run_by(definition, file):
                yield _entry(session, file, f"{shown_path}::{test.name}", test, None, has_fixture=False)


def _declares_tests(codebase: Codebase, file: CodeFile, use: _Use) -> bool:
    """Tell whether a macro that stands alone declares tests, going by its name or else by its text."""
    is_own = use.macro.isupper() and not library.is_known(use.macro)
    found = codebase.declared(file, use.macro) if is_own else None
    texts = [macro.text for macro in found.definitions] if found and found.kind == "macro" else []
    if not _DECLARES_TESTS.fullmatch(use.macro):
        return any(map(_HAS_A_TEST.search, texts))
    only_instantiates_templates = bool(texts) and all(text.lstrip().startswith(b"template") for text in texts)
    return not _instantiation(use) and not (only_instantiates_templates and b"TEST" not in b"".join(texts))


def _tests_run_by(main: Definition, file: CodeFile) -> Iterator[Definition]:
    """Yield the tests of a program without a framework, as in `test_sort();` and `RUN(test_sort, handle)`."""
    run = {name.decode() for name in _RUNS_A_TEST.findall(main.text)}
    return (found for found in file.module.definitions if found.kind == "function" and found.name in run)


def _expanded(codebase: Codebase, file: CodeFile, definition: Definition) -> _Use:
    """Expand the macros that wrap one of GoogleTest's, and those that stand for its arguments."""
    macro, arguments = definition.name, definition.arguments
    for _ in range(_MOST_EXPANSIONS):
        found = None if library.is_known(macro) else codebase.declared(file, macro)
        if found is None or found.kind != "macro":
            break
        text = _expansion(found.definitions[-1], arguments)
        inner = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text, re.DOTALL)
        if inner is None or definition.kind != "function":
            break
        macro, arguments = inner[1], macro_arguments(inner[2])
    return _Use(macro, [_spelled_out(file, argument) for argument in arguments], definition)


def _expansion(macro: Definition, arguments: Sequence[str]) -> str:
    values = dict(zip(macro.arguments, arguments, strict=False))
    words = re.split(r"(\w+)", macro.text.decode(errors="replace"))
    return re.sub(r"\s*##\s*", "", "".join(values.get(word, word) for word in words))


def _declared_by(codebase: Codebase, file: CodeFile, use: Definition) -> list[str]:
    """Name the tests that the use of a project's own macro declares, unless it may skip them."""
    found = codebase.declared(file, use.name) if use.kind == "statement" else None
    if found is None or found.kind != "macro":
        return []
    expansion = _expansion(found.definitions[-1], use.arguments)
    heads = [] if "GTEST_SKIP" in expansion else _HEAD_OF_A_TEST.findall(expansion)
    return [".".join(head) for head in heads]


def _spelled_out(file: CodeFile, word: str) -> str:
    for definition in file.module.by_name.get(word, ()):
        if definition.kind == "variable" and re.fullmatch(rb"\s*\w+\s*", definition.text):
            return definition.text.decode().strip()
    return word


def _instantiation(use: _Use) -> _Instantiation | None:
    macro, arguments, definition = use
    if _TYPES.fullmatch(macro) and len(arguments) >= 2:
        return _Instantiation("", arguments[0], definition, 1, is_typed=True)
    is_typed = bool(_TYPES_WITH_PREFIX.fullmatch(macro))
    if (is_typed or _VALUES.fullmatch(macro)) and len(arguments) >= 3:
        return _Instantiation(arguments[0], arguments[1], definition, 2, is_typed)
    return None


def _entry(
    session: Session,
    file: CodeFile,
    name: str,
    definition: Definition,
    instantiation: _Instantiation | None,
    has_fixture: bool,
) -> Entry:
    fixture = name.partition(".")[0] if has_fixture else ""
    parts = [definition]
    if instantiation and instantiation.definition is not definition:
        parts.append(instantiation.definition)
    if instantiation and instantiation.prefix:
        name = f"{instantiation.prefix}/{name}"
    is_disabled = any(part.startswith(("DISABLED_", "known_bug")) for part in re.split(r"[./(]|, ", name))
    is_disabled |= definition.kind == "function" and heads.is_switched_off(definition)
    is_disabled |= any(
        part.op == "build" and part.args[0] == terms.ZERO for part in terms.parts(definition.condition)
    )

    def trace(request: Request) -> Behaviour:
        return session.behaviour(file, request, partial(_trace_test, definition, fixture, instantiation))

    return Entry(name, file, parts, trace, why_not_run="disabled" if is_disabled else "")


def _trace_test(
    definition: Definition, fixture: str, instantiation: _Instantiation | None, tracer: Tracer
) -> None:
    file = tracer.frame.file
    tracer.recorder.function = ".".join(definition.arguments[:2]) or definition.name
    skip_unless_built(tracer, definition)
    if definition.kind == "function":
        heads.record_skips_in_head(tracer, definition)
    given = _parameter(tracer, instantiation) if instantiation else None
    this = _fixture(tracer, fixture, definition, given if instantiation and instantiation.is_typed else None)
    if given and instantiation and instantiation.is_typed:
        this.types["TypeParam"] = given
    elif given:
        tracer.recorder.case = given

    def take(name: str, lineage: Sequence[Class] | None = None) -> None:
        found = find_member(tracer, this, name, lineage)
        if found and found.kind == "function":
            tracer.follow(found, call_of(found.file, found.definitions[0], {}), this)

    for own in reversed(this.lineage):
        take(own.definition.name, [own])
    take("SetUpTestSuite")
    take("SetUp")
    if instantiation is None and definition.kind == "statement":  # a macro that defines tests
        tracer.run(definition.code.body)
    elif instantiation is None or instantiation.definition is not definition:
        tracer.follow(Found(file, [definition]), call_of(file, definition, {}), this)
    take("TearDown")
    if not all(base.startswith(("testing.", "Test")) for base in this.foreign_bases):
        record_unread_members(tracer, this)


def _fixture(tracer: Tracer, name: str, test: Definition, type_argument: Term | None) -> Instance:
    """Return the object on which a test runs."""
    made = tracer.value(terms.name(name)) if name else None
    if made is None or not isinstance(made.meaning, Found) or made.meaning.kind != "class":
        return Instance(foreign_bases=[name] if name else [])
    classes = made.meaning.definitions
    own = next((each for each in classes if each.namespace == test.namespace), classes[0])
    names = [parameter.name for parameter in own.code.type_parameters]
    types = [type_argument] if type_argument else made.args[1:]
    return instance_of(tracer, Class(made.meaning.file, own), dict(zip(names, types, strict=False)))


def _parameter(tracer: Tracer, instantiation: _Instantiation) -> Term | None:
    """Record the values or the types of an instantiation, and return what stands for the current one."""
    skip_unless_built(tracer, instantiation.definition)
    match instantiation.definition.code.body:
        case [Evaluate(Term(op="call", args=[_, *arguments]))] if len(arguments) > instantiation.position:
            written = arguments[instantiation.position]
        case _:
            return None
    tracer.recorder.is_making_cases = True
    values = tracer.once(instantiation.definition, partial(tracer.value, written))
    tracer.recorder.is_making_cases = False
    if instantiation.is_typed:
        is_one_type = values.op == "name" and not vocabulary.lists_cases(values.name)
        types = listed_types(values) or (terms.listing([values]) if is_one_type else values)
        return tracer.recorder.parameter("TypeParam", types, tracer.site(written), "type")
    return tracer.recorder.parameter("GetParam()", values, tracer.site(written))
