"""Adds up what a stretch of history did to tests: by kind, by month and by file."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from tollint.diff.edits import edits_in
from tollint.diff.model import ON_TESTS, Edit, Effect, Kind, Risk
from tollint.project.timeline import Step
from tollint.tree.history import Commit

_MOST_RISES = 5


@dataclass
class KindTotal:
    changes: int = 0
    commits: int = 0
    accepted: int = 0
    """How many of the changes a record accepted."""


@dataclass
class Balance:
    """How many commits went each way. One commit can count for several."""

    weaker: int = 0
    stricter: int = 0
    unsure: int = 0
    commits: int = 0
    """How many commits were looked at, whether or not they changed a test."""

    def add(self, effects: list[Effect]) -> None:
        self.commits += 1
        self.weaker += any(map(is_weakening, effects))
        self.stricter += any(map(takes_back, effects))
        self.unsure += any(map(is_unsure, effects))


class Rise(NamedTuple):
    """The largest rise of a tolerance in one commit."""

    factor: float
    commit: Commit
    edit: Edit


def month_of(day: date) -> str:
    """Name the month of a date, as in `2026-03`."""
    return f"{day.year:04}-{day.month:02}"


def is_weakening(effect: Effect) -> bool:
    return effect.risk != Risk.NONE and not is_unsure(effect)


def is_unsure(effect: Effect) -> bool:
    return effect.change.kind in ("undecided", "rewritten")


def takes_back(effect: Effect) -> bool:
    """Tell whether an effect makes tests that were there stricter, or has them run again."""
    change = effect.change
    if effect.risk != Risk.NONE or not effect.bears_on_present_tests:
        return False
    if change.kind == "selected":
        return effect.action.verb not in ON_TESTS
    return change.kind in ("tightened", "unskipped", "validator")


def notable_edits(step: Step) -> list[Edit]:
    """Return the edits of a commit that a history tells of. New tests under old rules are not among them."""
    edits = edits_in(step.files)
    return [edit for edit in edits if edit.risk != Risk.NONE or any(map(takes_back, edit.effects))]


class Drift:
    """The totals of the commits so far. It keeps none of their diffs, apart from the largest rises."""

    def __init__(self) -> None:
        self.by_kind: dict[Kind, KindTotal] = defaultdict(KindTotal)
        self.by_month: dict[str, Balance] = defaultdict(Balance)
        """By the month as in `2026-03`. Every month that has a commit is there."""
        self.by_file: dict[str, Balance] = defaultdict(Balance)
        self.overall = Balance()
        self.largest: list[Rise] = []
        self.unreadable_by_month: Counter[str] = Counter()

    @property
    def unreadable(self) -> int:
        """How many commits could not be compared."""
        return self.unreadable_by_month.total()

    def counted(self, step: Step) -> Step:
        """Add a commit to the totals, and return it."""
        self.unreadable_by_month[month_of(step.commit.date)] += bool(step.fault)
        changes = [change for file in step.files for change in file.changes]
        for change in changes:
            self.by_kind[change.kind].changes += 1
            self.by_kind[change.kind].accepted += bool(change.accepted)
        for kind in {change.kind for change in changes}:
            self.by_kind[kind].commits += 1

        edits = notable_edits(step)
        effects = [effect for edit in edits for effect in edit.effects]
        self.overall.add(effects)
        self.by_month[month_of(step.commit.date)].add(effects)
        for path in {effect.file.path for effect in effects if effect.file.status != "unchanged"}:
            self.by_file[path].add([effect for effect in effects if effect.file.path == path])

        rises = [Rise(_rise_of(edit), step.commit, edit) for edit in edits]
        if rises and (largest := max(rises, key=_size)).factor > 1:
            self.largest = sorted([*self.largest, largest], key=_size, reverse=True)[:_MOST_RISES]
        return step

    def drifting_files(self, most: int) -> list[tuple[str, Balance]]:
        """List the files that the most commits made weaker."""
        weakened = [(path, balance) for path, balance in self.by_file.items() if balance.weaker]
        return sorted(weakened, key=lambda pair: (-pair[1].weaker, pair[1].stricter, pair[0]))[:most]


def _rise_of(edit: Edit) -> float:
    factors = [effect.change.factor for effect in edit.effects if is_weakening(effect)]
    return max(filter(None, factors), default=1)


def _size(rise: Rise) -> float:
    """Rank a rise. One from zero has no factor to compare, and goes after those that at least double."""
    return 2 if math.isinf(rise.factor) else rise.factor
