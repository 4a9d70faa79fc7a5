"""Results go to stdout. Progress, remarks and errors go to stderr."""

import io
import os
import sys
import time
from collections.abc import Iterable
from itertools import islice
from typing import TextIO

from tollint import progress
from tollint.errors import TollintError
from tollint.output.page import Page, inert, visible

_PATIENCE = 0.5
"""Seconds before progress is worth showing."""


def prepare() -> None:
    """Make stdout and stderr take any text, and show progress if stderr is a terminal."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it, and wants only the exit status
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a cp1252 console lacks most characters
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        progress.watcher.set(_ProgressLine().show)


def finish() -> None:
    """Flush both streams, and drop what a closed or full one cannot take.

    Otherwise Python would complain about it on its way out.
    """
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def page(stream: TextIO | None = None) -> Page:
    """Make a page for stdout or another stream, with colour if that can show it."""
    if os.environ.get("NO_COLOR"):
        return Page()
    is_capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    if os.environ.get("FORCE_COLOR"):
        return Page(colour=True)
    return Page(colour=is_capable and (stream or sys.stdout).isatty())


def show(content: Page | str, stream: TextIO | None = None) -> None:
    """Write text for people, to stdout or another stream."""
    if text := str(content):
        _wipe_progress()
        (stream or sys.stdout).write(text)


def _wipe_progress() -> None:
    """Clear the line of progress, which would else show through the text that comes next."""
    if tell := progress.watcher.get():
        tell("", 0, 0)


def emit(pieces: Iterable[str]) -> None:
    """Write output for programs: UTF-8 with LF line ends, whatever the console would use."""
    remaining = iter(pieces)
    while batch := list(islice(remaining, 4096)):
        emit_bytes("".join(batch).encode(errors="backslashreplace"))


def emit_lines(lines: Iterable[str]) -> None:
    """Write users' text, so that it can neither steer a terminal nor command a CI runner."""
    emit(f"{inert(visible(line))}\n" for line in lines)


def emit_bytes(content: bytes) -> None:
    """Write bytes to stdout as they are, after any text that is still buffered."""
    _wipe_progress()
    sys.stdout.flush()
    sys.stdout.buffer.write(content)


def remark(texts: Iterable[str]) -> None:
    """Print each text as a note on stderr."""
    lines = page(sys.stderr)
    for text in texts:
        lines.line(("note: ", "note"), text)
    show(lines, sys.stderr)


def error(cause: TollintError) -> None:
    """Print an error and its hint on stderr."""
    lines = page(sys.stderr)
    for text in cause.message.split("\n"):
        lines.line(("error: ", "error"), text)
    if cause.hint:
        lines.line(("help: ", "bold"), cause.hint)
    show(lines, sys.stderr)


class _ProgressLine:
    """A line on stderr that shows the percentage done of a long step, and is wiped at its end."""

    def __init__(self) -> None:
        self._not_before = time.monotonic() + _PATIENCE
        self._width = 0

    def show(self, label: str, done: int, total: int) -> None:
        if done < total and time.monotonic() < self._not_before:
            return
        text = f"{label}: {100 * done // total}%" if done < total else ""
        if text or self._width:
            sys.stderr.write(f"\r{text:<{self._width}}\r")
            sys.stderr.flush()
            self._width = len(text)
            self._not_before = time.monotonic() + 0.1
