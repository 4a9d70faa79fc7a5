"""The form that every dialect of glob is parsed into.

The harness matches bytes, so `?` takes one byte of a name, not one letter. Patterns and the names
given to them are therefore *byte text*: a `str` with one character for each UTF-8 byte. ASCII text,
which is nearly all text here, is its own byte text.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Literal

FRESH = "\0"
"""Stands for a character that no glob spells out: in C, a glob ends at the first NUL."""

BYTES = frozenset(map(chr, range(256)))

Segment = str | tuple[str | frozenset[str], ...]
"""What lies between two stars: literal text, or for each position the characters that it takes."""

STAR: Literal[0] = 0
Token = str | frozenset[str] | Literal[0]

_LOWER_ASCII = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def byte_text(text: str) -> str:
    """Return a text with one character for each of its UTF-8 bytes."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")


def from_byte_text(text: str) -> str:
    """Return the text that some byte text stands for."""
    return text if text.isascii() else as_bytes(text).decode("utf-8", "replace")


def as_bytes(text: str) -> bytes:
    return text.encode("latin-1", "replace")


def fold(text: str) -> str:
    """Lower the ASCII letters alone, so that byte text keeps its other bytes."""
    return text.lower() if text.isascii() else text.translate(_LOWER_ASCII)


class Pattern:
    """A parsed glob: runs of characters with a star between each two. It is case-sensitive."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        parts = tuple(segments)
        self.segments = parts if len(parts) < 3 else (parts[0], *filter(None, parts[1:-1]), parts[-1])
        self._texts = [segment for segment in self.segments if isinstance(segment, str)]
        self.is_plain = len(self._texts) == len(self.segments)
        """Whether it has only literals and stars."""
        self.is_exact = self.is_plain and len(self.segments) == 1
        self.word = FRESH.join(self._texts if self.is_plain else map(_typical_text, self.segments))
        """A name that it matches, with `FRESH` wherever that can stand.

        A plain pattern matches every name of another plain one exactly when it matches this word.
        """
        self._hash = hash(self.segments)

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> "Pattern":
        segments: list[list[str | frozenset[str]]] = [[]]
        for token in tokens:
            if token == STAR:
                segments.append([])
            else:
                segments[-1].append(min(token) if len(token) == 1 else token)
        return cls(_joined(segment) for segment in segments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and self.segments == other.segments

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Pattern({self.segments!r})"

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        tokens: list[Token] = []
        for segment in self.segments:
            tokens += [*segment, STAR]
        return tuple(tokens[:-1])

    @cached_property
    def literals(self) -> tuple[str, ...]:
        """The runs of literal text. The first and last are empty unless they touch the name's ends."""
        if self.is_plain:
            return tuple(self.word.split(FRESH))
        texts = []
        for segment in self.segments:
            texts.append("".join(token if isinstance(token, str) else FRESH for token in segment))
        return tuple(FRESH.join(texts).split(FRESH))

    @cached_property
    def matches(self) -> Callable[[str], object]:
        """A function that tells whether a name matches.

        A star never backtracks, so the time is at worst the product of the lengths.
        """
        return _plain_matcher(self._texts) if self.is_plain else _regex_matcher(self.segments)

    def select(self, rows: Iterable[int], names: Sequence[str] | Mapping[int, str]) -> list[int]:
        """Return those of some rows whose names the pattern matches."""
        if self.is_exact or not self.is_plain:
            matches = self.matches
            return [row for row in rows if matches(names[row])]
        head, *middle, tail = self._texts
        if not (middle or tail):
            return [row for row in rows if names[row].startswith(head)] if head else list(rows)
        if len(middle) == 1 and not (head or tail):
            piece = middle[0]
            return [row for row in rows if piece in names[row]]
        rows = list(rows)
        rests = [names[row] for row in rows]
        # Nothing is left of a name that lacks a segment, so it lacks the last one too.
        last = tail or middle.pop()
        if head:
            rests = [rest[len(head) :] if rest.startswith(head) else "" for rest in rests]
        for piece in middle:
            rests = [rest.partition(piece)[2] for rest in rests]
        fits = [rest.endswith(last) for rest in rests] if tail else [last in rest for rest in rests]
        return list(compress(rows, fits))


def typical(chars: str | frozenset[str]) -> str:
    """Return the least special of some characters: the filler `FRESH`, or else a letter or digit."""
    return FRESH if FRESH in chars else min(chars, key=lambda char: (not char.isalnum(), char))


def _typical_text(segment: Segment) -> str:
    return segment if isinstance(segment, str) else "".join(map(typical, segment))


def _joined(tokens: list[str | frozenset[str]]) -> Segment:
    chars = [token for token in tokens if isinstance(token, str)]
    return "".join(chars) if len(chars) == len(tokens) else tuple(tokens)


def _plain_matcher(segments: list[str]) -> Callable[[str], object]:
    """Return a function that matches a name against literal segments, without a regex."""
    if len(segments) == 1:
        return segments[0].__eq__
    head, *middle, tail = segments
    pieces = [(piece, len(piece)) for piece in middle]
    start, kept = len(head), len(tail)

    def matches(name: str) -> bool:
        if (start and not name.startswith(head)) or (kept and not name.endswith(tail)):
            return False
        at = start
        for piece, size in pieces:
            at = name.find(piece, at)
            if at < 0:
                return False
            at += size
        return at + kept <= len(name)

    return matches


def _regex_matcher(segments: tuple[Segment, ...]) -> Callable[[str], object]:
    """Return a function that matches a name against segments that hold sets of characters."""
    parts = ["".join(map(_as_regex, segment)) for segment in segments]
    regex = parts[0]
    if len(parts) > 1:
        middle = "".join(f"(?>.*?{part})" for part in parts[1:-1])
        regex += f"{middle}.*{parts[-1]}"
    return re.compile(regex, re.DOTALL).fullmatch


def _as_regex(token: str | frozenset[str]) -> str:
    """Return the regex for one position of a pattern."""
    if isinstance(token, str):
        return re.escape(token)
    if token == BYTES:
        return "."
    if FRESH in token:
        return f"[^{re.escape(''.join(sorted(BYTES - token)))}]"
    return f"[{re.escape(''.join(sorted(token)))}]"
