"""`check`: lints configs, or finds what a change has added to their findings."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.checks.registry import check_named
from tollint.errors import TollintError
from tollint.findings import SEVERITIES, Finding
from tollint.project.discovery import (
    RuleFile,
    find_files,
    nothing_found,
    require_paths,
    scope,
    with_former_configs,
)
from tollint.project.snapshot import Checker
from tollint.project.workspace import Workspace
from tollint.tree.base import Tree, absolute
from tollint.tree.patterns import PathPattern


class Report(NamedTuple):
    findings: Sequence[Finding]
    files: Sequence[str]
    """All that were checked."""
    without_names: Sequence[str] = ()
    """Those for which there was no source of test names."""
    left_out: Sequence[str] = ()
    """The checks that could not run on those."""
    old_findings: int = 0
    """How many are not reported because the baseline had them."""
    remarks: Sequence[str] = ()

    def fails(self, level: str) -> bool:
        """Whether there is a finding at or above a severity, which may also be `never`."""
        if level == "never":
            return False
        if level not in SEVERITIES:
            raise TollintError(f"`{level}` is not a severity", "choose from error, warning, note or never")
        failing = SEVERITIES[: SEVERITIES.index(level) + 1]
        return any(finding.severity in failing for finding in self.findings)


def check(workspace: Workspace, paths: Sequence[str] = (), since: str | None = None) -> Report:
    patterns = scope(paths, workspace.settings, absolute("."))
    if since is None:
        return check_files(workspace, [], workspace.tree, files_to_check(workspace, patterns), patterns)
    from tollint.tree.revisions import sides

    if ".." in since and not since.endswith(("..", "..HEAD")):
        raise TollintError(f"--since takes one revision, not {since}", "`A...` is A's merge base with HEAD")
    baseline = sides(workspace.need_repo("--since"), since).old
    files = files_to_check(workspace, patterns, find_files(baseline, patterns))
    return check_files(workspace, [baseline], workspace.tree, files, patterns)


def files_to_check(
    workspace: Workspace, patterns: Sequence[PathPattern], former: Mapping[Path, RuleFile] = {}
) -> dict[Path, RuleFile]:
    require_paths(patterns, [workspace.tree], workspace.settings)
    if files := with_former_configs(find_files(workspace.tree, patterns), workspace.tree, former):
        return files
    raise nothing_found(patterns)


def check_files(
    workspace: Workspace,
    baselines: Sequence[Tree],
    tree: Tree,
    files: dict[Path, RuleFile],
    patterns: Sequence[PathPattern],
    *,
    with_names: bool = True,
) -> Report:
    """The findings in `tree` that none of the baselines has. `patterns` led to the files."""
    for name in [*workspace.options.select, *workspace.options.ignore]:
        check_named(name)
    checker = Checker(workspace, [tree, workspace.tree], workspace.settings, with_names)
    results = {path: checker.check(file) for path, file in files.items()}
    remarks = [
        *workspace.names.remarks,
        *(result.passed_over for result in results.values() if result.passed_over),
    ]
    findings = {path: result.findings for path, result in results.items()}
    found = sum(map(len, findings.values()))
    for baseline in baselines if found else ():
        from tollint.project.comparison import without_old

        findings = without_old(checker, baseline, files, findings, patterns)
    reported = [finding for some in findings.values() for finding in some]
    return Report(
        reported,
        files=[file.shown for path, file in files.items() if not results[path].passed_over],
        without_names=[files[path].shown for path, result in results.items() if result.left_out],
        left_out=_distinct(name for result in results.values() for name in result.left_out),
        old_findings=found - len(reported),
        remarks=remarks,
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
