"""Fills a sweep's template with the values of a case, and applies the case's patches."""

import re
from functools import cache
from typing import Any, NamedTuple

from tollint.names.bundles.graph import KEYS_READ, UnloadableError, by_uid, is_uid, objects, read_graph
from tollint.names.model import Graph
from tollint.wording import phrase

_PLACEHOLDER = re.compile(r"\$\{case\.(.+)\}", re.DOTALL)
_MISSING = object()
_CONTAINERS = (dict, list)


class Placeholder(NamedTuple):
    path: tuple[str, ...]
    uid: int | None
    """That of the tensor which it describes."""


class Template:
    """Keeps only the outline that `read_graph` reads.

    Of the other placeholders, only a value's presence counts.
    """

    def __init__(self, document: object) -> None:
        self._is_object = isinstance(document, dict)
        parts = document if isinstance(document, dict) else {}
        self._outline = {part: _with_only(keys, parts.get(part)) for part, keys in KEYS_READ.items()}
        asked = {part: _placeholders(outline) for part, outline in self._outline.items()}
        self._open_parts = {part: self._outline[part] for part, found in asked.items() if found}
        self._placeholders = _placeholders(document)
        self.values_read = frozenset(one.path for found in asked.values() for one in found)
        """The paths to those of a case's values, or of its tensors' values, that can change the graph."""
        self.values_needed = frozenset(one.path for one in self._placeholders)

    def graph(self, case: dict[str, Any], version: object) -> Graph:
        """Raises `UnloadableError` where the harness would leave the case out."""
        if not self._is_object:
            raise UnloadableError("its template is not a JSON object")
        values = _member(case, "values", dict)
        tensors = by_uid(values.get("tensors", []))
        absent = _member(case, "absent_tensors", list) if version == 2 else []
        for placeholder in self._placeholders:
            if placeholder.uid is None or placeholder.uid not in absent:
                _value(placeholder, values, tensors)
        outline = _without(absent, self._outline) if absent else self._outline
        try:
            document = outline | _filled(
                {part: outline[part] for part in self._open_parts}, values, tensors, None
            )
        except RecursionError:
            raise UnloadableError("its template is nested too deeply") from None
        declared = by_uid([*objects(document["tensors"], "tensors"), *_member(case, "add_tensors", list)])
        if stray := tensors.keys() - declared.keys() - set(absent):
            raise UnloadableError(f"it has values for the uid {min(stray)}, which its template lacks")
        nodes = list(objects(document["nodes"], "nodes"))
        for patch in objects(_member(case, "node_patches", list), "node_patches"):
            _patch_node(patch, nodes)
        for patch in objects(_member(case, "tensor_patches", list), "tensor_patches"):
            uid: Any = patch.get("uid")
            if not is_uid(uid) or uid not in declared:
                raise UnloadableError(phrase("one of its `tensor_patches` names no tensor"))
            declared[uid] = _patched(declared[uid], patch)
        return read_graph({"nodes": nodes, "tensors": list(declared.values())})


def _with_only(keys: tuple[str, ...], items: object) -> object:
    if not isinstance(items, list):
        return items
    return [
        {key: item[key] for key in keys if key in item} if isinstance(item, dict) else item for item in items
    ]


def _placeholders(document: object) -> list[Placeholder]:
    found: dict[Placeholder, None] = {}
    pending: list[tuple[Any, int | None]] = [([document], None)]
    while pending:
        part, uid = pending.pop()
        if type(part) is dict:
            uid = part["uid"] if is_uid(part.get("uid")) else uid
            part = part.values()
        for member in part:
            if type(member) in _CONTAINERS:
                pending.append((member, uid))
            elif type(member) is str and (path := _path(member)):
                found[Placeholder(path, uid)] = None
    return list(found)


@cache
def _path(text: str) -> tuple[str, ...]:
    """Give the keys that a placeholder names, or none for other text."""
    match = _PLACEHOLDER.fullmatch(text)
    return tuple(match[1].split(".")) if match else ()


def _without(absent: list[Any], outline: dict[str, object]) -> dict[str, object]:
    """Drop some tensors, and null the ports that name them."""

    def nulled(part: object) -> object:
        if isinstance(part, dict):
            return {key: member if key == "uid" else nulled(member) for key, member in part.items()}
        if isinstance(part, list):
            return list(map(nulled, part))
        return None if is_uid(part) and part in absent else part

    tensors = objects(outline["tensors"], "tensors")
    return {
        "nodes": nulled(outline["nodes"]),
        "tensors": [one for one in tensors if one.get("uid") not in absent],
    }


def _filled(part: object, values: object, tensors: dict[int, dict[str, Any]], uid: int | None) -> Any:
    """Put a case's values into a part of the template.

    `uid` is that of the tensor which the part describes.
    """
    if type(part) is str:
        return _value(Placeholder(path, uid), values, tensors) if (path := _path(part)) else part
    if type(part) is dict:
        uid = part["uid"] if is_uid(part.get("uid")) else uid
        return {key: _filled(member, values, tensors, uid) for key, member in part.items()}
    return [_filled(item, values, tensors, uid) for item in part] if type(part) is list else part


def _value(placeholder: Placeholder, values: object, tensors: dict[int, dict[str, Any]]) -> object:
    path, uid = placeholder
    for value in (None if uid is None else tensors.get(uid), values):
        for key in path:
            value = value.get(key, _MISSING) if isinstance(value, dict) else _MISSING
        if value is not _MISSING:
            return value
    raise UnloadableError(phrase("it gives no value for `${case.{}}`", ".".join(path)))


def _patch_node(patch: dict[str, Any], nodes: list[dict[str, Any]]) -> None:
    """Of a node's sections, only the outputs bear on how the test is graded."""
    wanted = patch.get("node")
    found = [
        at
        for at, node in enumerate(nodes)
        if (at if is_uid(wanted) else node.get("name", _MISSING)) == wanted
    ]
    if not found:
        raise UnloadableError(phrase("one of its `node_patches` names no node"))
    if patch.get("section") == "outputs":
        node = nodes[found[0]]
        nodes[found[0]] = node | {"outputs": _patched(_member(node, "outputs", dict), patch)}


def _patched(table: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    removed = _member(patch, "remove", list)
    return {key: value for key, value in (table | _member(patch, "set", dict)).items() if key not in removed}


def _member(owner: dict[str, Any], key: str, kind: type) -> Any:
    """The harness takes a member of another type for an empty one."""
    return owner[key] if isinstance(owner.get(key), kind) else kind()
