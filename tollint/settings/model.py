"""What the settings say."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tollint.findings import Severity
from tollint.harness import PLATFORMS, Platform
from tollint.tree.patterns import PathPattern

FILE_NAMES = ("tollint.toml", "pyproject.toml")
"""In the order in which they are tried in each folder."""

SourceField = Literal["tests", "bundles", "sources"]
SOURCE_FIELDS: tuple[SourceField, ...] = ("tests", "bundles", "sources")


class Default(NamedTuple):
    """A default tolerance: for a node type, or else for the tests that `filters` match."""

    atol: float
    rtol: float
    node: str | None = None
    dtype: str | None = None
    filters: Sequence[str] = ()


class Settings(NamedTuple):
    """Most fields are the key of the same name in `schemas/settings.schema.json`."""

    file: Path | None = None
    written: Mapping[str, Any] = {}
    """The file's keys and values, for telling how they changed."""

    configs: Sequence[PathPattern] = ()
    tiers: Sequence[PathPattern] = ()
    tests: Sequence[PathPattern] = ()
    bundles: Sequence[PathPattern] = ()
    sources: Sequence[PathPattern] = ()
    external_tests: Sequence[str] = ()
    archs: Sequence[str] = ()
    platforms: Sequence[Platform] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    severity: Mapping[str, Severity] = {}
    ceiling: Mapping[str, Mapping[str, float]] = {}
    defaults: Sequence[Default] = ()
    devices: Sequence[str] = ()
    """From `--arch` alone: raw names that are taken just as they are, in place of `archs`."""
    per_config: Sequence[Mapping[str, Any]] = ()
    """Each maps fields of this class to their values for some files."""

    @property
    def platforms_in_use(self) -> list[Platform]:
        return [platform for platform in PLATFORMS if platform in self.platforms or not self.platforms]

    def for_file(self, path: Path) -> "Settings":
        """The settings for one config or tier file."""
        settings = self
        for entry in self.per_config:
            if any(pattern.covers(path) for pattern in [*entry.get("configs", ()), *entry.get("tiers", ())]):
                tables = {
                    key: {**getattr(settings, key), **entry.get(key, {})} for key in ("severity", "ceiling")
                }
                settings = settings._replace(**{**entry, **tables})
        return settings

    def patterns(self, *fields: str) -> list[PathPattern]:
        """The values of some path fields, at the top level and for any config."""
        own = [pattern for field in fields for pattern in getattr(self, field)]
        return own + [
            pattern for entry in self.per_config for field in fields for pattern in entry.get(field, ())
        ]
