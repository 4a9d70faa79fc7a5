"""`check --fix`: edits the text, so that every byte that no fix touches stays."""

import codecs
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tollint.app.check import files_to_check
from tollint.app.checker import Checker
from tollint.app.discovery import RuleFile, scope
from tollint.app.workspace import Workspace
from tollint.checks.base import Context
from tollint.config.model import Config
from tollint.diff.compare import Side, compare
from tollint.diff.model import FileDiff
from tollint.findings import Finding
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
        chosen, edits = _compatible(fixable)
        if not chosen:
            break
        bom = codecs.BOM_UTF8 if file.content.startswith(codecs.BOM_UTF8) else b""
        edited = file._replace(content=bom + chosen[0].source.edited(edits).encode())
        if any(fault.check == "invalid-toml" for fault in edited.load().faults):
            spared.add((chosen[-1].check, chosen[-1].subject))  # a fix must never break the file
            continue
        file, findings = edited, checker.check(edited).findings
        done += chosen
    is_safe = all(finding.fix and finding.fix.safe for finding in done)
    return Fixed(original, file, done, None if is_safe else _effect(checker.context(original), file.load()))


def _compatible(findings: list[Finding]) -> tuple[list[Finding], list[Edit]]:
    """As many as do not touch each other's text. The rest wait for the next pass."""
    chosen, edits, reached = [], list[Edit](), -1
    for finding in sorted(findings, key=lambda finding: min(finding.fix.edits) if finding.fix else ()):
        if finding.fix and min(finding.fix.edits).span.start >= reached:
            chosen.append(finding)
            edits += finding.fix.edits
            reached = max(finding.fix.edits).span.end
    return chosen, edits


def _effect(before: Context, after: Config) -> FileDiff | None:
    if after.fatal_faults:
        return None
    old = before.config if not before.config.fatal_faults else Config(before.config.source)
    effect = compare(Side(old, before.inventory), Side(after, before.inventory), before.settings)
    broken = ["the harness refused the file before, so it counts as having had no rules"]
    return effect._replace(remarks=broken if before.config.fatal_faults else [])
