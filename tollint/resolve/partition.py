"""Tests divided into parts that are treated alike, so that work is done per part and not per test."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

from pyroaring import BitMap

K = TypeVar("K", bound=Hashable)


class Partition(Generic[K]):
    """Rows divided into parts that do not overlap. Each row goes to the first key that claims it."""

    def __init__(self, claims: Iterable[tuple[K, BitMap]]) -> None:
        self.parts: dict[K, BitMap] = {}
        """Those that are not empty."""
        self.taken = BitMap()
        for key, rows in claims:
            if won := rows and rows - self.taken:
                self.parts[key] = self.parts[key] | won if key in self.parts else won
                self.taken |= won

    @classmethod
    def of_parts(cls, parts: dict[K, BitMap]) -> Self:
        """Take parts that are known not to overlap, and not to be empty."""
        partition = cls([])
        partition.parts, partition.taken = parts, union(parts.values())
        return partition

    def __getitem__(self, key: K) -> BitMap:
        return self.parts.get(key) or BitMap()

    def owner(self, row: int) -> K | None:
        """Return the key of the part that holds a row, or None if none does."""
        return next((key for key, rows in self.parts.items() if row in rows), None)

    def split(self, rows: BitMap) -> Iterator[tuple[K | None, BitMap]]:
        """Divide `rows` by their owners. None stands for no owner. The bitmaps may be shared."""
        if unowned := rows - self.taken:
            yield None, unowned
        rest = rows & self.taken
        if len(rest) == len(self.taken):  # to look for each owner would take the square of their number
            yield from sorted(self.parts.items(), key=lambda part: part[1].min())
            return
        while rest and (key := self.owner(rest.min())) is not None:
            yield key, rest & self.parts[key]
            rest -= self.parts[key]


def classes(rows: BitMap, partitions: Iterable[Partition[Any]]) -> list[tuple[tuple[Any, ...], BitMap]]:
    """Divide `rows` by their owners in several partitions. Return each tuple of owners with its rows."""
    found: list[tuple[tuple[Any, ...], BitMap]] = [((), rows)] if rows else []
    for partition in partitions:
        if not partition.parts:
            found = [((*keys, None), whole) for keys, whole in found]
            continue
        found = [((*keys, key), part) for keys, whole in found for key, part in partition.split(whole)]
    return found


def union(sets: Iterable[BitMap]) -> BitMap:
    return BitMap.union(BitMap(), *sets)
