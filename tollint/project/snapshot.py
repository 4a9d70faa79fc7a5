"""Checks files as they are at one place in time."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.lint.context import Context
from tollint.lint.run import Checked, run_checks
from tollint.project.discovery import RuleFile
from tollint.project.workspace import Workspace
from tollint.settings.model import Settings
from tollint.tree.base import Tree


class Checker(NamedTuple):
    workspace: Workspace
    trees: Sequence[Tree]
    """A name source that the first lacks is taken from the next."""
    settings: Settings
    with_names: bool = True

    def context(self, file: RuleFile) -> Context:
        settings = self.workspace.settings_for(file.path, self.settings)
        inventory = (
            self.workspace.names.inventory(settings, file.path, self.trees) if self.with_names else None
        )
        return Context(file.load_tiers() if file.is_tier_file else file.load(), settings, inventory)

    def check(self, file: RuleFile) -> Checked:
        return run_checks(self.context(file))
