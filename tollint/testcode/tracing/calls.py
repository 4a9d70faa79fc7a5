"""A call as the tracer sees it, and how its arguments meet a function's parameters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tollint.testcode.program import CodeFile, Found, Parameter
from tollint.testcode.terms import Term, keyword, listing, string


class Call(NamedTuple):
    """A call whose arguments are worked out."""

    function: Term
    name: str
    """The function's full name, as far as it is known. For a method it is the method's name."""
    receiver: Term | None
    args: Sequence[Term]
    keywords: Mapping[str, Term]
    written: Term
    file: CodeFile
    type_args: Sequence[Term] = ()
    is_statement: bool = False
    """Whether its result is thrown away."""
    foreign_bases: Sequence[str] = ()
    """For a call on the test's own object, the classes that it derives from and that are out of sight."""

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_on_the_test(self) -> bool:
        return self.receiver is not None and self.receiver.op == "this"

    def argument(self, position: int | None, *names: str) -> Term | None:
        """Return the argument that is given by one of some keywords, or else at a position."""
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        if position is not None and position < len(self.args) and self.args[position].op != "spread":
            return self.args[position]
        return None

    def as_value(self) -> Term:
        """Return what stands for the result, where the function cannot be followed."""
        keywords = [keyword(name, value) for name, value in self.keywords.items()]
        return Term("call", "", [self.function, *self.args, *keywords]).noting(written=self.written.written)


def given_values(parameters: Sequence[Parameter], call: Call) -> dict[str, Term]:
    """Map the parameters that a call gives a value to those values."""
    positional, keywords = list(call.args), dict(call.keywords)
    given = {}
    for parameter in parameters:
        if parameter.takes == "rest":
            given[parameter.name] = listing(positional)
            positional = []
        elif parameter.takes == "keywords":
            pairs = [Term("pair", "", [string(name), value]) for name, value in keywords.items()]
            given[parameter.name] = Term("dict", "", pairs)
        elif parameter.name in keywords:
            given[parameter.name] = keywords.pop(parameter.name)
        elif positional and positional[0].op == "spread":
            if parameter.default is None:
                given[parameter.name] = Term("attribute", parameter.name, positional[0].args)
        elif positional:
            given[parameter.name] = positional.pop(0)
    return given


def accepts(parameters: Sequence[Parameter], count: int) -> bool:
    """Tell whether a C++ function can be called with so many arguments.

    It may be called with fewer, since its defaults may stand in a declaration elsewhere.
    """
    return count <= len(parameters) or any(parameter.takes == "rest" for parameter in parameters)


def needs(parameters: Sequence[Parameter]) -> int:
    """Count the parameters without a default."""
    return sum(parameter.default is None and parameter.takes == "one" for parameter in parameters)


def bare_call(found: Found, *args: Term) -> Call:
    """Return a call of a function that no code spells, such as the framework's call of `SetUp`."""
    name = found.definitions[0].name
    function = Term("name", name)
    return Call(function, name, None, args, {}, function, found.file)


def compares_with_itself(written: Term) -> bool:
    """Tell whether an assertion is written as `x == x`, or as a call that compares a variable with itself."""
    operands = written.args[1:3] if written.op == "call" else written.args if written.op == "==" else ()
    return (
        len(operands) == 2 and operands[0] == operands[1] and operands[0].op in ("name", "attribute", "index")
    )
