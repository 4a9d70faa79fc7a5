"""Reports the edits that the parser could not read. Much real C++ has a fault far from any edit."""

import re
from collections.abc import Iterable

from tollint.testcode.findings import Finding, Place
from tollint.testcode.program import CodeFile

_OF_WEIGHT = re.compile(rb"(?i)\d\.\d|\de-\d|expect|assert|check|skip|return|test|disabl")
_NEAR = 2


def with_parse_fault(findings: Iterable[Finding], old: CodeFile | None, new: CodeFile) -> list[Finding]:
    """Add a finding for a file that does not parse, in place of the losses that this only seems to cause."""
    fault = _fault(old, new)
    if fault is None:
        return list(findings)
    return [*(finding for finding in findings if not _is_caused_by(fault, finding, old)), fault]


def _fault(old: CodeFile | None, new: CodeFile) -> Finding | None:
    """Return a finding if a file no longer parses, or an edited line that may matter does not."""
    is_python = new.path.suffix == ".py"
    is_worse = len(new.module.unreadable) > len(old.module.unreadable) if old else is_python
    old_lines = _unreadable_edits(old, all_count=is_python) if old else []
    new_lines = _unreadable_edits(new, all_count=is_python or is_worse)
    did_parse = old is None or not old.module.unreadable
    if is_worse and new.module.unreadable and (is_python or did_parse):
        new_lines = new_lines or [new.module.unreadable[0].start]
    if not (old_lines or new_lines) or not (old or is_worse):
        return None
    old_places = tuple(Place(new.path, line) for line in old_lines[:1])
    new_places = tuple(Place(new.path, line) for line in new_lines[:1])
    return Finding("rewritten", "file", old_places, new_places, reason="it does not parse there")


def _unreadable_edits(file: CodeFile, *, all_count: bool) -> list[int]:
    unreadable = {line for span in file.module.unreadable for line in span}
    edited = sorted(unreadable.intersection(file.edited))
    return [line for line in edited if all_count or _OF_WEIGHT.search(file.lines[line - 1])]


def _is_caused_by(fault: Finding, finding: Finding, old: CodeFile | None) -> bool:
    """Tell whether a test or a check seems to be gone only because the new version does not parse."""
    is_a_loss = finding.kind in ("dropped", "uncompared") and not finding.how
    if not (is_a_loss and old and fault.new_places and finding.old_places and finding.path == fault.path):
        return False
    line = finding.old_places[0].line
    return line not in old.edited or abs(line - fault.new_places[0].line) <= _NEAR
