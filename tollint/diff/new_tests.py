"""What the edits of a rule file do to the tests that the same change adds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.aspects import COMPARERS
from tollint.diff.changed_rows import Group, Part
from tollint.diff.rule_pairs import former_selves
from tollint.resolve.grading import Grading
from tollint.rules.model import Override, Tolerance


@dataclass
class WeakenedTests:
    """The added tests that are weaker under the new rules than they would be under the old ones."""

    loosened: BitMap = field(default_factory=BitMap)
    """Those whose override is looser."""
    newly_overridden: BitMap = field(default_factory=BitMap)
    """Those of the loosened tests whose override is new, or has a new filter for them."""
    let_off: BitMap = field(default_factory=BitMap)
    """Those that are skipped, or have another validator."""
    others: BitMap = field(default_factory=BitMap)
    """Those that are kept out of a tier, may fail, or change on Windows alone. `added` does not say that."""


def weakened_new_tests(sides: Alignment) -> WeakenedTests:
    """Compare the two versions of the rules on the added tests."""
    found = WeakenedTests()
    parts = list(filter(_weakens, _changes_of_added_tests(sides)))
    formers = former_selves(sides.new.rules.overrides, sides.old.rules.overrides) if parts else {}
    for part in parts:
        if part.way.tier or part.way.cause or part.way.platform == "windows":
            found.others |= part.rows
        elif isinstance(rule := part.new_rules[0], Override):
            matched_before = BitMap()
            if rule in formers:
                matched_before = sides.new.matches(formers[rule], sides.new.dialects[0])
            found.loosened |= part.rows
            found.newly_overridden |= part.rows - matched_before
        else:
            found.let_off |= part.rows
    return found


def _changes_of_added_tests(sides: Alignment) -> Iterator[Part]:
    added = sides.old.absent
    if not added or sides.old.rules.source.text == sides.new.rules.source.text:
        return
    new = replace(sides.new, absent=sides.new.table.rows - added)
    versions = Alignment(new.with_rules(sides.old.rules), new)
    for aspect in new.rules.format.aspects:
        yield from COMPARERS[aspect](versions)


def _weakens(part: Part) -> bool:
    """Tell whether a rule weakens some tests. To fall back to the default is no rule's doing."""
    has_rule = any(part.new_rules) or part.way.tier is not None
    return bool(part.rows) and has_rule and Group(part.way).change().weakens


def strictest_default(gradings: Iterable[Grading]) -> Tolerance | None:
    """Give the least atol and rtol that any output has by default. None if a default is unknown."""
    defaults = list(_defaults(gradings))
    known = [default for default in defaults if default]
    if not known or len(known) < len(defaults):
        return None
    return Tolerance(min(default.atol for default in known), min(default.rtol for default in known))


def _defaults(gradings: Iterable[Grading]) -> Iterator[Tolerance | None]:
    for grading in gradings:
        for output in grading.outputs or [None]:
            if grading.grade(output).takes_tolerance:
                yield grading.default(output)
