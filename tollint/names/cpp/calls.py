"""Finds the few places in a file that may make tests, so that nothing else needs expanding."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tollint.names.cpp.googletest import PRIMITIVES
from tollint.names.cpp.text import tokens

_OPENING = re.compile(r"\s*+\(")
_BODY = re.compile(r"\s*+\{")
_PARENTHESIS = re.compile(r"[()]")
_ENCLOSING_CALL = re.compile(r"\b\w++\s*+\([^()]*+\Z")
_LOOK_BACK = 200
_LIKE_A_TEST_MACRO = re.compile(r"\n((?:[A-Z0-9]++_){0,8}TESTS?(?:_[A-Z0-9_]++)?)(?= ?\()")


class Call(NamedTuple):
    offset: int
    tokens: list[str]
    """A name and its arguments. Empty where the parentheses do not close."""
    looks_like_tests: bool
    """Whether to speak up if it turns out that the macro's definition is not at hand."""


class Makers:
    """GoogleTest's own names, and the macros that lead to one of them."""

    def __init__(self, macros: Iterable[tuple[str, list[str]]]) -> None:
        users = defaultdict(list)
        for name, words in macros:
            for word in words:
                users[word].append(name)
        names, pending = set(), list(PRIMITIVES)
        while pending:
            names.add(name := pending.pop())
            pending += users.pop(name, ())
        self.names = frozenset(names)
        initials = "".join(sorted({name[0] for name in names}))
        self.pattern = re.compile(rf"[{initials}](?<!\w.)\w*")
        """It finds these names and some other words, much sooner than one alternative for each would."""

    def may_be_in(self, text: str) -> bool:
        return "TEST" in text or not self.names.isdisjoint(self.pattern.findall(text))


def find_calls(code: str, makers: Makers) -> list[Call]:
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
            start, name_end = (outer.start(), code.index("(", outer.start())) if outer else (start, name_end)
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
    """Give the offset past any lists in parentheses. `unclosed` remembers those that never close."""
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
