"""Holds the tests that change as rows of a table, until the diff looks up their names."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.diff.model import Change
from tollint.grouping import group_by
from tollint.resolve.partition import union
from tollint.rules.model import Rule
from tollint.rules.ruleset import Scope


class ChangedRows(NamedTuple):
    """Tests that change in one way, because of the same rules."""

    change: Change
    """How they change. It does not name them yet."""
    rows: BitMap
    old_rules: Sequence[Rule | None] = ()
    """The rules that decided for them before. None stands for the default."""
    new_rules: Sequence[Rule | None] = ()
    linux_only: BitMap | None = None
    """Those of the rows that do not change in this way on Windows."""
    scope: Scope | None = None
    """The tier and the target, if the tests leave or enter a tier."""

    @property
    def key(self) -> Hashable:
        """A value that is equal for rows that belong to one change. Tolerances count as float32."""
        change, grades = self.change, self.change.grades
        return (
            (change.kind, change.cause, change.reasons, change.targets, change.tier),
            (change.starts_weak, change.by_filter.is_hypothetical),
            (grades.before and grades.before.narrowed, grades.after and grades.after.narrowed),
            (grades.dtype, grades.platform),
        )

    def among(self, rows: BitMap) -> "ChangedRows":
        return self._replace(rows=self.rows & rows)

    def without(self, rows: BitMap) -> "ChangedRows":
        return self._replace(rows=self.rows - rows)


def grouped(parts: Iterable[ChangedRows]) -> list[list[ChangedRows]]:
    """Group the parts that belong to one change, and drop the empty ones."""
    return group_by((part for part in parts if part.rows), lambda part: part.key)


def rows_of(group: Iterable[ChangedRows]) -> BitMap:
    return union(part.rows for part in group)


def joined_change(group: Sequence[ChangedRows]) -> Change:
    """Return the change of a group, with the lines and the tensors of all its parts."""
    old_lines: set[int] = set()
    new_lines: set[int] = set()
    tensors: set[str] = set()
    for part in group:
        old_lines.update(part.change.old_lines, (rule.line for rule in part.old_rules if rule))
        new_lines.update(part.change.new_lines, (rule.line for rule in part.new_rules if rule))
        tensors.update(part.change.grades.tensors)
    linux_only = union(part.linux_only for part in group if part.linux_only)
    change = group[0].change
    grades = change.grades._replace(tensors=sorted(tensors), linux_only=len(linux_only))
    return change._replace(old_lines=sorted(old_lines), new_lines=sorted(new_lines), grades=grades)
