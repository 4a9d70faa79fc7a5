"""Finds filters for tests that have a new name, since they were renamed or turned into bundles."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from tollint.matching.dialects import parse
from tollint.names.known_tests import KnownTests
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import union


class Renames(NamedTuple):
    """What a change did to the names of tests."""

    old_names: Mapping[str, str]
    """By new name."""
    added: Collection[str]


class Offer(NamedTuple):
    """Filters that match some tests, and no test that they should not."""

    filters: Sequence[str]
    tests: Sequence[str]


def after_renames(texts: Sequence[str], renames: Renames, known_tests: KnownTests) -> dict[str, Offer]:
    """Return, for each filter that matched tests before their rename, filters for the new names."""
    pairs = [(old, new) for new, old in renames.old_names.items() if known_tests.former_names.get(new) != old]
    before = MatchTable((), (), NameIndex([old for old, _ in pairs])).match([parse(text) for text in texts])
    table = MatchTable((), (), NameIndex(known_tests.labels))
    offers = {}
    for text, rows in zip(texts, before, strict=True):
        if names := [pairs[row][1] for row in rows]:
            likeliest = [[guess] for guess in _reworded(text, *pairs[rows.min()])]
            offers[text] = Offer(filters_for(names, table, renames.added, likeliest), names)
        elif names := list(_for_some_parameters(text, pairs)):
            offers[text] = Offer(names, names)
    return offers


def _for_some_parameters(text: str, pairs: list[tuple[str, str]]) -> Iterator[str]:
    """Yield new names for a filter that picks one parameter of a renamed family, as `*Conv.Run/14` does."""
    parameter = text.rpartition("/")[2]
    if "/" not in text:
        return
    for old, new in pairs:
        if old.endswith("/*") and parse(text).matches(old[:-1] + parameter):
            yield new[:-1] + parameter


def filters_for(
    names: list[str], table: MatchTable, allowed: Collection[str] = (), likeliest: Sequence[list[str]] = ()
) -> list[str]:
    """Return the simplest filters that match all of `names`, and beyond those only `allowed` tests."""
    options = [*likeliest, *filter_options(names)]
    texts = list({text: None for option in options for text in option})
    matched = dict(zip(texts, table.match([parse(text) for text in texts]), strict=True))
    least, most = set(names), {*names, *allowed}
    for option in options:
        tests = set(table.named(union(matched[text] for text in option)))
        if least <= tests <= most:
            return option
    return names


def _reworded(text: str, old: str, new: str) -> list[str]:
    """Apply to a filter the edit that turned a test's old name into its new one, in each likely way."""
    before, after = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|.", name) for name in (old, new))
    head = len(_common_start([before, after]))
    tail = len(_common_start([before[head:][::-1], after[head:][::-1]]))
    edits = (
        ["".join(words[max(0, head - left) : len(words) - tail + right]) for words in (before, after)]
        for left, right in ((2, 2), (1, 1), (2, 0), (0, 2), (0, 0))
    )
    return [text.replace(was, now) for was, now in edits if was and was in text]


def filter_options(names: list[str]) -> list[list[str]]:
    """Return lists of filters that each cover all the names, from the simplest to the tightest."""
    suites: dict[str, list[str]] = defaultdict(list)
    for name in names:
        suite, _, test = name.partition(".")
        suites[suite].append(test)
    options = [
        [f"{suite}.*" for suite in suites],
        [f"{suite}.{_common_glob(tests)}" for suite, tests in suites.items()],
    ]
    untiered = {suite.partition("_")[2] for suite in suites}
    if len(suites) > 1 and len(untiered) == 1 and (stem := untiered.pop()):
        every = [test for tests in suites.values() for test in tests]
        options = [[f"*_{stem}.*"], [f"*_{stem}.{_common_glob(every)}"], *options]
    return options


def _common_start(words: list[list[str]]) -> list[str]:
    return [same[0] for same in takewhile(lambda same: len(set(same)) == 1, zip(*words, strict=False))]


def _common_glob(tests: list[str]) -> str:
    """Join with stars the whole words that all the tests have in the same order."""
    if len(set(tests)) == 1:
        return tests[0]
    words = [re.findall(r"[^_]+_?|_", test) for test in tests]
    head = _common_start(words)
    rests = [some[len(head) :] for some in words]
    glob = "".join(head) + "*"
    for word in list(rests[0]):
        if not word[0].isdigit() and all(word in rest[1:] for rest in rests):
            rests = [rest[rest.index(word, 1) + 1 :] for rest in rests]
            glob += f"_{word}*"
    return glob
