"""The part of the comment that says whether the gate blocks a pull request, and how to get it through."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlencode

from tollint.diff.acceptance import Record
from tollint.output.edits.record import PLACEHOLDER, draft_of, entries_for
from tollint.output.edits.text import ACCEPT
from tollint.output.markdown.escaping import block, code, folded
from tollint.project.review import Review
from tollint.wording import count

_MOST_RECORD_BYTES = 25_000
_LONGEST_ADDRESS = 6_000
"""GitHub refuses an address of about 8,000 characters."""


class Offer(NamedTuple):
    """A record that is ready to paste."""

    path: str
    text: str


def standing(review: Review) -> str:
    """Say whether the gate blocks the change."""
    if review.stops:
        items, are = count(len(review.stops), "item"), "is" if len(review.stops) == 1 else "are"
        return f"**This pull request is blocked** until {items} below {are} undone or accepted."
    if any(edit.accepted for edit in review.diff.edits):
        return "**This pull request is not blocked.** All that would block it has been accepted."
    return "This pull request is not blocked by tollint."


def way_through(review: Review, editor: str | None) -> Iterator[str]:
    """Yield the paragraphs that say how to accept what blocks. `editor` is the address for a new file."""
    if not (review.stops and review.records_folder):
        return
    command = shlex.join([*ACCEPT, *review.accept_arguments])
    yield "If that is meant, run this on your branch with your own reason, and push the file that it writes:"
    yield block([command], most=2000)
    offer = _offer(review)
    if offer is None:
        return
    steps = f"Add the file {code(offer.path)} to your branch with this text"
    if editor:
        query = urlencode({"filename": offer.path, "value": offer.text})
        if len(query) > _LONGEST_ADDRESS:
            query = urlencode({"filename": offer.path})
        steps += f" ([open it in GitHub's editor]({editor}?{query}))"
    steps += ". Put your own words after `reason =`, between the quotes, and leave the rest as it is."
    record = block(offer.text.splitlines(), language="toml", most=_MOST_RECORD_BYTES)
    yield folded("Or, without installing tollint, add this record", f"{steps}\n\n{record}")


def _offer(review: Review) -> Offer | None:
    """Draft the record for all that blocks, with less detail if it is long. None if it still does not fit."""
    entries = entries_for(review.diff, (effect.change.id for stop in review.stops for effect in stop.effects))
    without_parts = [entry._replace(parts=()) for entry in entries]
    only_ids = [entry._replace(does="") for entry in without_parts]
    for chosen in (entries, without_parts, only_ids):
        if sum(25 + len(entry.does) + 16 * len(entry.parts) for entry in chosen) < _MOST_RECORD_BYTES:
            draft = draft_of(Record(PLACEHOLDER, chosen), review.old_commit)
            if len(draft.text.encode()) <= _MOST_RECORD_BYTES:
                return Offer(f"{review.records_folder}/{draft.name}", draft.text)
    return None
