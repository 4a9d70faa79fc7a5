"""Turns the signals that end a command into `KeyboardInterrupt`, so that its clean-up runs."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

_ENDING_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}

_received: int | None = None
"""The first of those signals to arrive. Later ones are dropped, or they would cut the clean-up short."""
_is_held = False


def run_until_signal(command: Callable[[], int]) -> int:
    """Run the program's command, and return its exit status. After a signal, end the process instead."""
    global _is_held
    try:
        _catch_signals()
        status = command()
        _is_held = True  # the work is done, and Python would print an exception that came on its way out
    except BaseException:  # a library may have turned the interruption into an error of its own
        if _received is None:
            raise
    if _received is not None:
        os._exit(128 + _received)  # Python's own way out would wait until a full pipe takes the output
    return status


def stop_if_signalled() -> None:
    """Raise `KeyboardInterrupt` if a signal has arrived."""
    if _received is not None:
        raise KeyboardInterrupt


@contextmanager
def held() -> Iterator[None]:
    """Make a signal wait until the end of a short block that must not be left half done."""
    global _is_held
    _is_held = True
    try:
        yield
    finally:
        _is_held = False
        stop_if_signalled()


def _catch_signals() -> None:
    """Handle each signal that this system has, unless the caller ignores it, as `nohup` does."""
    sys.unraisablehook = _on_lost_exception
    for number in signal.Signals:
        if number.name in _ENDING_SIGNALS and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _on_signal)


def _on_signal(number: int, frame: object) -> None:
    global _received
    if _received is None:
        _received = number
        if not _is_held:
            raise KeyboardInterrupt


def _on_lost_exception(lost: "sys.UnraisableHookArgs") -> None:
    """Raise an interruption again at the next call, if Python dropped it because it came in a finalizer."""
    if _received is None:
        sys.__unraisablehook__(lost)
    elif lost.exc_type is KeyboardInterrupt:
        sys.settrace(_interrupt)


def _interrupt(*event: object) -> NoReturn:
    raise KeyboardInterrupt
