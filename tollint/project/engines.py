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
    name: str
    config: RuleFile
    tier_files: Sequence[RuleFile]


@memoized
def all_engines(project: ProjectFiles) -> list[Engine]:
    """List the engine of each config in the whole repository."""
    checkout = project.checkout
    places = project.usual_places(checkout.repo.root if checkout.repo else checkout.here)
    return [
        engine_of(project, file)
        for file in project.search(places).files.values()
        if file.format.defines_engine
    ]


@memoized
def engine_of(project: ProjectFiles, config: RuleFile) -> Engine:
    """Return a config's engine, as the settings list it or else as upstream's convention has it."""
    name, own = _name_of(project, config), _listed(project, config)
    if own is None or own.tiers is None:
        return Engine(name, config, _by_convention(project, config))
    return Engine(name, config, _native(_tier_files(project, tuple(own.tiers))))


def engines_served(project: ProjectFiles, file: RuleFile, among: Sequence[RuleFile]) -> list[str]:
    """Name the engine of a config, or those of the configs `among` some files that use a tier file."""
    if file.format.defines_engine:
        return [_name_of(project, file)]
    configs = [config for config in among if config.format.defines_engine]
    if any(config.path.stem == _prefix(file) for config in configs):  # by convention it serves no other
        configs = [one for one in configs if one.path.stem == _prefix(file) or _listed(project, one)]
    engines = (engine_of(project, config) for config in configs)
    return [engine.name for engine in engines if any(one.path == file.path for one in engine.tier_files)]


def _listed(project: ProjectFiles, config: RuleFile) -> EngineSetting | None:
    listed = project.settings.near(config.path.parent).engines
    return next((engine for engine in listed if engine.config.covers(config.path)), None)


def _name_of(project: ProjectFiles, config: RuleFile) -> str:
    own = _listed(project, config)
    return own.name if own else re.sub("^hipkernel_", "hipkernel:", config.path.stem)


def tiers_of_engines(project: ProjectFiles, but: Path) -> list[tuple[RuleSet, KnownTests]]:
    """List the usable tier files that may run the same tests as one, each with its tests.

    The engines share a test program. Any other tier file shares one only with those that have its sources.
    """
    found = []
    with suppress(TollintError):  # another engine's broken settings must not stop the check of this file
        files = {file.path: file for engine in all_engines(project) for file in engine.tier_files}
        if but not in files:
            named = project.settings.for_file(but).rule_files.get(TIERS.setting, ())
            files |= {file.path: file for file in _native(_tier_files(project, tuple(named)))}
            sources = project.wanted_sources(but)
            files = {path: file for path, file in files.items() if project.wanted_sources(path) == sources}
        for file in files.values():
            with suppress(TollintError):
                if file.path != but and (known_tests := project.known_tests(file.path)):
                    found.append((usable(file.rules), known_tests))
    return found


def _by_convention(project: ProjectFiles, config: RuleFile) -> list[RuleFile]:
    """Take the nearest tier files that are named after the config, or else those named after none."""
    named = project.settings.for_file(config.path).rule_files.get(TIERS.setting, ())
    found, stems = _nearby(
        project, config.path.parent, tuple(named), tuple(project.wanted_sources(config.path))
    )
    if own := _native(file for file in found if _prefix(file) == config.path.stem):
        return own
    plain = _native(
        file
        for file in found
        if _prefix(file) not in stems and not file.path.name.endswith(f"_{TIER_FILE_SUFFIX}")
    )
    # Beside the harness's own tier file, `test_categories.yaml` serves the unit tests.
    is_split = plain and _native(file for file in found if file.path.name.endswith(TIER_FILE_SUFFIX))
    return [file for file in plain if not (is_split and file.path.name == "test_categories.yaml")]


def _prefix(tier_file: RuleFile) -> str:
    """Return what a tier file's name has before `test_categories`, which may be the name of a config."""
    return tier_file.path.name.partition("test_categories")[0].removesuffix("_")


def _native(tier_files: Iterable[RuleFile]) -> list[RuleFile]:
    """Keep the files that hold GoogleTest filters. Only this needs their content parsed."""
    return [file for file in tier_files if not file.rules.foreign]


@memoized
def _nearby(
    project: ProjectFiles, folder: Path, named: tuple[PathPattern, ...], sources: tuple[SourceSpec, ...]
) -> tuple[list[RuleFile], set[str]]:
    """Give the tier files that lie no nearer to any other folder of configs, and the stems of all configs."""
    places = [tuple(places_in(project.settings.near(folder))), (SearchPlace(PathPattern.literal(folder)),)]
    configs = [path for some in places for path in _configs(project, some)]
    own = {folder, *folder.parents}
    every = own.union(*({one, *one.parents} for one in {path.parent for path in configs}))
    patterns = named or tuple(PathPattern(one, f"*{TIER_FILE_SUFFIX}") for one in (folder, folder.parent))
    found = [
        file
        for file in _tier_files(project, patterns)
        if next(filter(every.__contains__, file.path.parents), None) in own
        and (file.path.parent in own or tuple(project.wanted_sources(file.path)) == sources)
    ]
    return found, {path.stem for path in configs}


@memoized
def _tier_files(project: ProjectFiles, patterns: tuple[PathPattern, ...]) -> list[RuleFile]:
    found = project.search([SearchPlace(pattern, TIERS) for pattern in patterns]).files.values()
    return [file for file in found if file.has_tiers]


@memoized
def _configs(project: ProjectFiles, places: tuple[SearchPlace, ...]) -> list[Path]:
    return [path for path, file in project.search(places).files.items() if file.format.defines_engine]
