"""Configs whose faults are known, so that a run can be checked."""

import json
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from benchmarks.workloads.shapes import Shape

_EXACT_SHARE = 0.15
_SKIP_SHARE = 0.15
_TOLERANCES = (1e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1)
_ARCHS = ((), ("gfx90a",), ("gfx942",), ("gfx950",), ("gfx11", "gfx12"), ("gfx90a", "gfx10", "gfx11"))
_LONG_WORD = re.compile("[A-Za-z]{5,}")


class Override(NamedTuple):
    filters: tuple[str, ...]
    atol: float
    rtol: float


class Skip(NamedTuple):
    filters: tuple[str, ...]
    archs: tuple[str, ...]


class Config(NamedTuple):
    overrides: list[Override]
    skips: list[Skip]
    dead: Sequence[str] = ()
    """The filters that were misspelt on purpose."""

    @property
    def filters(self) -> list[str]:
        rules: list[Skip | Override] = [*self.skips, *self.overrides]
        return [text for rule in rules for text in rule.filters]

    def toml(self) -> str:
        return "\n".join(["[meta]\nversion = 1\n", *self._entries()])

    def _entries(self) -> Iterator[str]:
        for override in self.overrides:
            yield (
                "# The worst error over 100 runs, with a margin of a fifth.\n[[tolerance_overrides]]\n"
                f"filters = {json.dumps(override.filters)}\natol = {override.atol}\nrtol = {override.rtol}\n"
            )
        for number, skip in enumerate(self.skips):
            archs = f"archs = {json.dumps(skip.archs)}\n" if skip.archs else ""
            yield f'[[test_skips]]\n{archs}filters = {json.dumps(skip.filters)}\nreason = "Bug {number}"\n'


def realistic(rng: Random, shape: Shape, names: Sequence[str], size: int, dead: int = 0) -> Config:
    """Broad overrides first, then narrow ones and skips. Each filter matches a name, but for the dead."""
    live = dict.fromkeys(shape.broad)
    while len(live) < size - dead:
        name = rng.choice(names)
        live[name if rng.random() < _EXACT_SHARE else shape.narrow(rng, name)] = None
    misspelt: dict[str, None] = {}
    while len(misspelt) < dead:
        if text := _with_typo(rng, shape.narrow(rng, rng.choice(names))):
            misspelt[text] = None
    narrow = [*live, *misspelt][len(shape.broad) :]
    rng.shuffle(narrow)
    config = of_filters(rng, narrow)
    broad = [_override(rng, (text,)) for text in shape.broad]
    return Config([*broad, *config.overrides], config.skips, list(misspelt))


def of_filters(rng: Random, filters: Sequence[str]) -> Config:
    """Most entries have one filter, and the others two or three."""
    config, done = Config([], []), 0
    while some := tuple(filters[done : done + rng.choice((1, 1, 1, 2, 3))]):
        done += len(some)
        if rng.random() < _SKIP_SHARE:
            config.skips.append(Skip(some, rng.choice(_ARCHS)))
        else:
            config.overrides.append(_override(rng, some))
    return config


def edited(rng: Random, config: Config) -> Config:
    """With a tenth of the rules changed. One is the second override, which is broad in a realistic config."""
    overrides, skips = list(config.overrides), list(config.skips)
    for at in [1, *rng.sample(range(2, len(overrides)), len(overrides) // 10 - 1)]:
        filters, atol, rtol = overrides[at]
        overrides[at] = Override(filters, atol * rng.choice((0.5, 2, 4)), rtol * rng.choice((1, 2)))
    for at in rng.sample(range(len(skips)), len(skips) // 10):
        skips[at] = skips[at]._replace(archs=rng.choice([a for a in _ARCHS if a != skips[at].archs]))
    return Config(overrides, skips, config.dead)


def like_the_reference() -> Config:
    """As many rules as hipDNN's MIOpen config has, of the same kinds."""
    return Config(
        [
            Override(("Full/*LayernormBackward5d*.Accuracy/0",), 0.003, 0.015),
            Override(("Smoke/GpuConvBwd3dBfp16.Accuracy/11",), 0.9, 0.2),
            Override(("Smoke/GpuConvBwd3dBfp16.Accuracy/2",), 0.9, 0.25),
            Override(("Smoke/GpuMatmul3dFp32.Accuracy/*",), 4e-5, 1e-5),
        ],
        [Skip(("*MatmulBiasActiv*",), ("gfx908", "gfx10", "gfx11", "gfx12"))],
    )


def _override(rng: Random, filters: tuple[str, ...]) -> Override:
    return Override(filters, rng.choice(_TOLERANCES), rng.choice(_TOLERANCES))


def _with_typo(rng: Random, text: str) -> str | None:
    """With two letters swapped inside a word. None if it has no word long enough to be recognised."""
    if not (words := list(_LONG_WORD.finditer(text))):
        return None
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 2)
    swapped = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return swapped if swapped.lower() != text.lower() else None
