"""Puts each edit that may hide failures beside its line in a pull request, as GitHub's annotations."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from tollint.diff.gate import Stop
from tollint.diff.model import ComparedFile, Diff, Edit, Effect, Risk
from tollint.grouping import group_by
from tollint.output.edits.sentences import citation_of
from tollint.output.edits.text import summary
from tollint.output.workflow_commands import Level, annotation, overflow

_MOST_NAMES = 3

NewLine = Callable[[ComparedFile, int], int]
"""Tells where a line of a file's old version would stand now."""


def edit_annotations(diff: Diff, stops: Sequence[Stop], new_line: NewLine) -> Iterator[str]:
    """Yield an error for what the gate stops, a notice for what is accepted, and else a warning."""
    stopped = {id(effect) for stop in stops for effect in stop.effects}
    totals: Counter[str] = Counter()
    for edit in diff.edits:
        effects = [effect for effect in edit.effects if effect.risk != Risk.NONE or id(effect) in stopped]
        # That a lost test leaves its tiers is no edit of the tier files.
        edited = [effect for effect in effects if effect.file.status != "unchanged"] or effects
        for own in group_by(edited, lambda effect: _place(effect, new_line)):
            level: Level = "notice" if edit.accepted else "warning"
            if any(id(effect) in stopped for effect in own):
                level = "error"
            totals[level] += 1
            yield _annotation(level, Edit(edit.action, own), *_place(own[0], new_line))
    yield from overflow(totals, "edits")


def _place(effect: Effect, new_line: NewLine) -> tuple[str, int | None]:
    """Return the file and the line of the new version at which an edit stands, or stood."""
    file, line, is_old = citation_of(effect)
    return file.path, new_line(file, line) if line and is_old else line


def _annotation(level: Level, edit: Edit, path: str, line: int | None) -> str:
    lines = summary(edit)
    if edit.tests:
        more = len(edit.tests[_MOST_NAMES:])
        lines.append(f"Tests: {', '.join(edit.tests[:_MOST_NAMES])}{f' and {more:,} more' if more else ''}")
    if edit.accepted:
        lines.append(f"Accepted: {edit.accepted}")
    if path not in lines[0]:  # the log shows the message alone
        lines[0] = f"{path}:{line}: {lines[0]}" if line else f"{path}: {lines[0]}"
    properties = {"title": f"tollint: {edit.effects[0].change.kind}", "file": path, "line": line or 1}
    return annotation(level, properties, lines)
