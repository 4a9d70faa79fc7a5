"""Writes the report, but never over a file that matters."""

import os
from collections.abc import Collection
from pathlib import Path

from tollint.errors import TollintError
from tollint.tree.write import replace_file


def write_report(path: str, page: bytes, configs: Collection[Path]) -> None:
    """A slip such as `-o *.toml` must cost no one a file, so only a page is replaced."""
    target = Path(os.path.realpath(path))
    if target.suffix.lower() == ".toml" or (target.exists() and not _is_page(target, configs)):
        raise TollintError(f"will not write over {path}, which is no HTML file", "try `-o audit.html`")
    if not target.parent.is_dir():
        raise TollintError(f"cannot write {path}: its folder does not exist")
    replace_file(target, page)


def _is_page(file: Path, configs: Collection[Path]) -> bool:
    if not file.is_file() or any(config.exists() and config.samefile(file) for config in configs):
        return False
    with file.open("rb") as stream:
        return file.suffix.lower() in (".html", ".htm") or stream.read(14).lower() in (b"", b"<!doctype html")
