"""Many engines on one bundle tree: a config for each, tier files for some, and their support claims."""

import json
from collections.abc import Sequence
from pathlib import Path
from random import Random

from benchmarks.workloads import bundles, configs
from benchmarks.workloads.shapes import HIPDNN, OPERATIONS

ENGINES = [f"KERNEL{number}_ENGINE" for number in range(45)]
TIER_FILES = 20
FILTERS = 40

_PROVIDERS = 5
_OWN_OPERATIONS = 3
_SWITCHED_OFF_EVERY = 9
_CLAIMANTS = 5
"""So many engines claim most cases of each sweep."""
_ARCHS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201")
_TIERS = ("quick", "standard", "comprehensive", "full")


def config_path(engine: str) -> str:
    return f"providers/provider{ENGINES.index(engine) % _PROVIDERS}/config/{engine}.toml"


def write(root: Path, rng: Random, cases: int) -> list[str]:
    """Gives the names of the tests. No narrow filter is made from the first suite, which is there to edit."""
    names = bundles.write_tree(root / "bundles", HIPDNN.names(rng, cases))
    lasting = [name for name in names if not name.startswith(names[0].partition(".")[0])]
    files = {"tollint.toml": 'configs = ["providers"]\ntiers = ["providers"]\nbundles = ["bundles"]\n'}
    for number, engine in enumerate(ENGINES):
        main = OPERATIONS[number % len(OPERATIONS)]  # so that some tier runs each operation
        operations = [main, *rng.sample([one for one in OPERATIONS if one != main], _OWN_OPERATIONS - 1)]
        own = [name for name in lasting if name.split("_")[1] in operations]
        shape = HIPDNN._replace(broad=tuple(f"*_{operation}_*.*_bfp16_*" for operation in operations))
        config = configs.realistic(rng, shape, own, FILTERS - 1)
        # Some engines are switched off on one arch, so that their configs bear on every test.
        everything = "*" if number % _SWITCHED_OFF_EVERY == 0 else rng.choice(own)
        config.skips.append(configs.Skip((everything,), ("gfx906",)))
        files[config_path(engine)] = config.toml()
        if number < TIER_FILES:
            provider = Path(config_path(engine)).parent.parent
            files[f"{provider}/{engine}_test_categories_integration.yaml"] = _tier_file(rng, operations, own)
    for sweep in sorted(root.glob("bundles/**/sweep.json")):
        ids = [case["id"] for case in json.loads(sweep.read_bytes())["cases"]]
        files[str(sweep.with_name("support.json"))] = json.dumps(_claims(rng, ids), indent=2)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return names


def _tier_file(rng: Random, operations: Sequence[str], own: Sequence[str]) -> str:
    """Each tier takes the engine's own operations, in its own bundles and those of the tiers before it."""
    lines = ["test_categories:"]
    for depth, tier in enumerate(_TIERS, 1):
        reached = [name for name in own if name.startswith(_TIERS[:depth])]
        patterns = [f"{one}_{operation}_*" for one in _TIERS[:depth] for operation in operations]
        excluded = ["*DISABLED*", *(HIPDNN.narrow(rng, name) for name in rng.sample(reached, 3))]
        lines += [f"  {tier}:", f"    test_patterns: {json.dumps(patterns)}"]
        lines += [f"    exclude: {json.dumps(excluded)}", f"    labels: [{tier}]"]
    lines.append("exclude_gpu:")
    for arch in ("gfx110X", "gfx120X"):
        patterns = [HIPDNN.narrow(rng, name) for name in rng.sample(own, 2)]
        lines += [f"  exclude_gpu_{arch}:", f"    test_patterns: {json.dumps(patterns)}"]
        lines.append(f"    labels: [{', '.join(_TIERS)}, ex_gpu_{arch}]")
    return "\n".join([*lines, ""])


def _claims(rng: Random, ids: Sequence[str]) -> dict[str, object]:
    """An engine claims each dtype on archs of its own."""

    def group(dtype: str) -> dict[str, object]:
        support = {arch: ["linux", "windows"][: rng.randint(1, 2)] for arch in rng.sample(_ARCHS, 3)}
        return {"cases": [one for one in ids if f"_{dtype}_" in one], "support": support}

    engines = rng.sample(ENGINES, _CLAIMANTS)
    return {"version": 1, "claims": {engine: [group("fp32"), group("fp16")] for engine in engines}}
