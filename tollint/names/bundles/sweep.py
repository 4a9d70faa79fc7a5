"""One `sweep.json`. Nothing here depends on where the file lies, so two revisions can share it.

Shapes make up most of a sweep and decide nothing here. So one pass decodes only ids, metadata and the
values that the template asks for, and cases that agree on those values share the work that follows.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypedDict

import msgspec

from tollint.errors import TollintError
from tollint.names.bundles.documents import BadJson, decode, decode_or_none, fingerprint
from tollint.names.bundles.graph import KEYS_READ
from tollint.names.bundles.layout import sanitized
from tollint.names.bundles.ports import METADATA_KEYS, former_name
from tollint.wording import quoted

_LABELS = ("id", "metadata", "golden")
"""The keys of a case that do not change what it computes. The path to golden data holds the id."""


class Sweep:
    """Raises `TollintError` where the harness would not start. Only then is `place` asked."""

    def __init__(self, content: bytes, place: Callable[[], str], value_keys: frozenset[str]) -> None:
        try:
            cases = _cases(decode(content, _decoder(value_keys)))
            self.ids = _take_ids(cases)
            self._metadata = [case.pop("metadata", None) for case in cases]
            self.variant_of_each = list(map(msgspec.json.encode, cases))
            self.variants: dict[bytes, dict[str, Any]] = {
                variant: decode(variant) for variant in set(self.variant_of_each)
            }
            """The cases that differ in a value that was asked for, or in their patches."""
        except BadJson as cause:
            hint = "mend the file: the harness refuses to start on it"
            raise TollintError(f"{place()}: {cause}", hint) from None
        except RecursionError:
            raise TollintError(f"{place()}: it is nested too deeply", "no real sweep nests so") from None
        self.tests = list(map(sanitized, self.ids))

    @cached_property
    def former_names(self) -> list[str | None]:
        return list(map(former_name, self._metadata))


def case_fingerprints(content: bytes) -> dict[str, bytes | None]:
    """By id, for a file that `Sweep` has accepted."""
    document = decode_or_none(content) or {"cases": []}  # a part that was skipped may hold 1e400
    return {
        case["id"]: fingerprint({key: value for key, value in case.items() if key not in _LABELS})
        for case in document["cases"]
    }


@cache
def _decoder(value_keys: frozenset[str]) -> msgspec.json.Decoder[Any]:
    tensor = _struct("uid", *value_keys)
    values = _object(*value_keys, tensors=Any if "tensors" in value_keys else _array(tensor))
    patch = _object("uid", "remove", set=_object(*KEYS_READ["tensors"]))
    case = _object("id", metadata=_object(*METADATA_KEYS), values=values, tensor_patches=_array(patch))
    return msgspec.json.Decoder(_object(cases=_array(case)))


def _object(*keys: str, **typed_keys: Any) -> Any:
    members = dict.fromkeys(keys, Any) | typed_keys
    return TypedDict("Object", members, total=False) | None  # type: ignore[operator]


def _struct(*keys: str) -> Any:
    """As `_object`, in half the time, for what is only encoded again. It cannot take every key."""
    if not all(map(str.isidentifier, keys)):
        return _object(*keys)
    spellings = {f"key{index}": key for index, key in enumerate(dict.fromkeys(keys))}
    fields = [(field, Any, msgspec.UNSET) for field in spellings]
    return msgspec.defstruct("Struct", fields, rename=spellings, gc=False) | None


def _array(item: Any) -> Any:
    return list[item] | None


def _cases(document: object) -> list[Any]:
    cases = document.get("cases") if isinstance(document, dict) else None
    if not isinstance(cases, list):
        raise BadJson('it has no "cases" array')
    return cases


def _take_ids(cases: list[Any]) -> list[str]:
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
