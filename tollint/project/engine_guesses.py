"""Guesses which files serve the engines that support claims name, where the convention does not tell."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tollint.project.discovery import RuleFile
from tollint.project.engines import is_named_after_an_engine, name_for, prefix_of, stem_for, stems_extended_by


class Guess(NamedTuple):
    """An entry for `engines` in the settings."""

    name: str
    config: RuleFile | None = None
    tier_file: RuleFile | None = None
    """This is set only if the convention would not find it."""
    arch: str | None = None
    """The only arch for which the config is meant."""


class Unplaced(NamedTuple):
    """The names of the engines for which neither a config's name nor a guess accounts."""

    without_config: list[str]
    """Those that have a tier file."""
    without_files: list[str]
    """Those of which only support claims tell."""


def guess_engines(files: Sequence[RuleFile], claimants: Collection[str]) -> list[Guess]:
    """Return the entries that some configs and tier files need, so that each claimant gets its own."""
    configs = [file for file in files if file.format.defines_engine]
    tier_files = [file for file in files if is_named_after_an_engine(file)]
    claimed = set(map(stem_for, claimants))
    guesses = []
    for name in claimants:
        if all(config.path.stem != stem_for(name) for config in configs):
            guesses += _guesses_for(name, configs, tier_files, claimed)
    # An entry takes the place of the engine that its config's name tells, so that engine needs one too.
    for config in configs:
        sharers = [guess.name for guess in guesses if guess.config == config]
        stem, prefixes = config.path.stem, set(map(prefix_of, tier_files))
        has_spare_tier_file = stem in prefixes and prefixes.issuperset(map(stem_for, sharers))
        if sharers and (stem in claimed or has_spare_tier_file):
            own = next((name for name in claimants if stem_for(name) == stem), name_for(stem))
            guesses.append(Guess(own, config))
    return sorted(guesses, key=lambda guess: guess.name)


def unplaced_engines(
    files: Sequence[RuleFile], claimants: Collection[str], guesses: Sequence[Guess]
) -> Unplaced:
    """Return the engines that claims or tier files name, and that are left over after the guesses."""
    placed = {file.path.stem for file in files if file.format.defines_engine}
    placed.update(stem_for(guess.name) for guess in guesses)
    placed.update(prefix_of(guess.tier_file) for guess in guesses if guess.tier_file)
    prefixes = {prefix_of(file) for file in files if is_named_after_an_engine(file)}
    left = [name for name in claimants if stem_for(name) not in placed]
    without_config = [name for name in left if stem_for(name) in prefixes]
    for prefix in sorted(prefixes - placed - set(map(stem_for, left))):
        if not stems_extended_by(prefix, placed | prefixes):
            without_config.append(name_for(prefix))
    return Unplaced(without_config, [name for name in left if stem_for(name) not in prefixes])


def _guesses_for(
    name: str, configs: Sequence[RuleFile], tier_files: Sequence[RuleFile], claimed: Collection[str]
) -> list[Guess]:
    """Return the entries for an engine after which no config is named. It may need none."""
    stem = stem_for(name)
    by_arch = []
    for config in configs:
        suffix = re.fullmatch(rf"{re.escape(stem)}_(gfx[0-9a-f]+)", config.path.stem)
        if suffix and config.path.stem not in claimed:
            by_arch.append(Guess(name, config, arch=suffix[1]))
    if by_arch:
        return by_arch
    shared = _shared_config(name, configs, claimed)
    if shared:
        return [Guess(name, shared)]
    if any(prefix_of(file) == stem for file in tier_files):
        return []
    taken = {*claimed, *(config.path.stem for config in configs)}
    spare = [file for file in tier_files if prefix_of(file) not in taken and stem.startswith(prefix_of(file))]
    return [Guess(name, tier_file=max(spare, key=lambda file: len(prefix_of(file))))] if spare else []


def _shared_config(name: str, configs: Sequence[RuleFile], claimed: Collection[str]) -> RuleFile | None:
    """Return the config that shows two of three signs of serving an engine, if any does.

    Its name starts the engine's, its text mentions the engine, and no claim names an engine of its own.
    """
    mention = re.compile(rb"(?<![\w:])" + re.escape(name.encode(errors="replace")) + rb"(?!\w|\.toml)")

    def signs(config: RuleFile) -> int:
        stem = config.path.stem
        return stem_for(name).startswith(stem) + bool(mention.search(config.content)) + (stem not in claimed)

    best = max(configs, key=lambda config: (signs(config), len(config.path.stem)), default=None)
    return best if best and signs(best) >= 2 else None
