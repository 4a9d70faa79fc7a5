"""How the harness applies a config's rules."""

from collections.abc import Iterator, Sequence
from typing import Self

from tollint.findings import Finding
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.hopeless import hopeless_values
from tollint.harness import Platform
from tollint.matching.dialects import HARNESS_DIALECTS
from tollint.rules.format import Aspect
from tollint.rules.model import Rule, Skip, Written
from tollint.rules.ruleset import Ranking, RuleSet, Scope
from tollint.rules.targets import targets_for
from tollint.settings.model import Settings
from tollint.source import Edit
from tollint.syntax.edits import remove_item


class Config(RuleSet):
    """A config's rules. The last override that matches a test wins, and the first skip."""

    format = CONFIGS
    dialects = HARNESS_DIALECTS

    def scopes(self, settings: Settings, *others: Self) -> list[Scope]:
        skips = [skip for version in (self, *others) for skip in version.skips]
        return list(map(Scope, targets_for(skips, settings)))

    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        _, platform, device = scope.target
        if aspect == "skip":
            return [Ranking(aspect, self.dialects[platform], self.skips_on(device, platform))]
        entries = {"tolerance": self.overrides, "validator": self.validators}
        return (
            [Ranking(aspect, self.dialects[platform], tuple(entries[aspect][::-1]))]
            if aspect in entries
            else []
        )

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        return [tuple(reversed(self.overrides)), tuple(reversed(self.validators)), tuple(self.skips)]

    def skips_on(self, device: str, platform: str) -> tuple[Skip, ...]:
        return tuple(skip for skip in self.skips if skip.applies(device, platform))

    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        return hopeless_values(self, platforms)

    def removal(self, entry: Rule, written: Written) -> tuple[Edit, ...]:
        return remove_item(self.source, written.span)
