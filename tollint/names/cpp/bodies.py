"""The code of each test: enough to know it again after a rename, and to see that it has gained a skip."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tollint.memo import memoized
from tollint.names.cpp.preprocessor import UNIT_SUFFIXES
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.text import tokens

SKIP = "GTEST_SKIP"

_BRACKET = re.compile(r"[(){};]")
_OPEN_SCOPE = re.compile(r'\b(?:namespace\b[\w\s:]*|extern\s*""\s*)$')
_TYPE = re.compile(r"\b(?:class|struct)\s+(\w+)[^()]*$|\busing\s+(\w+)\s*=")
_FUNCTION = re.compile(r"(?:(\w+)\s*(?:<[^()]*>)?\s*::\s*~?)?(\w+)\s*\(")
_MOST_REMOVES = 8


def statement_at(code: str, offset: int) -> str:
    """Give the code from an offset to the end of the next block or statement."""
    depth = 0
    for found in _BRACKET.finditer(code, offset):
        depth += (found[0] in "({") - (found[0] in ")}")
        if depth <= 0 and found[0] in "};":
            return code[offset : found.end()]
    return code[offset:]


def words_of_test(code: str, offset: int) -> list[str]:
    """Give the tokens of the macro call that declares a test, and of the body after it."""
    statement, depth = statement_at(code, offset), 0
    for found in re.finditer(r"[()]", statement):
        depth += 1 if found[0] == "(" else -1
        if depth == 0:
            has_body = statement[found.end() :].lstrip().startswith("{")
            return tokens(statement if has_body else statement[: found.end()])
    return tokens(statement)


class _Definition(NamedTuple):
    name: str
    home: Path | None
    """The only file that can use it, if there is just one."""
    words: list[str]


class Skips:
    """Finds the uses of `GTEST_SKIP` that a test can reach through fixtures, helpers and macros."""

    def __init__(self, files: Mapping[Path, SourceFile]) -> None:
        self._reach: dict[tuple[str, Path | None], set[Hashable]] = defaultdict(set)
        for _ in range(_MOST_REMOVES):
            size, names = sum(map(len, self._reach.values())), {SKIP, *(name for name, _ in self._reach)}
            for path, file in files.items():
                for index, (name, home, words) in enumerate(
                    _definitions(file, path) if file.mentions(names) else ()
                ):
                    if sites := self.reached_by(words, path, (path, index)):
                        self._reach[name, home] |= sites
            if size == sum(map(len, self._reach.values())):
                break
        self.names = {SKIP, *(name for name, _ in self._reach)}

    def reached_by(self, words: Sequence[str], path: Path, owner: Hashable = None) -> set[Hashable]:
        sites: set[Hashable] = {(owner, number) for number in range(words.count(SKIP))}
        keys = product(set(words), (None, path)) if self._reach else ()
        return sites.union(*(self._reach[key] for key in keys if key in self._reach))


@memoized
def _definitions(file: SourceFile, path: Path) -> list[_Definition]:
    """List a file's macros, types and functions. A member defined outside its class counts as the class."""
    home = path if path.name.endswith(UNIT_SUFFIXES) else None
    found = [
        _Definition(one.name, home, tokens(one.definition)) for one in file.directives if one.kind == "define"
    ]
    code, at = file.code, 0
    while opening := re.compile(r"[{};]").search(code, at):
        head = code[at : opening.start()]
        if opening[0] == "}" or _OPEN_SCOPE.search(head[-200:]):
            at = opening.end()
            continue
        text = head + statement_at(code, opening.start())
        at += len(text)
        if named := _TYPE.search(head):
            found.append(_Definition(named[1] or named[2], home, tokens(text)))
        elif opening[0] == "{" and (named := _FUNCTION.search(head)) and not named[2].isupper():
            found.append(_Definition(named[1] or named[2], None if named[1] else home, tokens(text)))
    return found
