"""Compares the bounds of paired checks, in each case and under each condition in which both are made."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from tollint.testcode import terms, vocabulary
from tollint.testcode.compare.checks import Group, PairedChecks, runs
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.milder import trades_a_floor
from tollint.testcode.compare.respelling import respelled, with_atoms
from tollint.testcode.compare.rows import Tables
from tollint.testcode.compare.side_by_side import side_by_side
from tollint.testcode.compare.splitting import for_any_dtype
from tollint.testcode.findings import Finding, FindingKind
from tollint.testcode.logic import can_hold
from tollint.testcode.model import PASSED, Check
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import (
    DEFAULT,
    TRUE,
    all_of,
)

_MILDEST_FIRST: list[FindingKind] = ["tightened", "rewritten", "restored", "overridden", "mixed", "loosened"]


def moved_bounds(paired: PairedChecks, tables: Tables) -> Iterator[Finding]:
    for group in paired.groups:
        for old, new in _rivals(group) if not _is_for_another_dtype(group.new[0], tables) else ():
            yield from _compare(old, new, tables)
    for check in paired.come:
        if check.sort == "setting" and not _is_for_another_dtype(check, tables):
            yield from _compare(_without(check), check, tables)
    for check in paired.gone:
        if check.sort == "setting":
            yield from _compare(check, _without(check), tables)


def _is_for_another_dtype(check: Check, tables: Tables) -> bool:
    """Tell whether a check is a setting that names a dtype, and the test's rows name only others."""
    if check.sort != "setting":
        return False
    own = {vocabulary.dtype_in(scope.name) for scope in check.operands[1:] if scope.op == "name"} - {""}
    if not own:
        return False
    prefix = check.operands[-1].name[:4]
    rows = [row.value for table in tables.paired for row in table.new.rows]
    names = [part.name for part in terms.parts(*rows) if part.op == "name" and part.name[:4] == prefix]
    used = set(map(vocabulary.dtype_in, names)) - {""}
    return bool(used) and own.isdisjoint(used)


def _without(setting: Check) -> Check:
    """Return what holds where a setting is not made."""
    bounds = setting.defaults or dict.fromkeys(setting.bounds, DEFAULT)
    return setting._replace(bounds=bounds, guard=TRUE, edits=(), skips=())


def _rivals(group: Group) -> Iterator[tuple[Check, Check]]:
    """Yield each old check with each new one that may be made in its place."""
    guards = [[check.guard for check in side] for side in group]
    if guards[0] == guards[1]:
        return zip(group.old, group.new, strict=True)
    return product(group.old, group.new)


def _compare(old: Check, new: Check, tables: Tables) -> Iterator[Finding]:
    if old.bounds == new.bounds and not tables.have_changed_for(list(old.bounds.values())):
        return
    if trades_a_floor(old, new):
        return
    bounds = side_by_side(old, new)
    by_finding: dict[Finding, list[str]] = {}
    known: dict[Hashable, list[Finding]] = {}
    count = 0
    for case in tables.cases([runs(old), *bounds.old], [new.guard, *bounds.new]):
        variants = []
        for variant in case.new:
            aliases = respelled(case.old, variant)
            guard, *values = (with_atoms(value, aliases) for value in variant)
            premise = all_of([case.old[0], guard])
            key = (
                (premise, *case.old[1:], *values, *terms.edits_in(*values)) if case.old[1:] != values else ()
            )
            if can_hold(premise):
                if key not in known:
                    known[key] = for_any_dtype(
                        bounds._replace(old=case.old[1:], new=values), premise, old, new, tables.allowance
                    )
                variants.append(known[key])
        count += bool(variants)
        for finding in min(variants, key=_severity, default=[]):
            by_finding.setdefault(finding, []).append(both(case.rows))
    for finding, rows in by_finding.items():
        is_in_every_row = len(rows) == count == sum(len(own) for own in by_finding.values()) and count > 1
        conditions = [
            "" if is_in_every_row else either(rows),
            *_branch_of(old, new, finding),
            finding.condition,
        ]
        yield finding._replace(condition=both(conditions), function=new.function)


def _severity(findings: Sequence[Finding]) -> tuple[int, float]:
    kinds = [_MILDEST_FIRST.index(finding.kind) for finding in findings]
    factors = [bound.factor or 0 for finding in findings for bound in finding.bounds]
    return max(kinds, default=0), max(factors, default=0)


def _branch_of(old: Check, new: Check, finding: Finding) -> list[str]:
    """Spell the conditions around a check that are new, or that stand near the edit of its bound."""
    former = [old.guard, *old.guard.args] if old.guard.op == "and" else [old.guard]
    is_near = len(new.calls) <= 1 or any(
        abs(place.line - new.place.line) < 30 and place.path == new.place.path for place in finding.new_places
    )
    around = terms.conjuncts(new.guard)
    shown = [
        each
        for each in around
        if each.op != "constant" and each.label != PASSED and (is_near or each not in former)
    ]
    return list(map(spelled, shown))
