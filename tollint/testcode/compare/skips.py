"""Compares, as logic, the conditions under which two versions of a test make their checks."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from tollint.testcode import terms
from tollint.testcode.compare.checks import (
    Group,
    PairedChecks,
    gathered,
    picks_an_overload,
    runs,
    statement_of,
    stops_the_test,
    wording_of,
)
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.respelling import respelled, with_atoms
from tollint.testcode.compare.rows import Tables
from tollint.testcode.compare.self_comparisons import runs_in_earnest, when_idle
from tollint.testcode.compare.skip_versions import cannot_be_ordered, other_version, skip_finding
from tollint.testcode.compare.skipped_rows import skipped_rows
from tollint.testcode.findings import LEAVES_A_ROUND, Finding, FindingKind
from tollint.testcode.logic import can_hold, implies
from tollint.testcode.model import BUILD, PASSED, Behaviour, Check, Skip
from tollint.testcode.spelling import source_text, spelled
from tollint.testcode.terms import FALSE, TRUE, Term, all_of, any_of, negation

_GRAVITY = {"unskipped": 0, "rewritten": 1, "skipped": 2, "uncompared": 2}


class _Side:
    """When one version makes some checks, and what could keep it from making them."""

    def __init__(
        self, test: Behaviour, runs_if: Term, skips: Sequence[Skip], checks: Sequence[Check] = ()
    ) -> None:
        self.test = test
        self.runs_if = runs_if
        self.skips = [skip for skip in {id(skip): skip for skip in skips}.values() if skip.how != "flaky"]
        self.guards = [
            guard for check in checks for guard in terms.conjuncts(check.guard) if guard.label != PASSED
        ]
        self.checks = checks

    @classmethod
    def of(cls, test: Behaviour, checks: Sequence[Check], twins: Iterable[Term]) -> "_Side":
        """Return the side of some checks. It also counts as run under the conditions of their `twins`."""
        skips = [skip for check in checks for skip in check.skips]
        return cls(test, any_of([*map(runs, checks), *twins]), skips, checks)

    @property
    def is_asserted(self) -> bool:
        """Whether one of the checks is an assertion of its own, or has a bound."""
        return any(not check.is_incidental or check.bounds for check in self.checks)

    @property
    def is_only_a_safeguard(self) -> bool:
        """Whether the checks only guard the test's own code, as a helper's `assert` or `throw` does."""
        return bool(self.checks) and not self.is_asserted and self.checks[0].sort != "step"

    @property
    def conditions(self) -> list[Term]:
        return [self.runs_if, *(skip.condition for skip in self.skips), *self.guards]


class _InACase(NamedTuple):
    """One side's conditions, with one case's rows in the place of the parameters."""

    runs_if: Term
    skips: Sequence[tuple[Skip, Term]]

    @classmethod
    def of(cls, side: _Side, conditions: Sequence[Term]) -> "_InACase":
        return cls(conditions[0], list(zip(side.skips, conditions[1:], strict=False)))


def changed_skips(old: Behaviour, new: Behaviour, paired: PairedChecks, tables: Tables) -> Iterator[Finding]:
    """Report where a test now skips more or less, with one finding for each cause."""
    sides = list(_sides(old, new, paired))
    last = list(_skips_before_no_check(old, new, tables, has_checks=bool(sides)))
    gravity_of_last = max((_GRAVITY[finding.kind] for finding in last), default=0)
    is_skipped = any_of(skip.condition for skip in new.skips if stops_the_test(skip))
    findings = []
    for before, after in sides:
        lost = all_of([before.runs_if, negation(after.runs_if)])
        for finding in _compare(before, after, tables):
            finding = _unless_replaced(finding, before, after, paired.come)
            if _GRAVITY[finding.kind] > _GRAVITY["rewritten"] and _may_be_mismatched(before, after, tables):
                finding = finding._replace(kind="rewritten")
            is_told = gravity_of_last >= (_GRAVITY[finding.kind] if after.is_asserted else 1)
            # A guard whose other arm is a skip is reported as that skip.
            is_an_arm = finding.subject in ("guard", "build") and finding.kind != "unskipped"
            is_repeated = any(finding.condition == other.condition != "" for other in last)
            if not (is_told and is_an_arm and (is_repeated or implies(lost, is_skipped))):
                findings.append(finding)
    yield from _gravest([*findings, *last])
    yield from _retries(old, new)
    yield from skipped_rows(tables)


def _sides(old: Behaviour, new: Behaviour, paired: PairedChecks) -> Iterator[tuple[_Side, _Side]]:
    """Yield the two sides of each pair of checks. Of those that run alike, one of each weight will do."""
    old_arms, new_arms = gathered(old.checks, statement_of), gathered(new.checks, statement_of)
    copies = gathered(new.checks, wording_of)
    sources: dict[Hashable, set[Hashable]] = defaultdict(set)
    for group in paired.groups:
        for check in group.new:
            sources[statement_of(check)].update(map(statement_of, group.old))
    seen = set()
    for group in paired.groups:
        if not group.old[0].can_fail:
            continue
        own = set(map(statement_of, group.old))
        alike = [copy for wording in dict.fromkeys(map(wording_of, group.new)) for copy in copies[wording]]
        before = _Side.of(
            old, group.old, [runs(arm) for check in group.old for arm in old_arms[statement_of(check)]]
        )
        arms = [arm for check in group.new for arm in new_arms[statement_of(check)]]
        twins = [_stands_in(copy, group) for copy in alike if sources[statement_of(copy)] <= own]
        after = _Side.of(new, group.new, [*map(runs, arms), *twins])
        for first, second in _in_parts(before, after):
            key = first.runs_if, second.runs_if, second.is_only_a_safeguard
            if key not in seen:
                seen.add(key)
                yield first, second


def _in_parts(old: _Side, new: _Side) -> list[tuple[_Side, _Side]]:
    """Take two sides arm by arm, if the condition of all their arms together is too large for logic."""
    is_too_large = any((side.runs_if.op, side.runs_if.name) == ("other", "condition") for side in (old, new))
    if not is_too_large or not len(old.checks) == len(new.checks) > 1:
        return [(old, new)]
    return [
        (_Side.of(old.test, [first], ()), _Side.of(new.test, [second], ()))
        for first, second in zip(old.checks, new.checks, strict=True)
    ]


def _stands_in(copy: Check, group: Group) -> Term:
    """Return the condition under which a copy of a check does its work: not where it is newly idle."""
    if any(statement_of(copy) == statement_of(check) for check in group.new):
        return runs(copy)
    for surely in (False, True):
        if when_idle(group.old[0], surely=surely) == FALSE:
            return runs_in_earnest(copy, surely=surely)
    return runs(copy)


def _gravest(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Keep the gravest of the findings that name one condition, since its checks and rows may disagree."""
    gravity: dict[Hashable, int] = defaultdict(int)
    for finding in findings:
        cause = finding.subject, finding.condition
        gravity[cause] = max(gravity[cause], _GRAVITY[finding.kind])
    for finding in findings:
        if _GRAVITY[finding.kind] == gravity[finding.subject, finding.condition]:
            yield finding


def _unless_replaced(finding: Finding, old: _Side, new: _Side, come: Iterable[Check]) -> Finding:
    """Call a change `rewritten` if other checks are made wherever a branch now keeps the old ones from it."""
    if finding.subject not in ("guard", "return", *LEAVES_A_ROUND) or finding.kind == "unskipped":
        return finding
    is_a_step = finding.subject == "guard" and not new.is_asserted
    replacements = [
        check for check in come if not check.is_incidental or (is_a_step and check.sort == "step")
    ]
    is_replaced = any_of(runs_in_earnest(check, surely=True) for check in replacements)
    if can_hold(old.runs_if, negation(new.runs_if), negation(is_replaced)):
        return finding
    return finding._replace(kind="rewritten")


def _may_be_mismatched(old: _Side, new: _Side, tables: Tables) -> bool:
    """Tell whether the calls that lead to a check were rearranged, and its line as a whole lost nothing."""
    former, current = old.checks[0], new.checks[0]
    if sum(first != second for first, second in zip_longest(former.calls, current.calls)) < 2:
        return False
    text = source_text(former.written.written)
    before, after = (
        [check for check in side.test.checks if source_text(check.written.written) == text]
        for side in (old, new)
    )
    if not after:
        return False
    findings = _compare(_Side.of(old.test, before, ()), _Side.of(new.test, after, ()), tables)
    return all(finding.kind in ("rewritten", "unskipped") for finding in findings)


def _skips_before_no_check(
    old: Behaviour, new: Behaviour, tables: Tables, *, has_checks: bool
) -> Iterator[Finding]:
    """Compare the skips that no check comes after, since what they skip may be out of sight."""

    def last_skips(behaviour: Behaviour) -> list[Skip]:
        checks = [check for check in behaviour.checks if has_checks and check.can_fail]
        before_a_check = {id(skip) for check in checks for skip in check.skips}
        own = [skip for skip in behaviour.skips if id(skip) not in before_a_check]
        return [skip for skip in own if stops_the_test(skip) or (skip.ends_the_test and not has_checks)]

    def not_any(skips: Sequence[Skip]) -> Term:
        return negation(any_of(skip.condition for skip in skips if skip.how != "flaky"))

    before, after = last_skips(old), last_skips(new)
    if not before and not after:
        return
    did_something = _makes_a_check(old) if has_checks else TRUE
    if not after:  # as when `else GTEST_SKIP()` goes with its `if`
        did_something = any_of([did_something, _makes_a_check(new)])
    ran = all_of(
        [did_something, not_any([skip for skip in old.skips if stops_the_test(skip) or skip.ends_the_test])]
    )
    stopped = [skip for skip in new.skips if stops_the_test(skip) or skip in after]
    runs_now = all_of([did_something, not_any(stopped)])
    yield from _compare(_Side(old, ran, before), _Side(new, runs_now, after), tables)


def _makes_a_check(behaviour: Behaviour) -> Term:
    checks = [check for check in behaviour.checks if check.can_fail and not check.is_a_safeguard]
    return any_of(map(runs, checks)) if checks else TRUE


def _compare(old: _Side, new: _Side, tables: Tables) -> Iterator[Finding]:
    if old.runs_if == new.runs_if and not tables.have_changed_for([old.runs_if]):
        return
    rows_by_finding: dict[Finding, list[str]] = {}
    judged: dict[tuple[Term, ...], list[list[Finding]]] = {}
    count = 0
    for case in tables.cases(old.conditions, new.conditions):
        count += 1
        key = (*case.old, *(condition for values in case.new for condition in values))
        if key not in judged:
            judged[key] = [list(_in_one_case(old, new, case.old, values, tables)) for values in case.new]
        variants = judged[key]
        for finding in min(variants, key=lambda findings: sum(each.kind != "unskipped" for each in findings)):
            rows_by_finding.setdefault(finding, []).append(both(case.rows))
    for finding, rows in rows_by_finding.items():
        yield finding._replace(condition=finding.condition or ("" if len(rows) == count else either(rows)))


def _in_one_case(
    old: _Side, new: _Side, before: Sequence[Term], after: Sequence[Term], tables: Tables
) -> Iterator[Finding]:
    """Compare two sides, given their `conditions` with one case's rows in the place of the parameters."""
    if before[0] == after[0]:
        return
    aliases = respelled(before[:1], after[:1])
    after = [with_atoms(condition, aliases) for condition in after]
    lost, gained = all_of([before[0], negation(after[0])]), all_of([after[0], negation(before[0])])
    is_lost, is_gained = can_hold(lost), can_hold(gained)
    was, now = _InACase.of(old, before), _InACase.of(new, after)
    come = _causes(now, was, lost) if is_lost else []
    gone = _causes(was, now, gained) if is_gained else []
    is_explained = bool(come)
    come, gone = _changed(come, new, old), _changed(gone, old, new)

    for skip in {skip.place: skip for skip in reversed(come)}.values():  # a helper's skip may come many times
        former = other_version(skip, old.skips, new.skips)
        # Skips before no check are compared only where the old test ran, so no gain can show there.
        may_gain = former is not None and (
            not old.checks or any(other.place == former.place for other in gone)
        )
        is_unordered = former is not None and may_gain and cannot_be_ordered(former.condition, skip.condition)
        left_open = after[1 + new.skips.index(skip)]
        is_doubtful = is_unordered or tables.may_tell_new_rows_apart(
            skip.condition, left_open, ends_loops=stops_the_test(skip), is_new=not old.test.skips
        )
        *outer, last = terms.conjuncts(skip.condition)
        builds = [condition for condition in outer if condition.label == BUILD]
        if stops_the_test(skip) or skip.edits or terms.edits_in(last, *builds):
            yield skip_finding("rewritten" if is_doubtful else "skipped", skip, former, skip)
        elif skip.ends_the_test:
            yield skip_finding("rewritten", skip, former, skip)
        gone = [other for other in gone if former is None or other.place != former.place]
    for skip in {skip.place: skip for skip in reversed(gone)}.values():
        if stops_the_test(skip) or skip.ends_the_test:
            yield skip_finding("unskipped", skip, skip, other_version(skip, new.skips, old.skips))
    if is_lost and not is_explained:
        guards = zip(new.guards, after[1 + len(new.skips) :], strict=True)
        narrower = [guard for guard, holds in guards if can_hold(lost, negation(holds))]
        yield from _narrower_guards(old, new, narrower, is_unordered=is_gained)


def _causes(own: _InACase, other: _InACase, difference: Term) -> list[Skip]:
    """List one side's skips that make two sides differ. A `return` that only follows a skip is no cause."""
    found = [
        (skip, holds)
        for skip, holds in own.skips
        if can_hold(difference, holds) and not _is_no_news(skip, holds, own, other)
    ]
    is_stopped = any_of(holds for skip, holds in found if stops_the_test(skip))
    return [
        skip
        for skip, holds in found
        if stops_the_test(skip) or can_hold(difference, holds, negation(is_stopped))
    ]


def _is_no_news(skip: Skip, holds: Term, own: _InACase, other: _InACase) -> bool:
    """Tell whether the other side skips as much, or takes the same `return` after an arm that checks."""
    if stops_the_test(skip):
        return any(stops_the_test(former) and implies(holds, held) for former, held in other.skips)
    return any(holds == held for _, held in other.skips) and can_hold(own.runs_if, holds)


def _changed(skips: list[Skip], own: _Side, other: _Side) -> list[Skip]:
    """Keep the skips that the other side lacks. If it has them all, a row that they ask about changed."""
    others = other.test.skips if own.is_only_a_safeguard else other.skips
    conditions = {skip.condition for skip in others}
    changed = [skip for skip in skips if skip.condition not in conditions]
    return changed if changed or own.is_only_a_safeguard else skips


def _narrower_guards(
    old: _Side, new: _Side, guards: Sequence[Term], *, is_unordered: bool
) -> Iterator[Finding]:
    """Report checks that are now made only within some `if` or `#if`."""
    asserted = [check for check in new.checks if not check.is_incidental or check.bounds]
    guards = [guard for guard in dict.fromkeys(guards) if guard not in old.guards]
    is_build = any(guard.label == BUILD for guard in guards)
    if not guards or not (asserted or is_build or (not is_unordered and new.checks[0].sort == "step")):
        return
    places = tuple(terms.edits_in(*guards)[:1])
    former = [guard for guard in dict.fromkeys(old.guards) if guard not in new.guards and guard != TRUE]
    if is_unordered and list(map(spelled, former)) == list(map(spelled, guards)):
        return
    is_unordered |= all(map(picks_an_overload, guards))
    kind: FindingKind = (
        "rewritten" if is_unordered else "skipped" if is_build or not asserted else "uncompared"
    )
    condition = "" if FALSE in guards else spelled(negation(all_of(guards)))
    check = (asserted or new.checks)[0]
    old_places = tuple(terms.edits_in(*former)[:1])
    finding = Finding(
        kind, "build" if is_build else "guard", old_places, places, condition, function=check.function
    )
    yield finding._replace(old_value="" if is_build else source_text(check.written.written))


def _retries(old: Behaviour, new: Behaviour) -> Iterator[Finding]:
    before, after = ([skip for skip in side.skips if skip.how == "flaky"] for side in (old, new))
    if after and not implies(
        any_of(skip.condition for skip in after), any_of(skip.condition for skip in before)
    ):
        yield skip_finding("skipped", after[0], None, after[0])
    elif before and not after:
        yield skip_finding("unskipped", before[0], before[0], None)
