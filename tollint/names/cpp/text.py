"""Turns a file's bytes into text in which only code is left.

Every line starts after a `\\n`, the first one too. A line break that ends no directive, after a backslash
or in a comment, is a `\\r`. So the breaks before an offset count its line, and patterns stay simple.
"""

import io
import re
from collections.abc import Callable

from tollint.source import open_text

_NOT_CODE = re.compile(
    r"""
      \#[ \t]*+include[ \t]*+[<"][^>"\n]*+[>"]?     # kept: the path is needed
    | //[^\n]*+
    | /\*.*?(?:\*/|\Z)
    | "(?:(?<=\WR")|(?<=\W[uUL]R")|(?<=\Wu8R"))([^\s()\\"]{0,16})\(.*?(?:\)\1"|\Z)
    | "(?:[^"\\\n]++|\\[^\n])*+"?
    | '(?:(?<![0-9a-fA-F]')|(?![0-9a-fA-F])|(?=\w'(?!\w)))   # not a digit separator, as in 1'000
       (?:[^'\\\n]++|\\[^\n])*+'?
    """,
    re.VERBOSE | re.DOTALL,
)
_SPLICE = re.compile(r"\\[ \t]*+\n")
_TOKEN = re.compile(r'\w+|##|\.\.\.|->|&&|\|\||""|\S')

WORD = re.compile(r"\w+")


def decoded(content: bytes) -> str:
    return _SPLICE.sub("\r", "\n" + open_text(io.BytesIO(content)).read())


def only_code(text: str, literal: Callable[[str], str] = lambda _: '""') -> str:
    """Comments become a space, and literals an empty string. One left open ends as it does in GCC."""

    def stand_in(found: re.Match[str]) -> str:
        part = found[0]
        if part[0] == "#":
            return part
        return (" " if part[0] == "/" else literal(part)) + "\r" * line_breaks(part)

    return _NOT_CODE.sub(stand_in, text)


def line_breaks(text: str) -> int:
    return text.count("\n") + text.count("\r")


def tokens(code: str) -> list[str]:
    return _TOKEN.findall(code.replace("\r", ""))
