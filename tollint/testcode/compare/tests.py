"""Pairs the old tests with the new ones, across renames, moves and splits, and compares each pair."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from tollint.memo import memoized
from tollint.testcode import terms, vocabulary
from tollint.testcode.compare.allowance import Allowance
from tollint.testcode.compare.blame import in_one_file
from tollint.testcode.compare.checks import PairedChecks, pair_checks
from tollint.testcode.compare.extraction import has_a_like_name, was_extracted
from tollint.testcode.compare.likeness import Pairing, likeness, tokens
from tollint.testcode.compare.losses import Elsewhere, lost_checks, lost_rows
from tollint.testcode.compare.new_values import asking_for_new_values
from tollint.testcode.compare.rows import Tables, tables_of, words_of
from tollint.testcode.compare.self_comparisons import self_comparisons
from tollint.testcode.compare.skips import changed_skips
from tollint.testcode.compare.tolerances import moved_bounds
from tollint.testcode.findings import Finding, Place
from tollint.testcode.model import Behaviour, Check, Entry, Request
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.terms import Term

TOO_MANY_STEPS = "it takes too many steps to follow"

_EMPTY = re.compile(rb"\w+\((?:self)?\):(?:\s*#.*\n)*\s*pass\s*")
_LEAST_LIKENESS = 0.5
_MOST_ROUNDS = 11
_GLANCE = Request(most_steps=2_000)
_MOST_TRACED_TO_PAIR = 120
_LEAST_FOR_A_SPLIT = 0.6
_LEAST_FOR_A_PORT = 0.25
_LEAST_FOR_NAMES = 0.9


class Pair:
    """The two versions of a test or a helper. They are traced when they are first compared."""

    def __init__(self, old: Entry, new: Entry) -> None:
        self.old, self.new = old, new
        self.most_steps = Request().most_steps

    @cached_property
    def _traced(self) -> tuple[Behaviour, Behaviour, Tables]:
        """Trace both versions, and again while a helper that was put off, or dead code, may hide a change."""
        wanted: set[str] = set()
        doubts: set[str] = set()
        for _ in range(_MOST_ROUNDS):
            request = Request(wanted=wanted, doubts=doubts, most_steps=self.most_steps)
            before = self.old.trace(_beside(self.new, request))
            after = before if before.is_cut_short else self.new.trace(_beside(self.old, request))
            seem_new = asking_for_new_values(after.skips, self.old.file, self.new.file)
            tables = Tables(tables_of(before, after), tables_of(after, before), seem_new)
            more = {
                name
                for name in before.put_off | after.put_off
                if before.put_off.get(name) != after.put_off.get(name)
            }
            if any(table.differs for table in tables.paired):
                more |= before.given_rows | after.given_rows
            is_settled = more <= wanted and before.doubts | after.doubts <= doubts
            if is_settled or before.is_cut_short or after.is_cut_short:
                break
            wanted, doubts = wanted | more, doubts | before.doubts | after.doubts
        return before, after, tables

    @property
    def before(self) -> Behaviour:
        return self._traced[0]

    @property
    def after(self) -> Behaviour:
        return self._traced[1]

    @property
    def is_cut_short(self) -> bool:
        return self.before.is_cut_short or self.after.is_cut_short

    @property
    def is_compared_whole(self) -> bool:
        """Whether its findings tell all that has changed in the helpers that it calls."""
        if self.is_cut_short or self.old.why_not_run != self.new.why_not_run:
            return False
        return _is_always_skipped(self.before) == _is_always_skipped(self.after)

    @cached_property
    def checks(self) -> PairedChecks:
        return pair_checks(self.before.checks, self.after.checks)

    @property
    def tables(self) -> Tables:
        return self._traced[2]

    def findings(self, elsewhere: Elsewhere, allowance: Allowance) -> Iterator[Finding]:
        if self.is_cut_short:
            yield Finding("rewritten", "test", (), (), reason=TOO_MANY_STEPS)
            return
        if _is_empty(self.old):
            return
        allowance.start_a_test()
        with self.tables.within(allowance):
            yield from moved_bounds(self.checks, self.tables)
            yield from changed_skips(self.before, self.after, self.checks, self.tables)
            yield from self_comparisons(self.checks, self.tables)
        if not _is_always_skipped(self.after):
            yield from lost_checks(self.checks, elsewhere)
        words = _words_used(self.after) if self.tables.gone else ()
        yield from lost_rows(self.tables, words, self.after.unlisted_loops, elsewhere)
        if allowance.has_refused:
            yield Finding("rewritten", "test", (), (), reason="it has too many cases to compare them all")

    def placed(self, finding: Finding) -> Finding:
        """Give a finding its tests, and some edited lines if its values came through none."""
        old, new = finding.old_places, finding.new_places
        if not old and not new:
            old, new = _edited_within(self.old), _edited_within(self.new)
        if not old and not new:  # the edit is in another file, and its line is unknown
            new = [Place(self.new.file.path, self.new.definition.lines[0])]
        old, new = in_one_file(old, new)
        tests = () if self.new.noun == "helper" else (self.new.name,)
        function = finding.function or self.new.definition.full_name
        return finding._replace(old_places=tuple(old), new_places=tuple(new), tests=tests, function=function)


def _is_empty(test: Entry) -> bool:
    """Tell whether a Python test only says `pass`, so that a skip takes nothing from it."""
    return test.noun == "test" and bool(_EMPTY.fullmatch(test.definition.text.partition(b"def ")[2]))


def _beside(other: Entry, request: Request) -> Request:
    """Return the request for one version of a test or a helper, given the other."""
    if other.noun != "helper":
        return request
    parameters = (*other.definition.code.type_parameters, *other.definition.code.parameters)
    required = [parameter.name for parameter in parameters if parameter.default is None]
    return request._replace(parameters=[parameter.name for parameter in parameters], required=required)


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
    """List the words of a test and of its instantiation or its class."""
    return [word for part in entry.parts[:2] for word in _words(part, entry.name)]


def _words_of_definition(entry: Entry) -> list[str]:
    return _words(entry.definition, entry.name)


@memoized
def _words(definition: Definition, name: str) -> list[str]:
    """List a definition's words, less those of a test's name, so that a rename changes none."""
    own = set(tokens(name))
    return [word for word in tokens(definition.text.decode(errors="replace")) if word not in own]


def _last_name(entry: Entry) -> str:
    return entry.name.rpartition("::" if "::" in entry.name else ".")[2].removeprefix("DISABLED_")


def _glance_at(entry: Entry) -> Behaviour:
    """Trace a test for a few steps, which is enough to tell it from others."""
    return _glance(entry.file, entry.trace)


@memoized
def _glance(file: CodeFile, trace: Callable[[Request], Behaviour]) -> Behaviour:
    return trace(_GLANCE)


def _what_is_checked(entry: Entry) -> Hashable:
    """Return what a test compares, which stays the same when its helpers are renamed or moved."""
    checks = [check for check in _glance_at(entry).checks if check.sort in ("comparison", "named")]
    return frozenset(frozenset(check.operands) for check in checks) or id(entry)


def pair_entries(
    old: Sequence[Entry], new: Sequence[Entry], identity: Callable[[Entry], Hashable] = id
) -> Pairing[Entry]:
    """Pair tests by name, then by their bodies, and last by likeness. One `identity` means no change."""
    pairing = Pairing(old, new)
    pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.why_not_run, entry.definition.text))
    pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.definition.text))
    pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.why_not_run))
    pairing.by_key(lambda entry: (entry.file.path, entry.name))
    pairing.by_key(lambda entry: (entry.file.path, entry.name.replace("DISABLED_", "")))
    pairing.by_key(lambda entry: (entry.name.partition("::")[2] or entry.name, entry.noun))
    pairing.by_key(identity)
    pairing.by_key(lambda entry: (entry.file.path, *_body(entry)))
    pairing.by_key(lambda entry: (_last_name(entry), *_body(entry)))
    if len(pairing.old) + len(pairing.new) <= _MOST_TRACED_TO_PAIR:
        pairing.by_key(lambda entry: (entry.file.path, _what_is_checked(entry)))
        pairing.by_key(_what_is_checked)
    pairing.by_likeness(
        lambda entry: [*tokens(_last_name(entry)) * 3, *_body(entry)],
        _LEAST_LIKENESS,
        home=lambda entry: entry.file.path,
    )
    pairing.by_key(lambda entry: (entry.file.path, _last_name(entry)))
    pairing.by_likeness(
        lambda entry: [entry.file.path, *vocabulary.words(entry.name.rpartition("::")[2])], _LEAST_FOR_NAMES
    )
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
    allowance = Allowance()
    for pair in running:
        if pair.new.why_not_run and not pair.old.why_not_run:
            yield pair.placed(Finding("dropped", pair.old.noun, (), (), how=pair.new.why_not_run))._replace(
                tests=(pair.old.name,)
            )
        else:
            elsewhere = Elsewhere(
                partial(arrivals.has_check, pair.old),
                partial(arrivals.has_row, [pair.old, pair.new]),
                is_commented_out,
            )
            lost = list(_lost_from_a_macro(pair))
            yield from lost
            for finding in pair.findings(elsewhere, allowance):
                if not lost or finding.subject != "assertion":  # those went with their tests
                    yield pair.placed(finding)
    for pair in pairs:
        if pair.old.why_not_run == "disabled" and not pair.new.why_not_run:
            yield pair.placed(Finding("unskipped", "test", (), (), how="enabled"))
    for entry in gone:
        if not _never_runs(entry) and not _was_always_skipped(entry):
            for finding in _gone(entry, arrivals, is_commented_out):
                fate = "" if finding.how else _unseen_fate(entry, come)
                yield finding._replace(kind="rewritten", reason=fate) if fate else finding


def _lost_from_a_macro(pair: Pair) -> Iterator[Finding]:
    """Report the tests that a macro has disabled, or no longer declares. As many new names are renames."""
    old, new = pair.old.declares, pair.new.declares
    now = {name.replace("DISABLED_", "") for name in new}
    for name in old:
        is_disabled = name in now
        if name not in new and "DISABLED_" not in name and (is_disabled or 0 < len(new) < len(old)):
            finding = Finding("dropped", "test", (), (), how="disabled" if is_disabled else "")
            yield pair.placed(finding)._replace(tests=(name,))


def _unseen_fate(entry: Entry, come: Sequence[Entry]) -> str:
    """Say how a test without a partner lives on in a form that cannot be compared with it, if it does."""
    for other in come:
        if other.why_not_run:
            continue
        if entry.name.rpartition("/")[2] in other.declares:
            return "a macro now declares it"
        is_alike = entry.noun == other.noun == "test" and has_a_like_name(*map(_last_name, (entry, other)))
        if is_alike and was_extracted(entry, _glance_at(entry), other, _glance_at(other)):
            return "the body is now a helper that a new test calls"
        if entry.noun == "script" and other.noun == "test" and _is_a_port(entry.file, other.file):
            behaviour = _glance_at(other)
            if behaviour.is_cut_short or any(check.can_fail for check in behaviour.checks):
                return f"it was ported to {other.file.path.name}"
    return ""


def _is_a_port(old: CodeFile, new: CodeFile) -> bool:
    """Tell whether a file is wholly new, is named after a program, and uses many of that program's words."""
    topic = {word for word in vocabulary.words(old.path.stem) if not vocabulary.names_a_test(word)}
    is_new = len(new.edited) >= new.text.count(b"\n")
    if not is_new or not topic or not topic <= set(vocabulary.words(new.path.stem)):
        return False
    before, after = (
        {word for definition in file.module.every_definition() for word in definition.words}
        for file in (old, new)
    )
    return len(before & after) >= _LEAST_FOR_A_PORT * len(before)


def _never_runs(entry: Entry) -> bool:
    """Tell whether a test is off for certain. One that pytest does not collect may be run in another way."""
    return entry.why_not_run.startswith(("disabled", "hidden"))


def _was_always_skipped(entry: Entry) -> bool:
    return b"skip" in entry.definition.text.lower() and _is_always_skipped(_glance_at(entry))


def _is_always_skipped(behaviour: Behaviour) -> bool:
    always = [skip for skip in behaviour.skips if skip.how == "skip" and skip.condition == terms.TRUE]
    return bool(always) and all(always[0] in check.skips for check in behaviour.checks)


def _gone(
    entry: Entry, arrivals: "_Arrivals", is_commented_out: Callable[[Place], bool]
) -> Iterator[Finding]:
    lines = [line for part in entry.parts[:2] for line in part.lines if line in entry.file.edited]
    places = tuple(Place(entry.file.path, line) for line in (lines or entry.definition.lines)[:1])
    is_in_a_comment = is_commented_out(places[0])
    if is_in_a_comment or not arrivals.take_in(entry):
        how = "commented out" if is_in_a_comment else ""
        finding = Finding("dropped", entry.noun, places, (), how=how)
        yield (
            finding._replace(old_value=entry.name)
            if entry.noun == "source"
            else finding._replace(tests=(entry.name,))
        )


class _Gain(NamedTuple):
    """The checks and rows that one test has gained. A new test has gained all of its own."""

    entry: Entry
    checks: Sequence[Check]
    rows: set[Term]


class _Arrivals:
    """Tells whether what one test has lost has come to another, as it does when a test is split."""

    def __init__(self, pairs: Sequence[Pair], come: Sequence[Entry]) -> None:
        self._pairs = pairs
        self._come = [entry for entry in come if not _never_runs(entry)]

    @memoized
    def _gain_of(self, position: int) -> _Gain:
        if position >= len(self._pairs):
            entry = self._come[position - len(self._pairs)]
            behaviour = _glance_at(entry)
            return _Gain(
                entry, behaviour.checks, {row.value for table in behaviour.tables for row in table.rows}
            )
        pair = self._pairs[position]
        rows = [row for table in pair.tables.paired for row in table.come]
        rows += (row for table in pair.tables.come for row in table.rows)
        return _Gain(pair.new, pair.checks.come, {row.value for row in rows})

    def _gains_near(self, versions: Sequence[Entry], *, must_be_alike: bool) -> Iterator[_Gain]:
        """Yield the gains of the tests that are like some version of one, and perhaps of all in its file."""
        for position, entry in enumerate([*(pair.new for pair in self._pairs), *self._come]):
            is_beside, is_new = entry.file.path == versions[0].file.path, position >= len(self._pairs)
            is_alike = (_are_alike(version, entry) for version in versions)
            if (is_beside and not must_be_alike) or ((is_beside or is_new) and any(is_alike)):
                yield self._gain_of(position)

    def has_check(self, loser: Entry, written: Term, lost: Check) -> bool:
        checks = (check for gain in self._gains_near([loser], must_be_alike=False) for check in gain.checks)
        alike = (check for check in checks if written in (check.written, *check.calls))
        return any(not _is_looser(check, lost) for check in alike)

    def has_row(self, versions: Sequence[Entry], value: Term) -> bool:
        return any(value in gain.rows for gain in self._gains_near(versions, must_be_alike=True))

    def take_in(self, entry: Entry) -> bool:
        """Tell whether a test without a partner lives on in the rows or the checks of another."""
        near = list(self._gains_near([entry], must_be_alike=False))
        if entry.noun != "script" and not any(gain.checks or gain.rows for gain in near):
            return False
        behaviour = _glance_at(entry)
        if behaviour.is_cut_short:
            return False
        checks = [check for check in behaviour.checks if not check.is_incidental]
        if entry.noun == "script" and not checks:
            return True
        rows = [row.value for table in behaviour.tables if table.noun != "loop" for row in table.rows]
        if rows and all(self.has_row([entry], row) for row in rows):
            return True
        subjects = {frozenset(check.operands) for gain in near for check in gain.checks}
        if checks and all(frozenset(check.operands) in subjects for check in checks):
            return True
        return any(_has_become_a_row(entry, gain) for gain in near if gain.rows)


def _is_looser(new: Check, old: Check) -> bool:
    """Tell whether a check has a plain number for a bound, which lets more pass than another check's does."""
    for role in new.bounds.keys() & old.bounds.keys():
        now, before = terms.amount(new.bounds[role]), terms.amount(old.bounds[role])
        if (
            now is not None
            and before is not None
            and (now < before if vocabulary.is_floor(role) else now > before)
        ):
            return True
    return False


def _are_alike(first: Entry, second: Entry) -> bool:
    return likeness(_words_of_definition(first), _words_of_definition(second)) >= _LEAST_FOR_A_SPLIT


def _has_become_a_row(entry: Entry, gain: _Gain) -> bool:
    """Tell whether a test is much like another that has gained rows, and those rows say what set it apart."""
    own, other = _words_of_definition(entry), _words_of_definition(gain.entry)
    in_rows = {word.removesuffix(".0") for row in gain.rows for word in words_of(row)}
    apart = set(own) - set(other)
    is_in_rows = any(word in in_rows or word.strip('"') in in_rows for word in apart)
    return is_in_rows and len(set(own) & set(other)) >= _LEAST_LIKENESS * len(set(own))
