"""Describes small edits to test code, and checks what `tollint diff` says about them.

A scenario writes both versions of a file as one text, in which `⟦old→new⟧` marks each edit.
"""

import re
from dataclasses import dataclass
from textwrap import dedent, indent

import pytest

EDIT = re.compile(r"⟦(.*?)→(.*?)⟧", re.DOTALL)
OLD, NEW = 1, 2
PY, CPP, CMAKE = "test_it.py", "it_test.cpp", "CMakeLists.txt"
IMPORTS = "import math, sys, unittest\nimport numpy as np\nimport pytest\nimport torch\n"


def version(text, side):
    return EDIT.sub(lambda edit: edit[side], text)


def edited_lines(text, side):
    lines = set()
    for edit in EDIT.finditer(text):
        first = version(text[: edit.start()], side).count("\n") + 1
        lines.update(range(first, first + edit[side].removesuffix("\n").count("\n") + 1))
    return lines


def stage(repo, files):
    """Commit the old version of each file and then the new one. An empty version is an absent file."""
    for side in (OLD, NEW):
        for path, text in files.items():
            if content := version(text, side):
                repo.write(path, content)
            else:
                (repo.root / path).unlink(missing_ok=True)
        repo.commit()


def _tidy(text):
    return dedent(text).lstrip("\n").rstrip(" ")


def py_file(text):
    return {PY: IMPORTS + _tidy(text)}


def py(body, above="", arguments=""):
    """A file with the one function `test_it`."""
    above = _tidy(above).rstrip("\n")
    start = f"{IMPORTS}{above}\ndef test_it({arguments}):\n    got, want = run()\n"
    return {PY: start + indent(_tidy(body), "    ").rstrip("\n") + "\n"}


def cpp_file(text):
    return {CPP: "#include <gtest/gtest.h>\n" + _tidy(text) + "\n"}


def cpp(body, above="", macro="TEST", below=""):
    """A file with the one test `Suite.It`."""
    test = f"{macro}(Suite, It) {{\nauto got = run();\nauto want = reference();\n{_tidy(body)}\n}}"
    return cpp_file(f"{_tidy(above)}\n{test}\n{_tidy(below)}")


def file(path, text):
    return {path: _tidy(text)}


@dataclass
class Said:
    """One item of `changes`. A field that is left out is not checked, except for `when`."""

    kind: str
    old: float | None = None
    new: float | None = None
    factor: float | None = None
    name: str | None = None
    when: str | None = ""
    """A part of the condition. It is empty if there must be no condition, and None if any will do."""
    tests: tuple[str, ...] | None = ("test_it", "Suite.It")
    value: str | None = None
    """A part of what went or came."""
    path: str | None = None
    exact_line: bool = True

    def check(self, change, files):
        if self.path:
            assert change["config"] == self.path
        if self.exact_line:
            text = files[change["config"]]
            on_old = edited_lines(text, OLD) & set(change.get("old_lines", ()))
            assert on_old or edited_lines(text, NEW) & set(change.get("new_lines", ())), "the line is wrong"
        if self.tests is Said.tests:
            assert change["tests"] in (["test_it"], ["Suite.It"]), "the tests are wrong"
        elif self.tests is not None:
            assert sorted(change["tests"]) == sorted(self.tests), "the tests are wrong"
        if self.when:
            assert self.when in change.get("condition", ""), "the condition is wrong"
        elif self.when is not None:
            assert not change.get("condition"), "there should be no condition"
        if self.value:
            values = f"{change.get('old_value')} {change.get('new_value')}"
            assert self.value in values, "the value is wrong"
        if self.old is not None:
            bounds = [bound for bound in change.get("bounds", ()) if self.name in (None, bound["name"])]
            wanted = pytest.approx([self.old, self.new], rel=1e-3, abs=0)
            assert any([bound.get("old"), bound.get("new")] == wanted for bound in bounds), "wrong bounds"
        if self.factor is not None:
            assert change.get("factor") == pytest.approx(self.factor, rel=5e-3), "the factor is wrong"


def loosened(old=None, new=None, **fields):
    if old:
        fields.setdefault("factor", new / old)
    return Said("loosened", old, new, **fields)


def tightened(old=None, new=None, **fields):
    return Said("tightened", old, new, **fields)


def skipped(when="", **fields):
    return Said("skipped", when=when, **fields)


def dropped(value=None, when=None, **fields):
    return Said("dropped", value=value, when=when, **fields)


def uncompared(value=None, when=None, **fields):
    return Said("uncompared", value=value, when=when, **fields)


class Scenarios:
    """Scenarios that share one repository and one run, each in a folder of its own.

    With `alone`, each has its own repository, so that a deleted test cannot pair with another scenario's.
    """

    def __init__(self, alone=False):
        self.alone, self.all, self._changes = alone, {}, {}
        self._has_run = False

    def __call__(self, name, files, *said):
        assert name not in self.all and any(map(EDIT.search, files.values())), name
        self.all[name] = files, said

    def changes(self, repo, name):
        if name not in self._changes:
            self._run(repo, [name] if self.alone or self._has_run else list(self.all))
        return self._changes[name]

    def _run(self, repo, names):
        files = {
            f"tests/{name}/{path}": re.sub(r"\bSuite\b", f"Suite{index}x", text)
            for index, name in enumerate(names)
            for path, text in self.all[name][0].items()
        }
        self._has_run = True  # if this run fails, each scenario runs alone, which shows the one at fault
        stage(repo, files)
        changes = repo.changes("HEAD~1..HEAD")
        self._changes.update({name: [] for name in names})
        for change in changes:
            _, name, path = change["config"].split("/", 2)
            own = (test.removeprefix(f"tests/{name}/{PY}::") for test in change["tests"])
            tests = [re.sub(r"Suite\d+x", "Suite", test) for test in own]
            self._changes[name].append(change | {"config": path, "tests": tests})

    def check(self, repo, name):
        files, said = self.all[name]
        changes = sorted(self.changes(repo, name), key=lambda change: (change["kind"], change["tests"]))
        try:
            assert [change["kind"] for change in changes] == [one.kind for one in said], "the kinds are wrong"
            for one, change in zip(said, changes, strict=True):
                assert change["origin"] == "code"
                one.check(change, files)
        except AssertionError as error:
            pytest.fail(f"{error}: expected {[one.kind for one in said]}, got {changes}", pytrace=False)
