"""Tests that exist on one side only, and that a rule covers there."""

from collections.abc import Iterator
from typing import Literal

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import Part, Way, reasons_of
from tollint.diff.new_tests import WeakenedTests, strictest_default
from tollint.diff.skips import skipped_only_in
from tollint.resolve.arithmetic import direction
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grade, Grading
from tollint.resolve.partition import Partition, classes
from tollint.rules.model import Rule, Tolerance, Validator


def presence_changes(sides: Alignment, weakened: WeakenedTests) -> Iterator[Part]:
    for grading, part in _covered("added", sides.new, sides.old.absent):
        yield from _marked_if_weak(part, strictest_default([grading]), weakened)
    for _, part in _covered("removed", sides.old, sides.new.absent):
        yield part


def _marked_if_weak(part: Part, default: Tolerance | None, weakened: WeakenedTests) -> Iterator[Part]:
    """Divide some added tests by whether they start weak. Under a new override, `before` is their default."""
    weak, overridden = part.rows & weakened.let_off, BitMap()
    if _may_be_looser(part.way.after, default):
        weak |= part.rows & weakened.loosened
        overridden = part.rows & weakened.newly_overridden
    weak_way = part.way._replace(starts_weak=True)
    yield part._replace(way=weak_way._replace(before=Grade(Validator(), default, "default")), rows=overridden)
    yield part._replace(way=weak_way, rows=weak - overridden)
    yield part._replace(rows=part.rows - weak)


def _may_be_looser(grade: Grade | None, default: Tolerance | None) -> bool:
    if not (grade and grade.tolerance and default):
        return True
    return direction(default, grade.tolerance) in ("loosened", "mixed")


def _covered(
    kind: Literal["added", "removed"], side: Evaluation, only_here: BitMap
) -> Iterator[tuple[Grading, Part]]:
    if not only_here or not side.rules.rules:
        return
    skips = Partition(
        ((one.targets, tuple(one.skips)), one.rows) for one in skipped_only_in(side, None, only_here)
    )
    for (grading, skipped), rows in classes(only_here, [side.gradings(side.platforms[0]), skips]):
        targets, skip_rules = skipped or ((), ())
        validators = [
            grading.validator_rule(output.tensor) for output in grading.outputs
        ] or grading.validators
        rules: list[Rule] = [rule for rule in (grading.override, *validators, *skip_rules) if rule]
        if not rules:
            continue
        grade = Grade(Validator(), grading.override.tolerance, "override") if grading.override else None
        way = Way(kind, targets=targets, reasons=reasons_of(skip_rules))
        if kind == "added":
            yield grading, Part(way._replace(after=grade), rows, new_rules=rules)
        else:
            yield grading, Part(way._replace(before=grade), rows, old_rules=rules)
