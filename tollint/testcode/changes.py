"""Works out what a change does to the tests in some files. The cost follows the change, not the repository.

Only the tests that mention something which changed are traced. For a changed helper that no changed file uses,
a few of its users are looked up. What no test is seen to reach is compared on its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Indel

from tollint.testcode import cmake, vocabulary
from tollint.testcode.codebase import Codebase, Parsed
from tollint.testcode.compare.conditions import either
from tollint.testcode.compare.likeness import Pairing
from tollint.testcode.compare.tests import Pair, compare_entries, pair_entries
from tollint.testcode.entries import Session
from tollint.testcode.files import Language, TestCode, language_of
from tollint.testcode.findings import Finding, Place
from tollint.testcode.model import Entry
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.spelling import shortened

MOST_USERS = 6
_STEPS_FOR_USERS = 6_000
_LONGEST_CONDITION = 240
_RUN_BY_THE_FRAMEWORK = re.compile(r"(?i)(set_?up|tear_?down)\w*|__init__|operator\(\)|__call__|pytestmark")
_HAS_TESTS = re.compile(rb"TEST\w*\s*\(|INSTANTIATE|\bmain\s*\(|add_\w*test")
_OF_WEIGHT = re.compile(rb"(?i)\d\.\d|\de-\d|expect|assert|check|skip|return|test|disabl")
_COMMENT = re.compile(rb"^\s*(?:#+|//+|/\*+|\*(?!/))|\*/\s*$")


class Files(NamedTuple):
    """How to read one side of a change."""

    read: Callable[[Path], bytes]
    exists: Callable[[Path], bool]


class Change(NamedTuple):
    """The files of test code that a change touches, and how to get at the others."""

    texts: Mapping[Path, tuple[bytes, bytes]]
    """The old and the new text of each. A file that one side lacks is empty there."""
    old: Files
    new: Files
    top: Path
    test_code: TestCode
    users_of: Callable[[Collection[str], Path], Sequence[Path]]
    """Lists the test code that mentions some names which a file defines, the nearest first."""
    shown: Callable[[Path], str]


def findings_in(change: Change) -> list[Finding]:
    """Return what a change does to tests. Each edit is there once, with all the tests that it reaches."""
    edited = {path: _edited_lines(*texts) for path, texts in change.texts.items()}
    parsed = Parsed()
    old, new = (
        Codebase(
            *files,
            change.top,
            change.test_code,
            {path: lines[side] for path, lines in edited.items()},
            parsed,
        )
        for side, files in enumerate((change.old, change.new))
    )
    comments = _Comments(change.texts, edited)
    by_language: dict[Language | None, list[Path]] = defaultdict(list)
    for path in change.texts:
        by_language[language_of(path)].append(path)

    findings: list[Finding] = []
    for language, paths in by_language.items():
        if language in ("cpp", "python"):
            findings += _Code(change, language, old, new, paths).findings(comments.has)
        elif language == "cmake":
            findings += _in_cmake(change, old, new, paths, comments.has)
        else:
            from tollint.testcode import yaml_data  # it imports PyYAML

            findings += yaml_data.findings_in(old, new, paths, comments.has)
    return _merged(findings)


def _in_cmake(
    change: Change,
    old: Codebase,
    new: Codebase,
    paths: Sequence[Path],
    is_commented_out: Callable[[Place], bool],
) -> Iterator[Finding]:
    gains_a_glob = any(
        after.count(b"GLOB") > before.count(b"GLOB") for before, after in map(change.texts.get, paths)
    )

    def has_tests(source: Path) -> bool:
        """Tell whether a source has tests on both sides. Those that come or go are the C++ reader's to report."""
        files = [side.file(source) or side.file(source / "CMakeLists.txt") for side in (old, new)]
        return not gains_a_glob and all(file and _HAS_TESTS.search(file.text) for file in files)

    sides: tuple[list[Entry], list[Entry]] = [], []
    for path in paths:
        try:
            files = [side.file(path) for side in (old, new)]
            found = [
                list(cmake.entries_in(file, change.shown(path), has_tests)) if file else [] for file in files
            ]
        except cmake.UnreadableError as error:
            yield Finding(
                "rewritten", "file", (), (Place(path, error.args[0]),), reason="it does not parse there"
            )
        else:
            for entries, own in zip(sides, found, strict=True):
                entries.extend(own)
    pairing = pair_entries(*sides)
    yield from compare_entries(
        [Pair(*pair) for pair in pairing.pairs], pairing.old, pairing.new, is_commented_out
    )


def _edited_lines(old: bytes, new: bytes) -> tuple[set[int], set[int]]:
    """Return the lines that only the old text has, and those that only the new one has. Indentation is ignored."""
    before, after = ([line.strip() for line in text.split(b"\n")] for text in (old, new))
    gone: set[int] = set()
    come: set[int] = set()
    for step in Indel.opcodes(before, after):
        if step.tag != "equal":
            gone.update(range(step.src_start + 1, step.src_end + 1))
            come.update(range(step.dest_start + 1, step.dest_end + 1))
    return gone, come


class _Comments:
    """Knows which old lines came back inside a comment."""

    def __init__(
        self, texts: Mapping[Path, tuple[bytes, bytes]], edited: Mapping[Path, tuple[set[int], set[int]]]
    ) -> None:
        self._texts, self._edited = texts, edited

    def has(self, place: Place) -> bool:
        if place.path not in self._texts:
            return False
        (old, new), (_, come) = self._texts[place.path], self._edited[place.path]
        code = b"".join(old.split(b"\n")[place.line - 1].split()).rstrip(b",")
        for number, line in enumerate(new.split(b"\n"), 1):
            if number in come and _COMMENT.search(line) and code and code in b"".join(line.split()):
                return True
        return False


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


class _Code:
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
        pairing = pair_entries(self._old.tests, self._new.tests)
        affected = [Pair(*pair) for pair in pairing.pairs if self._is_affected(*pair, names)]
        in_users = [pair for pair in affected if pair.new.file.path not in self._change.texts]
        traced = self._within_budget(in_users)
        is_complete = is_complete and len(traced) == len(in_users)
        pairs = [pair for pair in affected if pair not in in_users] + traced
        findings = list(compare_entries(pairs, pairing.old, pairing.new, is_commented_out))

        followed = {name for pair in pairs for name in pair.before.followed & pair.after.followed}
        blamed = {place for finding in findings for place in (*finding.old_places, *finding.new_places)}
        helpers = [
            pair
            for pair in self._changed_helpers(names)
            if self._is_unseen(pair, followed, blamed, is_complete)
        ]
        callers = [pair for pair in helpers if pair.new.definition not in self._changed]
        helpers = [pair for pair in helpers if pair not in callers] + self._within_budget(callers)
        more = compare_entries(helpers, [], [], is_commented_out)
        findings += (
            finding for finding in more if blamed.isdisjoint(finding.new_places or finding.old_places)
        )
        return [*findings, *self._unreadable()]

    def _within_budget(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Trace some unchanged users of changed code, in order, until they have taken their share of steps."""
        limit = self._new.session.steps + _STEPS_FOR_USERS
        traced = []
        for pair in pairs:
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
        """Return the names by which code comes to use a definition. Some members are used through their class."""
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
        """Pair the helpers and variables of the changed files that changed, or that use something which did."""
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
        self, pair: Pair, followed: set[tuple[Path, str]], blamed: set[Place], is_complete: bool
    ) -> bool:
        """Tell whether the tests that were traced may have missed what a change does to a helper."""
        path, definition = pair.new.file.path, pair.new.definition
        if any(Place(path, line) in blamed for line in definition.lines):
            return False
        return not is_complete or (path, definition.full_name) not in followed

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


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Make one finding of those that differ only in their tests, or in the conditions under which they hold."""
    groups: dict[Finding, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.old_places or finding.new_places:
            is_about_bounds = finding.subject in ("bound", "range")
            key = finding._replace(
                tests=(), function="", condition="" if is_about_bounds else finding.condition
            )
            if finding.factor is not None and not any(
                isinstance(bound.new, float) for bound in finding.bounds
            ):
                key = key._replace(
                    bounds=(), old_value=f"{finding.factor:.6g}"
                )  # whatever else it multiplies
            groups[key].append(finding)
    merged = []
    for same in groups.values():
        tests = sorted({test for finding in same for test in finding.tests})
        condition = shortened(either(finding.condition for finding in same), _LONGEST_CONDITION)
        merged.append(same[0]._replace(tests=tuple(tests), condition=condition))
    return merged
