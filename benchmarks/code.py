"""The rows of `diff` on commits to test code."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.bench import SEED, Bench, git, program, tollint, write_lines
from benchmarks.measure import BenchmarkError, Command, expect
from benchmarks.strains import SMALL_CHECK, TRACKED_FILES, small_check
from benchmarks.table import Result, Target
from benchmarks.workloads import code, repository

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
_REWRITTEN_TESTS = 300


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


def rewrite(bench: Bench) -> Iterator[Result]:
    folder = bench.folder("rewrite")
    write_rewrite(folder, _REWRITTEN_TESTS)
    commands = [tollint(folder, _DIFF), *_checkwash(folder)]
    bench.warm(*commands)
    ours, *peers = bench.race(*commands)
    expect(is_right(json.loads(ours.output)["changes"], COMMITS["median"]), f"diff printed: {ours.output}")
    work = f"`diff`, Python, a commit that rewrites a file of {_REWRITTEN_TESTS} tests"
    if peers:
        expect("findings" in json.loads(peers[0].output), f"checkwash printed: {peers[0].output}")
        yield Result(work, ours, "checkwash", peers[0].seconds, Target(faster=10))
    else:
        yield Result(work, ours)


def _checkwash(folder: Path) -> list[Command]:
    """Return the peer's command, or none if it is not installed."""
    try:
        arguments = [
            program("checkwash"),
            "check",
            "HEAD~..HEAD",
            "--format",
            "json",
            "--fail-on",
            "critical",
        ]
    except BenchmarkError:
        return []
    return [Command(arguments, folder)]


def among_many_files(bench: Bench) -> Iterator[Result]:
    folder, commit = bench.folder("crowd"), COMMITS["median"]
    versions = [code.files(Random(SEED), "C++", count=1, tests=commit.tests, first=n) for n in (2, 8)]
    old, new = ({f"projects/library0/{path}": text for path, text in texts.items()} for texts in versions)
    files = repository.other_files(Random(SEED), TRACKED_FILES - len(old)) | old
    git(folder, ["init", "--initial-branch", "main"])
    git(folder, ["fast-import"], given="\n".join(repository.first_commit(files)))
    git(folder, ["reset", "--hard"])
    for path, text in new.items():
        write_lines(folder / path, text.splitlines())
    git(folder, *_COMMIT)
    on_disk = tollint(folder, "diff HEAD~ --format json")
    committed, edited, peer = bench.sprint(tollint(folder, _DIFF), on_disk, small_check(bench))
    for ours in (committed, edited):
        expect(is_right(json.loads(ours.output)["changes"], commit), f"diff printed: {ours.output}")
    work = f"`diff`, a commit to one test file among {TRACKED_FILES:,} files"
    yield Result(work, committed, SMALL_CHECK, peer.seconds, Target(at_most=4))
    yield Result("the same, against the files on disk", edited, SMALL_CHECK, peer.seconds)


def write_rewrite(folder: Path, tests: int) -> None:
    """Make a repository in which one commit rewrites a file of tests, and loosens just one of them."""
    git(folder, ["init"])
    for first in (2, 8):
        ((path, text),) = code.files(Random(SEED), "Python", count=1, tests=tests, first=first).items()
        write_lines(folder / path, (text if first == 2 else code.rewritten(Random(SEED), text)).splitlines())
        git(folder, *_COMMIT)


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
