"""One C++ file, and the few calls in it that may make tests, so that nothing else needs expanding.

Nothing here depends on where the file lies, so two revisions can share it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tollint.names.cpp.googletest import PRIMITIVES
from tollint.names.cpp.text import WORD, Directive, line_breaks, only_code, split, tokens

_OPENING = re.compile(r"\s*+\(")
_BODY = re.compile(r"\s*+\{")
_PARENTHESIS = re.compile(r"[()]")
_ENCLOSING_CALL = re.compile(r"\b\w++\s*+\([^()]*+\Z")
_LOOK_BACK = 200
_LIKE_A_TEST_MACRO = re.compile(r"\n((?:[A-Z0-9]++_){0,8}TESTS?(?:_[A-Z0-9_]++)?)(?= ?\()")


class Call(NamedTuple):
    """A call of a macro or a function that may make tests."""

    offset: int
    tokens: list[str]
    """A name and its arguments. Empty where the parentheses do not close."""
    looks_like_tests: bool
    """Whether to speak up if it turns out that the macro's definition is not at hand."""


class Makers:
    """The names that can make tests: GoogleTest's own, and the macros that expand to one of those."""

    def __init__(self, macros: Iterable[tuple[str, list[str]]]) -> None:
        users = defaultdict(list)
        for name, words in macros:
            for word in words:
                users[word].append(name)
        names, pending = set(), list(PRIMITIVES)
        while pending:
            name = pending.pop()
            names.add(name)
            pending += users.pop(name, ())
        self.names = frozenset(names)
        initials = "".join(sorted({name[0] for name in names}))
        self.pattern = re.compile(rf"[{initials}](?<!\w.)\w*")
        """It finds these names and some other words, much sooner than one alternative for each would."""

    def may_be_in(self, text: str) -> bool:
        """Tell whether a text may hold a call that makes tests, without parsing it."""
        return "TEST" in text or not self.names.isdisjoint(self.pattern.findall(text))


def find_calls(code: str, makers: Makers) -> list[Call]:
    """List the calls in some code that may make tests, in order."""
    names = {found.span() for found in makers.pattern.finditer(code) if found[0] in makers.names}
    names.update(found.span(1) for found in _LIKE_A_TEST_MACRO.finditer(code))
    calls: list[Call] = []
    unclosed: set[int] = set()
    done = 0
    for start, name_end in sorted(names):
        if start < done:
            continue
        if not _OPENING.match(code, name_end):  # perhaps an argument, as in FOR_EACH_TYPE(MAKE_TEST)
            outer = _ENCLOSING_CALL.search(code, max(done, start - _LOOK_BACK), start)
            if outer:
                start = outer.start()
                name_end = code.index("(", start)
        end = _end_of_arguments(code, name_end, unclosed)
        if end is None:
            calls.append(Call(start, [], looks_like_tests=True))
        else:
            call = tokens(code[start:end])
            telling = call[0].startswith("INSTANTIATE_") or call[0] in makers.names or _BODY.match(code, end)
            calls.append(Call(start, call, looks_like_tests=bool(telling) and code[start - 1] == "\n"))
        done = end or name_end
    return calls


def _end_of_arguments(code: str, position: int, unclosed: set[int]) -> int | None:
    """Return the offset past any lists in parentheses. `unclosed` remembers those that never close."""
    while opening := _OPENING.match(code, position):
        if opening.end() in unclosed:
            return None
        open_ones = []
        for found in _PARENTHESIS.finditer(code, position):
            if found[0] == "(":
                open_ones.append(found.end())
            else:
                open_ones.pop()
            if not open_ones:
                position = found.end()
                break
        else:
            unclosed.update(open_ones)
            return None
    return position


_DEFINE = re.compile(r"#\s*+define\s++(\w+)([^\n]*)")
_INCLUDE = re.compile(r'#\s*+include\s*+[<"]([^>"\n]*)')
_FIRST_MARK, _MARKS = 0xF0000, 0x20000
"""Unicode's planes for private use."""


class Marked:
    """A file's code with a placeholder character for each literal, at unchanged offsets."""

    def __init__(self, text: str) -> None:
        self._literals: dict[str, str] = {}
        self.code, _ = split(only_code(text, lambda literal: f"{self._mark(literal)} "))

    def _mark(self, literal: str) -> str:
        """Return a new placeholder character that stands for a literal."""
        mark = chr(_FIRST_MARK + len(self._literals) % _MARKS)
        self._literals[mark] = literal
        return mark

    def spelled(self, words: Iterable[str]) -> list[str]:
        """Return some tokens with each placeholder character replaced by its literal."""
        return [self._literals.get(word, word) for word in words]


class SourceFile:
    """One C++ file, parsed only on demand. The `rough_` facts need no parsing, and take comments for code."""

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
