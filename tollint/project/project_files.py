"""Finds the rule files and the name sources of one tree, by that tree's own settings."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.checkout import Checkout, TreeSettings
from tollint.project.discovery import Search, SearchPlace, places_in
from tollint.project.name_sources import LocatedSources, NameReader, SourceSpec, locate
from tollint.settings.model import SOURCE_FIELDS, listings_beside
from tollint.tree.base import Tree
from tollint.tree.patterns import PathPattern


class ProjectFiles:
    """One tree with its settings. It finds files and reads tests, and applies no rule."""

    def __init__(
        self,
        checkout: Checkout,
        names: NameReader,
        tree: Tree,
        settings: TreeSettings,
        tree_for_sources: Callable[[tuple[SourceSpec, ...]], Tree] | None = None,
    ) -> None:
        """Take a tree and its settings. `tree_for_sources` may pick another tree for reading test names."""
        self.checkout = checkout
        self.names = names
        self.tree = tree
        self.settings = settings
        self._tree_for_sources = tree_for_sources

    def usual_places(self, fallback: Path) -> list[SearchPlace]:
        """List the places of rule files that the settings name, or else the whole folder `fallback`."""
        return places_in(self.settings.main) or [SearchPlace(PathPattern.literal(fallback), is_open=True)]

    def search(self, places: Sequence[SearchPlace], start: Path | None = None) -> Search:
        """Find the rule files in some places, and those that any settings name within them."""
        search = Search(self.tree, start)
        for place in places:
            search.add(place)
        folders = [
            place.pattern for place in places if place.is_open and self.tree.is_folder(place.pattern.base)
        ]
        if folders:
            _add_named_within(search, places_in(self.settings.main), folders)
        seen = {self.settings.main.file}
        for folder in [*search.settings_folders, *(path.parent for path in search.files)]:
            nested = self.settings.near(folder)
            if nested.file not in seen:
                seen.add(nested.file)
                _add_named_within(search, places_in(nested), [place.pattern for place in places])
        for pattern in folders:
            if not any(map(pattern.covers, search.files)):
                search.widen(pattern)
        return search

    @memoized
    def wanted_sources(self, path: Path | None) -> list[SourceSpec]:
        """List the name sources that the settings give a rule file, or else a listing that lies beside it."""
        settings = self.settings.for_file(path)
        named = [
            SourceSpec(field, pattern) for field in SOURCE_FIELDS for pattern in getattr(settings, field)
        ]
        if named:
            return named
        for listing in listings_beside(path):
            implied = SourceSpec("tests", PathPattern.literal(listing), is_implied=True)
            if self.locate([implied]).paths[implied]:
                return [implied]
        return []

    def locate(self, wanted: Sequence[SourceSpec]) -> LocatedSources:
        """Find the files and folders of some name sources."""
        tree = self._tree_for_sources(tuple(wanted)) if self._tree_for_sources else self.tree
        return locate(tree, wanted)

    @memoized
    def known_tests(self, path: Path | None) -> KnownTests | None:
        """Read the tests of a rule file, or of the project. Return None if it has no name source."""
        return self.read_sources(self.wanted_sources(path))

    def read_sources(self, wanted: Sequence[SourceSpec]) -> KnownTests | None:
        """Read the tests of some name sources, which must all exist."""
        located = self.locate(wanted)
        located.require(wanted)
        return self.names.known_tests(located.files_by_reader(), located.missing_submodules)


def _add_named_within(search: Search, places: Sequence[SearchPlace], outer: Sequence[PathPattern]) -> None:
    """Add to a search those places that a settings file names and that lie within an `outer` pattern."""
    for place in places:
        if place.named_by and any(pattern.covers(place.pattern.base) for pattern in outer):
            search.add(place)
