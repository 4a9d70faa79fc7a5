"""Runs a function on many tasks on every core, and leaves no process behind."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from tollint import progress, signals
from tollint.errors import TollintError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_MOST_WORKERS = 61
"""Windows takes no more."""
_TASKS_AHEAD = 16
"""For each worker. One slow task must not idle the others, and a slow reader must not fill the memory."""

Task = TypeVar("Task")
Result = TypeVar("Result")

_work: Callable[[Any], Any]
"""In a worker, its own copy of the function. A bound method so keeps its object from task to task."""


@contextmanager
def ordered_map(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Iterator[Result]]:
    """Give the results in the order of the tasks. The workers are killed when the block ends."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(tasks), _MOST_WORKERS)
    if workers < 2:
        yield map(function, tasks)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children

    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(function,))
    try:
        yield _results(pool, tasks, ahead=workers * _TASKS_AHEAD)
    except BrokenExecutor:
        raise TollintError("one of tollint's processes was killed", "it may have run out of memory") from None
    finally:
        for worker in active_children():
            worker.kill()
        pool.shutdown(wait=False)


def _results(pool: "Executor", tasks: Sequence[Task], ahead: int) -> Iterator[Any]:
    """Yield each task's result, while at most `ahead` others are under way or wait to be read."""
    pending: deque[Future[Any]] = deque()
    for task in tasks:
        with signals.held():  # a new worker inherits that, and so is not interrupted while it starts
            pending.append(pool.submit(_do, task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _start_worker(function: Callable[[Any], Any]) -> None:
    from threading import Thread

    global _work
    _work = function
    progress.watcher.set(None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
    os._exit(1)


def _do(task: object) -> Any:
    return _work(task)
