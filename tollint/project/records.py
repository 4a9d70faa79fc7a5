"""Finds the records of acceptance that a change adds, and the folders in which they count."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tollint.diff.acceptance import FOLDER, Record, read_record, with_acceptance
from tollint.diff.identities import with_fingerprints
from tollint.diff.model import FileDiff
from tollint.errors import TollintError
from tollint.memo import memoized
from tollint.project.comparison import Comparison
from tollint.settings.model import Settings
from tollint.syntax import toml
from tollint.tree.base import Tree, shown


def folder_for_records(comparison: Comparison) -> Path:
    """Return the folder of records for a whole change: beside the settings, or else at the root."""
    return _beside(comparison, comparison.new.settings.main)


def with_records(comparison: Comparison, files: Sequence[FileDiff]) -> list[FileDiff]:
    """Give each change its id, and the reason for which the same change accepts it, if it does.

    A record beside a library's own settings counts for that library, wherever tollint is started. Those must
    be the old settings, or a change could bring a folder that no code owner watches.
    """
    changed = [path for path in comparison.changed if _is_record(path)]
    added = list(_added(comparison, changed)) if changed else []
    judged = []
    for file in with_fingerprints(files):
        folders = []
        if added:
            around = (comparison.workspace.need_repo("diff").root / file.path).parent
            folders = [
                folder_for_records(comparison),
                _beside(comparison, comparison.old.settings.near(around)),
            ]
        judged.append(with_acceptance(file, [record for path, record in added if path.parent in folders]))
    return judged


def _beside(comparison: Comparison, settings: Settings) -> Path:
    root = comparison.workspace.need_repo("accept").root
    is_tracked = settings.file is not None and settings.file.is_relative_to(root)
    return (settings.file.parent if settings.file and is_tracked else root) / FOLDER


def _is_record(path: Path) -> bool:
    return path.name.endswith(".toml") and path.parent.as_posix().endswith(f"/{FOLDER}")


def _added(comparison: Comparison, changed: Sequence[Path]) -> Iterator[tuple[Path, Record]]:
    """Yield what some changed files newly accept. An old record covers nothing, even if moved or edited."""
    old, new = comparison.old.tree, comparison.new.tree
    moved = {_content(old, path) for path in changed if old.is_file(path) and not new.is_file(path)}
    for path in filter(new.is_file, changed):
        if new.real(path) != path:
            raise TollintError(f"{shown(path)} is a link", "a record must be a plain file")
        if _content(new, path) not in moved:
            record, former = read_record(shown(path), _content(new, path)), _former_ids(old, path)
            yield path, record._replace(entries=[entry for entry in record.entries if entry.id not in former])


@memoized
def _content(tree: Tree, path: Path) -> bytes:
    return tree.read(path, toml.MAX_BYTES)


def _former_ids(old: Tree, path: Path) -> set[str]:
    try:
        return {entry.id for entry in read_record(shown(path), _content(old, path)).entries}
    except TollintError:  # it is new, or this change mends it
        return set()
