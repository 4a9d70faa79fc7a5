"""The small language into which the readers turn source code: files, definitions and statements."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from tollint.testcode.terms import TRUE, Term

UNDEFINED = b" 0 /* undefined */"
"""The text of a macro that `#undef` has taken away."""

_WORD = re.compile(rb"[A-Za-z_]\w*")


class Assign(NamedTuple):
    target: Term
    value: Term
    declared: Term | None = None
    """The type, if this declares a C++ variable."""


class Evaluate(NamedTuple):
    value: Term


class Assert(NamedTuple):
    condition: Term


class If(NamedTuple):
    condition: Term
    then: "Block"
    otherwise: "Block" = ()


class Loop(NamedTuple):
    target: Term | None
    """What takes each of the values. A `while` has none."""
    values: Term | None
    body: "Block"
    is_endless: bool = False
    """Whether it has no condition of its own, as in `while True`."""


class Leave(NamedTuple):
    how: Literal["return", "continue", "break", "raise"]
    value: Term | None
    written: Term
    """The whole statement, for its text and its line."""


class Try(NamedTuple):
    body: "Block"
    handlers: Sequence[tuple[Term, "Block"]]
    """Each exception that is caught, and what is done about it."""
    otherwise: "Block" = ()
    """What is done if none is raised."""


class Scope(NamedTuple):
    """A C++ block, whose declarations end with it, or the body of a `with`."""

    body: "Block"


Statement: TypeAlias = Assign | Evaluate | Assert | If | Loop | Leave | Try | Scope
Block: TypeAlias = Sequence[Statement]


class Parameter(NamedTuple):
    name: str
    default: Term | None = None
    takes: Literal["one", "rest", "keywords"] = "one"
    is_output: bool = False
    """Whether it is a C++ pointer or reference, through which the function can change its argument."""
    type: Term | None = None


class Code(NamedTuple):
    """The inside of a definition."""

    body: Block = ()
    parameters: Sequence[Parameter] = ()
    decorators: Sequence[Term] = ()
    bases: Sequence[Term] = ()
    type_parameters: Sequence[Parameter] = ()
    specialised_for: Sequence[Term] = ()


@dataclass(eq=False)
class Definition:
    """Something that a file or a class defines. Its inside is read only when it is asked for.

    A `variable` is one statement that sets the variable, so a name may have several. A `statement` is any
    other code outside functions.
    """

    kind: Literal["function", "macro", "class", "variable", "statement"]
    name: str
    text: bytes
    lines: range
    read: Callable[[], Code]
    owner: str = ""
    """The name of the class that it belongs to."""
    members: list["Definition"] = field(default_factory=list)
    condition: Term = TRUE
    """The `#if` around it."""
    arguments: Sequence[str] = ()
    """The arguments of the macro that declares it, such as a suite and a test's name."""
    namespace: str = ""

    @cached_property
    def code(self) -> Code:
        return self.read()

    @cached_property
    def words(self) -> frozenset[str]:
        """The names that it mentions."""
        own = b" ".join([self.text, repr(self.condition).encode()])
        return frozenset(word.decode() for word in set(_WORD.findall(own)))

    @cached_property
    def by_name(self) -> Mapping[str, Sequence["Definition"]]:
        """A class's members."""
        return _by_name(self.members)

    @property
    def is_a_macro_call(self) -> bool:
        """Whether it only uses the macro that it is named after, as a test or an instantiation does."""
        return self.kind == "statement" or (self.kind == "function" and bool(self.arguments))

    @property
    def captures_by_reference(self) -> bool:
        """Whether it is a C++ lambda that can set the variables around it."""
        return self.text.startswith(b"[&")

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@dataclass(eq=False)
class Module:
    """All that one version of a file defines."""

    definitions: Sequence[Definition]
    imports: Mapping[str, str] = field(default_factory=dict)
    """The full name of what each imported name stands for."""
    star_imports: Sequence[str] = ()
    unreadable: Sequence[range] = ()
    """The lines that the parser could not make sense of."""

    @cached_property
    def by_name(self) -> Mapping[str, Sequence[Definition]]:
        return _by_name([found for found in self.definitions if not found.owner])

    @cached_property
    def outside_their_class(self) -> Mapping[str, Sequence[Definition]]:
        """The C++ members that are defined after their class, by their full names."""
        members = defaultdict(list)
        for definition in self.definitions:
            if definition.owner:
                members[definition.full_name].append(definition)
        return members

    def every_definition(self) -> Iterator[Definition]:
        """Yield the definitions, and the members of classes at any depth."""
        pending = list(reversed(self.definitions))
        while pending:
            definition = pending.pop()
            yield definition
            pending += reversed(definition.members)


def _by_name(definitions: Sequence[Definition]) -> dict[str, list[Definition]]:
    found = defaultdict(list)
    for definition in definitions:
        found[definition.name].append(definition)
    return dict(found)


@dataclass(eq=False)
class CodeFile:
    """One side's version of a file."""

    path: Path
    text: bytes
    """The content in UTF-8, with `\\n` at the end of each line."""
    parse: Callable[[], Module]
    edited: Collection[int] = frozenset()
    """The lines that the other side does not have."""
    is_test_code: bool = True

    @cached_property
    def module(self) -> Module:
        return self.parse()

    @cached_property
    def lines(self) -> Sequence[bytes]:
        return self.text.split(b"\n")


class Found(NamedTuple):
    """The definitions of one name, and the file that holds them."""

    file: CodeFile
    definitions: Sequence[Definition]

    @property
    def kind(self) -> str:
        return self.definitions[-1].kind


def statements_in(block: Block) -> Iterator[Statement]:
    """Yield the statements of a block, and those within them."""
    for statement in block:
        yield statement
        match statement:
            case If(_, then, otherwise):
                yield from statements_in([*then, *otherwise])
            case Loop(_, _, body) | Scope(body):
                yield from statements_in(body)
            case Try(body, handlers, otherwise):
                yield from statements_in(
                    [*body, *otherwise, *(step for _, steps in handlers for step in steps)]
                )


def names_set_in(body: Block) -> set[str]:
    """Return the variables that some statements set as a whole."""
    targets = []
    for step in statements_in(body):
        if isinstance(step, Assign):
            targets.append(step.target)
        elif isinstance(step, Evaluate) and step.value.op == "assign":
            targets.append(step.value.args[0])
    return {target.name for target in targets if target.op == "name"}


def assigned_names(target: Term) -> Iterator[str]:
    """Yield the variables that an assignment changes, such as `a` and `b` in `a, b[0] = ...`."""
    if target.op == "name":
        yield target.name
    elif target.op in ("list", "spread"):
        for part in target.args:
            yield from assigned_names(part)
    elif target.args:
        yield from assigned_names(target.args[0])
