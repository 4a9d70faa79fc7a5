"""Tells where a line of a file's old version would stand in its new one."""

from tollint.diff.model import ComparedFile
from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.project.comparison import Comparison
from tollint.syntax import toml
from tollint.tree.base import Tree


def line_after_change(comparison: Comparison, file: ComparedFile, line: int) -> int:
    """Return the new number of an old line. For one that is gone, return that of the line in its place."""
    for old_lines, new_lines in _aligned(comparison, file.old_path or file.path, file.path):
        if line in old_lines and new_lines:
            return min(new_lines.start + line - old_lines.start, new_lines[-1])
        if line in old_lines:
            return max(new_lines.start - 1, 1)
    return 1


@memoized
def _aligned(comparison: Comparison, old_path: str, new_path: str) -> list[tuple[range, range]]:
    """Pair each run of old lines with the new lines that equal or replace it."""
    from rapidfuzz.distance import Levenshtein

    old = _lines(comparison, comparison.old.tree, old_path)
    new = _lines(comparison, comparison.new.tree, new_path)
    return [
        (range(step.src_start + 1, step.src_end + 1), range(step.dest_start + 1, step.dest_end + 1))
        for step in Levenshtein.opcodes(old, new)
    ]


def _lines(comparison: Comparison, tree: Tree, path: str) -> list[bytes]:
    try:
        return tree.read((comparison.start or comparison.workspace.here) / path, toml.MAX_BYTES).splitlines()
    except TollintError:  # the file is deleted
        return []
