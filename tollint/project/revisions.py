"""`diff`: what a change does to each test."""

from collections.abc import Sequence

from tollint.project.comparison import Comparison
from tollint.project.workspace import Workspace
from tollint.tree.revisions import sides


def compare_revisions(
    workspace: Workspace,
    revisions: str | None,
    paths: Sequence[str],
    *,
    staged: bool,
    base_tests: Sequence[str],
) -> Comparison:
    repo = workspace.need_repo("diff", "to compare two files, use `tollint diff --no-index OLD NEW`")
    comparison = Comparison(workspace, sides(repo, revisions, staged=staged), paths, base_tests)
    comparison.require_files()
    return comparison
