"""Joins the C++ files below some roots into one source of names, with the details that a diff compares."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from tollint.memo import memoized
from tollint.names.cpp.bodies import definitions, words_of_test
from tollint.names.cpp.gaps import CodePlace, Gap, Gaps
from tollint.names.cpp.googletest import PRIMITIVES, Declaration, Instance, Registry
from tollint.names.cpp.preprocessor import SUFFIXES, TEMPLATE_SUFFIX, UNIT_SUFFIXES, read_declarations
from tollint.names.cpp.skips import SKIP, Skips
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.text import configured, decoded
from tollint.names.cpp.words import Words, divided, end_of_group, joined
from tollint.names.model import Details, Family, NameSource
from tollint.tree.base import MIB, Tree, shown
from tollint.unknown_keys import Difference, UnknownKey

_LARGEST_FILE = 64 * MIB


def read_sources(tree: Tree, roots: Sequence[Path], cache: dict[Hashable, Any]) -> NameSource:
    """Read the tests that the roots declare together. A file that `cache` has seen is not scanned again."""
    files = {path: _source_file(tree, path, cache) for path in source_files(tree, roots)}

    def show(place: CodePlace) -> str:
        path = shown(place.path)
        return tree.place(place.path).replace(path, f"{path}:{files[place.path].line(place.offset)}", 1)

    gaps = Gaps(files)
    registry = Registry(gaps)
    read_declarations(files, registry, gaps)
    families = registry.finish()
    where = ", ".join(map(tree.place, roots))
    source = _Sources(where, families, files, registry)
    remarks = gaps.remarks(show)
    source.remarks, source.gaps = list(remarks.values()), list(gaps.globs)
    source.run_time_remark = remarks.get(Gap.RUN_TIME)
    return source


class _Sources(NameSource):
    """The tests that some C++ files declare."""

    def __init__(
        self, place: str, families: Sequence[Family], files: Mapping[Path, SourceFile], registry: Registry
    ) -> None:
        super().__init__("sources", place, sorted(registry.names), families)
        self._files = files
        self._declared = registry.declared

    @property
    def labels(self) -> list[str]:
        """The names and families in the order of the code, by which a diff pairs renamed tests."""
        return sorted(self._declared, key=lambda label: (self._declared[label].place, label))

    def code(self) -> Mapping[Path, object]:
        return self._files

    @memoized
    def stamps(self) -> Mapping[str, object]:
        stamps = {}
        for label, declaration in self._declared.items():
            path = declaration.place.path
            stamps[label] = (self._files[path], self._skips.stamp(path), self._unread(label))
        return stamps

    def details(self, label: str) -> Details | None:
        if label not in self._declared:
            return None
        (path, offset), prefix, suite, test, _ = self._declared[label]
        words = words_of_test(self._files[path].code, offset)
        body = tuple(words[words.index("{") :] if "{" in words else ())
        body = tuple("" if word == suite else word for word in body)
        likenesses = [
            (path.name, test, body, prefix),
            (path.name, test, body, suite),
            (path.name, test, body),
        ]
        if len(body) > 2:  # an empty body tells no test from another
            likenesses += [(test, body, prefix), (path.name, suite, body, prefix)]
        unread = self._unread(label) | {SKIP: self._skips.of_test(CodePlace(path, offset))}
        return Details(path, path, path, unread=unread, likenesses=likenesses)

    def stray_changes(self, old: NameSource) -> Iterable[tuple[Path, Difference]]:
        tests = {declaration.place for declaration in self._declared.values()}
        return self._skips.strays(old._skips, tests) if isinstance(old, _Sources) else ()

    def _unread(self, label: str) -> dict[str, UnknownKey]:
        """Return what a diff compares of a test besides its skips: types, name generator and `DISABLED_`."""
        declaration = self._declared[label]
        found = unread_instances(declaration, self._files)
        if (declaration.place, label) in self._disabled:
            found["DISABLED_"] = UnknownKey("in some builds", risk=1)
        return found

    @cached_property
    def _disabled(self) -> set[tuple[CodePlace, str]]:
        """The declarations of disabled tests, each with the name that it would have without `DISABLED_`."""
        labels = (label for label in self._declared if "DISABLED_" in label)
        return {(self._declared[label].place, label.replace("DISABLED_", "")) for label in labels}

    @cached_property
    def _skips(self) -> Skips:
        return Skips(self._files)


def source_files(tree: Tree, roots: Sequence[Path]) -> list[Path]:
    """List the C++ files at or below some roots, each once."""
    return list(dict.fromkeys(path for root in roots for path in _paths(tree, root)))


def _paths(tree: Tree, root: Path) -> list[Path]:
    """List a root's files outside build folders, which hold GoogleTest's own tests, or else all of them."""
    if not tree.is_folder(root):
        return [root] if tree.is_file(root) else []
    return tree.project_files(root, SUFFIXES) or tree.files(root, SUFFIXES)


def _source_file(tree: Tree, path: Path, cache: dict[Hashable, Any]) -> SourceFile:
    """Return a file from the cache, or read it. Files with the same text are one object."""
    known: dict[Hashable, SourceFile] = cache.setdefault("C++ files by id", {})
    by_text: dict[str, SourceFile] = cache.setdefault("C++ files by text", {})
    is_template = path.suffix == TEMPLATE_SUFFIX
    key = tree.content_id(path), is_template
    if key not in known:
        text = decoded(tree.read(path, _LARGEST_FILE))
        text = configured(text) if is_template else text
        known[key] = by_text.setdefault(text, SourceFile(text))
    return known[key]


_MOST_ALIASES = 4


def unread_instances(test: Declaration, files: Mapping[Path, SourceFile]) -> dict[str, UnknownKey]:
    """Return the types and any name generator of a test's instantiations, as keys that a diff compares."""
    found = {}
    for instance in test.instances:
        arguments = _arguments_of(instance, files[instance.place.path])
        generator = list(chain.from_iterable(arguments[1:]))
        if generator:
            text = joined("Suite" if word == test.suite else word for word in generator)
            found["name generator"] = UnknownKey(text)
        if instance.is_typed and arguments:
            for words in _types(arguments[0], instance.place.path, files):
                name = re.sub(r"\w*::", "", joined(words))
                found[f"types[{name}]"] = UnknownKey(name, risk=-1)
    return found


def _arguments_of(instance: Instance, file: SourceFile) -> list[Words]:
    """Return the arguments of an instantiation that follow its prefix and its suite."""
    written = file.marked.spelled(words_of_test(file.marked.code, instance.place.offset))
    if written[0] in PRIMITIVES:  # as it is written, it still has its literals and all its arguments
        skipped = 2 if written[0].startswith("INSTANTIATE") else 1
        return divided(written[2 : end_of_group(written, 1) - 1], ",", angles=True)[skipped:]
    expanded = []
    for argument in instance.arguments:
        expanded += [*argument, ","]
    return divided(expanded, ",", angles=True)


def _types(words: Words, path: Path, files: Mapping[Path, SourceFile]) -> list[Words]:
    """Follow aliases to a list of types. What is no such list counts as one type."""
    for _ in range(_MOST_ALIASES):
        if not words or "<" in words:
            break
        words = _aliased(words[-1], path, files) or words
    if "Types" in words and words[-1] == ">":
        return divided(words[words.index("Types") + 2 : -1], ",", angles=True)
    return [words]


def _aliased(name: str, path: Path, files: Mapping[Path, SourceFile]) -> Words:
    """Return what a macro, `using` or `typedef` of some name stands for, in a file or in any header."""
    headers = (file for other, file in files.items() if not other.name.endswith(UNIT_SUFFIXES))
    for file in chain([files[path]], headers):
        if not file.mentions([name]):
            continue
        for definition in definitions(file):
            if definition.name != name:
                continue
            words = definition.words
            if definition.is_macro:
                return words
            if not definition.member and "using" in words:
                return divided(words, "=")[-1]
            if not definition.member and "typedef" in words:
                return words[words.index("typedef") + 1 : -1]
    return ()
