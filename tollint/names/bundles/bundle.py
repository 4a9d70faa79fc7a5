"""One sweep or single graph. Each method answers for one of its tests, or with an item for each."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from tollint.names.bundles.documents import decode_or_none, fingerprint, why_unreadable
from tollint.names.bundles.graph import UnloadableError, oddities, read_graph
from tollint.names.bundles.layout import SingleFiles, SweepFiles
from tollint.names.bundles.metadata import (
    former_name,
    input_fingerprint,
    metadata_facts,
    unknown_metadata_keys,
)
from tollint.names.bundles.support import (
    SingleSupport,
    SweepSupport,
    single_claims,
    sweep_claims,
    unknown_support_keys,
)
from tollint.names.bundles.sweep import Sweep, WholeSweep
from tollint.names.bundles.template import Template
from tollint.names.model import Claim, Details, Facts, Graph, Input
from tollint.tree.base import MIB, Tree
from tollint.unknown_keys import UnknownKey
from tollint.wording import quoted

T = TypeVar("T")

_LARGEST_FILE = 128 * MIB


class BundleFiles:
    """Reads a tree's files. What follows from a file's content is shared with every other tree."""

    def __init__(self, tree: Tree, cache: dict[Hashable, Any]) -> None:
        self.tree = tree
        self._cache = cache

    def read(self, path: Path) -> bytes:
        return self.tree.read(path, _LARGEST_FILE)

    def ids(self, *paths: Path | None) -> tuple[Hashable, ...]:
        return tuple(path and self.tree.content_id(path) for path in paths)

    def remembered(self, what: Hashable, paths: Sequence[Path | None], work_out: Callable[[], T]) -> T:
        """Work out, once, what follows from the content of these files alone."""
        key = (what, *self.ids(*paths))
        if key not in self._cache:
            self._cache[key] = work_out()
        result: T = self._cache[key]
        return result

    def document(self, path: Path | None) -> object:
        """Decode a small file. None if it is absent or no JSON."""
        return path and self.remembered("document", [path], lambda: decode_or_none(self.read(path)))

    def fault(self, path: Path | None, form: object) -> str | None:
        """Name a file and say why it is not JSON of some type. None if it is, or if there is no file."""
        if path is None:
            return None
        cause = self.remembered(form, [path], lambda: why_unreadable(self.read(path), form))
        return cause and f"{self.tree.place(path)}: {cause}"

    def fingerprint(self, path: Path) -> bytes | None:
        document = self.document(path)
        return (
            None
            if document is None
            else self.remembered("fingerprint", [path], lambda: fingerprint(document))
        )

    def oddities(self, path: Path) -> dict[str, UnknownKey]:
        return self.remembered("oddities", [path], lambda: oddities(self.document(path)))

    def golden_inputs(self, golden: Sequence[Path]) -> dict[str, Input]:
        """Name each file of a test's golden data by the part of its name that a rename keeps."""
        inputs: dict[str, Input] = {}
        for file in golden:
            part = f"golden {file.name.rpartition('.tensor')[2]}"
            inputs[str(file) if part in inputs else part] = Input(file, self.tree.content_id(file))
        return inputs

    def with_graph(self, facts: Facts, read: Callable[[], Graph]) -> Facts:
        """Add a graph to some facts, or why there is none. All equal facts become one object."""
        try:
            facts = facts._replace(graph=read())
        except UnloadableError as error:
            facts = facts._replace(load_fault=error.args[0])
        first: Facts = self._cache.setdefault(("facts", facts), facts)
        return first


class SweepBundle:
    def __init__(self, files: BundleFiles, found: SweepFiles) -> None:
        self.found = found
        self._files = files
        path = found.path
        template = files.remembered(
            "template", [found.template], lambda: Template(files.document(found.template))
        )
        asked = template.values_read, template.values_needed
        sweep = files.remembered(
            asked, [path], lambda: Sweep(files.read(path), lambda: files.tree.place(path), *asked)
        )
        self.names = [f"{found.suite}.{test}" for test in sweep.tests]
        self.ids, self.former_names = sweep.ids, sweep.former_names

        def fill() -> list[Facts]:
            facts = {
                variant: files.with_graph(
                    metadata_facts(case.get("metadata")), partial(template.graph, case, sweep.version)
                )
                for variant, case in sweep.variants.items()
            }
            return [facts[variant] for variant in sweep.variant_of_each]

        self.facts = files.remembered("facts", [path, found.template], fill)
        self.has_metadata = not all(facts.metadata_fault for facts in self.facts)

    def origin(self, index: int) -> str:
        return f"case {quoted(self.ids[index])} of {self._files.tree.place(self.found.path)}"

    def faulty_file(self, index: int) -> Path:
        return (
            self.found.template
            if "its template is" in (self.facts[index].load_fault or "")
            else self.found.path
        )

    @cached_property
    def stamp(self) -> Hashable:
        _, path, template, support, golden = self.found
        return self._files.ids(path, template, support, *golden)

    @cached_property
    def claims(self) -> Sequence[frozenset[Claim]]:
        by_id = sweep_claims(self._files.document(self.found.support))
        return [by_id.get(case, frozenset()) for case in self.ids]

    @property
    def claims_fault(self) -> str | None:
        return self._files.fault(self.found.support, SweepSupport)

    @cached_property
    def _whole(self) -> WholeSweep:
        return self._files.remembered(
            "whole", [self.found.path], lambda: WholeSweep(self._files.read(self.found.path))
        )

    def content(self, index: int) -> Hashable | None:
        template, case = (
            self._files.fingerprint(self.found.template),
            self._whole.fingerprint(self.ids[index]),
        )
        return (template, case) if template and case else None

    def details(self, index: int) -> Details:
        files, (_, path, template, support, golden), case = self._files, self.found, self.ids[index]
        graph, cited = self.facts[index].graph, self._whole.golden_path(case)
        data = [file for file in golden if path.parent / cited in (file, file.parent)] if cited else []
        data = [file for file in golden if file.parent == data[0].parent] if data else []
        unread = self._whole.unread(case) | unknown_support_keys(files.document(support))
        inputs = {
            "graph": Input(template, files.fingerprint(template)),
            "case": Input(path, self._whole.fingerprint(case)),
            "seed": Input(path, input_fingerprint(self._whole.metadata(case))),
            **files.golden_inputs([file for file in golden if case in file.parts or file in data]),
        }
        return Details(
            path,
            path,
            support or path,
            self.claims[index],
            unread | _golden_keys(data) | files.oddities(template),
            inputs,
            [
                (case, files.fingerprint(template)),
                (case, self._whole.fingerprint(case), graph and graph.nodes),
            ],
            has_golden_data=bool(data),
        )


class SingleBundle:
    def __init__(self, files: BundleFiles, found: SingleFiles) -> None:
        self.found = found
        self._files = files
        self.names = self.ids = [found.name]
        metadata = files.document(found.metadata)
        self.former_names = [former_name(metadata)]
        facts = metadata_facts(metadata)
        self.has_metadata = not facts.metadata_fault
        if not found.golden:  # only golden data needs metadata
            facts = facts._replace(metadata_fault=None)
        elif facts.metadata_fault and _has_pointer(found.golden):
            doubt = facts.metadata_fault + ", which the harness needs once the golden data is pulled"
            facts = facts._replace(metadata_fault=None, doubt=doubt)
        elif found.metadata:
            facts = facts._replace(load_fault=facts.metadata_fault)

        def read() -> Facts:
            return files.with_graph(facts, lambda: read_graph(decode_or_none(files.read(found.path))))

        self.facts = [files.remembered(facts, [found.path], read)]

    def origin(self, index: int) -> str:
        return self._files.tree.place(self.found.path)

    def faulty_file(self, index: int) -> Path:
        return self.found.metadata if self.found.metadata and self.facts[index].graph else self.found.path

    @cached_property
    def stamp(self) -> Hashable:
        _, path, metadata, support, golden = self.found
        return self._files.ids(path, metadata, support, *golden)

    @cached_property
    def claims(self) -> Sequence[frozenset[Claim]]:
        return [single_claims(self._files.document(self.found.support))]

    @property
    def claims_fault(self) -> str | None:
        return self._files.fault(self.found.support, SingleSupport)

    @property
    def unheeded_metadata_fault(self) -> str | None:
        """Why its metadata cannot be read, if the test counts as loading all the same."""
        return None if self.found.golden else self._files.fault(self.found.metadata, dict)

    def content(self, index: int) -> Hashable | None:
        return self._files.fingerprint(self.found.path)

    def details(self, index: int) -> Details:
        files, (_, path, metadata, support, golden), graph = self._files, self.found, self.facts[index].graph
        unread = unknown_metadata_keys(files.document(metadata)) | unknown_support_keys(
            files.document(support)
        )
        unread |= _golden_keys(golden) | files.oddities(path)
        inputs = {
            "graph": Input(path, self.content(index)),
            "seed": Input(metadata or path, input_fingerprint(files.document(metadata))),
            **files.golden_inputs(golden),
        }
        likenesses = [(path.name, graph and graph.nodes)]
        return Details(
            path,
            metadata or path,
            support or path,
            self.claims[index],
            unread,
            inputs,
            likenesses,
            bool(golden),
        )


def _has_pointer(golden: Sequence[Path]) -> bool:
    return any(file.suffix == ".dvc" for file in golden)


def _golden_keys(golden: Sequence[Path]) -> dict[str, UnknownKey]:
    """Fewer files are a risk. A pointer stands for any number of them."""
    amount = math.inf if _has_pointer(golden) else len(golden)
    return {"golden files": UnknownKey([file.name for file in golden], risk=-amount)} if golden else {}


Bundle = SweepBundle | SingleBundle
