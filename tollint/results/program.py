"""Reads what test programs print, one program after the other."""

import re
from collections.abc import Callable
from functools import partial

from tollint.harness import PLATFORMS
from tollint.results.contents import Contents
from tollint.results.markers import MARKER, PASSED_NAME, read_command, read_target
from tollint.results.merging import Ledger, size_of
from tollint.results.messages import add_message
from tollint.results.model import Setup
from tollint.results.round import START_IS_MISSING, Round

_MAX_MESSAGE = 1 << 16
"""A message has no end of its own, so what lies further than this behind its head is taken for noise."""


class Program:
    """Its rounds are held back until it ends, since only then does it name its target."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self.flags: dict[str, str] = {}
        self.has_runs = self._has_failures = False
        self._held = Ledger()
        self._round: Round | None = None
        self._target: dict[str, str] = {}
        self._selection: str | None = "*"
        self._is_repeating = self._has_ended = False
        self._last_total = 0
        self._take_message: Callable[[str], None] | None = None
        self._message = ""

    @property
    def size(self) -> int:
        unfinished = self._round.size + size_of(self._round.test.failure) if self._round else 0
        return 2000 + len(self._message) + self._held.size + unfinished

    def feed(self, passage: str) -> None:
        done = 0
        for marker in MARKER.finditer(passage):
            if self._take_message:
                self._message += passage[done : marker.start()]
                self._end_message()
            self._handle(marker)
            done = marker.end()
        if self._take_message and len(self._message) < _MAX_MESSAGE:
            self._message += passage[done:]

    def finish(self, verdict: str = "Passed") -> None:
        """End the program, with what CTest says of it."""
        self._end_message()
        if run := self._round:
            run.close()
            if self._is_repeating:
                run.doubt("the log ends between two rounds")
            is_explained = verdict == "Failed" and (self._has_failures or run.failures)
            if verdict not in ("Passed", "Skipped") and not is_explained:
                run.problem = f"{run.problem or 'a program did not end well'} (CTest says: {verdict})"
        self._release()

    def _handle(self, marker: re.Match[str]) -> None:
        kind = marker.lastgroup or ""
        text = marker[kind]
        match kind:
            case "passes":
                self._open().pass_tests(PASSED_NAME.findall(text))
            case "start":
                self._open().start_test(text.rstrip())
            case "end" if self._round and self._round.total is not None:
                self._round.note_closing_line(marker["verdict"].strip(), text)
            case "end":
                self._open().end_test(marker["verdict"].strip(), text)
            case "verifier":
                self._open().test.is_idle = text in ("none", "rejected")
            case "failure" | "windows_failure":
                self._take_message = partial(add_message, self._open().test.failure)
            case "skip":
                run = self._open()
                self._take_message = partial(run.note_skip, run.test)
            case "banner":
                self._open().has_banners = True
            case "closing":
                self._end_round(int(text))
            case "passed" if self._round and self._round.total is not None:
                self._round.note_closing_line("PASSED", text)
            case _:
                self._handle_between_runs(kind, text)

    def _handle_between_runs(self, kind: str, text: str) -> None:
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
            case "summary":
                self._has_ended = True
            case "target" if self._has_ended:
                self._take_message = lambda message: self._target.update(read_target(message))

    def _end_message(self) -> None:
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

    def _end_round(self, total: int) -> None:
        run = self._open()
        if run.is_brief and total != self._last_total:
            self._hand_over()  # the brief runs before it were another program's
        run.total = self._last_total = total

    def _open(self) -> Round:
        """Return the run that is under way. A brief run begins without a word."""
        if self._has_ended or (self._round and self._round.total is not None and self._round.has_start):
            self._release()
        elif self._round and self._round.total is not None:
            self._hold()
        if not self._round:
            self._round = Round()
        return self._round

    def _hold(self) -> None:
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
        self._held.add(self._setup_of(run), run.tally)

    def _setup_of(self, run: Round) -> Setup:
        selection = run.selection
        if self.flags and (selection == "*" or not run.has_start):
            selection = self.flags.get("filter", "*")
        return Setup(
            self._contents.log,
            device=run.device,
            config=self.flags.get("config"),
            selection=selection,
            layout="brief" if run.is_brief else "text",
            is_complete=not run.problem,
            reasons=frozenset(run.reasons),
        )

    def _release(self) -> None:
        self._hold()
        self._hand_over()

    def _hand_over(self) -> None:
        target = self._target
        for tally in self._held:
            setup = tally.runs.setup._replace(
                engine=target.get("engine") or self.flags.get("engine"),
                device=tally.runs.setup.device or target.get("arch"),
                platform=next((one for one in PLATFORMS if one == target.get("platform")), None),
            )
            self._contents.ledger.add(setup, tally)
        self._held, self._target, self._has_ended = Ledger(), {}, False
