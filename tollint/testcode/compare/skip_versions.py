"""Finds the other version of a skip, and says how the two differ."""

from collections.abc import Sequence
from functools import lru_cache

from tollint.testcode import terms
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.likeness import likeness, tokens
from tollint.testcode.findings import LEAVES_A_ROUND, Finding, FindingKind, Place
from tollint.testcode.logic import atoms, can_hold, subject_of
from tollint.testcode.model import PASSED, Skip
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import TRUE, Term, all_of, negation

_MOST_CANDIDATES = 8
_LEAST_SCORE = 0.5
_IS_RUN_AS_A_SCRIPT = terms.equality(terms.name("__name__"), terms.string("__main__"))


def other_version(skip: Skip, others: Sequence[Skip], own: Sequence[Skip]) -> Skip | None:
    """Return the other side's version of a skip, unless another skip of this side is more like that one."""
    rivals = [each for each in own if each.place != skip.place]
    kept = {each.condition for each in own if each is not skip}
    candidates = _nearest(skip, [other for other in others if other.condition not in kept])
    for other in sorted(candidates, key=lambda other: -_score(skip, other)):
        score = _score(skip, other)
        if score >= _LEAST_SCORE and all(_score(rival, other) <= score for rival in _nearest(other, rivals)):
            return other
    return None


def _nearest(skip: Skip, others: Sequence[Skip]) -> list[Skip]:
    by_place = {other.place: other for other in others}
    return sorted(by_place.values(), key=lambda other: abs(other.place.line - skip.place.line))[
        :_MOST_CANDIDATES
    ]


def _score(skip: Skip, other: Skip) -> float:
    """Rate how likely two skips are to be versions of one."""
    words = _likeness_of(_spelled(skip.condition), _spelled(other.condition))
    has_its_reason = bool(skip.reason) and other.reason == skip.reason
    leaves_alike = (skip.how in LEAVES_A_ROUND) == (other.how in LEAVES_A_ROUND)
    is_in_its_place = other.function == skip.function and leaves_alike
    return words + has_its_reason + 0.5 * is_in_its_place


@lru_cache(maxsize=4096)
def _likeness_of(first: str, second: str) -> float:
    """Rate two spelled conditions. A helper's skips meet again in each check of each test that calls it."""
    return likeness(tokens(first), tokens(second))


def cannot_be_ordered(old: Term, new: Term) -> bool:
    """Tell whether each of two conditions asks something that the other does not."""
    before, after = ({subject_of(atom) for atom in atoms(side)} for side in (old, new))
    return bool(before - after) and bool(after - before)


def skip_finding(kind: FindingKind, skip: Skip, old: Skip | None, new: Skip | None) -> Finding:
    """Return the finding for a skip, which is one of the two versions that are given."""

    def places(own: Skip | None) -> tuple[Place, ...]:
        return tuple([*own.edits[:1], *terms.edits_in(own.condition)][:2]) if own else ()

    condition = _spelled(skip.condition)
    other = _spelled(old.condition) or "always" if old and new else ""
    if kind == "unskipped" and new:
        condition, other = _spelled(new.condition), _spelled(skip.condition) or "always"
    finding = Finding(
        kind, skip.how, places(old), places(new), condition, reason=skip.reason, function=skip.function
    )
    how = _unseen_change(kind, old.condition, new.condition) if old and new else ""
    return finding._replace(old_value=other if other != condition else "", how=how)


def _unseen_change(kind: FindingKind, old: Term, new: Term) -> str:
    """Spell what a skip has come to cover or ceased to cover, if its own words do not show that."""
    before, after = list(atoms(old)), list(atoms(new))
    gone, come = (
        [atom for atom in before if atom not in after],
        [atom for atom in after if atom not in before],
    )
    difference = all_of([old, negation(new)] if kind == "unskipped" else [new, negation(old)])
    old_text, new_text = _spelled(old), _spelled(new)
    if old_text == new_text and kind != "rewritten":
        shared = {arg for atom in before for arg in atom.args} & {arg for atom in after for arg in atom.args}
        return either(_covered(atom, difference, shared) for atom in come or gone)
    if kind != "skipped" or not set(tokens(new_text)) <= set(tokens(old_text)):
        return ""
    needed = [
        way for atom in gone for way in (atom, negation(atom)) if not can_hold(difference, negation(way))
    ]
    return both(spelled(way) for way in needed if spelled(next(atoms(way))) not in old_text)


def _covered(atom: Term, difference: Term, shared: set[Term]) -> str:
    """Spell the value that only one version of a skip compares with, or else the atom as it must hold."""
    values = [arg for arg in atom.args if arg not in shared]
    if atom.op in ("==", "&") and len(values) == 1:
        return spelled(values[0])
    if atom.op == "<" and values:  # its own words would hide the value that changed
        atom = atom.noting(written=None)
    return spelled(atom if can_hold(difference, atom) else negation(atom))


def forget_spellings() -> None:
    """Empty the cache, whose terms keep their files alive."""
    _spelled_once.cache_clear()


def _spelled(condition: Term) -> str:
    return _spelled_once(condition, id(condition))


@lru_cache(maxsize=4096)
def _spelled_once(condition: Term, _identity: int) -> str:
    """Spell a skip's condition. Equal terms may be written differently, so each object has its own entry."""
    parts = [each for each in terms.conjuncts(condition) if each not in (TRUE, _IS_RUN_AS_A_SCRIPT)]
    stated = [each for each in parts if each.label != PASSED]
    return both(map(spelled, stated or parts))
