"""Times whole processes, and makes sure that they did their work."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

_STOPWATCH = Path(__file__).with_name("stopwatch.py")
_UNUSUAL_VARIABLES = ("GIT_", "PRE_COMMIT", "FORCE_COLOR", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")


class BenchmarkError(Exception):
    """A command is missing, or gave a wrong answer, so its time would mean nothing."""


class Command(NamedTuple):
    arguments: Sequence[str | Path]
    folder: Path
    status: int = 0
    """The exit status that it must give."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Clock(NamedTuple):
    scratch: Path
    cpu: bool
    """Whether to count processor time, which other work on the machine disturbs less than elapsed time."""

    def race(self, commands: Sequence[Command], repeats: int) -> list[Timing]:
        """For each command the median time, the highest peak and the output. They take turns."""
        rounds = [[self.run(command) for command in commands] for _ in range(repeats)]
        return [
            Timing(median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[-1].output)
            for runs in zip(*rounds, strict=True)
        ]

    def run(self, command: Command) -> Timing:
        report, output = self.scratch / "report.txt", self.scratch / "output.txt"
        with output.open("wb") as stream:
            done = subprocess.run(
                [sys.executable, "-S", _STOPWATCH, report, *command.arguments],
                cwd=command.folder,
                env=environment() | {"PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode")},
                stdout=stream,
                stderr=subprocess.PIPE,
                text=True,
            )
        spelled = " ".join(map(str, command.arguments))
        expect(done.returncode == 0, f"cannot run `{spelled}`:\n{done.stderr}")
        status, wall, cpu, peak = map(float, report.read_text().split())
        expect(status == command.status, f"`{spelled}` gave status {status:g}:\n{done.stderr}")
        return Timing(cpu if self.cpu else wall, peak / 1e6, output.read_text(encoding="utf-8"))


def environment() -> dict[str, str]:
    """This process's, less what would make Python, git or tollint behave unlike a plain installation."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith(_UNUSUAL_VARIABLES)}
    return kept | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise BenchmarkError(complaint)
