"""Writes JSON so that it is safe in a CI log."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]

VERSION = 1


def dump(fields: Json | Iterable[tuple[str, object]]) -> Iterator[str]:
    """Yield a JSON document in ASCII, which no console garbles. Each item of a top-level array is a line."""
    return map(inert_json, _pieces(fields.items() if isinstance(fields, dict) else fields))


def inert_json(text: str) -> str:
    """Escape `##[`, which in a CI log would start a command wherever it stands."""
    return text.replace("##[", r"#\u0023[")


def _pieces(fields: Iterable[tuple[str, object]]) -> Iterator[str]:
    """Yield a JSON object piece by piece, with the format's version as its first field."""
    yield f'{{\n  "version": {VERSION}'
    for key, value in fields:
        yield f",\n  {json.dumps(key)}: "
        if isinstance(value, list | Iterator):
            opening = "["
            for item in value:
                text = item if isinstance(item, Encoded) else encode(item)
                yield f"{opening}\n    {text}"
                opening = ","
            yield "[]" if opening == "[" else "\n  ]"
        else:
            yield encode(value)
    yield "\n}\n"


encode = json.JSONEncoder(allow_nan=False).encode


class Encoded(str):
    """Text that is JSON already."""


def present(**fields: object) -> Json:
    """Return the fields without those that are None, False or empty. A zero stays."""
    return {key: value for key, value in fields.items() if value or type(value) in (int, float)}
