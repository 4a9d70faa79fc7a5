"""Tests that exist on one side only, and that a rule covers there."""

from collections.abc import Iterator
from typing import Literal

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.groups import Part, Way, reasons_of
from tollint.diff.skips import skipped_only_in
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grade
from tollint.resolve.partition import Partition, classes
from tollint.rules.model import Rule, Validator


def presence_changes(sides: Alignment) -> Iterator[Part]:
    yield from _covered("added", sides.new, sides.old.absent)
    yield from _covered("removed", sides.old, sides.new.absent)


def _covered(kind: Literal["added", "removed"], side: Evaluation, only_here: BitMap) -> Iterator[Part]:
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
            yield Part(way._replace(after=grade), rows, new_rules=rules)
        else:
            yield Part(way._replace(before=grade), rows, old_rules=rules)
