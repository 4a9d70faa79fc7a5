"""Finds where a later override takes tests from an earlier one. Two checks report on it."""

from collections import defaultdict
from typing import NamedTuple

from pyroaring import BitMap

from tollint.lint.context import Context
from tollint.memo import memoized
from tollint.resolve.partition import Partition
from tollint.rules.model import Rule, Written


class Taking(NamedTuple):
    by: Written
    earlier: Rule
    rows: BitMap
    is_inside: bool
    """Whether the earlier rule matches every test that the filter does."""


@memoized
def takings(context: Context) -> dict[Rule, list[Taking]]:
    """Return, for each winner, the tests that would otherwise go to a rule with other values.

    A rule that wins nothing is left out on both sides: that is for `shadowed-rule` to say.
    """
    evaluation, dialect = context.evaluation, context.evaluation.dialects[0]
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
