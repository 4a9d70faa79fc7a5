"""Collects the tests that change in the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.model import Cause, Change, Kind, TierCell
from tollint.harness import Platform
from tollint.resolve.grading import Grade
from tollint.resolve.partition import union
from tollint.rules.model import Rule, Skip
from tollint.rules.ruleset import Scope
from tollint.rules.targets import Target


class Way(NamedTuple):
    """How tests change."""

    kind: Kind
    before: Grade | None = None
    after: Grade | None = None
    dtype: str | None = None
    targets: tuple[Target, ...] = ()
    reasons: tuple[str, ...] = ()
    platform: Platform | None = None
    hypothetical: bool = False
    tier: TierCell | None = None
    cause: Cause | None = None
    starts_weak: bool = False

    @property
    def narrowed(self) -> "Way":
        return self._replace(
            before=self.before and self.before.narrowed, after=self.after and self.after.narrowed
        )


class Part(NamedTuple):
    """Tests that change in one way, because of the same rules."""

    way: Way
    rows: BitMap
    old_rules: Sequence[Rule | None] = ()
    new_rules: Sequence[Rule | None] = ()
    tensors: Sequence[str] = ()
    linux_only: BitMap | None = None
    lines: tuple[Sequence[int], Sequence[int]] = ((), ())
    """The lines of the old and the new file to cite, where those of the rules will not do."""
    scope: Scope | None = None
    """The tier and target, for tests that leave or enter a tier."""


@dataclass
class Group:
    way: Way
    parts: list[Part] = field(default_factory=list)
    rows: BitMap = field(default_factory=BitMap)

    def change(self, tests: Sequence[str] = ()) -> Change:
        linux_only = union(part.linux_only for part in self.parts if part.linux_only)
        return Change(
            tests=tests,
            old_lines=sorted({line for part in self.parts for line in _lines(part.old_rules, part.lines[0])}),
            new_lines=sorted({line for part in self.parts for line in _lines(part.new_rules, part.lines[1])}),
            tensors=sorted({tensor for part in self.parts for tensor in part.tensors}),
            linux_only=len(linux_only),
            **self.way._asdict(),
        )


def _lines(rules: Iterable[Rule | None], given: Sequence[int]) -> Iterable[int]:
    return given or (rule.line for rule in rules if rule)


def grouped(parts: Iterable[Part]) -> list[Group]:
    groups: dict[Way, Group] = {}
    for part in parts:
        if part.rows:
            group = groups.setdefault(part.way.narrowed, Group(part.way))
            group.parts.append(part)
            group.rows |= part.rows
    return list(groups.values())


def reasons_of(skips: Iterable[Skip]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(skip.reason for skip in skips))
