"""What a diff reports."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from tollint.harness import Platform
from tollint.resolve.arithmetic import crossover, looks_swapped, ratio, ratios
from tollint.resolve.dtypes import count_dtypes
from tollint.resolve.grading import Grade
from tollint.rules.model import Rule, Tolerance
from tollint.rules.targets import Target
from tollint.unknown_keys import Difference

Kind = Literal[
    "dropped",
    "uncompared",
    "loosened",
    "mixed",
    "skipped",
    "deselected",
    "unclaimed",
    "overridden",
    "validator",
    "restored",
    "undecided",
    "added",
    "removed",
    "unskipped",
    "selected",
    "tightened",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The worst first."""

Cause = Literal[
    "deleted",
    "disabled",
    "unloadable",
    "enforcement-level",
    "output",
    "metadata",
    "label",
    "renamed",
    "pattern",
    "expected-failure",
    "flaky",
    "unreadable",
]

Status = Literal["modified", "added", "deleted", "renamed", "unchanged"]

WEAKENING: tuple[Kind, ...] = KINDS[: KINDS.index("added")]
"""Those that may let more pass."""


class TierCell(NamedTuple):
    """The tier that tests left or entered."""

    name: str
    arch: str | None
    """The arch label as written, or None for the plain tier."""
    platform: Platform | None
    """None if the change is the same on every platform."""
    size_before: int | None
    """How many tests the tier ran. None without test names, or if only a build can tell."""
    size_after: int | None
    aliases: tuple[str, ...] = ()
    """Further labels of the tier that change in the same way."""

    def __str__(self) -> str:
        where = "/".join(filter(None, (self.arch, self.platform)))
        return f"{self.name} on {where}" if where else self.name


Action = Literal[
    "added",
    "removed",
    "refiltered",
    "changed",
    "reordered",
    "relabelled",
    "unlisted",
    "created",
    "deleted",
    "disabled",
    "unloadable",
    "renamed",
    "edited",
    "facts",
]
"""The first seven are done to rules, tiers or whole files, and the others to tests."""


class Deed(NamedTuple):
    """One thing that the author of a change did. The same edit in two files gives equal deeds."""

    action: Action
    noun: str = ""
    """What kind of thing was edited: a kind of rule, `pattern`, `exclude`, `tier` or `file`."""
    subject: tuple[str, ...] = ()
    """Which one: a rule's filters, a tier's key or a path."""
    old: tuple[str, ...] = ()
    """The filters, archs, tensors or labels that it had and has no longer."""
    new: tuple[str, ...] = ()
    outcome: object = None
    """The values that a changed rule has now."""


class Strand(NamedTuple):
    """Those tests of a group that change through one deed."""

    deed: Deed
    names: Sequence[str]
    """Tests, or filters in a diff by filter."""
    old: Rule | None = None
    """The edited rule as it was. For a deed on tests, the rule that they were under."""
    new: Rule | None = None
    still_in: tuple[str, ...] | None = None
    """For tests that leave a tier, the tiers that still run them all. None if they fare differently."""
    example: str | None = None
    """In a diff by filter, a name that a test could have and that changes so."""

    @property
    def is_by_own_filter(self) -> bool:
        """In a diff by filter, whether the names are among the filters that the edited rule has now."""
        return self.new is not None and any(text in self.names for text, _ in self.new.filters)


@dataclass
class Change:
    """A group of tests that change in the same way."""

    kind: Kind
    tests: Sequence[str] = ()
    """Sorted. Empty in a diff by filter."""
    before: Grade | None = None
    after: Grade | None = None
    old_lines: Sequence[int] = ()
    """Of the responsible rules, in the old file."""
    new_lines: Sequence[int] = ()
    tensors: Sequence[str] = ()
    """Names where the outputs are known. Otherwise, for a validator, the globs."""
    dtype: str | None = None
    targets: Sequence[Target] = ()
    reasons: Sequence[str] = ()
    platform: Platform | None = None
    """Set on a group that says how Windows differs."""
    linux_only: int = 0
    """How many of the tests do not change in this way on Windows."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Old names by new ones."""
    filters: Sequence[str] = ()
    """In a diff by filter, which names are meant."""
    example: str | None = None
    """In a diff by filter, a made-up name that changes in this way."""
    hypothetical: bool = False
    tier: TierCell | None = None
    cause: Cause | None = None
    engine: str | None = None
    """For `unclaimed`."""
    difference: Difference | None = None
    """For `undecided`, the key that changed and its values."""
    starts_weak: bool = False
    """For `added`, whether the same change edits a rule so that it skips or loosens these tests."""
    strands: Sequence[Strand] = field(default=(), compare=False, repr=False)
    """Which edit changed which tests. Empty where the group's own file and cause say that."""

    @property
    def weakens(self) -> bool:
        """Whether it may let more pass."""
        is_tighter_rms = self.kind == "validator" and self.factor is not None and self.factor < 1
        return self.kind in WEAKENING and not is_tighter_rms

    @property
    def tolerances(self) -> tuple[Tolerance, Tolerance] | None:
        """Before and after, for the kinds that compare two."""
        if self.kind == "validator" or not (self.before and self.after):
            return None
        before, after = self.before.tolerance, self.after.tolerance
        return (before, after) if before and after else None

    @property
    def factor(self) -> float | None:
        """The ratio of the value that rose most, or for `tightened` fell most. Infinite for a rise from 0."""
        if self.kind == "validator" and self.before and self.after:
            old, new = self.before.validator.rms_threshold, self.after.validator.rms_threshold
            return ratio(old, new) if old and new else None
        if not self.tolerances:
            return None
        return (min if self.kind == "tightened" else max)(ratios(*self.tolerances))

    @property
    def crossover(self) -> float | None:
        return crossover(*self.tolerances) if self.kind == "mixed" and self.tolerances else None

    @property
    def looks_swapped(self) -> bool:
        return self.tolerances is not None and looks_swapped(*self.tolerances)

    @cached_property
    def dtypes(self) -> dict[str | None, int]:
        """How many tests have each dtype: by their graphs, else by their names. None counts the unknown."""
        return {self.dtype: len(self.tests)} if self.dtype else count_dtypes(self.tests)

    @property
    def badness(self) -> tuple[bool, int, float, int, int]:
        """Sorts the worst first."""
        factor = 1 if self.factor is None else self.factor
        size = -factor if self.kind != "tightened" else factor
        return self.hypothetical, KINDS.index(self.kind), size, -len(self.targets), -len(self.tests)


class Dormant(NamedTuple):
    """An edit that changes no known test."""

    change: Change
    """By filter. The default of the known tests that it matches stands in for that of future tests."""
    unverified: bool
    """Whether the name sources may lack tests that it does change."""
    has_new_tests: bool = False
    """Whether it weakens tests that the same change adds."""
    is_unmatched: bool = False
    """Whether its filters match no known test at all."""

    @property
    def may_be_weaker(self) -> bool:
        """Whether a test that its filters match may pass more easily than before the edit."""
        change = self.change
        is_no_looser = change.factor is not None and change.factor <= 1
        return change.weakens and change.kind != "restored" and not is_no_looser

    @property
    def weakens_later(self) -> bool:
        """Whether an edited rule skips or loosens new or future tests. Removing a dead filter does not."""
        is_by_rule = any(strand.is_by_own_filter for strand in self.change.strands)
        return self.may_be_weaker and (self.has_new_tests or is_by_rule)


class FileDiff(NamedTuple):
    path: str
    changes: Sequence[Change]
    """The worst first."""
    targets: Sequence[Target] = ()
    """All that were considered."""
    has_names: bool = True
    dormant: Sequence[Dormant] = ()
    status: Status = "modified"
    """Of the file itself. Its tests can change though it does not."""
    old_path: str | None = None
    remarks: Sequence[str] = ()
    engines: Sequence[str] = ()
    """The names of those that the file serves."""


class Diff(NamedTuple):
    old_label: str
    new_label: str
    files: Sequence[FileDiff]
    """Those that were compared, the worst first."""
    remarks: Sequence[str] = ()
    compared: Mapping[str, int] = {}
    """How many rule files of each format were compared, and under `test` how many tests."""
    unjudged: Sequence[str] = ()
    """The files in which the code or the inputs of tests changed. tollint does not judge those."""
    untouched: int = 0
    """How many rule files were not compared, since the change bears neither on them nor on their tests."""

    @property
    def changes(self) -> list[Change]:
        return [change for file in self.files for change in file.changes]


def worst_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (change.badness, change.tests[:1], change.filters))


def file_badness(file: FileDiff) -> tuple[object, ...]:
    return (*file.changes[0].badness, file.path) if file.changes else (True, math.inf, 0, 0, 0, file.path)
