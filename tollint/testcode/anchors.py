"""Names the place of an edit without its line number, so that its id survives when lines move."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from tollint.memo import memoized
from tollint.testcode.codebase import Codebase
from tollint.testcode.files import language_of
from tollint.testcode.findings import Finding, Place
from tollint.testcode.program import CodeFile, Definition

_WORD = re.compile(rb"\w+")


class Anchors:
    """Finds what tells each edit of one change from like edits in its file."""

    def __init__(self, old: Codebase, new: Codebase, changed: Iterable[Path]) -> None:
        self._old, self._new = old, new
        self._changed = list(changed)

    def of(self, finding: Finding) -> tuple[str, ...]:
        """Return the definitions that hold an edit or newly use it, and its old lines.

        A `rewritten` edit has no values that could be seen to get worse, so its new code stands for them.
        """
        old_owners, new_owners = (
            _owners(self._old, finding.old_places),
            _owners(self._new, finding.new_places),
        )
        names = set(map(_label, [*old_owners, *new_owners])) or set(finding.tests)
        names.update(label for owner in new_owners for label in self._new_users(owner))
        lines = [_squeezed(_line(self._old.file(path), line)) for path, line in finding.old_places]
        if finding.kind == "rewritten":
            lines += (_squeezed(owner.text) for owner in new_owners)
        return *sorted(names), *lines

    @memoized
    def _new_users(self, helper: Definition) -> set[str]:
        """Name the definitions of both sides that use a helper in an edited line, at any remove."""
        labels = set()
        reached = [helper]
        for definition in reached:
            for path, user in (
                () if definition.is_a_macro_call else self._edited_uses.get(definition.name, ())
            ):
                if user not in reached:
                    reached.append(user)
                if _label(user) in self._old_labels(path):
                    labels.add(_label(user))
        return labels

    @cached_property
    def _edited_uses(self) -> dict[str, list[tuple[Path, Definition]]]:
        """Map each word of the edited lines to the definitions in which it stands there."""
        uses = defaultdict(list)
        for file in filter(None, map(self._new.file, self._changed)):
            for line, owner in _owner_by_line(file).items():
                for word in _WORD.findall(_line(file, line)) if line in file.edited else ():
                    uses[word.decode()].append((file.path, owner))
        return uses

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


def _line(file: CodeFile | None, line: int) -> bytes:
    return b"".join(_lines(file)[line - 1 : line]) if file else b""


@memoized
def _lines(file: CodeFile) -> list[bytes]:
    return file.text.split(b"\n")


def _squeezed(text: bytes) -> str:
    return b"".join(text.split()).decode(errors="replace")
