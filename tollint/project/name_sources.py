"""Finds a rule file's name sources in a tree, and reads them."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.harness import BUNDLE_ROOT
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import NameSource
from tollint.settings.model import SOURCE_FIELDS, SourceField
from tollint.tree.base import Tree, read_stream, shown, too_large
from tollint.tree.patterns import PathPattern
from tollint.wording import listed

STDIN = "-"

_HINTS_IF_EMPTY = {
    "bundles": "name the root of the tree, such as integration-test-bundles",
    "sources": "name a folder of C++ files with TEST, TEST_F, TEST_P or typed tests",
}


class SourceSpec(NamedTuple):
    """A source of test names as the settings or a flag give it: its kind, and a path or a pattern."""

    field: SourceField
    pattern: PathPattern
    is_implied: bool = False
    """Whether it is a listing that serves only because it lies beside the rule file."""

    @property
    def is_stdin(self) -> bool:
        return self.field == "tests" and self.pattern.text == STDIN


class SourceFiles(NamedTuple):
    """The paths in one tree that are read together, as one source of test names."""

    field: SourceField
    tree: Tree
    paths: tuple[Path, ...]
    """Several for C++ sources, which are read together. Empty for standard input."""

    def has_contents_of(self, other: "SourceFiles") -> bool:
        """Tell whether the same paths hold the same content in another tree."""
        if self.field == "bundles":
            ours = self.tree.folder_id(self.paths[0])
            theirs = other.tree.folder_id(other.paths[0])
            if ours and ours == theirs:
                return True
        return _contents(self.tree, self.field, self.paths) == _contents(other.tree, self.field, self.paths)


@memoized
def _contents(tree: Tree, field: SourceField, paths: tuple[Path, ...]) -> dict[Path, Hashable]:
    """Return an id for the content of each file that a reader would read."""
    if field == "sources":
        from tollint.names.cpp import source_files

        return {file: tree.content_id(file) for file in source_files(tree, paths)}
    files: list[Path] = []
    for path in paths:
        files += tree.files(path, ("",)) if tree.is_folder(path) else [path]
    return {file: tree.content_id(file) for file in files}


class LocatedSources(NamedTuple):
    """The files and folders that some name sources stand for in one tree."""

    tree: Tree
    paths: dict[SourceSpec, list[Path]]
    missing_submodules: dict[Path, str]
    """The submodules among the sources that this clone does not hold, each with its commit."""

    def has(self, spec: SourceSpec) -> bool:
        """Tell whether a source exists, if only in a submodule that this clone does not hold."""
        return bool(spec.is_stdin or self.paths[spec] or self.tree.missing_submodules(spec.pattern.base))

    def require(self, specs: Iterable[SourceSpec]) -> None:
        """Raise an error if one of some sources does not exist."""
        for spec in specs:
            if not self.has(spec):
                raise TollintError(
                    f"the name source {spec.pattern.text} does not exist",
                    f"check --{spec.field}, or `{spec.field}` in the settings",
                )

    def of_field(self, field: SourceField) -> list[Path]:
        """List the paths of all the sources of one kind, each once."""
        found = []
        for spec, paths in self.paths.items():
            if spec.field == field:
                found += paths
        return list(dict.fromkeys(found))

    def files_by_reader(self) -> list[SourceFiles]:
        """Group all the paths by the call of a reader that takes them. Standard input comes first."""
        groups = []
        if any(spec.is_stdin for spec in self.paths):
            groups.append(SourceFiles("tests", self.tree, ()))
        for field in SOURCE_FIELDS:
            groups += files_by_reader(field, self.tree, self.of_field(field))
        return groups


def locate(tree: Tree, specs: Sequence[SourceSpec]) -> LocatedSources:
    """Find the files and folders of some name sources in a tree, without reading them."""
    missing_submodules: dict[Path, str] = {}
    for spec in specs:
        missing_submodules |= spec.pattern.missing_submodules(tree)
    paths = {}
    for spec in specs:
        found = [] if spec.is_stdin else spec.pattern.expand(tree)
        paths[spec] = [path for path in found if path not in missing_submodules]
    return LocatedSources(tree, paths, missing_submodules)


def files_by_reader(field: SourceField, tree: Tree, paths: Sequence[Path]) -> list[SourceFiles]:
    if field == "sources":
        return [SourceFiles(field, tree, tuple(paths))] if paths else []
    return [SourceFiles(field, tree, (path,)) for path in paths]


class NameReader:
    """Reads each source once, however many rule files and sides share it."""

    def __init__(self, *, all_remarks: bool = False) -> None:
        self._all_remarks = all_remarks
        self._sources: dict[Hashable, NameSource] = {}
        self._listings: dict[Hashable, NameSource] = {}
        self._known_tests: dict[Hashable, KnownTests] = {}
        self._files: dict[Hashable, Any] = {}

    def known_tests(
        self,
        sources_to_read: Sequence[SourceFiles],
        missing_submodules: Iterable[Path] = (),
        *,
        may_be_empty: bool = False,
    ) -> KnownTests | None:
        """Read some sources and return their tests, or None if there is no source.

        A source without tests is an error, unless it `may_be_empty`.
        """
        sources = []
        unavailable = [shown(submodule) for submodule in missing_submodules]
        for files in sources_to_read:
            try:
                source = self.source(files)
            except UnavailableError:
                unavailable.append(listed(map(shown, files.paths)))
                continue
            if not (source.names or source.families or may_be_empty or unavailable):
                hint = source.remarks[0] if source.remarks else _HINTS_IF_EMPTY.get(files.field, "")
                raise TollintError(f"{source.place} gives no test names", hint)
            sources.append(source)
        if not (sources or unavailable):
            return None
        return self.joined(sources, unavailable)

    def joined(self, sources: Sequence[NameSource], unavailable: Sequence[str]) -> KnownTests:
        """Return the tests of several sources together. The same sources always give the same object."""
        key = (*map(id, sources), *unavailable)
        return self._known_tests.setdefault(
            key, KnownTests(sources, unavailable, all_remarks=self._all_remarks)
        )

    def source(self, files: SourceFiles) -> NameSource:
        """Return the tests in some files, which are read only the first time."""
        if files not in self._sources:
            self._sources[files] = self._read(files)
        return self._sources[files]

    def _read(self, files: SourceFiles) -> NameSource:
        field, tree, paths = files
        if field == "bundles":
            from tollint.names.bundles import read_bundles

            if not tree.is_folder(paths[0]):
                raise TollintError(f"{tree.place(paths[0])} is not a folder", "a listing goes with --tests")
            source = read_bundles(tree, paths[0], self._files)
            source.remarks = [*source.remarks, *_doubts_about_root(tree, paths[0])]
            return source
        if field == "sources":
            from tollint.names.cpp import read_sources

            return read_sources(tree, paths, self._files)
        return self._listing(tree, paths[0] if paths else None)

    def _listing(self, tree: Tree, path: Path | None) -> NameSource:
        """Read a listing from a tree, or from standard input if `path` is None."""
        from tollint.names.listing import MAX_LISTING_BYTES, read_listing, with_place

        if path is None:
            if STDIN not in self._sources:
                self._sources[STDIN] = read_listing(standard_input(MAX_LISTING_BYTES), "standard input")
            return self._sources[STDIN]
        if tree.is_folder(path):
            raise TollintError(
                f"{tree.place(path)} is a folder, not a listing", "folders go with --bundles or --sources"
            )
        content = tree.read(path, MAX_LISTING_BYTES)
        content_id, place = (path, len(content), hash(content)), tree.place(path)
        # Trees that hold the same listing share the parsing, but each names the file in its own way.
        if content_id not in self._listings:
            listing = self._listings[content_id] = read_listing(content, place)
            listing.file, listing.content_id = path, content_id
        if (content_id, place) not in self._sources:
            self._sources[content_id, place] = with_place(self._listings[content_id], place)
        return self._sources[content_id, place]


def _doubts_about_root(tree: Tree, root: Path) -> Iterator[str]:
    for usual in [*root.parents, root / BUNDLE_ROOT]:
        if usual.name == BUNDLE_ROOT and tree.is_folder(usual):
            yield f"bundles are named by their path below {shown(root)}; did you mean {shown(usual)}?"


def standard_input(limit: int) -> bytes:
    content = read_stream(sys.stdin.buffer, limit) if sys.stdin else b""
    if len(content) > limit:
        raise too_large("standard input", limit)
    return content
