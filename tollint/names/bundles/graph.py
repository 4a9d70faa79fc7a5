"""Finds the nodes and outputs in a graph's JSON."""

from collections.abc import Iterable
from typing import Any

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
    """The harness would leave the test out. Holds the reason."""


def read_graph(document: object) -> Graph:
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
    outputs = {uid: output for uid in ports if (output := _output(uid, tensors.get(uid, {})))}
    return Graph(frozenset(types), tuple(outputs.values()), tuple((uid, ports[uid]) for uid in outputs))


def oddities(document: object) -> dict[str, UnknownKey]:
    """Find what may make a graph, a template or a case's values invalid. Only the harness can say."""
    found: dict[str, object] = {}
    ports: dict[tuple[str, int], None] = {}
    uids, pending = set(), [document]
    while pending:
        part = pending.pop()
        for key, value in part.items() if isinstance(part, dict) else ():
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
        if odd := [one for one in types if node_name(one) == one and "${" not in one]:
            found["type, which names no node"] = odd
    return {key: UnknownKey(value, risk=1) for key, value in found.items()}


def is_uid(value: object) -> bool:
    return type(value) is int  # not a bool


def objects(items: object, key: str) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UnloadableError(phrase("`{}` is not an array of objects", key))
    return items


def by_uid(tensors: object) -> dict[int, dict[str, Any]]:
    listed = objects(tensors, "tensors")
    found = {tensor["uid"]: tensor for tensor in listed if is_uid(tensor.get("uid"))}
    if len(found) < len(listed):
        raise UnloadableError(phrase("a tensor's `uid` is missing or repeated"))
    return found


def _ports(node: dict[str, Any]) -> Iterable[tuple[object, Any]]:
    if isinstance(outputs := node.get("outputs"), dict):
        return ((key, outputs[key]) for key in sorted(outputs) if "_tensor_uid" in key)  # nlohmann sorts keys
    if isinstance(uids := node.get("output_tensor_uids"), list):
        return enumerate(uids)
    return ((key, node.get(key)) for key in _FLAT_OUTPUT_KEYS)


def _output(uid: int, tensor: dict[str, Any]) -> Output | None:
    """Describe an output, or return None for a virtual tensor, which is never compared."""
    name, dtype, virtual = tensor.get("name") or "", tensor.get("data_type"), tensor.get("virtual", False)
    if not (tensor and isinstance(name, str) and isinstance(virtual, bool)):
        raise UnloadableError(phrase("the output with uid {} is missing from `tensors`, or malformed", uid))
    known = isinstance(dtype, str) and dtype not in ("", "unset")
    return None if virtual else Output(name or f"uid={uid}", dtype if known else None)
