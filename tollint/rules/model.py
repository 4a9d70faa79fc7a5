"""A config's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tollint.findings import Finding
from tollint.harness import ALLCLOSE, RMS, float32
from tollint.source import Source, Span
from tollint.wording import number


class Written(NamedTuple):
    """A string from a file, and where it stands there."""

    text: str
    span: Span


class Tolerance(NamedTuple):
    """Values as written. Compare `narrowed` ones."""

    atol: float
    rtol: float

    @property
    def narrowed(self) -> "Tolerance":
        return Tolerance(float32(self.atol), float32(self.rtol))

    def __str__(self) -> str:
        return f"atol {number(self.atol)}, rtol {number(self.rtol)}"


class Validator(NamedTuple):
    name: str = ALLCLOSE
    rms_threshold: float | None = None

    @property
    def narrowed(self) -> "Validator":
        return Validator(self.name, self.rms_threshold and float32(self.rms_threshold))

    def __str__(self) -> str:
        return f"{RMS} {number(self.rms_threshold)}" if self.rms_threshold else self.name


@dataclass(eq=False, repr=False)
class Rule:
    """One entry. Of a plain `Rule`, only the filters are known."""

    noun: ClassVar[str] = "entry"

    header: Span
    line: int
    filters: tuple[Written, ...]

    @property
    def effect(self) -> object:
        """Equal for two rules of one kind that treat a test alike."""
        return None

    def applies_on(self, platform: str) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self.noun} on line {self.line}>"


@dataclass(eq=False, repr=False)
class Override(Rule):
    noun = "override"

    tolerance: Tolerance

    @property
    def effect(self) -> Tolerance:
        return self.tolerance.narrowed

    def __str__(self) -> str:
        return str(self.tolerance)


@dataclass(eq=False, repr=False)
class ValidatorOverride(Rule):
    noun = "validator override"

    tensors: tuple[Written, ...]
    validator: Validator

    @property
    def effect(self) -> Validator:
        return self.validator.narrowed

    def __str__(self) -> str:
        return str(self.validator)


@dataclass(eq=False, repr=False)
class Skip(Rule):
    noun = "skip"

    archs: tuple[Written, ...]
    platforms: tuple[Written, ...]
    reason: str

    def applies(self, device: str, platform: str) -> bool:
        return self.applies_on(platform) and (
            not self.archs or any(arch.text in device for arch in self.archs)
        )

    def applies_on(self, platform: str) -> bool:
        return not self.platforms or any(written.text == platform for written in self.platforms)

    def __str__(self) -> str:
        return self.reason


class Config(NamedTuple):
    """Each kind of rule is in the file's order."""

    source: Source
    overrides: Sequence[Override] = ()
    validators: Sequence[ValidatorOverride] = ()
    skips: Sequence[Skip] = ()
    lists: Sequence[Rule] = ()
    """Entries of which only the filters count: those that the harness refuses, or a tier file's lists."""
    faults: Sequence[Finding] = ()
    blocks: Sequence[Span] = ()
    """What a comment can describe: see `Layout.blocks`."""
    comments: Sequence[Span] = ()

    @property
    def rules(self) -> list[Rule]:
        return [*self.overrides, *self.validators, *self.skips]

    @property
    def entries(self) -> list[Rule]:
        return [*self.rules, *self.lists]

    @property
    def filter_texts(self) -> list[str]:
        return list(dict.fromkeys(written.text for entry in self.entries for written in entry.filters))

    @property
    def fatal_faults(self) -> list[Finding]:
        """Those with which the harness cannot run the tests."""
        return [fault for fault in self.faults if fault.check in ("invalid-toml", "invalid-config")]

    def skips_on(self, device: str, platform: str) -> tuple[Skip, ...]:
        return tuple(skip for skip in self.skips if skip.applies(device, platform))

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        """The rules of each kind, from the one that beats all others down."""
        return [tuple(reversed(self.overrides)), tuple(reversed(self.validators)), tuple(self.skips)]
