"""Tells which library of a repository a rule file belongs to, and where that library's C++ tests are."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from tollint.errors import TollintError
from tollint.tree.base import MIB, Tree

CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".hip", ".cu", ".cpp.in")

_DECLARES_TESTS = re.compile(rb"^\s*(TEST|TEST_F|TEST_P|TYPED_TEST|TYPED_TEST_P)\s*\(", re.MULTILINE)
_HOLDS_LIBRARIES = re.compile(r"projects|shared|libs|libraries|packages|components|.*providers")
_PART_OF_A_LIBRARY = re.compile(r"(?i)(.*[_-]|g|unit)?test(s|ing)?|clients?|src")
_VENDORED = re.compile(r"(?i)(third|3rd)[_-]?party|extern(al)?|vendor|_?deps|googletest")


def libraries_of(rule_files: Collection[Path], code: Sequence[Path], root: Path) -> dict[Path, Path]:
    """Map each rule file to its library: the nearest folder with C++ that is not a mere `test` or `src`."""
    parents = {path.parent for path in code}
    with_code = {folder for parent in parents for folder in (parent, *parent.parents)}
    with_own_code = {_above_tests(parent, root) for parent in parents}
    starts = {path: _above_tests(path.parent, root) for path in rule_files}

    def is_library(folder: Path) -> bool:
        """Tell whether the search upwards ends at a folder."""
        if folder in with_code or folder == root:
            return True
        above = folder.parent
        if _HOLDS_LIBRARIES.fullmatch(above.relative_to(root).name):
            return True
        if above in with_own_code:
            return False
        # The folder above would also take in the rule files of another library.
        return any(above in other.parents and not other.is_relative_to(folder) for other in starts.values())

    libraries = {}
    for path, folder in starts.items():
        while not is_library(folder):
            folder = folder.parent
        libraries[path] = folder
    return libraries


def _above_tests(folder: Path, root: Path) -> Path:
    """Return the part of a folder's path that comes before a name such as `test` or `src`."""
    library = root
    for name in folder.relative_to(root).parts:
        is_a_library = library != root and _HOLDS_LIBRARIES.fullmatch(library.name)
        if _PART_OF_A_LIBRARY.fullmatch(name) and not is_a_library:
            break
        library /= name
    return library


def is_vendored(path: Path, root: Path) -> bool:
    return any(map(_VENDORED.fullmatch, path.parent.relative_to(root).parts))


def folders_with_tests(tree: Tree, code: Sequence[Path], around: Path) -> set[Path]:
    """Find the files and folders directly in a folder that hold tests, at any depth."""
    depth = len(around.parts)
    found: set[Path] = set()
    for path in code:
        if path.parts[:depth] == around.parts:
            top = around / path.parts[depth]
            if top not in found and _has_tests(tree, path):
                found.add(top)
    return found


def _has_tests(tree: Tree, path: Path) -> bool:
    try:
        return bool(_DECLARES_TESTS.search(tree.read(path, 16 * MIB)))
    except TollintError:
        return False
