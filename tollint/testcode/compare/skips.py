"""Compares, as logic, the conditions under which two versions of a test make their checks."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from tollint.testcode import terms
from tollint.testcode.compare.checks import PairedChecks, runs, stops_the_test
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.likeness import likeness, tokens
from tollint.testcode.compare.respelling import respelled, with_atoms
from tollint.testcode.compare.rows import Tables, described
from tollint.testcode.findings import Finding, FindingKind, Place
from tollint.testcode.logic import atoms, can_hold, implies, subject_of
from tollint.testcode.model import BUILD, PASSED, Behaviour, Check, Skip
from tollint.testcode.spelling import source_text, spelled
from tollint.testcode.terms import FALSE, TRUE, Term, all_of, any_of, negation

_MOST_CANDIDATES = 8


class _Side:
    """When one version makes some checks, and what could keep it from making them."""

    def __init__(self, runs_if: Term, skips: Sequence[Skip], checks: Sequence[Check] = ()) -> None:
        self.runs_if = runs_if
        self.skips = [skip for skip in {id(skip): skip for skip in skips}.values() if skip.how != "flaky"]
        self.guards = [
            guard for check in checks for guard in terms.conjuncts(check.guard) if guard.label != PASSED
        ]
        self.checks = checks

    @classmethod
    def of(cls, checks: Sequence[Check]) -> "_Side":
        return cls(any_of(map(runs, checks)), [skip for check in checks for skip in check.skips], checks)

    @property
    def conditions(self) -> list[Term]:
        return [self.runs_if, *(skip.condition for skip in self.skips), *self.guards]


def changed_skips(old: Behaviour, new: Behaviour, paired: PairedChecks, tables: Tables) -> Iterator[Finding]:
    seen = set()
    replaced = any_of(runs(check) for check in paired.come if not check.is_incidental)
    sides = [(_Side.of(group.old), _Side.of(group.new)) for group in paired.groups if group.old[0].can_fail]
    for before, after in sides:
        twins = [
            check
            for check in paired.come
            if check.written == after.checks[0].written and check.calls == after.checks[0].calls
        ]
        after.runs_if = any_of(
            [after.runs_if, *map(runs, twins)]
        )  # one statement, whose operands now depend on a choice
        if (before.runs_if, after.runs_if) not in seen:
            seen.add((before.runs_if, after.runs_if))
            yield from (
                _unless_replaced(finding, before, after, replaced)
                for finding in _compare(before, after, tables)
            )
    yield from _skips_before_no_check(old, new, tables, has_checks=bool(sides))
    yield from _retries(old, new)
    yield from _skipped_rows(tables)


def _unless_replaced(finding: Finding, old: _Side, new: _Side, replaced: Term) -> Finding:
    """Call a change `rewritten` if other checks are made wherever a branch now keeps the old ones from it."""
    is_a_branch = finding.subject in ("guard", "return", "continue") and finding.kind in (
        "skipped",
        "uncompared",
    )
    if is_a_branch and not can_hold(old.runs_if, negation(new.runs_if), negation(replaced)):
        return finding._replace(kind="rewritten")
    return finding


def _skips_before_no_check(
    old: Behaviour, new: Behaviour, tables: Tables, *, has_checks: bool
) -> Iterator[Finding]:
    """Compare the skips that no check comes after, since what they skip may be out of sight."""

    def last_skips(behaviour: Behaviour) -> list[Skip]:
        before_a_check = (
            {id(skip) for check in behaviour.checks for skip in check.skips} if has_checks else set()
        )
        own = [skip for skip in behaviour.skips if id(skip) not in before_a_check]
        return [skip for skip in own if stops_the_test(skip) or (skip.ends_the_test and not has_checks)]

    def not_any(skips: Sequence[Skip]) -> Term:
        return negation(any_of(skip.condition for skip in skips if skip.how != "flaky"))

    before, after = last_skips(old), last_skips(new)
    if not before and not after:
        return
    checks = [check for check in old.checks if check.can_fail]
    did_something = any_of(map(runs, checks)) if checks and has_checks else TRUE
    ran = all_of(
        [did_something, not_any([skip for skip in old.skips if stops_the_test(skip) or skip.ends_the_test])]
    )
    stopped = [skip for skip in new.skips if stops_the_test(skip) or skip in after]
    yield from _compare(_Side(ran, before), _Side(all_of([did_something, not_any(stopped)]), after), tables)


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
    come = [
        skip for skip, holds in zip(new.skips, after[1:], strict=False) if is_lost and can_hold(lost, holds)
    ]
    gone = [
        skip
        for skip, holds in zip(old.skips, before[1:], strict=False)
        if is_gained and can_hold(gained, holds)
    ]
    come = [skip for skip in come if skip.condition not in [former.condition for former in old.skips]] or come

    for skip in {skip.place: skip for skip in reversed(come)}.values():  # a helper's skip may come many times
        former = _former_self(skip, old.skips, new.skips)
        is_unordered = (
            former is not None
            and any(other.place == former.place for other in gone)
            and _cannot_be_ordered(former.condition, skip.condition)
        )
        left_open = after[1 + new.skips.index(skip)]
        is_doubtful = is_unordered or tables.may_tell_new_rows_apart(skip.condition, left_open)
        if stops_the_test(skip) or skip.edits or terms.edits_in(terms.conjuncts(skip.condition)[-1]):
            yield _skip_finding("rewritten" if is_doubtful else "skipped", skip, former, skip)
        elif skip.ends_the_test:
            yield _skip_finding("rewritten", skip, former, skip)
        gone = [other for other in gone if former is None or other.place != former.place]
    for skip in {skip.place: skip for skip in reversed(gone)}.values():
        if stops_the_test(skip) or skip.ends_the_test:
            yield _skip_finding("unskipped", skip, skip, _former_self(skip, new.skips, old.skips))
    if is_lost and not come:
        guards = zip(new.guards, after[1 + len(new.skips) :], strict=True)
        narrower = [guard for guard, holds in guards if can_hold(lost, negation(holds))]
        yield from _narrower_guards(old, new, narrower, is_unordered=is_gained)


def _skip_finding(kind: FindingKind, skip: Skip, old: Skip | None, new: Skip | None) -> Finding:
    def places(own: Skip | None) -> tuple[Place, ...]:
        return tuple([*own.edits[:1], *terms.edits_in(own.condition)][:2]) if own else ()

    condition = _spelled(skip.condition)
    other = _spelled(old.condition) or "always" if old and new else ""
    if kind == "unskipped" and new:
        condition, other = _spelled(new.condition), _spelled(skip.condition) or "always"
    finding = Finding(
        kind, skip.how, places(old), places(new), condition, reason=skip.reason, function=skip.function
    )
    return finding._replace(old_value=other if other != condition else "", how=_added(old, new))


def _added(old: Skip | None, new: Skip | None) -> str:
    """Spell what a skip's condition has gained or lost, if it is written as it was."""
    if old is None or new is None or _spelled(old.condition) != _spelled(new.condition):
        return ""
    before, after = list(atoms(old.condition)), list(atoms(new.condition))
    own = [atom for atom in after if atom not in before] or [atom for atom in before if atom not in after]
    shared = {arg for atom in before for arg in atom.args} & {arg for atom in after for arg in atom.args}
    values = [
        [arg for arg in atom.args if arg not in shared] if atom.op in ("==", "&") else [] for atom in own
    ]
    return either(
        spelled(differing[-1] if differing else atom) for atom, differing in zip(own, values, strict=True)
    )


def _spelled(condition: Term) -> str:
    return _spelled_once(condition, id(condition))


@lru_cache(maxsize=4096)
def _spelled_once(condition: Term, identity: int) -> str:
    """Spell a skip's condition. Equal terms may be written differently, so each object has its own entry."""
    shown = [each for each in terms.conjuncts(condition) if each.label != PASSED] or terms.conjuncts(
        condition
    )
    return both(spelled(each) for each in shown if each != TRUE)


def _former_self(skip: Skip, others: Sequence[Skip], own: Sequence[Skip]) -> Skip | None:
    """Return the other side's version of a skip, if it has one that this side does not have unchanged."""
    kept = {each.condition for each in own if each is not skip}
    by_place = {other.place: other for other in others if other.condition not in kept}
    candidates = sorted(by_place.values(), key=lambda other: abs(other.place.line - skip.place.line))[
        :_MOST_CANDIDATES
    ]
    own_words = tokens(_spelled(skip.condition))

    def score(other: Skip) -> float:
        words = likeness(own_words, tokens(_spelled(other.condition)))
        is_in_its_place = other.function == skip.function
        return words + (bool(skip.reason) and other.reason == skip.reason) + 0.5 * is_in_its_place

    best = max(candidates, key=score, default=None)
    return best if best is not None and score(best) >= 0.5 else None


def _cannot_be_ordered(old: Term, new: Term) -> bool:
    """Tell whether each of two conditions asks something that the other does not."""
    before, after = ({subject_of(atom) for atom in atoms(side)} for side in (old, new))
    return bool(before - after) and bool(after - before)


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
        yield _skip_finding("skipped", after[0], None, after[0])
    elif before and not after:
        yield _skip_finding("unskipped", before[0], before[0], None)


def _skipped_rows(tables: Tables) -> Iterator[Finding]:
    """Report the rows that now run only under a narrower condition, or under a wider one."""
    for table in tables.paired:
        for old, new in table.rows if table.old.noun != "loop" else ():
            now = with_atoms(new.condition, respelled([old.condition], [new.condition]))
            is_lost, is_gained = not implies(old.condition, now), not implies(now, old.condition)
            if not is_lost and not is_gained:
                continue
            kind: FindingKind = "skipped" if is_lost else "unskipped"
            if is_lost and is_gained and _cannot_be_ordered(old.condition, now):
                kind = "rewritten"
            changed = new.condition if is_lost else old.condition
            condition = "" if changed == FALSE else spelled(negation(changed))
            old_places, new_places = (tuple(terms.edits_in(row.condition)[:1]) for row in (old, new))
            row = described(table.new, new) if table.new.noun != "command" else ""
            way = "flag" if table.new.noun == "command" else "build" if changed.label == BUILD else "skip"
            finding = Finding(kind, way, old_places, new_places)
            yield finding._replace(condition=both([row, condition]), new_value=spelled(new.value))
