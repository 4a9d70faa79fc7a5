"""The tests that a change touches."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.diff.pairing import pair_tests
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Facts


class Touched(NamedTuple):
    """A test can be in several of these lists."""

    present: Sequence[str]
    """The tests of the new side that are new, renamed or changed."""
    past: Sequence[str]
    """The tests of the old side that are gone, renamed or changed."""
    has_other_facts: bool
    """Whether a test that both sides have has other facts now, and so perhaps another default."""


@memoized
def touched_tests(new: KnownTests, old: KnownTests) -> Touched | None:
    """Give None if the sides differ in more than some named tests, or if one of those may not load."""
    traits = [
        (side.kinds, side.unavailable, side.gaps, side.families, side.has_metadata) for side in (old, new)
    ]
    if traits[0] != traits[1]:
        return None
    kept, renamed, added, removed = pair_tests(new, old)
    other_facts, before, after = with_other_facts(new, old), old.former_names, new.former_names
    ported_anew = [name for name in kept if before.get(name) != after.get(name)] if before or after else []
    present = [*renamed, *added, *other_facts, *ported_anew]
    for facts in (new.facts.get(name, Facts()) for name in present):
        if facts.doubt or facts.why_unloadable(needs_metadata=new.has_metadata):
            return None
    is_altered = any(old.facts.get(was) != new.facts.get(now) for now, was in renamed.items())
    return Touched(
        present, [*renamed.values(), *removed, *other_facts, *ported_anew], bool(other_facts) or is_altered
    )


@memoized
def with_other_facts(new: KnownTests, old: KnownTests) -> list[str]:
    """List the kept tests whose facts differ between the sides."""
    before, after = old.facts, new.facts
    kept = pair_tests(new, old).kept if before or after else ()
    pairs = zip(kept, map(before.get, kept), map(after.get, kept), strict=True)
    return [name for name, was, now in pairs if was is not now and was != now]
