"""Works out what a change to CMake files does to tests."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path

from tollint.testcode.change import Change
from tollint.testcode.cmake.reader import Sources, entries_in
from tollint.testcode.cmake.syntax import UnreadableError, commands_in, switches_in
from tollint.testcode.codebase import Codebase
from tollint.testcode.compare.tests import Pair, compare_entries, pair_entries
from tollint.testcode.files import language_of
from tollint.testcode.findings import Finding, Place
from tollint.testcode.model import Entry
from tollint.testcode.program import CodeFile

_MAY_DECLARE_A_TEST = re.compile(rb"\b(?!GTEST_(?:SKIP|FAIL))[A-Z_]*(?:TEST|INSTANTIATE)\w*\s*\(|\bmain\s*\(")
_CALLS_A_MACRO = re.compile(rb"^[A-Z][A-Z0-9_]+\s*\(", re.MULTILINE)
"""Outside a function, any macro may declare a test."""
_HAS_TESTS = re.compile(rb"TEST\w*\s*\(|INSTANTIATE|\bmain\s*\(|add_\w*test|TEST_(?:SRC|SOURCE)")


def findings_in(
    change: Change,
    old: Codebase,
    new: Codebase,
    paths: Sequence[Path],
    is_commented_out: Callable[[Place], bool],
) -> Iterator[Finding]:
    """Report what the change to some CMake files does."""
    sources = _sources_of(change, old, new, paths)
    sides: tuple[list[Entry], list[Entry]] = [], []
    for path in paths:
        try:
            versions = _entries_of_both([old.file(path), new.file(path)], change.shown(path), sources)
        except UnreadableError as error:
            place = Place(path, error.args[0])
            yield Finding("rewritten", "file", (), (place,), reason="it does not parse there")
        else:
            for entries, own in zip(sides, versions, strict=True):
                entries.extend(own)
    pairing = pair_entries(*sides)
    pairs = [Pair(*pair) for pair in pairing.pairs]
    for finding in compare_entries(pairs, pairing.old, pairing.new, is_commented_out):
        yield _with_renamed_options(finding, *change.texts[finding.path])


def _entries_of_both(
    files: Sequence[CodeFile | None], shown_path: str, sources: Sources
) -> list[list[Entry]]:
    """Read both versions of a file. A switch may be set from outside, so only one that was flipped counts."""
    versions = [commands_in(file.text.decode()) if file else [] for file in files]
    before, after = switches = [switches_in(commands) for commands in versions]
    flipped = [name for name in before if name in after and before[name].is_on != after[name].is_on]
    return [
        list(entries_in(file, commands, shown_path, sources, {name: own[name] for name in flipped}))
        if file
        else []
        for file, commands, own in zip(files, versions, switches, strict=True)
    ]


def _sources_of(change: Change, old: Codebase, new: Codebase, paths: Sequence[Path]) -> Sources:
    gains_a_glob = any(
        after.count(b"GLOB") > before.count(b"GLOB")
        for before, after in (change.texts[path] for path in paths)
    )

    def has_tests(source: Path) -> bool:
        files = [side.file(source) or side.file(source / "CMakeLists.txt") for side in (old, new)]
        return not gains_a_glob and all(file and _HAS_TESTS.search(file.text) for file in files)

    def is_no_test(source: Path) -> bool:
        files = [side.file(source) for side in (old, new)] if language_of(source) == "cpp" else []
        texts = [file.text for file in files if file]
        may_declare = any(_MAY_DECLARE_A_TEST.search(text) or _CALLS_A_MACRO.search(text) for text in texts)
        return bool(texts) and not may_declare

    return Sources(has_tests, is_no_test)


def _with_renamed_options(finding: Finding, old: bytes, new: bytes) -> Finding:
    """Call a finding `rewritten` if it is about an option of the file's own functions that has a new name."""
    option = finding.old_value if finding.subject == "case" else finding.condition
    if finding.subject not in ("case", "flag") or finding.kind == "unskipped":
        return finding
    before, after = _options_in(old), _options_in(new)
    for gone, come in product(before - after, after - before):
        if option in (gone, come) and _topic(gone) and _topic(gone) == _topic(come):
            return finding._replace(kind="rewritten")
    return finding


@lru_cache(maxsize=4)
def _options_in(text: bytes) -> set[str]:
    """Return the words that a file sets or gives to `cmake_parse_arguments`, among which are its options."""
    commands = commands_in(text.decode(errors="replace"))
    if not any(command.name == "cmake_parse_arguments" for command in commands):
        return set()
    declaring = [command for command in commands if command.name in ("set", "cmake_parse_arguments")]
    return {option for command in declaring for word in command.words[1:] for option in word.text.split(";")}


def _topic(option: str) -> set[str]:
    """Return what an option asks for, which is `CACHE` for both `CACHE_ENABLED` and `SKIP_UNLESS_CACHE`."""
    return set(option.replace("SKIP_UNLESS_", "").split("_")) - {"ENABLED", "ALLOW"}
