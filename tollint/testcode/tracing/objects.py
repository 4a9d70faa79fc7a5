"""Works out objects: the members of a fixture, the traits of a class, and cases that are records."""

from collections.abc import Mapping, Sequence

from tollint.testcode import terms
from tollint.testcode.program import (
    Definition,
    Found,
)
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import NONE, Term
from tollint.testcode.tracing.calls import Call, bare_call
from tollint.testcode.tracing.overloads import among
from tollint.testcode.tracing.relevance import may_check
from tollint.testcode.tracing.scopes import Class, Frame, Instance
from tollint.testcode.tracing.state import Tracer


def attribute_of(tracer: Tracer, owner: Term, field: str) -> Term:
    if owner.op == "choice":
        return terms.in_each_arm(owner, lambda arm: attribute_of(tracer, arm, field))
    if owner.op == "this":
        return member_of(tracer, owner.meaning, field) or unknown_member(tracer, field)
    if isinstance(owner.meaning, Found) and owner.meaning.kind == "class":
        return _static_member(tracer, owner, field)
    if owner.op == "record" and owner.meaning and field not in owner.keywords:
        member = member_of(tracer, owner.meaning.with_members(owner.keywords), field)
        return member or terms.attribute(owner, field)
    value = terms.attribute(owner, field)
    if value.op != "name" or owner.op != "name":
        return value
    return tracer.resolved(tracer.language.qualified(tracer.codebase, tracer.frame.file, value), value)


def unknown_member(tracer: Tracer, name: str) -> Term:
    return terms.name(name if tracer.language.has_implicit_this else f"self.{name}")


def _static_member(tracer: Tracer, owner: Term, field: str) -> Term:
    """Return a member of a class. For a template, that is a choice among its specialisations."""
    found, types = owner.meaning, owner.args[1:]

    def in_one(definition: Definition, bound: dict[str, Term]) -> Term:
        instance = instance_of(tracer, Class(found.file, definition), bound)
        if tracer.frame.this and instance.lineage[0] in tracer.frame.this.lineage:  # as in `Base::SetUp()`
            instance.members, instance.types = tracer.frame.this.members, tracer.frame.this.types
        member = member_of(tracer, instance, field)
        is_enumerator = any("Enum" in base for base in instance.foreign_bases)
        return terms.attribute(owner, field) if member is None or is_enumerator else member

    return among(tracer, [each for each in found.definitions if each.kind == "class"], types, in_one)


def instance_of(tracer: Tracer, own: Class, types: Mapping[str, Term] | None = None) -> Instance:
    """Return an object of a class, of which no member is set yet."""
    instance = Instance(types=dict(types or {}))
    lineage, foreign = [own], []
    for file, definition in lineage:
        tracer.recorder.behaviour.followed.add(definition)
        with tracer.inside(Frame(file, dict(instance.types))):
            bases = [tracer.value(base) for base in definition.code.bases]
        for base in bases:
            if not isinstance(base.meaning, Found) or base.meaning.kind != "class":
                foreign.append(terms.without_types(base).name)
            elif (inherited := Class(base.meaning.file, base.meaning.definitions[0])) not in lineage:
                lineage.append(inherited)
                names = [parameter.name for parameter in inherited.definition.code.type_parameters]
                instance.types = dict(zip(names, base.args[1:], strict=False)) | instance.types
    instance.lineage, instance.foreign_bases = lineage, foreign
    return instance


def find_member(
    tracer: Tracer, this: Instance, name: str, lineage: Sequence[Class] | None = None
) -> Found | None:
    """Find the definitions of a member in the first of an object's classes that has one."""
    for file, definition in this.lineage if lineage is None else lineage:
        if name in definition.by_name:
            return Found(file, definition.by_name[name])
        if tracer.language.has_implicit_this:
            found = tracer.codebase.defined_outside(tracer.unit, file, f"{definition.name}.{name}")
            if found:
                return found
    return None


def member_of(tracer: Tracer, this: Instance, name: str) -> Term | None:
    this.unread.pop(name, None)
    if name in this.members or name in this.types:
        return this.members.get(name) or this.types[name]
    found = find_member(tracer, this, name)
    if found is None:
        return None
    if found.kind == "variable":
        value = tracer.variable(found, this.with_members(dict(this.members)))
        return None if value.op == "unset" else value
    reference = terms.name(name).noting(meaning=found)
    if found.kind == "class":
        return reference
    if any("property" in decorator.name for decorator in found.definitions[0].code.decorators):
        return tracer.follow(found, bare_call(found), this)
    return Term("method", name, [reference]).noting(meaning=this)


def as_declared(tracer: Tracer, value: Term, declared: Term | None) -> Term:
    """Read what is given in braces as a value of the declared C++ type."""
    if declared is None or declared is NONE or value.op not in ("list", "unset"):
        return value
    made = tracer.value(declared)
    if value.op == "unset":
        if "vector" in made.args[0].name if made.op == "template" else False:
            return terms.listing([])
        is_class = isinstance(made.meaning, Found) and made.meaning.kind == "class"
        return construct(tracer, made, [], declared) if is_class else value
    is_array = bool(value.args) and all(entry.op in ("list", "record") for entry in value.args)
    if is_array and isinstance(made.meaning, Found):
        return terms.listing(as_declared(tracer, entry, declared) for entry in value.args)
    return construct(tracer, made, value.args, declared).through(value.edits)


def construct(tracer: Tracer, made: Term, given: Sequence[Term], written: Term) -> Term:
    """Return a value of a C++ type that is given some values in braces or brackets."""
    if isinstance(made.meaning, Found) and made.meaning.kind == "class":
        args = [arg for arg in given if arg.op != "keyword"]
        keywords = {arg.name: arg.args[0] for arg in given if arg.op == "keyword"}
        return new_record(
            tracer,
            made.meaning,
            Call(made, made.name, None, args, keywords, written, tracer.frame.file, made.args[1:]),
        )
    name = terms.without_types(made).last_name
    if name in ("map", "unordered_map") and all(len(entry.args) == 2 for entry in given):
        return Term("dict", "", [Term("pair", "", [terms.fixed(e.args[0]), e.args[1]]) for e in given])
    if name == "array" and len(given) == 1 and given[0].op == "list" and made.args[2:] != (terms.ONE,):
        given = given[0].args  # as in `{{1, 2}}`
    is_filled = not given or source_text(written.written)[-1:] != ")"
    if name in ("vector", "array", "list", "set", "initializer_list", "tuple", "pair") and is_filled:
        element = made.args[1] if made.op == "template" and name not in ("tuple", "pair") else NONE
        return terms.listing(_element(tracer, element, entry, written) for entry in given)
    if (
        len(given) == 1
        and (given[0].op == "number" or given[0].op in terms.ARITHMETIC)
        and made.op != "template"
    ):
        return given[0]
    return Term("call", "", [made, *given]).noting(written=written.written)


def _element(tracer: Tracer, made: Term, entry: Term, written: Term) -> Term:
    if entry.op == "only":
        return terms.only(entry.args[0], _element(tracer, made, entry.args[1], written))
    if entry.op != "list" or not isinstance(made.meaning, Found):
        return entry
    return construct(tracer, made, entry.args, written).through(entry.edits).noting(written=entry.written)


def new_record(tracer: Tracer, found: Found, call: Call) -> Term:
    """Return the record that a call of a class makes."""
    definition = found.definitions[0]
    types = [parameter.name for parameter in definition.code.type_parameters]
    this = instance_of(tracer, Class(found.file, definition), dict(zip(types, call.type_args, strict=False)))
    constructor = find_member(
        tracer, this, definition.name if tracer.language.has_implicit_this else "__init__"
    )
    is_mere_data = not tracer.recorder.is_making_cases and not may_check([definition, *definition.members])
    if constructor and is_mere_data:
        return call.as_value()
    if constructor:
        tracer.follow(constructor, call, this)
        if not this.members and (call.args or call.keywords):  # it was not followed, so keep what it is given
            this.members.update(zip(map(str, range(len(call.args))), call.args, strict=True), **call.keywords)
    else:
        members = [member for own in reversed(this.lineage) for member in own.definition.members]
        fields = list(dict.fromkeys(member.name for member in members if member.kind == "variable"))
        if len(call.args) > len(fields):
            return call.as_value()
        given = dict(zip(fields, call.args, strict=False)) | dict(call.keywords)
        for name in dict.fromkeys([*fields, *given]):
            value = given.get(name) or member_of(tracer, this, name)
            if value is not None:
                this.members[name] = value.noting(label=name)
    return this.as_record().noting(written=call.written.written)


def instantiate(tracer: Tracer, template: Term, types: Sequence[Term]) -> Term:
    found = template.meaning
    if not isinstance(found, Found) or found.kind != "variable":
        return Term("template", "", [template, *types]).noting(meaning=found)

    def value_of(definition: Definition, bound: dict[str, Term]) -> Term:
        return tracer.variable(Found(found.file, [definition]), Instance(types=bound))

    return among(tracer, found.definitions, types, value_of)
