"""Fills a sweep's template with the values of a case."""

import re
from collections.abc import Iterator
from typing import Any

from tollint.names.bundles.graph import KEYS_READ, UnknownGraph, by_uid, is_uid, objects, read_graph
from tollint.names.model import Graph

_PLACEHOLDER = re.compile(r"\$\{case\.(.+)\}", re.DOTALL)
_MISSING = object()


class Template:
    """Keeps only the outline that `read_graph` reads, so that few placeholders are left to fill."""

    def __init__(self, document: object) -> None:
        parts = document if isinstance(document, dict) else {}
        self._outline = {part: _with_only(keys, parts.get(part)) for part, keys in KEYS_READ.items()}
        asked = {part: list(_keys_asked_for(outline)) for part, outline in self._outline.items()}
        self._open_parts = {part: self._outline[part] for part, keys in asked.items() if keys}
        self.value_keys = frozenset(key for keys in asked.values() for key in keys)
        """The keys of a case's values, or of its tensors, that can matter to `graph`."""

    def graph(self, case: dict[str, Any]) -> Graph | None:
        values = _member(case, "values", dict)
        try:
            tensors = by_uid(values.get("tensors", []))
            document = self._outline | _filled(self._open_parts, values, tensors, None)
            declared = by_uid(document["tensors"])
            if not tensors.keys() <= declared.keys():
                return None
            for patch in objects(_member(case, "tensor_patches", list)):
                _apply(patch, declared)
            return read_graph({**document, "tensors": list(declared.values())})
        except (UnknownGraph, RecursionError):
            return None


def _with_only(keys: tuple[str, ...], items: object) -> object:
    if not isinstance(items, list):
        return items
    return [
        {key: item[key] for key in keys if key in item} if isinstance(item, dict) else item for item in items
    ]


def _keys_asked_for(outline: object) -> Iterator[str]:
    """The first key of each placeholder's path."""
    pending = [outline]
    while pending:
        part = pending.pop()
        if isinstance(part, dict):
            pending += part.values()
        elif isinstance(part, list):
            pending += part
        elif isinstance(part, str) and (found := _PLACEHOLDER.fullmatch(part)):
            yield found[1].partition(".")[0]


def _filled(part: object, values: object, tensors: dict[int, dict[str, Any]], uid: int | None) -> Any:
    """A part of the template with a case's values in it. `uid` is that of the tensor that it describes."""
    if isinstance(part, list):
        return [_filled(item, values, tensors, uid) for item in part]
    if isinstance(part, dict):
        uid = part["uid"] if is_uid(part.get("uid")) else uid
        return {key: _filled(member, values, tensors, uid) for key, member in part.items()}
    if not (isinstance(part, str) and (placeholder := _PLACEHOLDER.fullmatch(part))):
        return part
    for scope in (None if uid is None else tensors.get(uid), values):
        if (value := _at(placeholder[1], scope)) is not _MISSING:
            return value
    raise UnknownGraph


def _at(path: str, value: object) -> object:
    for key in path.split("."):
        value = value.get(key, _MISSING) if isinstance(value, dict) else _MISSING
    return value


def _apply(patch: dict[str, Any], tensors: dict[int, dict[str, Any]]) -> None:
    uid: Any = patch.get("uid")
    if not is_uid(uid) or uid not in tensors:
        raise UnknownGraph
    removed = _member(patch, "remove", list)
    changed = tensors[uid] | _member(patch, "set", dict)
    tensors[uid] = {key: value for key, value in changed.items() if key not in removed}


def _member(owner: dict[str, Any], key: str, kind: type) -> Any:
    """The harness takes a member of another type for an empty one."""
    return owner[key] if isinstance(owner.get(key), kind) else kind()
