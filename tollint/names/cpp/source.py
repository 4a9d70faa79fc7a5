"""One C++ file. Nothing here depends on where it lies, so two revisions can share it."""

import re
from collections.abc import Iterable
from functools import cached_property

from tollint.names.cpp.calls import Call, Makers, find_calls
from tollint.names.cpp.directives import Directive, split
from tollint.names.cpp.text import WORD, line_breaks, only_code

_DEFINE = re.compile(r"#\s*+define\s++(\w+)([^\n]*)")
_INCLUDE = re.compile(r'#\s*+include\s*+[<"]([^>"\n]*)')
_FIRST_MARK, _MARKS = 0xF0000, 0x20000
"""Unicode's planes for private use."""


class Marked:
    """A file's code, at the same offsets, with a mark in place of each literal and each conditional."""

    def __init__(self, text: str) -> None:
        self._meanings: dict[str, tuple[str, ...]] = {}
        code, directives = split(only_code(text, lambda literal: f"{self._mark(literal)} "))
        self.macros: list[tuple[str, Directive]] = []
        """Each after the marks of the conditionals that it stands in."""
        pieces, at = [], 0
        arms: list[str] = []
        guard = directives[1] if directives[:1] == [Directive(0, "once")] and directives[1:] else None
        for one, following in zip(directives, [*directives[1:], None], strict=False):
            if one.kind == "define":
                self.macros.append(("".join(arms), one))
            elif one.kind in ("if", "else", "endif"):
                mark = " " if one is guard else self._mark(f"#{one.kind}", " ".join(one.name.split()))
                outer, inner = (arms, "") if one.kind == "if" else (arms[:-1], "".join(arms[-1:]))
                arms = outer if one.kind == "endif" else [*outer, inner + mark]
                if at < one.offset <= len(code) and not (following and following.offset == one.offset):
                    pieces += [code[at : one.offset - 1], mark]
                    at = one.offset
        self.code = "".join(pieces) + code[at:]

    def _mark(self, *words: str) -> str:
        mark = chr(_FIRST_MARK + len(self._meanings) % _MARKS)
        self._meanings[mark] = words
        return mark

    def spelled(self, words: Iterable[str]) -> tuple[str, ...]:
        """Put back what the marks stand for."""
        return tuple(part for word in words for part in self._meanings.get(word, (word,)))


class SourceFile:
    """Parses a file only on demand. The `rough_` facts need no parsing, and take comments for code."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._calls: dict[frozenset[str], list[Call]] = {}

    @cached_property
    def rough_macros(self) -> list[tuple[str, list[str]]]:
        """Each macro, with the words in its definition."""
        return [(name, WORD.findall(rest)) for name, rest in _DEFINE.findall(self._text)]

    @cached_property
    def rough_includes(self) -> list[str]:
        return _INCLUDE.findall(self._text)

    @property
    def directives(self) -> list[Directive]:
        return self._parts[1]

    def calls(self, makers: Makers) -> list[Call]:
        if makers.names not in self._calls:
            may_call = makers.may_be_in(self._text)
            self._calls[makers.names] = find_calls(self.code, makers) if may_call else []
        return self._calls[makers.names]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(" ".join(set(self._text.split()))))

    def mentions(self, words: Iterable[str]) -> bool:
        return any(word in self._text for word in words)

    @property
    def code(self) -> str:
        """The text without comments, directives and the content of literals."""
        return self._parts[0]

    @cached_property
    def marked(self) -> Marked:
        return Marked(self._text)

    def line(self, offset: int) -> int:
        return line_breaks(self.code[:offset])

    @cached_property
    def _parts(self) -> tuple[str, list[Directive]]:
        return split(only_code(self._text))
