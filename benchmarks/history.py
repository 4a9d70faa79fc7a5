"""The rows of `log --since`."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.bench import SEED, Bench, git, tollint
from benchmarks.measure import Timing, expect
from benchmarks.table import Result, Target
from benchmarks.workloads.history import history

_COMMITS = 500
_SAMPLED = 20
"""The peer is timed on so many commits in a row, which hold each kind in its share, and is scaled up."""
_FLAT = 1.25
"""Memory is flat if ten times the commits take at most so many times as much."""


def long_history(bench: Bench) -> Iterator[Result]:
    folder = bench.folder("history")
    loosening = write_history(folder, _COMMITS)
    diffs = [tollint(folder, f"diff HEAD~{back + 1}..HEAD~{back} --format json") for back in range(_SAMPLED)]
    log = tollint(folder, f"log --since HEAD~{_COMMITS} --format json")
    bench.warm(diffs[-1], diffs[-2])
    ours, *peers = bench.race(log, *diffs)
    _expect_right(ours, loosening)
    found = [changes for peer in peers if (changes := json.loads(peer.output)["changes"])]
    listed = [commit["changes"] for commit in json.loads(ours.output)["commits"]]
    expect(found and _ids(found) == _ids(listed[: len(found)]), "`log` and `diff` disagree")
    each = sum(peer.seconds for peer in peers) * _COMMITS / _SAMPLED
    yield Result(f"`log --since`, {_COMMITS} commits", ours, "`diff` on each", each, Target(faster=3))

    folder, commits = bench.folder("history-long"), 10 * _COMMITS
    loosening = write_history(folder, commits)
    longer = bench.once(tollint(folder, f"log --since HEAD~{commits} --format json"))
    _expect_right(longer, loosening)
    target = Target(megabytes=round(_FLAT * ours.megabytes))
    yield Result(f"`log --since`, {commits:,} commits", longer, target=target)


def write_history(folder: Path, commits: int) -> list[str]:
    """Make the repository, and return the subjects of the commits that loosen a test."""
    lines, loosening = history(Random(SEED), commits)
    git(folder, ["init", "--initial-branch", "main"])
    git(folder, ["fast-import"], given="\n".join(lines))
    git(folder, ["reset", "--hard"])
    return loosening


def is_right(commits: list[dict], loosening: list[str]) -> bool:
    """Tell whether a log lists just the commits that loosen a test, each with its factor."""
    said = [
        (commit["subject"], change["kind"], change.get("factor"))
        for commit in commits
        for change in commit["changes"]
    ]
    return said == [(subject, "loosened", 4) for subject in loosening]


def _expect_right(log: Timing, loosening: list[str]) -> None:
    expect(is_right(json.loads(log.output)["commits"], loosening), f"log printed: {log.output[:2000]}")


def _ids(commits: list[list[dict]]) -> list[list[str]]:
    return [[change["id"] for change in changes] for changes in commits]
