"""Filters that match some tests and no others."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from tollint.lint.successors import filter_options
from tollint.matching.dialects import HARNESS_DIALECTS
from tollint.resolve.gtest_filter import spelled
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex
from tollint.tuning.config import TunedConfig
from tollint.tuning.results.model import Runs


def exact_filter(test: str) -> str:
    """Spell a name as a filter. No escape works on both platforms, so a `?` stands for each special sign."""
    return spelled(test, but="*[]\\;#")


def filters_for_only(
    groups: Sequence[Sequence[str]], config: TunedConfig, every: Sequence[Runs]
) -> list[list[str]]:
    """Return filters that match just each group of tests: a glob for a suite if safe, else the names."""
    shares: list[dict[str, list[str]]] = [defaultdict(list) for _ in groups]
    for suites, tests in zip(shares, groups, strict=True):
        for test in sorted(tests):
            suites[test.partition(".")[0]].append(test)
    wanted = {glob: tests for suites in shares for tests in suites.values() for glob in _globs(tests)}
    safe = _safe(wanted, config, every)

    def filters(tests: list[str]) -> list[str]:
        globs = [glob for glob in _globs(tests) if glob in safe and wanted[glob] is tests]
        return globs[-1:] or list(map(exact_filter, tests))

    return [[text for tests in suites.values() for text in filters(tests)] for suites in shares]


def _globs(tests: list[str]) -> list[str]:
    """List globs for some tests of one suite. The last lets in the fewest future tests."""
    is_plain = len(tests) > 1 and all(re.fullmatch(r"[\w/]+\.[\w/]+", test, re.ASCII) for test in tests)
    return [glob for [glob] in filter_options(tests)] if is_plain else []


def _safe(wanted: dict[str, list[str]], config: TunedConfig, every: Sequence[Runs]) -> set[str]:
    """Return the globs that match just their tests on each platform, and could match no unknown test."""
    known = config.evaluation.table
    texts = tuple(glob for glob in wanted if not config.evaluation.liveness.may_reach_others(glob))
    table = MatchTable(texts, tuple(HARNESS_DIALECTS.values()), known.name_index, known.families)
    safe = {
        glob
        for glob in texts
        if glob not in table.may_match
        and all(table.named(table.matching(glob, one)) == wanted[glob] for one in table.dialects)
    }
    logged = (names.batches() for runs in every for names in (runs.passed, runs.idle, runs.declined))
    for names in chain.from_iterable(logged) if safe else ():
        batch = MatchTable(tuple(safe), table.dialects, NameIndex(list(set(names))))
        safe = {
            glob
            for glob in safe
            if all(set(batch.named(batch.matching(glob, one))) <= set(wanted[glob]) for one in batch.dialects)
        }
    return safe
