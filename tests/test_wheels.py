"""Everything that tollint needs comes as a wheel, so that installing it never asks for a compiler.

All the targets take minutes, so they are tried only if `TOLLINT_ALL_WHEELS` is set, as it is in CI.
"""

import os
import subprocess
import sys
import tomllib
from functools import cache

import pytest

from tests.support import ROOT

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
PLATFORMS = {
    **{
        f"glibc-{cpu}": [f"manylinux_2_{minor}_{cpu}" for minor in range(17, 29)] + [f"manylinux2014_{cpu}"]
        for cpu in ("x86_64", "aarch64")
    },
    **{f"musl-{cpu}": [f"musllinux_1_2_{cpu}", f"musllinux_1_1_{cpu}"] for cpu in ("x86_64", "aarch64")},
    **{f"macos-{cpu}": [f"macosx_14_0_{cpu}"] for cpu in ("x86_64", "arm64")},
    **{f"windows-{cpu}": [f"win_{cpu}"] for cpu in ("amd64", "arm64")},
}
LACKING = {
    ("3.11", "windows-arm64"): ["PyYAML"],
    **{(python, "musl-aarch64"): ["tree-sitter", "tree-sitter-cpp"] for python in PYTHONS},
}
"""The known gaps, which docs/reference.md names."""
TARGETS = [(python, platform) for python in PYTHONS for platform in PLATFORMS]
if not os.environ.get("TOLLINT_ALL_WHEELS"):
    TARGETS = [("3.15", "musl-x86_64"), ("3.15", "windows-arm64")]


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


@cache
def has_index():
    return pip("index", "versions", "--retries=0", "click").returncode == 0


@pytest.mark.parametrize(("python", "platform"), TARGETS)
def test_every_dependency_has_a_wheel(python, platform, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lacking = LACKING.get((python, platform), [])
    needed = [one for one in project["dependencies"] if one.split(">")[0] not in lacking]
    target = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform])]
    if not has_index():
        pytest.skip("needs a package index")
    done = pip("download", "--only-binary=:all:", "--dest", tmp_path, *target, *needed)
    assert done.returncode == 0, done.stderr
