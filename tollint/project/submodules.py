"""Decides which changed submodules may hide a change to rules or tests, where the clone lacks them."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.project.discovery import SearchPlace
from tollint.testcode.files import TestCode
from tollint.tree.patterns import PathPattern
from tollint.tree.revisions import Sides

_NAMED_FOR_RULES = re.compile(r"(?i)(.*[-_.])?(configs?|bundles|expectations|filters|tiers|providers?)")
_TEST_FRAMEWORK = re.compile(r"(?i)google-?(test|mock)|gtest|gmock|catch2?|doctest")


class Submodules(NamedTuple):
    """The submodules that changed, and of which this clone lacks a commit."""

    unreadable: Mapping[Path, str]
    """Those that may hold rules or tests, each with why it cannot be compared."""
    unrelated: Sequence[Path]


def changed_submodules(old: Mapping[Path, str], new: Mapping[Path, str]) -> dict[Path, str]:
    """Map each missing submodule whose commit differs between the sides to why it cannot be compared."""
    why = "this submodule changed, and this clone does not hold both of its commits"
    return {submodule: why for submodule, _ in old.items() ^ new.items()}


def sort_submodules(
    trees: Sides,
    places: Sequence[SearchPlace],
    rule_files: Collection[Path],
    test_code: TestCode,
    changed: Sequence[Path],
    named_paths: Sequence[Path],
) -> Submodules:
    """Sort the changed submodules by whether they may matter. `changed` has all the paths that differ."""
    unreadable: dict[Path, str] = {}
    unrelated: set[Path] = set()
    has_rules = rule_files or named_paths or any(place.named_by for place in places)
    for place in places if has_rules else ():
        for submodule, why in _changed_at(place.pattern, trees).items():
            if _may_hold_rules(submodule, place, rule_files):
                unreadable[submodule] = why
            else:
                unrelated.add(submodule)
    for path in changed:  # the only folders that git lists are submodules and links
        is_asked_for = not named_paths or any(map(path.is_relative_to, named_paths))
        if is_asked_for and _may_hold_test_code(path, test_code) and trees.old.is_folder(path):
            unreadable |= _changed_at(PathPattern.literal(path), trees)
    return Submodules(unreadable, sorted(unrelated - unreadable.keys()))


def _changed_at(pattern: PathPattern, trees: Sides) -> dict[Path, str]:
    return changed_submodules(pattern.missing_submodules(trees.old), pattern.missing_submodules(trees.new))


def _may_hold_rules(submodule: Path, place: SearchPlace, rule_files: Collection[Path]) -> bool:
    """Tell whether the settings, the user, nearby rule files or its own name point at a submodule."""
    top = place.pattern.base
    if place.named_by or top not in submodule.parents:
        return True
    for file in rule_files:
        if submodule in file.parents or (file.parent in submodule.parents and top in file.parent.parents):
            return True
    return any(map(_NAMED_FOR_RULES.fullmatch, submodule.relative_to(top).parts))


def _may_hold_test_code(submodule: Path, test_code: TestCode) -> bool:
    """Tell whether a submodule lies among test code, or around some that the settings name."""
    if any(place.is_relative_to(submodule) for place in test_code.named):
        return True
    return test_code.top_of(submodule / "any") is not None and not _TEST_FRAMEWORK.fullmatch(submodule.name)
