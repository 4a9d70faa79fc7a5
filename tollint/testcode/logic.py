"""Decides whether conditions can hold together.

An *atom* is a condition that is no `and`, `or` or `not`. Atoms are independent, except for those that compare
one value with constants: `x == 1` rules out `x == 2`, and `x < 3` implies `x < 5`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from tollint.testcode.terms import FALSE, TRUE, Term, is_literal, negation, rank, truth

_MOST_WORK = 4_000
_Assumption = tuple[Term, bool]
"""An atom, and whether it holds."""


def atoms(condition: Term) -> Iterator[Term]:
    if condition.op in ("and", "or", "not"):
        for arg in condition.args:
            yield from atoms(arg)
    elif condition.op != "constant":
        yield condition


@lru_cache(maxsize=20_000)
def can_hold(*conditions: Term) -> bool:
    """Tell whether some conditions can all hold. If that takes too long to tell, they are taken to."""
    groups: list[tuple[frozenset[int], list[Term]]] = []
    asked: set[int] = set()
    for condition in conditions:
        for subjects, conjunct in _conjuncts(condition):
            members = [conjunct]
            if not asked.isdisjoint(subjects):
                related = [group for group in groups if not subjects.isdisjoint(group[0])]
                groups = [group for group in groups if subjects.isdisjoint(group[0])]
                for others, conjuncts in related:
                    subjects |= others
                    members += conjuncts
            groups.append((subjects, members))
            asked |= subjects
    return all(_can_hold(_join("and", members)) for _, members in groups)


@lru_cache(maxsize=20_000)
def _conjuncts(condition: Term) -> list[tuple[frozenset[int], Term]]:
    """List the parts of a condition that must all hold, each with the keys of the values that it asks about.

    Parts that ask about different values can be decided apart.
    """
    flat = _flat(condition)
    return [(_subjects(part), part) for part in (flat.args if flat.op == "and" else [flat])]


@lru_cache(maxsize=20_000)
def _subjects(condition: Term) -> frozenset[int]:
    return frozenset(term.key for atom in atoms(condition) for term in (atom, subject_of(atom)))


@lru_cache(maxsize=20_000)
def _can_hold(whole: Term) -> bool:
    rivals: dict[int, dict[int, Term]] = defaultdict(dict)
    for atom in atoms(whole):
        rivals[subject_of(atom).key][atom.key] = atom
    pending = [whole]
    work = 0
    while pending and work < _MOST_WORK:
        condition = pending.pop()
        work += condition.size
        ways = _ways_on(condition)
        if not ways and condition != FALSE:
            return True
        for assumed in ways:
            settled = _settled_by(assumed, rivals)
            if settled is not None:
                pending.append(_assuming(condition, settled))
    return bool(pending)


@lru_cache(maxsize=20_000)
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


def forget_conditions() -> None:
    """Empty the caches, whose terms keep alive the syntax trees of all the files that they came from."""
    for function in (can_hold, _conjuncts, _subjects, _can_hold, _flat):
        function.cache_clear()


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


def _ways_on(condition: Term) -> list[list[_Assumption]]:
    """List what to try next. The atoms that a condition demands outright leave only one way to go on."""
    demanded = []
    for part in condition.args if condition.op == "and" else [condition]:
        bare = part.args[0] if part.op == "not" else part
        if bare.op not in ("and", "or", "not", "constant"):
            demanded.append((bare, bare is part))
    if demanded:
        return [demanded]
    atom = next(atoms(condition), None)
    return [] if atom is None else [[(atom, False)], [(atom, True)]]


def _settled_by(
    assumed: Sequence[_Assumption], rivals: Mapping[int, Mapping[int, Term]]
) -> dict[int, bool] | None:
    """Tell, by their keys, which atoms hold under some assumptions. Return None if those cannot all hold."""
    settled: dict[int, bool] = {}
    for atom, holds in assumed:
        if settled.setdefault(atom.key, holds) != holds:
            return None
        if atom.op == "<" or (atom.op == "==" and holds):
            for key, other in rivals.get(subject_of(atom).key, {}).items():
                follows = None if key == atom.key else _follows(atom, holds, other)
                if follows is not None and settled.setdefault(key, follows) != follows:
                    return None
    return settled


def _assuming(condition: Term, settled: Mapping[int, bool]) -> Term:
    """Return what is left of a condition once some atoms are known to hold, or not to."""
    if condition.op == "not":
        operand = _assuming(condition.args[0], settled)
        return condition if operand is condition.args[0] else negation(operand)
    if condition.op in ("and", "or"):
        return _join(condition.op, (_assuming(arg, settled) for arg in condition.args))
    holds = settled.get(condition.key)
    if holds is None:
        return truth(condition)
    return TRUE if holds else FALSE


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
