"""Makes up sample names for the tests whose parameters are unknown.

A family such as `Smoke/Conv.Run/<digits>` gets one *sample* for its members at large,
`Smoke/Conv.Run/*`, and one for each part that a filter singles out, such as `Smoke/Conv.Run/14`.
Where `__LINE__` is part of the names, each number that a filter spells gives a *variant* of the family.
From there on, samples are matched and resolved like any other tests.
"""

import re
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import combinations, islice, product
from typing import NamedTuple

from tollint.matching.automaton import Automaton
from tollint.matching.dialects import Dialect, parse
from tollint.matching.pattern import BYTES, FRESH, STAR, Pattern, Token, byte_text, fold, typical
from tollint.matching.prove import shared_word
from tollint.names.model import Family

_ALPHABETS = {
    "digits": frozenset(string.digits),
    "word": frozenset(string.ascii_letters + string.digits + "_"),
}
_FILLERS = {"digits": re.compile(r"[0-9]+"), "word": re.compile(r"\w+", re.ASCII)}
_ANY_TEXT = FRESH * 8
"""Stands for a star: too long for a filter to take with a few `?`."""
_USUAL_INDICES = 1200
_MOST_PAIRED = 8
_MOST_VARIANTS = 64


class SingledOut(NamedTuple):
    """The parts of families that a file's filters treat differently from the rest."""

    parameters: Mapping[Family, Iterable[Pattern]]
    """The parameters that some filter tells from the rest of their family."""
    variants: Mapping[Family, Iterable[tuple[str, ...]]]
    """The numbers that some filter gives for the stars in a family's head and tail."""
    may_match: Mapping[str, Collection[Family]]
    """The filters that could match some parameter of these families, but show no sign of meaning them."""


class _Fit(NamedTuple):
    """The part of a pattern that would have to match the parameter in a family's names."""

    parameter: Pattern
    anchored: bool
    """Whether some of the filter's text falls outside the parameter, and so points at this family."""


class _Heads:
    """Families, by the text with which their names start."""

    def __init__(self, families: Iterable[Family], *, folds: bool) -> None:
        self._families: dict[str, list[tuple[Family, str, str]]] = defaultdict(list)
        for family in families:
            head, tail = _ends(family, folds)
            self._families[head].append((family, head, tail))
        self._sorted = sorted(self._families)

    def starting(self, start: str) -> list[tuple[Family, str, str]]:
        """List the families whose names can start with some text, each with the text around its parameter."""
        first, last = (bisect_left(self._sorted, text) for text in (start, f"{start}\u0100"))
        shorter = (start[:size] for size in range(len(start)))
        found: list[tuple[Family, str, str]] = []
        for head in [*shorter, *self._sorted[first:last]]:
            found += self._families.get(head, ())
        return found


@lru_cache(maxsize=4)  # the tables of a diff's two sides ask the same
def singled_out(
    families: frozenset[Family], filters: tuple[str, ...], dialects: tuple[Dialect, ...]
) -> SingledOut:
    """Find the parameters and line numbers that some filters tell from the rest of their families."""
    parameters: dict[Family, dict[Pattern, None]] = {family: {} for family in families}
    variants: dict[Family, dict[tuple[str, ...], None]] = {family: {} for family in families}
    may_match: dict[str, list[Family]] = {}
    numbered = [family for family in families if "*" in family.head + family.tail]
    heads = {folds: _Heads(families, folds=folds) for folds in {dialect.folds for dialect in dialects}}
    if not families:
        return SingledOut(parameters, variants, may_match)
    for text in filters:
        globs = [parse(text, dialect) for dialect in dialects]
        fits: list[tuple[Family, _Fit]] = []
        for glob in globs:  # the first dialect that finds any decides
            fits = fits or list(_fits(glob.patterns, heads[glob.folds]))
        for family, fit in fits:
            if fit.anchored:
                parameters[family][fit.parameter] = None
            else:
                may_match.setdefault(text, []).append(family)
        for family, glob in product(numbered, globs):
            for numbers, parameter in _variants(glob.patterns, family, folds=glob.folds):
                variants[family][numbers] = None
                parameters[family] |= dict.fromkeys(parameter)
    return SingledOut(parameters, variants, may_match)


def samples(
    family: Family, parameters: Iterable[Pattern], variants: Iterable[tuple[str, ...]] = ()
) -> Iterator[tuple[str, str]]:
    """Yield the names that stand for a family's tests, each as it is shown and as it is matched."""
    patterns = tuple(dict.fromkeys(parameters))
    for variant in [family, *(_numbered(family, numbers) for numbers in dict.fromkeys(variants))]:
        head, tail = _ends(variant, folds=False)
        for label, text in (_numbers if family.parameter == "digits" else _words)(patterns).items():
            yield variant.head + label + variant.tail, head + text + tail


def _numbered(family: Family, numbers: tuple[str, ...]) -> Family:
    """Return a family with numbers for its stars, of which there may be more or fewer than numbers."""
    left = iter(numbers)
    head, tail = (re.sub(r"\*", lambda _: next(left, "*"), part) for part in family.stem)
    return family._replace(head=head, tail=tail)


def _variants(
    patterns: Sequence[Pattern], family: Family, *, folds: bool
) -> Iterator[tuple[tuple[str, ...], list[Pattern]]]:
    """Yield the line numbers with which a pattern matches a family, and any parameter that it picks."""

    def meets(pattern: Pattern, variant: Family) -> list[Pattern] | None:
        if pattern.matches(_ANY_TEXT.join(_ends(variant, folds))):
            return []
        return [fit.parameter for _, fit in _fits([pattern], _Heads([variant], folds=folds))] or None

    for pattern in patterns:
        spelled = re.findall(r"[0-9]+", f"{pattern.word} {pattern.word.replace(FRESH, '1')}")
        if spelled and meets(pattern, family) is None:
            choices = product(dict.fromkeys(spelled), repeat="".join(family.stem).count("*"))
            for numbers in islice(choices, _MOST_VARIANTS):
                if (parameter := meets(pattern, _numbered(family, numbers))) is not None:
                    yield numbers, parameter
                    break


def typical_member(name: str) -> str:
    """Return the byte text of a test that `Conv.Run/{1,10,11,...}` or `Conv.Run/*` stands for."""
    return re.sub(r"\{(\d+),[\d,.]*\}", r"\1", byte_text(name)).replace("*", _ANY_TEXT)


@lru_cache(maxsize=1024)
def _numbers(patterns: tuple[Pattern, ...]) -> dict[str, str]:
    """Group the indices of parameters by the patterns that match them, and return each group's first.

    The keys spell the groups, as in `{1,10,11,...}`. The largest group is `*`.
    """
    if all(pattern.is_exact for pattern in patterns):
        return {"*": _ANY_TEXT} | {pattern.word: pattern.word for pattern in patterns}
    spelled = (pattern.word.replace(FRESH, digit) for pattern in patterns for digit in ("", *string.digits))
    alike: dict[tuple[bool, ...], list[str]] = defaultdict(list)
    for index in filter(None, [*map(str, range(_USUAL_INDICES)), *spelled]):
        alike[tuple(bool(pattern.matches(index)) for pattern in patterns)].append(index)
    most, *others = sorted(alike.values(), key=len, reverse=True)
    return {"*": most[0]} | {_label(list(dict.fromkeys(indices))): indices[0] for indices in others}


def _label(indices: list[str]) -> str:
    """Spell a set of indices: `14`, or `{1,10,11,...}`."""
    shown = [*indices[:3], "..."] if indices[3:] else indices
    return f"{{{','.join(shown)}}}" if len(indices) > 1 else indices[0]


@lru_cache(maxsize=1024)
def _words(patterns: tuple[Pattern, ...]) -> dict[str, str]:
    """Return made-up parameter names: one for each pattern, and one for each two that can match together."""
    found = {"*": _ANY_TEXT} | {"".join(map(_spelled, p.tokens)): _filled(p.tokens) for p in patterns}
    for two in combinations([pattern for pattern in patterns if not pattern.is_exact][:_MOST_PAIRED], 2):
        if word := shared_word(two):
            found.setdefault(word.replace(FRESH, "*"), word.replace(FRESH, _ANY_TEXT))
    return found if all(pattern.is_plain for pattern in patterns) else {"?": FRESH} | found


def _filled(tokens: Sequence[Token]) -> str:
    return "".join(_ANY_TEXT if token == STAR else typical(token) for token in tokens)


def _spelled(token: Token) -> str:
    if token == STAR:
        return "*"
    if isinstance(token, str):
        return token
    return "?" if token == BYTES else f"[{''.join(sorted(token))}]"


def _fits(patterns: Sequence[Pattern], heads: _Heads) -> Iterator[tuple[Family, _Fit]]:
    """Yield the families of which a pattern matches some members, but not all."""
    for pattern in patterns:
        start = pattern.literals[0]
        first = next((literal for literal in pattern.literals if literal), "")
        needed = {kind: _needed(pattern, kind) for kind in _ALPHABETS}
        inside: dict[str, _Fit | None] = {kind: _fit(pattern.tokens, "", kind, "") for kind in _ALPHABETS}
        for family, head, tail in heads.starting(start):
            around, before = needed[family.parameter]
            if not (around in head or around in tail) or not (tail or before in head):
                continue
            if pattern.is_plain and head[-1] == "/" and not (start or tail or "/" in first or first in head):
                fit = inside[family.parameter]  # the head can only go to the first star
            elif pattern.is_plain and pattern.matches(head + FRESH + tail):
                continue
            else:
                fit = _fit(pattern.tokens, head, family.parameter, tail)
            if fit:
                yield family, fit


def _needed(pattern: Pattern, kind: str) -> tuple[str, str]:
    """Return two strings that a family's name must hold before its parameter for a pattern to match.

    One is the longest run of characters that no parameter can hold, and the other the longest run up to the
    last such character. This holds for families whose names end with the parameter.
    """
    text = FRESH.join(pattern.literals)
    around = FRESH.join(_FILLERS[kind].split(text))
    before = text.rstrip("".join(_ALPHABETS[kind]) + FRESH)
    return max(around.split(FRESH), key=len), max(before.split(FRESH), key=len)


@lru_cache(maxsize=1 << 16)
def _ends(family: Family, folds: bool) -> tuple[str, str]:
    """Return the byte text before and after a family's parameter."""
    head, tail = (byte_text(part).replace("*", _ANY_TEXT) for part in family.stem)
    return (fold(head), fold(tail)) if folds else (head, tail)


def _fit(tokens: tuple[Token, ...], head: str, kind: str, tail: str) -> _Fit | None:
    """Return the shortest part of a pattern that a family's parameter must match, or None if none can."""
    ends = [len(tokens) - done for done in _done_after(tokens[::-1], tail[::-1])]
    for start in _done_after(tokens, head):
        for end in ends:
            if fit := _split(tokens, start, end, kind):
                return fit
    return None


@lru_cache(maxsize=1024)
def _split(tokens: tuple[Token, ...], start: int, end: int, kind: str) -> _Fit | None:
    """Return `tokens[start:end]` as the part that a parameter must match, or None if no parameter can."""
    parameter = [_within(token, _ALPHABETS[kind]) for token in tokens[start:end]]
    if not (parameter and all(token == STAR or token for token in parameter)):
        return None
    outside = [token for token in [*tokens[:start], *tokens[end:]] if isinstance(token, str)]
    # `*/14` means an index, but `*/Conv*` says nothing of a family with named parameters.
    return _Fit(Pattern.of(parameter), any(char.isalnum() or kind == "digits" for char in outside))


def _within(token: Token, alphabet: frozenset[str]) -> Token:
    """Return a token without the characters that a parameter cannot hold. That may leave it empty."""
    if token in (STAR, BYTES):
        return token
    if isinstance(token, str):
        return token if token in alphabet else ""
    return alphabet.intersection(token or ())


def _done_after(tokens: tuple[Token, ...], text: str) -> list[int]:
    """List how many of a pattern's tokens `text` can match, most first. An unfinished star does not count."""
    automaton, done = _automaton(tokens)
    states = reduce(automaton.after, text, automaton.start)
    return [done[state] for state in reversed(range(states.bit_length())) if states >> state & 1]


@lru_cache(maxsize=32)
def _automaton(tokens: tuple[Token, ...]) -> tuple[Automaton, list[int]]:
    """Return the automaton for some tokens, and for each state the number of tokens that lead there."""
    return Automaton([Pattern.of(tokens)]), [0, *(at for at, token in enumerate(tokens, 1) if token != STAR)]
