"""Finds and reads the settings file."""

import re
from pathlib import Path
from typing import Any

from tollint import schema
from tollint.errors import SettingsError, TollintError
from tollint.settings.model import FILE_NAMES, SOURCE_FIELDS, Default, EngineSetting, Settings
from tollint.source import Source
from tollint.syntax import toml
from tollint.tree.base import Tree, shown
from tollint.tree.patterns import PathPattern

_MAY_HOLD_SETTINGS = re.compile(r"""tool["' ]*\.["' ]*tollint|^[ \t]*tollint[ \t]*[.=]""", re.MULTILINE)


def settings_in(tree: Tree, folder: Path) -> Settings | None:
    """Read the settings that lie directly in a folder, if there are any."""
    files = (folder / name for name in FILE_NAMES)
    return next(filter(None, (read_settings(tree, file) for file in files if tree.is_file(file))), None)


def read_settings(tree: Tree, path: Path) -> Settings | None:
    """Give None for a `pyproject.toml` that has none."""
    try:
        return _read(tree, path)
    except TollintError as error:
        raise SettingsError(path, error) from None


def _read(tree: Tree, path: Path) -> Settings | None:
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


def _engine(table: dict[str, Any], folder: Path) -> EngineSetting:
    tiers = [PathPattern(folder, text) for text in table["tiers"]] if "tiers" in table else None
    return EngineSetting(table["name"], PathPattern(folder, table["config"]), tiers)


def _fields(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the fields of `Settings`. A key that has no field of its own names the files of some format."""
    fields: dict[str, Any] = {"rule_files": {}}
    for key, value in sorted(table.items()):
        field = key.replace("-", "_")
        if field not in Settings._fields:
            fields["rule_files"][key] = [PathPattern(folder, text) for text in value]
        elif field in SOURCE_FIELDS:
            fields[field] = [PathPattern(folder, text) for text in value]
        elif field == "engines":
            fields[field] = [_engine(entry, folder) for entry in value]
        elif field == "per_config":
            fields[field] = [_fields(entry, folder) for entry in value]
        else:
            fields[field] = [Default(**entry) for entry in value] if field == "defaults" else value
    return fields
