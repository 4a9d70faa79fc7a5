"""A bundle tree with a sweep for each suite, at about 3 kB of indented JSON a case."""

import json
from collections.abc import Sequence
from itertools import groupby
from math import prod
from pathlib import Path
from typing import Any

from benchmarks.workloads.shapes import DTYPES

_TENSORS = 7
_SINGLE_EVERY = 50
"""One test in so many is a graph in a folder of its own, with metadata beside it."""


def write_tree(root: Path, names: Sequence[str]) -> list[str]:
    """Takes hipDNN-like names. Gives the names of the tree's tests, which differ for single graphs."""
    written: list[str] = []
    for suite, members in groupby(names, key=lambda name: name.partition(".")[0]):
        folder = root.joinpath(*suite.split("_"))
        operation, tests = folder.parent.name, [name.partition(".")[2] for name in members]
        swept = [test for number, test in enumerate(tests, 1) if number % _SINGLE_EVERY]
        cases = [_case(operation, test, number) for number, test in enumerate(swept)]
        _write(folder / "sweep.json", {"version": 1, "cases": cases})
        _write(folder / "graph.template.json", _graph(operation, "${case.data_type}", "${case.dims}"))
        written += [f"{suite}.{test}" for test in swept]
        for number, test in enumerate(tests[_SINGLE_EVERY - 1 :: _SINGLE_EVERY]):
            own = folder.with_name(f"{folder.name}Single{number}")
            _write(own / f"{test}.json", _graph(operation, *_dtype_and_dims(test)))
            _write(own / f"{test}.meta.json", {"format_version": 1, "seed": number})
            written.append(f"{suite}Single{number}.{test}")
    return written


def replace_cases(sweep: Path, count: int) -> list[str]:
    """Puts new cases in the place of the first ones of a sweep. Returns the old ids and the new."""
    document = json.loads(sweep.read_bytes())
    ids: list[str] = []
    for case in document["cases"][:count]:
        ids += [case["id"], f"{case['id']}_grouped"]
        case.update(id=ids[-1], metadata={"format_version": 1})
        case["values"]["attributes"]["groups"] = 2
    _write(sweep, document)
    return ids


def _dtype_and_dims(test: str) -> tuple[str, list[int]]:
    words = test.split("_")
    rank = next(at for at, word in enumerate(words) if word in DTYPES)
    return DTYPES[words[rank]], list(map(int, words[:rank]))


def _case(operation: str, test: str, number: int) -> dict[str, Any]:
    dtype, dims = _dtype_and_dims(test)
    strides = [prod(dims[at + 1 :]) for at in range(len(dims))]
    former = f"Smoke/Gpu{operation}{len(dims) - 2}d{dtype.title()}.Accuracy"
    return {
        "id": test,
        "values": {
            "io_data_type": dtype,
            "tensors": [
                {"uid": uid, "dims": dims, "strides": strides, "data_type": dtype} for uid in range(_TENSORS)
            ],
            "attributes": {key: [1] * (len(dims) - 2) for key in ("dilation", "padding", "stride")},
        },
        "metadata": {
            "format_version": 1,
            "generator": "benchmarks",
            "notes": f"Captured from C++ graph test {former}/{test[-6:]}",
            "reference_source": f"c++ integration suite: {former}_{test[-6:]}",
            "seed": number,
        },
    }


def _graph(operation: str, dtype: str, dims: object) -> dict[str, Any]:
    def node(kind: str, inputs: range, output: int) -> dict[str, Any]:
        return {
            "type": f"{kind}Attributes",
            "name": f"{kind}_{output}",
            "compute_data_type": "float",
            "inputs": {f"in_{uid}_tensor_uid": uid for uid in inputs},
            "outputs": {"y_tensor_uid": output},
        }

    return {
        "name": f"{operation}Test",
        "nodes": [node(operation, range(2, _TENSORS), 0), node("Pointwise", range(1), 1)],
        "tensors": [
            {"uid": uid, "name": f"T{uid}", "data_type": dtype, "dims": dims, "virtual": uid == 0}
            for uid in range(_TENSORS)
        ],
    }


def _write(path: Path, document: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=2), encoding="utf-8")
