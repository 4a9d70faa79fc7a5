"""Finds and reads the settings file, and says what is wrong with a broken one."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tollint import schema
from tollint.errors import SettingsError, TollintError
from tollint.settings.model import FILE_NAMES, SOURCE_FIELDS, Default, EngineSetting, Pair, Settings
from tollint.source import Source
from tollint.syntax import toml
from tollint.syntax.spans import KeyPath
from tollint.syntax.toml import Document
from tollint.tree.base import Tree, shown
from tollint.tree.patterns import PathPattern
from tollint.wording import listed, nearest

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MAY_HOLD_SETTINGS = re.compile(r"""tool["' ]*\.["' ]*tollint|^[ \t]*tollint[ \t]*[.=]""", re.MULTILINE)


def settings_in(tree: Tree, folder: Path) -> Settings | None:
    """Read the settings that lie directly in a folder, if there are any."""
    for name in FILE_NAMES:
        if tree.is_file(folder / name):
            settings = read_settings(tree, folder / name)
            if settings:
                return settings
    return None


def read_settings(tree: Tree, path: Path) -> Settings | None:
    """Return the settings in a file, or None for a `pyproject.toml` that has none."""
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
    document = toml.parse_own_file(source)
    table: Any = document.data
    for key in within:
        if not isinstance(table, dict) or key not in table:
            return None
        table = table[key]
    errors = schema.violations("settings", _without_nan(table))
    if errors:
        raise complaint(document, within, errors)
    settings = Settings(path, table, **_fields(table, path.parent))
    return settings.with_targets(settings.targets) if settings.targets else settings


def _without_nan(value: Any) -> Any:
    """Return a value with -1 in place of each NaN, since JSON Schema lets NaN pass every bound."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return -1 if value != value else value


def _engine(table: dict[str, Any], folder: Path) -> EngineSetting:
    tiers = [PathPattern(folder, text) for text in table["tiers"]] if "tiers" in table else None
    config = PathPattern(folder, table["config"]) if "config" in table else None
    return EngineSetting(table["name"], config, tiers)


def _fields(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the fields of `Settings`. A key that has no field of its own names the files of some format."""
    fields: dict[str, Any] = {"rule_files": {}}
    for key, value in sorted(table.items()):
        field = key.replace("-", "_")
        if field not in Settings._fields:
            fields["rule_files"][key] = [PathPattern(folder, text) for text in value]
        elif field in (*SOURCE_FIELDS, "test_code"):
            fields[field] = [PathPattern(folder, text) for text in value]
        elif field == "engines":
            fields[field] = [_engine(entry, folder) for entry in value]
        elif field == "targets":
            fields[field] = [Pair(*text.strip().split("/")) for text in dict.fromkeys(value)]
        elif field == "per_config":
            fields[field] = [_fields(entry, folder) for entry in value]
        elif field == "defaults":
            fields[field] = [Default(**entry) for entry in value]
        else:
            fields[field] = value
    return fields


_EXAMPLES = {
    "archs": "gfx942 or gfx90a:sramecc+:xnack-",
    "targets": "gfx942/linux or gfx1151/windows",
    "dtype": "float, half or bfloat16",
}
_TYPES = {"array": "an array", "object": "a table", "string": "a string", "number": "a number"}


def complaint(document: Document, within: KeyPath, errors: list["ValidationError"]) -> TollintError:
    """Return one error with a line for each way in which the settings depart from their schema."""
    misspelt = {tuple(error.absolute_path) for error in errors if error.validator == "additionalProperties"}
    faults = set()
    for error in errors:
        if error.validator == "required" and tuple(error.absolute_path) in misspelt:
            continue  # the missing key is probably the misspelt one
        for path, message in _faults(error):
            offset = document.place((*within, *path)).key.start
            faults.add((document.source.position(offset), message))
    lines = []
    for (line, column), message in sorted(faults):
        lines.append(f"{document.source.path}:{line}:{column}: {message}")
    return TollintError("\n".join(lines), "`tollint schema settings` describes every key")


def _faults(error: "ValidationError") -> Iterator[tuple[KeyPath, str]]:
    """Yield the place and the message of each fault that a schema error stands for."""
    path: KeyPath = tuple(error.absolute_path)
    key = next((step for step in reversed(path) if isinstance(step, str)), "tollint")
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    match error.validator:
        case "additionalProperties":
            for stray in value.keys() - schema["properties"].keys():
                yield (*path, stray), f"unknown key `{stray}`; {_choices(stray, schema['properties'])}"
        case "required":
            missing = listed(f"`{name}`" for name in rule if name not in value)
            alternative = " or `filters`" if rule == ["node"] else ""
            yield path, f"an entry of `{key}` needs {missing}{alternative}"
        case "enum":
            yield (*path, str(value)), f"`{key}` cannot hold `{value}`; {_choices(str(value), rule)}"
        case "type":
            subject = f"an item of `{key}`" if path and isinstance(path[-1], int) else f"`{key}`"
            yield path, f"{subject} must be {_TYPES[rule]}"
        case "pattern":
            yield path, f"`{key}` cannot hold `{value}`; write a name such as {_EXAMPLES[key]}"
        case "not":
            yield path, f"`{key}` cannot stand beside `filters`"
        case "minimum" | "maximum":
            yield path, f"`{key}` must be a finite number, 0 or more"
        case _:
            yield path, f"`{key}` cannot be or hold something empty"


def _choices(word: str, choices: Iterable[str]) -> str:
    """Return the advice for an unknown word: the choice that was probably meant, or else all of them."""
    meant = nearest(word, choices)
    return f"did you mean `{meant}`?" if meant else f"choose from {listed(choices, most=30, last='or')}"
