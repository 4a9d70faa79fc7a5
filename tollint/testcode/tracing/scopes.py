"""Where the tracer keeps the values of variables: the frame of a call, and the object that a method is on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.terms import Term, choice, items_of, keyword


class Class(NamedTuple):
    file: CodeFile
    definition: Definition


@dataclass(eq=False)
class Instance:
    """An object whose class is known, such as a test's fixture."""

    lineage: Sequence[Class] = ()
    """Its class, and then those that it derives from."""
    foreign_bases: Sequence[str] = ()
    """The names of the classes that it derives from and that are out of sight."""
    members: dict[str, Term] = field(default_factory=dict)
    types: dict[str, Term] = field(default_factory=dict)
    """The arguments of its classes' templates."""
    unread: dict[str, Term] = field(default_factory=dict)
    """The members that were set and not read since, each with the expression that names it."""

    @property
    def term(self) -> Term:
        return Term("this").noting(meaning=self)

    def as_record(self) -> Term:
        fields = [keyword(name, value) for name, value in self.members.items()]
        return Term("record", self.lineage[0].definition.name, fields).noting(meaning=self)

    def with_members(self, members: dict[str, Term]) -> "Instance":
        return Instance(self.lineage, self.foreign_bases, members, self.types)


@dataclass(eq=False)
class Frame:
    """One call of a function."""

    file: CodeFile
    variables: dict[str, Term] = field(default_factory=dict)
    this: Instance | None = None
    enclosing: "Frame | None" = None
    """The frame in which a nested function was defined."""
    definition: Definition | None = None
    path_start: int = 0
    """How many conditions led to the call."""
    results: list[tuple[Term, Term]] = field(default_factory=list)
    """The condition and the value of each `return` so far."""
    early_exits: list[tuple[Term, dict[str, Term]]] = field(default_factory=list)
    """The condition of each `return` that only a branch takes, and the variables and members there."""
    yielded: list[Term] = field(default_factory=list)
    uncalled: list["Closure"] = field(default_factory=list)

    def in_sight(self) -> dict[str, Term]:
        """Return the present values of the variables and of the object's members."""
        return (self.this.members if self.this else {}) | self.variables

    def outwards(self) -> Iterator["Frame"]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.enclosing


class Closure(NamedTuple):
    """A nested function or a lambda, and the frame whose variables it sees."""

    definition: Definition
    frame: Frame


def merged(condition: Term, then: dict[str, Term], otherwise: dict[str, Term]) -> dict[str, Term]:
    """Return the variables after an `if`, from those at the end of its two branches."""
    variables = otherwise | then
    for name, value in then.items():
        other = otherwise.get(name, value)
        if other is not value:
            either = choice(condition, value, other)
            is_grown = value.op == other.op == "list" and value.args[: len(other.args)] == other.args
            is_grown &= value != other
            variables[name] = (Term("list", "", items_of(either)) if is_grown else either).noting(label=name)
    return variables
