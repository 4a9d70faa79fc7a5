"""What a check is, and what it is given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tollint.findings import MOST_RELATED, Finding, Related, Severity
from tollint.formats.tiers.model import TierFile
from tollint.harness import KEPT_TIER_PATTERNS, PLATFORMS, Platform
from tollint.matching.prove import Budget
from tollint.names.inventory import Inventory
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.evaluation import Resolution
from tollint.resolve.liveness import Liveness, Verdict
from tollint.resolve.selection import tier_globs
from tollint.rules.model import Config, Rule, Written
from tollint.rules.patterns import filter_patterns
from tollint.rules.targets import targets_for
from tollint.settings.model import Settings
from tollint.source import Span
from tollint.wording import listed

if TYPE_CHECKING:
    from tollint.lint.suggestions import Repair


class Undecided(NamedTuple):
    """A proof that ran out of budget."""

    check: str
    span: Span
    subject: str


class Context:
    """One rule file, with all that checks share. Nothing is worked out until a check asks."""

    def __init__(self, file: Config | TierFile, settings: Settings, inventory: Inventory | None) -> None:
        self.config = file.outline if isinstance(file, TierFile) else file
        self.tiers = file if isinstance(file, TierFile) else None
        self.settings = settings
        self.inventory = inventory
        self.targets = targets_for(self.config.skips, settings)
        self.platforms: list[Platform] = ["linux"] if self.tiers else settings.platforms_in_use
        """Those whose globs count."""
        self.budget = Budget()
        self.undecided: list[Undecided] = []

    @cached_property
    def resolution(self) -> Resolution:
        """Over the known tests. Without any, over one made-up name for each filter."""
        defaults = Defaults(self.settings.defaults)
        filters = [
            *self.config.filter_texts,
            *defaults.filter_texts,
            *(tier_globs(self.tiers) if self.tiers else ()),
        ]
        if self.inventory is None:
            words = [
                pattern.word
                for text in self.config.filter_texts
                for pattern in filter_patterns(text, "linux")
            ]
            return Resolution(self.config, Catalog.of_words(words, filters), self.targets, defaults)
        catalog = Catalog(self.inventory.names, filters, self.inventory.families)
        return Resolution(self.config, catalog, self.targets, defaults, self.inventory.graphs)

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(
            self.resolution.catalog, self.inventory or Inventory([]), self.settings.external_tests
        )

    def platforms_for(self, rule: Rule) -> list[Platform]:
        return [platform for platform in self.platforms if rule.applies_on(platform)]

    def filters(self) -> Iterator[tuple[Rule, Written]]:
        """Each entry's filters, without repeats."""
        for entry in self.config.entries:
            firsts = {written.text: written for written in reversed(entry.filters)}
            yield from ((entry, written) for written in reversed(firsts.values()))

    def verdicts(self) -> Iterator[tuple[Written, Verdict]]:
        """Whether each filter is alive, but for those that tier files keep on purpose."""
        for entry, written in self.filters() if self.inventory else ():
            if not (self.tiers and written.text in KEPT_TIER_PATTERNS):
                yield written, self.liveness.verdict(written.text, self.platforms_for(entry) or PLATFORMS)

    def repairs(self, texts: Sequence[str]) -> "dict[str, Repair]":
        """For those of the filters that have one, what was probably meant."""
        if not texts:
            return {}
        from tollint.lint.suggestions import best_repairs

        return best_repairs(texts, self.resolution.catalog)

    def knows_all_tests_of(self, rule: Rule) -> bool:
        return not any(self.liveness.may_match_others(written.text) for written in rule.filters)

    def about_entry(self, check: "Check", rule: Rule, message: str, remedy: str = "", **more: Any) -> Finding:
        return Finding(check.name, self.config.source, rule.header, message, remedy, rule.noun, **more)

    def about_filter(
        self, check: "Check", written: Written, message: str, remedy: str = "", **more: Any
    ) -> Finding:
        text, span = written
        return Finding(check.name, self.config.source, span, message, remedy, text, filter=text, **more)


class Check(NamedTuple):
    name: str
    severity: Severity
    summary: str
    explanation: str
    """Markdown, for `tollint checks NAME` and `docs/checks.md`."""
    find: Callable[[Context], Iterable[Finding]]
    names: Literal["unused", "helpful", "needed"] = "unused"
    """Whether test names let it find more, or anything at all."""
    files: Literal["configs", "tiers", "both"] = "configs"


def loader_faults(name: str) -> Callable[[Context], Iterable[Finding]]:
    """For the checks whose work is done in `tollint.config`, which must judge a file to read it."""
    return lambda context: (fault for fault in context.config.faults if fault.check == name)


def on_lines(rules: Iterable[Rule]) -> str:
    """`the override on line 4`, `the skips on lines 4 and 9`."""
    ordered = sorted(rules, key=lambda rule: rule.line)
    plural = "s" * (len(ordered) > 1)
    return f"the {ordered[0].noun}{plural} on line{plural} {listed(rule.line for rule in ordered)}"


def pointing_at(rules: Iterable[Rule], message: Callable[[Rule], str]) -> tuple[Related, ...]:
    ordered = sorted(rules, key=lambda rule: rule.line)
    return tuple(Related(rule.header, message(rule)) for rule in ordered[:MOST_RELATED])
