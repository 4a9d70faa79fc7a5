"""What a tier file says, as upstream's `parse_test_categories.py` reads it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar, NamedTuple, Self

from tollint.findings import Finding
from tollint.formats.tiers import TIERS
from tollint.harness import (
    CI_LABELS,
    DISABLED_GLOBS,
    KEPT_TIER_PATTERNS,
    LABEL_EXCLUSIONS,
    PLATFORMS,
    Platform,
    arch_of,
    label_covers,
    label_start,
)
from tollint.matching.dialects import GOOGLETEST
from tollint.memo import memoized
from tollint.rules.diagnosis import Diagnosis, diagnose_dotless
from tollint.rules.format import Aspect
from tollint.rules.model import Rule, Selector, Written
from tollint.rules.ruleset import Ranking, RuleSet, Scope, TierRun
from tollint.rules.targets import ANY_ARCH, Target
from tollint.settings.model import Settings
from tollint.source import START, Edit, Span
from tollint.syntax.edits import remove_item, remove_yaml_item
from tollint.wording import phrase

ARCH_LABEL = "ex_gpu_"

_DISABLED = Selector(
    START, 0, tuple(Written(text, START) for text in DISABLED_GLOBS), runs=False, is_implied=True
)


class PatternList(Rule):
    """One list of patterns, at the place where it is written. YAML aliases of it do not count again."""

    noun = "list"
    how_to_remove = phrase("remove the whole list (for `test_patterns`, its whole tier or block)")

    @property
    def has_independent_filters(self) -> bool:
        return not any("-" in text for text, _ in self.filters)  # a `-` turns what follows into excludes


class Tier(NamedTuple):
    """One entry under `test_categories`: a set of tests that CI runs together."""

    name: str
    key: Span
    patterns: tuple[Written, ...]
    excludes: Mapping[Platform, tuple[Written, ...]]
    labels: tuple[str, ...]
    runs_disabled: bool = False
    own_filter: Written | None = None
    """A `--gtest_filter` in its `extra_args`, which replaces all its patterns and excludes."""
    has_data_file: bool = False

    @property
    def asked_by(self) -> tuple[str, ...]:
        """The labels under which CI runs it."""
        return _asked_by(self.labels)

    def answers_to(self, scope: Scope) -> bool:
        """Tell whether a scope asks for this tier, by its key or by one of its labels."""
        return (scope.goes_by != "label" and scope.tier == self.name) or (
            scope.goes_by != "key" and scope.tier in self.asked_by
        )


class ArchBlock(NamedTuple):
    """One entry under `exclude_gpu`: the tests that an arch leaves out, and the tiers that run on it."""

    key: Span
    arch: str
    platform: Platform | None
    patterns: tuple[Written, ...]
    labels: tuple[Written, ...]

    def has_label(self, label: str) -> bool:
        return any(text == label for text, _ in self.labels)


@dataclass(eq=False)
class TierFile(RuleSet):
    """A loaded tier file. It decides which tests each tier selects, on each arch and platform."""

    format = TIERS
    dialects: ClassVar = dict.fromkeys(PLATFORMS, GOOGLETEST)
    kept_filters = KEPT_TIER_PATTERNS
    severities: ClassVar = {"redundant-filter": "note"}

    tiers: Sequence[Tier] = ()
    """Those that have patterns. The parser drops the others."""
    arch_blocks: Sequence[ArchBlock] = ()
    anchors: Collection[str] = ()
    """The names that YAML aliases can refer to."""

    def scopes(self, settings: Settings, *others: Self) -> list[Scope]:
        """List each tier on each platform: plain and for each arch label, or for the archs asked for."""
        names = dict.fromkeys(tier.name for file in (self, *others) for tier in file.tiers)
        return [Scope(target, name) for name in names for target in self._targets(settings, *others)]

    def asked_scopes(self, settings: Settings, old: Self) -> list[Scope]:
        """List a scope for each label that CI can ask for, on each target.

        A tier without labels goes by its key, unless the old version had that as a label.
        """
        tiers = [*self.tiers, *old.tiers]
        labels = dict.fromkeys(label for tier in tiers for label in tier.asked_by)
        keys = {
            tier.name for tier in tiers if not tier.labels and (tier in old.tiers or tier.name not in labels)
        }
        main = {*CI_LABELS, *(tier.name for tier in tiers)}
        main |= {tier.asked_by[0] for tier in tiers if tier.asked_by and main.isdisjoint(tier.asked_by)}
        names = dict.fromkeys(name for tier in tiers for name in [tier.name, *tier.asked_by])
        targets = self._targets(settings, old)
        return [
            Scope(target, name, "either" if name in keys else "label", is_alias=name not in main)
            for name in sorted(names, key=lambda name: name not in main)
            if name in keys or name in labels
            for target in targets
        ]

    def _targets(self, settings: Settings, *others: Self) -> list[Target]:
        """List the devices that the settings name, or else any arch and each arch label, on each platform."""
        targets = []
        for platform in settings.platforms_in_use:
            archs = settings.devices
            if not archs:
                labels = {arch for file in (self, *others) for arch in file.arch_labels(platform)}
                archs = [ANY_ARCH, *sorted(labels)]
            targets += [Target(arch, platform, arch) for arch in archs]
        return targets

    def rankings(self, aspect: Aspect, scope: Scope) -> Sequence[Ranking]:
        """Return the rules for each run of a tier on a target, by the narrowest arch label that fits."""
        _, platform, device = scope.target
        label = self._label_for(device, platform)
        return [
            self._ranking(index, label, platform)
            for index, tier in enumerate(self.tiers)
            if aspect == "selection" and tier.answers_to(scope)
        ]

    def variant_for(self, target: Target) -> str | None:
        return self._label_for(target.device, target.platform)

    @memoized
    def _label_for(self, device: str, platform: Platform) -> str | None:
        """Return the most specific arch label that covers a device, or None if none does."""
        fitting = [label for label in self.arch_labels(platform) if label_covers(label, arch_of(device))]
        return max(fitting, key=lambda label: (label == device, len(label_start(label))), default=None)

    def patterns_by_tier(self) -> dict[str, list[Rule]]:
        """Return, by each tier's key, the patterns that bring tests into it."""
        return {
            tier.name: [rule for rule in self._ranking(index, None, "linux").rules if rule.effect]
            for index, tier in enumerate(self.tiers)
        }

    @memoized
    def arch_labels(self, platform: Platform) -> dict[str, tuple[ArchBlock, ...]]:
        """Return the archs on which tiers run differently, each with its entries under `exclude_gpu`."""
        blocks = [block for block in self.arch_blocks if block.platform in (None, platform)]
        labels = {text for block in blocks for text, _ in block.labels if text.startswith(ARCH_LABEL)}
        archs = sorted(label.removeprefix(ARCH_LABEL) for label in labels)
        pooled = {arch: tuple(block for block in blocks if label_covers(block.arch, arch)) for arch in archs}
        return {arch: some for arch, some in pooled.items() if any(block.patterns for block in some)}

    @memoized
    def _ranking(self, index: int, arch: str | None, platform: Platform) -> Ranking:
        """Build the filter of one run of a tier as upstream's parser does, and rank its patterns."""
        tier = self.tiers[index]
        blocks = self.arch_labels(platform)[arch] if arch else ()
        own_first = sorted(blocks, key=lambda block: not block.has_label(f"{ARCH_LABEL}{arch}"))
        tier_run = TierRun(
            tier.name,
            arch,
            tuple(block.key for block in own_first) or (tier.key,),
            None,
            tier.asked_by,
            tier.has_data_file,
        )
        pooled = {written.text: written for block in blocks for written in block.patterns}
        excludes = [*tier.excludes[platform], *pooled.values()]
        if blocks and not any(block.has_label(tier.name) for block in blocks):
            switches = tuple(self._selector(written, False) for written in excludes if written.text == "*")
            return Ranking("selection", GOOGLETEST, switches[:1], tier_run)
        positive, negative = (":".join(text for text, _ in some) for some in (tier.patterns, excludes))
        spelled = f"{positive}-{negative}" if negative else positive
        if tier.own_filter:
            spelled = tier.own_filter.text
            excludes = [Written(text, tier.own_filter.span) for text in spelled.split("-", 1)]
            tier = tier._replace(patterns=tuple(excludes))

        # GoogleTest divides the filter at its first `-`, wherever the file has put that.
        positive, _, negative = spelled.partition("-")
        rules = [
            *self._selectors(negative, [*excludes, *tier.patterns], tier, runs=False),
            *([] if tier.runs_disabled else [_DISABLED]),
            *self._selectors(positive or "*", tier.patterns, tier, runs=True),
        ]
        return Ranking("selection", GOOGLETEST, tuple(rules), tier_run._replace(gtest_filter=spelled))

    def _selectors(
        self, joined: str, written: Sequence[Written], tier: Tier, *, runs: bool
    ) -> list[Selector]:
        """Make a rule of each pattern in one half of a filter, at the place where the file spells it."""
        spans = {part: span for text, span in reversed(written) for part in text.split(":")}
        texts = dict.fromkeys(filter(None, joined.split(":")))
        return [self._selector(Written(text, spans.get(text, tier.key)), runs) for text in texts]

    @memoized
    def _selector(self, written: Written, runs: bool) -> Selector:
        """Return the rule for a pattern, always as the same object, so that equal rankings compare equal."""
        return Selector(written.span, self.line_of(written.span), (written,), runs)

    @cached_property
    def filter_texts(self) -> list[str]:
        rankings = (
            ranking for scope in self.scopes(Settings()) for ranking in self.rankings("selection", scope)
        )
        as_run = (text for ranking in rankings for rule in ranking.rules for text, _ in rule.filters)
        return list(dict.fromkeys([*super().filter_texts, *DISABLED_GLOBS, *as_run]))

    def unmatchable(self, platforms: Sequence[Platform]) -> Iterator[Finding]:
        selecting = {written for tier in self.tiers for written in tier.patterns}
        for written in (written for entry in self.lists for written in entry.distinct_filters):
            if written.text.startswith("*") and written.text[1:] in self.anchors:
                diagnosis: Diagnosis | None = _quoted_alias(written.text)
            elif "-" in written.text:
                diagnosis = _stray_minus(written.text, is_exclude=written not in selecting)
            else:
                diagnosis = diagnose_dotless(written.text)
            if diagnosis:
                finding = diagnosis.finding(self.source, "pattern", written, is_filter=True)
                yield finding._replace(fix=None) if self._is_joined(written) else finding

    def _is_joined(self, written: Written) -> bool:
        """Tell whether a pattern shares one list item with others, as in `A.*:B.*`."""
        return ":" in self.source.text[written.span.start - 1 : written.span.end + 1]

    def removal(self, entry: Rule, written: Written) -> tuple[Edit, ...]:
        if self.source[written.span].startswith("&") or not entry.header.holds(written.span):
            return ()  # it has aliases, or is one
        if self._is_joined(written):
            return ()
        is_inline = self.source[entry.header].endswith("]")
        return (remove_item if is_inline else remove_yaml_item)(self.source, written.span)


@cache
def _asked_by(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of a tier's labels under which CI runs it, leaving out the excluded ones."""
    return tuple(
        label
        for label in labels
        if not label.endswith(LABEL_EXCLUSIONS)
        and not any(label + ending in labels for ending in LABEL_EXCLUSIONS)
    )


def _quoted_alias(text: str) -> Diagnosis:
    """Explain why an alias in quotes matches nothing."""
    cause = f"in quotes it is plain text, and not an alias of the anchor &{text[1:]}"
    return Diagnosis(
        cause,
        [],
        f"copy the anchor's patterns here, or write {text} without quotes in place of the whole list",
    )


def _stray_minus(text: str, *, is_exclude: bool) -> Diagnosis:
    """Explain what GoogleTest makes of a `-` inside a pattern."""
    if is_exclude:
        cause = phrase("GoogleTest reads this `-` as part of a name, so the tests still run")
        return Diagnosis(cause, [text[1:]] if text.rfind("-") == 0 else [], phrase("remove the `-`"))
    cause = phrase(
        "GoogleTest reads everything after a `-` as excludes, including this tier's later patterns"
    )
    return Diagnosis(cause, [], phrase("put the tests to leave out under `exclude`, without the `-`"))
