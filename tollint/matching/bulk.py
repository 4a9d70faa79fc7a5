"""Matches many globs against many names.

A name can match a pattern only if it holds all the pattern's literals. One Aho-Corasick scan finds the
holders of the rarer literals, and a pattern is tried only on the names that hold all of its own. The scan
ignores letter case, so it serves both platforms.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint import progress
from tollint.matching.dialects import Glob
from tollint.matching.pattern import FRESH, Pattern, fold

_CHUNK = 1 << 14
"""Names on which each pattern is tried at once."""
_BATCH = 1 << 9
"""Names scanned at once: so few that their hits stay in the processor's cache."""
_SAMPLE = 2_000
"""Names in which literals are counted."""
_HIT_COST = 2
"""Collecting one hit of the scan takes as long as asking so many names for a literal."""
_FEW_PAIRS = 2_000
"""Up to this many pairs of pattern and name, trying all is cheaper than preparing a scan."""
_NAMES_PER_STATE = 5
"""A full transition table scans twice as fast, but takes so many names for each state to pay for itself."""
_EDGE = "\n"
"""Stands before and after each name in the scan, so that a literal can be anchored."""

_Rows = Sequence[int] | BitMap


class _Job(NamedTuple):
    """One pattern, and the rows that it has matched so far."""

    pattern: Pattern
    folds: bool
    rows: BitMap


class _Plan(NamedTuple):
    """How to find the candidates of the patterns that share their folded literals."""

    jobs: list[_Job]
    looked_up: list[str]
    """Needles whose holders are known from the scan."""
    asked: list[str]
    """Literals that each remaining name is asked for."""


def match_byte_texts(globs: Sequence[Glob], names: Sequence[str]) -> list[BitMap]:
    """Return, for each glob, the indices of the names that it matches. Globs may share a bitmap."""
    jobs = {(p, folds): _Job(p, folds, BitMap()) for patterns, folds in globs for p in patterns}
    if len(jobs) * len(names) > _FEW_PAIRS:
        _Scan(list(jobs.values()), names).run()
    elif jobs:
        folded = _folded(names)
        for pattern, folds, rows in jobs.values():
            rows.update(pattern.select(range(len(names)), folded if folds else names))
    found = ([jobs[pattern, folds].rows for pattern in patterns] for patterns, folds in globs)
    return [parts[0] if len(parts) == 1 else BitMap.union(BitMap(), *parts) for parts in found]


def _needles(pattern: Pattern) -> tuple[str, ...]:
    """Return the folded literals of a pattern, anchored where they touch an end of the name."""
    literals = fold(pattern.word if pattern.is_plain else FRESH.join(pattern.literals)).split(FRESH)
    literals[0] = literals[0] and _EDGE + literals[0]
    literals[-1] = literals[-1] and literals[-1] + _EDGE
    return tuple(filter(None, literals))


def _finder(needles: list[str], names: int) -> Callable[[list[str]], list[tuple[int, int, int]]]:
    """Make a function that gives the needle, start and end of every hit, in names with an edge around
    each.
    """
    if not needles:
        return lambda batch: []
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    is_worth_a_table = sum(map(len, needles)) * _NAMES_PER_STATE < names
    kind = Implementation.DFA if is_worth_a_table else Implementation.ContiguousNFA
    find = BytesAhoCorasick(list(map(_encoded, needles)), implementation=kind).find_matches_as_indexes
    return lambda batch: find(_encoded(_EDGE.join(["", *batch, ""])), overlapping=True)


def _encoded(text: str) -> bytes:
    """Encode each character as one byte. Where two share a byte, there is merely one more candidate."""
    return text.encode("latin-1", "replace")


def _folded(names: Sequence[str]) -> list[str]:
    return list(map(str.lower if all(map(str.isascii, names)) else fold, names))


class _Scan:
    def __init__(self, jobs: list[_Job], names: Sequence[str]) -> None:
        self.names = names
        self.exact: dict[str, list[_Job]] = defaultdict(list)
        """By folded name. A dict finds these, and keeps the automaton small."""
        alike: dict[tuple[str, ...], list[_Job]] = defaultdict(list)
        for job in sorted(jobs, key=lambda job: job.folds):
            if job.pattern.is_exact:
                self.exact[fold(job.pattern.word)].append(job)
            else:
                alike[_needles(job.pattern)].append(job)
        share = self._shares(list({needle: None for needles in alike for needle in needles}))
        rarest_first = [sorted(needles, key=lambda n: (share[n], -len(n))) for needles in alike]
        self.scanned = _worth_scanning(rarest_first, share)
        self.find = _finder(self.scanned, len(names))
        is_scanned = set(self.scanned).__contains__
        self.plans = [
            _Plan(
                group,
                [*filter(is_scanned, needles)],
                [n.strip(_EDGE) for n in needles[:2] if not is_scanned(n)],
            )
            for needles, group in zip(rarest_first, alike.values(), strict=True)
        ]

    def _shares(self, needles: list[str]) -> dict[str, float]:
        """Estimate how often each needle occurs per name, in a sample."""
        sample = self.names[:: max(8, len(self.names) // _SAMPLE) | 1]
        hits = Counter(hit[0] for hit in _finder(needles, len(sample))(_folded(sample)))
        return {needle: hits[index] / len(sample) for index, needle in enumerate(needles)}

    def run(self) -> None:
        for start in progress.track(range(0, len(self.names), _CHUNK), "matching"):
            self._match_chunk(self.names[start : start + _CHUNK], start)

    def _match_chunk(self, names: Sequence[str], offset: int) -> None:
        folded = _folded(names)
        for row in [row for row, name in enumerate(folded) if name in self.exact] if self.exact else ():
            _verify(self.exact[folded[row]], [row], names, folded, offset)
        holders = self._holders(folded)
        for jobs, looked_up, asked in self.plans:
            rows: _Rows = range(len(names))
            if looked_up and not (rows := BitMap.intersection(*map(holders.__getitem__, looked_up))):
                continue
            for literal in asked:
                rows = [row for row in rows if literal in folded[row]]
            if rows:
                _verify(jobs, rows, names, folded, offset)

    def _holders(self, folded: list[str]) -> dict[str, BitMap]:
        """Find, for each scanned needle, the rows that hold it."""
        rows: list[list[int]] = [[] for _ in self.scanned]
        for first in range(0, len(folded), _BATCH):
            row, reach = first, len(folded[first]) + 2  # where the edge after that row's name ends
            for needle, _, end in self.find(folded[first : first + _BATCH]):  # in the order of their ends
                while end > reach:
                    row += 1
                    reach += len(folded[row]) + 1
                rows[needle].append(row)
        return dict(zip(self.scanned, map(BitMap, rows), strict=True))


def _worth_scanning(groups: list[list[str]], share: dict[str, float]) -> list[str]:
    """Pick the needles whose hits cost less than the asking that they save.

    Each group has its rarest first.
    """
    askings: dict[str, float] = defaultdict(float)
    for needles in groups:
        candidates = 1.0
        for needle in needles:
            askings[needle] += candidates
            candidates *= min(1, share[needle])
    return [needle for needle, saved in askings.items() if share[needle] * _HIT_COST < saved]


def _verify(jobs: list[_Job], rows: _Rows, names: Sequence[str], folded: list[str], offset: int) -> None:
    """Try patterns on rows. What a plain pattern matches, its folded twin matches without trying."""
    implied: dict[str, BitMap] = {}
    for pattern, folds, found in jobs:
        twin = fold(pattern.word) if pattern.is_plain else None
        if folds and twin in implied:
            matched = implied[twin]
            if len(matched) < len(rows):
                matched = matched | BitMap(pattern.select(BitMap(rows) - matched, folded))
        else:
            matched = BitMap(pattern.select(rows, folded if folds else names))
            if twin:
                implied[twin] = matched
        found |= matched.shift(offset)
