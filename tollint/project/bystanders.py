"""Finds the unchanged rule files that a change to the tests cannot bear on, as most are with many engines.

A file that matches no touched test has no changes. And a check can tell two tests apart only by the filters
that match them and by their traits: suite, facts and dtype. So if each touched test has an untouched *twin*,
which is alike in all those, the file has the same findings as before.
"""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import islice, product
from typing import Any

from pyroaring import BitMap

from tollint.diff.touched import Touched, touched_tests
from tollint.harness import is_disabled
from tollint.matching.dialects import FNMATCH
from tollint.memo import memoized
from tollint.names.inventory import Inventory
from tollint.project.discovery import RuleFile
from tollint.project.engines import tiers_of_engines
from tollint.project.snapshot import Snapshot
from tollint.resolve.dtypes import dtype_words
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import Partition, classes, union
from tollint.resolve.roster import Roster
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings

_MOST_NEIGHBOURS = 2_000
"""So many untouched tests of the same suites are tried as twins."""


class Neighbourhood:
    """The touched tests, and then the untouched ones of the same suites."""

    def __init__(self, old: Inventory, new: Inventory, touched: Touched) -> None:
        self.tests, self.touched = new, touched
        changed = {*touched.present, *touched.past}
        suites = tuple({name.partition(".")[0] + "." for name in changed})
        others = (name for name in new.names if name.startswith(suites) and name not in changed)
        present, past = _entries(new, touched.present, may_twin=False), _entries(old, touched.past)
        entries = [*present, *past, *_entries(new, islice(others, _MOST_NEIGHBOURS))]
        self._roster = Roster([name for name, _ in entries])
        self._touched_rows = BitMap(range(len(present) + len(past)))
        self._by_traits = Partition((traits, BitMap([row])) for row, (_, traits) in enumerate(entries))
        self._present = Roster(touched.present)

    def expect(self, file: RuleFile) -> None:
        self._roster.expect(*file.globs)

    def can_change(self, file: RuleFile, settings: Settings) -> bool:
        """Tell whether a diff of the file could show anything."""
        matches = self._matches(file, settings)
        return self.touched.has_other_facts or any(rows.intersect(self._touched_rows) for rows in matches)

    def can_give_findings_to(self, file: RuleFile, snapshot: Snapshot) -> bool:
        """A tier file also answers for the tests that no tier runs, and an ignore comment can fall idle."""
        matches = self._matches(file, snapshot.settings.for_file(file.path))
        dividers: list[Partition[Any]] = [self._by_traits, *(Partition([(True, rows)]) for rows in matches)]
        if any(rows <= self._touched_rows for _, rows in classes(union(matches), dividers)):
            return True
        if "selection" in file.format.aspects and self.touched.present:
            files = [
                file.rules,
                *(one for one, tests in tiers_of_engines(snapshot, file.path) if tests is self.tests),
            ]
            if len(union(map(self._run_by, files))) < len(self.touched.present):
                return True
        return bool(re.search(rb"tollint\s*:", file.content, re.IGNORECASE))

    def _matches(self, file: RuleFile, settings: Settings) -> list[BitMap]:
        """Give the rows of each filter that matches any.

        The settings' defaults by name count as filters too.
        """
        named = [(text, FNMATCH) for entry in settings.defaults for text in entry.filters]
        asked = [*product(*file.globs), *named]
        return list(filter(None, map(self._roster.matching(asked).__getitem__, asked)))

    @memoized
    def _run_by(self, rules: RuleSet) -> BitMap:
        """Give the rows of the touched tests of the new side that a tier file runs."""
        evaluation = Evaluation.of(rules, Settings(), None)
        return replace(evaluation, catalog=replace(evaluation.catalog, roster=self._present)).run_anywhere


@memoized
def neighbourhood(new: Inventory, old: Inventory) -> Neighbourhood | None:
    """Give None if the change is too deep or too wide for any file to be spared."""
    touched = touched_tests(new, old)
    is_small = touched and len(touched.present) + len(touched.past) <= _MOST_NEIGHBOURS
    return Neighbourhood(old, new, touched) if touched and is_small else None


def _entries(side: Inventory, names: Iterable[str], *, may_twin: bool = True) -> list[tuple[str, Hashable]]:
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
