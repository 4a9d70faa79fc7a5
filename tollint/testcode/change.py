"""A change to test code: its files, its edited lines, and the lines that it puts into comments."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.testcode.files import TestCode
from tollint.testcode.findings import Place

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


def edited_lines(old: bytes, new: bytes) -> tuple[set[int], set[int]]:
    """Return the lines that only the old text has, and those of only the new one, indentation apart."""
    from rapidfuzz.distance import Indel

    before, after = ([line.strip() for line in text.split(b"\n")] for text in (old, new))
    gone: set[int] = set()
    come: set[int] = set()
    for step in Indel.opcodes(before, after):
        if step.tag != "equal":
            gone.update(range(step.src_start + 1, step.src_end + 1))
            come.update(range(step.dest_start + 1, step.dest_end + 1))
    return gone, come


class Comments:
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
