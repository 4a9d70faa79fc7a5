"""What `tighten` decides about a rule: an edit, or a reason to keep it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tollint.formats.hipdnn.editor import Editor
from tollint.rules.model import Rule, Written
from tollint.wording import listed, quoted


class RuleEdit(NamedTuple):
    """One change that `tighten` makes to a rule."""

    rule: Rule
    action: Literal["removed", "filters-removed", "narrowed", "lowered"]
    detail: str = ""


class KeepReason(NamedTuple):
    """Why a rule, or some of its filters, must stay."""

    kind: Literal["needed", "no-evidence", "no-log"]
    why: str


NO_LOG = KeepReason("no-log", "some of its targets have no log")


class KeptRule(NamedTuple):
    rule: Rule
    filters: Sequence[str]
    reason: KeepReason


@dataclass
class Plan:
    """The decisions so far, and the editor that carries them out."""

    editor: Editor
    edits: list[RuleEdit] = field(default_factory=list)
    kept: list[KeptRule] = field(default_factory=list)

    def keep(self, rule: Rule, reason: KeepReason, filters: Collection[Written] = ()) -> None:
        """Record why some filters of a rule stay, or all of them."""
        self.kept.append(KeptRule(rule, [text for text, _ in filters or rule.filters], reason))

    def remove_all_but(self, filters: Collection[Written], rule: Rule) -> None:
        """Remove a rule's other filters, or the whole rule if it keeps none."""
        needless = [written for written in rule.filters if written not in filters]
        if not filters:
            self.editor.remove(rule)
            self.edits.append(RuleEdit(rule, "removed"))
        elif needless:
            for written in needless:
                self.editor.replace_item(written, [])
            self.edits.append(RuleEdit(rule, "filters-removed", listed(quoted(text) for text, _ in needless)))
