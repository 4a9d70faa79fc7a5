"""Finds the changes of tolerance and of validator."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import ChangedRows, grouped, rows_of
from tollint.diff.model import Change, FilterChange, GradeChange, Kind
from tollint.diff.outputs import pair_outputs
from tollint.diff.witnesses import EVERYTHING, RankedPattern, Witness, find_witnesses
from tollint.harness import Platform
from tollint.matching.dialects import HARNESS_DIALECTS, Dialect, filter_patterns
from tollint.matching.pattern import from_byte_text
from tollint.matching.prove import Budget
from tollint.memo import memoized
from tollint.names.model import Output
from tollint.resolve.arithmetic import direction
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Validator, ValidatorOverride

_Comparer = Callable[[Grading, Grading, BitMap], Iterator[ChangedRows]]

_ALLCLOSE_FOR_ALL = EVERYTHING._replace(effect=Validator())
"""This stands below all validator overrides, so that an override which names allclose is no change."""


def tolerance_changes(sides: Alignment) -> list[ChangedRows]:
    return _on_both_platforms(sides, _compare_tolerances)


def validator_changes(sides: Alignment) -> list[ChangedRows]:
    return _on_both_platforms(sides, _ValidatorComparer(sides).compare)


def _on_both_platforms(sides: Alignment, compare: _Comparer) -> list[ChangedRows]:
    """Return the changes on Linux, and after them those that only Windows has."""
    if "linux" not in sides.new.platforms:
        return [_marked_as_windows(part) for part in _on_platform(sides, compare, "windows")]
    linux = _on_platform(sides, compare, "linux")
    may_differ = any(side.table.dialects_differ or side.rules.validators for side in (sides.old, sides.new))
    if "windows" not in sides.new.platforms or not may_differ:
        return linux
    windows = _on_platform(sides, compare, "windows")
    on_linux, on_windows = _rows_by_key(linux), _rows_by_key(windows)
    parts = [part._replace(linux_only=part.rows - on_windows.get(part.key, BitMap())) for part in linux]
    parts += (_marked_as_windows(part.without(on_linux.get(part.key, BitMap()))) for part in windows)
    return parts


def _on_platform(sides: Alignment, compare: _Comparer, platform: Platform) -> list[ChangedRows]:
    parts: list[ChangedRows] = []
    for before, all_rows in sides.old.gradings(platform).parts.items():
        for after, rows in sides.new.gradings(platform).split(all_rows):
            if after:
                # The test is the same on both sides, so one side's graph serves where the other's is unknown.
                old = before._replace(graph=before.graph or after.graph)
                new = after._replace(graph=after.graph or before.graph)
                parts += compare(old, new, rows)
    return parts


def _rows_by_key(parts: Iterable[ChangedRows]) -> dict[Hashable, BitMap]:
    return {group[0].key: rows_of(group) for group in grouped(parts)}


def _marked_as_windows(part: ChangedRows) -> ChangedRows:
    grades = part.change.grades._replace(platform="windows")
    return part._replace(change=part.change._replace(grades=grades))


def _paired_outputs(before: Grading, after: Grading) -> list[tuple[Output, Output]]:
    """Return each new output of a test after its old version. One that has none is paired with itself."""
    former = pair_outputs(before.graph, after.graph) if before.graph and after.graph else {}
    pairs = []
    for index, output in enumerate(after.outputs):
        pairs.append((before.outputs[former[index]] if index in former else output, output))
    return pairs


# Tolerances


def _compare_tolerances(before: Grading, after: Grading, rows: BitMap) -> Iterator[ChangedRows]:
    pairs: Sequence[tuple[Output | None, Output | None]] = (
        _paired_outputs(before, after) if after.graph else [(None, None)]
    )
    for old_output, output in pairs:
        old, new = before.grade(old_output), after.grade(output)
        kind = _kind(old, new) if old.takes_tolerance and new.takes_tolerance else None
        if kind is None:
            continue
        grades = GradeChange(_tolerance_alone(old), _tolerance_alone(new))
        if output:
            grades = grades._replace(dtype=output.dtype, tensors=[output.tensor])
        reasons = ("its default tolerance was unknown, and is now another",) if kind == "undecided" else ()
        yield ChangedRows(
            Change(kind, grades=grades, reasons=reasons), rows, [before.override], [after.override]
        )


def _tolerance_alone(grade: Grade) -> Grade | None:
    """Return a grade without its validator, or None if its tolerance is an unknown default."""
    return grade._replace(validator=Validator()) if grade.tolerance else None


def _kind(old: Grade, new: Grade) -> Kind | None:
    """Return the kind of change between two tolerances, of which either may be unknown."""
    if old.tolerance and new.tolerance:
        return direction(old.tolerance, new.tolerance)
    if old.source == new.source and not old.tolerance:  # a default that was unknown
        return "undecided" if new.tolerance else None
    return "overridden" if new.tolerance else "restored"


# Validators


class _ValidatorComparer:
    """Compares validators. Each comparison of two sets of validator overrides has a budget of its own."""

    def __init__(self, sides: Alignment) -> None:
        self._sides = sides

    @cached_property
    def _override_sets(self) -> int:
        """The number of distinct sets of validator overrides, which is about that of the comparisons."""
        found = set()
        for side in (self._sides.old, self._sides.new):
            for grading in side.gradings(self._sides.new.platforms[0]).parts:
                found.add(grading.validators)
        return len(found)

    def compare(self, before: Grading, after: Grading, rows: BitMap) -> Iterator[ChangedRows]:
        for old_output, output in _paired_outputs(before, after):
            yield from _validator_change(before, after, (old_output, output), rows, [output.tensor])
        if after.graph:
            return
        dialect = HARNESS_DIALECTS[after.platform]
        for word, globs, is_hypothetical in self._tensors(before.validators, after.validators, dialect):
            if word is None:
                change = Change("undecided", grades=GradeChange(tensors=globs))
                yield ChangedRows(change, rows, before.validators, after.validators)
                continue
            output = Output(from_byte_text(word), None)
            by_filter = FilterChange(is_hypothetical=is_hypothetical)
            for part in _validator_change(before, after, (output, output), rows, globs):
                yield part._replace(change=part.change._replace(by_filter=by_filter))

    @memoized
    def _tensors(
        self, before: tuple[ValidatorOverride, ...], after: tuple[ValidatorOverride, ...], dialect: Dialect
    ) -> list[Witness]:
        """Return made-up names of tensors whose validator changes, for tests whose outputs are unknown."""
        old, new = _tensor_patterns(before, dialect), _tensor_patterns(after, dialect)
        if old == new:
            return []
        return find_witnesses(old, new, Budget(one_of=self._override_sets), thorough=True)


def _tensor_patterns(rules: Iterable[ValidatorOverride], dialect: Dialect) -> list[RankedPattern]:
    patterns: list[RankedPattern] = []
    for rule in rules:
        for text, _ in rule.tensors:
            patterns += (
                RankedPattern(pattern, text, rule.effect) for pattern in filter_patterns(text, dialect)
            )
    return [*patterns, _ALLCLOSE_FOR_ALL]


def _validator_change(
    before: Grading, after: Grading, outputs: tuple[Output, Output], rows: BitMap, tensors: Sequence[str]
) -> Iterator[ChangedRows]:
    """Yield the change of one output's validator, if there is one."""
    old_output, output = outputs
    old, new = before.grade(old_output), after.grade(output)
    if old.validator.narrowed != new.validator.narrowed:
        change = Change("validator", grades=GradeChange(old, new, output.dtype, tensors))
        old_rule, new_rule = before.validator_rule(output.tensor), after.validator_rule(output.tensor)
        yield ChangedRows(change, rows, [old_rule], [new_rule])
