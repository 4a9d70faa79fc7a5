"""The kinds of rule, and the patterns by which a proof sees one."""

from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, NamedTuple

from tollint.harness import ALLCLOSE, RMS, float32
from tollint.matching.dialects import Dialect, filter_patterns
from tollint.matching.pattern import Pattern
from tollint.source import Span
from tollint.wording import number


class Written(NamedTuple):
    """A string from a file, and where it stands there."""

    text: str
    span: Span


class Tolerance(NamedTuple):
    """An atol and an rtol as they are written. Compare `narrowed` ones."""

    atol: float
    rtol: float

    @property
    def narrowed(self) -> "Tolerance":
        """The same values as the harness holds them, in float32."""
        return Tolerance(float32(self.atol), float32(self.rtol))

    def __str__(self) -> str:
        return f"atol {number(self.atol)}, rtol {number(self.rtol)}"


class Validator(NamedTuple):
    """The way in which an output is compared with its reference."""

    name: str = ALLCLOSE
    rms_threshold: float | None = None

    @property
    def narrowed(self) -> "Validator":
        return Validator(self.name, self.rms_threshold and float32(self.rms_threshold))

    def __str__(self) -> str:
        return f"{RMS} {number(self.rms_threshold)}" if self.rms_threshold else self.name


class SkipAction(IntEnum):
    """What a skip does to its tests, from the strictest to the most lenient."""

    NONE = 0
    """The test runs and must pass. Such a rule exempts it from the skips below."""
    RETRY = 1
    FAIL = 2
    SKIP = 3


@dataclass(eq=False, repr=False)
class Rule:
    """One entry of a rule file, with its filters. Each subclass adds what the entry does to its tests."""

    noun: ClassVar[str] = "entry"
    how_to_remove: ClassVar[str] = "remove the whole entry"
    is_movable: ClassVar[bool] = True
    """Whether its place in the file decides its rank."""

    header: Span
    line: int
    filters: tuple[Written, ...]

    @property
    def effect(self) -> object:
        """A value that is equal for two rules of one kind if they treat a test alike."""
        return None

    @property
    def conditions(self) -> tuple[str, ...]:
        """What a diff shows of it apart from its filters, such as its archs or its tensors."""
        return ()

    @property
    def distinct_filters(self) -> list[Written]:
        """The filters, without the repeats of an earlier one."""
        firsts = {written.text: written for written in reversed(self.filters)}
        return [written for written in self.filters if firsts[written.text] is written]

    @property
    def has_independent_filters(self) -> bool:
        """Whether a filter can be taken out without changing what the others mean."""
        return True

    def applies_on(self, platform: str) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self.noun} on line {self.line}>"


@dataclass(eq=False, repr=False)
class Override(Rule):
    """A rule that gives its tests another tolerance."""

    noun = "override"

    tolerance: Tolerance

    @property
    def effect(self) -> Tolerance:
        return self.tolerance.narrowed

    def __str__(self) -> str:
        return str(self.tolerance)


@dataclass(eq=False, repr=False)
class ValidatorOverride(Rule):
    """A rule that gives some outputs of its tests another validator."""

    noun = "validator override"

    tensors: tuple[Written, ...]
    validator: Validator

    @property
    def effect(self) -> Validator:
        return self.validator.narrowed

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(text for text, _ in self.tensors)

    def __str__(self) -> str:
        return str(self.validator)


@dataclass(eq=False, repr=False)
class Skip(Rule):
    """A rule that says whether tests run and must pass. By default it keeps them from running."""

    noun = "skip"
    action = SkipAction.SKIP

    archs: tuple[Written, ...]
    platforms: tuple[Written, ...]
    reason: str

    @property
    def effect(self) -> str | None:
        return None if self.action is SkipAction.SKIP else self.action.name

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(text for text, _ in (*self.archs, *self.platforms))

    @property
    def devices(self) -> list[str]:
        """Device names that stand for all on which the skip applies: its `archs`, or "" for any device."""
        return [text for text, _ in self.archs] or [""]

    @property
    def why_skipped(self) -> str:
        return f"skipped by line {self.line}"

    def applies(self, device: str, platform: str) -> bool:
        """Tell whether the skip holds on a device, given by its raw name, and on a platform."""
        return self.applies_on(platform) and (
            not self.archs or any(arch.text in device for arch in self.archs)
        )

    def applies_on(self, platform: str) -> bool:
        return not self.platforms or any(written.text == platform for written in self.platforms)

    def __str__(self) -> str:
        return self.reason


@dataclass(eq=False, repr=False)
class Selector(Rule):
    """A pattern that brings tests into a tier, or keeps them out of it."""

    noun = "pattern"
    runs: bool
    is_implied: bool = False
    """Whether the test program has this rule built in, so that no file spells it."""

    @property
    def effect(self) -> bool:
        return self.runs


JOINT = "\u0100"
"""Joins a test's name to a tensor's. It is no byte, so no name holds it and no wildcard gives it."""


def rule_patterns(rule: Rule, dialect: Dialect) -> list[tuple[Pattern, Written]]:
    """Return a rule's patterns, each with the filter that it comes from.

    Each pattern of a validator override matches a test's name and a tensor's, joined into one.
    """
    tests = [
        (pattern, written) for written in rule.filters for pattern in filter_patterns(written.text, dialect)
    ]
    if not isinstance(rule, ValidatorOverride):
        return tests
    tensors = [pattern for written in rule.tensors for pattern in filter_patterns(written.text, dialect)]
    return [
        (Pattern.of([*test.tokens, JOINT, *tensor.tokens]), written)
        for test, written in tests
        for tensor in tensors
    ]
