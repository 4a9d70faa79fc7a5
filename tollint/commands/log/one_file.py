"""`tollint log CONFIG`: the commits that changed what one rule file does to tests."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.commands import options
from tollint.diff.edits import edits_in
from tollint.diff.model import ComparedFile, FileDiff, Status
from tollint.diff.rule_files import compare_rules
from tollint.errors import TollintError
from tollint.formats import FORMATS, loader_of
from tollint.names.known_tests import has_names
from tollint.output import console
from tollint.output.edits.fields import changes_in, dormant_changes_in
from tollint.output.edits.headline import notes_on
from tollint.output.edits.text import add_edits
from tollint.output.json_writer import Json, dump, present
from tollint.output.page import Page
from tollint.progress import track
from tollint.project.discovery import format_for
from tollint.project.history import History, Version, cut_short, read_history
from tollint.project.records import added_records, with_records
from tollint.project.workspace import Workspace
from tollint.resolve.evaluation import Evaluation
from tollint.rules.format import RuleFormat
from tollint.rules.ruleset import RuleSet
from tollint.tree.base import absolute, shown
from tollint.tree.history import Commit
from tollint.tree.revisions import Sides
from tollint.wording import count, listed, quoted


class LogEntry(NamedTuple):
    """A commit that changed a rule file's effect, or broke the file."""

    commit: Commit
    diff: FileDiff
    """What changed since the last version that was not broken. Edits that change no test are left out."""
    fault: str | None = None
    """Why the file is broken in this commit, if it is."""
    mended_in: Commit | None = None


class Log(NamedTuple):
    path: str
    test: str | None
    entries: Sequence[LogEntry]
    """The commits to show, the newest first."""
    commits_read: int
    has_names: bool
    is_shallow: bool
    remarks: Sequence[str]


def show(result: Log, form: str, *, verbose: bool) -> None:
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_json(result)))
        return
    page = console.page()
    _add_log(page, result, verbose=verbose)
    console.show(page)


def log(
    workspace: Workspace, path: str | None = None, test: str | None = None, *, since: str | None = None
) -> Log:
    """Apply every version of a file to today's tests and settings, and compare each with the last."""
    snapshot = workspace.now
    if test is not None:
        test = options.pasted_name(test)
    is_file = path and (os.path.splitext(path)[1] or os.path.dirname(path) or os.path.exists(path))
    file = absolute(path) if path and is_file else _config(workspace, path)
    form = format_for(file, snapshot.settings.main)
    history = _history(workspace, file, form)
    if since is not None:
        history = cut_short(history, workspace.need_repo("log"), since)
    settings, known_tests = snapshot.settings.for_file(file), snapshot.known_tests(file)
    remarks = [*history.remarks, *(known_tests.remarks if known_tests else ())]
    if test and has_names(known_tests) and not known_tests.holds(test):
        remarks.append(f"the name sources hold no test named {quoted(test)}")

    # The names are matched once, against the filters of all the versions.
    versions, empty = [version.rules for version in history.versions], loader_of(form)("", None)
    evaluation = Evaluation.of(empty, settings, known_tests, versions)
    if test:
        newest = next((rules for rules in versions if rules.entries), empty)
        evaluation = evaluation.on_test(test, Evaluation.of(newest, settings, known_tests).text_of(test))
    known = evaluation.liveness.known_tests
    tests = (known, known) if test or has_names(known) else None
    may_lack_tests = not test and any(map(evaluation.liveness.may_reach_others, evaluation.table.filters))

    def difference(old: RuleSet, new: RuleSet) -> FileDiff:
        diff = compare_rules(evaluation.with_rules(new), old, settings, tests, with_dormant=may_lack_tests)
        return diff._replace(effects=[effect for effect in diff.effects if effect.bears_on_present_tests])

    entries = [_with_acceptance(workspace, entry) for entry in _entries(history, empty, difference)][::-1]
    return Log(shown(file), test, entries, history.length, bool(tests), history.is_shallow, remarks)


def _config(workspace: Workspace, engine: str | None) -> Path:
    """Return the config of an engine, or else the only one."""
    try:
        return workspace.now.file(engine).path
    except TollintError as error:
        if engine:
            raise
        hint = f"{error.hint}; for the whole repository, run `tollint log --since REV_OR_DATE`"
        raise TollintError(error.message, hint) from None


def _history(workspace: Workspace, file: Path, form: RuleFormat) -> History:
    """Read the history of a file, which need not be in the work tree any more."""
    path = shown(file)
    if workspace.tree.is_folder(file):
        raise TollintError(f"{path} is a folder", "name one file")
    if not form.owns(file, None, is_named=True):
        nouns = listed((f"a {known.noun}" for known in FORMATS), last="or")
        raise TollintError(f"{path} is not a {form.noun}", f"`log` takes {nouns}")
    history = read_history(workspace.need_repo("log"), file, form)
    if history.versions or not history.is_whole:
        return history
    if not workspace.tree.is_file(file):
        raise TollintError(f"{path} does not exist, and no commit here has it")
    return history._replace(remarks=[f"{path} has not been committed"])


def _entries(
    history: History, empty: RuleSet, difference: Callable[[RuleSet, RuleSet], FileDiff]
) -> Iterator[LogEntry]:
    """Yield the entries of the log, the oldest first."""
    last_good = empty if history.is_whole else None
    previous: Version | None = None
    broken: list[LogEntry] = []
    for version in track(history.versions[::-1], "comparing"):
        status = _status(previous, version) if previous or history.is_whole else "modified"
        old_path = previous.rules.source.path if previous and status == "renamed" else None
        previous = version
        if version.fault:
            nothing = FileDiff(ComparedFile(version.rules.source.path, status, old_path))
            broken.append(LogEntry(version.commit, nothing, version.fault))
            continue
        yield from (entry._replace(mended_in=version.commit) for entry in broken)
        broken.clear()
        diff = None if last_good is None else difference(last_good, version.rules)
        if diff and diff.effects:
            yield LogEntry(version.commit, diff.with_file(status=status, old_path=old_path))
        last_good = version.rules
    yield from broken


def _with_acceptance(workspace: Workspace, entry: LogEntry) -> LogEntry:
    """Give the changes of a commit their ids, and the reasons from the records that it added."""
    try:
        old, new = workspace.at(f"{entry.commit.id}^"), workspace.at(entry.commit.id)
        [diff] = with_records([entry.diff], added_records(old, new, Sides(old.tree, new.tree).changed()), new)
    except TollintError:  # it is the first commit, or its records cannot be read
        [diff] = with_records([entry.diff], {}, workspace.now)
    return entry._replace(diff=diff)


def _status(old: Version | None, new: Version) -> Status:
    if not new.exists:
        return "deleted"
    if old is None or not old.exists:
        return "added"
    return "modified" if old.rules.source.path == new.rules.source.path else "renamed"


def _add_log(page: Page, result: Log, *, verbose: bool) -> None:
    for entry in result.entries:
        _add_entry(page, entry, verbose=verbose)
        page.gap()
    changed = sum(not entry.fault for entry in result.entries)
    broken = len(result.entries) - changed
    page.line(
        (f"{changed:,} of {count(result.commits_read, 'commit')} to {result.path} changed ", "bold"),
        (result.test or "effective settings", "bold"),
        f", and {broken:,} left the file broken." if broken else ".",
    )
    if not result.has_names:
        page.line(
            "Compared by filter, with Linux globs. For test names, give --tests, --bundles or --sources."
        )


def _add_entry(page: Page, entry: LogEntry, *, verbose: bool) -> None:
    commit, file = entry.commit, entry.diff.file
    page.line((commit.id[:12], "frame"), f" {commit.date.date()} ", (commit.subject, "bold"))
    if file.old_path:
        page.line("  ", (f"renamed {file.old_path} to {file.path}", "faint"))
    if entry.fault:
        until = f" until {entry.mended_in.id[:12]}" if entry.mended_in else ""
        page.line("  ", (f"broken{until}", "error"), f": {entry.fault}")
    add_edits(page, edits_in([entry.diff]), verbose=verbose, indent=2)
    for note in notes_on(entry.diff):
        page.line("  ", ("note: ", "note"), note)


def _json(result: Log) -> Json:
    return {
        "config": result.path,
        "test": result.test,
        "has_names": result.has_names,
        "shallow": result.is_shallow,
        "commits": map(_entry_json, result.entries),
        "remarks": list(result.remarks),
    }


def _entry_json(entry: LogEntry) -> Json:
    commit, file = entry.commit, entry.diff.file
    return {
        "commit": commit.id,
        "date": commit.date.isoformat(),
        "subject": commit.subject,
        "path": file.path,
        "status": file.status,
        "broken": bool(entry.fault),
        "changes": changes_in(entry.diff),
        **present(
            old_path=file.old_path,
            fault=entry.fault,
            mended_in=entry.mended_in and entry.mended_in.id,
            dormant=dormant_changes_in(entry.diff),
        ),
    }
