"""Joins the bundles of a tree into one source of names."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tollint.errors import TollintError
from tollint.names.bundles.documents import decode_or_none, fingerprint
from tollint.names.bundles.graph import UnknownGraph, read_graph
from tollint.names.bundles.layout import SingleFiles, SweepFiles, find_bundles
from tollint.names.bundles.ports import former_name
from tollint.names.bundles.sweep import Sweep, case_fingerprints
from tollint.names.bundles.template import Template
from tollint.names.model import Graph, NameSource
from tollint.progress import track
from tollint.tree.base import MIB, Tree
from tollint.wording import quoted

T = TypeVar("T")

_LARGEST_FILE = 128 * MIB


def read_bundles(tree: Tree, root: Path, cache: dict[Hashable, Any]) -> NameSource:
    """The tests below `root`. A file whose content `cache` has seen, in any tree, is not read again."""
    files = _Files(tree, cache)
    bundles = [
        _SweepBundle(files, found) if isinstance(found, SweepFiles) else _SingleBundle(files, found)
        for found in track(list(find_bundles(tree, root)), "reading bundles")
    ]
    return _BundleTree(tree.place(root), bundles)


class _Files:
    def __init__(self, tree: Tree, cache: dict[Hashable, Any]) -> None:
        self.tree = tree
        self._cache = cache

    def read(self, path: Path) -> bytes:
        return self.tree.read(path, _LARGEST_FILE)

    def document(self, path: Path) -> object:
        return decode_or_none(self.read(path))

    def remembered(self, what: Hashable, paths: Sequence[Path], work_out: Callable[[], T]) -> T:
        """What follows from the content of these files alone."""
        key = (what, *map(self.tree.content_id, paths))
        if key not in self._cache:
            self._cache[key] = work_out()
        result: T = self._cache[key]
        return result

    def fingerprint(self, path: Path) -> bytes | None:
        def work_out() -> bytes | None:
            document = self.document(path)
            return None if document is None else fingerprint(document)

        return self.remembered("fingerprint", [path], work_out)

    def shared(self, graph: Graph | None) -> Graph | None:
        """One object for all equal graphs."""
        first: Graph | None = self._cache.setdefault(("shared graph", graph), graph)
        return first


class _SweepBundle:
    def __init__(self, files: _Files, found: SweepFiles) -> None:
        suite, path, template = self._found = found
        self._files = files
        self._template = files.remembered("template", [template], lambda: Template(files.document(template)))
        keys = self._template.value_keys
        self._sweep = files.remembered(
            ("sweep", keys), [path], lambda: Sweep(files.read(path), lambda: files.tree.place(path), keys)
        )
        self.names = [f"{suite}.{test}" for test in self._sweep.tests]

    def origin(self, index: int) -> str:
        return f"case {quoted(self._sweep.ids[index])} of {self._files.tree.place(self._found.path)}"

    def graphs(self) -> Sequence[Graph | None]:
        return self._files.remembered("graphs", [self._found.path, self._found.template], self._fill_template)

    def former_names(self) -> Sequence[str | None]:
        return self._sweep.former_names

    def content(self, index: int) -> Hashable | None:
        template, cases = self._fingerprints
        case = cases.get(self._sweep.ids[index])
        return (template, case) if template and case else None

    def _fill_template(self) -> Sequence[Graph | None]:
        variants = self._sweep.variants.items()
        graphs = {variant: self._files.shared(self._template.graph(case)) for variant, case in variants}
        return [graphs[variant] for variant in self._sweep.variant_of_each]

    @cached_property
    def _fingerprints(self) -> tuple[bytes | None, dict[str, bytes | None]]:
        files, (_, path, template) = self._files, self._found
        cases = files.remembered("case fingerprints", [path], lambda: case_fingerprints(files.read(path)))
        return files.fingerprint(template), cases


class _SingleBundle:
    def __init__(self, files: _Files, found: SingleFiles) -> None:
        self._files = files
        self._found = found
        self.names = [found.name]

    def origin(self, index: int) -> str:
        return self._files.tree.place(self._found.path)

    def graphs(self) -> Sequence[Graph | None]:
        return self._files.remembered("graph", [self._found.path], self._read_graph)

    def former_names(self) -> Sequence[str | None]:
        files, path = self._files, self._found.metadata
        if path is None:
            return []
        return [files.remembered("former name", [path], lambda: former_name(files.document(path)))]

    def content(self, index: int) -> Hashable | None:
        return self._files.fingerprint(self._found.path)

    def _read_graph(self) -> Sequence[Graph | None]:
        try:
            return [self._files.shared(read_graph(self._files.document(self._found.path)))]
        except UnknownGraph:
            return []


_Bundle = _SweepBundle | _SingleBundle
"""Each answers with an item for each of its `names`, or with no items."""


class _BundleTree(NameSource):
    def __init__(self, place: str, bundles: Sequence[_Bundle]) -> None:
        super().__init__("bundles", place, [name for bundle in bundles for name in bundle.names])
        self._bundles = bundles
        if len(set(self.names)) < len(self.names):
            _locate(bundles)  # raises

    def graphs(self) -> Mapping[str, Graph]:
        return self._graphs

    def former_names(self) -> Mapping[str, str]:
        return self._former_names

    def content(self, name: str) -> Hashable | None:
        if name not in self._locations:
            return None
        bundle, index = self._locations[name]
        return bundle.content(index)

    @cached_property
    def _graphs(self) -> dict[str, Graph]:
        return self._by_name(lambda bundle: bundle.graphs())

    @cached_property
    def _former_names(self) -> dict[str, str]:
        return self._by_name(lambda bundle: bundle.former_names())

    @cached_property
    def _locations(self) -> dict[str, tuple[_Bundle, int]]:
        return _locate(self._bundles)

    def _by_name(self, ask: Callable[[_Bundle], Sequence[T | None]]) -> dict[str, T]:
        return {
            name: answer
            for bundle in self._bundles
            for name, answer in zip(bundle.names, ask(bundle), strict=False)
            if answer is not None
        }


def _locate(bundles: Sequence[_Bundle]) -> dict[str, tuple[_Bundle, int]]:
    locations: dict[str, tuple[_Bundle, int]] = {}
    for bundle in bundles:
        for index, name in enumerate(bundle.names):
            if name in locations:
                other, other_index = locations[name]
                raise TollintError(
                    f"{other.origin(other_index)} and {bundle.origin(index)} are both named {name}",
                    "rename one: the harness refuses to start on two tests with one name",
                )
            locations[name] = bundle, index
    return locations
