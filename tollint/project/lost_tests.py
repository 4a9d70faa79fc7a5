"""Reconciles what the name sources and the reader of test code each say about a C++ test that is gone.

The name sources expand every macro and know the bundles, so they see what the reader does not. They cannot
know how much it sees, so the two reports are compared here, once both are made.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from tollint.diff.model import Action, Change, Effect, FileDiff
from tollint.names.known_tests import family_stems
from tollint.project.producer import LostTest


def without_ported_tests(files: Sequence[FileDiff], ported: Collection[str]) -> list[FileDiff]:
    """Take the tests that live on as bundles out of those that the test code has lost."""
    names = {spelling for name in ported for spelling in _spellings(name)}
    return _without(files, lambda change, name: _is_loss_in_code(change) and name in names)


def without_duplicates(files: Sequence[FileDiff], duplicates: Collection[str]) -> list[FileDiff]:
    """Leave the removal of an exact duplicate as the only change of that test, since its twin runs on."""
    return _without(files, lambda change, name: name in duplicates and not change.duplicate_of)


def with_each_loss_once(files: Sequence[FileDiff], lost: Collection[LostTest]) -> list[FileDiff]:
    """Make one report of each test that both call lost.

    The reader's report stays, since it has the line. It takes on the name that rules and tiers know.
    """
    losses = _Losses(files, lost)
    files = [FileDiff(file.file, list(map(losses.renamed, file.effects))) for file in files]
    told = {name for file in files for loss in filter(_is_loss_in_code, file.changes) for name in loss.tests}

    def is_repeated(change: Change, name: str) -> bool:
        return not change.code and change.kind in ("dropped", "undecided") and name in repeated

    repeated = told.intersection(test.name for test in lost)
    return _without(files, is_repeated)


class _Losses:
    """Finds the tests of the name sources that the reader of test code means."""

    def __init__(self, files: Sequence[FileDiff], lost: Collection[LostTest]) -> None:
        self._by_name: dict[str, set[LostTest]] = defaultdict(set)
        self._by_line: dict[object, set[LostTest]] = defaultdict(set)
        for test in lost:
            for spelling in _spellings(test.old_name):
                self._by_name[spelling].add(test)
            for line in test.lines:
                self._by_line[line].add(test)
        self._actions: dict[str, Action] = {}
        """For each lost test that leaves a tier or a rule, the edit under which that is told."""
        for effect in (effect for file in files for effect in file.effects):
            if effect.action.verb in ("deleted", "disabled") and effect.change.kind != "dropped":
                self._actions |= dict.fromkeys(effect.names, effect.action)

    def renamed(self, effect: Effect) -> Effect:
        """Give a loss in test code the names of the name sources, and join it to its effects on rules."""
        change = effect.change
        if not change.code or not _is_loss_in_code(change):
            return effect
        tests = {test for name in change.tests for test in self._by_name.get(name, ())}
        others = [name for name in change.tests if tests and name not in self._by_name]
        tests = tests or {test for line in change.code.old_places for test in self._by_line.get(line, ())}
        if not tests:
            return effect
        names = sorted({*others, *(test.name for test in tests)})
        renamed = {test.name: test.old_name for test in sorted(tests) if test.name != test.old_name}
        change = change._replace(tests=names, renamed=renamed, code=change.code._replace(tests=tuple(names)))
        return effect._replace(change=change, names=names, action=self._actions.get(names[0], effect.action))


def _is_loss_in_code(change: Change) -> bool:
    return change.kind == "dropped" and change.code is not None and change.code.subject == "test"


def _spellings(name: str) -> list[str]:
    """Return a test's name, along with that name without a parameter, as the reader of test code gives it."""
    return [name, *(head.removesuffix("/") + tail for head, tail in family_stems(name))]


def _without(files: Sequence[FileDiff], is_left_out: Callable[[Change, str], bool]) -> list[FileDiff]:
    """Take some tests out of their changes. A change or a file that has no others goes as well."""
    kept = []
    for file in files:
        effects = []
        for effect in file.effects:
            change = effect.change
            tests = [name for name in effect.names if not is_left_out(change, name)]
            if len(tests) == len(effect.names):
                effects.append(effect)
            elif tests:
                renamed = {name: change.renamed[name] for name in tests if name in change.renamed}
                change = change._replace(tests=tests, renamed=renamed)
                effects.append(effect._replace(change=change, names=tests))
        if effects or not file.effects:
            kept.append(FileDiff(file.file, effects))
    return kept
