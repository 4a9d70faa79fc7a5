"""Finds the unchanged rule files that a change to the tests cannot affect, so that they can be passed over.

A file that matches no touched test has no changes. And a check can tell two tests apart only by the filters
that match them and by the traits that it lists in `Check.reads`. So if each touched test has an untouched
*equivalent test*, which is the same in all those, the file has the same findings as before.
"""

import re
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple

from pyroaring import BitMap, FrozenBitMap

from tollint.diff.touched import Touched, touched_tests
from tollint.matching.dialects import FNMATCH
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.format import Globs
from tollint.settings.model import Settings

_IGNORE_COMMENT = re.compile(rb"tollint\s*:", re.IGNORECASE)
_MOST_TESTS = 2_000
"""The most touched tests that spare any file, and the most untouched ones that are tried as equivalents."""


class _Entry(NamedTuple):
    """A name that filters may match: a test's own, or that of the C++ test which a bundle replaces."""

    name: str
    side: KnownTests
    former_kind: str | None = None
    """Set for a former name, which has no traits. Two former names are equivalent if this is equal."""


class ChangedTests:
    """The tests that a change touches, followed by untouched ones of the same suites."""

    def __init__(self, old: KnownTests, new: KnownTests, touched: Touched) -> None:
        changed = {*touched.present, *touched.past}
        suites = tuple({name.partition(".")[0] + "." for name in changed})
        untouched = (name for name in new.names if name.startswith(suites) and name not in changed)
        present = _entries(new, touched.present, are_ports_new=True)
        past = _entries(old, touched.past)
        self._entries = [*present, *past, *_entries(new, islice(untouched, _MOST_TESTS))]
        self._name_index = NameIndex([entry.name for entry in self._entries])
        self._has_other_facts = touched.has_other_facts
        self._touched_rows = BitMap(range(len(present) + len(past)))
        self._present_rows = BitMap(row for row, entry in enumerate(present) if entry.name in changed)
        self.has_usual_names = all(re.fullmatch(r"[\w./]+", name) for name in self._name_index.names)

    def expect(self, file: RuleFile) -> None:
        """Announce that a file will be asked about, so that one pass matches the filters of all files."""
        self._name_index.expect(*file.quick_globs)

    def can_change(self, file: RuleFile, settings: Settings) -> bool:
        """Tell whether the changed tests could give an unchanged rule file anything to show in a diff."""

        def is_matched(globs: Globs) -> bool:
            return any(rows.intersect(self._touched_rows) for rows in self._matches(globs, settings))

        return self._has_other_facts or (is_matched(file.quick_globs) and is_matched(file.globs))

    def can_give_findings_to(self, file: RuleFile, settings: Settings) -> bool:
        """Tell whether the change to the tests could give an unchanged file a new finding.

        An ignore comment can become unused for any reason, so a file that has one always could.
        """
        if _IGNORE_COMMENT.search(file.content):
            return True
        matches = self._matches(file.quick_globs, settings)
        return self._lacks_an_equivalent(union(matches), matches)

    def can_leave_untiered(self, tier_files: Iterable[RuleFile]) -> bool:
        """Tell whether a touched test may be the first of its kind that no tier file runs."""
        matches = []
        for file in tier_files:
            matches += self._matches(file.quick_globs, Settings())
        return self._lacks_an_equivalent(self._present_rows, matches)

    def _lacks_an_equivalent(self, asked: BitMap, matches: Iterable[BitMap]) -> bool:
        """Tell whether some changed test in `asked` is unlike every unchanged one, as the checks see them."""
        if not asked.intersect(self._touched_rows):
            return False
        dividers: list[Partition[Any]] = [self._by_traits]
        for matched in set(map(FrozenBitMap, matches)):
            dividers.append(Partition([(True, BitMap(matched))]))
        groups = classes(self._by_traits.taken, dividers)
        return any(rows <= self._touched_rows and rows.intersect(asked) for _, rows in groups)

    @cached_property
    def _by_traits(self) -> Partition[Hashable]:
        """The tests, divided into groups that no check can tell apart except by the filters that match."""
        from tollint.checks import CHECKS  # slow to import, and a diff alone never comes here

        traits = {trait for check in CHECKS.values() for trait in check.reads}
        claims = []
        for row, (name, side, former_kind) in enumerate(self._entries):
            key = former_kind or tuple(trait(side, name) for trait in traits)
            claims.append((key, BitMap([row])))
        return Partition(claims)

    def _matches(self, globs: Globs, settings: Settings) -> list[BitMap]:
        """Return the rows of each filter that matches any. The defaults by name count as filters too."""
        questions = list(product(*globs))
        for default in settings.defaults:
            questions += product(default.filters, [FNMATCH])
        answers = self._name_index.matching(questions)
        return [answers[question] for question in questions if answers[question]]


@memoized
def changed_tests(new: KnownTests, old: KnownTests) -> ChangedTests | None:
    """Return the tests that differ between two sides.

    Return None if the change is too deep, too wide or too unusual for any file to be spared.
    """
    touched = touched_tests(new, old)
    if not touched or len(touched.present) + len(touched.past) > _MOST_TESTS:
        return None
    changed = ChangedTests(old, new, touched)
    return changed if changed.has_usual_names else None


def _entries(side: KnownTests, names: Iterable[str], *, are_ports_new: bool = False) -> list[_Entry]:
    """List some tests' names, each followed by the name of the C++ test that it replaces, if any.

    A test that has only now replaced one can draw a finding of its own, so it counts as unlike all others.
    """
    entries = []
    for name in names:
        entries.append(_Entry(name, side))
        former = side.former_names.get(name)
        if former:
            entries.append(_Entry(former, side, name if are_ports_new else "former"))
    return entries
