"""Goes through translation units in order, so that each call is expanded with the macros then in force."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from heapq import merge
from operator import attrgetter
from pathlib import Path

from tollint.names.cpp.expansion import BUILT_IN, Definitions, Expander, Macros, TooComplex
from tollint.names.cpp.gaps import CodePlace, Gap, Gaps, globs_near
from tollint.names.cpp.googletest import PRIMITIVES, Registry
from tollint.names.cpp.source import Call, Makers, SourceFile
from tollint.names.cpp.text import Directive
from tollint.progress import track

TEMPLATE_SUFFIX = ".in"


class Includes:
    """Tells which of the files at hand an `#include` means, though the compiler's search path is unknown."""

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
        """Map some files, and all that include them even indirectly, to whether any file includes them."""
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
        neighbours = [path for path in namesakes if path.parent == beside.parent]
        if neighbours:
            return neighbours
        return [path for path in namesakes if path.parts[-len(ending) : -1] == ending[:-1]]


_UNITS = (".cpp", ".cc", ".cxx", ".c++", ".C", ".cu", ".hip", ".mm")
_HEADERS = (".h", ".hpp", ".hh", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".def")
UNIT_SUFFIXES = (*_UNITS, *(suffix + TEMPLATE_SUFFIX for suffix in _UNITS))
SUFFIXES = (*UNIT_SUFFIXES, *_HEADERS, *(suffix + TEMPLATE_SUFFIX for suffix in _HEADERS))

_DEEPEST_INCLUDE = 100
_LONGEST_OPENING = 50
_MOST_ENTRIES = 100
"""How often one unit may include a file that has no guard."""
_MOST_TOKENS = 3_000_000
"""How many tokens the macros of one unit may make."""
_MORE_TOKENS_PER_CALL = 200


def read_declarations(files: Mapping[Path, SourceFile], registry: Registry, gaps: Gaps) -> None:
    """Record what the files declare. Includes are followed only for the few whose calls use a macro."""
    macros = [macro for file in files.values() for macro in file.rough_macros]
    makers = Makers(macros)
    defined = {*BUILT_IN, *(name for name, _ in macros)} - PRIMITIVES
    waiting: dict[Path, list[Call]] = {}
    for path in track(list(files), "reading C++"):
        calls = files[path].calls(makers)
        if all(defined.isdisjoint(call.tokens) for call in calls):
            for call in calls:
                _record(call, call.tokens, CodePlace(path, call.offset), registry, gaps)
        else:
            waiting[path] = calls
    if waiting:
        _Preprocessor(files, waiting, registry, gaps).run()


def _record(call: Call, expansion: list[str], place: CodePlace, registry: Registry, gaps: Gaps) -> None:
    """Record the tests that an expanded call declares, or note unnamed ones if it could not be expanded."""
    registry.read(expansion, place)
    unknown_macro = expansion[:1] == call.tokens[:1] and PRIMITIVES.isdisjoint(expansion)
    if not call.tokens or (unknown_macro and call.looks_like_tests):
        gaps.add(Gap.MACRO, place, globs_near(call.tokens[1:]))


class _Preprocessor:
    """Follows the includes and directives of translation units, and expands the calls in them."""

    def __init__(
        self, files: Mapping[Path, SourceFile], calls: dict[Path, list[Call]], registry: Registry, gaps: Gaps
    ) -> None:
        self._files = files
        self._calls = calls
        self._registry = registry
        self._gaps = gaps
        self._includes = Includes(files)
        self._budget = _MOST_TOKENS + _MORE_TOKENS_PER_CALL * sum(map(len, calls.values()))
        self._expander = Expander(self._budget)
        self._macros = Macros()
        self._entries: Counter[Path] = Counter()
        self._openings: dict[Hashable, tuple[dict[str, Definitions], Counter[Path]] | None] = {}
        """By the includes with which units begin, the state after them. It is kept from the second time."""

    def run(self) -> None:
        """Read each translation unit, and then each header with calls that none of them has included."""
        read: set[Path] = set()
        for path, is_included in self._includes.reaching(self._calls).items():
            if path.name.endswith(UNIT_SUFFIXES) or not is_included:
                read |= self._read_unit(path)
        for path in self._calls:
            if path not in read:
                read |= self._read_unit(path)

    def _read_unit(self, path: Path) -> set[Path]:
        """Read one translation unit, and return the files that were part of it."""
        self._macros = Macros()
        self._entries = Counter()
        self._expander = Expander(self._budget)
        self._enter(path, depth=0, done=self._open(path))
        return set(self._entries)

    def _open(self, path: Path) -> int:
        """Follow the includes at the top of a file, and return how many. Equal beginnings share the work."""
        calls, done = self._calls.get(path), 0
        key: Hashable = ()
        for directive in self._files[path].directives[:_LONGEST_OPENING]:
            if directive.kind != "include" or (calls and calls[0].offset < directive.offset):
                break
            key = (key, *self._includes.candidates(path, directive.name))
            if known := self._openings.get(key):
                self._macros.defined, self._entries = known[0].copy(), known[1].copy()
            else:
                self._include(directive, path, depth=0)
                if key in self._openings:
                    self._openings[key] = (self._macros.defined.copy(), self._entries.copy())
                else:
                    self._openings[key] = None
            done += 1
        return done

    def _enter(self, path: Path, depth: int, done: int = 0) -> None:
        """Go through a file's directives and calls in order, after the first `done` directives."""
        calls = self._calls.get(path)
        self._entries[path] += 1
        steps: Iterable[Directive | Call] = self._files[path].directives[done:]
        if calls:
            steps = merge(steps, calls, key=attrgetter("offset"))
        for step in steps:
            if isinstance(step, Call):
                self._expand(step, CodePlace(path, step.offset))
            else:
                self._obey(step, path, depth)

    def _obey(self, directive: Directive, path: Path, depth: int) -> None:
        match directive.kind:
            # GoogleTest's own definitions may be among the sources, and so may stubs for builds without it.
            case "define" if directive.name not in PRIMITIVES:
                self._macros.set(directive.name, (directive.definition,))
            case "undef":
                self._macros.set(directive.name, ())
            case "include":
                self._include(directive, path, depth)
            case "once":
                self._macros.set(_guard(path), ("",))
            case "if":
                self._macros.start_arms()
            case "else":
                self._macros.next_arm()
            case "endif":
                self._macros.join_arms()

    def _include(self, directive: Directive, includer: Path, depth: int) -> None:
        """Read an included file. If several files may be meant, each is read like a branch of an `#if`."""
        paths = self._includes.candidates(includer, directive.name)
        if len(paths) > 1:
            self._macros.start_arms()
        for index, path in enumerate(paths):
            if index:
                self._macros.next_arm()
            if self._macros.defined.get(_guard(path)):
                continue
            if depth < _DEEPEST_INCLUDE and self._entries[path] < _MOST_ENTRIES:
                self._enter(path, depth + 1)
            elif path in self._calls:
                self._gaps.add(Gap.MACRO, CodePlace(includer, directive.offset))
        if len(paths) > 1:
            self._macros.join_arms()

    def _expand(self, call: Call, place: CodePlace) -> None:
        try:
            for expansion in self._expander.expansions(call.tokens, self._macros.defined):
                _record(call, expansion, place, self._registry, self._gaps)
        except TooComplex:
            self._gaps.add(Gap.MACRO, place, globs_near(call.tokens[1:]))


def _guard(path: Path) -> str:
    """Return the name of a made-up macro that marks a file as included in the current `#if` branch."""
    return f"#{path}"
