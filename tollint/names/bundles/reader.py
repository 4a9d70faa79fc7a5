"""Reads each sweep and single graph of a bundle tree, and joins them into one source of names."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.names.bundles.documents import decode_or_none, fingerprint, why_unreadable
from tollint.names.bundles.graph import (
    TEMPLATE_FAULTS,
    Template,
    UnloadableError,
    in_plain_form,
    oddities,
    read_graph,
)
from tollint.names.bundles.layout import SingleFiles, SweepFiles, find_bundles
from tollint.names.bundles.metadata import (
    SingleSupport,
    SweepSupport,
    former_name,
    input_fingerprint,
    metadata_facts,
    single_claims,
    sweep_claims,
    unknown_metadata_keys,
    unknown_support_keys,
)
from tollint.names.bundles.sweep import Sweep, WholeSweep
from tollint.names.model import (
    Claim,
    Details,
    Facts,
    Graph,
    Ingredients,
    Input,
    LoadFault,
    NameSource,
    Recipe,
)
from tollint.progress import track
from tollint.source import Span
from tollint.tree.base import MIB, Tree
from tollint.unknown_keys import UnknownKey
from tollint.wording import quoted

T = TypeVar("T")

_LARGEST_FILE = 128 * MIB


class BundleFiles:
    """Reads a tree's bundle files, and shares the results with any tree that has the same content."""

    def __init__(self, tree: Tree, cache: dict[Hashable, Any]) -> None:
        self.tree = tree
        self._cache = cache

    def read(self, path: Path) -> bytes:
        return self.tree.read(path, _LARGEST_FILE)

    def ids(self, *paths: Path | None) -> tuple[Hashable, ...]:
        return tuple(path and self.tree.content_id(path) for path in paths)

    def remembered(self, what: Hashable, paths: Sequence[Path | None], work_out: Callable[[], T]) -> T:
        """Return the result of `work_out`, which is called only once for the content of these files."""
        return self.once((what, *self.ids(*paths)), work_out)

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Return the result of `work_out`, which is called only once for a key."""
        if key not in self._cache:
            self._cache[key] = work_out()
        result: T = self._cache[key]
        return result

    def document(self, path: Path | None) -> object:
        """Decode a small file. None if it is absent or no JSON."""
        return path and self.remembered("document", [path], lambda: decode_or_none(self.read(path)))

    def template(self, path: Path) -> Template:
        """Read a sweep's template. The sweeps of several tiers often have copies of one, and share it."""

        def read() -> Template:
            content = self.read(path)
            return self.once(("text of a template", content), lambda: Template(decode_or_none(content)))

        return self.remembered("template", [path], read)

    def fault(self, path: Path | None, form: object) -> str | None:
        """Name a file and say why it is not JSON of some type. None if it is, or if there is no file."""
        if path is None:
            return None
        cause = self.remembered(form, [path], lambda: why_unreadable(self.read(path), form))
        return cause and f"{self.tree.place(path)}: {cause}"

    def fingerprint(self, path: Path) -> bytes | None:
        """Return the hash of a JSON file's value, or None if it is no JSON."""
        document = self.document(path)
        if document is None:
            return None
        return self.remembered("fingerprint", [path], lambda: fingerprint(document))

    def oddities(self, path: Path) -> dict[str, UnknownKey]:
        return self.remembered("oddities", [path], lambda: oddities(self.document(path)))

    def golden_inputs(self, golden: Sequence[Path]) -> dict[str, Input]:
        """Name each file of a test's golden data by the part of its name that a rename keeps."""
        inputs: dict[str, Input] = {}
        for file in golden:
            part = f"golden {file.name.rpartition('tensor')[2]}"
            inputs[str(file) if part in inputs else part] = Input(file, self.tree.content_id(file))
        return inputs

    def with_graph(self, facts: Facts, read: Callable[[], Graph]) -> Facts:
        """Return a test's facts with its graph added, or with the reason why it has none."""
        try:
            facts = facts._replace(graph=read())
        except UnloadableError as error:
            facts = facts._replace(load_fault=error.args[0])
        first: Facts = self._cache.setdefault(("facts", facts), facts)
        return first


class SweepBundle:
    """One sweep. Each method answers for the test at an index, or with an item for each test."""

    def __init__(self, files: BundleFiles, found: SweepFiles) -> None:
        self.found = found
        self._files = files
        path = found.path
        self._template = template = files.template(found.template)
        asked = template.values_read, template.values_needed
        sweep = files.remembered(
            asked, [path], lambda: Sweep(files.read(path), lambda: files.tree.place(path), *asked)
        )
        self.names = [f"{found.suite}.{test}" for test in sweep.tests]
        self.ids, self.former_names = sweep.ids, sweep.former_names

        def facts_of(case: dict[str, Any]) -> Facts:
            facts = metadata_facts(case.get("metadata"))
            return files.with_graph(facts, partial(template.graph, case, sweep.version))

        def fill() -> list[Facts]:
            facts = {
                variant: files.once((template, repr(sweep.version), variant), partial(facts_of, case))
                for variant, case in sweep.variants.items()
            }
            return [facts[variant] for variant in sweep.variant_of_each]

        self.facts = files.remembered("facts", [path, found.template], fill)
        self.has_metadata = not all(facts.metadata_fault for facts in self.facts)

    def origin(self, index: int) -> str:
        """Name the case and its file, for a message."""
        return f"case {quoted(self.ids[index])} of {self._files.tree.place(self.found.path)}"

    def faulty_file(self, index: int) -> Path:
        """Return the file to blame for a test that does not load."""
        if self.facts[index].load_fault in TEMPLATE_FAULTS:
            return self.found.template
        return self.found.path

    @cached_property
    def stamp(self) -> Hashable:
        """A value that changes whenever one of the sweep's files does."""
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

    @cached_property
    def _template_fingerprint(self) -> bytes | None:
        return self._files.fingerprint(self.found.template)

    def content(self, index: int) -> Hashable | None:
        """Return a value that is equal for two tests that compute the same thing, or None if unknown."""
        template = self._template_fingerprint
        case = self._whole.fingerprint(self.ids[index])
        return (template, case) if template and case else None

    def ingredients(self, index: int) -> Ingredients:
        case, whole = self.ids[index], self._whole
        return Ingredients(
            self._template_fingerprint, whole.fingerprint(case), fingerprint(whole.metadata(case))
        )

    def recipe(self, index: int) -> Recipe | None:
        case, whole = self.ids[index], self._whole
        return _recipe(whole.graph(case, self._template), self.ingredients(index), whole.metadata(case))

    def _golden_data(self, case: str) -> list[Path]:
        """List the files in the folder of golden data that a case cites, by the folder or by a file in it."""
        cited = self._whole.golden_path(case)
        if not cited:
            return []
        cited_path = self.found.path.parent / cited
        for file in self.found.golden:
            if cited_path in (file, file.parent):
                return [other for other in self.found.golden if other.parent == file.parent]
        return []

    def details(self, index: int) -> Details:
        files = self._files
        _, path, template, support, golden = self.found
        case = self.ids[index]
        graph = self.facts[index].graph
        data = self._golden_data(case)
        unread = self._whole.unread(case) | unknown_support_keys(files.document(support))
        inputs = {
            "graph": Input(template, self._template_fingerprint),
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
                (case, self._template_fingerprint),
                (case, self._whole.fingerprint(case), graph and graph.nodes),
            ],
            has_golden_data=bool(data),
        )


class SingleBundle:
    """One single graph. It has the methods of `SweepBundle`, for its one test."""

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
        """The reason why the test's metadata cannot be read, if the harness loads the test all the same."""
        return None if self.found.golden else self._files.fault(self.found.metadata, dict)

    def content(self, index: int) -> Hashable | None:
        return self._files.fingerprint(self.found.path)

    def ingredients(self, index: int) -> Ingredients:
        return Ingredients(self.content(index), None, fingerprint(self._files.document(self.found.metadata)))

    def recipe(self, index: int) -> Recipe | None:
        graph, metadata = map(self._files.document, (self.found.path, self.found.metadata))
        return _recipe(graph, self.ingredients(index), metadata)

    def details(self, index: int) -> Details:
        files = self._files
        _, path, metadata, support, golden = self.found
        graph = self.facts[index].graph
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


def _recipe(graph: Any, ingredients: Ingredients, metadata: object) -> Recipe | None:
    """Return the recipe of a test, or None if its graph or its metadata cannot be told from others."""
    plain = in_plain_form(graph)
    of_graph = plain and fingerprint(plain)
    template, values, of_metadata = ingredients
    if not (of_graph and of_metadata):
        return None
    title = fingerprint(graph.get("name"))
    return Recipe(of_graph, template, values, input_fingerprint(metadata), of_metadata, title)


def _has_pointer(golden: Sequence[Path]) -> bool:
    """Tell whether some golden data is only a DVC pointer, whose files are not in git."""
    return any(file.suffix == ".dvc" for file in golden)


def _golden_keys(golden: Sequence[Path]) -> dict[str, UnknownKey]:
    """Return a test's files of golden data as an unknown key, so that a diff reports their loss.

    A DVC pointer stands for any number of files.
    """
    amount = math.inf if _has_pointer(golden) else len(golden)
    return {"golden files": UnknownKey([file.name for file in golden], risk=-amount)} if golden else {}


Bundle = SweepBundle | SingleBundle


def read_bundles(tree: Tree, root: Path, cache: dict[Hashable, Any]) -> NameSource:
    """Read the tests below `root`. A file whose content `cache` has seen, in any tree, is not read again."""
    files = BundleFiles(tree, cache)
    bundles = [
        SweepBundle(files, found) if isinstance(found, SweepFiles) else SingleBundle(files, found)
        for found in track(list(find_bundles(tree, root)), "reading bundles")
    ]
    return _BundleTree(tree.place(root), files, bundles)


class _BundleTree(NameSource):
    """The tests of all the bundles below one root."""

    def __init__(self, place: str, files: BundleFiles, bundles: Sequence[Bundle]) -> None:
        super().__init__("bundles", place, [name for bundle in bundles for name in bundle.names])
        self._files = files
        self._bundles = bundles
        if len(set(self.names)) < len(self.names):
            _locate(bundles)  # raises

    @memoized
    def facts(self) -> Mapping[str, Facts]:
        return self._by_name(lambda bundle: bundle.facts)

    def has_metadata(self) -> bool:
        return any(bundle.has_metadata for bundle in self._bundles)

    @memoized
    def former_names(self) -> Mapping[str, str]:
        return {name: was for name, was in self._by_name(lambda bundle: bundle.former_names).items() if was}

    @memoized
    def claims(self) -> Mapping[str, frozenset[Claim]]:
        known: dict[str, frozenset[Claim]] = {}
        for bundle in self._bundles:
            if not bundle.claims_fault:
                known.update(zip(bundle.names, bundle.claims, strict=True))
        return known

    @memoized
    def unreadable_files(self) -> Sequence[str]:
        remarks = []
        for bundle in self._bundles:
            fault = bundle.claims_fault
            if fault:
                remarks.append(f"{fault}; until you correct it, the claims of its tests are unknown")
            fault = bundle.unheeded_metadata_fault if isinstance(bundle, SingleBundle) else None
            if fault:
                remarks.append(f"{fault}; until you correct it, its test counts as having no metadata")
        return remarks

    @memoized
    def stamps(self) -> Mapping[str, Hashable]:
        return self._by_name(lambda bundle: [bundle.stamp] * len(bundle.names))

    def content(self, name: str) -> Hashable | None:
        bundle, index = self._locations.get(name, (None, 0))
        return bundle and bundle.content(index)

    def ingredients(self, name: str) -> Ingredients | None:
        bundle, index = self._locations.get(name, (None, 0))
        return bundle.ingredients(index) if bundle else None

    def recipe(self, name: str) -> Recipe | None:
        bundle, index = self._locations.get(name, (None, 0))
        return bundle.recipe(index) if bundle else None

    def details(self, label: str) -> Details | None:
        bundle, index = self._locations.get(label, (None, 0))
        return bundle.details(index) if bundle else None

    @memoized
    def load_faults(self) -> Sequence[LoadFault]:
        needs_metadata = self.has_metadata()
        reasons: dict[Path, dict[str, str]] = defaultdict(dict)
        first_ids: dict[Path, str] = {}
        for bundle in self._bundles:
            for index, facts in enumerate(bundle.facts):
                why = facts.why_unloadable(needs_metadata=needs_metadata)
                if not why and facts.doubt and (needs_metadata or _has_metadata_file(bundle)):
                    why = facts.doubt
                if why:
                    file = bundle.faulty_file(index)
                    reasons[file][bundle.names[index]] = why
                    first_ids.setdefault(file, f'"{bundle.ids[index]}"')
        faults = []
        for file, some in reasons.items():
            text = self._files.read(file).decode("utf-8-sig", "replace")
            at = text.find(first_ids[file])
            span = Span(at, at + len(first_ids[file])) if at >= 0 else Span(0, 1)
            faults.append(LoadFault(text, span, file, some))
        return faults

    @cached_property
    def _locations(self) -> dict[str, tuple[Bundle, int]]:
        return _locate(self._bundles)

    def _by_name(self, ask: Callable[[Bundle], Sequence[T]]) -> dict[str, T]:
        """Return, by test name, the items that `ask` returns for each bundle."""
        return dict(zip(self.names, chain.from_iterable(map(ask, self._bundles)), strict=True))


def _has_metadata_file(bundle: Bundle) -> bool:
    return isinstance(bundle, SingleBundle) and bundle.found.metadata is not None


def _locate(bundles: Sequence[Bundle]) -> dict[str, tuple[Bundle, int]]:
    """Return the bundle and the index of each test, or raise an error if two tests have one name."""
    locations: dict[str, tuple[Bundle, int]] = {}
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
