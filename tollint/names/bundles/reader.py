"""Joins the bundles of a tree into one source of names."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.names.bundles.bundle import Bundle, BundleFiles, SingleBundle, SweepBundle
from tollint.names.bundles.layout import SweepFiles, find_bundles
from tollint.names.model import Claim, Details, Facts, LoadFault, NameSource
from tollint.progress import track
from tollint.source import Span
from tollint.tree.base import Tree

T = TypeVar("T")


def read_bundles(tree: Tree, root: Path, cache: dict[Hashable, Any]) -> NameSource:
    """Read the tests below `root`. A file whose content `cache` has seen, in any tree, is not read again."""
    files = BundleFiles(tree, cache)
    bundles = [
        SweepBundle(files, found) if isinstance(found, SweepFiles) else SingleBundle(files, found)
        for found in track(list(find_bundles(tree, root)), "reading bundles")
    ]
    return _BundleTree(tree.place(root), files, bundles)


class _BundleTree(NameSource):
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
            if fault := bundle.claims_fault:
                remarks.append(f"{fault}; until you correct it, the claims of its tests are unknown")
            if isinstance(bundle, SingleBundle) and (fault := bundle.unheeded_metadata_fault):
                remarks.append(f"{fault}; until you correct it, its test counts as having no metadata")
        return remarks

    @memoized
    def stamps(self) -> Mapping[str, Hashable]:
        return self._by_name(lambda bundle: [bundle.stamp] * len(bundle.names))

    def content(self, name: str) -> Hashable | None:
        bundle, index = self._locations.get(name, (None, 0))
        return bundle and bundle.content(index)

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
                doubt = (
                    facts.doubt if facts.doubt and (needs_metadata or _has_metadata_file(bundle)) else None
                )
                if why := facts.why_unloadable(needs_metadata=needs_metadata) or doubt:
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
        return dict(zip(self.names, chain.from_iterable(map(ask, self._bundles)), strict=True))


def _has_metadata_file(bundle: Bundle) -> bool:
    return isinstance(bundle, SingleBundle) and bundle.found.metadata is not None


def _locate(bundles: Sequence[Bundle]) -> dict[str, tuple[Bundle, int]]:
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
