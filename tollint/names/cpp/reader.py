"""Joins the C++ files below some roots into one source of names."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from tollint.names.cpp.gaps import CodePlace, Gaps
from tollint.names.cpp.googletest import Registry
from tollint.names.cpp.preprocessor import UNIT_SUFFIXES, read_declarations
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.text import decoded
from tollint.names.model import NameSource
from tollint.tree.base import MIB, Tree, shown

SUFFIXES = (*UNIT_SUFFIXES, ".h", ".hpp", ".hh", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".def")

_LARGEST_FILE = 64 * MIB


def read_sources(tree: Tree, roots: Sequence[Path], cache: dict[Hashable, Any]) -> NameSource:
    """The tests that the roots declare together. A file that `cache` has seen is not scanned again."""
    files = {path: _source_file(tree, path, cache) for path in source_files(tree, roots)}

    def show(place: CodePlace) -> str:
        path = shown(place.path)
        return tree.place(place.path).replace(path, f"{path}:{files[place.path].line(place.offset)}", 1)

    gaps = Gaps()
    registry = Registry(gaps)
    read_declarations(files, registry, gaps)
    families = registry.finish()
    where = ", ".join(map(tree.place, roots))
    return NameSource("sources", where, sorted(registry.names), families, gaps.remarks(show))


def source_files(tree: Tree, roots: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(path for root in roots for path in _paths(tree, root)))


def _paths(tree: Tree, root: Path) -> list[Path]:
    """Builds below a root hold GoogleTest's own tests. But the root itself may be a generated folder."""
    if not tree.is_folder(root):
        return [root] if tree.is_file(root) else []
    return tree.project_files(root, SUFFIXES) or tree.files(root, SUFFIXES)


def _source_file(tree: Tree, path: Path, cache: dict[Hashable, Any]) -> SourceFile:
    known: dict[Hashable, SourceFile] = cache.setdefault("C++ files by id", {})
    by_text: dict[str, SourceFile] = cache.setdefault("C++ files by text", {})
    content_id = tree.content_id(path)
    if content_id not in known:
        text = decoded(tree.read(path, _LARGEST_FILE))
        known[content_id] = by_text.setdefault(text, SourceFile(text))
    return known[content_id]
