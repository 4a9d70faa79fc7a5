"""Turns what was found in test code into effects, so that the gate and the outputs take it like any other."""

from tollint.diff.model import Action, Change, ComparedFile, Effect
from tollint.testcode.findings import Finding


def effect_of(file: ComparedFile, finding: Finding) -> Effect:
    old_lines, new_lines = (
        [place.line for place in side] for side in (finding.old_places, finding.new_places)
    )
    reasons = [finding.reason] if finding.reason else []
    change = Change(finding.kind, finding.tests, {}, old_lines, new_lines, reasons=reasons, code=finding)
    return Effect(file, change, _action_of(finding), finding.tests)


def _action_of(finding: Finding) -> Action:
    """Return what the author did. Like edits, in whichever files, have equal actions and so make one item."""
    subject = [finding.kind, finding.how]
    if finding.is_a_skip or finding.subject == "guard":
        subject += [finding.condition, finding.new_value if finding.old_value else ""]
    elif finding.subject == "file":
        subject.append(finding.reason)
    return Action("coded", finding.subject, tuple(subject), outcome=finding.bounds)
