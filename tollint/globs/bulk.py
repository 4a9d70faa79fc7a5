"""Matches many globs against many names.

A name can match a pattern only if it holds the pattern's rarest literal. One Aho-Corasick scan finds
every such pair, and only those are tried. The scan ignores letter case, so it serves both platforms.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from pyroaring import BitMap

from tollint import progress
from tollint.globs.dialects import Glob
from tollint.globs.pattern import Pattern, byte_text, fold

_CHUNK = 1 << 16
"""Names scanned at once. This bounds the memory that the hits take."""
_SAMPLE = 2_000
"""Names in which literals are counted."""
_COMMON = 0.15
"""Above this share of names, asking each name for a literal is cheaper than collecting its hits."""
_FEW_PAIRS = 2_000
"""Up to this many pairs of pattern and name, trying all is cheaper than preparing a scan."""
_EDGE = "\n"
"""Stands before and after each name in the scan, so that a literal can be anchored."""


class _Job(NamedTuple):
    """One pattern, and the rows that it has matched so far."""

    pattern: Pattern
    folds: bool
    rows: BitMap


def match_all(globs: Iterable[Glob], names: Sequence[str]) -> dict[Glob, BitMap]:
    """For each glob, the indices of the names that it matches."""
    distinct = list(dict.fromkeys(globs))
    found = match_byte_texts(distinct, names if all(map(str.isascii, names)) else list(map(byte_text, names)))
    return dict(zip(distinct, found, strict=True))


def match_byte_texts(globs: Sequence[Glob], names: Sequence[str]) -> list[BitMap]:
    """As `match_all`, in the order of `globs`, for names that are byte text already."""
    jobs = {(p, glob.folds): _Job(p, glob.folds, BitMap()) for glob in globs for p in glob.patterns}
    if len(jobs) * len(names) <= _FEW_PAIRS:
        for job in jobs.values():
            job.rows.update(_rows_matching(job.pattern, map(fold, names) if job.folds else names))
    else:
        _Scan(list(jobs.values()), names).run()
    return [BitMap.union(BitMap(), *(jobs[p, glob.folds].rows for p in glob.patterns)) for glob in globs]


def _rows_matching(pattern: Pattern, names: Iterable[str]) -> list[int]:
    return [row for row, name in enumerate(names) if pattern.matches(name)]


def _needles(pattern: Pattern) -> tuple[str, ...]:
    """The folded literals of a pattern, anchored where they touch an end of the name."""
    literals = [fold(literal) for literal in pattern.literals]
    literals[0] = literals[0] and _EDGE + literals[0]
    literals[-1] = literals[-1] and literals[-1] + _EDGE
    return tuple(filter(None, literals))


def _finder(needles: list[str]) -> Callable[[str], list[tuple[int, int, int]]]:
    """A function that gives the needle, start and end of every hit in a text."""
    from ahocorasick_rs import AhoCorasick

    if not needles:
        return lambda text: []
    automaton = AhoCorasick(needles, store_patterns=False)
    return lambda text: automaton.find_matches_as_indexes(text, overlapping=True)


def _joined(names: Iterable[str]) -> str:
    return fold(_EDGE + _EDGE.join(names) + _EDGE)


class _Scan:
    def __init__(self, jobs: list[_Job], names: Sequence[str]) -> None:
        self.names = names
        alike: dict[tuple[str, ...], list[_Job]] = defaultdict(list)
        for job in sorted(jobs, key=lambda job: job.folds):
            alike[_needles(job.pattern)].append(job)
        share = self._shares([needle for needles in alike for needle in needles])
        self.groups = [(sorted(ns, key=lambda n: (share[n], -len(n))), group) for ns, group in alike.items()]
        rarest = dict.fromkeys(needles[0] for needles, _ in self.groups if needles)
        self.rare = [needle for needle in rarest if share[needle] <= _COMMON]
        self.find = _finder(self.rare)

    def _shares(self, needles: list[str]) -> dict[str, float]:
        """How often each needle occurs per name, in a sample."""
        distinct = list(dict.fromkeys(needles))
        sample = self.names[:: max(8, len(self.names) // _SAMPLE) | 1]
        hits = Counter(hit[0] for hit in _finder(distinct)(_joined(sample)))
        return {needle: hits[index] / len(sample) for index, needle in enumerate(distinct)}

    def run(self) -> None:
        for start in progress.track(range(0, len(self.names), _CHUNK), "matching"):
            self._match_chunk(self.names[start : start + _CHUNK], start)

    def _match_chunk(self, names: Sequence[str], offset: int) -> None:
        text = _joined(names)
        folded = text[1:-1].split(_EDGE)
        if len(folded) != len(names):
            folded = list(map(fold, names))
        holders = self._holders(text, names)
        for needles, jobs in self.groups:
            rows: Sequence[int] = range(len(names))
            if needles:
                if needles[0] not in holders:
                    literal = needles[0].strip(_EDGE)
                    holders[needles[0]] = [row for row, name in enumerate(folded) if literal in name]
                rows = holders[needles[0]]
            for needle in needles[1:3]:
                literal = needle.strip(_EDGE)
                rows = [row for row in rows if literal in folded[row]]
            if rows:
                _verify(jobs, rows, names, folded, offset)

    def _holders(self, text: str, names: Sequence[str]) -> dict[str, list[int]]:
        """For each rare needle, the rows that hold it."""
        ends = list(accumulate(len(name) + 1 for name in names))
        rows: list[list[int]] = [[] for _ in self.rare]
        last = len(names) - 1
        for needle, start, _ in self.find(text):
            rows[needle].append(bisect_right(ends, start, 0, last))
        return dict(zip(self.rare, rows, strict=True))


def _verify(
    jobs: list[_Job], rows: Sequence[int], names: Sequence[str], folded: list[str], offset: int
) -> None:
    """Try patterns on rows. What a plain pattern matches, its folded twin matches without trying."""
    implied: dict[str, BitMap] = {}
    for pattern, folds, found in jobs:
        twin = fold(pattern.word) if pattern.is_plain else ""
        known = implied.get(twin, BitMap()) if folds else BitMap()
        open_rows = BitMap(rows) - known if known else rows
        texts = map((folded if folds else names).__getitem__, open_rows)
        matched = known | BitMap(compress(open_rows, map(pattern.matches, texts)))
        if twin and not folds:
            implied[twin] = matched
        found |= matched.shift(offset)
