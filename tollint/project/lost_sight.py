"""The producer of the edits of settings that take tests out of tollint's sight.

A diff looks wherever either side's settings say, so such an edit hides nothing in its own change. It would
hide all later ones. So the new files are viewed through both sides' settings, and the two views compared.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.diff.edits import sole_effect
from tollint.diff.model import Change, ComparedFile, FileDiff
from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.names.known_tests import KnownTests
from tollint.project.comparison import Comparison, test_code_of
from tollint.project.name_sources import SourceSpec
from tollint.project.producer import Contribution
from tollint.project.snapshot import Snapshot
from tollint.project.test_file_changes import status_of
from tollint.settings.model import SOURCE_FIELDS, Settings, SourceField
from tollint.tree.base import absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.unknown_keys import Difference
from tollint.wording import count, listed, phrase, quoted


class _Loss(NamedTuple):
    """What the new settings no longer name."""

    key: str
    old: Sequence[str]
    """The paths that the key had."""
    new: Sequence[str]
    noun: str
    names: Sequence[str]
    """The files or the tests that leave."""


def changes_in_settings(comparison: Comparison) -> Contribution:
    """Report each key of the settings that no longer covers some rule files, tests or test code."""
    settings_file = None if comparison.is_of_two_files else _edited_settings(comparison)
    if settings_file is None:
        return Contribution([], {})
    former = comparison.new.with_settings(comparison.old.settings)
    losses = [*_lost_rule_files(comparison, former), *_lost_tests(comparison, former)]
    losses += _lost_test_code(comparison, former, losses)
    file = ComparedFile(shown(settings_file, comparison.start), status_of(comparison, settings_file))
    effects = [
        sole_effect(file, _change(same)) for same in group_by(losses, lambda loss: loss[:1] + _paths(loss))
    ]
    return Contribution([FileDiff(file, effects)] if effects else [], {})


def _paths(loss: _Loss) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(loss.old), tuple(loss.new)


def _change(losses: Sequence[_Loss]) -> Change:
    """Return the change for one narrowed key, which several rule files may share."""
    key, old, new, noun, _ = losses[0]
    names = sorted({name for loss in losses for name in loss.names})
    reason = phrase("{}: {}", count(len(names), noun), listed(map(quoted, names), most=3))
    difference = Difference(key, list(old) or None, list(new) or None)
    stamp = " ".join(names) if noun != "test" and key != "test-code" else ""
    return Change("undecided", cause="unwatched", reasons=[reason], difference=difference, stamp=stamp)


def _edited_settings(comparison: Comparison) -> Path | None:
    """Return the settings file that the change edits, adds or deletes: the main one or a rule file's."""
    folders = [comparison.workspace.start, *(pair.latest.path.parent for pair in comparison.pairs)]
    for folder in dict.fromkeys(folders):
        old, new = comparison.old.settings.near(folder), comparison.new.settings.near(folder)
        if (old.file, old.written) != (new.file, new.written):
            is_deleted = old.file is not None and not comparison.new.tree.is_file(old.file)
            return old.file if is_deleted else new.file or old.file
    return None


def _texts(patterns: Iterable[PathPattern]) -> list[str]:
    return list(dict.fromkeys(pattern.text for pattern in patterns))


def _lost_rule_files(comparison: Comparison, former: Snapshot) -> Iterator[_Loss]:
    """Yield the rule files that are still there, and that no later diff would find."""
    top = comparison.workspace.need_repo("diff").root
    found = comparison.new.search(comparison.new.places(comparison.paths, top)).files
    found_before = former.search(former.places(comparison.paths, top)).files
    for pair in comparison.pairs:
        file = pair.new
        if (
            file
            and file.path not in found
            and (file.path in found_before or file.path in comparison.unlisted)
        ):
            old, new = (
                _rule_places(side.settings.near(file.path.parent), file.format.setting)
                for side in (former, comparison.new)
            )
            yield _Loss(file.format.setting, old, new, file.format.noun, [file.shown])


def _rule_places(settings: Settings, key: str) -> list[str]:
    return _texts(pattern for own_key, pattern in settings.rule_places() if own_key == key)


def _lost_tests(comparison: Comparison, former: Snapshot) -> Iterator[_Loss]:
    """Yield the tests that the project, or one rule file, had from a name source and has no longer."""
    owners = [None, *(pair.new.path for pair in comparison.pairs if pair.old and pair.new)]
    both = {
        (tuple(former.wanted_sources(path)), tuple(comparison.new.wanted_sources(path))) for path in owners
    }
    for before, after in both:
        for field in SOURCE_FIELDS:
            old, new = _of_field(before, field), _of_field(after, field)
            if not set(old) <= set(new):
                # A listing gives only names, so any source can take its place.
                kept = _tests_in(comparison.new, after if field == "tests" else new)
                labels = set(kept.labels)
                lost = [name for name in _tests_in(former, old).labels if name not in labels]
                if field == "tests" and kept.families:
                    lost = [name for name in lost if not kept.holds(name)]
                if lost:
                    old_paths, new_paths = (_texts(spec.pattern for spec in specs) for specs in (old, new))
                    yield _Loss(field, old_paths, new_paths, "test", lost)


def _of_field(specs: Sequence[SourceSpec], field: SourceField) -> list[SourceSpec]:
    return [spec for spec in specs if spec.field == field]


def _tests_in(side: Snapshot, specs: Sequence[SourceSpec]) -> KnownTests:
    """Read those of some name sources that exist. A diff reports elsewhere what is gone or broken."""
    located = side.locate(specs)
    try:
        return side.names.known_tests(located.files_by_reader(), may_be_empty=True) or KnownTests([])
    except TollintError:
        return KnownTests([])


def _lost_test_code(comparison: Comparison, former: Snapshot, others: Sequence[_Loss]) -> list[_Loss]:
    """List the test code that no later diff would compare, unless a narrower `sources` is the known cause."""
    rule_files = [pair.new.path for pair in comparison.pairs if pair.new]
    before, after = (
        test_code_of(comparison.workspace, [(side, rule_files)]) for side in (former, comparison.new)
    )
    old, new = (side.settings.for_file(None).test_code for side in (former, comparison.new))
    if before == after or (old == new and any(loss.key == "sources" for loss in others)):
        return []
    tree, named = comparison.new.tree, list(map(absolute, comparison.paths))
    lost = set()
    for top in [*before.roots, *before.named]:
        is_stranger = tree.strangers(top)
        for path in tree.project_files(top, ("",)) if tree.is_folder(top) else [top]:
            is_asked_for = not named or any(map(path.is_relative_to, named))
            if is_asked_for and before.holds(path) and not after.holds(path) and not is_stranger(path):
                lost.add(shown(path, comparison.start))
    return [_Loss("test-code", _texts(old or ()), _texts(new or ()), "file", sorted(lost))] if lost else []
