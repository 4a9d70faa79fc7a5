"""A change to test code: its files, its edited lines, and the lines that it puts into comments."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.memo import memoized
from tollint.testcode.cpp_comments import without_comments
from tollint.testcode.files import TestCode, language_of
from tollint.testcode.findings import Place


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
    had_folder: Callable[[Path], bool]
    """Tells whether the old side has a folder."""


def edited_lines(path: Path, old: bytes, new: bytes) -> tuple[set[int], set[int]]:
    """Return the lines that only the old text has, and those of only the new one.

    Indentation does not count. A line of C++ that a comment now hides is gone, though its text is there.
    """
    from rapidfuzz.distance import Indel

    before, after = ([line.strip() for line in _code(path, text).split(b"\n")] for text in (old, new))
    gone: set[int] = set()
    come: set[int] = set()
    for step in Indel.opcodes(before, after):
        if step.tag != "equal":
            gone.update(range(step.src_start + 1, step.src_end + 1))
            come.update(range(step.dest_start + 1, step.dest_end + 1))
    return gone, come


def _code(path: Path, text: bytes) -> bytes:
    return without_comments(text) if language_of(path) == "cpp" else text


class Comments:
    """Knows which old lines came back inside a comment."""

    def __init__(self, texts: Mapping[Path, tuple[bytes, bytes]]) -> None:
        self._texts = texts

    def has(self, place: Place) -> bool:
        if place.path not in self._texts:
            return False
        lines, old_comments, new_comments = self._read(place.path)
        code = b"".join(b"".join(lines[place.line - 1 : place.line]).split()).rstrip(b",")
        return len(code) > 1 and new_comments.count(code) > old_comments.count(code)

    @memoized
    def _read(self, path: Path) -> tuple[list[bytes], bytes, bytes]:
        """Return the old lines of code, and each side's lines that have a comment, without their spaces."""
        old, new = self._texts[path]
        return _code(path, old).split(b"\n"), _commented_lines(path, old), _commented_lines(path, new)


def _commented_lines(path: Path, text: bytes) -> bytes:
    lines = text.split(b"\n")
    if language_of(path) == "cpp":
        commented = [
            line for line, code in zip(lines, _code(path, text).split(b"\n"), strict=True) if not code.strip()
        ]
    else:
        commented = [line for line in lines if line.lstrip().startswith(b"#")]
    return b"\n".join(b"".join(line.split()) for line in commented)
