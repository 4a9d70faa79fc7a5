"""The committed versions of a rule file, under all the names that it has had."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.formats import loader_of
from tollint.progress import track
from tollint.project.discovery import RuleFile, Search, first_fault
from tollint.project.renames import pair_files
from tollint.rules.format import RuleFormat
from tollint.rules.ruleset import RuleSet
from tollint.syntax import toml
from tollint.tree import history
from tollint.tree.base import Tree
from tollint.tree.history import Commit, Touch
from tollint.tree.repo import Repo
from tollint.tree.revisions import Sides, find_commit, is_shallow
from tollint.tree.since import range_since, start_of
from tollint.tree.stored import CommitTree


class Version(NamedTuple):
    commit: Commit
    rules: RuleSet
    """Without rules if it is deleted or broken. Its path is from the repository's root."""
    exists: bool = True
    fault: str | None = None
    """Why the harness would refuse it."""


class History(NamedTuple):
    versions: Sequence[Version] = ()
    """The newest first."""
    is_whole: bool = True
    """If not, nothing is known of what came before the oldest version."""
    is_shallow: bool = False
    remarks: Sequence[str] = ()
    earlier: int = 0
    """How many of the oldest versions only serve as the base of the comparison."""

    @property
    def length(self) -> int:
        return len(self.versions) - self.earlier


def cut_short(whole: History, repo: Repo, since: str) -> History:
    """Keep the versions since a revision or a date, and the last good one before them."""
    recent = set((repo.answer("rev-list", range_since(repo, start_of(repo, since)), "--") or "").split())
    kept = [version for version in whole.versions if version.commit.id in recent]
    base = [version for version in whole.versions if version.commit.id not in recent and not version.fault]
    if not base:
        return whole._replace(versions=kept)
    return whole._replace(versions=[*kept, base[0]], is_whole=False, earlier=1)


def read_history(repo: Repo, file: Path, form: RuleFormat) -> History:
    """Read a file's versions from HEAD down. For a link, read those of the file that it leads to."""
    head, path = find_commit(repo, "HEAD"), Path(os.path.realpath(file))
    if head is None or not path.is_relative_to(repo.root):
        return History()
    touches = list(_through_renames(repo, head, path, form))
    versions: list[Version] = []
    remarks = []
    try:
        for touch in track(touches, "reading history"):
            versions.append(_version(repo, touch, form))
    except UnavailableError as error:
        remarks.append(f"{error.message}, so older changes are missing; `git log -p` on the file fetches it")
    is_whole = len(versions) == len(touches)
    if is_whole and touches:
        is_whole = not history.is_cut_off(repo, touches[-1].commit.id)
    shallow = is_shallow(repo)
    if shallow:
        remarks.append("this clone is shallow, so older changes may be missing: run `git fetch --unshallow`")
    return History(versions, is_whole, shallow, remarks)


def _through_renames(repo: Repo, start: str, path: Path, form: RuleFormat) -> Iterator[Touch]:
    """Yield each version of a file from a commit back, going on under its old name after a rename."""
    line = list(history.touches(repo, start, path))
    for touch, earlier in zip_longest(line, line[1:]):
        yield touch
        is_new = touch.tree.is_file(path) and not (earlier and earlier.tree.is_file(path))
        origin = _origin(repo, touch, form) if is_new else None
        if origin:
            parent, old_path = origin
            yield from _through_renames(repo, parent, old_path, form)
            return


def _origin(repo: Repo, touch: Touch, form: RuleFormat) -> tuple[str, Path] | None:
    """If a commit renamed the file, return the parent that has the old name, and that name."""
    for parent in history.parents(repo, touch.commit.id):
        trees = Sides(CommitTree(repo, parent, parent[:12]), touch.tree)
        deleted = _rule_files_among(trees.old, trees.only_in(trees.old), touch.path, form)
        added = _rule_files_among(trees.new, trees.only_in(trees.new), touch.path, form)
        for old, new in pair_files(deleted, added):
            if old and new and new.path == touch.path:
                return parent, old.path
    return None


def _rule_files_among(
    tree: Tree, paths: Sequence[Path], like: Path, form: RuleFormat
) -> dict[Path, RuleFile]:
    """Read those of some paths that hold a rule file of the same kind as the one at `like`."""
    search = Search(tree)
    suffixes = (*form.suffixes, like.suffix or like.name)
    for path in paths:
        if path.name.endswith(suffixes):
            with suppress(TollintError):  # another tool's huge or absent file
                search.take(path, form, is_named=path == like)
    return search.files


def _version(repo: Repo, touch: Touch, form: RuleFormat) -> Version:
    path = repo.relative(touch.path)
    empty = loader_of(form)(path, None)
    if not touch.tree.is_file(touch.path):
        return Version(touch.commit, empty, exists=False)
    try:
        rules = loader_of(form)(path, touch.tree.read(touch.path, toml.MAX_BYTES))
    except UnavailableError:
        raise
    except TollintError as error:
        return Version(touch.commit, empty, fault=error.message)
    if rules.fatal_faults:
        return Version(touch.commit, empty, fault=first_fault(rules))
    return Version(touch.commit, rules)
