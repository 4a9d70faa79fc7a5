"""Matches many globs against many names.

A name can match a pattern only if it holds all the pattern's literals, so a pattern is tried only on such
names. An index of words finds them in a short list, and a scan in a long one. Both ignore letter case, so
they serve every dialect at once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count
from typing import NamedTuple

from pyroaring import BitMap

from tollint.matching.dialects import Glob, as_it_is
from tollint.matching.pattern import FRESH, Pattern, fold
from tollint.matching.words import WordIndex

_FEW_PATTERNS = 4
_FEW_PAIRS = 2_000
"""Up to so many patterns, or pairs of pattern and name, trying all is cheaper than any preparation."""
_MANY_NAMES = 30_000
"""From here on, the scan saves more time than it takes to import numpy."""
_EXACT_COST = 30
"""Seeking a pattern that spells a whole name takes as long as looking up so many names in a dict."""
_MANY_EXACT = 1_000
"""More such patterns would make the scan's automaton too large."""


class _Job(NamedTuple):
    """One pattern, and the rows that it has matched so far."""

    pattern: Pattern
    folds: bool
    rows: BitMap


def match_byte_texts(globs: Sequence[Glob], names: Sequence[str]) -> list[BitMap]:
    """Return, for each glob, the indices of the names that it matches. Globs may share a bitmap."""
    found: dict[int, BitMap] = {}
    for lookup in dict.fromkeys(lookup for glob in globs for lookup in glob.lookups):
        users = [index for index, glob in enumerate(globs) if lookup in glob.lookups]
        texts = names if lookup is as_it_is else list(map(lookup, names))
        for index, rows in zip(users, _match([globs[index] for index in users], texts), strict=True):
            found[index] = found[index] | rows if index in found else rows
    return [found[index] for index in range(len(globs))]


def _match(globs: Sequence[Glob], names: Sequence[str]) -> list[BitMap]:
    """Return, for each glob, the indices of the texts that one of its patterns matches."""
    jobs = {(p, folds): _Job(p, folds, BitMap()) for patterns, folds, _ in globs for p in patterns}
    left = sorted(jobs.values(), key=lambda job: job.folds)
    exact = [job for job in left if job.pattern.is_exact]
    if len(exact) > min(len(names) / _EXACT_COST, _MANY_EXACT):
        _look_up(exact, names)
        left = [job for job in left if not job.pattern.is_exact]
    if len(left) <= _FEW_PATTERNS or len(left) * len(names) <= _FEW_PAIRS:
        for group in _grouped(left).values():
            _try(group, BitMap(range(len(names))), names)
    elif len(names) < _MANY_NAMES:
        index = WordIndex(names)
        for folded, group in _grouped(left).items():
            _try(group, index.holders(_needles(folded)), names)
    else:
        _scan(left, names)
    found = ([jobs[pattern, folds].rows for pattern in patterns] for patterns, folds, _ in globs)
    return [parts[0] if len(parts) == 1 else BitMap.union(BitMap(), *parts) for parts in found]


def _literals(pattern: Pattern) -> str:
    """Return a pattern's runs of literal text, joined by the separator `FRESH` where wildcards were."""
    return pattern.word if pattern.is_plain else FRESH.join(pattern.literals)


def _needles(literals: str) -> list[str]:
    """Return the strings to search for, given a pattern's joined literals. `FRESH` marks a name's end."""
    needles = literals.split(FRESH)
    needles[0] = needles[0] and FRESH + needles[0]
    needles[-1] = needles[-1] and needles[-1] + FRESH
    return list(filter(None, needles)) if literals else [FRESH + FRESH]


def _grouped(jobs: Iterable[_Job]) -> dict[str, list[_Job]]:
    """Group the patterns that have the same literal text, letter case aside."""
    groups = defaultdict(list)
    for job in jobs:
        groups[fold(_literals(job.pattern))].append(job)
    return groups


def _look_up(exact: Iterable[_Job], names: Sequence[str]) -> None:
    """Match the patterns that spell a whole name, by looking each name up in a dict."""
    groups = _grouped(exact)
    lower: Callable[[str], str] = str.lower if all(map(str.isascii, names)) else fold
    for row in compress(count(), map(groups.__contains__, map(lower, names))):
        for pattern, folds, found in groups[lower(names[row])]:
            if folds or pattern.word == names[row]:
                found.add(row)


def _scan(jobs: Iterable[_Job], names: Sequence[str]) -> None:
    """Match patterns against a long list, by scanning it for their literals."""
    from tollint.matching.scan import scan

    plans = [
        (_needles(folded), [(job, _needles(_literals(job.pattern))) for job in group])
        for folded, group in _grouped(jobs).items()
    ]
    for hits in scan([needle for needles, _ in plans for needle in needles], names):
        for needles, group in plans:
            if rows := hits.holders(needles):
                doubtful = []
                for job, spelt in group:
                    if job.pattern.is_plain and hits.is_certain(spelt, job.folds):
                        job.rows.update(rows)
                    else:
                        doubtful.append(job)
                _try(doubtful, rows, names)


def _try(jobs: Iterable[_Job], rows: BitMap, names: Sequence[str]) -> None:
    """Match a group of patterns against some rows, name by name, and record the matches.

    A name that a pattern matches is not tried again on the same pattern without letter case.
    """
    if not rows:
        return
    untried = rows
    for pattern, folds, found in jobs:
        if not folds:
            matched = BitMap(pattern.select(rows, names))
            found |= matched
            if pattern.is_plain:
                untried = untried - matched
        else:
            rest = untried if pattern.is_plain else rows
            found |= rows - rest
            if rest:
                found.update(pattern.select(rest, {row: fold(names[row]) for row in rest}))
