"""Parses TOML exactly as strictly as the harness's parser, toml++, does."""

import io
import math
import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from tollint.errors import TollintError
from tollint.source import Source, Span, is_utf16_or_32, open_text
from tollint.syntax.spans import KeyPath, Layout, Place, TomlToken, layout, tokens

MAX_BYTES = 4 << 20
_MOST_TOKENS = 500_000
_DEEPEST = 100
"""Of nesting, and of dotted keys: tomllib needs time and memory in the square of a key's length."""

_WHERE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
_REMEDIES = [
    (r"^(<{7}|={7}|>{7})", "resolve the merge conflict"),
    ("[\u201c\u201d\u2018\u2019]", "use straight quotes"),
    ("[\u00a0\u200b\ufeff]", "the line holds an invisible character: type it again"),
    (r'"[^"]*\\[^"\\btnfruU]', "write a string with backslashes in single quotes"),
    (r"= *\.\d", "put a 0 before the decimal point"),
    (r"= *\d+,\d", "write the number with a decimal point"),
    (r"= *[\d.e-]+f\b", "leave out the f"),
]


class Refusal(NamedTuple):
    """One reason why a file is invalid TOML, with its place and the way to mend it."""

    span: Span
    message: str
    remedy: str = ""


class InvalidTomlError(Exception):
    def __init__(self, source: Source, refusals: list[Refusal]) -> None:
        self.source = source
        self.refusals = refusals


class Document(NamedTuple):
    """A parsed TOML file, with the place of each value."""

    source: Source
    data: dict[str, Any]
    layout: Layout

    def place(self, path: KeyPath) -> Place:
        """Tell where a value stands, or else the nearest thing around it."""
        while path and path not in self.layout.places:
            path = path[:-1]
        return self.layout.places[path] if path else Place(Span(0, 0), Span(0, 0))

    def entries(self, table: str) -> list[tuple[int, dict[str, Any]]]:
        """List the tables in a top-level array, each with its index. Any other value there is passed over."""
        items = self.data[table] if isinstance(self.data.get(table), list) else ()
        return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def decode(path: str, content: bytes) -> Source:
    """Read a file that must be in UTF-8, because the harness reads it too."""
    source = Source(path, decode_leniently(content))
    if is_utf16_or_32(content):
        refusal = Refusal(Span(0, 1), "the file is in UTF-16 or UTF-32", "save it as UTF-8")
        raise InvalidTomlError(source, [refusal])
    try:
        content.decode()
    except UnicodeDecodeError as error:
        at = len(content[: error.start].decode("utf-8-sig"))
        refusal = Refusal(
            Span(at, at + 1), f"byte 0x{content[error.start]:02X} is not UTF-8", "save the file as UTF-8"
        )
        raise InvalidTomlError(source, [refusal]) from None
    return source


def decode_leniently(content: bytes) -> str:
    """Read a file that the harness does not read, or may not. Line ends stay as they were saved."""
    return open_text(io.BytesIO(content), newline="").read()


def parse(source: Source) -> Document:
    """Parse a file, or raise `InvalidTomlError` wherever toml++ would refuse it."""
    found = list(islice(tokens(source.text), _MOST_TOKENS + 1))
    _enforce_limits(source, found)
    try:
        data = tomllib.loads(source.text)
    except ValueError as error:
        raise InvalidTomlError(source, [_explained(source, str(error))]) from None
    document = Document(source, data, layout(source.text, found))
    refusals = sorted([*_bad_words(document), *_newer_syntax(source, found)])
    if refusals:
        raise InvalidTomlError(source, refusals)
    return document


def parse_own_file(source: Source) -> Document:
    """Parse one of tollint's own files, in which a fault is an error and not a finding."""
    try:
        return parse(source)
    except InvalidTomlError as error:
        span, message, remedy = error.refusals[0]
        line, column = source.position(span.start)
        raise TollintError(f"{source.path}:{line}:{column}: invalid TOML: {message}", remedy) from None


def _enforce_limits(source: Source, found: list[TomlToken]) -> None:
    """Raise an error if a file has too many tokens or nests too deeply, before tomllib sees it."""
    if len(found) > _MOST_TOKENS:
        raise TollintError(f"{source.path}: the file has more than the limit of {_MOST_TOKENS:,} TOML tokens")
    depth = dots = 0
    for kind, span in found:
        if kind in ("word", "string"):
            continue
        if kind in ("[", "{"):
            depth += 1
        elif kind in ("]", "}") and depth:
            depth -= 1
        dots = dots + 1 if kind == "." else 0
        if depth > _DEEPEST or dots > _DEEPEST:
            line = source.position(span.start).line
            raise TollintError(
                f"{source.path}:{line}: keys or values nest deeper than the limit of {_DEEPEST}"
            )


def _explained(source: Source, error: str) -> Refusal:
    """Turn tomllib's message into a refusal with a place, plain words and a remedy."""
    where = _WHERE.search(error)
    if where is None:  # Python refuses to convert an integer of thousands of digits
        digits = re.search(r"[\d_]{4300}", source.text)
        return Refusal(Span(*digits.span()) if digits else Span(0, 0), "the integer does not fit in 64 bits")
    at = len(source.text.rstrip())
    if where[1]:
        at = source.line_span(int(where[1])).start + int(where[2]) - 1
    line = source.line_text(source.position(at).line)
    message = error[0].lower() + error[1 : where.start()]
    remedy = next((remedy for pattern, remedy in _REMEDIES if re.search(pattern, line[:1000])), "")
    if message == "cannot overwrite a value":
        message, remedy = "this key is already set", "remove one, or add the header of a new entry"
    elif message.startswith("cannot declare"):
        message, remedy = "this table is already defined", "each entry's header has double brackets: [[name]]"
    elif source.text[at : at + 1] == "\r" or "'\\r'" in message:
        message, remedy = "a line ends in CR alone", "save the file with LF or CRLF line ends"
    return Refusal(Span(at, at + 1), message, remedy)


def _bad_words(document: Document) -> Iterator[Refusal]:
    """Find the values that tomllib takes and toml++ does not."""
    for span in document.layout.words:
        word = document.source[span]
        if re.fullmatch(r"[+-]?[\d_]+|0[xob]\w+", word):
            if not -(2**63) <= int(word, 0) < 2**63:
                yield Refusal(span, "the integer does not fit in 64 bits")
        elif re.fullmatch(r"[\d_.+-]+[eE][\d_+-]+|[\d_+-]+\.[\d_]+", word) and math.isinf(float(word)):
            yield Refusal(span, "the number is too large for a 64-bit float")
        elif re.match(r"([\d-]{10}.)?\d\d:\d\d(?!:)", word):
            yield Refusal(span, "a time without seconds is TOML 1.1, and the harness reads TOML 1.0")


def _newer_syntax(source: Source, found: list[TomlToken]) -> Iterator[Refusal]:
    """Find syntax of TOML 1.1, which tomllib takes from Python 3.15."""
    if not any(sign in source.text for sign in ("{", "\\e", "\\x")):
        return
    within: list[str] = []
    previous = ""
    for kind, span in found:
        what = ""
        if within[-1:] == ["{"] and (kind == "\n" or (previous, kind) == (",", "}")):
            what = "a line break or trailing comma in an inline table"
            within[-1] = "reported"
        elif kind == "string" and _has_newer_escape(source[span]):
            what = "the escape \\e or \\x"
        if what:
            yield Refusal(span, f"{what} is TOML 1.1, and the harness reads TOML 1.0")
        if kind in ("[", "{"):
            within.append(kind)
        elif kind in ("]", "}"):
            within.pop()
        previous = kind


def _has_newer_escape(string: str) -> bool:
    """Tell whether a string, as written with its quotes, holds an escape that came with TOML 1.1."""
    escapes = string.replace("\\\\", "")
    return string.startswith('"') and ("\\e" in escapes or "\\x" in escapes)
