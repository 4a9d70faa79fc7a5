"""`check --fix`: edits the text, so that every byte that no fix touches stays."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tollint.diff.model import FileDiff
from tollint.findings import Finding
from tollint.names.known_tests import has_names
from tollint.project.discovery import RuleFile
from tollint.project.linting import lint
from tollint.project.snapshot import Snapshot
from tollint.project.version_diff import compare_versions
from tollint.project.versions import Versions
from tollint.source import Edit
from tollint.tree.write import replace_file

_MOST_PASSES = 50
"""One fix can uncover another, or stand in its way. A real file needs two or three passes."""


class Fixed(NamedTuple):
    before: RuleFile
    after: RuleFile
    findings: list[Finding]
    """Those that were fixed, each as it stood in its pass."""
    effect: FileDiff | None
    """What the unsafe fixes do to tests. None without any, or if the harness still refuses the file."""


def plan_fixes(snapshot: Snapshot, reported: Sequence[Finding], *, unsafe: bool) -> list[Fixed]:
    """Return each file as it would be with the `reported` findings fixed. Nothing is written."""
    fixable = {finding.file: finding.path for finding in reported if finding.fix}
    planned = []
    for path, shown in fixable.items():
        file = replace(snapshot.file(str(path)), shown=shown)
        fixed = _fix(snapshot, file, reported, unsafe=unsafe)
        if fixed.findings:
            planned.append(fixed)
    return planned


def write_fixes(planned: Iterable[Fixed]) -> None:
    for fixed in planned:
        replace_file(fixed.before.path, fixed.after.content, expected=fixed.before.content)


def _fix(snapshot: Snapshot, original: RuleFile, reported: Sequence[Finding], *, unsafe: bool) -> Fixed:
    """Apply fixes to a file's text and lint it again, until none is left, and return the result."""
    file = original
    done: list[Finding] = []
    findings = lint(snapshot, file).findings
    wanted = {(finding.check, finding.subject) for finding in reported if finding.path == file.shown}
    spared = {(finding.check, finding.subject) for finding in findings} - wanted
    for _ in range(_MOST_PASSES):
        fixable = _fixable(findings, spared, unsafe=unsafe)
        if not fixable:
            break
        chosen = _compatible(fixable)
        edited = _applied(file, chosen)
        if not _parses(edited):  # two fixes can clash, as by giving two keys one name
            chosen = chosen[:1]
            edited = _applied(file, chosen)
        if not _parses(edited):
            spared.add((chosen[0].check, chosen[0].subject))
            continue
        file, findings = edited, lint(snapshot, edited).findings
        done += chosen
    is_safe = all(finding.fix and finding.fix.safe for finding in done)
    effect = None if is_safe else _effect(snapshot, original, file)
    return Fixed(original, file, done, effect)


def _fixable(findings: Iterable[Finding], spared: set[tuple[str, str]], *, unsafe: bool) -> list[Finding]:
    """List the findings whose fix may be applied. `spared` holds the check and subject of those to leave."""
    fixable = []
    for finding in findings:
        if finding.fix is None or (finding.check, finding.subject) in spared:
            continue
        if unsafe or finding.fix.safe:
            fixable.append(finding)
    return fixable


def _edits(finding: Finding) -> tuple[Edit, ...]:
    return finding.fix.edits if finding.fix else ()


def _compatible(findings: list[Finding]) -> list[Finding]:
    """Return the findings whose fixes do not touch each other's text. The rest wait for the next pass."""
    chosen, reached = [], -1
    for finding in sorted(findings, key=lambda finding: min(_edits(finding))):
        if min(_edits(finding)).span.start >= reached:
            chosen.append(finding)
            reached = max(_edits(finding)).span.end
    return chosen


def _applied(file: RuleFile, findings: list[Finding]) -> RuleFile:
    edits: list[Edit] = []
    for finding in findings:
        edits += _edits(finding)
    return file.with_text(findings[0].source.edited(edits))


def _parses(file: RuleFile) -> bool:
    return bool(file.rules.blocks)  # a file that does not parse has none


def _effect(snapshot: Snapshot, before: RuleFile, after: RuleFile) -> FileDiff | None:
    if after.rules.fatal_faults:
        return None
    tests = snapshot.known_tests(after.path)
    on_both_sides = (tests, tests) if has_names(tests) else None
    return compare_versions(Versions(before, after), snapshot.settings.for_file(after.path), on_both_sides)
