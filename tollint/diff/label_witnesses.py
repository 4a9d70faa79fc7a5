"""Makes up names that leave or enter a label which several tiers carry.

A name that one of those tiers loses may still run in another, so comparing them two at a time proves nothing.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tollint.diff.witnesses import RankedPattern, Witness
from tollint.matching.pattern import Pattern
from tollint.matching.prove import Budget, UndecidedError, find_name


class _Run(NamedTuple):
    """The patterns and the excludes of one tier, each with its text."""

    patterns: dict[Pattern, str]
    excludes: dict[Pattern, str]

    def selects(self, name: str) -> bool:
        is_offered = any(pattern.matches(name) for pattern in self.patterns)
        return is_offered and not any(exclude.matches(name) for exclude in self.excludes)

    def distance_to(self, other: "_Run") -> int:
        return len(self.patterns.keys() ^ other.patterns) + len(self.excludes.keys() ^ other.excludes)


def label_witnesses(
    before: Sequence[Sequence[RankedPattern]], after: Sequence[Sequence[RankedPattern]], budget: Budget
) -> Iterator[Witness]:
    """Yield names that some tier of one side selects, and no tier of the other side does."""
    olds, news = list(map(_run_of, before)), list(map(_run_of, after))
    for runs, others in ((olds, news), (news, olds)):
        edited = [other for other in others if other not in runs]
        for run in runs:
            if run not in others:
                counterpart = min(edited, key=run.distance_to, default=_Run({}, {}))
                yield from _only_in(run, counterpart, others, budget)


def _run_of(ranked_patterns: Sequence[RankedPattern]) -> _Run:
    run = _Run({}, {})
    for pattern, text, selects in ranked_patterns:
        if text:
            (run.patterns if selects else run.excludes).setdefault(pattern, text)
    return run


def _only_in(run: _Run, counterpart: _Run, others: Sequence[_Run], budget: Budget) -> Iterator[Witness]:
    """Yield a name that no other run selects, for each way in which a run's counterpart falls short."""
    ways: list[tuple[str, list[Pattern], list[Pattern]]] = []
    for pattern, text in run.patterns.items():
        if pattern not in counterpart.patterns:
            ways.append((text, [pattern], [*run.excludes, *counterpart.patterns]))
        for exclude, exclude_text in counterpart.excludes.items():
            if exclude not in run.excludes:
                ways.append((exclude_text, [pattern, exclude], list(run.excludes)))
    for text, inside, outside in ways:
        try:
            if name := _name_outside(others, inside, outside, budget):
                yield Witness(name, (text,))
        except UndecidedError:
            yield Witness(None, (text,))


def _name_outside(
    runs: Sequence[_Run], inside: list[Pattern], outside: list[Pattern], budget: Budget
) -> str | None:
    """Search for a name that all the `inside` patterns match, no `outside` one does, and no run selects."""
    name = find_name(list(dict.fromkeys(inside)), outside, budget).name
    budget.spend(len(outside) + 1)
    catcher = next((run for run in runs if name and run.selects(name)), None)
    if catcher is None:
        return name
    if name := _name_outside(runs, inside, [*outside, *catcher.patterns], budget):
        return name
    for exclude in catcher.excludes:
        if exclude not in outside and (name := _name_outside(runs, [*inside, exclude], outside, budget)):
            return name
    return None
