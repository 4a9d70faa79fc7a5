"""Keeps a lost C++ test from being reported twice: once for its name, and once for its code.

The C++ name source expands every macro, so it sees some losses that the reader of test code does not. It
cannot know which of them that reader sees too. Where both do, the reader's report stays, as it has the line.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tollint.diff.edits import sole_effect
from tollint.diff.model import Change, FileDiff
from tollint.names.known_tests import family_stems


def without_repeated_losses(
    files: Sequence[FileDiff], declared_at: Mapping[str, Sequence[tuple[Path, int]]]
) -> list[FileDiff]:
    """Take each test out of the changes to the tests' own files if a change in test code drops it too.

    `declared_at` has the tests that are in question, each with the old lines that made it.
    """
    findings = [change.code for file in files for change in file.changes if change.code]
    losses = [found for found in findings if (found.kind, found.subject) == ("dropped", "test")]
    names = {name for loss in losses for name in loss.tests}
    lines = {place for loss in losses for place in loss.old_places}

    def is_repeated(change: Change, name: str) -> bool:
        if name not in declared_at:
            return False
        old_name = change.renamed.get(name, name)
        return not names.isdisjoint(_spellings(old_name)) or not lines.isdisjoint(declared_at[name])

    kept = []
    for file in files:
        effects = []
        for effect in file.effects:
            change = effect.change
            is_by_name = not change.code and change.kind in ("dropped", "undecided")
            repeated = {name for name in change.tests if is_by_name and is_repeated(change, name)}
            if not repeated:
                effects.append(effect)
            elif tests := [name for name in change.tests if name not in repeated]:
                renamed = {name: old for name, old in change.renamed.items() if name not in repeated}
                effects.append(sole_effect(file.file, change._replace(tests=tests, renamed=renamed)))
        if effects or not file.effects:
            kept.append(FileDiff(file.file, effects))
    return kept


def _spellings(name: str) -> list[str]:
    """Return a test's name, along with that name without a parameter, as the reader of test code gives it."""
    return [name, *(head.removesuffix("/") + tail for head, tail in family_stems(name))]
