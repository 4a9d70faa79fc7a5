"""Turns the words that a proof makes up into names that a reader can take for a test's."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tollint.matching.dialects import parse
from tollint.matching.pattern import FRESH, Pattern, from_byte_text

_TEST_NAME = re.compile(r"[^./]+(/[^./]+){0,2}\.[^./]+(/[^./]+)?")
"""At its longest, `Prefix/Suite/Type.Test` or `Prefix/Suite.Test/Parameter`."""


class Examples:
    """Rewrites a word so that the same filters match it as before."""

    def __init__(self, filters: Iterable[str]) -> None:
        self._by_longest_literal: dict[str, list[Pattern]] = defaultdict(list)
        for text in filters:
            for pattern in parse(text).patterns:
                self._by_longest_literal[max(pattern.literals, key=len)].append(pattern)
        self._lengths = set(map(len, self._by_longest_literal))

    def as_test_name(self, word: str) -> str | None:
        """Give the word the one `.` that every test's name has, if that changes no filter's answer."""
        gaps, matching = [at for at, char in enumerate(word) if char == FRESH], self._matching(word)
        for name in [word, *(f"{word[:at]}{FRESH}.{word[at:]}" for at in reversed(gaps))]:
            if _TEST_NAME.fullmatch(name) and self._matching(name) == matching:
                return self.readable(name)
        return None

    def readable(self, word: str) -> str:
        """Replace `FRESH` in a word by an ordinary character that brings no other filter into play."""
        names, matching = [word.replace(FRESH, filler) for filler in "xzqj0_~"], self._matching(word)
        return from_byte_text(next((name for name in names if self._matching(name) == matching), names[-1]))

    def _matching(self, name: str) -> set[Pattern]:
        """Return the patterns that match a name. Only those whose longest literal it holds are tried."""
        parts = {name[at : at + length] for length in self._lengths for at in range(len(name) - length + 1)}
        literals = parts & self._by_longest_literal.keys()
        candidates = (pattern for literal in literals for pattern in self._by_longest_literal[literal])
        return {pattern for pattern in candidates if pattern.matches(name)}
