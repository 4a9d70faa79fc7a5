"""One `sweep.json`. Nothing here depends on where the file lies, so two revisions can share it.

Shapes make up most of a sweep and decide nothing here. So one pass decodes only ids, metadata and the
values that the template asks for, and cases that agree on those values share the work that follows.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, TypedDict

import msgspec

from tollint.errors import TollintError
from tollint.harness import PROVENANCE_KEYS
from tollint.names.bundles.documents import BadJson, decode, decode_or_none, fingerprint
from tollint.names.bundles.graph import KEYS_READ, Template, UnloadableError, oddities
from tollint.names.bundles.layout import sanitized
from tollint.names.bundles.metadata import (
    FATE_KEYS,
    PORT_KEYS,
    former_name,
    unknown_metadata_keys,
    with_renewable_digests,
)
from tollint.unknown_keys import UnknownKey, leftovers
from tollint.wording import quoted

_COMPUTED_FROM = ("values", "tensor_patches", "node_patches", "add_tensors", "absent_tensors")
"""The keys of a case that say what it computes."""
_PATCH_KEYS = {
    "tensor_patches": ("uid", "set", "remove"),
    "node_patches": ("node", "section", "set", "remove"),
}

_Paths = frozenset[tuple[str, ...]]


class Sweep:
    """The ids of a sweep's cases, and as much of each case as decides its graph.

    It raises `TollintError` where the harness would not start, and calls `place` only to word that error.
    """

    def __init__(self, content: bytes, place: Callable[[], str], read: _Paths, needed: _Paths) -> None:
        try:
            document = decode(content, _decoder(read, needed))
            cases = _cases(document)
            self.version = document.get("version")
            self.ids = _take_ids(cases)
            self.former_names = [_take_former_name(case.get("metadata")) for case in cases]
            self.variant_of_each = list(map(msgspec.json.encode, cases))
            self.variants: dict[bytes, dict[str, Any]] = {
                variant: decode(variant) for variant in set(self.variant_of_each)
            }
            """The cases that differ in a value that was asked for, in their patches or in their metadata."""
        except BadJson as cause:
            hint = "mend the file: the harness refuses to start on it"
            raise TollintError(f"{place()}: {cause}", hint) from None
        except RecursionError:
            raise TollintError(f"{place()}: it is nested too deeply", "no real sweep nests so") from None
        joined = "".join(self.ids)
        is_plain = sanitized(joined) == joined
        self.tests = self.ids if is_plain else list(map(sanitized, self.ids))


def _take_former_name(metadata: object) -> str | None:
    """Return the former name in a case's metadata, and blank the keys that record it.

    Those keys make each case unique, and without them many cases share their work.
    """
    former = former_name(metadata)
    if isinstance(metadata, dict) and metadata:
        for key in PORT_KEYS:
            metadata[key] = None
    return former


class WholeSweep:
    """The full content of a valid sweep. Only a diff reads so much, and only of sweeps that changed."""

    def __init__(self, content: bytes) -> None:
        self._document = decode_or_none(content) or {"cases": []}  # a part that was skipped may hold 1e400
        self._cases = {case["id"]: case for case in self._document["cases"]}

    def fingerprint(self, case_id: str) -> bytes | None:
        """Return a value that is equal for two cases that compute the same thing."""
        case = self._cases.get(case_id)
        if case is None:
            return None
        return fingerprint({key: case[key] for key in _COMPUTED_FROM if key in case})

    def graph(self, case_id: str, template: Template) -> object:
        """Return the whole graph of a case, or None if the harness could not make it."""
        try:
            return template.whole_graph(self._cases.get(case_id, {}), self._document.get("version"))
        except UnloadableError:
            return None

    def metadata(self, case_id: str) -> object:
        return self._cases.get(case_id, {}).get("metadata")

    def golden_path(self, case_id: str) -> str | None:
        golden = self._cases.get(case_id, {}).get("golden")
        path = golden.get("path") if isinstance(golden, dict) else golden
        return path if isinstance(path, str) else None

    def unread(self, case_id: str) -> dict[str, UnknownKey]:
        """Return the keys of a case and of its sweep that tollint does not interpret."""
        case, is_usual = self._cases.get(case_id, {}), self._document.get("version") in (None, 1, 2)
        found = leftovers(self._document, ["cases", *PROVENANCE_KEYS, *(["version"] if is_usual else [])])
        found |= leftovers(case, ["id", "metadata", "golden", *_COMPUTED_FROM, *PROVENANCE_KEYS])
        found = with_renewable_digests(found)
        found |= unknown_metadata_keys(case.get("metadata")) | oddities(case.get("values"))
        for key, known in _PATCH_KEYS.items():
            if isinstance(case.get(key), list):
                for patch in case[key]:
                    found |= leftovers(patch, known, f"{key}.")
        golden = case.get("golden")
        if golden:  # its path holds the case's id, so only its loss counts
            found |= {"golden": UnknownKey(golden, risk=-1), **leftovers(golden, ["path", "id"], "golden.")}
        return found


class _AnyArray(msgspec.Struct, array_like=True, gc=False):
    """A type for msgspec that accepts any array without building its items."""


@cache
def _decoder(read: _Paths, needed: _Paths) -> msgspec.json.Decoder[Any]:
    """Return a decoder that keeps only the values that a template reads, or needs to be there."""
    members = _members(read, needed)
    tensors = Any if "tensors" in members else _array(_struct({**members, "uid": Any}))
    patch = _object("uid", "remove", set=_object(*KEYS_READ["tensors"]))
    case = _object(
        "id",
        "node_patches",
        "absent_tensors",
        metadata=_object(*FATE_KEYS, *PORT_KEYS),
        values=_shape({**members, "tensors": tensors}),
        add_tensors=_array(_object(*KEYS_READ["tensors"])),
        tensor_patches=_array(patch),
    )
    return msgspec.json.Decoder(_object("version", cases=_array(case)))


def _members(read: _Paths, needed: _Paths) -> dict[str, Any]:
    """Return msgspec types for an object's keys. A key that must merely be there is not decoded in depth."""
    members: dict[str, Any] = {}
    for key in sorted({path[0] for path in needed}):
        below = frozenset(path[1:] for path in needed if path[0] == key and path[1:])
        is_read = any(path[0] == key for path in read)
        if is_read:
            members[key] = Any
        else:
            members[key] = _shape(_members(frozenset(), below)) | _AnyArray | str | int | float | bool
    return members


def _object(*keys: str, **typed_keys: Any) -> Any:
    """Return the type of an object of which only some keys are decoded."""
    return _shape(dict.fromkeys(keys, Any) | typed_keys)


def _shape(members: dict[str, Any]) -> Any:
    """Return the type of an object with some typed members, all optional, or of null."""
    return TypedDict("Object", members, total=False) | None  # type: ignore[operator]


def _struct(members: dict[str, Any]) -> Any:
    """Make a type like `_shape` that decodes in half the time, for values that are only encoded again."""
    if not all(map(str.isidentifier, members)):
        return _shape(members)
    spellings = {f"key{index}": key for index, key in enumerate(members)}
    fields = [(field, members[key], msgspec.UNSET) for field, key in spellings.items()]
    return msgspec.defstruct("Struct", fields, rename=spellings, gc=False) | None


def _array(item: Any) -> Any:
    return list[item] | None


def _cases(document: object) -> list[Any]:
    cases = document.get("cases") if isinstance(document, dict) else None
    if not isinstance(cases, list):
        raise BadJson('it has no "cases" array')
    return cases


def _take_ids(cases: list[Any]) -> list[str]:
    """Take the id out of each case, and return them. A missing or repeated one raises `BadJson`."""
    ids: list[str] = []
    for case in cases:
        if not isinstance(case, dict) or not isinstance(case.get("id"), str):
            after = f", after {quoted(ids[-1])}," if ids else ""
            raise BadJson(f'case {len(ids) + 1}{after} has no "id" that is a string')
        ids.append(case.pop("id"))
    if len(set(ids)) < len(ids):
        [(repeated, times)] = Counter(ids).most_common(1)
        raise BadJson(f"{times} cases have the id {quoted(repeated)}")
    return ids
