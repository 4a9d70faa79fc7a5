"""Follows a test through its code without running it, with terms in the place of values.

Both branches of an `if` are taken, and a variable that differs afterwards becomes a choice. A loop's body is
taken once. A call of test code is followed, and any other call stands for its own result.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, Protocol

from tollint.testcode import terms, vocabulary
from tollint.testcode.calls import Call, accepts, given_values, needs
from tollint.testcode.codebase import Codebase
from tollint.testcode.findings import Place
from tollint.testcode.model import BUILD, PASSED, Behaviour
from tollint.testcode.program import (
    Assert,
    Assign,
    Block,
    CodeFile,
    Definition,
    Evaluate,
    Found,
    If,
    Leave,
    Loop,
    Parameter,
    Scope,
    Statement,
    Try,
    assigned_names,
    statements_in,
)
from tollint.testcode.recorder import Recorder, Site, may_be_a_bound
from tollint.testcode.relevance import Relevance, is_worth_a_look, may_check
from tollint.testcode.scopes import Class, Closure, Frame, Instance, merged
from tollint.testcode.spelling import source_text, spelled
from tollint.testcode.terms import ABSENT, FALSE, NONE, TRUE, Term, all_of, choice, negation, unknown

MOST_STEPS = 25_000
_DEEPEST_CALL = 10
_DEEPEST_CHEAP_CALL = 3
_MOST_UNROLLED = 400
_MOST_OVERLOADS = 12
_FAILED = Term("constant", "failed")
"""Stands for the condition that a block gets to its end, if the test has failed before that."""

_CATCHES_FAILURES = ("AssertionError", "Exception", "BaseException")
_FAILURE = re.compile(r"(?:\w+\.)?(?:fail|(?:GTEST_)?FAIL|ADD_FAILURE|abort) ?\(")
_MUTABLE_FLAG = re.compile(rb"(?:static\s+)?(?:bool\s|(?:int|unsigned|size_t)\s.*=\s*0;)")
_SEEMS_TO_CHECK = re.compile(rb"(?i)assert|expect_|check|close|skip")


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


class Tracer:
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
        self._unit = file
        """The file of the test. A C++ header sees the names that this file does."""
        self._known = known
        """The variables outside functions, which all the tests of one side share."""
        self.relevance = relevance
        self._active: list[Definition] = []
        self.steps = 0
        self._cheap_calls = 0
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

    # Statements

    def run(self, block: Block) -> Term:
        """Take some statements, and return the condition under which their end is reached."""
        path = self.recorder.path
        depth = len(path)
        for statement in block:
            goes_on = self._step(statement)
            if goes_on is _FAILED:
                del path[depth:]
                return _FAILED
            if goes_on != TRUE:
                path.append(goes_on.noting(label=PASSED))
            if goes_on == FALSE and not goes_on.edits:  # what an edit cuts off is still wanted, as skipped
                break
        reaches_end = all_of(path[depth:])
        del path[depth:]
        return reaches_end

    def _step(self, statement: Statement) -> Term:
        match statement:
            case Assign(target, value, declared):
                self._assign(target, self._typed(self.value(value), declared), is_new=declared is not None)
            case Evaluate(value):
                return self._evaluate(value)
            case Assert(condition):
                return self._assert(condition)
            case If(condition, then, otherwise):
                return self._branch(self.condition(condition), then, otherwise)
            case Loop():
                self._loop(statement)
            case Leave():
                return self._leave(statement)
            case Try():
                return self._try(statement)
            case Scope(body):
                return self._scope(body)
        return TRUE

    def _evaluate(self, written: Term) -> Term:
        """Take an expression that is a statement. A macro among those may leave the function that uses it."""
        streamed: list[Term] = []
        while written.op == "<<":
            written, message = written.args
            streamed.insert(0, message)
        if written.op == "name" and self.language.has_implicit_this:
            written = Term("call", "", [written]).noting(line=written.line, written=written.written)
        if written.op != "call":
            self.value(written)
            return TRUE
        call = self.read_call(written, is_statement=True)
        if streamed:
            call = call._replace(keywords={**call.keywords, "message": self.value(streamed[0])})
        result = self._call(call)
        return result.args[0] if result.op == "goes on" else TRUE

    def _assert(self, written: Term) -> Term:
        if written == FALSE or written == terms.ZERO:
            self.recorder.fails(self.site(written))
            return _FAILED
        is_tuple = written.op == "list" and bool(written.args)
        if not is_tuple and not compares_with_itself(written):
            self.recorder.asserts(self.value(written), self.site(written))
        return TRUE

    def condition(self, written: Term) -> Term:
        """Work out a condition, which is shown as it is written."""
        value = terms.truth(self.value(written))
        if value.op == "constant":
            return value.through(tuple(terms.edits_in(value)) + self._edits_within(written))
        return value.noting(written=written.written or value.written).through(self.site(written).edits)

    def _edits_within(self, written: Term) -> tuple[Place, ...]:
        if not self.frame.file.edited:
            return ()
        return tuple(place for part in terms.parts(written) for place in self.site(part).edits)

    def _branch(self, condition: Term, then: Block, otherwise: Block) -> Term:
        if condition.op == "constant" and not condition.edits:
            return self.run(otherwise if condition == FALSE else then)
        holders = [self.frame.variables, *([self.frame.this.members] if self.frame.this else [])]
        before = [dict(holder) for holder in holders]
        with self.recorder.under(TRUE if _always_fails(otherwise) and not _always_fails(then) else condition):
            first = self.run(then)
        after_first = [dict(holder) for holder in holders]
        for holder, saved in zip(holders, before, strict=True):
            _refill(holder, saved)
        with self.recorder.under(
            TRUE if _always_fails(then) and not _always_fails(otherwise) else negation(condition)
        ):
            second = self.run(otherwise)

        for holder, saved in zip(holders, after_first, strict=True):
            if second in (FALSE, _FAILED):
                _refill(holder, saved)
            elif first not in (FALSE, _FAILED):
                self._fill_in_members(saved, holder)
                holder.update(merged(condition, saved, holder))
        if _FAILED in (first, second):
            return second if first is _FAILED else first
        return terms.truth(choice(condition, first, second))

    def _fill_in_members(self, first: dict[str, Term], second: dict[str, Term]) -> None:
        """Give a member that only one branch sets its earlier value in the other branch."""
        this = self.frame.this
        if this is not None and second is this.members:
            for name in [name for name in first | second if name not in first or name not in second]:
                earlier = self._member(this.with_members({}), name) or self._unknown_member(name)
                first.setdefault(name, earlier)
                second.setdefault(name, earlier)

    def _scope(self, body: Block) -> Term:
        declared = [step.target for step in body if isinstance(step, Assign) and step.declared is not None]
        hidden = {
            name: self.frame.variables.get(name) for target in declared for name in assigned_names(target)
        }
        goes_on = self.run(body)
        for name, value in hidden.items():
            self.frame.variables.pop(name, None)
            if value is not None:
                self.frame.variables[name] = value
        return goes_on

    def _loop(self, loop: Loop) -> None:
        """Take a loop's body once. If its values are listed and it checks something, they are cases of the test."""
        behaviour, skips = self.recorder.behaviour, self.recorder.skips
        values = self.value(loop.values) if loop.values else unknown("count")
        checks, tables = len(behaviour.checks), len(behaviour.tables)
        self._forget_what_changes_in(loop.body)
        is_listed = loop.target is not None and values.op in ("list", "dict", "choice", "product")
        if loop.target and is_listed:
            names = [part.name for part in terms.parts(loop.target) if part.op == "name"]
            site = self.site(loop.values or loop.target)
            row = self.recorder.parameter(",".join(names), values, site, "loop")
            self._assign(loop.target, row, is_new=True)
        elif loop.target:
            self._assign(loop.target, Term("each", str(len(self.recorder.path)), [values]), is_new=True)
        own_tables = range(tables, len(behaviour.tables))
        self.run(loop.body)
        self.recorder.end_skips(skips, "continue")
        if len(behaviour.checks) > checks or self.recorder.is_making_cases:
            for index in own_tables:
                behaviour.tables[index] = behaviour.tables[index]._replace(noun="case")

    def _forget_what_changes_in(self, body: Block) -> None:
        """Take the flags and counters that a loop sets for unknown, since an earlier round may have set them."""
        for step in statements_in(body):
            is_assignment = isinstance(step, Evaluate) and step.value.op == "assign"
            target = step.target if isinstance(step, Assign) else step[0].args[0] if is_assignment else None  # type: ignore[union-attr]
            if target is not None and target.op == "name":
                self._forget(target.name)

    def _forget(self, name: str) -> None:
        value = self.frame.variables.get(name)
        if value is not None and terms.is_literal(value) and not vocabulary.is_tolerance(name):
            self.frame.variables[name] = unknown("changed", value).noting(label=name)

    def _leave(self, leave: Leave) -> Term:
        site = self.site(leave.written)
        value = self.value(leave.value) if leave.value else NONE
        if leave.written.op == "value":  # a macro that is an expression
            self.frame.results.append((TRUE, value))
            return TRUE
        if leave.how == "raise":
            return self._raise(value, site)
        if leave.how == "return":
            self.frame.results.append((all_of(self.recorder.path[self.frame.path_start :]), value))
        if leave.how != "break" and (terms.is_literal(value) or value.op == "name"):
            self.recorder.skip(leave.how, site)
        return FALSE.through(site.edits)

    def _raise(self, exception: Term, site: Site) -> Term:
        name = (exception.args[0] if exception.op == "call" else exception).last_name
        if vocabulary.is_skip(name):
            self.recorder.skip("skip", site, reason=exception.args[-1] if exception.args else None)
            return TRUE
        if name == "SystemExit" and exception.args[1:] in ((), (terms.ZERO,)):
            self.recorder.skip("exit", site)
            return TRUE
        self.recorder.fails(site, is_incidental="assert" not in name.lower())
        return _FAILED

    def _try(self, statement: Try) -> Term:
        """Take a `try` like an `if`, with its handlers under the condition that their exception is raised."""
        was_swallowing = self.recorder.is_swallowing
        self.recorder.is_swallowing |= any(_swallows_failures(*handler) for handler in statement.handlers)
        steps = statement.body
        for caught, handler in statement.handlers:
            if not _always_fails(handler):
                name = (
                    "an exception"
                    if caught.name == "exception"
                    else source_text(caught.written).partition(":")[0]
                )
                is_raised = unknown(f"{name} is raised").noting(line=caught.line).saying(f"{name} is raised")
                steps = [If(is_raised, handler, steps)]
        goes_on = self.run(steps)
        self.recorder.is_swallowing = was_swallowing
        return TRUE if goes_on is _FAILED else goes_on

    # Variables

    def _assign(self, target: Term, value: Term, *, is_new: bool = False) -> None:
        value = value.through(self.site(target).edits)
        match target.op, target.args:
            case "name", _:
                self._set(target, value.noting(label=target.name), is_new=is_new)
            case "list", parts:
                for position, part in enumerate(parts):
                    self._assign(part, terms.item(value, terms.number(position)), is_new=is_new)
            case "attribute", [owner]:
                holder = self.value(owner)
                if holder.op == "this":
                    holder.meaning.members[target.name] = value.noting(label=target.name)
                    holder.meaning.unread[target.name] = target
                elif holder.op != "name" or owner.name in self.frame.variables:
                    self._assign(owner, terms.with_attribute(holder, target.name, value))
            case "index", [owner, key]:
                self._assign(owner, terms.with_item(self.value(owner), self.value(key), value))

    def _set(self, target: Term, value: Term, *, is_new: bool) -> None:
        this, name = self.frame.this, target.name
        is_local = is_new or any(name in frame.variables for frame in self.frame.outwards())
        if this and self.language.has_implicit_this and not is_local:
            this.members[name] = value
            this.unread[name] = target
        else:
            self.frame.variables[name] = value

    def _name(self, written: Term) -> Term:
        name = written.name
        for frame in self.frame.outwards():
            if name in frame.variables:
                return frame.variables[name]
        this = self.frame.this
        if this and self.language.has_implicit_this:
            if name in ("this", "TestFixture"):
                return this.term
            if member := self._member(this, name):
                return member
        if "." in name:
            return self._scoped_name(written)
        return self._resolved(self._look_up(name), written)

    def _look_up(self, name: str) -> Found | Term:
        found = self.language.look_up(self.codebase, self.frame.file, name)
        if isinstance(found, Term) and self.language.has_implicit_this and self.frame.file is not self._unit:
            return self.language.look_up(self.codebase, self._unit, name)
        return found

    def _scoped_name(self, written: Term) -> Term:
        """Work out a C++ name such as `a::b::c`, in which `b` may be a class, a type parameter or a namespace."""
        scope, _, own = written.name.rpartition(".")
        if scope.partition(".")[0] not in ("std", "testing"):
            owner = self._name(terms.name(scope))
            if owner.op != "name" or owner.meaning:
                return self.attribute(owner, own)
            found = self._look_up(own)
            if isinstance(found, Found) and found.definitions[0].namespace in (
                scope.rpartition(".")[2],
                scope,
            ):
                return self._resolved(found, written)
        return terms.name(written.name).noting(written=written.written)

    def _resolved(self, found: Found | Term, written: Term) -> Term:
        """Return the value of a variable, or a term that refers to the definitions of anything else."""
        if isinstance(found, Term):
            return found.noting(written=written.written)
        if found.kind == "variable" and not found.definitions[0].code.type_parameters:
            return self.variable(found)
        return terms.name(found.definitions[0].name).noting(meaning=found, written=written.written)

    def variable(self, found: Found, this: Instance | None = None) -> Term:
        """Work out a variable of a file or a class, by taking the statements that set it."""
        first = found.definitions[0]
        if first in self._active:
            return terms.name(first.name)

        def take() -> Term:
            self.recorder.behaviour.followed.add((found.file.path, first.full_name))
            self._active.append(first)
            with self.inside(Frame(found.file, this=this)) as frame:
                for definition in found.definitions:
                    if definition.kind == "variable":
                        self._branch(self.condition(definition.condition), definition.code.body, ())
            self._active.pop()
            value = frame.variables.get(first.name) or terms.name(first.name)
            may_be_set_elsewhere = self.language.has_implicit_this and _MUTABLE_FLAG.match(first.text)
            return (
                unknown(first.name, value)
                if may_be_set_elsewhere and not vocabulary.is_tolerance(first.name)
                else value
            )

        return self.once((found.file, first), take) if this is None else take()

    def once(self, key: object, take: Callable[[], Term]) -> Term:
        """Work out a value that is the same for all tests, or take it from the first test that did."""
        if key not in self._known:
            outer, self.recorder = self.recorder, Recorder()
            self.recorder.is_making_cases = outer.is_making_cases
            relevance, active, cheap_calls, self._cheap_calls = (
                self.relevance,
                self._active,
                self._cheap_calls,
                0,
            )
            self.relevance = Relevance(relevance.affected)
            self._active = [definition for definition in active if definition.kind == "variable"]
            try:
                self._known[key] = Global(take(), self.recorder.behaviour)
            finally:
                self.recorder, self.relevance, self._active, self._cheap_calls = (
                    outer,
                    relevance,
                    active,
                    cheap_calls,
                )
        value, behaviour = self._known[key]
        self.recorder.adopt(behaviour)
        return value

    # Expressions

    def value(self, written: Term) -> Term:
        """Work out an expression."""
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise OutOfStepsError
        value = self._value(written)
        if written.line in self.frame.file.edited:
            return value.through((Place(self.frame.file.path, written.line),))
        return value

    def _value(self, written: Term) -> Term:  # noqa: PLR0911, PLR0912, C901
        match written.op, written.args:
            case "number" | "string" | "constant", _:
                return written
            case "name", _:
                return self._name(written)
            case "attribute", [owner]:
                value = self.attribute(self.value(owner), written.name)
                return value.noting(written=written.written) if value.op in ("name", "attribute") else value
            case "call", _:
                return self._call(self.read_call(written))
            case "choice", [condition, then, otherwise]:
                return self._either(
                    self.condition(condition), partial(self.value, then), partial(self.value, otherwise)
                )
            case "assign", [target, given]:
                value = self.value(given)
                self._assign(target, value)
                return value
            case "lambda", _:
                closure = Closure(written.meaning, self.frame)
                self.frame.uncalled.append(closure)
                return Term("function", written.name).noting(meaning=closure, written=written.written)
            case "comprehension", [element, *clauses]:
                entries = list(self._comprehend(element, clauses))
                is_dict = element.op == "pair" and all(entry.op == "pair" for entry in entries)
                return Term("dict", "", entries) if is_dict else Term("list", "", entries)
            case "address", [operand]:
                self._forget(operand.name)
                return self.value(operand)
            case "defined", _:
                return self._is_defined(written)
            case "build", [condition]:
                return self.condition(condition).noting(label=BUILD)
            case "only", [condition, entry]:
                return terms.only(self.condition(condition), self.value(entry))
        return self._combine(written, [self.value(arg) for arg in written.args])

    def _combine(self, written: Term, args: list[Term]) -> Term:  # noqa: PLR0911
        """Work out an expression whose operands are worked out."""
        match written.op, args:
            case "template", [template, *types]:
                return self._instantiate(template, list(map(terms.fixed, types))).noting(
                    written=written.written
                )
            case "construct", [made, *given]:
                return self._construct(made, given, written)
            case "same", [left, right]:
                return terms.equality(terms.fixed(left), terms.fixed(right)).noting(written=written.written)
            case "or", [first, second] if _is_no_condition(first) or _is_no_condition(second):
                return choice(first, first, second)
            case "pair", [key, value]:
                return Term("pair", "", [terms.fixed(key), value])
            case "dict", entries:
                spread = [entry.args[0].args if _spreads_a_dict(entry) else [entry] for entry in entries]
                pairs = [pair for some in spread for pair in some]
                return Term("dict" if all(pair.op == "pair" for pair in pairs) else "other", "", pairs)
            case "yield", [value]:
                self.frame.yielded.append(
                    terms.only(all_of(self.recorder.path[self.frame.path_start :]), value)
                )
                return NONE
            case "<<", [result, _] if result.op == "constant":  # a message after AssertionFailure()
                return result
        value = terms.operation(written.op, args, written.name)
        if value.op not in terms.ARITHMETIC and value.op != "choice" and written.written is not None:
            is_new = value.op in (written.op, "not", "or", "<")
            value = value.noting(written=written.written) if is_new else value
        if may_be_a_bound(value):
            self.recorder.ordered(value, self.site(written))
        return value

    def _either(self, condition: Term, then: Callable[[], Term], otherwise: Callable[[], Term]) -> Term:
        """Return a choice between two values, each of which is worked out under its own condition."""
        if condition.op == "constant":
            return (otherwise if condition == FALSE else then)().through(condition.edits)
        with self.recorder.under(condition):
            first = then()
        with self.recorder.under(negation(condition)):
            return choice(condition, first, otherwise())

    def _comprehend(self, element: Term, clauses: Sequence[Term]) -> Iterator[Term]:
        """Yield the items of a comprehension. Over unknown values it has one, which stands for all."""
        if not clauses:
            yield self.value(element)
        elif clauses[0].op == "if_clause":
            condition = self.condition(clauses[0].args[0])
            if condition != FALSE:
                yield from (terms.only(condition, entry) for entry in self._comprehend(element, clauses[1:]))
        elif clauses[0].op == "for_in_clause":
            target, source = clauses[0].args[:2]
            entries = terms.items_of(self.value(source))
            if len(entries) > _MOST_UNROLLED:
                entries = [Term("spread", "", [unknown("many", *entries)])]
            for entry in entries:
                condition, value = entry.args if entry.op == "only" else (TRUE, entry)
                is_unknown = value.op == "spread"
                with self.inside(Frame(self.frame.file, this=self.frame.this, enclosing=self.frame)):
                    self._assign(target, Term("each", "", value.args) if is_unknown else value, is_new=True)
                    found = list(self._comprehend(element, clauses[1:]))
                for made in found:
                    yield (
                        Term("spread", "", [Term("each", "", [made])])
                        if is_unknown
                        else terms.only(condition, made)
                    )

    def _is_defined(self, written: Term) -> Term:
        found = self.frame.file.module.by_name.get(written.name, ())
        if any(definition.condition is TRUE for definition in found):
            return TRUE.through(tuple(self._edits_of(found[0])))
        return Term("defined", written.name).noting(written=written.written)

    def _edits_of(self, definition: Definition) -> list[Place]:
        line = definition.lines[0]
        return [Place(self.frame.file.path, line)] if line in self.frame.file.edited else []

    # Objects and classes

    def attribute(self, owner: Term, field: str) -> Term:
        if owner.op == "choice":
            return terms.in_each_arm(owner, lambda arm: self.attribute(arm, field))
        if owner.op == "this":
            return self._member(owner.meaning, field) or self._unknown_member(field)
        if isinstance(owner.meaning, Found) and owner.meaning.kind == "class":
            return self._static_member(owner, field)
        if owner.op == "record" and owner.meaning and field not in owner.keywords:
            member = self._member(owner.meaning.with_members(owner.keywords), field)
            return member or terms.attribute(owner, field)
        value = terms.attribute(owner, field)
        if value.op != "name" or owner.op != "name":
            return value
        return self._resolved(self.language.qualified(self.codebase, self.frame.file, value), value)

    def _unknown_member(self, name: str) -> Term:
        return terms.name(name if self.language.has_implicit_this else f"self.{name}")

    def _static_member(self, owner: Term, field: str) -> Term:
        """Return a member of a class. For a template, that is a choice among its specialisations."""
        found, types = owner.meaning, owner.args[1:]

        def member_of(definition: Definition, bound: dict[str, Term]) -> Term:
            instance = self.instance(Class(found.file, definition), bound)
            if self.frame.this and instance.lineage[0] in self.frame.this.lineage:  # as in `Base::SetUp()`
                instance.members, instance.types = self.frame.this.members, self.frame.this.types
            member = self._member(instance, field)
            is_enumerator = any("Enum" in base for base in instance.foreign_bases)
            return terms.attribute(owner, field) if member is None or is_enumerator else member

        return self._among([each for each in found.definitions if each.kind == "class"], types, member_of)

    def instance(self, own: Class, types: Mapping[str, Term] | None = None) -> Instance:
        """Return an object of a class, of which no member is set yet."""
        instance = Instance(types=dict(types or {}))
        lineage, foreign = [own], []
        for file, definition in lineage:
            self.recorder.behaviour.followed.add((file.path, definition.full_name))
            with self.inside(Frame(file, dict(instance.types))):
                bases = [self.value(base) for base in definition.code.bases]
            for base in bases:
                if not isinstance(base.meaning, Found) or base.meaning.kind != "class":
                    foreign.append((base.args[0] if base.op == "template" else base).name)
                elif (inherited := Class(base.meaning.file, base.meaning.definitions[0])) not in lineage:
                    lineage.append(inherited)
                    names = [parameter.name for parameter in inherited.definition.code.type_parameters]
                    instance.types = dict(zip(names, base.args[1:], strict=False)) | instance.types
        instance.lineage, instance.foreign_bases = lineage, foreign
        return instance

    def method(self, this: Instance, name: str, lineage: Sequence[Class] | None = None) -> Found | None:
        """Find the definitions of a member in the first of an object's classes that has one."""
        for file, definition in this.lineage if lineage is None else lineage:
            if name in definition.by_name:
                return Found(file, definition.by_name[name])
            if self.language.has_implicit_this:
                found = self.codebase.defined_outside(self._unit, file, f"{definition.name}.{name}")
                if found:
                    return found
        return None

    def _member(self, this: Instance, name: str) -> Term | None:
        this.unread.pop(name, None)
        if name in this.members or name in this.types:
            return this.members.get(name) or this.types[name]
        found = self.method(this, name)
        if found is None:
            return None
        if found.kind == "variable":
            value = self.variable(found, this.with_members(dict(this.members)))
            return None if value.op == "unset" else value
        reference = terms.name(name).noting(meaning=found)
        if found.kind == "class":
            return reference
        if any("property" in decorator.name for decorator in found.definitions[0].code.decorators):
            return self.follow(found, self.bare_call(found), this)
        return Term("method", name, [reference]).noting(meaning=this)

    def _typed(self, value: Term, declared: Term | None) -> Term:
        """Read what is given in braces as a value of the declared C++ type."""
        if declared is None or declared is NONE or value.op not in ("list", "unset"):
            return value
        made = self.value(declared)
        if value.op == "unset":
            if "vector" in made.args[0].name if made.op == "template" else False:
                return terms.listing([])
            is_class = isinstance(made.meaning, Found) and made.meaning.kind == "class"
            return self._construct(made, [], declared) if is_class else value
        is_array = bool(value.args) and all(entry.op in ("list", "record") for entry in value.args)
        if is_array and isinstance(made.meaning, Found):
            return terms.listing(self._typed(entry, declared) for entry in value.args)
        return self._construct(made, value.args, declared).through(value.edits)

    def _construct(self, made: Term, given: Sequence[Term], written: Term) -> Term:
        """Return a value of a C++ type that is given some values in braces or brackets."""
        if isinstance(made.meaning, Found) and made.meaning.kind == "class":
            args = [arg for arg in given if arg.op != "keyword"]
            keywords = {arg.name: arg.args[0] for arg in given if arg.op == "keyword"}
            return self._call(
                Call(made, made.name, None, args, keywords, written, self.frame.file, made.args[1:])
            )
        name = (made.args[0] if made.op == "template" else made).last_name
        if name in ("map", "unordered_map") and all(len(entry.args) == 2 for entry in given):
            return Term("dict", "", [Term("pair", "", [terms.fixed(e.args[0]), e.args[1]]) for e in given])
        is_filled = not given or source_text(written.written)[-1:] != ")"
        if name in ("vector", "array", "list", "set", "initializer_list", "tuple", "pair") and is_filled:
            element = made.args[1] if made.op == "template" and name not in ("tuple", "pair") else NONE
            return terms.listing(self._element(element, entry, written) for entry in given)
        if (
            len(given) == 1
            and (given[0].op == "number" or given[0].op in terms.ARITHMETIC)
            and made.op != "template"
        ):
            return given[0]
        return Term("call", "", [made, *given]).noting(written=written.written)

    def _element(self, made: Term, entry: Term, written: Term) -> Term:
        if entry.op == "only":
            return terms.only(entry.args[0], self._element(made, entry.args[1], written))
        if entry.op != "list" or not isinstance(made.meaning, Found):
            return entry
        return self._construct(made, entry.args, written).through(entry.edits).noting(written=entry.written)

    def _new(self, found: Found, call: Call) -> Term:
        """Return the record that a call of a class makes."""
        definition = found.definitions[0]
        types = [parameter.name for parameter in definition.code.type_parameters]
        this = self.instance(Class(found.file, definition), dict(zip(types, call.type_args, strict=False)))
        constructor = self.method(this, definition.name if self.language.has_implicit_this else "__init__")
        if constructor:
            self.follow(constructor, call, this)
        else:
            members = [member for own in reversed(this.lineage) for member in own.definition.members]
            fields = list(dict.fromkeys(member.name for member in members if member.kind == "variable"))
            if len(call.args) > len(fields):
                return call.as_value()
            given = dict(zip(fields, call.args, strict=False)) | dict(call.keywords)
            for name in dict.fromkeys([*fields, *given]):
                value = given.get(name) or self._member(this, name)
                if value is not None:
                    this.members[name] = value.noting(label=name)
        return this.as_record().noting(written=call.written.written)

    # Templates and overloads

    def _instantiate(self, template: Term, types: Sequence[Term]) -> Term:
        found = template.meaning
        if not isinstance(found, Found) or found.kind != "variable":
            return Term("template", "", [template, *types]).noting(meaning=found)

        def value_of(definition: Definition, bound: dict[str, Term]) -> Term:
            return self.variable(Found(found.file, [definition]), Instance(types=bound))

        return self._among(found.definitions, types, value_of)

    def _among(
        self,
        definitions: Sequence[Definition],
        types: Sequence[Term],
        take: Callable[[Definition, dict[str, Term]], Term],
    ) -> Term:
        """Return a choice among the results of some specialisations or overloads. The general one comes last."""
        candidates = sorted(definitions[:_MOST_OVERLOADS], key=_generality)

        def from_position(position: int) -> Term:
            if position == len(candidates):
                return ABSENT
            definition = candidates[position]
            condition, bound = self._fit(definition, types, candidates)
            return self._either(
                condition, partial(take, definition, bound), partial(from_position, position + 1)
            )

        return from_position(0)

    def _fit(
        self, definition: Definition, types: Sequence[Term], rivals: Sequence[Definition]
    ) -> tuple[Term, dict[str, Term]]:
        """Return the condition under which a definition is the one that is meant, and its type arguments."""
        code = definition.code
        names = [parameter.name for parameter in code.type_parameters]
        conditions = [self.condition(definition.condition)] if len(rivals) > 1 else []
        if not code.specialised_for:
            bound = {name: Term("parameter", name) for name in names} | dict(zip(names, types, strict=False))
            is_overloaded = len({_signature(rival) for rival in rivals}) > 1
            if is_overloaded and not (names and definition is rivals[-1]):
                conditions.append(_overload_is(definition))
            return all_of(conditions), bound
        bound = {}
        for position, pattern in enumerate(code.specialised_for):
            given = types[position] if position < len(types) else Term("parameter", "T")
            if pattern.name in names:
                bound[pattern.name] = given
            else:
                equal = terms.equality(given, terms.fixed(self.value(pattern.noting(line=0))))
                conditions.append(equal.saying(f"{spelled(given)} is {source_text(pattern.written)}"))
        return all_of(conditions), bound

    # Calls

    def read_call(self, written: Term, *, is_statement: bool = False) -> Call:
        callee, *given = written.args
        type_args = []
        if callee.op == "template":
            type_args = [terms.fixed(self.value(arg)) for arg in callee.args[1:]]
            callee = callee.args[0]
        receiver = self.value(callee.args[0]) if callee.op == "attribute" else None
        function = self.value(callee) if receiver is None else self.attribute(receiver, callee.name)
        name = function.name if function.op == "name" else callee.name
        if function.op == "name" and receiver is not None and receiver.op != "this":
            receiver = None  # a module
        if type_args and function.meaning is None:
            function = Term("template", "", [function, *type_args])

        args: list[Term] = []
        keywords: dict[str, Term] = {}
        for arg in map(self.value, given):
            if arg.op == "keyword":
                keywords[arg.name] = arg.args[0].through(arg.edits)
            elif arg.op == "spread" and arg.name == "**":
                keywords |= _as_keywords(arg.args[0])
            else:
                args += terms.items_of(arg.args[0]) if arg.op == "spread" else [arg]
        bases = receiver.meaning.foreign_bases if receiver is not None and receiver.op == "this" else ()
        return Call(
            function, name, receiver, args, keywords, written, self.frame.file, type_args, is_statement, bases
        )

    def bare_call(self, found: Found, *args: Term) -> Call:
        """Return a call of a function that no code spells, such as the framework's call of `SetUp`."""
        name = found.definitions[0].name
        return Call(terms.name(name), name, None, args, {}, terms.name(name), found.file)

    def _call(self, call: Call) -> Term:
        if call.function.op == "choice":
            condition, then, otherwise = call.function.args
            first, second = (call._replace(function=arm, name=arm.name) for arm in (then, otherwise))
            return self._either(condition, partial(self._call, first), partial(self._call, second))
        if call.function.op == "call" and call.function.args[0].last_name == "partial":
            return self._call(_with_earlier_arguments(call))
        known = self.language.known_call(call, self.recorder)
        if known is not None and known.op == "changes":
            self.steps += len(known.args[0].args) // 10
            self._assign(call.written.args[0].args[0], known.args[0])
            return NONE
        result = known or self._own_call(call) or self.recorder.unfollowed(call)
        if result is not None:
            return result
        if self.language.has_implicit_this and not vocabulary.is_check(call.last_name):
            self._forget_flags_among(call.written.args[1:])
        return call.as_value()

    def _forget_flags_among(self, arguments: Sequence[Term]) -> None:
        """Take for unknown the flags and counters that an unknown C++ function could set through a reference."""
        for argument in arguments:
            if argument.op == "name" and self.frame.variables.get(argument.name) in (TRUE, FALSE, terms.ZERO):
                self._forget(argument.name)

    def _own_call(self, call: Call) -> Term | None:
        """Follow a call of test code, or return None if the function is out of sight."""
        function, meaning = call.function, call.function.meaning
        if isinstance(meaning, Closure):
            meaning.frame.uncalled = [other for other in meaning.frame.uncalled if other is not meaning]
            found = Found(meaning.frame.file, [meaning.definition])
            return (
                self.follow(found, call, meaning.frame.this, meaning.frame) if found.kind != "class" else None
            )
        if isinstance(meaning, Found) and meaning.kind != "variable":
            call = call._replace(type_args=call.type_args or function.args[1:])
            return self._new(meaning, call) if meaning.kind == "class" else self.follow(meaning, call)
        if function.op == "method":
            return self._follow_method(function.args[0].meaning, call, meaning)
        if function.op == "record" and meaning:
            this = meaning.with_members(function.keywords)
            operator = self.method(this, "operator()") or self.method(this, "__call__")
            return operator and self.follow(operator, call, this)
        this = self.frame.this
        if this and call.receiver is not None and call.receiver.args[:1] == (terms.name("super"),):
            owners = [own.definition.name for own in this.lineage]
            owner = self.frame.definition.owner if self.frame.definition else ""
            inherited = self.method(
                this, call.name, this.lineage[owners.index(owner) + 1 :] if owner in owners else []
            )
            return inherited and self.follow(inherited, call, this)
        return None

    def _follow_method(self, found: Found, call: Call, this: Instance) -> Term:
        result = self.follow(found, call, this)
        if (
            call.receiver is not None
            and call.receiver.op == "record"
            and this.members != call.receiver.keywords
        ):
            self._assign(call.written.args[0].args[0], this.as_record())
        return this.as_record() if result.op == "this" and call.receiver != result else result

    def follow(
        self, found: Found, call: Call, this: Instance | None = None, enclosing: Frame | None = None
    ) -> Term:
        """Take the body of the function that a call means, and return its result."""
        functions = [each for each in found.definitions if each.kind in ("function", "macro")]
        if not self.language.has_implicit_this:
            functions = functions[-1:]
        elif len(functions) > 1:
            functions = _overloads_for(functions, call, self.frame.definition)
        functions = [function for function in functions if function not in self._active]
        if not functions or len(self._active) >= _DEEPEST_CALL:
            return self.recorder.unfollowed(call) or call.as_value()
        is_needed = enclosing or self.relevance.needs(functions, call)
        is_cheap = self._cheap_calls < _DEEPEST_CHEAP_CALL and is_worth_a_look(
            functions, call, makes_cases=self.recorder.is_making_cases
        )
        if not is_needed and not is_cheap:
            if may_check(functions):
                self.recorder.put_off(
                    functions[0].name, call, self.relevance.note_on(call, this, all_of(self.recorder.path))
                )
            return call.as_value()

        def take(definition: Definition, types: dict[str, Term]) -> Term:
            if definition.kind == "macro":
                return self._expand(found.file, definition, call)
            return self._take_function(Frame(found.file, types, this, enclosing, definition), call)

        outer_cheap_calls, self._cheap_calls = self._cheap_calls, 0 if is_needed else self._cheap_calls + 1
        result = self._among(functions, call.type_args, take)
        self._cheap_calls = outer_cheap_calls
        return (
            call.as_value()
            if result.op == "constant" and result in (NONE, ABSENT) and call.is_statement
            else result
        )

    @contextmanager
    def _entering(self, file: CodeFile, definition: Definition, call: Call) -> Iterator[None]:
        recorder = self.recorder
        recorder.behaviour.followed.add((file.path, definition.full_name))
        outer_function = recorder.function
        if definition.name != "lambda":
            recorder.function = definition.full_name
        recorder.calls.append(Site(call.written, call.file))
        self._active.append(definition)
        yield
        self._active.pop()
        recorder.calls.pop()
        recorder.function = outer_function

    def _take_function(self, frame: Frame, call: Call) -> Term:
        definition, recorder = frame.definition, self.recorder
        assert definition is not None
        parameters, skips = definition.code.parameters, recorder.skips
        is_bound = frame.this and definition.owner and not self.language.has_implicit_this
        if (
            frame.this
            and is_bound
            and all(mark.name != "staticmethod" for mark in definition.code.decorators)
        ):
            has_own_self = bool(call.args) and call.args[0].op == "this" and call.receiver is None
            call = call if has_own_self else call._replace(args=[frame.this.term, *call.args])
        frame.path_start, checks = len(recorder.path), len(recorder.behaviour.checks)
        with self._entering(frame.file, definition, call), self.inside(frame):
            arguments = self._bind(parameters, call)
            self.run(definition.code.body)
            self.take_uncalled()
        recorder.end_skips(skips, "return", "continue")

        for parameter, argument in zip(parameters, call.written.args[1:], strict=False):
            if parameter.is_output and frame.variables[parameter.name] != arguments[parameter.name]:
                self._assign(
                    argument.args[0] if argument.op == "address" else argument,
                    frame.variables[parameter.name],
                )
        result = result_of(frame)
        if (
            vocabulary.is_check(call.last_name)
            and not recorder.has_bounds_after(checks)
            and not _compares(result)
        ):
            return recorder.unfollowed(call, arguments) or result
        return result

    def _bind(self, parameters: Sequence[Parameter], call: Call) -> dict[str, Term]:
        """Give the parameters of the current frame their values, and return those."""
        given = given_values(parameters, call)
        for parameter in parameters:
            value = given.get(parameter.name)
            if value is None:
                value = (
                    self.value(parameter.default) if parameter.default else Term("parameter", parameter.name)
                )
            if value.op == "list" and parameter.takes == "one":
                value = self._typed(value, parameter.type)
            keeps_label = vocabulary.is_tolerance(value.label) and not vocabulary.is_tolerance(parameter.name)
            given[parameter.name] = value if keeps_label else value.noting(label=parameter.name)
            self.frame.variables[parameter.name] = given[parameter.name]
        return given

    def take_uncalled(self) -> None:
        """Take the nested functions that seem to check something and that only unknown code can have called."""
        while self.frame.uncalled:
            definition, frame = self.frame.uncalled.pop(0)
            if definition.kind == "function" and _SEEMS_TO_CHECK.search(definition.text):
                found = Found(frame.file, [definition])
                self.follow(found, self.bare_call(found), frame.this, frame)

    def _expand(self, file: CodeFile, macro: Definition, call: Call) -> Term:
        """Take the body of a macro, which shares the variables of the function that uses it."""
        frame, parameters = self.frame, macro.code.parameters
        outer_file, results = frame.file, len(frame.results)
        hidden = {parameter.name: frame.variables.get(parameter.name) for parameter in parameters}
        with self._entering(file, macro, call):
            frame.file = file
            self._bind(parameters, call)
            if "__VA_ARGS__" in hidden:
                frame.variables["__VA_ARGS__"] = Term("spread", "", [frame.variables["__VA_ARGS__"]])
            goes_on = self.run(macro.code.body)
            frame.file = outer_file
        for name, value in hidden.items():
            frame.variables.pop(name, None)
            if value is not None:
                frame.variables[name] = value
        match macro.code.body:
            case [Leave(written=Term(op="value"))] if len(frame.results) > results:
                return frame.results.pop()[1]
        return Term("goes on", "", [TRUE if goes_on is _FAILED else goes_on])


def result_of(frame: Frame) -> Term:
    """Return a finished call's result: what it yielded, or a choice among what it returned."""
    if frame.yielded:
        return terms.listing(frame.yielded)
    results = [(condition, value) for condition, value in frame.results if condition != FALSE]
    result = results[-1][1] if results else NONE
    for condition, value in reversed(results[:-1]):
        result = choice(condition, value, result)
    return result


def compares_with_itself(written: Term) -> bool:
    """Tell whether an assertion is written as `x == x`, or as a call that compares a variable with itself."""
    operands = written.args[1:3] if written.op == "call" else written.args if written.op == "==" else ()
    return (
        len(operands) == 2 and operands[0] == operands[1] and operands[0].op in ("name", "attribute", "index")
    )


def _compares(result: Term) -> bool:
    """Tell whether a helper's result is a comparison with a bound."""
    if result.op in ("and", "or", "not", "choice"):
        return any(map(_compares, result.args))
    return result.op == "close" or may_be_a_bound(result)


def _is_no_condition(value: Term) -> bool:
    """Tell whether a value is a quantity, so that Python's `value or other` picks one of the two."""
    if value.op == "choice":
        return any(map(_is_no_condition, value.args[1:]))
    return value.op in ("number", "dict", "*", "max") or value == NONE or vocabulary.is_tolerance(value.label)


def _always_fails(block: Block) -> bool:
    """Tell whether some statements end by failing the test."""
    match block[-1] if block else None:
        case Scope(body):
            return _always_fails(body)
        case Leave("raise", _, written):
            return "skip" not in source_text(written.written).partition("(")[0].lower()
        case Evaluate(value):
            return bool(_FAILURE.match(source_text(value.written)))
        case Assert(condition):
            return condition == FALSE
    return False


def _refill(holder: dict[str, Term], values: dict[str, Term]) -> None:
    holder.clear()
    holder.update(values)


def _swallows_failures(caught: Term, steps: Block) -> bool:
    """Tell whether a handler catches a failed assertion and goes on as if nothing had happened."""
    if not any(part.last_name in _CATCHES_FAILURES for part in terms.parts(caught)):
        return False
    for step in statements_in(steps):
        called = step.value.args[0].name if isinstance(step, Evaluate) and step.value.op == "call" else ""
        passes_it_on = isinstance(step, Leave) and (step.how == "raise" or step.value is not None)
        if passes_it_on or isinstance(step, Assert | Assign) or re.search("fail|exit|append|assert", called):
            return False
    return True


def _spreads_a_dict(entry: Term) -> bool:
    return entry.op == "spread" and entry.args[0].op == "dict"


def _as_keywords(mapping: Term) -> dict[str, Term]:
    """Return the keywords that `**mapping` gives. One that only some of its arms have is None in the others."""
    keys = [part.args[0].name for part in _dicts_in(mapping) for part in part.args]  # noqa: B020
    keywords = {key: terms.item(mapping, terms.string(key), NONE) for key in keys}
    return keywords if keys or mapping.op == "dict" else {"**": mapping}


def _dicts_in(value: Term) -> Iterator[Term]:
    if value.op == "dict":
        yield value
    elif value.op == "choice":
        for arm in value.args[1:]:
            yield from _dicts_in(arm)


def _with_earlier_arguments(call: Call) -> Call:
    """Return the call that a call of `partial(function, ...)` comes to."""
    _, function, *earlier = (*call.function.args, NONE) if len(call.function.args) < 2 else call.function.args
    args = [arg for arg in earlier if arg.op != "keyword"]
    keywords = call.function.keywords | dict(call.keywords)
    return call._replace(function=function, name=function.name, args=[*args, *call.args], keywords=keywords)


def _overloads_for(
    functions: Sequence[Definition], call: Call, caller: Definition | None
) -> list[Definition]:
    """Keep the overloads that take a call's number of arguments, and of those the ones in the caller's namespace."""
    count = len(call.args)
    possible = [function for function in functions if accepts(function.code.parameters, count)]
    possible = [function for function in possible if needs(function.code.parameters) <= count] or possible
    near = [function for function in possible if caller and function.namespace == caller.namespace]
    return near or possible


def _generality(definition: Definition) -> tuple[bool, int]:
    code = definition.code
    return not code.specialised_for, len(code.type_parameters)


def _signature(definition: Definition) -> str:
    if definition.code.specialised_for:
        return ""
    types = [
        source_text(parameter.type.written) for parameter in definition.code.parameters if parameter.type
    ]
    return ", ".join(dict.fromkeys(types))


def _overload_is(definition: Definition) -> Term:
    """Return the condition that the compiler picks one overload. Which one it picks is unknown."""
    signature = _signature(definition)
    picked = Term("==", "", [unknown("overload", terms.name(definition.name)), terms.string(signature)])
    return picked.saying(f"{definition.name} is given {signature}")
