"""What a format of rule files tells about itself. The hook reads it on every commit."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from tollint.matching.dialects import Dialect
    from tollint.rules.ruleset import RuleSet

Aspect = Literal["tolerance", "validator", "skip", "selection"]
"""A part of a test's fate that rules can decide."""

Globs = tuple[Sequence[str], Collection["Dialect"]]
"""Some filters, and the ways in which they are read."""


class RuleFormat(Protocol):
    noun: str
    """What messages call one of its files."""
    setting: str
    """The key of the settings that lists its files."""
    suffixes: tuple[str, ...]
    """A file that the user names is of this format if its name ends in one of these."""
    searched: tuple[str, ...]
    """The search of any folder looks at files whose names end in one of these.

    Without any, its files are looked for only in the folders that its own setting names.
    """
    sought: str = ""
    """A pattern for the names of its other files. `init` takes them, as does an otherwise empty search."""
    aspects: tuple[Aspect, ...]
    siblings: str = ""
    """A pattern for the names of the files beside one of its files that bear on how that one is used."""

    def owns(self, path: Path, content: bytes | None, *, is_named: bool) -> bool:
        """Tell whether a file is really one of this format's. Without content, whether it may be."""

    def load(self, path: str, content: bytes | None) -> "RuleSet":
        """Read a file, going on past its faults. No content stands for a file that does not exist."""

    def quick_globs(self, content: bytes) -> Globs | None:
        """Give strings among which is each filter that a usual name can match, if that is quick to do."""
        return None
