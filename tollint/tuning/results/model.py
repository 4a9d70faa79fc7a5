"""What the logs and reports of test runs say."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tollint.harness import Platform, arch_of
from tollint.rules.model import Tolerance

Symptom = Literal[
    "crash",
    "out-of-time",
    "nan",
    "engine-error",
    "broken-claim",
    "unverifiable",
    "rms",
    "no-numbers",
    "other",
]
"""A way to fail that gives nothing to compute a tolerance from. `nan` covers infinity and unequal shapes."""


class FailedOutput(NamedTuple):
    """One failing output, and what it was compared with."""

    tensor: str
    dtype: str
    """In lower case, as graphs spell it."""
    tolerance: Tolerance | None
    """As printed, to six digits. None if the output was judged by its RMS."""
    rms_threshold: float | None = None


class Element(NamedTuple):
    """An element that did not match."""

    ref: float
    """The size of the reference value, without its sign."""
    diff: float


class Errors(NamedTuple):
    """The worst of all the finite errors that one comparison has shown, over any number of runs."""

    elements: tuple[Element, ...]
    """The printed elements, less each for which another has a larger `diff` at a smaller `ref`.

    They are in rising order. Past 50, two neighbours give way to one that is as bad as both.
    """
    unlisted: float
    """No mismatch that was not printed has a larger difference than this. It is 0 if all were printed."""
    share: float
    """The largest part of the tensor that failed in one run, from 0 to 1."""


@dataclass(slots=True)
class Failure:
    """All the failures of one test."""

    times: int = 0
    symptoms: dict[Symptom, str] = field(default_factory=dict)
    """Each with one line from the log that shows it, or with an empty string."""
    comparisons: dict[FailedOutput, Errors | None] = field(default_factory=dict)
    """The errors are None if no run gave finite numbers. A symptom then says why."""


class PackedNames:
    """Test names, with their repeats. They are kept compressed, since a log can hold millions."""

    __slots__ = ("_loose", "_loose_size", "_packed", "_packed_size")

    _BATCH = 1 << 20
    """In bytes of memory."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._loose: list[str] = []
        self._packed_size = self._loose_size = 0

    @property
    def size(self) -> int:
        """About how many bytes of memory they take."""
        return self._packed_size + self._loose_size

    def extend(self, names: Iterable[str]) -> None:
        names = list(names)
        self._loose += names
        self._loose_size += sum(map(len, names)) + 64 * len(names)
        if self._loose_size >= self._BATCH:
            self._packed.append(zlib.compress("\n".join(self._loose).encode(errors="replace"), 1))
            self._packed_size += len(self._packed[-1])
            self._loose, self._loose_size = [], 0

    def absorb(self, other: "PackedNames") -> None:
        """Add all the names of another list."""
        self._packed += other._packed
        self._packed_size += other._packed_size
        self.extend(other._loose)

    def batches(self) -> Iterator[list[str]]:
        """Yield the names in lists that are each small enough to unpack."""
        yield from (zlib.decompress(packed).decode().split("\n") for packed in self._packed)
        if self._loose:
            yield self._loose

    def __iter__(self) -> Iterator[str]:
        return (name for batch in self.batches() for name in batch)


class Setup(NamedTuple):
    """What a log tells about a run as a whole. None stands for what it does not tell."""

    log: str
    """The file, as messages name it."""
    engine: str | None = None
    device: str | None = None
    """The raw name if a config's skip gives it, or else the arch."""
    platform: Platform | None = None
    config: str | None = None
    """The value of `--test-config`. It is empty if the log shows a command without that flag."""
    selection: str | None = "*"
    """The GoogleTest filter. None if it is not known how the tests were chosen, as for a shard."""
    layout: Literal["text", "brief", "report"] = "text"
    """A brief log names only the tests that failed. A report does not say if a pass compared anything."""
    is_complete: bool = True
    """False if the log lacks the start, the end or some results of any round of the program.

    It is also False if the program died at any time, or if something failed outside a test.
    """
    reasons: frozenset[str] = frozenset()
    """Those of the config's skips, as printed after `[arch ...]`. Each is cut at its first line end."""

    @property
    def target(self) -> str:
        """As much of the arch and the platform as is known, such as `gfx942/linux`."""
        return "/".join(filter(None, [arch_of(self.device or ""), self.platform]))


@dataclass(slots=True)
class Runs:
    """The results of all the runs that have one setup. Each round of `--gtest_repeat` is a run."""

    setup: Setup
    count: int = 0
    failures: dict[str, Failure] = field(default_factory=dict)
    """By test. A test that started and has no result is here too, as a crash."""
    passed: PackedNames = field(default_factory=PackedNames)
    """Once for each pass, except those that are known to have compared nothing."""
    idle: PackedNames = field(default_factory=PackedNames)
    """The tests that passed without comparing anything, or that the machine or their data skipped."""
    declined: PackedNames = field(default_factory=PackedNames)
    """The tests that were skipped because the engine does not support their graphs."""
    golden: PackedNames = field(default_factory=PackedNames)
    """The tests, passed or failed, that were compared with golden data."""
    suspects: PackedNames = field(default_factory=PackedNames)
    """The tests that passed just before the program died, and so may have caused that."""
    skipped: dict[str, str] = field(default_factory=dict)
    """By test, the reason with which the config skipped it."""
    stamps: list[int] = field(default_factory=list)
    """For each run in a text log, a number that any other copy of that run has too."""

    @property
    def name_lists(self) -> tuple[PackedNames, ...]:
        return self.passed, self.idle, self.declined, self.golden, self.suspects


class Results(NamedTuple):
    """All that some logs and reports say."""

    runs: list[Runs]
    remarks: list[str]
    """What the user must know about the files, such as that one is cut short. Each names its file."""
