"""The row of a very large log, where memory counts."""

import json
from collections.abc import Iterator

from benchmarks.bench import Bench, tollint, write_lines
from benchmarks.measure import expect
from benchmarks.table import Result, Target

_TESTS_PER_NAME = 5
"""The log has so many tests for each name of the large rows. With a million names, that makes 1 GB."""
_FAILING_EVERY = 5_000
_PREFIX = "2026-01-01T12:00:00.0000000Z 7: "
_FAILURE = """harness.cpp:1: Failure
Failed

Comparison FAILED
  Tensor: Y (UID 1, output)
  Shape:  [4096]  FLOAT
  Tolerance: atol=1e-05 rtol=1e-05
    Total elements: 4096
    Mismatched:     1 (0.02%)
    Worst mismatches:
      [0]: ref=1.000000e+00, impl=1.000050e+00, diff=5.000000e-05
"""


def large_log(bench: Bench) -> Iterator[Result]:
    folder, tests = bench.folder("log"), bench.names * _TESTS_PER_NAME
    config = '[meta]\nversion = 1\n[[test_skips]]\nfilters = ["*_Absent_*"]\nreason = "Bug 1"'
    write_lines(folder / "ENGINE.toml", [config])
    write_lines(folder / "run.log", (_PREFIX + line for line in _lines(tests)))
    [timing] = bench.race(tollint(folder, "suggest ENGINE.toml run.log --engine ENGINE --format json"))
    cured = sum(len(rule["tests"]) for rule in json.loads(timing.output)["rules"])
    expect(cured == tests // _FAILING_EVERY, f"suggest cured {cured} failures")
    size = (folder / "run.log").stat().st_size / 1e9
    yield Result(
        f"`suggest`, a log of {tests:,} tests in {size:.1f} GB", timing, target=Target(megabytes=300)
    )


def _lines(tests: int) -> Iterator[str]:
    yield f"[==========] Running {tests} tests from 1 test suite."
    for number in range(tests):
        name = f"quick_Matmul{number // 4_000}_Default.{number}_{number * 7_919 % 100_003}_fp32_nchw_relu"
        yield f"[ RUN      ] {name}"
        if number % _FAILING_EVERY:
            yield f"[       OK ] {name} (3 ms)"
        else:
            yield from (*_FAILURE.splitlines(), f"[  FAILED  ] {name} (3 ms)")
    yield f"[==========] {tests} tests from 1 test suite ran. (9 ms total)"
