"""Pairs the old tests with the new ones, across renames, moves and splits, and compares each pair."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from tollint.testcode import terms
from tollint.testcode.compare.blame import in_one_file
from tollint.testcode.compare.checks import PairedChecks, pair_checks
from tollint.testcode.compare.likeness import Pairing, likeness, tokens
from tollint.testcode.compare.losses import Elsewhere, lost_checks, lost_rows
from tollint.testcode.compare.rows import Tables, words_of
from tollint.testcode.compare.skips import changed_skips
from tollint.testcode.compare.tolerances import moved_bounds
from tollint.testcode.findings import Finding, Place
from tollint.testcode.model import Behaviour, Check, Entry, Request
from tollint.testcode.terms import Term

_LEAST_LIKENESS = 0.5
_MOST_ROUNDS = 6
_LEAST_FOR_A_MERGE = 0.7


class Pair:
    """The two versions of a test or a helper. They are traced when they are first compared."""

    def __init__(self, old: Entry, new: Entry) -> None:
        self.old, self.new = old, new

    @cached_property
    def _traced(self) -> tuple[Behaviour, Behaviour, Tables]:
        """Trace both versions, and again while they call some helper that was put off in different ways."""
        wanted: set[str] = set()
        for _ in range(_MOST_ROUNDS):
            before = self.old.trace(Request(_parameter_names(self.new), wanted))
            after = (
                before if before.is_cut_short else self.new.trace(Request(_parameter_names(self.old), wanted))
            )
            tables = Tables(before.tables, after.tables)
            more = {
                name
                for name in before.put_off | after.put_off
                if before.put_off.get(name) != after.put_off.get(name)
            }
            if any(table.differs for table in tables.paired):
                more |= before.given_rows | after.given_rows
            if not more - wanted or before.is_cut_short or after.is_cut_short:
                break
            wanted = wanted | more
        return before, after, tables

    @property
    def before(self) -> Behaviour:
        return self._traced[0]

    @property
    def after(self) -> Behaviour:
        return self._traced[1]

    @cached_property
    def checks(self) -> PairedChecks:
        return pair_checks(self.before.checks, self.after.checks)

    @property
    def tables(self) -> Tables:
        return self._traced[2]

    def findings(self, elsewhere: Elsewhere) -> Iterator[Finding]:
        if self.before.is_cut_short or self.after.is_cut_short:
            yield Finding("rewritten", "test", (), (), reason="it takes too many steps to follow")
            return
        yield from moved_bounds(self.checks, self.tables)
        yield from changed_skips(self.before, self.after, self.checks, self.tables)
        yield from lost_checks(self.checks, elsewhere)
        yield from lost_rows(self.tables, _words_used(self.after) if self.tables.gone else (), elsewhere)

    def placed(self, finding: Finding) -> Finding:
        """Give a finding its tests, and some edited lines if its values came through none."""
        old, new = finding.old_places, finding.new_places
        if not old and not new:
            old, new = _edited_within(self.old), _edited_within(self.new)
        old, new = in_one_file(old, new)
        tests = () if self.new.noun == "helper" else (self.new.name,)
        function = finding.function or self.new.definition.full_name
        return finding._replace(old_places=tuple(old), new_places=tuple(new), tests=tests, function=function)


def _parameter_names(entry: Entry) -> list[str]:
    if entry.noun != "helper":
        return []
    code = entry.definition.code
    return [parameter.name for parameter in (*code.type_parameters, *code.parameters)]


def _edited_within(entry: Entry) -> list[Place]:
    edited = entry.file.edited
    lines = [line for part in entry.parts for line in part.lines if line in edited] or sorted(edited)
    return [Place(entry.file.path, line) for line in lines[:1]]


def _words_used(behaviour: Behaviour) -> set[str]:
    values = [operand for check in behaviour.checks for operand in (*check.operands, *check.bounds.values())]
    values += (row.value for table in behaviour.tables for row in table.rows)
    return {part.name for part in terms.parts(*values)}


# Pairing tests


def _body(entry: Entry) -> list[str]:
    """List the words of a test. Its own name and its suite's are left out, so that a rename changes none."""
    own = set(tokens(entry.name))
    words = [word for part in entry.parts[:2] for word in tokens(part.text.decode(errors="replace"))]
    return [word for word in words if word not in own]


def _last_name(entry: Entry) -> str:
    return entry.name.rpartition("::" if "::" in entry.name else ".")[2].removeprefix("DISABLED_")


def pair_entries(old: Sequence[Entry], new: Sequence[Entry]) -> Pairing[Entry]:
    """Pair tests by name, then by their bodies, and last by likeness."""
    pairing = Pairing(old, new)
    pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.definition.text))
    pairing.by_key(lambda entry: (entry.file.path, entry.name))
    pairing.by_key(lambda entry: (entry.file.path, entry.name.replace("DISABLED_", "")))
    pairing.by_key(lambda entry: (entry.name.partition("::")[2] or entry.name, entry.noun))
    pairing.by_key(lambda entry: (entry.file.path, *_body(entry)))
    pairing.by_key(lambda entry: (_last_name(entry), *_body(entry)))
    pairing.by_likeness(lambda entry: [*tokens(_last_name(entry)) * 3, *_body(entry)], _LEAST_LIKENESS)
    pairing.by_key(lambda entry: (entry.file.path, _last_name(entry)))
    return pairing


def compare_entries(
    pairs: Sequence[Pair],
    gone: Sequence[Entry],
    come: Sequence[Entry],
    is_commented_out: Callable[[Place], bool],
) -> Iterator[Finding]:
    """Compare the pairs that a change bears on, and report the tests that no longer run."""
    running = [
        pair
        for pair in pairs
        if not pair.old.why_not_run or pair.old.why_not_run == pair.new.why_not_run != "disabled"
    ]
    arrivals = _Arrivals(running, come)
    elsewhere = Elsewhere(_Lazy(lambda: arrivals.checks), _Lazy(lambda: arrivals.rows), is_commented_out)
    for pair in running:
        if pair.new.why_not_run and not pair.old.why_not_run:
            yield pair.placed(Finding("dropped", pair.old.noun, (), (), how=pair.new.why_not_run))._replace(
                tests=(pair.old.name,)
            )
        else:
            yield from map(pair.placed, pair.findings(elsewhere))
    for pair in pairs:
        if pair.old.why_not_run == "disabled" and not pair.new.why_not_run:
            yield pair.placed(Finding("unskipped", "test", (), (), how="enabled"))
    for entry in gone:
        if entry.why_not_run != "disabled":
            yield from _gone(entry, arrivals, is_commented_out)


def _gone(
    entry: Entry, arrivals: "_Arrivals", is_commented_out: Callable[[Place], bool]
) -> Iterator[Finding]:
    lines = [line for part in entry.parts[:2] for line in part.lines if line in entry.file.edited]
    places = tuple(Place(entry.file.path, line) for line in (lines or entry.definition.lines)[:1])
    is_in_a_comment = is_commented_out(places[0])
    if is_in_a_comment or not arrivals.take_in(entry):
        how = "commented out" if is_in_a_comment else ""
        yield Finding("dropped", entry.noun, places, (), how=how, tests=(entry.name,))


class _Lazy:
    """A collection that is worked out only if something is looked up in it."""

    def __init__(self, make: Callable[[], set[Term]]) -> None:
        self._make = make

    def __contains__(self, item: object) -> bool:
        return item in self._make()


class _Arrivals:
    """What the new side has gained, in new tests and in old ones."""

    def __init__(self, pairs: Sequence[Pair], come: Sequence[Entry]) -> None:
        self._pairs = pairs
        self._come = [entry for entry in come if entry.why_not_run != "disabled"]

    @cached_property
    def _new_behaviours(self) -> list[Behaviour]:
        return [entry.trace(Request()) for entry in self._come]

    @cached_property
    def _checks(self) -> list[Check]:
        gained = [check for pair in self._pairs for check in pair.checks.come]
        return gained + [check for behaviour in self._new_behaviours for check in behaviour.checks]

    @cached_property
    def checks(self) -> set[Term]:
        return {step for check in self._checks for step in (check.written, *check.calls) if step.line}

    @cached_property
    def rows(self) -> set[Term]:
        gained = [row for pair in self._pairs for table in pair.tables.paired for row in table.come]
        tables = [table for pair in self._pairs for table in pair.tables.come]
        tables += (table for behaviour in self._new_behaviours for table in behaviour.tables)
        return {row.value for row in (*gained, *(row for table in tables for row in table.rows))}

    def take_in(self, entry: Entry) -> bool:
        """Tell whether a test that has no partner lives on: as a copy, as rows or as checks of another test."""
        if entry.noun != "script" and not self._come and not self._pairs:
            return False
        behaviour = entry.trace(Request())
        checks = [check for check in behaviour.checks if not check.is_incidental]
        if entry.noun == "script" and not checks:
            return True
        rows = [row.value for table in behaviour.tables if table.noun != "loop" for row in table.rows]
        if rows and all(row in self.rows for row in rows):
            return True
        subjects = {frozenset(check.operands) for check in self._checks}
        if checks and all(frozenset(check.operands) in subjects for check in checks):
            return True
        own = _body(entry)
        for pair in self._pairs:
            has_new_rows = bool(pair.tables.come) or any(table.come for table in pair.tables.paired)
            if (
                has_new_rows
                and likeness(own, _body(pair.old)) >= _LEAST_FOR_A_MERGE
                and self._covers(pair, entry)
            ):
                return True
        return False

    def _covers(self, pair: Pair, entry: Entry) -> bool:
        """Tell whether what set a test apart from another is now among the other's rows."""
        rows = [row for table in pair.after.tables for row in table.rows]
        known = {word.removesuffix(".0") for row in rows for word in words_of(row.value)} | set(
            _body(pair.new)
        )
        own = set(_body(entry)) - set(_body(pair.old))
        return len(own - known) * 2 <= len(own)
