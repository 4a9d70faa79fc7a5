"""Records of acceptance: their format, and which effects they cover."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tollint.diff.fingerprint import Fingerprint, is_id
from tollint.diff.model import Effect, FileDiff
from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.source import Source
from tollint.syntax import toml
from tollint.syntax.edits import toml_strings
from tollint.wording import quoted

FOLDER = ".tollint/accepted"
VERSION = 1
_REMEDY = "paste the record again, or delete it and run `tollint accept`"


class Entry(NamedTuple):
    """One accepted edit."""

    id: str
    does: str = ""
    """A sentence for the reviewer. The gate does not read it."""
    parts: Sequence[str] = ()
    """The hashes of the edit's parts, if it has several."""


class Record(NamedTuple):
    reason: str
    entries: Sequence[Entry]


def read_record(path: str, content: bytes) -> Record:
    """Read a record, or raise an error that names the file and what is wrong with it."""
    table = toml.parse_own_file(Source(path, toml.decode_leniently(content))).data
    version, reason, edits = (table.get(key) for key in ("version", "reason", "edits"))
    if type(version) is int and version > VERSION:
        raise TollintError(f"{path}: this record has version {version}", "upgrade tollint to read it")
    if type(version) is not int or version != VERSION:
        raise TollintError(f"{path}: a record must start with `version = {VERSION}`", _REMEDY)
    if not isinstance(reason, str) or not reason.strip():
        raise TollintError(f"{path}: this record gives no reason", 'add `reason = "..."` below its version')
    if not isinstance(edits, list) or not edits:
        raise TollintError(f"{path}: this record has no `[[edits]]`", _REMEDY)
    return Record(" ".join(reason.split()), [_entry(path, edit) for edit in edits])


def _entry(path: str, edit: object) -> Entry:
    if not isinstance(edit, dict) or "id" not in edit:
        raise TollintError(f"{path}: an entry of `edits` has no `id`", _REMEDY)
    parts = edit.get("parts", [])
    if not isinstance(parts, list):
        raise TollintError(f"{path}: `parts` must be an array of ids", _REMEDY)
    for value in [edit["id"], *parts]:
        if not (isinstance(value, str) and is_id(value)):
            raise TollintError(f"{path}: {quoted(str(value))} is not the id of an edit", _REMEDY)
    return Entry(edit["id"], parts=parts)


def record_text(record: Record, base: str) -> str:
    """Write a record. It names the commit `base`, so that a later change never writes the same text."""
    lines = [
        f"# Written for a change to {base}. It survives a rebase, and may be deleted once merged.",
        f"version = {VERSION}",
        f"reason = {toml_strings([record.reason])}",
    ]
    for entry in record.entries:
        lines += ["", "[[edits]]", f"id = {toml_strings([entry.id])}"]
        if entry.does:
            lines.append(f"does = {toml_strings([entry.does])}")
        if entry.parts:
            lines.append(f"parts = [{toml_strings(entry.parts)}]")
    return "".join(f"{line}\n" for line in lines)


def with_acceptance(file: FileDiff, records: Iterable[Record]) -> FileDiff:
    """Return a file's diff with the id of each change, and with the reasons for what the records cover."""
    reasons: dict[str, str] = {}
    for record in records:
        for entry in record.entries:
            reasons |= dict.fromkeys([entry.id, *entry.parts], record.reason)

    effects: list[Effect] = []
    for own in group_by(file.effects, lambda effect: id(effect.change)):
        whole = Fingerprint.joined(effect.fingerprint for effect in own)
        accepted = [reasons.get(whole.id) or _reason_for(effect.fingerprint, reasons) for effect in own]
        change = own[0].change._replace(id=whole.id, accepted=_all_of(accepted))
        effects += (
            effect._replace(change=change, accepted=reason)
            for effect, reason in zip(own, accepted, strict=True)
        )
    return file._replace(effects=effects)


def _reason_for(fingerprint: Fingerprint, reasons: dict[str, str]) -> str | None:
    """Return the reason for an edit if its id is on record, or else every one of its parts."""
    if not reasons:
        return None
    return reasons.get(fingerprint.id) or _all_of([reasons.get(part) for part in fingerprint.parts])


def _all_of(reasons: Sequence[str | None]) -> str | None:
    """Join some reasons, each once. If one is missing there is none."""
    return None if None in reasons else "; ".join(sorted(set(filter(None, reasons))))
