"""Turns a file's bytes into text in which only code is left.

Comments, literals, the preprocessor's lines and the arms that are never compiled are taken out.

Every line starts after a `\\n`, the first one too. A line break that ends no directive, after a backslash
or in a comment, is a `\\r`. So the breaks before an offset count its line, and patterns stay simple.
"""

import io
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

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
    """Return a file's text, with a line end in front and with each continued line joined to the next."""
    return _SPLICE.sub("\r", "\n" + open_text(io.BytesIO(content)).read())


def configured(template: str) -> str:
    """Return a `.in` file as CMake's `configure_file` fills it, with a placeholder for each variable."""
    text = _CMAKE_DEFINE.sub(
        lambda found: f"#define {found[1]} {ANY_DIGITS}" if found[1] else "#define", template
    )
    return _CMAKE_VARIABLE.sub(rf"{CMAKE_MARK}\1\2{CMAKE_MARK}", text)


def only_code(text: str, literal: Callable[[str], str] | None = None) -> str:
    """Return a text with a space for each comment, and an empty string for each literal.

    The suite that `RegisterTest` is given stays. If there is a `literal` function, it says what replaces a
    literal. A literal that is left open ends as it does in GCC.
    """
    registers = "RegisterTest" in text

    def emptied(found: re.Match[str]) -> str:
        start = found.start()
        is_suite = registers and _REGISTRATION.search(text, max(0, start - _LOOK_BACK), start)
        return found[0] if is_suite and _SUITE_LITERAL.fullmatch(found[0]) else '""'

    def replacement(found: re.Match[str]) -> str:
        part = found[0]
        if part[0] == "#":
            return part
        if part[0] == "/":
            kept = " "
        elif literal:
            kept = literal(part)
        else:
            kept = emptied(found)
        return kept + "\r" * line_breaks(part)

    return _NOT_CODE.sub(replacement, text)


def line_breaks(text: str) -> int:
    return text.count("\n") + text.count("\r")


def tokens(code: str) -> list[str]:
    return _TOKEN.findall(code.replace("\r", ""))


_DIRECTIVE = re.compile(r"\n[^\S\n]*+#[^\S\n]*+(\w*)([^\n]*)")
_GUARD = re.compile(r"\s*+#\s*+(?:ifndef\s|if\s*+!\s*+defined\b)[\s(]*+(\w++)[\s)]*+#\s*+define\s++\1\b")
_CONSTANT = re.compile(r"[\s(]*+(?:(?P<never>0|false)(?:[\s)]*+|\s*+&&[^|?]*+)|(?:1|true)[\s)]*+)")
_DEEPEST = 64
"""Below this many conditionals, a definition counts as unconditional. That keeps the work linear."""

DirectiveKind = Literal["define", "undef", "include", "once", "if", "else", "endif"]
"""Between `if` and `endif`, `else` parts the arms that may be compiled. Exactly one of them is."""


class Directive(NamedTuple):
    """One preprocessor line that bears on which macros are defined."""

    offset: int
    """In the code that is left."""
    kind: DirectiveKind
    name: str = ""
    """A macro, or the path to include."""
    definition: str = ""


class _Conditional:
    """An open `#if`, and whether its current branch may be compiled."""

    def __init__(self, *, reachable: bool) -> None:
        self.settled = not reachable
        """Whether no later branch can be compiled."""
        self.live = False
        self._arms = 0

    def next_arm(self, condition: str) -> bool:
        """Enter the next branch, and tell whether both it and an earlier one may be compiled."""
        constant = _CONSTANT.fullmatch(condition)
        self.live = not self.settled and not (constant and constant["never"])
        self.settled |= self.live and constant is not None
        self._arms += self.live
        return self.live and self._arms > 1


def split(text: str) -> tuple[str, list[Directive]]:
    """Return the code that may be compiled, with every line where it was, and the directives among it."""
    pieces: list[str] = []
    directives = [Directive(0, "once")] if _GUARD.match(text) else []
    conditionals: list[_Conditional] = []
    offset = start = 0
    for found in _DIRECTIVE.finditer(text):
        live = not conditionals or conditionals[-1].live
        code = text[start : found.start()]
        pieces.append((code if live else _blank(code)) + _blank(found[0]))
        offset += len(pieces[-1])
        start = found.end()
        keyword = found[1]
        rest = found[2].replace("\r", "").strip()
        if keyword.startswith(("if", "el", "endif")):
            kinds = _branch(conditionals, keyword, rest)
            directives += (Directive(offset, kind) for kind in kinds)
        elif live and (directive := _plain(offset, keyword, rest)):
            directives.append(directive)
    if not conditionals or conditionals[-1].live:
        pieces.append(text[start:])
    directives += [Directive(len(text), "endif")] * min(len(conditionals), _DEEPEST)
    return "".join(pieces), directives


def _blank(text: str) -> str:
    return "\n" * line_breaks(text)


def _branch(conditionals: list[_Conditional], keyword: str, rest: str) -> Iterator[DirectiveKind]:
    """Apply an `#if`, `#elif`, `#else` or `#endif` to the open conditionals, and yield what it amounts to."""
    opens = keyword.startswith("if")
    if opens:
        conditionals.append(_Conditional(reachable=not conditionals or conditionals[-1].live))
    elif not conditionals:
        return
    tracked = len(conditionals) <= _DEEPEST
    if opens and tracked:
        yield "if"
    # `#endif` first stands for the empty arm that is taken when no other is.
    if conditionals[-1].next_arm("1" if keyword in ("else", "endif") else rest) and tracked:
        yield "else"
    if keyword == "endif":
        conditionals.pop()
        if tracked:
            yield "endif"


def _plain(offset: int, keyword: str, rest: str) -> Directive | None:
    """Return the directive for a line that is no conditional, or None if it does not matter."""
    match keyword:
        case "define" if name := WORD.match(rest):
            return Directive(offset, "define", name[0], rest[name.end() :])
        case "undef":
            return Directive(offset, "undef", rest)
        case "include":
            return Directive(offset, "include", rest.strip('<>"'))
        case "pragma" if rest == "once":
            return Directive(offset, "once")
    return None
