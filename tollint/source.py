"""The text of a user's file, and places in it."""

import io
import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple


def open_text(file: io.BufferedIOBase, newline: str | None = None) -> io.TextIOWrapper:
    """Open a file or a pipe in UTF-8, UTF-16 or UTF-32 as text. Invalid bytes are read as U+FFFD."""
    start, file = peeked(file, 4)
    encoding = json.detect_encoding(start)
    return io.TextIOWrapper(file, encoding, "replace", newline)  # type: ignore[arg-type]  # it needs no `name`


def peeked(file: io.BufferedIOBase, size: int) -> tuple[bytes, io.BufferedIOBase]:
    """Return the first bytes of a file, and a file that still holds them, since a pipe cannot be rewound."""
    reader = io.BufferedReader(file)
    return reader.peek(size)[:size], reader


def is_utf16_or_32(content: bytes) -> bool:
    """Tell whether a file is in one of the encodings that `open_text` reads and the harness does not."""
    return not json.detect_encoding(content).startswith("utf-8")


class Span(NamedTuple):
    """A half-open range of character offsets."""

    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


START = Span(0, 0)
"""Stands for a place that a file does not have."""


class Position(NamedTuple):
    """A line and a column in characters, both from 1."""

    line: int
    column: int


class Edit(NamedTuple):
    """A change to a text, which puts `text` in the place of `span`."""

    span: Span
    text: str


class Source:
    """A file's text with its line ends as saved, and without its byte order mark."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        """As shown to the user, with `/` between folders."""
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def line_span(self, line: int) -> Span:
        """Return the span of a line, with its line end. A line past the last is empty."""
        starts = self._line_starts
        start = starts[line - 1] if line <= len(starts) else len(self.text)
        end = starts[line] if line < len(starts) else len(self.text)
        return Span(start, end)

    def line_text(self, line: int) -> str:
        return self[self.line_span(line)].rstrip("\r\n")

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def edited(self, edits: Iterable[Edit]) -> str:
        """Return the text after `edits`, which must not overlap."""
        parts, done = [], 0
        for span, text in sorted(edits):
            parts += [self.text[done : span.start], text]
            done = span.end
        return "".join([*parts, self.text[done:]])
