"""The dtypes to which an override's tolerance is applied."""

from collections.abc import Callable, Iterator, Sequence

from pyroaring import BitMap

from tollint.lint.context import Context
from tollint.resolve.dtypes import any_has_dtype, name_dtype
from tollint.rules.model import Override


class WonDtypes:
    """The dtypes of one override's tests: from the graph, else from the name, else None.

    It may have a million tests. To ask for one dtype is quicker than to list them all.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.of_graphs: set[str | None] = set()
        self.without_graph = BitMap()
        self._names = names

    def __contains__(self, dtype: str) -> bool:
        return dtype in self.of_graphs or any_has_dtype(self._telling_names(), dtype)

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.of_graphs.union(map(name_dtype, self._telling_names())))

    def __bool__(self) -> bool:
        return bool(self.of_graphs or self.without_graph)

    def _telling_names(self) -> Iterator[str]:
        return map(self._names.__getitem__, self.without_graph)


def won_dtypes(context: Context, wanted: Callable[[Override], bool]) -> dict[Override, WonDtypes]:
    rules = list(filter(wanted, context.rules.overrides))
    if not rules:
        return {}
    found = {rule: WonDtypes(context.evaluation.table.names) for rule in rules}
    for grading, rows in context.evaluation.gradings(context.evaluation.platforms[0]).parts.items():
        if grading.override not in found:
            continue
        won = found[grading.override]
        won.of_graphs.update(out.dtype for out in grading.outputs if grading.grade(out).takes_tolerance)
        if not grading.outputs:
            won.without_graph |= rows
    return found
