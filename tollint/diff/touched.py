"""Finds the tests that a change adds, removes, renames or edits."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.diff.pairing import pair_tests
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Facts


class Touched(NamedTuple):
    """The tests that differ between two sides. A test can be in both lists."""

    present: Sequence[str]
    """The tests of the new side that are new, renamed or changed."""
    past: Sequence[str]
    """The tests of the old side that are gone, renamed or changed."""
    has_other_facts: bool
    """Whether a test that both sides have has other facts now, and so perhaps another default."""


@memoized
def touched_tests(new: KnownTests, old: KnownTests) -> Touched | None:
    """Return the tests that differ between two sides.

    Return None if the sides differ in more than some named tests, or if one of those may not load.
    """
    if _outline(old) != _outline(new):
        return None
    kept, renamed, added, removed, _ = pair_tests(new, old)
    other_facts = with_other_facts(new, old)
    edited = [*other_facts, *_with_other_former_name(new, old, kept)]
    present = [*renamed, *added, *edited]
    for name in present:
        facts = new.facts.get(name, Facts())
        if facts.doubt or facts.why_unloadable(needs_metadata=new.has_metadata):
            return None
    past = [*renamed.values(), *removed, *edited]
    is_altered = any(old.facts.get(was) != new.facts.get(now) for now, was in renamed.items())
    return Touched(present, past, has_other_facts=bool(other_facts) or is_altered)


def _outline(side: KnownTests) -> tuple[object, ...]:
    """Return all that is known of a side's tests apart from the single tests that have names."""
    return side.kinds, side.unavailable, side.gaps, side.families, side.has_metadata


def _with_other_former_name(new: KnownTests, old: KnownTests, kept: Sequence[str]) -> list[str]:
    """List the kept bundles whose record of the C++ test that they replace has changed."""
    before, after = old.former_names, new.former_names
    if not (before or after):
        return []
    return [name for name in kept if before.get(name) != after.get(name)]


@memoized
def with_other_facts(new: KnownTests, old: KnownTests) -> list[str]:
    """List the tests on both sides whose own files now give another graph or other metadata."""
    before, after = old.facts, new.facts
    if not (before or after):
        return []
    kept = pair_tests(new, old).kept
    pairs = zip(kept, map(before.get, kept), map(after.get, kept), strict=True)
    return [name for name, was, now in pairs if was is not now and was != now]
