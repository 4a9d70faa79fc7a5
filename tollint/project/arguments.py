"""Spells the arguments with which a reviewer can repeat a comparison on the command line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tollint.diff.gate import Stop
from tollint.diff.model import Risk
from tollint.project.checkout import Options
from tollint.project.comparison import Comparison
from tollint.project.name_sources import STDIN
from tollint.tree.base import absolute, shown
from tollint.tree.history import recorded_parents
from tollint.tree.revisions import find_commit
from tollint.tree.stored import IndexTree, commit_of
from tollint.tree.work import WorkTree


def diff_arguments(comparison: Comparison) -> list[str]:
    """Return the arguments with which `tollint diff` compares the same two sides."""
    if comparison.is_of_two_files:
        return [*_flags(comparison, None), "--no-index", *comparison.paths]
    root = comparison.workspace.need_repo("diff").root
    return [*_flags(comparison, root), *_revisions(comparison), *_paths(comparison, root)]


def accept_arguments(comparison: Comparison, stops: Sequence[Stop]) -> list[str] | None:
    """Return the arguments with which `tollint accept` clears some stops. None if no record can."""
    if comparison.is_of_two_files or not stops:
        return None
    root = comparison.workspace.need_repo("diff").root
    effects = [effect for stop in stops for effect in stop.effects]
    only = []
    if any(effect.risk == Risk.NONE for effect in effects):  # `accept` leaves those out, unless it is told
        only = [f"--only={','.join(dict.fromkeys(effect.change.id for effect in effects))}"]
    base = commit_of(comparison.old.tree)
    revisions = _revisions(comparison)
    if comparison.old.tree.label == "HEAD":  # the user named no base, and need not now
        revisions = [word for word in revisions if word != (base or "")[:12]]
    elif base and _ends_at_head(comparison, base):
        revisions = [f"{base}...HEAD"]
    return [*only, *_flags(comparison, root), *revisions, *_paths(comparison, root)]


def _ends_at_head(comparison: Comparison, base: str) -> bool:
    """Tell whether `BASE...HEAD` names the same change. That also suits the author, who lacks CI's merge."""
    repo, new = comparison.workspace.need_repo("diff"), comparison.new.tree
    head = find_commit(repo, "HEAD")
    is_clean = isinstance(new, WorkTree) and not (repo.changes("HEAD") or repo.untracked())
    if head is None or not (is_clean or commit_of(new) == head):
        return False
    return base in recorded_parents(repo, head) or repo.answer("merge-base", base, head) == base


def check_arguments(comparison: Comparison) -> list[str]:
    """Return the arguments with which `tollint check` lists the findings that the change introduces."""
    root = None if comparison.is_of_two_files else comparison.workspace.need_repo("diff").root
    flags = list(_spelled(comparison.workspace.options._replace(test_code=()), root))
    if root is None:
        return [*flags, "--", comparison.paths[-1]]
    old_commit = commit_of(comparison.old.tree)
    if old_commit:
        flags.append(f"--since={old_commit[:12]}")
    return [*flags, *_paths(comparison, root)]


def _flags(comparison: Comparison, root: Path | None) -> Iterator[str]:
    """Yield the flags with which the comparison was asked for, with paths that start at `root`."""
    return _spelled(comparison.workspace.options, root, comparison.base_tests)


def _spelled(options: Options, root: Path | None, base_tests: Sequence[str] = ()) -> Iterator[str]:
    """Yield the flags that name paths, which start at `root`, and then those that name targets."""
    given = options._replace(select=(), ignore=()).by_flag()
    targets = {flag: given.pop(flag) for flag in ("arch", "platform")}
    paths_by_flag = {"tests": given.pop("tests"), "base-tests": base_tests, **given}
    for flag, paths in paths_by_flag.items():
        for path in paths:
            yield f"--{flag}={path if path == STDIN else shown(absolute(path), root)}"
    for flag, names in targets.items():
        yield from (f"--{flag}={name}" for name in names)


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
