"""Names the tests that an edit or a sentence is about."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from tollint.diff.model import Edit, Effect, names_in
from tollint.output.markup import Markup
from tollint.wording import count

_COUNTED_IN_TITLE = ("deleted", "disabled", "unloadable", "facts", "deduplicated")
_SINGULAR = {"are": "is", "were": "was", "may": "may", "match": "matches"}


class Subject(NamedTuple):
    """The subject of a sentence, with which verbs and pronouns must agree."""

    words: str
    is_plural: bool = True

    def do(self, verb: str) -> str:
        """Return the subject followed by a verb, which is given in the plural."""
        if not self.is_plural:
            verb = _SINGULAR.get(verb, f"{verb}s")
        return f"{self.words} {verb}"

    @property
    def them(self) -> str:
        return "them" if self.is_plural else "it"

    @property
    def their(self) -> str:
        return "their" if self.is_plural else "its"


def subject_of(edit: Edit, effects: Sequence[Effect], markup: Markup) -> Subject:
    """Name the tests: `They`, `3 of them`, `59 more tests in 2 suites`, or `Tests that match X`."""
    names, worst = names_in(effects), effects[0]
    change, is_plural = worst.change, len(names) > 1
    if not change.tests:
        tests = "Future tests" if worst.is_idle else "Tests"
        filters = "it" if title_names_just(edit, names) else markup.some(names)
        return Subject(f"{tests} that match {filters}" if names else tests)
    if edit.action.verb in _COUNTED_IN_TITLE and change.kind != "undecided":
        if len(names) < len(edit.tests):
            return Subject(f"{len(names):,} of them", is_plural)
        return Subject("They" if is_plural else "It", is_plural)
    join_a_rule = (
        worst.action.verb == "refiltered" and worst.new_rule and worst.new_rule.line in change.new_lines
    )
    words = count(len(names), "more test" if join_a_rule and not change.tier else "test")
    suites = len({name.partition(".")[0] for name in names})
    if 1 < suites < len(names):
        words += f" in {suites:,} suites"
    return Subject(words, is_plural)


def title_names_just(edit: Edit, filters: Sequence[str]) -> bool:
    """Tell whether an edit's title names just these filters, so that `it` can stand for them."""
    action = edit.action
    adds_one_filter = action.verb == "refiltered" and len(action.new) == 1 and not action.old
    return set(filters) == set(action.new if adds_one_filter else action.subject)


def test_lines(edit: Edit, listed: set[str], most: int | None) -> list[str]:
    """Return lines that name an edit's tests, without those `listed` already, and add them to that set."""
    repeated = listed.intersection(edit.tests) if listed and edit.action.verb != "coded" else ()
    shown = list(islice((name for name in edit.tests if name not in repeated), most))
    listed.update(shown)
    former = edit.former_names
    lines = [f"{name} (was {former[name]})" if name in former else name for name in shown]
    twins = {name: twin for effect in edit.effects for name, twin in effect.change.duplicate_of.items()}
    lines = [f"{line} (same as {twins[line]})" if line in twins else line for line in lines]
    if more := len(edit.tests) - len(shown) - len(repeated):
        lines.append(f"and {more:,} more")
    if repeated:
        lines.append(f"{'and ' if lines else ''}{len(repeated):,} listed above")
    return lines
