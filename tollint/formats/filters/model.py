"""How GoogleTest applies a filter: any exclude wins, and without a positive pattern all other tests run."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar, Self

from tollint.findings import Finding
from tollint.formats.filters import FILTERS
from tollint.formats.filters.dialect import CHROMIUM
from tollint.harness import PLATFORMS, Platform
from tollint.matching.dialects import GOOGLETEST, parse
from tollint.matching.prove import may_share_a_name
from tollint.rules.diagnosis import Diagnosis, diagnose_characters, diagnose_dotless, diagnose_ends
from tollint.rules.format import Aspect
from tollint.rules.lines import BYTE_ORDER_MARK, WITHOUT_THE_MARK, within_limit
from tollint.rules.model import Rule, Skip, SkipAction, Written
from tollint.rules.ruleset import Ranking, RuleSet, Scope
from tollint.rules.targets import Tagged
from tollint.settings.model import Settings
from tollint.source import Source
from tollint.wording import phrase, quoted

_FALSE_MINUS = re.compile(r"[=!~\u2010-\u2015\u2212]+\s*(?=[\w*])")
"""What people type or paste in place of a `-`."""


class _Pattern(Skip):
    how_to_remove = "remove it"
    is_movable = False
    why: ClassVar[str]

    @classmethod
    def of(cls, source: Source, written: Written) -> Self:
        line = source.position(written.span.start).line
        return cls(written.span, line, (within_limit(source, written),), (), (), cls.why)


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
    """A loaded filter, as GoogleTest itself reads it from a string."""

    format = FILTERS
    dialects: ClassVar = dict.fromkeys(PLATFORMS, GOOGLETEST)

    def scopes(self, settings: Settings, *others: Self) -> list[Scope]:
        return [Scope(Tagged.of((), settings))]

    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        if aspect != "skip":
            return []
        return [Ranking(aspect, self.dialects["linux"], (*self.ranked[0], *self._rest))]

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
        findings = {}
        for rule in self.skips:
            if finding := self._why_unmatchable(rule):
                findings[rule] = finding._replace(fix=None)
        includes = [rule for rule in self.skips if isinstance(rule, Include)]
        if includes and all(rule in findings for rule in includes):
            first = findings[includes[0]]
            message = phrase("{}, so no test runs at all", first.message)
            findings[includes[0]] = first._replace(message=message)
        yield from findings.values()

    def _why_unmatchable(self, rule: Skip) -> Finding | None:
        [written] = rule.filters
        if isinstance(rule, Include) and not written.text.strip(":"):
            message = "the positive part of the filter holds no pattern"
            remedy = phrase("write `*` there to run every test that is not excluded")
            return Finding("unmatchable", self.source, written.span, message, remedy, "no pattern")
        diagnosis = self._diagnosis(rule, written.text)
        return diagnosis.finding(self.source, "pattern", written, is_filter=True) if diagnosis else None

    def _diagnosis(self, rule: Skip, text: str) -> Diagnosis | None:
        """Explain why a pattern can never match, or return None if it can."""
        if text.startswith("-"):
            cause = phrase("only the first `-` excludes, and this one is read as part of a name")
            return Diagnosis(cause, [text[1:]])
        if isinstance(rule, Include) and (sign := _FALSE_MINUS.match(text)):
            cause = phrase("only `-` excludes, and {} is read as part of a name", quoted(sign[0].strip()))
            return Diagnosis(cause, [], phrase("put it after the filter's first `-`, without that sign"))
        return diagnose_characters(text) or diagnose_dotless(text) or diagnose_ends(text)


class FilterFile(Filter):
    """A loaded filter file, which Chromium's launcher applies in GoogleTest's place."""

    dialects: ClassVar = dict.fromkeys(PLATFORMS, CHROMIUM)

    @cached_property
    def stray_includes(self) -> list[Written]:
        """The positive patterns, if there are at least as many excludes that take nothing from them.

        Those must also be most of the excludes.
        """
        includes = [rule.filters[0] for rule in self.skips if isinstance(rule, Include)]
        excludes = [rule.filters[0] for rule in self.skips if isinstance(rule, Exclude)]
        if not 0 < len(includes) <= len(excludes):
            return []
        selected = [pattern for text, _ in includes for pattern in parse(text, CHROMIUM).patterns]
        idle = 0
        for text, _ in excludes:
            pairs = product(parse(text, CHROMIUM).patterns, selected)
            idle += not any(may_share_a_name(*pair) for pair in pairs)
        return includes if idle >= len(includes) and idle > len(excludes) / 2 else []

    def _diagnosis(self, rule: Skip, text: str) -> Diagnosis | None:
        if text.startswith(BYTE_ORDER_MARK):
            cause = "the launcher takes the byte order mark at the start of the file for a positive pattern"
            return Diagnosis(cause, [], WITHOUT_THE_MARK)
        if text.startswith("/*"):
            return Diagnosis(phrase("`/*` does not start a comment"), [], phrase("write `#` instead"))
        if ":" in text:
            cause = phrase("`:` does not separate patterns in a file")
            return Diagnosis(cause, [], "write one pattern on each line")
        if "?" in text and "*" not in text:
            cause = phrase("without a `*` it is an exact name, in which `?` is no wildcard")
            return Diagnosis(cause, [], phrase("write each name on a line of its own, or use `*`"))
        diagnosis = super()._diagnosis(rule, text)
        if not diagnosis or isinstance(rule, Exclude):
            return diagnosis
        if sign := _FALSE_MINUS.match(text):
            return diagnosis._replace(meant=[f"-{text[sign.end() :]}"])
        if rule.filters[0] in self.stray_includes:
            # To mend only the pattern would leave a file that looks sound, and that runs next to nothing.
            remedy = phrase("to exclude tests, write `-` and then a pattern for their whole names")
            return diagnosis._replace(meant=[f"-{meant}" for meant in diagnosis.meant], remedy=remedy)
        return diagnosis
