"""The config that is being tuned, with its settings, its engines and its tests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from tollint.diff.model import FileDiff
from tollint.harness import Platform
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import NameSource
from tollint.project.discovery import RuleFile, usable
from tollint.project.engines import engines_of
from tollint.project.snapshot import Snapshot
from tollint.project.version_diff import compare_versions
from tollint.project.versions import Versions
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grading
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings

_WILDCARD = re.compile(r"[*?[;]")


class Proposal(NamedTuple):
    """A proposed new text for a config, with the diff that it would cause."""

    before: RuleFile
    after: RuleFile
    effect: FileDiff


@dataclass(eq=False)
class TunedConfig:
    snapshot: Snapshot
    file: RuleFile
    settings: Settings
    known_tests: KnownTests
    """The tests that the project's name sources know."""
    logged_tests: Sequence[str] = ()
    """Further tests that only the logs may name."""
    run_rules: RuleSet | None = None
    """The rules that the runs should have used, if those came from `probe` and are not the config's."""

    @classmethod
    def of(cls, snapshot: Snapshot, file: RuleFile) -> Self:
        usable(file.rules)
        known_tests = snapshot.known_tests(file.path) or KnownTests([])
        return cls(snapshot, file, snapshot.settings.for_file(file.path), known_tests)

    def for_runs(self, logged_tests: Iterable[str], run_rules: RuleSet | None = None) -> Self:
        """Return the config along with the tests that some runs name, and the rules that they ran with."""
        return replace(self, logged_tests=list(dict.fromkeys(logged_tests)), run_rules=run_rules)

    @property
    def has_listed_engines(self) -> bool:
        """Whether the settings say which engines use this config."""
        return any(engine.listed_in for engine in engines_of(self.snapshot, self.file))

    @property
    def engines(self) -> list[str]:
        """The names of the engines that use this config."""
        return [engine.name for engine in engines_of(self.snapshot, self.file)]

    @cached_property
    def evaluation(self) -> Evaluation:
        """The config, applied to the known tests and the logged ones."""
        known_tests = self.known_tests
        if self.logged_tests:
            logged = NameSource("log", "the logs", self.logged_tests)
            known_tests = KnownTests([*known_tests.sources, logged], known_tests.unavailable)
        others = [self.run_rules] if self.run_rules else []
        return Evaluation.of(self.file.rules, self.settings, known_tests, others)

    @cached_property
    def as_run(self) -> Evaluation:
        """The rules that the logged runs should have used, applied to the same tests."""
        return self.evaluation.with_rules(self.run_rules) if self.run_rules else self.evaluation

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.evaluation.table.known)}

    def grading(self, test: str, platform: Platform) -> Grading:
        """Return how the config grades a test."""
        return gradings_by_row(self.evaluation, platform)[self.row_of[test]]

    def grading_as_run(self, test: str, platform: Platform) -> Grading:
        """Return how the runs should have graded a test."""
        return gradings_by_row(self.as_run, platform)[self.row_of[test]]

    def has_golden_data(self, test: str) -> bool:
        details = self.known_tests.details(test) if test in self.known_tests.facts else None
        return details is not None and details.has_golden_data

    def is_open(self, text: str) -> bool:
        """Tell whether a filter of the config may match tests that neither the sources nor the logs name."""
        table = self.evaluation.table
        if text in self.row_of and not _WILDCARD.search(text):
            return False
        for dialect in table.dialects:
            if table.matching(text, dialect).intersect(table.sample_rows):
                return True
        return self.evaluation.liveness.may_reach_others(text)

    def proposal(self, text: str) -> Proposal | None:
        """Return new text for the config along with its diff, or None if the text is as it was."""
        after = self.file.with_text(text)
        if after.content == self.file.content:
            return None
        # As a listing, the logs' tests take the place of their families, and do not count twice.
        logged = NameSource("listing", "the logs", self.logged_tests)
        known_tests = KnownTests([*self.known_tests.sources, logged])
        effect = compare_versions(Versions(self.file, after), self.settings, (known_tests, known_tests))
        return Proposal(self.file, after, effect)


@memoized
def gradings_by_row(evaluation: Evaluation, platform: Platform) -> dict[int, Grading]:
    """Map each test's row to how an evaluation grades the test on a platform."""
    by_row: dict[int, Grading] = {}
    for grading, rows in evaluation.gradings(platform).parts.items():
        by_row.update(dict.fromkeys(rows, grading))
    return by_row
