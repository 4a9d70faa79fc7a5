"""Decides whether conditions can hold together.

An *atom* is a condition that is no `and`, `or` or `not`. Atoms are independent, except for those that compare
one value with constants: `x == 1` rules out `x == 2`, and `x < 3` implies `x < 5`.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from tollint.testcode.terms import FALSE, TRUE, Term, is_literal, negation, rank, truth

_MOST_WORK = 4_000


def atoms(condition: Term) -> Iterator[Term]:
    if condition.op in ("and", "or", "not"):
        for arg in condition.args:
            yield from atoms(arg)
    elif condition.op != "constant":
        yield condition


def can_hold(*conditions: Term) -> bool:
    """Tell whether some conditions can all hold. If that takes too long to tell, they are taken to."""
    groups: list[tuple[frozenset[Term], list[Term]]] = []
    for condition in conditions:
        for subjects, conjunct in _conjuncts(condition):
            related = [group for group in groups if not subjects.isdisjoint(group[0])]
            groups = [group for group in groups if subjects.isdisjoint(group[0])] if related else groups
            members = [conjunct, *(member for _, others in related for member in others)]
            groups.append((subjects.union(*(others for others, _ in related)), members))
    return all(_can_hold(_join("and", members)) for _, members in groups)


@lru_cache(maxsize=20_000)
def _conjuncts(condition: Term) -> list[tuple[frozenset[Term], Term]]:
    """List the parts of a condition that must all hold, each with the values that it asks about.

    Parts that ask about different values can be decided apart.
    """
    flat = _flat(condition)
    return [
        (frozenset([*atoms(part), *map(subject_of, atoms(part))]), part)
        for part in (flat.args if flat.op == "and" else [flat])
    ]


@lru_cache(maxsize=20_000)
def _can_hold(whole: Term) -> bool:
    pending = [whole]
    work = 0
    while pending and work < _MOST_WORK:
        condition = pending.pop()
        work += condition.size
        atom = _next_atom(condition)
        if atom is not None:
            pending += (_assuming(condition, atom, holds) for holds in (False, True))
        elif condition != FALSE:
            return True
    return bool(pending)


def _flat(condition: Term) -> Term:
    """Return a condition with each `not` pushed down to an atom, and nested `and` and `or` joined."""
    inner = condition.args[0] if condition.op == "not" else condition
    if inner.op not in ("and", "or"):
        return truth(condition)
    if inner is condition:
        return _join(inner.op, map(_flat, inner.args))
    return _join("or" if inner.op == "and" else "and", (_flat(negation(arg)) for arg in inner.args))


def _join(op: str, conditions: Iterable[Term]) -> Term:
    neutral, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    kept: list[Term] = []
    for condition in conditions:
        if condition.key == decisive.key:
            return decisive
        if condition.key != neutral.key:
            kept += condition.args if condition.op == op else [condition]
    return Term(op, "", kept) if len(kept) > 1 else kept[0] if kept else neutral


def implies(premise: Term, conclusion: Term) -> bool:
    return premise == conclusion or not can_hold(premise, negation(conclusion))


def subject_of(atom: Term) -> Term:
    """Return the value that an atom compares with a constant, or else the atom itself."""
    if atom.op in ("==", "&") and _is_constant(atom.args[1]):
        return atom.args[0]
    if atom.op == "<" and rank(atom.args[0]) is not None:
        return atom.args[1]
    if atom.op == "<" and rank(atom.args[1]) is not None:
        return atom.args[0]
    return atom


def _next_atom(condition: Term) -> Term | None:
    """Pick an atom to try. One that the condition demands outright leaves only one way to go on."""
    if condition.op == "and":
        for arg in condition.args:
            bare = arg.args[0] if arg.op == "not" else arg
            if bare.op not in ("and", "or"):
                return bare
    return next(atoms(condition), None)


def _assuming(condition: Term, atom: Term, holds: bool) -> Term:
    """Return what is left of a condition once an atom is known to hold, or not to."""
    if condition.op == "not":
        return negation(_assuming(condition.args[0], atom, holds))
    if condition.op in ("and", "or"):
        return _join(condition.op, (_assuming(arg, atom, holds) for arg in condition.args))
    follows = holds if condition == atom else _follows(atom, holds, condition)
    if follows is None:
        return truth(condition)
    return TRUE if follows else FALSE


def _is_constant(term: Term) -> bool:
    return is_literal(term) or term.op == "name" or rank(term) is not None


def _follows(known: Term, holds: bool, other: Term) -> bool | None:
    """Tell what one atom says about another that compares the same value with a constant, if anything."""
    if known.op not in ("==", "<") or other.op not in ("==", "<"):
        return None
    subject = subject_of(known)
    if subject is known or subject != subject_of(other):
        return None
    if known.op == other.op == "==":
        return False if holds else None
    if known.op == "==" and not holds:
        return None
    allowed, wanted = _span(known, subject, holds), _span(other, subject, True)
    if allowed is None or wanted is None:
        return None
    if wanted[0] <= allowed[0] and allowed[1] <= wanted[1]:
        return True
    return False if allowed[1] < wanted[0] or wanted[1] < allowed[0] else None


_End = tuple[tuple[float, ...], int]
"""A constant, and whether the end lies just below it (-1), on it (0) or just above it (1)."""


def _span(atom: Term, subject: Term, holds: bool) -> tuple[_End, _End] | None:
    """Return the lowest and the highest value that a comparison leaves to its subject."""
    is_left = atom.args[0] == subject
    limit = rank(atom.args[1] if is_left else atom.args[0])
    if limit is None:
        return None
    bottom, top = ((float("-inf"),), 0), ((float("inf"),), 0)
    if atom.op == "==":
        return (limit, 0), (limit, 0)
    if is_left:
        return (bottom, (limit, -1)) if holds else ((limit, 0), top)
    return ((limit, 1), top) if holds else (bottom, (limit, 0))
