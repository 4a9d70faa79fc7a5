"""What a check is, and what it is given."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tollint.findings import MOST_RELATED, Finding, Related, Severity
from tollint.harness import PLATFORMS, Platform
from tollint.lint.ignores import Ignore, find_ignores
from tollint.lint.successors import Renames
from tollint.lint.traits import Trait
from tollint.matching.dialects import Dialect, filter_patterns
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.liveness import FilterStatus
from tollint.rules.format import Aspect, RuleFormat
from tollint.rules.model import Rule, Written
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings
from tollint.source import Span
from tollint.wording import listed, phrase

if TYPE_CHECKING:
    from tollint.lint.suggestions import Repair


class Example(NamedTuple):
    """A file that draws a check's finding, and the edit that mends it. The project's tests run both."""

    bad: str
    mend: tuple[str, str]
    """A piece of the bad text, and what to write in its place."""
    tests: Sequence[str] = ()
    """The names of the tests that exist."""
    path: str = "ENGINE.toml"
    """In a config, the text follows the lines `[meta]` and `version = 1`."""
    beside: Mapping[str, str] = {}
    """The project's other files, by path."""

    @property
    def good(self) -> str:
        return self.bad.replace(*self.mend)


@dataclass(frozen=True, eq=False)
class Check:
    """One kind of mistake: its name, its page in the manual, and the function that finds it."""

    name: str
    severity: Severity
    summary: str
    explanation: str
    """Markdown, for `tollint checks NAME` and `docs/checks.md`."""
    find: Callable[["Context"], Iterable[Finding]]
    example: Example
    names: Literal["unused", "helpful", "needed"] = "unused"
    """Whether test names let it find more, or anything at all."""
    reads: tuple[Trait, ...] = ()
    """All by which it tells two tests apart, besides the filters that match them.

    A change to a test is not checked if an unchanged test is the same in all of these.
    """
    aspects: tuple[Aspect, ...] = ()
    """It runs on the formats that decide any of these. Without any, it runs on all."""

    def is_for(self, form: RuleFormat) -> bool:
        """Tell whether the check runs on the files of a format."""
        return not self.aspects or not set(self.aspects).isdisjoint(form.aspects)


class Context:
    """One rule file, with all that checks share. Nothing is worked out until a check asks."""

    def __init__(
        self,
        rules: RuleSet,
        settings: Settings,
        known_tests: KnownTests | None,
        checks: Mapping[str, Check],
        siblings: Callable[[], Sequence[RuleSet]],
        start: Path | None,
        other_tiers: Callable[[], Sequence[tuple[RuleSet, KnownTests]]],
        renames: Callable[[], Renames | None],
        only: Collection[Check] | None = None,
    ) -> None:
        self.rules = rules
        self.settings = settings
        self.known_tests = known_tests
        self.checks = checks
        """All that there are, by name."""
        self.siblings = siblings
        """Reads the files beside this one that bear on how it is used."""
        self.start = start
        """The folder from which paths are shown, if that is not the current one."""
        self.other_tiers = other_tiers
        """Reads the project's other tier files, each with its own tests."""
        self.renames = renames
        """Tells which tests the change under review has renamed, if there is such a change."""
        self.chosen = [
            check
            for name, check in checks.items()
            if (name in settings.select or not settings.select)
            and name not in settings.ignore
            and check.is_for(rules.format)
        ]
        """The checks that the settings select for this file."""
        possible = [check for check in self.chosen if known_tests or check.names != "needed"]
        self.running = [check for check in possible if only is None or check in only]
        """The chosen checks that have the test names they need, and are among `only` if that is given."""

    @memoized
    def findings_of(self, check: Check) -> list[Finding]:
        """Return what a check finds, before any ignore comment is applied."""
        return list(check.find(self))

    @cached_property
    def evaluation(self) -> Evaluation:
        """The file applied to the known tests. If none are known, one made-up name stands for each filter."""
        evaluation = Evaluation.of(self.rules, self.settings, self.known_tests)
        if self.known_tests:
            return evaluation
        dialect = self.rules.dialects["linux"]
        texts = self.rules.filter_texts
        return evaluation.on_words(
            [pattern.word for text in texts for pattern in filter_patterns(text, dialect)]
        )

    @cached_property
    def ignores(self) -> list[Ignore]:
        return list(find_ignores(self.rules))

    def platforms_for(self, rule: Rule) -> list[Platform]:
        return list(filter(rule.applies_on, self.settings.platforms_in_use))

    def dialects_on(self, platforms: Iterable[Platform]) -> list[Dialect]:
        return list(dict.fromkeys(self.rules.dialects[platform] for platform in platforms))

    def filters(self) -> Iterator[tuple[Rule, Written]]:
        """Yield each entry's filters, without repeats."""
        return ((entry, written) for entry in self.rules.entries for written in entry.distinct_filters)

    def filter_statuses(self) -> Iterator[tuple[Written, FilterStatus]]:
        """Yield each filter with whether it matches a test, matches none, or cannot be verified.

        Filters that the format keeps even when they match nothing are left out.
        """
        if not self.known_tests:
            return
        for entry, written in self.filters():
            if written.text not in self.rules.kept_filters:
                dialects = self.dialects_on(self.platforms_for(entry) or PLATFORMS)
                yield written, self.evaluation.liveness.status(written.text, dialects)

    def repairs(self, texts: Sequence[str]) -> "dict[str, Repair]":
        """Map filters that match no test to what was probably meant, where there is a good guess."""
        if not texts:
            return {}
        from tollint.lint.suggestions import best_repairs

        return best_repairs(texts, self.evaluation.table, self.rules.dialects["linux"])

    def knows_all_tests_of(self, rule: Rule) -> bool:
        """Tell whether the name sources seem to hold every test that a rule's filters are meant for."""
        return not any(self.evaluation.liveness.may_match_others(written.text) for written in rule.filters)

    def about_entry(self, check: Check, rule: Rule, message: str, remedy: str = "", **more: Any) -> Finding:
        """Make a finding that points at an entry's header. `more` holds other fields of `Finding`."""
        return Finding(check.name, self.rules.source, rule.header, message, remedy, rule.noun, **more)

    def about_filter(
        self, check: Check, written: Written, message: str, remedy: str = "", **more: Any
    ) -> Finding:
        """Make a finding that points at one filter. `more` holds other fields of `Finding`."""
        text, span = written
        return Finding(check.name, self.rules.source, span, message, remedy, text, filter=text, **more)

    def undecided(self, check: Check, span: Span, subject: str) -> Finding:
        """Return a finding that says that a check gave up, because its proof took too many steps."""
        message = (
            f"tollint gave up on the check {check.name} here, since the proof was undecided after many steps"
        )
        remedy = phrase("use fewer `?` and brackets in the filters")
        return Finding(
            "unverified-filter", self.rules.source, span, message, remedy, f"{check.name} {subject}"
        )


def loader_faults(name: str) -> Callable[[Context], Iterable[Finding]]:
    """Return a `find` function that yields the faults of one check which the file's loader has found."""
    return lambda context: (fault for fault in context.rules.faults if fault.check == name)


def on_lines(rules: Iterable[Rule]) -> str:
    """Name rules by their lines: `the override on line 4`, `the skips on lines 4 and 9`."""
    ordered = sorted(rules, key=lambda rule: rule.line)
    plural = "s" if ordered[1:] else ""
    return f"the {ordered[0].noun}{plural} on line{plural} {listed(rule.line for rule in ordered)}"


def pointing_at(rules: Iterable[Rule], message: Callable[[Rule], str]) -> tuple[Related, ...]:
    """Return the places of the first few rules, each with a message, for a finding's `related`."""
    ordered = sorted(rules, key=lambda rule: rule.line)
    return tuple(Related(rule.header, message(rule)) for rule in ordered[:MOST_RELATED])
