"""Follows a test program and each of its rounds through the markers in a log, and notices what is missing."""

import re
from collections.abc import Callable
from functools import partial

from tollint.googletest.markers import GOLDEN_NAME, MARKER, PASSED_NAME
from tollint.harness import PLATFORMS
from tollint.tuning.results.messages import add_message, add_symptom
from tollint.tuning.results.model import PackedNames, Setup, Symptom
from tollint.tuning.results.tally import Contents, Ledger, Run, Test, outside_tests, size_of
from tollint.wording import count, quoted

OUT_OF_TIME = re.compile(
    r"has timed out after|exceeded the maximum execution time|operation was canceled|took longer than"
    r"|Build timed out|Timeout has been exceeded|due to timeout|DUE TO TIME LIMIT|Exceeded job timeout"
    r"|ran longer than the maximum time|Too long with no output|[Ee]xit (?:code|status):? 124\b"
)
"""What CI services, job schedulers and `timeout` leave in a log when they end a job."""

DEATH = re.compile(
    r"segmentation fault|core dumped|aborted *$|bus error|illegal instruction|floating point exception"
    r"|killed *$|memory access fault|terminate called|pure virtual method called|ERROR: \w+Sanitizer"
    r"|double free|corrupted (?:size|double-linked|top)|stack smashing"
    r"|(?:free|alloc|_chunk|_consolidate)\(\): |exit (?:code|status):? (?:13[2-9]|-1073\d{6}|3221\d{6})\b",
    re.MULTILINE | re.IGNORECASE,
)
"""What a shell, a runtime or a CI service prints when a program dies."""

_FAILED = re.compile(r"^(?:Test Failed\.|exit status (?!0$|124$)-?\d+$)", re.MULTILINE)
"""CTest's `LastTest.log`, or the command that `probe` prints, says this of a program that failed."""

_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|[^\s"'])+""")
_TARGET_FIELD = re.compile(r'"(arch|engine|platform)": ?"([^"\n]++)"')
_FLAGS = {
    "--test-engine": "engine",
    "--te": "engine",
    "--test-config": "config",
    "--tc": "config",
    "--gtest_filter": "filter",
}


def read_command(command: str) -> dict[str, str]:
    """Return the `config` that a command gives, and its `engine` and `filter` if it has them."""
    found = {"config": ""}
    words = (re.sub("[\"']", "", word) for word in _WORD.findall(command))
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _FLAGS:
            found[_FLAGS[flag]] = value if equals else next(words, "")
    return found


def read_target(text: str) -> dict[str, str]:
    """Return the `arch`, `engine` and `platform` in the text after a claim summary's `"run": {`."""
    return dict(_TARGET_FIELD.findall(text.partition("}")[0]))


_AFTER_NAME = re.compile(r", where (?:GetParam\(\)|TypeParam) = .*| \(\d+ ms\).*")
_COUNT = re.compile(r"(\d{1,12})(?: tests?\.)?\s*")
_NAME = re.compile(r"[^\s.]+\.\S+")
_MAX_INNER = 10

START_IS_MISSING = "the start of a run is missing"


class Round(Run):
    """One run of the tests in a text log. A program has several with `--gtest_repeat`."""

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
        """Whether the run was made with `--gtest_brief`.

        Tests may print markers of their own, but only a brief run reaches its end without a banner.
        """
        return not self.has_banners and (self.total is not None or not self._has_names)

    def doubt(self, problem: str) -> None:
        """Mark the run as incomplete. The first reason is kept."""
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
        """Record that some tests started and passed. Those in `golden` were compared with golden data."""
        self.tally.runs.golden.extend(golden)
        if self.test.name or self.test.has_failed:
            for name in names:
                self.start_test(name)
                self.end_test("OK", name)
        else:
            self._has_names = True
            self.add_passes(names)

    def end_test(self, verdict: str, line: str) -> None:
        """Take a result line: `OK`, `FAILED` or `SKIPPED`, and the text after it."""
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
        """Read a line of the summary that GoogleTest prints after a run.

        Only these lines show the passes and skips under `--gtest_brief`, or the failures in a lost part of a
        log.
        """
        if verdict == "FAILED":
            self._add_listed_failure(_AFTER_NAME.sub("", line).rstrip())
        if self.is_brief and (number := _COUNT.fullmatch(line)):
            if verdict == "PASSED":
                self.passes, self.skips = int(number[1]), 0
                self.tally.runs.passed = PackedNames()
            elif verdict == "SKIPPED":
                self.skips = int(number[1])

    def close(self, *, is_out_of_time: bool = False) -> None:
        """End the run: fail any test that is still running, and note what the log lacks."""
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
        """Take the result of a test that the log did not show starting.

        This is how a brief log gives every failure. Elsewhere the test's first lines are lost.
        """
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
        """Mark the run as incomplete if something failed while no test was running."""
        if self.test.has_failed:
            self.doubt(outside_tests(self.test))


_MAX_MESSAGE = 1 << 16
"""A message has no end of its own, so what lies further than this behind its head is taken for noise."""

_MAX_AFTERMATH = 1 << 19

_PROGRESS = frozenset(["passes", "start", "end", "closing"])
"""These markers show that the program is alive, whatever it has printed before."""

NO_VERDICT = "no verdict"
"""Stands for the verdict on a program that CTest started, where the log ends before CTest gives one."""


class Program:
    """Reads what test programs print, one program after the other.

    A program's rounds are held back until it ends, since only then does it name its target.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self.flags: dict[str, str] = {}
        self._unclear_flags: set[str] = set()
        self.has_runs = self._has_failures = False
        self._held = Ledger()
        self._round: Round | None = None
        self._target: dict[str, str] = {}
        self._selection: str | None = "*"
        self._is_repeating = self._has_ended = False
        self._last_total = 0
        self._verdict: str | None = None
        """What CTest says of the program."""
        self._aftermath = ""
        """The text since the program's last sign of life, which may tell how it ended."""
        self._take_message: Callable[[str], None] | None = None
        self._message = ""

    @property
    def size(self) -> int:
        unfinished = self._round.size + size_of(self._round.test.failure) if self._round else 0
        return 2000 + len(self._message) + len(self._aftermath) + self._held.size + unfinished

    def feed(self, passage: str) -> None:
        done = 0
        for marker in MARKER.finditer(passage):
            if self._take_message:
                self._message += passage[done : marker.start()]
                self._end_message()
            if marker.lastgroup in _PROGRESS:
                self._aftermath = ""
            else:
                self.add_aftermath(passage[done : marker.start()])
            self._handle(marker)
            done = marker.end()
        if self._take_message and len(self._message) < _MAX_MESSAGE:
            self._message += passage[done:]
        self.add_aftermath(passage[done:])

    def add_aftermath(self, text: str) -> None:
        """Keep the text that followed a program's last output, since it may tell how the program ended."""
        if self._round:
            self._aftermath = (self._aftermath + text)[-_MAX_AFTERMATH:]

    def finish(self, verdict: str | None = None) -> None:
        """End the program, with what CTest says of it."""
        self._end_message()
        self._verdict = verdict
        if self._round and self._round.total is not None and self._is_repeating:
            self._round.doubt("the log ends between two rounds")
        self._release()

    def _judge_ending(self, run: Round) -> None:
        """Close the program's last round, and mark it as incomplete if the program did not end well."""
        failed = _FAILED.search(self._aftermath)
        verdict = "Failed" if failed else self._verdict
        death = DEATH.search(self._aftermath)
        is_stopped = verdict == "Timeout" or OUT_OF_TIME.search(self._aftermath) is not None
        run.close(is_out_of_time=is_stopped and not death)

        is_explained = verdict == "Failed" and (self._has_failures or run.failures)
        if verdict not in (None, "Passed", "Skipped", NO_VERDICT) and not is_explained:
            sign = f"the log says: {failed[0]}" if failed else f"CTest says: {verdict}"
        elif death:
            sign = f"the log says: {death[0].strip()}"
        else:
            if verdict == NO_VERDICT:
                run.doubt("the log ends before CTest says how a program ended")
            return
        run.problem = f"{run.problem or 'a program did not end well'} ({sign})"
        runs = run.tally.runs
        was_merely_slow = verdict == "Timeout" and run.total is None
        if not runs.suspects.size and not was_merely_slow:
            runs.suspects.absorb(runs.passed)

    def _handle(self, marker: re.Match[str]) -> None:
        kind = marker.lastgroup or ""
        text = marker[kind]
        match kind:
            case "passes":
                golden = GOLDEN_NAME.findall(text) if "golden" in text else []
                self._open().pass_tests(PASSED_NAME.findall(text), golden)
            case "start":
                self._open().start_test(text.rstrip())
            case "end" if self._round and self._round.total is not None:
                self._round.note_closing_line(marker["verdict"].strip(), text)
            case "end":
                self._open().end_test(marker["verdict"].strip(), text)
            case "verifier":
                self._open().test.reference = text
            case "failure" | "windows_failure":
                self._take_message = partial(add_message, self._open().test.failure)
            case "skip":
                run = self._open()
                self._take_message = partial(run.note_skip, run.test)
            case "banner":
                self._open().has_banners = True
            case "closing":
                self._end_round(int(marker["total"]), text.strip())
            case "passed" if self._round and self._round.total is not None:
                self._round.note_closing_line("PASSED", text)
            case _:
                self._handle_between_runs(marker)

    def _handle_between_runs(self, marker: re.Match[str]) -> None:
        """Read a line that tells how a program was started, or for which target."""
        kind = marker.lastgroup or ""
        text = marker[kind]
        match kind:
            case "opening":
                self._start_round()
            case "filter":
                self._selection = text.strip()
            case "shard":
                self._selection = None
            case "iteration":
                self._is_repeating = int(text) > 1
            case "command":
                self._release()
                self.flags = read_command(text)
            case "flag" if not self._round or self._round.total is not None:
                self._release()
                self._add_flags(read_command(_line_of(marker)))
            case "summary":
                self._has_ended = True
            case "target" if self._has_ended:
                self._take_message = lambda message: self._target.update(read_target(message))

    def _add_flags(self, flags: dict[str, str]) -> None:
        """Record the flags on one line of a script, except those with a variable or with two values."""
        for name, value in flags.items():
            known = self.flags.get(name)
            if "$" in value or (known and value and known != value):
                self._unclear_flags.add(name)
            self.flags[name] = value or known or ""
        for name in self._unclear_flags:
            self.flags.pop(name, None)

    def _end_message(self) -> None:
        """Hand the text that was gathered since a failure or a skip to whatever waits for it."""
        if self._take_message:
            self._take_message(self._message)
        self._take_message, self._message = None, ""

    def _start_round(self) -> None:
        follows_a_round = self._is_repeating and self._round is not None and not self._has_ended
        if follows_a_round:
            self._hold()
        else:
            self._release()
        self._round = Round(self._selection, has_start=True)
        if self._is_repeating and not follows_a_round:
            self._round.doubt(START_IS_MISSING)
        self._selection, self._is_repeating = "*", False

    def _end_round(self, total: int, closing_line: str) -> None:
        run = self._open()
        if run.is_brief and total != self._last_total:
            self._hand_over()  # the brief runs before it were another program's
        run.total = self._last_total = total
        run.closing_line = closing_line

    def _open(self) -> Round:
        """Return the run that is under way, or start one, since `--gtest_brief` prints no opening line."""
        if self._has_ended or (self._round and self._round.total is not None and self._round.has_start):
            self._release()
        elif self._round and self._round.total is not None:
            self._hold()
        if not self._round:
            self._round = Round()
        return self._round

    def _hold(self) -> None:
        """Close the current round, and keep its results until the program ends."""
        run, self._round = self._round, None
        if not run:
            return
        run.close()
        if run.problem:
            self._contents.remark(run.problem)
        elif not run.results:
            return
        self.has_runs = True
        self._has_failures |= run.failures > 0
        self._contents.fingerprints[run.device].append(run.fingerprint(run.is_brief))
        run.tally.runs.count = 1 if run.results else 0
        run.tally.runs.stamps.append(hash((run.fingerprint(), run.closing_line, run.tally.runs.golden.size)))
        self._held.add(self._setup_of(run), run.tally)

    def _setup_of(self, run: Round) -> Setup:
        selection = run.selection
        if self.flags and (selection == "*" or not run.has_start):
            selection = self.flags.get("filter", "*")
        return Setup(
            self._contents.log,
            engine=run.engine,
            device=run.device,
            config=self.flags.get("config"),
            selection=selection,
            layout="brief" if run.is_brief else "text",
            is_complete=not run.problem,
            reasons=frozenset(run.reasons),
        )

    def _release(self) -> None:
        """Add all the rounds of a program that has ended to the file's results."""
        run = self._round
        if run:
            self._judge_ending(run)
        self._hold()
        self._hand_over()
        self._verdict, self._aftermath = None, ""
        if run and run.results:
            self.flags, self._unclear_flags = {}, set()

    def _hand_over(self) -> None:
        """Move the held rounds to the file's results, with the target that the program named."""
        target = self._target
        platform = next((known for known in PLATFORMS if known == target.get("platform")), None)
        is_complete = all(tally.runs.setup.is_complete for tally in self._held)
        for tally in self._held:
            own = tally.runs.setup
            setup = own._replace(
                engine=target.get("engine") or self.flags.get("engine") or own.engine,
                device=own.device or target.get("arch"),
                platform=platform,
                is_complete=is_complete,
            )
            self._contents.ledger.add(setup, tally)
        self._held, self._target, self._has_ended = Ledger(), {}, False


def _line_of(marker: re.Match[str]) -> str:
    """Return the line on which a regex matched, up to the end of the match."""
    return marker.string[marker.string.rfind("\n", 0, marker.start()) + 1 : marker.end()]
