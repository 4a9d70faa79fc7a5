"""Finds the tests that exist on one side only and that a rule covers, and whether new ones start weak."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.aspects import changes_in_all_aspects
from tollint.diff.changed_rows import ChangedRows
from tollint.diff.model import Change, GradeChange
from tollint.diff.rule_pairs import former_selves
from tollint.diff.skips import reasons_of, skipped_only_in
from tollint.resolve.arithmetic import direction
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grade, Grading
from tollint.resolve.partition import Partition, classes
from tollint.rules.model import Override, Rule, Tolerance, Validator


class WeakenedTests(NamedTuple):
    """The added tests that are weaker under the new rules than they would be under the old ones."""

    loosened: BitMap
    """Those whose override is looser."""
    newly_overridden: BitMap
    """Those of the loosened tests whose override is new, or has a new filter for them."""
    let_off: BitMap
    """Those that are skipped, or have another validator."""
    others: BitMap
    """Those that are kept out of a tier, may fail, or change on Windows alone. `added` does not say that."""


def weakened_new_tests(sides: Alignment) -> WeakenedTests:
    """Compare the two versions of the rules on the tests that the change adds."""
    loosened, newly_overridden, let_off, others = BitMap(), BitMap(), BitMap(), BitMap()
    parts = list(filter(_is_weakened_by_a_rule, _changes_of_added_tests(sides)))
    formers = former_selves(sides.new.rules.overrides, sides.old.rules.overrides) if parts else {}
    for part in parts:
        if part.change.tier or part.change.cause or part.change.grades.platform == "windows":
            others |= part.rows
        elif isinstance(rule := part.new_rules[0], Override):
            matched_before = BitMap()
            if rule in formers:
                matched_before = sides.new.matches(formers[rule], sides.new.dialects[0])
            loosened |= part.rows
            newly_overridden |= part.rows - matched_before
        else:
            let_off |= part.rows
    return WeakenedTests(loosened, newly_overridden, let_off, others)


def _changes_of_added_tests(sides: Alignment) -> Iterator[ChangedRows]:
    added = sides.old.absent
    if added and sides.old.rules.source.text != sides.new.rules.source.text:
        new = replace(sides.new, absent=sides.new.table.rows - added)
        yield from changes_in_all_aspects(Alignment(new.with_rules(sides.old.rules), new))


def _is_weakened_by_a_rule(part: ChangedRows) -> bool:
    """Tell whether a change weakens its tests through a rule, and not by a return to the default."""
    has_rule = any(part.new_rules) or part.change.tier is not None
    return bool(part.rows) and has_rule and part.change.may_let_more_pass


def added_and_removed(sides: Alignment, weakened: WeakenedTests) -> Iterator[ChangedRows]:
    """Yield the tests that only one side has, if a rule covers them there."""
    for grading, part in _covered("added", sides.new, sides.old.absent):
        yield from _marked_if_weak(part, strictest_default([grading]), weakened)
    for _, part in _covered("removed", sides.old, sides.new.absent):
        yield part


def _covered(
    kind: Literal["added", "removed"], side: Evaluation, only_here: BitMap
) -> Iterator[tuple[Grading, ChangedRows]]:
    """Divide some tests of one side by the rules that cover them, and leave out those under no rule."""
    if not only_here or not side.rules.rules:
        return
    by_skips = Partition(
        ((skipped.targets, tuple(skipped.skips)), skipped.rows)
        for skipped in skipped_only_in(side, None, only_here)
    )
    for (grading, skipped), rows in classes(only_here, [side.gradings(side.platforms[0]), by_skips]):
        targets, skips = skipped or ((), ())
        validators = [grading.validator_rule(output.tensor) for output in grading.outputs]
        rules: list[Rule] = list(
            filter(None, [grading.override, *(validators or grading.validators), *skips])
        )
        if not rules:
            continue
        grade = Grade(Validator(), grading.override.tolerance, "override") if grading.override else None
        change = Change(kind, targets=targets, reasons=reasons_of(skips))
        if kind == "added":
            yield (
                grading,
                ChangedRows(change._replace(grades=GradeChange(after=grade)), rows, new_rules=rules),
            )
        else:
            yield (
                grading,
                ChangedRows(change._replace(grades=GradeChange(before=grade)), rows, old_rules=rules),
            )


def _marked_if_weak(
    part: ChangedRows, default: Tolerance | None, weakened: WeakenedTests
) -> Iterator[ChangedRows]:
    """Divide some added tests by whether an edited rule weakens them, and mark those that it does.

    Tests under a new override are compared with their `default`.
    """
    weak, overridden = part.rows & weakened.let_off, BitMap()
    if _may_be_looser(part.change.grades.after, default):
        weak |= part.rows & weakened.loosened
        overridden = part.rows & weakened.newly_overridden
    weak_change = part.change._replace(starts_weak=True)
    from_default = weak_change.grades._replace(before=Grade(Validator(), default, "default"))
    yield part._replace(change=weak_change._replace(grades=from_default), rows=overridden)
    yield part._replace(change=weak_change, rows=weak - overridden)
    yield part.without(weak)


def _may_be_looser(grade: Grade | None, default: Tolerance | None) -> bool:
    if not (grade and grade.tolerance and default):
        return True
    return direction(default, grade.tolerance) in ("loosened", "mixed")


def strictest_default(gradings: Iterable[Grading]) -> Tolerance | None:
    """Return the least atol and rtol that any output has by default, or None if a default is unknown."""
    defaults = []
    for grading in gradings:
        for output in grading.outputs or [None]:
            if grading.grade(output).takes_tolerance:
                defaults.append(grading.default(output))
    known = list(filter(None, defaults))
    if not known or len(known) < len(defaults):
        return None
    return Tolerance(min(default.atol for default in known), min(default.rtol for default in known))
