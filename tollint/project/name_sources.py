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


class SourceSpec(NamedTuple):
    """A name source as the settings or a flag name it."""

    field: SourceField
    pattern: PathPattern
    is_implied: bool = False
    """Whether it is a listing that serves only because it lies beside the rule file."""

    @property
    def is_stdin(self) -> bool:
        return self.field == "tests" and self.pattern.text == STDIN


class SourceFiles(NamedTuple):
    """What one reader is given."""

    field: SourceField
    tree: Tree
    paths: tuple[Path, ...]
    """Several for C++ sources, which are read together. Empty for standard input."""

    def has_contents_of(self, other: "SourceFiles") -> bool:
        """Compare with a reading of the same paths in another tree. Equal folders need no walk."""
        if self.field == "bundles":
            ours, theirs = (one.tree.folder_id(one.paths[0]) for one in (self, other))
            if ours and ours == theirs:
                return True
        return _contents(self.tree, self.field, self.paths) == _contents(other.tree, self.field, self.paths)


@memoized
def _contents(tree: Tree, field: SourceField, paths: tuple[Path, ...]) -> dict[Path, Hashable]:
    """Give an id for the content of each file that a reader would read."""
    if field == "sources":
        from tollint.names.cpp import source_files

        return {file: tree.content_id(file) for file in source_files(tree, paths)}
    files = (file for path in paths for file in (tree.files(path, ("",)) if tree.is_folder(path) else [path]))
    return {file: tree.content_id(file) for file in files}


class LocatedSources(NamedTuple):
    tree: Tree
    paths: dict[SourceSpec, list[Path]]
    missing_submodules: dict[Path, str]
    """The submodules among the sources that this clone does not hold, each with its commit."""

    def has(self, wanted: SourceSpec) -> bool:
        return bool(
            wanted.is_stdin or self.paths[wanted] or self.tree.missing_submodules(wanted.pattern.base)
        )

    def require(self, wanted: Iterable[SourceSpec]) -> None:
        if lacking := next((one for one in wanted if not self.has(one)), None):
            raise TollintError(
                f"the name source {lacking.pattern.text} does not exist",
                f"check --{lacking.field}, or `{lacking.field}` in the settings",
            )

    def of_field(self, field: SourceField) -> list[Path]:
        return list({path: None for one, paths in self.paths.items() if one.field == field for path in paths})

    def files_by_reader(self) -> list[SourceFiles]:
        stdin = [SourceFiles("tests", self.tree, ())] if any(one.is_stdin for one in self.paths) else []
        return stdin + [
            files
            for field in SOURCE_FIELDS
            for files in files_by_reader(field, self.tree, self.of_field(field))
        ]


def locate(tree: Tree, wanted: Sequence[SourceSpec]) -> LocatedSources:
    missing_submodules = {
        submodule: commit
        for one in wanted
        for submodule, commit in tree.missing_submodules(one.pattern.base).items()
    }
    paths = {
        one: []
        if one.is_stdin
        else [path for path in one.pattern.expand(tree) if path not in missing_submodules]
        for one in wanted
    }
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
        """Give None if there is no source. A source without tests is an error, unless it `may_be_empty`."""
        sources, unavailable = [], list(map(shown, missing_submodules))
        for files in sources_to_read:
            try:
                sources.append(source := self.source(files))
            except UnavailableError:
                unavailable.append(listed(map(shown, files.paths)))
                continue
            if not (source.names or source.families or may_be_empty or unavailable):
                hint = {
                    "bundles": "name the root of the tree, such as integration-test-bundles",
                    "sources": "name a folder of C++ files with TEST, TEST_F, TEST_P or typed tests",
                }.get(files.field, "")
                raise TollintError(f"{source.place} gives no test names", next(iter(source.remarks), hint))
        return self.joined(sources, unavailable) if sources or unavailable else None

    def joined(self, sources: Sequence[NameSource], unavailable: Sequence[str]) -> KnownTests:
        key = (*map(id, sources), *unavailable)
        return self._known_tests.setdefault(
            key, KnownTests(sources, unavailable, all_remarks=self._all_remarks)
        )

    def source(self, files: SourceFiles) -> NameSource:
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
    for usual in (folder for folder in [*root.parents, root / BUNDLE_ROOT] if folder.name == BUNDLE_ROOT):
        if tree.is_folder(usual):
            yield f"bundles are named by their path below {shown(root)}; did you mean {shown(usual)}?"


def standard_input(limit: int) -> bytes:
    content = read_stream(sys.stdin.buffer, limit) if sys.stdin else b""
    if len(content) > limit:
        raise too_large("standard input", limit)
    return content
