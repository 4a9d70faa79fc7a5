"""Finds the nodes and outputs in a graph's JSON."""

from collections.abc import Iterable
from typing import Any

from tollint.harness import node_name
from tollint.names.model import Graph, Output

_FLAT_OUTPUT_KEYS = ("out_tensor_uid", "y_tensor_uid", "dx_tensor_uid")

KEYS_READ = {
    "nodes": ("uid", "type", "outputs", "output_tensor_uids", *_FLAT_OUTPUT_KEYS),
    "tensors": ("uid", "name", "data_type", "virtual"),
}
"""All that decides the result of `read_graph`: two lists, and these keys of their items."""


class UnknownGraph(Exception):
    """The harness could not load this graph either."""


def read_graph(document: object) -> Graph:
    if not isinstance(document, dict):
        raise UnknownGraph
    nodes, tensors = objects(document.get("nodes")), by_uid(document.get("tensors"))
    if not nodes or not all(isinstance(node.get("type"), str) for node in nodes):
        raise UnknownGraph
    uids = dict.fromkeys(uid for node in nodes for uid in _output_uids(node) if is_uid(uid))
    outputs = (_output(uid, tensors.get(uid, {})) for uid in uids)
    return Graph(frozenset(node_name(node["type"]) for node in nodes), tuple(filter(None, outputs)))


def is_uid(value: object) -> bool:
    return type(value) is int  # not a bool


def objects(items: object) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UnknownGraph
    return items


def by_uid(tensors: object) -> dict[int, dict[str, Any]]:
    listed = objects(tensors)
    found = {tensor["uid"]: tensor for tensor in listed if is_uid(tensor.get("uid"))}
    if len(found) < len(listed):
        raise UnknownGraph
    return found


def _output_uids(node: dict[str, Any]) -> Iterable[Any]:
    if isinstance(outputs := node.get("outputs"), dict):
        return (outputs[key] for key in sorted(outputs) if "_tensor_uid" in key)  # nlohmann sorts keys
    if isinstance(uids := node.get("output_tensor_uids"), list):
        return uids
    return map(node.get, _FLAT_OUTPUT_KEYS)


def _output(uid: int, tensor: dict[str, Any]) -> Output | None:
    """None for a virtual tensor, which is never compared."""
    name, dtype, virtual = tensor.get("name") or "", tensor.get("data_type"), tensor.get("virtual", False)
    if not (tensor and isinstance(name, str) and isinstance(virtual, bool)):
        raise UnknownGraph
    known = isinstance(dtype, str) and dtype not in ("", "unset")
    return None if virtual else Output(name or f"uid={uid}", dtype if known else None)
