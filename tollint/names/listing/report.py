"""What GoogleTest's JSON and XML reports have in common."""

import re

from tollint.names.listing.collector import Collector
from tollint.names.listing.refusals import HOW_TO_LIST, ListingError, no_names
from tollint.wording import count, quoted

_NOT_A_SUITE = "NonTestSuiteFailure"
_UNPRINTABLE = re.compile(r"[\0-\x1f\x85\u2028\u2029\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,12})(?:\.0)?")
_PRINTED_VALUE_BYTES = 250


class GoogleTestReport:
    def __init__(self, collector: Collector) -> None:
        self._table = collector
        self.suite = ""
        self._tests: list[str] = []
        self._declared = 0
        self._held = 0
        self._is_of_a_run = False

    def declare(self, total: object) -> None:
        """Notes the number of tests that the report says the program has."""
        if digits := _WHOLE_NUMBER.fullmatch(str(total)):
            self._declared += int(digits[1])
        else:
            self._table.doubt("the report's count of its tests is not a number")

    def start_suite(self, name: str) -> None:
        self.suite = name

    def add_test(self, name: str, value: str | None, has_result: bool) -> None:
        self._held += 1
        self._is_of_a_run |= has_result
        # Failures outside any test are reported as a test without a name, or in a suite of their own.
        if not name or self.suite in ("", _NOT_A_SUITE):
            return
        self._tests.append(name)
        if value is not None:
            self._table.has_parameters = True
            if self._table.wants_parameters:
                self._table.parameters[f"{self.suite}.{name}"] = _as_printed(value)

    def end_suite(self) -> None:
        refuse_unprintable([self.suite, *self._tests])
        self._table.add(self._tests, f"{self.suite}.")
        self.suite, self._tests = "", []

    def finish(self) -> None:
        if not self._table.size:
            raise no_names("the report holds no test")
        if self._is_of_a_run:
            # A run's report counts only the tests that its filter and shard chose, and records neither.
            self._table.partial = True
        elif self._held < self._declared:
            self._table.doubt(
                f"the listing was filtered to {self._held:,} of {count(self._declared, 'test')}"
            )


def refuse_unprintable(names: list[str]) -> None:
    if _UNPRINTABLE.search("".join(names)):
        name = ascii(next(filter(_UNPRINTABLE.search, names)))[1:-1]
        raise ListingError(f"the name {quoted(name, 60)} holds a control character", HOW_TO_LIST)


def _as_printed(value: str) -> str:
    """Spell a parameter as the text listing gives it, so that listings in two formats can be compared."""
    raw = value.replace("\n", "\\n").encode(errors="replace")
    if len(raw) > _PRINTED_VALUE_BYTES:
        raw = raw[:_PRINTED_VALUE_BYTES] + b"..."
    return raw.decode(errors="replace").strip()
