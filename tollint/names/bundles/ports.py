"""The name that a bundle had as a C++ test, from its metadata."""

import re

METADATA_KEYS = ("notes", "reference_source", "ported_from")

_NOTE = re.compile(r"Captured from C\+\+ graph test ([\w/]+\.[\w/]+)")
_SOURCE = re.compile(r"c\+\+ integration suite: *([\w/]+\.[\w/]+)")
_BARE_NAME = re.compile(r"([\w/]+\.[\w/]+)")
_ONE_PLACE_FOR_A_SLASH = re.compile(r"(\w+/(?!\d)\w+\.(?:DISABLED_)?+[^\W_]+)_([^\W_]+)")
"""A suite with a prefix has a parameter. Where it starts is plain only if there is one underscore."""


def former_name(metadata: object) -> str | None:
    if not isinstance(metadata, dict):
        return None
    if noted := _NOTE.search(_text(metadata.get("notes"))):
        return noted[1]
    source, ported_from = _text(metadata.get("reference_source")), _text(metadata.get("ported_from"))
    found = _SOURCE.search(source) or _SOURCE.search(ported_from) or _BARE_NAME.fullmatch(ported_from)
    return _with_last_slash(found[1]) if found else None


def _with_last_slash(name: str) -> str:
    """Undo `Test/3` to `Test_3`. A name left as recorded still serves the filters that name its suite."""
    parts = _ONE_PLACE_FOR_A_SLASH.fullmatch(name)
    return f"{parts[1]}/{parts[2]}" if parts else name


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
