"""Asks `coverage` about each target and each arch, and puts those with equal answers together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tollint.grouping import group_by
from tollint.harness import arch_of
from tollint.project.coverage import Counts, Coverage, coverage_of
from tollint.resolve.engine_fates import alike_targets
from tollint.resolve.evaluation import Evaluation
from tollint.rules.model import Skip
from tollint.rules.targets import Target


class Cell(NamedTuple):
    """What one engine does on one target."""

    counts: Counts
    skips: Sequence[tuple[Skip, int]]
    """Each skip that keeps some test from running there, with the number of those tests."""
    locks: Sequence[tuple[str, int]]
    """Each other arch to which metadata locks some of the skipped tests, with the number of those."""


class Row(NamedTuple):
    """Some targets on which each engine has the same counts, for the same reasons."""

    targets: Sequence[Target]
    cells: Sequence[Cell | None]
    """One for each engine. None if these are not among its targets."""


class Tests(NamedTuple):
    """Some tests, sorted by name."""

    names: Sequence[str]

    @property
    def suites(self) -> list[tuple[str, int]]:
        """Each suite with its number of these tests, the largest first."""
        return Counter(name.partition(".")[0] for name in self.names).most_common()


class Gap(NamedTuple):
    """The tests that no engine runs on any of some targets."""

    targets: Sequence[Target]
    tests: Tests
    wider: Sequence["Gap"] = ()
    """Those of the targets that leave out further tests, such as the ones on Windows."""


class TargetAudit(NamedTuple):
    """All that the audit shows of coverage."""

    whole: Coverage
    rows: Sequence[Row]
    """Those with few targets come first, so that a large one can be named as the rest."""
    gaps: Sequence[Gap]
    """One for each group of archs that leave out the same tests, the largest first."""

    @property
    def nowhere(self) -> Tests:
        return Tests(self.whole.nowhere)

    @property
    def unclaimed(self) -> Tests:
        return Tests(self.whole.unclaimed)


def audit_targets(engines: Sequence[Evaluation]) -> TargetAudit:
    """Return the coverage of some engines: on all targets, on each target and on each arch."""
    whole = coverage_of(engines)
    questions = _Questions(engines)
    rows = []
    for targets in sorted(group_by(whole.targets, questions.cells), key=len):
        rows.append(Row(targets, questions.cells(targets[0])))
    return TargetAudit(whole, rows, _gaps(whole.targets, questions))


class _Questions:
    """Answers for a few targets what `coverage --arch` would, and only once for targets that are alike."""

    def __init__(self, engines: Sequence[Evaluation]) -> None:
        self._engines = engines
        self._first_alike = list(map(_first_alike, engines))
        self._answers: dict[tuple[frozenset[Target], ...], Coverage] = {}

    def nowhere(self, targets: Sequence[Target]) -> tuple[str, ...]:
        """Return the tests that no engine runs on any of some targets."""
        return tuple(self._coverage(self._own_targets(targets)).nowhere)

    def cells(self, target: Target) -> tuple[Cell | None, ...]:
        """Return what each engine does on a target."""
        asked = self._own_targets([target])
        answers = iter(self._coverage(asked).engines)
        cells: list[Cell | None] = []
        for own in asked:
            engine = next(answers) if own else None
            if engine and len(own) == 1:
                [counts] = engine.counts.values()
                skips = tuple((use.skip, use.tests) for use in engine.skips if use.tests)
                cells.append(Cell(counts, skips, tuple(engine.locks.items())))
            else:
                cells.append(None)
        return tuple(cells)

    def _own_targets(self, targets: Sequence[Target]) -> tuple[frozenset[Target], ...]:
        """Return, for each engine, the targets of its own that stand for the given ones."""
        found = []
        for first_alike in self._first_alike:
            own = (own for own in first_alike if any(_overlap(own, target) for target in targets))
            found.append(frozenset(first_alike[target] for target in own))
        return tuple(found)

    def _coverage(self, asked: tuple[frozenset[Target], ...]) -> Coverage:
        """Return the coverage of the engines that are asked about some target, on those targets alone."""
        if asked not in self._answers:
            narrowed = []
            for engine, targets in zip(self._engines, asked, strict=True):
                if targets:
                    scopes = [scope for scope in engine.scopes if scope.target in targets]
                    narrowed.append(engine.with_rules(engine.rules, scopes))
            self._answers[asked] = coverage_of(narrowed)
        return self._answers[asked]


def _first_alike(engine: Evaluation) -> Mapping[Target, Target]:
    """Map each of an engine's targets to the first on which every test has the same fate."""
    return {target: targets[0] for targets in alike_targets(engine) for target in targets}


def _overlap(first: Target, second: Target) -> bool:
    """Tell whether two targets are the same, or one is an arch and the other a device of that arch."""
    if first.platform != second.platform:
        return False
    return first.arch in (second.arch, arch_of(second.arch)) or arch_of(first.arch) == second.arch


def _gaps(targets: Sequence[Target], questions: _Questions) -> list[Gap]:
    """Return what never runs on each arch, and on those of its targets that run still less."""
    gaps = []
    archs = group_by(targets, lambda target: arch_of(target.arch))
    for alike in group_by(archs, questions.nowhere):
        nowhere = questions.nowhere(alike[0])
        members = [target for arch in alike for target in arch]
        wider = []
        for some in group_by(members, lambda target: questions.nowhere([target])):
            names = questions.nowhere(some[:1])
            if names != nowhere:
                wider.append(Gap(some, Tests(names)))
        gaps.append(Gap(members, Tests(nowhere), wider))
    return sorted(gaps, key=lambda gap: -len(gap.tests.names))
