"""Runs the stand-in harness, whose flags and world file `harness.cpp` describes."""

import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).with_name("harness.cpp")
FLAGS = ("-DTOML_HEADER_ONLY=0", "-DTOML_SHARED_LIB=1", "-ltomlplusplus")
_PROGRESS = re.compile(r"^\[ +(RUN|OK|FAILED|SKIPPED) +\] ([\w/]+\.[\w/]+)", re.MULTILINE)
_OUTCOMES = {"RUN": "crashed", "OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}


class Result(NamedTuple):
    """What became of one test. `outputs` says how each compares, whether or not the test ran."""

    outcome: str | None
    fate: str
    outputs: list[dict]

    @property
    def tolerances(self):
        return [(output["atol"], output["rtol"], output["rms"]) for output in self.outputs]


class StandIn(NamedTuple):
    program: Path

    def log(self, world, config, device, *flags, seed=0):
        """The text that one run prints. It holds no times, so it is always the same."""
        command = [self.program, "--world", world, "--test-config", config, "--device", device]
        command += ["--seed", str(seed), "--gtest_print_time=0", "--gtest_color=no", *flags]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert done.returncode in (0, 1, 139), done.stderr
        return done.stdout

    def run(self, *arguments, **options):
        """The log of one run, and each test's result by name."""
        log = self.log(*arguments, **options)
        outcomes = {name: _OUTCOMES[word] for word, name in _PROGRESS.findall(log)}
        tests = map(json.loads, self.log(*arguments, "--describe", **options).splitlines())
        return log, {t["name"]: Result(outcomes.get(t["name"]), t["fate"], t["outputs"]) for t in tests}
