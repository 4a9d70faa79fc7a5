"""Compares the C++ or Python tests that a change bears on, and then the helpers that none reaches."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from tollint.testcode import vocabulary
from tollint.testcode.change import Change
from tollint.testcode.codebase import Codebase
from tollint.testcode.compare.likeness import Pairing
from tollint.testcode.compare.tests import TOO_MANY_STEPS, Pair, compare_entries, pair_entries
from tollint.testcode.files import Language, language_of
from tollint.testcode.findings import Finding, Place
from tollint.testcode.model import Behaviour, Entry, Request
from tollint.testcode.parse_faults import with_parse_fault
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.python.bytecode import Digests
from tollint.testcode.reach import Reach, reach_of
from tollint.testcode.tracing.entries import Session

_STEPS_FOR_TESTS = 120_000
_STEPS_FOR_HELPERS = 40_000
_STEPS_FOR_USERS = 6_000
_MILD = ("tightened", "unskipped")


class _Side:
    """One side's tests in one language, and the session that traces them."""

    def __init__(
        self, change: Change, language: Language, codebase: Codebase, files: Sequence[CodeFile], reach: Reach
    ) -> None:
        if language == "python":
            from tollint.testcode.python.tests import Python, tests_in

            self.session = Session(codebase, Python(), reach.names)
        else:
            from tollint.testcode.cpp.tests import Cpp, tests_in

            self.session = Session(codebase, Cpp(), reach.names)
        self.tests = [
            test for file in files for test in tests_in(self.session, file, change.shown(file.path))
        ]
        self.changed_files = {file.path: file for file in files if file.path in change.texts}

    def helpers(self, reach: Reach) -> list[Entry]:
        """List the helpers and variables of the changed files that changed, or use something which did."""
        tests = {test.definition for test in self.tests}
        found = []
        for file in self.changed_files.values():
            for helper in self.session.helpers(file):
                is_affected = helper.definition in reach.changed or helper.definition.name in reach.names
                if is_affected and helper.definition not in tests:
                    found.append(helper)
        return found


def _is_reached_from_main(function: Definition, file: CodeFile) -> bool:
    """Tell whether a program's `main` names a function, or names one that does."""
    reached = ["main"]
    for name in reached:
        words = {word for found in file.module.by_name.get(name, ()) for word in found.words}
        reached += (word for word in words if word in file.module.by_name and word not in reached)
    return function.name in reached


def _is_followed(helper: Pair, users: Sequence[Behaviour]) -> bool:
    """Tell whether some tests were traced through the edits of a helper.

    An old branch that none of them takes may be for tests that are out of sight. A new one is for new tests.
    """
    old, new = helper.old.definition, helper.new.definition
    was_followed = any(old in user.followed and old not in user.passed_over for user in users)
    return was_followed and any(new in user.followed for user in users)


class ProgramComparison:
    """The comparison of the changed files in one programming language."""

    def __init__(
        self,
        change: Change,
        language: Language,
        old: Codebase,
        new: Codebase,
        paths: Sequence[Path],
        is_commented_out: Callable[[Place], bool],
    ) -> None:
        self._reach = reach_of(change, old, new, paths)
        self._old = _Side(change, language, old, self._reach.old_files, self._reach)
        self._new = _Side(change, language, new, self._reach.new_files, self._reach)
        self._is_commented_out = is_commented_out
        self._had_folder = change.had_folder
        self._digests = Digests(self._reach.names) if language == "python" else None

    def findings(self) -> list[Finding]:
        """Return what the change does. The steps of tracing are spent on users, tests and helpers in turn."""
        pairing = self._paired_tests()
        affected = [Pair(*pair) for pair in pairing.pairs if self._is_affected(*pair)]
        own = [pair for pair in affected if pair.new.file.path in self._new.changed_files]
        users = [pair for pair in affected if pair.new.file.path not in self._new.changed_files]
        some_users = self._some_of(users)
        pairs, untraced = self._all_of([*own, *some_users], _STEPS_FOR_TESTS)
        gone = [test for test in pairing.old if not self._lives_on_as_a_helper(test)]
        findings = [*compare_entries(pairs, gone, pairing.new, self._is_commented_out), *untraced]
        calls = tuple(f"{test.definition.name}(" for test in gone if not test.definition.is_a_macro_call)
        findings = [finding for finding in findings if not finding.old_value.startswith(calls)]  # said once

        has_all_users = self._reach.has_all_users and len(some_users) == len(users)
        whole = [side for pair in pairs if pair.is_compared_whole for side in (pair.before, pair.after)]
        findings = self._with_helpers(findings, whole if has_all_users else ())
        for path, file in self._new.changed_files.items():
            findings = with_parse_fault(findings, self._old.changed_files.get(path), file)
        return findings

    def _paired_tests(self) -> Pairing[Entry]:
        """Pair the tests. One that is now inside a comment is gone, however like it another may be."""
        kept = {(test.file.path, test.name) for test in self._new.tests}
        in_comments, others = [], []
        for test in self._old.tests:
            first_line = Place(test.file.path, test.definition.lines[0])
            if (test.file.path, test.name) not in kept and self._is_commented_out(first_line):
                in_comments.append(test)
            else:
                others.append(test)
        pairing = pair_entries(others, self._new.tests, lambda test: self._identity(test) or id(test))
        pairing.old += in_comments
        pairing.pairs += (
            (self._blank(entry), entry) for entry in pairing.new if self._is_new_conftest(entry)
        )
        return pairing

    def _is_new_conftest(self, entry: Entry) -> bool:
        """Tell whether a new entry is a `conftest.py` above old tests, which it may keep from running."""
        return entry.file.path.name == "conftest.py" and self._had_folder(entry.file.path.parent)

    def _blank(self, entry: Entry) -> Entry:
        """Return an old version of a new entry, which does nothing."""
        return entry._replace(
            trace=lambda request: self._old.session.behaviour(entry.file, request, lambda _: None)
        )

    def _is_affected(self, old: Entry, new: Entry) -> bool:
        return self._is_touched(old, new) and not self._does_the_same(old, new)

    def _is_touched(self, old: Entry, new: Entry) -> bool:
        if (old.name, old.why_not_run, len(old.parts)) != (new.name, new.why_not_run, len(new.parts)):
            return True
        parts = (*old.parts, *new.parts)
        return old.definition.text != new.definition.text or any(map(self._reach.bears_on, parts))

    def _does_the_same(self, old: Entry, new: Entry) -> bool:
        if old.definition.text == new.definition.text:  # then what it uses has changed, and not only in name
            return False
        identity = self._identity(old)
        return identity is not None and identity == self._identity(new)

    def _identity(self, entry: Entry) -> Hashable | None:
        """Return a key that two versions of a test share only if they do the same. None if that is unsure."""
        digest = self._digests and self._digests.of(entry.file, entry.definition)
        if not digest or any(map(self._reach.bears_on, entry.parts[1:])):
            return None
        home = entry.file.path, entry.name.rpartition("::")[0], entry.definition.owner
        return home, entry.why_not_run, digest, *(part.text for part in entry.parts[1:])

    def _lives_on_as_a_helper(self, test: Entry) -> bool:
        """Tell whether a test has become a helper, with its name or its body, which its file calls."""
        file, body = self._new.changed_files.get(test.file.path), test.definition.text.partition(b"(")[2]
        if file is None or not body:
            return False
        for helper in file.module.every_definition():
            if helper.is_a_macro_call:
                continue
            if helper in self._reach.changed and helper.text.endswith(body):
                return file.text.count(f"{helper.name}(".encode()) > 1
            if helper.name == test.definition.name and language_of(file.path) == "cpp":
                return _is_reached_from_main(helper, file)
        return False

    def _with_helpers(self, findings: Sequence[Finding], users: Sequence[Behaviour]) -> list[Finding]:
        """Add what the helpers do on their own, which may explain an edit that no test was traced to."""
        sure = [finding for finding in findings if finding.reason != TOO_MANY_STEPS]
        more = self._in_helpers(sure, users)
        explained = {place for finding in more if finding.kind not in _MILD for place in finding.new_places}
        unsure = [finding for finding in findings if finding.reason == TOO_MANY_STEPS]
        return [*sure, *(finding for finding in unsure if explained.isdisjoint(finding.new_places)), *more]

    def _in_helpers(self, findings: Sequence[Finding], users: Sequence[Behaviour]) -> list[Finding]:
        """Compare on their own the helpers that no finding is about, and that no test has followed."""
        blamed = {place for finding in findings for place in (*finding.old_places, *finding.new_places)}
        edited: list[Pair] = []
        callers: list[Pair] = []
        for pair in self._paired_helpers():
            lines = (Place(pair.new.file.path, line) for line in pair.new.definition.lines)
            if blamed.isdisjoint(lines) and not _is_followed(pair, users):
                (edited if pair.new.definition in self._reach.changed else callers).append(pair)
        limit = max(_STEPS_FOR_TESTS, self._new.session.steps) + _STEPS_FOR_HELPERS
        pairs, untraced = self._all_of([*edited, *self._some_of(callers)], limit)
        more = [*compare_entries(pairs, [], [], self._is_commented_out), *untraced]
        return [finding for finding in more if blamed.isdisjoint(finding.new_places or finding.old_places)]

    def _paired_helpers(self) -> list[Pair]:
        pairing = Pairing(self._old.helpers(self._reach), self._new.helpers(self._reach))
        pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.definition.text))
        pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.definition.text.partition(b")")[0]))
        pairing.by_key(lambda entry: (entry.file.path, entry.name))
        pairing.by_key(lambda entry: entry.name)
        pairing.pairs += ((self._blank(entry), entry) for entry in pairing.new if self._is_new_switch(entry))
        return [Pair(old, new) for old, new in pairing.pairs if not self._does_the_same(old, new)]

    def _is_new_switch(self, entry: Entry) -> bool:
        """Tell whether a new entry is a member such as `skip_all`, in a class that was there before."""
        file, member = self._old.changed_files.get(entry.file.path), entry.definition
        is_a_switch = member.kind == "variable" and vocabulary.lists_skips(member.name)
        return is_a_switch and file is not None and bool(member.owner) and member.owner in file.module.by_name

    def _some_of(self, users: Sequence[Pair]) -> list[Pair]:
        """Trace unchanged users of changed code, in order, until they have had their share of steps."""
        limit = self._new.session.steps + _STEPS_FOR_USERS
        traced = []
        for pair in users:
            pair.most_steps = _STEPS_FOR_USERS
            if self._new.session.steps < limit and not pair.after.is_cut_short:
                traced.append(pair)
        return traced

    def _all_of(self, pairs: Sequence[Pair], limit: int) -> tuple[list[Pair], list[Finding]]:
        """Trace pairs, the edited ones first, up to a limit. Return those, and a finding for each other."""
        traced, untraced = [], []
        for pair in sorted(pairs, key=lambda pair: pair.new.definition not in self._reach.changed):
            if self._has_steps_left(limit) and pair.after:
                traced.append(pair)
            else:
                too_large = Finding("rewritten", "test", (), (), reason="the change is too large")
                untraced.append(pair.placed(too_large))
        return traced, untraced

    def _has_steps_left(self, limit: int) -> bool:
        """Tell whether both sides are within a limit. The old one goes first, so it may be a test ahead."""
        return self._new.session.steps < limit and self._old.session.steps < limit + Request().most_steps
