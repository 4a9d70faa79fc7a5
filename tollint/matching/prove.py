"""Decides whether a name exists that some patterns all match and that others all miss.

Every proof is such a search that comes up empty: a pattern lies inside a union of patterns when no
name is in the one and outside the others. The empty string is not a name.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from tollint.matching.automaton import Automaton, Track
from tollint.matching.bulk import match_byte_texts
from tollint.matching.dialects import Glob
from tollint.matching.pattern import FRESH, Pattern

_STEPS_IN_ALL = 1_500_000
_LEAST_SHARE = 300
"""Enough steps for a proof about a usual filter."""
_FEW_SUSPECTS = 100
"""Up to so many patterns, trying each on all the others is quicker than any index."""


class UndecidedError(Exception):
    """A search gave up, because it took more steps than its budget allows."""


class Budget:
    """A limit on the work of proofs.

    It counts steps, not seconds, so every machine gives the same answers. What one proof spends, the next
    one lacks, so a budget must not outlive the function call that makes it.
    """

    def __init__(self, per_search: int = 150_000, *, one_of: int = 1) -> None:
        """Make a whole budget, or an equal share of one for a question that is `one_of` so many."""
        self._left = max(_STEPS_IN_ALL // max(one_of, 1), _LEAST_SHARE)
        self._per_search = per_search
        self._floor = 0

    def start_search(self) -> None:
        self._floor = max(0, self._left - self._per_search)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < self._floor:
            raise UndecidedError


class Outcome(NamedTuple):
    """The result of a search: a name, or the proof that there is none."""

    name: str | None
    """As byte text. None if there is no such name."""
    blockers: list[Pattern]
    """If there is none, those of the outside patterns that suffice to prove it."""


def find_name(inside: Sequence[Pattern], outside: Sequence[Pattern], budget: Budget) -> Outcome:
    """Search for a name that all the `inside` patterns match and no `outside` pattern does.

    It starts by heeding no outside pattern, and adds each that catches a name found, since few ever matter.
    """
    if len(inside) == 1 and (word := inside[0].word):
        catchers = [pattern for pattern in outside if pattern.matches(word)]
        if not catchers:
            return Outcome(word, [])
        for candidate in catchers:
            if _plainly_contains(candidate, inside[0]):
                return Outcome(None, [candidate])
    budget.start_search()
    blockers: list[Pattern] = []
    name = shared_word(inside) or _search(inside, Automaton([]), budget)
    while name is not None:
        budget.spend(len(outside) // 8)
        catcher = next((pattern for pattern in outside if pattern.matches(name)), None)
        if catcher is None:
            return Outcome(name, [])
        if any(catcher.matches(pattern.word) and _plainly_contains(catcher, pattern) for pattern in inside):
            return Outcome(None, [catcher])
        blockers.append(catcher)
        name = _search(inside, Automaton(blockers), budget)
    return Outcome(None, blockers)


def contains(outer: Pattern, inner: Pattern, budget: Budget) -> bool:
    """Tell whether `outer` matches every name that `inner` does."""
    return find_name([inner], [outer], budget).name is None


def overlaps(one: Pattern, other: Pattern, budget: Budget) -> bool:
    """Tell whether some name matches both patterns. Only a `?` or a bracket makes this spend any budget."""
    if not may_share_a_name(one, other):
        return False
    return one.is_exact or other.is_exact or bool(find_name([one, other], [], budget).name)


def may_share_a_name(one: Pattern, other: Pattern) -> bool:
    """Tell without a search whether a name might match both patterns. It is certain if either is exact."""
    if one.is_exact:
        return bool(other.matches(one.word))
    if other.is_exact:
        return bool(one.matches(other.word))
    return may_overlap(one, other)


def may_overlap(one: Pattern, other: Pattern) -> bool:
    """Tell whether a name might match both patterns, by their ends alone. Only False is certain."""
    heads = sorted((one.literals[0], other.literals[0]), key=len)
    tails = sorted((one.literals[-1], other.literals[-1]), key=len)
    return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])


def suspects(patterns: Iterable[Pattern]) -> dict[Pattern, list[Pattern]]:
    """Map each pattern to those that may contain it, since they match one typical name of it."""
    distinct = list(dict.fromkeys(patterns))
    if len(distinct) <= _FEW_SUSPECTS:
        keyed = [(max(pattern.literals, key=len), pattern) for pattern in distinct]
        return {
            pattern: [other for key, other in keyed if key in pattern.word and other.matches(pattern.word)]
            for pattern in distinct
        }
    found: dict[Pattern, list[Pattern]] = {pattern: [] for pattern in distinct}
    matched = match_byte_texts([Glob((pattern,), False) for pattern in distinct], [p.word for p in distinct])
    for pattern, rows in zip(distinct, matched, strict=True):
        for row in rows:
            found[distinct[row]].append(pattern)
    return found


def shared_word(patterns: Sequence[Pattern]) -> str | None:
    """Return a name that all the patterns match, made by joining their literal text, or else None."""
    head = max((pattern.literals[0] for pattern in patterns), key=len)
    tail = max((pattern.literals[-1] for pattern in patterns), key=len)
    word = FRESH.join([head, *(literal for pattern in patterns for literal in pattern.literals[1:-1]), tail])
    return word if all(pattern.matches(word) for pattern in patterns) else None


def _plainly_contains(catcher: Pattern, pattern: Pattern) -> bool:
    """Tell, without a search, whether `catcher` surely matches all that a pattern does.

    `catcher` must already be known to match the pattern's typical name, its `word`.
    """
    if pattern.is_exact or catcher == pattern:
        return True
    return catcher.is_plain and bool(catcher.matches(FRESH.join(pattern.literals)))


def _search(inside: Sequence[Pattern], union: Automaton, budget: Budget) -> str | None:
    """Return a name that all the `inside` patterns match and the union does not, or None if there is none."""
    tracks = [Track.of(pattern) for pattern in inside]
    goal = tuple(len(track.steps) for track in tracks)
    budget.spend(union.size + sum(goal))
    seen: dict[tuple[int, ...], list[int]] = defaultdict(list)
    stack = [((0,) * len(tracks), union.start, "")]
    while stack:
        states, caught, name = stack.pop()
        for moves in product(*(track.moves(state) for track, state in zip(tracks, states, strict=True))):
            reached, allowed = zip(*moves, strict=True)
            for char in union.best_chars(_common(allowed)):
                after = union.after(caught, char)
                budget.spend(2 + len(seen[reached]) // 16)
                if reached == goal and not after & union.ends:
                    return name + char
                # A name that keeps more of the union's states alive can do no better than one seen.
                if not after & union.ends & union.loops and all(known & ~after for known in seen[reached]):
                    seen[reached].append(after)
                    stack.append((reached, after, name + char))
    return None


def _common(sets: Sequence[frozenset[str]]) -> frozenset[str]:
    common = sets[0]
    for chars in sets[1:]:
        if chars is not common:
            common = common & chars
    return common
