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
    | "(?>(?:[^"\\\n]++|\\[^\n]){1,1000})*"?   # in runs, or each escape would hold memory
    | '(?:(?<![0-9a-fA-F]')|(?![0-9a-fA-F])|(?=\w'(?!\w)))   # not a digit separator, as in 1'000
       (?>(?:[^'\\\n]++|\\[^\n]){1,1000})*'?
    """,
    re.VERBOSE | re.DOTALL,
)
_SPLICE = re.compile(r"\\[ \t]*+\n")
_TOKEN = re.compile(r'\w+|##|\.\.\.|->|&&|\|\||"[\w/]*+"|\S')
_SUITE_LITERAL = re.compile(r'"[\w/]++"')
_REGISTRATION = re.compile(r"Register(?:Test|TestInfo)\s*+\((?>(?:\s|/\*[^*]*+\*/|//[^\n]*+)*)\Z")
_LOOK_BACK = 200
_CMAKE_DEFINE = re.compile(r"(?<=\n)[ \t]*+#[ \t]*+cmakedefine(?:01[ \t]++(\w++)[^\n]*+|\b)")
_CMAKE_VARIABLE = re.compile(r"@(\w++)@|\$\{(\w++)\}")

ANY_DIGITS = "\N{MATHEMATICAL BOLD DIGIT ZERO}"
"""Stands for the value of `__LINE__` or `__COUNTER__`. It can be part of a word."""
CMAKE_MARK = "\N{MODIFIER LETTER VERTICAL LINE}"
"""Stands on both sides of a CMake variable's name. It can be part of a word."""

WORD = re.compile(r"\w+")


def decoded(content: bytes) -> str:
    return _SPLICE.sub("\r", "\n" + open_text(io.BytesIO(content)).read())


def configured(template: str) -> str:
    """Do what CMake's `configure_file` does, with a marked word for the value of each variable."""
    text = _CMAKE_DEFINE.sub(
        lambda found: f"#define {found[1]} {ANY_DIGITS}" if found[1] else "#define", template
    )
    return _CMAKE_VARIABLE.sub(rf"{CMAKE_MARK}\1\2{CMAKE_MARK}", text)


def only_code(text: str, literal: Callable[[str], str] | None = None) -> str:
    """Comments become a space, and literals an empty string, except the suite that `RegisterTest` is given.

    A literal that is left open ends as it does in GCC.
    """
    registers = "RegisterTest" in text

    def emptied(found: re.Match[str]) -> str:
        start = found.start()
        is_suite = registers and _REGISTRATION.search(text, max(0, start - _LOOK_BACK), start)
        return found[0] if is_suite and _SUITE_LITERAL.fullmatch(found[0]) else '""'

    def stand_in(found: re.Match[str]) -> str:
        part = found[0]
        if part[0] == "#":
            return part
        kept = " " if part[0] == "/" else literal(part) if literal else emptied(found)
        return kept + "\r" * line_breaks(part)

    return _NOT_CODE.sub(stand_in, text)


def line_breaks(text: str) -> int:
    return text.count("\n") + text.count("\r")


def tokens(code: str) -> list[str]:
    return _TOKEN.findall(code.replace("\r", ""))
