"""Finds the nodes and outputs of a graph, also of one that a sweep's template and a case make together."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from tollint.harness import node_name
from tollint.names.model import Graph, Output
from tollint.unknown_keys import UnknownKey
from tollint.wording import phrase

_FLAT_OUTPUT_KEYS = ("out_tensor_uid", "y_tensor_uid", "dx_tensor_uid")

KEYS_READ = {
    "nodes": ("uid", "name", "type", "outputs", "output_tensor_uids", *_FLAT_OUTPUT_KEYS),
    "tensors": ("uid", "name", "data_type", "virtual"),
}
"""All that decides the result of `read_graph`: two lists, and these keys of their items."""


class UnloadableError(Exception):
    """The harness would leave a test out. The message is the reason."""


def read_graph(document: object) -> Graph:
    """Return the node types and the compared outputs of a graph, or raise `UnloadableError`."""
    if not isinstance(document, dict):
        raise UnloadableError("its graph is not a JSON object")
    nodes, tensors = objects(document.get("nodes"), "nodes"), by_uid(document.get("tensors"))
    if not nodes or not all(isinstance(node.get("type"), str) for node in nodes):
        raise UnloadableError(phrase("its graph has no nodes, or one without a `type`"))
    types = [node_name(node["type"]) for node in nodes]
    ports: dict[int, str] = {}
    for index, node in enumerate(nodes):
        for key, uid in _ports(node):
            if is_uid(uid):
                ports.setdefault(uid, f"{types[index]} {types[:index].count(types[index])} {key}")
    outputs = {}
    for uid in ports:
        output = _output(uid, tensors.get(uid, {}))
        if output:
            outputs[uid] = output
    return Graph(frozenset(types), tuple(outputs.values()), tuple((uid, ports[uid]) for uid in outputs))


def oddities(document: object) -> dict[str, UnknownKey]:
    """Find the unusual parts of a graph, a template or a case, which the harness may refuse."""
    found: dict[str, object] = {}
    ports: dict[tuple[str, int], None] = {}
    uids, pending = set(), [document]
    while pending:
        part = pending.pop()
        if not isinstance(part, dict):
            continue
        for key, value in part.items():
            pending += value if isinstance(value, list) else [value]
            if isinstance(value, str) and "${" in value:
                if not (value.startswith("${case.") and value.endswith("}")):
                    found[f"{key}, a malformed placeholder"] = value
            elif key in ("dims", "strides") and not isinstance(value, list):
                found[f"{key}, which is no array"] = "null" if value is None else value
            elif key == "uid" and is_uid(value):
                uids.add(value)
            elif key.endswith("_tensor_uid") and is_uid(value):
                ports[key, value] = None
    nodes = document.get("nodes") if isinstance(document, dict) else None
    if isinstance(nodes, list):
        found |= {f"{key}, which names no tensor": uid for key, uid in ports if uid not in uids}
        types = (str(node.get("type")) for node in nodes if isinstance(node, dict))
        odd = [name for name in types if node_name(name) == name and "${" not in name]
        if odd:
            found["type, which names no node"] = odd
    return {key: UnknownKey(value, risk=1) for key, value in found.items()}


def in_plain_form(graph: object) -> object:
    """Return a graph without what two writers of it may differ in: its name, nulls and its tensors' order."""

    def plain(part: object) -> object:
        if isinstance(part, dict):
            return {key: plain(member) for key, member in part.items() if member is not None}
        if isinstance(part, list):
            return list(map(plain, part))
        return int(part) if isinstance(part, float) and part.is_integer() and abs(part) < 2**53 else part

    if not isinstance(graph, dict):
        return None
    try:
        tensors = by_uid(graph.get("tensors"))
        return plain(graph | {"name": None, "tensors": [tensors[uid] for uid in sorted(tensors)]})
    except (UnloadableError, RecursionError):
        return None


def is_uid(value: object) -> bool:
    return type(value) is int  # not a bool


def objects(items: object, key: str) -> list[dict[str, Any]]:
    """Return the value of `key` if it is an array of objects, or raise `UnloadableError`."""
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UnloadableError(phrase("`{}` is not an array of objects", key))
    return items


def by_uid(tensors: object) -> dict[int, dict[str, Any]]:
    """Return an array of tensors by their uids, or raise `UnloadableError` unless each has its own."""
    listed = objects(tensors, "tensors")
    found = {tensor["uid"]: tensor for tensor in listed if is_uid(tensor.get("uid"))}
    if len(found) < len(listed):
        raise UnloadableError(phrase("a tensor's `uid` is missing or repeated"))
    return found


def _ports(node: dict[str, Any]) -> Iterable[tuple[object, Any]]:
    """Return the name and the tensor's uid for each output of a node."""
    outputs = node.get("outputs")
    if isinstance(outputs, dict):
        return ((key, outputs[key]) for key in sorted(outputs) if "_tensor_uid" in key)  # nlohmann sorts keys
    uids = node.get("output_tensor_uids")
    if isinstance(uids, list):
        return enumerate(uids)
    return ((key, node.get(key)) for key in _FLAT_OUTPUT_KEYS)


def _output(uid: int, tensor: dict[str, Any]) -> Output | None:
    """Describe an output, or return None for a virtual tensor, which is never compared."""
    name, dtype, virtual = tensor.get("name") or "", tensor.get("data_type"), tensor.get("virtual", False)
    if not (tensor and isinstance(name, str) and isinstance(virtual, bool)):
        raise UnloadableError(phrase("the output with uid {} is missing from `tensors`, or malformed", uid))
    known = isinstance(dtype, str) and dtype not in ("", "unset")
    return None if virtual else Output(name or f"uid={uid}", dtype if known else None)


_PLACEHOLDER = re.compile(r"\$\{case\.(.+)\}", re.DOTALL)
_MISSING = object()
_TEMPLATE_IS_NO_OBJECT = "its template is not a JSON object"
_TEMPLATE_IS_TOO_DEEP = "its template is nested too deeply"
TEMPLATE_FAULTS = (_TEMPLATE_IS_NO_OBJECT, _TEMPLATE_IS_TOO_DEEP)
"""The reasons not to load a case for which the template is to blame, and not the sweep."""
_CONTAINERS = (dict, list)


class Placeholder(NamedTuple):
    """A `${case.a.b}` in a template, as the keys that lead to its value."""

    path: tuple[str, ...]
    uid: int | None
    """That of the tensor which it describes."""


class Template:
    """A sweep's `graph.template.json`, from which each case makes its graph.

    `graph` fills in only the parts that `read_graph` reads. For the placeholders in other parts, it checks
    only that a case gives a value.
    """

    def __init__(self, document: object) -> None:
        self._is_object = isinstance(document, dict)
        self._parts = parts = document if isinstance(document, dict) else {}
        self._outline = {part: _with_only(keys, parts.get(part)) for part, keys in KEYS_READ.items()}
        asked = {part: _placeholders(outline) for part, outline in self._outline.items()}
        self._open_parts = [part for part, found in asked.items() if found]
        self._placeholders = _placeholders(document)
        self.values_read = frozenset(placeholder.path for found in asked.values() for placeholder in found)
        """The paths to those of a case's values, or of its tensors' values, that can change the graph."""
        self.values_needed = frozenset(placeholder.path for placeholder in self._placeholders)

    def graph(self, case: dict[str, Any], version: object) -> Graph:
        """Return the graph of a case, or raise `UnloadableError` where the harness would leave it out."""
        return read_graph(self._expanded(self._outline, self._open_parts, case, version))

    def whole_graph(self, case: dict[str, Any], version: object) -> dict[str, Any]:
        """Return the document that a case would be as a single graph, or raise `UnloadableError`."""
        return self._expanded(dict.fromkeys(KEYS_READ) | self._parts, self._parts, case, version)

    def _expanded(
        self, outline: dict[str, Any], open_parts: Iterable[str], case: dict[str, Any], version: object
    ) -> dict[str, Any]:
        """Return some parts of the template with a case's values in the open ones, and with its patches."""
        if not self._is_object:
            raise UnloadableError(_TEMPLATE_IS_NO_OBJECT)
        values = _member(case, "values", dict)
        tensors = by_uid(values.get("tensors", []))
        absent = _member(case, "absent_tensors", list) if version == 2 else []
        for placeholder in self._placeholders:
            if placeholder.uid is None or placeholder.uid not in absent:
                _value(placeholder, values, tensors)
        try:
            outline = _without(absent, outline) if absent else outline
            asked = {part: outline[part] for part in open_parts}
            document: dict[str, Any] = outline | _filled(asked, values, tensors, None)
        except RecursionError:
            raise UnloadableError(_TEMPLATE_IS_TOO_DEEP) from None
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
        return document | {"nodes": nodes, "tensors": list(declared.values())}


def _with_only(keys: tuple[str, ...], items: object) -> object:
    """Return an array in which each object has only some keys. Any other value stays as it is."""
    if not isinstance(items, list):
        return items
    return [
        {key: item[key] for key in keys if key in item} if isinstance(item, dict) else item for item in items
    ]


def _placeholders(document: object) -> list[Placeholder]:
    """List the placeholders at any depth of a document, each once."""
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
    """Return the keys that a placeholder names, or none for other text."""
    match = _PLACEHOLDER.fullmatch(text)
    return tuple(match[1].split(".")) if match else ()


def _without(absent: list[Any], outline: dict[str, object]) -> dict[str, object]:
    """Return a graph without some absent tensors, and with null wherever a node refers to them."""

    def nulled(part: object, key: str = "") -> object:
        if isinstance(part, dict):
            return {name: nulled(member, name) for name, member in part.items()}
        if isinstance(part, list):
            return [nulled(item, key) for item in part]
        return None if "_tensor_uid" in key and is_uid(part) and part in absent else part

    tensors = objects(outline["tensors"], "tensors")
    return outline | {
        "nodes": nulled(outline["nodes"]),
        "tensors": [tensor for tensor in tensors if tensor.get("uid") not in absent],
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
    """Return a placeholder's value, from its tensor's values or else from the case's own."""
    path, uid = placeholder
    for value in (None if uid is None else tensors.get(uid), values):
        for key in path:
            value = value.get(key, _MISSING) if isinstance(value, dict) else _MISSING
        if value is not _MISSING:
            return value
    raise UnloadableError(phrase("it gives no value for `${case.{}}`", ".".join(path)))


def _patch_node(patch: dict[str, Any], nodes: list[dict[str, Any]]) -> None:
    """Apply one of a case's `node_patches` to the list of nodes."""
    wanted, section = patch.get("node"), patch.get("section")
    for index, node in enumerate(nodes):
        identity = index if is_uid(wanted) else node.get("name", _MISSING)
        if identity == wanted:
            section = section if isinstance(section, str) else ""
            nodes[index] = node | {section: _patched(_member(node, section, dict), patch)}
            return
    raise UnloadableError(phrase("one of its `node_patches` names no node"))


def _patched(table: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """Return a table with the `set` and the `remove` of a patch applied."""
    removed = _member(patch, "remove", list)
    return {key: value for key, value in (table | _member(patch, "set", dict)).items() if key not in removed}


def _member(owner: dict[str, Any], key: str, kind: type) -> Any:
    """Return an object's member if it has the expected type, or else an empty one, as the harness does."""
    return owner[key] if isinstance(owner.get(key), kind) else kind()
