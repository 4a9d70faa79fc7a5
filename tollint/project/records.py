"""Finds the records of acceptance that a change adds, and the folders in which they count."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tollint.diff.acceptance import FOLDER, Record, read_record, with_acceptance
from tollint.diff.identities import with_fingerprints
from tollint.diff.model import FileDiff, Risk
from tollint.errors import TollintError
from tollint.project.snapshot import Snapshot
from tollint.syntax import toml
from tollint.tree.base import Tree, shown


def folder_for_records(side: Snapshot, near: Path | None = None) -> Path:
    """Return the folder of records beside the main settings or those `near` a folder, or else at the root."""
    root = side.checkout.need_repo("accept").root
    file = side.settings.near(near or side.checkout.start).file
    return (file.parent if file and file.is_relative_to(root) else root) / FOLDER


def with_records(files: Sequence[FileDiff], added: Mapping[Path, Record], new: Snapshot) -> list[FileDiff]:
    """Give each change its id, and the reason for which one of the added records accepts it."""
    judged = []
    for file in with_fingerprints(files):
        own = [record for path, record in added.items() if _counts_for(path, file, new)]
        judged.append(with_acceptance(file, own))
    return judged


def _counts_for(record: Path, file: FileDiff, new: Snapshot) -> bool:
    """Tell whether a record lies in the main folder of records, or in one above a file."""
    path = new.checkout.need_repo("diff").root / file.path
    return record.parent == folder_for_records(new) or path.is_relative_to(_home_of(record))


def _home_of(record: Path) -> Path:
    return record.parents[len(Path(FOLDER).parts)]


def lapsed_records(files: Sequence[FileDiff], added: Mapping[Path, Record]) -> list[Path]:
    """List the added records that name an edit which the change does not have, while a risky one is open."""
    effects = [effect for file in files for effect in file.effects]
    if not added or all(effect.accepted or effect.risk == Risk.NONE for effect in effects):
        return []
    present = {known for effect in effects for known in (effect.change.id, *effect.fingerprint.parts)}
    lapsed = []
    for path, record in added.items():
        if any(present.isdisjoint([entry.id, *entry.parts]) for entry in record.entries):
            lapsed.append(path)
    return lapsed


def _is_record(path: Path, old: Snapshot, new: Snapshot) -> bool:
    """Tell whether a file lies in a folder of records, which is at the root or beside some settings.

    A library must have had its settings before, or a change could bring a folder that no code owner watches.
    """
    if not (path.name.endswith(".toml") and path.parent.as_posix().endswith(f"/{FOLDER}")):
        return False
    root = new.checkout.need_repo("diff").root
    return path.parent in (
        root / FOLDER,
        folder_for_records(new),
        folder_for_records(old, near=_home_of(path)),
    )


def added_records(old: Snapshot, new: Snapshot, changed: Sequence[Path]) -> dict[Path, Record]:
    """Return what some changed files newly accept. A record that is moved or edited gains nothing."""
    paths = [path for path in changed if _is_record(path, old, new)]
    deleted = [
        _content(old.tree, path).split()
        for path in paths
        if old.tree.is_file(path) and not new.tree.is_file(path)
    ]
    added = {}
    for path in filter(new.tree.is_file, paths):
        if new.tree.real(path) != path:
            raise TollintError(f"{shown(path)} is a link", "a record must be a plain file")
        content = _content(new.tree, path)
        if content.split() not in deleted:
            record, former = read_record(shown(path), content), _former_ids(old.tree, path)
            added[path] = record._replace(
                entries=[entry for entry in record.entries if entry.id not in former]
            )
    return added


def _content(tree: Tree, path: Path) -> bytes:
    return tree.read(path, toml.MAX_BYTES)


def _former_ids(old: Tree, path: Path) -> set[str]:
    try:
        return {entry.id for entry in read_record(shown(path), _content(old, path)).entries}
    except TollintError:  # it is new, or this change mends it
        return set()
