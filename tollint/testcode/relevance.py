"""Decides which helpers are worth following. Most of a test's helpers only make data, and cost the most.

The answer rests on the helper's text and on the whole change, so both sides of a change get the same one.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from tollint.testcode import vocabulary
from tollint.testcode.calls import Call
from tollint.testcode.program import Definition

_SHORT = 700
"""A helper of up to so many characters, spaces apart, is followed if it has no loop."""
_LOOP = re.compile(rb"\b(?:for|while)\b")
_BARE_ASSERTIONS = ("assert", "static_assert", "AssertionError")


@dataclass
class Relevance:
    """What a change has touched, by name."""

    affected: set[str] = field(default_factory=set)
    """The names of the definitions that changed, and of those that use them."""
    edited: set[str] = field(default_factory=set)
    """The words on the edited lines."""

    def holds(self, helper: Definition, call: Call, callers: Collection[Definition]) -> bool:
        if not call.written.line or helper.kind == "macro" or helper.name == "lambda":
            return True
        if helper.name in self.affected or not helper.words.isdisjoint(self.affected):
            return True
        if len(helper.text) - helper.text.count(b" ") <= _SHORT and not _LOOP.search(helper.text):
            return len(callers) < 6 or vocabulary.is_check(helper.name)
        if any(map(_tells_of_a_check, helper.words)):
            return True
        is_newly_called = any(caller.name in self.edited for caller in (helper, *callers) if caller.name)
        has_fraction = any(arg.op == "number" and not arg.name.endswith(".0") for arg in call.args)
        return (is_newly_called or has_fraction) and not helper.words.isdisjoint(_BARE_ASSERTIONS)


def _tells_of_a_check(word: str) -> bool:
    if word in _BARE_ASSERTIONS or vocabulary.is_status_check(word):
        return False
    return vocabulary.is_tolerance(word) or vocabulary.is_skip(word) or vocabulary.is_assertion(word)
