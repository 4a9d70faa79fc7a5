"""What the tracer knows at each step. The modules that take the steps call each other through this class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from tollint.testcode import terms
from tollint.testcode.codebase import Codebase
from tollint.testcode.findings import Place
from tollint.testcode.model import Behaviour, Request
from tollint.testcode.program import (
    Block,
    CodeFile,
    Definition,
    Found,
)
from tollint.testcode.terms import FALSE, Term, choice, negation
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.recorder import Recorder, Site
from tollint.testcode.tracing.relevance import Relevance
from tollint.testcode.tracing.scopes import Frame, Instance

FAILED = Term("constant", "failed")
"""Stands for the condition that a block gets to its end, if the test has failed before that."""


class OutOfStepsError(Exception):
    """A test takes more steps to follow than the limit allows."""


class Language(Protocol):
    """What the tracer must be told about a language."""

    has_implicit_this: bool
    """Whether a method can name a member without `this`, and functions can be overloaded, as in C++."""

    def look_up(self, codebase: Codebase, file: CodeFile, name: str) -> Found | Term:
        """Return the definitions of a name that is no local variable, or else a term that stands for it."""

    def qualified(self, codebase: Codebase, file: CodeFile, name: Term) -> Found | Term:
        """Return the definitions of a name within a module, or else a term that stands for it."""

    def known_call(self, call: Call, recorder: Recorder) -> Term | None:
        """Record what a library's function does and return its result, or return None for any other call."""


class Global(NamedTuple):
    """The value of a variable outside functions, and the definitions that went into it."""

    value: Term
    behaviour: Behaviour
    """What was recorded while it was worked out."""


class Tracer(ABC):
    """Follows one test."""

    def __init__(
        self,
        codebase: Codebase,
        language: Language,
        file: CodeFile,
        known: dict[object, Global],
        relevance: Relevance,
    ) -> None:
        self.codebase = codebase
        self.language = language
        self.recorder = Recorder()
        self.frame = Frame(file)
        self.unit = file
        """The file of the test. A C++ header sees the names that this file does."""
        self._known = known
        """The variables outside functions, which all the tests of one side share."""
        self.relevance = relevance
        self.active: list[Definition] = []
        self.steps = 0
        self.most_steps = Request().most_steps
        self.cheap_calls = 0
        """How many of the innermost calls are followed only because that costs little."""

    def site(self, written: Term) -> Site:
        return Site(written, self.frame.file)

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[Frame]:
        outer, self.frame = self.frame, frame
        try:
            yield frame
        finally:
            self.frame = outer

    def condition(self, written: Term) -> Term:
        """Work out a condition, which is shown as it is written."""
        value = terms.truth(self.value(written))
        if value.op == "constant":
            return value.through(tuple(terms.edits_in(value)) + self.edits_within(written))
        return value.noting(written=written.written or value.written).through(self.site(written).edits)

    def edits_within(self, written: Term) -> tuple[Place, ...]:
        if not self.frame.file.edited:
            return ()
        return tuple(place for part in terms.parts(written) for place in self.site(part).edits)

    def either(self, condition: Term, then: Callable[[], Term], otherwise: Callable[[], Term]) -> Term:
        """Return a choice between two values, each of which is worked out under its own condition."""
        if condition.op == "constant":
            return (otherwise if condition == FALSE else then)().through(condition.edits)
        with self.recorder.under(condition):
            first = then()
        with self.recorder.under(negation(condition)):
            return choice(condition, first, otherwise())

    def once(self, key: object, take: Callable[[], Term]) -> Term:
        """Work out a value that is the same for all tests, or take it from the first test that did."""
        if key not in self._known:
            outer, self.recorder = self.recorder, Recorder()
            self.recorder.is_making_cases = outer.is_making_cases
            relevance, active, cheap_calls, self.cheap_calls = (
                self.relevance,
                self.active,
                self.cheap_calls,
                0,
            )
            self.relevance = Relevance(relevance.affected)
            self.active = [definition for definition in active if definition.kind == "variable"]
            try:
                self._known[key] = Global(take(), self.recorder.behaviour)
            finally:
                self.recorder, self.relevance, self.active, self.cheap_calls = (
                    outer,
                    relevance,
                    active,
                    cheap_calls,
                )
        value, behaviour = self._known[key]
        self.recorder.adopt(behaviour)
        return value

    def resolved(self, found: Found | Term, written: Term) -> Term:
        """Return the value of a variable, or a term that refers to the definitions of anything else."""
        if isinstance(found, Term):
            return found.noting(written=written.written)
        if found.kind == "variable" and not found.definitions[0].code.type_parameters:
            return self.variable(found)
        return terms.name(found.definitions[0].name).noting(meaning=found, written=written.written)

    @abstractmethod
    def run(self, block: Block) -> Term:
        """Take some statements, and return the condition under which their end is reached."""

    @abstractmethod
    def value(self, written: Term) -> Term:
        """Work out an expression."""

    @abstractmethod
    def follow(
        self, found: Found, call: Call, this: Instance | None = None, enclosing: Frame | None = None
    ) -> Term:
        """Take the body of the function that a call means, and return its result."""

    @abstractmethod
    def variable(self, found: Found, this: Instance | None = None) -> Term:
        """Work out a variable of a file or a class, by taking the statements that set it."""
