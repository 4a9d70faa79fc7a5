"""The committed versions of a config, under all the names that it has had."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.formats.hipdnn.load import empty_config, load_config
from tollint.progress import track
from tollint.project.discovery import RuleFile, find_files, first_fault
from tollint.project.renames import pair_files
from tollint.rules.model import Config
from tollint.syntax import toml
from tollint.tree import history
from tollint.tree.history import Commit, Touch
from tollint.tree.patterns import PathPattern
from tollint.tree.repo import Repo
from tollint.tree.revisions import find_commit, is_shallow
from tollint.tree.stored import CommitTree


class Version(NamedTuple):
    commit: Commit
    config: Config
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


def read_history(repo: Repo, file: Path) -> History:
    """From HEAD down. For a link, that of the file which it leads to."""
    head, path = find_commit(repo, "HEAD"), Path(os.path.realpath(file))
    if head is None or not path.is_relative_to(repo.root):
        return History()
    touches = list(_through_renames(repo, head, path))
    versions: list[Version] = []
    remarks = []
    try:
        for touch in track(touches, "reading history"):
            versions.append(_version(repo, touch))
    except UnavailableError as error:
        remarks.append(f"{error.message}, so older changes are missing; `git log -p` on the file fetches it")
    is_whole = not remarks and not (touches and history.is_cut_off(repo, touches[-1].commit.id))
    if shallow := is_shallow(repo):
        remarks.append("this clone is shallow, so older changes may be missing: run `git fetch --unshallow`")
    return History(versions, is_whole, shallow, remarks)


def _through_renames(repo: Repo, start: str, path: Path) -> Iterator[Touch]:
    line = list(history.touches(repo, start, path))
    for index, touch in enumerate(line):
        yield touch
        is_new = touch.blob and (index + 1 == len(line) or line[index + 1].blob is None)
        if is_new and (origin := _origin(repo, touch)):
            yield from _through_renames(repo, *origin)
            return


def _origin(repo: Repo, touch: Touch) -> tuple[str, Path] | None:
    """If a commit renamed the file, the parent that has the old name, and that name."""
    for parent in history.parents(repo, touch.commit.id):
        gone, come = history.gone_and_come(repo, parent, touch.commit.id)
        olds = _configs(repo, parent, gone, touch.path.suffix)
        news = _configs(repo, touch.commit.id, come, touch.path.suffix) if olds else {}
        for old, new in pair_files(olds, news):
            if old and new and new.path == touch.path:
                return parent, old.path
    return None


def _configs(repo: Repo, commit: str, paths: Sequence[Path], suffix: str) -> dict[Path, RuleFile]:
    tree = CommitTree(repo, commit, commit[:12])
    found: dict[Path, RuleFile] = {}
    for path in paths:
        if path.suffix in (".toml", suffix):
            with suppress(TollintError):  # another tool's huge or absent file
                found |= find_files(tree, [PathPattern.literal(path)])
    return found


def _version(repo: Repo, touch: Touch) -> Version:
    path = repo.relative(touch.path)
    if touch.blob is None:
        return Version(touch.commit, empty_config(path), exists=False)
    try:
        config = load_config(path, history.content(repo, touch, toml.MAX_BYTES))
    except UnavailableError:
        raise
    except TollintError as error:
        return Version(touch.commit, empty_config(path), fault=error.message)
    if config.fatal_faults:
        return Version(touch.commit, empty_config(path), fault=first_fault(config))
    return Version(touch.commit, config)
