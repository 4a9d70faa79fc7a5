"""Tells which tier of the old side each tier of the new side is, among the tiers that carry one label."""

from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.memo import memoized
from tollint.resolve.evaluation import Evaluation
from tollint.rules.ruleset import Ranking, Scope
from tollint.settings.model import Settings


class RunPair(NamedTuple):
    """The old and the new run of one tier under a label. A side that does not run it so has None."""

    old: Ranking | None
    new: Ranking | None

    def moved(self, sides: Alignment) -> BitMap:
        """Return the tests that only one of the two runs selects."""
        ran = sides.old.run_by(self.old) - sides.copied if self.old else BitMap()
        runs = sides.new.run_by(self.new) if self.new else BitMap()
        return ran ^ runs


def paired_runs(sides: Alignment, scope: Scope) -> list[RunPair]:
    """Pair the runs of a scope by their tiers' keys, and those of renamed tiers by their patterns."""
    olds, news = _runs_by_key(sides.old, scope), _runs_by_key(sides.new, scope)
    fresh_keys = [key for key in news if key not in labels_by_key(sides.old)]
    pairs = []
    for key, run in olds.items():
        new_key = key
        if fresh_keys and key not in labels_by_key(sides.new):
            likeness = {fresh: len(_patterns(run) & _patterns(news[fresh])) for fresh in fresh_keys}
            new_key = max(fresh_keys, key=likeness.__getitem__)
            fresh_keys.remove(new_key)
        pairs.append(RunPair(run, news.pop(new_key, None)))
    return pairs + [RunPair(None, run) for run in news.values()]


@memoized
def labels_by_key(side: Evaluation) -> dict[str, tuple[str, ...]]:
    """Map the key of each tier to the labels under which CI runs it."""
    labels = {}
    for scope in side.rules.scopes(Settings()):
        for ranking in side.rankings("selection", scope):
            if ranking.tier_run:
                labels[ranking.tier_run.tier] = ranking.tier_run.labels
    return labels


def _runs_by_key(side: Evaluation, scope: Scope) -> dict[str, Ranking]:
    return {run.tier_run.tier: run for run in side.rankings("selection", scope) if run.tier_run}


def _patterns(run: Ranking) -> set[tuple[str, object]]:
    return {(text, rule.effect) for rule in run.rules for text, _ in rule.filters}
