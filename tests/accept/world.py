"""A small project with rules, bundles, tiers and code, which seeded edits can weaken in many ways."""

import json
from dataclasses import dataclass, field

from tests.support import config, override, skip, sweep

AREAS = ("Blur", "Crop", "Dither", "Erode", "Flip", "Grade")
SETTINGS = 'configs = ["config"]\ntiers = ["*_integration.yaml"]\nbundles = ["bundles"]\n'


@dataclass
class World:
    """`levels` says how far each (way, area) is weakened. Each step of a level makes the edit worse."""

    levels: dict = field(default_factory=dict)
    padding: int = 0
    """How many lines stand above everything in each file."""
    extra_tests: int = 0

    def level(self, way, area):
        return self.levels.get((way, area), 0)

    def weakened(self, *places):
        levels = self.levels | {place: self.levels.get(place, 0) + 1 for place in places}
        return World(levels, self.padding, self.extra_tests)

    def write(self, repo):
        repo.write("tollint.toml", SETTINGS)
        repo.write("config/ENGINE.toml", "# note\n" * self.padding + "\n" + config(*self._rules()))
        repo.write("test_categories_integration.yaml", "# note\n" * self.padding + self._tiers())
        repo.write("tests/test_image.py", "# note\n" * self.padding + self._python())
        repo.write("tests/image_test.cpp", "// note\n" * self.padding + self._cpp())
        shared = [f"{area}{step}" for area in AREAS for step in range(self.level("case", area), 3)]
        self._sweep(repo, "Shared", shared)
        for area in AREAS:
            self._sweep(repo, area, [f"c{number}" for number in range(4 + self.extra_tests)])

    def _sweep(self, repo, name, ids):
        sweep(repo, f"bundles/quick/{name}/Plan", *({"id": id, "size": f"{name} {id}"} for id in ids))

    def _rules(self):
        for area in AREAS:
            yield override(f"quick_{area}_Plan.c0", atol=0.1 * 10 ** self.level("raise", area))
            if level := self.level("override", area):
                yield override(f"quick_{area}_*.c[1-9]", atol=10**level)
        for area in AREAS:
            if level := self.level("skip", area):
                yield skip(f"quick_{area}_*", archs=["gfx90a", "gfx942", "gfx950"][:level])

    def _tiers(self):
        excludes = [
            f"quick_{area}_Plan.c{step}" for area in AREAS for step in range(self.level("exclude", area))
        ]
        tier = {"test_patterns": ["quick_*"], "exclude": ["*DISABLED*", *excludes], "labels": ["quick"]}
        return "test_categories:\n  quick:\n" + "".join(
            f"    {k}: {json.dumps(v)}\n" for k, v in tier.items()
        )

    def _python(self):
        lines = ["import pytest", "from numpy.testing import assert_allclose"]
        for area in AREAS:
            name = area.lower()
            lines.append(f"{area.upper()}_TOL = 1e-{6 - self.level('constant', area)}")
            lines += [f"def check_{name}(x):", f"    assert_allclose({name}(x), x, atol={area.upper()}_TOL)"]
            for number in range(1 + self.extra_tests):
                lines += [f"def test_{name}_{-number % 9}_helper():", f"    check_{name}({number})"]
            if level := self.level("marker", area):
                lines.append(f"@pytest.mark.skipif(arch() in {['a', 'b', 'c'][:level]}, reason='slow')")
            lines.append(
                f"@pytest.mark.parametrize('kind', {['r', 'g', 'b', 'a'][self.level('row', area) :]})"
            )
            lines.append(f"def test_{name}(kind):")
            for step, side in enumerate(("left", "right", "top")):
                rtol = "1e-2" if step < self.level("asserts", area) else "1e-5"
                lines.append(f"    assert_allclose({name}(kind).{side}, want(kind).{side}, rtol={rtol})")
        return "\n".join(lines) + "\n"

    def _cpp(self):
        lines = ["#include <gtest/gtest.h>"]
        for area in AREAS:
            bound = f"1e-{6 - self.level('near', area)}"
            lines.append(f"TEST({area}, Near) {{\n  EXPECT_NEAR({area}(1.0), 2.0, {bound});\n}}")
            for step in range(self.level("test", area), 3):
                lines.append(f"TEST({area}, Edge{step}) {{\n  EXPECT_EQ({area}Edge{step}(), {step});\n}}")
        return "\n".join(lines) + "\n"


WAYS = (
    "raise",
    "override",
    "skip",
    "exclude",
    "case",
    "constant",
    "marker",
    "row",
    "asserts",
    "near",
    "test",
)
