"""Lays a stretch of history out by month and by year, for the chart."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from tollint.project.drift import Balance, Drift, month_of

_MOST_EMPTY_YEARS = 2
"""A longer run of years without a commit is drawn as one gap. One wrong date can open a gap of decades."""


class Month(NamedTuple):
    """What the commits of one month did."""

    first_day: date
    balance: Balance
    unreadable: int

    @property
    def key(self) -> str:
        return month_of(self.first_day)

    @property
    def has_entries(self) -> bool:
        """Whether a commit of this month changed tests, or may have."""
        return any((self.balance.weaker, self.balance.stricter, self.balance.unsure, self.unreadable))


class Year(NamedTuple):
    """The months of one year, or a run of years without a commit, which has none."""

    label: str
    months: Sequence[Month]


def months_between(dates: Sequence[datetime], drift: Drift) -> list[Month]:
    """List every month from the earliest of some dates to the latest."""
    numbers = [12 * day.year + day.month - 1 for day in dates]
    months = []
    for number in range(min(numbers), max(numbers) + 1) if numbers else ():
        first_day = date(number // 12, number % 12 + 1, 1)
        key = month_of(first_day)
        months.append(Month(first_day, drift.by_month.get(key, Balance()), drift.unreadable_by_month[key]))
    return months


def years_of(months: Sequence[Month]) -> list[Year]:
    """Group some months by their year."""
    every = [Year(str(year), list(own)) for year, own in groupby(months, lambda month: month.first_day.year)]
    years = []
    for has_commits, run in groupby(every, _has_commits):
        own = list(run)
        if has_commits or len(own) <= _MOST_EMPTY_YEARS:
            years += own
        else:
            years.append(Year(f"{own[0].label} to {own[-1].label}", ()))
    return years


def _has_commits(year: Year) -> bool:
    return any(month.balance.commits for month in year.months)
