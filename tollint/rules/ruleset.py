"""A rule file once it is read. For each scope it gives rankings, and in a ranking the first match wins."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

from tollint.findings import Finding, Severity
from tollint.harness import Platform
from tollint.matching.dialects import Dialect
from tollint.rules.format import Aspect, RuleFormat
from tollint.rules.model import Override, Rule, Skip, ValidatorOverride, Written
from tollint.rules.targets import Target
from tollint.settings.model import Settings
from tollint.source import START, Edit, Source, Span
from tollint.syntax.comments import own_comment
from tollint.unknown_keys import UnknownKey


class Scope(NamedTuple):
    """One situation in which tests run: a target, and also a tier if the file has tiers."""

    target: Target
    tier: str | None = None
    """A label that CI asks for, or a tier's key."""
    goes_by: Literal["key", "label", "either"] = "key"
    is_alias: bool = False
    """Whether it is just one more label of a tier, which needs no group if it changes as the tier does."""


class TierRun(NamedTuple):
    """One run of the test program that CI can start: a tier, or its variant for an arch."""

    tier: str
    arch: str | None
    """The arch label as written, or None for the plain tier."""
    places: tuple[Span, ...]
    """Where the file sets it up, the most telling place first."""
    gtest_filter: str | None
    """None if the arch's blocks leave the tier out, so that CI finds nothing to run."""
    labels: tuple[str, ...] = ()
    """Those under which CI runs it."""
    has_data_file: bool = False
    """Whether a file that tollint does not read chooses its cases."""


class Ranking(NamedTuple):
    """The rules that compete to decide one aspect of a test, from the one that beats all others down."""

    aspect: Aspect
    dialect: Dialect
    rules: tuple[Rule, ...]
    tier_run: TierRun | None = None
    """The tier run that a selection is for."""


class Section(NamedTuple):
    """A part of a file, with those of its keys that the format does not model."""

    marks: frozenset[str]
    """What tells it from the other parts in any version.

    The more two parts share, the likelier they are one.
    """
    line: int
    unread: Mapping[str, UnknownKey]
    rules: Sequence[Rule] = ()
    """Those that say which tests it bears on."""
    is_harmless_if_new: bool = False
    is_modelled_if_gone: bool = False
    tier: str | None = None
    """The key of the tier that it sets up."""


@dataclass(eq=False)
class RuleSet(ABC):
    """A loaded rule file, with each kind of rule in the file's order. Each format has a subclass."""

    format: ClassVar[RuleFormat]
    dialects: ClassVar[Mapping[Platform, Dialect]]
    kept_filters: ClassVar[Collection[str]] = ()
    """Filters that files of this format hold on purpose, whether or not they match a test."""
    comment_mark: ClassVar[str] = "#"
    severities: ClassVar[Mapping[str, Severity]] = {}
    """The checks that have another level in files of this format, unless the settings give one."""

    source: Source
    overrides: Sequence[Override] = ()
    validators: Sequence[ValidatorOverride] = ()
    skips: Sequence[Skip] = ()
    lists: Sequence[Rule] = ()
    """Entries of which only the filters count: those that the harness refuses, or a tier file's lists."""
    faults: Sequence[Finding] = ()
    blocks: Sequence[Span] = ()
    """The parts of the file that a comment can describe."""
    comments: Sequence[Span] = ()
    fatal_faults: Sequence[Finding] = ()
    """Those of the faults with which the program that reads the file cannot run the tests."""
    sections: Callable[[], Sequence[Section]] = tuple
    """Lists the parts of the file, with what was left unread in each. Only a diff asks."""
    headline: Span = START
    """Where a finding about the file as a whole points."""
    foreign: str | None = None
    """What the file holds in place of rules, if it is meant for a program that tollint does not model."""
    unknown_defaults: frozenset[str] = frozenset()
    """The node types for which the program that reads this file does not use the table of defaults."""

    @abstractmethod
    def scopes(self, settings: Settings, *others: Self) -> list[Scope]:
        """List the targets and tiers in use on which this file, or another version, may act differently."""

    @abstractmethod
    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        """Return the rules that decide an aspect. A selection has one ranking for each run of the tier."""

    @abstractmethod
    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        """Report each value that can never match. Such a finding is wrong if a known test does match it."""

    def asked_scopes(self, settings: Settings, old: Self) -> list[Scope]:
        """List the scopes that CI asks for in this version or an old one, which a diff compares."""
        return self.scopes(settings, old)

    def variant_for(self, target: Target) -> str | None:
        """Return the arch label whose version of the tiers CI runs on a target, or None for the usual one."""
        return None

    def removal(self, entry: Rule, written: Written) -> tuple[Edit, ...]:
        """Return the edits that take a filter out of its entry, or none if that cannot be done safely."""
        return ()

    def decides(self, aspect: Aspect) -> bool:
        """Tell whether files of this format have rules for an aspect."""
        return aspect in self.format.aspects

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        """The rules of each kind that keep one order in all scopes, from the strongest down."""
        return []

    @property
    def rules(self) -> list[Rule]:
        """All the rules that can win a test."""
        return [*self.overrides, *self.validators, *self.skips]

    @property
    def entries(self) -> list[Rule]:
        """Everything in the file that has filters, whether or not it can win a test."""
        return [*self.rules, *self.lists]

    @property
    def unseen_by_sources(self) -> Sequence[str]:
        """The filters for tests that their program names at run time, so that only a listing has them."""
        return ()

    @property
    def stray_includes(self) -> Sequence[Written]:
        """The filters that select tests, but seem to be excludes that lack their `-`."""
        return ()

    @cached_property
    def filter_texts(self) -> list[str]:
        """Every glob that an entry or a ranking holds."""
        return list(dict.fromkeys(written.text for entry in self.entries for written in entry.filters))

    def emptied(self) -> Self:
        """Return a file of the same name and format that has no rules."""
        return type(self)(Source(self.source.path, ""))

    def comment_on(self, rule: Rule) -> str:
        """Return the words of an entry's own comment."""
        index = bisect_right(self.blocks, rule.header.start, key=lambda block: block.start)
        is_a_table = index > 0 and self.blocks[index - 1].start == rule.header.start
        return own_comment(self.source, self.comments, self.blocks[index - 1] if is_a_table else rule.header)

    def line_of(self, span: Span) -> int:
        return self.source.position(span.start).line
