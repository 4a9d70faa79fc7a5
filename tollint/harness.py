"""Facts about the hipDNN test harness and its GPUs. When upstream changes one, it changes here."""

import math
import struct
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

Platform = Literal["linux", "windows"]
PLATFORMS: tuple[Platform, ...] = ("linux", "windows")

# Archs


def _archs(numbers: str) -> tuple[str, ...]:
    return tuple(f"gfx{number}" for number in numbers.split())


ARCHS = _archs(
    "803 900 902 904 906 908 909 90a 90c 940 941 942 950 1010 1011 1012 1013 "
    "1030 1031 1032 1033 1034 1035 1036 1100 1101 1102 1103 1150 1151 1152 1153 1154 "
    "1170 1171 1172 1200 1201 1250 1251 1310"
)

FEATURE_SUFFIXES = {
    "none": ("",),
    "xnack": (":xnack-", ":xnack+"),
    "both": (":sramecc+:xnack-", ":sramecc+:xnack+", ":sramecc-:xnack-", ":sramecc-:xnack+"),
}
"""What follows the arch in a device's raw name, by the features that the arch can switch."""

ARCH_FEATURES = {
    **dict.fromkeys(_archs("900 902 904 909 90c 1010 1011 1012 1013"), "xnack"),
    **dict.fromkeys(_archs("906 908 90a 940 941 942 950"), "both"),
    **dict.fromkeys(_archs("803 1030 1031 1032 1033 1034 1035 1036 1100 1101 1102 1103"), "none"),
    **dict.fromkeys(_archs("1150 1151 1152 1153 1200 1201"), "none"),
}
"""An arch that is missing here may have any suffix."""

ARCH_NICKNAMES = {
    "mi100": "gfx908",
    "mi2": "gfx90a",
    "mi30": "gfx942",
    "mi32": "gfx942",
    "mi35": "gfx950",
    "navi1": "gfx101",
    "navi2": "gfx103",
    "navi3": "gfx110",
    "navi4": "gfx120",
    "rdna2": "gfx103",
    "rdna3": "gfx11",
    "rdna4": "gfx120",
}
"""By how the product name starts, in lower case."""


def arch_of(device: str) -> str:
    """Return a device's raw name without its features: `gfx942` for `gfx942:sramecc+:xnack-`."""
    return device.partition(":")[0]


def label_start(label: str) -> str:
    """Return how the archs of an arch label start: `gfx11` for `gfx11X`. An arch is returned as it is."""
    return label.partition("X")[0]


def label_covers(label: str, arch: str) -> bool:
    """Tell whether an arch label, such as `gfx11X`, stands for an arch."""
    return label == arch or ("X" in label and arch.startswith(label_start(label)))


def device_names(arch: str) -> tuple[str, ...]:
    """List the raw names that a device of this arch can report."""
    features = [ARCH_FEATURES[arch]] if arch in ARCH_FEATURES else list(FEATURE_SUFFIXES)
    return tuple(arch + suffix for kind in features for suffix in FEATURE_SUFFIXES[kind])


# Data types


class FloatFormat(NamedTuple):
    """The precision and the range of a floating-point type."""

    fraction_bits: int
    min_exponent: int
    max_exponent: int


FLOAT_FORMATS = {
    "half": FloatFormat(10, -14, 15),
    "bfloat16": FloatFormat(7, -126, 127),
    "float": FloatFormat(23, -126, 127),
    "double": FloatFormat(52, -1022, 1023),
}

DTYPE_TOKENS = {
    "bfp16": "bfloat16",
    "bf16": "bfloat16",
    "fp16": "half",
    "f16": "half",
    "fp32": "float",
    "f32": "float",
    "fp64": "double",
    "f64": "double",
}
"""How test names spell each dtype, in lower case."""


def is_compared_exactly(dtype: str | None) -> bool:
    """Tell whether the harness compares outputs of a dtype without any tolerance."""
    return dtype is not None and dtype.startswith(("int", "uint", "bool"))


# Default tolerances

ALLCLOSE = "allclose"
RMS = "rms"

DEFAULT_COLUMNS = {"float": 0, "double": 0, "half": 1, "bfloat16": 2}
"""Where a dtype's value stands in a row below. Other dtypes, such as fp8, have no known default."""

DEFAULTS: dict[str, tuple[float, float, float] | None] = {
    "ConvolutionFwd": (1e-5, 1e-1, 1e-1),
    "ConvolutionBwd": (8.5e-6, 2e-2, 2e-2),
    "ConvolutionWrw": (2e-4, 2e-1, 2e-1),
    "BatchnormInference": (2e-4, 5e-4, 8e-3),
    "BatchnormInferenceVarianceExt": (2e-4, 8e-4, 7e-3),
    "Batchnorm": (4e-3, 4e-3, 8e-3),
    "BatchnormBackward": (2e-3, 4e-4, 3e-3),
    "Matmul": (1e-5, 1e-2, 1e-2),
    "MoeGroupedMatmul": (1e-5, 1e-2, 1e-2),
    "MoeGroupedMatmulBwd": (1e-5, 1e-2, 1e-2),
    "Sdpa": (1e-5, 1e-2, 1e-2),
    "SdpaBackward": (1e-5, 1e-2, 1e-2),
    "Reduction": (1e-5, 1e-2, 5e-2),
    "RMSNorm": (4e-3, 4e-3, 8e-3),
    "Pointwise": (1e-5, 1e-3, 1e-2),
    "Layernorm": (1e-4, 1e-3, 1e-2),
    "LayernormBackward": (1e-4, 1e-3, 1e-2),
    # Versions of the harness disagree about these.
    "RMSNormBackward": None,
    "ResampleFwd": None,
    "ResampleBwd": None,
}
"""By node type without the word `Attributes`. A value serves as both atol and rtol."""

OTHER_NODES_DEFAULT = (1e-3, 1e-3, 1e-3)


def node_name(node_type: str) -> str:
    """Return the key in `DEFAULTS` for the `type` of a graph's node."""
    return node_type.replace("Attributes", "")


# Test names

ARCHIVE_PREFIX = "dnn_benchmarking_"
"""Starts the names of tests that come from archives outside git."""

BUNDLE_ROOT = "integration-test-bundles"

TIER_FILE_SUFFIX = "test_categories_integration.yaml"
"""Ends the names of the tier files that apply to this harness. The others serve other programs."""

OWN_TIER_FILES = (TIER_FILE_SUFFIX, "test_categories_graph_capture.yaml")
"""The same, along with the ending that only some branches use."""

KEPT_TIER_PATTERNS = ("*", "*DISABLED*", "Smoke/*", "Quick/*")
"""Tier files hold these on purpose, whether or not they match a test."""

DISABLED_GLOBS = ("DISABLED_*", "*/DISABLED_*", "*.DISABLED_*")
"""GoogleTest leaves these tests out, whatever its filter says."""


def is_disabled(name: str) -> bool:
    """Tell whether GoogleTest leaves a test out because its suite or its name starts with `DISABLED_`."""
    return "DISABLED_" in name and any(fnmatchcase(name, glob) for glob in DISABLED_GLOBS)


SUPPORT_CLAIMS_SUFFIX = ".supported.toml"
"""Ends the names of files that sit beside configs and are another format."""


# CI

CI_LABELS = tuple(
    f"{prefix}{name}" for prefix in ("", "ffm-") for name in ("quick", "standard", "comprehensive", "full")
)
"""TheRock's runner asks for exactly one of these."""

LABEL_EXCLUSIONS = ("_exclude", "_therock_ci_exclude")
"""A tier that carries a label with one of these endings is left out of that label's run."""

RUNNER_ARCHS = _archs("94X 101X 103X 110X 120X 125X 900 906 908 90a 90c 950 1150 1151 1152 1153")
"""What the runner passes as the arch."""


def runner_labels(arch: str) -> list[str]:
    """List the arch labels that the runner tries for one of its archs, in its order."""
    return list(dict.fromkeys([arch, *(f"{arch[:end]}X" for end in range(len(arch) - 1, 4, -1))]))


# Bundles

PROVENANCE_KEYS = (
    *("generator*", "generated_*", "regenerated_*", "generation_*", "import_mode", "imported_*"),
    *("created_at", "created_by", "updated_at", "timestamp", "source_commit", "git_commit"),
)
"""Globs for the keys of a sweep, a case or its metadata that say how it was made."""

DESCRIPTIVE_METADATA = (
    *PROVENANCE_KEYS,
    *("seed", "inputs", "input_range", "operation", "reference_*", "ported_from", "case_key", "*case_id"),
    *("rocm_version", "direction", "deterministic", "config"),
)
"""Globs for the keys of a bundle's metadata that only describe it, or choose its random inputs."""

ENFORCEMENT_LEVELS = ("full", "buildable", "applicability")
"""From the strictest down. Only the first compares any output."""

# Numbers

LARGEST_EXACT_INTEGER = 2**53
"""The harness refuses a larger integer where it wants a float."""


def float32(value: float) -> float:
    """Return the value as the harness holds it."""
    try:
        narrowed: float = struct.unpack("f", struct.pack("f", value))[0]
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    return narrowed
