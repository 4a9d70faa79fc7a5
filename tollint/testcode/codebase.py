"""One side's test code, and where in it a name is defined. Files are read only when a name leads to them."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.testcode import vocabulary
from tollint.testcode.files import Language, TestCode, language_of
from tollint.testcode.program import UNDEFINED, CodeFile, Found, Module

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+\.\w+)[>"]', re.MULTILINE)
_FRAMEWORK = re.compile(r"(?:gtest|gmock|catch2?|doctest|boost)(?:/|\.h)")
_SKIPS = re.compile(rb"pytest\.(?:mark\.)?(?:skip|xfail|importorskip)|unittest\.(?:skip|SkipTest)")
_INCLUDE_FOLDERS = ("", "include", "common")
_IMPORT_FOLDERS = ("", "src", "python")
_SOURCES = (".cpp", ".cc", ".cu")
_MOST_HEADERS = 80
_MOST_REEXPORTS = 4


class Parsed:
    """Parses each text once, though both sides of a change have most files alike."""

    def __init__(self, reader_for: Callable[[Language | None], Callable[[bytes], Module]]) -> None:
        self._reader_for = reader_for

    @memoized
    def module(self, language: Language | None, text: bytes) -> Module:
        return self._reader_for(language)(text)

    @memoized
    def may_define(self, text: bytes, name: str) -> bool:
        """Tell, without parsing, whether a C++ text has a name where it could be defined."""
        word = name.encode()
        start = text.find(word)
        while start >= 0:
            line_start = text.rfind(b"\n", 0, start) + 1
            before, after = text[line_start:start], text[start + len(word) : start + len(word) + 1]
            is_word = not re.match(rb"\w", after) and not re.match(rb"\w", before[-1:])
            if is_word and _could_precede_a_definition(before):
                return True
            start = text.find(word, start + len(word))
        return False


def _could_precede_a_definition(before: bytes) -> bool:
    if not before.strip():
        return len(before) <= 4
    return bool(re.search(rb"[\w>*&}]\s*$|::$", before)) and not re.search(
        rb"[(=]|//|^\s*\*|\breturn\b", before
    )


class Codebase:
    """The files of one side of a change."""

    def __init__(
        self,
        read: Callable[[Path], bytes],
        exists: Callable[[Path], bool],
        top: Path,
        test_code: TestCode,
        edited: Mapping[Path, Collection[int]],
        parsed: Parsed,
    ) -> None:
        self._read, self._exists = read, exists
        self._top = top
        """The repository's root."""
        self._test_code = test_code
        self._edited = edited
        """The edited lines of each file of test code that the change touches."""
        self._parsed = parsed

    @memoized
    def file(self, path: Path) -> CodeFile | None:
        """Return a file, or None if this side lacks it or it cannot be read."""
        if not path.is_relative_to(self._top) or not self._exists(path):
            return None
        try:
            text = self._read(path)
        except TollintError:
            return None
        parse = partial(self._parsed.module, language_of(path), text)
        return CodeFile(path, text, parse, self._edited.get(path, frozenset()), self._test_code.holds(path))

    @memoized
    def _folders_around(self, folder: Path) -> list[Path]:
        return [place for place in [folder, *folder.parents] if place.is_relative_to(self._top)]

    # C++

    @cached_property
    def _changed_headers(self) -> list[CodeFile]:
        return list(filter(None, (self.file(path) for path in self._edited if path.suffix in (".h", ".hpp"))))

    @cached_property
    def _changed_sources(self) -> list[CodeFile]:
        return list(filter(None, (self.file(path) for path in self._edited if path.suffix in _SOURCES)))

    @memoized
    def visible_from(self, file: CodeFile) -> list[CodeFile]:
        """List a C++ file and the headers that it includes, the nearest first.

        Only test code is followed to further headers.
        """
        found = [file]
        for including in found:
            if len(found) < _MOST_HEADERS and (including is file or including.is_test_code):
                found += (header for header in self._headers(including) if header not in found)
        return found

    @memoized
    def _headers(self, file: CodeFile) -> list[CodeFile]:
        names = dict.fromkeys(map(os.fsdecode, _INCLUDE.findall(file.text)))
        names = {name: None for name in names if not _FRAMEWORK.match(name)}
        return [header for name in names if (header := self.included(file.path.parent, name))]

    @memoized
    def included(self, folder: Path, name: str) -> CodeFile | None:
        """Find an included file in the folders around, or else among the changed files."""
        for around in self._folders_around(folder):
            for inner in _INCLUDE_FOLDERS:
                if header := self.file(Path(os.path.normpath(around / inner / name))):
                    return header
        changed = [path for path in self._edited if path.as_posix().endswith(f"/{name}")]
        return self.file(changed[0]) if len(changed) == 1 else None

    @memoized
    def declared(self, file: CodeFile, name: str) -> Found | None:
        """Find what a bare name stands for in a C++ file."""
        visible = self.visible_from(file)
        if name.isupper():  # a macro may come by way of an include that cannot be followed
            visible = [*visible, *(header for header in self._changed_headers if header not in visible)]
        for header in visible:
            may_follow = header.is_test_code or _is_telling(name)
            if header is file or (may_follow and self._parsed.may_define(header.text, name)):
                named = header.module.by_name.get(name, ())
                if definitions := [
                    definition
                    for definition in named
                    if not definition.is_a_macro_call and definition.text != UNDEFINED
                ]:
                    found = Found(header, definitions)
                    return None if header is not file and _is_under_test(found) else found
        return self._moved_out_of_line(visible, name)

    def _moved_out_of_line(self, headers: Sequence[CodeFile], name: str) -> Found | None:
        """Find a function that a header declares, and whose head the change wrote in that header's source."""
        for source in self._changed_sources:
            own = source.module.by_name.get(name, ())
            moved = [found for found in own if found.kind == "function" and found.lines[0] in source.edited]
            stem = source.path.stem
            if moved and any(header.path.stem == stem and name.encode() in header.text for header in headers):
                return Found(source, moved)
        return None

    @memoized
    def defined_outside(self, file: CodeFile, home: CodeFile, full_name: str) -> Found | None:
        """Find a member that is defined after its class: in `file`, in `home`, or in the latter's source."""
        sources = (self.file(home.path.with_suffix(suffix)) for suffix in _SOURCES)
        for candidate in (file, home, *filter(None, sources)):
            if f"::{full_name.rpartition('.')[2]}".encode() in candidate.text:
                definitions = candidate.module.outside_their_class.get(full_name)
                if definitions:
                    return Found(candidate, definitions)
        return None

    # Python

    @memoized
    def imported(self, file: CodeFile, full_name: str, reexports: int = 0) -> Found | None:
        """Find the definition of an imported name such as `tests.utils.TOLERANCE` in the repository."""
        dots = len(full_name) - len(full_name.lstrip("."))
        *modules, name = full_name.lstrip(".").split(".")
        home = next(self._modules(file.path.parent, dots, tuple(modules)), None)
        if home is None or reexports > _MOST_REEXPORTS:
            return None
        if not (home.is_test_code or _is_telling(name) or _may_skip_tests(home)):
            return None
        if name.encode() not in home.text and b"import *" not in home.text:
            return None
        if definitions := home.module.by_name.get(name):
            found = Found(home, definitions)
            return None if _is_under_test(found) else found
        for source in self.sources_of(home, name):
            if found_there := self.imported(home, source, reexports + 1):
                return found_there
        return None

    def sources_of(self, file: CodeFile, name: str) -> Sequence[str]:
        """List the full names that a name which a Python file does not define may stand for."""
        if name in file.module.imports:
            return [file.module.imports[name]]
        return [prefix + name for prefix in file.module.star_imports]

    def _modules(self, folder: Path, dots: int, names: tuple[str, ...]) -> Iterator[CodeFile]:
        around = self._folders_around(folder)
        starts = (
            around[dots - 1 : dots]
            if dots
            else [place / inner for place in around for inner in _IMPORT_FOLDERS]
        )
        for start in starts if names or dots else ():
            if module := self._module(start, names):
                yield module

    @memoized
    def _module(self, start: Path, names: tuple[str, ...]) -> CodeFile | None:
        place = start.joinpath(*names)
        return (self.file(place.with_name(f"{place.name}.py")) if names else None) or self.file(
            place / "__init__.py"
        )

    @memoized
    def conftests(self, file: CodeFile) -> list[CodeFile]:
        """List the `conftest.py` files that pytest reads for a file, the nearest first."""
        found = (self.file(folder / "conftest.py") for folder in self._folders_around(file.path.parent))
        return list(filter(None, found))


def _is_telling(name: str) -> bool:
    """Tell whether a name is a constant's, or says that it checks or bounds something.

    Outside test code only such names are followed, since all else there is the code under test.
    """
    is_constant = name.isupper() or bool(re.match(r"k[A-Z]", name))
    return is_constant or vocabulary.is_assertion(name) or vocabulary.may_be_tolerance(name)


def _is_under_test(found: Found) -> bool:
    """Tell whether a definition is of the code under test, though its name looked like a constant's."""
    name = found.definitions[0].name
    may_check = found.kind != "class" and (vocabulary.is_assertion(name) or vocabulary.may_be_tolerance(name))
    may_skip = found.kind == "function" and _SKIPS.search(found.definitions[-1].text)
    return not (found.file.is_test_code or found.kind in ("variable", "macro") or may_check or may_skip)


@memoized
def _may_skip_tests(file: CodeFile) -> bool:
    return bool(_SKIPS.search(file.text))
