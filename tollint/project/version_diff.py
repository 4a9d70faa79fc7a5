"""Puts two versions of one rule file through the differ."""

from tollint.diff.edits import sole_effect
from tollint.diff.model import ComparedFile, FileDiff
from tollint.diff.unknown_keys import unknown_key_changes
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import first_fault, usable
from tollint.project.versions import Versions
from tollint.resolve.evaluation import Evaluation
from tollint.settings.model import Settings


def compare_versions(
    pair: Versions, settings: Settings, tests: tuple[KnownTests, KnownTests] | None
) -> FileDiff:
    """Return what the new version of a rule file does to tests that the old one did not.

    An absent version counts as having no rules. So does a broken old one, so that its repair can merge.
    """
    from tollint.diff.rule_files import compare_rules  # a change to test code alone need not load it

    empty = pair.latest.rules.emptied()
    old = pair.old.rules if pair.old else empty
    new = pair.new.rules if pair.new else empty
    remarks = []
    foreign = new.foreign or old.foreign
    if foreign and not (old.entries or new.entries):
        file = ComparedFile(
            pair.latest.shown, remarks=[f"it holds {foreign}, whose tests tollint cannot tell"]
        )
        changes = unknown_key_changes(old, new, settings, None)
        return FileDiff(file, [sole_effect(file, change) for change in changes])
    if foreign:
        remarks.append(f"one version holds {foreign}, and counts as having no rules")
    if old.fatal_faults:
        remarks.append("the old version is broken, and counts as having no rules: " + first_fault(old))
        old = empty
    evaluation = Evaluation.of(usable(new, pair.latest.path), settings, tests[1] if tests else None, [old])
    return compare_rules(evaluation, old, settings, tests).with_file(remarks=remarks)
