"""Follows one run through the markers that GoogleTest prints, and notices what is missing."""

import re

from tollint.tuning.results.messages import add_symptom
from tollint.tuning.results.model import PackedNames, Symptom
from tollint.tuning.results.run import Run, Test, outside_tests
from tollint.wording import count, quoted

_AFTER_NAME = re.compile(r", where (?:GetParam\(\)|TypeParam) = .*| \(\d+ ms\).*")
_COUNT = re.compile(r"(\d{1,12})(?: tests?\.)?\s*")
_NAME = re.compile(r"[^\s.]+\.\S+")
_MAX_INNER = 10

START_IS_MISSING = "the start of a run is missing"


class Round(Run):
    def __init__(self, selection: str | None = None, has_start: bool = False) -> None:
        super().__init__()
        self.selection = selection
        self.has_start = has_start
        self.has_banners = has_start
        self._has_names = False
        self.total: int | None = None
        """GoogleTest's closing count."""
        self.closing_line = ""
        """What follows that count, which is how long the run took."""
        self.problem = ""
        """The first reason why the run is incomplete."""
        self.test = Test()
        self._unannounced = ""
        self._outer: Test | None = None
        self._inner: list[tuple[str, Test]] = []
        """Results that came while a test was running. If that test ends, it only printed them."""

    @property
    def is_brief(self) -> bool:
        """Tests may print markers of their own, but no run reaches its end without a banner unless brief."""
        return not self.has_banners and (self.total is not None or not self._has_names)

    def doubt(self, problem: str) -> None:
        self.problem = self.problem or problem

    def start_test(self, name: str) -> None:
        self._has_names = True
        if self._outer:
            self._give_up()
        if self.test.name:
            self._outer = self.test
        else:
            self._check_between_tests()
        self.test = Test(name)

    def pass_tests(self, names: list[str], golden: list[str]) -> None:
        """Start and pass each of the tests. Those in `golden` were compared with golden data."""
        self.tally.runs.golden.extend(golden)
        if self.test.name or self.test.has_failed:
            for name in names:
                self.start_test(name)
                self.end_test("OK", name)
        else:
            self._has_names = True
            self.add_passes(names)

    def end_test(self, verdict: str, line: str) -> None:
        name = _AFTER_NAME.sub("", line).rstrip()
        if self._outer and name == self._outer.name:
            self.test, self._outer = self._outer, None
        if not name or name != self.test.name:
            self._end_unannounced(verdict, name, is_timed=line.rstrip().endswith(" ms)"))
        elif self._outer:
            self._inner.append((verdict, self.test))
            self.test, self._outer = self._outer, None
            if len(self._inner) > _MAX_INNER:
                self._give_up()
        else:
            self._record(verdict, self.test)
            self.test, self._inner = Test(), []

    def note_closing_line(self, verdict: str, line: str) -> None:
        """Only these lines tell a brief run's passes and skips, and the failures in a part that is lost."""
        if verdict == "FAILED":
            self._add_listed_failure(_AFTER_NAME.sub("", line).rstrip())
        if self.is_brief and (number := _COUNT.fullmatch(line)):
            if verdict == "PASSED":
                self.passes, self.skips = int(number[1]), 0
                self.tally.runs.passed = PackedNames()
            elif verdict == "SKIPPED":
                self.skips = int(number[1])

    def close(self, *, is_out_of_time: bool = False) -> None:
        """Take it that no more is to come."""
        if is_out_of_time and self.total is None:
            self.doubt("the job ran out of time before a run ended")
        self._give_up("out-of-time" if is_out_of_time else "crash")
        if self._unannounced and not self.is_brief:
            add_symptom(self.tally.runs.failures[self._unannounced], "no-numbers")
        if not self.has_start and not self.is_brief:
            self.doubt(START_IS_MISSING)
        if self.total is None:
            self.doubt("a run ends before GoogleTest's closing count, so it crashed or the log is cut short")
        self._check_between_tests()
        if self.total is not None and self.total != self.results:
            self.doubt(f"a run of {count(self.total, 'test')} shows {count(self.results, 'result')}")

    def _end_unannounced(self, verdict: str, name: str, is_timed: bool) -> None:
        """This is how a brief log gives every failure. Elsewhere the test's first lines are lost."""
        if verdict == "FAILED" and name and (is_timed or (self.test.has_failed and not self.test.name)):
            self._give_up()
            if not self.test.has_failed:
                self.doubt("the lines before a test's failure are missing")
            self.test.name = self._unannounced = name
            self.add_failure(self.test)
            self.test = Test()
        elif not self.test.name:
            self._has_names = True
            if verdict == "FAILED":
                self._add_listed_failure(name)

    def _add_listed_failure(self, name: str) -> None:
        """Add a test from GoogleTest's closing list of failures, if the log lacks the test's own lines."""
        if _NAME.fullmatch(name) and name not in self.tally.runs.failures and not self.has_start:
            lost = Test(name)
            add_symptom(lost.failure, "no-numbers")
            self.doubt(START_IS_MISSING)
            self.add_failure(lost)

    def _record(self, verdict: str, test: Test) -> None:
        if test.reference == "golden":
            self.tally.runs.golden.extend([test.name])
        if verdict == "OK":
            self.add_passes([test.name], are_idle=test.reference in ("none", "rejected"))
        elif verdict == "SKIPPED":
            self.add_skip(test)
        else:
            self.add_failure(test)

    def _give_up(self, symptom: Symptom = "crash") -> None:
        """Count each test that is still running as a failure."""
        for test in (self._outer, self.test):
            if test and test.name:
                self.doubt(f"{quoted(test.name)} has no result, so it crashed, hung or the log is cut short")
                add_symptom(test.failure, symptom)
                if symptom == "crash" and self.last_passed:
                    self.tally.runs.suspects.extend([self.last_passed])
                self.add_failure(test)
                self.test = Test()
        for verdict, test in self._inner:
            self._record(verdict, test)
        self._outer, self._inner = None, []

    def _check_between_tests(self) -> None:
        if self.test.has_failed:
            self.doubt(outside_tests(self.test))
