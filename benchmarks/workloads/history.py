"""The history of a library with tests in Python and in C++, as a stream for `git fast-import`."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import NamedTuple

from benchmarks.workloads import code, repository

_OTHER_FILES = 2_000
_TEST_FILES = 12
"""In each language."""
_TESTS = 27
_ROUND = 10
"""Of so many commits, one loosens a test, three edit a test and leave it as strict, and six edit no test."""
_FIRST_BOUND = "2 * 1e-3"
_FIRST_EPSILON = "1e-6"


class History(NamedTuple):
    lines: list[str]
    loosening: list[str]
    """The subjects of the commits that make a bound four times as large, the newest first."""


def history(rng: Random, commits: int) -> History:
    """Return a first commit and so many more. No file ever has the same text twice."""
    tests: dict[str, str] = {}
    for language in ("Python", "C++"):
        tests |= code.files(rng, language, count=_TEST_FILES, tests=_TESTS)
    files = repository.other_files(rng, _OTHER_FILES)
    sources = sorted(files)
    editable = [path for path in tests if "test_ops" in path]
    files |= tests
    lines, loosening = list(repository.first_commit(files)), []
    for number in range(commits):
        subject, turn = f"Change {number}", number % _ROUND
        path = rng.choice(editable if turn < 4 else sources)
        if turn == 0:
            path = rng.choice([path for path in editable if _FIRST_BOUND in files[path]])
            files[path] = files[path].replace(_FIRST_BOUND, "8 * 1e-3", 1)
            loosening.insert(0, subject)
        elif turn < 4:
            files[path] = _with_another_input(rng, files[path], number)
        else:
            files[path] += f"change = {number}\n"
        lines += _commit(number, subject, {path: files[path]})
    return History(lines, loosening)


def _with_another_input(rng: Random, text: str, number: int) -> str:
    """Edit the line on which one test calls its operation."""
    lines = text.split("\n")
    calls = [index for index, line in enumerate(lines) if "ops.op" in line or "ops::op" in line]
    index = rng.choice(calls)
    start = lines[index].rpartition(_FIRST_EPSILON)[0]
    is_python = "ops.op" in start
    lines[index] = f"{start}{_FIRST_EPSILON}" + (f", seed={number})" if is_python else f"f, {number});")
    return "\n".join(lines)


def _commit(number: int, subject: str, files: Mapping[str, str]) -> Iterator[str]:
    yield f"commit refs/heads/main\ncommitter Bench <bench@example.org> {3600 * (number + 1)} +0000"
    yield f"data {len(subject)}\n{subject}"
    yield from repository.contents(files)
