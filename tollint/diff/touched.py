"""The tests that a change touches. An unchanged rule file that matches none of them needs no second look."""

from itertools import product
from typing import NamedTuple

from tollint.diff.pairing import pair_tests
from tollint.memo import memoized
from tollint.names.inventory import Inventory
from tollint.resolve.roster import Roster
from tollint.rules.ruleset import RuleSet


class Touched(NamedTuple):
    roster: Roster
    """Every name that they have or had on either side, those from before a port included."""
    has_other_facts: bool
    """Whether a test that both sides have has other facts now, and so perhaps another default."""

    def is_matched_by(self, rules: RuleSet) -> bool:
        questions = list(product(rules.filter_texts, set(rules.dialects.values())))
        return any(map(self.roster.matching(questions).__getitem__, questions))


@memoized
def touched_tests(new: Inventory, old: Inventory) -> Touched | None:
    """Give None if the sides differ in more than some named tests."""
    traits = [
        (side.kinds, side.unavailable, side.gaps, side.families, side.has_metadata) for side in (old, new)
    ]
    if traits[0] != traits[1]:
        return None
    kept, renamed, added, removed = pair_tests(new, old)
    other_facts = with_other_facts(new, old)
    before, after = old.former_names, new.former_names
    ported_anew = [name for name in kept if before.get(name) != after.get(name)] if before or after else []
    names = [*renamed, *renamed.values(), *added, *removed, *other_facts, *ported_anew]
    former = [side[name] for side in (before, after) for name in names if name in side]
    is_altered = any(old.facts.get(was) != new.facts.get(now) for now, was in renamed.items())
    return Touched(Roster([*names, *former]), bool(other_facts) or is_altered)


@memoized
def with_other_facts(new: Inventory, old: Inventory) -> list[str]:
    """List the kept tests whose facts differ between the sides."""
    before, after = old.facts, new.facts
    kept = pair_tests(new, old).kept if before or after else ()
    return [
        name
        for name in kept
        if before.get(name) is not after.get(name) and before.get(name) != after.get(name)
    ]
