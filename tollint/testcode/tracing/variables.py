"""Reads and sets variables: those of a call, the members of its object, and those outside functions."""

from tollint.memo import memoized
from tollint.testcode import terms, vocabulary
from tollint.testcode.codebase import Codebase
from tollint.testcode.program import CodeFile, Found
from tollint.testcode.terms import Term, unknown
from tollint.testcode.tracing.contents import copied_by_items, may_have_changed
from tollint.testcode.tracing.objects import attribute_of, member_of
from tollint.testcode.tracing.scopes import Frame
from tollint.testcode.tracing.state import Language, Tracer


def assign(tracer: Tracer, target: Term, value: Term, *, is_new: bool = False) -> None:
    value = value.through(tracer.site(target).edits)
    match target.op, target.args:
        case "name", _:
            _set(tracer, target, value.noting(label=target.name), is_new=is_new)
        case ("list", [*parts]) | ("call", [Term(name="tie" | "std.tie"), *parts]):
            rest = next((at for at, part in enumerate(parts) if part.op == "spread"), len(parts))
            for at, part in enumerate(parts):
                position = at - len(parts) if at > rest else at  # after `*rest`, they count from the end
                assign(tracer, part, terms.item(value, terms.number(position)), is_new=is_new)
        case "attribute", [owner]:
            tracer.recorder.next_moment()
            holder = tracer.value(owner)
            if holder.op == "this":
                holder.meaning.members[target.name] = value.noting(label=target.name)
                holder.meaning.unread[target.name] = target
            elif holder.op != "name" or owner.name in tracer.frame.variables:
                assign(tracer, owner, terms.with_attribute(holder, target.name, value))
        case "index", [owner, key]:
            tracer.recorder.next_moment()
            where = tracer.value(key)
            tracer.recorder.may_be_masks([where])
            changed = terms.with_item(tracer.value(owner), where, value)
            original = copied_by_items(where, value)
            assign(tracer, owner, changed.noting(stamp=Term("copy", "", [original])) if original else changed)
        case "call", [owner, *_]:
            may_have_changed(tracer, owner)


def _set(tracer: Tracer, target: Term, value: Term, *, is_new: bool) -> None:
    this, name = tracer.frame.this, target.name
    if tracer.recorder.is_making_cases and vocabulary.lists_devices(name):
        tracer.recorder.runs_only_on(value, tracer.site(target))
    is_local = is_new or any(name in frame.variables for frame in tracer.frame.outwards())
    if not is_local and terms.is_literal(value):  # it may be a setting
        tracer.recorder.next_moment()
    if this and tracer.language.has_implicit_this and not is_local:
        this.members[name] = value
        this.unread[name] = target
    else:
        tracer.frame.variables[name] = value


def forget(tracer: Tracer, name: str, *causes: Term) -> None:
    """Take a flag or a counter for unknown. Its `causes` tell it from others that had the same value."""
    value = tracer.frame.variables.get(name)
    is_a_bound = vocabulary.is_tolerance(name) and not (
        vocabulary.names_an_error(name) and value == terms.ZERO
    )
    if value is not None and terms.is_literal(value) and not is_a_bound:
        tracer.frame.variables[name] = unknown("changed", value, *causes).noting(label=name)


def value_of_name(tracer: Tracer, written: Term) -> Term:
    name = written.name
    frame: Frame | None = tracer.frame
    while frame:
        if name in frame.variables:
            return frame.variables[name]
        frame = frame.enclosing
    this = tracer.frame.this
    if this and tracer.language.has_implicit_this:
        if name in ("this", "TestFixture"):
            return this.term
        if member := member_of(tracer, this, name):
            return member
    if "." in name:
        return _scoped_name(tracer, written)
    return tracer.resolved(_look_up(tracer, name), written)


def _look_up(tracer: Tracer, name: str) -> Found | Term:
    return _meaning_in(tracer.codebase, tracer.language, tracer.frame.file, tracer.unit, name)


@memoized
def _meaning_in(
    codebase: Codebase, language: Language, file: CodeFile, unit: CodeFile, name: str
) -> Found | Term:
    """Find what a name stands for in a file. A C++ header also sees the names of the test's own file."""
    found = language.look_up(codebase, file, name)
    if isinstance(found, Term) and language.has_implicit_this and file is not unit:
        return language.look_up(codebase, unit, name)
    return found


def _scoped_name(tracer: Tracer, written: Term) -> Term:
    """Work out a C++ name such as `a::b::c`, in which `b` may be a class, a type parameter or a namespace."""
    scope, _, own = written.name.rpartition(".")
    if scope.partition(".")[0] not in ("std", "testing"):
        owner = value_of_name(tracer, terms.name(scope))
        if owner.op != "name" or owner.meaning:
            return attribute_of(tracer, owner, own)
        found = _look_up(tracer, own)
        if isinstance(found, Found) and found.definitions[0].namespace in (
            scope.rpartition(".")[2],
            scope,
        ):
            return tracer.resolved(found, written)
    return terms.name(written.name).noting(written=written.written)
