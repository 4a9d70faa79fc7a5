"""Reads git's objects from one lasting `git cat-file`. GitPython's parser of its answers refuses SHA-256."""

import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tollint.tree.program import start

_AHEAD = 32
"""So many objects are asked for before they are needed."""


class GitObject(NamedTuple):
    id: str
    content: bytes


class ObjectReader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.other_stores: list[str] = []
        """The object folders of submodules, which git searches too once it is started anew."""
        self._process: Any = None
        self._expected: set[str] = set()
        self._waiting: deque[tuple[str, int]] = deque()
        self._asked: deque[tuple[str, int]] = deque()
        self._early: dict[str, GitObject] = {}

    def expect(self, names: Iterable[str], limit: int) -> None:
        """Say which objects come next, so that git unpacks each while the one before is being parsed."""
        new = [name for name in dict.fromkeys(names) if name not in self._expected]
        self._expected.update(new)
        self._waiting += ((name, limit) for name in new)

    def read(self, name: str, limit: int) -> GitObject | None:
        """Give None for an object that is not there. The content is cut soon after `limit` bytes."""
        while name not in self._early:
            while self._waiting and len(self._asked) < _AHEAD:
                self._ask(*self._waiting.popleft())
            if (name, limit) not in self._asked:
                self._ask(name, limit)
            first, its_limit = self._asked.popleft()
            found = self._answer(its_limit)
            if (first, its_limit) == (name, limit):
                return found
            if found and len(found.content) <= its_limit:
                self._early[first] = found
        return self._early.pop(name)

    def close(self) -> None:
        process, self._process = self._process, None
        self._asked.clear()
        self._waiting.clear()
        if process:
            process.kill()
            with suppress(OSError):
                process.communicate()

    def _ask(self, name: str, limit: int) -> None:
        if self._process is None:
            stores = os.pathsep.join(
                [*self.other_stores, os.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")]
            )
            self._process = start(
                self._root,
                ["cat-file", "--batch"],
                is_quiet=True,
                GIT_NO_LAZY_FETCH="1",
                GIT_ALTERNATE_OBJECT_DIRECTORIES=stores,
            )
        self._asked.append((name, limit))
        with suppress(OSError):  # git has ended, as its next answer will show
            self._process.stdin.write(f"{name}\n".encode())
            self._process.stdin.flush()

    def _answer(self, limit: int) -> GitObject | None:
        header = self._process.stdout.readline().split()
        if len(header) != 3:
            self.close()  # some versions of git exit on a missing object
            return None
        size = int(header[2])
        content = self._process.stdout.read(min(size, limit + 1))
        if size > limit:
            self.close()
        else:
            self._process.stdout.read(1)
        return GitObject(header[0].decode(), content)
