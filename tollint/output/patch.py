"""Writes edits of rule files as a unified diff."""

import difflib
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tollint.project.discovery import RuleFile


def patch(edited: Iterable[tuple[RuleFile, RuleFile]]) -> bytes:
    """Make a unified diff, byte for byte, so that `git apply` takes it."""
    lines: list[bytes] = []
    for before, after in edited:
        path = before.shown.encode(errors="surrogateescape")
        old = io.BytesIO(before.content).readlines()
        new = io.BytesIO(after.content).readlines()
        if old != new:
            lines += [b"--- a/%s\n" % path, b"+++ b/%s\n" % path, *_hunks(old, new)]
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


class _Matcher(difflib.SequenceMatcher[bytes]):
    """Aligns lines with rapidfuzz, since difflib's own search takes many seconds on thousands of rules."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        self._old = old
        self._new = new

    def get_opcodes(self) -> list[Any]:
        from rapidfuzz.distance import Indel

        return Indel.opcodes(self._old, self._new).as_list()


def _hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[bytes]:
    """Yield the lines of the hunks that turn `old` into `new`."""
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        _, old_start, _, new_start, _ = hunk[0]
        _, _, old_end, _, new_end = hunk[-1]
        yield b"@@ -%s +%s @@\n" % (_range(old_start, old_end), _range(new_start, new_end))
        added: list[bytes] = []
        for action, old_from, old_to, new_from, new_to in hunk:
            if action == "equal":
                yield from added  # after the lines that they replace
                yield from (b" " + line for line in old[old_from:old_to])
                added = []
            else:
                yield from (b"-" + line for line in old[old_from:old_to])
                added += (b"+" + line for line in new[new_from:new_to])
        yield from added


def _range(start: int, end: int) -> bytes:
    """Return a range of lines as a hunk's header writes it: the first line, and how many."""
    return b"%d,%d" % (start + 1 if end > start else start, end - start)
