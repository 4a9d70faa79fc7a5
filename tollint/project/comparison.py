"""Two snapshots of a project, with their rule files paired. `diff`, `comment` and the hooks start here."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tollint.diff.model import Status
from tollint.errors import SettingsError, TollintError
from tollint.project.discovery import (
    RuleFile,
    Search,
    SearchPlace,
    is_code,
    nothing_found,
    refuse_source_code,
    require_places,
)
from tollint.project.name_sources import SourceSpec
from tollint.project.renames import pair_files
from tollint.project.sides import snapshot_of_side
from tollint.project.snapshot import Snapshot
from tollint.project.submodules import sort_submodules
from tollint.project.versions import Versions
from tollint.project.workspace import Workspace
from tollint.settings.model import Settings
from tollint.testcode.files import TestCode
from tollint.tree.base import absolute
from tollint.tree.layered import Without
from tollint.tree.revisions import Sides, sides
from tollint.tree.work import WorkTree


class SourceSet(NamedTuple):
    """The name sources that the old and the new settings give for the same tests."""

    old: tuple[SourceSpec, ...]
    new: tuple[SourceSpec, ...]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The two sides of a change. `compare_trees` and `compare_files` build it, and nothing alters it."""

    workspace: Workspace
    old: Snapshot
    new: Snapshot
    paths: Sequence[str]
    """The paths that the user named, if any."""
    base_tests: Sequence[str]
    """The listings that the user named for the old side."""
    start: Path | None
    """The folder from which paths are shown, if that is not the current one."""
    places: Sequence[SearchPlace]
    """Where the new side has its rule files."""
    pairs: Sequence[Versions]
    """Every rule file that either side has, so that a change to the settings cannot hide one."""
    unlisted: frozenset[Path]
    """The rule files that have moved to where no search looks."""
    unreadable: Mapping[Path, str]
    """The settings and rule files that differ and that one side cannot read, each with the reason."""
    test_code: TestCode
    """What counts as test code, by the settings of either side, so that a change to those cannot hide any."""
    changed_code: Sequence[Path]
    """The files of test code that may differ between the sides."""
    changed: Sequence[Path] = ()
    """All the files that may differ between the sides."""
    is_of_two_files: bool = False
    """Whether it compares two files of the work tree, so that both sides are the same snapshot."""
    unrelated_submodules: Sequence[Path] = ()
    """The submodules that changed, that this clone lacks, and that show no sign of rules or tests."""


def compare_revisions(
    workspace: Workspace,
    revisions: str | None,
    paths: Sequence[str] = (),
    base_tests: Sequence[str] = (),
    *,
    staged: bool = False,
) -> Comparison:
    """Compare what `git diff` would compare for these revisions. Having nothing to compare is an error."""
    repo = workspace.need_repo("diff", "to compare two files, use `tollint diff --no-index OLD NEW`")
    comparison = compare_trees(workspace, sides(repo, revisions, staged=staged), paths, base_tests)
    require_files(comparison)
    return comparison


def compare_trees(
    workspace: Workspace,
    trees: Sides,
    paths: Sequence[str] = (),
    base_tests: Sequence[str] = (),
    *,
    from_root: bool = True,
) -> Comparison:
    """Find and pair the rule files of two trees. With `from_root`, paths start at the repository's root."""
    start = workspace.repo.root if workspace.repo and from_root else None
    folder = start or workspace.here
    trees.share_walks()
    old = snapshot_of_side(workspace, workspace.names, trees.old, trees.new)
    new = snapshot_of_side(workspace, workspace.names, trees.new, trees.old)
    places = new.places(paths, folder)
    new_files = new.search(_without_code(places, trees), start)

    unreadable = {}
    try:
        old_places = old.places(paths, folder)
        old_files = old.search(_without_code(old_places, trees), start)
        for path in new_files.files:
            old.settings.near(path.parent)
    except SettingsError as error:  # the new settings serve both sides, so that a repair can merge
        unreadable[error.file] = f"the old settings cannot be read: {error.message}"
        old, old_places = old.with_settings(new.settings), places
        old_files = old.search(_without_code(old_places, trees), start)
    for path in [*old_files.unreadable, *new_files.unreadable]:
        if old.tree.content_id(path) != new.tree.content_id(path):
            unreadable[path] = "it changed, and this partial clone does not hold its content"

    found = {*old_files.files, *new_files.files}
    old_versions, new_versions = _with_counterparts(old_files, new_files, trees)
    pairs = [pair for pair in pair_files(old_versions, new_versions) if not found.isdisjoint(pair.paths)]
    unlisted = frozenset() if paths else frozenset(new_versions.keys() - found)
    test_code = test_code_of(workspace, [(old, old_files.files), (new, new_files.files)])
    named, rule_files = list(map(absolute, paths)), {path for pair in pairs for path in pair.paths}
    changed = trees.changed()
    changed_code = [path for path in changed if test_code.holds(path) and path not in rule_files]
    if named:
        changed_code = [path for path in changed_code if any(map(path.is_relative_to, named))]
    submodules = sort_submodules(trees, [*old_places, *places], found, test_code, changed, named)
    unreadable |= submodules.unreadable
    if left_git := _ignored_now(workspace, trees, changed_code):
        new = snapshot_of_side(workspace, workspace.names, Without(trees.new, left_git), trees.old)
    return Comparison(
        workspace,
        old,
        new,
        paths,
        base_tests,
        start,
        places,
        pairs,
        unlisted,
        unreadable,
        test_code,
        changed_code,
        changed,
        unrelated_submodules=submodules.unrelated,
    )


def _without_code(places: Sequence[SearchPlace], trees: Sides) -> list[SearchPlace]:
    """Leave out the files of code or data that the user named, which would else be read as rule files."""
    return [place for place in places if place.named_by or not is_code(place.pattern.base, trees)]


def _ignored_now(workspace: Workspace, trees: Sides, paths: Sequence[Path]) -> list[Path]:
    """List those of some files that stay on disk, though git no longer tracks them and now ignores them."""
    if not paths or not isinstance(trees.new, WorkTree):
        return []
    deleted = set(trees.only_in(trees.old)).intersection(paths)
    return [path for path in deleted if trees.new.is_file(path) and workspace.need_repo("diff").ignored(path)]


def test_code_of(workspace: Workspace, both: Sequence[tuple[Snapshot, Iterable[Path]]]) -> TestCode:
    """Return all that the flags, or the settings of either side and of its rule files, take for test code."""
    roots = []
    places: list[Path] = []
    for side, rule_files in both:
        main = side.settings.for_file(None)
        if main.test_code is None:
            roots.append(main.file.parent if main.file else workspace.need_repo("diff").root)
        nearer = {settings.file: settings for settings in map(side.settings.for_file, rule_files)}
        for settings in (nearer | {main.file: main}).values():
            named = settings.source_places("sources") if settings.test_code is None else settings.test_code
            places += (path for pattern in named for path in pattern.expand(side.tree))
    return TestCode(list(dict.fromkeys(roots)), list(dict.fromkeys(places)))


def compare_files(workspace: Workspace, old: str, new: str, base_tests: Sequence[str] = ()) -> Comparison:
    """Compare two files of the work tree, which needs no git."""
    refuse_source_code([old, new], "diff --no-index")
    snapshot = workspace.now
    before, after = snapshot.file(old), snapshot.file(new)
    if before.format is not after.format:
        first, second = sorted({before.format.noun, after.format.noun})
        raise TollintError(f"a {first} and a {second} cannot be compared", "give two of one kind")
    return Comparison(
        workspace,
        snapshot,
        snapshot,
        paths=[old, new],
        base_tests=base_tests,
        start=None,
        places=[],
        pairs=[Versions(before, after)],
        unlisted=frozenset(),
        unreadable={},
        test_code=TestCode(),
        changed_code=[],
        is_of_two_files=True,
    )


def _with_counterparts(
    old: Search, new: Search, trees: Sides
) -> tuple[dict[Path, RuleFile], dict[Path, RuleFile]]:
    """Return each side's rule files, along with those that its search missed and the other side's found."""
    old_versions = old.files | _emptied(new.files, old)
    new_versions = new.files | _emptied(old.files, new)
    gone = [file for path, file in old.files.items() if path not in new_versions]
    new_versions |= _moved(gone, new, trees, known=new_versions)
    come = [file for path, file in new.files.items() if path not in old_versions]
    old_versions |= _moved(come, old, trees, known=old_versions)
    return old_versions, new_versions


def _emptied(others: Mapping[Path, RuleFile], side: Search) -> dict[Path, RuleFile]:
    """Read the files that one side has and does not know for rule files, though its program opens them."""
    missed = [file for path, file in others.items() if path not in side.files and side.tree.is_file(path)]
    return {file.path: file.as_in(side.tree) for file in missed}


def _moved(
    lacking: Iterable[RuleFile], side: Search, trees: Sides, known: Iterable[Path]
) -> dict[Path, RuleFile]:
    """Look among the files that only one side has for rule files that lie where no search looks."""
    kinds = {(file.format, file.path.suffix) for file in lacking}
    search = Search(side.tree, side.start)
    for form, suffix in kinds:
        for path in trees.only_in(side.tree):
            if path.suffix == suffix and path not in known:
                with suppress(TollintError):
                    search.take(path, form)
    return search.files


def require_files(comparison: Comparison) -> None:
    """Refuse a path that neither side has, and named paths that hold nothing to compare."""
    trees = [comparison.old.tree, comparison.new.tree]
    settings = comparison.new.settings.for_file(None)
    are_settings_lent = settings.file and not any(tree.is_file(settings.file) for tree in trees)
    if comparison.paths or are_settings_lent:
        trees.append(comparison.workspace.tree)
    require_places(comparison.places, trees)
    named_by = None if comparison.workspace.options.test_code else settings.file
    require_places([SearchPlace(pattern, named_by=named_by) for pattern in settings.test_code or ()], trees)
    asked = [
        place for place in comparison.places if comparison.paths or (place.named_by and not place.is_open)
    ]
    is_empty = not (comparison.pairs or comparison.unreadable or comparison.changed_code)
    if is_empty and asked and not any(_holds_test_code(comparison, place) for place in asked):
        raise nothing_found(comparison.places)


def _holds_test_code(comparison: Comparison, place: SearchPlace) -> bool:
    base = place.pattern.base
    return any(map(comparison.test_code.holds, [base, *comparison.new.tree.project_files(base, ("",))]))


def judging_settings(comparison: Comparison, pair: Versions | None) -> Settings:
    """Return the settings that judge both versions of a rule file, or the project as a whole.

    The defaults are the old side's, so that a change cannot pick its own. Both sides' targets are in use.
    """
    new = comparison.new.settings.for_file(pair.latest.path if pair else None)
    if comparison.is_of_two_files:
        return new
    old = comparison.old.settings.for_file(pair.earliest.path if pair else None)
    has_pairs = old.archs and new.archs and (old.targets or new.targets)
    return new._replace(
        defaults=old.defaults,
        descriptive_keys=old.descriptive_keys,
        archs=list(dict.fromkeys([*old.archs, *new.archs])) if old.archs and new.archs else [],
        targets=[*old.pairs_in_use, *new.pairs_in_use] if has_pairs else [],
        platforms=[*old.platforms_in_use, *new.platforms_in_use],
        external_tests=[*old.external_tests, *new.external_tests],
    )


def status_of(comparison: Comparison, path: Path) -> Status:
    """Tell whether a change deletes a file that is no rule file, or else counts as modifying it."""
    is_deleted = not comparison.new.tree.exists(path) and comparison.old.tree.is_file(path)
    return "deleted" if is_deleted else "modified"


def edited_settings(comparison: Comparison, folder: Path) -> Path | None:
    """Return the settings file of a folder, if the change edits, adds or deletes it."""
    old, new = comparison.old.settings.near(folder), comparison.new.settings.near(folder)
    if (old.file, old.written) == (new.file, new.written):
        return None
    is_deleted = old.file is not None and not comparison.new.tree.is_file(old.file)
    return old.file if is_deleted else new.file or old.file


def edits_settings(comparison: Comparison) -> bool:
    """Tell whether a change touches the main settings, or those of any rule file."""
    folders = {comparison.workspace.start, *(pair.latest.path.parent for pair in comparison.pairs)}
    return not comparison.is_of_two_files and any(edited_settings(comparison, folder) for folder in folders)


def source_set(comparison: Comparison, pair: Versions | None) -> SourceSet:
    """Return the name sources that the settings give a rule file, or the project as a whole."""
    old = comparison.old.wanted_sources(pair.earliest.path if pair else None)
    new = comparison.new.wanted_sources(pair.latest.path if pair else None)
    return SourceSet(tuple(old), tuple(new))
