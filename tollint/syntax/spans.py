"""Finds where each key, value and comment stands in TOML text. No TOML library tells this."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tollint.source import Span

KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r"""
    [ \t]*+ (?:
      (?P<comment> \#[^\r\n]* )
    | (?P<string> \"\"\"(?>(?:[^"\\]++|\\.|"(?!"")){1,1000})*"{0,5}   # in runs, to bound the memory
                | '''(?>(?:[^']++|'(?!'')){1,1000})*'{0,5}
                | "(?>(?:[^"\\\n]++|\\.){1,1000})*"? | '[^'\n]*+'? )
    | (?P<mark> [\[\]{}=,.\n] )
    | (?P<word> \d{4}-\d\d-\d\d[ ](?=\d)[^\s\[\]{}=,.\#"']+ | [^\s\[\]{}=,.\#"']+ )
    | )
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_OR_STRING = re.compile(r"""#.*|"{3}|'{3}|"[^"\n]*"|'[^'\n]*'""")


class TomlToken(NamedTuple):
    kind: str
    """`comment`, `string`, `word`, or the punctuation mark itself."""
    span: Span


class Place(NamedTuple):
    """Where a value and its key stand in the text."""

    key: Span
    """For an array's item, the item."""
    value: Span
    """For a table with a header, the header."""


class Layout(NamedTuple):
    """Where everything in a TOML file stands."""

    places: dict[KeyPath, Place]
    blocks: list[Span]
    """What a comment can describe: a header with its keys, a top-level key, or a table in its array."""
    comments: list[Span]
    words: list[Span]
    """The values that are numbers, dates or booleans."""


# A config has tens of thousands of these, and their own constructors take twice as long.
_span: Callable[[tuple[int, int]], Span] = partial(tuple.__new__, Span)
_token: Callable[[tuple[str, Span]], TomlToken] = partial(tuple.__new__, TomlToken)


def tokens(text: str) -> Iterator[TomlToken]:
    """Split any text into TOML's tokens, whether or not it is valid."""
    for match in _TOKEN.finditer(text):
        if kind := match.lastgroup:
            yield _token((match[kind] if kind == "mark" else kind, _span(match.span(kind))))


def plain_strings(content: bytes) -> list[str] | None:
    """List the strings of a TOML file without parsing it. None if one has an escape or several lines."""
    found = {word for word in _COMMENT_OR_STRING.findall(content.decode(errors="replace")) if word[0] != "#"}
    is_plain = not any("\\" in word or word in ('"""', "'''") for word in found)
    return [word[1:-1] for word in found] if is_plain else None


def layout(text: str, all_tokens: list[TomlToken]) -> Layout:
    """Find where each value stands. The text must be valid TOML."""
    scanner = _Scanner(text, [token for token in all_tokens if token.kind not in ("comment", "\n")])
    scanner.document()
    comments = [token.span for token in all_tokens if token.kind == "comment"]
    return Layout(scanner.places, sorted(scanner.blocks), comments, scanner.words)


class _Scanner:
    """Walks the tokens of valid TOML, and records the place of each key and value."""

    def __init__(self, text: str, significant: list[TomlToken]) -> None:
        self.text = text
        self.tokens = [*significant, TomlToken("end", Span(len(text), len(text)))]
        self.at = 0
        self.places: dict[KeyPath, Place] = {}
        self.blocks: list[Span] = []
        self.words: list[Span] = []
        self.lengths: dict[KeyPath, int] = {}
        """Of the arrays of tables so far."""

    def document(self) -> None:
        while self._next not in ("[", "end"):
            start = self.at
            self._pair(())
            self.blocks.append(self._since(start))
        while self._next == "[":
            start = self.at
            table = self._header()
            while self._next not in ("[", "end"):
                self._pair(table)
            self.blocks.append(self._since(start))

    @property
    def _next(self) -> str:
        return self.tokens[self.at].kind

    def _take(self, kind: str) -> bool:
        """Step over the next token if it is of some kind, and tell whether it was."""
        taken = self.tokens[self.at].kind == kind
        self.at += taken
        return taken

    def _since(self, start: int) -> Span:
        """Return the span from the token at `start` to the last one taken."""
        first, last = self.tokens[start].span, self.tokens[self.at - 1].span
        return first if first is last else _span((first.start, last.end))

    def _key(self) -> list[tuple[str, Span]]:
        """Read a dotted key, and return the name and the span of each part."""
        parts = []
        while True:
            kind, span = self.tokens[self.at]
            name = self.text[span.start : span.end]
            if kind == "string":
                [name] = tomllib.loads(f"{name} = 0")
            parts.append((name, span))
            self.at += 1
            if not self._take("."):
                return parts

    def _header(self) -> KeyPath:
        """Read a `[table]` or `[[table]]` header, and return the path of its table."""
        start = self.at
        self.at += 1
        is_array = self._take("[")
        parts = self._key()
        self.at += 1 + is_array
        path: KeyPath = ()
        for name, span in parts:
            if path in self.lengths:
                path += (self.lengths[path] - 1,)
            path += (name,)
            self.places.setdefault(path, Place(span, self._since(start)))
        if is_array:
            self.lengths[path] = self.lengths.get(path, 0) + 1
            path += (self.lengths[path] - 1,)
        self.places[path] = Place(parts[-1][1], self._since(start))
        return path

    def _pair(self, path: KeyPath) -> None:
        for name, span in self._key():
            path += (name,)
            self.places.setdefault(path, Place(span, span))
        self.at += 1
        self.places[path] = Place(span, self._value(path))

    def _value(self, path: KeyPath) -> Span:
        """Read the value at a path, and return its span."""
        start = self.at
        if self._take("["):
            index = 0
            while not self._take("]"):
                item = self._value((*path, index))
                self.places[(*path, index)] = Place(item, item)
                index += 1
                self._take(",")
        elif self._take("{"):
            while not self._take("}"):
                self._pair(path)
                self._take(",")
            if len(path) == 2 and isinstance(path[1], int):
                self.blocks.append(self._since(start))
        elif not self._take("string"):
            self.at += 1
            if self._take("."):
                self.at += 1
            self.words.append(self._since(start))
        return self._since(start)
