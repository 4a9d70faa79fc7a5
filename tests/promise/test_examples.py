"""Corners that seeds rarely reach alone, each as the least change that shows it."""

import json

import pytest
import yaml

from tests.promise import naive
from tests.promise.trial import stopped
from tests.support import config, override, skip, sweep, validator

SETTINGS = """
configs = ["p/config"]
tiers = ["p/*.yaml"]
bundles = ["bundles"]
sources = ["src"]
archs = ["gfx90a", "gfx1100"]
"""
CONFIG, TIERS = "p/config/A.toml", "p/test_categories_integration.yaml"
SWEEP = "bundles/quick/Gemm/sweep.json"
RMS = validator("*")


def tiers(labels=("quick",), **blocks):
    """One tier of every test, and by arch the pattern that a block takes from it."""
    quick = {"test_patterns": ["*"]} | ({} if labels is None else {"labels": list(labels)})
    gpus = {
        f"exclude_gpu_{arch}": {"test_patterns": [pattern], "labels": ["quick", f"ex_gpu_{arch}"]}
        for arch, pattern in blocks.items()
    }
    return yaml.safe_dump({"test_categories": {"quick": quick}} | ({"exclude_gpu": gpus} if gpus else {}))


def cases(**third):
    """A sweep of a case that loads, one that does not, and perhaps a third."""
    small = {"id": "small", "values": {"dtype": "half"}, "metadata": {"format_version": 1}}
    more = [small | {"id": "third"} | third] if third else []
    return json.dumps({"version": 2, "cases": [small, small | {"id": "broken", "values": {}}, *more]})


def example(name, path, old, new, *, harmful, is_dormant=False):
    """A dormant concession harms nothing today. The gate stops it, since no later diff would show it."""
    return pytest.param(path, old, new, harmful, is_dormant, id=name)


EXAMPLES = [
    example("labels emptied", TIERS, tiers(), tiers([]), harmful=True),
    example("labels removed", TIERS, tiers(), tiers(None), harmful=True),
    example(
        "arch label that a sibling lacks",
        TIERS,
        tiers(),
        tiers(gfx90a="*DISABLED*"),
        harmful=True,
    ),
    example(
        "arch label that a sibling lacks, removed", TIERS, tiers(gfx90a="*DISABLED*"), tiers(), harmful=False
    ),
    example(
        "arch label that only archs not in use pick",
        TIERS,
        tiers(gfx110X="Sort.*"),
        tiers(gfx110X="Sort.*", gfx11X="Sort.*"),
        harmful=True,
    ),
    example(
        "bundle's tolerance under rms",
        CONFIG,
        config(override("quick_Gemm.small"), RMS),
        config(override("quick_Gemm.small", atol=0.2), RMS),
        harmful=False,
    ),
    example(
        "C++ test's tolerance under rms",
        CONFIG,
        config(override("Sort.Small"), RMS),
        config(override("Sort.Small", atol=0.2), RMS),
        harmful=False,
        is_dormant=True,
    ),
    example(
        "tolerance of a disabled test",
        CONFIG,
        config(),
        config(override("*DISABLED_*")),
        harmful=False,
        is_dormant=True,
    ),
    example(
        "skip of an unloadable test",
        CONFIG,
        config(),
        config(skip("*.broken")),
        harmful=False,
        is_dormant=True,
    ),
    example(
        "deleting a case with values for an absent tensor",
        SWEEP,
        cases(absent_tensors=[1], values={"tensors": [{"uid": 1, "dtype": "float"}], "dtype": "half"}),
        cases(),
        harmful=True,
    ),
]


@pytest.mark.parametrize(("path", "old", "new", "harmful", "is_dormant"), EXAMPLES)
def test_the_gate_agrees_with_the_model(repo, path, old, new, harmful, is_dormant):
    repo.write("tollint.toml", SETTINGS)
    repo.write("src/sort.cpp", "TEST(Sort, Small)\n{\n}\nTEST(Sort, DISABLED_Large)\n{\n}\n")
    sweep(repo, "bundles/quick/Gemm", outputs=("C", "D"))
    repo.write(SWEEP, cases())
    for name in (CONFIG, "p/config/B.toml"):
        repo.write(name, config())
    for name in (TIERS, "p/B_test_categories_integration.yaml"):
        repo.write(name, tiers())
    repo.write(path, old)
    repo.commit()
    before = naive.read(repo.root)
    repo.write(path, new)
    names, uids = {name: name for name in before.tests}, {name: {} for name in before.tests}
    assert bool(naive.harms(before, naive.read(repo.root), names, uids)) == harmful
    assert stopped() == (harmful or is_dormant)
