"""Reconciles what the name sources and the reader of test code each say about a C++ test that is gone.

The name sources expand every macro and know the bundles, so they see what the reader does not. They cannot
know how much it sees, so the two reports are compared here, once both are made.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from tollint.diff.model import Change, FileDiff
from tollint.names.known_tests import family_stems


def without_ported_tests(files: Sequence[FileDiff], ported: Collection[str]) -> list[FileDiff]:
    """Take the tests that live on as bundles out of those that the test code has lost."""
    names = {spelling for name in ported for spelling in _spellings(name)}
    return _without(files, lambda change, name: _is_loss_in_code(change) and name in names)


def without_repeated_losses(
    files: Sequence[FileDiff], declared_at: Mapping[str, Sequence[tuple[Path, int]]]
) -> list[FileDiff]:
    """Keep only the reader's report of a test that both call lost, since that one has the line.

    `declared_at` has the tests that the name sources call lost, each with the old lines that made it.
    """
    losses = [change for file in files for change in file.changes if _is_loss_in_code(change)]
    names = {name for loss in losses for name in loss.tests}
    lines = {place for loss in losses if loss.code for place in loss.code.old_places}

    def is_repeated(change: Change, name: str) -> bool:
        if change.code or change.kind not in ("dropped", "undecided") or name not in declared_at:
            return False
        has_same_name = not names.isdisjoint(_spellings(change.renamed.get(name, name)))
        return has_same_name or not lines.isdisjoint(declared_at[name])

    return _without(files, is_repeated)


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
