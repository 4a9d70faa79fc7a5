"""Groups items by a key, in the order in which each key first appears."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def group_by(items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    """Return a list of the items for each value of the key. The items need not be sorted."""
    groups: dict[object, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
