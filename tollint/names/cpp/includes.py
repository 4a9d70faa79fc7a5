"""Tells which of the files at hand an `#include` means, given that the compiler's search path is unknown."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from tollint.names.cpp.source import SourceFile

TEMPLATE_SUFFIX = ".in"


class Includes:
    def __init__(self, files: Mapping[Path, SourceFile]) -> None:
        self._files = files
        self._by_name: defaultdict[str, list[Path]] = defaultdict(list)
        for path in files:
            self._by_name[path.name].append(path)
            if path.suffix == TEMPLATE_SUFFIX:  # CMake makes the file that is included
                self._by_name[path.stem].append(path)
        self._known: dict[tuple[tuple[str, ...], str], list[Path]] = {}

    def candidates(self, includer: Path, written: str) -> list[Path]:
        """List the file beside the includer, or else all whose paths end as written."""
        key = includer.parts[:-1], written
        if key not in self._known:
            self._known[key] = self._search(includer, written.replace("\\", "/"))
        return self._known[key]

    def reaching(self, paths: Iterable[Path]) -> dict[Path, bool]:
        """Find some files and all that include them at any remove, and tell of each if it is included."""
        includers = defaultdict(list)
        for path, file in self._files.items():
            for written in file.rough_includes:
                for included in self.candidates(path, written):
                    includers[included].append(path)
        found: dict[Path, bool] = {}
        pending = list(paths)
        while pending:
            path = pending.pop()
            found.setdefault(path, path in includers)
            pending += includers.pop(path, ())
        return found

    def _search(self, includer: Path, written: str) -> list[Path]:
        ending = tuple(part for part in written.split("/") if part not in ("", ".", ".."))
        namesakes = self._by_name.get(ending[-1]) if ending else None
        if not namesakes:
            return []
        beside = Path(os.path.normpath(includer.parent / written))
        return [path for path in namesakes if path.parent == beside.parent] or [
            path for path in namesakes if path.parts[-len(ending) : -1] == ending[:-1]
        ]
