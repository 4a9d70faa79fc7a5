"""Takes the preprocessor's lines out of the code, along with the arms that are never compiled."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tollint.names.cpp.text import WORD, line_breaks

_DIRECTIVE = re.compile(r"\n[^\S\n]*+#[^\S\n]*+(\w*)([^\n]*)")
_GUARD = re.compile(r"\s*+#\s*+(?:ifndef\s|if\s*+!\s*+defined\b)[\s(]*+(\w++)[\s)]*+#\s*+define\s++\1\b")
_CONSTANT = re.compile(r"[\s(]*+(?:(?P<never>0|false)(?:[\s)]*+|\s*+&&[^|?]*+)|(?:1|true)[\s)]*+)")
_DEEPEST = 64
"""Below this many conditionals, a definition counts as unconditional. That keeps the work linear."""

DirectiveKind = Literal["define", "undef", "include", "once", "if", "else", "endif"]
"""Between `if` and `endif`, `else` parts the arms that may be compiled. Exactly one of them is."""


class Directive(NamedTuple):
    offset: int
    """In the code that is left."""
    kind: DirectiveKind
    name: str = ""
    """A macro, the path to include, or a conditional's line."""
    definition: str = ""


class _Conditional:
    def __init__(self, *, reachable: bool) -> None:
        self.settled = not reachable
        """Whether no later arm can be compiled."""
        self.live = False
        self._arms = 0

    def next_arm(self, condition: str) -> bool:
        """Enter the next arm, and tell whether both it and an earlier one may be compiled."""
        constant = _CONSTANT.fullmatch(condition)
        self.live = not self.settled and not (constant and constant["never"])
        self.settled |= self.live and constant is not None
        self._arms += self.live
        return self.live and self._arms > 1


def split(text: str) -> tuple[str, list[Directive]]:
    """Give the code that may be compiled, with every line where it was, and the directives among it."""
    pieces: list[str] = []
    directives = [Directive(0, "once")] if _GUARD.match(text) else []
    conditionals: list[_Conditional] = []
    offset = start = 0
    for found in _DIRECTIVE.finditer(text):
        live = not conditionals or conditionals[-1].live
        code = text[start : found.start()]
        pieces.append((code if live else _blank(code)) + _blank(found[0]))
        offset, start = offset + len(pieces[-1]), found.end()
        keyword, rest = found[1], found[2].replace("\r", "").strip()
        if keyword.startswith(("if", "el", "endif")):
            kinds = _branch(conditionals, keyword, rest)
            directives += (Directive(offset, kind, f"{keyword} {rest}") for kind in kinds)
        elif live and (directive := _plain(offset, keyword, rest)):
            directives.append(directive)
    if not conditionals or conditionals[-1].live:
        pieces.append(text[start:])
    directives += [Directive(len(text), "endif")] * min(len(conditionals), _DEEPEST)
    return "".join(pieces), directives


def _blank(text: str) -> str:
    return "\n" * line_breaks(text)


def _branch(conditionals: list[_Conditional], keyword: str, rest: str) -> Iterator[DirectiveKind]:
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
