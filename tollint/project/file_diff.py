"""Puts two versions of one rule file through the differ."""

from tollint.diff.compare import compare
from tollint.diff.model import FileDiff
from tollint.diff.unknown_keys import unknown_key_changes
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import first_fault, usable
from tollint.project.renames import Versions
from tollint.resolve.evaluation import Evaluation
from tollint.settings.model import Settings


def compare_versions(
    pair: Versions, settings: Settings, tests: tuple[KnownTests, KnownTests] | None
) -> FileDiff:
    """A version that is absent has no rules. So has an old one that is broken, or no repair could merge."""
    absent = pair.latest.rules.emptied()
    old, new = (file.rules if file else absent for file in pair)
    remarks = []
    if foreign := new.foreign or old.foreign:
        if not (old.entries or new.entries):
            changes = list(unknown_key_changes(old, new, settings, None))
            return FileDiff(
                pair.latest.shown, changes, remarks=[f"it holds {foreign}, whose tests tollint cannot tell"]
            )
        remarks.append(f"one version holds {foreign}, and counts as having no rules")
    if old.fatal_faults:
        remarks.append("the old version is broken, and counts as having no rules: " + first_fault(old))
        old = absent
    evaluation = Evaluation.of(usable(new, pair.latest.path), settings, tests[1] if tests else None, [old])
    return compare(evaluation, old, settings, tests)._replace(remarks=remarks)
