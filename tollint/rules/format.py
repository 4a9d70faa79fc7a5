"""What a format of rule files tells about itself. The hook reads it on every commit."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tollint.matching.dialects import Dialect

Aspect = Literal["tolerance", "validator", "skip", "selection"]
"""A part of a test's fate that rules can decide."""

Globs = tuple[Sequence[str], Collection["Dialect"]]
"""Some filters, and the ways in which they are read."""


class RuleFormat:
    """A kind of rule file, and how to recognise one. `tollint.formats.loader_of` gives its loader."""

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
    """What its rules can decide."""
    defines_engine: bool = False
    """Whether each of its files stands for one engine, which tier files and support claims can belong to."""
    siblings: str = ""
    """A pattern for the names of the files beside one of its files that bear on how that one is used."""

    @property
    def has_tiers(self) -> bool:
        """Whether its files sort tests into the tiers that CI runs."""
        return "selection" in self.aspects

    def owns(self, path: Path, content: bytes | None, *, is_named: bool) -> bool:
        """Tell whether a file has this format. If `content` is None, tell whether it may have it."""
        return True

    def quick_globs(self, content: bytes) -> Globs | None:
        """Return strings that include a file's filters, without loading it, or None if that cannot be done.

        Filters that no usual name can match may be missing.
        """
        return None
