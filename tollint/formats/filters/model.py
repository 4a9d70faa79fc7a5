"""How GoogleTest applies a filter: any exclude wins, and without a positive pattern all other tests run."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar, Self

from tollint.findings import Finding
from tollint.formats.filters import FILTERS
from tollint.harness import PLATFORMS, Platform
from tollint.matching.dialects import GOOGLETEST
from tollint.rules.diagnosis import Diagnosis, diagnose_dotless
from tollint.rules.format import Aspect
from tollint.rules.model import Rule, Skip, SkipAction, Written
from tollint.rules.ruleset import Ranking, RuleSet, Scope
from tollint.rules.targets import Tagged
from tollint.settings.model import Settings
from tollint.source import Source
from tollint.wording import phrase


class _Pattern(Skip):
    how_to_remove = "remove it"
    is_movable = False
    why: ClassVar[str]

    @classmethod
    def of(cls, source: Source, written: Written) -> Self:
        return cls(written.span, source.position(written.span.start).line, (written,), (), (), cls.why)


class Include(_Pattern):
    """A positive pattern: its tests run, unless an exclude matches them."""

    noun = "pattern"
    how_to_remove = "remove it (without any positive pattern, all tests run)"
    action = SkipAction.NONE
    why = "selected by the filter"


class Exclude(_Pattern):
    """A negative pattern: its tests do not run."""

    noun = "exclude"
    why = "excluded by the filter"


class _Rest(_Pattern):
    """The implied rule that skips every test which no positive pattern matches."""

    noun = "implied exclude"
    why = "matched by no positive pattern"

    @property
    def why_skipped(self) -> str:
        return self.why


class Filter(RuleSet):
    """A loaded GoogleTest filter, from a file or from a string."""

    format = FILTERS
    dialects: ClassVar = dict.fromkeys(PLATFORMS, GOOGLETEST)

    def scopes(self, settings: Settings, *others: Self) -> list[Scope]:
        return [Scope(Tagged.of((), settings))]

    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        return [Ranking(aspect, GOOGLETEST, (*self.ranked[0], *self._rest))] if aspect == "skip" else []

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        """The rules from the strongest down: excludes first, and within a kind, narrow patterns first.

        The order of the lines in the file means nothing.
        """

        def rank(skip: Skip) -> tuple[int, int, int]:
            text = skip.filters[0].text
            return -skip.action, len(text) - text.count("*"), -text.count("*") - text.count("?")

        return [tuple(sorted(self.skips, key=rank))]

    @cached_property
    def _rest(self) -> list[Skip]:
        spans = [skip.header for skip in self.skips if isinstance(skip, Include)]
        return [_Rest.of(self.source, Written("*", span)) for span in spans[:1]]

    @property
    def rules(self) -> list[Rule]:
        return [*self.skips, *self._rest]

    @property
    def entries(self) -> list[Rule]:
        return list(self.skips)

    @property
    def filter_texts(self) -> list[str]:
        return list(dict.fromkeys(rule.filters[0].text for rule in self.rules))

    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        for [written] in (skip.filters for skip in self.skips):
            if diagnosis := _diagnosis(written.text):
                yield diagnosis.finding(self.source, "pattern", written, is_filter=True)._replace(fix=None)


def _diagnosis(text: str) -> Diagnosis | None:
    """Explain why a pattern can never match, or return None if it can."""
    if any(map(str.isspace, text)):
        return Diagnosis("no test name holds a space, a tab or a line end", [], "remove the white space")
    if text.startswith("-"):
        return Diagnosis(
            phrase("only the first `-` excludes, and this one is read as part of a name"), [text[1:]]
        )
    if ":" in text:
        return Diagnosis(
            phrase("`:` does not separate patterns in a file"), [], "write one pattern on each line"
        )
    return diagnose_dotless(text)
