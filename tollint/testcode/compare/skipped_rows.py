"""Finds the rows of a test that now run only under a narrower condition, or under a wider one."""

from collections import defaultdict
from collections.abc import Iterator

from tollint.testcode import terms
from tollint.testcode.compare.conditions import both, either
from tollint.testcode.compare.respelling import respelled, with_atoms
from tollint.testcode.compare.rows import PairedTable, Tables, described
from tollint.testcode.compare.skip_versions import cannot_be_ordered
from tollint.testcode.findings import Finding, FindingKind
from tollint.testcode.logic import implies
from tollint.testcode.model import BUILD, Row
from tollint.testcode.spelling import spelled
from tollint.testcode.terms import FALSE, Term, all_of, negation


def skipped_rows(tables: Tables) -> Iterator[Finding]:
    """Report each edit of the rows' conditions once, with all the rows that it reaches."""
    for table in tables.paired:
        if table.old.noun == "loop":
            continue
        rows_by_finding = defaultdict(list)
        for old, new in table.rows:
            finding = _in_one_row(table, old, new)
            if finding:
                rows_by_finding[finding].append(new)
        for finding, rows in rows_by_finding.items():
            yield from _with_rows(finding, table, rows)


def _in_one_row(table: PairedTable, old: Row, new: Row) -> Finding | None:
    now = with_atoms(new.condition, respelled([old.condition], [new.condition]))
    is_lost, is_gained = not implies(old.condition, now), not implies(now, old.condition)
    if not is_lost and not is_gained:
        return None
    kind: FindingKind = "skipped" if is_lost else "unskipped"
    if is_lost and is_gained and cannot_be_ordered(old.condition, now):
        kind = "rewritten"
    if is_lost and _is_chosen_at_run_time(table, all_of([old.condition, negation(now)])):
        kind = "rewritten"
    changed, other = (new.condition, old.condition) if is_lost else (old.condition, new.condition)
    condition = "" if changed == FALSE else spelled(negation(_demands_beyond(changed, other)))
    old_places, new_places = (tuple(terms.edits_in(row.condition)[:1]) for row in (old, new))
    way = "flag" if table.new.noun == "command" else "build" if changed.label == BUILD else "skip"
    return Finding(kind, way, old_places, new_places, condition)


def _is_chosen_at_run_time(table: PairedTable, is_lost: Term) -> bool:
    """Tell whether a row that only a run can work out stands in wherever another is now left out."""
    return any(
        row.value.op in ("call", "other", "spread") and implies(is_lost, row.condition) for row in table.come
    )


def _demands_beyond(condition: Term, other: Term) -> Term:
    """Return the parts of a condition that another does not have."""
    known = set(map(spelled, terms.conjuncts(other)))
    own = [part for part in terms.conjuncts(condition) if spelled(part) not in known]
    return all_of(own) if 0 < len(own) < len(terms.conjuncts(condition)) else condition


def _with_rows(finding: Finding, table: PairedTable, rows: list[Row]) -> Iterator[Finding]:
    """Say in a finding which rows it is about. Each command of a CMake test is listed on its own."""
    if table.new.noun == "command":
        yield from (finding._replace(new_value=spelled(row.value)) for row in rows)
    elif len(rows) == len(table.rows) and finding.condition:
        yield finding
    else:
        which = either(described(table.new, row) for row in rows)
        value = "" if which else spelled(rows[0].value)
        yield finding._replace(condition=both([which, finding.condition]), new_value=value)
