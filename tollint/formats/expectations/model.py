"""How ANGLE applies its expectations: the first line wins whose tags all hold and whose pattern matches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, Self

from tollint.findings import Finding
from tollint.formats.expectations import EXPECTATIONS
from tollint.formats.expectations.dialect import ANGLE, ANGLE_TRACES
from tollint.formats.expectations.runners import Runner
from tollint.formats.expectations.tags import NEVER_SET, clash_among, is_far_fetched, with_implied
from tollint.grouping import group_by
from tollint.harness import PLATFORMS, Platform
from tollint.matching.dialects import parse
from tollint.matching.prove import may_share_a_name
from tollint.memo import memoized
from tollint.rules.diagnosis import Diagnosis, diagnose_characters, diagnose_dotless, diagnose_ends
from tollint.rules.format import Aspect
from tollint.rules.model import Rule, Skip, SkipAction
from tollint.rules.ruleset import Ranking, RuleSet, Scope
from tollint.rules.targets import Tagged
from tollint.settings.model import Settings
from tollint.wording import phrase


@dataclass(eq=False, repr=False)
class Expectation(Skip):
    """One line: what is expected of the tests that a pattern matches, where all its tags hold."""

    noun = "expectation"
    how_to_remove = "remove the line"

    tags: tuple[str, ...]
    """In upper case."""
    result: str
    runner: Runner

    def __post_init__(self) -> None:
        self.action = self.runner.actions[self.result]

    @cached_property
    def tag_set(self) -> frozenset[str]:
        """Its tags as written, by which even a runner that heeds none finds lines in conflict."""
        return frozenset(self.tags)

    @property
    def needed_tags(self) -> tuple[str, ...]:
        """The tags that a machine must have for the line to hold."""
        return self.tags if self.runner.heeds_tags else ()

    @cached_property
    def needed_tag_set(self) -> frozenset[str]:
        return frozenset(self.needed_tags)

    @property
    def conditions(self) -> tuple[str, ...]:
        return (" ".join([*self.tags, "=", self.result]),)

    @property
    def devices(self) -> list[str]:
        return [" ".join(self.needed_tags)] if self.can_hold else []

    @cached_property
    def can_hold(self) -> bool:
        """Whether it applies on any machine at all."""
        return not (NEVER_SET in self.needed_tags or clash_among(self.needed_tags))

    def applies(self, device: str, platform: str) -> bool:
        return self.needed_tag_set <= _tags_of(device)


def _tags_of(device: str) -> frozenset[str]:
    return with_implied(frozenset(device.split()))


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
        lines = [line for version in (self, *others) for line in version.skips if line.can_hold]
        found = [(), *(line.needed_tags for line in lines), *_where_lines_disagree(lines)]
        alike = group_by(found, lambda tags: with_implied(frozenset(tags)))
        return [Scope(Tagged.of(tags, settings, with_implied(frozenset(tags)))) for tags, *_ in alike]

    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        if aspect != "skip":
            return []
        return [Ranking(aspect, self.dialects["linux"], self._lines_on(scope.target.device))]

    @memoized
    def _lines_on(self, device: str) -> tuple[Expectation, ...]:
        tags = _tags_of(device)
        return tuple(line for line in self.skips if line.needed_tag_set <= tags)

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        return [tuple(self.skips)]

    @property
    def unseen_by_sources(self) -> list[str]:
        return [line.filters[0].text for line in self.skips if line.runner.lists_its_tests]

    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        for line in self.skips:
            [written] = line.filters
            if diagnosis := self._diagnosis(written.text):
                yield diagnosis.finding(self.source, "pattern", written, is_filter=True)._replace(fix=None)
            if not line.can_hold:
                yield from self._on_no_machine(line)

    def _diagnosis(self, text: str) -> Diagnosis | None:
        """Explain why a pattern can never match, or return None if it can."""
        if "?" in text:
            return Diagnosis(phrase("only `*` is a wildcard here"), [text.replace("?", "*")])
        if text.startswith("-"):
            remedy = "to exempt tests from a line, put a PASS line above it"
            return Diagnosis(phrase("a `-` does not exclude here"), [], remedy)
        return diagnose_characters(text) or self._diagnose_shape(text)

    def _diagnose_shape(self, text: str) -> Diagnosis | None:
        return diagnose_dotless(text) or diagnose_ends(text)

    def _on_no_machine(self, line: Expectation) -> Iterator[Finding]:
        """Report a line whose tags never all hold, unless its runner refuses the file for that."""
        if clash := clash_among(line.tags):
            cause = f"no machine is both {clash[0]} and {clash[1]}"
            remedy = "all the tags of a line must hold, so write a line for each"
        elif line.runner.loads_for_one_machine:
            return
        else:
            cause, remedy = f"ANGLE gives no machine the tag {NEVER_SET}", "write LINUX, or remove the line"
        message = f"this line never applies: {cause}"
        yield Finding("unmatchable", self.source, line.header, message, remedy, "tags")


class TraceExpectations(Expectations):
    """The expectations of the trace tests, whose patterns have no suite."""

    dialects: ClassVar = dict.fromkeys(PLATFORMS, ANGLE_TRACES)

    def _diagnose_shape(self, text: str) -> Diagnosis | None:
        _, dot, trace = text.partition(".")
        if not dot:
            return None
        meant = [trace] if trace.strip("*") else []
        return Diagnosis("a trace test is looked up without its suite", meant, "write the name of the trace")


def _where_lines_disagree(lines: Sequence[Expectation]) -> Iterator[tuple[str, ...]]:
    """Yield the joint tags of each two lines that have different results and may hold for the same test."""
    groups = group_by(lines, lambda line: line.action)
    for index, group in enumerate(groups):
        later_lines = [line for later in groups[index + 1 :] for line in later]
        for first, second in product(group, later_lines):
            patterns = (parse(line.filters[0].text, ANGLE).patterns for line in (first, second))
            if any(may_share_a_name(*pair) for pair in product(*patterns)):
                tags = tuple(dict.fromkeys([*first.needed_tags, *second.needed_tags]))
                if _can_meet(first, second, tags):
                    yield tags


def _can_meet(first: Expectation, second: Expectation, tags: Sequence[str]) -> bool:
    """Tell whether two lines can both hold on a machine that matters. `tags` are those of both.

    A far-fetched machine matters only if one of the lines makes its tests pass.
    """
    both_excuse = min(first.action, second.action) >= SkipAction.FAIL
    return not (clash_among(tags) or (both_excuse and is_far_fetched(tags)))
