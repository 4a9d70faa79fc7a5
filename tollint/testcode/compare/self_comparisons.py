"""Finds the checks that have come to compare a value with itself, always or under some condition."""

from collections.abc import Iterator, Sequence

from tollint.testcode import terms
from tollint.testcode.compare.checks import Group, PairedChecks, gathered, runs, statement_of
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.respelling import respelled, with_atoms
from tollint.testcode.compare.rows import Tables
from tollint.testcode.findings import Finding, FindingKind, Place
from tollint.testcode.logic import can_hold, implies
from tollint.testcode.model import Check
from tollint.testcode.sameness import TOO_LARGE, sides_of_error, when_same
from tollint.testcode.spelling import shortened, source_text, spelled
from tollint.testcode.terms import FALSE, TRUE, Term, all_of, any_of, negation

_HOW: dict[FindingKind, str] = {
    "uncompared": "made to compare a value with itself",
    "rewritten": "made to compare two values that may be the same",
}


def when_idle(check: Check, *, surely: bool) -> Term:
    """Return the condition under which a check compares a value with itself."""
    if check.sort not in ("comparison", "named", "plain") or check.has_a_floor:
        return FALSE
    if _asks_for_identity(check.written):
        return FALSE  # two calls or a copy need not give the same object
    if _is_written_twice(check):
        return TRUE
    operands = check.operands
    if len(operands) == 1 and (check.bounds or operands[0].op == "call"):  # an error, or a predicate
        operands = sides_of_error(operands[0])
    return when_same(operands, check.moment, surely=surely)


def runs_in_earnest(check: Check, *, surely: bool) -> Term:
    """Return the condition under which a check is made, and compares two different things."""
    idle = when_idle(check, surely=surely)
    return runs(check) if idle == FALSE else all_of([runs(check), negation(idle)])


def _asks_for_identity(written: Term) -> bool:
    """Tell whether an assertion is `a is b`, which the reader has turned into an equality."""
    if written.op == "call":
        return written.args[0].last_name == "assertIs"
    first = source_text(written.args[0].written) if written.op == "==" else ""
    return source_text(written.written).removeprefix(first).lstrip().startswith("is ")


def _is_written_twice(check: Check) -> bool:
    if len(check.operands) != 2 or check.operands[0] != check.operands[1]:
        return False
    steps = [part for part in terms.parts(check.written) if part.op in ("call", "==")]
    pairs = [step.args[1:3] if step.op == "call" else step.args for step in steps[:2]]
    return any(len(pair) == 2 and pair[0] == pair[1] for pair in pairs)


def self_comparisons(paired: PairedChecks, tables: Tables) -> Iterator[Finding]:
    """Report where a check that compared two things now has the same data on both sides."""
    if all(when_idle(check, surely=False) == FALSE for check in paired.new):
        return
    old_arms, new_arms = gathered(paired.old, statement_of), gathered(paired.new, statement_of)
    for group in paired.groups:
        if not all(check.is_incidental and not check.bounds for check in group.old):
            whole = Group(
                [arm for statement in gathered(group.old, statement_of) for arm in old_arms[statement]],
                [arm for statement in gathered(group.new, statement_of) for arm in new_arms[statement]],
            )
            finding = _in_group(whole, tables, "uncompared") or _in_group(whole, tables, "rewritten")
            if finding:
                yield finding


def _in_group(group: Group, tables: Tables, kind: FindingKind) -> Finding | None:
    surely = kind == "uncompared"
    idle = [(check, when_idle(check, surely=surely)) for check in group.new]
    if all(holds == FALSE for _, holds in idle):
        return None
    always = [check.operands for check in group.old if when_idle(check, surely=True) == TRUE]
    idle = [(check, holds) for check, holds in idle if check.operands not in always]
    is_idle = any_of(all_of([runs(check), holds]) for check, holds in idle if holds != FALSE)
    if is_idle == FALSE:
        return None
    earlier = (when_idle(check, surely=False) for check in group.old)
    if not surely and any(holds != FALSE or holds is TOO_LARGE for holds in earlier):
        return None  # such doubt is as old as the test, and a new case or branch only repeats it
    compared = any_of(runs_in_earnest(check, surely=surely) for check in group.old)
    rows, count = [], 0
    for case in tables.cases([compared], [is_idle]):
        count += 1
        variants = [with_atoms(values[0], respelled(case.old, values)) for values in case.new]
        if all(can_hold(case.old[0], variant) for variant in variants):
            rows.append(both(case.rows))
    if not rows:
        return None
    idle = [(check, holds) for check, holds in idle if holds != FALSE]
    new, holds = next((pair for pair in idle if can_hold(runs(pair[0]), pair[1])), idle[0])
    old = group.old[0]
    own = [part for part in terms.conjuncts(new.guard) if not implies(compared, part)]
    condition = "" if implies(compared, is_idle) else _spelled(all_of([*own, holds]))
    condition = condition or ("" if len(rows) == count else either(rows))
    text = shortened(source_text(old.written.written))
    places = tuple(old.edits[:1]), tuple(_edits_behind(new, holds)[:1])
    return Finding(
        kind, "assertion", *places, condition, old_value=text, how=_HOW[kind], function=new.function
    )


def _spelled(condition: Term) -> str:
    return "" if condition == TRUE else spelled(condition)


def _edits_behind(check: Check, condition: Term) -> Sequence[Place]:
    """List the edited lines that may have made a check idle, the surest first."""
    return [*check.edits, *terms.edits_in(condition), *terms.edits_in(*check.operands)]
