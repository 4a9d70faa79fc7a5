"""Finds and reads the settings file."""

import re
from pathlib import Path
from typing import Any

from tollint import schema
from tollint.errors import TollintError
from tollint.settings.model import FILE_NAMES, Default, Settings
from tollint.source import Source
from tollint.syntax import toml
from tollint.tree.base import Tree, shown
from tollint.tree.patterns import PathPattern

_PATH_KEYS = ("configs", "tiers", "tests", "bundles", "sources")
_MAY_HOLD_SETTINGS = re.compile(r"""tool["' ]*\.["' ]*tollint|^[ \t]*tollint[ \t]*[.=]""", re.MULTILINE)


def find_settings(tree: Tree, start: Path, top: Path | None) -> Settings | None:
    """The nearest settings in `start` or above it, up to `top`."""
    for folder in [start, *start.parents]:
        for name in FILE_NAMES:
            if tree.is_file(folder / name) and (settings := read_settings(tree, folder / name)):
                return settings
        if folder == top:
            break
    return None


def read_settings(tree: Tree, path: Path) -> Settings | None:
    """None for a `pyproject.toml` that has none."""
    content = tree.read(path, toml.MAX_BYTES)
    source = Source(shown(path), toml.decode_leniently(content))
    within = ("tool", "tollint") if path.name == "pyproject.toml" else ()
    if within and not _MAY_HOLD_SETTINGS.search(source.text):
        return None
    try:
        document = toml.parse(source)
    except toml.InvalidTomlError as error:
        span, message, remedy = error.refusals[0]
        line, column = source.position(span.start)
        raise TollintError(f"{source.path}:{line}:{column}: invalid TOML: {message}", remedy) from None
    table: Any = document.data
    for key in within:
        if not isinstance(table, dict) or key not in table:
            return None
        table = table[key]
    if errors := schema.violations("settings", _without_nan(table)):
        from tollint.settings.complaints import complaint

        raise complaint(document, within, errors)
    return Settings(path, table, **_fields(table, path.parent))


def _without_nan(value: Any) -> Any:
    """JSON Schema lets NaN pass every bound, so it is given a value that does not."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return -1 if value != value else value


def _fields(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    fields = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in table.items():
        if key in _PATH_KEYS:
            fields[key] = [PathPattern(folder, text) for text in value]
        elif key == "defaults":
            fields[key] = [Default(**entry) for entry in value]
        elif key == "per-config":
            fields["per_config"] = [_fields(entry, folder) for entry in value]
    return fields
