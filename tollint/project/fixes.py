"""`check --fix`: edits the text, so that every byte that no fix touches stays."""

import codecs
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tollint.commands.check import files_to_check
from tollint.commands.diff import compare_versions
from tollint.diff.model import FileDiff
from tollint.findings import Finding
from tollint.project.discovery import RuleFile, scope
from tollint.project.renames import Versions
from tollint.project.snapshot import Checker
from tollint.project.workspace import Workspace
from tollint.source import Edit
from tollint.tree.base import absolute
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


def plan_fixes(
    workspace: Workspace, paths: Sequence[str], reported: Sequence[Finding], *, unsafe: bool
) -> list[Fixed]:
    """Writes nothing. Findings that the files have from the start but were not reported stay."""
    checker = Checker(workspace, [workspace.tree], workspace.settings)
    files = files_to_check(workspace, scope(paths, workspace.settings, absolute(".")))
    fixable = {finding.path for finding in reported if finding.fix}
    planned = (
        _fix(checker, file, reported, unsafe=unsafe) for file in files.values() if file.shown in fixable
    )
    return [fixed for fixed in planned if fixed.findings]


def write_fixes(planned: Iterable[Fixed]) -> None:
    for fixed in planned:
        replace_file(fixed.before.path, fixed.after.content, expected=fixed.before.content)


def _fix(checker: Checker, original: RuleFile, reported: Sequence[Finding], *, unsafe: bool) -> Fixed:
    file, done = original, list[Finding]()
    findings = checker.check(file).findings
    wanted = {(finding.check, finding.subject) for finding in reported if finding.path == file.shown}
    spared = {(finding.check, finding.subject) for finding in findings} - wanted
    for _ in range(_MOST_PASSES):
        fixable = [
            f for f in findings if f.fix and (unsafe or f.fix.safe) and (f.check, f.subject) not in spared
        ]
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
        file, findings = edited, checker.check(edited).findings
        done += chosen
    is_safe = all(finding.fix and finding.fix.safe for finding in done)
    effect = None if is_safe else _effect(checker, original, file)
    return Fixed(original, file, done, effect)


def _edits(finding: Finding) -> tuple[Edit, ...]:
    return finding.fix.edits if finding.fix else ()


def _compatible(findings: list[Finding]) -> list[Finding]:
    """As many as do not touch each other's text. The rest wait for the next pass."""
    chosen, reached = [], -1
    for finding in sorted(findings, key=lambda finding: min(_edits(finding))):
        if min(_edits(finding)).span.start >= reached:
            chosen.append(finding)
            reached = max(_edits(finding)).span.end
    return chosen


def _applied(file: RuleFile, findings: list[Finding]) -> RuleFile:
    text = findings[0].source.edited(edit for finding in findings for edit in _edits(finding))
    return file._replace(content=codecs.BOM_UTF8 * file.content.startswith(codecs.BOM_UTF8) + text.encode())


def _parses(file: RuleFile) -> bool:
    return bool(file.load().blocks)  # a file that does not parse has none


def _effect(checker: Checker, before: RuleFile, after: RuleFile) -> FileDiff | None:
    if after.load().fatal_faults:
        return None
    context = checker.context(after)
    return compare_versions(Versions(before, after), context.inventory, context.inventory, context.settings)
