"""Finds and reads the tests on both sides of a comparison.

A name source is read on each side, wherever either side's settings or a move say that it is. A listing that
only the new side has is no sign that its tests are new, so it serves both sides.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.diff.pairing import without_stale_names
from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests, has_names
from tollint.project.comparison import Comparison, SourceSet
from tollint.project.name_sources import LocatedSources, SourceFiles, SourceSpec, files_by_reader
from tollint.project.renames import other_end
from tollint.project.submodules import changed_submodules
from tollint.settings.model import SOURCE_FIELDS, SourceField
from tollint.tree.base import Tree
from tollint.tree.patterns import PathPattern
from tollint.tree.revisions import Sides

_NO_TESTS = KnownTests([])


class BothSources(NamedTuple):
    """The files to read for each side's tests. Files that are the same on both sides are read from one."""

    old: list[SourceFiles]
    new: list[SourceFiles]
    old_missing: Mapping[Path, str]
    """The submodules among the old sources that this clone does not hold, each with its commit."""
    new_missing: Mapping[Path, str]

    @property
    def differ(self) -> bool:
        return set(self.old) != set(self.new) or self.old_missing != self.new_missing


class _SourcePaths(NamedTuple):
    """Where each side has its name sources of one kind, once moves have been followed."""

    old: list[Path]
    new: list[Path]
    shared_listings: Sequence[Path] = ()
    """The listings that only the new side has. The old side reads them from the new tree."""


class ComparedTests(NamedTuple):
    """The tests of both sides, as far as they can be read."""

    sides: tuple[KnownTests, KnownTests] | None
    """The old and the new tests, which are one object if they are the same. None if there are no names."""
    unreadable: Mapping[Path, str]
    """The sources that differ and that one side cannot read, with the reason. The new tests serve there."""
    differ: bool = False
    """Whether the two sides' tests were read from different content."""

    @property
    def changed(self) -> tuple[KnownTests, KnownTests] | None:
        """The old and the new tests, or None unless they differ."""
        return self.sides if self.differ else None


@memoized
def read_tests(comparison: Comparison, wanted: SourceSet) -> ComparedTests:
    """Read the old and the new tests of a set of name sources."""
    found, reader = find_sources(comparison, wanted), comparison.workspace.names
    unreadable = changed_submodules(found.old_missing, found.new_missing)
    new = reader.known_tests(found.new, found.new_missing, may_be_empty=found.differ)
    changed = [files for files in set(found.old) ^ set(found.new) if files.paths]
    try:
        old = reader.known_tests(found.old, found.old_missing, may_be_empty=True)
        for files in changed:
            reader.source(files)
    except TollintError as error:
        if not changed:
            raise
        unreadable[min(files.paths[0] for files in changed)] = (
            f"its tests cannot be compared: {error.message}"
        )
    if unreadable:
        old = new
    elif _never_had_cpp_tests(old, new):
        reader.known_tests([files for files in found.new if files.field == "sources"], found.new_missing)
    if not (has_names(old) or has_names(new)):
        return ComparedTests(None, unreadable)
    old, new = old or _NO_TESTS, new or _NO_TESTS
    if new.has_same_content_as(old):
        return ComparedTests((new, new), unreadable)
    return ComparedTests((old, without_stale_names(new, old)), unreadable, differ=True)


def _never_had_cpp_tests(old: KnownTests | None, new: KnownTests | None) -> bool:
    """Tell whether no C++ source on either side gives a name. That is an error, whatever the change is."""
    sources = [source for side in (old, new) if side for source in side.sources if source.kind == "sources"]
    return not any(source.names or source.families for source in sources)


@memoized
def find_sources(comparison: Comparison, wanted: SourceSet) -> BothSources:
    """Locate a set of name sources on both sides, without reading them."""
    found = (
        _in_one_tree(comparison, wanted) if comparison.is_of_two_files else _in_two_trees(comparison, wanted)
    )
    if not comparison.base_tests:
        return found
    listings = [SourceSpec("tests", PathPattern.literal(text)) for text in comparison.base_tests]
    located = comparison.workspace.now.locate(listings)
    located.require(listings)
    others = [files for files in found.old if files.field != "tests"]
    return found._replace(old=[*located.files_by_reader(), *others])


def _in_one_tree(comparison: Comparison, wanted: SourceSet) -> BothSources:
    """Locate the name sources of two files that both lie in the work tree."""
    before = comparison.old.locate(wanted.old or wanted.new)
    after = comparison.new.locate(wanted.new or wanted.old)
    after.require(wanted.new)
    return BothSources(before.files_by_reader(), after.files_by_reader(), {}, {})


def _in_two_trees(comparison: Comparison, wanted: SourceSet) -> BothSources:
    """Locate the name sources of both sides, looking on each side for those that either one names."""
    before = comparison.old.locate(_with_others(wanted.old, wanted.new))
    after = comparison.new.locate(_with_others(wanted.new, wanted.old))
    after.require(source for source in wanted.new if not (source in before.paths and before.has(source)))
    standard_input = [files for files in after.files_by_reader() if not files.paths]
    olds, news = list(standard_input), list(standard_input)
    for field in SOURCE_FIELDS:
        paths = _paths_on_both_sides(comparison, field, before, after)
        new_files = files_by_reader(field, after.tree, sorted(paths.new))
        news += new_files
        for listing in paths.shared_listings:
            olds.append(SourceFiles(field, after.tree, (listing,)))
        for old_files in files_by_reader(field, before.tree, sorted(paths.old)):
            olds.append(_same_among(new_files, old_files))
    return BothSources(olds, news, before.missing_submodules, after.missing_submodules)


def _with_others(own: Sequence[SourceSpec], others: Sequence[SourceSpec]) -> list[SourceSpec]:
    """Return one side's name sources along with the other's, but at most one listing found by default."""
    if any(source.is_implied for source in own):
        others = [source for source in others if not source.is_implied]
    return list(dict.fromkeys([*own, *others]))


def _paths_on_both_sides(
    comparison: Comparison, field: SourceField, before: LocatedSources, after: LocatedSources
) -> _SourcePaths:
    """Return where each side has its sources of one kind, including those that a change has moved."""
    trees = Sides(comparison.old.tree, comparison.new.tree)
    paths = _SourcePaths(before.of_field(field), after.of_field(field))
    vanished = [path for path in paths.old if path not in paths.new]
    appeared = [path for path in paths.new if not trees.old.exists(path)]
    if not appeared:
        return _with_destinations(paths, vanished, before.tree, trees)
    if vanished:
        return _without_unstaged_moves(paths, appeared, comparison)
    return _with_origins(paths, appeared, field, after.tree, trees)


def _with_destinations(
    paths: _SourcePaths, vanished: Sequence[Path], old_tree: Tree, trees: Sides
) -> _SourcePaths:
    """Add to the new paths the place to which each vanished source has moved, if it has."""
    new = list(paths.new)
    for path in vanished:
        destination = other_end(path, old_tree, trees.only_in(trees.new))
        if destination:
            new.append(destination)
    return _SourcePaths(paths.old, new)


def _without_unstaged_moves(
    paths: _SourcePaths, appeared: Sequence[Path], comparison: Comparison
) -> _SourcePaths:
    """Drop from the old paths the new place of each moved source.

    Until a move is staged, git does not track the new place, so `sides.py` shows it to the old side too.
    """
    repo = comparison.workspace.need_repo("diff")
    old = list(paths.old)
    for path in appeared:
        if path in old and comparison.new.tree.exists(path) and not repo.ignored(path):
            old.remove(path)
    return _SourcePaths(old, paths.new)


def _with_origins(
    paths: _SourcePaths, appeared: Sequence[Path], field: SourceField, new_tree: Tree, trees: Sides
) -> _SourcePaths:
    """Add to the old paths the place from which each new source has moved. A wholly new listing is shared."""
    old, shared_listings = list(paths.old), []
    for path in appeared:
        origin = other_end(path, new_tree, trees.only_in(trees.old))
        if origin:
            old = [other for other in [*old, origin] if other != path]
        elif field == "tests" and path not in old:
            shared_listings.append(path)
    return _SourcePaths(old, paths.new, shared_listings)


def _same_among(others: Iterable[SourceFiles], files: SourceFiles) -> SourceFiles:
    """Return the one of `others` that has the same paths and contents as `files`, or else `files` itself."""
    for other in others:
        if other.paths == files.paths and other.has_contents_of(files):
            return other
    return files
