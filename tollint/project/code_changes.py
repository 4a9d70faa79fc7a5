"""The producer of the changes in test code: its bounds, skips, cases and assertions."""

import io
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tollint.diff.code import effect_of
from tollint.diff.model import ComparedFile, FileDiff, Status
from tollint.errors import TollintError, UnavailableError
from tollint.memo import memoized
from tollint.project.comparison import Comparison
from tollint.project.producer import Contribution
from tollint.project.workspace import Workspace
from tollint.source import open_text
from tollint.testcode.change import Change, Files
from tollint.testcode.findings import Finding, Place
from tollint.tree.base import MIB, Tree, shown
from tollint.tree.stored import commit_of

if TYPE_CHECKING:
    from tollint.testcode.codebase import Parsed

MOST_BYTES = 2 * MIB
_GENERATED = re.compile(rb"(?i)@generated|do not edit|\b(?:auto-?|automatically )generated")
_IS_GENERATED = "it is generated, so any mending belongs in what generates it"


def changes_in_test_code(comparison: Comparison) -> Contribution:
    """Compare the two versions of the test code that the change touches."""
    texts: dict[Path, tuple[bytes, bytes]] = {}
    unreadable: dict[Path, str] = {}
    findings: list[Finding] = []
    for path in comparison.changed_code:
        try:
            old, new = (_text(comparison, side.tree, path) for side in (comparison.old, comparison.new))
        except UnavailableError:
            unreadable[path] = "it changed, and this partial clone does not hold its content"
        except TollintError:
            reason = f"it is larger than {MOST_BYTES // MIB} MiB, or cannot be opened"
            findings.append(Finding("rewritten", "file", (), (Place(path, 1),), reason=reason))
        else:
            if old != new:
                texts[path] = old, new
    compared = {*texts, *(finding.path for finding in findings)}
    if texts:
        findings += _findings_in(comparison, texts)
    if comparison.paths:  # a test that uses one of the named files may have changed too
        findings = [finding for finding in findings if finding.path in compared]

    files = []
    for path in sorted({*compared, *(finding.path for finding in findings)}):
        is_generated = path in texts and _GENERATED.search(texts[path][1][:1000])
        remarks = [_IS_GENERATED] if is_generated else []
        file = ComparedFile(shown(path, comparison.start), _status(comparison, path), remarks=remarks)
        effects = [effect_of(file, finding) for finding in findings if finding.path == path]
        if effects or remarks:
            files.append(FileDiff(file, effects))
    return Contribution(files, unreadable, test_code=compared)


def _findings_in(comparison: Comparison, texts: dict[Path, tuple[bytes, bytes]]) -> list[Finding]:
    from tollint.testcode.differ import findings_in  # only now are the parsers needed

    old, new = (
        Files(partial(_text, comparison, side.tree), partial(_has, comparison, side.tree))
        for side in (comparison.old, comparison.new)
    )
    root = comparison.workspace.need_repo("diff").root
    users, spelled = partial(_users_of, comparison), partial(shown, start=comparison.start)
    change = Change(
        texts, old, new, root, comparison.test_code, users, spelled, comparison.old.tree.is_folder
    )
    return findings_in(change, _parser_of(comparison.workspace))


@memoized
def _parser_of(workspace: Workspace) -> "Parsed":
    """Return the parsed files of a workspace, so that a history reads each version of a file once."""
    from tollint.testcode.differ import new_parser

    return new_parser()


def _has(comparison: Comparison, tree: Tree, path: Path) -> bool:
    """Tell whether a side has a file. A link that leads out of the repository is not followed."""
    return tree.is_file(path) and tree.real(path).is_relative_to(comparison.workspace.need_repo("diff").root)


def _text(comparison: Comparison, tree: Tree, path: Path) -> bytes:
    """Return a file's text in UTF-8 with plain line ends, which is empty if the side lacks the file."""
    if not _has(comparison, tree, path):
        return b""
    return open_text(io.BytesIO(tree.read(path, MOST_BYTES))).read().encode()


def _users_of(comparison: Comparison, names: Collection[str], home: Path) -> Sequence[Path]:
    """List the test code around a file that mentions some of its names, the nearest first."""
    top, commit = comparison.test_code.top_of(home), commit_of(comparison.old.tree)
    if top is None or commit is None:
        return []
    found = comparison.workspace.need_repo("diff").files_with(
        commit, names, top.parent if top == home else top
    )
    users = [path for path in found if comparison.test_code.holds(path)]
    return sorted(users, key=lambda path: (not path.is_relative_to(home.parent), path))


def _status(comparison: Comparison, path: Path) -> Status:
    if not comparison.new.tree.is_file(path):
        return "deleted"
    return "modified" if comparison.old.tree.is_file(path) else "added"
