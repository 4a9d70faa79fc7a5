"""Finds where a later override takes tests from an earlier one. Two checks report on it."""

from collections import defaultdict
from typing import NamedTuple

from pyroaring import BitMap

from tollint.lint.context import Context
from tollint.memo import memoized
from tollint.resolve.partition import Partition
from tollint.rules.model import Rule, Skip, Written


class Taking(NamedTuple):
    by: Written
    earlier: Rule
    rows: BitMap
    is_inside: bool
    """Whether the earlier rule matches every test that the filter does."""


@memoized
def takings(context: Context) -> dict[Rule, list[Taking]]:
    """By winner, the tests that would otherwise go to a rule with other values.

    A rule that wins nothing is left out on both sides: that is for `shadowed-rule` to say.
    """
    resolution, platform = context.resolution, context.platforms[0]
    found: dict[Rule, list[Taking]] = defaultdict(list)
    for ranked, dialect in resolution.contests:
        if dialect != platform or isinstance(ranked[0], Skip):
            continue
        winners = resolution.winners(ranked, platform)
        runners_up = Partition((rule, resolution.matches(rule, platform) - winners[rule]) for rule in ranked)
        for rule, won in winners.parts.items():
            for written in rule.filters:
                matched = resolution.catalog.matching(written.text, platform)
                for earlier, rows in runners_up.split(matched & won):
                    if earlier and earlier.effect != rule.effect and resolution.wins(platform)[earlier]:
                        is_inside = matched <= resolution.matches(earlier, platform)
                        # Where it takes all the earlier rule's tests, the two differ in their tensors.
                        crosses = not resolution.matches(earlier, platform) <= matched
                        if is_inside or (crosses and not rows <= resolution.catalog.guessed_rows):
                            found[rule].append(Taking(written, earlier, rows, is_inside))
    return found
