"""Decides which helpers are worth following, so that the cost follows the change.

A helper that did not change, and that is given the same values on both sides, does the same on both. So its
call is only noted at first. If the two sides' notes on it differ, both are traced again, and then it is
followed.
"""

import re
from collections.abc import Collection, Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tollint.memo import memoized
from tollint.testcode import vocabulary
from tollint.testcode.program import Definition
from tollint.testcode.sameness import when_same
from tollint.testcode.terms import FALSE, TRUE, Term
from tollint.testcode.tracing.bounds import holds_a_bound
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.scopes import Instance

_SHORT = 600
"""A helper of up to so many characters, spaces apart, is cheap to follow if it has no loop."""
_LOOP = re.compile(rb"\b(?:for|while)\b")
_DATA = ("call", "other", "each", "unset", "function", "string", "method")
_DEEPEST_VALUE = 6


class Relevance(NamedTuple):
    """The helpers to follow, by name, and the branches to take."""

    affected: Collection[str]
    """Those that changed, and those that use them."""
    wanted: Collection[str] = ()
    """Those that the two sides call in different ways."""
    doubts: Collection[str] = ()
    """The conditions of which both branches are taken, though they seem constant."""

    def needs(self, overloads: Sequence[Definition], call: Call) -> bool:
        """Tell whether a call must be followed, whatever that costs."""
        helper = overloads[0]
        is_run_by_the_framework = not call.written.line
        if is_run_by_the_framework or helper.name == "lambda" or helper.name in self.wanted:
            return True
        if vocabulary.is_tolerance(helper.name) or _may_skip(helper):
            return True
        return self.bears_on(overloads) and not (
            vocabulary.makes_data(helper.name) and not _has_tolerances(helper)
        )

    def bears_on(self, overloads: Sequence[Definition]) -> bool:
        return any(
            each.name in self.affected or not each.words.isdisjoint(self.affected) for each in overloads
        )

    def note_on(self, call: Call, this: Instance | None, guard: Term, now: Term) -> Hashable:
        """Return all that a call gives a helper which could bear on its bounds or its skips."""
        values = [*call.type_args, *call.args, *call.keywords.values()]
        objects = [*filter(None, [this]), *(value.meaning for value in values if value.op == "this")]
        changed: list[bytes] = []
        for instance in objects:
            values += instance.members.values()
            members = [member for own in instance.lineage for member in own.definition.members]
            changed += (m.text for m in members if m.name in self.affected and not m.name.startswith("test"))
        has_fraction = any(value.op == "number" and not value.name.endswith(".0") for value in values)
        outlines = tuple(_outline(value, 0) for value in values)
        guard = guard if has_fraction else TRUE
        return outlines, tuple(call.keywords), tuple(changed), guard, _repeats_in(call, now)


def _repeats_in(call: Call, now: Term) -> Hashable:
    """Return the conditions under which a call is given the same data twice in a row."""
    pairs = pairwise([*call.args, *call.keywords.values()])
    conditions = [when_same(pair, now, surely=True) for pair in pairs]
    return tuple(condition for condition in conditions if condition != FALSE)


def _outline(value: Term, depth: int) -> Hashable:
    """Return a value without the data in it, which no bound rests on."""
    if value.op in _DATA and not vocabulary.may_be_tolerance(value.label) and not value.keywords:
        return None
    if depth == _DEEPEST_VALUE or not value.args or len(value.args) > 30 or value.size > 30:
        return value.key
    return value.op, value.name, tuple(_outline(arg, depth + 1) for arg in value.args)


def is_worth_a_look(overloads: Sequence[Definition], call: Call, *, makes_cases: bool) -> bool:
    """Tell whether a helper builds a test's cases, or is short and gives a value or sets a member."""
    helper = overloads[0]
    if makes_cases and not helper.owner:
        return True
    if vocabulary.makes_data(helper.name) and helper.name != "__init__":
        return False
    gives_a_value = not call.is_statement or bool(helper.owner) or helper.kind == "macro"
    return gives_a_value and is_short(b"".join(each.text for each in overloads))


@memoized
def _may_skip(helper: Definition) -> bool:
    return any(map(vocabulary.is_skip, helper.words))


def _has_tolerances(helper: Definition) -> bool:
    return any(map(vocabulary.is_tolerance, helper.words))


def is_short(text: bytes) -> bool:
    return len(text) - text.count(b" ") <= _SHORT and not _LOOP.search(text)


def may_check(overloads: Sequence[Definition]) -> bool:
    """Tell whether a helper's words suggest that it, or something that it calls, asserts or compares."""
    return any(map(_may_check, overloads))


@memoized
def _may_check(helper: Definition) -> bool:
    words = [
        word for word in helper.words if not vocabulary.is_status_check(word) and word != "static_assert"
    ]
    return any(
        vocabulary.is_check(word) or vocabulary.is_tolerance(word) or vocabulary.runs_a_test(word)
        for word in words
    )


def may_pass_on_a_bound(call: Call) -> bool:
    """Tell whether a call could lead to a check, whatever its helper's words are."""
    if vocabulary.makes_data(call.last_name):
        return False
    return call.is_statement or any(map(holds_a_bound, (*call.args, *call.keywords.values())))
