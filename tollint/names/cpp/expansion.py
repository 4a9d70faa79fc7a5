"""Keeps the macros in force under every setting of the conditionals, and expands them.

It does as the preprocessor does, except that `#` keeps the text only of a single word.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tollint.names.cpp.googletest import QUOTES_WITHOUT_EXPANDING
from tollint.names.cpp.text import ANY_DIGITS, WORD, tokens

Definitions = tuple[str, ...]
"""What may follow a macro's name in its `#define`. More than one where arms differ; none if undefined."""

MOST_DEFINITIONS = 256
BUILT_IN: dict[str, Definitions] = {"__LINE__": (ANY_DIGITS,), "__COUNTER__": (ANY_DIGITS,)}


class _Arms:
    """What the branches of one open `#if` have done to the macros."""

    def __init__(self) -> None:
        self.finished = 0
        self.before: dict[str, Definitions] = {}
        """What the current branch has replaced."""
        self.after: defaultdict[str, list[Definitions]] = defaultdict(list)
        """How each finished branch left a macro, if it changed it."""


class Macros:
    """The macros in force at one point of a translation unit.

    A macro that only some branches of an `#if` define counts as defined, since code that uses it relies on
    those branches.
    """

    def __init__(self) -> None:
        self.defined = dict(BUILT_IN)
        self._conditionals: list[_Arms] = []

    def set(self, name: str, definitions: Definitions) -> None:
        if self._conditionals:
            self._conditionals[-1].before.setdefault(name, self.defined.get(name, ()))
        self.defined[name] = definitions

    def start_arms(self) -> None:
        self._conditionals.append(_Arms())

    def next_arm(self) -> None:
        """End a branch of an `#if`: keep what it defined, and go back to the macros before it."""
        arms = self._conditionals[-1]
        for name in arms.before:
            arms.after[name].append(self.defined[name])
        self.defined |= arms.before
        arms.before = {}
        arms.finished += 1

    def join_arms(self) -> None:
        """End an `#if`, so that each macro has every definition that some branch left it with."""
        self.next_arm()
        arms = self._conditionals.pop()
        for name, outcomes in arms.after.items():
            if len(outcomes) < arms.finished:
                outcomes.append(self.defined[name])
            possible = dict.fromkeys(definition for outcome in outcomes for definition in outcome)
            self.set(name, tuple(possible)[:MOST_DEFINITIONS])


_MOST_TOKENS_FOR_A_CALL = 200_000
_REST = "__VA_ARGS__"


class TooComplex(Exception):
    """Expanding a macro call takes more work than any call that a person would write."""


class Expander:
    """Expands the calls of one translation unit, within a budget of work."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        """The tokens that all calls of one translation unit together may still make."""

    def expansions(self, call: list[str], macros: Mapping[str, Definitions]) -> Iterator[list[str]]:
        """Yield an expansion for each choice among the definitions of the macros that the call uses."""
        choices: list[dict[str, str]] = [{}]
        allowance = left = min(self._budget, _MOST_TOKENS_FOR_A_CALL + 4 * len(call))
        try:
            for chosen in choices:
                if len(choices) > MOST_DEFINITIONS:
                    raise TooComplex
                expansion = _Expansion(macros, chosen, left)
                try:
                    yield expansion.of(call)
                except _Undecided as undecided:
                    [name] = undecided.args
                    choices += ({**chosen, name: definition} for definition in macros[name])
                except RecursionError:
                    raise TooComplex from None
                finally:
                    left = expansion.left
        finally:
            self._budget -= allowance - left


class _Undecided(Exception):
    """An expansion met a macro with several definitions. The argument is its name."""


class _Final(str):
    """A name that is never expanded, because it came out of its own macro."""


class _EndOf(str):
    """Marks where the replacement of the macro with this name ends."""


class _Macro(NamedTuple):
    parameters: list[str] | None
    variadic: bool
    body: list[str]


@lru_cache(maxsize=4096)
def _parsed(definition: str) -> _Macro:
    if not definition.startswith("("):
        return _Macro(None, False, tokens(definition))
    head, _, body = definition[1:].partition(")")
    parameters = [part.removesuffix("...").strip() or _REST for part in map(str.strip, head.split(","))]
    return _Macro(parameters, "..." in head, tokens(body))


class _Expansion:
    """One expansion of a call, with one definition chosen for each macro that has several."""

    def __init__(self, macros: Mapping[str, Definitions], chosen: Mapping[str, str], left: int) -> None:
        self.left = left
        self._macros = macros
        self._chosen = chosen
        self._active: set[str] = set()

    def of(self, source: list[str]) -> list[str]:
        """Return some tokens with all their macros expanded."""
        pending = source[::-1]
        done: list[str] = []
        while pending:
            token = pending.pop()
            if isinstance(token, _EndOf):
                self._active.remove(token)
            elif token in self._active:
                done.append(_Final(token))
            elif token == QUOTES_WITHOUT_EXPANDING:
                done.append(token)
                pending[-4:] = (name if isinstance(name, _EndOf) else _Final(name) for name in pending[-4:])
            elif self._macros.get(token) and (replacement := self._replacement(token, pending)) is not None:
                self._active.add(token)
                pending += (_EndOf(token), *reversed(replacement))
            else:
                done.append(token)
        return done

    def _spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise TooComplex

    def _replacement(self, name: str, pending: list[str]) -> list[str] | None:
        """Return what replaces a name, or None if it stays. Any arguments are taken off `pending`."""
        if isinstance(name, _Final):
            return None
        definitions = self._macros[name]
        if len(definitions) > 1 and name not in self._chosen:
            raise _Undecided(name)
        macro = _parsed(self._chosen.get(name, definitions[0]))
        if macro.parameters is None:
            return self._substituted(macro, {})
        while pending and isinstance(pending[-1], _EndOf):
            self._active.remove(pending.pop())
        if pending[-1:] != ["("]:
            return None
        arguments = self._take_arguments(pending, len(macro.parameters))
        return self._substituted(macro, dict(zip(macro.parameters, arguments, strict=True)))

    def _take_arguments(self, pending: list[str], count: int) -> list[list[str]]:
        """Take a call's arguments off `pending`. The last gets all that is left, as a variadic one does."""
        arguments: list[list[str]] = [[] for _ in range(count)]
        depth = index = 0
        self._spend(count)
        pending.pop()
        while pending:
            self._spend(1)
            token = pending.pop()
            depth += (token == "(") - (token == ")")
            if depth < 0:
                return arguments
            if isinstance(token, _EndOf):
                self._active.remove(token)
            elif token == "," and depth == 0 and index < count - 1:
                index += 1
            else:
                arguments[index].append(_Final(token) if token in self._active else token)
        raise TooComplex  # the arguments go on in code that follows the call

    def _substituted(self, macro: _Macro, arguments: dict[str, list[str]]) -> list[str]:
        """Return a macro's body with the arguments put in, and with `#` and `##` applied."""
        self._spend(len(macro.body) + 1)
        body = macro.body
        if macro.variadic and "__VA_OPT__" in body:
            body = list(_with_options(body, wanted=bool(arguments.get(_REST))))
        expanded: dict[str, list[str]] = {}
        result: list[str] = []
        for before, token, after in zip(["", *body], body, [*body[1:], ""], strict=False):
            if token in ("#", "##"):
                continue
            if before == "#":
                quoted = " ".join(arguments.get(token, ()))
                part = [f'"{quoted}"' if WORD.fullmatch(quoted) else '""']
            elif token not in arguments:
                part = [token]
            elif "##" in (before, after):
                part = arguments[token] or [""]  # something to paste to
            else:
                if token not in expanded:
                    expanded[token] = self.of(arguments[token])
                part = expanded[token]
            self._spend(len(part))
            if before == "##" and result:
                part = self._pasted(result.pop(), part[0]) + part[1:]
            result += part
        return list(filter(None, result))

    def _pasted(self, left: str, right: str) -> list[str]:
        """Return the tokens that `left ## right` makes."""
        self._spend(len(left) + len(right))
        if (left, right) == (",", ""):  # `, ## __VA_ARGS__` drops its comma
            return [""]
        return [left + right] if WORD.fullmatch(left + right) else [left, right]


def _with_options(body: list[str], *, wanted: bool) -> Iterator[str]:
    """Yield the body with the content of each `__VA_OPT__(...)` kept or dropped."""
    depth = 0
    for before, token in zip(["", *body], body, strict=False):
        if depth or before == "__VA_OPT__":
            depth += (token == "(") - (token == ")")
            if wanted and depth and before != "__VA_OPT__":
                yield token
        elif token != "__VA_OPT__":
            yield token
