"""Which files of a tree are bundles, and what the harness calls them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.tree.base import Tree

_SWEEP = "sweep.json"
_TEMPLATE = "graph.template.json"
_COMPANIONS = ("meta", "support")
_TO_WORD_BYTES = re.sub(rb"\W", b"_", bytes(range(256)))


class SweepFiles(NamedTuple):
    """The files of one sweep, and the suite that its tests are in."""

    suite: str
    path: Path
    template: Path
    support: Path | None
    golden: tuple[Path, ...]


class SingleFiles(NamedTuple):
    """The files of one single graph, and the name of its test."""

    name: str
    path: Path
    metadata: Path | None
    support: Path | None
    golden: tuple[Path, ...]


def sanitized(text: str) -> str:
    """Return a text as it stands in a test's name, with `_` for each byte that is no letter or digit.

    So an `é` becomes two underscores.
    """
    return text.encode(errors="surrogateescape").translate(_TO_WORD_BYTES).decode()


def find_bundles(tree: Tree, root: Path) -> Iterator[SweepFiles | SingleFiles]:
    """Yield the files of each bundle below a root."""
    depth = len(root.parts)
    folders: dict[tuple[str, ...], dict[str, Path]] = {}
    for path in tree.files(root, ("",)):
        if path != root:
            folders.setdefault(path.parts[depth:-1], {})[path.name] = path
    sweeps = {folder for folder, files in folders.items() if _SWEEP in files and _TEMPLATE in files}
    if () in sweeps:
        raise TollintError(
            f"{tree.place(root / _SWEEP)}: the harness refuses a sweep in the root of the bundle tree",
            "name the folder that holds the tiers, or move the sweep into a folder of its own",
        )
    golden: dict[tuple[str, ...], list[Path]] = {folder: [] for folder in sweeps}
    for folder, files in folders.items():
        around = _nearest_sweep(folder, sweeps)
        if around:
            golden[around] += (
                path for name, path in files.items() if ".tensor" in name or "golden" in folder
            )
    for folder, files in folders.items():
        suite = sanitized("_".join(folder) or root.name)
        if folder in sweeps:
            yield SweepFiles(
                suite, files[_SWEEP], files[_TEMPLATE], files.get("support.json"), tuple(golden[folder])
            )
        elif not _nearest_sweep(folder, sweeps):
            for name in filter(_is_graph, files):
                stem = name.removesuffix(".json")
                metadata = files.get(f"{stem}.meta.json")
                support = files.get(f"{stem}.support.json")
                data = tuple(path for other, path in files.items() if other.startswith(f"{stem}.tensor"))
                yield SingleFiles(f"{suite}.{sanitized(stem)}", files[name], metadata, support, data)


def _is_graph(file_name: str) -> bool:
    # To std::filesystem, `.json` is a stem without an extension.
    is_json = file_name.endswith(".json") and file_name not in (_SWEEP, _TEMPLATE, ".json")
    return is_json and file_name.split(".")[-2] not in _COMPANIONS


def _nearest_sweep(folder: tuple[str, ...], sweeps: set[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the innermost sweep at or above a folder, or an empty path if there is none."""
    while folder and folder not in sweeps:
        folder = folder[:-1]
    return folder
