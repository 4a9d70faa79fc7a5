"""Tells whether a filter points at a gap: at tests that the sources make, but cannot name in full.

A gap is a glob, such as `Conv.*`. That could hold a test called `Conv.NoSuchSuite`, so it is not enough
that a filter overlaps it. Some of the filter's own text must also fall on the gap's known text.
"""

import re
from functools import lru_cache

from tollint.matching.pattern import STAR, Pattern, Token, byte_text

_WORD = re.compile(r"\w+")
_ANY_PREFIX = "*/"


def points_at(pattern: Pattern, gap: str) -> bool:
    """A filter such as `Smoke/*` also points at a gap whose instantiation prefix is unknown."""
    if not _may_meet_at_the_dot(pattern, gap):
        return False
    by_prefix = gap.startswith(_ANY_PREFIX) and "/" in pattern.literals[0]
    shares_a_word = any(
        ours in known or known in ours for ours in _words(" ".join(pattern.literals)) for known in _words(gap)
    )
    if not (by_prefix or shares_a_word):
        return False
    ways = _ways_to_match(pattern.tokens, byte_text(gap))
    return bool(ways) if by_prefix else True in ways


def _may_meet_at_the_dot(pattern: Pattern, gap: str) -> bool:
    """A name has one dot, so the known text on each side of it must agree.

    This rules most gaps out at once.
    """
    ours, theirs = _around_dot(pattern.literals), _around_dot(tuple(byte_text(gap).split("*")))
    return not (ours and theirs) or all(
        a.startswith(b) or b.startswith(a) for a, b in zip(ours, theirs, strict=True)
    )


@lru_cache(maxsize=1 << 16)
def _around_dot(literals: tuple[str, ...]) -> tuple[str, str] | None:
    """Give the text before the dot, backwards, and that after it. None unless there is just one dot."""
    if "".join(literals).count(".") != 1:
        return None
    before, after = next(literal for literal in literals if "." in literal).split(".")
    return before[::-1], after


@lru_cache(maxsize=1 << 16)
def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _ways_to_match(tokens: tuple[Token, ...], gap: str) -> set[bool]:
    """Tell, for the names that both match, whether a letter or digit of the filter falls on known text."""
    seen: set[tuple[int, int, bool]] = set()
    pending = [(0, 0, False)]
    while pending:
        state = ours, theirs, touches = pending.pop()
        if state in seen:
            continue
        seen.add(state)
        token, char = tokens[ours] if ours < len(tokens) else "", gap[theirs : theirs + 1]
        if token == STAR or char == "*":
            # No name has a second dot, and no instantiation prefix has a slash.
            barred = (".", "/") if theirs == 0 and gap.startswith(_ANY_PREFIX) else (".",)
            if token != "" and token not in barred:
                pending.append((ours + 1, theirs, touches))
            if char:
                pending.append((ours, theirs + 1, touches))
        elif char and (token == char if isinstance(token, str) else char in (token or ())):
            pending.append((ours + 1, theirs + 1, touches or (token == char and char.isalnum())))
    return {touches for touches in (False, True) if (len(tokens), len(gap), touches) in seen}
