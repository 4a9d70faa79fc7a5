"""What a `conftest.py` does to the tests below it: which it leaves out, and which marks decide that."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tollint.memo import memoized
from tollint.testcode import terms
from tollint.testcode.codebase import Codebase
from tollint.testcode.logic import atoms, can_hold
from tollint.testcode.model import Behaviour, Request
from tollint.testcode.program import CodeFile, Definition, Found
from tollint.testcode.terms import NONE, Term
from tollint.testcode.tracing.entries import Session, call_of, record_listed_skips, site_at
from tollint.testcode.tracing.state import Language, Tracer

_HOOKS = ("pytest_collection_modifyitems", "pytest_runtest_setup")
_ASKS_FOR_A_MARK = ("get_closest_marker", "get_marker", "iter_markers")
_ASKS = re.compile(rb"""["'](\w+)["'] in \w+\.keywords|_markers?\((?:name=)?["'](\w+)""")
_OWN_MARKS = {"skip", "skipif", "xfail", "parametrize"}


def is_fixture(definition: Definition) -> bool:
    has_the_decorator = re.match(rb"(?:\s*@.*\n)*?\s*@[\w.]*fixture\b", definition.text)
    return definition.kind == "function" and bool(has_the_decorator)


def is_autouse(definition: Definition) -> bool:
    return b"autouse" in definition.text and is_fixture(definition)


def trace_conftest(session: Session, file: CodeFile, request: Request) -> Behaviour:
    """Trace what a `conftest.py` does to keep tests from being collected or run."""

    def steps(tracer: Tracer) -> None:
        for name, definitions in file.module.by_name.items():
            found, site = Found(file, definitions), site_at(file, definitions[-1])
            if name.startswith("collect_ignore"):
                record_listed_skips(tracer, "skip", name, tracer.variable(found), site)
            elif name == "pytest_ignore_collect":
                is_ignored = tracer.follow(found, call_of(file, definitions[-1], {}))
                tracer.recorder.skip("skip", site, terms.truth(is_ignored))
            elif name in _HOOKS or is_autouse(definitions[-1]):
                tracer.follow(found, call_of(file, definitions[-1], {}))

    return session.behaviour(file, request, steps)


class Marks(NamedTuple):
    """The marks on which it depends whether a `conftest.py` skips a test."""

    skipped: set[str]
    """A test with one of these may be skipped."""
    needed: set[str]
    """A test without one of these may be skipped."""


def marks_in_hooks(tracer: Tracer) -> Marks:
    """Return the marks that can skip the test which a tracer follows."""
    marks = Marks(set(), set())
    for conftest in tracer.codebase.conftests(tracer.unit):
        own = _marks_in(tracer.codebase, tracer.language, conftest)
        marks.skipped.update(own.skipped)
        marks.needed.update(own.needed)
    return marks


@memoized
def _marks_in(codebase: Codebase, language: Language, conftest: CodeFile) -> Marks:
    marks = Marks(set(), set())
    if not re.search(rb"keywords|_markers?\(", conftest.text):
        return marks
    for skip in trace_conftest(Session(codebase, language, ()), conftest, Request()).skips:
        needed = set(filter(None, (_mark_whose_lack(atom, skip.condition) for atom in atoms(skip.condition))))
        asked = set(_marks_asked_within(skip.condition))
        if not asked:  # it picks its items in some way that is not followed
            marks.skipped.update(
                name.decode() for found in _ASKS.findall(conftest.text) for name in found if name
            )
        elif asked == needed:
            marks.needed.update(needed)
        else:  # the marks that it must lack are those of earlier branches
            marks.skipped.update(asked - needed)
    return Marks(marks.skipped - _OWN_MARKS, marks.needed - marks.skipped - _OWN_MARKS)


def _mark_whose_lack(atom: Term, condition: Term) -> str:
    """Return the mark that an atom asks for, if a condition holds only without that mark."""
    is_absence = atom.op == "==" and atom.args[1] == NONE
    question, is_there = (atom.args[0], terms.negation(atom)) if is_absence else (atom, atom)
    return "" if can_hold(condition, is_there) else _mark_asked_by(question)


def _marks_asked_within(value: Term) -> Iterator[str]:
    return filter(None, map(_mark_asked_by, terms.parts(value)))


def _mark_asked_by(value: Term) -> str:
    """Return the `slow` of `"slow" in item.keywords` and of `item.get_closest_marker("slow")`, or nothing."""
    match value.op, value.args:
        case "in", [Term(op="string") as mark, Term(name="keywords")]:
            return mark.name
        case "call", [function, given, *_] if function.last_name in _ASKS_FOR_A_MARK:
            mark = given.args[0] if given.op == "keyword" else given
            return mark.name if mark.op == "string" else ""
    return ""
