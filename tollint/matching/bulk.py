"""Matches many globs against many names.

A name can match a pattern only if it holds all the pattern's literals, so a pattern is tried only on such
names. An index of words finds them in a short list, and a scan in a long one. Both ignore letter case, so
they serve every dialect at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

from pyroaring import BitMap

from tollint.matching.dialects import Glob
from tollint.matching.pattern import FRESH, Pattern, fold
from tollint.matching.words import WordIndex

_FEW_PATTERNS = 4
_FEW_PAIRS = 2_000
"""Up to so many patterns, or pairs of pattern and name, trying all is cheaper than any preparation."""
_MANY_NAMES = 30_000
"""From here on, the scan saves more time than it takes to import numpy."""


class _Job(NamedTuple):
    """One pattern, and the rows that it has matched so far."""

    pattern: Pattern
    folds: bool
    needles: tuple[str, ...]
    """Its literals. Where one touches an end of the name, `FRESH` stands for that end."""
    rows: BitMap


def match_byte_texts(globs: Sequence[Glob], names: Sequence[str]) -> list[BitMap]:
    """Return, for each glob, the indices of the names that it matches. Globs may share a bitmap."""
    jobs = {(p, folds): _Job(p, folds, _needles(p), BitMap()) for patterns, folds in globs for p in patterns}
    exact: dict[str, list[_Job]] = defaultdict(list)
    alike: dict[tuple[str, ...], list[_Job]] = defaultdict(list)
    for job in sorted(jobs.values(), key=lambda job: job.folds):
        if job.pattern.is_exact:
            exact[fold(job.pattern.word)].append(job)
        else:
            alike[tuple(map(fold, job.needles))].append(job)
    is_little = len(jobs) <= _FEW_PATTERNS or len(jobs) * len(names) <= _FEW_PAIRS
    if is_little or len(names) < _MANY_NAMES:
        chunk, index = _Chunk(names), WordIndex(names)
        chunk.look_up(exact)
        for needles, group in alike.items():
            chunk.verify(group, index.holders(() if is_little else needles))
    else:
        _scan(exact, alike, names)
    found = ([jobs[pattern, folds].rows for pattern in patterns] for patterns, folds in globs)
    return [parts[0] if len(parts) == 1 else BitMap.union(BitMap(), *parts) for parts in found]


def _needles(pattern: Pattern) -> tuple[str, ...]:
    literals = list(pattern.literals)
    literals[0] = literals[0] and FRESH + literals[0]
    literals[-1] = literals[-1] and literals[-1] + FRESH
    return tuple(filter(None, literals))


def _scan(
    exact: Mapping[str, list[_Job]], alike: Mapping[tuple[str, ...], list[_Job]], names: Sequence[str]
) -> None:
    from tollint.matching.scan import scan

    for hits in scan([needle for needles in alike for needle in needles], names):
        chunk = _Chunk(hits.names, hits.offset)
        chunk.look_up(exact)
        for needles, group in alike.items():
            if rows := hits.holders(needles):
                shifted = rows.shift(hits.offset)
                for job in group:
                    if job.pattern.is_plain and hits.is_certain(job.needles, job.folds):
                        job.rows.update(shifted)
                    else:
                        chunk.verify([job], rows)


class _Chunk:
    """Names that follow each other in the list. Its rows count from the first of them."""

    def __init__(self, names: Sequence[str], offset: int = 0) -> None:
        self._names = names
        self._offset = offset

    @cached_property
    def _folded(self) -> list[str]:
        return list(map(str.lower if all(map(str.isascii, self._names)) else fold, self._names))

    def look_up(self, exact: Mapping[str, list[_Job]]) -> None:
        """Match the patterns that spell a whole name, which are given by that name, folded."""
        for row in compress(count(), map(exact.__contains__, self._folded)) if exact else ():
            for pattern, folds, _, found in exact[self._folded[row]]:
                if pattern.word == (self._folded if folds else self._names)[row]:
                    found.add(row + self._offset)

    def verify(self, jobs: Iterable[_Job], rows: BitMap) -> None:
        """Try patterns on rows. What a plain pattern matches, its folded twin matches without trying."""
        implied: dict[str | None, BitMap] = {}
        for pattern, folds, _, found in jobs if rows else ():
            twin = fold(pattern.word) if pattern.is_plain else None
            matched = implied[twin] if folds and twin in implied else BitMap()
            if rest := rows - matched:
                matched = matched | BitMap(pattern.select(rest, self._folded if folds else self._names))
            if twin:
                implied[twin] = matched
            found |= matched.shift(self._offset)
