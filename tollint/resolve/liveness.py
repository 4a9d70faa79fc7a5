"""Tells whether a filter matches any test, or why the sources at hand cannot tell.

One reason is a gap: a glob, such as `Conv.*`, for tests that the sources make but cannot name in full.
That could hold a test called `Conv.NoSuchSuite`, so it is not enough that a filter overlaps it. Some of the
filter's own text must also fall on the gap's known text.
"""

import re
from collections.abc import Collection, Iterable, Sequence, Sized
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Literal, NamedTuple

from tollint.matching.dialects import Dialect, filter_patterns
from tollint.matching.pattern import STAR, Pattern, Token, byte_text
from tollint.matching.prove import Budget, UndecidedError, find_name, overlaps
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import ported
from tollint.rules.ruleset import Ranking
from tollint.wording import phrase


class FilterStatus(NamedTuple):
    """Whether a filter matches a test, matches none, or may match one that tollint cannot see."""

    state: Literal["alive", "unverified", "dead"]
    reason: str = ""
    """Why it is unverified."""


class Liveness:
    """Answers whether filters match any test, allowing for the tests that the sources cannot name."""

    def __init__(
        self,
        table: MatchTable,
        known_tests: KnownTests,
        external_tests: Sequence[str],
        unseen_by_sources: Collection[str] = (),
    ) -> None:
        self._unseen_by_sources = unseen_by_sources
        self.table = table
        self.known_tests = known_tests
        self._external = [pattern for text in external_tests for pattern in filter_patterns(text)]

    @cached_property
    def _costly_filters(self) -> int:
        """The number of filters whose proofs can take many steps, because of a `?` or a bracket."""
        if not all(pattern.is_plain for pattern in self._external):
            return len(self.table.filters)
        return sum("?" in text or "[" in text for text in self.table.filters)

    def _new_budget(self) -> Budget:
        """Return a budget for one question alone, so that no answer depends on the questions before it."""
        return Budget(one_of=self._costly_filters)

    @cached_property
    def former(self) -> MatchTable:
        """A table of the names that bundles had while they were still C++ tests."""
        return replace(self.table, name_index=ported(self.known_tests)[0], families=())

    def status(self, text: str, dialects: Sequence[Dialect]) -> FilterStatus:
        """Return whether a filter matches a test in one of some dialects, or none, or cannot be verified."""
        if any(self.table.matching(text, dialect) for dialect in dialects):
            return FilterStatus("alive")
        # Without a source of C++ tests, a recorded former name is the best sign that one exists.
        if not self.known_tests.knows_cpp_tests and any(self.former.matching(text, d) for d in dialects):
            return FilterStatus("alive")
        return self._beyond_the_sources(text)

    def unseen_selectors(self, rankings: Iterable[Ranking]) -> set[str]:
        """Return the tiers' patterns that match no known test, but may match some that only a build names."""
        return {
            text
            for ranking in rankings
            if not any(rule.filters[0].text == "*" and not rule.effect for rule in ranking.rules)
            for rule in ranking.rules
            for text, _ in rule.filters
            if rule.effect
            and not self.table.matching(text, ranking.dialect)
            and (text in self.table.may_match or self._gap_of(text))
        }

    def is_countable(self, rankings: Sequence[Ranking]) -> bool:
        """Tell whether tollint knows all the tests that a tier runs."""
        has_data_file = any(ranking.tier_run and ranking.tier_run.has_data_file for ranking in rankings)
        return not (has_data_file or self.unseen_selectors(rankings))

    def count(self, run: Sized, rankings: Sequence[Ranking]) -> int | None:
        """Return how many tests a tier runs, or None if tollint does not know them all."""
        return len(run) if self.is_countable(rankings) else None

    def may_match_others(self, text: str) -> bool:
        """Tell whether a filter's text suggests that it is meant for tests that tollint does not know."""
        return self._beyond_the_sources(text).state != "dead"

    @memoized
    def may_reach_others(self, text: str) -> bool:
        """Tell whether a filter could match a test that tollint does not know, however unlikely that is."""
        if self.may_match_others(text):
            return True
        unknown = [
            *self._external,
            *(pattern for glob in self.known_tests.unknown_tests(text) for pattern in filter_patterns(glob)),
        ]
        budget = self._new_budget()
        try:
            return any(overlaps(own, other, budget) for own, other in product(filter_patterns(text), unknown))
        except UndecidedError:
            return True

    @memoized
    def _beyond_the_sources(self, text: str) -> FilterStatus:
        """Return the status that a filter has if it matches no test in the table."""
        try:
            if self._is_external(text):
                return FilterStatus("alive")
        except UndecidedError:
            return FilterStatus("unverified", phrase("whether it lies inside `external-tests` is undecided"))
        if reason := self.known_tests.blind_spot(text):
            return FilterStatus("unverified", reason)
        if text in self._unseen_by_sources and "listing" not in self.known_tests.kinds:
            return FilterStatus("unverified", "its test program reads the names of its tests from a list")
        if gap := self._gap_of(text):
            return FilterStatus(
                "unverified", f"the C++ sources may make tests like {gap}, which tollint cannot name"
            )
        if text in self.table.may_match:
            return FilterStatus("unverified", "it could match a parameter name that only a build can tell")
        return FilterStatus("dead")

    @memoized
    def _gap_of(self, text: str) -> str | None:
        """Return the first glob for unnamed C++ tests that a filter seems meant for, or None."""
        pairs = product(filter_patterns(text), self.known_tests.gaps) if self.known_tests.gaps else ()
        return next((gap for pattern, gap in pairs if points_at(pattern, gap)), None)

    def _is_external(self, text: str) -> bool:
        """Tell whether all that a filter can match lies inside the setting `external-tests`."""
        patterns = filter_patterns(text) if self._external else []
        if not patterns:
            return False
        budget = self._new_budget()
        return all(find_name([pattern], self._external, budget).name is None for pattern in patterns)


_WORD = re.compile(r"\w+")
_ANY_PREFIX = "*/"


def points_at(pattern: Pattern, gap: str) -> bool:
    """Tell whether a pattern seems meant for the unnamed C++ tests that the glob `gap` stands for.

    Both must match some name, and some of the pattern's own text must fall on the glob's text. A filter such
    as `Smoke/*` also counts if the tests' instantiation prefix is unknown.
    """
    if not _may_meet_at_the_dot(pattern, gap):
        return False
    by_prefix = gap.startswith(_ANY_PREFIX) and "/" in pattern.literals[0]
    shares_a_word = any(
        ours in known or known in ours for ours in _words(" ".join(pattern.literals)) for known in _words(gap)
    )
    if not (by_prefix or shares_a_word):
        return False
    ways = _ways_to_match(pattern.tokens, byte_text(gap))
    return bool(ways) if by_prefix else True in ways


def _may_meet_at_the_dot(pattern: Pattern, gap: str) -> bool:
    """Tell whether a pattern and a glob agree in their text on each side of the dot in a test's name.

    This rules most globs out at once.
    """
    ours, theirs = _around_dot(pattern.literals), _around_dot(tuple(byte_text(gap).split("*")))
    return not (ours and theirs) or all(
        a.startswith(b) or b.startswith(a) for a, b in zip(ours, theirs, strict=True)
    )


@lru_cache(maxsize=1 << 16)
def _around_dot(literals: tuple[str, ...]) -> tuple[str, str] | None:
    """Return the text before the dot, backwards, and that after it. None unless there is just one dot."""
    if "".join(literals).count(".") != 1:
        return None
    before, after = next(literal for literal in literals if "." in literal).split(".")
    return before[::-1], after


@lru_cache(maxsize=1 << 16)
def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _ways_to_match(tokens: tuple[Token, ...], gap: str) -> set[bool]:
    """Return, for each way in which a pattern and a glob match one name, whether they share a letter.

    A digit counts as a letter. The set is empty if no name matches both.
    """
    seen: set[tuple[int, int, bool]] = set()
    pending = [(0, 0, False)]
    while pending:
        state = ours, theirs, touches = pending.pop()
        if state in seen:
            continue
        seen.add(state)
        token, char = tokens[ours] if ours < len(tokens) else "", gap[theirs : theirs + 1]
        if token == STAR or char == "*":
            # No name has a second dot, and no instantiation prefix has a slash.
            barred = (".", "/") if theirs == 0 and gap.startswith(_ANY_PREFIX) else (".",)
            if token != "" and token not in barred:
                pending.append((ours + 1, theirs, touches))
            if char:
                pending.append((ours, theirs + 1, touches))
        elif char and (token == char if isinstance(token, str) else char in (token or ())):
            pending.append((ours + 1, theirs + 1, touches or (token == char and char.isalnum())))
    return {touches for touches in (False, True) if (len(tokens), len(gap), touches) in seen}
