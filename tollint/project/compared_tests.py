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
from tollint.project.comparison import Comparison, SourceSet, changed_submodules
from tollint.project.name_sources import LocatedSources, SourceFiles, SourceSpec, files_by_reader
from tollint.project.renames import other_end
from tollint.settings.model import SOURCE_FIELDS, SourceField
from tollint.tree.patterns import PathPattern
from tollint.tree.revisions import Sides

_NO_TESTS = KnownTests([])


class BothSources(NamedTuple):
    """The name sources to read on each side. One whose files are the same on both sides is one object."""

    old: list[SourceFiles]
    new: list[SourceFiles]
    old_missing: Mapping[Path, str]
    """The submodules among the old sources that this clone does not hold, each with its commit."""
    new_missing: Mapping[Path, str]

    @property
    def differ(self) -> bool:
        return set(self.old) != set(self.new) or self.old_missing != self.new_missing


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
    changed = [reading for reading in set(found.old) ^ set(found.new) if reading.paths]
    try:
        old = reader.known_tests(found.old, found.old_missing, may_be_empty=True)
        for reading in changed:
            reader.source(reading)
    except TollintError as error:
        if not changed:
            raise
        unreadable[min(reading.paths[0] for reading in changed)] = (
            f"its tests cannot be compared: {error.message}"
        )
    if unreadable:
        old = new
    if not (has_names(old) or has_names(new)):
        return ComparedTests(None, unreadable)
    old, new = old or _NO_TESTS, new or _NO_TESTS
    if new.has_same_content_as(old):
        return ComparedTests((new, new), unreadable)
    return ComparedTests((old, without_stale_names(new, old)), unreadable, differ=True)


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
    others = [reading for reading in found.old if reading.field != "tests"]
    return found._replace(old=[*located.files_by_reader(), *others])


def _in_one_tree(comparison: Comparison, wanted: SourceSet) -> BothSources:
    before = comparison.old.locate(wanted.old or wanted.new)
    after = comparison.new.locate(wanted.new or wanted.old)
    after.require(wanted.new)
    return BothSources(before.files_by_reader(), after.files_by_reader(), {}, {})


def _in_two_trees(comparison: Comparison, wanted: SourceSet) -> BothSources:
    before = comparison.old.locate(_with_others(wanted.old, wanted.new))
    after = comparison.new.locate(_with_others(wanted.new, wanted.old))
    after.require(source for source in wanted.new if not (source in before.paths and before.has(source)))
    standard_input = [reading for reading in after.files_by_reader() if not reading.paths]
    olds, news = list(standard_input), list(standard_input)
    for field in SOURCE_FIELDS:
        old_paths, new_paths, lent = _paths_on_both_sides(comparison, field, before, after)
        new_readings = files_by_reader(field, after.tree, sorted(new_paths))
        news += new_readings
        olds += (SourceFiles(field, after.tree, (path,)) for path in lent)
        olds += (
            _same_among(new_readings, reading)
            for reading in files_by_reader(field, before.tree, sorted(old_paths))
        )
    return BothSources(olds, news, before.missing_submodules, after.missing_submodules)


def _with_others(own: Sequence[SourceSpec], others: Sequence[SourceSpec]) -> list[SourceSpec]:
    """Add the other side's sources to one side's. A side has at most one listing that nothing names."""
    if any(source.is_implied for source in own):
        others = [source for source in others if not source.is_implied]
    return list(dict.fromkeys([*own, *others]))


def _paths_on_both_sides(
    comparison: Comparison, field: SourceField, before: LocatedSources, after: LocatedSources
) -> tuple[list[Path], list[Path], list[Path]]:
    """Follow the moves of one kind of source. Return its old and new paths, and listings for both sides."""
    trees, repo = Sides(comparison.old.tree, comparison.new.tree), comparison.workspace.need_repo("diff")
    old_paths, new_paths, lent = before.of_field(field), after.of_field(field), []
    gone = [path for path in old_paths if path not in new_paths]
    come = [path for path in new_paths if not trees.old.exists(path)]
    if not come:
        destinations = (other_end(path, before.tree, trees.only_in(trees.new)) for path in gone)
        new_paths += filter(None, destinations)
    for path in come:
        origin = None if gone else other_end(path, after.tree, trees.only_in(trees.old))
        # The disk lends the old side a source whose move is not staged yet.
        is_lent_after_a_move = (
            gone and path in old_paths and trees.new.exists(path) and not repo.ignored(path)
        )
        if origin or is_lent_after_a_move:
            old_paths = [other for other in [*old_paths, origin] if other and other != path]
        elif field == "tests" and not gone and path not in old_paths:
            lent.append(path)
    return old_paths, new_paths, lent


def _same_among(others: Iterable[SourceFiles], reading: SourceFiles) -> SourceFiles:
    """Return the one of some readings that has the same paths and contents as another, or else that one."""
    for other in others:
        if other.paths == reading.paths and other.has_contents_of(reading):
            return other
    return reading
