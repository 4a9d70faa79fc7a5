"""Two versions of a tier file as large as MIOpen's, and what each of them selects."""

import json
from fnmatch import fnmatchcase
from itertools import product
from random import Random
from typing import NamedTuple

_LABELS = {
    "quick": ["pre-commit", "smoke"],
    "standard": ["pr"],
    "comprehensive": ["nightly"],
    "full": ["weekly", "all"],
}
_ARCHS = ("gfx110X", "gfx115X", "gfx120X", "gfx950")
_OPERATIONS = [
    "".join(words)
    for words in product(
        ("", "Fused", "Grouped", "Sparse", "Strided", "Tiled"),
        ("Attention", "Filter", "Gather", "Matmul", "Norm", "Pool", "Resize", "Scan", "Sort", "Sum"),
    )
]


class TierFile(NamedTuple):
    patterns: dict[str, list[str]]
    """By tier."""
    excludes: dict[str, list[str]]
    """By tier or arch."""

    def yaml(self) -> str:
        tiers = {
            tier: {
                "test_patterns": self.patterns[tier],
                "exclude": self.excludes[tier],
                "labels": [tier, *more],
            }
            for tier, more in _LABELS.items()
        }
        blocks = {
            f"exclude_gpu_{arch}": {
                "test_patterns": self.excludes[arch],
                "labels": [*tiers, f"ex_gpu_{arch}"],
            }
            for arch in _ARCHS
        }
        return json.dumps({"test_categories": tiers, "exclude_gpu": blocks}, indent=2)

    def selects(self, name: str, tier: str, arch: str | None) -> bool:
        excludes = self.excludes[tier] + (self.excludes[arch] if arch else [])
        is_offered = any(fnmatchcase(name, pattern) for pattern in self.patterns[tier])
        return is_offered and not any(fnmatchcase(name, pattern) for pattern in excludes)


def two_versions(rng: Random) -> tuple[TierFile, TierFile]:
    """The second has other patterns in each tier, and a third of each list of excludes replaced."""
    patterns = ["*Mixed*", "HOST_*", "*/HOST_*"]
    patterns += (f"*/DEV_{operation}{rng.choice(('*', '_*', '*_*'))}" for operation in _OPERATIONS)
    excludes = {key: [_exclude(rng) for _ in range(45)] for key in [*_LABELS, *_ARCHS]}
    old = TierFile(dict.fromkeys(_LABELS, patterns) | {"full": ["Short/*", "Long/*", "*"]}, excludes)
    new = TierFile(
        {tier: [*patterns[:-5], "Usual/*"] for tier in _LABELS},
        {key: [*some[15:], *(_exclude(rng) for _ in range(15))] for key, some in excludes.items()},
    )
    return old, new


def _exclude(rng: Random) -> str:
    prefix, operation = rng.choice(("Short", "Long")), rng.choice(_OPERATIONS)
    suite = f"DEV_{operation}{rng.choice(('', 'Large2D', 'Large3D'))}_{rng.choice(('F16', 'B16', 'F32'))}"
    usual = [f"{prefix}/{suite}*", f"*{suite}*"]
    rare = [f"{prefix}/DEV_{operation}_*", f"*{suite}.Run*", f"{prefix}/{suite}.Run/{rng.randrange(99)}"]
    return rng.choice([*usual * 4, *rare, f"{prefix}/{suite}"])
