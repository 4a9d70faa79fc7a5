"""Chooses the engines that a command counts, and says which ones it cannot count."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.harness import TIER_FILE_SUFFIX
from tollint.project.discovery import RuleFile, nothing_found, require_places, usable
from tollint.project.engines import Engine, claimants, engines_of, stem_for, tier_files_near
from tollint.project.snapshot import Snapshot
from tollint.testcode.files import language_of
from tollint.tree.base import absolute
from tollint.wording import listed


class ChosenEngines(NamedTuple):
    engines: list[Engine]
    remarks: list[str]
    """One for each tier file or claim that belongs to none of the engines."""


def choose_engines(snapshot: Snapshot, paths: Sequence[str] = ()) -> ChosenEngines:
    """Return the engines that some names and paths stand for, or else all. Finding none is an error."""
    engines: list[Engine] = []
    remarks: list[str] = []
    places: Sequence[str | None] = paths or (None,)
    for path in places:
        chosen = _engines_at(snapshot, path)
        engines += [engine for engine in chosen.engines if engine not in engines]
        remarks += chosen.remarks
    if not engines:
        raise nothing_found(snapshot.places(paths, snapshot.checkout.here))
    if not paths:
        remarks += _unknown_claimants(snapshot, engines)
    return ChosenEngines(engines, remarks)


def choose_engines_if_any(snapshot: Snapshot, paths: Sequence[str] = ()) -> ChosenEngines:
    """Choose as `choose_engines` does, but pass over the paths that hold no config or tier file today."""
    if not paths:
        require_places(snapshot.places((), snapshot.checkout.here), [snapshot.tree])
    holding = [path for path in paths if _holds_engines(snapshot, [path])]
    if holding or (not paths and _holds_engines(snapshot, ())):
        return choose_engines(snapshot, holding)
    return ChosenEngines([], [])


def _holds_engines(snapshot: Snapshot, paths: Sequence[str]) -> bool:
    """Tell whether a search finds a config or a tier file. Test code that the user names is neither."""
    for file in snapshot.search(snapshot.places(paths, snapshot.checkout.here)).files.values():
        is_config = file.format.defines_engine and language_of(file.path) is None
        if is_config or (file.has_tiers and not file.rules.foreign):
            return True
    return False


def _engines_at(snapshot: Snapshot, path: str | None) -> ChosenEngines:
    """Return the engines of a name, a file or a folder, or else those of the whole project."""
    named = snapshot.engines_named(path) if path else []
    if named:
        return ChosenEngines(named, [])
    files = snapshot.files([path] if path else [])
    if path and snapshot.tree.is_file(absolute(path)):
        return ChosenEngines(_engines_of_file(snapshot, files[0]), [])
    engines = [
        engine for file in files if file.format.defines_engine for engine in engines_of(snapshot, file)
    ]
    for engine in snapshot.engines():
        is_here = any(engine.uses(file.path) for file in files)
        if engine.config is None and (is_here or (path is None and snapshot.settings.main.file)):
            engines.append(engine)
    return _with_lone_tier_files(snapshot, engines, files)


def _engines_of_file(snapshot: Snapshot, file: RuleFile) -> list[Engine]:
    """Return the engines of a config, or those of a tier file with that as their only one."""
    if file.format.defines_engine:
        return engines_of(snapshot, file)
    if not file.has_tiers or file.rules.foreign:
        what = f"holds {file.rules.foreign}" if file.rules.foreign else f"is a {file.format.noun}"
        raise TollintError(f"{file.shown} {what}", "name a config, an engine or a tier file of GoogleTest")
    usable(file.rules)
    users = [engine._replace(tier_files=[file]) for engine in snapshot.engines() if engine.uses(file.path)]
    return users or [Engine("", None, [file])]


def _with_lone_tier_files(
    snapshot: Snapshot, engines: list[Engine], files: Sequence[RuleFile]
) -> ChosenEngines:
    """Add an engine without a name for each tier file that stands alone, or else say why it is left out.

    Where there are engines, the tier files of other programs have nothing to do with them.
    """
    used = {file.path for engine in [*engines, *snapshot.engines()] for file in engine.tier_files}
    configs = [engine.config for engine in engines if engine.config]
    beside_configs = {file.path for config in configs for file in tier_files_near(snapshot, config)}
    lone, remarks = [], []
    for file in files:
        if not file.has_tiers or file.path in used or file.rules.foreign:
            continue
        if engines and not file.path.name.endswith(TIER_FILE_SUFFIX):
            continue
        if file.path in beside_configs:
            remarks.append(
                f"{file.shown} serves no engine, so it is not counted; "
                "if an engine uses it, say so under `engines` in the settings"
            )
        else:
            lone.append(Engine("", None, [file]))
    nameless = [engine for engine in lone if not snapshot.known_tests(engine.rule_file.path)]
    if engines or len(nameless) < len(lone):
        lone = [engine for engine in lone if engine not in nameless]
        remarks += [f"{engine.files[0].shown} has no test names, so it is not counted" for engine in nameless]
    return ChosenEngines([*engines, *lone], remarks)


def _unknown_claimants(snapshot: Snapshot, engines: Sequence[Engine]) -> list[str]:
    """Return a remark if support claims name engines of which tollint knows no file."""
    known = {engine.stem for engine in [*engines, *snapshot.engines()]}
    names = {name for engine in engines for name in claimants(snapshot, engine.rule_file.path)}
    unknown = sorted(name for name in names if stem_for(name) not in known)
    if not unknown:
        return []
    return [
        f"no config or tier file is named after {listed(unknown, most=20, last='or')}, whose support claims "
        "are therefore not counted; list each such engine under `engines` in the settings"
    ]
