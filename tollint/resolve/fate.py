"""What becomes of one test in one scope."""

from typing import Literal, NamedTuple

from tollint.names.model import Facts
from tollint.resolve.grading import Grading
from tollint.rules.model import Selector, Skip
from tollint.rules.ruleset import TierRun
from tollint.rules.targets import Target
from tollint.wording import quoted

WhyNotRun = Literal["unloadable", "disabled", "deselected", "skipped", "metadata"]


class Selection(NamedTuple):
    """Whether a tier runs a test, and what decides that."""

    tier_run: TierRun
    selector: Selector | None
    """None if none of the patterns that bring tests in matches."""

    @property
    def runs(self) -> bool:
        return self.selector is not None and self.selector.runs

    @property
    def why(self) -> str:
        if self.tier_run.gtest_filter is None:
            return "the arch's blocks leave the tier out"
        if self.selector is None:
            return "no pattern matches"
        if self.selector.is_implied:
            return "it is disabled"
        return f"{'by' if self.runs else 'excluded by'} {quoted(self.selector.filters[0].text)}"


class Fate(NamedTuple):
    """What becomes of a test under one engine on one target. Tests that fare alike share one."""

    target: Target
    grading: Grading
    skip: Skip | None
    """The skip that wins, if it stops the test."""
    facts: Facts
    unloadable: str | None
    """Why the harness leaves the test out."""
    is_disabled: bool
    tiers: tuple[str, ...] | None
    """The labels under which CI runs it, with the key for a tier that has none. None without a tier file."""
    is_claimed: bool | None
    """Whether the engine claims to support it here. None for a test that is no bundle."""
    cause: WhyNotRun | None
    """The first reason not to run that the harness comes to."""

    @property
    def runs(self) -> bool:
        return self.cause is None

    @property
    def why_not(self) -> str | None:
        """The reason why the test does not run, in words, or None if it runs."""
        return {
            "unloadable": f"it does not load, because {self.unloadable}",
            "disabled": "its name disables it",
            "deselected": "it is in no tier",
            "skipped": self.skip.why_skipped if self.skip else None,
            "metadata": why_locked(self.facts.only_arch),
            None: None,
        }[self.cause]

    @property
    def is_compared(self) -> bool:
        """Whether a run compares its outputs with a reference."""
        return self.facts.is_compared


def why_locked(only_arch: str | None, tests: int = 1) -> str:
    """Say why some tests do not run on other archs than the one that their metadata names."""
    return f"{'its' if tests == 1 else 'their'} metadata allows only {only_arch}"
