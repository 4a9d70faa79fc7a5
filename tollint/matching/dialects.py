"""What the text of a glob means to each program that reads one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.matching.pattern import BYTES, FRESH, STAR, Pattern, Token, byte_text, fold

LONGEST_GLOB = 4096
"""A rule file with a longer one is refused."""

_MOST_READINGS = 64
_WILDCARDS: dict[str, Token] = {"*": STAR, "?": BYTES}
_NOT_PLAIN = re.compile(r"[?\[\\]")


Lookup = Callable[[str], str]
"""Turns a test's name into a text that a program tries its patterns on."""


def as_it_is(name: str) -> str:
    return name


class Glob(NamedTuple):
    """A glob in one dialect: it matches a name when any of its patterns does."""

    patterns: tuple[Pattern, ...]
    folds: bool
    """Whether letter case is ignored. The patterns are then in lower case, and take folded names."""
    lookups: tuple[Lookup, ...] = (as_it_is,)

    def matches(self, name: str) -> bool:
        text = fold(byte_text(name)) if self.folds else byte_text(name)
        return any(pattern.matches(lookup(text)) for lookup in self.lookups for pattern in self.patterns)


@dataclass(frozen=True, eq=False)
class Dialect:
    """One way to read globs."""

    read: Callable[[str], Iterable[Pattern]]
    folds: bool = False
    """Whether it ignores letter case."""
    dead_signs: str = ""
    """Signs that it takes literally, and that no test name holds."""
    lookups: tuple[Lookup, ...] = (as_it_is,)
    """A glob matches a test if it matches what any of these makes of the test's name."""


def _googletest_patterns(text: str) -> Iterator[Pattern]:
    if "?" in text:
        yield Pattern.of(_WILDCARDS.get(char, char) for char in text)
    elif text:
        yield Pattern(text.split("*"))


def _windows_patterns(text: str) -> Iterator[Pattern]:
    """Yield the patterns of a glob as `PathMatchSpecA` reads it, where `;` parts alternatives."""
    if text == "*.*":
        text = "*"
    for part in fold(text).split(";"):
        yield from _googletest_patterns(part.lstrip(" "))


def _fnmatch_patterns(text: str) -> Iterator[Pattern]:
    """Yield the patterns of a glob as `fnmatch` reads it. Only a malformed bracket makes several."""
    if not _NOT_PLAIN.search(text):
        yield Pattern(text.split("*"))
        return
    readings: list[tuple[list[Token], int]] = [([], 0)]
    forks = 0
    while readings:
        tokens, at = readings.pop()
        if at == len(text):
            yield Pattern.of(tokens)
            continue
        ways = _next_token(text, at)
        if len(ways) > 1:
            forks += 1
        if forks > _MOST_READINGS:
            raise TollintError(f"a filter has more than {_MOST_READINGS} malformed brackets: {text[:60]}...")
        for end, token in ways:
            longer = tokens if len(ways) == 1 else tokens.copy()
            longer.append(token)
            readings.append((longer, end))


def _next_token(text: str, at: int) -> list[tuple[int, Token]]:
    """Return the token at an offset and where it ends. Only a malformed bracket has several readings."""
    match text[at]:
        case "*":
            return [(at + 1, STAR)]
        case "?":
            return [(at + 1, BYTES)]
        case "\\":
            return [(at + 2, char) for char in text[at + 1 : at + 2]]
        case "[":
            from tollint.matching.brackets import read_bracket

            return list(read_bracket(text, at).items())
        case char:
            return [(at + 1, char)]


FNMATCH = Dialect(_fnmatch_patterns)
"""`fnmatch(3)` without flags."""
WINDOWS = Dialect(_windows_patterns, folds=True, dead_signs="[]\\")
"""`PathMatchSpecA`."""
GOOGLETEST = Dialect(_googletest_patterns)
"""One pattern of a `--gtest_filter`, in which only `*` and `?` are special."""

HARNESS_DIALECTS: Mapping[Platform, Dialect] = {"linux": FNMATCH, "windows": WINDOWS}
"""How the hipDNN harness reads its config's globs on each platform."""


@lru_cache(maxsize=1 << 16)
def parse(text: str, dialect: Dialect = FNMATCH) -> Glob:
    """Return what the text of a glob means in a dialect."""
    return Glob(tuple(dialect.read(byte_text(text).partition(FRESH)[0])), dialect.folds, dialect.lookups)


def filter_patterns(text: str, dialect: Dialect = FNMATCH) -> list[Pattern]:
    """Return those patterns of a glob that some test name could match."""
    return [
        pattern
        for pattern in parse(text, dialect).patterns
        if pattern.word and not any(sign in pattern.word for sign in dialect.dead_signs)
    ]
