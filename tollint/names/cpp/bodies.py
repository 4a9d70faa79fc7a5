"""The code of each test, and the macros, types and functions that a file defines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tollint.memo import memoized
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.text import tokens
from tollint.names.cpp.words import Words, arguments_at, divided

_BRACKET = re.compile(r"[(){};]")
_BOUNDARY = re.compile(r"[{};]")
_OPEN_SCOPE = re.compile(r"\b(?:namespace\b([\w\s:]*)|extern\s*[^\w\s]\s*)$")
_TEMPLATE = re.compile(r"\btemplate\s*<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>")
_TYPE = re.compile(
    r"\b(?:class|struct)\s+(\w+)\s*(?:[^()]*$|(?:final\s*)?:)|\busing\s+(\w+)\s*=|\btypedef\b[^(]*\b(\w+)\s*$"
)
_FUNCTION = re.compile(r"\b(?:(\w+)\s*(?:<[^()]*>)?\s*::\s*~?)?(\w+)\s*(?:\(|=\s*\[)")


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


class Definition(NamedTuple):
    name: str
    """Empty for code that nothing can name. A member goes by its class."""
    words: Words
    is_local: bool
    """Whether other translation units cannot use it."""
    parameters: Words = ()
    member: str = ""
    is_macro: bool = False


@memoized
def definitions(file: SourceFile) -> list[Definition]:
    """List all of a file's code but its tests."""
    found = []
    for arms, one in file.marked.macros:
        words = file.marked.spelled(tokens(one.definition))
        parameters = _parameters(words) if one.definition.startswith("(") else ()
        words = file.marked.spelled(tokens(arms)) + words
        found.append(Definition(one.name, words, True, parameters, is_macro=True))
    return [*found, *_in_code(file, file.marked.code)]


def _in_code(file: SourceFile, code: str, owner: str = "") -> Iterator[Definition]:
    at = 0
    unnamed_scopes: list[bool] = []
    while opening := _BOUNDARY.search(code, at):
        head = code[at : opening.start()]
        scope = _OPEN_SCOPE.search(head[-200:]) if opening[0] == "{" else None
        if scope or opening[0] == "}":
            unnamed_scopes = [*unnamed_scopes, (scope[1] or "").isspace()] if scope else unnamed_scopes[:-1]
            at = opening.end()
            continue
        body = statement_at(code, opening.start())
        at += len(head) + len(body)
        head = _TEMPLATE.sub("", head)
        if not owner and (named := _TYPE.search(head)):
            name = named[1] or named[2] or named[3]
            yield Definition(name, file.marked.spelled(tokens(head)), True)
            yield from _in_code(file, body[1:], name)
            continue
        named = _FUNCTION.search(head)
        scope_name, name = named.groups("") if named else ("", "")
        if owner or (opening[0] == "{" and not name.isupper()):
            words = file.marked.spelled(tokens(head[named.end(2) if named else 0 :] + body))
            if owner or scope_name:
                yield Definition(owner or scope_name, words, bool(owner), _parameters(words), name or "{}")
            else:
                is_local = any(unnamed_scopes) or not {"static", "auto"}.isdisjoint(head.split())
                yield Definition(name, words, is_local, _parameters(words))


def _parameters(words: Words) -> Words:
    declared = (divided(one, "=")[0] for one in arguments_at(words, 0))
    return tuple(one[-1].replace("...", "__VA_ARGS__") if one else "" for one in declared)
