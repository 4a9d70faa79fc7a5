"""Tells which rule files serve the same test program."""

from pathlib import Path

from tollint.formats.tiers import TIERS
from tollint.harness import TIER_FILE_SUFFIX
from tollint.project.discovery import RuleFile, SearchPlace, places_in
from tollint.project.snapshot import Snapshot
from tollint.tree.patterns import PathPattern


def companions(snapshot: Snapshot, file: RuleFile) -> list[RuleFile]:
    """List the tier files of a config: those in the settings or nearby, unless another config is closer."""
    if file.rules.decides("selection"):
        return []
    settings = snapshot.settings.for_file(file.path)
    nearby = [PathPattern(folder, f"*{TIER_FILE_SUFFIX}") for folder in file.path.parents[:2]]
    places = [SearchPlace(pattern, TIERS) for pattern in settings.rule_files.get(TIERS.setting) or nearby]
    places += [
        *places_in(snapshot.settings.near(file.path.parent)),
        SearchPlace(PathPattern.literal(file.path.parent)),
    ]
    found = snapshot.search(places).files.values()
    configs = [file.path, *(other.path for other in found if other.format is file.format)]
    return [
        other
        for other in found
        if other.format is TIERS
        and any(
            place.pattern.covers(other.path)
            for place in places
            if place.format is TIERS and not place.named_by
        )
        and _closeness(other.path, file.path) == max(_closeness(other.path, config) for config in configs)
        and not other.rules.fatal_faults
    ]


def _closeness(tier_file: Path, config: Path) -> tuple[int, bool]:
    shared_folders = sum(folder in config.parents for folder in tier_file.parents)
    return shared_folders, tier_file.name.startswith(f"{config.stem}_")
