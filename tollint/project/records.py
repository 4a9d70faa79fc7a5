"""Finds the records of acceptance that a change adds, and the folders in which they count."""

from collections.abc import Iterator, Sequence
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


def with_records(
    files: Sequence[FileDiff], old: Snapshot, new: Snapshot, changed: Sequence[Path]
) -> list[FileDiff]:
    """Give each change its id, and the reason for which a record among the `changed` files accepts it.

    A record beside a library's own settings counts for that library, wherever tollint is started. Those must
    be the old settings, or a change could bring a folder that no code owner watches.
    """
    added = list(_added(old.tree, new.tree, changed))
    judged = []
    for file in with_fingerprints(files):
        folders = []
        if added:
            path = old.checkout.need_repo("diff").root / file.path
            folders = [folder_for_records(new), folder_for_records(old, near=path.parent)]
        judged.append(with_acceptance(file, [record for path, record in added if path.parent in folders]))
    return judged


def lapsed_records(files: Sequence[FileDiff], old: Tree, new: Tree, changed: Sequence[Path]) -> list[Path]:
    """List the added records that name an edit which the change does not have, while a risky one is open."""
    effects = [effect for file in files for effect in file.effects]
    added = list(_added(old, new, changed))
    if not added or all(effect.accepted or effect.risk == Risk.NONE for effect in effects):
        return []
    present = {known for effect in effects for known in (effect.change.id, *effect.fingerprint.parts)}
    lapsed = []
    for path, record in added:
        if any(present.isdisjoint([entry.id, *entry.parts]) for entry in record.entries):
            lapsed.append(path)
    return lapsed


def _is_record(path: Path) -> bool:
    return path.name.endswith(".toml") and path.parent.as_posix().endswith(f"/{FOLDER}")


def _added(old: Tree, new: Tree, changed: Sequence[Path]) -> Iterator[tuple[Path, Record]]:
    """Yield what some changed files newly accept. An old record covers nothing, even if moved or edited."""
    changed = list(filter(_is_record, changed))
    deleted = {_content(old, path) for path in changed if old.is_file(path) and not new.is_file(path)}
    for path in filter(new.is_file, changed):
        if new.real(path) != path:
            raise TollintError(f"{shown(path)} is a link", "a record must be a plain file")
        content = _content(new, path)
        if content not in deleted:
            record, former = read_record(shown(path), content), _former_ids(old, path)
            yield path, record._replace(entries=[entry for entry in record.entries if entry.id not in former])


def _content(tree: Tree, path: Path) -> bytes:
    return tree.read(path, toml.MAX_BYTES)


def _former_ids(old: Tree, path: Path) -> set[str]:
    try:
        return {entry.id for entry in read_record(shown(path), _content(old, path)).entries}
    except TollintError:  # it is new, or this change mends it
        return set()
