"""How ANGLE applies its expectations: the first line wins whose tags all hold and whose pattern matches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, Self

from tollint.findings import Finding
from tollint.formats.expectations import EXPECTATIONS
from tollint.formats.expectations.dialect import ANGLE
from tollint.grouping import group_by
from tollint.harness import PLATFORMS, Platform
from tollint.matching.dialects import parse
from tollint.matching.pattern import Pattern
from tollint.matching.prove import may_overlap
from tollint.memo import memoized
from tollint.rules.diagnosis import Diagnosis
from tollint.rules.format import Aspect
from tollint.rules.model import Rule, Skip, SkipAction
from tollint.rules.ruleset import Ranking, RuleSet, Scope
from tollint.rules.targets import Tagged
from tollint.settings.model import Settings
from tollint.wording import phrase

RESULTS = {
    "SKIP": SkipAction.SKIP,
    "FAIL": SkipAction.FAIL,
    "FLAKY": SkipAction.RETRY,
    "TIMEOUT": SkipAction.NONE,
    "PASS": SkipAction.NONE,
}


@dataclass(eq=False, repr=False)
class Expectation(Skip):
    """One line: what is expected of the tests that a pattern matches, where all its tags hold."""

    noun = "expectation"
    how_to_remove = "remove the line"

    tags: tuple[str, ...]
    """In upper case."""
    result: str
    is_conformance: bool
    """Whether the runner of dEQP or OpenCL reads it. Those check no result under `TIMEOUT`."""

    def __post_init__(self) -> None:
        is_unchecked = self.is_conformance and self.result == "TIMEOUT"
        self.action = SkipAction.FAIL if is_unchecked else RESULTS[self.result]

    @cached_property
    def tag_set(self) -> frozenset[str]:
        return frozenset(self.tags)

    @property
    def conditions(self) -> tuple[str, ...]:
        return (" ".join([*self.tags, "=", self.result]),)

    @property
    def devices(self) -> list[str]:
        return [" ".join(self.tags)]

    def applies(self, device: str, platform: str) -> bool:
        return self.tag_set.issubset(device.split())


@dataclass(eq=False)
class Expectations(RuleSet):
    """A loaded expectations file."""

    format = EXPECTATIONS
    dialects: ClassVar = dict.fromkeys(PLATFORMS, ANGLE)
    comment_mark = "//"

    skips: Sequence[Expectation] = ()

    def scopes(self, settings: Settings, *others: Self) -> list[Scope]:
        """List a target for the tags of each line, and for those of any two lines that may disagree.

        One line decides a test in each version, so no other set of tags can show another change.
        """
        lines = [line for version in (self, *others) for line in version.skips]
        found = [(), *(line.tags for line in lines), *_where_lines_disagree(lines)]
        return [Scope(Tagged.of(tags, settings)) for tags, *_ in group_by(found, frozenset)]

    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        return [Ranking(aspect, ANGLE, self._lines_on(scope.target.device))] if aspect == "skip" else []

    @memoized
    def _lines_on(self, device: str) -> tuple[Expectation, ...]:
        tags = frozenset(device.split())
        return tuple(line for line in self.skips if line.tag_set <= tags)

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        return [tuple(self.skips)]

    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        for [written] in (line.filters for line in self.skips):
            if "?" in written.text:
                diagnosis = Diagnosis(phrase("only `*` is a wildcard here"), [written.text.replace("?", "*")])
                yield diagnosis.finding(self.source, "pattern", written, is_filter=True)._replace(fix=None)


def _where_lines_disagree(lines: Sequence[Expectation]) -> Iterator[tuple[str, ...]]:
    """Yield the joint tags of each two lines that have different results and may match the same test."""
    groups = group_by(lines, lambda line: line.action)
    for index, group in enumerate(groups):
        later_lines = [line for later in groups[index + 1 :] for line in later]
        for first, second in product(group, later_lines):
            patterns = (parse(line.filters[0].text, ANGLE).patterns for line in (first, second))
            if any(_may_share_a_name(*pair) for pair in product(*patterns)):
                yield tuple(dict.fromkeys([*first.tags, *second.tags]))


def _may_share_a_name(first: Pattern, second: Pattern) -> bool:
    if second.is_exact:
        return bool(first.matches(second.word))
    if first.is_exact:
        return bool(second.matches(first.word))
    return may_overlap(first, second)
