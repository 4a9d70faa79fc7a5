"""Bracket expressions as glibc's `fnmatch(3)` reads them in the C locale, which is the harness's.

In a malformed expression, where the bracket ends depends on the character that is being tested:
glibc reads items until one takes the character, and skips the rest by slightly different rules.
So an expression gives a set of characters for each place at which the glob may go on.
"""

import re
import string
from collections import defaultdict

from tollint.matching.pattern import BYTES

_GRAPH = string.ascii_letters + string.digits + string.punctuation
_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(1, 32), 127])),
    "digit": string.digits,
    "graph": _GRAPH,
    "lower": string.ascii_lowercase,
    "print": _GRAPH + " ",
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}

_CLASS = re.compile(r"\[:([a-y]*):\]")  # glibc stops short of "z"
_EQUIVALENT = re.compile(r"\[=(.)=\]", re.DOTALL)
_COLLATING = re.compile(r"\[\.(.*?)\.\]", re.DOTALL)
_SKIPPED = re.compile(r"(?:\\.|\[:[a-y]*:\]|\[=.=\]|\[\..*?\.\]|\[(?![=.])|[^\\\[\]])*", re.DOTALL)


class _MalformedError(Exception):
    """The expression takes no character that an earlier item has not taken."""


def read_bracket(text: str, start: int) -> dict[int, frozenset[str]]:
    """Return the characters that the `[` at `start` takes, by the offset at which the glob then goes on."""
    negated = text[start + 1 : start + 2] in ("!", "^")
    first = at = start + 1 + negated
    ways: dict[int, set[str]] = defaultdict(set)
    left = set(BYTES)

    def end_at(offset: int, chars: set[str], taken: bool) -> None:
        if offset == len(text):  # never closed, so the "[" stands for itself
            ways[start + 1] |= chars & {"["}
        elif text[offset] == "]" and taken:
            ways[offset + 1] |= chars

    try:
        while at < len(text) and (at == first or text[at] != "]"):
            chars, at = _read_item(text, at)
            if found := left.intersection(chars):
                left -= found
                rest = _SKIPPED.match(text, at)
                end_at(rest.end() if rest else at, found, taken=not negated)
            if _is_open_range(text, at):
                raise _MalformedError
        end_at(at, left, taken=negated)
    except _MalformedError:
        pass
    return {end: frozenset(chars) for end, chars in ways.items() if chars}


def _is_open_range(text: str, at: int) -> bool:
    return at == len(text) - 1 and text[at] == "-"


def _read_item(text: str, at: int) -> tuple[str, int]:
    """Return the characters of one class, range or character in a bracket, and the offset after it."""
    if named := _CLASS.match(text, at):
        if named[1] not in _CLASSES:
            raise _MalformedError
        return _CLASSES[named[1]], named.end()
    if equivalent := _EQUIVALENT.match(text, at):
        return equivalent[1], equivalent.end()
    low, end = _read_char(text, at)
    if text.startswith("[.", at) and text.startswith("-]", end):
        return "", end  # glibc takes it for a range at first, and then forgets the symbol
    if not text.startswith("-", end) or text[end + 1 : end + 2] in ("", "]"):
        return low, end
    high, end = _read_char(text, end + 1)
    return "".join(map(chr, range(ord(low), ord(high) + 1))), end


def _read_char(text: str, at: int) -> tuple[str, int]:
    """Return one character in a bracket, which may be escaped or a `[.x.]`, and the offset after it."""
    if text.startswith("[.", at):
        symbol = _COLLATING.match(text, at)
        if not symbol or len(symbol[1]) != 1:
            raise _MalformedError
        return symbol[1], symbol.end()
    at += text[at] == "\\"
    if at == len(text):
        raise _MalformedError
    return text[at], at + 1
