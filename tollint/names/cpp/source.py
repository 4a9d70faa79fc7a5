"""One C++ file. Nothing here depends on where it lies, so two revisions can share it."""

import re
from collections.abc import Iterable
from functools import cached_property

from tollint.names.cpp.calls import Call, Makers, find_calls
from tollint.names.cpp.directives import Directive, split
from tollint.names.cpp.text import WORD, line_breaks, only_code

_DEFINE = re.compile(r"#\s*+define\s++(\w+)([^\n]*)")
_INCLUDE = re.compile(r'#\s*+include\s*+[<"]([^>"\n]*)')


class SourceFile:
    """Most files cannot matter. The `rough_` facts tell which: they are cheap, and take comments for code."""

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
            self._calls[makers.names] = find_calls(self._parts[0], makers) if may_call else []
        return self._calls[makers.names]

    def mentions(self, words: Iterable[str]) -> bool:
        return any(word in self._text for word in words)

    @property
    def code(self) -> str:
        """The text without comments, directives and the content of literals."""
        return self._parts[0]

    def line(self, offset: int) -> int:
        return line_breaks(self._parts[0][:offset])

    @cached_property
    def _parts(self) -> tuple[str, list[Directive]]:
        return split(only_code(self._text))
