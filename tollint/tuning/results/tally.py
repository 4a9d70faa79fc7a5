"""Adds up the results of a run and of a file, and keeps the memory that they take within a limit."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tollint.errors import TollintError
from tollint.googletest.errors import OverLimitError
from tollint.tuning.results.messages import add_comparison, add_symptom, config_skip, declining_engine
from tollint.tuning.results.model import Failure, Runs, Setup
from tollint.wording import quoted

HOW_TO_SAVE = "save all that the test program or `ctest -V` prints, or use --gtest_output=json"

MAX_KEPT = 200_000_000
"""The bytes of memory that one file's results may take, by estimate."""

MAX_VALUE = 16 << 20
"""The characters in one test of a JSON report, or in one tag of an XML report."""


def no_results(why: str, remedy: str = HOW_TO_SAVE) -> TollintError:
    """Return the error for a file that holds no results of tests."""
    return TollintError(f"no test results: {why}", remedy)


def check_size(size: int) -> None:
    """Raise an error if the results of one file take too many bytes of memory."""
    if size > MAX_KEPT:
        raise OverLimitError("the file holds too many different tests, failures or kinds of run")


def size_of(failure: Failure) -> int:
    """Estimate the bytes that a failure takes."""
    size = 450 + 250 * len(failure.symptoms)
    for comparison, errors in failure.comparisons.items():
        size += 400 + len(comparison.tensor)
        if errors:
            size += 110 * len(errors.elements)
    return size


class Tally:
    """The sum of the results of runs that have one setup, as it is being built."""

    __slots__ = ("_size", "runs")

    def __init__(self) -> None:
        self.runs = Runs(Setup(""))
        self._size = 0

    @property
    def size(self) -> int:
        return self._size + 40 * len(self.runs.stamps) + sum(names.size for names in self.runs.name_lists)

    def fail(self, name: str, failure: Failure) -> None:
        """Add a test's failure, and join it with its earlier ones."""
        known = self.runs.failures.setdefault(name, failure)
        if known is failure:
            self._size += len(name)
        else:
            self._size -= size_of(known)
            known.times += failure.times
            known.symptoms = failure.symptoms | known.symptoms
            for comparison, errors in failure.comparisons.items():
                add_comparison(known, comparison, errors)
        self._size += size_of(known)

    def skip(self, name: str, reason: str) -> None:
        if name not in self.runs.skipped:
            self._size += 100 + len(name)
        self.runs.skipped[name] = reason

    def absorb(self, other: Runs) -> None:
        """Add the results of other runs that have the same setup."""
        self.runs.count += other.count
        self.runs.stamps += other.stamps
        for own, more in zip(self.runs.name_lists, other.name_lists, strict=True):
            own.absorb(more)
        for name, failure in other.failures.items():
            self.fail(name, failure)
        for name, reason in other.skipped.items():
            self.skip(name, reason)


class Ledger:
    """The results of one file or one program, with a tally for each setup."""

    def __init__(self) -> None:
        self._tallies: dict[Setup, Tally] = {}
        self.size = 0

    def add(self, setup: Setup, tally: Tally) -> None:
        known = self._tallies.setdefault(setup, tally)
        if known is tally:
            tally.runs.setup = setup
            self.size += 1000 + len(repr(setup))
        else:
            self.size -= known.size
            known.absorb(tally.runs)
        self.size += known.size

    def __iter__(self) -> Iterator[Tally]:
        return iter(self._tallies.values())


@dataclass(slots=True)
class Test:
    """What is known of a test before its result. The name is empty until the log gives it."""

    name: str = ""
    failure: Failure = field(default_factory=lambda: Failure(1))
    reason: str | None = None
    """That of the config's skip."""
    reference: str | None = None
    """What the harness compared it with, such as `golden` or `none`."""
    is_declined: bool = False

    @property
    def has_failed(self) -> bool:
        return bool(self.failure.symptoms or self.failure.comparisons)


class Run:
    """The results of one run, as the reader of a log or of a report finds them."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.device: str | None = None
        self.engine: str | None = None
        self.last_passed: str | None = None
        self.reasons: dict[str, str] = {}
        """Each maps to itself, so that all the tests of one rule share one string."""
        self.passes = self.skips = self.failures = 0
        self._hash_of_failures = self._hash_of_others = self._size_of_reasons = 0

    @property
    def results(self) -> int:
        return self.passes + self.skips + self.failures

    @property
    def size(self) -> int:
        return self.tally.size + self._size_of_reasons

    def fingerprint(self, is_brief: bool = False) -> int:
        """Return a number that a log and a report of one run share. A brief log knows fewer names."""
        return hash((self._hash_of_failures, self.passes, self.skips, is_brief or self._hash_of_others))

    def note_skip(self, test: Test, message: str) -> None:
        """Take from a skip's message who skipped the test, and the device or engine that it names."""
        skip = config_skip(message)
        if skip:
            self.device, reason = skip
            if reason not in self.reasons:
                self._size_of_reasons += 200 + len(reason)
            test.reason = self.reasons.setdefault(reason, reason)
            return
        engine = declining_engine(message)
        if engine is not None:
            self.engine = engine or self.engine
            test.is_declined = True

    def add_passes(self, names: list[str], are_idle: bool = False) -> None:
        """Count some tests as passed. With `are_idle`, they passed without comparing any output."""
        self.passes += len(names)
        self.last_passed = names[-1]
        self._hash_of_others += sum(map(hash, names))
        (self.tally.runs.idle if are_idle else self.tally.runs.passed).extend(names)

    def add_skip(self, test: Test) -> None:
        self.skips += 1
        self._hash_of_others -= hash(test.name)
        if test.reason is not None:
            self.tally.skip(test.name, test.reason)
        elif test.is_declined:
            self.tally.runs.declined.extend([test.name])
        else:
            self.tally.runs.idle.extend([test.name])

    def add_failure(self, test: Test) -> None:
        if not test.has_failed:
            add_symptom(test.failure, "other")
        self.failures += 1
        self._hash_of_failures += hash((test.name, *test.failure.comparisons.items()))
        self.tally.fail(test.name, test.failure)


def outside_tests(test: Test) -> str:
    """Return the remark on a failure that belongs to no test."""
    line = next(iter(test.failure.symptoms.values()), "")
    return "something failed outside any test, as in a set-up" + (f": {quoted(line)}" if line else "")


_MAX_REMARKS = 10


class Contents:
    """The runs and remarks that have been read from one file."""

    def __init__(self, log: str, form: str) -> None:
        self.log = log
        self.form = form
        self.ledger = Ledger()
        self.remarks: list[str] = []
        self.fingerprints: defaultdict[str | None, array[int]] = defaultdict(lambda: array("q"))
        """Those of its runs, by the device that a config's skip names."""

    def marks(self) -> Iterator[tuple[str | None, int]]:
        """Yield each run's device and fingerprint, by which its copy in another file is recognised."""
        return ((device, mark) for device, marks in self.fingerprints.items() for mark in marks)

    def remark(self, text: str) -> None:
        """Add a remark on the file, unless it has that one or too many already."""
        if len(self.remarks) == _MAX_REMARKS:
            self.remarks.append("more runs are incomplete than are listed here")
        elif len(self.remarks) < _MAX_REMARKS and text not in self.remarks:
            self.remarks.append(text)
