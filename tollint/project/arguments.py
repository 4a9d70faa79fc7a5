"""Spells the arguments with which a reviewer can repeat a comparison on the command line."""

from collections.abc import Iterator
from pathlib import Path

from tollint.project.comparison import Comparison
from tollint.project.name_sources import STDIN
from tollint.tree.base import absolute, shown
from tollint.tree.stored import IndexTree, commit_of


def diff_arguments(comparison: Comparison) -> list[str]:
    """Return the arguments with which `tollint diff` compares the same two sides."""
    if comparison.is_of_two_files:
        return [*_flags(comparison, None), "--no-index", *comparison.paths]
    root = comparison.workspace.need_repo("diff").root
    return [*_flags(comparison, root), *_revisions(comparison), *_paths(comparison, root)]


def check_arguments(comparison: Comparison) -> list[str]:
    """Return the arguments with which `tollint check` lists the findings that the change introduces."""
    root = None if comparison.is_of_two_files else comparison.workspace.need_repo("diff").root
    flags = [
        flag for flag in _flags(comparison, root) if not flag.startswith(("--base-tests", "--test-code"))
    ]
    if root is None:
        return [*flags, "--", comparison.paths[-1]]
    old_commit = commit_of(comparison.old.tree)
    if old_commit:
        flags.append(f"--since={old_commit[:12]}")
    return [*flags, *_paths(comparison, root)]


def _flags(comparison: Comparison, root: Path | None) -> Iterator[str]:
    """Yield the flags with which the comparison was asked for, with paths that start at `root`."""
    options = comparison.workspace.options
    paths_by_flag = {
        "tests": options.tests,
        "base-tests": comparison.base_tests,
        "bundles": options.bundles,
        "sources": options.sources,
        "test-code": options.test_code,
        "settings": [options.settings_file] if options.settings_file else [],
    }
    for flag, paths in paths_by_flag.items():
        for path in paths:
            yield f"--{flag}={path if path == STDIN else shown(absolute(path), root)}"
    yield from (f"--arch={device}" for device in options.archs)
    yield from (f"--platform={platform}" for platform in options.platforms)


def _revisions(comparison: Comparison) -> list[str]:
    """Return the arguments by which `tollint diff` names the two sides."""
    arguments = ["--staged"] if isinstance(comparison.new.tree, IndexTree) else []
    commits = [commit_of(comparison.old.tree), commit_of(comparison.new.tree)]
    if any(commits):
        arguments.append("..".join(commit[:12] for commit in commits if commit))
    return arguments


def _paths(comparison: Comparison, root: Path) -> list[str]:
    """Return `--` and the paths that the user named, starting at `root`, or nothing if there are none."""
    if not comparison.paths:
        return []
    return ["--", *(shown(absolute(path), root) for path in comparison.paths)]
