"""Writes a user's file so that it is never left half written."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from tollint import signals
from tollint.errors import TollintError
from tollint.tree.base import shown


@signals.held()
def replace_file(path: Path, content: bytes, expected: bytes | None = None) -> None:
    """Keeps the file's mode and owner, and a link stays a link. `expected` is what it must hold now."""
    target = Path(os.path.realpath(path))
    litter: list[str | Path] = []
    try:
        if expected is not None and not target.exists():
            raise TollintError(
                f"cannot write {shown(path)}: it is not checked out", "add it to the sparse checkout"
            )
        if expected is not None and target.read_bytes() != expected:
            raise TollintError(
                f"{shown(path)} changed while tollint was running, and was left alone", "run it again"
            )
        if not target.exists():
            target.touch()  # gets the mode that the umask gives
            litter.append(target)
        elif not os.access(target, os.W_OK):
            raise TollintError(f"cannot write {shown(path)}: the file is read-only")
        descriptor, temporary = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
        litter.append(temporary)
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(temporary, target.stat().st_uid, target.stat().st_gid)
        shutil.copymode(target, temporary)
        os.replace(temporary, target)
        litter.clear()
    except OSError as error:
        raise TollintError(
            f"cannot write {shown(path)}: {error.strerror}", "its content is as it was"
        ) from None
    finally:
        for leftover in litter:
            with suppress(OSError):
                os.unlink(leftover)
