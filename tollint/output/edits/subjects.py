"""Names the tests that a sentence is about, and makes the verb agree."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.diff.edits import Block, Effect, names_of
from tollint.output.markup import Markup
from tollint.wording import count

_COUNTED_IN_TITLE = ("deleted", "disabled", "unloadable", "facts")
_SINGULAR = {"are": "is", "were": "was", "may": "may", "match": "matches"}


class Subject(NamedTuple):
    words: str
    is_plural: bool = True

    def do(self, verb: str) -> str:
        """Add a verb, which is given in the plural."""
        return f"{self.words} {verb if self.is_plural else _SINGULAR.get(verb, f'{verb}s')}"

    @property
    def them(self) -> str:
        return "them" if self.is_plural else "it"

    @property
    def their(self) -> str:
        return "their" if self.is_plural else "its"


def is_whole_rule(block: Block, filters: Sequence[str]) -> bool:
    """Tell whether the block's title names just these filters, so that `it` can stand for them."""
    deed = block.deed
    return set(filters) == set(
        deed.new if deed.action == "refiltered" and len(deed.new) == 1 and not deed.old else deed.subject
    )


def subject_of(block: Block, effects: Sequence[Effect], markup: Markup) -> Subject:
    """Name the tests: `They`, `3 of them`, `59 more tests in 2 suites`, or `Tests that match X`."""
    names, (_, change, strand, _) = names_of(effects), effects[0]
    if not change.tests:
        tests = "Future tests" if effects[0].is_idle else "Tests"
        filters = "it" if is_whole_rule(block, names) else markup.some(names)
        return Subject(f"{tests} that match {filters}" if names else tests)
    is_plural = len(names) > 1
    if block.deed.action in _COUNTED_IN_TITLE and change.kind != "undecided":
        whole = "They" if is_plural else "It"
        return Subject(whole if len(names) == len(block.tests) else f"{len(names):,} of them", is_plural)
    is_more = strand.deed.action == "refiltered" and strand.new and strand.new.line in change.new_lines
    suites = len({name.partition(".")[0] for name in names})
    words = count(len(names), "more test" if is_more and not change.tier else "test")
    return Subject(words + (f" in {suites:,} suites" if 1 < suites < len(names) else ""), is_plural)
