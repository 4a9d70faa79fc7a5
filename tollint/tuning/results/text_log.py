"""Reads a text log, in which CTest may have run several programs at once and printed some twice."""

import re
from collections.abc import Iterable, Iterator

from tollint.errors import TollintError
from tollint.googletest.console import passages
from tollint.googletest.markers import MARKER, NO_GPU
from tollint.tuning.results.model import Setup
from tollint.tuning.results.program import NO_VERDICT, OUT_OF_TIME, Program
from tollint.tuning.results.tally import Contents, Tally, check_size, no_results
from tollint.wording import quoted

_CTEST_LINE = re.compile(
    r"""\n\ *+(?: Start\ ++(?P<started>\d{1,9}):\ (?P<name>.{1,200})
                | (?:\d++/\d++\ ++)?Test\ ++\#(?P<ended>\d{1,9}):\ (?P<label>.{1,300}?)\ \.++[ *]*+
                  (?P<verdict>[A-Z][a-z]++(?::?\ [A-Za-z]++)?)
                | (?P<edge>\d++%\ tests\ passed|Test\ project\ ) )""",
    re.VERBOSE,
)
_CHECK_EVERY = 1 << 20


def read_text(pieces: Iterable[str], contents: Contents) -> None:
    """Add the results in a text log to the contents of its file."""
    log = _Log(contents)
    unchecked = 0
    for number, passage in passages(_without_middles(pieces)):
        log.feed(number, passage)
        unchecked += len(passage)
        if unchecked > _CHECK_EVERY:
            check_size(log.size)
            unchecked = 0
    log.finish()


def _without_middles(pieces: Iterable[str]) -> Iterator[str]:
    """Pass the pieces on, less the middle of any line that is several pieces long."""
    inside: list[str] = []
    for piece in pieces:
        if "\n" in piece:
            yield from (*inside, piece)
            inside = []
        else:
            inside[1:] = [piece]
    yield from inside


class _Log:
    """Passes each block of a log's lines to the reader of the program that printed it."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._started: dict[str, str] = {}
        """By number, the names of CTest's tests that are running."""
        self._numbered: dict[str, Program] = {}
        self._plain: Program | None = Program(contents)
        """It takes the lines that have no number. It is None while CTest repeats a program's output."""
        self._last_ended: tuple[str, str | None] = ("", None)
        """The name and verdict of the CTest test whose output may follow without numbers."""
        self._has_ctest = self._lacks_gpu = False

    @property
    def size(self) -> int:
        programs = sum(program.size for program in (self._plain, *self._numbered.values()) if program)
        return self._contents.ledger.size + programs + 400 * len(self._started)

    def feed(self, number: str, passage: str) -> None:
        self._lacks_gpu = self._lacks_gpu or NO_GPU in passage
        if not number:
            self._feed_plain(passage)
        elif number in self._numbered:
            self._numbered[number].feed(passage)
        elif MARKER.search(passage):
            self._numbered[number] = Program(self._contents)
            self._numbered[number].feed(passage)

    def finish(self) -> None:
        self._end_plain()
        self._end_ctest()
        if not any(tally.runs.count for tally in self._contents.ledger):
            raise self._refusal()

    def _feed_plain(self, passage: str) -> None:
        """Read lines that have no CTest number: CTest's own, or a program's between them."""
        if self._numbered and (time_limit := OUT_OF_TIME.search(passage)):
            for program in self._numbered.values():
                program.add_aftermath(f"\n{time_limit[0]}\n")
        done = 0
        for line in _CTEST_LINE.finditer(passage):
            if self._plain:
                self._plain.feed(passage[done : line.start()])
            self._end_plain()
            self._has_ctest, done = True, line.end()
            if line["edge"]:
                self._end_ctest()
            elif number := line["started"]:
                self._end_unfinished(number)
                self._started[number] = line["name"].strip()
            else:
                self._end_test(line["ended"], line["label"], line["verdict"])
        if self._plain:
            self._plain.feed(passage[done:])

    def _end_test(self, number: str, name: str, verdict: str) -> None:
        """Take the line on which CTest says how one of its tests ended."""
        self._started.pop(number, None)
        if program := self._numbered.pop(number, None):
            self._end_program(program, name, verdict)
            if verdict != "Passed":
                self._plain = None
        elif verdict == "Passed":
            self._end_program(Program(self._contents), name, verdict)
        else:
            self._last_ended = (name, verdict)

    def _end_plain(self) -> None:
        if self._plain:
            self._end_program(self._plain, *self._last_ended)
        self._plain, self._last_ended = Program(self._contents), ("", None)

    def _end_ctest(self) -> None:
        for number in {**self._started, **self._numbered}:
            self._end_unfinished(number)

    def _end_unfinished(self, number: str) -> None:
        """End a CTest test of which the log does not say how it ended."""
        if number in self._started or number in self._numbered:
            program = self._numbered.pop(number, None) or Program(self._contents)
            verdict = NO_VERDICT if number in self._started else None
            self._end_program(program, self._started.pop(number, ""), verdict)

    def _end_program(self, program: Program, name: str, verdict: str | None) -> None:
        """Finish a program, and remark on one that should have shown results and did not."""
        program.finish(verdict)
        engine, config = program.flags.get("engine"), program.flags.get("config")
        if not program.has_runs and (engine or config or "integration" in name.lower()):
            what = f"CTest's test {quoted(name)}" if name else "a test program"
            self._contents.remark(f"{what} started, but the log shows none of its results")
            setup = Setup(self._contents.log, engine, config=config, selection=None, is_complete=False)
            self._contents.ledger.add(setup, Tally())

    def _refusal(self) -> TollintError:
        """Return the error that says why the log holds no results."""
        if self._lacks_gpu:
            return no_results(f'the run had no GPU ("{NO_GPU}")', "run the tests on a machine with a GPU")
        if self._has_ctest:
            return no_results(
                "CTest shows no run of a GoogleTest test", "run `ctest -V`, and check that it selects tests"
            )
        return no_results(next(iter(self._contents.remarks), "the file shows no test that ran"))
