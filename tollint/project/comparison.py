"""Sets aside the findings that an earlier revision already had."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.lint.baseline import introduced
from tollint.project.discovery import RuleFile, find_files
from tollint.project.renames import pair_files
from tollint.project.snapshot import Checker
from tollint.tree.base import Tree
from tollint.tree.patterns import PathPattern


def without_old(
    checker: Checker,
    baseline: Tree,
    files: Mapping[Path, RuleFile],
    findings: Mapping[Path, list[Finding]],
    patterns: Sequence[PathPattern],
) -> dict[Path, list[Finding]]:
    left = dict(findings)
    settings = checker.workspace.settings_at(baseline)
    old_files = find_files(baseline, [*patterns, *settings.patterns("configs", "tiers")])
    if checker.workspace.repo and not files.keys() <= old_files.keys():  # it may have moved in from anywhere
        old_files |= find_files(baseline, [PathPattern.literal(checker.workspace.repo.root)])
    old_files = {
        path: file for path, file in old_files.items() if path in files or not checker.trees[0].is_file(path)
    }
    earlier = checker._replace(trees=[baseline, *checker.trees], settings=settings)
    for old, new in pair_files(old_files, files):
        if old and new and left[new.path]:
            try:
                before = earlier.check(old).findings
            except TollintError:  # a name source was broken then, so today's must serve
                before = checker.check(old._replace(path=new.path)).findings
            left[new.path] = introduced(before, left[new.path])
    return left
