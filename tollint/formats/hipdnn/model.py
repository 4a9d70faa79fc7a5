"""How the harness applies a config's rules."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from tollint.findings import Finding
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.unmatchable import unmatchable_values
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
        if aspect not in entries:
            return []
        return [Ranking(aspect, self.dialects[platform], tuple(entries[aspect][::-1]))]

    @property
    def ranked(self) -> list[tuple[Rule, ...]]:
        return [tuple(reversed(self.overrides)), tuple(reversed(self.validators)), tuple(self.skips)]

    def skips_on(self, device: str, platform: str) -> tuple[Skip, ...]:
        """Return the skips that apply on a device. Devices that no `archs` tell apart share the answer."""
        key = platform, *filter(device.__contains__, self._arch_values)
        if key not in self._skips_by_kind:
            self._skips_by_kind[key] = tuple(skip for skip in self.skips if skip.applies(device, platform))
        return self._skips_by_kind[key]

    @cached_property
    def _arch_values(self) -> list[str]:
        return list({text for skip in self.skips for text, _ in skip.archs})

    @cached_property
    def _skips_by_kind(self) -> dict[tuple[str, ...], tuple[Skip, ...]]:
        return {}

    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        return unmatchable_values(self, platforms)

    def removal(self, entry: Rule, written: Written) -> tuple[Edit, ...]:
        return remove_item(self.source, written.span)
