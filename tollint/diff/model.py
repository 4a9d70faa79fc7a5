"""What a diff reports.

An *edit* is one thing that the author did, and each of its *effects* is what it does to some tests of one
file. A *change* is a group of tests that change alike, whichever edits caused that. JSON lists the changes,
and the outputs for people list the edits.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from tollint.diff.fingerprint import Fingerprint
from tollint.harness import Platform
from tollint.resolve.arithmetic import crossover, looks_swapped, ratio, ratios
from tollint.resolve.grading import Grade
from tollint.rules.model import Rule, Tolerance
from tollint.rules.targets import Target
from tollint.testcode.findings import Finding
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
    "rewritten",
    "added",
    "removed",
    "unskipped",
    "selected",
    "tightened",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""All kinds of change, the worst first."""

WEAKENING: tuple[Kind, ...] = KINDS[: KINDS.index("rewritten")]
"""The kinds of change that may let more pass, and for which `weakened` stands."""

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
    "new-engine",
    "unreadable",
    "unwatched",
    "duplicate",
]

Status = Literal["modified", "added", "deleted", "renamed", "unchanged"]


# Changes, and their details


class GradeChange(NamedTuple):
    """How some outputs of tests were compared before a change, and how they are compared after it."""

    before: Grade | None = None
    after: Grade | None = None
    dtype: str | None = None
    tensors: Sequence[str] = ()
    """The names of the outputs. For a validator on tests whose outputs are unknown, these are its globs."""
    platform: Platform | None = None
    """This is set on a change that says how Windows differs from Linux."""
    linux_only: int = 0
    """How many of the tests do not change in this way on Windows."""


class TierChange(NamedTuple):
    """The tier that some tests left or entered."""

    name: str
    arch: str | None
    """The arch label as written, or None for the plain tier."""
    platform: Platform | None
    """The platform, or None if the change is the same on both."""
    size_before: int | None
    """How many tests the tier ran. It is None without test names, or if only a build can tell."""
    size_after: int | None
    aliases: tuple[str, ...] = ()
    """Further labels of the tier that change in the same way."""


class FilterChange(NamedTuple):
    """The names that change, where no known test stands for them."""

    filters: Sequence[str] = ()
    example: str | None = None
    """A made-up name that changes in this way."""
    is_hypothetical: bool = False
    """Whether a name must match two unrelated filters to change, which no real test is likely to do."""


class Dormancy(NamedTuple):
    """What is known about a change that touches none of the tests that both sides are known to have."""

    is_unverified: bool
    """Whether the name sources may lack tests that do change."""
    has_new_tests: bool
    """Whether it weakens tests that the same change adds."""
    is_unmatched: bool
    """Whether its filters match no known test at all."""


class Change(NamedTuple):
    """A group of tests that change in the same way."""

    kind: Kind
    tests: Sequence[str] = ()
    """The tests' names in sorted order. In a change by filter there are none."""
    renamed: Mapping[str, str] = {}
    """The old names of those tests that were renamed, by their new names."""
    old_lines: Sequence[int] = ()
    """The lines of the old file that bear on the change."""
    new_lines: Sequence[int] = ()
    cause: Cause | None = None
    reasons: Sequence[str] = ()
    targets: Sequence[Target] = ()
    """The targets on which a skip or a support claim begins or ends."""
    engine: str | None = None
    """The engine that is new, or whose support claim or files changed."""
    starts_weak: bool = False
    """Whether an edited rule skips or loosens tests that are new, or that do not exist yet."""
    grades: GradeChange = GradeChange()
    tier: TierChange | None = None
    difference: Difference | None = None
    """The key that changed, and both its values, if tollint does not model that key."""
    by_filter: FilterChange = FilterChange()
    dormancy: Dormancy | None = None
    """This is set if no known test changes."""
    code: Finding | None = None
    """What was found, if the change is one in test code."""
    stamp: str = ""
    """What stands for the new value, where no other field holds that as data. It only feeds the id."""
    id: str = ""
    """The id of the edit that caused it, or of all such edits together."""
    accepted: str | None = None
    """The reason, if records that the same change adds accept all those edits."""
    duplicate_of: Mapping[str, str] = {}
    """For each test that was removed as an exact duplicate, the test that stays."""

    @property
    def tolerances(self) -> tuple[Tolerance, Tolerance] | None:
        """The old and the new tolerance, if this is a change between two known ones."""
        before, after = self.grades.before, self.grades.after
        if self.kind != "validator" and before and after and before.tolerance and after.tolerance:
            return before.tolerance, after.tolerance
        return None

    @property
    def factor(self) -> float | None:
        """The ratio of the value that rose most, or for `tightened` fell most. A rise from 0 is infinite."""
        before, after = self.grades.before, self.grades.after
        if self.code:
            return self.code.factor
        if self.kind == "validator" and before and after:
            old, new = before.validator.rms_threshold, after.validator.rms_threshold
            return ratio(old, new) if old and new else None
        if not self.tolerances:
            return None
        both = ratios(*self.tolerances)
        return min(both) if self.kind == "tightened" else max(both)

    @property
    def crossover(self) -> float | None:
        """The size of a reference value at which a `mixed` change allows the same error as before."""
        return crossover(*self.tolerances) if self.kind == "mixed" and self.tolerances else None

    @property
    def looks_swapped(self) -> bool:
        return self.tolerances is not None and looks_swapped(*self.tolerances)

    @property
    def may_let_more_pass(self) -> bool:
        """Whether a test that changes in this way can pass, or be left out, where it could not before."""
        is_tighter_rms = self.kind == "validator" and self.factor is not None and self.factor < 1
        return self.kind in WEAKENING and not is_tighter_rms

    @property
    def may_ease_future_tests(self) -> bool:
        """Whether a rule would make a future test that matches the filters easier to pass than before."""
        is_no_looser = self.factor is not None and self.factor <= 1
        return self.may_let_more_pass and self.kind != "restored" and not is_no_looser

    @property
    def gravity(self) -> tuple[bool, int, float]:
        """A key that sorts changes by what they do to a test, the worst first."""
        factor = 1 if self.factor is None else self.factor
        size = factor if self.kind == "tightened" else -factor
        return self.by_filter.is_hypothetical, KINDS.index(self.kind), size

    @property
    def badness(self) -> tuple[bool, int, float, int, int]:
        """A key that sorts the worst change first, and of equal ones that with more targets and tests."""
        return *self.gravity, -len(self.targets), -len(self.tests)


# Edits, and their effects

Verb = Literal[
    "added",
    "removed",
    "refiltered",
    "changed",
    "reordered",
    "relabelled",
    "unlisted",
    "unshared",
    "introduced",
    "deduplicated",
    "created",
    "deleted",
    "disabled",
    "unloadable",
    "renamed",
    "edited",
    "facts",
    "coded",
    "narrowed",
]
ON_TESTS: tuple[Verb, ...] = ("created", "deleted", "disabled", "unloadable", "renamed", "edited", "facts")
"""These are done to tests. Of the other verbs, `coded` is done to test code, `narrowed` to settings,
`introduced` to an engine and the rest to rule files."""


class Action(NamedTuple):
    """What the author did, and to what. The same edit in two files has equal actions."""

    verb: Verb
    noun: str = ""
    """The kind of thing that was edited: a kind of rule, `pattern`, `exclude`, `tier` or `file`."""
    subject: tuple[str, ...] = ()
    """What tells that thing from others: a rule's filters, a tier's key or a path."""
    old: tuple[str, ...] = ()
    """The filters, archs, tensors or labels that it had and has no longer."""
    new: tuple[str, ...] = ()
    outcome: object = None
    """The values that a changed rule has now."""


class ComparedFile(NamedTuple):
    """A file that a diff has compared."""

    path: str
    status: Status = "modified"
    """What happened to the file itself. Its tests can change though it does not."""
    old_path: str | None = None
    targets: Sequence[Target] = ()
    """All the targets that were considered."""
    has_names: bool = True
    remarks: Sequence[str] = ()
    engines: Sequence[str] = ()
    """The names of the engines that the file serves."""


class Risk(IntEnum):
    """Whose failures an effect may hide. The gate and every output go by this."""

    PRESENT_TESTS = 0
    FUTURE_TESTS = 1
    UNKNOWN = 2
    NONE = 3


class Effect(NamedTuple):
    """What one edit does to some tests of one file."""

    file: ComparedFile
    change: Change
    action: Action
    names: Sequence[str]
    """Those of the change's tests, or else of its filters, that this edit accounts for."""
    old_rule: Rule | None = None
    """The edited rule as it was. If tests were edited, this is the rule that they were under."""
    new_rule: Rule | None = None
    still_in: tuple[str, ...] | None = None
    """The tiers that still run all the tests that leave one. It is None if the tests fare differently."""
    example: str | None = None
    """A name that a test could have and that changes in this way, if the change is by filter."""
    displaced: Sequence[Rule] = ()
    """The other rules that decided for these tests before."""
    comment: str = ""
    """What the author wrote above or inside the new override, if the edit is of one."""
    fingerprint: Fingerprint = Fingerprint({})
    accepted: str | None = None
    """The reason, if a record that the same change adds accepts the edit."""

    @property
    def bears_on_present_tests(self) -> bool:
        """Whether tests of today change, or may change where tollint cannot see them."""
        return self.change.dormancy is None or self.change.dormancy.is_unverified

    @property
    def risk(self) -> Risk:
        if self.change.may_let_more_pass and self.bears_on_present_tests:
            return Risk.PRESENT_TESTS
        if self.change.kind == "rewritten":
            return Risk.UNKNOWN
        return Risk.FUTURE_TESTS if self.change.starts_weak else Risk.NONE

    @property
    def is_idle(self) -> bool:
        """Whether it is certain that no test changes, be it an old one or one that the change adds."""
        dormancy = self.change.dormancy
        return dormancy is not None and not (dormancy.is_unverified or dormancy.has_new_tests)

    @property
    def rule(self) -> Rule | None:
        """The rule that begins or ceases to apply to the tests."""
        return self.old_rule if self.change.kind in ("unskipped", "removed") else self.new_rule


@dataclass(frozen=True)
class Edit:
    """One thing that the author did, with its effects in all files, the worst first."""

    action: Action
    effects: Sequence[Effect]

    @property
    def risk(self) -> Risk:
        return min(effect.risk for effect in self.effects)

    @property
    def accepted(self) -> str | None:
        return self.effects[0].accepted

    @property
    def ids(self) -> list[str]:
        """The ids by which it can be accepted. Like edits in several places have one each."""
        risky = [effect for effect in self.effects if effect.risk != Risk.NONE]
        return list(dict.fromkeys(effect.change.id for effect in risky or self.effects))

    @cached_property
    def tests(self) -> Sequence[str]:
        """The names of all the tests that it changes, in sorted order."""
        return names_in(effect for effect in self.effects if effect.change.tests)

    @cached_property
    def former_names(self) -> dict[str, str]:
        """The old names of the renamed tests, by their new ones."""
        names: dict[str, str] = {}
        for effect in self.effects:
            names.update(effect.change.renamed)
        return names


def names_in(effects: Iterable[Effect]) -> Sequence[str]:
    """Return the tests or filters of some effects, each once, however many engines and tiers share it."""
    lists = list({id(effect.names): effect.names for effect in effects}.values())
    return lists[0] if len(lists) == 1 else sorted(set().union(*lists))


# Whole diffs


class FileDiff(NamedTuple):
    """One compared file, and the effects on its tests."""

    file: ComparedFile
    effects: Sequence[Effect] = ()

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def changes(self) -> list[Change]:
        """The changes to tests or, without test names, to filters. The worst comes first."""
        changes = [change for change in self._all_changes() if not change.dormancy]
        return sorted(
            changes, key=lambda change: (change.badness, list(change.tests[:1]), change.by_filter.filters)
        )

    @property
    def dormant_changes(self) -> list[Change]:
        """The changes that touch no known test."""
        return [change for change in self._all_changes() if change.dormancy]

    def _all_changes(self) -> Iterable[Change]:
        return {id(effect.change): effect.change for effect in self.effects}.values()

    @property
    def badness(self) -> tuple[object, ...]:
        """A key that sorts the file with the worst change first."""
        changes = self.changes
        return (*changes[0].badness, self.path) if changes else (True, math.inf, 0, 0, 0, self.path)

    def with_file(self, **fields: Any) -> "FileDiff":
        """Return this diff with some other fields of its `ComparedFile`."""
        file = self.file._replace(**fields)
        return FileDiff(file, [effect._replace(file=file) for effect in self.effects])

    def with_changes(self, replacements: Iterable[tuple[Change, Change | None]]) -> "FileDiff":
        """Return this diff with new changes in the place of some old ones. None takes a change out."""
        by_identity = {id(old): new for old, new in replacements}
        effects = []
        for effect in self.effects:
            change = by_identity.get(id(effect.change), effect.change)
            if change is not None:
                effects.append(effect._replace(change=change))
        return FileDiff(self.file, effects)


class Diff(NamedTuple):
    """All that a change does to tests."""

    old_label: str
    new_label: str
    files: Sequence[FileDiff]
    """The files that were compared, the worst first."""
    edits: Sequence[Edit]
    """What the author did in those files, the worst first."""
    remarks: Sequence[str] = ()
    compared: Mapping[str, int] = {}
    """How many rule files of each format were compared, and under `test` how many tests."""
    unjudged: Sequence[str] = ()
    """The files in which the code or the inputs of tests changed. tollint does not judge those."""
    untouched: int = 0
    """How many rule files were not compared, since the change bears neither on them nor on their tests."""
    test_code: Sequence[str] = ()
    """The files of test code that changed, and were compared."""

    @property
    def changes(self) -> list[Change]:
        return [change for file in self.files for change in file.changes]
