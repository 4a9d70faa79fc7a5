"""Pairs the checks of two versions of a test, by what they compare and else by how they are written."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.compare.likeness import Pairing, tokens
from tollint.testcode.findings import LEAVES_A_ROUND
from tollint.testcode.logic import atoms, can_hold, subject_of
from tollint.testcode.model import OVERLOAD, Check, Skip
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import FALSE, Term, all_of, is_literal, negation, parts

_LEAST_LIKENESS = 0.6
_MOST_ARMS = 4


class Group(NamedTuple):
    """The old and the new checks of one thing. There may be several, one in each arm of an `if`."""

    old: Sequence[Check]
    new: Sequence[Check]


class PairedChecks(NamedTuple):
    groups: list[Group]
    gone: list[Check]
    come: list[Check]

    @property
    def old(self) -> list[Check]:
        return [*self.gone, *(check for group in self.groups for check in group.old)]

    @property
    def new(self) -> list[Check]:
        return [*self.come, *(check for group in self.groups for check in group.new)]


def runs(check: Check) -> Term:
    """Return the condition under which a check is made and counts."""
    return all_of([check.guard, *(negation(skip.condition) for skip in check.skips if stops_the_test(skip))])


def stops_the_test(skip: Skip) -> bool:
    """Tell whether a skip takes checks away by itself. A `return` does so through their guards."""
    return skip.how not in ("flaky", "return", *LEAVES_A_ROUND)


def picks_an_overload(condition: Term) -> bool:
    """Tell whether a condition only says which overload the compiler picks, which tollint cannot know."""
    subjects = [subject_of(atom) for atom in atoms(condition)]
    return bool(subjects) and all((subject.op, subject.name) == ("other", OVERLOAD) for subject in subjects)


def pair_checks(old: Sequence[Check], new: Sequence[Check]) -> PairedChecks:
    pairing = Pairing(_by_subject(old), _by_subject(new))
    pairing.by_key(lambda checks: (_subject(checks[0]), _as_written(checks[0]), bool(checks[0].edits)))
    pairing.by_key(lambda checks: (_subject(checks[0]), _as_written(checks[0])))
    pairing.by_key(lambda checks: (_subject(checks[0]), *checks[0].bounds.values()))
    pairing.by_key(lambda checks: _subject(checks[0]))
    for old_arms, new_arms in pairing.pairs:
        pairing.old += ([check] for check in _take_out_lone_arms(old_arms, new_arms))
        pairing.new += ([check] for check in _take_out_lone_arms(new_arms, old_arms))
    for of_a_sort in (_is_setting, _is_range, _is_check):
        own = Pairing(
            [c for c in pairing.old if of_a_sort(c[0])], [c for c in pairing.new if of_a_sort(c[0])]
        )
        _pair_statements(own, wording_of, pairing.pairs)
        own.by_key(lambda checks: _as_written(checks[0]))
        own.by_key(lambda checks: _operands_as_written(checks[0]))
        own.by_key(lambda checks: _without_options(checks[0]))
        _pair_statements(own, _line_of_a_helper, pairing.pairs)
        _pair_by_form(own)
        own.by_key(lambda checks: (_own_operands(checks[0]), bool(checks[0].bounds)))
        own.by_key(lambda checks: _own_operands(checks[0]))
        own.by_likeness(lambda checks: _words(checks[0]), _LEAST_LIKENESS)
        _pair_exact_with_approximate(own)
        own.by_key(lambda checks: tuple(checks[0].bounds.items()) or id(checks))
        if len(own.old) == len(own.new):
            own.by_key(lambda checks: bool(checks[0].bounds) or id(checks))
        pairing.pairs += own.pairs
    paired = {id(checks) for pair in pairing.pairs for checks in pair}
    gone = [check for checks in pairing.old if id(checks) not in paired for check in checks]
    come = [check for checks in pairing.new if id(checks) not in paired for check in checks]
    groups = [Group(*pair) for pair in pairing.pairs]
    gone += (check for group in groups if _is_gutted(group) for check in group.old)
    return PairedChecks([group for group in groups if not _is_gutted(group)], gone, come)


def _is_gutted(group: Group) -> bool:
    """Tell whether a helper's own assertion is gone, so that only its name still suggests a comparison."""
    old, new = group.old[0], group.new[0]
    is_by_name = new.sort == "named" and new.is_incidental and len(new.calls) < len(old.calls)
    return is_by_name and not old.is_incidental and old.place in old.edits


def _pair_statements(
    own: Pairing[list[Check]],
    key: Callable[[Check], Hashable],
    earlier: Sequence[tuple[list[Check], list[Check]]],
) -> None:
    """Pair checks by a key, and keep from other statements the further checks of those that it pairs."""
    own.by_key(lambda checks: key(checks[0]))
    pairs = [(old[0], new[0]) for old, new in (*earlier, *own.pairs)] if own.old and own.new else []
    same = [check for pair in pairs if key(pair[0]) == key(pair[1]) for check in pair]
    paired = set(map(statement_of, same))
    own.old = [checks for checks in own.old if statement_of(checks[0]) not in paired]
    own.new = [checks for checks in own.new if statement_of(checks[0]) not in paired]


def _pair_by_form(own: Pairing[list[Check]]) -> None:
    """Pair the checks below one call that are written alike but for their variables' names.

    That is how checks look once they have moved into a helper of their own.
    """
    if not own.old or not own.new:
        return
    ranks = {}
    for side in (own.old, own.new):
        for arms in gathered([checks[0] for checks in side], statement_of).values():
            ranks.update({id(check): rank for rank, check in enumerate(arms)})

    def key(check: Check) -> Hashable:
        first_call = next((call for call in check.calls if call.written is not None), None)
        return (first_call, _form(check.written), ranks.get(id(check))) if first_call else id(check)

    _pair_statements(own, key, ())


def _pair_exact_with_approximate(own: Pairing[list[Check]]) -> None:
    """Pair an equality with a new comparison of the same data that has a bound, perhaps item by item."""
    rivals = Pairing(
        [checks for checks in own.old if checks[0].is_exact],
        [checks for checks in own.new if checks[0].sort == "comparison" and checks[0].bounds],
    )
    rivals.by_likeness(lambda checks: _data_in(checks[0]), 0.5)
    paired = {id(checks) for pair in rivals.pairs for checks in pair}
    own.old = [checks for checks in own.old if id(checks) not in paired]
    own.new = [checks for checks in own.new if id(checks) not in paired]
    own.pairs += rivals.pairs


def _data_in(check: Check) -> list[Hashable]:
    """List what a check compares, in a fixed order. An item that a loop picks stands for its collection."""
    wholes = []
    for operand in check.operands:
        while operand.op == "index" and operand.args[1].op == "each":
            operand = operand.args[0]
        wholes.append(id(operand) if is_literal(operand) else operand.key)
    return [*sorted(wholes)]


def _form(written: Term) -> Hashable:
    """Return an expression without the names of its variables and without its numbers."""
    if written.op == "call":
        return written.args[0].last_name, *map(_form, written.args[1:])
    return (written.op, *map(_form, written.args)) if written.args else None


def statement_of(check: Check) -> Hashable:
    """Return what the checks share that one statement makes, where its operands depend on a choice."""
    return check.place, check.written, *((call.line, call) for call in check.calls)


def gathered(checks: Sequence[Check], key: Callable[[Check], Hashable]) -> dict[Hashable, list[Check]]:
    """Map each key to the checks that have it."""
    by_key = defaultdict(list)
    for check in checks:
        by_key[key(check)].append(check)
    return by_key


def _take_out_lone_arms(arms: list[Check], others: Sequence[Check]) -> list[Check]:
    """Take out and return the checks in whose arm the other side does not check the same thing."""
    lone = [
        check
        for check in arms
        if len(arms) > 1 and not any(can_hold(check.guard, other.guard) for other in others)
    ]
    if len(lone) == len(arms):
        return []
    arms[:] = [check for check in arms if not any(check is other for other in lone)]
    return lone


def _by_subject(checks: Sequence[Check]) -> list[list[Check]]:
    """Gather the checks of one thing that stand in each other's place, as those in the arms of an `if` do."""
    groups: list[list[Check]] = []
    by_subject: dict[Hashable, list[list[Check]]] = defaultdict(list)
    for check in checks:
        same = by_subject[_subject(check)]
        group = next((group for group in same[-_MOST_ARMS:] if _is_another_arm(check, group)), None)
        if group is None:
            groups.append([check])
            same.append(groups[-1])
        else:
            group.append(check)
    return sorted(groups, key=lambda group: group[0].guard == FALSE)  # so that dead code is paired last


def _is_another_arm(check: Check, group: Sequence[Check]) -> bool:
    if FALSE in (check.guard, group[0].guard):
        return False
    return not any(can_hold(other.guard, check.guard) for other in group[-_MOST_ARMS:])


def _subject(check: Check) -> Hashable:
    """Return what a check is about, which renaming and extracting code leave as it is."""
    return _is_setting(check), _is_range(check), check.has_a_floor, frozenset(check.operands)


def _is_setting(check: Check) -> bool:
    return check.sort == "setting"


def _is_range(check: Check) -> bool:
    return check.sort == "range"


def _is_check(check: Check) -> bool:
    return check.can_fail


def _as_written(check: Check) -> Hashable:
    return check.written, tuple(check.calls)


def wording_of(check: Check) -> Hashable:
    """Return how a check and its calls are written. A `raise` goes by the condition around it."""
    return _as_written(check), source_text(check.written.written)


def _operands_as_written(check: Check) -> Hashable:
    """Return the first two arguments of a check, and of the calls that lead to it."""
    steps = [step for step in (*check.calls, check.written) if step.written is not None]
    return tuple(step.args[1:3] if step.op == "call" else step.args[:1] for step in steps) or id(check)


def _without_options(check: Check) -> Hashable:
    """Return the call whose result a check holds against a bound, without its keyword arguments."""
    match check.operands:
        case [Term(op="call", args=args)] if check.bounds:
            return *check.bounds, *(arg for arg in args if arg.op != "keyword")
    return id(check)


def _line_of_a_helper(check: Check) -> Hashable:
    """Return what stays of a check in a helper when the calls between it and the test are rearranged."""
    return check.function, source_text(check.written.written), _own_operands(check), check.guard == FALSE


def _own_operands(check: Check) -> Hashable:
    """Return the variables that a check or its first call names, however the comparison is spelt."""
    step = next((step for step in (*check.calls, check.written) if step.written is not None), check.written)
    named = {part.name for part in parts(*step.args[step.op == "call" :]) if part.op == "name"}
    return frozenset(name for name in named if not vocabulary.may_be_tolerance(name)) or id(check)


def _words(check: Check) -> list[str]:
    """List the words of a check and of the first call that leads to it, less the names of the functions."""
    steps = [step for step in (*check.calls, check.written) if step.written is not None]
    words = []
    for step in steps[:1] + steps[1:][-1:]:
        for part in step.args[1:] if step.op == "call" and len(step.args) > 1 else [step]:
            is_detail = part.op == "keyword" or (part.op == "string" and " " in part.name)
            words += [] if is_detail else tokens(source_text(part.written))
    return words or [check.function]
