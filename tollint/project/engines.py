"""Engines: the name by which support claims know each, its config and its tier files.

Several engines may share a config or a tier file. An engine may have several tier files, and it may have no
config, as when the build generates that.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.tiers import TIERS
from tollint.grouping import group_by
from tollint.harness import TIER_FILE_SUFFIX
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile, SearchPlace, places_in, usable
from tollint.project.name_sources import SourceSpec
from tollint.project.project_files import ProjectFiles
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import EngineSetting
from tollint.tree.patterns import PathPattern

_EMPTY_CONFIG = b"[meta]\nversion = 1\n"
"""What an engine without a config is evaluated by."""


class Engine(NamedTuple):
    """One backend under test: its name, its config and the tier files that choose its tests."""

    name: str
    """It is empty for a rule file that stands alone."""
    config: RuleFile | None
    tier_files: Sequence[RuleFile]
    listed_in: Path | None = None
    """The settings file, if that lists the engine."""

    @property
    def stands_alone(self) -> bool:
        """Whether this is no engine, but a rule file by itself, such as a library's tier file."""
        return not self.name

    @property
    def stem(self) -> str:
        return stem_for(self.name)

    @property
    def files(self) -> list[RuleFile]:
        return [self.config, *self.tier_files] if self.config else list(self.tier_files)

    @property
    def rule_file(self) -> RuleFile:
        """The config, or else one without rules or a name. Its path tells the engine's settings and tests."""
        if self.config:
            return self.config
        place = self.tier_files[0].path if self.tier_files else self.listed_in
        return RuleFile(place or Path(), "", _EMPTY_CONFIG, CONFIGS)

    def uses(self, path: Path) -> bool:
        """Tell whether a path is that of the engine's config or of one of its tier files."""
        return any(file.path == path for file in self.files)


def stem_for(name: str) -> str:
    """Return an engine's name as the names of files spell it."""
    return name.replace(":", "_")


def name_for(stem: str) -> str:
    """Return the name of the engine after which a file is named."""
    return re.sub("^hipkernel_", "hipkernel:", stem)


def prefix_of(tier_file: RuleFile) -> str:
    """Return what a tier file's name has before `test_categories`, which may be the name of an engine."""
    return tier_file.path.name.partition("test_categories")[0].removesuffix("_")


def stems_extended_by(prefix: str, stems: Iterable[str]) -> list[str]:
    """List the engines, the shortest stem first, for which a prefix may name a further tier file."""
    return sorted(stem for stem in stems if prefix.startswith(f"{stem}_"))


def is_named_after_an_engine(tier_file: RuleFile) -> bool:
    return tier_file.path.name.endswith(f"_{TIER_FILE_SUFFIX}")


@memoized
def all_engines(project: ProjectFiles) -> list[Engine]:
    """List the engines of the whole repository: those of each config, and then those without one."""
    files = _all_files(project)
    configs = [file for file in files if file.format.defines_engine]
    engines = [engine for config in configs for engine in engines_of(project, config)]
    tier_files = {file.path: file for file in files if file.has_tiers}
    for config in configs:
        tier_files |= {file.path: file for file in tier_files_near(project, config)}
    named = [file for file in tier_files.values() if is_named_after_an_engine(file)]
    engines += _listed_without_config(project, files, named)
    return engines + _known_by_tier_files(project, named, engines)


@memoized
def engines_of(project: ProjectFiles, config: RuleFile) -> list[Engine]:
    """List the engines that use a config: those in the settings, or else the one that its name tells."""
    settings = project.settings.near(config.path.parent)
    entries = _entries_for(project, config)
    if not entries:
        name = name_for(config.path.stem)
        return [Engine(name, config, _by_convention(project, config, name))]
    engines = []
    for same in group_by(entries, lambda entry: entry.name):
        name, tier_files = same[0].name, _listed_tier_files(project, same)
        if tier_files is None:
            tier_files = _by_convention(project, config, name)
        engines.append(Engine(name, config, tier_files, settings.file))
    return engines


def engines_served(project: ProjectFiles, file: RuleFile, among: Sequence[RuleFile]) -> list[str]:
    """Return the names of the engines that use a rule file. `among` are the files at hand.

    It spares the search for all engines where it can, since that loads every tier file.
    """
    if file.format.defines_engine:
        names = [entry.name for entry in _entries_for(project, file)]
        return list(dict.fromkeys(names)) or [name_for(file.path.stem)]
    if not file.has_tiers:
        return []
    namesakes = [other for other in among if other.format is CONFIGS and other.path.stem == prefix_of(file)]
    if namesakes and not project.settings.near(file.path.parent).engines:
        engines = [engine for config in namesakes for engine in engines_of(project, config)]
    else:
        engines = all_engines(project)
    return list(dict.fromkeys(engine.name for engine in engines if engine.uses(file.path)))


def claimants(project: ProjectFiles, path: Path | None) -> Collection[str]:
    """Return the engines that the support claims of a rule file's tests name, if those can be read."""
    with suppress(TollintError):
        known_tests = project.known_tests(path)
        if known_tests:
            return known_tests.claimants
    return ()


def tier_files_near(project: ProjectFiles, config: RuleFile) -> list[RuleFile]:
    """List the tier files that belong to a config's folder, whichever engines they serve."""
    return _neighbours(project, config)[0]


def _all_files(project: ProjectFiles) -> list[RuleFile]:
    checkout = project.checkout
    places = project.usual_places(checkout.repo.root if checkout.repo else checkout.here)
    return list(project.search(places).files.values())


# Engines that the settings list


def _entries_for(project: ProjectFiles, config: RuleFile) -> list[EngineSetting]:
    listed = project.settings.near(config.path.parent).engines
    return [entry for entry in listed if entry.config and entry.config.covers(config.path)]


def _listed_tier_files(project: ProjectFiles, entries: Sequence[EngineSetting]) -> list[RuleFile] | None:
    """Return the tier files that an engine's entries name, or None if they leave that to the convention."""
    if all(entry.tiers is None for entry in entries):
        return None
    return _native(_tier_files(project, tuple(pattern for entry in entries for pattern in entry.tiers or ())))


def _listed_without_config(
    project: ProjectFiles, files: Sequence[RuleFile], named: Sequence[RuleFile]
) -> list[Engine]:
    """List the engines whose entries name no config, in the main settings and in those of any rule file."""
    every = [project.settings.main, *(project.settings.near(file.path.parent) for file in files)]
    engines = []
    for path, settings in {settings.file: settings for settings in every}.items():
        entries = [entry for entry in settings.engines if entry.config is None]
        for same in group_by(entries, lambda entry: entry.name):
            name, tier_files = same[0].name, _listed_tier_files(project, same)
            if tier_files is None:
                stems = {file.path.stem for file in files if file.format.defines_engine}
                tier_files = _native(_owned_by(project, stem_for(name), named, stems))
            engines.append(Engine(name, None, tier_files, path))
    return engines


# Engines that the names of files tell


def _known_by_tier_files(
    project: ProjectFiles, named: Sequence[RuleFile], others: Sequence[Engine]
) -> list[Engine]:
    """List the engines of which only a tier file's name tells."""
    stems = {engine.stem for engine in others}
    stems.update(engine.config.path.stem for engine in others if engine.config)
    used = {file.path for engine in others for file in engine.tier_files}
    unused = _native(file for file in named if file.path not in used)
    by_owner: dict[str, list[RuleFile]] = {}
    for file in sorted(unused, key=prefix_of):
        by_owner.setdefault(_owner(project, file, unused, stems), []).append(file)
    return [Engine(name_for(stem), None, files) for stem, files in by_owner.items() if stem not in stems]


def _by_convention(project: ProjectFiles, config: RuleFile, name: str) -> list[RuleFile]:
    """Return an engine's main tier files, and then any further ones such as `ENGINE_gpu_ref_...`.

    The main ones are named after the engine, or else after its config, or else after no engine.
    """
    nearby, stems = _neighbours(project, config)
    further: list[RuleFile] = []
    for stem in dict.fromkeys([stem_for(name), config.path.stem]):
        owned = _native(_owned_by(project, stem, nearby, stems))
        further += [file for file in owned if prefix_of(file) != stem]
        main = [file for file in owned if prefix_of(file) == stem]
        if main:
            return main + further
    unowned = [file for file in nearby if prefix_of(file) not in stems]
    plain = _native(file for file in unowned if not is_named_after_an_engine(file))
    if plain and _native(file for file in nearby if file.path.name.endswith(TIER_FILE_SUFFIX)):
        # Beside the harness's own tier file, `test_categories.yaml` serves the unit tests.
        plain = [file for file in plain if file.path.name != "test_categories.yaml"]
    return plain + further


def _owned_by(
    project: ProjectFiles, stem: str, tier_files: Sequence[RuleFile], stems: Collection[str]
) -> list[RuleFile]:
    """Return those of some tier files whose names give them to one engine."""
    candidates = [file for file in tier_files if prefix_of(file).startswith(stem)]
    return [file for file in candidates if _owner(project, file, candidates, stems) == stem]


def _owner(project: ProjectFiles, file: RuleFile, others: Sequence[RuleFile], stems: Collection[str]) -> str:
    """Return the stem of the engine after which a tier file is named. `stems` are those of the configs.

    `X_gpu_ref_...` is a further tier file of X, unless a config, the settings or a claim name `X_gpu_ref`.
    """
    prefix = prefix_of(file)
    listed = [stem_for(entry.name) for entry in project.settings.near(file.path.parent).engines]
    certain = {*stems, *listed}
    if prefix in certain or not is_named_after_an_engine(file):
        return prefix
    bases = stems_extended_by(prefix, {*certain, *map(prefix_of, others)})
    if not bases:
        return prefix
    certain.update(map(stem_for, claimants(project, file.path)))
    return next((stem for stem in reversed([*bases, prefix]) if stem in certain), bases[0])


# Tier files


def tiers_of_engines(project: ProjectFiles, but: Path) -> list[tuple[RuleSet, KnownTests]]:
    """List the other usable tier files that may run the same tests as `but`, each with its tests."""
    found = []
    with suppress(TollintError):  # another engine's broken settings must not stop the check of this file
        for file in _tier_files_of_program(project, but):
            if file.path == but:
                continue
            with suppress(TollintError):
                known_tests = project.known_tests(file.path)
                if known_tests:
                    found.append((usable(file.rules), known_tests))
    return found


def _tier_files_of_program(project: ProjectFiles, path: Path) -> list[RuleFile]:
    """List the tier files for the same test program as the one at `path`.

    The engines share a test program. Any other tier file shares one only with those that have its sources.
    """
    files = {}
    for engine in all_engines(project):
        for file in engine.tier_files:
            files[file.path] = file
    if path in files:
        return list(files.values())
    for file in _native(_tier_files(project, _named_tier_files(project, path))):
        files[file.path] = file
    sources = project.wanted_sources(path)
    return [file for file in files.values() if project.wanted_sources(file.path) == sources]


def _named_tier_files(project: ProjectFiles, path: Path) -> tuple[PathPattern, ...]:
    """Return the patterns by which the settings of a rule file name tier files."""
    return tuple(project.settings.for_file(path).rule_files.get(TIERS.setting, ()))


def _neighbours(project: ProjectFiles, config: RuleFile) -> tuple[list[RuleFile], set[str]]:
    named = _named_tier_files(project, config.path)
    return _nearby(project, config.path.parent, named, tuple(project.wanted_sources(config.path)))


def _native(tier_files: Iterable[RuleFile]) -> list[RuleFile]:
    """Return those tier files that hold GoogleTest filters, and not another program's."""
    return [file for file in tier_files if not file.rules.foreign]


@memoized
def _nearby(
    project: ProjectFiles, folder: Path, named: tuple[PathPattern, ...], sources: tuple[SourceSpec, ...]
) -> tuple[list[RuleFile], set[str]]:
    """Return the tier files that belong to a folder of configs, and the stems of all configs' names.

    A tier file belongs to the folder unless it lies nearer to another folder of configs.
    """
    configs = [
        *_configs(project, tuple(places_in(project.settings.near(folder)))),
        *_configs(project, (SearchPlace(PathPattern.literal(folder)),)),
    ]
    above_ours = {folder, *folder.parents}
    above_any = set(above_ours)
    for config_folder in {path.parent for path in configs}:
        above_any.update([config_folder, *config_folder.parents])
    usual = (PathPattern(folder, f"*{TIER_FILE_SUFFIX}"), PathPattern(folder.parent, f"*{TIER_FILE_SUFFIX}"))
    found = []
    for file in _tier_files(project, named or usual):
        nearest = next((parent for parent in file.path.parents if parent in above_any), None)
        if nearest not in above_ours:
            continue
        if file.path.parent in above_ours or tuple(project.wanted_sources(file.path)) == sources:
            found.append(file)
    return found, {path.stem for path in configs}


@memoized
def _tier_files(project: ProjectFiles, patterns: tuple[PathPattern, ...]) -> list[RuleFile]:
    found = project.search([SearchPlace(pattern, TIERS) for pattern in patterns]).files.values()
    return [file for file in found if file.has_tiers]


@memoized
def _configs(project: ProjectFiles, places: tuple[SearchPlace, ...]) -> list[Path]:
    return [path for path, file in project.search(places).files.items() if file.format.defines_engine]
