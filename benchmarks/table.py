"""Results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Timing

HEADER = """\
| Work | tollint | Peak | Peer | Peer's time | Ratio | Target | Result |
|---|--:|--:|---|--:|--:|---|---|"""


class Target(NamedTuple):
    at_most: float | None = None
    """tollint's time, as a multiple of the peer's."""
    faster: float | None = None
    """The peer's time, as a multiple of tollint's."""
    megabytes: float | None = None


class Result(NamedTuple):
    work: str
    timing: Timing
    peer: str = ""
    peer_seconds: float = 0
    target: Target = Target()

    @property
    def is_met(self) -> bool:
        at_most, faster, megabytes = self.target
        return (
            (at_most is None or self.timing.seconds <= at_most * self.peer_seconds)
            and (faster is None or self.timing.seconds * faster <= self.peer_seconds)
            and (megabytes is None or self.timing.megabytes <= megabytes)
        )

    def row(self) -> str:
        seconds, (at_most, faster, megabytes) = self.timing.seconds, self.target
        wanted = [
            at_most and f"at most {at_most:g}",
            faster and f"{faster:g} times faster",
            megabytes and f"{megabytes:,g} MB",
        ]
        cells = [self.work, _time(seconds), f"{self.timing.megabytes:,.0f} MB", self.peer, "", ""]
        if self.peer:
            ratio = seconds / self.peer_seconds
            cells[-2:] = _time(self.peer_seconds), f"1/{1 / ratio:.1f}" if ratio < 0.2 else f"{ratio:.2f}"
        verdict = "" if not any(wanted) else "met" if self.is_met else "**missed**"
        return _row([*cells, ", ".join(text for text in wanted if text) or "none", verdict])


def machine() -> str:
    facts = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", facts.read_text()) if facts.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    system = " ".join([platform.system(), platform.machine(), *platform.libc_ver()]).strip()
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} logical CPUs, {memory:.0f} GiB, "
        f"{system}, Python {platform.python_version()}"
    )


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.{2 if seconds < 10 else 1}f} s"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
