"""The override that one failed test would need if it had one of its own."""

import math
from typing import NamedTuple

from tollint.resolve.dtypes import name_dtype
from tollint.resolve.grading import Grading
from tollint.rules.model import Tolerance
from tollint.tuning.bounds import bound, is_within, loosest, rounded_up, table_defaults, tightest
from tollint.tuning.config import TunedConfig
from tollint.tuning.triage import FailedTest
from tollint.wording import number

_NO_CEILING = Tolerance(math.inf, math.inf)


class Need(NamedTuple):
    test: FailedTest
    bound: float
    """An atol that passes all of the test's runs, before the headroom."""
    tolerance: Tolerance
    ceiling: Tolerance
    """The most that the settings allow this test."""


class Withheld(NamedTuple):
    """A failed test for which no override is proposed, with the reason and the remedy."""

    test: str
    why: str


def has_enough(test: FailedTest, config: TunedConfig) -> bool:
    """Tell whether a test's override already allows all the errors that it has shown."""
    for grading in _gradings(test, config):
        if not grading.override:
            return False
        atol, rtol = present = grading.override.tolerance
        if not all(is_within(mismatch.at, present) for mismatch in test.mismatches):
            return False
        if bound(test.mismatches, rtol) > atol:
            return False
    return True


def need_of(test: FailedTest, config: TunedConfig, headroom: float, *, force: bool) -> Need | Withheld:
    """Work out the tolerance that a failed test needs, or why it gets none.

    An override covers all outputs, so it is at least as loose as each of them is now.
    """
    gradings = _gradings(test, config)
    grades = [grading.grade(output) for grading in gradings for output in grading.outputs or [None]]
    present = [grade.tolerance for grade in grades if grade.tolerance]
    atol, rtol = loosest([*present, *(mismatch.at for mismatch in test.mismatches)])
    least = bound(test.mismatches, rtol)
    tolerance = Tolerance(max(rounded_up(least * headroom), atol), rtol)

    ceiling = _ceiling(test, gradings[0], config)
    if not is_within(Tolerance(max(least, atol), rtol), ceiling):
        needed = f"atol {number(rounded_up(max(least, atol)))} with rtol {number(rtol)}"
        return Withheld(test.name, f"it needs {needed}, which is over the `ceiling` in the settings")
    is_partly_unknown = any(grade.takes_tolerance and not grade.tolerance for grade in grades)
    if is_partly_unknown and not force and (dtype := _coarser_unseen_dtype(test, gradings[0])):
        why = f"a rule would also cover its {dtype} outputs, whose default tollint does not know"
        return Withheld(test.name, f"{why}; add an override for it at that default, and run it again")
    return Need(test, least, tightest([tolerance, ceiling]), ceiling)


def _gradings(test: FailedTest, config: TunedConfig) -> list[Grading]:
    return [config.grading(test.name, platform) for platform in config.settings.platforms_in_use]


def _dtypes(test: FailedTest, grading: Grading) -> list[str | None]:
    """List the dtypes to which a test's override applies: by its graph, or else by its name."""
    if not grading.outputs:
        return [name_dtype(test.name)]
    return [output.dtype for output in grading.outputs if grading.grade(output).takes_tolerance]


def _ceiling(test: FailedTest, grading: Grading, config: TunedConfig) -> Tolerance:
    ceilings = [_NO_CEILING]
    for dtype in _dtypes(test, grading):
        limits = config.settings.ceiling.get(dtype or "any", config.settings.ceiling.get("any", {}))
        ceilings.append(_NO_CEILING._replace(**limits))
    return tightest(ceilings)


def _coarser_unseen_dtype(test: FailedTest, grading: Grading) -> str | None:
    """Return a dtype of a test's outputs that is coarser than all of those whose tolerances a log prints."""
    printed = {
        comparison.dtype for runs in test.seen_in for comparison in runs.failures[test.name].comparisons
    }
    coarsest_printed = max(min(table_defaults(dtype)) for dtype in printed)
    for dtype in _dtypes(test, grading):
        if dtype not in printed and min(table_defaults(dtype)) > coarsest_printed:
            return dtype
    return None
