"""All that one side of a comparison may take from elsewhere.

The disk lends only what neither side has, and lends it to both, so it cannot stand in for what a change
deletes. To two commits it lends only what the project generates. A listing that only the new side has is no
sign that its tests are new, so it serves both too. Every other source is read on each side, wherever either
side's settings or a move say that it is.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.errors import SettingsError
from tollint.memo import memoized
from tollint.project.checkout import Checkout, TreeSettings
from tollint.project.name_sources import NameReader, Reading, Wanted, readings
from tollint.project.renames import other_end
from tollint.project.snapshot import Snapshot
from tollint.settings.load import settings_in
from tollint.settings.model import FILE_NAMES, SOURCE_FIELDS
from tollint.tree.base import Tree, absolute
from tollint.tree.layered import Layered, Without, among
from tollint.tree.revisions import Sides
from tollint.tree.stored import CommitTree, IndexTree


def snapshot_of_side(checkout: Checkout, names: NameReader, tree: Tree, other: Tree) -> Snapshot:
    """Make the snapshot of one side."""
    lender = _Lender(checkout, tree, other)
    if not isinstance(tree, CommitTree):
        return Snapshot(checkout, names, tree, TreeSettings(checkout, tree), lender.without_what_left_git)
    settings = TreeSettings(checkout, Layered(tree, checkout.tree, lender.lends_settings))
    return Snapshot(checkout, names, tree, settings, lender.with_untracked)


class _Lender:
    """Decides which of the files that git does not track one side may see."""

    def __init__(self, checkout: Checkout, tree: Tree, other: Tree) -> None:
        self._repo, self._disk = checkout.need_repo("diff"), checkout.tree
        self._tree, self._other = tree, other
        self._index = IndexTree(self._repo)
        self._stored_sides = [side for side in (tree, other) if isinstance(side, CommitTree)]
        self._compares_commits = tree is not other and len(self._stored_sides) == 2
        """The index counts as a commit, so that the hook gives the answer that CI will give."""
        options = checkout.options
        flags = [*options.tests, *options.bundles, *options.sources, *filter(None, [options.settings_file])]
        self._given = set(map(absolute, flags))

    def lends_settings(self, path: Path) -> bool:
        """Tell whether a settings file on disk counts for this side, which lacks it."""
        if path in self._given:
            return True
        if not self._disk.is_file(path) or self._index.is_file(path):
            return False
        if isinstance(self._other, CommitTree):
            return not any(_has_settings(side) for side in self._stored_sides)
        return bool(self._repo.ignored(path))  # or else the change adds it

    @memoized
    def with_untracked(self, wanted: tuple[Wanted, ...]) -> Tree:
        """Give this side's tree, along with what the disk lends it of some name sources."""
        lent: list[Path] = []
        for source in wanted:
            may_lend_whole = not self._compares_commits or self._only_disk_can_give(source)
            for path in source.pattern.expand(self._disk):
                if self._tree.is_folder(path):
                    lent += (
                        part for part in self._ignored_parts(source, path) if not self._is_on_a_side(part)
                    )
                elif may_lend_whole and self._serves_both(path):
                    lent.append(path)
        return Layered(self._tree, self._disk, among(lent)) if lent else self._tree

    @memoized
    def without_what_left_git(self, wanted: tuple[Wanted, ...]) -> Tree:
        """Give the work tree, less the parts of some name sources that git tracked and now ignores."""
        gone: list[Path] = []
        for source in wanted:
            for path in source.pattern.expand(self._disk):
                if self._other.is_folder(path) or (self._other.is_file(path) and path not in self._given):
                    gone += filter(self._other.exists, self._repo.ignored(path))
        return Without(self._tree, gone) if gone else self._tree

    def _ignored_parts(self, source: Wanted, folder: Path) -> list[Path]:
        """List what git ignores in a tracked folder of tests. For two commits, only generated bundles count.

        A bundle is named after its path, so a generated one can never pass for one that was deleted.
        """
        if not self._compares_commits:
            return self._repo.ignored(folder)
        if source.field != "bundles":
            return []
        return [path for path in self._repo.ignored_by_project(folder) if self._disk.is_folder(path)]

    def _only_disk_can_give(self, source: Wanted) -> bool:
        """Tell whether a fresh clone would have to make a name source before it could answer at all."""
        return not source.is_implied and not any(source.pattern.expand(side) for side in self._stored_sides)

    def _is_on_a_side(self, path: Path) -> bool:
        return any(side.exists(path) for side in self._stored_sides)

    def _serves_both(self, path: Path) -> bool:
        """Tell whether a whole name source is read from disk: git has no version of it to compare."""
        if self._is_on_a_side(path):
            return False
        return not self._index.exists(path) or (path in self._given and not self._other.exists(path))


@memoized
def _has_settings(tree: CommitTree) -> bool:
    """Tell whether a commit or the index holds settings in any folder."""
    files = tree.project_files(tree.repo.root, FILE_NAMES)
    try:
        return any(settings_in(tree, file.parent) for file in files)
    except SettingsError:
        return True


class BothSources(NamedTuple):
    old: list[Reading]
    new: list[Reading]
    """A reading whose files are the same on both sides is one object."""
    old_holes: dict[Path, str]
    new_holes: dict[Path, str]

    @property
    def differ(self) -> bool:
        return set(self.old) != set(self.new) or self.old_holes != self.new_holes


def both_sources(
    old: Snapshot, new: Snapshot, own_old: Sequence[Wanted], own_new: Sequence[Wanted]
) -> BothSources:
    """Locate on both sides the sources that each of them wants."""
    if old is new:  # two files of one tree
        before, after = old.locate(own_old or own_new), new.locate(own_new or own_old)
        after.require(own_new)
        return BothSources(before.readings(), after.readings(), {}, {})

    def with_others(own: Sequence[Wanted], others: Sequence[Wanted]) -> list[Wanted]:
        has_implied = any(one.is_implied for one in own)
        return list(dict.fromkeys([*own, *(one for one in others if not (has_implied and one.is_implied))]))

    before, after = old.locate(with_others(own_old, own_new)), new.locate(with_others(own_new, own_old))
    after.require(one for one in own_new if not (one in before.paths and before.has(one)))
    olds = [reading for reading in after.readings() if not reading.paths]  # standard input
    news, trees, repo = olds.copy(), Sides(old.tree, new.tree), new.checkout.need_repo("diff")
    for field in SOURCE_FIELDS:
        was, now = before.of_field(field), after.of_field(field)
        gone = [path for path in was if path not in now]
        come = [path for path in now if not old.tree.exists(path)]
        if gone and not come:
            now += filter(None, (other_end(path, before.tree, trees.only_in(new.tree)) for path in gone))
        for path in come:
            origin = None if gone else other_end(path, after.tree, trees.only_in(old.tree))
            if origin or (gone and path in was and new.tree.exists(path) and not repo.ignored(path)):
                was = [
                    one for one in [*was, origin] if one and one != path
                ]  # it has moved, but is not staged
            elif field == "tests" and not gone and path not in was:
                olds.append(Reading(field, after.tree, (path,)))
        newer = readings(field, after.tree, sorted(now))
        news += newer
        olds += (_same_among(newer, reading) for reading in readings(field, before.tree, sorted(was)))
    return BothSources(olds, news, before.missing_submodules, after.missing_submodules)


def _same_among(others: Iterable[Reading], reading: Reading) -> Reading:
    twins = (other for other in others if other.paths == reading.paths and other.has_contents_of(reading))
    return next(twins, reading)
