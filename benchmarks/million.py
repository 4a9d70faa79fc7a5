"""The rows with a million names."""

import json
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import groupby
from random import Random

from benchmarks.bench import PEERS, SEED, Bench, tollint, write_lines
from benchmarks.measure import Command, Timing, expect
from benchmarks.table import Result, Target
from benchmarks.workloads import configs
from benchmarks.workloads.configs import Config
from benchmarks.workloads.shapes import HIPDNN, ROCBLAS, Shape, tangled_filters

_FILTERS = 1_000
_DEAD = 100
_SAMPLE = 20_000
"""Names on which the C loop is timed."""
_MOST_LINES = 3_000
"""Of text output that still counts as readable."""
_TOLERANCE_KINDS = ("loosened", "tightened", "mixed")


class Workload:
    """A listing and a config, in a folder of their own."""

    def __init__(self, bench: Bench, shape: Shape, size: int, prefix: str = "") -> None:
        self.rng = Random(SEED)
        self.names = shape.names(self.rng, size)
        self.sample = self.names[:: max(1, size // _SAMPLE)]
        self.title = f"{size:,} {shape.title} names"
        self.folder = bench.folder(f"{prefix}{shape.title}-{size}")
        self._bench = bench
        write_lines(self.folder / "listing.txt", _as_googletest_lists(self.names))
        write_lines(self.folder / "sample.txt", self.sample)

    def save(self, stem: str, config: Config) -> Config:
        write_lines(self.folder / f"{stem}.toml", [config.toml()])
        write_lines(self.folder / f"{stem}.filters", config.filters)
        return config

    def check(self, stem: str, form: str = "json") -> Command:
        return tollint(self.folder, f"check {stem}.toml --tests listing.txt --format {form}", status=1)

    def diff(self, old: str, new: str, form: str = "json") -> Command:
        arguments = f"diff --no-index {old}.toml {new}.toml --tests listing.txt --format {form}"
        return tollint(self.folder, arguments)

    def loop(self, stem: str) -> Command:
        return Command([self._bench.fnmatch_loop, f"{stem}.filters", "sample.txt"], self.folder)

    def scaled(self, loop: Timing) -> float:
        return loop.seconds * len(self.names) / len(self.sample)


def realistic(bench: Bench, shape: Shape) -> Iterator[Result]:
    work, tenth = Workload(bench, shape, bench.names), Workload(bench, shape, bench.names // 10)
    old = work.save("old", configs.realistic(work.rng, shape, work.names, _FILTERS))
    new = work.save("new", configs.edited(work.rng, old))
    dead = work.save("dead", configs.realistic(work.rng, shape, work.names, _FILTERS, _DEAD))
    tenth.save("old", configs.realistic(tenth.rng, shape, tenth.names, _FILTERS))
    bench.warm(tenth.check("old"))

    check, small, loop = bench.race(work.check("old"), tenth.check("old"), work.loop("old"))
    _expect_dead(check, old)
    title = f"`check`, {work.title}, {_FILTERS:,} filters"
    yield Result(title, check, "C loop", work.scaled(loop), Target(faster=40, megabytes=750))
    yield Result("the same", check, "a tenth of the names", small.seconds, Target(at_most=12))
    if find_spec("hyperscan"):
        yield Result("the same", check, "Hyperscan, bare", _hyperscan_seconds(bench, work))

    check, dead_loop = bench.race(work.check("dead"), work.loop("dead"))
    _expect_dead(check, dead)
    title = f"the same, {_DEAD} of the filters dead"
    yield Result(title, check, "C loop", work.scaled(dead_loop), Target(faster=10))

    diff, loop = bench.race(work.diff("old", "new"), work.loop("old"))
    _expect_changes(diff, work.sample, loop, old, new)
    title = f"`diff`, {work.title}, a tenth of the rules changed"
    yield Result(title, diff, "C loop, twice", 2 * work.scaled(loop), Target(faster=25))


def hipdnn(bench: Bench) -> Iterator[Result]:
    return realistic(bench, HIPDNN)


def rocblas(bench: Bench) -> Iterator[Result]:
    return realistic(bench, ROCBLAS)


def tangled(bench: Bench) -> Iterator[Result]:
    """In the text format, since its length is under test too."""
    work = Workload(bench, ROCBLAS, bench.names, "tangled-")
    old = work.save("tangled", configs.of_filters(work.rng, tangled_filters(work.rng, _FILTERS)))
    work.save("retangled", configs.edited(work.rng, old))
    check, diff, loop = bench.race(
        work.check("tangled", "text"), work.diff("tangled", "retangled", "text"), work.loop("tangled")
    )
    for command, timing, word, loops in (
        ("check", check, "overlapping-rules", 1),
        ("diff", diff, "loosened", 2),
    ):
        lines = timing.output.count("\n")
        expect(word in timing.output, f"{command} does not say `{word}`")
        expect(lines <= _MOST_LINES, f"{command} printed {lines:,} lines")
        title = f"`{command}`, {work.title}, {_FILTERS:,} tangled filters ({lines:,} lines of text)"
        peer = "C loop" if loops == 1 else "C loop, twice"
        yield Result(title, timing, peer, loops * work.scaled(loop), Target(megabytes=1_000))


def _as_googletest_lists(names: Sequence[str]) -> Iterator[str]:
    for suite, members in groupby(names, key=lambda name: name.partition(".")[0]):
        yield f"{suite}."
        yield from (f"  {name.partition('.')[2]}" for name in members)


def _hyperscan_seconds(bench: Bench, work: Workload) -> float:
    write_lines(work.folder / "names.txt", work.names)
    command = Command([sys.executable, PEERS / "hyperscan_scan.py", "old.filters", "names.txt"], work.folder)
    matches, seconds = map(float, bench.race(command)[0].output.split())
    expect(matches > len(work.names), "Hyperscan missed matches")
    return seconds


def _expect_dead(check: Timing, config: Config) -> None:
    findings = json.loads(check.output)["findings"]
    dead = [finding for finding in findings if finding["check"] == "dead-filter"]
    expect({finding["filter"] for finding in dead} == set(config.dead), "check found other dead filters")
    expect(sum("suggestions" in f for f in dead) >= 0.9 * len(dead), "check repaired few dead filters")
    expect(any(f["check"] == "overlapping-rules" for f in findings), "check found no overlapping rules")


def _expect_changes(diff: Timing, sample: Sequence[str], loop: Timing, old: Config, new: Config) -> None:
    """Within the sample, the tests whose tolerance changes must be those that the C loop's winners give."""
    is_changed = [False for skip in old.skips for _ in skip.filters]
    is_changed += [
        was != now for was, now in zip(old.overrides, new.overrides, strict=True) for _ in was.filters
    ]
    winners = map(int, loop.output.split())
    wanted = {name for name, winner in zip(sample, winners, strict=True) if is_changed[winner]}
    found = {
        name
        for change in json.loads(diff.output)["changes"]
        if change["kind"] in _TOLERANCE_KINDS and "platform" not in change
        for name in change["tests"]
    }
    expect(wanted and found.intersection(sample) == wanted, "diff and the C loop disagree")
