"""Finds the unchanged rule files that a change to the tests cannot bear on, as most are with many engines.

A file that matches no touched test has no changes. And a check can tell two tests apart only by the filters
that match them and by their traits: suite, facts and dtype. So if each touched test has an untouched *twin*,
which is alike in all those, the file has the same findings as before.
"""

import re
from collections.abc import Hashable, Iterable
from itertools import islice, product
from typing import Any

from pyroaring import BitMap, FrozenBitMap

from tollint.diff.touched import Touched, touched_tests
from tollint.harness import is_disabled
from tollint.matching.dialects import FNMATCH
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile
from tollint.resolve.dtypes import dtype_words
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.format import Globs
from tollint.settings.model import Settings

_IGNORE_COMMENT = re.compile(rb"tollint\s*:", re.IGNORECASE)
_MOST_NEIGHBOURS = 2_000
"""So many untouched tests of the same suites are tried as twins."""


class ChangedTests:
    """The touched tests, and then the untouched ones of the same suites."""

    def __init__(self, old: KnownTests, new: KnownTests, touched: Touched) -> None:
        self._has_other_facts = touched.has_other_facts
        changed = {*touched.present, *touched.past}
        suites = tuple({name.partition(".")[0] + "." for name in changed})
        others = (name for name in new.names if name.startswith(suites) and name not in changed)
        present, past = _entries(new, touched.present, may_twin=False), _entries(old, touched.past)
        entries = [*present, *past, *_entries(new, islice(others, _MOST_NEIGHBOURS))]
        self._name_index = NameIndex([name for name, _ in entries])
        self.has_usual_names = all(re.fullmatch(r"[\w./]+", name) for name in self._name_index.names)
        self._touched_rows = BitMap(range(len(present) + len(past)))
        self._by_traits = Partition((traits, BitMap([row])) for row, (_, traits) in enumerate(entries))
        self._present_rows = BitMap(row for row, (name, _) in enumerate(present) if name in changed)

    def expect(self, file: RuleFile) -> None:
        self._name_index.expect(*file.quick_globs)

    def can_change(self, file: RuleFile, settings: Settings) -> bool:
        """Tell whether a diff of the file could show anything."""

        def is_matched(globs: Globs) -> bool:
            return any(rows.intersect(self._touched_rows) for rows in self._matches(globs, settings))

        return self._has_other_facts or (is_matched(file.quick_globs) and is_matched(file.globs))

    def can_give_findings_to(self, file: RuleFile, settings: Settings) -> bool:
        """An ignore comment can fall idle for any reason, so a file that has one is never spared."""
        matches = self._matches(file.quick_globs, settings)
        return bool(_IGNORE_COMMENT.search(file.content)) or self._lacks_a_twin(union(matches), matches)

    def can_leave_untiered(self, tier_files: Iterable[RuleFile]) -> bool:
        """Tell whether a touched test may be the first of its kind that no tier file runs."""
        matches = [rows for file in tier_files for rows in self._matches(file.quick_globs, Settings())]
        return self._lacks_a_twin(self._present_rows, matches)

    def _lacks_a_twin(self, asked: BitMap, matches: Iterable[BitMap]) -> bool:
        distinct = set(map(FrozenBitMap, matches))
        dividers: list[Partition[Any]] = [
            self._by_traits,
            *(Partition([(True, BitMap(rows))]) for rows in distinct),
        ]
        groups = classes(self._by_traits.taken, dividers) if asked.intersect(self._touched_rows) else ()
        return any(rows <= self._touched_rows and rows.intersect(asked) for _, rows in groups)

    def _matches(self, globs: Globs, settings: Settings) -> list[BitMap]:
        """Give the rows of each filter that matches any. The defaults by name count as filters too."""
        named = [(text, FNMATCH) for entry in settings.defaults for text in entry.filters]
        asked = [*product(*globs), *named]
        return list(filter(None, map(self._name_index.matching(asked).__getitem__, asked)))


@memoized
def changed_tests(new: KnownTests, old: KnownTests) -> ChangedTests | None:
    """Give None if the change is too deep, too wide or too unusual for any file to be spared."""
    touched = touched_tests(new, old)
    is_small = touched and len(touched.present) + len(touched.past) <= _MOST_NEIGHBOURS
    near = ChangedTests(old, new, touched) if touched and is_small else None
    return near if near and near.has_usual_names else None


def _entries(side: KnownTests, names: Iterable[str], *, may_twin: bool = True) -> list[tuple[str, Hashable]]:
    """List the names that filters may match, each with its traits. A port's former name counts as one too.

    Each newly ported test that a rule leaves behind is a finding of its own, so it has no twin.
    """
    entries: list[tuple[str, Hashable]] = []
    for name in names:
        entries.append(
            (name, (name.partition(".")[0], side.facts.get(name), is_disabled(name), dtype_words(name)))
        )
        if former := side.former_names.get(name):
            entries.append((former, "former" if may_twin else name))
    return entries
