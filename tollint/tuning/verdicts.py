"""What `tighten` decides about a rule: an edit, or a reason to leave it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from tollint.formats.hipdnn.editor import Editor
from tollint.rules.model import Rule, Written
from tollint.wording import listed, quoted


class Cutback(NamedTuple):
    """An edit of one rule."""

    rule: Rule
    action: Literal["removed", "filters-removed", "narrowed", "lowered"]
    detail: str = ""


class Hold(NamedTuple):
    """Why a rule, or some of its filters, must stay."""

    kind: Literal["needed", "no-evidence", "no-log"]
    why: str


NO_LOG = Hold("no-log", "some of its targets have no log")


class Left(NamedTuple):
    rule: Rule
    filters: Sequence[str]
    hold: Hold


def keep_only(filters: Collection[Written], rule: Rule, editor: Editor) -> Iterator[Cutback]:
    """Remove a rule's other filters, or the whole rule if it keeps none."""
    if not filters:
        editor.remove(rule)
        yield Cutback(rule, "removed")
    elif needless := [written for written in rule.filters if written not in filters]:
        for written in needless:
            editor.replace_item(written, [])
        yield Cutback(rule, "filters-removed", listed(quoted(text) for text, _ in needless))
