"""Reads git's objects from one lasting `git cat-file`. GitPython's parser of its answers refuses SHA-256."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tollint.tree.program import start


class GitObject(NamedTuple):
    id: str
    content: bytes


class ObjectReader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.other_stores: list[str] = []
        """The object folders of submodules, which git searches too once it is started anew."""
        self._process: Any = None

    def read(self, name: str, limit: int) -> GitObject | None:
        """Give None for an object that is not there. The content is cut soon after `limit` bytes."""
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
        self._process.stdin.write(f"{name}\n".encode())
        self._process.stdin.flush()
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

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.communicate()


def checked_out(path: Path, blob_id: str, limit: int) -> bytes | None:
    """Give a file on disk if it is that blob.

    To hash it takes a third of the time that git needs to unpack it.
    """
    import hashlib

    with suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
            with open(path, "rb", buffering=0) as file:
                content = file.readall()
            digest = hashlib.new("sha1" if len(blob_id) == 40 else "sha256", usedforsecurity=False)
            digest.update(b"blob %d\0" % len(content))
            digest.update(content)
            return content if digest.hexdigest() == blob_id else None
    return None
