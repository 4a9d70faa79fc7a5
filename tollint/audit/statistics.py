"""Sums up what an engine loosens or skips: over the tests that it runs, and for each override."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from pyroaring import BitMap

from tollint.harness import ALLCLOSE, FLOAT_FORMATS
from tollint.resolve.arithmetic import direction, ratios
from tollint.resolve.dtypes import name_dtype
from tollint.resolve.engine_fates import alike_targets, fates
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import EXACT, Grading
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import ported
from tollint.resolve.partition import Partition, union
from tollint.rules.model import Override, Tolerance
from tollint.rules.ruleset import Scope

Standing = Literal["loosened", "validator", "overridden", "tightened", "default"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)
"""A test counts under the first that fits it on any target. The first three weaken it."""

_MOST_NAMES_READ = 2_000
"""How many names of each class of tests are read to find its dtypes."""


class Shares(NamedTuple):
    """How many of an engine's tests are loosened, tightened, skipped or left at the default."""

    counts: dict[Standing, int]
    """How many have each standing, of the tests that the engine runs on some target."""
    skipped: int
    """How many tests a skip keeps from running on some target."""
    never_run: int
    """How many of those run on no other target."""
    weakened: int
    """How many are skipped or have a standing that weakens them, each counted once."""
    samples: int
    """How many of the tests each stand for several, whose parameters are unknown."""


class Baseline(NamedTuple):
    """The default tolerance that some outputs would have if their override were removed."""

    dtype: str | None
    default: Tolerance | None
    factor: float | None
    """The override's value over the default's: of atol or rtol, whichever is greater."""
    is_inferred: bool = False
    """Whether the default is that of a bundle which replaces one of the tests."""


def shares(evaluation: Evaluation) -> Shares:
    """Count an engine's tests by what its rules do to them, over all targets."""
    rows: dict[str, BitMap] = defaultdict(BitMap)
    for targets in alike_targets(evaluation):
        for fate, tests in fates(evaluation, Scope(targets[0])).parts.items():
            rows[fate.cause or _standing(fate.grading)] |= tests
    running = Partition((standing, rows[standing]) for standing in STANDINGS)
    skipped = rows["skipped"]
    return Shares(
        {standing: len(running[standing]) for standing in STANDINGS},
        len(skipped),
        len(skipped - running.taken),
        len(union([skipped, *(running[standing] for standing in STANDINGS[:3])])),
        len(evaluation.table.sample_rows & (running.taken | skipped)),
    )


def _standing(grading: Grading) -> Standing:
    """Return the word under which the audit counts tests that are graded so, such as `loosened`."""
    grades = [(grading.default(output), grading.grade(output)) for output in grading.outputs or [None]]
    has_validator = any(grade.validator.name not in (ALLCLOSE, EXACT.name) for _, grade in grades)
    if grading.concession != "loosened" and (has_validator or (grading.validators and not grading.outputs)):
        return "validator"
    if grading.concession:
        return grading.concession
    for default, grade in grades:
        if default and grade.tolerance and direction(default, grade.tolerance):
            return "tightened"
    return "default"


def baselines(evaluation: Evaluation) -> dict[Override, list[Baseline]]:
    """Return the defaults of each override that wins a test on the first platform."""
    found: dict[Override, set[Baseline]] = defaultdict(set)
    for grading, rows in evaluation.gradings(evaluation.platforms[0]).parts.items():
        rule = grading.override
        if rule:
            found[rule].update(_baselines(rule, grading, rows, evaluation.table))
    for rule, baseline in _inferred(evaluation):
        if baseline.default and baseline._replace(is_inferred=False) not in found[rule]:
            found[rule].add(baseline)
    return {rule: sorted(defaults, key=_most_exceeded_first) for rule, defaults in found.items()}


def _most_exceeded_first(baseline: Baseline) -> tuple[float, str, tuple[float, ...]]:
    return -(baseline.factor or 0), baseline.dtype or "~", baseline.default or ()


def _inferred(evaluation: Evaluation) -> Iterator[tuple[Override, Baseline]]:
    """Yield defaults for overrides on C++ tests, taken from the bundles that replace those tests."""
    successors = ported(evaluation.liveness.known_tests)[1]
    platform = evaluation.platforms[0]
    on_former_names = replace(evaluation, table=evaluation.liveness.former)
    for before, rows in on_former_names.gradings(platform).parts.items():
        rule = before.override
        if not rule or before.default():
            continue
        bundles = BitMap(successors[row] for row in rows)
        for grading, tests in evaluation.gradings(platform).split(bundles):
            if grading:
                for baseline in _baselines(rule, grading, tests, evaluation.table):
                    yield rule, baseline._replace(is_inferred=True)


def _baselines(rule: Override, grading: Grading, rows: BitMap, table: MatchTable) -> Iterator[Baseline]:
    """Yield the default that an override replaces, for each dtype of some tests.

    The graph tells the dtypes, or else the names do.
    """
    if grading.outputs:
        graded = (output for output in grading.outputs if grading.grade(output).takes_tolerance)
        defaults = {(output.dtype, grading.default(output)) for output in graded}
    else:
        sample = rows[:: len(rows) // _MOST_NAMES_READ + 1]
        defaults = {(name_dtype(table.names[row]), grading.default()) for row in sample}
    for dtype, default in defaults:
        factor = max(ratios(default, rule.tolerance)) if default else None
        yield Baseline(dtype if dtype in FLOAT_FORMATS else None, default, factor)
