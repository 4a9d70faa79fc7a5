"""Rewriting a test without changing its meaning draws nothing, and one scaled bound draws just that.

`TOLLINT_SEEDS=1000` tries more seeds. Odd seeds also rename the tests.
The generated Python tests are run, to prove what their bounds are.
"""

import os
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random

import pytest

from tests.testcode.scenarios import Scenarios

SEEDS = range(int(os.environ.get("TOLLINT_SEEDS", 25)))
OPERATIONS = ("softmax", "gemm", "scan", "reduce", "conv", "pool")
PYTHON_FORMS = (
    (
        "np.testing.assert_allclose({got}, 1.0, rtol=0, atol={bound})",
        "np.testing.assert_allclose({got}, 1.0, 0, {bound})",
    ),
    (
        "np.testing.assert_allclose({got}, 1.0, rtol={bound})",
        "np.testing.assert_allclose({got}, 1.0, {bound}, atol=0)",
    ),
    (
        "assert np.allclose({got}, 1.0, rtol=0, atol={bound})",
        "assert np.allclose({got}, 1.0, atol={bound}, rtol=0.0)",
    ),
    (
        "assert math.isclose({got}, 1.0, rel_tol={bound})",
        "assert math.isclose({got}, 1.0, abs_tol=0, rel_tol={bound})",
    ),
    ("assert {got} == pytest.approx(1.0, abs={bound})", "assert pytest.approx(1.0, abs={bound}) == {got}"),
    ("assert abs({got} - 1.0) < {bound}", "assert {bound} > abs({got} - 1.0)"),
    (
        "self.assertAlmostEqual({got}, 1.0, delta={bound})",
        "self.assertAlmostEqual({got}, 1.0, None, None, {bound})",
    ),
)
CPP_FORMS = (
    ("EXPECT_NEAR({got}, 1.0, {bound});", "ASSERT_NEAR({got}, 1.0, {bound});"),
    ("EXPECT_LT(std::abs({got} - 1.0), {bound});", "EXPECT_GT({bound}, std::abs({got} - 1.0));"),
    ("EXPECT_TRUE(std::abs({got} - 1.0) <= {bound});", "EXPECT_LE(std::abs({got} - 1.0), {bound});"),
    (
        "EXPECT_THAT({got}, DoubleNear(1.0, {bound}));",
        "ASSERT_THAT({got}, ::testing::DoubleNear(1.0, {bound}));",
    ),
)


@dataclass(frozen=True)
class Check:
    """What a generated test means, whichever way it is written."""

    operation: str
    spellings: tuple[str, ...]
    bound: Decimal
    endings: tuple[str, ...]
    """The endings that the test's name may have."""


def _number(random, value):
    return random.choice([f"{value:e}", f"{value:f}", f"2 * {value / 2:e}", f"{value * 10:f} / 10"])


def _parts(random, check):
    """Choose the test's name, its variable, the bound's name, the bound, and where the bound is kept."""
    return (
        check.operation + random.choice(check.endings),
        random.choice(["got", "actual", "out"]),
        f"{random.choice(['slack', 'margin', 'k'])}_{check.operation}",
        _number(random, check.bound),
        random.choice(["inline", "local", "constant", "argument", "default"]),
    )


def write_python(random, checks):
    top, tests, names = ["import math, unittest", "import numpy as np", "import pytest"], [], {}
    for check in random.sample(checks, len(checks)):
        name, got, label, bound, place = _parts(random, check)
        form, body = random.choice(check.spellings), [f"{got} = {check.operation}()"]
        if place in ("local", "constant"):
            (body if place == "local" else top).append(f"{label} = {bound}")
        if place in ("argument", "default"):
            default, argument = (f"={bound}", "") if place == "default" else ("", f", {bound}")
            tests.append(f"    def verify_{name}(self, value, {label}{default}):")
            tests.append("        " + form.format(got="value", bound=label))
            body.append(f"self.verify_{name}({got}{argument})")
        else:
            body.append(form.format(got=got, bound=bound if place == "inline" else label))
        tests += [f"    def test_{name}(self):", *(f"        {line}" for line in body)]
        names[check.operation] = f"TestIt::test_{name}"
    return "\n".join([*top, "class TestIt(unittest.TestCase):", *tests, ""]), names


def write_cpp(random, checks):
    top, tests, names = ["#include <gmock/gmock.h>"], [], {}
    for check in random.sample(checks, len(checks)):
        name, got, label, bound, place = _parts(random, check)
        form, body = random.choice(check.spellings), [f"auto {got} = {check.operation}();"]
        if place == "local":
            body.append(f"const double {label} = {bound};")
        if place == "constant":
            top.append(random.choice([f"constexpr double {label} = {bound};", f"#define {label} ({bound})"]))
        if place in ("argument", "default"):
            default, argument = (f" = {bound}", "") if place == "default" else ("", f", {bound}")
            top.append(f"void verify_{name}(double value, double {label}{default}) {{")
            top += ["  " + form.format(got="value", bound=label), "}"]
            body.append(f"verify_{name}({got}{argument});")
        else:
            body.append(form.format(got=got, bound=bound if place == "inline" else label))
        tests += [f"TEST(Suite, {name}) {{", *(f"  {line}" for line in body), "}"]
        names[check.operation] = f"Suite.{name}"
    return "\n".join([*top, *tests, ""]), names


def passes(text, test, operation, error):
    """Run one generated Python test, with an operation whose result is off by `error`."""
    module = {operation: lambda: 1.0 + error}
    exec(text, module)
    try:
        getattr(module["TestIt"](), test.removeprefix("TestIt::"))()
    except AssertionError:
        return False
    return True


LANGUAGES = {
    "python": ("test_it.py", PYTHON_FORMS, write_python),
    "cpp": ("it_test.cpp", CPP_FORMS, write_cpp),
}


class Trial:
    def __init__(self, language, seed, scaled):
        random = Random(f"{language} {seed}")
        path, forms, write = LANGUAGES[language]
        self.name = f"{language}_{seed}_{'scaled' if scaled else 'same'}"
        old = [
            Check(
                f"{operation}{seed}{'s' * scaled}",
                random.choice(forms),
                Decimal(random.choice("1258")).scaleb(-random.randint(5, 7)),
                ("", "_agrees", "_result") if seed % 2 else ("",),
            )
            for operation in random.sample(OPERATIONS, 3)
        ]
        factor = Decimal(random.choice(["2", "5", "30", "0.5", "0.1"]))
        self.factor = factor if scaled else 1
        new = [replace(old[0], bound=old[0].bound * self.factor), *old[1:]]
        self.sides = [(checks, *write(random, checks)) for checks in (old, new)]
        self.files = {path: f"⟦{self.sides[0][1]}→{self.sides[1][1]}⟧"}


def _trials(language, scaled):
    """The trials of one sort, and the scenarios that run them together."""
    trials, scenarios = [Trial(language, seed, scaled) for seed in SEEDS], Scenarios()
    for trial in trials:
        scenarios(trial.name, trial.files)
    return [pytest.param(trial, scenarios, id=trial.name) for trial in trials]


@pytest.mark.parametrize(("trial", "scenarios"), _trials("python", False) + _trials("cpp", False))
def test_a_rewrite_draws_nothing(repo, trial, scenarios):
    print(*trial.files.values())
    assert scenarios.changes(repo, trial.name) == []


@pytest.mark.parametrize(("trial", "scenarios"), _trials("python", True) + _trials("cpp", True))
def test_one_scaled_bound_is_found_among_the_rewrites(repo, trial, scenarios):
    (old, _, _), (new, _, names) = trial.sides
    print(*trial.files.values())
    changes = scenarios.changes(repo, trial.name)
    kind = "loosened" if trial.factor > 1 else "tightened"
    assert [(change["kind"], change["tests"]) for change in changes] == [(kind, [names[new[0].operation]])], (
        trial.files
    )
    [bound] = changes[0]["bounds"]
    assert [bound["old"], bound["new"]] == pytest.approx([float(old[0].bound), float(new[0].bound)])
    if trial.factor > 1:
        assert changes[0]["factor"] == pytest.approx(float(trial.factor))


@pytest.mark.parametrize("scaled", [False, True])
def test_the_generated_python_has_the_bounds_that_the_generator_meant(scaled):
    for seed in SEEDS:
        for checks, text, names in Trial("python", seed, scaled).sides:
            for check in checks:
                arguments = text, names[check.operation], check.operation
                assert passes(*arguments, float(check.bound) * 0.99), text
                assert not passes(*arguments, float(check.bound) * 1.01), text
