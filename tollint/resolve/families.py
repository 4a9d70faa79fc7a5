"""Stands in for tests whose parameters are unknown.

A family such as `Smoke/Conv.Run/<digits>` becomes one *open test* for its members at large,
`Smoke/Conv.Run/*`, and one for each part that a filter singles out, such as `Smoke/Conv.Run/14`.
From there on, open tests are matched and resolved like any others.
"""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tollint.globs.dialects import parse
from tollint.globs.pattern import BYTES, FRESH, STAR, Pattern, Token, byte_text, fold, typical
from tollint.inventory.model import Family

_ALPHABETS = {
    "digits": frozenset(string.digits),
    "word": frozenset(string.ascii_letters + string.digits + "_"),
}
_FILLERS = {"digits": re.compile(r"[0-9]+"), "word": re.compile(r"\w+", re.ASCII)}
_ANY_TEXT = FRESH * 8
"""Stands for a star: too long for a filter to take with a few `?`."""


class OpenTests(NamedTuple):
    probes: dict[str, str]
    """By label, the byte text that is matched in the open test's place."""
    may_match: set[str]
    """The filters that could match some parameter, but show no sign of meaning its family."""


class _Fit(NamedTuple):
    parameter: Sequence[Token]
    anchored: bool
    """Whether any of the filter's literal text falls outside the parameter."""


def open_tests(families: Sequence[Family], filters: Iterable[str]) -> OpenTests:
    found = OpenTests({family.label: _probe(family, [STAR]) for family in families}, set())
    for text in filters if families else ():
        linux, windows = parse(text, "linux"), parse(text, "windows")
        fits = list(_fits(linux.patterns, families, folds=False))
        for family, fit in fits or _fits(windows.patterns, families, folds=True):
            if fit.anchored:
                label = family.head + "".join(map(_spelled, fit.parameter)) + family.tail
                found.probes.setdefault(label, _probe(family, fit.parameter))
            else:
                found.may_match.add(text)
    return found


def _probe(family: Family, parameter: Sequence[Token]) -> str:
    filled = "".join(_ANY_TEXT if token == STAR else typical(token) for token in parameter)
    return byte_text(family.head) + filled + byte_text(family.tail)


def _spelled(token: Token) -> str:
    if token == STAR:
        return "*"
    return token if isinstance(token, str) else "?" if token == BYTES else f"[{''.join(sorted(token))}]"


def _fits(
    patterns: Sequence[Pattern], families: Sequence[Family], *, folds: bool
) -> Iterator[tuple[Family, _Fit]]:
    """The families of which a pattern matches some members, but not all."""
    for pattern in patterns:
        start = pattern.literals[0]
        needed = {
            kind: max(filler.split(FRESH.join(pattern.literals)), key=len).split(FRESH)
            for kind, filler in _FILLERS.items()
        }
        for family in families:
            head, tail = byte_text(family.head), byte_text(family.tail)
            if folds:
                head, tail = fold(head), fold(tail)
            if not (head.startswith(start) or start.startswith(head)):
                continue
            if not all(piece in head or piece in tail for piece in needed[family.parameter]):
                continue
            if pattern.is_plain and pattern.matches(head + FRESH + tail):
                continue
            if fit := _fit(pattern.tokens, head, _ALPHABETS[family.parameter], tail):
                yield family, fit


def _fit(tokens: Sequence[Token], head: str, alphabet: frozenset[str], tail: str) -> _Fit | None:
    """Leaves as few tokens to the parameter as can be."""
    ends = sorted(len(tokens) - state for state in _states_after(tokens[::-1], tail[::-1]))
    for start in sorted(_states_after(tokens, head), reverse=True):
        for end in ends:
            parameter = [_within(token, alphabet) for token in tokens[start:end]]
            if parameter and all(token == STAR or token for token in parameter):
                return _Fit(
                    parameter, any(isinstance(token, str) for token in [*tokens[:start], *tokens[end:]])
                )
    return None


def _within(token: Token, alphabet: frozenset[str]) -> Token:
    """The token, less what a parameter cannot hold. That may leave it empty."""
    if token in (STAR, BYTES):
        return token
    return (
        (token if token in alphabet else "") if isinstance(token, str) else alphabet.intersection(token or ())
    )


def _states_after(tokens: Sequence[Token], text: str) -> set[int]:
    """How many tokens can be done with once `text` is matched. A star that may go on is not done with."""

    def past_stars(states: set[int]) -> set[int]:
        return states | {state + 1 for state in states if state < len(tokens) and tokens[state] == STAR}

    states = past_stars({0})
    for char in text:
        live = ((state, tokens[state]) for state in states if state < len(tokens))
        states = past_stars(
            {state if token == STAR else state + 1 for state, token in live if token == STAR or char in token}
        )
        if not states:
            break
    return {state for state in states if state == 0 or tokens[state - 1] != STAR}
