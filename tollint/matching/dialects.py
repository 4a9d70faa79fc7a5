"""What the text of a glob means on each platform."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.matching.pattern import BYTES, FRESH, STAR, Pattern, Token, byte_text, fold

_MOST_READINGS = 64
_NOT_PLAIN = re.compile(r"[?\[\\]")


class Glob(NamedTuple):
    """A glob on one platform: it matches a name when any of its patterns does."""

    patterns: tuple[Pattern, ...]
    folds: bool
    """Whether letter case is ignored. The patterns are then in lower case, and take folded names."""

    def matches(self, name: str) -> bool:
        text = fold(byte_text(name)) if self.folds else byte_text(name)
        return any(pattern.matches(text) for pattern in self.patterns)


@lru_cache(maxsize=1 << 16)
def parse(text: str, dialect: Platform = "linux") -> Glob:
    """Read a glob as `fnmatch(3)` without flags does on Linux, or as `PathMatchSpecA` does on Windows."""
    spelled = byte_text(text).partition(FRESH)[0]
    if dialect == "windows":
        return Glob(tuple(_windows_patterns(spelled)), folds=True)
    return Glob(tuple(_linux_patterns(spelled)), folds=False)


def _windows_patterns(text: str) -> Iterator[Pattern]:
    for part in ["*"] if text == "*.*" else fold(text).split(";"):
        if "?" in (mask := part.lstrip(" ")):
            yield Pattern.of(STAR if char == "*" else BYTES if char == "?" else char for char in mask)
        elif mask:
            yield Pattern(mask.split("*"))


def _linux_patterns(text: str) -> Iterator[Pattern]:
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
        if len(ways) > 1 and (forks := forks + 1) > _MOST_READINGS:
            raise TollintError(f"a filter has more than {_MOST_READINGS} malformed brackets: {text[:60]}...")
        for end, token in ways:
            longer = tokens if len(ways) == 1 else tokens.copy()
            longer.append(token)
            readings.append((longer, end))


def _next_token(text: str, at: int) -> list[tuple[int, Token]]:
    """The token at an offset and where it ends. Only a malformed bracket has several readings."""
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
