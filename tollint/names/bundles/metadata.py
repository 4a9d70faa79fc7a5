"""What a bundle's metadata says about its fate, and about the name that it had as a C++ test."""

import re

from tollint.harness import DESCRIPTIVE_METADATA, ENFORCEMENT_LEVELS
from tollint.names.bundles.documents import fingerprint
from tollint.names.model import Facts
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
_INPUT_KEYS = ("seed", "input_range")

_NOTE = re.compile(r"Captured from C\+\+ graph test ([\w/]+\.[\w/]+)")
_SOURCE = re.compile(r"c\+\+ integration suite: *([\w/]+\.[\w/]+)")
_BARE_NAME = re.compile(r"([\w/]+\.[\w/]+)")
_ONE_PLACE_FOR_A_SLASH = re.compile(r"(\w+/(?!\d)\w+\.(?>(?:DISABLED_)?)[^\W_]+)_([^\W_]+)")
"""A suite with a prefix has a parameter. Where it starts is plain only if there is one underscore."""


def metadata_facts(metadata: object) -> Facts:
    if not isinstance(metadata, dict) or not metadata:
        return Facts(metadata_fault=phrase("it has no metadata with a `format_version`"))
    level, arch, vram = map(metadata.get, ("enforcement_level", "gpu_architecture", "minimum_vram_mb"))
    rejection = phrase("`expected_rejection` is true") if metadata.get("expected_rejection") is True else None
    return Facts(
        metadata_fault=None
        if type(metadata.get("format_version")) is int
        else phrase("its metadata has no `format_version`"),
        uncompared=phrase("`enforcement_level` is {}", level)
        if level in ENFORCEMENT_LEVELS[1:]
        else rejection,
        only_arch=_text(arch) or None,
        least_vram_mb=vram if isinstance(vram, int | float) else 0,
    )


def unknown_metadata_keys(metadata: object) -> dict[str, UnknownKey]:
    """Give the keys that `metadata_facts` does not read, and those that hold something unusual."""
    found = leftovers(metadata, DESCRIPTIVE_METADATA, "metadata.")
    for key, (value, *_) in list(found.items()):
        match key.removeprefix("metadata."), value:
            case ("format_version", 1 | 2) | ("expected_rejection", bool()) | ("gpu_architecture", str()):
                del found[key]
            case "enforcement_level", str() if value in ENFORCEMENT_LEVELS:
                found[key] = UnknownKey(value, ENFORCEMENT_LEVELS.index(value))
            case "minimum_vram_mb" | "no_cpu_reference" | "no_gpu_reference", (int() | float()) as amount:
                found[key] = UnknownKey(value, amount)
    return found


def input_fingerprint(metadata: object) -> bytes | None:
    """Give a value that changes with the keys that choose a test's random inputs."""
    keys = metadata if isinstance(metadata, dict) else {}
    return fingerprint([keys.get(key) for key in _INPUT_KEYS])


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
