"""The results of one run, as either kind of reader finds them."""

from dataclasses import dataclass, field

from tollint.tuning.results.merging import Tally
from tollint.tuning.results.messages import add_symptom, config_skip, declining_engine
from tollint.tuning.results.model import Failure
from tollint.wording import quoted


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
        if skip := config_skip(message):
            self.device, reason = skip
            self._size_of_reasons += 0 if reason in self.reasons else 200 + len(reason)
            test.reason = self.reasons.setdefault(reason, reason)
        elif (engine := declining_engine(message)) is not None:
            self.engine = engine or self.engine
            test.is_declined = True

    def add_passes(self, names: list[str], are_idle: bool = False) -> None:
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
    line = next(iter(test.failure.symptoms.values()), "")
    return "something failed outside any test, as in a set-up" + (f": {quoted(line)}" if line else "")
