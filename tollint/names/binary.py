"""Asks a test program for its tests."""

import io
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from tollint.errors import TollintError
from tollint.names.listing import read_listing
from tollint.names.listing.limits import MAX_PROGRAM_OUTPUT
from tollint.names.listing.refusals import NO_GPU, no_gpu
from tollint.names.model import NameSource
from tollint.tree.base import MIB
from tollint.wording import quoted

_FLAG = "--gtest_list_tests"
_UNWANTED_VARIABLES = {
    # These choose tests.
    "GTEST_FILTER",
    "GTEST_FLAGFILE",
    "GTEST_SHARD_INDEX",
    "GTEST_TOTAL_SHARDS",
    "TESTBRIDGE_TEST_ONLY",
    # These make the program write somewhere.
    "GTEST_OUTPUT",
    "GTEST_SHARD_STATUS_FILE",
    "GTEST_STREAM_RESULT_TO",
    "TEST_PREMATURE_EXIT_FILE",
    "XML_OUTPUT_FILE",
}
_PIPE_BYTES = 1 << 16
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 2


class _Outcome(NamedTuple):
    status: int
    output: bytes
    complaints: str
    """The end of what went to stderr."""


def list_binary(program: str, seconds: float) -> NameSource:
    """The tests that `program --gtest_list_tests` prints within the time limit."""
    status, output, complaints = _run(program, seconds)
    if NO_GPU in complaints:
        raise no_gpu().at(program)
    if status != 0:
        # What it printed until then may look like a whole listing.
        last_words = (
            complaints.strip() or output[-_PIPE_BYTES:].decode(errors="replace").strip()
        ).splitlines()
        raise _failure(program, _ending(status) + (f": {quoted(last_words[-1])}" if last_words else ""))
    return read_listing(output, program)


def _failure(program: str, what: str) -> TollintError:
    return TollintError(
        f"`{program} {_FLAG}` {what}", "run it yourself to see why, or pass a saved listing with --tests"
    )


def _ending(status: int) -> str:
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"exited with status {status}" if status < 256 else f"crashed (status {status:#x})"


def _run(program: str, seconds: float) -> _Outcome:
    deadline = time.monotonic() + seconds
    process = _start(program)
    try:
        with _ending_descendants(process.pid):
            output = _Drain(process.stdout, MAX_PROGRAM_OUTPUT)
            complaints = _Drain(process.stderr, _PIPE_BYTES, keeps_end=True)
            while process.poll() is None and not output.overflowed:
                if time.monotonic() > deadline:
                    raise _failure(program, f"was stopped at the time limit of {seconds:g} s")
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
    finally:
        process.kill()
        process.wait()
    printed = output.result()
    if output.overflowed:
        raise _failure(program, f"printed more than the limit of {MAX_PROGRAM_OUTPUT // MIB:,} MiB")
    return _Outcome(process.returncode, printed, complaints.result().decode(errors="replace"))


def _start(program: str) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            # A bare name means the file in this folder, as with every other argument. PATH comes second.
            [os.path.abspath(program) if os.path.isfile(program) else program, _FLAG],
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name not in _UNWANTED_VARIABLES},
            start_new_session=True,
        )
    except OSError as error:
        raise TollintError(*_why_not_started(program, error)) from None


def _why_not_started(program: str, error: OSError) -> tuple[str, str]:
    if not os.path.exists(program):
        return f"cannot run {program}: there is no such program", "build it, or check its path"
    if os.path.isdir(program):
        return f"cannot run {program}: it is a folder", "name the test program in it"
    if isinstance(error, PermissionError):
        return f"cannot run {program}: it is not executable", "`chmod +x` it; a saved listing goes to --tests"
    return f"cannot run {program}: {error.strerror}", "check that it was built for this machine"


class _Drain:
    """Empties a pipe on a thread, which is the one way to do so under a time limit on every system."""

    def __init__(self, pipe: IO[bytes] | None, limit: int, keeps_end: bool = False) -> None:
        self.overflowed = False
        self._kept = io.BytesIO()
        self._thread = threading.Thread(target=self._read, args=(pipe, limit, keeps_end), daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[bytes], limit: int, keeps_end: bool) -> None:
        with pipe:
            while not self.overflowed and (piece := pipe.read(_PIPE_BYTES)):
                if keeps_end:
                    self._kept = io.BytesIO((self._kept.getvalue() + piece)[-limit:])
                else:
                    self._kept.write(piece)
                    self.overflowed = self._kept.tell() > limit

    def result(self) -> bytes:
        self._thread.join(_DRAIN_SECONDS)  # a daemon that left the process group may hold the pipe for ever
        return self._kept.getvalue()


if sys.platform == "win32":
    _SET_QUOTA_AND_TERMINATE = 0x0101

    @contextmanager
    def _ending_descendants(pid: int) -> Iterator[None]:
        """A job takes in every process that its members start, even after the parent has gone."""
        import ctypes
        from ctypes.wintypes import HANDLE

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = HANDLE
        job = HANDLE(kernel.CreateJobObjectW(None, None))
        process = HANDLE(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)
        try:
            yield
        finally:
            kernel.TerminateJobObject(job, 1)
            kernel.CloseHandle(job)

else:

    @contextmanager
    def _ending_descendants(pid: int) -> Iterator[None]:
        """The program leads a process group of its own."""
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for an ended group
                os.killpg(pid, signal.SIGKILL)
