"""What each override wins: the tests that it takes from earlier ones, and the dtypes that it applies to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.lint.context import Context
from tollint.memo import memoized
from tollint.resolve.dtypes import any_has_dtype, name_dtype
from tollint.resolve.partition import Partition
from tollint.rules.model import Override, Rule, Written


class Taking(NamedTuple):
    """The tests that one filter of an override takes from an earlier override."""

    by: Written
    earlier: Rule
    rows: BitMap
    is_inside: bool
    """Whether the earlier rule matches every test that the filter does."""


@memoized
def takings(context: Context) -> dict[Rule, list[Taking]]:
    """Return, for each override, the tests that it takes from an earlier one with other values.

    A rule that wins no test at all is left out, since `shadowed-rule` reports it.
    """
    evaluation = context.evaluation
    dialect = evaluation.dialects[0]
    found: dict[Rule, list[Taking]] = defaultdict(list)
    for ranking in evaluation.contests:
        if ranking.dialect != dialect or ranking.aspect == "skip":
            continue
        winners = evaluation.winners(ranking)
        runners_up = Partition(
            (rule, evaluation.matches(rule, dialect) - winners[rule]) for rule in ranking.rules
        )
        for rule, won in winners.parts.items():
            for written in rule.filters:
                matched = evaluation.table.matching(written.text, dialect)
                for earlier, rows in runners_up.split(matched & won):
                    if earlier and earlier.effect != rule.effect and evaluation.wins(dialect)[earlier]:
                        is_inside = matched <= evaluation.matches(earlier, dialect)
                        # Where it takes all the earlier rule's tests, the two differ in their tensors.
                        crosses = not evaluation.matches(earlier, dialect) <= matched
                        if is_inside or (crosses and not rows <= evaluation.table.guessed_rows):
                            found[rule].append(Taking(written, earlier, rows, is_inside))
    return found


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
    """Return, for each override that is `wanted`, the dtypes of the tests that it wins."""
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
