"""The rows of `diff` on commits to test code."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.bench import SEED, Bench, git, tollint, write_lines
from benchmarks.measure import expect
from benchmarks.strains import SMALL_CHECK, small_check
from benchmarks.table import Result, Target
from benchmarks.workloads import code

_COMMIT = (["add", "."], ["commit", "--message", "Change"])
_DIFF = "diff HEAD~..HEAD --format json"


class Commit(NamedTuple):
    """A commit that makes some bounds four times as large."""

    title: str
    files: int
    tests: int
    """How many each file has."""
    edits_the_helper: bool
    """If it does not, it edits the first test of each file."""
    at_most: float

    @property
    def loosened(self) -> int:
        """How many tests it loosens."""
        return self.files * (self.tests if self.edits_the_helper else 1)


COMMITS = {
    "median": Commit("one bound in a file of 600 lines", 1, 27, False, 3),
    "helper": Commit("a helper that 300 tests in 6,600 lines use", 1, 300, True, 25),
    "wide": Commit("one bound in each of 25 files", 25, 27, False, 25),
}
LANGUAGES = ("Python", "C++")


def commits(bench: Bench) -> Iterator[Result]:
    for name, commit in COMMITS.items():
        for language in LANGUAGES:
            folder = bench.folder(f"code-{name}-{language}")
            write_history(folder, commit, language)
            ours, peer = bench.sprint(tollint(folder, _DIFF), small_check(bench))
            expect(is_right(json.loads(ours.output)["changes"], commit), f"diff printed: {ours.output}")
            work = f"`diff`, {language}, {commit.title}"
            yield Result(work, ours, SMALL_CHECK, peer.seconds, Target(at_most=commit.at_most))

    folder = bench.folder("code-none")
    write_history(folder, COMMITS["wide"], "C++")
    write_lines(folder / "src/ops.cpp", ["// changed"])
    git(folder, *_COMMIT)
    ours, peer = bench.sprint(tollint(folder, _DIFF), small_check(bench))
    expect("test_code" not in json.loads(ours.output), f"diff printed: {ours.output}")
    yield Result("`diff`, a commit without test code", ours, SMALL_CHECK, peer.seconds)


def write_history(folder: Path, commit: Commit, language: str) -> None:
    """Make a repository with the tests, and then the commit."""
    git(folder, ["init"])
    for edit in ({}, {"helper" if commit.edits_the_helper else "first": 8}):
        texts = code.files(Random(SEED), language, count=commit.files, tests=commit.tests, **edit)
        for path, text in texts.items():
            write_lines(folder / path, text.splitlines())
        git(folder, *_COMMIT)


def is_right(changes: list[dict], commit: Commit) -> bool:
    """Tell whether a diff's changes are what the commit did, and nothing else."""
    kinds = {(change["kind"], change.get("factor")) for change in changes}
    tests = {test for change in changes for test in change["tests"]}
    return kinds == {("loosened", 4)} and len(tests) == commit.loosened
