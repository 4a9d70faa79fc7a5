"""What all rows share: the programs, the clock, and a folder for each workload."""

import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from benchmarks.measure import BenchmarkError, Clock, Command, Timing, environment

PEERS = Path(__file__).with_name("peers")
SEED = 1

_SHORT_REPEATS = 5
"""Runs of under a second vary more, so they are repeated so many times as often."""


class Bench:
    def __init__(self, root: Path, *, repeats: int, names: int, cpu: bool) -> None:
        self.root = root
        self.names = names
        """How many the large workloads have."""
        self._repeats = repeats
        self._clock = Clock(root, cpu)

    def folder(self, name: str) -> Path:
        """An empty one."""
        folder = self.root / name
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        return folder

    def warm(self, *commands: Command) -> None:
        """Runs them once, so that Python has compiled their modules, as pip does when it installs."""
        self._clock.race(commands, 1)

    def once(self, command: Command) -> Timing:
        """Run a command whose peak of memory is wanted, which hardly varies."""
        return self._clock.run(command)

    def race(self, *commands: Command) -> list[Timing]:
        return self._clock.race(commands, self._repeats)

    def sprint(self, *commands: Command) -> list[Timing]:
        """For short commands."""
        self.warm(*commands)
        return self._clock.race(commands, self._repeats * _SHORT_REPEATS)

    @cached_property
    def fnmatch_loop(self) -> Path:
        built = self.root / "fnmatch_loop"
        subprocess.run([program("cc"), "-O2", "-o", built, PEERS / "fnmatch_loop.c"], check=True)
        return built


def program(name: str) -> str:
    """The one that is installed with this Python, or else the one on PATH."""
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if found is None:
        raise BenchmarkError(f"{name} is not installed: see benchmarks/README.md")
    return found


def tollint(folder: Path, arguments: str, status: int = 0) -> Command:
    return Command([program("tollint"), *arguments.split()], folder, status)


def git(folder: Path, *commands: Sequence[str], given: str = "") -> None:
    author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.org"]
    for arguments in commands:
        subprocess.run(
            [program("git"), *author, *arguments],
            cwd=folder,
            env=environment(),
            input=given.encode(),
            check=True,
            capture_output=True,
        )


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
