"""The two versions of one rule file. `version_diff.py` compares them."""

from pathlib import Path
from typing import NamedTuple, cast

from tollint.diff.model import Status
from tollint.project.discovery import RuleFile


class Versions(NamedTuple):
    """The old and the new version of a rule file, of which at least one is there."""

    old: RuleFile | None
    new: RuleFile | None

    @property
    def latest(self) -> RuleFile:
        """The new version, or the old one of a file that was deleted."""
        return cast(RuleFile, self.new or self.old)

    @property
    def earliest(self) -> RuleFile:
        """The old version, or the new one of a file that was added."""
        return cast(RuleFile, self.old or self.new)

    @property
    def paths(self) -> set[Path]:
        return {self.earliest.path, self.latest.path}

    @property
    def status(self) -> Status:
        old, new = self
        if old is None or new is None:
            return "added" if new else "deleted"
        if old.path != new.path:
            return "renamed"
        return "unchanged" if old.says_the_same_as(new) else "modified"
