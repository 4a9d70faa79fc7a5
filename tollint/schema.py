"""The JSON Schemas in `schemas/`, and validation against them."""

import json
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = dict[str, Any]

_PACKAGE = Path(__file__).parent
_FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"
_SUFFIX = ".schema.json"


def names() -> list[str]:
    """List the names of the schemas that tollint ships."""
    return sorted(path.name.removesuffix(_SUFFIX) for path in _FOLDER.glob(f"*{_SUFFIX}"))


def text(name: str) -> str:
    """Return a schema as it is written."""
    return (_FOLDER / f"{name}{_SUFFIX}").read_text(encoding="utf-8")


@cache
def load(name: str) -> Schema:
    schema: Schema = json.loads(text(name))
    return schema


def violations(name: str, data: object) -> list["ValidationError"]:
    """List every way in which `data` departs from a schema.

    Importing jsonschema takes longer than all the rest of a usual run, so it is left out when a quick walk
    over the same schema finds nothing wrong.
    """
    schema = load(name)
    try:
        if conforms(data, schema, schema):
            return []
    except LookupError:  # a keyword that the quick walk does not know
        pass
    from jsonschema import Draft202012Validator

    return list(Draft202012Validator(schema).iter_errors(data))


_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "null": (type(None),),
}
_INERT = {"$schema", "$defs", "title", "description", "default", "examples", "then", "else"}


def conforms(data: Any, schema: Schema | bool, root: Schema) -> bool:
    """Tell whether data fits a part of the schema `root`. An unknown keyword raises `LookupError`."""
    if isinstance(schema, bool):
        return schema
    return all(keyword in _INERT or _holds(data, keyword, schema, root) for keyword in schema)


def _holds(data: Any, keyword: str, schema: Schema, root: Schema) -> bool:
    """Tell whether data fits one keyword of a schema."""
    rule = schema[keyword]
    table = data if isinstance(data, dict) else {}
    is_number = type(data) in _TYPES["number"]
    match keyword:
        case "$ref":
            return conforms(data, root["$defs"][rule.removeprefix("#/$defs/")], root)
        case "type":
            return any(type(data) in _TYPES[name] for name in ([rule] if isinstance(rule, str) else rule))
        case "enum" | "const":
            choices = rule if keyword == "enum" else [rule]
            return any(data == choice and (data is True) == (choice is True) for choice in choices)
        case "properties":
            return all(conforms(value, rule.get(key, True), root) for key, value in table.items())
        case "additionalProperties":
            known = schema.get("properties", ())
            return all(key in known or conforms(value, rule, root) for key, value in table.items())
        case "propertyNames":
            return all(conforms(key, rule, root) for key in table)
        case "required":
            return not isinstance(data, dict) or all(key in data for key in rule)
        case "items":
            return not isinstance(data, list) or all(conforms(item, rule, root) for item in data)
        case "minItems":
            return not isinstance(data, list) or len(data) >= rule
        case "minLength":
            return not isinstance(data, str) or len(data) >= rule
        case "pattern":
            return not isinstance(data, str) or bool(re.search(rule, data))
        case "minimum":
            return not (is_number and data < rule)
        case "exclusiveMinimum":
            return not (is_number and data <= rule)
        case "maximum":
            return not (is_number and data > rule)
        case "not":
            return not conforms(data, rule, root)
        case "allOf":
            return all(conforms(data, part, root) for part in rule)
        case "if":
            return conforms(data, schema.get("then" if conforms(data, rule, root) else "else", True), root)
    raise LookupError(keyword)
