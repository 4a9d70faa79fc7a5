"""Drafts the record that accepts some effects, for `accept` to write and for the comment to offer."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from tollint.diff.acceptance import Entry, Record, record_text
from tollint.diff.edits import edits_in
from tollint.diff.fingerprint import Fingerprint, digest
from tollint.diff.model import Diff, Effect, FileDiff
from tollint.grouping import group_by
from tollint.output.edits.text import summary
from tollint.output.page import inert, visible

PLACEHOLDER = "Say here why this is needed."
_LONGEST_SENTENCE = 400
_WORDS_IN_NAME = 5


class Draft(NamedTuple):
    """A record as a file."""

    name: str
    text: str


def entries_for(diff: Diff, ids: Iterable[str]) -> list[Entry]:
    """Return an entry for each of some ids, the worst first. A part stands only in the first that has it."""
    wanted = set(ids)
    effects = [effect for edit in diff.edits for effect in edit.effects if effect.change.id in wanted]
    listed_parts: set[str] = set()
    entries = []
    for own in group_by(effects, lambda effect: effect.change.id):
        edit_id = own[0].change.id
        listed_parts.add(edit_id)
        parts = Fingerprint.joined(effect.fingerprint for effect in own).parts
        entries.append(Entry(edit_id, _sentence(own), [part for part in parts if part not in listed_parts]))
        listed_parts.update(parts)
    return entries


def draft_of(record: Record, base: str | None) -> Draft:
    """Write a record for a change to the commit `base`. Its name has its first words and a hash of it all."""
    text = record_text(record._replace(reason=_plain(record.reason)), (base or "no commit")[:12])
    words = [] if record.reason == PLACEHOLDER else re.findall("[a-z0-9]{1,12}", record.reason.lower())
    return Draft("-".join([*words[:_WORDS_IN_NAME], digest(text)]) + ".toml", text)


def _sentence(effects: Sequence[Effect]) -> str:
    edits = edits_in([FileDiff(effects[0].file, effects)])
    text = " ".join(" ".join(summary(edit)) for edit in edits)
    if PurePosixPath(effects[0].file.path).name not in text:
        text = f"{effects[0].file.path}: {text}"
    return _plain(text if len(text) <= _LONGEST_SENTENCE else f"{text[:_LONGEST_SENTENCE]}...")


def _plain(text: str) -> str:
    """Put text on one line that no output needs to escape, so that the record reads the same everywhere."""
    return inert(visible(" ".join(text.split())))
