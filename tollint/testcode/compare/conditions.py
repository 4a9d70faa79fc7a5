"""Joins conditions that are already spelled, and keeps the result short."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_MOST_ALTERNATIVES = 3
_MOST_TO_SIMPLIFY = 40


def both(conditions: Iterable[str]) -> str:
    """Join conditions that all hold. An empty one always does."""
    distinct = list(dict.fromkeys(part for condition in conditions for part in _conjuncts(condition)))
    if len(distinct) == 1:
        return distinct[0]
    return " and ".join(f"({part})" if _has_bare_or(part) else part for part in distinct)


def either(conditions: Iterable[str]) -> str:
    """Join conditions of which one holds. What they share is said once, and a long list is cut short."""
    distinct = list(dict.fromkeys(conditions))
    if len(distinct) > _MOST_TO_SIMPLIFY:
        return "" if "" in distinct else f"({distinct[0]}) or {len(distinct) - 1:,} more"
    alternatives = [_conjuncts(condition) for condition in distinct]
    if len(alternatives) < 2:
        return both(alternatives[0]) if alternatives else ""
    shared = [part for part in alternatives[0] if all(part in other for other in alternatives)]
    own = list(dict.fromkeys(both(part for part in parts if part not in shared) for parts in alternatives))
    if "" in own or any(_opposite(alternative) in own for alternative in own):
        return both(shared)
    shown, more = own[:_MOST_ALTERNATIVES], len(own) - _MOST_ALTERNATIVES
    text = " or ".join(f"({alternative})" if " and " in alternative else alternative for alternative in shown)
    return both([*shared, f"{text} or {more:,} more" if more > 0 else text])


def _opposite(condition: str) -> str:
    if " == " in condition and " and " not in condition:
        return condition.replace(" == ", " != ")
    return f"not {condition}" if " " not in _outside_brackets(condition) else f"not ({condition})"


@lru_cache(maxsize=4096)
def _conjuncts(condition: str) -> Sequence[str]:
    """Split a condition at each `and` that no bracket holds, unless an `or` binds less tightly."""
    if not condition or _has_bare_or(condition):
        return [condition] if condition else []
    cuts = [found.span() for found in re.finditer(" and ", _outside_brackets(condition))]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(condition)]
    return [condition[start:end] for start, end in zip(starts, ends, strict=True)]


@lru_cache(maxsize=4096)
def _has_bare_or(condition: str) -> bool:
    return bool(re.search(r" or |\|\|| if ", _outside_brackets(condition)))


@lru_cache(maxsize=4096)
def _outside_brackets(condition: str) -> str:
    """Return a text of the same length in which all that stands in brackets or quotes is blanked out."""
    count = 1
    while count:
        condition, count = re.subn(r"\([^()]*\)|\"[^\"]*\"", lambda found: "_" * len(found[0]), condition)
    return condition
