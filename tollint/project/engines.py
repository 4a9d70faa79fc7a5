"""Engines: a config with its tier files, and the name by which support claims know it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.tiers import TIERS
from tollint.harness import TIER_FILE_SUFFIX
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile, SearchPlace, places_in, usable
from tollint.project.name_sources import SourceSpec
from tollint.project.project_files import ProjectFiles
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import EngineSetting
from tollint.tree.patterns import PathPattern


class Engine(NamedTuple):
    """One backend under test: its name, its config and the tier files that choose its tests."""

    name: str
    config: RuleFile
    tier_files: Sequence[RuleFile]


@memoized
def all_engines(project: ProjectFiles) -> list[Engine]:
    """List the engine of each config in the whole repository."""
    checkout = project.checkout
    places = project.usual_places(checkout.repo.root if checkout.repo else checkout.here)
    files = project.search(places).files.values()
    return [engine_of(project, file) for file in files if file.format.defines_engine]


@memoized
def engine_of(project: ProjectFiles, config: RuleFile) -> Engine:
    """Return a config's engine, as the settings list it or else as upstream's convention has it."""
    name, own = _name_of(project, config), _listed(project, config)
    if own is None or own.tiers is None:
        return Engine(name, config, _by_convention(project, config))
    return Engine(name, config, _native(_tier_files(project, tuple(own.tiers))))


def engines_served(project: ProjectFiles, file: RuleFile, among: Sequence[RuleFile]) -> list[str]:
    """Return the name of a config's engine, or of each engine `among` some files that uses a tier file."""
    if file.format.defines_engine:
        return [_name_of(project, file)]
    configs = [config for config in among if config.format.defines_engine]
    prefix = _prefix(file)
    if any(config.path.stem == prefix for config in configs):  # by convention it serves no other
        configs = [config for config in configs if config.path.stem == prefix or _listed(project, config)]
    names = []
    for config in configs:
        engine = engine_of(project, config)
        if any(tier_file.path == file.path for tier_file in engine.tier_files):
            names.append(engine.name)
    return names


def _listed(project: ProjectFiles, config: RuleFile) -> EngineSetting | None:
    listed = project.settings.near(config.path.parent).engines
    return next((engine for engine in listed if engine.config.covers(config.path)), None)


def _name_of(project: ProjectFiles, config: RuleFile) -> str:
    own = _listed(project, config)
    return own.name if own else re.sub("^hipkernel_", "hipkernel:", config.path.stem)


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


def _by_convention(project: ProjectFiles, config: RuleFile) -> list[RuleFile]:
    """Return the nearest tier files that are named after a config, or else those named after no config."""
    named = _named_tier_files(project, config.path)
    sources = tuple(project.wanted_sources(config.path))
    nearby, config_stems = _nearby(project, config.path.parent, named, sources)
    own = _native(file for file in nearby if _prefix(file) == config.path.stem)
    if own:
        return own
    unclaimed = [file for file in nearby if _prefix(file) not in config_stems]
    plain = _native(file for file in unclaimed if not file.path.name.endswith(f"_{TIER_FILE_SUFFIX}"))
    if plain and _native(file for file in nearby if file.path.name.endswith(TIER_FILE_SUFFIX)):
        # Beside the harness's own tier file, `test_categories.yaml` serves the unit tests.
        return [file for file in plain if file.path.name != "test_categories.yaml"]
    return plain


def _prefix(tier_file: RuleFile) -> str:
    """Return what a tier file's name has before `test_categories`, which may be the name of a config."""
    return tier_file.path.name.partition("test_categories")[0].removesuffix("_")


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
