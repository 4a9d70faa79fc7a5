"""Turns revisions as `git diff` takes them into the two trees to compare."""

import re
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.tree.base import Tree
from tollint.tree.history import is_cut_off, recorded_parents
from tollint.tree.repo import Repo
from tollint.tree.stored import CommitTree, IndexTree
from tollint.tree.work import WorkTree
from tollint.wording import command_line


class Sides(NamedTuple):
    """The two trees that a diff compares."""

    old: Tree
    new: Tree

    def changed(self) -> list[Path]:
        """List the files that may differ between the two sides."""
        return sorted(self._statuses())

    def share_walks(self) -> None:
        """Spare the old side the searches for files that would find just what they do on the new one."""
        if isinstance(self.old, CommitTree) and isinstance(self.new, CommitTree):
            self.old.share_walks(self.new)

    def only_in(self, tree: Tree) -> list[Path]:
        """List the files that one of the two sides has and the other lacks."""
        wanted = "D" if tree is self.old else "A"
        return [path for path, status in self._statuses().items() if status == wanted]

    def _statuses(self) -> dict[Path, str]:
        """Map each path that differs to git's letter for how it does. An untracked file counts as added."""
        old, new = self
        if not isinstance(old, CommitTree) or old.commit is None:
            return {}
        arguments = [old.commit]
        if isinstance(new, IndexTree):
            arguments.insert(0, "--cached")
        elif isinstance(new, CommitTree) and new.commit:
            arguments.append(new.commit)
        statuses = {change.path: change.status for change in old.repo.changes(*arguments)}
        if not isinstance(new, CommitTree):
            statuses |= {path: "A" for path in old.repo.untracked() if path not in statuses}
        return statuses


def sides(repo: Repo, revisions: str | None = None, *, staged: bool = False) -> Sides:
    """Return the trees that no revision, `A`, `A..B` or `A...B` compares.

    With `staged`, the new side is the index.
    """
    left, dots, right = _split(revisions or "HEAD")
    if not dots:
        return Sides(commit_tree(repo, left), IndexTree(repo) if staged else WorkTree(repo, ask_git=True))
    if staged:
        raise TollintError(
            f"--staged cannot be used with the range {revisions}", "give one revision, or none"
        )
    old, new = (commit_tree(repo, end or "HEAD", with_history=dots == "...") for end in (left, right))
    return Sides(_merge_base(repo, old, new) if dots == "..." else old, new)


def commit_tree(repo: Repo, revision: str, *, with_history: bool = False) -> CommitTree:
    """Return the tree of a revision, or raise an error that says how to fetch it.

    `with_history` says that the caller needs its ancestors too.
    """
    if revision.startswith("-"):
        raise TollintError(f"{revision} is not a revision", "a revision cannot start with `-`")
    commit = find_commit(repo, revision)
    if commit is None and revision != "HEAD":  # HEAD alone may lack a commit: none has been made yet
        raise TollintError(f"unknown revision {revision}", _how_to_get(repo, revision, with_history))
    return CommitTree(repo, commit, revision[:12] if revision == commit else revision)


def find_commit(repo: Repo, revision: str) -> str | None:
    """Return the full id of the commit that a revision names, if this clone has it."""
    takes_a_suffix = ":" not in revision  # in `:/text` it would become a part of the text
    named = revision if takes_a_suffix else repo.answer("rev-parse", "--quiet", "--verify", revision)
    return repo.answer("rev-parse", "--quiet", "--verify", f"{named}^{{commit}}") if named else None


def is_commit_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text))


def is_shallow(repo: Repo) -> bool:
    return repo.answer("rev-parse", "--is-shallow-repository") == "true"


def _split(revisions: str) -> tuple[str, str, str]:
    return revisions.partition("..." if "..." in revisions else "..")


def _ancestor(repo: Repo, left: CommitTree, right: CommitTree) -> str | None:
    """Find the merge base of two commits. Refuse to guess it in a shallow clone that may lack it."""
    if not (left.commit and right.commit):
        return None
    ends = [left.commit, right.commit]
    base = repo.answer("merge-base", *ends)
    if base in ends or not is_shallow(repo):
        return base
    if left.commit in recorded_parents(repo, right.commit):
        return left.commit
    oldest = repo.answer("rev-list", "--max-parents=0", *ends, *([f"^{base}"] if base else [])) or ""
    if any(is_cut_off(repo, commit) for commit in oldest.split()):
        raise TollintError(
            f"this clone lacks the history that tells the common ancestor of {left.label} and {right.label}",
            "this clone is shallow: run `git fetch --unshallow`",
        )
    return base


def _merge_base(repo: Repo, left: CommitTree, right: CommitTree) -> CommitTree:
    base = _ancestor(repo, left, right)
    if base is None:
        raise TollintError(f"{left.label} and {right.label} have no common ancestor here", "try `A..B`")
    return CommitTree(repo, base, base[:12])


def _how_to_get(repo: Repo, revision: str, with_history: bool) -> str:
    """Return the hint for a revision that this clone does not know."""
    name = re.split(r"[~^]", revision)[0]
    remote, _, branch = name.partition("/")
    shallow = is_shallow(repo)
    fetch = ["git", "fetch"]
    if is_commit_id(revision):
        if shallow:
            fetch.append("--unshallow" if with_history else "--depth=1")
        return f"run {command_line(*fetch, 'origin', revision)}"
    if branch and remote in (repo.answer("remote") or "").split() and find_commit(repo, name) is None:
        if shallow:
            fetch.append("--unshallow")
        return f"run {command_line(*fetch, remote, f'{branch}:refs/remotes/{name}')}"
    if shallow:
        return "this clone is shallow: run `git fetch --unshallow`"
    return "check its spelling; paths go after `--`"


def hook_range(repo: Repo, start: str, end: str) -> str:
    """Return the range that pre-commit means by two refs: from their merge base, if they have one."""
    old, new = commit_tree(repo, start), commit_tree(repo, end)
    return f"{_ancestor(repo, old, new) or old.commit}..{new.commit}"
