"""Finds the C++ or Python tests and helpers that a change bears on, and compares those.

Only the tests that mention something which changed are traced. For a changed helper that no changed file
uses, a few of its users are looked up. What no test is seen to reach is compared on its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from tollint.testcode import vocabulary
from tollint.testcode.change import Change
from tollint.testcode.codebase import Codebase
from tollint.testcode.compare.likeness import Pairing
from tollint.testcode.compare.tests import Pair, compare_entries, pair_entries
from tollint.testcode.files import Language, language_of
from tollint.testcode.findings import Finding, Place
from tollint.testcode.model import Entry
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.tracing.entries import Session

MOST_USERS = 6
_MOST_STEPS = 120_000
_STEPS_FOR_HELPERS = 40_000
_STEPS_FOR_USERS = 6_000
_RUN_BY_THE_FRAMEWORK = re.compile(r"(?i)(set_?up|tear_?down)\w*|__init__|operator\(\)|__call__|pytestmark")
_OF_WEIGHT = re.compile(rb"(?i)\d\.\d|\de-\d|expect|assert|check|skip|return|test|disabl")


class _Side:
    """One side's files in one language."""

    def __init__(
        self, codebase: Codebase, language: Language, shown: Callable[[Path], str], affected: Collection[str]
    ) -> None:
        if language == "python":
            from tollint.testcode.python.tests import Python, tests_in

            self.session = Session(codebase, Python(), affected)
        else:
            from tollint.testcode.cpp.tests import Cpp, tests_in

            self.session = Session(codebase, Cpp(), affected)
        self._tests_in, self._shown = tests_in, shown
        self.files: list[CodeFile] = []
        self.tests: list[Entry] = []

    def add(self, paths: Iterable[Path]) -> None:
        for file in filter(None, map(self.session.codebase.file, paths)):
            self.files.append(file)
            self.tests += self._tests_in(self.session, file, self._shown(file.path))

    def definitions(self) -> Iterator[tuple[CodeFile, Definition]]:
        for file in self.files:
            yield from ((file, definition) for definition in file.module.every_definition())


class CodeComparison:
    """The comparison of the files in one programming language."""

    def __init__(
        self, change: Change, language: Language, old: Codebase, new: Codebase, paths: Sequence[Path]
    ) -> None:
        self._change, self._language = change, language
        self._affected: set[str] = set()
        self._old, self._new = (_Side(side, language, change.shown, self._affected) for side in (old, new))
        self._old.add(paths)
        self._new.add(paths)
        self._changed = self._changed_definitions()

    def findings(self, is_commented_out: Callable[[Place], bool]) -> list[Finding]:
        users, is_complete = self._users()
        self._old.add(users)
        self._new.add(users)
        names = self._affected_names()
        self._affected.update(names)
        kept = {(entry.file.path, entry.name) for entry in self._new.tests}
        in_comments = [
            entry
            for entry in self._old.tests
            if (entry.file.path, entry.name) not in kept
            and is_commented_out(Place(entry.file.path, entry.definition.lines[0]))
        ]
        pairing = pair_entries(
            [entry for entry in self._old.tests if entry not in in_comments], self._new.tests
        )
        affected = [Pair(*pair) for pair in pairing.pairs if self._is_affected(*pair, names)]
        in_users = [pair for pair in affected if pair.new.file.path not in self._change.texts]
        traced = self._within_budget(in_users)
        is_complete = is_complete and len(traced) == len(in_users)
        pairs = [pair for pair in affected if pair not in in_users] + traced
        pairs, untraced = self._within_limit(pairs, _MOST_STEPS)
        gone = [*in_comments, *(entry for entry in pairing.old if not self._lives_on_as_a_helper(entry))]
        findings = [*compare_entries(pairs, gone, pairing.new, is_commented_out), *untraced]

        followed = {found for pair in pairs for found in pair.before.followed | pair.after.followed}
        blamed = {place for finding in findings for place in (*finding.old_places, *finding.new_places)}
        helpers = [
            pair
            for pair in self._changed_helpers(names)
            if self._is_unseen(pair, followed, blamed, is_complete)
        ]
        callers = [pair for pair in helpers if pair.new.definition not in self._changed]
        helpers = [pair for pair in helpers if pair not in callers] + self._within_budget(callers)
        helpers, untraced = self._within_limit(helpers, _MOST_STEPS + _STEPS_FOR_HELPERS)
        more = [*compare_entries(helpers, [], [], is_commented_out), *untraced]
        findings += (
            finding for finding in more if blamed.isdisjoint(finding.new_places or finding.old_places)
        )
        unreadable = list(self._unreadable())
        return [
            *(finding for finding in findings if not self._is_lost_to_the_parser(finding, unreadable)),
            *unreadable,
        ]

    def _is_lost_to_the_parser(self, finding: Finding, unreadable: Sequence[Finding]) -> bool:
        """Tell whether a test or a check seems to be gone only because the new version does not parse."""
        faults = [place for fault in unreadable for place in fault.new_places if place.path == finding.path]
        if (
            not faults
            or finding.kind not in ("dropped", "uncompared")
            or finding.how
            or not finding.old_places
        ):
            return False
        file, line = self._old.session.codebase.file(finding.path), finding.old_places[0].line
        return file is not None and (line not in file.edited or abs(line - faults[0].line) <= 2)

    def _within_limit(self, pairs: Sequence[Pair], most_steps: int) -> tuple[list[Pair], list[Finding]]:
        """Trace tests, the edited ones first, up to the limit for a whole change, and name the rest."""
        traced, left = [], []
        for pair in sorted(pairs, key=lambda pair: pair.new.definition not in self._changed):
            if self._new.session.steps < most_steps and pair.after:
                traced.append(pair)
            else:
                left.append(
                    pair.placed(Finding("rewritten", "test", (), (), reason="the change is too large"))
                )
        return traced, left

    def _lives_on_as_a_helper(self, test: Entry) -> bool:
        """Tell whether a test has become a helper of another name, which its file calls."""
        file, body = self._new.session.codebase.file(test.file.path), test.definition.text.partition(b"(")[2]
        for helper in file.module.every_definition() if file and body else ():
            if helper in self._changed and helper.kind == "function" and helper.text.endswith(body):
                return (
                    file is not None
                    and file.text.count(f"{helper.name}(".encode()) > 1
                    and not helper.arguments
                )
        return False

    def _within_budget(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Trace unchanged users of changed code, in order, until they have had their share of steps."""
        limit = self._new.session.steps + _STEPS_FOR_USERS
        traced = []
        for pair in pairs:
            pair.most_steps = _STEPS_FOR_USERS
            if self._new.session.steps < limit and not pair.after.is_cut_short:
                traced.append(pair)
        return traced

    def _changed_definitions(self) -> dict[Definition, CodeFile]:
        """Return the definitions that the other side does not have as they are, each with its file."""

        def key(file: CodeFile, definition: Definition) -> object:
            return file.path, definition.full_name, definition.text, definition.condition

        before, after = (
            Counter(key(*found) for found in side.definitions()) for side in (self._old, self._new)
        )
        changed = {}
        for side in (self._old, self._new):
            for file, definition in side.definitions():
                if before[key(file, definition)] != after[key(file, definition)]:
                    changed[definition] = file
        return changed

    def _names_of(self, definition: Definition) -> set[str]:
        """Return the names by which a definition is used. For some members that is their class's."""
        if (
            definition.kind == "function"
            and vocabulary.makes_data(definition.name)
            and not _may_judge(definition)
        ):
            return set()
        is_implicit = definition.name in ("", definition.owner) or _RUN_BY_THE_FRAMEWORK.fullmatch(
            definition.name
        )
        return {definition.owner or definition.name} if is_implicit else {definition.name}

    def _affected_names(self) -> set[str]:
        """Return the names of what changed, and of all that uses it."""
        tests = {entry.definition for side in (self._old, self._new) for entry in side.tests}
        names = {
            name
            for definition in self._changed
            if not definition.arguments or definition.kind == "macro"
            for name in self._names_of(definition)
        }
        for old, new in zip(self._old.files, self._new.files, strict=False):
            if old.path == new.path:
                names.update(name for name, _ in old.module.imports.items() ^ new.module.imports.items())
        rest = [
            found
            for side in (self._old, self._new)
            for _, found in side.definitions()
            if found not in tests or not found.arguments
        ]
        rest = [found for found in rest if found.kind != "statement"]
        more = names - {""}
        while more:
            using = [found for found in rest if _mentions(found, more)]
            more = {name for found in using for name in self._names_of(found)} - names
            names |= more
        return names - {""}

    def _is_affected(self, old: Entry, new: Entry, names: set[str]) -> bool:
        if (old.name, old.why_not_run, len(old.parts)) != (new.name, new.why_not_run, len(new.parts)):
            return True
        if old.definition.text != new.definition.text:
            return True
        return any(part in self._changed or _mentions(part, names) for part in (*old.parts, *new.parts))

    def _users(self) -> tuple[list[Path], bool]:
        """List some unchanged files that use a changed helper, and tell whether there are no more."""
        with_tests = {entry.file.path for entry in self._new.tests if entry.noun == "test"}
        kept = {(file.path, found.full_name) for file, found in self._new.definitions()}
        names: dict[Path, set[str]] = defaultdict(set)
        for file, definition in self._old.definitions():
            is_shared = file.path not in with_tests and file.path.suffix not in (
                ".cpp",
                ".cc",
                ".cu",
                ".c",
                ".cxx",
            )
            if is_shared and definition in self._changed and (file.path, definition.full_name) in kept:
                names[file.path] |= {definition.owner or name for name in self._names_of(definition) if name}
        users: dict[Path, None] = {}
        for path in names:
            if names[path] and len(users) <= MOST_USERS:
                found = self._change.users_of(self._with_users_in(path, names[path]), path)
                users |= {
                    user: None
                    for user in found
                    if user not in self._change.texts and language_of(user) == self._language
                }
        return list(users)[:MOST_USERS], len(users) <= MOST_USERS

    def _with_users_in(self, path: Path, names: set[str]) -> set[str]:
        """Add to some names those of the definitions in the same file that use them."""
        own = [
            found
            for file, found in self._old.definitions()
            if file.path == path and found.kind != "statement"
        ]
        more = names
        while more:
            more = {found.owner or found.name for found in own if _mentions(found, more)} - names
            names = names | more
        return names

    def _changed_helpers(self, names: set[str]) -> list[Pair]:
        """Pair the helpers and variables that changed, or that use something which did."""
        sides = []
        for side in (self._old, self._new):
            tests = {entry.definition for entry in side.tests}
            files = [file for file in side.files if file.path in self._change.texts]
            helpers = [entry for file in files for entry in side.session.helpers(file)]
            sides.append(
                [
                    entry
                    for entry in helpers
                    if entry.definition not in tests
                    and (entry.definition in self._changed or entry.definition.name in names)
                ]
            )
        pairing = Pairing(*sides)
        pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.definition.text))
        pairing.by_key(lambda entry: (entry.file.path, entry.name, entry.definition.text.partition(b")")[0]))
        pairing.by_key(lambda entry: (entry.file.path, entry.name))
        pairing.by_key(lambda entry: entry.name)
        return [Pair(*pair) for pair in pairing.pairs]

    def _is_unseen(
        self, pair: Pair, followed: set[Definition], blamed: set[Place], is_complete: bool
    ) -> bool:
        """Tell whether the tests that were traced may have missed what a change does to a helper."""
        path, definition = pair.new.file.path, pair.new.definition
        if any(Place(path, line) in blamed for line in definition.lines):
            return False
        return not is_complete or not followed >= {pair.old.definition, definition}

    def _unreadable(self) -> Iterator[Finding]:
        """Report a file that no longer parses, and edited lines of weight that the parser could not read.

        Much real C++ has some macro that the parser stumbles on, far from any edit.
        """
        for path in self._change.texts:
            old, new = (side.session.codebase.file(path) for side in (self._old, self._new))
            if language_of(path) != self._language or new is None:
                continue
            is_python = self._language == "python"
            is_worse = len(new.module.unreadable) > len(old.module.unreadable) if old else is_python
            old_lines = _unreadable_edits(old, all_count=is_python) if old else []
            new_lines = _unreadable_edits(new, all_count=is_python or is_worse)
            if is_worse and new.module.unreadable and (is_python or not (old and old.module.unreadable)):
                new_lines = new_lines or [new.module.unreadable[0].start]
            if (old_lines or new_lines) and (old or is_worse):
                old_places, new_places = (
                    tuple(Place(path, line) for line in lines[:1]) for lines in (old_lines, new_lines)
                )
                yield Finding("rewritten", "file", old_places, new_places, reason="it does not parse there")


def _unreadable_edits(file: CodeFile, *, all_count: bool) -> list[int]:
    unreadable = {line for span in file.module.unreadable for line in span}
    lines = file.text.split(b"\n")
    return [
        line
        for line in sorted(unreadable.intersection(file.edited))
        if all_count or _OF_WEIGHT.search(lines[line - 1])
    ]


def _may_judge(definition: Definition) -> bool:
    return any(vocabulary.is_tolerance(word) or vocabulary.is_skip(word) for word in definition.words)


def _mentions(definition: Definition, names: Collection[str]) -> bool:
    if (
        len(names) < 5
        and not any(name.encode() in definition.text for name in names)
        and not definition.condition.args
    ):
        return False
    return not definition.words.isdisjoint(names)
