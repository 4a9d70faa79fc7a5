"""Folds the groups of a diff into one block for each thing that the author did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, cast

from tollint.diff.model import Action, Cause, Change, Deed, Dormant, FileDiff, Strand
from tollint.rules.model import Rule

ON_TESTS = ("created", "deleted", "disabled", "unloadable", "renamed", "edited", "facts")
LET_OFF: Mapping[Cause | None, str] = {"expected-failure": "allowed to fail", "flaky": "allowed a second try"}
"""The words for tests that count as `skipped` for the gate, though they still run."""


class Effect(NamedTuple):
    """What one deed does to one group of tests."""

    file: FileDiff
    change: Change
    strand: Strand
    dormant: Dormant | None = None
    """Set if no known test changes."""

    @property
    def weakens(self) -> bool:
        return self.change.weakens and (not self.dormant or self.dormant.unverified)

    @property
    def weakens_later(self) -> bool:
        """Whether an edited rule skips or loosens new or future tests."""
        return self.dormant.weakens_later if self.dormant else self.change.starts_weak

    @property
    def is_idle(self) -> bool:
        """Whether it is certain that no test of today changes."""
        return bool(self.dormant and not (self.dormant.unverified or self.dormant.has_new_tests))

    @property
    def rule(self) -> Rule | None:
        """The rule whose effect on the tests begins or ends."""
        return self.strand.old if self.change.kind in ("unskipped", "removed") else self.strand.new


@dataclass
class Block:
    deed: Deed
    effects: list[Effect]
    """The worst first."""

    @property
    def weakens(self) -> bool:
        return self.effects[0].weakens

    @property
    def is_harmless(self) -> bool:
        return not any(effect.weakens or effect.weakens_later for effect in self.effects)

    @cached_property
    def tests(self) -> Sequence[str]:
        return names_of(effect for effect in self.effects if effect.change.tests)

    @cached_property
    def former_names(self) -> dict[str, str]:
        """The old names of the renamed tests, by their new ones."""
        return {now: was for effect in self.effects for now, was in effect.change.renamed.items()}

    def listing(self, listed: set[str], most: int | None) -> list[str]:
        """Give lines that name the tests, without those `listed` already, and add them to that set."""
        again = listed.intersection(self.tests) if listed else ()
        shown = list(islice((name for name in self.tests if name not in again), most))
        listed.update(shown)
        former = self.former_names
        lines = [f"{name} (was {former[name]})" if name in former else name for name in shown]
        if more := len(self.tests) - len(shown) - len(again):
            lines.append(f"and {more:,} more")
        if again:
            lines.append(f"{'and ' if lines else ''}{len(again):,} listed above")
        return lines


def blocks_of(files: Iterable[FileDiff]) -> list[Block]:
    """Give the blocks, the worst first."""
    found: dict[Deed, list[Effect]] = defaultdict(list)
    for effect in sorted((one for file in files for one in effects_of(file)), key=_badness):
        found[_shared_deed(effect)].append(effect)
    blocks = [
        Block(deed, [one for one in effects if not _is_stray(one)] or effects)
        for deed, effects in found.items()
    ]
    return sorted(blocks, key=lambda block: (*_badness(block.effects[0])[:6], -len(block.tests)))


def effects_of(file: FileDiff) -> Iterator[Effect]:
    """Yield a file's effects, but not the hypothetical ones, whose names nobody would give a test."""
    for change, dormant in [
        *((one, None) for one in file.changes),
        *((one.change, one) for one in file.dormant),
    ]:
        if not change.hypothetical:
            for strand in change.strands or [Strand(_own_deed(change), change.tests or change.filters)]:
                yield Effect(file, change, strand, dormant)


def names_of(effects: Iterable[Effect]) -> Sequence[str]:
    """Give each test once, however many engines and tiers it changes in."""
    lists = list({id(effect.strand.names): effect.strand.names for effect in effects}.values())
    return lists[0] if len(lists) == 1 else sorted(set().union(*lists))


def _own_deed(change: Change) -> Deed:
    """Name the deed of a group that comes from the tests' own files, or that tollint cannot judge."""
    if change.kind == "dropped":
        return Deed(cast(Action, change.cause))
    if change.cause == "unreadable":
        return Deed("facts", change.kind)
    what = change.difference.key if change.difference else change.engine or change.cause
    return Deed("facts", change.kind, (what,) if what else ())


def _shared_deed(effect: Effect) -> Deed:
    """Give the deed that heads an effect's block. A whole file counts as one, as does a list of patterns."""
    deed, file = effect.strand.deed, effect.file
    if deed.action in ON_TESTS:
        return deed
    if file.status in ("added", "deleted"):
        return Deed("added" if file.status == "added" else "removed", "file", (file.path,))
    return deed._replace(subject=()) if deed.noun in ("pattern", "exclude") else deed


def _is_stray(effect: Effect) -> bool:
    """Tell whether an edit would only change future tests that another rule's filter describes."""
    strand = effect.strand
    own = {text for rule in (strand.old, strand.new) if rule for text, _ in rule.filters}
    return effect.is_idle and bool(own) and own.isdisjoint(strand.names)


def _badness(effect: Effect) -> tuple[object, ...]:
    return not effect.weakens, bool(effect.dormant), not effect.change.starts_weak, *effect.change.badness
