"""Gives commands the project as the work tree or a commit has it."""

from functools import cached_property

from tollint.project.checkout import Checkout
from tollint.project.name_sources import NameReader
from tollint.project.sides import snapshot_of_side
from tollint.project.snapshot import Snapshot
from tollint.tree.revisions import commit_tree


class Workspace(Checkout):
    """A checkout, with snapshots of it that share one reader of test names."""

    @cached_property
    def names(self) -> NameReader:
        return NameReader(all_remarks=self.options.all_remarks)

    @cached_property
    def now(self) -> Snapshot:
        """The project as the work tree has it."""
        return Snapshot(self, self.names, self.tree, self.settings)

    def at(self, revision: str | None) -> Snapshot:
        """Return the project as a commit has it, or without a revision as the work tree has it."""
        if revision is None:
            return self.now
        tree = commit_tree(self.need_repo("--rev"), revision)
        return snapshot_of_side(self, self.names, tree, tree)
