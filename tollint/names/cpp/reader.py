"""Joins the C++ files below some roots into one source of names, with the details that a diff compares."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from tollint.memo import memoized
from tollint.names.cpp.gaps import CodePlace, Gap, Gaps
from tollint.names.cpp.googletest import PRIMITIVES, Declaration, Instance, Registry
from tollint.names.cpp.preprocessor import SUFFIXES, TEMPLATE_SUFFIX, read_declarations
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.text import configured, decoded
from tollint.names.cpp.words import Words, body_at, call_at, divided, joined
from tollint.names.model import Details, Family, NameSource
from tollint.tree.base import MIB, Tree, shown
from tollint.unknown_keys import UnknownKey

_LARGEST_FILE = 64 * MIB
_WEIGHT_OF_A_NAME = 3
_TWO_WORDS = re.compile(r"\(\s*+(\w*+)\s*+,\s*+(\w++)\s*+[,)]")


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
            stamps[label] = (self._files[declaration.place.path], self._unread(label))
        return stamps

    def details(self, label: str) -> Details | None:
        if label not in self._declared:
            return None
        (path, offset), prefix, suite, test, _ = self._declared[label]
        body = tuple("" if word == suite else word for word in body_at(self._files[path].code, offset))
        likenesses = [
            (path.name, test, body, prefix),
            (path.name, test, body, suite),
            (path.name, test, body),
        ]
        if len(body) > 2:  # an empty body tells no test from another
            likenesses += [(test, body, prefix), (path.name, suite, body, prefix)]
        words = (test,) * _WEIGHT_OF_A_NAME + tuple(word for word in body if word not in "(){}[],;")
        return Details(path, path, path, unread=self._unread(label), likenesses=likenesses, words=words)

    def lines_of(self, label: str) -> list[tuple[Path, int]]:
        if label not in self._declared:
            return []
        declaration = self._declared[label]
        places = [declaration.place, *(instance.place for instance in declaration.instances)]
        return [(path, self._files[path].line(offset)) for path, offset in places]

    def struck_from(self, label: str, new: NameSource) -> Path | None:
        if label not in self._declared or not isinstance(new, _Sources):
            return None
        place, prefix, suite, test, instances = self._declared[label]
        calls = [(place, suite, test)]
        if (suite, test) in new._tests:  # it still runs with the values of some other instantiation
            calls += ((instance.place, prefix, suite) for instance in instances)
        for (path, offset), first, second in calls:
            call = call_at(self._files[path].code, offset)
            is_spelled_out = call[0] in PRIMITIVES and call[1:5] == ["(", first, ",", second]
            if is_spelled_out and not new._has_call(path, first, second):
                return path
        return None

    def _has_call(self, path: Path, first: str, second: str) -> bool:
        """Tell whether a file calls any macro with these two names as its first arguments."""
        return path in self._files and (first, second) in _leading_arguments(self._files[path])

    @cached_property
    def _tests(self) -> set[tuple[str, str]]:
        """The suite and the name of each test, without any prefix."""
        return {(declaration.suite, declaration.test) for declaration in self._declared.values()}

    def _unread(self, label: str) -> dict[str, UnknownKey]:
        """Return what makes a test's name depend on the build: a name generator, or `DISABLED_`."""
        declaration = self._declared[label]
        found = _name_generator(declaration, self._files)
        if (declaration.place, label) in self._disabled:
            found["DISABLED_"] = UnknownKey("in some builds", risk=1)
        return found

    @cached_property
    def _disabled(self) -> set[tuple[CodePlace, str]]:
        """The declarations of disabled tests, each with the name that it would have without `DISABLED_`."""
        labels = (label for label in self._declared if "DISABLED_" in label)
        return {(self._declared[label].place, label.replace("DISABLED_", "")) for label in labels}


@memoized
def _leading_arguments(file: SourceFile) -> set[tuple[str, str]]:
    """Return the first two arguments of each call in a file, where both are single words."""
    return set(_TWO_WORDS.findall(file.code))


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


def _name_generator(test: Declaration, files: Mapping[Path, SourceFile]) -> dict[str, UnknownKey]:
    """Return any name generator of a test's instantiations, as a key that a diff compares."""
    found = {}
    for instance in test.instances:
        if instance.has_name_generator:
            generator = chain.from_iterable(_arguments_of(instance, files[instance.place.path])[1:])
            if text := joined("Suite" if word == test.suite else word for word in generator):
                found["name generator"] = UnknownKey(text)
    return found


def _arguments_of(instance: Instance, file: SourceFile) -> list[Words]:
    """Return the arguments of an instantiation that follow its prefix and its suite."""
    written = file.marked.spelled(call_at(file.marked.code, instance.place.offset))
    if written[0] in PRIMITIVES:  # as it is written, it still has its literals and all its arguments
        skipped = 2 if written[0].startswith("INSTANTIATE") else 1
        return divided(written[2:-1])[skipped:]
    expanded = []
    for argument in instance.arguments:
        expanded += [*argument, ","]
    return divided(expanded)
