"""Lets long work say how far it is, without knowing whether anyone is watching."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Watcher = Callable[[str, int, int], None]
"""Called with a label, the steps done and the steps in all. The last call has done == total."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(steps: Sequence[T], label: str) -> Iterator[T]:
    """Yield `steps`, and tell the watcher about each."""
    tell = watcher.get()
    if tell is None:
        yield from steps
        return
    try:
        for done, step in enumerate(steps):
            tell(label, done, len(steps))
            yield step
    finally:
        tell(label, len(steps), len(steps))
