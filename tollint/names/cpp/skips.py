"""The uses of `GTEST_SKIP` that a test can reach through fixtures, helpers and macros, with their guards."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tollint.memo import memoized
from tollint.names.cpp.bodies import Definition, definitions, words_of_test
from tollint.names.cpp.gaps import CodePlace
from tollint.names.cpp.guards import guarded, ways
from tollint.names.cpp.preprocessor import UNIT_SUFFIXES
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.words import Words, arguments_at, joined
from tollint.unknown_keys import Difference, UnknownKey, differences

SKIP = "GTEST_SKIP"

_SPELLINGS = (SKIP, "GTEST_SKIP_")
_LIKE_A_SKIP = re.compile(r"SKIP_(?<!\w.....)\w+(?=\s*\()")
_ALWAYS_CALLED = ("SetUp", "TearDown", "SetUpTestSuite", "SetUpTestCase")
_IF_CALLED = ("a helper of the fixture is called",)
_FEW_NAMES = 20
"""Searching for so few is quicker than listing a file's words."""
_MOST_REMOVES = 8
_MOST_GUARDED = 64
"""A helper with more skips hands them on as they are, or their number could multiply at each remove."""

_Key = tuple[str, Path | None]
"""A name, and the only file that can use it if there is just one."""


class _Skip(NamedTuple):
    conditions: frozenset[Words] = frozenset()
    """It skips if all hold."""
    repeat: int = 0
    """How many skips before it in the same body have these conditions."""
    member: str = ""
    parameters: Words = ()
    is_macro: bool = False

    def given(self, arguments: list[Words]) -> frozenset[Words]:
        values = dict(zip(self.parameters, arguments, strict=False))
        return frozenset(
            tuple(part for word in one for part in values.get(word, (word,))) for one in self.conditions
        )


class Skips:
    def __init__(self, files: Mapping[Path, SourceFile]) -> None:
        self._files = files
        self._reach: dict[_Key, set[_Skip]] = defaultdict(set)
        self._own: dict[tuple[Path, Definition], set[_Skip]] = {}
        foreign = {name for file in files.values() for name in _named_like_skips(file)}
        foreign -= {name for file in files.values() for name, _ in file.rough_macros}
        for name in foreign:
            self._reach[name, None].add(_Skip(frozenset([(name,)]), is_macro=True))
        self._names = {*_SPELLINGS, *foreign}
        for _ in range(_MOST_REMOVES):
            size = sum(map(len, self._reach.values()))
            for path, file in files.items():
                for one in definitions(file) if self._may_skip(file) else ():
                    if found := self._reached(one, path):
                        self._own[path, one] = found
                        self._reach[_key(one, path)] |= found
                        self._names.add(one.name or SKIP)
            if size == sum(map(len, self._reach.values())):
                break

    @memoized
    def stamp(self, path: Path) -> object:
        """Give all that bears on the skips of a file's tests, besides the file itself."""
        keys = product(self._names & self._files[path].words, (None, path))
        return {key: self._reach[key] for key in keys if key in self._reach}

    def of_test(self, place: CodePlace) -> UnknownKey:
        may_skip = self._may_skip(self._files[place.path])
        return _unread(self._reached(self._test(place), place.path) if may_skip else ())

    def strays(self, old: "Skips", tests: Collection[CodePlace]) -> Iterator[tuple[Path, Difference]]:
        """Yield the skips that are new or wider, in code that no test is seen to reach."""
        known: dict[str | None, set[_Skip]] = defaultdict(set)
        names = {one.name for _, one in self._own}
        for (_, one), skips in old._own.items():
            known[one.name if one.name in names else None] |= skips
        for (path, one), skips in self._own.items():
            before = _unread(known.get(one.name) or known[None] & skips)
            for difference in () if one.is_macro else differences({SKIP: before}, {SKIP: _unread(skips)}, ()):
                is_only_handed_on = set(_SPELLINGS).isdisjoint(one.words) and self._is_as_before(
                    old, path, one
                )
                if not is_only_handed_on and not self._is_used(_key(one, path), tests):
                    yield path, difference

    def _is_as_before(self, old: "Skips", path: Path, one: Definition) -> bool:
        """Tell whether code is unchanged and uses no macro that skips, so that its callee is to blame."""
        uses_macro = any(skip.is_macro for word in set(one.words) for skip in self._named(word, path))
        return not uses_macro and path in old._files and one in definitions(old._files[path])

    def _is_used(self, key: _Key, tests: Collection[CodePlace]) -> bool:
        def uses(path: Path, one: Definition) -> bool:
            return not keys.isdisjoint(product(one.words, (None, path)))

        keys = {key}
        while more := {_key(one, path) for path, one in self._own if uses(path, one)} - keys:
            keys |= more
        near = {path for path, file in self._files.items() if file.mentions(name for name, _ in keys)}
        return any(uses(place.path, self._test(place)) for place in tests if place.path in near)

    def _may_skip(self, file: SourceFile) -> bool:
        if len(self._names) < _FEW_NAMES:
            return file.mentions(self._names)
        return not self._names.isdisjoint(file.words)

    def _test(self, place: CodePlace) -> Definition:
        marked = self._files[place.path].marked
        return Definition("", marked.spelled(words_of_test(marked.code, place.offset)), True)

    def _named(self, word: str, path: Path) -> list[_Skip]:
        if word in _SPELLINGS:
            return [_Skip(is_macro=True)]
        return [skip for home in (None, path) for skip in self._reach.get((word, home), ())]

    def _reached(self, one: Definition, path: Path) -> set[_Skip]:
        if self._names.isdisjoint(one.words) and not (one.member and one.name in self._names):
            return set()
        named = {word: self._named(word, path) for word in self._names.intersection(one.words) - {one.name}}
        found = {skip for some in named.values() for skip in some if skip.member}
        called = {word: [skip for skip in some if not skip.member] for word, some in named.items()}
        for skip in found.union(self._named(one.name, path) if one.member else ()):
            if _IF_CALLED in skip.conditions and skip.member != one.member:
                called.setdefault(skip.member, []).append(skip)
        own = set() if one.member in ("", one.name, *_ALWAYS_CALLED) else {_IF_CALLED}
        seen: Counter[frozenset[Words]] = Counter()
        wanted = {word for word, some in called.items() if some}.intersection(one.words)
        for at, guards in guarded(one.words, wanted) if wanted else ():
            skips, arguments = called[one.words[at]], arguments_at(one.words, at + 1)
            if len(skips) > _MOST_GUARDED:
                guards, arguments = [], []
            here = set()
            for skip, way in product(skips, ways(guards)):
                conditions = skip.given(arguments) - {_IF_CALLED} | way | own
                repeat = skip.repeat + (seen[conditions] if skip.is_macro else 0)
                found.add(_Skip(conditions, repeat, one.member, one.parameters, one.is_macro))
                here.add(conditions)
            seen.update(here)
        return found


@memoized
def _named_like_skips(file: SourceFile) -> set[str]:
    """Find the calls named `SKIP_*`. Each is taken to skip if the sources do not define it."""
    return set(_LIKE_A_SKIP.findall(file.code)) if file.mentions(["SKIP_"]) else set()


def _key(one: Definition, path: Path) -> _Key:
    return one.name, path if one.is_local and path.name.endswith(UNIT_SUFFIXES) else None


def _unread(skips: Iterable[_Skip]) -> UnknownKey:
    found = {(skip.conditions, skip.repeat) for skip in skips}
    shown = sorted(" and ".join(sorted(map(joined, conditions))) or "always" for conditions, _ in found)
    return UnknownKey(
        shown, grounds=frozenset(frozenset([*conditions, repeat]) for conditions, repeat in found)
    )
