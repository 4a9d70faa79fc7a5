"""The devices and platforms for which rules are resolved."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, Self

from tollint.harness import ARCHS, Platform, arch_of, device_names, label_covers
from tollint.rules.model import Skip
from tollint.settings.model import Pair, Settings

ANY_ARCH = ""
"""The device on which only skips without `archs` apply."""

_ARCH = re.compile(r"gfx[0-9a-f]+")


class Target(NamedTuple):
    """A device and a platform on which tests run."""

    arch: str
    """As shown: the arch alone, unless the rules tell its devices apart."""
    platform: Platform
    device: str
    """The raw name in which `archs` values are looked for."""

    def __str__(self) -> str:
        return f"{self.arch}/{self.platform}"


class Tagged(Target):
    """A target that is known only by some tags, such as `WIN INTEL`. It stands for all that have those."""

    @classmethod
    def of(cls, tags: Sequence[str], settings: Settings, implied: Iterable[str] = ()) -> Self:
        """Return the target that is shown by some tags. Its device also has those that they imply."""
        device = " ".join(dict.fromkeys([*tags, *sorted(implied)]))
        return cls(" ".join(tags), settings.platforms_in_use[0], device)

    def __str__(self) -> str:
        return self.arch or "any"


def are_tagged(targets: Sequence[Target]) -> bool:
    """Tell whether a file's targets are sets of tags, and so have no arch or platform to speak of."""
    return bool(targets) and isinstance(targets[0], Tagged)


@cache
def known_devices() -> tuple[str, ...]:
    """Return every raw name that a device of a known arch can report."""
    return tuple(device for arch in ARCHS for device in device_names(arch))


def unknown_arch(value: str) -> str | None:
    """Return the arch that a value names, if tollint does not know it but it could exist."""
    arch = arch_of(value)
    if not _ARCH.fullmatch(arch) or any(arch in known for known in ARCHS):
        return None
    return arch if any(value in device for device in device_names(arch)) else None


def targets_for(skips: Iterable[Skip], settings: Settings) -> list[Target]:
    """List one target for each device that the skips can tell apart, on each of its platforms.

    Unless the settings narrow it, that is every known arch and any newer one that a skip names.
    """
    if settings.devices:
        return [Target(name, on, name) for name in settings.devices for on in settings.platforms_for(name)]
    values = frozenset(written.text for skip in skips for written in skip.archs)
    return list(_targets(values, tuple(settings.pairs_in_use), tuple(settings.platforms_in_use)))


@cache
def _targets(
    values: frozenset[str], pairs: tuple[Pair, ...], platforms: tuple[Platform, ...]
) -> list[Target]:
    """List a target for each device that some `archs` values tell apart. Without pairs, all archs count."""
    in_use: dict[str, set[Platform]] = {}
    for family, platform in pairs:
        for arch in _family(family):
            in_use.setdefault(arch, set()).add(platform)
    if not in_use:
        in_use = {arch: set(platforms) for arch in [*ARCHS, *filter(None, map(unknown_arch, sorted(values)))]}
    targets = []
    for arch, own_platforms in in_use.items():
        names = (arch,) if ":" in arch else device_names(arch)
        outcomes = {tuple(value in name for value in values) for name in names}
        devices = [(arch, names[0])] if len(outcomes) == 1 else [(name, name) for name in names]
        targets += [Target(name, on, device) for name, device in devices for on in sorted(own_platforms)]
    return targets


def is_label_in_use(label: str | None, platform: Platform, settings: Settings) -> bool:
    """Tell whether `targets` leaves any device on a platform to an arch label, such as gfx110X."""
    if not label or not settings.targets or settings.devices:
        return True
    archs = [arch_of(target.device) for target in targets_for([], settings) if target.platform == platform]
    return any(label_covers(label, arch) for arch in archs)


def _family(arch: str) -> list[str]:
    """List the known archs that start with some text, or else that text alone."""
    return [known for known in ARCHS if known.startswith(arch)] or [arch]


def platforms_of(targets: Iterable[Target]) -> list[Platform]:
    """List the platforms of some targets, with Linux first."""
    return sorted({target.platform for target in targets})
