"""`log`: the commits that changed effective settings."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.commands.explain.work import pasted_name
from tollint.diff.compare import compare
from tollint.diff.model import FileDiff, Status
from tollint.errors import TollintError
from tollint.formats import FORMATS, loader_of
from tollint.names.known_tests import has_names
from tollint.progress import track
from tollint.project.discovery import format_for
from tollint.project.history import History, Version, read_history
from tollint.project.workspace import Workspace
from tollint.resolve.evaluation import Evaluation
from tollint.rules.format import RuleFormat
from tollint.rules.ruleset import RuleSet
from tollint.tree.base import absolute, shown
from tollint.tree.history import Commit
from tollint.wording import listed, quoted


class LogEntry(NamedTuple):
    commit: Commit
    diff: FileDiff
    """From the last version that was not broken. Its dormant edits are only the unverified ones."""
    fault: str | None = None
    """Why the file is broken there."""
    mended_in: Commit | None = None


class Log(NamedTuple):
    path: str
    test: str | None
    entries: Sequence[LogEntry]
    """The newest first."""
    commits_read: int
    has_names: bool
    is_shallow: bool
    remarks: Sequence[str]


def log(workspace: Workspace, path: str | None, test: str | None = None) -> Log:
    """Apply every version to today's tests, with today's settings."""
    test, snapshot = None if test is None else pasted_name(test), workspace.now
    is_file = path and (os.path.splitext(path)[1] or os.path.dirname(path) or os.path.exists(path))
    file = absolute(path) if path and is_file else snapshot.file(path).path
    form = format_for(file, snapshot.settings.main)
    history = _history(workspace, file, form)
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
    has_blind_spots = bool(
        tests and not test and any(map(evaluation.liveness.may_reach_others, evaluation.table.filters))
    )

    def difference(old: RuleSet, new: RuleSet) -> FileDiff:
        result = compare(evaluation.with_rules(new), old, settings, tests, with_dormant=has_blind_spots)
        return result._replace(dormant=[edit for edit in result.dormant if edit.unverified])

    entries = list(_entries(history, empty, difference))[::-1]
    return Log(shown(file), test, entries, len(versions), bool(tests), history.is_shallow, remarks)


def _history(workspace: Workspace, file: Path, form: RuleFormat) -> History:
    """Read the history of a file, which need not be in the work tree any more."""
    path = shown(file)
    if workspace.tree.is_folder(file):
        raise TollintError(f"{path} is a folder", "name one file")
    if not form.owns(file, None, is_named=True):
        raise TollintError(
            f"{path} is not a {form.noun}",
            f"`log` takes {listed((f'a {one.noun}' for one in FORMATS), last='or')}",
        )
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
    good = empty if history.is_whole else None
    broken: list[LogEntry] = []
    versions = history.versions[::-1]
    for index, version in enumerate(track(versions, "comparing")):
        previous = versions[index - 1] if index else None
        path = version.rules.source.path
        status = _status(previous, version) if previous or history.is_whole else "modified"
        old_path = previous.rules.source.path if previous and status == "renamed" else None
        if version.fault:
            nothing = FileDiff(path, [], status=status, old_path=old_path)
            broken.append(LogEntry(version.commit, nothing, version.fault))
            continue
        yield from (entry._replace(mended_in=version.commit) for entry in broken)
        broken.clear()
        if good is not None and ((diff := difference(good, version.rules)).changes or diff.dormant):
            yield LogEntry(version.commit, diff._replace(status=status, old_path=old_path))
        good = version.rules
    yield from broken


def _status(old: Version | None, new: Version) -> Status:
    if not new.exists:
        return "deleted"
    if old is None or not old.exists:
        return "added"
    return "modified" if old.rules.source.path == new.rules.source.path else "renamed"
