"""Works out what a change does to tests, by joining what the independent producers find."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tollint.diff.acceptance import Record
from tollint.diff.edits import edits_in, sole_effect
from tollint.diff.fingerprint import digest
from tollint.diff.model import Change, ComparedFile, Diff, FileDiff
from tollint.errors import TollintError
from tollint.names.known_tests import KnownTests
from tollint.project.arch_labels import changes_in_arch_labels
from tollint.project.code_changes import changes_in_test_code
from tollint.project.comparison import Comparison, status_of
from tollint.project.lost_tests import with_each_loss_once, without_duplicates, without_ported_tests
from tollint.project.producer import Contribution, LostTest
from tollint.project.records import added_records, lapsed_records, with_records
from tollint.project.rule_changes import changes_in_rule_files
from tollint.project.test_file_changes import changes_in_test_files
from tollint.project.unwatched import changes_in_settings
from tollint.syntax.toml import MAX_BYTES, decode_leniently
from tollint.tree.base import Tree, shown
from tollint.wording import phrase

PRODUCERS: Sequence[Callable[[Comparison], Contribution]] = (
    changes_in_rule_files,
    changes_in_arch_labels,
    changes_in_test_files,
    changes_in_test_code,
    changes_in_settings,
)


def diff_of(comparison: Comparison) -> Diff:
    """Return all that a change does to tests."""
    files: list[FileDiff] = []
    unreadable: dict[Path, str] = {}
    compared: dict[str, int] = {}
    test_sets: list[KnownTests] = []
    unjudged: set[Path] = set()
    test_code: set[Path] = set()
    lost: set[LostTest] = set()
    ported: set[str] = set()
    duplicates: set[str] = set()
    untouched = 0
    for produce in PRODUCERS:
        part = produce(comparison)
        files += part.files
        unreadable |= part.unreadable
        compared |= part.compared
        test_sets += part.tests
        unjudged.update(part.unjudged)
        test_code.update(part.test_code)
        lost.update(part.lost)
        ported.update(part.ported)
        duplicates.update(part.duplicates)
        untouched += part.untouched

    if duplicates:
        files = without_duplicates(files, duplicates)
    if ported and test_code:
        files = without_ported_tests(files, ported)
    if lost and test_code:
        files = with_each_loss_once(files, lost)
    files += _unreadable_files(comparison, unreadable)
    records = added_records(comparison.old, comparison.new, comparison.changed)
    files = with_records(files, records, comparison.new)
    files.sort(key=lambda file: file.badness)
    test_sets = list(dict.fromkeys(test_sets))
    if test_sets:
        compared["test"] = _count_tests(test_sets)
    return Diff(
        *_labels(comparison),
        files,
        edits_in(files),
        [*_remarks(comparison, test_sets), *_remarks_on_records(comparison, files, records)],
        compared,
        sorted(shown(path, comparison.start) for path in unjudged - test_code),
        untouched,
        sorted(shown(path, comparison.start) for path in test_code),
    )


def _unreadable_files(comparison: Comparison, reasons: Mapping[Path, str]) -> list[FileDiff]:
    files = []
    for path, why in reasons.items():
        file = ComparedFile(shown(path, comparison.start), status_of(comparison, path))
        change = Change(
            "undecided", cause="unreadable", reasons=[why], stamp=_stamp(comparison.new.tree, path)
        )
        files.append(FileDiff(file, [sole_effect(file, change)]))
    return files


def _stamp(tree: Tree, path: Path) -> str:
    """Return a text that changes along with a file or a submodule that cannot be compared."""
    if commit := tree.missing_submodules(path).get(path):
        return commit
    try:
        return digest(decode_leniently(tree.read(path, MAX_BYTES)).replace("\r\n", "\n"))
    except TollintError:
        return str(tree.folder_id(path) or "")


def _labels(comparison: Comparison) -> tuple[str, str]:
    """Name the old and the new side."""
    if comparison.is_of_two_files:
        [pair] = comparison.pairs
        return pair.earliest.shown, pair.latest.shown
    return comparison.old.tree.label, comparison.new.tree.label


def _count_tests(test_sets: Sequence[KnownTests]) -> int:
    """Count the tests of all sets, each once. A family of tests counts as one."""
    every = test_sets[0]
    if len(test_sets) > 1:
        every = KnownTests(list(dict.fromkeys(source for tests in test_sets for source in tests.sources)))
    return len(every.names) + len(every.families)


def _remarks(comparison: Comparison, test_sets: Sequence[KnownTests]) -> list[str]:
    """Return what the user should know about the name sources, as far as `--verbose` asks for it."""
    remarks: list[str] = []
    for tests in test_sets:
        remarks += comparison.workspace.names.joined(tests.sources, tests.unavailable).remarks
    for submodule in comparison.unrelated_submodules:
        remarks.append(
            f"the submodule {shown(submodule, comparison.start)} changed and was not compared, since this "
            "clone lacks it and nothing suggests that it holds rules or tests"
        )
    return list(dict.fromkeys(remarks))


def _remarks_on_records(
    comparison: Comparison, files: Sequence[FileDiff], records: Mapping[Path, Record]
) -> list[str]:
    """Tell an author who has accepted an edit why the gate still stops."""
    if comparison.paths:  # a record may be about other files
        return []
    lapsed = lapsed_records(files, records)
    template = "`{}` accepts an edit that has changed since, so that edit needs a new record"
    return [phrase(template, shown(path, comparison.start)) for path in lapsed]
