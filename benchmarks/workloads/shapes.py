"""Test names in the style of two libraries, each with the filters that people write for such names."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

DTYPES = {"fp32": "float", "fp16": "half", "bfp16": "bfloat16"}
OPERATIONS = (
    *("ConvolutionFwd", "ConvolutionBwd", "ConvolutionWrw", "ConvolutionFwdPointwise", "Reduction"),
    *("Batchnorm", "BatchnormBackward", "BatchnormInference", "Layernorm", "LayernormBackward"),
    *("RMSNorm", "Matmul", "MatmulPointwise", "SdpaFwd", "SdpaBackward", "Pointwise"),
)
_TIERS = ("quick", "standard", "comprehensive", "full")
_EXTENTS = ("1", "2", "3", "4", "6", "8", "14", "16", "32", "56", "64", "112", "128", "256")
_LAYOUTS = {4: ("nchw", "nhwc"), 5: ("ncdhw", "ndhwc")}
_ATTRIBUTES = ("dil1x1_postpad0x0_prepad0x0", "dil2x2_postpad1x1", "normalized_dim_count1", "eps1em5", "relu")

_ROUTINES = ("gemm", "gemm_ex", "gemv", "trsm", "trmm", "syrk", "symm", "geam")
_CATEGORIES = ("quick", "pre_checkin", "nightly")
_BATCHING = ("", "_batched", "_strided_batched")
_SIZE_CLASSES = ("small", "medium", "large")
_PRECISIONS = ("f16_r", "bf16_r", "f32_r", "f64_r", "f32_c", "f64_c")
_TRANSPOSES = ("NN", "NT", "TN", "TT", "NC", "CN")
_SIZES = tuple(map(str, (1, 2, 3, 4, 8, 10, 16, 31, 32, 33, 63, 64, 65, 100, 128, 129, 192, 256, 512, 1024)))
_SCALARS = ("0", "1", "2", "n1")


class Shape(NamedTuple):
    title: str
    names: Callable[[Random, int], list[str]]
    """So many distinct names, suite by suite."""
    narrow: Callable[[Random, str], str]
    """A filter that takes the given name and others like it."""
    broad: tuple[str, ...]
    """Filters that take much of the suite."""


def hipdnn_names(rng: Random, size: int) -> list[str]:
    """Bundle names such as `quick_Matmul_Default.2_8_3_3_fp16_nhwc_relu_c4322b`, in up to 2,048 suites."""
    variants = ["Default", *(f"Variant{n}" for n in range(2, min(32, size // 5_000) + 1))]
    suites = [f"{tier}_{op}_{variant}" for tier in _TIERS for op in OPERATIONS for variant in variants]

    def test(suite: str) -> str:
        rank = rng.choice(list(_LAYOUTS))
        words = (rng.choice(choices) for choices in (list(DTYPES), _LAYOUTS[rank], _ATTRIBUTES))
        return "_".join([*rng.choices(_EXTENTS, k=rank), *words, rng.randbytes(3).hex()])

    return list(_filled(rng, suites, test, size))


def _hipdnn_filter(rng: Random, name: str) -> str:
    suite, test = name.split(".")
    tier, op, variant = suite.split("_")
    words = test.split("_")
    rank = next(at for at, word in enumerate(words) if word in DTYPES)
    extents, (dtype, layout) = words[:rank], words[rank : rank + 2]
    return rng.choice(
        [
            f"*_{op}_{variant}.{'_'.join(extents)}_{dtype}_*",
            f"*_{op}_{variant}.*{dtype}_{layout}*",
            f"*{op}_{variant}.{extents[0]}_*_{dtype}_*",
            f"*_{op}*.{extents[0]}_{extents[1]}_*_{dtype}_*",
            f"*_{op}_*.*_{extents[-1]}_{dtype}_{layout}_*",
            f"*{tier}*_{op}_*_{dtype}_{layout}_*",
            f"{suite}.*_{dtype}_*",
        ]
    )


def rocblas_names(rng: Random, size: int) -> list[str]:
    """Names such as `_/gemm.blas3/quick_gemm_small_f32_r_NT_64_33_8_1_64_33_0_64`, in 8 suites."""

    def test(suite: str) -> str:
        m, n, k = rng.choices(_SIZES, k=3)
        routine = suite.removeprefix("_/") + rng.choice(_BATCHING)
        words = (rng.choice(choices) for choices in (_SIZE_CLASSES, _PRECISIONS, _TRANSPOSES))
        numbers = (m, n, k, rng.choice(_SCALARS), m, k, rng.choice(_SCALARS), m)
        return "blas3/" + "_".join([rng.choice(_CATEGORIES), routine, *words, *numbers])

    return list(_filled(rng, [f"_/{routine}" for routine in _ROUTINES], test, size))


def _rocblas_filter(rng: Random, name: str) -> str:
    words = name.rpartition("/")[2].split("_")
    size_class, real, field, transposes, m, n, k = words[-12:-5]
    suite = name.partition(".")[0].removeprefix("_/")
    precision, kind = f"{real}_{field}", "_".join(words[:-12])
    return rng.choice(
        [
            f"*{kind}_{size_class}_{precision}_{transposes}_*",
            f"*{kind}_*_{precision}_{transposes}_{m}_*",
            f"*{suite}*_{precision}_{transposes}_{m}_{n}_*",
            f"*/{suite}.*_{precision}_*_{m}_{n}_{k}_*",
            f"*{suite}*{size_class}*{precision}_{transposes}_{m}_*",
            f"*_{transposes}_{m}_{n}_{k}_*",
            f"_/{suite}.*_{transposes}_{m}_{n}_*",
        ]
    )


def tangled_filters(rng: Random, count: int) -> list[str]:
    """Filters such as `*_16_33_*_64_*` for rocBLAS-like names: no literal is rare, and all overlap."""
    pairs = [f"_{a}_{b}_" for a in _SIZES for b in (*_SIZES, *_SCALARS[::3]) if a != b]
    pairs += [f"_{scalar}_{size}_" for scalar in _SCALARS[::3] for size in _SIZES]
    texts = [f"*{pair}*_{number}_*" for pair in pairs for number in dict.fromkeys([*_SCALARS, *_SIZES])]
    common = [f"*_{a}_*_{b}_*" for a in _SIZES for b in _SCALARS]
    chosen = [*rng.sample(common, count // 20), *rng.sample(texts, count - count // 20)]
    return rng.sample(chosen, count)


def _filled(rng: Random, suites: list[str], test: Callable[[str], str], size: int) -> Iterator[str]:
    """The largest suite has about ten times the tests of the smallest."""
    weights = [rng.uniform(1, 10) for _ in suites]
    total = sum(weights)
    counts = [int(size * weight / total) for weight in weights]
    counts[0] += size - sum(counts)
    for suite, count in zip(suites, counts, strict=True):
        names: dict[str, None] = {}
        while len(names) < count:
            names[f"{suite}.{test(suite)}"] = None
        yield from names


HIPDNN = Shape(
    "hipDNN-like", hipdnn_names, _hipdnn_filter, ("*", "*fp16_*", "*_fp32_*", "*Convolution*", "*Layernorm*")
)
ROCBLAS = Shape(
    "rocBLAS-like", rocblas_names, _rocblas_filter, ("*", "*f16_*", "*_f32_*", "*gemm*", "*_strided_*")
)
