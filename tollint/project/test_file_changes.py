"""The producer of the changes in the tests' own files: deleted tests, metadata, claims and graphs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, product
from pathlib import Path
from typing import cast

from tollint.diff.edits import sole_effect
from tollint.diff.model import Change, ComparedFile, FileDiff
from tollint.diff.pairing import pair_tests
from tollint.diff.test_files import FileChanges, compare_tests
from tollint.names.known_tests import KnownTests, family_stems
from tollint.names.model import Details
from tollint.project.compared_tests import find_sources, read_tests
from tollint.project.comparison import Comparison, SourceSet, judging_settings, source_set, status_of
from tollint.project.duplicates import removed_duplicates
from tollint.project.producer import Contribution, LostTest
from tollint.project.versions import Versions
from tollint.rules.targets import Target, targets_for
from tollint.settings.model import Settings
from tollint.tree.base import shown


def changes_in_test_files(comparison: Comparison) -> Contribution:
    """Compare the tests of every set of name sources that the change touches."""
    by_file: dict[Path, dict[str, Change]] = defaultdict(dict)
    unreadable: dict[Path, str] = {}
    unjudged: set[Path] = set()
    targets: list[Target] = []
    test_sets = []
    ported: set[str] = set()
    lost: set[LostTest] = set()
    twins_by_file: dict[Path, dict[str, str]] = defaultdict(dict)
    deleted_for_good: set[str] = set()
    for wanted, settings in _source_sets(comparison):
        if not find_sources(comparison, wanted).differ:
            continue
        tests = read_tests(comparison, wanted)
        unreadable |= tests.unreadable
        if not tests.changed:
            continue
        old, new = tests.changed
        test_sets.append(new)
        targets += targets_for([], settings.on_all_targets)
        found = compare_tests(old, new, settings, set(comparison.changed_code))
        ported.update(was for name, was in pair_tests(new, old).renamed.items() if name in new.facts)
        unjudged.update(found.unjudged)
        for path, changes in found.by_file.items():
            by_file[path] |= {repr(change): change for change in changes}  # several sets may share a file
        lost.update(_lost_tests(found, old))
        twins = removed_duplicates(comparison, old, new)
        deleted_for_good.update(name for name in pair_tests(new, old).removed if name not in twins)
        for name, twin in twins.items():
            twins_by_file[cast(Details, old.details(name)).file][name] = twin

    duplicates: set[str] = set()
    for path, change in _duplicate_changes(twins_by_file, deleted_for_good):
        by_file[path][repr(change)] = change
        duplicates.update(change.tests)

    files = []
    for path, distinct in by_file.items():
        status = status_of(comparison, path)
        file = ComparedFile(shown(path, comparison.start), status, targets=list(dict.fromkeys(targets)))
        files.append(FileDiff(file, [sole_effect(file, change) for change in distinct.values()]))
    return Contribution(
        files, unreadable, test_sets, unjudged=unjudged, lost=lost, ported=ported, duplicates=duplicates
    )


def _duplicate_changes(
    twins_by_file: Mapping[Path, Mapping[str, str]], deleted_for_good: set[str]
) -> Iterator[tuple[Path, Change]]:
    """Yield a change for each file that lost exact duplicates.

    A name is left out if another set of sources lost a test of that name which has no twin.
    """
    for path, twins in twins_by_file.items():
        names = sorted(twins.keys() - deleted_for_good)
        if names:
            duplicate_of = {name: twins[name] for name in names}
            yield path, Change("removed", names, cause="duplicate", duplicate_of=duplicate_of)


def _lost_tests(found: FileChanges, old: KnownTests) -> Iterator[LostTest]:
    """Yield each C++ test that is deleted or disabled, if only in some builds."""
    old_names = {name: name for name in found.struck}
    for change in chain.from_iterable(found.by_file.values()):
        if change.kind == "dropped" or (change.difference and change.difference.key == "DISABLED_"):
            old_names |= {name: change.renamed.get(name, name) for name in change.tests}
    for name, old_name in old_names.items():
        labels = [old_name, *(f"{head}*{tail}" for head, tail in family_stems(old_name))]
        lines = [line for source, label in product(old.sources, labels) for line in source.lines_of(label)]
        if lines:
            yield LostTest(name, old_name, frozenset(lines))


def _source_sets(comparison: Comparison) -> list[tuple[SourceSet, Settings]]:
    """List the sets of name sources that the settings name, each with the settings that judge its tests.

    Those are the project's own, unless the user named paths, and any that the settings give a rule file.
    """
    owners: list[Versions | None] = list(comparison.pairs)
    if not comparison.paths:
        owners.append(None)
    distinct: dict[tuple[SourceSet, tuple[str, ...]], tuple[SourceSet, Settings]] = {}
    for owner in owners:
        wanted, settings = source_set(comparison, owner), judging_settings(comparison, owner)
        distinct.setdefault((wanted, tuple(settings.descriptive_keys)), (wanted, settings))
    return list(distinct.values())
