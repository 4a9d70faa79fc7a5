"""Compares what the tests' own files say about them, whatever the rules say. Each change is reported once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from tollint.diff.model import Change, GradeChange, Kind
from tollint.diff.outputs import pair_outputs
from tollint.diff.pairing import pair_tests
from tollint.grouping import group_by
from tollint.harness import ARCHS, arch_of, is_disabled
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Details, Facts, NameSource
from tollint.resolve.fate import why_locked
from tollint.rules.targets import Target, targets_for
from tollint.settings.model import Settings
from tollint.unknown_keys import differences


class FileChanges(NamedTuple):
    """What changed in the files that hold the tests."""

    by_file: Mapping[Path, Sequence[Change]]
    unjudged: Collection[Path]
    """The files in which the code or the inputs of tests changed."""
    struck: Collection[str] = ()
    """The C++ tests that are gone by name, and that were left to the reader of test code."""


_LAYOUT = ("graph", "case")
"""The inputs of a bundle that together make its graph."""

_InFile = tuple[Path, Change]


class _TestChange(NamedTuple):
    """The change of one test, and the file that caused it."""

    name: str
    old_name: str
    file: Path
    change: Change


def compare_tests(
    old: KnownTests, new: KnownTests, settings: Settings, test_code: Collection[Path]
) -> FileChanges:
    """Find the tests that were deleted, and compare each edited or renamed test with its former self.

    A test that was plainly struck from one of the files in `test_code` is left to the reader of test code,
    which can tell whether it lives on in another form.
    """
    deleted = list(_deleted(old, new))
    struck = {test.name for test in deleted if _is_struck_from(test_code, test.name, old, new)}
    found = [test for test in deleted if test.name not in struck]
    unjudged = set(_files_with_other_code(old, new))
    comparer = _Comparer(old, new, settings)
    for name, old_name in _edited_or_renamed(old, new).items():
        found += (_TestChange(name, old_name, *change) for change in comparer.changes(name, old_name))
        before, after = old.details(old_name), new.details(name)
        if before and after:
            is_laid_out_anew = _is_laid_out_anew(old, old_name, new, name)
            unjudged.update(_files_with_other_inputs(before, after, _LAYOUT if is_laid_out_anew else ()))

    by_file: dict[Path, list[Change]] = defaultdict(list)
    for group in group_by(found, lambda test: (test.file, repr(test.change))):
        group.sort(key=lambda test: test.name)
        tests = list(dict.fromkeys(test.name for test in group))
        renamed = {test.name: test.old_name for test in group if test.name != test.old_name}
        by_file[group[0].file].append(group[0].change._replace(tests=tests, renamed=renamed))
    return FileChanges(by_file, unjudged, struck)


def _deleted(old: KnownTests, new: KnownTests) -> Iterator[_TestChange]:
    """Yield the tests that could run and are gone, unless they are certain to have been renamed."""
    pairing = pair_tests(new, old)
    in_doubt = (pairing.renamed[name] for name in pairing.guessed)
    for name in set(pairing.removed).difference(pairing.added).union(in_doubt):
        did_load = not old.facts.get(name, Facts()).why_unloadable(needs_metadata=old.has_metadata)
        if did_load and not is_disabled(name) and (file := _file_of(old, name)):
            yield _TestChange(name, name, file, Change("dropped", cause="deleted"))


def _is_struck_from(files: Collection[Path], name: str, old: KnownTests, new: KnownTests) -> bool:
    """Tell whether the macro call that named a test has gone from one of some files."""
    return any(was.struck_from(name, now) in files for was, now in product(old.sources, new.sources))


def _edited_or_renamed(old: KnownTests, new: KnownTests) -> dict[str, str]:
    """Map the new name of each test whose files or name changed to its old name."""
    pairing = pair_tests(new, old)
    unpaired = {*pairing.added, *pairing.removed, *pairing.renamed.values()}
    old_stamps = _own_stamps(old, new)
    edited = {}
    for name, stamp in _own_stamps(new, old).items():
        if old_stamps.get(name, stamp) != stamp and name not in unpaired:
            edited[name] = name
    return edited | {name: was for name, was in pairing.renamed.items() if name not in pairing.guessed}


def _own_stamps(side: KnownTests, other: KnownTests) -> dict[str, object]:
    """Return the stamps of the tests in those sources that differ from the other side's."""
    stamps: dict[str, object] = {}
    for source in side.sources:
        if source not in other.sources:
            stamps.update(source.stamps())
    return stamps


def _files_with_other_code(old: KnownTests, new: KnownTests) -> Iterator[Path]:
    old_code = {path: code for source in old.sources for path, code in source.code().items()}
    for source in new.sources:
        for path, code in source.code().items():
            if old_code.get(path, code) is not code:
                yield path


def _is_laid_out_anew(old: KnownTests, old_name: str, new: KnownTests, name: str) -> bool:
    """Tell whether a bundle is written in another way, as when it is folded into a sweep, but is the same."""
    if old.content(old_name) == new.content(name):
        return False
    was, now = old.recipe(old_name), new.recipe(name)
    return bool(was and now and was.computes_the_same_as(now))


def _files_with_other_inputs(before: Details, after: Details, settled: Collection[str]) -> Iterator[Path]:
    """Yield the files in which a test's inputs changed, other than those that are `settled`.

    Its own file stands for parts that come or go.
    """
    if (before.inputs.keys() ^ after.inputs.keys()).difference(settled):
        yield after.file
    for part, (file, value) in after.inputs.items():
        if part not in settled and part in before.inputs and before.inputs[part].value != value:
            yield file


def _file_of(side: KnownTests, name: str) -> Path | None:
    """Return the file that holds a test, or None if only a log does, whose gaps prove nothing."""
    if details := side.details(name):
        return details.file
    for source in side.sources:
        if source.kind == "listing" and name in _labels(source):
            return source.file
    return None


@memoized
def _labels(source: NameSource) -> set[str]:
    return set(source.labels)


class _Comparer:
    """Compares single tests with their former selves."""

    def __init__(self, old: KnownTests, new: KnownTests, settings: Settings) -> None:
        self._old, self._new = old, new
        self._settings = settings.on_all_targets
        self._targets = targets_for([], self._settings)

    def changes(self, name: str, old_name: str) -> Iterator[_InFile]:
        """Yield the changes of one test. If it can no longer run, that is its only change."""
        before, after = self._old.facts.get(old_name, Facts()), self._new.facts.get(name, Facts())
        needs_metadata, file = self._old.has_metadata, _file_of(self._new, name)
        if file is None or is_disabled(old_name) or before.why_unloadable(needs_metadata=needs_metadata):
            return
        new_doubt = after.doubt if needs_metadata and not before.doubt else None
        if is_disabled(name):
            yield file, Change("dropped", cause="disabled")
        elif why := after.why_unloadable(needs_metadata=needs_metadata) or new_doubt:
            yield file, Change("dropped", cause="unloadable", reasons=[why])
        elif details := self._new.details(name):
            yield from _lost_comparisons(before, after, details)
            yield from self._arch_locks(before, after, details)
            if former := self._old.details(old_name):
                yield from self._withdrawn_claims(former, details)
                yield from self._unknown_keys(before, after, former, details)

    def _arch_locks(self, before: Facts, after: Facts, details: Details) -> Iterator[_InFile]:
        """Yield the targets that a test's metadata newly excludes, and those that it no longer does."""
        if before.only_arch == after.only_arch:
            return
        directions: list[tuple[Kind, Facts, Facts]] = [
            ("skipped", after, before),
            ("unskipped", before, after),
        ]
        for kind, locked, free in directions:
            targets = [
                target
                for target in self._targets_with(free.only_arch)
                if locked.is_locked_out_of(target.device) and not free.is_locked_out_of(target.device)
            ]
            if targets:
                arch = locked.only_arch or ""
                change = Change(
                    kind, cause="metadata", targets=targets, reasons=[why_locked(arch)], stamp=arch
                )
                yield details.metadata_file, change

    def _targets_with(self, arch: str | None) -> list[Target]:
        """List the targets, along with an arch that a lock names and tollint does not know."""
        if not arch or arch in ARCHS or self._settings.devices:
            return self._targets
        return [
            *self._targets,
            *(Target(arch, platform, arch) for platform in self._settings.platforms_in_use),
        ]

    def _withdrawn_claims(self, former: Details, details: Details) -> Iterator[_InFile]:
        archs = {arch_of(target.device) for target in self._targets}
        lost = []
        for claim in sorted(former.claims - details.claims):
            is_asked_for = claim.arch in archs or not self._settings.devices
            if is_asked_for and claim.platform in self._settings.platforms_in_use:
                lost.append(claim)
        file = former.claims_file if details.claims_file == details.file else details.claims_file
        for engine, claims in groupby(lost, lambda claim: claim.engine):
            targets = [Target(arch, platform, arch) for _, arch, platform in claims]
            yield file, Change("unclaimed", engine=engine, targets=targets)

    def _unknown_keys(
        self, before: Facts, after: Facts, former: Details, details: Details
    ) -> Iterator[_InFile]:
        files = {"metadata": details.metadata_file, "support": details.claims_file}
        for difference in differences(former.unread, details.unread, self._settings.descriptive_keys):
            if difference.key == "metadata.enforcement_level" and after.uncompared and not before.uncompared:
                continue  # it is reported as `uncompared`
            if difference.key == "golden" and details.has_golden_data:
                continue  # it is now a single graph, which cites no path
            if difference.key == "name generator" and after != Facts():
                continue  # it is ported to a bundle, which has its own name
            file = files.get(difference.key.partition(".")[0], details.file)
            yield file, Change("undecided", difference=difference)


def _lost_comparisons(before: Facts, after: Facts, details: Details) -> Iterator[_InFile]:
    """Yield the change of a test that compares nothing any more, or fewer of its outputs."""
    if before.uncompared:
        return
    if after.uncompared:
        yield (
            details.metadata_file,
            Change("uncompared", cause="enforcement-level", reasons=[after.uncompared]),
        )
    elif before.graph and after.graph:
        paired = pair_outputs(before.graph, after.graph).values()
        lost = [output.tensor for index, output in enumerate(before.graph.outputs) if index not in paired]
        if lost:
            yield details.file, Change("uncompared", cause="output", grades=GradeChange(tensors=sorted(lost)))
