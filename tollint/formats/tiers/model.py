"""What a tier file says, as upstream's `parse_test_categories.py` reads it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tollint.harness import PLATFORMS, Platform
from tollint.rules.model import Config, Rule, Written
from tollint.source import Span

ARCH_LABEL = "ex_gpu_"


class PatternList(Rule):
    """One list of patterns where it is written, however many aliases it has."""

    noun = "list"

    def applies_on(self, platform: str) -> bool:
        """GoogleTest matches alike on both platforms, and for these patterns as the Linux harness does."""
        return platform == "linux"


class Tier(NamedTuple):
    name: str
    key: Span
    patterns: tuple[Written, ...]
    excludes: Mapping[Platform, tuple[Written, ...]]
    runs_disabled: bool = False


class ArchBlock(NamedTuple):
    key: Span
    arch: str
    platform: Platform | None
    patterns: tuple[Written, ...]
    labels: tuple[Written, ...]


class Globs(NamedTuple):
    selecting: list[str]
    excluding: list[str]


class Cell(NamedTuple):
    """One tier on one platform: plain, or its variant for an arch label."""

    tier: Tier
    arch: str | None
    platform: Platform
    blocks: tuple[ArchBlock, ...] = ()

    @property
    def is_left_out(self) -> bool:
        """Whether no block names the tier, so that CI finds nothing to run for it on this arch."""
        return bool(self.blocks) and all(
            label.text != self.tier.name for b in self.blocks for label in b.labels
        )

    @property
    def excludes(self) -> list[Written]:
        pooled = {written.text: written for block in self.blocks for written in block.patterns}
        return [*self.tier.excludes[self.platform], *pooled.values()]

    @property
    def gtest_filter(self) -> str | None:
        positive, negative = (
            ":".join(text for text, _ in some) for some in (self.tier.patterns, self.excludes)
        )
        return None if self.is_left_out else f"{positive}-{negative}" if negative else positive

    @property
    def globs(self) -> Globs:
        """What GoogleTest makes of the filter."""
        if self.gtest_filter is None:
            return Globs([], [])
        positive, _, negative = self.gtest_filter.partition("-")
        return Globs((positive or "*").split(":"), list(filter(None, negative.split(":"))))


class TierFile(NamedTuple):
    outline: Config
    """Its pattern lists, faults and comments, in the form that checks know from configs."""
    key: Span = Span(0, 0)
    """Of `test_categories`."""
    tiers: Sequence[Tier] = ()
    """Those with patterns."""
    dropped: Sequence[Tier] = ()
    arch_blocks: Sequence[ArchBlock] = ()
    foreign: str | None = None
    """What it holds in place of GoogleTest filters, if it is for another kind of test program."""

    def arch_labels(self, platform: Platform) -> dict[str, tuple[ArchBlock, ...]]:
        """The archs that have variants, each with the blocks that contribute."""
        blocks = [block for block in self.arch_blocks if block.platform in (None, platform)]
        archs = {
            text.removeprefix(ARCH_LABEL)
            for b in blocks
            for text, _ in b.labels
            if text.startswith(ARCH_LABEL)
        }
        pooled = {
            arch: tuple(block for block in blocks if covers(block.arch, arch)) for arch in sorted(archs)
        }
        return {arch: some for arch, some in pooled.items() if any(block.patterns for block in some)}

    def cells(self, platforms: Sequence[Platform] = PLATFORMS) -> Iterator[Cell]:
        variants = {platform: {None: (), **self.arch_labels(platform)} for platform in platforms}
        for tier in self.tiers:
            for platform in platforms:
                yield from (Cell(tier, arch, platform, blocks) for arch, blocks in variants[platform].items())

    def cell(self, name: str, arch: str | None, platform: Platform) -> Cell | None:
        """What CI runs on an arch: the variant with the most specific label, or else the plain tier."""
        tier = next((tier for tier in self.tiers if tier.name == name), None)
        labels = self.arch_labels(platform)
        fitting = [label for label in labels if arch and covers(label, arch.partition(":")[0])]
        label = max(fitting, key=lambda label: (label == arch, len(label.partition("X")[0])), default=None)
        return tier and Cell(tier, label, platform, labels[label] if label else ())


def covers(family: str, arch: str) -> bool:
    return family == arch or ("X" in family and arch.startswith(family.partition("X")[0]))
