"""One `sweep.json`. Nothing here depends on where the file lies, so two revisions can share it."""

from collections import Counter
from functools import cached_property
from typing import Any, TypedDict

import msgspec

from tollint.errors import TollintError
from tollint.inventory.bundles.documents import BadJson, decode, decode_or_none, fingerprint
from tollint.inventory.bundles.layout import sanitized
from tollint.inventory.bundles.ports import Metadata, former_name
from tollint.wording import quoted

_LABELS = ("id", "metadata", "golden")
"""The keys of a case that do not change what it computes. The path to golden data holds the id."""


class _Case(TypedDict, total=False):
    id: Any
    metadata: Metadata


class _Document(TypedDict):
    cases: list[_Case]


_IDS_AND_METADATA = msgspec.json.Decoder(_Document)


class Sweep:
    """Its lists have an item for each case. Raises `TollintError` where the harness would not start."""

    def __init__(self, content: bytes, place: str) -> None:
        self.content = content
        self._cases = _cases(content, place)
        self.ids = _ids(self._cases, place)
        self.tests = list(map(sanitized, self.ids))

    @cached_property
    def former_names(self) -> list[str | None]:
        return [former_name(case.get("metadata")) for case in self._cases]

    @cached_property
    def fingerprints(self) -> list[bytes | None]:
        document = decode_or_none(self.content)
        if document is None:  # a number out of range, in a part that was skipped at first
            return [None] * len(self.ids)
        return [
            fingerprint({key: value for key, value in case.items() if key not in _LABELS})
            for case in document["cases"]
        ]


def _cases(content: bytes, place: str) -> list[Any]:
    try:
        document = decode(content, _IDS_AND_METADATA)
    except BadJson as cause:
        raise _fatal(place, str(cause)) from None
    cases = document.get("cases") if isinstance(document, dict) else None
    if not isinstance(cases, list):
        raise _fatal(place, 'it has no "cases" array')
    return cases


def _ids(cases: list[Any], place: str) -> list[str]:
    ids: list[str] = []
    for case in cases:
        if not isinstance(case, dict) or not isinstance(case.get("id"), str):
            after = f", after {quoted(ids[-1])}," if ids else ""
            raise _fatal(place, f'case {len(ids) + 1}{after} has no "id" that is a string')
        ids.append(case["id"])
    if len(set(ids)) < len(ids):
        [(repeated, times)] = Counter(ids).most_common(1)
        raise _fatal(place, f"{times} cases have the id {quoted(repeated)}")
    return ids


def _fatal(place: str, cause: str) -> TollintError:
    return TollintError(f"{place}: {cause}", "mend the file: the harness refuses to start on it")
