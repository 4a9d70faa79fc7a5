"""The producer of the edits of settings that leave tests unwatched.

A diff looks wherever either side's settings say, so such an edit hides nothing in its own change. It would
hide all later ones. So the new files are viewed through both sides' settings, and the two views compared.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.diff.edits import sole_effect
from tollint.diff.fingerprint import digest
from tollint.diff.model import Change, ComparedFile, FileDiff
from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.comparison import Comparison, edited_settings, edits_settings, status_of, test_code_of
from tollint.project.discovery import RuleFile
from tollint.project.name_sources import SourceSpec
from tollint.project.producer import Contribution
from tollint.project.snapshot import Snapshot
from tollint.settings.model import SOURCE_FIELDS, SourceField
from tollint.tree.base import absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.unknown_keys import Difference
from tollint.wording import count, listed, phrase, quoted


class _Loss(NamedTuple):
    """What one key of the settings no longer covers."""

    settings: Path
    difference: Difference
    noun: str
    names: Sequence[str]
    """The files or the tests that are unwatched from now on."""
    marks: Sequence[str] = ()
    """What a further loss could add while the key's paths stay as they are. These feed the id."""


def changes_in_settings(comparison: Comparison) -> Contribution:
    """Report each key of the settings that no longer covers some rule files, tests or test code."""
    if not edits_settings(comparison):
        return Contribution([], {})
    former = comparison.new.with_settings(comparison.old.settings)
    losses = [*_lost_rule_files(comparison, former), *_lost_tests(comparison, former)]
    sources_explain = {loss.settings for loss in losses if loss.difference.key == "sources"}
    for loss in _lost_test_code(comparison, former):
        if loss.difference.old != loss.difference.new or loss.settings not in sources_explain:
            losses.append(loss)

    files = []
    for own in group_by(losses, lambda loss: loss.settings):
        file = ComparedFile(shown(own[0].settings, comparison.start), status_of(comparison, own[0].settings))
        changes = map(_change, group_by(own, lambda loss: repr(loss.difference)))
        files.append(FileDiff(file, [sole_effect(file, change) for change in changes]))
    return Contribution(files, {})


def _change(losses: Sequence[_Loss]) -> Change:
    """Return the change for one edit of a key, from which several rule files may lose."""
    names = sorted({name for loss in losses for name in loss.names})
    reason = phrase("{}: {}", count(len(names), losses[0].noun), listed(map(quoted, names), most=3))
    stamp = digest("\n".join(sorted({mark for loss in losses for mark in loss.marks})))
    return Change(
        "undecided", cause="unwatched", reasons=[reason], difference=losses[0].difference, stamp=stamp
    )


def _blamed(comparison: Comparison, folder: Path) -> Path:
    """Return the edited settings that hold for a folder, or else the main ones."""
    start = comparison.workspace.start
    return edited_settings(comparison, folder) or edited_settings(comparison, start) or start


def _texts(patterns: Iterable[PathPattern]) -> list[str] | None:
    return list(dict.fromkeys(pattern.text for pattern in patterns)) or None


def _lost_rule_files(comparison: Comparison, former: Snapshot) -> Iterator[_Loss]:
    """Yield the rule files that are still there, and that no later diff would find."""
    top = comparison.workspace.need_repo("diff").root
    found = comparison.new.search(comparison.new.places(comparison.paths, top)).files
    found_before = {*former.search(former.places(comparison.paths, top)).files, *comparison.unlisted}
    for _, file in comparison.pairs:
        if file and file.path in found_before and file.path not in found:
            difference = Difference(file.format.setting, _places(former, file), _places(comparison.new, file))
            settings = _blamed(comparison, file.path.parent)
            yield _Loss(settings, difference, file.format.noun, [file.shown], marks=[file.shown])


def _places(side: Snapshot, file: RuleFile) -> list[str] | None:
    """List the paths at which one side's settings look for files of some rule file's format."""
    places = side.settings.near(file.path.parent).rule_places()
    return _texts(pattern for key, pattern in places if key == file.format.setting)


def _lost_tests(comparison: Comparison, former: Snapshot) -> Iterator[_Loss]:
    """Yield the tests that the project, or one rule file, had from a name source and has no longer."""
    for owner in [None, *(new for old, new in comparison.pairs if old and new)]:
        path = owner.path if owner else None
        before, after = tuple(former.wanted_sources(path)), tuple(comparison.new.wanted_sources(path))
        for field in SOURCE_FIELDS:
            if lost := _names_lost(former, comparison.new, field, before, after):
                old, new = (
                    _texts(spec.pattern for spec in _of_field(specs, field)) for specs in (before, after)
                )
                settings = _blamed(comparison, path.parent if path else comparison.workspace.start)
                # A listing can be cut short under its own name, and a folder cannot.
                marks = [owner.shown if owner else "", *(lost if field == "tests" else ())]
                yield _Loss(settings, Difference(field, old, new), "test", lost, marks)


@memoized
def _names_lost(
    former: Snapshot,
    now: Snapshot,
    field: SourceField,
    before: Sequence[SourceSpec],
    after: Sequence[SourceSpec],
) -> list[str]:
    """List the tests that the old sources of one kind give, and the new ones do not."""
    old, new = _of_field(before, field), _of_field(after, field)
    if set(old) <= set(new):
        return []
    is_listing = field == "tests"  # that gives only names, so any source can take its place
    kept = _tests_in(now, after if is_listing else new)
    labels = set(kept.labels)
    lost = [name for name in _tests_in(former, old).labels if name not in labels]
    return [name for name in lost if not kept.holds(name)] if is_listing and kept.families else lost


def _of_field(specs: Sequence[SourceSpec], field: SourceField) -> list[SourceSpec]:
    return [spec for spec in specs if spec.field == field]


def _tests_in(side: Snapshot, specs: Sequence[SourceSpec]) -> KnownTests:
    """Read those of some name sources that exist. A diff reports elsewhere what is gone or broken."""
    located = side.locate(specs)
    try:
        return side.names.known_tests(located.files_by_reader(), may_be_empty=True) or KnownTests([])
    except TollintError:
        return KnownTests([])


def _lost_test_code(comparison: Comparison, former: Snapshot) -> Iterator[_Loss]:
    """Yield the test code that no later diff would compare, for each settings file that is to blame."""
    for paths in group_by(_unwatched_code(comparison, former), lambda path: _blamed(comparison, path.parent)):
        settings = _blamed(comparison, paths[0].parent)
        old, new = (
            side.settings.near(settings.parent).written.get("test-code") for side in (former, comparison.new)
        )
        names = [shown(path, comparison.start) for path in paths]
        yield _Loss(settings, Difference("test-code", old, new), "file", names)


def _unwatched_code(comparison: Comparison, former: Snapshot) -> list[Path]:
    rule_files = [pair.new.path for pair in comparison.pairs if pair.new]
    before = test_code_of(comparison.workspace, [(former, rule_files)])
    after = test_code_of(comparison.workspace, [(comparison.new, rule_files)])
    if before == after:
        return []
    tree, named = comparison.new.tree, list(map(absolute, comparison.paths))
    lost = set()
    for top in [*before.roots, *before.named]:
        is_stranger = tree.strangers(top)
        for path in tree.project_files(top, ("",)) if tree.is_folder(top) else [top]:
            is_asked_for = not named or any(map(path.is_relative_to, named))
            if is_asked_for and before.holds(path) and not after.holds(path) and not is_stranger(path):
                lost.add(path)
    return sorted(lost)
