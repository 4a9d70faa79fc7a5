"""Reads what a bundle says about its test: the metadata, and the engines' claims to support it.

A malformed part of the claims gives no claim, so a diff that breaks one shows it as withdrawn.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, TypedDict

from tollint.harness import DESCRIPTIVE_METADATA, ENFORCEMENT_LEVELS, PLATFORMS
from tollint.names.bundles.documents import fingerprint
from tollint.names.model import Claim, Facts
from tollint.unknown_keys import UnknownKey, leftovers
from tollint.wording import phrase

FATE_KEYS = (
    "format_version",
    "enforcement_level",
    "expected_rejection",
    "gpu_architecture",
    "minimum_vram_mb",
)
PORT_KEYS = ("notes", "reference_source", "ported_from")
_INPUT_KEYS = ("seed", "inputs", "input_range")
_DIGEST_KEY = re.compile(r"(.*[._])?(sha\d*|md5|hash|checksum|digest)")

_NOTE = re.compile(r"Captured from C\+\+ graph test ([\w/]+\.[\w/]+)")
_SOURCE = re.compile(r"c\+\+ integration suite: *([\w/]+\.[\w/]+)")
_BARE_NAME = re.compile(r"([\w/]+\.[\w/]+)")
_ONE_PLACE_FOR_A_SLASH = re.compile(r"(\w+/(?!\d)\w+\.(?>(?:DISABLED_)?)[^\W_]+)_([^\W_]+)")
"""A suite with a prefix has a parameter. Where it starts is plain only if there is one underscore."""


def metadata_facts(metadata: object) -> Facts:
    """Return what a test's metadata says about whether it loads, runs and compares its outputs."""
    if not isinstance(metadata, dict) or not metadata:
        return Facts(metadata_fault=phrase("it has no metadata with a `format_version`"))
    fault = None
    if type(metadata.get("format_version")) is not int:
        fault = phrase("its metadata has no `format_version`")
    level = metadata.get("enforcement_level")
    uncompared = None
    if level in ENFORCEMENT_LEVELS[1:]:
        uncompared = phrase("`enforcement_level` is {}", level)
    elif metadata.get("expected_rejection") is True:
        uncompared = phrase("`expected_rejection` is true")
    vram = metadata.get("minimum_vram_mb")
    return Facts(
        metadata_fault=fault,
        uncompared=uncompared,
        only_arch=_text(metadata.get("gpu_architecture")) or None,
        least_vram_mb=vram if isinstance(vram, int | float) else 0,
    )


def unknown_metadata_keys(metadata: object) -> dict[str, UnknownKey]:
    """Return the keys that `metadata_facts` does not read, and those that hold something unusual."""
    found = leftovers(metadata, DESCRIPTIVE_METADATA, "metadata.")
    for key, (value, *_) in list(found.items()):
        match key.removeprefix("metadata."), value:
            case ("format_version", 1 | 2) | ("expected_rejection", bool()) | ("gpu_architecture", str()):
                del found[key]
            case "enforcement_level", str() if value in ENFORCEMENT_LEVELS:
                found[key] = UnknownKey(value, ENFORCEMENT_LEVELS.index(value))
            case "minimum_vram_mb" | "no_cpu_reference" | "no_gpu_reference", (int() | float()) as amount:
                found[key] = UnknownKey(value, amount)
    return with_renewable_digests(found)


def with_renewable_digests(keys: Mapping[str, UnknownKey]) -> dict[str, UnknownKey]:
    """Return a copy of some keys, in which a digest may change freely and only its removal counts.

    Each regeneration of a bundle renews its digests.
    """
    marked = dict(keys)
    for key, (value, _) in keys.items():
        if isinstance(value, str) and value and _DIGEST_KEY.fullmatch(key):
            marked[key] = UnknownKey(value, risk=-1)  # an absent key has the risk 0, which is a rise
    return marked


def input_fingerprint(metadata: object) -> bytes | None:
    """Return a value that changes with the keys that choose a test's random inputs."""
    keys = metadata if isinstance(metadata, dict) else {}
    return fingerprint([keys.get(key) for key in _INPUT_KEYS])


def former_name(metadata: object) -> str | None:
    """Return the name that a test had as a C++ test, if its metadata records one."""
    if not isinstance(metadata, dict):
        return None
    if noted := _NOTE.search(_text(metadata.get("notes"))):
        return noted[1]
    source, ported_from = _text(metadata.get("reference_source")), _text(metadata.get("ported_from"))
    found = _SOURCE.search(source) or _SOURCE.search(ported_from) or _BARE_NAME.fullmatch(ported_from)
    return _with_last_slash(found[1]) if found else None


def _with_last_slash(name: str) -> str:
    """Return a recorded name with `Test_3` turned back into `Test/3`, where that is certain.

    A name left as recorded still serves the filters that name its suite.
    """
    parts = _ONE_PLACE_FOR_A_SLASH.fullmatch(name)
    return f"{parts[1]}/{parts[2]}" if parts else name


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


class _Group(TypedDict):
    cases: list[str]
    support: dict[str, list[str]]


class SweepSupport(TypedDict, total=False):
    """The form of a sweep's `support.json`."""

    claims: dict[str, list[_Group]]


class SingleSupport(TypedDict, total=False):
    """The form of `X.support.json`."""

    claims: dict[str, dict[str, list[str]]]


def single_claims(document: object) -> frozenset[Claim]:
    """Return which engines promise to support a single graph, according to its `X.support.json`."""
    claims: set[Claim] = set()
    for engine, support in _engines(document):
        claims.update(_claims(engine, support))
    return frozenset(claims)


def sweep_claims(document: object) -> dict[str, frozenset[Claim]]:
    """Return, by case id, which engines promise to support it, according to a sweep's `support.json`."""
    groups: dict[str, list[frozenset[Claim]]] = defaultdict(list)
    for engine, written in _engines(document):
        for group in _array(written):
            claims = frozenset(_claims(engine, _object(group).get("support")))
            for case in _array(_object(group).get("cases")):
                if isinstance(case, str):
                    groups[case].append(claims)
    joined = cache(frozenset[Claim]().union)  # most cases are in the same groups, and then share one set
    return {case: joined(*some) for case, some in groups.items()}


def unknown_support_keys(document: object) -> dict[str, UnknownKey]:
    """Return the keys of a `support.json` that tollint does not read, and any unusual `version`."""
    is_usual = _object(document).get("version") == 1
    return leftovers(document, ["claims", "version"] if is_usual else ["claims"], "support.")


def _engines(document: object) -> Iterable[tuple[str, object]]:
    return _object(_object(document).get("claims")).items()


def _claims(engine: str, support: object) -> Iterator[Claim]:
    """Yield an engine's claim for each arch and platform in a `support` table."""
    for arch, platforms in _object(support).items():
        for platform in PLATFORMS:
            if platform in _array(platforms):
                yield Claim(engine, arch, platform)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
