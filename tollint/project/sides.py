"""Makes the snapshot of one side of a comparison, and decides what that side may take from the disk.

The disk lends only what neither side has, and lends it to both, so it cannot stand in for what a change
deletes. To two commits it lends only what the project generates.
"""

from pathlib import Path

from tollint.errors import SettingsError
from tollint.memo import memoized
from tollint.project.checkout import Checkout, TreeSettings
from tollint.project.name_sources import NameReader, SourceSpec
from tollint.project.snapshot import Snapshot
from tollint.settings.load import settings_in
from tollint.settings.model import FILE_NAMES
from tollint.tree.base import Tree, absolute
from tollint.tree.layered import Layered, Region, Without
from tollint.tree.stored import CommitTree, IndexTree


def snapshot_of_side(checkout: Checkout, names: NameReader, tree: Tree, other: Tree) -> Snapshot:
    """Return the snapshot of one side, which also sees the untracked files that both sides need."""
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
    def with_untracked(self, wanted: tuple[SourceSpec, ...]) -> Tree:
        """Return this side's tree, with the untracked files of some name sources added from the disk."""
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
        return Layered(self._tree, self._disk, Region(lent).holds) if lent else self._tree

    @memoized
    def without_what_left_git(self, wanted: tuple[SourceSpec, ...]) -> Tree:
        """Return the work tree, less the files of some name sources that git once tracked and now ignores."""
        gone: list[Path] = []
        for source in wanted:
            for path in source.pattern.expand(self._disk):
                if self._other.is_folder(path) or (self._other.is_file(path) and path not in self._given):
                    gone += filter(self._other.exists, self._repo.ignored(path))
        return Without(self._tree, gone) if gone else self._tree

    def _ignored_parts(self, source: SourceSpec, folder: Path) -> list[Path]:
        """List what git ignores in a tracked folder of tests. For two commits, only generated bundles count.

        A bundle is named after its path, so a generated one can never pass for one that was deleted.
        """
        if not self._compares_commits:
            return self._repo.ignored(folder)
        if source.field != "bundles":
            return []
        return [path for path in self._repo.ignored_by_project(folder) if self._disk.is_folder(path)]

    def _only_disk_can_give(self, source: SourceSpec) -> bool:
        """Tell whether the user named a source of tests that no compared commit has, such as a listing."""
        return not source.is_implied and not any(source.pattern.expand(side) for side in self._stored_sides)

    def _is_on_a_side(self, path: Path) -> bool:
        return any(side.exists(path) for side in self._stored_sides)

    def _serves_both(self, path: Path) -> bool:
        """Tell whether both sides read a source of tests from the disk, since git has no version of it."""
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
