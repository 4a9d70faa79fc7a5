"""Sums up what a config concedes: over all tests, for each override, and on each target."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.grades import tolerance_changes, validator_changes
from tollint.harness import FLOAT_FORMATS
from tollint.resolve.arithmetic import ratios
from tollint.resolve.catalog import Catalog
from tollint.resolve.dtypes import name_dtype
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grading
from tollint.resolve.partition import Partition, union
from tollint.rules.model import Override, Skip, Tolerance
from tollint.rules.targets import alike

Standing = Literal[
    "skipped",
    "partly-skipped",
    "loosened",
    "mixed",
    "overridden",
    "validator",
    "undecided",
    "tightened",
    "default",
]
STANDINGS: tuple[Standing, ...] = get_args(Standing)
"""A test counts under the first that fits it."""

_MOST_NAMES_READ = 2_000
"""Of each class of tests, to find its dtypes."""


class Shares(NamedTuple):
    counts: dict[Standing, int]
    regraded_elsewhere: int
    """How many of the partly skipped tests are not at the default where they do run."""
    stand_ins: int
    """How many of the tests each stand for several, whose parameters are unknown."""


class Baseline(NamedTuple):
    """What some outputs under an override would get without it."""

    dtype: str | None
    default: Tolerance | None
    factor: float | None
    """The override's value over the default's: of atol or rtol, whichever is greater."""


class GridCell(NamedTuple):
    tests: int
    skips: Sequence[Skip]
    """Those that apply."""


class GridRow(NamedTuple):
    archs: Sequence[str]
    """All on which the same skips apply."""
    cells: Sequence[GridCell]
    """One for each platform."""


def shares(evaluation: Evaluation) -> Shares:
    """Tolerances count as on the first platform, as a diff from a config without rules would give them."""
    catalog, platform = evaluation.catalog, evaluation.platforms[0]
    sides = Alignment(evaluation.with_rules(evaluation.rules.emptied()), evaluation)
    rows: dict[str, BitMap] = defaultdict(BitMap)
    for part in [*tolerance_changes(sides), *validator_changes(sides)]:
        if (part.way.platform or "linux") == platform and not part.way.hypothetical:
            rows[part.way.kind] |= part.rows
    regraded = union(rows.values())
    rows["skipped"] = evaluation.skipped_everywhere
    rows["partly-skipped"] = union(evaluation.skips(target).taken for target in evaluation.targets)
    rows["default"] = catalog.rows
    partition = Partition((standing, rows[standing]) for standing in STANDINGS)
    return Shares(
        {standing: len(partition[standing]) for standing in STANDINGS},
        len(partition["partly-skipped"] & regraded),
        len(catalog.stand_in_rows),
    )


def baselines(evaluation: Evaluation) -> dict[Override, list[Baseline]]:
    """For the overrides that win a test on the first platform."""
    found: dict[Override, set[Baseline]] = defaultdict(set)
    for grading, rows in evaluation.gradings(evaluation.platforms[0]).parts.items():
        if rule := grading.override:
            for dtype, default in _defaults(grading, rows, evaluation.catalog):
                factor = max(ratios(default, rule.tolerance)) if default else None
                found[rule].add(Baseline(dtype if dtype in FLOAT_FORMATS else None, default, factor))
    return {
        rule: sorted(some, key=lambda one: (-(one.factor or 0), one.dtype or "~", one.default or ()))
        for rule, some in found.items()
    }


def _defaults(grading: Grading, rows: BitMap, catalog: Catalog) -> set[tuple[str | None, Tolerance | None]]:
    """Each with its dtype: as the graph tells it, or else as the names do."""
    if grading.outputs:
        graded = (output for output in grading.outputs if grading.grade(output).takes_tolerance)
        return {(output.dtype, grading.default(output)) for output in graded}
    sample = rows[:: len(rows) // _MOST_NAMES_READ + 1]
    return {(name_dtype(catalog.names[row]), grading.default()) for row in sample}


def skip_grid(evaluation: Evaluation) -> list[GridRow]:
    """The archs with the most skipped tests first."""
    rows: dict[tuple[GridCell, ...], list[str]] = defaultdict(list)
    for targets in alike(evaluation.targets, lambda target: target.arch):
        cells = (
            GridCell(len(evaluation.skips(target).taken), evaluation.skips_on(target)) for target in targets
        )
        rows[tuple(cells)].append(targets[0].arch)
    grid = [GridRow(archs, cells) for cells, archs in rows.items()]
    return sorted(grid, key=lambda row: -sum(cell.tests for cell in row.cells))
