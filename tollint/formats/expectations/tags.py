"""ANGLE's tags, which of them follow from others, and which never hold on one machine."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations

_WINDOWS_VERSIONS = "XP VISTA WIN7 WIN8 WIN10"
_MAC_VERSIONS = "LEOPARD SNOWLEOPARD LION MOUNTAINLION MAVERICKS YOSEMITE ELCAPITAN SIERRA HIGHSIERRA MOJAVE"
_QUALCOMM_PHONES = "NEXUS5X PIXEL2ORXL PIXEL4ORXL GALAXYA23 GALAXYS23 GALAXYS24QUALCOMM PINEAPPLE"
_ARM_PHONES = "PIXEL6 PIXEL7 FLIPN2 GALAXYA34 GALAXYA54 FINDX6"
_SAMSUNG_PHONES = "GALAXYS22 GALAXYS24EXYNOS"
_PHONES = f"{_QUALCOMM_PHONES} {_ARM_PHONES} {_SAMSUNG_PHONES} PIXEL10"
_VENDORS = "NVIDIA AMD INTEL VMWARE APPLE QUALCOMM ARM SAMSUNG SWIFTSHADER"
_CARDS = "QUADROP400 GTX1660"
_ROTATIONS = "PREROTATION90 PREROTATION180 PREROTATION270"
SANITIZERS = frozenset(["ASAN", "TSAN", "UBSAN"])

_FAMILIES = (
    "WIN MAC IOS LINUX CHROMEOS ANDROID",
    "D3D9 D3D11 OPENGL GLES VULKAN METAL WGPU NATIVE",
    _VENDORS,
    "RELEASE DEBUG",
    _WINDOWS_VERSIONS,
    _MAC_VERSIONS,
    _PHONES,
    _CARDS,
    _ROTATIONS,
)
"""A machine has at most one tag of each."""

_EXCLUDED = {
    "NOSAN": " ".join(SANITIZERS),
    "D3D9 D3D11": "MAC IOS LINUX ANDROID",
    "METAL": "WIN LINUX ANDROID",
    _QUALCOMM_PHONES: _VENDORS.replace("QUALCOMM", "MALIG710"),
    f"{_ARM_PHONES} MALIG710": _VENDORS.replace("ARM", ""),
    _SAMSUNG_PHONES: _VENDORS.replace("SAMSUNG", "MALIG710"),
    "PIXEL10": f"{_VENDORS} MALIG710",
}
"""No machine has a tag on the left together with one on the right."""

_IMPLIED = {
    _WINDOWS_VERSIONS: "WIN",
    _MAC_VERSIONS: "MAC",
    f"{_PHONES} MALIG710": "ANDROID",
    "PIXEL7 FLIPN2": "MALIG710",
    _CARDS: "NVIDIA",
    "SWIFTSHADER": "VULKAN",
    _ROTATIONS: "PREROTATION",
}
"""A machine with a tag on the left also has the one on the right."""

_RETIRED = "D3D9 PIXEL2 GALAXYS24 GALAXYQUALCOMM SPIRVGEN"
"""Earlier versions of ANGLE have these, and tollint cannot tell which version a file is for."""

TAGS = frozenset(" ".join([*_FAMILIES, *_EXCLUDED.values(), "NOSAN PREROTATION IR", _RETIRED]).split())
NEVER_SET = "CHROMEOS"
"""ANGLE knows this word, but gives it to no machine."""


@cache
def with_implied(tags: frozenset[str]) -> frozenset[str]:
    """Return all the tags that a machine with the given ones is sure to have."""
    return tags.union(implied for some, implied in _IMPLIED.items() if not tags.isdisjoint(some.split()))


def clash_among(tags: Iterable[str]) -> tuple[str, str] | None:
    """Return two of some tags that no machine has together, or None if a machine can have them all."""
    for first, second in combinations(dict.fromkeys(tags), 2):
        if _clash(first, second):
            return first, second
    return None


def is_far_fetched(tags: Iterable[str]) -> bool:
    """Tell whether some tags ask for TSan or UBSan away from Linux, for which ANGLE's CI has no build."""
    own = set(tags)
    return not own.isdisjoint(["TSAN", "UBSAN"]) and any(_clash("LINUX", tag) for tag in own)


@cache
def _clash(first: str, second: str) -> bool:
    tags = with_implied(frozenset([first, second]))
    if any(len(tags.intersection(family.split())) > 1 for family in _FAMILIES):
        return True
    return any(
        tags.intersection(left.split()) and tags.intersection(right.split())
        for left, right in _EXCLUDED.items()
    )
