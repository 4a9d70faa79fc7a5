"""Pairs the parameters and rows of two versions of a test, and lists the cases that both run."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.compare.allowance import Allowance
from tollint.testcode.compare.likeness import Pairing
from tollint.testcode.logic import atoms, implies
from tollint.testcode.model import Behaviour, Row, Table
from tollint.testcode.spelling import shortened, spelled
from tollint.testcode.terms import FALSE, Term, amount, any_of, is_literal, parts, with_parameters

_MOST_VARIANTS = 50
_STEPS_FOR_A_CASE = 10
_MOST_WORDS = 300
_LONGEST_ROW = 90
_LEAST_LIKENESS = 0.5
_BARE = ("name", "string")
_MADE = ("call", "record", "other")
_OLDER_NAMES = {
    "int8_t": "char",
    "signed char": "char",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
    "int32_t": "int",
    "uint32_t": "unsigned int",
    "unsigned": "unsigned int",
    "int64_t": "long",
    "long long": "long",
    "uint64_t": "unsigned long",
    "unsigned long long": "unsigned long",
}


class PairedTable(NamedTuple):
    old: Table
    new: Table
    rows: list[tuple[Row, Row]]
    """The rows that both have, those that differ first."""
    gone: list[Row]
    come: list[Row]

    @property
    def differs(self) -> bool:
        return bool(self.rows) and self.rows[0][0].value != self.rows[0][1].value

    @property
    def wraps_a_row(self) -> bool:
        """Whether a bare value has become a part of an object, which tollint may not see into."""
        return any(old.value.op in _BARE and new.value.op in _MADE for old, new in self.rows)


class Case(NamedTuple):
    """One choice of rows, and some old and new values with those rows in the place of the parameters."""

    rows: Sequence[str]
    old: list[Term]
    new: list[list[Term]]
    """One list for each choice of the parameters that only the new side has. Any one may be the old case."""


class _Substitution(NamedTuple):
    """What one choice of rows makes of some values."""

    kept: list[Term]
    """The rows and the values, which must stay alive since they are known by their identities."""
    done: dict[int, Term]


def words_of(value: Term) -> list[str]:
    """List the literals and names in a value, in order, however its variables were called."""
    found: list[str] = []
    pending = [value]
    while pending and len(found) < _MOST_WORDS:
        part = pending.pop()
        if not part.args:
            found.append(part.name)
        pending += reversed(part.args)
    return found


def tables_of(own: Behaviour, other: Behaviour) -> list[Table]:
    """List a side's tables, with each loop over a range that stands where the other side has a list."""
    if not own.counts:
        return own.tables
    lists, counts = Pairing(own.tables, other.tables), Pairing(own.counts, other.counts)
    for pairing in (lists, counts):
        pairing.by_key(_values)
        pairing.by_key(lambda table: table.stem)
    swaps = Pairing(
        counts.old, [table for table in lists.new if table.noun == "case" and _has_numbers(table)]
    )
    swaps.by_key(lambda table: table.stem)
    if len(swaps.old) == len(swaps.new) == 1:  # the variable was renamed too
        swaps.by_key(lambda table: table.is_of_a_loop)
    return [*own.tables, *(count._replace(name=table.name) for count, table in swaps.pairs)]


def _has_numbers(table: Table) -> bool:
    return all(amount(row.value) is not None for row in table.rows)


class Tables:
    """The parameters of both versions of a test."""

    def __init__(self, old: Sequence[Table], new: Sequence[Table], seem_new: Sequence[Term] = ()) -> None:
        self._is_a_new_row = any_of(seem_new)
        """The condition that a parameter whose rows cannot be listed has a value that seems to be new."""
        pairing = Pairing(old, new)
        pairing.by_key(lambda table: (table.name, _values(table)))
        pairing.by_key(_values)
        pairing.by_key(
            lambda table: table.name if sum(t.stem == table.stem for t in [*old, *new]) <= 2 else id(table)
        )
        pairing.by_likeness(
            lambda table: [word for row in table.rows[:50] for word in words_of(row.value)], _LEAST_LIKENESS
        )
        pairing.by_likeness(lambda table: table.stem.split(","), _LEAST_LIKENESS)
        self.paired = [_pair_rows(*pair) for pair in pairing.pairs]
        self.gone, self.come = pairing.old, pairing.new
        self.allowance = Allowance()
        """The steps that comparing their cases may take."""
        self._descriptions: dict[tuple[int, int], str] = {}
        self._substitutions: dict[Hashable, _Substitution] = {}

    @contextmanager
    def within(self, allowance: Allowance) -> Iterator[None]:
        """Compare cases within an allowance, and then forget the values that were worked out for them."""
        self.allowance = allowance
        yield
        self._substitutions.clear()

    def have_changed_for(self, values: Sequence[Term]) -> bool:
        """Tell whether a row changed in a table on which some values depend."""
        changed = {
            table.old.name for table in self.paired if table.differs or table.old.name != table.new.name
        }
        changed |= {table.name for table in [*self.gone, *self.come]}
        return bool(changed) and not changed.isdisjoint(_parameters_in(values))

    def may_tell_new_rows_apart(
        self, condition: Term, left_open: Term, *, ends_loops: bool, is_new: bool
    ) -> bool:
        """Tell whether a condition asks about a parameter that has new rows, and no row settles it.

        A skip that `ends_loops` stops the whole test, so the rows of a loop cannot limit it. One that
        `is_new` gains no excuse from old rows that are merely wrapped in a call.
        """
        if self._is_a_new_row != FALSE and implies(condition, self._is_a_new_row):
            return True
        grown = {table.new.name for table in self.paired if table.come or (table.wraps_a_row and not is_new)}
        grown |= {table.name for table in self.come if not (ends_loops and table.is_of_a_loop)}
        if not grown or left_open.op == "constant":
            return False
        asked = [
            atom
            for atom in atoms(condition)
            if any(part.op == "parameter" and part.name in grown for part in parts(atom))
        ]
        return len(list(atoms(left_open))) > len(list(atoms(condition))) - len(asked)

    def cases(self, old: Sequence[Term], new: Sequence[Term]) -> Iterator[Case]:
        """Yield the cases that ran before and still do, as far as some values can tell them apart.

        If the allowance runs out, one last case with the parameters left open stands for the rest.
        """
        old_names, new_names = _parameters_in(old), _parameters_in(new)
        used = [table for table in self.paired if table.old.name in old_names or table.new.name in new_names]
        used = [table for table in used if table.rows]
        gone = [table for table in self.gone if table.name in old_names and table.rows]
        come = [table for table in self.come if table.name in new_names and table.rows]
        renamed = {table.new.name: _parameter(table.old.name) for table in self.paired}

        choices = product(
            *(table.rows for table in used), *([(row, row) for row in table.rows] for table in gone)
        )
        old_tables = [*(table.old for table in used), *gone]
        extras = [
            {table.name: _value(table, row) for table, row in zip(come, extra, strict=True)}
            for extra in islice(product(*(table.rows for table in come)), _MOST_VARIANTS)
        ]
        steps = _STEPS_FOR_A_CASE + _size(old) + len(extras) * _size(new)
        is_written_alike = list(old) == list(new) and not gone and not come
        is_written_alike &= all(table.old.name == table.new.name for table in self.paired)
        self.allowance.start_a_check()
        for chosen in choices:
            is_unchanged = is_written_alike and all(row.value == now.value for row, now in chosen)
            if not self.allowance.grants(1 if is_unchanged else steps):
                yield Case((), list(old), [[with_parameters(value, renamed, {}) for value in new]])
                return
            if is_unchanged:  # the two sides are equal, whatever the rows make of them
                yield Case((), list(old), [list(old)])
                continue
            before = {
                table.name: _value(table, row) for table, (row, _) in zip(old_tables, chosen, strict=True)
            }
            after = {
                table.new.name: _value(table.old, row) for table, (_, row) in zip(used, chosen, strict=False)
            }
            rows = [self._described(table.new, row) for table, (_, row) in zip(used, chosen, strict=False)]
            variants = [self._with_rows(new, renamed | after | extra) for extra in extras]
            yield Case([row for row in rows if row], self._with_rows(old, before), variants)

    def _with_rows(self, values: Sequence[Term], rows: dict[str, Term]) -> list[Term]:
        """Put rows in the place of the parameters. The parts that checks share are worked out once."""
        key = tuple((name, id(value)) for name, value in rows.items())
        known = self._substitutions.setdefault(key, _Substitution(list(rows.values()), {}))
        known.kept.extend(values)
        count = len(known.done)
        results = [with_parameters(value, rows, known.done) for value in values]
        self.allowance.take(len(known.done) - count)
        return results

    def _described(self, table: Table, row: Row) -> str:
        key = id(table), id(row)
        if key not in self._descriptions:
            self._descriptions[key] = described(table, row)
        return self._descriptions[key]


def _size(values: Sequence[Term]) -> int:
    return sum(value.size for value in values)


def described(table: Table, row: Row) -> str:
    """Spell a row as a condition, or return nothing if it is the only one."""
    if len(table.rows) == 1 or row.value.op == "spread":
        return ""
    names, value = table.stem.split(","), row.value
    if len(names) == 1:
        return shortened(f"{names[0]} == {spelled(value)}", _LONGEST_ROW)
    if value.op != "list" or len(value.args) != len(names):
        return f"the row is {spelled(value)}"
    columns = [
        position
        for position, cell in enumerate(value.args)
        if not _is_fraction(cell) and not vocabulary.is_tolerance(names[position])
    ]
    telling = [position for position in columns if _varies(table, position, value.args[position])] or columns
    return shortened(" and ".join(f"{names[at]} == {spelled(value.args[at])}" for at in telling[:4]))


def _varies(table: Table, position: int, cell: Term) -> bool:
    """Tell whether some row has another value than a cell in its column."""
    return any(row.value.args[position : position + 1] != (cell,) for row in table.rows)


def _is_fraction(cell: Term) -> bool:
    return cell.op == "number" and not float(cell.name).is_integer()


def _values(table: Table) -> frozenset[Term]:
    return frozenset(row.value for row in table.rows)


def _value(table: Table, row: Row) -> Term:
    """Return a row's value. Rows that cannot be listed leave the parameter unknown."""
    return _parameter(table.name) if row.value.op == "spread" else row.value


@cache
def _parameter(name: str) -> Term:
    """Return the one term that stands for a parameter."""
    return Term("parameter", name)


def _parameters_in(values: Sequence[Term]) -> set[str]:
    """Return the parameters on which values depend, other than through a call that cannot be followed."""
    names = set()
    seen = set()
    pending = [value for value in values if value.has_parameter]
    while pending:
        value = pending.pop()
        if value.op == "parameter":
            names.add(value.name)
        elif value.op not in ("call", "other") and value.key not in seen:
            seen.add(value.key)
            pending += (arg for arg in value.args if arg.has_parameter)
    return names


def _pair_rows(old: Table, new: Table) -> PairedTable:
    """Pair equal rows, then those that differ only in fractions such as tolerances, then similar ones."""
    pairing = Pairing(list(dict.fromkeys(old.rows)), list(dict.fromkeys(new.rows)))
    pairing.by_key(lambda row: row.value)
    same, pairing.pairs = pairing.pairs, []
    pairing.by_key(lambda row: _plain_name(row.value) if row.value.op == "name" else id(row))
    pairing.by_key(_without_fractions)
    pairing.by_likeness(lambda row: words_of(row.value) if row.value.args else [row.value], _LEAST_LIKENESS)
    _pair_wrapped(pairing)
    if len(old.rows[:1] and old.rows[0].value.args) != len(
        new.rows[:1] and new.rows[0].value.args
    ):  # other columns
        pairing.by_key(
            lambda row: row.value.args[0] if row.value.op == "list" and row.value.args else id(row)
        )
    if len(pairing.old) == len(pairing.new):
        pairing.by_key(lambda row: row.value.op if row.value.op == "spread" else id(row))
    return PairedTable(old, new, pairing.pairs + same, pairing.old, pairing.new)


def _plain_name(value: Term) -> str:
    """Return a name without its scope, and an integer type of fixed width by its older name."""
    return _OLDER_NAMES.get(value.last_name, value.last_name)


def _pair_wrapped(pairing: Pairing[Row]) -> None:
    """Pair a bare value with the one new row that is made from it, as `Options(Mode.A)` is from `Mode.A`."""
    bare = {row.value for row in pairing.old if row.value.op in _BARE}

    def core(row: Row) -> Hashable:
        is_whole = row.value in bare or row.value.op in _MADE
        return (is_whole and frozenset(bare.intersection(parts(row.value)))) or id(row)

    if bare:
        pairing.by_key(core)


def _without_fractions(row: Row) -> tuple[str, ...]:
    kept = [
        part
        for part in parts(row.value)
        if (is_literal(part) or part.op == "name") and not _is_fraction(part)
    ]
    return tuple(part.name for part in kept)
