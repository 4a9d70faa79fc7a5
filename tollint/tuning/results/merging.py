"""Adds results up, and keeps track of the memory that they take."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from tollint.tuning.results.model import Element, Errors, FailedOutput, Failure, Runs, Setup

_MAX_ELEMENTS = 50


def worst_elements(elements: Iterable[Element]) -> tuple[Element, ...]:
    """Keep the elements that decide the atol at some rtol."""
    kept: list[Element] = []
    for element in sorted(elements):
        if not kept or element.diff > kept[-1].diff:
            if kept and element.ref == kept[-1].ref:
                kept.pop()
            kept.append(element)
    while len(kept) > _MAX_ELEMENTS:
        gaps = [high.diff - low.diff for low, high in pairwise(kept)]
        at = gaps.index(min(gaps))
        kept[at : at + 2] = [Element(kept[at].ref, kept[at + 1].diff)]
    return tuple(kept)


def add_comparison(failure: Failure, comparison: FailedOutput, errors: Errors | None) -> None:
    known = failure.comparisons.get(comparison)
    if known and errors:
        errors = Errors(
            worst_elements(known.elements + errors.elements),
            max(known.unlisted, errors.unlisted),
            max(known.share, errors.share),
        )
    failure.comparisons[comparison] = errors or known


def size_of(failure: Failure) -> int:
    """Estimate the bytes that a failure takes."""
    comparisons = sum(
        400 + len(comparison.tensor) + (110 * len(errors.elements) if errors else 0)
        for comparison, errors in failure.comparisons.items()
    )
    return 450 + 250 * len(failure.symptoms) + comparisons


class Tally:
    """Runs that are being added up."""

    __slots__ = ("_size", "runs")

    def __init__(self) -> None:
        self.runs = Runs(Setup(""))
        self._size = 0

    @property
    def size(self) -> int:
        return self._size + 40 * len(self.runs.stamps) + sum(names.size for names in self.runs.name_lists)

    def fail(self, name: str, failure: Failure) -> None:
        known = self.runs.failures.setdefault(name, failure)
        if known is failure:
            self._size += len(name)
        else:
            self._size -= size_of(known)
            known.times += failure.times
            known.symptoms = failure.symptoms | known.symptoms
            for comparison, errors in failure.comparisons.items():
                add_comparison(known, comparison, errors)
        self._size += size_of(known)

    def skip(self, name: str, reason: str) -> None:
        if name not in self.runs.skipped:
            self._size += 100 + len(name)
        self.runs.skipped[name] = reason

    def absorb(self, other: Runs) -> None:
        self.runs.count += other.count
        self.runs.stamps += other.stamps
        for own, more in zip(self.runs.name_lists, other.name_lists, strict=True):
            own.absorb(more)
        for name, failure in other.failures.items():
            self.fail(name, failure)
        for name, reason in other.skipped.items():
            self.skip(name, reason)


class Ledger:
    """One tally for each setup."""

    def __init__(self) -> None:
        self._tallies: dict[Setup, Tally] = {}
        self.size = 0

    def add(self, setup: Setup, tally: Tally) -> None:
        known = self._tallies.setdefault(setup, tally)
        if known is tally:
            tally.runs.setup = setup
            self.size += 1000 + len(repr(setup))
        else:
            self.size -= known.size
            known.absorb(tally.runs)
        self.size += known.size

    def __iter__(self) -> Iterator[Tally]:
        return iter(self._tallies.values())
