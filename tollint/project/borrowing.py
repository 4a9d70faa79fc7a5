"""All that one side of a comparison may take from elsewhere.

What git does not track has no history, so the disk serves both sides. A listing that only the new side has
is no sign that its tests are new, so it serves both too. Every other source is read on each side, wherever
either side's settings or a move say that it is.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tollint.project.name_sources import Reading, Wanted, readings
from tollint.project.renames import other_end
from tollint.project.snapshot import Snapshot
from tollint.project.workspace import TreeSettings, Workspace
from tollint.settings.model import SOURCE_FIELDS
from tollint.tree.base import Tree, absolute
from tollint.tree.layered import Layered, among
from tollint.tree.patterns import PathPattern
from tollint.tree.revisions import Sides
from tollint.tree.stored import CommitTree, IndexTree


def side(workspace: Workspace, tree: Tree, other: Tree) -> Snapshot:
    """Make the snapshot of one side."""
    repo, options, disk = workspace.need_repo("diff"), workspace.options, workspace.tree
    if not isinstance(tree, CommitTree):
        return Snapshot(workspace, tree, TreeSettings(workspace, tree))
    index = IndexTree(repo)
    flags = [*options.tests, *options.bundles, *options.sources, *filter(None, [options.settings_file])]
    given = set(map(absolute, flags))

    def serves_both(path: Path) -> bool:
        """A flag names the file on disk, unless the comparison has a version of it."""
        return not index.exists(path) or (path in given and not other.exists(path))

    def lends_settings(path: Path) -> bool:
        if path in given or not disk.is_file(path) or index.is_file(path):
            return path in given
        return isinstance(other, CommitTree) or bool(repo.ignored(path))  # or else the change adds them

    @cache
    def with_untracked(patterns: tuple[PathPattern, ...]) -> Tree:
        lent = []
        for pattern in patterns:
            for path in pattern.expand(disk):
                if tree.is_folder(path):
                    lent += repo.ignored(path)
                elif not tree.exists(path) and serves_both(path):
                    lent.append(path)
        return Layered(tree, disk, among(lent)) if lent else tree

    return Snapshot(
        workspace, tree, TreeSettings(workspace, Layered(tree, disk, lends_settings)), with_untracked
    )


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
    news, trees, repo = olds.copy(), Sides(old.tree, new.tree), new.workspace.need_repo("diff")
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
    return BothSources(olds, news, before.holes, after.holes)


def _same_among(others: Iterable[Reading], reading: Reading) -> Reading:
    twins = (other for other in others if other.paths == reading.paths and other.has_contents_of(reading))
    return next(twins, reading)
