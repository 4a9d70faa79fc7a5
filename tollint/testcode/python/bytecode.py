"""Recognises the Python functions that a change only renames, moves or reformats, so that none is traced.

Such a function compiles to the same bytecode as before, since bytecode has no layout and gives local
variables numbers. Nothing that is compiled is run. Where in doubt, a function has no digest, and is traced.
"""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from types import CodeType

from tollint.memo import memoized
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.terms import TRUE

_DEEPEST_CALL = 8
_REFUSALS = (SyntaxError, ValueError, RecursionError, MemoryError)
"""What Python raises for code that is too new, too deep or has too long a number."""
_PLAIN_ARGUMENTS = rb"""\([^()=*"'#]*\)"""


def essence_of(file: CodeFile, definition: Definition) -> str | bytes:
    """Return what a definition says, apart from its layout and the names of its local variables."""
    code = None if definition.kind == "class" else _compiled(file, definition)
    return _digest_of(code, {}, "") or definition.text


class Digests:
    """Gives equal digests to two versions of a function only if they do the same."""

    def __init__(self, affected: Collection[str]) -> None:
        self._affected = frozenset(affected)
        """The names of what changed, and of all that uses it. Any other means the same on both sides."""

    @memoized
    def of(self, file: CodeFile, function: Definition) -> str | None:
        """Return the digest of a function of a file, and of the affected helpers that it calls."""
        return self._digest(file, function, 0, True) if function in _functions_of(file) else None

    @memoized
    def _digest(self, file: CodeFile, function: Definition, depth: int, takes_keywords: bool) -> str | None:
        """Return a digest without the function's name. Its parameters' names count if it `takes_keywords`."""
        if depth > _DEEPEST_CALL or _mentions_itself(function):
            return None
        meanings = {function.name: ""}
        for name in (function.words & self._affected) - {function.name}:
            helper = _helpers_of(file).get(name)
            if helper is None or _count(function, name, before=rb"\.[\s\\]*"):
                return None
            is_only_called = _count(function, name) == _count(function, name, after=_PLAIN_ARGUMENTS)
            digest = self._digest(file, helper, depth + 1, not is_only_called)
            if digest is None:
                return None
            meanings[name] = digest if is_only_called else f"{name} {digest}"
        return _digest_of(_compiled(file, function), meanings, "" if takes_keywords else function.name)


@memoized
def _functions_of(file: CodeFile) -> set[Definition]:
    """Return the functions and methods that a file defines, other than under a condition."""
    definitions = file.module.every_definition()
    return {found for found in definitions if found.kind == "function" and found.condition is TRUE}


@memoized
def _helpers_of(file: CodeFile) -> Mapping[str, Definition]:
    """Return the functions without a class or a decorator, if their names mean nothing else in the file."""
    meanings = Counter(definition.name for definition in file.module.every_definition())
    meanings.update(file.module.imports.keys())
    return {
        function.name: function
        for function in _functions_of(file)
        if meanings[function.name] == 1 and not function.owner and not function.text.startswith(b"@")
    }


def _mentions_itself(function: Definition) -> bool:
    is_possible = function.text.count(function.name.encode()) > 1  # this spares a pattern for each name
    return is_possible and _count(function, function.name) > 1


def _count(function: Definition, name: str, before: bytes = b"", after: bytes = b"") -> int:
    """Count the mentions of a name in a function, perhaps only those between two patterns."""
    return len(re.findall(rb"%s\b%s\b%s" % (before, name.encode(), after), function.text))


@memoized
def _compiled(file: CodeFile, definition: Definition) -> CodeType | None:
    """Compile a definition by itself. Return None if this version of Python refuses it."""
    source = b"\n".join(file.lines[definition.lines.start - 1 : definition.lines.stop - 1]).decode()
    with warnings.catch_warnings(action="ignore"), suppress(*_REFUSALS):
        return compile(f"if 1:\n{source}" if source[:1].isspace() else source, "", "exec", optimize=0)
    return None


def _digest_of(code: CodeType | None, meanings: Mapping[str, str], without_keywords: str) -> str | None:
    with suppress(*_REFUSALS):
        return code and hashlib.sha256(repr(_outline(code, meanings, without_keywords)).encode()).hexdigest()
    return None


def _outline(code: CodeType, meanings: Mapping[str, str], without_keywords: str) -> tuple[object, ...]:
    """Return all that decides what some bytecode does, with `meanings` in the place of some names.

    The names of its parameters count, unless it is the function that `without_keywords` names.
    """
    counts = code.co_posonlyargcount, code.co_argcount, code.co_kwonlyargcount
    parameters = () if code.co_name == without_keywords else code.co_varnames[: counts[1] + counts[2]]
    names = [meanings.get(name, name) for name in code.co_names]
    constants = [
        _outline(value, meanings, without_keywords) if isinstance(value, CodeType) else value
        for value in code.co_consts
    ]
    return code.co_code, code.co_exceptiontable, code.co_flags, counts, parameters, names, constants
