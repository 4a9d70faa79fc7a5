"""Names the place of an edit without its line number, so that its id survives when lines move."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from tollint.memo import memoized
from tollint.testcode.codebase import Codebase
from tollint.testcode.files import language_of
from tollint.testcode.findings import Finding, Place, unformatted
from tollint.testcode.program import CodeFile, Definition

_WORD = re.compile(rb"\w+")
_MUTATORS = b"add|append|clear|discard|emplace_back|erase|extend|insert|pop|push_back|remove|update"
_ASSIGNED = re.compile(rb"^[\w\s:<>*&]*?(\w+)\s*(?:(?:\[.*\]\s*)?[|&+-]?=(?!=)|\.(?:%s)\()" % _MUTATORS)
_STRING = rb"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_STRING_OR_COMMENT = {"python": re.compile(_STRING + rb"|#.*"), "cpp": re.compile(_STRING + rb"|//.*")}


class Anchors:
    """Finds what tells each edit of one change from like edits in its file."""

    def __init__(self, old: Codebase, new: Codebase, changed: Iterable[Path]) -> None:
        self._old, self._new = old, new
        self._changed = list(changed)

    def of(self, finding: Finding) -> tuple[str, ...]:
        """Return the definitions that hold or newly use an edit, its old lines, and what can worsen it."""
        old_owners = _owners(self._old, finding.old_places)
        new_owners = _owners(self._new, finding.new_places)
        names = set(map(_label, [*old_owners, *new_owners])) or set(finding.tests)
        names.update(label for owner in new_owners for label in self._new_users(owner))
        lines = [_squeezed(_line(self._old.file(path), line)) for path, line in finding.old_places]
        if finding.is_a_skip or finding.subject == "guard":
            lines += self._code_of_skip(finding, new_owners)
        if finding.kind == "rewritten":  # it has no values that could be seen to get worse
            lines += (
                _squeezed(owner.text) for owner in new_owners or self._successors(finding.path, old_owners)
            )
        return *sorted(names), *lines

    def _successors(self, path: Path, former: Sequence[Definition]) -> list[Definition]:
        """List the new definitions of a file that have the names of some old ones."""
        file, labels = self._new.file(path), set(map(_label, former))
        if not (file and labels):
            return []
        return [found for found in file.module.every_definition() if _label(found) in labels]

    def _code_of_skip(self, finding: Finding, owners: Sequence[Definition]) -> list[str]:
        """List a skip's new code without its reason, the line before which it stands, and what it uses."""
        file = self._new.file(finding.path)
        if not (file and owners):
            return []
        lines = sorted({number for _, line in finding.new_places for number in _edited_run(file, line)})
        code = b"\n".join(_code_in(file, line) for line in lines)
        next_lines = sorted({_squeezed(_next_old_line(file, line)) for line in lines})
        without_reason = _squeezed(code).replace(f'"{unformatted(finding.reason)}"', "")
        return [
            without_reason,
            *next_lines,
            *self._edits_behind(finding.condition.encode() + b" " + code, owners),
        ]

    def _edits_behind(self, code: bytes, owners: Sequence[Definition]) -> list[str]:
        """List the edited lines that give a value to the names in some code, at any remove."""
        found = set()
        words = list(dict.fromkeys(_WORD.findall(code)))
        for word in words:
            for owner, text in self._edited_lines_by_name.get(word, ()):
                is_its_definition = owner.name.encode() == word and owner not in owners
                is_in_scope = owner.kind == "variable" or (
                    owner in owners and word in _ASSIGNED.findall(text)
                )
                if is_its_definition or is_in_scope:
                    found.add(_squeezed(text))
                    words += (other for other in dict.fromkeys(_WORD.findall(text)) if other not in words)
        return sorted(found)

    @cached_property
    def _definitions(self) -> list[tuple[CodeFile, Definition]]:
        """The definitions in the new versions of the changed files."""
        files = filter(None, map(self._new.file, self._changed))
        return [(file, owner) for file in files for owner in dict.fromkeys(_owner_by_line(file).values())]

    @cached_property
    def _edited_lines_by_name(self) -> dict[bytes, list[tuple[Definition, bytes]]]:
        """Map each name to the edited lines of its definition, and to those that assign to it."""
        by_name = defaultdict(list)
        for file, owner in self._definitions:
            own_name = [] if owner.is_a_macro_call else [owner.name.encode()]
            for text in filter(bytes.strip, _edited_lines(file, owner)):
                for name in (*own_name, *_ASSIGNED.findall(text)):
                    by_name[name].append((owner, text))
        return by_name

    @memoized
    def _new_users(self, helper: Definition) -> set[str]:
        """Name the definitions of both sides that use a helper in an edited line, at any remove."""
        labels = set()
        reached = [helper]
        for definition in reached:
            for path, user in () if definition.is_a_macro_call else self._edited_uses(definition.name):
                if user not in reached:
                    reached.append(user)
                if _label(user) in self._old_labels(path):
                    labels.add(_label(user))
        return labels

    @memoized
    def _edited_uses(self, name: str) -> list[tuple[Path, Definition]]:
        """List the definitions that have a name in an edited line, each with its file."""
        return [
            (file.path, owner)
            for file, owner in self._definitions
            if name in owner.words and name.encode() in _WORD.findall(b" ".join(_edited_lines(file, owner)))
        ]

    @memoized
    def _old_labels(self, path: Path) -> set[str]:
        file = self._old.file(path)
        return set(map(_label, file.module.every_definition())) if file else set()


def _label(definition: Definition) -> str:
    return " ".join([definition.full_name, *definition.arguments])


def _owners(side: Codebase, places: Sequence[Place]) -> list[Definition]:
    found = [_owner_by_line(file).get(line) for path, line in places if (file := side.file(path))]
    return list(dict.fromkeys(filter(None, found)))


@memoized
def _owner_by_line(file: CodeFile) -> dict[int, Definition]:
    """Map each line to the innermost definition that holds it. CMake and YAML files have none."""
    if language_of(file.path) not in ("cpp", "python"):
        return {}
    return {line: definition for definition in file.module.every_definition() for line in definition.lines}


@memoized
def _edited_lines(file: CodeFile, owner: Definition) -> list[bytes]:
    """List the code of a definition's edited lines, less those of its members. An assignment is whole."""
    texts = []
    for line in owner.lines:
        if line in file.edited and _owner_by_line(file)[line] is owner:
            run = _edited_run(file, line) if _ASSIGNED.match(_code_in(file, line)) else [line]
            texts.append(b" ".join(_code_in(file, number) for number in run))
    return texts


def _edited_run(file: CodeFile, line: int) -> range:
    """Return the lines of the statement at an edited line, as far as they are edited too."""
    stop, depth, code = line, 0, b""
    while stop == line or (stop in file.edited and (depth > 0 or code.rstrip().endswith(b":"))):
        code = _code_in(file, stop)
        depth += sum(map(code.count, b"([{")) - sum(map(code.count, b")]}"))
        stop += 1
    return range(line, stop)


def _next_old_line(file: CodeFile, start: int) -> bytes:
    """Return the first line of code from `start` on that the old side has too, within its definition."""
    owner = _owner_by_line(file).get(start)
    kept = (line for line in range(start, owner.lines.stop if owner else start) if line not in file.edited)
    return next(filter(bytes.strip, (_code_in(file, line) for line in kept)), b"")


def _code_in(file: CodeFile, line: int) -> bytes:
    """Return a line without its comment."""
    pattern = _STRING_OR_COMMENT["python" if language_of(file.path) == "python" else "cpp"]
    return pattern.sub(rb"\1", _line(file, line))


def _line(file: CodeFile | None, line: int) -> bytes:
    return b"".join(file.lines[line - 1 : line]) if file else b""


def _squeezed(text: bytes) -> str:
    return unformatted(text.decode(errors="replace"))
