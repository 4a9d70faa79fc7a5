"""The dtypes to which an override's tolerance is applied."""

from collections import defaultdict
from collections.abc import Callable

from pyroaring import BitMap

from tollint.checks.base import Context
from tollint.config.model import Override
from tollint.resolve.dtypes import name_dtype


def won_dtypes(
    context: Context, wanted: Callable[[Override], bool]
) -> dict[Override, dict[str | None, BitMap]]:
    """For each wanted override, its tests by dtype: from the graph, else from the name, else None."""
    found: dict[Override, dict[str | None, BitMap]] = {
        rule: defaultdict(BitMap) for rule in context.config.overrides if wanted(rule)
    }
    if not found:
        return found
    names = context.resolution.catalog.names
    for grading, rows in context.resolution.gradings(context.platforms[0]).parts.items():
        if grading.override not in found:
            continue
        by_dtype = found[grading.override]
        for output in grading.outputs:
            if grading.grade(output).takes_tolerance:
                by_dtype[output.dtype] |= rows
        for row in () if grading.outputs else rows:
            by_dtype[name_dtype(names[row])].add(row)
    return found
