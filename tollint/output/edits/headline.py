"""The one sentence that sums up a diff."""

import math
from collections.abc import Collection, Iterator, Sequence

from tollint.diff.model import Diff
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.diff.edits import LET_OFF, Block, Effect
from tollint.wording import count, with_article

_WORDS = {
    "unloadable": "can no longer be loaded",
    "uncompared": "no longer compared",
    "unclaimed": "no longer claimed as supported",
    "mixed": "partly loosened",
    "skipped": "newly skipped",
    "deselected": "taken out of a tier",
    "overridden": "newly overridden",
    "validator": "compared in another way",
    "restored": "back at an unknown default",
    "undecided": "changed in a way that tollint cannot judge",
    "removed": "gone from the test names",
    "unskipped": "no longer skipped",
    "selected": "newly in a tier",
    "created": "added",
}


def verdict(diff: Diff, blocks: Sequence[Block]) -> str:
    """Sum up a diff: `40 tests deleted; 3 loosened by up to 6 times`.

    A test counts once, under the worst that befalls it.
    """
    real = [effect for block in blocks for effect in block.effects if not effect.dormant]
    clauses = list(
        _clauses(
            sorted(
                real, key=lambda effect: (not effect.weakens, not effect.weakens_later, effect.change.badness)
            )
        )
    )
    if not clauses and diff.changes:
        clauses = ["Only names that match two unrelated filters would change"]
    elif not clauses:
        clauses = ["No known test changes" if blocks else "No effective change"]
    if unseen := sum(any(one.dormant and one.weakens for one in block.effects) for block in blocks):
        clauses.append(f"{count(unseen, 'edit')} may weaken tests that tollint cannot see")
    return "; ".join(clauses)


def _clauses(effects: Sequence[Effect]) -> Iterator[str]:
    counted: dict[str, list[Collection[str]]] = {"test": [], "filter": [], "file": []}
    last_noun = None
    for same in group_by(effects, lambda effect: (_noun(effect), _words(effect))):
        noun, lists = _noun(same[0]), [effect.strand.names or [effect.file.path] for effect in same]
        fresh: Collection[str] = lists[0]
        if lists[1:] or counted[noun]:
            fresh = set().union(*lists).difference(*counted[noun])
        if fresh:
            counted[noun].append(fresh)
            subject = f"{len(fresh):,}" if noun == last_noun else count(len(fresh), noun)
            last_noun = noun
            yield f"{subject} {_words(same[0])}{_extent(same)}"


def _noun(effect: Effect) -> str:
    return "test" if effect.change.tests else "filter" if effect.change.filters else "file"


def _words(effect: Effect) -> str:
    _, change, strand, _ = effect
    if (
        strand.deed.action == "renamed"
        and change.before
        and strand.old
        and not strand.new
        and not change.tier
    ):
        return f"lost {with_article(strand.old.noun)} through a rename"
    if change.starts_weak:
        return "added with a new skip or override"
    if change.cause in LET_OFF:
        return f"{'newly' if change.kind == 'skipped' else 'no longer'} {LET_OFF[change.cause]}"
    key = strand.deed.action if change.kind == "dropped" or strand.deed.action == "created" else change.kind
    return _WORDS.get(key, key)


def _extent(effects: Sequence[Effect]) -> str:
    if effects[0].change.kind == "deselected":
        is_emptied = any(one.change.tier and one.change.tier.size_after == 0 for one in effects)
        return ", which leaves a tier empty" if is_emptied else ""
    if _words(effects[0]) not in ("loosened", _WORDS["mixed"]):
        return ""
    factors = {effect.change.factor or 1 for effect in effects}
    if math.inf in factors:
        return " from zero" if len(factors) == 1 else ", some from zero"
    return f" by {'' if len(factors) == 1 else 'up to '}{phrases.times(max(factors))}"
