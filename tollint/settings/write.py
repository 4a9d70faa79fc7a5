"""Writes settings as TOML."""

from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from tollint.source import Source
from tollint.syntax import toml
from tollint.tree.base import Tree

_LONGEST_LINE = 100


class NewFile(NamedTuple):
    """A settings file as it is and as it will be, with the text that is added."""

    path: Path
    before: bytes | None
    after: bytes
    added: str


def settings_file(tree: Tree, folder: Path, table: dict[str, Any]) -> NewFile:
    """Return the file to write: `pyproject.toml` if it can take the settings, or else `tollint.toml`."""
    pyproject = folder / "pyproject.toml"
    if tree.is_file(pyproject):
        before = tree.read(pyproject, toml.MAX_BYTES)
        text = tomlkit.dumps({"tool": {"tollint": _items(table)}})
        gap = ""
        if before:
            gap = "\n" if before.endswith(b"\n") else "\n\n"
        line_end = "\r\n" if b"\r\n" in before else "\n"
        after = before + (gap + text).replace("\n", line_end).encode()
        if _is_valid(after):
            return NewFile(pyproject, before, after, text)
    text = tomlkit.dumps(_items(table))
    return NewFile(folder / "tollint.toml", None, text.encode(), text)


def _items(table: dict[str, Any]) -> dict[str, Any]:
    """Return a table for tomlkit, in which each long array has a line for each item."""

    def item(values: list[Any] | str) -> Any:
        if isinstance(values, str):
            return values
        if values and isinstance(values[0], dict):
            return [_items(entry) for entry in values]
        array = tomlkit.array()
        array.extend(values)
        return array.multiline(len(array.as_string()) > _LONGEST_LINE)

    return {key: item(values) for key, values in table.items()}


def _is_valid(content: bytes) -> bool:
    try:
        toml.parse(Source("", content.decode("utf-8-sig")))
    except (toml.InvalidTomlError, UnicodeDecodeError):
        return False
    return True
