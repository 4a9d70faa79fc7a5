"""Which rule files a change bears on, so that the others can be spared."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.project.changed_tests import ChangedTests, changed_tests
from tollint.project.discovery import RuleFile
from tollint.project.name_sources import Wanted
from tollint.project.renames import Versions

if TYPE_CHECKING:
    from tollint.project.comparison import Comparison


class Reach:
    def __init__(self, comparison: "Comparison") -> None:
        self._comparison = comparison

    def is_affected(self, pair: Versions) -> bool:
        """Tell whether the change touches a rule file, its settings, its name sources or its fellows."""
        return self._is_stirred(pair) or self._comparison.sources(pair).differ

    @memoized
    def _is_stirred(self, pair: Versions) -> bool:
        """A tier file's findings also depend on the other tier files and the engines that have its tests."""
        sources = tuple(self._comparison.new.wanted_sources(pair.latest.path))
        return self._is_edited(pair) or (pair.latest.has_tiers and sources in self._sources_of_edited_tiers)

    @cached_property
    def _sources_of_edited_tiers(self) -> set[tuple[Wanted, ...]]:
        return {
            tuple(self._comparison.new.wanted_sources(pair.latest.path))
            for pair in self._comparison.pairs
            if pair.status != "unchanged" and (pair.status != "modified" or pair.latest.has_tiers)
        }

    def _is_edited(self, pair: Versions) -> bool:
        path = pair.latest.path
        old, new = (
            snapshot.settings.near(path.parent).for_file(path)._replace(written={}, per_config=())
            for snapshot in (self._comparison.old, self._comparison.new)
        )
        return pair.status != "unchanged" or old != new

    @cached_property
    def neighbourhoods(self) -> dict[Versions, ChangedTests]:
        """For each unchanged rule file whose tests have changed only in part, that part."""
        comparison, found = self._comparison, {}
        for pair in comparison.pairs if comparison.old is not comparison.new else ():
            with suppress(TollintError):  # whoever needs these tests will say so
                is_wanted = not self._is_stirred(pair) and comparison.sources(pair).differ
                tests = comparison.tests(pair) if is_wanted else None
                if tests and tests[0] is not tests[1] and (near := changed_tests(tests[1], tests[0])):
                    near.expect(pair.latest)
                    found[pair] = near
        return found

    def without_new_findings(self) -> set[RuleFile]:
        """Find rule files that need no check. A tier file also answers for the tests that no tier runs."""
        near = self.neighbourhoods
        tier_files = [pair.latest for pair in self._comparison.pairs if pair.latest.has_tiers]
        unsure = {
            one for one in set(near.values()) if self._comparison.paths or one.can_leave_untiered(tier_files)
        }
        return {
            pair.latest
            for pair, one in near.items()
            if not (one in unsure and pair.latest in tier_files)
            and not one.can_give_findings_to(pair.latest, self._comparison.settings(pair))
        }
