"""Writes a user's file so that it is never left half written, and no other writer's edit is lost."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from tollint import signals
from tollint.errors import TollintError
from tollint.tree.base import shown


@signals.held()
def replace_file(path: Path, content: bytes, expected: bytes | None = None) -> None:
    """Put new content into a regular file, or make the file. `expected` is what it must hold now.

    The file keeps its mode and its owner, and a link stays a link. As in git, the content first goes into a
    lock file that only one writer can make, and that file then takes the place of the old one.
    """
    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name}.lock")
    try:
        _require_writable(path, must_exist=expected is not None)
        file = open(lock, "xb")  # noqa: SIM115  # only the writer that made the lock may remove it
        try:
            with file:
                _fill(file, content, like=target)
            if expected is not None and target.read_bytes() != expected:
                raise TollintError(
                    f"{shown(path)} changed while tollint was running, and was left alone", "run it again"
                )
            os.replace(lock, target)
        except BaseException:
            lock.unlink(missing_ok=True)
            raise
    except FileExistsError:
        raise TollintError(
            f"another tollint is writing {shown(path)}, so this one left it alone",
            f"run it again, or remove {shown(lock)} if no other tollint is running",
        ) from None
    except OSError as error:
        raise TollintError(
            f"cannot write {shown(path)}: {error.strerror}", "its content is as it was"
        ) from None


def _require_writable(path: Path, *, must_exist: bool) -> None:
    """Raise an error unless a path is a regular file that may be written, or may be made."""
    if not path.exists():
        if must_exist:
            raise TollintError(
                f"cannot write {shown(path)}: it is not checked out", "add it to the sparse checkout"
            )
    elif not path.is_file():
        raise TollintError(f"cannot write {shown(path)}: it is not a regular file", "name another file")
    elif not os.access(path, os.W_OK):
        raise TollintError(f"cannot write {shown(path)}: the file is read-only")


def _fill(file: BinaryIO, content: bytes, like: Path) -> None:
    """Write a new file through to the disk, with the owner and the mode of the one that it will replace."""
    if like.exists():
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(file.name, like.stat().st_uid, like.stat().st_gid)
        shutil.copymode(like, file.name)
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
