"""Gathers the test names for a config from its sources, at some place in time."""

import sys
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.harness import BUNDLE_ROOT
from tollint.names.inventory import Inventory
from tollint.names.model import NameSource
from tollint.settings.model import SOURCE_FIELDS, Settings, SourceField
from tollint.tree.base import Tree, read_stream, shown, too_large
from tollint.tree.patterns import PathPattern
from tollint.wording import listed

STDIN = "-"


class _Found(NamedTuple):
    field: SourceField
    tree: Tree
    paths: tuple[Path, ...]
    """Several for C++ sources, which are read together. Empty for standard input."""


def listings_beside(config: Path) -> list[Path]:
    """Used when nothing else names a source, in this order."""
    return [config.with_name(f"{config.stem}.tests.txt"), config.with_name("tests.txt")]


class NameReader:
    """Reads each source once, however many configs and sides share it."""

    def __init__(self) -> None:
        self._sources: dict[Hashable, NameSource] = {}
        self._inventories: dict[Hashable, Inventory] = {}
        self._files: dict[Hashable, Any] = {}

    def inventory(self, settings: Settings, config: Path | None, trees: Sequence[Tree]) -> Inventory | None:
        """Each source comes from the first of `trees` that has it. None if there is no source."""
        sources, unavailable = [], []
        for found in _locate(settings, config, trees):
            try:
                sources.append(self._source(found))
            except UnavailableError:
                unavailable.append(listed(map(shown, found.paths)))
        if not sources and not unavailable:
            return None
        key = (*map(id, sources), *unavailable)
        return self._inventories.setdefault(key, Inventory(sources, unavailable))

    @property
    def remarks(self) -> list[str]:
        """About all that has been read so far."""
        return list(dict.fromkeys(remark for found in self._inventories.values() for remark in found.remarks))

    def _source(self, found: _Found) -> NameSource:
        if found not in self._sources:
            source = self._read(found)
            if not source.names and not source.families:
                hint = {
                    "bundles": "name the root of the tree, such as integration-test-bundles",
                    "sources": "name a folder of C++ files with TEST, TEST_F, TEST_P or typed tests",
                }.get(found.field, "")
                raise TollintError(f"{source.place} gives no test names", next(iter(source.remarks), hint))
            self._sources[found] = source
        return self._sources[found]

    def _read(self, found: _Found) -> NameSource:
        field, tree, paths = found
        if field == "bundles":
            from tollint.names.bundles import read_bundles

            if not tree.is_folder(paths[0]):
                raise TollintError(f"{tree.place(paths[0])} is not a folder", "a listing goes with --tests")
            source = read_bundles(tree, paths[0], self._files)
            # Read these now, while a file that a partial clone lacks can still be excused.
            source.graphs()
            source.former_names()
            source.remarks = [*source.remarks, *_doubts_about_root(tree, paths[0])]
            return source
        if field == "sources":
            from tollint.names.cpp import read_sources

            return read_sources(tree, paths, self._files)
        return self._listing(tree, paths[0] if paths else None)

    def _listing(self, tree: Tree, path: Path | None) -> NameSource:
        from tollint.names.listing import MAX_LISTING_BYTES, read_listing

        if path is None:
            if STDIN not in self._sources:
                self._sources[STDIN] = read_listing(_standard_input(MAX_LISTING_BYTES), "standard input")
            return self._sources[STDIN]
        if tree.is_folder(path):
            raise TollintError(
                f"{tree.place(path)} is a folder, not a listing", "folders go with --bundles or --sources"
            )
        content = tree.read(path, MAX_LISTING_BYTES)
        # A listing that is the same on both sides of a diff is one object, and so is matched once.
        key = (path, len(content), hash(content))
        if key not in self._sources:
            self._sources[key] = read_listing(content, tree.place(path))
        return self._sources[key]


def _doubts_about_root(tree: Tree, root: Path) -> Iterator[str]:
    for usual in (folder for folder in [*root.parents, root / BUNDLE_ROOT] if folder.name == BUNDLE_ROOT):
        if tree.is_folder(usual):
            yield f"bundles are named by their path below {shown(root)}; did you mean {shown(usual)}?"


def _standard_input(limit: int) -> bytes:
    content = read_stream(sys.stdin.buffer, limit) if sys.stdin else b""
    if len(content) > limit:
        raise too_large("standard input", limit)
    return content


def _locate(settings: Settings, config: Path | None, trees: Sequence[Tree]) -> Iterator[_Found]:
    if not any(getattr(settings, field) for field in SOURCE_FIELDS):
        beside = listings_beside(config) if config else []
        found = next(((tree, path) for tree in trees for path in beside if tree.is_file(path)), None)
        if found:
            yield _Found("tests", found[0], (found[1],))
        return
    code: dict[Tree, list[Path]] = {}
    for field in SOURCE_FIELDS:
        for pattern in getattr(settings, field):
            if field == "tests" and pattern.text == STDIN:
                yield _Found(field, trees[-1], ())
                continue
            tree, paths = _first_with(pattern, trees, field)
            if field == "sources":
                code.setdefault(tree, []).extend(paths)
            else:
                yield from (_Found(field, tree, (path,)) for path in paths)
    yield from (_Found("sources", tree, tuple(paths)) for tree, paths in code.items())


def _first_with(pattern: PathPattern, trees: Sequence[Tree], field: SourceField) -> tuple[Tree, list[Path]]:
    for tree in trees:
        if paths := pattern.expand(tree):
            return tree, paths
    raise TollintError(
        f"the name source {pattern.text} does not exist", f"check --{field}, or `{field}` in the settings"
    )
