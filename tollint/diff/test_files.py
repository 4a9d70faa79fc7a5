"""What a change does to tests through their own files, whatever the rules say. Each is reported once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from tollint.diff.model import Change, Kind
from tollint.diff.outputs import pair_outputs
from tollint.diff.pairing import pair_tests
from tollint.grouping import group_by
from tollint.harness import ARCHS, arch_of, is_disabled
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Details, Facts, NameSource
from tollint.rules.targets import Target, targets_for
from tollint.settings.model import Settings
from tollint.unknown_keys import differences


class FactChanges(NamedTuple):
    by_file: Mapping[Path, Sequence[Change]]
    unjudged: Collection[Path]
    """The files in which the code or the inputs of tests changed."""


class _Located(NamedTuple):
    file: Path
    change: Change


def compare_tests(old: KnownTests, new: KnownTests, settings: Settings) -> FactChanges:
    _, renamed, added, removed = pair_tests(new, old)
    stamps, others = _own_stamps(old, new), {*added, *removed, *renamed.values()}
    edited = (label for label, stamp in _own_stamps(new, old).items() if stamps.get(label, stamp) != stamp)
    pairs = {label: label for label in edited if label not in others} | renamed

    found = [(name, name, one) for name in set(removed).difference(added) for one in _deleted(old, name)]
    unjudged: set[Path] = set()
    comparer = _Comparer(old, new, settings)
    for now, was in pairs.items():
        found += ((now, was, one) for one in comparer.changes(now, was))
        before, after = old.details(was), new.details(now)
        if before and after:
            unjudged.update(_files_with_other_inputs(before, after))
    code = [{path: text for one in side.sources for path, text in one.code().items()} for side in (old, new)]
    unjudged.update(path for path, text in code[1].items() if code[0].get(path, text) is not text)

    by_file: dict[Path, list[Change]] = defaultdict(list)
    for group in group_by(found, lambda one: (one[2].file, repr(one[2].change))):
        file, change = group[0][2]
        names = {now: was for now, was, _ in sorted(group, key=lambda one: one[0])}
        by_file[file].append(
            replace(change, tests=list(names), renamed={n: w for n, w in names.items() if n != w})
        )
    for former, source in product(old.sources, new.sources):
        if former not in new.sources and source not in old.sources:
            for file, difference in source.stray_changes(former):
                by_file[file].append(Change("undecided", difference=difference))
    return FactChanges(by_file, unjudged)


def _files_with_other_inputs(before: Details, after: Details) -> Iterator[Path]:
    """Yield the files in which a test's inputs changed. Its own file stands for parts that come or go."""
    if before.inputs.keys() != after.inputs.keys():
        yield after.file
    for part, (file, value) in after.inputs.items():
        if part in before.inputs and before.inputs[part].value != value:
            yield file


def _own_stamps(side: KnownTests, other: KnownTests) -> dict[str, object]:
    own = (source for source in side.sources if source not in other.sources)
    return {label: stamp for source in own for label, stamp in source.stamps().items()}


def _file_of(side: KnownTests, name: str) -> Path | None:
    """Give the file that holds a test. None if only a log does, whose gaps prove nothing."""
    if details := side.details(name):
        return details.file
    return next((one.file for one in side.sources if one.kind == "listing" and name in _labels(one)), None)


@memoized
def _labels(source: NameSource) -> set[str]:
    return set(source.labels)


def _deleted(old: KnownTests, name: str) -> Iterator[_Located]:
    did_load = not old.facts.get(name, Facts()).why_unloadable(needs_metadata=old.has_metadata)
    if did_load and not is_disabled(name) and (file := _file_of(old, name)):
        yield _Located(file, Change("dropped", cause="deleted"))


class _Comparer:
    def __init__(self, old: KnownTests, new: KnownTests, settings: Settings) -> None:
        self.old = old
        self.new = new
        self.settings = settings.on_all_targets
        self.targets = targets_for([], self.settings)

    def changes(self, now: str, was: str) -> Iterator[_Located]:
        """Compare a test with its former self. One that cannot run gets only that said of it."""
        before, after = self.old.facts.get(was, Facts()), self.new.facts.get(now, Facts())
        needs_metadata, file = self.old.has_metadata, _file_of(self.new, now)
        if file is None or is_disabled(was) or before.why_unloadable(needs_metadata=needs_metadata):
            return
        doubt = after.doubt if needs_metadata and not before.doubt else None
        if is_disabled(now):
            yield _Located(file, Change("dropped", cause="disabled"))
        elif why := after.why_unloadable(needs_metadata=needs_metadata) or doubt:
            yield _Located(file, Change("dropped", cause="unloadable", reasons=[why]))
        elif details := self.new.details(now):
            former = self.old.details(was)
            yield from self._comparison(before, after, details)
            yield from self._locks(before, after, details)
            if former:
                yield from self._claims(former, details)
                yield from self._unread(before, after, former, details)

    def _comparison(self, before: Facts, after: Facts, details: Details) -> Iterator[_Located]:
        if before.uncompared:
            return
        if after.uncompared:
            change = Change("uncompared", cause="enforcement-level", reasons=[after.uncompared])
            yield _Located(details.metadata_file, change)
        elif before.graph and after.graph:
            paired = pair_outputs(before.graph, after.graph).values()
            if lost := [output.tensor for at, output in enumerate(before.graph.outputs) if at not in paired]:
                yield _Located(details.file, Change("uncompared", cause="output", tensors=sorted(lost)))

    def _locks(self, before: Facts, after: Facts, details: Details) -> Iterator[_Located]:
        sides: list[tuple[Kind, Facts, Facts]] = [("skipped", after, before), ("unskipped", before, after)]
        for kind, one, other in sides if before.only_arch != after.only_arch else ():
            targets = [
                t
                for t in self._targets_with(other.only_arch)
                if one.is_locked_out_of(t.device) and not other.is_locked_out_of(t.device)
            ]
            if targets:
                reasons = [f"its metadata allows only {one.only_arch}"]
                yield _Located(
                    details.metadata_file, Change(kind, cause="metadata", targets=targets, reasons=reasons)
                )

    def _targets_with(self, arch: str | None) -> list[Target]:
        """List the targets, along with an arch that a lock names and tollint does not know."""
        if not arch or arch in ARCHS or self.settings.devices:
            return self.targets
        return [*self.targets, *(Target(arch, platform, arch) for platform in self.settings.platforms_in_use)]

    def _claims(self, former: Details, details: Details) -> Iterator[_Located]:
        archs = {arch_of(target.device) for target in self.targets}
        is_narrowed = bool(self.settings.devices)
        lost = [
            claim
            for claim in sorted(former.claims - details.claims)
            if claim.platform in self.settings.platforms_in_use and (claim.arch in archs or not is_narrowed)
        ]
        file = former.claims_file if details.claims_file == details.file else details.claims_file
        for engine, claims in groupby(lost, lambda claim: claim.engine):
            targets = [Target(arch, platform, arch) for _, arch, platform in claims]
            yield _Located(file, Change("unclaimed", engine=engine, targets=targets))

    def _unread(self, before: Facts, after: Facts, former: Details, details: Details) -> Iterator[_Located]:
        for difference in differences(former.unread, details.unread, self.settings.descriptive_keys):
            part = difference.key.partition(".")[0]
            if difference.key == "metadata.enforcement_level" and after.uncompared and not before.uncompared:
                continue  # it is reported as `uncompared`
            if difference.key == "name generator" and after != Facts():
                continue  # it is ported to a bundle, which has its own name
            file = {"metadata": details.metadata_file, "support": details.claims_file}.get(part, details.file)
            yield _Located(file, Change("undecided", difference=difference))
