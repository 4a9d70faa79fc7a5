"""Recognises a condition that asks what it asked before, though its data is now made in another way."""

from collections.abc import Iterator, Mapping, Sequence

from tollint.testcode.compare.likeness import Pairing
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import ARITHMETIC, Term, is_literal, operation

_JOINS = ARITHMETIC | {"and", "or", "not", "choice"}


def respelled(old: Sequence[Term], new: Sequence[Term]) -> dict[Term, Term]:
    """Map each new atom in some values to an old one with the same words and constants.

    The first value of each side is a condition.
    """
    before, after = (
        dict.fromkeys(atom for value in side for atom in _atoms(value, is_condition=value is side[0]))
        for side in (old, new)
    )
    pairing = Pairing(
        [atom for atom in before if atom not in after], [atom for atom in after if atom not in before]
    )
    pairing.by_key(lambda atom: (spelled(atom), *_constants_in(atom)))
    return {atom: former for former, atom in pairing.pairs}


def with_atoms(value: Term, aliases: Mapping[Term, Term]) -> Term:
    """Put old atoms in the place of new ones, in a condition or a bound."""
    if not aliases or value.op not in _JOINS:
        return aliases.get(value, value)
    result = operation(value.op, [with_atoms(arg, aliases) for arg in value.args]).through(value.edits)
    return result.noting(label=value.label, written=value.written) if result.op == value.op else result


def _atoms(value: Term, *, is_condition: bool = False) -> Iterator[Term]:
    if value.op == "choice":
        yield from _atoms(value.args[0], is_condition=True)
    if value.op in _JOINS:
        for arg in value.args[value.op == "choice" :]:
            yield from _atoms(arg, is_condition=value.op in ("and", "or", "not"))
    elif is_condition:
        yield value


def _constants_in(atom: Term) -> list[Term]:
    """List the constants that an atom is given directly, or in a list or a mask."""
    found = []
    for arg in atom.args:
        if arg.op in ("list", "|", "keyword", "+", "*", "choice"):
            found += _constants_in(arg)
        elif is_literal(arg) or arg.op == "name":
            found.append(arg)
    return found
