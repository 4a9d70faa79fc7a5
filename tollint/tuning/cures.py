"""The least overrides with which some failed tests would have passed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.formats.hipdnn.editor import Editor
from tollint.rules.model import Override, Tolerance
from tollint.rules.targets import alike
from tollint.tuning.bounds import bound, loosest, rounded_up
from tollint.tuning.evidence import Evidence
from tollint.tuning.filters import exact_filter, filters_for_only
from tollint.tuning.triage import FailedTest
from tollint.wording import count, listed, number, rounded

_MOST_SHARED = 2
"""How many times its own atol a test may get by sharing a rule."""


class Need(NamedTuple):
    """What one test would get alone."""

    test: FailedTest
    bound: float
    tolerance: Tolerance


class Cure(NamedTuple):
    needs: Sequence[Need]
    """The loosest comes last."""
    filters: Sequence[str]
    raises: Override | None
    """The override to raise, which keeps its comments. Without one, a new override is added."""

    @property
    def tolerance(self) -> Tolerance:
        return self.needs[-1].tolerance

    @property
    def tests(self) -> list[str]:
        return sorted(need.test.name for need in self.needs)


def cures_for(tests: Sequence[FailedTest], evidence: Evidence, headroom: float) -> list[Cure]:
    needs = sorted(filter(None, (need_of(test, evidence, headroom) for test in tests)), key=_strictest_first)
    own_rules = _own_rules(evidence, BitMap(evidence.row_of[need.test.name] for need in needs))
    groups: list[tuple[list[Need], Override | None]] = []
    for some in alike(needs, lambda need: own_rules.get(need.test.name)):
        first, *others = _sharing(some)
        groups += [(first, own_rules.get(first[0].test.name)), *((group, None) for group in others)]
    filters = filters_for_only([[need.test.name for need in group] for group, _ in groups], evidence)
    return [Cure(group, texts, rule) for (group, rule), texts in zip(groups, filters, strict=True)]


def _strictest_first(need: Need) -> tuple[float, float]:
    return need.tolerance.rtol, need.tolerance.atol


def _sharing(needs: Sequence[Need]) -> list[list[Need]]:
    groups: list[list[Need]] = []
    for need in needs:
        least = groups[-1][0].tolerance if groups else None
        if least and need.tolerance.rtol == least.rtol and need.tolerance.atol <= _MOST_SHARED * least.atol:
            groups[-1].append(need)
        else:
            groups.append([need])
    return groups


def _own_rules(evidence: Evidence, failed: BitMap) -> dict[str, Override]:
    """By test, give the override that it is under, if that can match only tests that get a rule now."""
    evaluation = evidence.evaluation
    return {
        test: rule
        for rule in evidence.file.rules.overrides
        if all(evaluation.matches(rule, dialect) <= failed for dialect in evaluation.dialects)
        and not any(evidence.is_open(text) for text, _ in rule.filters)
        for test in evaluation.catalog.named(
            failed.intersection(*(evaluation.overrides(platform)[rule] for platform in evaluation.platforms))
        )
    }


def need_of(test: FailedTest, evidence: Evidence, headroom: float) -> Need | None:
    """An override covers all outputs, so it keeps the loosest present value. None if it has enough now."""
    gradings = [evidence.grading(test.name, platform) for platform in evidence.settings.platforms_in_use]
    grades = [grading.grade(output) for grading in gradings for output in grading.outputs or [None]]
    present = [grade.tolerance for grade in grades if grade.tolerance]
    atol, rtol = loosest([*present, *(miss.at for miss in test.misses)])
    least = bound(test.misses, rtol)
    tolerance = Tolerance(max(rounded_up(least * headroom), atol), rtol)
    has_enough = all(grading.override and grading.override.tolerance == tolerance for grading in gradings)
    return None if has_enough else Need(test, least, tolerance)


def with_cures(evidence: Evidence, cures: Sequence[Cure], headroom: float) -> str:
    """Give the config's text with the cures. A name that moves to a new override leaves its old one."""
    editor = Editor(evidence.file.rules.source)
    outranked: set[str] = set()
    for cure in cures:
        comment = " ".join(_grounds(cure, headroom))
        if rule := cure.raises:
            editor.set_tolerance(rule, rule.tolerance, cure.tolerance)
            editor.comment(rule, f"Raised from {rule}. {comment}")
        else:
            editor.add_override(comment, cure.filters, cure.tolerance)
            outranked.update(map(exact_filter, cure.tests))
    for rule in evidence.file.rules.overrides:
        idle = [written for written in rule.filters if written.text in outranked and "?" not in written.text]
        for written in idle if len(idle) < len(rule.filters) else ():
            editor.replace_item(written, [])
    return editor.text()


def _grounds(cure: Cure, headroom: float) -> Iterator[str]:
    """Say what the value rests on, for the reader of the config."""
    test, least, _ = max(cure.needs, key=lambda need: need.bound)
    miss = max(test.misses, key=lambda miss: bound([miss], cure.tolerance.rtol))
    places = sorted({runs.setup.target for need in cure.needs for runs in need.test.seen_in} - {""})
    who = (
        "This test" if len(cure.needs) == 1 else f"The worst of these {len(cure.needs):,} tests, {test.name},"
    )
    where = f" on {listed(places)}" if places else ""
    ref, diff = max(miss.errors.elements, key=lambda one: one.diff - cure.tolerance.rtol * one.ref)
    yield f"{who} failed in {test.failures:,} of {count(test.runs, 'run')}{where}."
    yield f"At {miss.at}, {miss.tensor} was off by {rounded(diff)} where |ref| is {rounded(ref)}."
    yield f"An atol of {number(rounded_up(least, 3))} would have passed."
    yield f"The headroom is {number(headroom)}."
    if forced := sorted({need.test.cause for need in cure.needs} - {"narrow"}):
        yield f"The errors are {listed(forced)}, which points to a defect, so this rule was forced."
