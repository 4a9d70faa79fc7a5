"""Joins conditions that are already spelled."""

import re
from collections.abc import Iterable

_MOST_ALTERNATIVES = 3


def both(conditions: Iterable[str]) -> str:
    """Join conditions that all hold. An empty one always does."""
    distinct = [condition for condition in dict.fromkeys(conditions) if condition]
    if len(distinct) == 1:
        return distinct[0]
    return " and ".join(f"({each})" if _has_bare_or(each) else each for each in distinct)


def either(conditions: Iterable[str]) -> str:
    """Join conditions of which one holds. A long list is cut short."""
    distinct = list(dict.fromkeys(conditions))
    if "" in distinct:
        return ""
    shown, more = distinct[:_MOST_ALTERNATIVES], len(distinct) - _MOST_ALTERNATIVES
    text = " or ".join(f"({each})" if " and " in each and len(shown) > 1 else each for each in shown)
    return f"{text} or {more:,} more" if more > 0 else text


def _has_bare_or(condition: str) -> bool:
    outer, count = condition, 1
    while count:
        outer, count = re.subn(r"\([^()]*\)", "", outer)
    return " or " in outer or "||" in outer
