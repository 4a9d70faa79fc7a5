"""What becomes of one test in one scope."""

from typing import NamedTuple

from tollint.resolve.grading import Grading
from tollint.rules.model import Selector, Skip
from tollint.rules.ruleset import Suite
from tollint.wording import quoted


class Selection(NamedTuple):
    """Whether a tier runs a test, and what decides that."""

    suite: Suite
    selector: Selector | None
    """None if none of the patterns that bring tests in matches."""

    @property
    def runs(self) -> bool:
        return self.selector is not None and self.selector.runs

    @property
    def why(self) -> str:
        if self.suite.gtest_filter is None:
            return "the arch's blocks leave the tier out"
        if self.selector is None:
            return "no pattern matches"
        if self.selector.is_implied:
            return "it is disabled"
        return f"{'by' if self.runs else 'excluded by'} {quoted(self.selector.filters[0].text)}"


class Fate(NamedTuple):
    """A field says nothing where the file does not decide that aspect."""

    grading: Grading
    skip: Skip | None
    selection: Selection | None
