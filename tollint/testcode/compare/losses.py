"""Finds the assertions and the rows that a test has lost."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from tollint.testcode import terms, vocabulary
from tollint.testcode.compare.checks import Group, PairedChecks, picks_an_overload, runs, statement_of
from tollint.testcode.compare.milder import asks_less, trades_a_floor
from tollint.testcode.compare.rows import Tables, words_of
from tollint.testcode.compare.self_comparisons import when_idle
from tollint.testcode.findings import Finding, FindingKind, Place
from tollint.testcode.logic import can_hold
from tollint.testcode.model import Check, Row, Table
from tollint.testcode.spelling import shortened, source_text, spelled
from tollint.testcode.terms import FALSE, TRUE, Term
from tollint.testcode.tracing.recorder import is_real_bound

_MOST_DIRECT_CALLS = 2


class Elsewhere(NamedTuple):
    """What the rest of a change says about things that one test has lost."""

    has_check: Callable[[Term, Check], bool]
    """Tells whether a related test has gained a check that is written in some way, to stand for another."""
    has_row: Callable[[Term], bool]
    is_commented_out: Callable[[Place], bool]


def lost_checks(paired: PairedChecks, elsewhere: Elsewhere) -> Iterator[Finding]:
    """Report the assertions that are gone. Where others came in their place, the direction is unknown."""
    has_replacement = any(_is_new(check) for check in paired.come if check.can_fail)
    for check in paired.gone:
        if not check.can_fail or not can_hold(runs(check)):
            continue
        places = tuple(check.edits[:1] or terms.edits_in(check.guard)[:1])
        is_in_a_comment = bool(places) and elsewhere.is_commented_out(places[0])
        written = _edited_step(check)
        may_go = check.is_incidental or _is_kept(check, paired)
        if is_in_a_comment or not (
            may_go or elsewhere.has_check(written, check) or elsewhere.has_check(check.written, check)
        ):
            is_replaced = (
                has_replacement
                or _has_another_argument_now(check, paired.come)
                or _is_a_spare_arm(check, paired)
                or _is_reached_as_often(check, paired)
            )
            kind: FindingKind = "rewritten" if is_replaced and not is_in_a_comment else "uncompared"
            how = "commented out" if is_in_a_comment else ""
            text = shortened(source_text(written.written))
            yield Finding(kind, "assertion", places, (), old_value=text, how=how, function=check.function)
    for group in paired.groups:
        yield from _weaker_assertions(group)


def _is_new(check: Check) -> bool:
    """Tell whether a check is newly written, and compares something."""
    return bool(check.edits) and when_idle(check, surely=True) != TRUE


def _has_another_argument_now(check: Check, come: Sequence[Check]) -> bool:
    """Tell whether a check is still made, with one argument rewritten on a later line."""
    if check.edits:
        return False
    for other in come:
        before, after = check.written, other.written
        if before.op == after.op and len(before.args) == len(after.args) and not other.edits:
            differing = [old for old, new in zip(before.args, after.args, strict=True) if old != new]
            given = before.args[1:] if before.op == "call" else before.args
            kept = [arg for arg in given if arg.op != "string"]
            if len(differing) == 1 and len(kept) > 1 and when_idle(other, surely=True) != TRUE:
                return True
    return False


def _is_a_spare_arm(check: Check, paired: PairedChecks) -> bool:
    """Tell whether a check came from a statement that is still made, and whose value now has other arms."""
    is_whole = all(part.op not in ("and", "or") for part in terms.parts(check.written))
    for group in paired.groups:
        siblings = [other for other in group.old if statement_of(other) == statement_of(check)]
        if siblings and any(can_hold(new.guard, check.guard) for new in group.new):
            asks_anew = is_whole and check.written != group.new[0].written
            if asks_anew or not can_hold(siblings[0].guard, check.guard):
                return True
    return False


def _is_reached_as_often(check: Check, paired: PairedChecks) -> bool:
    """Tell whether as many chains of calls as before lead to a check that lies deep in helpers."""
    if len(check.calls) <= _MOST_DIRECT_CALLS:
        return False
    text = source_text(check.written.written)
    before, after = (
        {
            statement_of(other)
            for other in side
            if source_text(other.written.written) == text and other.guard != FALSE
        }
        for side in (paired.old, paired.new)
    )
    return len(after) >= len(before)


def _is_kept(check: Check, paired: PairedChecks) -> bool:
    """Tell whether a check's own statement is still reached, and no call that led to it went."""
    if check.edits:
        return False
    old_places, new_places = (
        {other.place for other in side if other.written == check.written} for side in (paired.old, paired.new)
    )
    return len(new_places) >= len(old_places)


def _edited_step(check: Check) -> Term:
    """Return the check itself if its line was edited, or else the edited call that led to it."""
    lines = [place.line for place in check.edits[:1]]
    steps = [check.written, *reversed(check.calls)]
    return next((step for step in steps if step.line in lines), check.written)


def _weaker_assertions(group: Group) -> Iterator[Finding]:
    """Report a check that has gained a way to pass, or that compares less than it did."""
    old, new = (
        min(group.old, key=lambda check: len(check.alternatives)),
        min(group.new, key=lambda check: len(check.alternatives)),
    )
    if not old.can_fail or (old.is_incidental and not old.bounds and not asks_less(old, new)):
        return
    text = shortened(source_text(old.written.written))
    finding = Finding(
        "rewritten",
        "assertion",
        tuple(old.edits[:1]),
        tuple(new.edits[:1]),
        old_value=text,
        function=new.function,
    )
    if len(new.alternatives) > len(old.alternatives):
        former = set(map(spelled, old.alternatives))
        added = [
            each for each in new.alternatives if each not in old.alternatives and spelled(each) not in former
        ]
        added = [each for each in added if each.written is not None or each.op == "close" or _is_edited(each)]
        added = [each for each in added if not picks_an_overload(each)]
        places = tuple(terms.edits_in(*added)[:1]) or finding.new_places
        if added:
            yield finding._replace(
                kind="uncompared", subject="guard", new_places=places, condition=spelled(terms.any_of(added))
            )
    elif (
        all(check.is_incidental for check in group.new)
        and not old.is_incidental
        and old.sort == new.sort == "comparison"
    ):
        is_in_its_place = old.function == new.function
        yield finding._replace(kind="uncompared", how="no longer asserted") if is_in_its_place else finding
    elif (
        old.sort in ("comparison", "named")
        and all(check.sort in ("plain", "step") for check in group.new)
        and not old.is_incidental
    ):
        if new.edits and old.written != new.written and not old.bounds:
            yield finding._replace(new_value=shortened(source_text(new.written.written)))
    elif trades_a_floor(old, new):
        finding = finding._replace(new_value=shortened(source_text(new.written.written)))
        if old.is_exact:
            yield finding._replace(kind="uncompared", how="made to accept any larger value")
        elif not new.is_exact:
            yield finding
    elif asks_less(old, new):
        places = finding.new_places or tuple(terms.edits_in(*new.operands)[:1])
        now = shortened(source_text(new.written.written))
        yield finding._replace(new_places=places, new_value="" if now == text else now)
    elif _measures_anew(old, new):
        places = tuple(place for place in terms.edits_in(*new.operands) if _is_within_helper(place, new))
        yield Finding("rewritten", "helper", (), places[:1], function=new.function)


def _is_edited(alternative: Term) -> bool:
    """Tell whether a way to pass came through an edited line, or compares with a literal that did."""
    literals = filter(terms.is_literal, alternative.args)
    return bool(alternative.edits or terms.edits_in(*literals))


def _measures_anew(old: Check, new: Check) -> bool:
    """Tell whether a checking helper works out in another way what it holds against its bound."""
    is_helper = vocabulary.is_check(new.function.rpartition(".")[2]) and not vocabulary.runs_a_test(
        new.function.rpartition(".")[2]
    )
    if (
        not is_helper
        or frozenset(old.operands) == frozenset(new.operands)
        or not any(map(is_real_bound, new.bounds.values()))
    ):
        return False
    shared = {part.key for part in terms.parts(*old.operands)}
    own = [part for part in terms.parts(*new.operands) if part.key not in shared]
    return any(_is_within_helper(place, new) for part in own for place in part.edits)


def _is_within_helper(place: Place, check: Check) -> bool:
    return place.path == check.place.path and 0 <= check.place.line - place.line < 40


# Rows


def lost_rows(
    tables: Tables, new_words: Collection[str], unlisted: Collection[str], elsewhere: Elsewhere
) -> Iterator[Finding]:
    """Report the rows that are gone.

    `new_words` are the literals and names that the test still uses, and `unlisted` the variables of its loops
    whose values cannot be listed.
    """
    for table in tables.paired:
        for row in table.gone:
            come = [
                *table.come,
                *(
                    other
                    for new in tables.come
                    for other in new.rows
                    if new.noun != "loop" and new.stem == table.new.stem
                ),
            ]
            is_unlisted = any(map(_is_unlisted, come))
            yield from _lost_row(
                table.old,
                row,
                come if len(come) >= len(table.gone) or is_unlisted else [],
                elsewhere,
            )
        for old, new in table.rows if table.differs else ():
            if _is_unlisted(old) and not set(words_of(old.value)) <= set(words_of(new.value)):
                yield from _lost_row(table.old, old, [new], elsewhere)
            if _is_in_a_comment(old, elsewhere) and old.value not in [row.value for row in table.new.rows]:
                yield from _lost_row(table.old, old, [], elsewhere)
    for former in tables.gone:
        unused = [row for row in former.rows if not all(word in new_words for word in words_of(row.value))]
        if len(unused) < len(former.rows) or former.noun != "case" or former.stem in unlisted:
            come = [row for table in tables.come for row in table.rows]
            come += [Row(Term("spread"))] if former.stem in unlisted else []
            for row in unused:
                yield from _lost_row(former, row, come, elsewhere)


def _is_unlisted(row: Row) -> bool:
    """Tell whether a row may stand for many, which cannot be listed."""
    return row.value.op == "spread"


def _is_in_a_comment(row: Row, elsewhere: Elsewhere) -> bool:
    return any(map(elsewhere.is_commented_out, terms.edits_in(row.value)[:1]))


def _lost_row(table: Table, row: Row, come: Sequence[Row], elsewhere: Elsewhere) -> Iterator[Finding]:
    if table.noun == "loop" or row.condition == FALSE:
        return
    is_in_a_comment = _is_in_a_comment(row, elsewhere)
    if not is_in_a_comment and elsewhere.has_row(row.value):
        return
    is_unlisted = any(each.value.op == "spread" for each in (row, *come))
    is_replaced = bool(come) and (is_unlisted or row.value.op not in ("name", "string", "template"))
    kind: FindingKind = "rewritten" if is_replaced and not is_in_a_comment else "dropped"
    places = tuple(terms.edits_in(row.value)[:1] or table.edits[:1])
    finding = Finding(kind, table.noun, places, (), old_value=spelled(row.value))
    yield finding._replace(how="commented out" if is_in_a_comment else "")
