"""`log`: the commits that changed effective settings."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pyroaring import FrozenBitMap

from tollint.commands.explain import pasted_name
from tollint.diff.by_filter import changes_by_filter
from tollint.diff.compare import changed_groups, dormant_edits
from tollint.diff.model import FileDiff, Status, worst_first
from tollint.errors import TollintError
from tollint.formats.hipdnn.load import empty_config
from tollint.harness import SUPPORT_CLAIMS_SUFFIX
from tollint.names.inventory import Inventory, has_names
from tollint.progress import track
from tollint.project.discovery import is_tier_path
from tollint.project.history import History, Version, read_history
from tollint.project.workspace import Workspace
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.evaluation import Resolution
from tollint.resolve.liveness import Liveness
from tollint.resolve.partition import union
from tollint.rules.model import Config
from tollint.rules.targets import targets_for
from tollint.settings.model import Settings
from tollint.tree.base import absolute, shown
from tollint.tree.history import Commit
from tollint.wording import quoted


class Entry(NamedTuple):
    commit: Commit
    diff: FileDiff
    """From the last version that was not broken. Its dormant edits are only the unverified ones."""
    fault: str | None = None
    """Why the file is broken there."""
    mended_in: Commit | None = None


class Log(NamedTuple):
    path: str
    test: str | None
    entries: Sequence[Entry]
    """The newest first."""
    commits_read: int
    has_names: bool
    is_shallow: bool
    remarks: Sequence[str]


def log(workspace: Workspace, path: str, test: str | None = None) -> Log:
    """Every version is applied to today's tests, with today's settings."""
    test = None if test is None else pasted_name(test)
    file = absolute(path)
    history = _history(workspace, file, path)
    settings = workspace.settings_for(file)
    inventory = workspace.names.inventory(settings, file, [workspace.tree])
    remarks = [*history.remarks, *workspace.names.remarks]
    inventory = inventory if has_names(inventory) else None
    if test and inventory and not inventory.holds(test):
        remarks.append(f"the name sources hold no test named {quoted(test)}")
    differ = _Differ([version.config for version in history.versions], settings, inventory, test)
    entries = list(_entries(history, differ))[::-1]
    return Log(
        shown(file), test, entries, len(history.versions), differ.has_names, history.is_shallow, remarks
    )


def _history(workspace: Workspace, file: Path, path: str) -> History:
    """The file need not be in the work tree any more."""
    if workspace.tree.is_folder(file):
        raise TollintError(f"{path} is a folder", "name one config")
    if is_tier_path(file) or file.name.endswith(SUPPORT_CLAIMS_SUFFIX):
        raise TollintError(f"{path} is not a config", "`log` takes a TOML file of tolerances and skips")
    history = read_history(workspace.need_repo("log"), file)
    if history.versions or not history.is_whole:
        return history
    if not workspace.tree.is_file(file):
        raise TollintError(f"{path} does not exist, and no commit here has it")
    return history._replace(remarks=[f"{path} has not been committed"])


def _entries(history: History, differ: "_Differ") -> Iterator[Entry]:
    """The oldest first."""
    good = empty_config("") if history.is_whole else None
    broken: list[Entry] = []
    versions = history.versions[::-1]
    for index, version in enumerate(track(versions, "comparing")):
        previous = versions[index - 1] if index else None
        path = version.config.source.path
        status = _status(previous, version) if previous or history.is_whole else "modified"
        old_path = previous.config.source.path if previous and status == "renamed" else None
        if version.fault:
            nothing = FileDiff(path, [], status=status, old_path=old_path)
            broken.append(Entry(version.commit, nothing, version.fault))
            continue
        yield from (entry._replace(mended_in=version.commit) for entry in broken)
        broken.clear()
        if good is not None and ((diff := differ.compare(good, version.config)).changes or diff.dormant):
            yield Entry(version.commit, diff._replace(status=status, old_path=old_path))
        good = version.config
    yield from broken


def _status(old: Version | None, new: Version) -> Status:
    if not new.exists:
        return "deleted"
    if old is None or not old.exists:
        return "added"
    return "modified" if old.config.source.path == new.config.source.path else "renamed"


class _Differ:
    """Compares any two of some versions. The names are matched once, against the filters of them all."""

    def __init__(
        self, configs: Sequence[Config], settings: Settings, inventory: Inventory | None, test: str | None
    ) -> None:
        self.settings = settings
        self.defaults = Defaults(settings.defaults)
        self.has_names = bool(inventory or test)
        known = inventory or Inventory([])
        filters = [*(text for config in configs for text in config.filter_texts), *self.defaults.filter_texts]
        catalog = Catalog([test], filters) if test else Catalog(known.names, filters, known.families)
        self.bare = Resolution(empty_config(""), catalog, [], self.defaults, known.graphs)
        self.named = cache(catalog.named)
        self.liveness = Liveness(catalog, known, settings.external_tests)
        self.has_blind_spots = bool(
            inventory and not test and any(map(self.liveness.may_match_others, catalog.filters))
        )

    def compare(self, old: Config, new: Config) -> FileDiff:
        path, targets = new.source.path, targets_for([*old.skips, *new.skips], self.settings)
        if not self.has_names:
            return FileDiff(
                path, changes_by_filter(old, new, targets, self.defaults), targets, has_names=False
            )
        groups = changed_groups(self.bare.with_config(old, targets), self.bare.with_config(new, targets))
        changes = worst_first(group.change(self.named(FrozenBitMap(group.rows))) for group in groups)
        edits = (
            changes_by_filter(old, new, targets, self.defaults, thorough=False)
            if self.has_blind_spots
            else []
        )
        dormant = dormant_edits(
            edits, [(self.bare.catalog, union(group.rows for group in groups))], self.liveness
        )
        return FileDiff(path, changes, targets, dormant=[edit for edit in dormant if edit.unverified])
