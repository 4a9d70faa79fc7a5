"""`tollint accept`: writes the record with which the gate lets a weakening pass."""

from collections.abc import Sequence
from pathlib import Path

import click

from tollint.commands import options, revisions
from tollint.commands.diff import base_tests_option, staged_option
from tollint.diff.acceptance import Entry, Record
from tollint.diff.model import Diff, Risk
from tollint.errors import TollintError
from tollint.output import console
from tollint.output.edits.record import draft_of, entries_for
from tollint.project.changes import diff_of
from tollint.project.checkout import Options
from tollint.project.comparison import Comparison, compare_revisions
from tollint.project.records import folder_for_records
from tollint.project.workspace import Workspace
from tollint.tree.base import shown
from tollint.tree.stored import commit_of
from tollint.tree.write import replace_file
from tollint.wording import command_line, count


@click.command("accept", cls=revisions.RevisionsCommand)
@click.argument("arguments", nargs=-1, metavar="[REVS] [-- PATH...]")
@click.option("--reason", required=True, metavar="TEXT", help="Why these tests must get weaker.")
@click.option(
    "--only",
    multiple=True,
    metavar="ID",
    callback=options.comma_separated,
    help="Accept just this edit. `tollint diff --verbose` shows the ids.",
)
@options.shared(options.NAMES, options.TEST_CODE, options.TARGET)
@base_tests_option
@staged_option
def command(
    shared: Options,
    arguments: Sequence[str],
    reason: str,
    only: Sequence[str],
    base_tests: Sequence[str],
    staged: bool,
) -> None:
    """Accept a weakening, so that the gate lets it pass.

    It writes a record under .tollint/accepted/, for you to commit along with the change. The record covers
    the edits that may hide failures, as they are now, and in this change only. REVS reads as in
    `tollint diff`: for a branch whose work is committed, give `main...HEAD`.
    """
    if not reason.strip():
        raise TollintError("the reason is empty", "say why these tests must get weaker")
    revs, paths = revisions.split(arguments)
    with Workspace(shared, paths) as workspace:
        comparison = compare_revisions(workspace, revs, paths, base_tests, staged=staged)
        diff = diff_of(comparison)
        entries = entries_for(diff, _ids_to_accept(diff, only))
        if entries:
            _show(comparison, entries, _write(comparison, Record(reason, entries)))
        else:
            _show_nothing(diff, has_revisions=revs is not None)


def _ids_to_accept(diff: Diff, only: Sequence[str]) -> set[str]:
    """Return the ids that the user chose, or else those of all risky edits, less the accepted ones."""
    effects = [effect for edit in diff.edits for effect in edit.effects]
    known = {effect.change.id for effect in effects}
    for edit_id in only:
        if edit_id not in known:
            raise TollintError(
                f"no edit between {diff.old_label} and {diff.new_label} has the id {edit_id}",
                "`tollint diff --verbose` shows the ids; an edit that changes gets a new one",
            )
    if only:
        return {effect.change.id for effect in effects if effect.change.id in only and not effect.accepted}
    return {effect.change.id for effect in effects if effect.risk != Risk.NONE and not effect.accepted}


def _write(comparison: Comparison, record: Record) -> Path:
    draft = draft_of(record, commit_of(comparison.old.tree))
    folder = folder_for_records(comparison.new)
    if folder.resolve() != folder:
        raise TollintError(f"{shown(folder)} is a link, or lies below one", "make it a plain folder")
    folder.mkdir(parents=True, exist_ok=True)
    replace_file(folder / draft.name, draft.text.encode())
    return folder / draft.name


def _show(comparison: Comparison, entries: Sequence[Entry], path: Path) -> None:
    page = console.page()
    for entry in entries:
        page.line((entry.id, "faint"), " ", entry.does)
    page.gap()
    page.line((f"Accepted {count(len(entries), 'edit')} in {shown(path)}.", "bold"))
    if comparison.workspace.need_repo("accept").ignored(path):
        add = command_line("git", "add", "--force", paths=[shown(path)])
        page.line(f"Git ignores that file, so it counts only after {add}.")
    page.line("Commit it along with the change.")
    console.show(page)


def _show_nothing(diff: Diff, *, has_revisions: bool) -> None:
    page = console.page()
    sides = f"between {diff.old_label} and {diff.new_label}"
    if any(edit.accepted for edit in diff.edits):
        page.line(f"Nothing is left to accept {sides}, so no record was written.")
    else:
        page.line(f"No edit {sides} may hide failures, so no record was written.")
    if not (has_revisions or diff.edits):
        page.line("If the change is committed, name its base, as in `tollint accept main...HEAD`.")
    console.show(page)
