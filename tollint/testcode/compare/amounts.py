"""Orders two bounds that may hold unknowns, by working both out with the same positive values for those."""

import math
import re
from collections.abc import Iterator
from random import Random
from typing import Literal, NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import ARITHMETIC, Term, amount, parts
from tollint.testcode.tracing.bounds import is_a_fraction, is_small

_EPSILONS = {"double": 2**-52, "float64": 2**-52, "float": 2**-23, "float32": 2**-23, "float16": 2**-10}
_EPSILONS |= {"half": 2**-10, "bfloat16": 2**-7, "complex64": 2**-23, "complex128": 2**-52}
_TRIALS = 48
_ROUNDING = 1e-9


class Movement(NamedTuple):
    """How a bound moved. It goes `both` ways if that depends on a size or on the data."""

    direction: Literal["same", "up", "down", "both", "unknown"]
    factor: float | None = None
    """The new value divided by the old, if that is a constant."""


def plain_number(term: Term) -> float | None:
    """Return a value as a number, if nothing in it is unknown."""
    value = amount(term, _known_epsilon)
    return value if value is None or math.isnan(value) else float(f"{value:.12g}")


def _known_epsilon(term: Term) -> float | None:
    return _EPSILONS.get(term.args[0].name) if term.op == "epsilon" and term.args else None


def movement(old: Term, new: Term) -> Movement:
    if old == new:
        return Movement("same", 1)
    before, after = dict(_unknowns(old)), dict(_unknowns(new))
    aliases = _respelled(before, after)
    if _with_aliases(new, aliases) == old:
        is_looked_up = new in aliases and _fractions_in(old) != _fractions_in(new)  # as in `table.pop(key)`
        return Movement("unknown") if is_looked_up else Movement("same", 1)
    own = before.keys() ^ {aliases.get(unknown, unknown) for unknown in after}
    unknowns = before | {unknown: is_data for unknown, is_data in after.items() if unknown not in aliases}
    is_opaque = any(not _varies(unknown, unknowns[unknown]) for unknown in own)

    random = Random(0)
    candidates = {unknown: _candidates(unknown, is_shared=unknown not in own) for unknown in unknowns}
    ratios: list[float] = []
    for _ in range(min(_TRIALS, 1 + 16 * len(unknowns))):
        values = {unknown: random.choice(choices) for unknown, choices in candidates.items()}
        values |= {unknown: values[former] for unknown, former in aliases.items()}
        first, second = _worked_out(old, values), _worked_out(new, values)
        if (
            first is not None
            and second is not None
            and not math.isnan(first + second)
            and min(first, second) >= 0
        ):
            ratios.append(1 if first == second else second / first if first else math.inf)
    if not ratios:
        return Movement("unknown")
    lowest, highest = min(ratios), max(ratios)
    factor = highest if math.isclose(lowest, highest, rel_tol=_ROUNDING) else None
    rises, falls = highest > 1 + _ROUNDING, lowest < 1 - _ROUNDING
    if rises and falls:
        return Movement("unknown" if is_opaque else "both")
    if not rises and not falls:
        return Movement("unknown") if is_opaque else Movement("same", 1)
    return Movement("up" if rises else "down", factor)


def _worked_out(bound: Term, values: dict[Term, float]) -> float | None:
    return amount(bound, lambda unknown: _known_epsilon(unknown) or values[unknown])


def _with_aliases(term: Term, aliases: dict[Term, Term]) -> Term:
    if term.op in ARITHMETIC:
        return Term(term.op, "", [_with_aliases(operand, aliases) for operand in term.args])
    return aliases.get(term, term)


def _unknowns(term: Term, *, is_data: bool = False) -> Iterator[tuple[Term, bool]]:
    """Yield the unknowns in some arithmetic, and for each whether it is data, as what `abs` is given is."""
    if term.op in ARITHMETIC:
        for operand in term.args:
            yield from _unknowns(operand, is_data=is_data or term.op == "abs")
    elif term.op != "number" and _known_epsilon(term) is None:
        yield term, is_data


def _respelled(before: dict[Term, bool], after: dict[Term, bool]) -> dict[Term, Term]:
    """Map each new unknown to an old one that is written alike and differs only in the data behind it."""
    gone = {_words(unknown): unknown for unknown in before if unknown not in after}
    aliases = {}
    for unknown in after:
        former = gone.get(_words(unknown))
        if former is None or unknown in before or _may_be_a_bound(unknown):
            continue
        if _listed_fractions(former) == _listed_fractions(unknown):
            aliases[unknown] = former
    return aliases


def _listed_fractions(unknown: Term) -> set[Term]:
    """Return the fractions that an item or a field may be: those in `zip(a, [0.1, 0.2])` or `Case(0.1).x`."""
    if unknown.op not in ("index", "attribute", "each"):
        return set()
    while unknown.op in ("index", "attribute", "each"):
        unknown = unknown.args[0]
    given = [entry for arg in unknown.args for entry in (arg.args if arg.op == "list" else [arg])]
    return set(filter(is_a_fraction, given))


def _fractions_in(unknown: Term) -> set[Term]:
    return {part for part in parts(unknown) if part.op == "number" and is_small(part)}


def _words(unknown: Term) -> str:
    return spelled(unknown) if unknown.written is not None or not unknown.label else unknown.label


def _may_be_a_bound(unknown: Term) -> bool:
    names = [unknown.label, *re.findall(r"\w+", spelled(unknown))]
    return unknown.op != "epsilon" and any(map(vocabulary.is_tolerance, names))


def _is_size(unknown: Term) -> bool:
    names = [unknown.op, unknown.label, unknown.last_name, unknown.args[0].last_name if unknown.args else ""]
    return not _may_be_a_bound(unknown) and any(
        name in ("shape", "numel") or vocabulary.is_size(name) for name in names
    )


def _varies(unknown: Term, is_data: bool) -> bool:
    """Tell whether an unknown varies from case to case, as against being a constant that is out of sight."""
    return (is_data and not _may_be_a_bound(unknown)) or _is_size(unknown)


def _candidates(unknown: Term, *, is_shared: bool) -> list[float]:
    """List some values that an unknown may have. One that only one side has could be anything."""
    if unknown.op == "epsilon":
        return [2**-52, 2**-23, 2**-10]
    if _is_size(unknown):
        return [1, 2, 7, 30, 400, 5000, 10**5, 10**7]
    if not is_shared:
        return [1.3 * 10.0**exponent for exponent in range(-30, 31, 6)]
    return [
        1.7 * 10.0**exponent for exponent in (range(-14, 0) if _may_be_a_bound(unknown) else range(-6, 7))
    ]
