"""`diff`: what a change does to each test."""

from collections.abc import Sequence
from pathlib import Path

from tollint.diff.compare import Side, compare
from tollint.diff.model import Diff, FileDiff, Status, file_badness
from tollint.diff.selection import TierSide, compare_tiers
from tollint.errors import TollintError, UnavailableError
from tollint.formats.hipdnn.load import empty_config
from tollint.formats.tiers.model import TierFile
from tollint.memo import memoized
from tollint.names.inventory import Inventory
from tollint.project.discovery import (
    RuleFile,
    find_files,
    first_fault,
    nothing_found,
    one_file,
    require_paths,
    scope,
    usable,
    with_former_configs,
)
from tollint.project.renames import Versions, pair_files
from tollint.project.workspace import Workspace
from tollint.rules.model import Config
from tollint.settings.model import SOURCE_FIELDS, Settings
from tollint.tree.base import Tree
from tollint.tree.patterns import PathPattern
from tollint.tree.revisions import Sides, sides
from tollint.tree.stored import CommitTree


def diff(
    workspace: Workspace,
    revisions: str | None = None,
    paths: Sequence[str] = (),
    *,
    staged: bool = False,
    base_tests: Sequence[str] = (),
) -> Diff:
    trees = diff_sides(workspace, revisions, staged=staged)
    return diff_pairs(workspace, trees, paired_files(workspace, trees, paths), base_tests)


def diff_sides(workspace: Workspace, revisions: str | None, *, staged: bool) -> Sides:
    repo = workspace.need_repo("diff", "to compare two files, use `tollint diff --no-index OLD NEW`")
    return sides(repo, revisions, staged=staged)


def diff_pairs(
    workspace: Workspace, trees: Sides, pairs: Sequence[Versions], base_tests: Sequence[str] = ()
) -> Diff:
    differ = _Differ(workspace, trees, workspace.settings_at(trees.old), base_tests)
    files = [file for pair in pairs if (file := differ.compare(pair))]
    return Diff(trees.old.label, trees.new.label, sorted(files, key=file_badness), list(differ.remarks))


def paired_files(workspace: Workspace, trees: Sides, paths: Sequence[str]) -> list[Versions]:
    """Every rule file that a change is about, with paths from the repository's root."""
    root = workspace.need_repo("diff").root
    patterns = scope(paths, workspace.settings, root)
    require_paths(patterns, [*trees, workspace.tree], workspace.settings)
    # The old settings count too, so that a change cannot hide a config by dropping it from them.
    patterns += [] if paths else scope([], workspace.settings_at(trees.old), root)
    old_files, new_files = (find_files(tree, patterns, root) for tree in trees)
    new_files = with_former_configs(new_files, trees.new, old_files)
    if not old_files and not new_files:
        raise nothing_found(scope(paths, workspace.settings, root))
    if paths and old_files.keys() != new_files.keys():
        _add_other_ends(trees, root, old_files, new_files)
    return [pair for pair in pair_files(old_files, new_files) if _is_wanted(pair, patterns)]


def diff_two_files(workspace: Workspace, old: str, new: str, base_tests: Sequence[str] = ()) -> Diff:
    tree = workspace.tree
    files = [one_file(tree, old), one_file(tree, new)]
    if files[0].is_tier_file != files[1].is_tier_file:
        raise TollintError("a config and a tier file cannot be compared", "give two of one kind")
    differ = _Differ(workspace, Sides(tree, tree), workspace.settings, base_tests)
    result = differ.compare(Versions(*files), even_if_same=True)
    compared = [result._replace(status="modified", old_path=None)] if result else []
    return Diff(files[0].shown, files[1].shown, compared, list(differ.remarks))


def compare_versions(
    pair: Versions, old_tests: Inventory | None, new_tests: Inventory | None, settings: Settings
) -> FileDiff:
    """A version that is absent has no rules. So has an old one that is broken, or no repair could merge."""
    file = pair.latest
    if not file.is_tier_file:
        before, after = (side.load() if side else empty_config(file.shown) for side in pair)
        remarks = _excuse(before)
        old = Side(empty_config(file.shown) if remarks else before, old_tests)
        return compare(old, Side(usable(after), new_tests), settings)._replace(remarks=remarks)
    absent = TierFile(empty_config(file.shown))
    old_tiers, new_tiers = (side.load_tiers() if side else absent for side in pair)
    if (foreign := new_tiers.foreign or old_tiers.foreign) and not (old_tiers.tiers or new_tiers.tiers):
        return FileDiff(file.shown, [], remarks=[f"it holds {foreign}, and is passed over"])
    usable(new_tiers.outline)
    remarks = _excuse(old_tiers.outline)
    sides = TierSide(absent if remarks else old_tiers, old_tests), TierSide(new_tiers, new_tests)
    remarks += [f"one version holds {foreign}, and counts as having no tiers"] if foreign else []
    return compare_tiers(*sides, settings)._replace(remarks=remarks)


def _excuse(old: Config) -> list[str]:
    return (
        [f"the old version is broken, and counts as having no rules: {first_fault(old)}"]
        if old.fatal_faults
        else []
    )


def _add_other_ends(trees: Sides, root: Path, old: dict[Path, RuleFile], new: dict[Path, RuleFile]) -> None:
    """Add the files that came or went anywhere, since a rename may have only one end among the paths."""
    all_old, all_new = (find_files(tree, [PathPattern.literal(root)], root) for tree in trees)
    old |= {path: file for path, file in all_old.items() if path not in all_new and path not in new}
    new |= {path: file for path, file in all_new.items() if path not in all_old and path not in old}


def _is_wanted(pair: Versions, patterns: Sequence[PathPattern]) -> bool:
    return any(pattern.covers(file.path) for pattern in patterns for file in pair if file)


class _Differ:
    def __init__(
        self, workspace: Workspace, trees: Sides, old_settings: Settings, base_tests: Sequence[str]
    ) -> None:
        self.workspace = workspace
        self.trees = trees
        self.old_settings = old_settings
        self.base_tests = base_tests
        self.names = workspace.names
        self.remarks: dict[str, None] = {}
        """About the new side's name sources."""

    def compare(self, pair: Versions, *, even_if_same: bool = False) -> FileDiff | None:
        """None for a file that is as it was, with tests that are as they were."""
        old, file = pair.old, pair.latest
        settings = self._settings_for(file.path)
        remarks: list[str] = []
        new_tests = self.names.inventory(
            settings, file.path, [self.trees.new, self.workspace.tree, self.trees.old]
        )
        self.remarks |= dict.fromkeys(new_tests.remarks if new_tests else ())
        old_tests = self._old_tests((old or file).path, settings, remarks) or new_tests
        status = _status(pair)
        if status == "unchanged" and old_tests is new_tests and not even_if_same:
            return None
        if status == "unchanged" and not even_if_same and (config := file.load()).fatal_faults:
            remarks.append(f"not compared, since it is broken on both sides: {first_fault(config)}")
            return FileDiff(file.shown, [], status=status, remarks=remarks)
        result = compare_versions(pair, old_tests, new_tests or old_tests, settings)
        if status == "unchanged" and not result.changes and not even_if_same:
            return None
        old_path = old.shown if old and old.path != file.path else None
        return result._replace(status=status, old_path=old_path, remarks=[*remarks, *result.remarks])

    def _settings_for(self, path: Path) -> Settings:
        """A commit does not get to choose the defaults that it is graded by, or to drop a target."""
        settings = self.workspace.settings_for(path)
        if not isinstance(self.trees.new, CommitTree):
            return settings
        before, after = (self._settings_at(tree, path.parent) for tree in self.trees)
        if before is None or after is None:
            return settings
        old, new = (self.workspace.with_flags(side.for_file(path)) for side in (before, after))
        if old.defaults != new.defaults:
            settings = settings._replace(defaults=old.defaults)
        if (old.archs, old.platforms) != (new.archs, new.platforms):
            archs = [*old.archs, *new.archs] if old.archs and new.archs else []
            settings = settings._replace(
                archs=archs, platforms=[*old.platforms_in_use, *new.platforms_in_use]
            )
        return settings

    @memoized
    def _settings_at(self, tree: Tree, folder: Path) -> Settings | None:
        return self.workspace.own_settings(tree, near=folder)

    def _old_tests(self, path: Path, new_settings: Settings, remarks: list[str]) -> Inventory | None:
        settings = self.workspace.settings_for(path, self.old_settings)
        trees: list[Tree] = [self.trees.old, self.trees.new, self.workspace.tree]
        if self.base_tests:
            listings = [PathPattern.literal(text) for text in self.base_tests]
            return self.names.inventory(settings._replace(tests=listings), path, trees)
        # A source that only the new settings name is no news about the tests, so it serves both sides.
        fields = {field: getattr(new_settings, field) for field in SOURCE_FIELDS}
        moved = {
            field: getattr(settings, field)
            for field, patterns in fields.items()
            if _has_moved(patterns, getattr(settings, field), self.trees)
        }
        try:
            found = self.names.inventory(settings._replace(**fields | moved), path, trees)
            if found and found.unavailable:
                raise UnavailableError(f"this partial clone lacks the old {found.unavailable[0]}")
            return found
        except TollintError as error:
            remarks.append(f"the new side's tests serve both sides, since {error.message}")
            return None


def _has_moved(new: Sequence[PathPattern], old: Sequence[PathPattern], trees: Sides) -> bool:
    """Whether a source that the settings used to name is gone, and they name another in its place."""
    return bool(new) and any(pattern.expand(trees.old) and not pattern.expand(trees.new) for pattern in old)


def _status(pair: Versions) -> Status:
    old, new = pair
    if old is None or new is None:
        return "added" if new else "deleted"
    return "renamed" if old.path != new.path else "unchanged" if old.says_the_same_as(new) else "modified"
