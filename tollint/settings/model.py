"""What the settings say."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tollint.findings import Severity
from tollint.harness import PLATFORMS, Platform, label_start
from tollint.tree.patterns import PathPattern

FILE_NAMES = ("tollint.toml", "pyproject.toml")
"""In the order in which they are tried in each folder."""

SourceField = Literal["tests", "bundles", "sources"]
SOURCE_FIELDS: tuple[SourceField, ...] = ("tests", "bundles", "sources")
_MERGED = ("rule_files", "severity", "ceiling")
"""The tables of which a `per-config` entry replaces only the keys that it gives."""


class Default(NamedTuple):
    """A default tolerance: for a node type, or else for the tests that `filters` match."""

    atol: float
    rtol: float
    node: str | None = None
    dtype: str | None = None
    filters: Sequence[str] = ()


class Pair(NamedTuple):
    """One item of `targets`: an arch, a family of archs or a raw device name, on one platform."""

    arch: str
    platform: Platform


class EngineSetting(NamedTuple):
    """One entry of `engines`: an engine's name, its config and its tier files."""

    name: str
    config: PathPattern | None
    tiers: Sequence[PathPattern] | None
    """None leaves them to the convention."""


class Settings(NamedTuple):
    """What a settings file says. Most fields are the key of that name in `schemas/settings.schema.json`."""

    file: Path | None = None
    written: Mapping[str, Any] = {}
    """The file's keys and values, for telling how they changed."""

    rule_files: Mapping[str, Sequence[PathPattern]] = {}
    """By the key of their format, such as `configs` or `tiers`."""
    tests: Sequence[PathPattern] = ()
    bundles: Sequence[PathPattern] = ()
    sources: Sequence[PathPattern] = ()
    test_code: Sequence[PathPattern] | None = None
    """None leaves it to the names of files and folders."""
    external_tests: Sequence[str] = ()
    archs: Sequence[str] = ()
    platforms: Sequence[Platform] = ()
    targets: Sequence[Pair] = ()
    """The only pairs of an arch and a platform that are in use, if there are any.

    Set them with `with_targets`, which keeps `archs` and `platforms` in step.
    """
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    severity: Mapping[str, Severity] = {}
    ceiling: Mapping[str, Mapping[str, float]] = {}
    defaults: Sequence[Default] = ()
    descriptive_keys: Sequence[str] = ()
    engines: Sequence[EngineSetting] = ()
    devices: Sequence[str] = ()
    """From `--arch` alone: raw names that are taken just as they are, in place of `archs`."""
    asked_platforms: Sequence[Platform] = ()
    """From `--platform` alone."""
    per_config: Sequence[Mapping[str, Any]] = ()
    """Each maps fields of this class to their values for some files."""

    @property
    def platforms_in_use(self) -> list[Platform]:
        return [platform for platform in PLATFORMS if platform in self.platforms or not self.platforms]

    def platforms_for(self, device: str) -> list[Platform]:
        """List the platforms in use that `targets` pairs with a device. If it pairs none, all count."""
        paired = {platform for arch, platform in self.targets if _are_akin(arch, label_start(device))}
        return [platform for platform in self.platforms_in_use if platform in paired] or self.platforms_in_use

    @property
    def pairs_in_use(self) -> list[Pair]:
        """The named archs on their platforms. On a platform that `targets` lacks, all of them count."""
        paired = {pair.platform for pair in self.targets}
        pairs = [Pair(arch, platform) for arch in self.archs for platform in self.platforms_in_use]
        return [pair for pair in pairs if pair in self.targets or pair.platform not in paired]

    @property
    def on_all_targets(self) -> "Settings":
        """These settings without the targets in use, so that only the flags narrow the targets."""
        return self._replace(archs=(), targets=(), platforms=self.asked_platforms)

    def with_targets(self, pairs: Sequence[Pair]) -> "Settings":
        """Return these settings with some pairs in use, and with just their archs and platforms."""
        archs = list(dict.fromkeys(pair.arch for pair in pairs))
        return self._replace(targets=pairs, archs=archs, platforms=sorted({pair.platform for pair in pairs}))

    def for_file(self, path: Path) -> "Settings":
        """Return the settings for one rule file, with the `per-config` entries that name it applied."""
        settings = self
        for entry in self.per_config:
            patterns = chain.from_iterable(entry["rule_files"].values())
            if any(pattern.covers(path) for pattern in patterns):
                tables = {key: {**getattr(settings, key), **entry.get(key, {})} for key in _MERGED}
                settings = settings._replace(**{**entry, **tables})
                settings = settings._with_pairs_left_by(entry)
        return settings

    def _with_pairs_left_by(self, entry: Mapping[str, Any]) -> "Settings":
        """Apply a `per-config` entry's own `targets`, or else choose among the pairs by its other keys."""
        if entry.get("targets"):
            return self.with_targets(self.targets)
        if "targets" in entry:
            return self._replace(archs=entry.get("archs", ()), platforms=entry.get("platforms", ()))
        if not self.targets or entry.keys().isdisjoint(["archs", "platforms"]):
            return self
        pairs = [pair for pair in self.targets if pair.platform in self.platforms_in_use]
        if not entry.get("archs"):
            return self.with_targets(pairs) if pairs else self._replace(targets=())
        chosen = []
        for arch in self.archs:
            listed = [Pair(max(arch, own, key=len), on) for own, on in pairs if _are_akin(arch, own)]
            chosen += listed or [Pair(arch, platform) for platform in self.platforms_in_use]
        return self.with_targets(chosen)

    def rule_places(self) -> list[tuple[str, PathPattern]]:
        """List every path that names rule files, with its key: at the top level, and in any `per-config`."""
        tables = [self.rule_files]
        for entry in self.per_config:
            tables.append(entry["rule_files"])
        for engine in self.engines:
            tables.append({"configs": [engine.config] if engine.config else (), "tiers": engine.tiers or ()})
        places = []
        for table in tables:
            for key, patterns in table.items():
                places += [(key, pattern) for pattern in patterns]
        return places

    def source_places(self, field: SourceField) -> list[PathPattern]:
        """List every path of one kind of name source: at the top level, and in any `per-config`."""
        places = list(getattr(self, field))
        for entry in self.per_config:
            places += entry.get(field, ())
        return places


def _are_akin(arch: str, other: str) -> bool:
    """Tell whether two names are of one arch, or one is the family or a raw device name of the other."""
    return arch.startswith(other) or other.startswith(arch)


def listings_beside(rule_file: Path | None) -> list[Path]:
    """List the listings that can serve a rule file when nothing names a source, the preferred one first."""
    if rule_file is None:
        return []
    return [rule_file.with_name(f"{rule_file.stem}.tests.txt"), rule_file.with_name("tests.txt")]
