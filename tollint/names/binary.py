"""Asks a test program for its tests."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO

from tollint.errors import TollintError
from tollint.googletest.limits import MAX_PROGRAM_OUTPUT
from tollint.googletest.markers import NO_GPU
from tollint.names.listing import read_listing
from tollint.names.listing.collector import no_gpu, refusal_of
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


def list_binary(program: str, seconds: float) -> NameSource:
    """Return the tests that `program --gtest_list_tests` prints within the time limit."""
    # The system removes these files, however tollint ends.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        status = _run(program, seconds, stdout, stderr)
        if max(stdout.seek(0, os.SEEK_END), stderr.seek(0, os.SEEK_END)) > MAX_PROGRAM_OUTPUT:
            raise _failure(program, f"printed more than the limit of {MAX_PROGRAM_OUTPUT // MIB:,} MiB")
        stdout.seek(0)
        stderr.seek(0)
        output, complaints = stdout.read(), stderr.read()
    if NO_GPU.encode() in complaints:
        raise refusal_of(program, no_gpu())
    if status != 0:
        # What it printed until then may look like a whole listing.
        last_words = (complaints.strip() or output)[-MIB:].decode(errors="replace").strip().splitlines()
        raise _failure(program, _ending(status) + (f": {quoted(last_words[-1])}" if last_words else ""))
    return read_listing(output, program)


def _failure(program: str, what: str) -> TollintError:
    return TollintError(
        f"`{program} {_FLAG}` {what}", "run it yourself to see why, or pass a saved listing with --tests"
    )


def _ending(status: int) -> str:
    """Say how a program ended, given an exit status that is not 0."""
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"exited with status {status}" if status < 256 else f"crashed (status {status:#x})"


def _run(program: str, seconds: float, stdout: IO[bytes], stderr: IO[bytes]) -> int:
    """Run the program with its output going into two files, and return its exit status."""
    try:
        return subprocess.run(
            # A bare name means the file in this folder, as with every other argument. PATH comes second.
            [os.path.abspath(program) if os.path.isfile(program) else program, _FLAG],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            env={name: value for name, value in os.environ.items() if name not in _UNWANTED_VARIABLES},
            timeout=seconds,
            preexec_fn=None if sys.platform == "win32" else _limit_file_size,
            check=False,
        ).returncode
    except subprocess.TimeoutExpired:
        raise _failure(program, f"was stopped at the time limit of {seconds:g} s") from None
    except OSError as error:
        raise TollintError(*_why_not_started(program, error)) from None


def _limit_file_size() -> None:
    """Have the system stop a program that prints without end, one byte past the limit."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # the system's own limit is lower
            resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_PROGRAM_OUTPUT + 1, MAX_PROGRAM_OUTPUT + 1))


def _why_not_started(program: str, error: OSError) -> tuple[str, str]:
    """Return the message and the hint for a program that the system could not start."""
    if not os.path.exists(program):
        return f"cannot run {program}: there is no such program", "build it, or check its path"
    if os.path.isdir(program):
        return f"cannot run {program}: it is a folder", "name the test program in it"
    if isinstance(error, PermissionError):
        return f"cannot run {program}: it is not executable", "`chmod +x` it; a saved listing goes to --tests"
    return f"cannot run {program}: {error.strerror}", "check that it was built for this machine"
